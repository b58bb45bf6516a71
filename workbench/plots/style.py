"""The look that all figures share."""

from __future__ import annotations

import base64
import functools
import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct with any colour vision.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#8a8f98",
)
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)
JAPANESE_FONTS = ("Yu Gothic", "Meiryo", "Hiragino Sans", "Noto Sans CJK JP", "IPAexGothic")


def canvas(rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (7, 3.2), **options: Any) -> tuple[Any, Any]:
    """A figure and its axes, as from `pyplot.subplots`. pyplot does not know it, so it needs no closing."""
    figure = blank(size)
    return figure, figure.subplots(rows, columns, **options)


def blank(size: tuple[float, float]) -> Figure:
    """As `canvas`, with no axes."""
    return _figure_class()(figsize=size, dpi=100, layout="constrained")


def png(figure: Figure) -> bytes:
    import imagecodecs
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    own_canvas, pixels = figure.canvas, FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # one per character, where no Japanese font exists
        pixels.draw()  # `savefig` would draw it twice
    figure.set_canvas(own_canvas)
    # Flat colours compress better without PNG's filters, and trying those is most of an encoder's time.
    return bytes(imagecodecs.png_encode(pixels.buffer_rgba(), level=3, filter=imagecodecs.PNG.FILTER.NONE))


def png_text(figure: Figure) -> str:
    """A figure as base64. One that pyplot manages is closed, or the notebook would show it twice."""
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(figure)
    return base64.b64encode(png(figure)).decode()


@functools.cache
def _figure_class() -> type[Figure]:
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.figure import Figure

    installed = {font.name for font in font_manager.fontManager.ttflist}
    matplotlib.rcParams.update(
        {
            "font.family": ["DejaVu Sans", *[name for name in JAPANESE_FONTS if name in installed][:1]],
            "font.size": 9,
            "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titley": 1.0,
            "axes.titlesize": 10,
            "legend.frameon": False,
            "legend.fontsize": 8,
        }
    )

    class Picture(Figure):
        def _repr_png_(self) -> bytes:
            return png(self)

    return Picture
