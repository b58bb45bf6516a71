import math

import numpy as np
import pytest

from workbench.models import fog
from workbench.models.stores import steps_apart, store

GATE = fog.constants(0.0015, 0.08, 0.25)


def test_constants():
    assert np.array_equal(GATE, np.float32([0.0015, 0.08, 0.125]))
    assert fog.constants(1, -3, 5, game_scale=2) == (0.5, 1.5, 1.25)
    assert fog.constants(1, 1, 0.25, halved=False).height_density == 0.25


def test_height_row():
    assert fog.height_row([0, 1, 0.5, 7], -110, 0.08).tolist() == [0, 1, 0.5, 117]
    assert fog.height_row([0, 1, 0.5, 7], -110, -1).tolist() == [0, -1, -0.5, -117]
    assert fog.height_row([0, 1, 0.5, 7], -110, -1, negate_offset=False).tolist() == [0, -1, -0.5, 103]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 0.1097599),
        ({"transfer": "squared"}, 0.1259823),
        ({"transfer": "srgb"}, 0.1079303),
        ({"as_bytes": False}, 0.1092982),
    ],
)
def test_colour(options, expected):
    assert fog.colour([1, 0, 0.501, 0.5], **options) == pytest.approx([0.5, 0, expected], abs=2e-7)


def test_density_equals_the_scalar_formula():
    heights = np.linspace(-200, 200, 1001)
    slow = [0.0015 + 0.125 * (math.exp(-h * 0.08) if h >= 0 else 2 - math.exp(h * 0.08)) for h in heights]
    assert np.array_equal(fog.density(heights, GATE), store(slow, "f16"))
    for rival in ({"rounding": "nearest"}, {"symmetric": True}):
        assert np.mean(fog.density(heights, GATE, **rival) == store(slow, "f16")) < 0.7


def test_the_exponential_can_be_moved_a_step():
    assert fog.height_profile(1, exp_ulps=1) == np.nextafter(fog.height_profile(1), np.float32(1))
    assert fog.height_profile(0, exp_ulps=1) == 1


def test_froxels():
    assert fog.slice_depths(1, 4, 2).tolist() == [4, 16]
    assert fog.slice_depths(1, 4, 2, along=0).tolist() == [2, 8]
    positions = fog.froxel_positions([1, 10], 4, 2, (2, 1))
    assert positions.shape == (2, 2, 4, 4)
    assert positions[1, 0, 3].tolist() == [15, 5, 10, 1]


def test_packing():
    words = (0x42003800, 0x3C004000)
    assert np.hstack(fog.unpack_froxels(*words)).tolist() == [1, 2, 3, 0.5]
    assert np.hstack(fog.unpack_froxels(*words, swapped=True)).tolist() == [2, 1, 0.5, 3]


@pytest.mark.parametrize("fused", [True, False])
def test_solve_equals_a_scalar_march(fused):
    rng = np.random.default_rng(0)
    light, density, thickness = rng.random((16, 2, 3, 3)), rng.uniform(0.01, 0.2, (16, 2, 3)), rng.uniform(1, 3, 16)
    density[4] = 0
    solved = fog.solve(light, density, thickness, (1, 1.5, 2), fused=fused)
    total, depth = 0, 0
    for index, length in enumerate(thickness):
        sigma = density[index, 1, 2]
        total += light[index, 1, 2] * length * np.exp(-np.array([1, 1.5, 2]) * (depth + sigma * length / 2))
        depth += sigma * length
        assert steps_apart(solved[index, 1, 2], [*total, math.exp(-depth)], "f16").max() <= 1
    assert solved.shape == (18, 2, 3, 4)
    assert np.array_equal(solved[16], solved[15])
    assert (solved[17] == [0, 0, 0, 1]).all()


def test_the_rivals_of_the_solve_differ():
    rng = np.random.default_rng(1)
    inputs = rng.random((16, 72, 120, 3)) ** 4, rng.random((16, 72, 120)) / 10, np.ones(16)
    solved = fog.solve(*inputs)
    for rival in ({"fused": False}, {"rounding": "nearest"}, {"exp_ulps": 1}, {"flush_denormals": True}):
        assert not np.array_equal(fog.solve(*inputs, **rival), solved)
