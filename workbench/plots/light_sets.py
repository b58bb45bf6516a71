"""A picture of one light set through the day."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from workbench.joins.light_sets import Candidates
from workbench.models import light_sets as model
from workbench.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HOURS = np.linspace(0, 24, 289)


def day(light_set: Candidates, hour: float) -> Figure:
    """One light set (from `Candidates.one`): its lights in the sky at an hour, and the sun through the day.

    Parameters
    ----------
    light_set
        One candidate.
    hour
        The clock hour to mark.
    """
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
    colour.axvline(hour, color=GREY, linewidth=0.8)
    colour.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="clock hour")
    colour.set(ylabel="Col_0", title="The sun's colour", ylim=(0, None))
    colour.legend()
    return figure
