import pandas as pd
import pytest
from installs import write_files

import workbench as wb
from workbench.demo.writers.emevd import Parameter, ScriptDocument
from workbench.errors import FormatError, UsageError
from workbench.formats.emevd_signatures import SIGNATURES

MAP = "m10_00_00_00"


def opened(tmp_path, **scripts):
    files = {f"event/{name}.emevd.dcx": script.to_bytes() for name, script in scripts.items()}
    return wb.open_game(write_files(tmp_path, files), next(iter(scripts.values())).game)


@pytest.mark.parametrize("game", SIGNATURES)
def test_parameters_are_followed_through_events_and_scripts(tmp_path, game):
    shared, own = ScriptDocument(game), ScriptDocument(game)
    shared.event(900).call("2012:1", entity=Parameter(4), state=Parameter(0))
    own.event(0).start(10, 77)
    own.event(10).start(900, 1, Parameter(0), linked=True)
    own.event(10).start(900, 0, 77, linked=True)
    files = opened(tmp_path, common_func=shared, **{MAP: own})
    call = files.calls("enable_parts", "common_func").iloc[0]
    assert (call.event, call.entity, call.parameterised, call.resolved) == (900, 77, True, False)
    assert call.state is pd.NA
    started = files.started_calls("2012:1")[["entity", "state", "caller_script", "caller_event"]]
    assert started.to_numpy().tolist() == [[77, 1, MAP, 10], [77, 0, MAP, 10]]


@pytest.mark.parametrize("how", ["never", "with too few parameters", "by itself", "in another map"])
def test_what_no_start_supplies_is_never_zero(tmp_path, how):
    script, other = ScriptDocument("elden-ring"), ScriptDocument("elden-ring")
    script.event(5).call("2001:4", hour=Parameter(4), minute=30)
    if how == "with too few parameters":
        script.event(0).start(5, 1)
    elif how == "by itself":
        script.event(5).start(5, 0, Parameter(4))
    elif how == "in another map":
        other.event(0).start(5, 1, 2)
    call = opened(tmp_path, **{MAP: script, "m11_00_00_00": other}).calls("2001:4").iloc[0]
    assert call.hour is pd.NA and call.minute == 30 and not call.resolved


def test_starts_that_multiply_are_refused(tmp_path):
    script = ScriptDocument("elden-ring")
    for event in range(6):
        for _ in range(20):
            script.event(event).start(event + 1, Parameter(0))
    script.event(6).call("2001:4", hour=Parameter(0))
    with pytest.raises(FormatError, match="at most 200000 starts"):
        opened(tmp_path, common=script).calls("2001:4")


def test_no_calls_wrong_sizes_and_unknown_instructions(tmp_path):
    script = ScriptDocument("sekiro")
    script.event(1).add("2003:81", "B", 1)
    game = opened(tmp_path, common=script)
    assert game.calls("2002:6").period.empty
    with pytest.raises(FormatError, match="event 1: expected 8 bytes of arguments for set_lighting, found 4"):
        game.calls("2003:81")
    with pytest.raises(UsageError, match="Sekiro's 2001:4 is not decoded"):
        game.calls("2001:4")
    with pytest.raises(UsageError, match="with an event 2, found 0"):
        game.event("common", 2)


@pytest.mark.parametrize("name", SIGNATURES)
def test_real_counts_equal_the_reference_and_every_signature_fits(corpus, request, name):
    game = request.getfixturevalue(name.replace("-", "_"))
    expected = pd.read_csv(corpus / "expected" / name / "instruction_counts.tsv.gz", sep="\t")
    table = game.instructions()
    assert table.value_counts(["script", "bank", "index"]).to_dict() == (
        expected.set_index(["script", "bank", "index"])["count"].to_dict()
    )
    sizes = table.arguments.map(len).groupby([table.bank, table["index"]]).unique()
    for key, signature in SIGNATURES[name].items():
        assert list(sizes.get(tuple(map(int, key.split(":"))), [signature.size])) == [signature.size]


def test_real_calls(elden_ring, sekiro):
    times = elden_ring.calls("2001:4").set_index("event")
    assert times.loc[[703, 2046402500], ["hour", "minute"]].to_numpy().tolist() == [[23, 45], [8, 0]]
    assert set(elden_ring.calls("2012:11").sub_id) == {0, 1, 2, 3, 4, 500}
    assert elden_ring.started_calls("2003:68").resolved.all()
    sky = sekiro.event("common", 100)
    assert (sky.name != "").all()
    assert sky.decoded[20] == {"condition": 1, "test": 1, "flag_kind": 0, "first_flag": 9800, "last_flag": 9803}


def test_calls_times_starts_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.game.scripts.MAX_CALLS", 99)
    script = ScriptDocument("elden-ring")
    for hour in range(10):
        script.event(0).start(1, hour)
        script.event(1).call("2001:4", hour=Parameter(0))
    with pytest.raises(FormatError, match=r"common\.emevd\.dcx: expected at most 99 calls of 2001:4"):
        opened(tmp_path, common=script).started_calls("2001:4")
