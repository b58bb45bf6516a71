"""A frame's bindings and constants, runs of programs, and plots, for the notebook on regions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.errors import Undecidable
from workbench.frames.roles import CUBE_BLEND, PARALLAX_REGION, REGION
from workbench.game.programs import RENDERER
from workbench.joins.region_draws import ASHINA, DRAW
from workbench.joins.regions import (
    FIRST_SLOT,
    STORMVEIL,
    common_candidates,
    drawn_matrices,
    frame_map,
    identified_textures,
)
from workbench.plots.style import BLUE, GREY, ORANGE, canvas
from workbench.programs.bench import Bench, seeded
from workbench.programs.execute_textures import Request, Texture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame, Frames
    from workbench.game import Game
    from workbench.programs.parts import Part
    from workbench.programs.program import Program

LERP, LERP_DIFF = (f"GXEnvMapRegion[Box][DiffSpc][{name}]*" for name in ("Lerp", "LerpDiff"))
FIRST_VOLUME = 27
LUMINANCE_WEIGHTS = np.array([[0.299, 0.587, 0.114], [0.2126, 0.7152, 0.0722]])  # Rec. 601, 709


def draw_constant(frames: Frames, name: str, program: str = REGION) -> pd.DataFrame:
    """frame, event and `value`, a flat array, for each region draw that has the constant."""

    def rows(frame: Frame) -> pd.DataFrame:
        events, values = frame.constant(name, program)
        return pd.DataFrame({"event": events, "value": list(values.reshape(len(events), -1))})

    return frames.table(rows)


def views(frames: Frames, program: str, role: Any) -> pd.DataFrame:
    """`Frame.bound` for every frame that runs the program."""
    return frames.table(lambda frame: frame.bound(program, role))


def stored_values(boxes: pd.DataFrame, offsets: Mapping[str, int]) -> pd.DataFrame:
    """For each field, its offset and the values that the boxes store, with their counts."""
    rows = []
    for field, offset in offsets.items():
        counts = boxes[field].value_counts().sort_index()
        values = ", ".join(f"{value:g} ({count})" for value, count in counts.items())
        rows.append({"field": field, "offset": f"0x{offset:02X}", "values": values})
    return pd.DataFrame(rows)


def is_of_the_frames_map(draws: pd.DataFrame, frames: Frames, game: Game) -> pd.Series:
    """Whether each draw's box is of the map in which its frame was captured."""
    return draws["map"] == draws.frame.map(frames.each(lambda frame: frame_map(frame, game)))


def matrix_bytes(frame: Frame) -> pd.DataFrame:
    """Each draw's `matrix`, as text by which to group."""
    events, matrices = drawn_matrices(frame)
    return pd.DataFrame({"event": events, "matrix": [m.tobytes().hex() for m in matrices]})


def best_other_byte(draws: pd.DataFrame, wanted: pd.Series, but: int) -> dict[str, pd.Series]:
    """As a rival: the byte of the type data, set or clear, that best predicts `wanted`."""
    if draws.empty:
        return {}
    stored = pd.DataFrame(map(list, draws.type_data), draws.index).drop(columns=but)
    right = pd.concat({"set": stored > 0, "clear": stored == 0}, axis=1).eq(wanted, axis=0)
    state, offset = best = right.sum().idxmax()
    return {f"the byte at 0x{offset:02X} is {state}": right[best]}


def parallax_constants(frame: Frame) -> pd.DataFrame:
    """Each Pcc draw's `region_box`, `centre`, `parallax_box` and `origin`, as tuples."""
    regions = dict(zip(*drawn_matrices(frame), strict=True))
    boxes = dict(zip(*drawn_matrices(frame, "g_envMapMatPccObb"), strict=True))
    origins = dict(zip(*frame.constant("g_envMapRegionPccOrigin", PARALLAX_REGION), strict=True))
    rows = [
        [event, *map(_numbers, (regions[event], regions[event][:3, 3], boxes[event], origin[:3]))]
        for event, origin in origins.items()
    ]
    return pd.DataFrame(rows, columns=["event", "region_box", "centre", "parallax_box", "origin"])


def with_points(draws: pd.DataFrame, game: Game) -> pd.DataFrame:
    """The draws of Ashina's boxes that have an `Env_Point` of their number, with that `point`."""
    points = pd.concat(map(game.env_points, ASHINA)).drop_duplicates(["map", "number"])
    points["point"] = list(map(_numbers, points[["x", "y", "z"]].to_numpy("f4")))
    return draws.merge(points[["map", "number", "point"]])


def _numbers(values: np.ndarray) -> tuple[float, ...]:
    """A constant as plain numbers, which can be compared whole."""
    return tuple(values.ravel().tolist())


def working_cubes(frame: Frame) -> pd.DataFrame:
    """Each LerpDiff draw's t25, beside the last `blend` before it and the cube `written` there."""
    draws = frame.bound(LERP_DIFF, "srv").query(f"slot == {FIRST_SLOT}")
    draws = draws[["event", "resource", "format", "width", "mips"]]
    written = frame.bound(CUBE_BLEND, "uav").groupby("event").resource.first()
    blends = written.rename_axis("blend").reset_index(name="written")
    return pd.merge_asof(draws, blends, left_on="event", right_on="blend")


def blended_levels(frame: Frame) -> Iterator[tuple[Any, ...]]:
    """For each level of each cube blend: event, level, ratio, the two sources and the result."""
    for draw in working_cubes(frame).dropna(subset="blend").to_dict("records"):
        blend = int(draw["blend"])
        ratio = np.ravel(frame.value(draw["event"], "g_envMapInterpRatio"))[0]
        source_levels = frame.bound(blend, "srv").query("slot < 2").mips.min()
        for level in range(min(source_levels, draw["mips"])):
            cubes = [frame.texture(blend, at, mip=level).values for at in ("t0", "t1", "u0")]
            if len({cube.shape for cube in cubes}) == 1:
                yield blend, level, ratio, *cubes


def level_limits(frame: Frame) -> pd.DataFrame:
    """Each draw's two level constants, with the levels of the source cube and of the bound one."""
    lerps = frame.bound(LERP, "srv")
    cubes = lerps.assign(which=lerps.slot - FIRST_SLOT, source_levels=lerps.mips)
    if frame.has(LERP_DIFF):
        sources = frame.bound(CUBE_BLEND, "srv")[["event", "slot", "mips"]]
        sources = sources.set_axis(["blend", "which", "source_levels"], axis=1)
        cubes = pd.concat([cubes, working_cubes(frame).merge(sources)])
    cubes = cubes[["event", "which", "source_levels", "mips"]]
    held = []
    for which in (0, 1):
        events, values = frame.constant(f"g_envMapMipmapLevelNum{which}", REGION)
        held.append(pd.DataFrame({"event": events, "which": which, "value": values}))
    return pd.concat(held).merge(cubes.rename(columns={"mips": "bound_levels"}))


def luminances(frames: Frames, game: Game) -> pd.DataFrame:
    """The different `g_ivShLuminance` values of Stormveil's draws in each frame, but for zeros.

    Each has its `value`, the same as `stored` bytes, and its volumes' group, state and tier.
    """
    volumes = identified_textures(frames, game).query("kind == 'GIIV'")
    volumes = volumes.assign(which=(volumes.slot - FIRST_VOLUME) // 4)
    names = ["map", "group", "state", "tier"]
    keys = pd.DataFrame({n: common_candidates(volumes, [*DRAW, "which"], f"{n}s") for n in names})
    keys = keys[(keys.map(len) == 1).all(axis=1)].map(min).reset_index()
    constants = [draw_constant(frames, f"g_ivShLuminance{n}", LERP).assign(which=n) for n in (0, 1)]
    held = pd.concat(constants).merge(keys[keys["map"] == STORMVEIL])
    held = held.loc[[value.any() for value in held.value]]
    return held.assign(stored=held.value.map(bytes)).drop_duplicates(["frame", "stored"])


def are_averages(held: pd.DataFrame, game: Game) -> list[bool]:
    """Whether each of `luminances` is made of its volumes' averages. A package is read once."""
    found = {}
    for (state, tier), rows in held.groupby(["state", "tier"]):
        package = game.volumes(STORMVEIL, state, tier)
        for row in rows.itertuples():
            found[row.Index] = _is_average(row.value, package[f"{row.group:04}"])
    return [found[index] for index in held.index]


def _is_average(value: np.ndarray, volumes: Any) -> bool:
    """Whether each number that is not 0 is a mean of one of the volumes, or its luminance."""
    colours = np.array([volumes[letter].values.mean(axis=(0, 1, 2)) for letter in "XYZW"])
    averages = np.append(colours, colours @ LUMINANCE_WEIGHTS.T)
    return all(np.isclose(averages, number, rtol=1e-4, atol=0).any() for number in value if number)


def plot_priorities(boxes: pd.DataFrame) -> Figure:
    """Each box's size against its priority, coloured by its mode."""
    figure, axes = canvas(size=(7, 3))
    kinds = {0: ("both lights", GREY), 1: ("diffuse only", BLUE), 2: ("specular only", ORANGE)}
    for mode, (meaning, colour) in kinds.items():
        rows = boxes[boxes["mode"] % 256 == mode]
        size, label = np.cbrt(rows.width * rows.height * rows.depth), f"{mode}: {meaning}"
        axes.scatter(rows.priority, size, color=colour, alpha=0.7, label=f"{label} ({len(rows)})")
    axes.set(xlabel="priority (the byte at 0x09)", ylabel="mean side of the box (m)", yscale="log")
    axes.legend(title="low byte of the mode")
    return figure


def plot_order(draws: pd.DataFrame) -> Figure:
    """The priority of each draw of one frame, by map."""
    figure, axes = canvas(size=(7, 2.6))
    for name, rows in draws.assign(order=range(1, len(draws) + 1)).groupby("map"):
        axes.scatter(rows.order, rows.priority, label=name[:6])
    axes.set(xlabel="draw, in order", ylabel="priority")
    axes.legend()
    return figure


# The programs themselves, run on seeded inputs.

CUBE_SIZE, LEVELS = 128, 8
RATIO = 0.35


def program(game: Game, pattern: str) -> Program:
    """One of the renderer's programs, by the pattern that finds it in a frame."""
    return game.program(pattern.removesuffix("*"), RENDERER)


def cube(seed: str) -> Callable[[Request], np.ndarray]:
    """A cube whose colour changes with the direction and the level."""
    weights = seeded(seed, 3)[:5]

    def colour(request: Request) -> np.ndarray:
        level = np.zeros(len(request.invocations)) if request.level is None else request.level
        return weights[4] + np.abs(np.column_stack([request.coordinates, level])) @ weights[:4]

    return colour


def shade(region: Program, cubes: Mapping[str, Any], **constants: Any) -> np.ndarray:
    """Both outputs of a region program, (2, pixels, 4), for pixels deep inside its box.

    Its scales are seeded by their names, so that a program that ignores one differs.
    """
    names = {name.partition(".")[0] for name in region.constant_reads.query("slot == 3").name}
    given: dict[str, Any] = {
        name: seeded(name, 1, 0.5, 1.5)[0, 0] for name in names if name.endswith("Scale")
    }
    given |= {"g_envMapInvWorld": np.diag([0.001, 0.001, 0.001, 1]), "g_envMapInterpRatio": RATIO}
    given |= {"b3[31].xy": [4, 4]} | constants
    trial = Bench(region).run(given, cubes)
    found = np.stack([trial["SV_Target0"], trial["SV_Target1"]])
    if not (found[..., :3] > 0).any(axis=(1, 2)).all():
        raise Undecidable(f"on our inputs {region.name} gives no light")
    return found


def constant_lanes(part: Part) -> list[str]:
    """The constants behind a part, such as "b0[1].z"."""
    reads = part.sources(conditions=False).constant_reads.dropna()
    return [f"b{read.slot}[{read.row}].{'xyzw'[read.lane]}" for read in reads.itertuples()]


def blend_cubes(blend: Program) -> tuple[list[np.ndarray], bool]:
    """One face of each output of the cube blend, and whether its levels are fixed in the program.

    Every output has the full size, and is NaN where nothing was written. Level k of the sources is
    (k, 0, 1) and (k, 1, 1). The page names no constant, so they are known by what they reach: one
    that bounds the threads is the size, and one that reaches only the colours is the ratio.
    """
    stores, reads = blend.where("store"), blend.access("t0", "t1")
    levels = constant_lanes(reads.operand("level"))
    rates = set(constant_lanes(stores.operand("value"))) - set(constant_lanes(reads.operand()))
    if len(rates) != 1:
        raise Undecidable(f"expected one constant that could be the ratio, found {sorted(rates)}")
    bounds = stores.conditions().sources().constant_reads.name
    constants: dict[str, float] = {name.partition(".")[0]: CUBE_SIZE for name in bounds}
    constants |= dict.fromkeys(levels, 0) | dict.fromkeys(rates, RATIO)

    sides = [CUBE_SIZE >> k for k in range(LEVELS)]
    resources: dict[str, Any] = {
        f"t{state}": Texture(*(np.full((6, n, n, 3), [k, state, 1]) for k, n in enumerate(sides)))
        for state in (0, 1)
    }
    blank = np.full((6, CUBE_SIZE, CUBE_SIZE, 3), np.nan, "f4")
    across, down, _ = blend.threads or (1, 1, 1)
    trial = Bench(blend).run(
        constants,
        resources | {f"u{k}": blank for k in range(LEVELS)},
        groups=(-(-CUBE_SIZE // across), -(-CUBE_SIZE // down), 1),
    )
    return [trial[f"u{k}"][0] for k in range(LEVELS)], not levels
