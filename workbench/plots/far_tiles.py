"""Far tiles: a map of their boxes, ROC curves, the AUC surface, and volumes sliced against the terrain."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.errors import UsageError
from workbench.joins.far_tile_fits import PLATEAU, Fit, Sites
from workbench.models.height_field import sample
from workbench.models.placement import PUBLISHED_MARGIN, Margin, Placement, Site, roc_curve, score
from workbench.models.tiles import FAR_TILE_METRES, Tile
from workbench.plots.style import BLUE, GREY, ORANGE, RED, SKY, canvas

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def tile_map(boxes: pd.DataFrame, packaged: Collection[str] = ()) -> Figure:
    """`stored_boxes` from above, labelled by group, with a dot on each of the `packaged` tiles."""
    from matplotlib.patches import Patch, Rectangle

    figure, axes = canvas(size=(6.4, 6))
    for _, stack in boxes.groupby("tile"):
        box, colour = stack.iloc[0], ORANGE if len(stack) > 1 else SKY
        corner = box.x - box.width / 2, box.z - box.depth / 2
        axes.add_patch(Rectangle(corner, box.width, box.depth, facecolor=colour, edgecolor="white", alpha=0.6))
        axes.text(box.x, box.z, "\n".join(map(str, stack.group[::-1])), ha="center", va="center", fontsize=8)
    marks = np.reshape([Tile.named(tile).centre for tile in packaged], (-1, 2)) + 0.36 * FAR_TILE_METRES
    dots = axes.plot(*marks.T, ".", color="black", markersize=4, label="has a high package")
    keys = [Patch(color=SKY, alpha=0.6, label="one box"), Patch(color=ORANGE, alpha=0.6, label="stacked boxes")]
    figure.legend(handles=keys + dots * bool(packaged), loc="outside lower center", ncols=3)
    for axis, name, first in ((axes.xaxis, "x", 10), (axes.yaxis, "z", 8)):
        cells = np.unique(np.rint(boxes[name] / FAR_TILE_METRES))
        axis.set_ticks(cells * FAR_TILE_METRES, [f"{cell + first:02.0f}" for cell in cells])
    axes.autoscale_view()
    axes.set(aspect="equal", xlabel="tile XX (+X)", ylabel="tile ZZ (+Z)")
    axes.set_title(f"{len(boxes)} stored boxes on {boxes.tile.nunique()} far tiles")
    return figure


def roc_curves(sites: Sites, placements: Mapping[str, Placement], margin: Margin = PUBLISHED_MARGIN) -> Figure:
    """One panel for each named placement, with one curve for each tile."""
    count = len(placements)
    figure, panels = canvas(1, count, size=(3 * count + 1.5, 3.2), sharey=True, squeeze=False)
    for axes, (name, placement) in zip(panels[0], placements.items(), strict=True):
        for number, (tile, site) in enumerate(sites.items()):
            buried, bright = roc_curve(site, placement, margin)
            axes.plot(buried, bright, ("-", "--", ":")[number // 7 % 3], linewidth=1.2, label=tile)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.5)
        axes.set(title=name, xlabel="share of buried texels called open")
    panels[0, 0].set_ylabel("share of open texels called open")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right center")
    return figure


def auc_surface(fits: Mapping[str, Fit], marks: Mapping[str, Placement] | None = None) -> Figure:
    """Each fit's mean AUC over bottom and height, with its plateau, each tile's own best, and further placements."""
    from matplotlib.colors import LogNorm
    from matplotlib.lines import Line2D

    figure, panels = canvas(1, len(fits), size=(3.6 * len(fits) + 1.2, 4), sharey=True, squeeze=False)
    for axes, (name, fit) in zip(panels[0], fits.items(), strict=True):
        loss, own = fit.surface.max() - fit.surface, fit.by_tile()
        shades = {"norm": LogNorm(PLATEAU / 10, 0.1), "cmap": "Blues_r"}
        image = axes.pcolormesh(fit.bottoms, fit.heights, np.maximum(loss, PLATEAU / 10), **shades)
        axes.contour(fit.bottoms, fit.heights, loss, [PLATEAU], colors=ORANGE, linewidths=1.5)
        axes.plot(own.own_bottom, own.own_height, "o", color="white", mec="black", ms=4, label="one tile's best")
        for shape, (label, mark) in zip("Ds^v", (marks or {}).items(), strict=False):
            axes.plot(mark.bottom, mark.height, shape, color=RED, mec="white", ms=9, label=label)
        axes.plot(fit.best.bottom, fit.best.height, "*", color=ORANGE, mec="black", ms=11, label="shared best")
        axes.set(title=f"{name}: best {fit.surface.max():.4f}", xlabel="bottom (m)")
    panels[0, 0].set_ylabel("height of one group (m)")
    figure.colorbar(image, ax=panels[0], label="mean AUC below the best")
    outline = Line2D([], [], color=ORANGE, label=f"plateau (within {PLATEAU})")
    figure.legend(handles=[outline, *axes.get_legend_handles_labels()[0]], loc="outside lower center", ncols=5)
    return figure


def sweep(scores: pd.DataFrame, label: str, marks: Mapping[str, float]) -> Figure:
    """A table of `aucs` whose rows are the values of one length, as each tile's loss from its best."""
    figure, axes = canvas()
    lines = axes.plot(scores.index, scores - scores.max(), color=GREY, linewidth=0.7)
    mean = scores.mean(axis=1, skipna=False)
    lines += axes.plot(mean.index, mean - mean.max(), color=BLUE, linewidth=2)
    for name, value in marks.items():
        axes.axvline(value, color=ORANGE, linewidth=0.8)
        axes.text(value, 0.03, f"{name} ", transform=axes.get_xaxis_transform(), rotation=90, ha="right", fontsize=8)
    figure.legend([lines[0], lines[-1]], ["one tile", "mean"], loc="outside right upper")
    axes.set(xlabel=label, ylabel="AUC relative to the best")
    return figure


def slices(
    site: Site,
    placement: Placement,
    at: Sequence[float] = (-256, 0, 256),
    *,
    along: str = "x",
    margin: Margin = PUBLISHED_MARGIN,
    title: str = "",
) -> Figure:
    """Upright cuts through the placed volumes with the terrain drawn on, along "x" at each Z of `at`, or along "z"."""
    from matplotlib.colors import LogNorm

    if along not in ("x", "z"):
        raise UsageError(f'a slice runs along "x" or "z", not {along!r}')
    figure, panels = canvas(1, len(at), size=(2.4 * len(at) + 1.4, 3.8), sharey=True, squeeze=False)
    brightest = max(float(np.quantile(site.volumes, 0.99)), 1e-6)
    shades = {"norm": LogNorm(brightest / 1000, brightest), "cmap": "gray", "origin": "lower", "aspect": "auto"}
    shift = placement.shift_x if along == "x" else placement.shift_z
    edges = shift - placement.span / 2, shift + placement.span / 2
    for axes, place in zip(panels[0], at, strict=True):
        cuts, line, ground = _cut(site, placement, along, place)
        for cut, (bottom, height) in zip(cuts, placement.boxes(len(cuts)), strict=True):
            extent = (*edges, bottom, bottom + height)
            image = axes.imshow(np.maximum(cut, brightest / 1000), extent=extent, interpolation="nearest", **shades)
        axes.plot(line, ground, color=ORANGE, linewidth=1.3)
        axes.autoscale(axis="y")
        axes.set(xlim=edges, xlabel=f"{along} (m)", title=f"{'z' if along == 'x' else 'x'} = {place:g} m")
    panels[0, 0].set_ylabel("y (m)")
    figure.colorbar(image, ax=panels[0], label="luminance of W")
    auc = score([site], [placement], margin).auc[0, 0]
    verdict = "only one class of texel" if np.isnan(auc) else f"AUC {auc:.4f}"
    described = f"{placement.height:g} m a group from {placement.bottom:g} m, {verdict}"
    figure.suptitle(f"{title}: {described}" if title else described, fontsize=10)
    return figure


def _cut(site: Site, placement: Placement, along: str, place: float) -> tuple[Any, np.ndarray, np.ndarray]:
    """The texels nearest a plane as [group, y, along], and the ground under the plane through their centres."""
    across = "z" if along == "x" else "x"
    backwards = tuple(placement.axis(name) for name in "xyz" if f"-{name}" in placement.orientation)
    volumes = np.flip(site.volumes, backwards)
    volumes = volumes.transpose(0, placement.axis(across), placement.axis("y"), placement.axis(along))
    count, shift = volumes.shape[1], getattr(placement, f"shift_{across}")
    centres = ((np.arange(count) + 0.5) / count - 0.5) * placement.span + shift
    index, line = np.abs(centres - place).argmin(), getattr(site, along)
    points = {f"at_{along}": line, f"at_{across}": np.full(len(line), centres[index])}
    return volumes[:, index], line, sample(site.ground, site.x, site.z, **points)
