"""Where a far tile's irradiance volumes stand over its terrain ("The rendered frame", "Far tiles").

A volume is dark inside the terrain and bright in open air, so the right placement is the one whose texels above the
ground outscore those below it. Lengths are in metres, in the far tile's own frame. Sites and scores are xarray
Datasets. A tile with only one class of texel has an AUC of NaN, so take means over tiles with `skipna=False`.

>>> light = np.broadcast_to(np.arange(8)[:, None] >= 4, (1, 2, 8, 2))  # the upper four of eight rows are bright
>>> sites = {"flat": site_of(light, np.full((2, 2), 40.0), x=[-256, 256], z=[-256, 256])}
>>> scores = sweep(sites, Placement(bottom=0, height=80), Margin(), bottom=[-20, 0, 20])
>>> scores.auc.sel(tile="flat").round(2).to_series().to_dict()
{-20: 0.83, 0: 1.0, 20: 0.83}
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from workbench.errors import UsageError
from workbench.models import separation
from workbench.models.height_field import sample
from workbench.models.tiles import FAR_TILE_METRES

PATCH_METRES = (
    128.0  # the side of the blocks of columns that a bootstrap draws: several hills, cliffs or ruins to a tile
)
UPRIGHT = "+x+y+z"
ORIENTATIONS = tuple(
    "".join(sign + axis for sign, axis in zip(signs, axes, strict=True))
    for axes in permutations("xyz")
    for signs in product("+-", repeat=3)
)


@dataclass(frozen=True)
class Placement:
    """A box for each of a tile's groups, stacked from `bottom`. Texel sizes follow from each tier's grid."""

    bottom: float
    height: float  # of one group
    span: float = FAR_TILE_METRES
    shift_x: float = 0.0
    shift_z: float = 0.0
    orientation: str = UPRIGHT  # where the columns, the rows and the slices run
    order: tuple[int, ...] | None = None  # the groups from the lowest up; by default as given
    upper_bottom: float | None = None  # of the second group up; by default the top of the first
    upper_height: float | None = None  # of each group but the lowest; by default `height`
    border: float = 0.0  # texels of each volume that lie outside its box, on every side

    def __post_init__(self) -> None:
        if self.orientation not in ORIENTATIONS:
            raise UsageError(f"an orientation names each axis once, as in {UPRIGHT!r}; found {self.orientation!r}")
        sizes = [self.height, self.span, 1.0 if self.upper_height is None else self.upper_height]
        if (
            min(sizes) <= 0
            or not np.isfinite(
                [*sizes, self.bottom, self.shift_x, self.shift_z, self.upper_bottom or 0, self.border]
            ).all()
        ):
            raise UsageError(f"a placement needs finite lengths, and a height and span above zero; found {self}")

    def axis(self, name: str) -> int:
        """The axis of a site's `light` that runs along "x", "y" or "z"."""
        return 3 - self.orientation.index(name) // 2

    def across(self, texels: int) -> np.ndarray:
        """The centres of a line of texels, from 0 to 1 across the box."""
        if 2 * self.border >= texels:
            raise UsageError(f"a border of {self.border:g} texels leaves none of {texels} inside the box")
        return (np.arange(texels) + 0.5 - self.border) / (texels - 2 * self.border)

    def boxes(self, groups: int) -> list[tuple[float, float]]:
        """The bottom and height of each group, in the order in which the site gives them."""
        order = range(groups) if self.order is None else self.order
        if sorted(order) != list(range(groups)):
            raise UsageError(f"the order {self.order} does not name each of {groups} groups once, counting from 0")
        bottom = self.bottom + self.height if self.upper_bottom is None else self.upper_bottom
        height = self.height if self.upper_height is None else self.upper_height
        stack = [(self.bottom, self.height), *((bottom + level * height, height) for level in range(groups - 1))]
        return [stack[order.index(group)] for group in range(groups)]


@dataclass(frozen=True)
class Margin:
    """Which texels are scored, by the distance of their centres from the ground.

    Those within `rows` and `metres`, which add up, are left out, and so are those beyond `band` metres. A margin in
    rows, as published, grows with the placement's rows, so taller rows drop more hard cases. One in metres does not.
    """

    rows: float = 0.0
    metres: float = 0.0
    band: float | None = None

    def __post_init__(self) -> None:
        if not (self.rows >= 0 and self.metres >= 0):
            raise UsageError(f"a margin cannot be negative; found {self}")
        if self.band is not None and not self.metres < self.band < np.inf:
            raise UsageError(f"a band must be finite, and wider than the margin; found {self}")


PUBLISHED_MARGIN = Margin(rows=1.5)
NEAR_GROUND = Margin(metres=20, band=80)  # far from the ground every placement is right
Sites = Mapping[str, xr.Dataset]
Trial = Placement | Mapping[str, Placement]  # one for every tile, or each tile's own


def site_of(light: ArrayLike, ground: ArrayLike, x: ArrayLike, z: ArrayLike) -> xr.Dataset:
    """One far tile's volumes and terrain, as the variables `light` and `ground`.

    Parameters
    ----------
    light
        One brightness for each texel, as [group, slice, row, column].
    ground
        Heights as [z, x], NaN where there is none.
    x, z
        The centres of the ground's cells, evenly spaced.
    """
    light, ground, x, z = map(np.asarray, (light, ground, x, z))
    if light.ndim != 4 or not light.size or np.isnan(light).any():
        raise UsageError(f"volumes must be [group, slice, row, column] without NaN; found {light.shape}")
    if ground.shape != (len(z), len(x)):
        raise UsageError(f"ground must be [z, x], here {len(z), len(x)}; found {ground.shape}")
    metres = {"units": "m"}
    variables = {"light": (("group", "slice", "row", "column"), light), "ground": (("z", "x"), ground, metres)}
    return xr.Dataset(variables, {"x": ("x", x, metres), "z": ("z", z, metres)})


def variations(base: Placement, **values: Iterable[Any]) -> list[Placement]:
    """`base` with every combination of the given fields' values. The last field varies fastest, as in `reshape`."""
    return [replace(base, **dict(zip(values, choice, strict=True))) for choice in product(*values.values())]


def score(sites: Sites, trials: Mapping[Any, Trial] | Sequence[Trial], margin: Margin = PUBLISHED_MARGIN) -> xr.Dataset:
    """The exact `auc` of open against buried texels, and the counts `open` and `buried`, on (placement, tile).

    Parameters
    ----------
    sites
        By the tile's name, each from `site_of`.
    trials
        Placements, by name or in a list. One that differs between the tiles is a dict by tile.
    margin
        Which texels are scored.
    """
    if not sites:
        raise UsageError("scoring needs at least one site")
    counts = [_count([site], _on_tile(trials, tile), margin) for tile, site in sites.items()]
    auc, opened, buried = np.stack(counts, axis=-1)
    variables = {"auc": auc, "open": opened.astype(np.int64), "buried": buried.astype(np.int64)}
    labels = {"placement": _names(trials), "tile": list(sites)}
    return xr.Dataset({name: (list(labels), values) for name, values in variables.items()}, labels)


def sweep(sites: Sites, base: Placement, margin: Margin = PUBLISHED_MARGIN, **values: Iterable[Any]) -> xr.Dataset:
    """`score` for every combination of some fields' values, with an axis for each field.

    Parameters
    ----------
    sites, margin
        As for `score`.
    base
        Gives the other fields.
    **values
        The values to try, by the name of a field of `Placement`.
    """
    labels = {field: list(chosen) for field, chosen in values.items()}
    scores = score(sites, variations(base, **labels), margin)
    labels["tile"] = list(sites)
    shape = [len(chosen) for chosen in labels.values()]
    return xr.Dataset({name: (list(labels), scores[name].values.reshape(shape)) for name in scores.data_vars}, labels)


def bootstrap(
    sites: Sites, trials: Mapping[Any, Trial] | Sequence[Trial], margin: Margin, resamples: int = 1000
) -> xr.DataArray:
    """The AUC on (placement, tile, resample), with each tile's columns drawn in square blocks, with replacement.

    Neighbouring columns share their errors, so single ones would give too narrow an interval. Every placement gets the
    same draws, so that differences are paired, and a tile's draws do not depend on the other tiles.

    Parameters
    ----------
    sites, trials, margin
        As for `score`.
    resamples
        How many to draw.
    """
    auc = np.stack(
        [_resampled(site, _on_tile(trials, tile), margin, resamples, tile) for tile, site in sites.items()], 1
    )
    labels = {"placement": _names(trials), "tile": list(sites)}
    return xr.DataArray(auc, labels, (*labels, "resample"), "auc")


def pooled_auc(sites: Sites, placements: Sequence[Placement], margin: Margin = PUBLISHED_MARGIN) -> np.ndarray:
    """Each placement's AUC with the texels of all the sites ranked together, which is not the mean of their AUCs."""
    return _count(list(sites.values()), placements, margin)[0]


def classes(site: xr.Dataset, placement: Placement, margin: Margin = PUBLISHED_MARGIN) -> xr.DataArray:
    """For each texel of a site's `light`: 1 if it is open, -1 if it is buried, and 0 if it is not scored."""
    labels, up = _block(site, [placement], margin).labels(0, 0), placement.axis("y")
    return site.light.copy(data=np.moveaxis(labels.reshape(np.moveaxis(site.light.values, up, 1).shape), 1, up))


def height_only(site: xr.Dataset, placement: Placement) -> xr.Dataset:
    """A baseline: the site with each texel's brightness replaced by its height under this placement."""
    heights, _ = _levels(site, [placement])
    column = np.moveaxis(heights.reshape(site.sizes["group"], -1, 1, 1), 1, placement.axis("y"))
    return site.assign(light=site.light.copy(data=np.broadcast_to(column, site.light.shape)))


def _names(trials: Mapping[Any, Trial] | Sequence[Trial]) -> Sequence[Hashable]:
    return list(trials) if isinstance(trials, Mapping) else range(len(trials))


def _on_tile(trials: Mapping[Any, Trial] | Sequence[Trial], tile: str) -> list[Placement]:
    listed = trials.values() if isinstance(trials, Mapping) else trials
    return [trial if isinstance(trial, Placement) else trial[tile] for trial in listed]


def _resampled(site: xr.Dataset, placements: list[Placement], margin: Margin, count: int, seed: str) -> np.ndarray:
    across = round(FAR_TILE_METRES / PATCH_METRES)
    column, row = (np.clip(site[axis].values // PATCH_METRES + across // 2, 0, across - 1) for axis in "xz")
    numbers, has_ground = row[:, None] * across + column, np.isfinite(site.ground.values)
    used = np.unique(numbers[has_ground])
    patches = site.assign(ground=site.ground.copy(data=np.searchsorted(used, numbers)))
    auc = np.full((len(placements), count), np.nan)
    if not len(used):
        return auc
    draws = np.random.default_rng(list(seed.encode())).multinomial(len(used), [1 / len(used)] * len(used), count)
    for up in {placement.axis("y") for placement in placements}:
        chosen = [index for index, placement in enumerate(placements) if placement.axis("y") == up]
        alike = [placements[index] for index in chosen]
        (block, kept), ground_used = _block(site, alike, margin).trimmed(), _footprints(alike)[1]
        patch_of = np.nan_to_num(_block(patches, alike, margin).grounds[:, kept]).astype(np.intp)
        ranks = np.unique(block.scores, return_inverse=True)[1].ravel()
        for labelling, (index, ground) in enumerate(zip(chosen, ground_used, strict=True)):
            labels = block.labels(labelling, ground).ravel()
            scored = np.flatnonzero(labels != 0)
            in_patch = patch_of[ground, scored % patch_of.shape[1]]
            auc[index] = separation.resampled_auc(ranks[scored], labels[scored] > 0, in_patch, draws.astype(float))
    return auc


def _count(sites: Sequence[xr.Dataset], placements: Sequence[Placement], margin: Margin) -> np.ndarray:
    """The AUC, open count and buried count of each placement, over the sites together."""
    counts = np.empty((3, len(placements)))
    for up in {placement.axis("y") for placement in placements}:
        chosen = _short_route(sites, placements, [i for i, trial in enumerate(placements) if trial.axis("y") == up])
        route = [placements[index] for index in chosen]
        counts[:, chosen] = separation.count_pairs(
            [_block(site, route, margin) for site in sites], _footprints(route)[1]
        )
    return counts


def _short_route(sites: Sequence[xr.Dataset], placements: Sequence[Placement], indexes: list[int]) -> list[int]:
    """An order in which few texels change class at each step. It affects only the time."""
    ground = np.concatenate([site.ground.values[::4, ::4] for site in sites], axis=None)
    typical = np.quantile(ground[np.isfinite(ground)], [0.1, 0.3, 0.5, 0.7, 0.9]) if np.isfinite(ground).any() else [0]
    alike: dict[tuple[Any, ...], list[int]] = {}
    for index in indexes:
        alike.setdefault((*_footprint(placements[index]), placements[index].order or ()), []).append(index)
    route: list[int] = []
    for key in sorted(alike):
        bottom, height = np.array([(placements[index].bottom, placements[index].height) for index in alike[key]]).T
        route.extend(np.take(alike[key], _zigzag((typical - bottom[:, None]) / height[:, None], height)))
    return route


def _zigzag(depths: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Bottom and height trade off, so go to and fro along bands of boxes that the ground fills equally deep."""
    place = np.argsort(np.argsort(depths.mean(axis=1)))
    bands = [place >> bits for bits in range(min(len(place).bit_length(), 8))]
    routes = [np.lexsort((np.where(band % 2, height, -height), band)) for band in bands]
    return min(routes, key=lambda route: np.abs(np.diff(depths[route], axis=0)).sum())


def _footprint(placement: Placement) -> tuple[str, float, float, float, float]:
    return placement.orientation, placement.span, placement.shift_x, placement.shift_z, placement.border


def _footprints(placements: Sequence[Placement]) -> tuple[list[Placement], np.ndarray]:
    """One placement for each way of lying over the ground, and which of these each placement is like."""
    examples = {_footprint(placement): placement for placement in placements}
    number = {footprint: index for index, footprint in enumerate(examples)}
    return list(examples.values()), np.array([number[_footprint(placement)] for placement in placements])


def _block(site: xr.Dataset, placements: Sequence[Placement], margin: Margin) -> separation.Block:
    """The site as horizontal layers of texels, for placements that share their vertical axis."""
    layers = np.moveaxis(site.light.values, placements[0].axis("y"), 1)
    examples, _ = _footprints(placements)
    grounds = np.array([_ground_under(site, example, layers.shape[2:]).ravel() for example in examples], float)
    heights, thickness = _levels(site, placements)
    gap = margin.metres + margin.rows * thickness
    depth = None if margin.band is None else np.maximum(margin.band - gap, 0)
    return separation.Block(layers.reshape(heights.shape[1], -1), grounds, heights - gap, heights + gap, depth)


def _levels(site: xr.Dataset, placements: Sequence[Placement]) -> tuple[np.ndarray, np.ndarray]:
    """The height of the centre of each layer, and its thickness, as [placement, layer]."""
    count = site.light.shape[placements[0].axis("y")]
    groups = site.sizes["group"]
    boxes = np.array([placement.boxes(groups) for placement in placements], float)
    border = np.array([placement.border for placement in placements])[:, None, None]
    bottom, thickness = boxes[..., :1], np.repeat(boxes[..., 1:] / (count - 2 * border), count, axis=-1)
    steps = np.arange(count) + 0.5
    upside_down = np.array(["-y" in placement.orientation for placement in placements])
    heights = bottom + np.where(upside_down[:, None, None], steps[::-1], steps) * thickness - border * thickness
    return heights.reshape(len(placements), -1), thickness.reshape(len(placements), -1)


def _ground_under(site: xr.Dataset, placement: Placement, shape: tuple[int, ...]) -> np.ndarray:
    """The ground under the centre of each texel of one layer."""
    directions = [placement.orientation[at : at + 2] for at in (4, 2, 0) if placement.orientation[at + 1] != "y"]
    along = {
        axis: (placement.across(count)[index] - 0.5) * placement.span * (1 if sign == "+" else -1)
        for (sign, axis), count, index in zip(
            map(tuple, directions), shape, np.indices(shape, sparse=True), strict=True
        )
    }
    field = site.ground.values, site.x.values, site.z.values
    return sample(*field, along["x"] + placement.shift_x, along["z"] + placement.shift_z)
