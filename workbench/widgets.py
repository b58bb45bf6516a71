"""Sliders for JupyterLab, over the plots that the analyses use. Each function returns a `Viewer`: display it."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.errors import MissingInput, WorkbenchError
from workbench.frames import Frame
from workbench.game import Game
from workbench.joins.light_sets import candidates
from workbench.plots.frames import pass_graph, target_image
from workbench.plots.light_sets import day
from workbench.plots.style import png

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from workbench.models.placement import Placement

View = tuple["Figure | None", str]  # a plot, and HTML to go under it


class Viewer(ipywidgets.VBox):
    """A plot that follows its `controls`. `draw` gets their values by name. `figure` is the plot as last drawn."""

    def __init__(self, draw: Callable[..., View], *, synthetic: bool = False, **controls: Any) -> None:
        self.controls, self._draw = controls, draw
        self.figure: Figure | None = None
        self.picture = ipywidgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})
        self.caption = ipywidgets.HTML(layout={"align_self": "flex-start"})
        self._show(*draw(**self.values))  # a missing input raises here, so that `study.aside()` can skip the cell
        for name, control in controls.items():
            control.description, control.layout.width = name.replace("_", " "), "26em"
            control.observe(self._redraw, "value")
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        notice = [ipywidgets.Label("Synthetic data")] if synthetic else []
        super().__init__([*notice, panel, self.picture, self.caption])
        self.caption.add_class("jp-RenderedHTMLCommon")  # JupyterLab's look for tables

    def __repr__(self) -> str:
        return f"<viewer: {', '.join(f'{name}={value!r}' for name, value in self.values.items())}>"

    @property
    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _redraw(self, change: object) -> None:
        with evidence.recording(pass_on=False):  # moving a slider must not weigh on the notebook's later claims
            try:
                self._show(*self._draw(**self.values))
            except Exception as error:  # JupyterLab would only log it, and leave the old plot under the new values
                self._show(None, escape(str(error) if isinstance(error, WorkbenchError) else repr(error)))

    def _show(self, figure: "Figure | None", caption: str) -> None:
        self.figure, self.caption.value = figure, caption
        self.picture.value = png(figure) if figure else b""
        self.picture.layout.display = None if figure else "none"


def light_set(game: Game, *files: str, hour: float = 12) -> Viewer:
    """Scrub the hour over a light set of these draw-parameter files, by name or `*` pattern; by default of all."""
    sets = candidates(game, *files)

    def draw(light_set: str, hour: float) -> View:
        return day(sets.where(sets.names == light_set), hour), ""

    return Viewer(
        draw,
        synthetic=game.origin == "synthetic",
        light_set=ipywidgets.Dropdown(options=sets.names.tolist()),
        hour=ipywidgets.FloatSlider(hour, min=0, max=24, step=0.25),
    )


def far_tile(game: Game, tile: str | None = None, start: "Placement | None" = None, **options: Any) -> Viewer:
    """Slice a far tile's volumes against its ground while moving them.

    Parameters
    ----------
    game
        Elden Ring.
    tile, start
        What is shown first: by default the first tile whose package is here, in the published placement.
    **options
        Those of `FarTiles`, such as `state`, `tier` and `ground`.
    """
    from workbench.joins.far_tiles import STANDING, FarTiles, stored_boxes, stored_placements
    from workbench.models.placement import NEAR_GROUND, Placement, site_of
    from workbench.plots.far_tiles import slices

    far, stored, first = FarTiles(game, **options), {}, start or Placement(bottom=-105, height=1113)
    tiles = far.here()
    wanted = list(filter(matcher(tile or "*", any_case=True), tiles))
    if not wanted:
        raise MissingInput(f"{game.title} has no package of {tile} here: choose from {', '.join(tiles)}", "packages")
    with suppress(MissingInput):
        stored = stored_placements(stored_boxes(game))

    def draw(tile: str, along: str, cut_at: float, **lengths: Any) -> View:
        try:
            site = far.site(tile)
            caption = f"Ground: {site.source}."
        except MissingInput as error:  # the volumes alone are still worth a look
            site = site_of(far.light(tile), [[math.nan] * 2] * 2, [0, 1], [0, 1])
            caption = f"{escape(str(error))}."
        points = game.standing_points(tile) if site.attrs.get("source") == STANDING else None
        placement = replace(first, **lengths)
        figure = slices(site, placement, [cut_at], along=along, margin=NEAR_GROUND, title=tile, points=points)
        figure.set_size_inches(8, 3.8)
        if box := stored.get(tile):
            caption += f" The sky map's box is {box.height:g} m high, from {box.bottom:g} m."
        return figure, caption

    return Viewer(
        draw,
        synthetic=game.origin == "synthetic",
        tile=ipywidgets.Dropdown(options=tiles, value=wanted[0]),
        along=ipywidgets.Dropdown(options=["x", "z"]),
        cut_at=_metres(0, -512, 512),
        bottom=_metres(first.bottom, -600, 600),
        height=_metres(first.height, 100, 2400),
        span=_metres(first.span, 512, 2048),
        shift_x=_metres(first.shift_x, -256, 256),
        shift_z=_metres(first.shift_z, -256, 256),
        border=ipywidgets.FloatSlider(first.border, min=0, max=max(2, first.border), step=0.5),
    )


def passes(frame: Frame) -> Viewer:
    """Step through a frame's passes. Each shows its target if that was read back, or else its neighbours."""
    table = frame.passes
    if table.empty:
        raise MissingInput(f"frame {frame.name} has no events: export it with fewer filters", "frames")

    def draw(step: int) -> View:
        row = table.iloc[step - 1]
        bound = frame.bindings.query(f"event == {row.end} and bound and role != 'sampler'")
        heading = f"Pass {step} of {len(table)}: {row.kind} {row.program}, event {row.end}"
        heading += f", the last of {row.events}" if row.events > 1 else ""
        shown = bound[["register", "name", "resource", "format", "width", "height"]].astype("string").fillna("")
        listing = shown.to_html(index=False, border=0) if len(shown) else ""
        return _pass_picture(frame, row, bound), f"<b>{escape(heading)}</b>{listing}"

    viewer = Viewer(draw, synthetic=frame.manifest.synthetic, step=ipywidgets.IntSlider(1, min=1, max=len(table)))
    viewer.children = (*viewer.children[:-2], viewer.caption, viewer.picture)
    return viewer


def _pass_picture(frame: Frame, row: "pd.Series", bound: "pd.DataFrame") -> "Figure | None":
    for register in bound.query("after and width.notna()")["register"]:
        with suppress(WorkbenchError):  # such as a format that we do not decode
            return target_image(frame.texture(row.end, register))
    if row.kind not in ("draw", "dispatch"):
        return None
    with suppress(MissingInput):  # a filtered frame has no graph
        edges = frame.graph.query("access in ('read', 'blend')").dropna(subset="writer")
        near = edges[edges.writer.between(row.start, row.end) | edges.reader.between(row.start, row.end)]
        return pass_graph(frame, row.program, *filter(None, {*near.writer_program, *near.reader_program}))
    return None


def _metres(value: float, low: float, high: float) -> Any:
    return ipywidgets.FloatSlider(value, min=min(low, value), max=max(high, value), step=1, readout_format=".0f")
