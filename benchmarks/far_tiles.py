"""The far-tile sweep: 1,625 placements on 12 tiles with 20 volumes of 84 x 84 x 84 texels."""

import time

import numpy as np
from harness import Ratio, best_time, peak_bytes
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

from workbench.models.placement import Placement, score, site_of, variations

SIDE = 84
PLANTED = Placement(bottom=-105, height=13.25 * SIDE)
CELLS = (np.arange(384) - 192) * 4.0
SAMPLED = [0, 777, 1599, 1605, 1616, 1624]  # the placements that the baseline is timed and compared on


def clearance(ground, groups, placement):
    """Each texel's height above the ground, as [group, slice, row, column]."""
    across = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * placement.span
    x = across * (-1 if "-x" in placement.orientation else 1) + placement.shift_x
    z = across * (-1 if "-z" in placement.orientation else 1) + placement.shift_z
    under = ground[np.ix_(*(np.floor(along / 4 + 192.5).astype(int) for along in (z, x)))]
    y = placement.bottom + (np.arange(groups * SIDE) + 0.5) * placement.height / SIDE
    return y.reshape(groups, 1, SIDE, 1) - under[:, None, :]


def site(groups, rng):
    """Hills with a hole, under noisy volumes that are decoded from 8-bit colour and exponent."""
    hills = gaussian_filter(rng.normal(size=(384, 384)), 22)
    ground = (hills - hills.min()) / np.ptp(hills) * (500 if groups == 1 else 1700) + 20
    light = np.tanh(clearance(ground, groups, PLANTED) / 20)
    light = np.where(rng.random(light.shape) < 0.03, -light, light)
    exponent = np.clip(np.rint(110 + 22 * light + rng.normal(0, 6, light.shape)), 0, 255) / 255
    colour = np.clip(np.rint(rng.normal(210, 14, (*light.shape, 3))), 0, 255) / 255
    volumes = (colour * 2 - 1) @ [0.2126, 0.7152, 0.0722] * 2 ** ((exponent - 0.5) * 20)
    ground[170:185, 100:130] = np.nan
    return site_of(volumes.astype(np.float32), ground, CELLS, CELLS)


def placements():
    shifts = np.array([-2, -1, 1, 2]) * PLANTED.span / SIDE
    return [
        *variations(PLANTED, height=(11 + 0.125 * np.arange(40)) * SIDE, bottom=-155 + 2.5 * np.arange(40)),
        *variations(PLANTED, span=np.linspace(998, 1050, 14)),
        *variations(PLANTED, shift_x=shifts),
        *variations(PLANTED, shift_z=shifts),
        *variations(PLANTED, orientation=["-x+y+z", "+x+y-z", "-x+y-z"]),
    ]


def plain_auc(site, placement):
    above = clearance(site.ground.values, site.sizes["group"], placement)
    scored = np.abs(above) > 1.5 * placement.height / SIDE
    return roc_auc_score(above[scored] > 0, site.light.values[scored])


def benchmarks(corpus):
    rng = np.random.default_rng(0)
    sites, trials = {str(n): site(groups, rng) for n, groups in enumerate([1] * 4 + [2] * 8)}, placements()
    start = time.perf_counter()
    expected = [[plain_auc(site, trials[index]) for site in sites.values()] for index in SAMPLED]
    baseline = (time.perf_counter() - start) / len(SAMPLED) * len(trials)
    np.testing.assert_allclose(score(sites, trials).auc.sel(placement=SAMPLED), expected, rtol=0, atol=1e-12)
    yield Ratio(
        f"AUC of {len(trials):,} placements on {len(sites)} far tiles",
        f"roc_auc_score for each, extrapolated from {len(SAMPLED)}",
        best_time(lambda: score(sites, trials)),
        baseline,
        times_faster=1500,
        peak_bytes=peak_bytes(lambda: score(sites, trials)),
    )
