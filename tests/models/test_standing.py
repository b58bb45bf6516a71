import numpy as np

from workbench.models.standing import doubts, standing_height

CELLS = np.arange(-98, 100, 4.0)


def on_a_slope(count):
    x, z = np.random.default_rng(0).uniform(-100, 100, (2, count))
    return np.column_stack([x, 0.3 * x + 50, z])


def test_fliers_cellars_and_lone_parts_are_doubted_and_a_slope_is_not():
    odd = [(0, 90, 0), (40, 20, 40), (900, 0, 0), (905, 0, 0)]
    found = doubts([*odd, *on_a_slope(500)])
    assert found[:4].tolist() == ["above", "below", "alone", "alone"] and set(found[4:]) == {""}


def test_the_height_is_the_median_of_the_nearest_parts_within_reach():
    points = on_a_slope(900)
    points[::40, 1] += 30
    expected = np.full((len(CELLS), len(CELLS)), np.nan)
    for row, column in np.ndindex(expected.shape):
        distances = np.hypot(points[:, 0] - CELLS[column], points[:, 2] - CELLS[row])
        near = [points[at, 1] for at in distances.argsort()[:8] if distances[at] < 8]
        if near and np.ptp(near) <= 12:
            expected[row, column] = np.median(near)
    assert 0.5 < np.isfinite(expected).mean() < 0.95
    np.testing.assert_allclose(standing_height(points, CELLS, CELLS), expected)


def test_no_parts_give_no_ground():
    assert doubts([]).size == 0 and np.isnan(standing_height([], CELLS, CELLS)).all()
