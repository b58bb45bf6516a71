"""Sekiro's volumetric fog: its settings in a file, its constants and volumes in a frame, and plots.

The pages name neither the constants nor the volumes. The names here follow public notes on the
game's programs, and were not tested on a real frame. One that lacks them is reported as missing.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.frames.passes import outputs, running, view_size
from workbench.models import fog
from workbench.models.stores import steps_apart
from workbench.plots.style import GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame
    from workbench.game import Game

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
    "ambient": "AmbientColor",
    "direct": "DirLightDirectColor",
    "opposite": "DirLightOppositeColor",
}
IN_SCATTERING, SOLVE = "GXVolumetricFog_WriteInScattering*", "GXVolumetricFog_SolveVolumetricFog*"
REPROJECTION, COMPOSITE = "GXVolumetricFog_DirLightShadowReproj*", "GXVolumetricFog_SceneComposite*"
POINT_LIGHT, SPOT_LIGHT = "GXVolumetricFog_*Point*", "GXVolumetricFog_*Spot*"
WORDS = ["fixed density", "distribution", "height density", "far depth", "offset"]
WITH_CAMERA = "GXVolumetricFog*", "GXLightAcc_DDirLight*"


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
    return fog.Constants(constant(frame, "Global")[0], *constant(frame, "g_HeightFogParam")[:2])


def bound_words(frame: Frame) -> dict[str, Any]:
    """`bound_constants`, the far depth, and the offset that the height's last word implies."""
    offset = world_y(frame)[3] - constant(frame, "g_HeightFactor")[3]
    words = *bound_constants(frame), constant(frame, "DepthRangeInfo")[1], offset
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
    log_near, _, log_range, _ = constant(frame, "LogDepthRangeInfo")
    depths = fog.slice_depths(log_near, log_range, shape[0]) - constant(frame, "DepthRangeInfo")[3]
    across, up = constant(frame, "ViewTangent")[:2]
    return fog.froxel_positions(depths, shape[2], shape[1], (across, up)) @ constant(
        frame, "g_HeightFactor"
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
    log_near, _, log_range, _ = constant(frame, "LogDepthRangeInfo", SOLVE)
    thickness = (
        fog.slice_depths(log_near, log_range, len(light), along=0)
        * constant(frame, "PreComputed", SOLVE)[0]
    )
    return fog.solve(
        light, density, thickness, constant(frame, "ExtinctionScale", SOLVE)[:3], **variant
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
    later, view = outputs(frame, "GXFogVolume*"), view_size(frame)
    widths = later.width[(later.register == "o0") & (later.event > starts[-1])]
    return {
        "first events": starts,
        "written grid": grid(frame, IN_SCATTERING),
        "grid": grid(frame, SOLVE),
        "view / 16": tuple(-(-side // 16) for side in view),
        "post-filter": bool(running(frame, "GXVolumetricFog_DirLightShadowPostFilter*")),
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
