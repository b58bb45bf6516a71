import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from workbench.models import tally
from workbench.models.separation import Block, count_pairs, resampled_auc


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


@pytest.mark.parametrize("recount_share", [0, 2])
@pytest.mark.parametrize("seed", range(12))
def test_a_band_counts_only_the_texels_near_the_ground(seed, recount_share, monkeypatch):
    monkeypatch.setattr(tally, "RECOUNT_SHARE", recount_share)
    rng = np.random.default_rng(seed)
    used = np.repeat(rng.integers(0, 3, 5), rng.choice([1, 2, 40], 5))
    block = random_block(rng, len(used), [4, 1000][seed % 2])
    block = block._replace(depth=rng.integers(0, 8, block.floor.shape))
    expected = []
    for at, ground in enumerate(used):
        over, under = block.floor[at, :, None] - block.grounds[ground], block.grounds[ground] - block.roof[at, :, None]
        opened, buried = (block.scores[(far > 0) & (far <= block.depth[at, :, None])] for far in (over, under))
        wins = np.sign(opened[:, None] - buried) / 2 + 0.5
        expected.append((wins.mean() if wins.size else np.nan, len(opened), len(buried)))
    np.testing.assert_allclose(np.transpose(count_pairs([block], used)), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("distinct_scores", [2, 30, 5000])
def test_a_resample_scores_as_scikit_learn_does_with_weights(distinct_scores):
    rng = np.random.default_rng(0)
    is_open, patches = rng.random(300) < 0.5, rng.integers(0, 6, 300)
    ranks = rng.integers(0, distinct_scores, 300) + is_open * (distinct_scores // 2)
    draws = rng.multinomial(6, [1 / 6] * 6, 10)
    expected = [roc_auc_score(is_open, ranks, sample_weight=drawn[patches]) for drawn in draws]
    np.testing.assert_allclose(resampled_auc(ranks, is_open, patches, draws), expected, atol=1e-12)
    assert np.isnan(resampled_auc(ranks[:0], is_open[:0], patches[:0], draws)).all()
