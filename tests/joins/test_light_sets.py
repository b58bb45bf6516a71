"""The frames here are synthetic, filled by a scalar implementation. Most take their values from the real files."""

from dataclasses import replace

import numpy as np
import pytest
from in_process import demo_variant, helpers_of, run_analysis

import workbench as wb
from workbench.base.games import traits
from workbench.claims import evidence
from workbench.claims.facts import Assumption
from workbench.demo.writers import light_table
from workbench.errors import MissingInput
from workbench.frames import light_tables as tables
from workbench.joins import light_sets as lights
from workbench.models import light_sets as model
from workbench.models import time_of_day
from workbench.runner.selection import Given, select_data
from workbench.study.datasets import Data

CASTLE = [("m11_00_0000", 0), ("m11_01_0000", 0), ("m11_02_0000", 0), ("m11_01_0000", 100)]
GATE = [("m10_00_0000", 0), None, None, ("m10_00_0000", 100)]


@pytest.fixture(scope="module")
def demo():
    with demo_variant(parts=["light_sets"]) as data:
        yield data


def scalar_sets(game, sources, hour):
    sets = []
    for source in sources:
        name = source[0] if source else sources[0][0]
        fields = light_table.stored_fields(game.gparams(name).itertuples()).get(source, {})
        sets.append(light_table.light_rows(fields, (hour - game.gparam_files(name).axis_offset.item()) % 24))
    return sets


def table_of(game, sets):
    return light_table.table_bytes(game.name, sets, np.random.default_rng(0))


def unpacked(game, sources, hour):
    return model.unpack(table_of(game, scalar_sets(game, sources, hour)), game.name)


def verdicts(corpus, frames):
    games = {game: str(corpus / game) for game in ("elden-ring", "sekiro")}
    given = Given(games, frames=[str(frames)], keys=str(corpus / "path-lists"))
    return run_analysis("light-sets", Data(select_data(given=given)))


def blamed(results):
    """The reasons of the refutations and errors, but for the one that the real files give without a frame."""
    del results["gate-candidates", "sekiro"]
    return {key: found["reason"] for key, found in results.items() if found["verdict"] in ("refuted", "error")}


@pytest.mark.parametrize("name", ["sekiro", "elden_ring"])
def test_every_real_light_set_is_predicted_as_the_scalar_code_does(name, request):
    game = request.getfixturevalue(name)
    sets, stored = lights.candidates(game), light_table.stored_fields(game.gparams().itertuples())
    files = game.gparam_files().set_index("file")
    # The scalar code knows only ordered keys on an axis that wraps at 24 h.
    unordered = sets.owners[~time_of_day.is_ordered(sets.keys)]
    sets = sets.where((sets.labels.file.map(files.axis_period) == 24) & ~sets.labels.index.isin(unordered))
    assert len(sets.labels) > 1000
    for hour in (8.1295, 19.3):
        rows = [
            light_table.light_rows(stored[file, value_id], (hour - offset) % 24)
            for file, value_id, offset in sets.labels.itertuples(index=False)
        ]
        expected = model.unpack(b"".join(light_table.set_bytes(game.name, each) for each in rows), game.name)
        found = sets.rows(hour)
        known = ~np.isnan(found + expected)
        assert known.mean() > 0.5
        np.testing.assert_allclose(found[known], expected[known], rtol=2e-5, atol=2e-5)


def test_a_whole_table_joins_to_the_real_files_with_its_ties(sekiro):
    table = lights.join(unpacked(sekiro, CASTLE, 18), lights.candidates(sekiro), 18)
    live = table.query("state == 'live'").set_index(["set", "file", "value_id"])
    assert table["set"].nunique() == 225
    assert set(live.index.get_level_values("set")) == {0, 1, 2, 3}
    assert {(entry, *source) for entry, source in enumerate(CASTLE)} | {(0, "m11_01_0020", 0)} <= set(live.index)
    assert live.loc[(0, *CASTLE[0]), ["Vec_1", "Vec_2", "Col_2"]].tolist() == ["match", "unstored", "black"]
    assert live.loc[(3, *CASTLE[3]), "Col_3"] == "unstored"


def test_the_join_equals_comparing_every_pair(demo):
    game = demo.games["sekiro"]
    table, predicted = unpacked(game, CASTLE, 7.5), lights.candidates(game).rows(7.5)
    hits = lights.agreement(table, predicted, 1e-4)
    for row, name in enumerate(model.ROWS):
        lanes = 4 if name[:3] in ("Col", "Spc") else 3
        expected = model.close(table[:, None, row, :lanes], predicted[None, :, row, :lanes], 1e-4)
        assert np.array_equal(hits[..., row], expected)
    assert hits.any()


def test_black_rows_and_arbitrary_bits_make_no_set_live(demo):
    bits = np.random.default_rng(1).bytes(288 * 100) + bytes(288 * 125)
    table = lights.join(model.unpack(bits, "sekiro"), lights.candidates(demo.games["sekiro"]), 0)
    assert table.state.tolist() == ["stale"] * 225


def test_cutting_the_table_to_its_declared_size_loses_the_player(demo):
    table, hour = tables.captured_table(demo.frames.of("sekiro")[0]), 18
    sets = lights.candidates(demo.games["sekiro"])
    assert 100 in set(lights.join(table, sets, hour).value_id.dropna())
    assert set(lights.join(table[:2], sets, hour).value_id) == {0}


@pytest.mark.parametrize("hour", [5.01, 6.52, 8.1295, 13.37, 20.0, 21.49])
def test_the_hour_is_recovered_from_the_real_sun(elden_ring, hour):
    fits = lights.fit_hour(unpacked(elden_ring, GATE, hour)[0], lights.candidates(elden_ring, "m10_00_*"))
    exact = fits[fits.residual < 5e-5]
    assert exact.hour.to_numpy() == pytest.approx(hour, abs=1e-4)
    assert {0, 1000} <= set(exact.value_id[exact.file == "m10_00_0000"])


def test_every_minimum_is_listed_best_first(demo):
    game = demo.games["elden-ring"]
    fits = lights.fit_hour(unpacked(game, GATE, 8.12)[0], lights.candidates(game).one("m10_00_0000"))
    assert fits.hour[0] == pytest.approx(8.12, abs=1e-4)
    assert fits.residual[0] < 1e-5 < 0.1 < fits.residual[1]


def test_a_sun_that_stands_still_gives_a_stretch_of_hours(elden_ring):
    best = lights.fit_hour(unpacked(elden_ring, GATE, 1)[0], lights.candidates(elden_ring, "m10_00_0000")).iloc[0]
    assert 21.46 < best.hour <= 21.5
    assert 5 <= best.until < 5.04


def test_the_camera_is_read_from_either_side_of_the_matrix(tmp_path):
    sketch = light_table.sun_frame("sekiro", "m11_01_00_00", 18, bytes(576), yaw=70)
    frame = wb.open_frame(sketch.write(tmp_path / "rows"))
    transposed = frame.value(1, "FC_MatrixInvView").T
    sketch.events[0].constants("b8", "cbSceneParam", {"FC_MatrixInvView": (128, transposed)})
    for each in (frame, wb.open_frame(sketch.write(tmp_path / "columns"))):
        forward = helpers_of("light-sets").camera_axes(each)[2]
        assert [model.elevation(forward), model.azimuth(forward)] == pytest.approx([-10, 70], abs=1e-4)


def test_what_is_missing_is_named(demo, tmp_path):
    with pytest.raises(MissingInput, match="m11_01_0000 has no light set with value ID 7"):
        lights.candidates(demo.games["sekiro"]).one("m11_01_0000", 7)
    with pytest.raises(MissingInput, match="no light set is stored in m00_00_0000"):
        lights.candidates(demo.games["elden-ring"], "m00_00_0000")
    sketch = light_table.sun_frame("sekiro", "m11_01_00_00", 18, bytes(576))
    del sketch.manifest["hour"]
    with pytest.raises(MissingInput, match="has no hour: note it with `export-frame --hour`"):
        helpers_of("light-sets").hour_of(wb.open_frame(sketch.write(tmp_path)), demo.games["sekiro"])


def test_the_notebook_finds_the_published_sources_in_the_real_files(corpus, sekiro, elden_ring, tmp_path):
    sets = scalar_sets(sekiro, CASTLE, 18)
    sets[3]["Vec_3"] = light_table.turned(sets[3]["Vec_3"], 82.79)
    light_table.sun_frame("sekiro", "m11_01_00_00", 18, table_of(sekiro, sets), 262.79).write(tmp_path / "idol")
    table = table_of(elden_ring, scalar_sets(elden_ring, GATE, 8.1295))
    light_table.sun_frame("elden-ring", "m10_00_00_00", 8.1295, table).write(tmp_path / "gate")
    results = {name: result for (name, _), result in verdicts(corpus, tmp_path).items()}
    held = "colour-transfer colour-rows direction-transfer hemisphere gate-two-sets sekiro-block-sets wrapped-vec1"
    for name in f"{held} shared-directions player-set player-vec3 elden-sets sharpness fitted-hour".split():
        assert (results[name]["verdict"], results[name]["confidence"]) == ("holds", None), results[name]["reason"]
    found = {(name, f["name"]): f["found"] for name, result in results.items() for f in result["figures"]}
    assert len(found["gate-two-sets", "sources of set 0"]) == 5
    assert found["player-set", "rows matched"] == [9]
    assert found["elden-sets", "rows of sets 0 and 3"][1] >= 7
    assert found["fitted-hour", "latest axis time"] == pytest.approx(1.6295, abs=5e-5)


@pytest.mark.parametrize("scene", ["another file", "a fade", "nothing known", "declared bytes only"])
def test_a_sound_frame_of_another_scene_refutes_nothing(corpus, sekiro, elden_ring, tmp_path, scene):
    places = [(sekiro, "m11_01_00_00", CASTLE, "m11_01_0100", 18), (elden_ring, "m10_00_00_00", GATE, "m10_00_0200", 2)]
    for game, map, sources, other, hour in places:
        here, there = scalar_sets(game, sources, hour), scalar_sets(game, [(other, 100), (other, 0)] * 2, hour)
        fade = [
            {row: (0.3 * np.array(a[row]) + 0.7 * np.array(b[row])).tolist() for row in a}
            for a, b in zip(here, there, strict=True)
        ]
        table = {
            "another file": table_of(game, there),
            "a fade": table_of(game, fade),
            "nothing known": np.random.default_rng(2).bytes(len(table_of(game, here))),
            "declared bytes only": table_of(game, here)[: 2 * traits(game.name).light_set_bytes],
        }[scene]
        light_table.sun_frame(game.name, map, hour, table, 40).write(tmp_path / game.name)
    assert blamed(verdicts(corpus, tmp_path)) == {}


def test_sets_from_other_maps_and_from_layers_refute_nothing(corpus, sekiro, tmp_path):
    """Each of these shares rows with the castle's files, but is none of them."""
    beneath = lights.candidates(sekiro, "mapbase").one("mapbase").rows(18)[0]
    sets = []
    for source in [("m11_00_0300", 0), ("m10_00_0300", 0), ("m11_00_0400", 0), ("m11_00_0000", 120)]:
        own = lights.candidates(sekiro, source[0]).one(*source).rows(18)[0]
        rows = dict(zip(model.ROWS, np.nan_to_num(np.where(np.isnan(own), beneath, own)).tolist(), strict=True))
        sets.append(rows | {name: rows[name][:3] for name in ("Mean", "Slope")})
    light_table.sun_frame("sekiro", "", 18, table_of(sekiro, sets), 40).write(tmp_path / "elsewhere")
    assert blamed(verdicts(corpus, tmp_path)) == {}


def test_one_explained_frame_among_many_does_not_make_a_claim_hold(demo, tmp_path):
    game = demo.games["sekiro"]
    sets = scalar_sets(game, CASTLE, 18)
    sets[3]["Vec_3"] = light_table.turned(sets[3]["Vec_3"], 70)
    for yaw in (250, 10, 40):
        light_table.sun_frame("sekiro", "m11_01_00_00", 18, table_of(game, sets), yaw).write(tmp_path / str(yaw))
    results = run_analysis("light-sets", Data(replace(demo.dataset, frames=[str(tmp_path)])))
    assert "cannot be decided on 2 of 3 cases" in results["player-vec3", "sekiro"]["reason"]


def with_frames(demo, folder, only):
    (result,) = run_analysis("light-sets", Data(replace(demo.dataset, frames=[str(folder)])), only=only).values()
    return result


def test_an_evening_frame_of_sekiro_needs_no_hour(demo, tmp_path):
    game = demo.games["sekiro"]
    for hour, verdict in [(18, "holds"), (12, "not-run")]:
        sketch = light_table.sun_frame("sekiro", "m11_01_00_00", hour, table_of(game, scalar_sets(game, CASTLE, hour)))
        del sketch.manifest["hour"]
        result = with_frames(demo, sketch.write(tmp_path / str(hour)), "sekiro-block-sets")
        assert (result["verdict"], bool(result["assumed"])) == (verdict, hour == 18)


@pytest.mark.parametrize("claim", ["colour-transfer", "direction-transfer", "player-vec3"])
def test_an_unusable_frame_is_not_replaced_by_the_printed_values(demo, tmp_path, claim):
    sketch = light_table.sun_frame("sekiro", "m11_01_00_00", 18, bytes(576))
    del sketch.manifest["hour"]
    assert with_frames(demo, sketch.write(tmp_path), claim)["verdict"] == "not-run"


def test_a_forward_program_may_name_its_first_direction_as_the_dome_does(tmp_path):
    sketch = light_table.sun_frame("sekiro", "m11_01_00_00", 18, bytes(576))
    sketch.draw(12, "M[Dome]_Fwd").constants("b5", "cbLight", {"FC_DirLightVec_0": (0, [0.0, 1, 0, 1])}, size=288)
    sets = helpers_of("light-sets").forward_sets(wb.open_frame(sketch.write(tmp_path)))
    assert sets[:, 0].tolist() == [[0, 1, 0, 1]]


def test_only_a_blend_that_the_pages_do_not_vouch_for_is_assumed(sekiro, elden_ring):
    def assumes(sets):
        with evidence.recording() as facts:
            sets.rows(8.1295)
        return any(isinstance(fact, Assumption) for fact in facts)

    stormveil = lights.candidates(elden_ring, "m10_00_*")
    assert assumes(stormveil)
    assert not assumes(stormveil.for_rows(["Vec_0", "Col_0"]))
    assert not assumes(lights.candidates(sekiro, "m11_01_*"))
