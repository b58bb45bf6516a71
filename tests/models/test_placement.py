from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

from workbench.errors import UsageError
from workbench.models.placement import (
    ORIENTATIONS,
    Margin,
    Placement,
    Site,
    classes,
    height_only,
    pooled_auc,
    roc_curve,
    score,
    variations,
)

CELLS = (np.arange(96) - 47.5) * 16
PLANTED = Placement(bottom=-60, height=400, span=1000)


def clearance(ground, shape, placement):
    """Each texel's height above the ground, and the height of its row, worked out texel by texel."""
    group, *indexes = np.indices(shape)
    along = {}
    for at, index, count in zip((4, 2, 0), indexes, shape[1:], strict=True):
        sign, axis = placement.orientation[at : at + 2]
        along[axis] = ((index + 0.5) / count if sign == "+" else 1 - (index + 0.5) / count), count
    level = np.argsort(placement.order or range(shape[0]))[group]
    height = np.where(level, placement.upper_height or placement.height, placement.height)
    upper = (placement.upper_bottom or placement.bottom + placement.height) + (level - 1) * height
    y = np.where(level, upper, placement.bottom) + along["y"][0] * height
    x = (along["x"][0] - 0.5) * placement.span + placement.shift_x
    z = (along["z"][0] - 0.5) * placement.span + placement.shift_z
    return y - ground[(z // 16 + 48).astype(int), (x // 16 + 48).astype(int)], height / along["y"][1]


def planted_site(seed, shape=(2, 14, 16, 18), placement=PLANTED, noise=0.5):
    rng = np.random.default_rng(seed)
    hills = gaussian_filter(rng.normal(size=(96, 96)), 6)
    ground = (hills - hills.min()) / np.ptp(hills) * 330 * shape[0]
    volumes = np.round(np.sign(clearance(ground, shape, placement)[0]) + rng.normal(0, noise, shape), 1)
    ground[40:50, 30:36] = np.nan
    return Site(volumes, ground, CELLS, CELLS)


def labelled(site, placement, margin):
    above, row = clearance(site.ground, site.volumes.shape, placement)
    scored = np.abs(above) > margin.metres + margin.rows * row
    return above[scored] > 0, site.volumes[scored]


@pytest.mark.parametrize("margin", [Margin(rows=1.5), Margin(metres=20)])
def test_every_kind_of_placement_scores_as_scikit_learn_does(margin):
    site = planted_site(0, (3, 7, 8, 10))
    trials = [
        *variations(PLANTED, orientation=ORIENTATIONS),
        *variations(PLANTED, bottom=[40, -90, -10], height=[300, 450], order=[None, (1, 2, 0)]),
        *variations(PLANTED, span=[900, 1100], shift_x=[0, 38], shift_z=[-53]),
        *variations(PLANTED, upper_bottom=[None, 250, 420], upper_height=[None, 333]),
    ]
    found = score([site], trials, margin)
    for index, trial in enumerate(trials):
        is_open, values = labelled(site, trial, margin)
        assert found.auc[index, 0] == pytest.approx(roc_auc_score(is_open, values), abs=1e-12)
        assert (found.open[index, 0], found.buried[index, 0]) == (is_open.sum(), (~is_open).sum())
        np.testing.assert_equal(site.volumes[classes(site, trial, margin) > 0], values[is_open])


def test_pooling_ranks_the_texels_of_different_grids_together():
    dim = planted_site(1, (1, 9, 9, 9))
    sites, margin = [planted_site(0), replace(dim, volumes=dim.volumes - 2)], Margin(rows=1.5)
    trials = variations(PLANTED, span=[1000, 950], bottom=[-90, -60, 0])
    pooled = [map(np.concatenate, zip(*(labelled(s, trial, margin) for s in sites), strict=True)) for trial in trials]
    np.testing.assert_allclose(pooled_auc(sites, trials), [roc_auc_score(*pair) for pair in pooled], atol=1e-12)
    assert pooled_auc(sites, trials)[1] < score(sites, trials).mean[1] - 0.01


@pytest.mark.parametrize("side", [12, 21, 42])
def test_a_planted_placement_is_recovered_at_any_grid(side):
    planted = replace(PLANTED, orientation="+z+y-x", upper_bottom=400)
    sites = [planted_site(seed, (2, side, side, side), planted, noise=0.4) for seed in range(3)]
    trials = variations(planted, bottom=[-120, -60, 0], height=[340, 400], upper_bottom=[None, 400, 460])
    trials += variations(planted, orientation=ORIENTATIONS)
    assert trials[score(sites, trials, Margin()).best()] == planted


def test_controls_score_lower_and_curves_match():
    site = planted_site(0, noise=0.3)
    controls = [replace(site, ground=planted_site(1).ground), height_only(site, PLANTED)]
    own, wrong_tile, by_height = score([site, *controls], [PLANTED]).auc[0]
    assert own > by_height > 0.8 and own > wrong_tile
    assert np.trapezoid(*roc_curve(site, PLANTED)[::-1]) == pytest.approx(own)


def test_height_only_follows_the_placement():
    flat = replace(planted_site(0), ground=np.full((96, 96), 300.0))
    turned = replace(PLANTED, orientation="-y+x+z", order=(1, 0))
    assert score([height_only(flat, turned)], [turned]).auc.item() == 1


@pytest.mark.parametrize("level", [-5000.0, np.nan])
def test_a_tile_with_nothing_buried_has_no_auc_and_neither_has_the_mean(level):
    site = planted_site(0)
    found = score([site, replace(site, ground=np.full((96, 96), level))], [PLANTED])
    assert found.testable.tolist() == [True, False]
    assert found.buried[0, 1] == 0 and np.isnan(found.mean).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Placement(0, 10, orientation="+x+x+z"), "an orientation names each axis once"),
        (lambda: Placement(0, 0), "a height and span above zero"),
        (lambda: Placement(np.nan, 10), "finite lengths"),
        (lambda: Placement(0, 10, order=(1, 0)).boxes(3), "does not name each of 3 groups once"),
        (lambda: Margin(metres=-1), "cannot be negative"),
        (lambda: Site(np.zeros((2, 2, 2)), np.zeros((2, 2)), [0, 1], [0, 1]), r"volumes must be \[group, slice"),
        (lambda: Site(np.zeros((1, 2, 2, 2)), np.zeros((2, 3)), [0, 1], [0, 1]), r"ground must be \[z, x\]"),
        (lambda: score([], [PLANTED]), "at least one site"),
    ],
)
def test_wrong_calls(call, message):
    with pytest.raises(UsageError, match=message):
        call()
