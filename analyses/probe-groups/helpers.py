"""Joins and plots for the notebook on probe groups."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench.errors import MissingInput
from workbench.joins.region_draws import DRAW
from workbench.joins.regions import (
    common_candidates,
    drawn_boxes,
    identified_textures,
    layout_matrices,
)
from workbench.plots.style import BLUE, GREY, ORANGE, RED, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frames
    from workbench.game import Game

NUMBER_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32"]
SHIFT = ["shift_x", "shift_y", "shift_z"]
_CORNERS = np.array([[-1, 0, -1, 1], [1, 0, -1, 1], [1, 0, 1, 1], [-1, 0, 1, 1]])
_VIEW = 5  # a box this many times as wide as the median one does not set the view


def readings(blocks: pd.DataFrame) -> xr.DataArray:
    """Each box's bytes as a number, by box, block, offset and type. NaN past a block's end."""
    blocks = blocks.drop(columns=["map", "name"], errors="ignore")
    size = max(map(len, blocks.to_numpy().ravel()), default=0)
    values = np.full((*blocks.shape, size, len(NUMBER_TYPES)), np.nan)
    for (box, block), data in np.ndenumerate(blocks.to_numpy()):
        for column, kind in enumerate(map(np.dtype, NUMBER_TYPES)):
            count = max(len(data) - kind.itemsize + 1, 0)
            with np.errstate(invalid="ignore"):  # some bytes read as a signalling NaN
                values[box, block, :count, column] = np.ndarray(count, kind, data, strides=1)
    labels = {"block": list(blocks), "offset": range(size), "type": NUMBER_TYPES}
    return xr.DataArray(values, labels, ["box", *labels])


def finds_box(frames: Frames, game: Game, placements: Mapping[str, Any]) -> pd.DataFrame:
    """By draw and placement, whether it matches a box. A placement is keywords of `drawn_boxes`."""
    tried = {name: drawn_boxes(frames, game, **how) for name, how in placements.items()}
    return pd.DataFrame({name: _has_box(drawn.set_index(DRAW)) for name, drawn in tried.items()})


def matched_draws(frames: Frames, game: Game) -> pd.DataFrame:
    """The rows of `drawn_boxes` that the published placement matches."""
    drawn = drawn_boxes(frames, game)
    return drawn[_has_box(drawn)]


def _has_box(drawn: pd.DataFrame) -> pd.Series:
    """Not in the open world, whose repeated cubes a fitted translation can match in many ways."""
    return drawn["map"].notna() & ~drawn["map"].str.startswith("m6", na=False)


def translations(drawn: pd.DataFrame) -> np.ndarray:
    """The different translations that were fitted, over all frames and maps."""
    return drawn.groupby(["frame", "map"])[SHIFT].first().round(3).drop_duplicates().to_numpy()


def bound_groups(frames: Frames, game: Game) -> pd.DataFrame:
    """The rows of `drawn_boxes` whose box and textures are known, with the group that is `bound`.

    `bound` is empty where a draw's textures belong to no one group, and `identified` says that the
    packages hold all its volumes. A draw that could bind several groups is left out, as is one with
    another map's textures: the open world repeats its boxes, so a match there may be to a twin.
    """
    boxes = drawn_boxes(frames, game).query("not ambiguous").dropna(subset="name")
    textures = identified_textures(frames, game)
    groups, maps = (common_candidates(textures, DRAW, column) for column in ("groups", "maps"))
    places = boxes[[*DRAW, "map"]].to_numpy()
    boxes = boxes.loc[[map in maps.get((frame, event), ()) for frame, event, map in places]]
    bound = groups[groups.map(len) <= 1].map(lambda found: min(found, default=None))
    matches = textures.query("kind == 'GIIV'").groupby(DRAW).matches.min()
    found = pd.DataFrame({"bound": bound.astype("Int64")})
    found["identified"] = matches.reindex(found.index, fill_value=0) > 0
    return boxes.merge(found.reset_index(), on=DRAW)


def baked_groups(game: Game, map: str) -> set[int]:
    """The groups of a map's smallest package; none if it has no package here."""
    with suppress(MissingInput):
        here = game.packages(map).query("present")
        for tier in ("low", "middle", "high"):
            if len(states := here.state[here.tier == tier]):
                return set(game.textures(map, states.min(), tier).group.dropna())
    return set()


def plot_sweep(scores: xr.DataArray, boxes: int) -> Figure:
    """The best score at each offset of each block, beside a perfect one."""
    best = {b: scores.sel(block=b).max("type").dropna("offset") for b in scores.block.values}
    widths = [row.size + 12 for row in best.values()]
    figure, panels = canvas(1, len(best), size=(7, 2.6), sharey=True, width_ratios=widths)
    for axes, (block, row) in zip(panels, best.items(), strict=True):
        axes.stairs(row, np.append(row.offset, row.offset[-1] + 1) - 0.5, fill=True)
        axes.axhline(boxes, color=ORANGE, linestyle="--")
        axes.set(title=block.replace("_", " "), xlabel="offset")
    panels[0].set(ylabel="boxes right", ylim=(0, boxes * 1.15))
    panels[0].text(0, boxes * 1.03, "a field that held the number", color=ORANGE)
    return figure


def plot_stored(stored: pd.DataFrame, separating: pd.DataFrame, total: int) -> Figure:
    """By map, the boxes that store a group, and the separating ones among them."""
    counts = stored["map"].value_counts().sort_index(ascending=False)
    apart = separating["map"].value_counts().reindex(counts.index, fill_value=0)
    figure, axes = canvas(size=(7, 1.3 + 0.22 * len(counts)))
    axes.barh(counts.index, apart, color=ORANGE, label="another group than its name: separates")
    axes.barh(counts.index, counts - apart, left=apart, color=GREY, label="its own number")
    axes.set(xlabel=f"boxes that store a group, of {total:,} in all")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_matches(counts: pd.Series, draws: int) -> Figure:
    """The draws that each placement matches to a box."""
    figure, axes = canvas(size=(7, 2.8))
    colours = np.where(counts.index == "published", BLUE, GREY)
    axes.bar_label(axes.barh(counts.index, counts, color=colours), padding=3)
    axes.invert_yaxis()
    axes.set(xlabel=f"draws matched to a box, of {draws:,}")
    return figure


def box_plan(boxes: pd.DataFrame) -> Figure:
    """Boxes from above, coloured by group. Those that share a borrowed group are pointed out."""
    from matplotlib.collections import PolyCollection

    boxes = boxes.dropna(subset=["width", "group"]).sort_values("width", ascending=False)
    outlines = (layout_matrices(boxes) @ _CORNERS.T)[:, [0, 2]].transpose(0, 2, 1)
    sides = np.maximum(boxes.width, boxes.depth)
    is_local = (sides <= _VIEW * sides.median()).to_numpy()
    borrows = (boxes.group != boxes.number).to_numpy(bool, na_value=False)
    groups, ranks = np.unique(boxes.group.to_numpy(int), return_inverse=True)

    figure, axes = canvas(size=(7, 5.4))
    filled = PolyCollection(
        outlines[is_local], array=ranks[is_local], cmap="viridis", alpha=0.45, edgecolor="0.25"
    )
    filled.set(clim=(0, len(groups) - 1), linewidth=0.5)
    axes.add_collection(filled)
    sharing = boxes.group.isin(boxes.group[borrows]).to_numpy(bool)
    axes.add_collection(
        PolyCollection(outlines[sharing], facecolor="none", edgecolor=RED, linewidth=1.5)
    )
    backdrops = PolyCollection(
        outlines[~is_local & ~sharing], facecolor="none", edgecolor="0.75", linewidth=0.5
    )
    axes.add_collection(backdrops, autolim=False)
    for name, group, outline in zip(
        boxes.name[sharing], boxes.group[sharing], outlines[sharing], strict=True
    ):
        paper = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        axes.text(
            *outline.mean(axis=0),
            f"{name}\ngroup {group}",
            color=RED,
            ha="center",
            va="center",
            bbox=paper,
        )
    axes.autoscale_view()
    axes.set(aspect="equal", adjustable="datalim", xlabel="x (m)", ylabel="z (m)")
    axes.set_title(f"{len(boxes)} boxes in {len(groups)} groups (the largest in outline only)")
    ticks = np.unique(np.linspace(0, len(groups) - 1, 9).round().astype(int))
    figure.colorbar(filled, ticks=ticks, label="probe group", shrink=0.7).set_ticklabels(
        list(map(str, groups[ticks]))
    )
    return figure
