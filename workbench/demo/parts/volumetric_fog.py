"""Fog settings for both games, and a small frame of the castle's fog at 18:00, worked out froxel by froxel."""

import math
import struct
from itertools import product
from typing import Any

import numpy as np

from workbench.demo.parts import frame_passes
from workbench.demo.programs import compiled
from workbench.demo.world import World
from workbench.demo.writers.frame import FrameSketch

GROUP = "VolumetricFog ParamEditor"
COLUMNS, ROWS, SLICES = 16, 8, 8
NEAR, FAR, NEAR_OFFSET, TANGENTS, EXTINCTION = 0.25, 240.0, 1.0, (0.8, 0.45), (1.0, 1.125, 1.25)
FIXED, DISTRIBUTION, DENSITY_SCALE, OFFSET = 0.002, 0.06, 0.03, -40.0
COLOURS = {
    "SkyLight SkyColor": ("AmbientColor", 192, (60, 80, 110), 1.0),
    "DirLight DirectColor": ("DirLightDirectColor", 256, (250, 190, 130), 0.5),
    "DirLight OppositeColor": ("DirLightOppositeColor", 272, (200, 170, 140), 0.25),
}
# The view's axes and its position, in the world. It looks down by 16 degrees.
INVERSE_VIEW = [[1.0, 0.0, 0.0, 0.0], [0.0, 0.96, 0.28, 0.0], [0.0, -0.28, 0.96, 0.0], [12.0, -6.0, 30.0, 1.0]]


def plant(world: World) -> None:
    def breaks(name: str) -> bool:
        return world.breaks(f"volumetric-fog.{name}")

    fields: dict[str, Any] = {
        "GameScale": 1.0,
        "NearDepth": NEAR,
        "FarDepth": {0: {0: 150.0, 12: 400.0, 18: FAR}},
        "Global FixedDensity": {0: {0: 0.008, 12: 0.001, 18: FIXED}},
        "Global HeightFogDistribution": {0: {0: 0.15, 12: 0.03, 18: DISTRIBUTION}},
        "Global HeightFogOffset": {0: {0: -20.0, 12: -70.0, 18: OFFSET}},
        "Global HeightFogDensity Scale": {0: {0: 0.05, 12: 0.02, 18: DENSITY_SCALE}},
        "Global ScatteringG": 0.5,
    }
    if breaks("group-fields"):
        del fields["Global ScatteringG"]
    for game, name in (("sekiro", "m11_01_0000"), ("sekiro", "mapbase"), ("elden-ring", "m10_00_0000")):
        for field, keys in fields.items():
            value = keys[0][12] if name != "m11_01_0000" and isinstance(keys, dict) else keys
            world.gparam(game, name).set(GROUP, f"VolumetricFog {field}", "f32", value)
        for field, (*_, rgb, w) in COLOURS.items():
            stored = [byte / 255 for byte in rgb]
            world.gparam(game, name).set(GROUP, f"VolumetricFog {field}", "vec4", (*stored, w))
    world.frames["castle-fog"] = frame = _frame(breaks)
    for step in ("WriteInScatteringPreShadowed", "SolveVolumetricFog"):
        frame.find(f"*_{step}")[0].bytecode["cs"] = compiled(world, "sekiro_fog", step)
    for whole in world.planted(frame_passes.plant).values() if breaks("grids") else ():
        whole.find("*_SolveVolumetricFog")[0].order = whole.find("*_WriteInScattering*")[0].order - 0.5


def _frame(breaks: Any) -> FrameSketch:
    frame = FrameSketch("sekiro", map="m11_01_00_00", hour=18, label="fog", filtered=True)
    height_density = DENSITY_SCALE / (1 if breaks("constants-at-gate") else 2)
    row = [axis[1] - OFFSET * axis[3] for axis in INVERSE_VIEW]
    start, span = math.log2(NEAR + NEAR_OFFSET), math.log2((FAR + NEAR_OFFSET) / (NEAR + NEAR_OFFSET))
    constants: dict[str, tuple[int, Any]] = {
        "VolumeSize": (0, np.array([COLUMNS, ROWS, SLICES, 0], "u4")),
        "DepthRangeInfo": (32, (NEAR, FAR, FAR - NEAR, NEAR_OFFSET)),
        "LogDepthRangeInfo": (48, (start, NEAR_OFFSET, span, 1 / span)),
        "PreComputed": (64, (2 ** (span / SLICES) - 1, 0, 0, 0)),
        "ViewTangent": (144, TANGENTS),
        "g_HeightFactor": (160, row),
        "Global": (176, (FIXED, 0.5, 0, 0)),
        "g_HeightFogParam": (208, (DISTRIBUTION, height_density, 0, 0)),
        "ExtinctionScale": (560, EXTINCTION),
        "EnableAnalyticalFog": (584, 0),
    }
    for name, offset, rgb, w in COLOURS.values():
        constants[name] = offset, [(byte / 255) ** (2 if breaks("colours") else 2.2) * w for byte in rgb]

    halves, solved = np.zeros((SLICES, ROWS, COLUMNS, 4), "<f2"), np.zeros((SLICES + 2, ROWS, COLUMNS, 4), "<f2")
    narrowed = float if breaks("solve-emulation") else _half  # numpy rounds to nearest as it stores
    for y, x in product(range(ROWS), range(COLUMNS)):
        depth, total = 0.0, [0.0, 0.0, 0.0]
        for z in range(SLICES):
            distance = 2 ** (start + span * (z + 0.5) / SLICES) - NEAR_OFFSET
            h = DISTRIBUTION * (distance * ((1 - (2 * y + 1) / ROWS) * TANGENTS[1] * row[1] + row[2]) + row[3])
            profile = math.exp(-abs(h)) if h >= 0 or breaks("density") else 2 - math.exp(h)
            density = _half(FIXED + height_density * profile)
            light = [_half(density * tint * (1 + x) / COLUMNS) for tint in (1.0, 0.7, 0.4)]
            halves[z, y, x] = density, light[2], light[1], light[0]
            length = 2 ** (start + span * (z + 1) / SLICES) - 2 ** (start + span * z / SLICES)
            for channel, rate in enumerate(EXTINCTION):
                total[channel] += light[channel] * length * math.exp(-rate * (depth + density * length / 2))
            depth += density * length
            solved[z, y, x] = [*map(narrowed, total), narrowed(math.exp(-depth))]
    solved[-2] = solved[-4 if breaks("solve-end-slice") else -3]
    solved[-1, ..., 3] = not breaks("solve-layout")

    write = frame.dispatch(11, "GXVolumetricFog_WriteInScatteringPreShadowed", (COLUMNS // 8, ROWS // 8, SLICES))
    solve = frame.dispatch(11, "GXVolumetricFog_SolveVolumetricFog", (COLUMNS // 8, ROWS // 8, 1))
    for slot, name in enumerate(("rwLocalDensityAcc", "rwLocalLightRGAcc")):
        volume, words = frame.texture(name, "R32_UINT", COLUMNS, ROWS, SLICES), halves.view("<u4")[..., slot]
        write.bind(f"u{slot + 1}", volume, name, after=words)
        solve.bind(f"u{slot + 1}", volume, name, before=words)
    result = frame.texture("fog", "R16G16B16A16_FLOAT", COLUMNS, ROWS, SLICES + 2)
    solve.bind("u0", result, after=solved)
    for event in (write, solve):
        event.constants("b0", "CB_SHADER_COMMON_PARAM", constants)
    composite = frame.draw(11, "GXVolumetricFog_SceneComposite", reads={"t0": result})
    composite.constants("b8", "cbSceneParam", {"FC_MatrixInvView": (128, INVERSE_VIEW)}, size=2016)
    return frame


def _half(value: float) -> float:
    """The largest half float that is not above a positive value."""
    (bits,) = struct.unpack("<H", struct.pack("<e", value))
    (nearest,) = struct.unpack("<e", struct.pack("<H", bits))
    return nearest if nearest <= value else struct.unpack("<e", struct.pack("<H", bits - 1))[0]
