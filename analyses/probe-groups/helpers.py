"""Environment boxes, seen from above."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from workbench.joins.regions import layout_matrices
from workbench.plots.style import RED, canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CORNERS = np.array([[-1, 0, -1, 1], [1, 0, -1, 1], [1, 0, 1, 1], [-1, 0, 1, 1]])
_VIEW = 5  # a box this many times as wide as the median one is a backdrop, and does not set the view


def box_plan(boxes: pd.DataFrame) -> Figure:
    """Rows of Elden Ring's `env_boxes`, coloured by group. A box whose group is not its number is pointed out."""
    from matplotlib.collections import PolyCollection

    boxes = boxes.dropna(subset=["width", "group"]).sort_values("width", ascending=False)
    outlines = (layout_matrices(boxes) @ _CORNERS.T)[:, [0, 2]].transpose(0, 2, 1)
    is_local = (
        np.maximum(boxes.width, boxes.depth) <= _VIEW * np.maximum(boxes.width, boxes.depth).median()
    ).to_numpy()
    borrows = (boxes.group != boxes.number).to_numpy(bool, na_value=False)
    groups, ranks = np.unique(boxes.group.to_numpy(int), return_inverse=True)

    figure, axes = canvas(size=(7, 5.4))
    filled = PolyCollection(outlines[is_local], array=ranks[is_local], cmap="viridis", alpha=0.45, edgecolor="0.25")
    filled.set(clim=(0, len(groups) - 1), linewidth=0.5)
    axes.add_collection(filled)
    sharing = boxes.group.isin(boxes.group[borrows]).to_numpy(bool)
    axes.add_collection(PolyCollection(outlines[sharing], facecolor="none", edgecolor=RED, linewidth=1.5))
    backdrops = PolyCollection(outlines[~is_local & ~sharing], facecolor="none", edgecolor="0.75", linewidth=0.5)
    axes.add_collection(backdrops, autolim=False)
    for name, group, outline in zip(boxes.name[sharing], boxes.group[sharing], outlines[sharing], strict=True):
        paper = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        axes.text(*outline.mean(axis=0), f"{name}\ngroup {group}", color=RED, ha="center", va="center", bbox=paper)
    axes.autoscale_view()
    axes.set(aspect="equal", adjustable="datalim", xlabel="x (m)", ylabel="z (m)")
    axes.set_title(f"{len(boxes)} boxes in {len(groups)} groups (the largest in outline only)")
    ticks = np.unique(np.linspace(0, len(groups) - 1, 9).round().astype(int))
    figure.colorbar(filled, ticks=ticks, label="probe group", shrink=0.7).set_ticklabels(list(map(str, groups[ticks])))
    return figure
