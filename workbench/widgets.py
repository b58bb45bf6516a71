"""Sliders for JupyterLab, over the plots that the analyses use. Each function returns a `Viewer`: display it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

import ipywidgets

from workbench.claims import evidence
from workbench.errors import MissingInput, WorkbenchError
from workbench.frames import Frame
from workbench.game import Game
from workbench.joins.far_tiles import FarTiles, stored_boxes, stored_placements
from workbench.joins.light_sets import candidates
from workbench.models.placement import Placement
from workbench.plots.far_tiles import slices
from workbench.plots.frames import pass_graph, target_image
from workbench.plots.light_sets import day
from workbench.plots.style import png

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

View = tuple["Figure | None", str]  # a plot, and HTML to go under it
PUBLISHED = Placement(bottom=-105, height=1113)  # "The rendered frame", on far tiles
MAX_TILES_TRIED = 8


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


def far_tile(game: Game, tile: str | None = None, start: Placement = PUBLISHED, **options: Any) -> Viewer:
    """Slice a far tile's volumes against its terrain while moving them. `options` are those of `FarTiles`."""
    far, stored = FarTiles(game, **options), {}
    tiles = far.names(far.tier)
    chosen = far.among([tile])[0] if tile else _first_readable(far, tiles)
    with suppress(MissingInput):
        stored = stored_placements(stored_boxes(game))

    def draw(tile: str, along: str, cut_at: float, **lengths: Any) -> View:
        placement = replace(start, **lengths)
        figure = slices(far.site(tile), placement, [cut_at], along=along, title=tile)
        figure.set_size_inches(8, 3.8)
        box = stored.get(tile)
        return figure, f"The sky map's box is {box.height:g} m high, from {box.bottom:g} m." if box else ""

    return Viewer(
        draw,
        synthetic=game.origin == "synthetic",
        tile=ipywidgets.Dropdown(options=tiles, value=chosen),
        along=ipywidgets.Dropdown(options=["x", "z"]),
        cut_at=_metres(0, -512, 512),
        bottom=_metres(start.bottom, -600, 600),
        height=_metres(start.height, 100, 2400),
        span=_metres(start.span, 512, 2048),
        shift_x=_metres(start.shift_x, -256, 256),
        shift_z=_metres(start.shift_z, -256, 256),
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


def _first_readable(far: FarTiles, tiles: list[str]) -> str:
    lacks = []
    for tile in tiles[:MAX_TILES_TRIED]:
        try:
            far.site(tile)
            return tile
        except MissingInput as error:
            lacks.append(error)
    raise [*lacks, MissingInput(f"no far tile has a package of state {far.state}", "packages")][0]


def _metres(value: float, low: float, high: float) -> Any:
    return ipywidgets.FloatSlider(value, min=min(low, value), max=max(high, value), step=1, readout_format=".0f")
