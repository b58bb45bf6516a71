"""Draw parameters over the day."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.errors import UsageError
from workbench.plots.style import COLOURS, GREY, blank

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FIELDS = 8
_DASHES = ("-", "--", ":", "-.")  # so that lines which coincide stay visible
_CHANNELS = {"x": "red", "y": "green", "z": "blue", "w": "w"}
_WEIGHTED = re.compile(r"(Directional Light|VolumetricFog) .*Color")  # the colours that their w is known to multiply


class Band(NamedTuple):
    name: str
    hours: np.ndarray
    colours: np.ndarray  # by hour: red, green and blue from 0 to 1


def over_the_day(values: pd.DataFrame | Mapping[str, pd.DataFrame]) -> Figure:
    """A table from `value_at` or `gparam_at`, or several by label, such as one for each weather.

    Each field gets a row and each of its components a panel. The legend names the file that supplied each line.
    A colour is also painted as a band over the day. That of a light or a fog has a second band, dimmed by its weight.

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
    bands = [_bands(own) for _, own in fields]
    heights = [2 + 0.16 * len(tables) + _height_of(own) for own in bands]
    figure = blank((8, 0.3 + sum(heights)))
    strips = figure.subfigures(len(fields), squeeze=False, height_ratios=heights).flat
    mark = " (synthetic data)" * any(table.attrs.get("origin") == "synthetic" for table in tables.values())
    for strip, ((field, value_id), own), own_bands in zip(strips, fields, bands, strict=True):
        strip.suptitle(f"{field}, value ID {value_id}{mark}", x=0.01, ha="left", fontsize=10)
        _draw_field(strip, own, own_bands)
    return figure


def _bands(rows: pd.DataFrame) -> list[Band]:
    """A colour field's bands. Bands with weights share one scale, so a dimmer light looks dimmer."""
    field, known = rows.field.iloc[0], rows.dropna(subset=list("xyz"))
    if "Color" not in field or known.empty:
        return []
    peak, heaviest = max(1, known[list("xyz")].max(axis=None)), known.w.max()
    lines = known.groupby(["label", "group", "file"], sort=False, dropna=False)
    bands = []
    for (label, _, file), line in lines:
        line = line.sort_values("hour").drop_duplicates("hour")
        hours, colours = line.hour.to_numpy(), line[list("xyz")].to_numpy().clip(0) / peak
        name = str(label) or (file if len(lines) > 1 else "")
        bands.append(Band(f"{name} colour".strip(), hours, colours))
        if _WEIGHTED.match(field):  # light goes with the square of a stored colour
            weights = np.nan_to_num(line.w.to_numpy().clip(0)) / (heaviest if heaviest > 0 else 1)
            bands.append(Band("with its weight", hours, colours * np.sqrt(weights)[:, None]))
    return bands


def _height_of(bands: list[Band]) -> float:
    return 0.3 + 0.2 * len(bands) if bands else 0


def _draw_bands(axes: Any, bands: list[Band]) -> None:
    for place, (_, hours, colours) in enumerate(bands):
        edges = np.concatenate([hours[:1] - 0.25, (hours[1:] + hours[:-1]) / 2, hours[-1:] + 0.25])
        axes.pcolormesh(edges, [place - 0.46, place + 0.46], colours[None])
        axes.text(24.2, place, bands[place].name, va="center", fontsize=8)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), ylim=(len(bands) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)


def _draw_field(strip: Any, rows: pd.DataFrame, bands: list[Band]) -> None:
    components = [lane for lane in "xyzw" if rows[lane].notna().any()] or ["x"]
    curves = strip
    if bands:
        painted, curves = strip.subfigures(2, height_ratios=[_height_of(bands), 1.8 + 0.16 * rows.label.nunique()])
        _draw_bands(painted.subplots(), bands)
    panels = curves.subplots(1, len(components), squeeze=False)[0]
    lines = rows.groupby(["label", "group", "file"], sort=False, dropna=False)
    for axes, lane in zip(panels, components, strict=True):
        for (_, line), colour, dashes in zip(lines, cycle(COLOURS), cycle(_DASHES), strict=False):
            line = line.sort_values("hour")
            marker = "o" if len(line) == 1 else ""
            axes.plot(line.hour, line[lane], color=colour, linestyle=dashes, marker=marker, label=_legend(line))
        title = _CHANNELS[lane] if bands else lane * (len(components) > 1)
        axes.set(xlabel="clock hour", xlim=(0, 24), xticks=range(0, 25, 6), title=title)
        axes.ticklabel_format(axis="y", useOffset=False)
        if rows[lane].isna().all():
            axes.set_yticks([])
            axes.text(0.5, 0.5, "unknown", color=GREY, ha="center", transform=axes.transAxes)
    curves.legend(*panels[0].get_legend_handles_labels(), loc="outside lower left")


def _legend(line: pd.DataFrame) -> str:
    first = line.iloc[0]
    supplier = "no file" if pd.isna(first.file) else first.file
    if pd.notna(first.get("bank")):
        supplier += f", bank {first.bank}" + (f" at a share of {first.share:.2g}" if first.share < 1 else "")
    doubt = " (unknown)" if line.x.isna().all() else " (with assumptions)" if line.assumed.astype(bool).any() else ""
    return ": ".join(filter(None, [first.label, supplier + doubt]))
