"""Sekiro's volumetric fog: its settings, its constants and volumes in a frame, and its programs.

The pages name neither the constants nor the volumes. The names here follow public notes on the
game's programs, and were not tested on a real frame. One that lacks them is reported as missing.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, Undecidable
from workbench.frames import roles
from workbench.frames.passes import outputs, running, view_size
from workbench.game.programs import RENDERER
from workbench.models import fog
from workbench.models.stores import steps_apart, store, unpack_halves
from workbench.plots.style import GREY, ORANGE, canvas
from workbench.programs.bench import Bench

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame
    from workbench.game import Game
    from workbench.programs.program import Program

GROUP = "VolumetricFog ParamEditor"
FIELDS = {
    "game_scale": "VolumetricFog GameScale",
    "near_depth": "VolumetricFog NearDepth",
    "far_depth": "VolumetricFog FarDepth",
    "fixed_density": "VolumetricFog Global FixedDensity",
    "distribution": "VolumetricFog Global HeightFogDistribution",
    "offset": "VolumetricFog Global HeightFogOffset",
    "density_scale": "VolumetricFog Global HeightFogDensity Scale",
    "scattering": "VolumetricFog Global ScatteringG",
    "ambient": "VolumetricFog SkyLight SkyColor",
    "direct": "VolumetricFog DirLight DirectColor",
    "opposite": "VolumetricFog DirLight OppositeColor",
}
COLOURS = {
    "ambient": roles.FOG_AMBIENT,
    "direct": roles.FOG_DIRECT,
    "opposite": roles.FOG_OPPOSITE,
}
IN_SCATTERING, SOLVE = roles.FOG_SCATTERING, roles.FOG_SOLVE
REPROJECTION, COMPOSITE = roles.FOG_SHADOW, roles.FOG_COMPOSITE
POINT_LIGHT, SPOT_LIGHT = roles.FOG_POINT_LIGHT, roles.FOG_SPOT_LIGHT
WORDS = ["fixed density", "distribution", "height density", "far depth", "offset"]
WITH_CAMERA = COMPOSITE, "GXVolumetricFog*", roles.SUN


@remembered
def settings(game: Game, file: str, hour: float) -> dict[str, Any]:
    """The numbers that value ID 0 of a file stores at an hour, by `FIELDS`. NaN if it lacks one.

    Sekiro blends every float. What it adds to the offset at run time is no part of the file.
    """
    numbers = {name: key for name, key in FIELDS.items() if name not in COLOURS}
    slots = dict.fromkeys(numbers.values(), "float")
    values = game.gparam_at([hour], file, GROUP, list(slots), 0, slots=slots)
    stored = dict(zip(values.field, values.x, strict=True))
    return {name: np.float32(stored.get(key, np.nan)) for name, key in numbers.items()}


def colours(game: Game, file: str, hour: float) -> np.ndarray:
    """The three `COLOURS` of value ID 0 at an hour, as red, green, blue and w."""
    keys = [FIELDS[name] for name in COLOURS]
    values = game.gparam_at([hour], file, GROUP, keys, 0).drop_duplicates("field", keep="last")
    return values.set_index("field").reindex(keys)[list("xyzw")].to_numpy(np.float32)


def predicted(stored: dict[str, Any], **variant: Any) -> fog.Constants:
    """The constants that `settings` give. Keywords choose a rival of `fog.constants`."""
    fields = "fixed_density", "distribution", "density_scale", "game_scale"
    return fog.constants(*(stored[name] for name in fields), **variant)


def constant(frame: Frame, name: str, program: str = IN_SCATTERING) -> np.ndarray:
    """A constant's numbers at a program's first dispatch."""
    return np.ravel(frame.value(frame.first(program), name))


def bound_constants(frame: Frame) -> fog.Constants:
    """The in-scattering's fixed density, distribution and height density."""
    return fog.Constants(
        constant(frame, roles.FOG_DENSITY)[0], *constant(frame, roles.FOG_HEIGHT)[:2]
    )


def bound_words(frame: Frame) -> dict[str, Any]:
    """`bound_constants`, the far depth, and the offset that the height's last word implies."""
    offset = world_y(frame)[3] - constant(frame, roles.FOG_HEIGHT_ROW)[3]
    words = *bound_constants(frame), constant(frame, roles.FOG_DEPTHS)[1], offset
    return dict(zip(WORDS, words, strict=True))


def world_y(frame: Frame) -> np.ndarray:
    """The inverse view matrix's row that gives world y, on whichever side programs multiply."""
    for program in WITH_CAMERA:
        with suppress(MissingInput):
            matrix = frame.constant("FC_MatrixInvView", program).values[0]
            return matrix[1] if matrix.shape == (3, 4) or matrix[:3, 3:].any() else matrix[:, 1]
    reason = f"frame {frame.name} lacks the camera's FC_MatrixInvView: export the sun's draw too"
    raise MissingInput(reason, "frames")


@remembered
def volumes(frame: Frame, program: str) -> pd.DataFrame:
    """The volumes of a program's first dispatch. Density is first, if a name says which it is."""
    bound = pd.concat(frame.bound(frame.first(program), role) for role in ("srv", "uav")).query(
        "dimension == '3d'"
    )
    order = np.argsort(
        ~bound.name.str.contains("density", case=False).to_numpy(bool), kind="stable"
    )
    return bound.iloc[order][["register", "role", "resource", "format", "width", "height", "depth"]]


def packed(
    frame: Frame, program: str, when: Any, *, swapped: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The light and the density in a program's two R32_UINT volumes."""
    registers = volumes(frame, program).query("format == 'R32_UINT'").register
    if len(registers) != 2:
        raise MissingInput(
            f"{program.strip('*')} of frame {frame.name} does not bind two packed volumes", "frames"
        )
    first, second = (frame.words(frame.first(program), register, when) for register in registers)
    return fog.unpack_froxels(first, second, swapped=swapped)


def heights(frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
    """How far each froxel's centre is above the fog's offset, in metres."""
    log_near, _, log_range, _ = constant(frame, roles.FOG_LOG_DEPTHS)
    depths = fog.slice_depths(log_near, log_range, shape[0]) - constant(frame, roles.FOG_DEPTHS)[3]
    across, up = constant(frame, roles.FOG_TANGENTS)[:2]
    return fog.froxel_positions(depths, shape[2], shape[1], (across, up)) @ constant(
        frame, roles.FOG_HEIGHT_ROW
    )


def solved(frame: Frame) -> np.ndarray:
    """What the solve wrote, in a frame without analytical fog."""
    written = (
        volumes(frame, SOLVE).query("role == 'uav' and format == 'R16G16B16A16_FLOAT'").register
    )
    if constant(frame, "EnableAnalyticalFog", SOLVE)[0] or len(written) != 1:
        raise MissingInput(
            f"frame {frame.name} does not solve one RGBA16F volume with analytical fog off",
            "frames",
        )
    return frame.texture(frame.first(SOLVE), written.iloc[0]).to_numpy()


def emulated_solve(frame: Frame, *, swapped: bool = False, **variant: Any) -> np.ndarray:
    """`fog.solve` on the recorded inputs. Keywords choose a variant."""
    light, density = packed(frame, SOLVE, "before", swapped=swapped)
    log_near, _, log_range, _ = constant(frame, roles.FOG_LOG_DEPTHS, SOLVE)
    thickness = (
        fog.slice_depths(log_near, log_range, len(light), along=0)
        * constant(frame, roles.FOG_THICKNESS, SOLVE)[0]
    )
    return fog.solve(
        light, density, thickness, constant(frame, roles.FOG_EXTINCTION, SOLVE)[:3], **variant
    )


def key_hours(game: Game, file: str) -> list[float]:
    """The hours at which a file keys any field of the fog's value ID 0."""
    return sorted(set(game.gparams(file).query("group == @GROUP and value_id == 0").time.dropna()))


def grid(frame: Frame, program: str) -> tuple[int, ...] | None:
    """The size of the packed volumes that a program binds, if it binds any."""
    found = volumes(frame, program).query("format == 'R32_UINT'")
    return tuple(found[["width", "height", "depth"]].iloc[0]) if len(found) else None


def steps(frame: Frame) -> dict[str, Any]:
    """The first event of each step that runs, in the page's order, and the sizes."""
    programs = [[REPROJECTION], [IN_SCATTERING], [POINT_LIGHT, SPOT_LIGHT], [SOLVE], [COMPOSITE]]
    starts = [events[0] for names in programs if (events := running(frame, *names))]
    later, view = outputs(frame, roles.FOG_VOLUMES), view_size(frame)
    widths = later.width[(later.register == "o0") & (later.event > starts[-1])]
    return {
        "first events": starts,
        "written grid": grid(frame, IN_SCATTERING),
        "grid": grid(frame, SOLVE),
        "view / 16": tuple(-(-side // 16) for side in view),
        "post-filter": bool(running(frame, roles.FOG_FILTER)),
        "fog volumes follow at": round(widths.iloc[0] / view[0], 2) if len(widths) else None,
    }


def solve_dispatch(frame: Frame) -> dict[str, Any]:
    """The solve's thread groups, the sizes of its volumes, and the point lights before it."""
    bound, event = volumes(frame, SOLVE), frame.first(SOLVE)
    groups = frame.find(SOLVE).groups[event]
    if groups is None:
        raise MissingInput(f"frame {frame.name} did not record the solve's thread groups", "frames")

    def sizes(format: str) -> list[tuple[int, ...]]:
        chosen = bound.loc[bound.format == format, ["width", "height", "depth"]]
        return list(chosen.itertuples(index=False, name=None))

    lights = None if frame.manifest.filtered else (frame.find(POINT_LIGHT).index < event).sum()
    return {
        "groups": groups,
        "packed": sizes("R32_UINT"),
        "halves": sizes("R16G16B16A16_FLOAT"),
        "point lights": lights,
    }


def solve_misses(frame: Frame, **variant: Any) -> np.ndarray:
    """How many half-float steps `emulated_solve` is from each recorded half."""
    ours, theirs = emulated_solve(frame, **variant), solved(frame)
    if ours.shape != theirs.shape:
        return np.full(theirs.shape, np.inf)
    return steps_apart(ours, theirs, "f16")


def plot_day(game: Game, file: str, marked_hour: float) -> Figure:
    """The density by height that a file gives at each of its key hours."""
    figure, axes = canvas()
    metres = np.linspace(-200, 100, 301)
    for hour in key_hours(game, file):
        stored = settings(game, file, hour)
        row = fog.height_row([0, 1, 0, 0], stored["offset"], stored["distribution"])
        density = fog.density(metres * row[1] + row[3], predicted(stored))
        axes.plot(
            density, metres, label=f"{hour:g}:00", linewidth=2.5 if hour == marked_hour else 1
        )
    axes.set(xlabel="density per metre", ylabel="world height in metres")
    axes.set_title(f"{file}, value ID 0")
    if axes.lines:
        axes.legend()
    return figure


def plot_profile(frame: Frame) -> Figure:
    """A frame's recorded density by height, with the published curve and its rival."""
    density, constants = packed(frame, IN_SCATTERING, "after")[1], bound_constants(frame)
    metres, every = heights(frame, density.shape).ravel(), 1 + density.size // 5000
    along = np.linspace(metres.min(), metres.max(), 400)
    figure, axes = canvas()
    axes.plot(
        metres[::every], density.ravel()[::every], "o", markersize=4, label="recorded froxels"
    )
    axes.plot(along, fog.density(along, constants), color=ORANGE, label="published")
    symmetric = fog.density(along, constants, symmetric=True)
    axes.plot(along, symmetric, "--", color=GREY, label="symmetric rival")
    axes.set(xlabel="metres above the fog's offset", ylabel="density per metre")
    axes.legend()
    return figure


# The programs themselves, run on one group of 8 x 8 columns.

SLICES = 16
LOG_NEAR, LOG_RANGE, STEP, EXTINCTION = 0.5, 6.0, 0.3, (1.0, 1.25, 1.5)


def in_scattering(game: Game) -> Program:
    """The program that the page's frame ran."""
    return game.program("GXVolumetricFog_WriteInScatteringPreShadowed", RENDERER)


def solver(game: Game) -> Program:
    """The solve's program."""
    return game.program(SOLVE.strip("*"), RENDERER)


def volume_registers(program: Program, of_words: bool) -> list[str]:
    """The 3-D textures of integers, or of floats, that a program uses."""
    uses = [node.detail.resource for node in program.form.nodes if node.op in ("load", "store")]
    chosen = {at for at in uses if at.kind == "3d" and (at.type != "float") == of_words}
    return sorted(f"{'u' if at.role == 'uav' else 't'}{at.slot}" for at in chosen)


def grid_constants(program: Program, slices: int) -> dict[str, Any]:
    """A grid of 8 x 8 columns. Without its size a program would do nothing, so that is needed."""
    size = np.array([8, 8, slices, 1])
    inverse = {"InvVolumeSize": 1 / size} if program.declares("InvVolumeSize") else {}
    return {"VolumeSize": size} | inverse


def written_halves(program: Program, height: float, constants: fog.Constants) -> np.ndarray:
    """Every half float that the in-scattering writes for one froxel at a height, in empty air."""
    given = grid_constants(program, 1) | {"g_HeightFactor": [0, 0, 0, height]}
    given |= {"Global": [constants.fixed_density], "g_HeightFogParam": constants[1:]}
    registers = [at for at in volume_registers(program, of_words=True) if at.startswith("u")]
    if not registers:
        raise Undecidable(f"{program.name} writes no volume of words")
    trial = Bench(program).run(given, dict.fromkeys(registers, np.zeros((1, 8, 8), "u4")))
    return np.concatenate([np.ravel(unpack_halves(trial[at][0, 0, :1])) for at in registers])


def seeded_halves() -> np.ndarray:
    """The solve's input as (volume, half, slice, row, column), with the low half first."""
    return np.random.default_rng(0).uniform(0.001, 0.02, (2, 2, SLICES, 8, 8)).astype("f2")


def words_of(halves: np.ndarray) -> np.ndarray:
    """The two volumes of words that hold `seeded_halves`."""
    bits = halves.view("u2").astype("u4")
    return bits[:, 0] | bits[:, 1] << 16


def run_solve(program: Program, halves: np.ndarray, *, fused: bool = False) -> np.ndarray:
    """The solve's volume, with room for four more slices, which are NaN unless it writes them."""
    packed, results = (volume_registers(program, of_words) for of_words in (True, False))
    results = [at for at in results if at.startswith("u")]
    if len(packed) != 2 or len(results) != 1:
        raise Undecidable(f"the solve has the volumes of words {packed} and of floats {results}")
    given = grid_constants(program, SLICES) | {"EnableAnalyticalFog": 0}
    given |= {"LogDepthRangeInfo": [LOG_NEAR, 1, LOG_RANGE, 1 / LOG_RANGE], "PreComputed": [STEP]}
    resources = dict(zip(packed, words_of(halves), strict=True))
    resources[results[0]] = np.full((SLICES + 4, 8, 8, 4), np.nan)
    given["ExtinctionScale"] = EXTINCTION
    return Bench(program).run(given, resources, fused=fused)[results[0]]


def replayed_misses(frame: Frame, *, fused: bool) -> int:
    """How many halves the frame's own solve gets wrong, when we run it on the recorded inputs."""
    event, recorded = frame.first(SOLVE), solved(frame)
    (register,) = volumes(frame, SOLVE).query("format == 'R16G16B16A16_FLOAT'").register
    ours = frame.run(event, resources={register: np.zeros(recorded.shape)}, fused=fused)[register]
    return int((steps_apart(store(ours, "f16", rounding="toward-zero"), recorded, "f16") > 0).sum())


def replayed_density(frame: Frame) -> float:
    """The share of densities that the frame's own in-scattering gives on the recorded constants.

    It starts from empty air, and every texture that it reads is white.
    """
    event, recorded = frame.first(IN_SCATTERING), packed(frame, IN_SCATTERING, "after")[1]
    registers = volumes(frame, IN_SCATTERING).query("format == 'R32_UINT'").register
    given: dict[str, Any] = dict.fromkeys(frame.bound(event, "srv").register, lambda _: [1] * 4)
    run = frame.run(event, resources=given | dict.fromkeys(registers, np.zeros(recorded.shape)))
    return float((fog.unpack_froxels(*(run[at] for at in registers))[1] == recorded).mean())
