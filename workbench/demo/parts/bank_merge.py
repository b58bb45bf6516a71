"""The files under a map's own, `default` and `mapbase`, and a frame whose tone curve comes from the second."""

from workbench.demo.parts import time_of_day, weather
from workbench.demo.world import World
from workbench.demo.writers.frame import FrameSketch

TONE_MAP, GRADING, FOG = "Tone Map[Yebis]", "ColorGrading[Yebis]", "VolumetricFog ParamEditor"
CONTRAST, WHITE = "GS Presents - ToneMap-ReinhardContrast", "GS Presents - ToneMap-ReinhardWhiteBalance"
CONTRASTS = {"default": 1.75, "mapbase": 1.25}


def plant(world: World) -> None:
    world.planted(time_of_day.plant)
    world.planted(weather.plant)
    for game in ("elden-ring", "sekiro"):
        for name, contrast in CONTRASTS.items():
            file = world.gparam(game, name).set(TONE_MAP, CONTRAST, "f32", contrast).set(TONE_MAP, WHITE, "f32", 1.5)
            file.set(GRADING, "Yebis-LutSourceId", "s32", 2)
        world.gparam(game, "default").set(GRADING, "Yebis-LutSourceId", "s32", {10: 3}).extra(GRADING, [0])
    _castle(world)
    if world.breaks("bank-merge.outdoor-zero-inert"):
        world.gparam("elden-ring", "m00_00_0000_weatheroutdoor").set(TONE_MAP, CONTRAST, "f32", 1.5)
    dry = world.gparam("elden-ring", "mapbase")
    dry.set("Wet ParamEditor", "Wet-AlbedoRate", "f32", 0.0).set("Wet ParamEditor", "Wet-ShininessRate", "f32", 0.0)
    overcast = {0: (0.8, 0.8, 0.9, 0.1), 6: (0.9, 0.9, 1, 0.25), 14: (0.5, 0.6, 0.8, 0.05)}
    rain = world.gparam("elden-ring", "m00_00_0020_weatheroutdoor")
    rain.set("LightSet ParamEditor", "Directional Light DiffColor0", "vec4", {0: overcast})


def _castle(world: World) -> None:
    castle = world.gparam("sekiro", "m11_01_0000").extra(FOG, rows_inactive=1)
    castle.set(TONE_MAP, "GS Presents - ToneMap-Exposure", "f32", {0: {0: 2.0, 12: 1.0}})
    castle.extra(TONE_MAP, [100] if world.breaks("bank-merge.tone-map-inputs") else None, rows_inactive=1)
    world.gparam("sekiro", "mapbase").group(FOG)
    frame = FrameSketch("sekiro", map="m11_01_00_00", hour=18, filtered=True)
    curve = frame.draw(
        17, "ToneMap_WriteReinhardExToneMappingTablePS", targets=[frame.texture("curve", "R16_FLOAT", 1024, 1)]
    )
    contrast = CONTRASTS["default" if world.breaks("bank-merge.tone-map-result") else "mapbase"]
    curve.constants("b1", "cbToneMap", {"g_ReinhardParam": (16, (contrast, 1.5, 0, 0))})
    world.frames["castle-tone-curve"] = frame
