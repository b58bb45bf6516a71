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
    bootstrap,
    classes,
    height_only,
    pooled_auc,
    score,
    site_of,
    sweep,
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
        inside = count - 2 * placement.border
        share = (index + 0.5 - placement.border) / inside
        along[axis] = (share if sign == "+" else 1 - share), inside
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
    return site_of(volumes, ground, CELLS, CELLS)


def with_ground(site, ground):
    return site_of(site.light, ground, CELLS, CELLS)


def labelled(site, placement, margin):
    above, row = clearance(site.ground.values, site.light.shape, placement)
    scored = (np.abs(above) > margin.metres + margin.rows * row) & (np.abs(above) <= (margin.band or np.inf))
    return above[scored] > 0, site.light.values[scored]


@pytest.mark.parametrize("margin", [Margin(rows=1.5), Margin(metres=20), Margin(rows=0.3, band=150)])
def test_every_kind_of_placement_scores_as_scikit_learn_does(margin):
    site = planted_site(0, (3, 7, 8, 10))
    trials = [
        *variations(PLANTED, orientation=ORIENTATIONS),
        *variations(PLANTED, bottom=[40, -90, -10], height=[300, 450], order=[None, (1, 2, 0)]),
        *variations(PLANTED, span=[900, 1100], shift_x=[0, 38], shift_z=[-53]),
        *variations(PLANTED, upper_bottom=[None, 250, 420], upper_height=[None, 333]),
        *variations(PLANTED, border=[0.5, 1], orientation=["+x+y+z", "-z-y+x"], span=[903]),
    ]
    scores = score({"hills": site}, trials, margin).sel(tile="hills")
    for index, trial in enumerate(trials):
        (is_open, values), found = labelled(site, trial, margin), scores.sel(placement=index)
        assert found.auc.item() == pytest.approx(roc_auc_score(is_open, values), abs=1e-12)
        assert (found.open, found.buried) == (is_open.sum(), (~is_open).sum())
        np.testing.assert_equal(site.light.values[classes(site, trial, margin) > 0], values[is_open])


def test_a_sweep_labels_each_score_with_its_placement():
    sites = {"a": planted_site(0), "b": planted_site(1)}
    swept = sweep(sites, PLANTED, bottom=[-90, -60, 0], span=[1000, 950])
    own = score(sites, {"own": {"a": PLANTED, "b": replace(PLANTED, bottom=0, span=950)}}).sel(placement="own")
    assert swept.auc.dims == ("bottom", "span", "tile")
    assert swept.auc.sel(bottom=-60, span=1000, tile="a") == own.auc.sel(tile="a")
    assert swept.buried.sel(bottom=0, span=950, tile="b") == own.buried.sel(tile="b")


def test_pooling_ranks_the_texels_of_different_grids_together():
    dim = planted_site(1, (1, 9, 9, 9))
    sites, margin = {"bright": planted_site(0), "dim": dim.assign(light=dim.light - 2)}, Margin(rows=1.5)
    trials = variations(PLANTED, span=[1000, 950], bottom=[-90, -60, 0])
    each = [[labelled(site, trial, margin) for site in sites.values()] for trial in trials]
    expected = [roc_auc_score(*map(np.concatenate, zip(*pairs, strict=True))) for pairs in each]
    np.testing.assert_allclose(pooled_auc(sites, trials), expected, atol=1e-12)
    assert pooled_auc(sites, trials)[1] < score(sites, trials).auc.sel(placement=1).mean() - 0.01


@pytest.mark.parametrize("side", [12, 21, 42])
def test_a_planted_placement_is_recovered_at_any_grid(side):
    planted = replace(PLANTED, orientation="+z+y-x", upper_bottom=400)
    sites = {str(seed): planted_site(seed, (2, side, side, side), planted, noise=0.4) for seed in range(3)}
    trials = variations(planted, bottom=[-120, -60, 0], height=[340, 400], upper_bottom=[None, 400, 460])
    trials += variations(planted, orientation=ORIENTATIONS)
    assert trials[score(sites, trials, Margin()).auc.mean("tile").argmax("placement").item()] == planted


def test_the_bootstrap_is_paired_and_centred_on_the_score():
    sites, margin = {"a": planted_site(0), "b": planted_site(1)}, Margin(band=100)
    trials = {"planted": PLANTED, "again": PLANTED, "turned": replace(PLANTED, orientation="+y+x+z")}
    drawn = bootstrap(sites, trials, margin)
    np.testing.assert_allclose(drawn.mean("resample"), score(sites, trials, margin).auc, atol=0.005)
    np.testing.assert_array_equal(drawn.sel(placement="planted"), drawn.sel(placement="again"))
    np.testing.assert_array_equal(drawn.sel(tile=["b"]), bootstrap({"b": sites["b"]}, trials, margin))


def test_a_fault_in_one_block_of_columns_widens_the_interval():
    site = planted_site(0, (1, 32, 16, 32), noise=0.1)
    together, scattered = np.zeros((2, 32, 1, 32), bool)
    together[:4, :, :4], scattered[2::8, :, 2::8] = True, True
    sites = {
        name: site.assign(light=site.light * np.where(mask, -1, 1))
        for name, mask in {"together": together, "scattered": scattered}.items()
    }
    spread = bootstrap(sites, [PLANTED], Margin(band=100)).std("resample").squeeze()
    assert spread.sel(tile="together") > 2 * spread.sel(tile="scattered")


def test_controls_score_lower():
    site = planted_site(0, noise=0.3)
    sites = {"own": site, "wrong": with_ground(site, planted_site(1).ground), "height": height_only(site, PLANTED)}
    own, wrong_tile, by_height = score(sites, [PLANTED]).auc.values[0]
    assert own > by_height > 0.8 and own > wrong_tile


def test_height_only_follows_the_placement():
    flat = with_ground(planted_site(0), np.full((96, 96), 300.0))
    turned = replace(PLANTED, orientation="-y+x+z", order=(1, 0))
    assert score({"flat": height_only(flat, turned)}, [turned]).auc.item() == 1


@pytest.mark.parametrize("margin", [Margin(rows=1.5), Margin(band=80)])
@pytest.mark.parametrize("level", [-5000.0, np.nan])
def test_a_tile_with_nothing_buried_has_no_auc(level, margin):
    sea = {"sea": with_ground(planted_site(0), np.full((96, 96), level))}
    found = score(sea, [PLANTED], margin)
    assert found.buried.item() == 0 and np.isnan(found.auc.item())
    assert bootstrap(sea, [PLANTED], margin).isnull().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Placement(0, 10, orientation="+x+x+z"), "an orientation names each axis once"),
        (lambda: Placement(0, 0), "a height and span above zero"),
        (lambda: Placement(np.nan, 10), "finite lengths"),
        (lambda: Placement(0, 10, order=(1, 0)).boxes(3), "does not name each of 3 groups once"),
        (lambda: Margin(metres=-1), "cannot be negative"),
        (lambda: Margin(metres=20, band=10), "wider than the margin"),
        (lambda: Placement(0, 10, border=2).across(4), "leaves none of 4 inside the box"),
        (lambda: site_of(np.zeros((2, 2, 2)), np.zeros((2, 2)), [0, 1], [0, 1]), r"volumes must be \[group, slice"),
        (lambda: site_of(np.zeros((1, 2, 2, 2)), np.zeros((2, 3)), [0, 1], [0, 1]), r"ground must be \[z, x\]"),
        (lambda: score({}, [PLANTED]), "at least one site"),
    ],
)
def test_wrong_calls(call, message):
    with pytest.raises(UsageError, match=message):
        call()
