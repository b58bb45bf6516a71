import numpy as np

from workbench.models import sky


def test_a_part_keeps_its_own_height():
    assert sky.sky_origin([[3, 9, -4]], (0, -16, 1)).tolist() == [[3, -16, -3]]


def test_the_moons_axes_under_the_published_light():
    axes = sky.moon_axes([0, 0.4226, -0.9063])
    np.testing.assert_allclose(axes.T, [[-1, 0, 0], [0, 0.9063, 0.4226], [0, 0.4226, -0.9063]], atol=1e-4)
    assert np.isnan(sky.moon_axes([0, 1, 0])[:, :2]).all()


def test_reversed_depth_falls_with_distance():
    matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0.5], [0, 0, 1, 0]]
    np.testing.assert_array_equal(sky.depth(matrix, [[0, 0, 1], [7, 0, 4], [0, 0, -1]]), [0.5, 0.125, np.nan])


def test_only_colours_are_raised_to_the_power():
    stored = {"a_snp_c": (0.5, 1, 0, 1), "a_snp_c-Intensity": 2, "a_snp_f": 0.5, "a_snp_map": "x.tif", "g_Mode": 1}
    predicted = sky.material_constants(stored)
    assert sky.matching_fields({"a_snp_c": [0.435275, 2, 0, 9], "a_snp_f": 0.5}, predicted) == len(predicted) == 2
    assert sky.matching_fields({"a_snp_c": [0.5, 2, 0], "a_snp_f": np.nan}, predicted) == 0
    assert sky.matching_fields({"a_snp_c": [0.435275]}, predicted) == 0
