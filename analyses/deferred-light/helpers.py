"""The inputs, shadow maps, constants, tiles and stencil states of the light passes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.errors import MissingInput, Undecidable
from workbench.frames import Frame, Frames, passes, roles
from workbench.frames.passes import in_pass, inputs, outputs, running, view_size
from workbench.game import Game
from workbench.game.programs import RENDERER
from workbench.plots.style import BLUE, GREY, ORANGE, canvas
from workbench.programs.bench import HEIGHT, WIDTH, Bench
from workbench.programs.parts import Part
from workbench.programs.program import Program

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
                yield reader.strip("*"), writer.partition("|")[0].strip("*"), direct, shared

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
    lists = outputs(frame, frame.ids(roles.ORGANISER)).drop_duplicates("register")
    sizes = lists["size"].fillna(lists.buffer_size).set_axis(lists.register).dropna()
    if "u0" not in sizes:
        raise MissingInput(f"frame {frame.name} did not record its light lists' sizes", "frames")
    return sizes


def tile_changes(frame: Frame, side: int) -> pd.DataFrame:
    """Each tile's three words, and whether the tiled light pass `changed` one of its pixels."""
    (rows, columns), event = tile_grid(frame, side), frame.first(roles.TILED)
    before, after = frame.words(event, "o0", "before"), frame.words(event, "o0", "after")
    organisers = frame.ids(roles.ORGANISER)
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


def renderer_program(game: Game, name: str) -> Program:
    """A pixel program of the renderer's own bundle."""
    return game.program(f"{name}.ppo", RENDERER)


def shadow_samples(game: Game) -> pd.DataFrame:
    """Each read of t32 by the sun and by the cascades, and what its `place` is made from."""
    names = {"sun": "GXLightAcc_DDirLightShadowed1", "cascades": "GXScreenSpaceCascadedShadow_PCF9"}
    rows = []
    for role, name in names.items():
        reads = renderer_program(game, name).access("t32")
        for read in reads - reads.where("GetDimensions"):
            sources = read.operand("coordinate").sources(conditions=False)
            place = "the pixel's" if sources.inputs else "fixed"
            if len(sources.samples):
                place = "from a texel" + " and constants" * bool(len(sources.constant_reads))
            rows.append((role, *read.accesses[["operation", "sampler"]].iloc[0], place))
    return pd.DataFrame(rows, columns=["program", "operation", "sampler", "place"])


def record_word(tiled: Program, word: int) -> Part:
    """The tiled program's reads of one word of a tile's 12-byte record."""
    registers = set(tiled.accesses.query("stride == 12").register)
    if len(registers) != 1:
        found = ", ".join(sorted(set(tiled.accesses["name"])))
        raise Undecidable(f"expected one buffer of 12-byte records, but the program reads {found}")
    found_word = tiled.access()
    for load in tiled.access(*registers).where("Load"):
        for lane in load.lanes("xyzw"):
            if (offsets := (load | lane).accesses["bytes"].iloc[0]) is None:
                raise Undecidable("the program computes which word of a tile's record it reads")
            if offsets == (4 * word,):
                found_word |= lane
    return found_word


def tile_outcomes(game: Game, words: Mapping[str, int]) -> pd.DataFrame:
    """For each value of the third word: is the pixel `discarded`, and which lights it `reads`.

    Each entry of a tile's list has its flags set, so that no light is passed over.
    """
    tiled = renderer_program(game, "GXRend_TileBasedLighting")
    lists = tiled.access(*tiled.accesses.query("stride == 4").register).lanes("x")
    lights = {register: tiled.access(register) for register in ("t61", "t62")}
    rows = {}
    for name, word in words.items():
        given = {record_word(tiled, 2): word, lists: 0xFFFF0000}
        probes = {register: Bench(tiled).probe(part, given) for register, part in lights.items()}
        read = [register for register, probe in probes.items() if probe.reached.any()]
        rows[name] = {"discarded": probes["t61"].discarded.all(), "reads": " and ".join(read)}
    return pd.DataFrame.from_dict(rows, orient="index")


def escapes(program: Program, value: Part, switches: str) -> bool:
    """Whether a value can reach an output, a discard or a branch under no switch.

    A switch is a constant whose name fits the regular expression `switches`. It may decide a
    branch, or the select, mask or product that a compiler makes of one.
    """

    dependent = value.uses()

    def is_switched(part: Part) -> bool:
        names = (part.leaves() | part.leaves().where("phi").sources()).constant_reads["name"]
        return any(re.search(switches, name) for name in names)

    def is_gated(use: Part) -> bool:
        choices = use.where("select", "and", "mul").operand() - dependent
        return any(map(is_switched, [choices, *(guard.condition for guard in use.guards())]))

    free = newest = value
    while newest:
        users = newest.users() - free
        newest = program.access()
        for use in users:
            newest |= program.access() if is_gated(use) else use
        free |= newest
    conditions = dependent.conditions()
    return bool(free.where("output", "discard", "store") | (free & conditions))


def kept_by_stencil(blur: Program, stencil: np.ndarray) -> np.ndarray:
    """Whether the blur keeps a pixel of each stencil value."""
    deciding = blur.where("discard").sources()
    named = deciding.accesses[deciding.accesses["name"].str.contains("(?i)stencil")]
    if named.empty:
        found = ", ".join(sorted(set(blur.accesses["name"])))
        raise Undecidable(f"no stencil decides a discard in {blur.name}, which reads {found}")
    values = np.resize(stencil, (HEIGHT, WIDTH))
    probe = Bench(blur).probe(blur.access(), {blur.access(*named.register).lanes("xy"): values})
    return ~probe.discarded[: len(stencil)]
