import numpy as np
import pytest

from workbench.demo.writers.havok import grid_mesh
from workbench.errors import FormatError
from workbench.models import height_field
from workbench.models.height_field import highest_surface, overlaid, sample, steepness

X, Z = np.arange(-4.0, 5), np.arange(-3.0, 4)


def field_of(heights, side):
    body = grid_mesh(np.array(heights, float), side)
    return highest_surface(body.vertices, body.triangles, X, Z)


def test_random_triangles_agree_with_a_ray_for_each_cell(monkeypatch):
    monkeypatch.setattr(height_field, "PAIRS_AT_ONCE", 37)
    corners = np.random.default_rng(1).uniform(-6, 6, (12, 3, 3)) * [1, 1000, 1]
    found = highest_surface(corners.reshape(-1, 3), np.arange(36).reshape(-1, 3), X, Z)
    assert found.surfaces.min() == 0 and found.surfaces.max() > 2
    for row, column in np.ndindex(found.height.shape):
        weights = [np.linalg.solve([t[:, 0], t[:, 2], [1, 1, 1]], [X[column], Z[row], 1]) for t in corners]
        hits = [w @ t[:, 1] for w, t in zip(weights, corners, strict=True) if (w >= 0).all()]
        assert found.surfaces[row, column] == len(hits)
        np.testing.assert_allclose(found.height[row, column], max(hits, default=np.nan), rtol=1e-6)


def test_a_line_through_edges_and_corners_meets_one_surface():
    found = field_of(np.tile([0, 1, 2, 3, 4], (5, 1)), side=8)
    np.testing.assert_allclose(found.height, np.tile(X / 2 + 2, (len(Z), 1)))
    assert (found.surfaces == 1).all()


@pytest.mark.parametrize("triangles", [np.empty((0, 3), int), [[0, 1, 2]]])
def test_nothing_and_a_sheer_wall_leave_holes(triangles):
    assert np.isnan(highest_surface([[0, 0, -2], [0, 0, 2], [0, 9, 0]], triangles, X, Z).height).all()


def test_a_roof_is_a_second_surface_and_a_seam_is_not():
    floor, roof = field_of(np.zeros((2, 2)), side=6), field_of(np.full((2, 2), 7), side=2)
    both = overlaid(floor, roof)
    np.testing.assert_equal(both.height[3], [np.nan, 0, 0, 7, 7, 7, 0, 0, np.nan])
    assert both.surfaces[3].tolist() == [0, 1, 1, 2, 2, 2, 1, 1, 0]
    np.testing.assert_equal(overlaid(floor, floor), floor)


def test_steepness_sees_both_sides_of_a_cliff():
    found = steepness(np.array([[0, 0, 2, np.nan], [0, 0, 2, 2]]), np.arange(4) * 2.0, np.arange(2))
    np.testing.assert_allclose(found, [[0, 45, 45, np.nan], [0, 45, 45, 0]])


def test_sample_takes_the_cell_that_holds_the_point():
    values = X + 10 * Z[:, None]
    np.testing.assert_equal(sample(values, X, Z, np.array([-4.6, -4.4, 0.6, 4.6]), 1.2), [np.nan, 6, 11, np.nan])


def test_work_is_limited(monkeypatch):
    monkeypatch.setattr(height_field, "MAX_PAIRS", 100)
    with pytest.raises(FormatError, match="span at most 100 cells in all, found 126"):
        field_of(np.zeros((2, 2)), side=20)
