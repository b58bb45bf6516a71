"""Pictures of which draw-parameter files exist, and of how often a reading names one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from workbench.plots.style import BLUE, GREY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def id_grid(ids_by_stem: Mapping[str, ArrayLike]) -> Figure:
    """One panel for each stem, with a square for each id at its slot and sub id."""
    figure, panels = canvas(1, max(len(ids_by_stem), 1), size=(8, 2.8), sharey=True, squeeze=False)
    split = {stem: np.divmod(np.asarray(ids, int), 100) for stem, ids in ids_by_stem.items()}
    sub_ids = sorted({int(sub_id) for _, found in split.values() for sub_id in found})
    for axes, (stem, (slots, found)) in zip(panels[0], split.items(), strict=False):
        axes.scatter(slots, np.searchsorted(sub_ids, found), marker="s", s=70)
        axes.set(title=stem, xlabel="slot", xticks=range(10), xlim=(-0.7, 9.7))
    panels[0, 0].set_yticks(range(len(sub_ids)), [f"{sub_id:02}" for sub_id in sub_ids])
    panels[0, 0].set(ylabel="sub id", ylim=(-0.7, len(sub_ids) - 0.3))
    return figure


def shares(readings: Mapping[str, ArrayLike], cases: str) -> Figure:
    """A bar for each reading, from true or false for each of its cases."""
    hits = [np.asarray(found, bool) for found in readings.values()]
    figure, axes = canvas(size=(7, 0.8 + 0.3 * len(hits)))
    whole = axes.barh(list(readings), 100, color=GREY, alpha=0.2)
    axes.barh(list(readings), [100 * found.sum() / max(len(found), 1) for found in hits], color=BLUE)
    axes.bar_label(whole, [f"{found.sum():,} of {len(found):,}" for found in hits], padding=4)
    axes.set(xlabel=f"{cases} that name a file (%)", xlim=(0, 100))
    axes.invert_yaxis()
    return figure
