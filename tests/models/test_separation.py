import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from workbench.models import separation, tally
from workbench.models.separation import Block, count_pairs


def random_block(rng, labellings, distinct_scores):
    """Whole numbers, so that scores tie and ground lies exactly on limits."""
    rows, columns = rng.integers(1, 12), rng.integers(1, 60)
    grounds = np.where(rng.random((3, columns)) < 0.1, np.nan, rng.integers(0, 20, (3, columns)))
    floor = rng.integers(-25, 15, (labellings, 1)) + rng.integers(1, 4, (labellings, 1)) * np.arange(rows)
    return Block(rng.integers(0, distinct_scores, (rows, columns)), grounds, floor, floor + rng.integers(0, 4))


@pytest.mark.parametrize("recount_share", [0, 0.3, 2])
@pytest.mark.parametrize("seed", range(24))
def test_counts_equal_comparing_every_pair(seed, recount_share, monkeypatch):
    monkeypatch.setattr(tally, "RECOUNT_SHARE", recount_share)
    rng = np.random.default_rng(seed)
    used = np.repeat(rng.integers(0, 3, 5), rng.choice([1, 2, 17, 40], 5))
    blocks = [random_block(rng, len(used), [1, 4, 1000][seed % 3]) for _ in range(1 + seed % 2)]
    expected = []
    for at, ground in enumerate(used):
        opened = np.concatenate([b.scores[b.grounds[ground] < b.floor[at, :, None]] for b in blocks])
        buried = np.concatenate([b.scores[b.grounds[ground] > b.roof[at, :, None]] for b in blocks])
        wins = np.sign(opened[:, None] - buried) / 2 + 0.5
        expected.append((wins.mean() if wins.size else np.nan, len(opened), len(buried)))
    np.testing.assert_allclose(np.transpose(count_pairs(blocks, used)), expected, rtol=0, atol=1e-12)


def test_the_roc_curve_encloses_the_auc():
    scores, is_open = np.random.default_rng(0).integers(0, 9, 50), np.arange(50) < 20
    false, true = separation.roc_curve(scores[is_open], scores[~is_open])
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(is_open, scores))
    assert np.isnan(separation.roc_curve(scores, scores[:0])[0]).all()
