"""The inputs, shadow maps, constants, tiles and stencil states of the light passes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.errors import MissingInput
from workbench.frames import Frame, Frames, passes
from workbench.frames.passes import in_pass, inputs, outputs, running, view_size
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SKY_PROGRAMS = ["M[Sky*", "M[*Clouds*"]
STENCIL_VIEWS = ["X32_TYPELESS_G8X24_UINT", "X24_TYPELESS_G8_UINT"]


def edges(frames: Frames, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """One row per frame and (reader, writer) of which the frame runs both.

    `direct` says that the reader gets what the writer wrote last. `shared` says that it reads
    a texture that the writer wrote at some time before, whoever drew over it on the way.
    """

    def rows(frame: Frame) -> Iterator[tuple[str, str, bool, bool]]:
        for reader, writer in pairs:
            if running(frame, reader) and running(frame, writer):
                earlier = outputs(frame, writer).query(f"event < {frame.last(reader)}")
                shared = inputs(frame, reader).resource.isin(earlier.resource).any()
                direct = not inputs(frame, reader, writer).empty
                yield reader.strip("*"), writer.strip("*"), direct, shared

    columns = ["reader", "writer", "direct", "shared"]
    table = frames.table(lambda frame: pd.DataFrame(rows(frame), columns=columns))
    return table.astype({"direct": bool, "shared": bool})


def shadow_texture(frame: Frame, program: str, sampler: str) -> dict[str, Any]:
    """What a program has at t32, which pass wrote it, and whether a sampler `compares` depths."""
    event = frame.first(program)
    texture = frame.bound(event, "srv").query("register == 't32'")
    samplers = frame.bound(event, "sampler").query("register == @sampler")
    writers = inputs(frame, program).query("register == 't32'").writer_pass
    return {
        "name": texture.name.max(),
        "resource": texture.resource.max(),
        "from_pass": writers[writers > 0].max(),
        "compares": samplers["compare"].fillna("").ne("").any() if len(samplers) else None,
    }


def cells(frame: Frame) -> pd.DataFrame:
    """The parts of shadow maps that casters draw into, with each `cell`'s size."""
    casters = in_pass(frame, passes.SHADOWS).query("not by_name").dropna(subset="viewport")
    drawn = outputs(frame, casters.index).join(casters.viewport, on="event")
    drawn = drawn.drop_duplicates(["resource", "viewport"])
    sizes = [f"{width:g}x{height:g}" for _, _, width, height in drawn.viewport]
    return drawn[["event", "resource", "extent"]].assign(cell=sizes)


def block_offsets(frame: Frame, block: str, *names: str) -> dict[str, Any]:
    """The slot and size of a block of constants, and the offsets of some of its members."""
    declared = frame.layout(block=block)
    declared = declared.set_index(declared.name.str.rpartition(".")[2].rename(None))
    # Another block may have the same name, so one that has these members comes first.
    declared = pd.concat([declared[declared.index.isin(names)], declared])
    declared = declared[~declared.index.duplicated()]
    place = {"slot": declared.slot.iloc[0], "size": declared.block_size.iloc[0]}
    return place | {name: declared.offset.get(name) for name in names}


def shadow_cameras(frame: Frame) -> Iterator[np.ndarray]:
    """The forward axis of each orthographic camera that casters are drawn with."""
    for caster in in_pass(frame, passes.SHADOWS).loc[cells(frame).event].itertuples():
        try:
            constants = frame.buffer(caster.event, "cbSceneParam", "f4")
        except MissingInput:
            continue
        depth, divisor = constants[26 * 4 : 28 * 4].reshape(2, 4)
        sign = {"Less": 1, "Greater": -1}.get(str(caster.depth_func).removesuffix("Equal"))
        if sign and depth[:3].any() and np.array_equal(divisor, [0, 0, 0, 1]):
            yield sign * depth[:3] / np.linalg.norm(depth[:3])


def scene_matrices(frame: Frame, event: int, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Those of some 4 by 4 matrices that a draw's cbSceneParam declares, as they are stored."""
    declared = frame.layout(event, "cbSceneParam").drop_duplicates("name")
    offsets = declared.offset.set_axis(declared.name.str.rpartition(".")[2])
    scene = frame.buffer(event, "cbSceneParam", "f4")
    return {
        name: scene[offsets[name] // 4 :][:16].reshape(4, 4) for name in names if name in offsets
    }


def tile_grid(frame: Frame, side: int) -> tuple[int, int]:
    """The rows and columns of tiles that cover the view."""
    width, height = view_size(frame)
    return -(-height // side), -(-width // side)


def list_sizes(frame: Frame) -> pd.Series:
    """The bytes of each buffer that GXLightOrganize writes, by register."""
    lists = outputs(frame, frame.ids(passes.ORGANISER)).drop_duplicates("register")
    sizes = lists["size"].fillna(lists.buffer_size).set_axis(lists.register).dropna()
    if "u0" not in sizes:
        raise MissingInput(f"frame {frame.name} did not record its light lists' sizes", "frames")
    return sizes


def tile_changes(frame: Frame, side: int) -> pd.DataFrame:
    """Each tile's three words, and whether the tiled light pass `changed` one of its pixels."""
    (rows, columns), event = tile_grid(frame, side), frame.first(passes.TILED)
    before, after = frame.words(event, "o0", "before"), frame.words(event, "o0", "after")
    organisers = frame.ids(passes.ORGANISER)
    words = frame.buffer(max([n for n in organisers if n < event] or organisers), "u1", "u4")
    if not 0 <= words.nbytes - 12 * rows * columns < 256 or before.shape[1::-1] != view_size(frame):
        reason = f"the tile records of {frame.name} do not fit its view: capture at the native size"
        raise MissingInput(reason, "frames")
    records = words[: 3 * rows * columns].reshape(-1, 3)
    tiles = pd.DataFrame(records, columns=["word 1", "word 2", "word 3"])
    y, x = np.nonzero((before != after).reshape(*before.shape[:2], -1).any(axis=2))
    changed = np.bincount(y // side * columns + x // side, minlength=len(tiles)) > 0
    return tiles.assign(row=tiles.index // columns, column=tiles.index % columns, changed=changed)


def surfaces(frame: Frame, kinds: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The draws into the G-buffer, with whether each `stores` its stencil reference.

    `kind` is "sky", else the first of `kinds` whose patterns match the program's name, else "map".
    """
    draws = in_pass(frame, passes.GBUFFER).dropna(subset="stencil_ref").astype({"stencil_ref": int})
    patterns = {"sky": SKY_PROGRAMS, **kinds}
    matches = [draws.index.isin(running(frame, *names)) for names in patterns.values()]
    stores = draws.stencil_test.fillna(False) & (draws.stencil_pass == "Replace")
    columns = ["event", "program", "stencil_ref", "stencil_write_mask", "stencil_pass"]
    return draws[columns].assign(kind=np.select(matches, list(patterns), "map"), stores=stores)


def states(frames: Frames, *programs: str) -> pd.DataFrame:
    """The stencil and blend state of each draw of these programs, by frame and program (`step`).

    `samples_stencil` says that the draw also has the stencil bound as a texture.
    """

    def rows(frame: Frame) -> pd.DataFrame:
        draws = {name.strip("*"): frame.events.loc[running(frame, name)] for name in programs}
        table = pd.concat(draws, names=["step"]).reset_index(level=0)
        views = frame.bindings[frame.bindings.format.isin(STENCIL_VIEWS)].query("role == 'srv'")
        return table.assign(samples_stencil=table.event.isin(views.event))

    stencil = ["stencil_test", "stencil_func", "stencil_ref", "stencil_read_mask"]
    table = frames.table(rows).set_index(["frame", "step"])
    return table[["event", *stencil, "independent_blend", "samples_stencil"]].convert_dtypes()


def tile_plot(tiles: pd.DataFrame) -> Figure:
    """One frame's `tile_changes`: the count of lights, and a dot on each tile that changed."""
    from matplotlib.ticker import MaxNLocator

    counts = (tiles["word 3"] & 0xFFFF) + tiles["word 3"] // 0x10000
    grid = counts.to_numpy().reshape(tiles.row.max() + 1, -1)
    figure, axes = canvas(size=(7, 3.6))
    image = axes.imshow(grid, "Blues", vmin=0, vmax=counts.max() + 1)
    changed = tiles[tiles.changed]
    axes.scatter(changed.column, changed.row, 300 / grid.shape[1], ORANGE)
    axes.set(xlabel="tile column", ylabel="tile row", title=tiles.frame.iloc[0])
    axes.locator_params(integer=True)
    ticks = MaxNLocator(integer=True)
    figure.colorbar(image, label="sum of the third word's halves", ticks=ticks, shrink=0.8)
    return figure


def bit_plot(draws: pd.DataFrame) -> Figure:
    """The bits of each stencil reference among some `surfaces`."""
    counts = draws.stencil_ref.value_counts().sort_index()
    figure, axes = canvas(size=(6, 1 + 0.25 * len(counts)))
    rows, bits = np.nonzero(counts.index.to_numpy()[:, None] >> np.arange(8) & 1)
    axes.scatter(bits, rows, 70, np.where(bits == 4, ORANGE, BLUE), marker="s", zorder=2)
    axes.set_xticks(range(8), [hex(1 << bit) for bit in range(8)])
    axes.set_yticks(range(len(counts)), [f"{reference} (×{n})" for reference, n in counts.items()])
    axes.set(xlim=(7.5, -0.5), ylim=(len(counts) - 0.5, -0.5))
    axes.set(xlabel="stencil bit", ylabel="reference (draws)")
    axes.grid(axis="y", color=GREY, alpha=0.2)
    return figure
