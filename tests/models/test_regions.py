import math

import numpy as np
import pytest

from workbench.models import regions
from workbench.models.boxes import box_matrix
from workbench.models.sky import unit


def test_edge_fade():
    local = [[0, 0, 0], [0.95, 0, 0], [0, -0.95, 0], [0, 0, 1], [1.1, 0, 0]]
    assert regions.edge_fade(local, [10, 20, 30], 0.5) == pytest.approx([1, 0.15625, 0.5, 0, 0])
    assert regions.edge_fade(local, [10, 20, 30], 0.5, 0.4, curve="linear") == pytest.approx([0.4, 0.1, 0.2, 0, 0])
    assert regions.edge_fade(local, [10, 20, 30], np.inf).tolist() == [1, 1, 1, 0, 0]


def test_reflection():
    assert regions.reflection(regions.gbuffer_normal([0.5, 0.9, 0.5, 1]), [0.6, 0.8, 0]) == pytest.approx(
        [-0.6, 0.8, 0]
    )


def test_parallax_along_an_axis_and_from_outside():
    box = box_matrix([0, -10, 0], [0, 0, 0], [20, 20, 20])
    directions, counts = regions.parallax([[2, 3, 4], [2, 30, 4]], [-1, 0, 0], box, [1, 1, 1])
    assert directions[0] == pytest.approx([-11, 2, 3])
    assert regions.specular(np.ones((2, 3)), 2, 3, counts).tolist() == [[6, 6, 6], [0, 0, 0]]


def test_parallax_ends_on_the_box_along_the_ray():
    rng = np.random.default_rng(0)
    box = box_matrix([5, 6, 7], [10, 20, 30], [8, 30, 50])
    points, rays = regions.transform(box, rng.uniform(-1, 1, (200, 3))), unit(rng.normal(size=(200, 3)))
    ends, counts = regions.parallax(points, rays, box, 0)
    assert counts.all()
    assert unit(ends - points) == pytest.approx(rays)
    assert np.abs(regions.transform(np.linalg.inv(box), ends)).max(axis=1) == pytest.approx(1)


def test_cube_level():
    assert regions.cube_level([0, 0.5, 1]).tolist() == [6, 3.25, 0]
    assert regions.cube_level(0.5, slope=6) == 3


@pytest.mark.parametrize(("rival", "red"), [({}, 12), ({"factor": 1}, 6), ({"base": math.e}, 3 * math.e**2)])
def test_diffuse_filters_before_it_decodes(rival, red):
    nothing = np.full((1, 1, 1, 4), 0.5)
    y = [[[[1, 0.5, 0, 0.5], [1, 0.5, 0, 0.7]]]]
    light = regions.diffuse([nothing, y, nothing, nothing], [0.5, 0.5, 0.5], [0, 1, 0], 1.5, 2, **rival)
    assert light == pytest.approx([red, 0, 0], rel=1e-5)


def test_volume_coordinates():
    inverse = np.linalg.inv(box_matrix([0, 0, 0], [0, 0, 0], [10, 20, 40]))
    assert regions.volume_coordinates(inverse, [5, 0, -10], [0, 1, 0], 2) == pytest.approx([1, 0.1, 0.25])


def test_blending():
    assert regions.blend_states(0, 8, 0.25) == 2
    draws = [([4, 4, 4], 1), ([0.8, 0.8, 0.8], 0.5)]
    assert regions.accumulate(draws).tolist() == [2.375, 2.375, 2.375]
    assert regions.accumulate(draws, blend="add").tolist() == [4.375, 4.375, 4.375]
