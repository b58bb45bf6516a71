"""What the exposure analysis says of other scenes than the page's, and of a Paramdex folder."""

from dataclasses import replace
from unittest import mock

from in_process import corpus_data, demo_variant, run_analysis

from workbench.demo.parts import exposure
from workbench.study.datasets import Data


def verdict(claim, change):
    def plant(world, original=exposure.plant):
        original(world)
        change(world)

    with mock.patch.object(exposure, "plant", plant), demo_variant(parts=["exposure"]) as data:
        return run_analysis("exposure-ratio", data, only=claim)[claim, "elden-ring"]["verdict"]


def test_a_ratio_that_is_wrong_later_in_the_morning_leaves_the_observed_formula_standing():
    with demo_variant(["exposure-ratio.morning-ramp"], ["exposure"]) as data:
        found = run_analysis("exposure-ratio", data)
    assert [name for (name, _), result in found.items() if result["verdict"] == "refuted"] == ["morning-ramp"]
    assert found["formula", "elden-ring"]["verdict"] == "holds"


def test_the_tone_map_may_come_from_a_weathers_file():
    def change(world):
        own = world.files["elden-ring", "/param/drawparam/m10_00_0000.gparam.dcx"]
        world.gparam("elden-ring", "m00_00_0020_weatheroutdoor").groups[exposure.GROUP] = own.groups.pop(exposure.GROUP)

    assert verdict("scale-formula", change) == "holds"


def test_another_pre_exposure_in_another_scene_decides_nothing():
    def change(world):
        scene = {"SC_PreExposure": (1160, 2.0), "SC_InvPreExposure": (1164, 0.5)}
        world.frames["stormveil-meter-0"].events[-1].constants("b8", "cbSceneParam", scene)

    assert verdict("pre-exposure-one", change) == "undecided"


def test_a_paramdex_folder_decides_the_flags_name(corpus):
    data = Data(replace(corpus_data(corpus).dataset, paramdefs=str(corpus / "paramdefs")))
    (result,) = run_analysis("exposure-ratio", data, only="blend-flag-name").values()
    assert (result["verdict"], result["confidence"]) == ("holds", "Sourced")
