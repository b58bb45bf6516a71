"""Sound captures of other scenes, or poor ones, must not refute the claims on the environment regions."""

import hashlib
from unittest import mock

import numpy as np
import pytest
from in_process import demo_variant, run_analysis

from workbench.demo.parts import ashina, ashina_shading, stormveil, stormveil_cubes
from workbench.study.claim import Claim

ANALYSES = ("env-packages", "env-regions", "region-shading")


def verdicts(change=lambda world: None):
    def plant(world, original=ashina_shading.plant):
        original(world)
        change(world)

    with mock.patch.object(ashina_shading, "plant", plant), demo_variant(parts=["ashina_shading"]) as data:
        found = {name: result for title in ANALYSES for (name, _), result in run_analysis(title, data).items()}
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
    return {name: result["verdict"] for name, result in found.items()}


def test_a_parallax_flag_on_a_diffuse_only_box_is_no_counterexample():
    drawn = sorted(ashina.DRAWN + ashina.OUT_OF_SIGHT[:1], key=lambda box: box.priority)
    with mock.patch.multiple(ashina, DRAWN=drawn, OUT_OF_SIGHT=ashina.OUT_OF_SIGHT[1:]):
        assert verdicts()["parallax-flag"] == "holds"


def test_a_scene_of_one_plain_box_decides_little():
    def change(world):
        for frame in world.frames.values():
            frame.events = frame.find("*[DiffSpc]")[:1]

    found = verdicts(change)
    assert found["mode-word"] == found["sekiro-neighbours"] == found["parallax-ray"] == "undecided"
    assert found["fade-rate"] == "not-run"


@pytest.mark.parametrize("lost", [f"/map/mapstudio/{ashina.OUTSKIRTS}", f"/map/{ashina.OUTSKIRTS}/"])
def test_a_neighbour_without_its_files_leaves_the_sum_undecided(lost):
    def change(world):
        world.files = {key: file for key, file in world.files.items() if not key[1].startswith(lost)}

    assert verdicts(change)["wall-points"] == "undecided"


def test_an_unknown_blend_state_decides_nothing():
    def change(world):
        for draw in world.frames["ashina-regions-evening"].find("GXEnvMapRegion*"):
            draw.binding("o0")["blend_source"] = "DstCol"

    assert verdicts(change)["edge-fade"] == "undecided"


@pytest.mark.parametrize(
    ("build", "table", "verdict"), [(True, True, "holds"), (True, False, "refuted"), (False, True, "not-run")]
)
def test_the_table_is_hashed_in_the_published_build_and_searched_for_in_others(build, table, verdict):
    with demo_variant(parts=["ashina_shading"]) as data:
        stored = data.games["sekiro"].raw("/sekiro.exe")
        stand_ins = {"table": hashlib.sha256(stored[16 : 16 + 0x40000]).hexdigest()} if table else {}
        stand_ins |= {"offset": 16, "executable": [hashlib.sha256(stored).hexdigest(), ""]} if build else {}
        with mock.patch.object(
            Claim, "stated", lambda claim, name, real=Claim.stated: stand_ins.get(name) or real(claim, name)
        ):
            result = run_analysis("region-shading", data)["brdf-table", "sekiro"]
    assert (result["verdict"], [figure["found"] for figure in result["figures"]]) == (verdict, [5, "0x10"])


def region_draws(world, program="GXEnvMapRegion*"):
    return [draw for frame in world.frames.values() for draw in frame.find(program)]


def test_a_capture_holds_only_the_slots_that_a_program_declares():
    def change(world):
        for program, undeclared in {"*[Diff]": [25], "*[SpcPcc]": range(27, 31)}.items():
            for draw in region_draws(world, program):
                draw.bindings["srv"] = [bound for bound in draw.bindings["srv"] if bound["slot"] not in undeclared]

    found = verdicts(change)
    assert found["sekiro-uploads"] == found["sekiro-cubes"] == found["wall-points"] == "holds"


def test_a_hook_records_stale_volumes_too():
    def change(world):
        for draw in region_draws(world):
            draw.bind("t31", draw.binding("t27")["resource"])

    assert verdicts(change)["sekiro-uploads"] == "holds"


def test_volumes_in_other_slots_are_no_error():
    def change(world):
        for draw in region_draws(world):
            for slot in range(27, 31):
                draw.binding(f"t{slot}")["slot"] -= 10

    assert verdicts(change)["coefficient-decode"] == "not-run"


def test_a_draw_that_only_marks_the_stencil_refutes_nothing():
    def change(world):
        frame, regions = world.planted(ashina.plant)
        mark = frame.draw(6, "", vertex="GXEnvMapRegion[Box]", count=36)
        mark.constants("b3", "cbEnvMapRegion", {"g_envMapWorld": (0, regions[4].matrix)})

    assert verdicts(change)["sekiro-program-mix"] == "undecided"


def test_an_unused_parallax_box_may_hold_anything():
    def change(world):
        for draw in region_draws(world):
            rows = np.frombuffer(draw.binding("b3")["before"], "<f4", 16).reshape(4, 4)
            box = rows.T.copy() if rows[:3, 3].any() else rows.copy()  # as a program that multiplies rows has it
            parallax = box if "Pcc" in draw.program else np.full((4, 4), 7.0)
            draw.constants("b3", "cbEnvMapRegion", {"g_envMapWorld": (0, box), "g_envMapMatPccObb": (160, parallax)})

    found = verdicts(change)
    assert found["parallax-constants"] == found["parallax-ray"] == "holds"


def test_a_mode_that_no_draw_shows_does_not_hold_by_elimination():
    with mock.patch.multiple(ashina, DRAWN=ashina.DRAWN[:7], OUT_OF_SIGHT=ashina.DRAWN[7:] + ashina.OUT_OF_SIGHT):
        assert verdicts()["mode-word"] == "undecided"


def test_a_box_of_mode_256_counts_in_the_sum():
    def change(world):
        layout = world.layout("sekiro", ashina.CASTLE)
        next(box for box in layout.regions if box.name == "Env_Box100").put("type_data", 0x24, "i", 256)

    assert verdicts(change)["wall-points"] == "holds"


def test_a_smaller_working_cube_may_repeat_its_last_level():
    def plant(world, original=stormveil_cubes.plant):
        original(world)
        frame = world.planted(stormveil.plant)[1][1]
        frame.resources["working cube"].description.update(width=64, height=64, mips=7)
        for blend in frame.find(stormveil_cubes.BLEND):
            blend.binding("u7")["mip"] = 6

    with mock.patch.object(stormveil_cubes, "plant", plant), demo_variant(parts=["stormveil_cubes"]) as data:
        assert run_analysis("env-regions", data)["working-cube-mips", "elden-ring"]["verdict"] == "holds"
