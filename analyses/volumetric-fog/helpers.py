"""Sekiro's volumetric fog: its settings in a draw-parameter file, and its constants and volumes in a frame.

The pages name neither the constants nor the volumes. The names here follow public notes on the game's programs and
have met no real frame: a frame that lacks them is reported as missing them.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.models import fog

if TYPE_CHECKING:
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
COLOURS = {"ambient": "AmbientColor", "direct": "DirLightDirectColor", "opposite": "DirLightOppositeColor"}
IN_SCATTERING, SOLVE = "GXVolumetricFog_WriteInScattering*", "GXVolumetricFog_SolveVolumetricFog*"
WITH_CAMERA = "GXVolumetricFog*", "GXLightAcc_DDirLight*"


@remembered
def settings(game: Game, file: str, hour: float) -> dict[str, Any]:
    """Value ID 0 of one file at an hour, by the names of `FIELDS`, as f32. A field that it does not store is NaN."""
    values = game.gparam_at([hour], file, GROUP, value_id=0, height_offset=0)
    lanes = dict(zip(values.field, values[list("xyzw")].to_numpy(np.float32), strict=True))
    found = {name: lanes.get(key, np.full(4, np.nan, np.float32)) for name, key in FIELDS.items()}
    return {name: value if name in COLOURS else value[0] for name, value in found.items()}


def predicted(stored: dict[str, Any], **variant: Any) -> fog.Constants:
    """The constants that `settings` give. Keywords choose a rival of `fog.constants`."""
    fields = "fixed_density", "distribution", "density_scale", "game_scale"
    return fog.constants(*(stored[name] for name in fields), **variant)


def constant(frame: Frame, name: str, program: str = IN_SCATTERING) -> np.ndarray:
    return np.ravel(frame.value(frame.first(program), name))


def bound_constants(frame: Frame) -> fog.Constants:
    return fog.Constants(constant(frame, "Global")[0], *constant(frame, "g_HeightFogParam")[:2])


def world_y(frame: Frame) -> np.ndarray:
    """The row of the camera's inverse view matrix that gives world y, on whichever side the programs multiply."""
    for program in WITH_CAMERA:
        with suppress(MissingInput):
            matrix = frame.constant("FC_MatrixInvView", program).values[0]
            return matrix[1] if matrix.shape == (3, 4) or matrix[:3, 3:].any() else matrix[:, 1]
    raise MissingInput(f"frame {frame.name} lacks the camera's FC_MatrixInvView: export the sun's draw too", "frames")


@remembered
def volumes(frame: Frame, program: str) -> pd.DataFrame:
    """The volumes that a program's first dispatch binds. Density comes first, if a name says which that is."""
    bound = pd.concat(frame.bound(frame.first(program), role) for role in ("srv", "uav")).query("dimension == '3d'")
    order = np.argsort(~bound.name.str.contains("density", case=False).to_numpy(bool), kind="stable")
    return bound.iloc[order][["register", "role", "resource", "format", "width", "height", "depth"]]


def packed(frame: Frame, program: str, when: Any, *, swapped: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The light and the density in a program's two R32_UINT volumes."""
    registers = volumes(frame, program).query("format == 'R32_UINT'").register
    if len(registers) != 2:
        raise MissingInput(f"{program.strip('*')} of frame {frame.name} does not bind two packed volumes", "frames")
    first, second = (frame.words(frame.first(program), register, when) for register in registers)
    return fog.unpack_froxels(first, second, swapped=swapped)


def heights(frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
    """How far each froxel's centre is above the fog's offset, in metres."""
    log_near, _, log_range, _ = constant(frame, "LogDepthRangeInfo")
    depths = fog.slice_depths(log_near, log_range, shape[0]) - constant(frame, "DepthRangeInfo")[3]
    across, up = constant(frame, "ViewTangent")[:2]
    return fog.froxel_positions(depths, shape[2], shape[1], (across, up)) @ constant(frame, "g_HeightFactor")


def solved(frame: Frame) -> np.ndarray:
    """What the solve wrote, in a frame without analytical fog."""
    written = volumes(frame, SOLVE).query("role == 'uav' and format == 'R16G16B16A16_FLOAT'").register
    if constant(frame, "EnableAnalyticalFog", SOLVE)[0] or len(written) != 1:
        raise MissingInput(f"frame {frame.name} does not solve one RGBA16F volume with analytical fog off", "frames")
    return frame.texture(frame.first(SOLVE), written.iloc[0]).to_numpy()


def emulated_solve(frame: Frame, *, swapped: bool = False, **variant: Any) -> np.ndarray:
    """`fog.solve` on the recorded inputs. Keywords choose a variant."""
    light, density = packed(frame, SOLVE, "before", swapped=swapped)
    log_near, _, log_range, _ = constant(frame, "LogDepthRangeInfo", SOLVE)
    thickness = fog.slice_depths(log_near, log_range, len(light), along=0) * constant(frame, "PreComputed", SOLVE)[0]
    return fog.solve(light, density, thickness, constant(frame, "ExtinctionScale", SOLVE)[:3], **variant)
