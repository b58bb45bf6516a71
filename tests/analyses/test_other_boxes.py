"""Sound captures of other maps must not refute the claims on probe groups and the blend ratio."""

from unittest import mock

import numpy as np
from in_process import demo_variant, run_analysis

from workbench.demo.parts import stormveil
from workbench.demo.writers.frame import FrameSketch
from workbench.demo.writers.textures import PackageDocument


def verdicts(analysis, change=lambda world: None, broken=()):
    def plant(world, original=stormveil.plant):
        original(world)
        change(world)

    with mock.patch.object(stormveil, "plant", plant), demo_variant(broken, ["stormveil"]) as data:
        found = {name: result for (name, _), result in run_analysis(analysis, data).items()}
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
    return {name: result["verdict"] for name, result in found.items()}


def test_a_map_whose_word_at_0x34_equals_its_groups_decides_nothing():
    with mock.patch.object(stormveil, "MAP", "m12_01_00_00"):
        found = verdicts(
            "probe-groups",
            lambda world: world.layout("elden-ring", "m10_00_00_00").add_box(731),
            ["probe-groups.not-word-34"],
        )
    assert found["not-word-34"] == "undecided"


def test_another_map_may_supply_the_box_that_rules_a_rival_out():
    with mock.patch.object(stormveil, "MAP", "m16_00_00_00"):
        found = verdicts("probe-groups", lambda world: world.layout("elden-ring", "m10_00_00_00").add_box(731))
    assert found["not-name-alone"] == found["not-word-34"] == found["stored-groups-baked"] == "holds"


def test_a_group_that_only_one_package_lacks_refutes_nothing():
    def change(world):
        package = world.files["elden-ring", PackageDocument("elden-ring", stormveil.MAP, 2, "low").path]
        package.textures = {name: texture for name, texture in package.textures.items() if "0120" not in name}

    assert verdicts("probe-groups", change)["layout-coverage"] == "undecided"


def test_the_open_worlds_cubes_are_no_case_for_a_rival_placement():
    def change(world):
        # Two tiles draw a cube each, and a third tile's pair of half the size fits both under "full size".
        frame = world.frames["open-world"] = FrameSketch("elden-ring", map="m60_42_36_00", filtered=True)
        for x in (0, 1):
            world.layout("elden-ring", f"m60_4{2 + x}_36_00").add_box(100, (0, 0, 0), (256, 256, 256))
            world.layout("elden-ring", "m60_50_50_00").add_box(x, (256 * x, 0, 0), (128, 128, 128))
            matrix = np.diag([128.0, 128, 128, 1])
            matrix[:3, 3] = 256 * x, 128, 0
            draw = frame.draw(1, "GXEnvMapRegion[Box][DiffSpc][Lerp]")
            draw.constants("b3", stormveil.REGION_BLOCK, {"g_envMapWorld": (0, matrix)})

    assert verdicts("probe-groups", change)["box-matrix"] == "holds"


def test_one_draw_with_a_ratio_of_its_own_neither_passes_nor_refutes():
    def change(world):
        draw = world.frames["stormveil-regions-2000"].draw(7, "GXEnvMapRegion[Box][DiffSpc][Lerp]")
        draw.constants("b3", stormveil.REGION_BLOCK, {"g_envMapInterpRatio": (492, 0.9)})

    assert verdicts("exposure-ratio", change)["one-ratio"] == "undecided"
