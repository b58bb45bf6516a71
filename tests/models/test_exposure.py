import numpy as np
import pytest

from workbench.models import exposure


def test_the_meter_closes_on_its_target():
    assert exposure.adaptation(20, [22, 22, 22], 1) == pytest.approx([21.8, 21.98, 21.998])
    assert exposure.adaptation(20, [22, 22], [0, 2]) == pytest.approx([20, 21.98])


def test_each_side_has_its_own_limit():
    stops = exposure.log2_scene_exposure([20, 20.4, 18.5, 99, -99], 3, -1.5, 0.4)
    assert stops == pytest.approx([3, 2.7471518, 3.9481808, 2.6, 4.5])
    assert exposure.log2_scene_exposure([19, 21], 3, 0, 0).tolist() == [3, 3]
    assert exposure.scene_exposure(22, 3, -8, 2, base=2) == 4


def test_reciprocals():
    value = np.float32(37.696)
    assert exposure.are_reciprocal(value, [1 / value, 1, 0.02653, np.nan]).tolist() == [True, False, False, False]
