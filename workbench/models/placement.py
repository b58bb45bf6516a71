"""Where a far tile's irradiance volumes stand over its terrain ("The rendered frame", "Far tiles").

A volume is dark inside the terrain and bright in open air, so the right placement is the one whose texels above the
ground outscore those below it. Lengths are in metres, in the far tile's own frame.

>>> trials = variations(Placement(bottom=-105, height=1113), bottom=[-120, -105, -90], span=[1000, 1024])
>>> scores = score(sites, trials)                                               # doctest: +SKIP
>>> trials[scores.best()], scores.mean.max()                                    # doctest: +SKIP
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any

import numpy as np

from workbench.errors import UsageError
from workbench.models import separation
from workbench.models.height_field import sample
from workbench.models.scores import Scores
from workbench.models.tiles import FAR_TILE_METRES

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

    def __post_init__(self) -> None:
        if self.orientation not in ORIENTATIONS:
            raise UsageError(f"an orientation names each axis once, as in {UPRIGHT!r}; found {self.orientation!r}")
        sizes = [self.height, self.span, 1.0 if self.upper_height is None else self.upper_height]
        if (
            min(sizes) <= 0
            or not np.isfinite([*sizes, self.bottom, self.shift_x, self.shift_z, self.upper_bottom or 0]).all()
        ):
            raise UsageError(f"a placement needs finite lengths, and a height and span above zero; found {self}")

    def axis(self, name: str) -> int:
        """The axis of `Site.volumes` that runs along "x", "y" or "z"."""
        return 3 - self.orientation.index(name) // 2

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
    """Texels whose centres are no farther than this from the ground are not scored. The two parts add up.

    A margin in rows, as published, grows with the placement's rows, so taller rows drop more hard cases. One in metres
    does not.
    """

    rows: float = 0.0
    metres: float = 0.0

    def __post_init__(self) -> None:
        if not (self.rows >= 0 and self.metres >= 0):
            raise UsageError(f"a margin cannot be negative; found {self}")


PUBLISHED_MARGIN = Margin(rows=1.5)


@dataclass(frozen=True, eq=False)
class Site:
    """One far tile's volumes and terrain. For a control, `dataclasses.replace` its ground or drop groups."""

    volumes: np.ndarray  # [group, slice, row, column], one brightness per texel
    ground: np.ndarray  # [z, x], NaN where there is none
    x: np.ndarray  # the centres of the ground's cells, evenly spaced
    z: np.ndarray

    def __repr__(self) -> str:
        return f"<site: volumes {self.volumes.shape}, ground {self.ground.shape}>"

    def __post_init__(self) -> None:
        for name in ("volumes", "ground", "x", "z"):  # so that xarray values and lists of groups will do
            object.__setattr__(self, name, np.asarray(getattr(self, name)))
        if self.volumes.ndim != 4 or not self.volumes.size or np.isnan(self.volumes).any():
            raise UsageError(f"volumes must be [group, slice, row, column] without NaN; found {self.volumes.shape}")
        if self.ground.shape != (len(self.z), len(self.x)):
            raise UsageError(f"ground must be [z, x], here {len(self.z), len(self.x)}; found {self.ground.shape}")


def variations(base: Placement, **values: Iterable[Any]) -> list[Placement]:
    """`base` with every combination of the given fields' values. The last field varies fastest, as in `reshape`."""
    return [replace(base, **dict(zip(values, choice, strict=True))) for choice in product(*values.values())]


def score(sites: Sequence[Site], placements: Sequence[Placement], margin: Margin = PUBLISHED_MARGIN) -> Scores:
    """The exact AUC of open against buried texels, for each placement on each site."""
    if not sites:
        raise UsageError("scoring needs at least one site")
    return Scores(*np.stack([_count([site], placements, margin) for site in sites], axis=-1))


def pooled_auc(sites: Sequence[Site], placements: Sequence[Placement], margin: Margin = PUBLISHED_MARGIN) -> np.ndarray:
    """Each placement's AUC with the texels of all the sites ranked together, which is not the mean of their AUCs."""
    return _count(sites, placements, margin)[0]


def classes(site: Site, placement: Placement, margin: Margin = PUBLISHED_MARGIN) -> np.ndarray:
    """For each texel of `site.volumes`: 1 if it is open, -1 if buried, 0 if within the margin or over a hole."""
    block = _block(site, [placement], margin)
    ground = block.grounds[0]
    labels = (ground < block.floor.T).astype(np.int8) - (ground > block.roof.T)
    up = placement.axis("y")
    return np.moveaxis(labels.reshape(np.moveaxis(site.volumes, up, 1).shape), 1, up)


def roc_curve(site: Site, placement: Placement, margin: Margin = PUBLISHED_MARGIN) -> tuple[np.ndarray, np.ndarray]:
    """The false and true positive rates of calling the brighter texels open."""
    labels = classes(site, placement, margin)
    return separation.roc_curve(site.volumes[labels > 0], site.volumes[labels < 0])


def height_only(site: Site, placement: Placement) -> Site:
    """A baseline: the site with each texel's brightness replaced by its height under this placement."""
    heights, _ = _levels(site, [placement])
    up = placement.axis("y")
    column = np.moveaxis(heights.reshape(len(site.volumes), -1, 1, 1), 1, up)
    return replace(site, volumes=np.broadcast_to(column, site.volumes.shape))


def _count(sites: Sequence[Site], placements: Sequence[Placement], margin: Margin) -> np.ndarray:
    """The AUC, open count and buried count of each placement, over the sites together."""
    counts = np.empty((3, len(placements)))
    for up in {placement.axis("y") for placement in placements}:
        chosen = _short_route(sites, placements, [i for i, trial in enumerate(placements) if trial.axis("y") == up])
        route = [placements[index] for index in chosen]
        counts[:, chosen] = separation.count_pairs(
            [_block(site, route, margin) for site in sites], _footprints(route)[1]
        )
    return counts


def _short_route(sites: Sequence[Site], placements: Sequence[Placement], indexes: list[int]) -> list[int]:
    """An order in which few texels change class at each step. It affects only the time."""
    ground = np.concatenate([site.ground[::4, ::4] for site in sites], axis=None)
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


def _footprint(placement: Placement) -> tuple[str, float, float, float]:
    return placement.orientation, placement.span, placement.shift_x, placement.shift_z


def _footprints(placements: Sequence[Placement]) -> tuple[list[Placement], np.ndarray]:
    """One placement for each way of lying over the ground, and which of these each placement is like."""
    examples = {_footprint(placement): placement for placement in placements}
    number = {footprint: index for index, footprint in enumerate(examples)}
    return list(examples.values()), np.array([number[_footprint(placement)] for placement in placements])


def _block(site: Site, placements: Sequence[Placement], margin: Margin) -> separation.Block:
    """The site as horizontal layers of texels, for placements that share their vertical axis."""
    layers = np.moveaxis(site.volumes, placements[0].axis("y"), 1)
    examples, _ = _footprints(placements)
    grounds = np.array([_ground_under(site, example, layers.shape[2:]).ravel() for example in examples], float)
    heights, thickness = _levels(site, placements)
    gap = margin.metres + margin.rows * thickness
    return separation.Block(layers.reshape(heights.shape[1], -1), grounds, heights - gap, heights + gap)


def _levels(site: Site, placements: Sequence[Placement]) -> tuple[np.ndarray, np.ndarray]:
    """The height of the centre of each layer, and its thickness, as [placement, layer]."""
    count = site.volumes.shape[placements[0].axis("y")]
    boxes = np.array([placement.boxes(len(site.volumes)) for placement in placements], float)
    bottom, thickness = boxes[..., :1], np.repeat(boxes[..., 1:] / count, count, axis=-1)
    steps = np.arange(count) + 0.5
    upside_down = np.array(["-y" in placement.orientation for placement in placements])
    heights = bottom + np.where(upside_down[:, None, None], steps[::-1], steps) * thickness
    return heights.reshape(len(placements), -1), thickness.reshape(len(placements), -1)


def _ground_under(site: Site, placement: Placement, shape: tuple[int, ...]) -> np.ndarray:
    """The ground under the centre of each texel of one layer."""
    directions = [placement.orientation[at : at + 2] for at in (4, 2, 0) if placement.orientation[at + 1] != "y"]
    along = {
        axis: ((index + 0.5) / count - 0.5) * placement.span * (1 if sign == "+" else -1)
        for (sign, axis), count, index in zip(
            map(tuple, directions), shape, np.indices(shape, sparse=True), strict=True
        )
    }
    return sample(site.ground, site.x, site.z, along["x"] + placement.shift_x, along["z"] + placement.shift_z)
