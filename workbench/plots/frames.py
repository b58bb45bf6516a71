"""A frame's pass graph, and any target as an image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.base.patterns import matcher
from workbench.errors import MissingInput
from workbench.frames import Frame
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_ROWS = 120
MAX_NAMED_RUN = 8  # more programs than this in a row on the same targets are a scene's materials: one row for all


def pass_graph(frame: Frame, *programs: str) -> Figure:
    """The passes from top to bottom, with an arc from each writer to its readers.

    Parameters
    ----------
    frame
        A frame that was exported without filters.
    *programs
        Patterns of the programs to show. With none, all are shown.
    """
    from matplotlib.lines import Line2D
    from matplotlib.patches import Arc

    rows = _rows(frame, programs)
    shown = rows[:MAX_ROWS]
    row_of = {event: row for row, (_, events) in enumerate(shown) for event in events}
    edges = frame.graph.dropna(subset="writer")
    arcs = {
        (row_of[writer], row_of[reader], access == "read")
        for writer, reader, access in zip(edges["writer"], edges["reader"], edges["access"], strict=True)
        if writer in row_of and reader in row_of and row_of[writer] != row_of[reader] and access in ("read", "blend")
    }
    figure, axes = canvas(size=(8, 1.2 + 0.19 * len(shown)))
    for start, end, is_read in sorted(arcs):
        side = -90 if is_read else 90
        style: dict[str, Any] = {"color": BLUE if is_read else ORANGE, "linewidth": 0.9, "alpha": 0.7}
        axes.add_patch(
            Arc((0, (start + end) / 2), 2 * (end - start) ** 0.5, end - start, theta1=side, theta2=side + 180, **style)
        )
    axes.scatter(np.zeros(len(shown)), range(len(shown)), s=14, color=GREY, zorder=3)
    left, right = (
        max([1, *(end - start for start, end, read in arcs if read == side)]) ** 0.5 for side in (False, True)
    )
    axes.set(xlim=(-left - 0.2, right + 0.2), ylim=(len(shown) - 0.5, -0.5), xticks=[])
    axes.set_yticks(range(len(shown)), [label for label, _ in shown], fontsize=8, parse_math=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.legend(
        [Line2D([], [], color=ORANGE), Line2D([], [], color=BLUE)],
        ["the later pass blends over it", "the later pass reads it"],
        loc="outside lower center",
        ncols=2,
    )
    cut = f", the first {MAX_ROWS} of {len(rows)}" if len(rows) > MAX_ROWS else ""
    axes.set_title(f"Passes of {frame.name}{cut}{' (synthetic)' * frame.manifest.synthetic}", parse_math=False)
    return figure


def target_image(texture: xr.DataArray, channel: str | None = None, *, index: int | None = None) -> Figure:
    """A texture as an image. Three channels or more show as colour, else one channel against a scale.

    Colours outside 0 to 1 are scaled by their 99th percentile, and floating-point colours get a display gamma; the
    title says so. NaN and infinity are magenta.

    Parameters
    ----------
    texture
        What `frame.texture` returned.
    channel
        One channel to show alone, by its name in the texture's coordinates.
    index
        A layer, or a volume's slice. By default the middle one.
    """
    about = texture.attrs
    notes = [about["format"], "synthetic" * about["synthetic"]]
    if texture.ndim == 4:
        index = len(texture) // 2 if index is None else index
        notes.append(f"{texture.dims[0]} {index}")
        texture = texture[index]
    height, width, count = texture.shape
    figure, axes = canvas(size=(7, 0.7 + float(np.clip(6 * height / width, 1, 5))))
    options = {"interpolation": "nearest", "aspect": "equal" if width <= 8 * height else "auto"}
    if channel or count < 3:
        import matplotlib

        channel = channel or str(texture["channel"][0].item())
        colours = matplotlib.colormaps["viridis"].with_extremes(bad="magenta")
        figure.colorbar(axes.imshow(texture.sel(channel=channel), colours, **options), label=channel)
    else:
        values = texture.to_numpy()[..., :3].astype(np.float32)
        finite = np.isfinite(values).all(-1, keepdims=True)
        values = np.where(finite, values, 0).clip(0)
        if values.max() > 1:
            white = float(np.percentile(values, 99) or values.max())
            values = values / white
            notes.append(f"white is {white:.3g}")
        if "FLOAT" in about["format"] or "BC6H" in about["format"]:
            values = values ** (1 / 2.2)
            notes.append("gamma 2.2")
        axes.imshow(np.where(finite, values.clip(0, 1), (1, 0, 1)), **options)
    title = f"{texture.name} {about['when']} event {about['event']} of {about['frame']}"
    axes.set_title(f"{title}\n{', '.join(filter(None, notes))}", parse_math=False)
    return figure


def _rows(frame: Frame, programs: tuple[str, ...]) -> list[tuple[str, list[int]]]:
    """A label and the events of each row."""
    work = frame.events.query("kind in ('draw', 'dispatch')")
    if programs:
        tests = [matcher(pattern, any_case=True) for pattern in programs]
        work = work[[any(test(name) for test in tests) for name in work["program"]]]
    if work.empty:
        raise MissingInput(f"frame {frame.name} has no such draw or dispatch to show", "frames")
    outputs = frame.bindings.query("role in ('target', 'depth', 'uav') and bound")
    surfaces = outputs.groupby("event")["resource"].agg(" ".join).reindex(work.index).fillna("")
    rows = []
    for _, run in work.groupby((surfaces != surfaces.shift()).cumsum()):
        names = run["program"]
        if names.nunique() > MAX_NAMED_RUN:
            rows.append((f"{len(run)} draws of {names.nunique()} programs", run["event"].tolist()))
            continue
        for _, part in run.groupby((names != names.shift()).cumsum()):
            rows.append((part["program"].iloc[0][:60] + f" ×{len(part)}" * (len(part) > 1), part["event"].tolist()))
    return rows
