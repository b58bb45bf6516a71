"""Tables and plots of the banks' files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from workbench.plots.style import canvas

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from workbench.game import Game


def listed_ids(game: Game) -> pd.DataFrame:
    """`Game.gparam_ids`, with whether the group `has_extra`, and whether the ID `is_listed`."""
    keys = ["file", "group", "value_id"]
    groups = game.gparam_groups().drop_duplicates(["file", "group"], keep="last")
    listed = groups[["file", "group", "extra_ids"]].explode("extra_ids").dropna()
    listed = pd.MultiIndex.from_frame(listed.astype({"extra_ids": int}))
    ids = game.gparam_ids().merge(groups[["file", "group", "has_extra"]])
    return ids.assign(is_listed=pd.MultiIndex.from_frame(ids[keys]).isin(listed))


def plot_suppliers(merged: pd.DataFrame) -> Figure:
    """From a table of `value_at`: how many fields of each group each bank supplies."""
    figure, axes = canvas(size=(7.5, 1 + 0.22 * merged.group.nunique()))
    names = "bank " + merged.bank.astype(str).str.rjust(2) + ": " + merged.file
    counts = pd.crosstab(merged.group, names.where(merged.source == "stored", "unknown"))
    for name, left in (counts.cumsum(axis=1) - counts).items():
        ink = "0.7" if name == "unknown" else None
        axes.barh(counts.index, counts[name], left=left, label=name, color=ink)
    axes.set(xlabel="fields at value ID 0", ylim=(len(counts) - 0.4, -0.6))
    axes.xaxis.get_major_locator().set_params(integer=True)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_wetness(curves: Mapping[str, np.ndarray]) -> Figure:
    """The weight of the wet layer, second by second."""
    figure, axes = canvas(size=(7, 2.3))
    for (label, curve), dashes in zip(curves.items(), ("-", "--"), strict=True):
        axes.plot(curve, dashes, label=label)
    axes.set(xlabel="seconds", ylabel="weight of bank 11")
    axes.legend()
    return figure
