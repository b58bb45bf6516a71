"""Sound captures of other scenes, or poor ones, must not refute the probe-group and blend-ratio claims."""

import struct
from unittest import mock

import pytest
from in_process import demo_variant, run_analysis

from workbench.demo.parts import exposure, stormveil


def results(analysis, change):
    def plant(world, original=exposure.plant):
        original(world)
        change(world)

    with mock.patch.object(exposure, "plant", plant), demo_variant(parts=["exposure"]) as data:
        found = {name: result for (name, game), result in run_analysis(analysis, data).items() if game != "sekiro"}
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
    return found


def verdicts(analysis, change):
    return {name: result["verdict"] for name, result in results(analysis, change).items()}


def draws(world, program="GXEnvMapRegion[Box]*"):
    return [(frame, draw) for frame in world.frames.values() for draw in frame.find(program)]


def add_to_float(draw, register, offset, amount):
    stored = bytearray(draw.binding(register)["before"])
    struct.pack_into("<f", stored, offset, struct.unpack_from("<f", stored, offset)[0] + amount)
    draw.binding(register)["before"] = bytes(stored)


def test_a_scene_without_the_separating_box_decides_nothing():
    def change(world):
        for frame in world.planted(stormveil.plant).frames:
            frame.events.remove(frame.find("*[Lerp]")[-2])

    found = verdicts("probe-groups", change)
    assert (found["override-word"], found["not-name-alone"], found["box-matrix"]) == ("undecided", "undecided", "holds")


def test_a_matrix_that_is_a_millimetre_off_decides_nothing():
    found = verdicts("probe-groups", lambda world: add_to_float(draws(world)[1][1], "b3", 12, 0.001))
    assert found["box-matrix"] == "undecided"


def test_a_ratio_that_a_stall_made_late_decides_nothing():
    def change(world):
        for frame, draw in draws(world):
            if frame.manifest["hour"] in (7.25, 8 + 8 / 60):
                add_to_float(draw, "b9", 436, 5 / 3600)

    found = verdicts("exposure-ratio", change)
    assert (found["formula"], found["morning-ramp"]) == ("undecided", "undecided")


def test_an_hour_that_the_game_did_not_record_is_no_support():
    def change(world):
        for _, draw in draws(world):
            draw.bindings["cb"] = [draw.binding("b3")]

    assert verdicts("exposure-ratio", change)["formula"] == "not-run"


@pytest.mark.parametrize("map", ["m11_00_00_00", ""])
def test_frames_of_another_or_an_unknown_place_refute_nothing(map):
    def change(world):
        for frame in world.frames.values():
            frame.manifest["map"] = map
        for _, draw in draws(world):
            add_to_float(draw, "b3", 0, 1)
            draw.constants("b3", stormveil.REGION_BLOCK, {"g_envMapInterpRatio": (492, 0.9)})
        for frame, dispatch in draws(world, "*CopyCubeToCubeLerp"):
            frame.events.remove(dispatch)

    assert verdicts("exposure-ratio", change)["formula"] == "not-run"
    assert verdicts("probe-groups", change)["override-word"] == "not-run"


def test_tone_map_fields_from_elsewhere_decide_nothing():
    def change(world):
        world.gparam("elden-ring", "m10_00_0000").set(exposure.GROUP, exposure.PREFIX + "Exposure", "f32", 2.0)

    assert verdicts("exposure-ratio", change)["scale-formula"] == "undecided"
