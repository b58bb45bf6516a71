"""Draw parameters over the day."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.errors import UsageError
from workbench.plots.style import COLOURS, GREY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FIELDS = 8
_DASHES = ("-", "--", ":", "-.")  # so that lines which coincide stay visible


def over_the_day(values: pd.DataFrame | Mapping[str, pd.DataFrame]) -> Figure:
    """A table from `value_at` or `gparam_at`, or several by label, such as one for each weather.

    Each field gets a row and each of its components a panel. The legend names the file that supplied each line.

    Parameters
    ----------
    values
        One table, or a dict of tables by label.
    """
    tables = {"": values} if isinstance(values, pd.DataFrame) else dict(values)
    rows = pd.concat(tables, names=["label"]).reset_index(level=0)
    fields = rows.groupby(["field", "value_id"], sort=False)
    if not 0 < len(fields) <= MAX_FIELDS:
        raise UsageError(f"expected 1 to {MAX_FIELDS} fields and value IDs to plot, found {len(fields)}")
    figure, _ = canvas(size=(8, 0.3 + len(fields) * (2 + 0.16 * len(tables))))
    figure.clear()
    for strip, ((field, value_id), own) in zip(figure.subfigures(len(fields), squeeze=False).flat, fields, strict=True):
        strip.suptitle(f"{field}, value ID {value_id}", x=0.01, ha="left", fontsize=10)
        _draw_field(strip, own)
    return figure


def _draw_field(strip: Any, rows: pd.DataFrame) -> None:
    components = [lane for lane in "xyzw" if rows[lane].notna().any()] or ["x"]
    panels = strip.subplots(1, len(components), squeeze=False)[0]
    lines = rows.groupby(["label", "group", "file"], sort=False, dropna=False)
    for axes, lane in zip(panels, components, strict=True):
        for (_, line), colour, dashes in zip(lines, cycle(COLOURS), cycle(_DASHES), strict=False):
            line = line.sort_values("hour")
            marker = "o" if len(line) == 1 else ""
            axes.plot(line.hour, line[lane], color=colour, linestyle=dashes, marker=marker, label=_legend(line))
        axes.set(xlabel="clock hour", xlim=(0, 24), xticks=range(0, 25, 6), title=lane * (len(components) > 1))
        axes.ticklabel_format(axis="y", useOffset=False)
        if rows[lane].isna().all():
            axes.set_yticks([])
            axes.text(0.5, 0.5, "unknown", color=GREY, ha="center", transform=axes.transAxes)
    strip.legend(*panels[0].get_legend_handles_labels(), loc="outside lower left")


def _legend(line: pd.DataFrame) -> str:
    first = line.iloc[0]
    supplier = "no file" if pd.isna(first.file) else first.file
    if pd.notna(first.get("bank")):
        supplier += f", bank {first.bank}" + (f" at a share of {first.share:.2g}" if first.share < 1 else "")
    doubt = " (unknown)" if line.x.isna().all() else " (with assumptions)" if line.assumed.astype(bool).any() else ""
    return ": ".join(filter(None, [first.label, supplier + doubt]))
