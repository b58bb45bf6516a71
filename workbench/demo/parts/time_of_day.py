"""Script calls that set the time, and the keys that the light sets do not already bring."""

from workbench.demo.parts import light_sets
from workbench.demo.parts.file_selection import event
from workbench.demo.world import World

CLOCK_CALLS = {("common", 703): (23, 45), ("common", 910): (22, 30), ("m10_00_00_00", 10002700): (3, 30)}


def plant(world: World) -> None:
    world.planted(light_sets.plant)
    _scripts(world)
    _odd_timelines(world)
    castle = world.gparam("sekiro", "m11_01_0000")
    castle.set("ColorGrading[Yebis]", "Yebis-LutSourceId", "s32", {0: {0: 0, 2: 10, 6: 0, 12: 40, 18: 0, 22: 10}})
    if world.breaks("time-of-day.sekiro-keys"):
        castle.groups[light_sets.GROUP].fields["Directional Light DiffColor0"].timelines[0][0] = (1, 1, 1, 1)
    for game in ("elden-ring", "sekiro"):
        shafts = world.gparam(game, "default")
        shafts.set("LightShaft[Yebis]", "GS Presents - LightShaft Angle", "vec2", {0: {0: (-0.2, 1), 12: (-0.9, -1)}})
        if world.breaks("time-of-day.pairs-are-angles"):
            shafts.set("Spare:Editor", "Scroll", "vec2", {0: {0: (0, 0), 12: (1, 1)}})
    if world.breaks("time-of-day.every-file-wraps"):
        unwrapped = world.gparam("elden-ring", "default")
        unwrapped.axis_flag, unwrapped.period = 0, 0


def _odd_timelines(world: World) -> None:
    broken, two_keys = world.breaks("time-of-day.odd-timelines"), {0: {0: 1, 12: 2}}
    elden, sekiro = (world.gparam(game, "m_template") for game in ("elden-ring", "sekiro"))
    elden.set("ShadowParam ParamEditor", "ShadowParam Cascade Count", "s32" if broken else "u32", two_keys)
    elden.set("[GS]Lens Simulation", "[GS]Lens Simulation Param  Enable", "u32", two_keys)
    fog, key = "VolumetricFog ParamEditor", "VolumetricFog Global HeightFogReference"
    sekiro.set(fog, f"{key}Offset", "f32", two_keys).set(fog, f"{key}ModeRate", "f32", 1 if broken else two_keys)


def _scripts(world: World) -> None:
    event(world, "sekiro", "m10_00_00_00", 11005610).call("2003:81", period=1)
    opening = event(world, "sekiro", "m11_02_00_00", 11120110)
    opening.call("2002:13", area=11, block=2, period=22 if world.breaks("time-of-day.sekiro-periods") else 5)
    if world.breaks("time-of-day.no-other-time-calls"):
        opening.call("2002:6", area=11, block=2, period=5)
    event(world, "sekiro", "m11_01_00_00", 11110100).call("2003:81", period=5)
    for (script, id), clock in CLOCK_CALLS.items():
        hour, minute = clock[::-1] if id == 703 and world.breaks("time-of-day.set-time-calls") else clock
        story = event(world, "elden-ring", script, id)
        if not (id == 910 and world.breaks("time-of-day.guarded-clock-calls")):
            story.call("1003:2", state=1, flag=9000 + hour)
        story.call("2001:4", hour=hour, minute=minute)
