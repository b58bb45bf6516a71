import pytest

from workbench.models import ambient

TABLE = [[[0.1, 0.2], [0.3, 0.4]], [[0.5, 0.6], [0.8, 0.1]]]


def test_environment_brdf_and_its_rivals():
    f0 = ambient.reflectance([0.5, 1, 0, 9])
    assert ambient.environment_brdf(TABLE, -1.2, 0, f0) == pytest.approx([0.475, 0.7, 0.4])
    assert ambient.environment_brdf(TABLE, 1, 0, f0, swapped=True) == pytest.approx([0.4, 0.7, 0.3])
    assert ambient.environment_brdf(TABLE, [0, 1], 1, f0)[:, 2] == pytest.approx([0.6, 0.1])
    assert ambient.reflectance([0.5, 1, 0], squared=False).tolist() == [0.5, 1, 0]


def test_screen_space_terms():
    assert ambient.ssr_level([0, 0.75, 1], 2, -0.1) == pytest.approx([5, 2, 0])
    f0 = [[0.01, 0.06, 0], [0, 0, 0], [1, 1, 1]]
    assert ambient.ssr_weight(f0, 0.2, 0.7) == pytest.approx([0.4, 0, 0.7])


def test_combination():
    ao = ambient.occlusion([0.5, 0.8, 9, 9])
    specular = ambient.specular([2, 4, 0], [0.5, 0.5, 1], ao, [8, 0, 1, 0.5], 0.25)
    assert specular == pytest.approx([0.75, 0.7, 0.1])
    assert ambient.composite(ambient.diffuse([1, 2, 3], ao), 0.5, specular) == pytest.approx([0.95, 1.1, 0.7])
