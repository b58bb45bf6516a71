"""Pictures of the sky's choice, colours, placement and pixels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def flag_grid(table: pd.DataFrame, flags: list[int]) -> Figure:
    """A `flag_table` of four flags: the first two down, the last two across."""
    figure, axes = canvas(size=(6, 3.2))
    order = ["00", "10", "11", "01"]
    for label, row in table.iterrows():
        text = f"{', '.join(map(str, row['groups']))}\nenvironment {row['environment']}" if row["groups"] else "no sky"
        x, y = order.index(str(label)[2:]), order.index(str(label)[:2])
        axes.fill_between([x - 0.48, x + 0.48], y - 0.46, y + 0.46, color=BLUE if row["groups"] else "#eceef1", lw=0)
        text = "unknown" if row["ending"] == "unknown" else text
        axes.text(x, y, text, ha="center", va="center", color="white" if row["groups"] else GREY)
    ticks = [", ".join("on" if state == "1" else "off" for state in states) for states in order]
    axes.set(xticks=range(4), yticks=range(4), xticklabels=ticks, yticklabels=ticks, xlim=(-0.5, 3.5), ylim=(3.5, -0.5))
    axes.set(xlabel=f"flags {flags[2]}, {flags[3]}", ylabel=f"flags {flags[0]}, {flags[1]}")
    axes.spines[:].set_visible(False)
    return figure


def dome_swatches(constants: Mapping[str, Mapping[str, np.ndarray]], scores: pd.Series) -> Figure:
    """Each scored material's colours, brought into a screen's range, beside its score. A cross is not stored."""
    names = [name for name in constants[scores.index[0]] if "color" in name]
    light = np.array([[constants[row].get(name, np.full(3, np.nan))[:3] for name in names] for row in scores.index])
    figure, (left, right) = canvas(1, 2, size=(7, 0.9 + 0.26 * len(scores)), sharey=True)
    shown = (light / (1 + light)).reshape(len(scores), -1, 3) ** (1 / 2.2)
    left.imshow(np.nan_to_num(shown), aspect="auto")
    rows, columns = np.nonzero(np.isnan(shown[..., 0]))
    left.plot(columns, rows, "x", color=GREY)
    left.set(yticks=range(len(scores)), yticklabels=scores.index, xlabel="colour", xticks=range(len(names)))
    left.set_xticklabels([name.rpartition("_")[2] for name in names])
    right.bar_label(right.barh(range(len(scores)), scores, color=[ORANGE] + [BLUE] * (len(scores) - 1)), padding=2)
    right.set(xlabel="fields that match", xlim=(0, 1.1 * max(scores.max(), 1)))
    return figure


def following(placed: pd.DataFrame) -> Figure:
    """Rows of `sky_frames.placement`: each coordinate of the object against the camera's."""
    figure, panels = canvas(1, 3, size=(7, 2.5))
    for axes, name in zip(panels, "xyz", strict=True):
        eye = placed[f"camera_{name}"]
        axes.plot(np.sort(eye), np.sort(eye), color=GREY, lw=1, label="at the camera")
        axes.plot(eye, placed[name], "o", label="drawn")
        axes.set(xlabel=f"camera {name} (m)", ylabel=f"object {name} (m)")
    panels[0].legend()
    return figure


def masks(named: Mapping[str, np.ndarray]) -> Figure:
    figure, panels = canvas(1, len(named), size=(7, 2.4), squeeze=False)
    for axes, (name, mask) in zip(panels[0], named.items(), strict=True):
        axes.imshow(mask, cmap="Blues", vmin=-0.1, vmax=1.3, interpolation="nearest")
        axes.set_title(f"{name}: {mask.sum():,}")
        axes.set_axis_off()
    return figure
