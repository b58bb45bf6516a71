"""The exposure meter over consecutive frames, the tone-map fields behind it, and the switch for blending states."""

import math

import numpy as np

from workbench.demo.parts import stormveil
from workbench.demo.world import World
from workbench.demo.writers.frame import FrameSketch
from workbench.demo.writers.param import RegulationDocument

GROUP, PREFIX = "Tone Map[Yebis]", "GS Presents - ToneMap-"
EXPOSURE = {0: 3.75, 4: 3.25, 8: 3.0, 12: 4.25, 21: 4.0}  # stops, by time on the file's axis
ADAPTION_MIN, ADAPTION_MAX = -0.75, 0.5
HOUR, AXIS_OFFSET = 8.5, 6.5
FRAMES, LAG = 8, 4


def plant(world: World) -> None:
    world.planted(stormveil.plant)
    _plant_files(world)
    readings = [19.2]  # the camera has just turned from a dark wall to the sky
    while len(readings) < FRAMES + LAG:
        readings.append(readings[-1] + (20.9 - readings[-1]) * (1 - 10**-0.1))
    for number in range(FRAMES):
        about = {"map": stormveil.MAP, "session": "meter", "sequence": number, "label": "exposure meter"}
        frame = world.frames[f"stormveil-meter-{number}"] = FrameSketch("elden-ring", filtered=True, **about)
        lag = 2 if world.breaks("exposure-ratio.scale-formula") else LAG
        _meter(world, frame, readings[number + LAG])
        _tone_map(world, frame, _scale(readings[number + LAG - lag]))
    frame = world.frames["ashina-meter"] = FrameSketch("sekiro", label="exposure meter", filtered=True)
    _meter(world, frame, 20.0)
    _tone_map(world, frame, 1.0)


def _plant_files(world: World) -> None:
    file = world.gparam("elden-ring", "m10_00_0000").group("EnvironmentConfig ParamEditor")
    file.set(GROUP, PREFIX + "Exposure", "f32", {0: EXPOSURE})
    file.set(GROUP, PREFIX + "AutoExposure Adaption Min", "f32", ADAPTION_MIN)
    file.set(GROUP, PREFIX + "AutoExposure Adaption Max", "f32", ADAPTION_MAX)
    if world.breaks("exposure-ratio.no-schedule-in-files"):
        file.set("Env Map:Editor", "EnvMapId", "s32", {0: {0: 5, 4: 6}})
    maps = world.document("elden-ring", "/regulation.bin", RegulationDocument).param("MapDefaultInfoParam")
    for row in (10000000, 10010000):
        maps.set(row, IsEnableBlendTimezoneEnvmap=int(not world.breaks("exposure-ratio.blend-flag")))


def _scale(reading: float) -> float:
    exposure = EXPOSURE[0] + (EXPOSURE[4] - EXPOSURE[0]) * (HOUR - AXIS_OFFSET) / 4
    x = reading - 20
    limit = ADAPTION_MAX if x > 0 else ADAPTION_MIN
    return 2 ** (exposure - limit * (1 - math.exp(-x / limit)))


def _meter(world: World, frame: FrameSketch, reading: float) -> None:
    source = frame.texture("scene", "R11G11B10_FLOAT", 256, 144)
    if frame.game == "elden-ring":
        half = frame.texture("half scene", "R11G11B10_FLOAT", 128, 72)
        frame.draw(16, "ToneMap_DownSample2x2PS", targets=[half], reads={"t0": source})
        source = half
    for side in (64, 8 if world.breaks("exposure-ratio.meter-chain") else 16, 4, 1):
        level = frame.texture(f"luminance {side}", "R32G32_FLOAT", side, side)
        program = "ToneMap_ColorToLuminancePS" if side == 64 else "ToneMap_ScaleLuminancePS"
        frame.draw(16, program, targets=[level], reads={"t0": source})
        source = level
    adapted, earlier = (frame.texture(name, "R32G32_FLOAT", 1, 1) for name in ("adapted", "adapted earlier"))
    history = source if world.breaks("exposure-ratio.adaptation-history") else earlier
    draw = frame.draw(16, "ToneMap_AdaptedLuminancePS", targets=[adapted], reads={"t0": source, "t4": history})
    draw.readback("o0", after=np.array([[[reading, 0.0]]]))


def _tone_map(world: World, frame: FrameSketch, scale: float) -> None:
    scene = {"SC_PreExposure": (1160, 2.0 if world.breaks("exposure-ratio.pre-exposure-one") else 1.0)}
    scene["SC_InvPreExposure"] = (1164, 1.0)
    draw = frame.draw(
        19, "ToneMap_TabledToneMapLUTPS", targets=[frame.texture("picture", "R10G10B10A2_UNORM", 256, 144)]
    )
    if frame.game == "sekiro":
        scene = {name: (offset - 160, value) for name, (offset, value) in scene.items()}
    else:
        exposure = 1 / scale if world.breaks("exposure-ratio.scale-is-scene-exposure") else scale
        inverse = exposure if world.breaks("exposure-ratio.scene-exposure-pair") else 1 / exposure
        scene |= {"SC_SceneExposure": (1152, exposure), "SC_InvSceneExposure": (1156, inverse)}
        draw.constants("b0", "cbToneMap", {"g_ToneMapSceneLumScale": (48, scale)})
        draw.constants("b9", "cbPerFrame", {"FC_TimeOfDay": (436, HOUR)}, size=448)
    draw.constants("b8", "cbSceneParam", scene, size=2016 if frame.game == "elden-ring" else 0)
