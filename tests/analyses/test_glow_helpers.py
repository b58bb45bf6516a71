"""A sound frame from another GPU, or a partial export, must never refute the glow."""

import math

import pytest
from in_process import helpers_of, run_analysis

import workbench as wb
from workbench.demo.parts import glow as part
from workbench.demo.world import World
from workbench.study.datasets import Data, DataSet

glow = helpers_of("glow")

SAMPLE = part._sample


def sketch():
    world = World()
    part.plant(world)
    return world.frames["elden-ring-glow"]


def verdicts(frame, folder):
    results = run_analysis("glow", Data(DataSet("test", frames=[str(frame.write(folder))])))
    assert not {"refuted", "error"} & {result["verdict"] for result in results.values()}
    return {name: result["verdict"] for (name, game), result in results.items() if game == "elden-ring"}


def coarse(snap):
    def sample(image, u, v):
        sides = len(image[0]), len(image)
        return SAMPLE(
            image, *(snap(at * side * 256 + 1e-6) / 256 / side for at, side in zip((u, v), sides, strict=True))
        )

    return sample


def test_the_steps(tmp_path):
    steps = glow.steps(wb.open_frame(sketch().write(tmp_path)))
    assert steps.step.tolist() == ["first", *["halving"] * 4, *["climb"] * 3, "last"]
    assert steps.blend.tolist()[-2:] == ["One One", "One Zero"]
    assert steps.source.tolist()[1:] == steps.target.tolist()[:-1]


def test_a_sampler_with_8_bit_weights_is_recognised(tmp_path, monkeypatch):
    monkeypatch.setattr(part, "_sample", coarse(round))
    assert verdicts(sketch(), tmp_path)["reproduction"] == "holds"
    passes = glow.compared(wb.open_frame(tmp_path))
    assert passes.fraction_bits[1] == 8
    assert passes.exact.min() > 0.99


def test_a_sampler_that_cuts_its_weights_is_undecided(tmp_path, monkeypatch):
    monkeypatch.setattr(part, "_sample", coarse(math.floor))
    monkeypatch.setattr(part, "SPARKS", [(x, x * 7 % 44, 1, (900, 50, 3)) for x in range(3, 72, 9)])
    assert verdicts(sketch(), tmp_path)["reproduction"] == "undecided"


def test_a_gpu_that_rounds_to_nearest_is_undecided(tmp_path, monkeypatch):
    cut = part._cut

    def nearest(value, bits):
        return value and cut(value + 2 ** (max(math.frexp(value)[1], -13) - bits - 1), bits)

    monkeypatch.setattr(part, "_cut", nearest)
    found = verdicts(sketch(), tmp_path)
    assert (found["reproduction"], found["half-float-bias"]) == ("undecided", "undecided")


def test_a_dark_frame_decides_nothing_about_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr(part, "SPARKS", [])
    found = verdicts(sketch(), tmp_path)
    assert (found["first-step"], found["reproduction"], found["climb"]) == ("not-run", "not-run", "holds")


def test_a_chain_cut_by_a_filter_is_refused(tmp_path):
    frame = sketch()
    frame.manifest["filtered"] = True
    frame.events.remove(frame.find("GlowComposite*")[-1])
    assert verdicts(frame, tmp_path)["climb"] == "not-run"
    with pytest.raises(wb.MissingInput, match="has only part of the glow: export it without filters"):
        glow.steps(wb.open_frame(tmp_path))


@pytest.mark.parametrize("role", ["cb", "srv", "target"])
def test_bindings_that_were_not_recorded_are_missing_inputs(tmp_path, role):
    frame = sketch()
    for event in frame.events:
        del event.bindings[role]
    assert verdicts(frame, tmp_path)["reproduction"] == "not-run"


@pytest.mark.parametrize("role", ["srv", "target"])
def test_unbound_slots_are_missing_inputs(tmp_path, role):
    frame = sketch()
    for event in frame.events:
        event.bindings[role] = []
    assert verdicts(frame, tmp_path)["reproduction"] == "not-run"


def test_weights_in_another_lane_refute_nothing(tmp_path):
    frame = sketch()
    rows = [(x, y, 1.0, math.exp(-(x * x + y * y) / 2)) for x, y in part.OFFSETS]
    for draw in frame.find("Sample13Weight"):
        draw.constants("b1", "cbSampleOffset", {"g_avSampleOffsets": (0, rows)})
    found = verdicts(frame, tmp_path)
    assert {found[name] for name in ("taps", "halvings", "drawn-tap-weights", "reproduction")} == {"not-run"}


def test_effects_of_the_other_family_of_programs_count(tmp_path):
    frame = sketch()
    frame.find("GXFfx*")[0].names["ps"] = "Fire_VFX_Sprite"
    assert verdicts(frame, tmp_path)["source-target"] == "holds"
