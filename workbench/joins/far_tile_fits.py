"""Placements scored on named far tiles, as tables: the fit, paired comparisons and controls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import MissingInput
from workbench.models import placement as model
from workbench.models.placement import PUBLISHED_MARGIN, Margin, Placement, Site
from workbench.models.scores import Scores, interval

Sites = Mapping[str, Site]
FINEST_ROWS = 84  # the high tier's; a coarser grid is searched in coarser steps
BOTTOMS, BOTTOM_STEP = (-255.0, 45.0), 5.0
HEIGHTS, HEIGHT_STEP = (924.0, 1344.0), 10.5  # at 84 rows: 11 to 16 m a row, by eighths
TIE = 0.0001  # mean AUCs this close are equal
PLATEAU = 0.001  # and this close are as good as the best


@dataclass(frozen=True, eq=False)
class Fit:
    """Every bottom and height, scored on the `tiles` that have both classes throughout. The rest are `undecidable`."""

    bottoms: np.ndarray
    heights: np.ndarray
    trials: list[Placement]
    scores: Scores
    tiles: list[str]
    undecidable: list[str]

    def __repr__(self) -> str:
        return f"<fit on {len(self.tiles)} tiles: {self.best.height:g} m a group from {self.best.bottom:g} m>"

    @property
    def best(self) -> Placement:
        return self.trials[self.scores.best()]

    @property
    def surface(self) -> np.ndarray:
        """The mean AUC as [height, bottom]."""
        return self.scores.mean.reshape(len(self.heights), len(self.bottoms))

    @property
    def is_inside(self) -> bool:
        """Whether the best point is clear of the edges of the search, beyond which there could be a better one."""
        return self.best.bottom in self.bottoms[1:-1] and self.best.height in self.heights[1:-1]

    def plateau(self, field: str) -> tuple[float, float]:
        """The range of "bottom" or "height" among the placements that are as good as the best."""
        values = self._values(field)[self.scores.plateau(PLATEAU)]
        return values.min(), values.max()

    def interval(self, field: str) -> tuple[float, float]:
        """A 95% bootstrap interval over tiles for the best "bottom" or "height"."""
        return interval(self._values(field)[self._resampled])

    def summary(self) -> dict[str, Any]:
        """The best placement, its mean AUC and its texel counts, with the plateau and the intervals."""
        scores, best = self.scores, self.scores.best()
        row: dict[str, Any] = {"mean": scores.mean[best].round(4), "mean, 95%": np.round(scores.mean_interval(best), 4)}
        for field in ("bottom", "height"):
            row[field], row[f"{field}, plateau"] = getattr(self.best, field), self.plateau(field)
            row[f"{field}, 95%"] = np.round(self.interval(field), 1)
        return row | {"open": scores.open[best].sum(), "buried": scores.buried[best].sum()}

    def by_tile(self) -> pd.DataFrame:
        """Each tile under the shared fit, under the other tiles' fit (`held_out`) and under its own."""
        scores, best, own = self.scores, self.scores.best(), self.scores.auc.argmax(axis=0)
        columns = {"auc": scores.auc[best], "open": scores.open[best], "buried": scores.buried[best]}
        columns |= {"held_out": scores.leave_one_out()[1], "own_auc": scores.auc.max(axis=0)}
        columns |= {f"own_{field}": self._values(field)[own] for field in ("bottom", "height")}
        return pd.DataFrame(columns, self.tiles).reindex(pd.Index(self.tiles + self.undecidable, name="tile"))

    @cached_property
    def _resampled(self) -> np.ndarray:
        return self.scores.bootstrap(resamples=500)

    def _values(self, field: str) -> np.ndarray:
        return np.array([getattr(trial, field) for trial in self.trials])


def grid_of(sites: Sites) -> tuple[int, int]:
    """The most rows, and the most columns, of any of the sites' volumes."""
    return max(site.volumes.shape[2] for site in sites.values()), max(site.volumes.shape[3] for site in sites.values())


def fit(sites: Sites, margin: Margin = PUBLISHED_MARGIN) -> Fit:
    """Search one bottom and one height for all the tiles, with upright volumes that span their tile."""
    coarser = max(1, round(FINEST_ROWS / grid_of(sites)[0]))
    bottoms = np.arange(BOTTOMS[0], BOTTOMS[1] + 1, BOTTOM_STEP * coarser)
    heights = np.arange(HEIGHTS[0], HEIGHTS[1] + 1, HEIGHT_STEP * coarser)
    trials = model.variations(Placement(0, 1), height=heights.tolist(), bottom=bottoms.tolist())
    scores, names = model.score(list(sites.values()), trials, margin), np.array(list(sites))
    if (usable := scores.testable).sum() < 2:
        found = f"{usable.sum()} of {', '.join(sites)}"
        raise MissingInput(f"a fit needs two far tiles with both open and buried texels; found {found}", "collision")
    return Fit(bottoms, heights, trials, scores.of_tiles(usable), names[usable].tolist(), names[~usable].tolist())


def aucs(sites: Sites, trials: Mapping[Any, Placement], margin: Margin = PUBLISHED_MARGIN) -> pd.DataFrame:
    """The AUC of each named placement (rows) on each tile (columns). NaN where there is only one class."""
    scores = model.score(list(sites.values()), list(trials.values()), margin)
    return pd.DataFrame(scores.auc, pd.Index(list(trials), name="placement"), list(sites))


def leads(favourite: pd.Series, others: pd.DataFrame) -> pd.DataFrame:
    """How far one row of `aucs` is ahead of each of some others, tile by tile.

    `lead` is the mean over the tiles, and `low` to `high` its 95% bootstrap interval. `wins` says whether the
    favourite scores higher, and `as_good` whether it is at most `PLATEAU` lower. Each is false only if the whole
    interval is worse than that, and missing in between: a near miss could come from how the terrain was sampled.
    """
    paired = favourite - others
    draws = np.random.default_rng(0).integers(paired.shape[1], size=(1000, paired.shape[1]))
    low, high = np.quantile(paired.to_numpy()[:, draws].mean(axis=2), [0.025, 0.975], axis=1)
    table = pd.DataFrame({"mean": others.mean(axis=1, skipna=False), "lead": paired.mean(axis=1, skipna=False)})
    loses = (high < -PLATEAU) & (paired.shape[1] > 1)
    table = table.assign(low=low, high=high, wins=decided(table.lead > TIE, loses))
    return table.assign(as_good=decided(table.lead >= -PLATEAU, loses)).join(paired)


def decided(passed: pd.Series, failed: Any) -> pd.Series:
    """True where `passed`, false where `failed`, and missing for the cases in between."""
    return passed.astype("boolean").where(passed | failed)


def baselines(sites: Sites, placement: Placement, margin: Margin = PUBLISHED_MARGIN) -> pd.DataFrame:
    """Each tile's AUC beside what knows less than its volumes do.

    ============ =======================================================================================================
    wrong_tile   the volumes over the terrain of the next tile with as many groups, or else of the next
    height_only  each texel's height in place of its brightness
    same_height  the volumes, comparing only texels at one height. There, height alone scores exactly 0.5
    ============ =======================================================================================================
    """
    own = list(sites.values())
    wrong = [_over_other_ground(site, own[at + 1 :] + own[:at]) for at, site in enumerate(own)]
    kinds = {"auc": own, "wrong_tile": wrong, "height_only": [model.height_only(site, placement) for site in own]}
    columns = {kind: model.score(chosen, [placement], margin).auc[0] for kind, chosen in kinds.items()}
    same_height = [_same_height_auc(site, placement, margin) for site in own]
    return pd.DataFrame(columns, pd.Index(list(sites), name="tile")).assign(same_height=same_height)


def stack_orders(sites: Sites, placement: Placement, margin: Margin = PUBLISHED_MARGIN) -> pd.DataFrame:
    """Each tile's AUC with its groups in `ascending` order, and with the lowest two `swapped`."""
    rows = {}
    for tile, site in sites.items():
        trials = [placement, replace(placement, order=(1, 0, *range(2, len(site.volumes))))]
        rows[tile] = model.score([site], trials, margin).auc[:, 0]
    return pd.DataFrame.from_dict(rows, "index", columns=["ascending", "swapped"]).rename_axis("tile")


def lowest_group(site: Site) -> Site:
    return replace(site, volumes=site.volumes[:1])


def _over_other_ground(site: Site, others: list[Site]) -> Site:
    """Ground of a like height makes the harder control, and much higher ground would bury the whole volume."""
    alike = [other for other in others if len(other.volumes) == len(site.volumes)]
    return replace([*alike, *others, site][0], volumes=site.volumes)


def _same_height_auc(site: Site, placement: Placement, margin: Margin) -> float:
    up = placement.axis("y")
    labels = np.moveaxis(model.classes(site, placement, margin), up, 1)
    layers = np.moveaxis(site.volumes, up, 1)
    wins = pairs = 0.0
    for index in np.ndindex(labels.shape[:2]):
        bright, dark = layers[index][labels[index] > 0], np.sort(layers[index][labels[index] < 0])
        wins += (dark.searchsorted(bright, "left").sum() + dark.searchsorted(bright, "right").sum()) / 2
        pairs += bright.size * dark.size
    return wins / pairs if pairs else np.nan
