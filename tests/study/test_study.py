import textwrap

import pytest
from workspaces import UPRIGHT, write_analysis, write_layout

from workbench.claims import evidence
from workbench.errors import UsageError
from workbench.study.analyses import load_analysis
from workbench.study.datasets import Data, DataSet, GameFolder
from workbench.study.study import Study


@pytest.fixture
def run(tmp_path):
    """Runs cells on two layouts that nothing calls complete, and gives the results by claim."""
    write_layout(tmp_path / "game")
    write_layout(tmp_path / "game", "m11_00_00_00")

    def run(claims, *cells, keep_going=True):
        evidence.start_afresh()
        data = Data(DataSet("test", {"elden-ring": GameFolder(str(tmp_path / "game"))}))
        analysis = load_analysis(write_analysis(tmp_path, "a", claims))
        namespace = {"study": Study(analysis, data, lambda result: None, keep_going=keep_going), "evidence": evidence}
        for cell in cells:
            exec(compile(textwrap.dedent(cell), "<cell>", "exec"), namespace)
        return {name[2:]: result for (name, _), result in namespace["study"].verdicts.items()}

    return run


def test_a_check_is_judged_on_what_it_read(run):
    result = run({"upright": "figures = { boxes = 2 }"}, UPRIGHT)["upright"]
    assert (result["verdict"], result["confidence"]) == ("holds", "Observed")
    assert list(result["inputs"]) == ["elden-ring/map/mapstudio/m10_00_00_00.msb.dcx"]


def test_figures_found_before_a_missing_input_are_kept_and_every_lack_is_named(run):
    result = run({"upright": 'needs = ["frames", "scripts"]'}, UPRIGHT + "    claim.frames\n")["upright"]
    assert (result["verdict"], result["missing"]) == ("not-run", ["frames", "scripts"])
    assert result["figures"][0]["found"] == 2
    assert "export-frame" in result["reason"]


@pytest.mark.parametrize("failure", ["1 / 0", "raise SystemExit(0)"])
def test_a_failing_check_does_not_stop_the_next(run, failure):
    results = run({"bad": "", "upright": ""}, f'with study.claim("bad"):\n    {failure}' + UPRIGHT)
    assert (results["bad"]["verdict"], results["upright"]["verdict"]) == ("error", "holds")
    assert "line 2 of the cell for a.bad" in results["bad"]["reason"]


def test_by_hand_a_failing_check_raises(run):
    with pytest.raises(ZeroDivisionError):
        run({"bad": ""}, 'with study.claim("bad"):\n    1 / 0', keep_going=False)


def test_a_misspelt_claim_gets_a_suggestion(run):
    with pytest.raises(UsageError, match="did you mean 'upright'"):
        run({"upright": ""}, 'study.claim("uprihgt")')


LOAD_ALL = "with study.aside():\n    every = study.elden_ring.env_boxes()"
CACHED = "@evidence.remembered\ndef load():\n    return study.elden_ring.env_boxes()\n"


@pytest.mark.parametrize(
    ("earlier", "use"),
    [
        (["every = study.elden_ring.env_boxes()"], "every"),
        ([LOAD_ALL], "every"),
        ([LOAD_ALL, "some = every.head(3)"], "some"),
        ([LOAD_ALL, "def some():\n    return every"], "some()"),
        ([CACHED + "with study.aside():\n    load()"], "load()"),
    ],
)
def test_a_partial_population_cannot_slip_into_a_check(run, earlier, use):
    check = UPRIGHT + f"    claim.rule({use}.rotation_z == 0)\n"
    assert run({"upright": ""}, *earlier, check)["upright"]["verdict"] == "undecided"


def test_an_earlier_block_that_is_not_used_costs_nothing(run):
    earlier = LOAD_ALL.replace("every", "boxes")
    assert run({"upright": ""}, earlier, UPRIGHT)["upright"]["verdict"] == "holds"


def test_an_aside_is_skipped_when_its_input_is_missing(run, capsys):
    run({}, "with study.aside():\n    study.sekiro.gparams()")
    assert "Skipped: no Sekiro folder was given" in capsys.readouterr().out


def test_only_claims_that_no_check_could_decide_may_go_unchecked(run):
    results = run(
        {"model": 'checkable = "model"', "code": 'needs = ["instructions"]'}, 'study.unchecked("model", "code")'
    )
    assert [result["verdict"] for result in results.values()] == ["cited", "not-run"]
    with pytest.raises(UsageError, match="can be checked"):
        run({"upright": ""}, 'study.unchecked("upright")')


def test_same_lists_what_was_found(run):
    check = UPRIGHT + '    claim.same("numbers", boxes.set_index("name").number, 0, rivals={"one": 1})\n'
    rule = run({"upright": ""}, check)["upright"]["rules"][1]
    assert rule["counterexamples"]["rows"] == [["Env_Box001", 1, 0]]
    assert rule["rivals"][0]["separating"] == 1
