"""A picture of how a sky follows the camera."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from workbench.plots.style import GREY, canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def following(placed: pd.DataFrame) -> Figure:
    """Rows of `sky_draws.placement`: each coordinate of the object against the camera's."""
    figure, panels = canvas(1, 3, size=(7, 2.5))
    for axes, name in zip(panels, "xyz", strict=True):
        eye = placed[f"camera_{name}"]
        axes.plot(np.sort(eye), np.sort(eye), color=GREY, lw=1, label="at the camera")
        axes.plot(eye, placed[name], "o", label="drawn")
        axes.set(xlabel=f"camera {name} (m)", ylabel=f"object {name} (m)")
    panels[0].legend()
    return figure
