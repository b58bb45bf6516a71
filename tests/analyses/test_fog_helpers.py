"""A frame that differs from what was assumed, or from the gate, must never refute the fog."""

from dataclasses import replace

import numpy as np
import pytest
from in_process import demo_variant, helpers_of, run_analysis

import workbench as wb
from workbench.demo.parts import volumetric_fog as part
from workbench.demo.world import World
from workbench.study.datasets import Data

fog = helpers_of("volumetric-fog")


@pytest.fixture(scope="module")
def demo():
    with demo_variant(parts=["volumetric_fog"]) as data:
        yield data


@pytest.fixture
def frame():
    world = World()
    part.plant(world)
    return world.frames["castle-fog"]


def verdicts(demo, frame, folder, **constants):
    for event in frame.events[:2]:
        event.constants("b0", "CB_SHADER_COMMON_PARAM", constants)
    results = run_analysis("volumetric-fog", Data(replace(demo.dataset, frames=[str(frame.write(folder))])))
    assert not {"refuted", "error"} & {result["verdict"] for result in results.values()}
    return {name: result["verdict"] for (name, game), result in results.items() if game == "sekiro"}


def test_the_gates_settings(corpus):
    stored = fog.settings(wb.open_game(corpus / "sekiro", "sekiro"), "m11_01_0000", 18)
    assert np.array_equal(fog.predicted(stored), np.float32([0.0015, 0.08, 0.125]))
    assert (stored["far_depth"], stored["offset"]) == (300, -110)
    assert np.isnan(stored["scattering"])


def test_the_camera_may_be_stored_either_way(frame, tmp_path):
    by_rows = fog.world_y(wb.open_frame(frame.write(tmp_path / "rows")))
    frame.events[2].constants("b8", "cbSceneParam", {"FC_MatrixInvView": (128, np.transpose(part.INVERSE_VIEW))})
    assert fog.world_y(wb.open_frame(frame.write(tmp_path / "columns"))).tolist() == by_rows.tolist()
    assert by_rows[3] == -6


def test_other_froxel_positions_are_undecided(demo, frame, tmp_path):
    found = verdicts(demo, frame, tmp_path, LogDepthRangeInfo=(48, (0.5, 1, 7, 0)))
    assert (found["density"], found["solve-emulation"], found["solve-layout"]) == ("undecided", "undecided", "holds")


def test_another_place_is_not_the_gate(demo, frame, tmp_path):
    found = verdicts(demo, frame, tmp_path, Global=(176, (0.5, 0, 0, 0)))
    assert (found["constants-at-gate"], found["colours"]) == ("undecided", "not-run")


def test_analytical_fog_is_left_alone(demo, frame, tmp_path):
    assert verdicts(demo, frame, tmp_path, EnableAnalyticalFog=(584, 1))["solve-emulation"] == "not-run"


def test_a_far_depth_of_another_hour_refutes_the_gates_constants(demo, frame, tmp_path):
    frame.events[0].constants("b0", "CB_SHADER_COMMON_PARAM", {"DepthRangeInfo": (32, (0.25, 400, 399.75, 1))})
    data = Data(replace(demo.dataset, frames=[str(frame.write(tmp_path))]))
    (result,) = run_analysis("volumetric-fog", data, only="constants-at-gate").values()
    assert result["verdict"] == "refuted" and "far depth is not what the file gives" in result["reason"]
