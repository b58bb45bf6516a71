"""Pictures of light sets: one through the day, the rows that candidates match, and the fit of the hour."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.joins.light_sets import Candidates, sun_errors
from workbench.models import light_sets as model
from workbench.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_HOURS = np.linspace(0, 24, 289)
_STATES = {"match": BLUE, "black": SKY, "differs": ORANGE, "unstored": "#e4e6ea"}
MAX_MATCH_ROWS = 40


def day(light_set: Candidates, hour: float) -> Figure:
    """One light set (from `Candidates.one`): its lights in the sky at an hour, and the sun through the day."""
    figure, (sky, colour) = canvas(1, 2, size=(8.5, 3.2))
    rows, now = light_set.rows(_HOURS)[0], light_set.rows(hour)[0]
    sky.axhspan(-90, 0, color=GREY, alpha=0.12, linewidth=0)
    sky.plot(model.azimuth(rows[:, 0]), model.elevation(rows[:, 0]), ".", color=GREY, markersize=2, label="sun's path")
    for light, ink in enumerate((ORANGE, BLUE, GREEN, PURPLE)):
        if not np.isnan(now[light, 0]):
            place = model.azimuth(now[light]), model.elevation(now[light])
            sky.plot(*place, "o", color=ink, markersize=7 if light else 11, label=f"Vec_{light}", clip_on=False)
    sky.set(xlim=(-180, 180), ylim=(-90, 90), xticks=range(-180, 181, 90), yticks=range(-90, 91, 45))
    sky.set(xlabel="azimuth (degrees)", ylabel="elevation (degrees)", title=f"{light_set.names[0]} at {hour:.2f} h")
    sky.legend(loc="lower center", ncols=3)
    for lane, (name, ink) in enumerate({"red": RED, "green": GREEN, "blue": BLUE}.items()):
        colour.plot(_HOURS, rows[:, 4, lane], color=ink, label=name)
        colour.plot(hour, now[4, lane], "o", color=ink)
    _clock(colour, hour)
    colour.set(ylabel="Col_0", title="The sun's colour", ylim=(0, None))
    colour.legend()
    return figure


def matches(table: pd.DataFrame, title: str) -> Figure:
    """The rows of a join, or of any table with `file`, `value_id` and states under names from `ROWS`."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    shown, rows = table.head(MAX_MATCH_ROWS), [row for row in model.ROWS if row in table]
    labels = [f"{file} ID {value_id}" for file, value_id in zip(shown.file, shown.value_id, strict=True)]
    if "set" in shown:
        labels = [f"set {entry}: {label}" for entry, label in zip(shown["set"], labels, strict=True)]
    figure, axes = canvas(size=(8, 1.3 + 0.2 * len(shown)))
    codes = shown[rows].map(list(_STATES).index).to_numpy(int)
    inks = ListedColormap(list(_STATES.values()))
    axes.pcolormesh(codes, cmap=inks, vmin=0, vmax=len(_STATES) - 1, edgecolors="white", linewidth=1)
    axes.set_xticks(np.arange(len(rows)) + 0.5, rows, fontsize=7)
    axes.set_yticks(np.arange(len(shown)) + 0.5, labels, fontsize=8)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.set_title(title if len(shown) == len(table) else f"{title} (the first {len(shown)} of {len(table)})")
    keys = [Patch(color=ink, label=state) for state, ink in _STATES.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def ties(agrees: pd.DataFrame, labels: pd.DataFrame) -> Figure:
    """Candidates by file and value ID. `agrees` says which printed `sun`, `direction`, `up` and `down` each gives."""
    found = labels.assign(ambient=(agrees.up & agrees.down).to_numpy())[(agrees.sun & agrees.direction).to_numpy()]
    files, value_ids = sorted(set(found.file)), sorted(set(found.value_id))
    figure, axes = canvas(size=(8.5, 2.3 + 0.25 * len(value_ids)))
    for ambient, ink, label in [(True, BLUE, "the ambient colours agree too"), (False, ORANGE, "the sun alone")]:
        chosen = found[found.ambient == ambient]
        axes.plot(chosen.file.map(files.index), chosen.value_id.map(value_ids.index), "s", color=ink, label=label)
    axes.set_xticks(range(len(files)), files, rotation=90, fontsize=7)
    axes.set_yticks(range(len(value_ids)), value_ids)
    axes.set(ylabel="value ID", title=f"{len(found)} of {len(labels):,} light sets give the printed sun at 18:00")
    axes.set(xlim=(-0.7, len(files) - 0.3), ylim=(-0.7, len(value_ids) - 0.3))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def hour_fit(found: np.ndarray, light_set: Candidates, readings: list[str], hour: float) -> Figure:
    """How far one candidate's sun is from a captured one through the day, under each reading of the time axis."""
    figure, axes = canvas()
    hours = np.union1d(_HOURS, [hour])
    for reading in readings:
        style = "-" if reading == "published" else "--"
        axes.plot(hours, sun_errors(found, light_set, hours, reading)[0], style, label=reading)
    _clock(axes, hour)
    axes.set(ylabel="largest difference", ylim=(0, None), title=f"{light_set.names[0]} against the sun at {hour:.4f} h")
    figure.legend(loc="outside lower center", ncols=len(readings))
    return figure


def _clock(axes: Any, hour: float) -> None:
    axes.axvline(hour, color=GREY, linewidth=0.8)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="clock hour")
