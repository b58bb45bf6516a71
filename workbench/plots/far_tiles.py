"""A far tile's volumes, sliced against the ground."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.errors import UsageError
from workbench.models.placement import PUBLISHED_MARGIN, Margin, Placement, score
from workbench.plots.style import ORANGE, SKY, canvas

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure


def slices(
    site: xr.Dataset,
    placement: Placement,
    at: Sequence[float] = (-256, 0, 256),
    *,
    along: str = "x",
    margin: Margin = PUBLISHED_MARGIN,
    title: str = "",
    points: pd.DataFrame | None = None,
) -> Figure:
    """Upright cuts through the placed volumes, with the ground drawn on and the AUC in the title.

    Parameters
    ----------
    site, placement, margin
        As for `models.placement.score`.
    at, along
        The cuts run along "x" at each Z of `at`, or along "z" at each X.
    title
        Such as the tile's name.
    points
        `Game.standing_points`, to draw in place of the ground's line.
    """
    figure, panels = canvas(1, len(at), size=(2.4 * len(at) + 1.4, 3.8), sharey=True, squeeze=False)
    for axes, place in zip(panels[0], at, strict=True):
        image = draw_slice(axes, site, placement, place, along=along, points=points)
        axes.set(xlabel=f"{along} (m)", title=f"{'z' if along == 'x' else 'x'} = {place:g} m")
    panels[0, 0].set_ylabel("y (m)")
    figure.colorbar(image, ax=panels[0], label="luminance of W")
    auc = score({"": site}, [placement], margin).auc.item()
    described = f"{placement.height:g} m a group from {placement.bottom:g} m, "
    described += "no AUC" if np.isnan(auc) else f"AUC {auc:.4f}"
    figure.suptitle(f"{title}: {described}" if title else described, fontsize=10)
    return figure


def draw_slice(
    axes: Any,
    site: xr.Dataset,
    placement: Placement,
    place: float,
    *,
    along: str = "x",
    points: pd.DataFrame | None = None,
) -> Any:
    """Draw one cut of `slices` on some axes, and return its image."""
    if along not in ("x", "z"):
        raise UsageError(f'a slice runs along "x" or "z", not {along!r}')
    across = "z" if along == "x" else "x"
    backwards = tuple(placement.axis(name) for name in "xyz" if f"-{name}" in placement.orientation)
    volumes = np.flip(site.light.values, backwards)
    volumes = volumes.transpose(0, placement.axis(across), placement.axis("y"), placement.axis(along))
    planes, line = (
        (placement.across(volumes.shape[axis]) - 0.5) * placement.span + getattr(placement, f"shift_{name}")
        for axis, name in ((1, across), (3, along))
    )
    index, brightest = np.abs(planes - place).argmin(), max(float(np.quantile(volumes, 0.99)), 1e-6)
    for volume, (bottom, height) in zip(volumes, placement.boxes(len(volumes)), strict=True):
        rows = bottom + placement.across(volumes.shape[2]) * height
        image = axes.pcolormesh(line, rows, volume[index], cmap="gray", vmin=0, vmax=brightest)
    limits = axes.get_xlim()
    if points is None:
        axes.plot(site[along], site.ground.sel({across: planes[index]}, method="nearest"), color=ORANGE, linewidth=1.3)
    else:
        near = points[abs(points[across] - planes[index]) <= placement.span / len(planes) / 2]
        for chosen, colour in ((near[near.doubt != ""], SKY), (near[near.doubt == ""], ORANGE)):
            axes.plot(chosen[along], chosen.y, ".", color=colour, markersize=3)
    axes.set_xlim(limits)
    return image
