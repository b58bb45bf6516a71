"""The timelines that have several keys, and pictures of how a reading of the page fills the day."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.game import Game
from workbench.models import slots, time_of_day
from workbench.plots.style import canvas
from workbench.plots.values import over_the_day
from workbench.programs.program import Program

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DAY = np.linspace(0, 24, 289)
TIMES = ["FC_TimeOfDay", "FC_GlobalTime"]


@wb.remembered
def keyed(game: Game) -> tuple[pd.DataFrame, time_of_day.Timelines]:
    """The timelines that have several keys: a table that names them, and their keys as arrays.

    Files repeat one another. Timelines that are equal have the same `line`.
    """
    labels, lines = game.gparam_timelines(min_keys=2)
    keys, ends = np.column_stack([lines.times, lines.values]), lines.counts.cumsum()
    spans = zip(ends - lines.counts, ends, strict=True)
    contents = labels.assign(keys=[keys[start:end].tobytes() for start, end in spans])
    alike = ["keys", "axis_offset", "axis_period", "slot"]
    return labels.assign(line=contents.groupby(alike, sort=False, dropna=False).ngroup()), lines


@wb.remembered
def distinct(game: Game) -> time_of_day.Timelines:
    """The keys of each `line` of `keyed`, so that equal timelines are evaluated once."""
    labels, lines = keyed(game)
    return _only(lines, ~labels.line.duplicated().to_numpy())


def _only(lines: time_of_day.Timelines, wanted: np.ndarray) -> time_of_day.Timelines:
    keys = wanted.repeat(lines.counts)
    return time_of_day.Timelines(
        lines.times[keys], lines.values[keys], *(fact[wanted] for fact in lines[2:])
    )


def sweep(
    game: Game, hours: np.ndarray, readings: list[str], slot: str | None = None
) -> xr.DataArray:
    """The values of `distinct`, or of one slot's, by reading, line, hour and component."""
    lines = distinct(game)
    wanted = lines.slot == slot if slot else np.full(len(lines.slot), True)
    lines = _only(lines, wanted)
    values = [time_of_day.evaluate(lines, hours, game.name, name).values for name in readings]
    coordinates = {"reading": readings, "line": np.flatnonzero(wanted), "hour": hours}
    return xr.DataArray(np.stack(values), coordinates, [*coordinates, "component"])


def plot_wraps(readings: list[str]) -> Figure:
    """A made-up timeline with keys at 2 and 20 hours, under each reading."""
    figure, axes = canvas(size=(7, 2.4))
    example = time_of_day.timeline([2, 20], [1, 0])
    for reading, dashes in zip(readings, ["-", "--", ":"], strict=False):
        values = time_of_day.evaluate(example, DAY, "sekiro", reading).values
        axes.plot(DAY, values.ravel(), dashes, label=reading)
    axes.plot(example.times, example.values, "ko", label="keys")
    axes.set(xlabel="time on the axis", ylabel="value", xticks=range(0, 25, 2))
    axes.set(title="A made-up timeline")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def plot_light_paths(game: Game, timeline: pd.Series, readings: list[str]) -> Figure:
    """The direction that one row of `keyed` gives through the day, under each reading."""
    paths = {}
    for reading in readings:
        which = timeline.file, timeline.group, timeline.field, timeline.value_id
        day = paths[reading] = game.gparam_at(DAY, *which, reading=reading)
        day[["x", "y", "z"]] = slots.direction(day[["x", "y"]])
    return over_the_day(paths)


def times_read(program: Program) -> dict[str, bool] | None:
    """Which of `TIMES` a program reads, if it declares the hour.

    fxc marks a constant that no instruction uses. That spares decoding most programs.
    """
    if not program.declares("FC_TimeOfDay"):
        return None
    fields = [field for block in (program.reflection or {})["blocks"] for field in block["fields"]]
    unused = {field["name"] for field in fields if field.get("used") is False}
    return {
        name: name not in unused and program.declares(name) and program.reads(name)
        for name in TIMES
    }
