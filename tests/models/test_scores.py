import numpy as np
import pytest

from workbench.errors import UsageError
from workbench.models.scores import Scores, interval


def scores(*auc):
    return Scores(np.array(auc), np.ones_like(auc), np.ones_like(auc))


TABLE = scores([0.9, 0.9, 0.6], [0.8, 0.8, 0.9], [0.8, 0.8, 0.899], [1, 1, np.nan])


def test_a_placement_that_leaves_a_tile_unscored_cannot_win():
    assert TABLE.best() == 1
    assert TABLE.plateau().tolist() == [False, True, True, False]
    assert TABLE.of_tiles(TABLE.testable).best() == 3
    with pytest.raises(UsageError, match="no placement has both open and buried texels on every tile"):
        scores([0.9, np.nan]).best()


def test_a_tile_left_out_has_no_say_in_its_own_placement():
    chosen, auc = TABLE.leave_one_out()
    assert chosen.tolist() == [1, 1, 3]
    np.testing.assert_equal(auc, [0.8, 0.8, np.nan])


def test_the_bootstrap_resamples_tiles():
    winners = TABLE.bootstrap(4000)
    assert set(winners) == {0, 1}
    assert np.mean(winners == 0) == pytest.approx((2 / 3) ** 3, abs=0.03)  # only when the third tile is not drawn
    assert TABLE.mean_interval(0, level=0.99) == pytest.approx((0.6, 0.9))
    assert TABLE.mean_interval(1, minus=2, level=0.99) == pytest.approx((0, 0.001))
    assert np.isnan(TABLE.mean_interval(3)).all()
    assert interval(np.arange(101), 0.9) == pytest.approx((5, 95))


def test_one_tile_gives_no_interval():
    with pytest.raises(UsageError, match="a bootstrap needs at least 2 tiles; found 1"):
        scores([0.9]).bootstrap()
