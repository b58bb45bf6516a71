"""Light sets for three blocks of Sekiro's castle and for Stormveil, and sun draws that hold them."""

import math
from typing import Any

from workbench.demo.world import World
from workbench.demo.writers import light_table
from workbench.demo.writers.light_table import MEMBERS, Fields, Rows, light_rows, towards, turned

GROUP = "LightSet ParamEditor"
DUSK = (1.0, 200 / 255, 150 / 255)  # as the page prints it, so that the printed sun has something to join to
CASTLE_SUN = {0: (-5, 10), 2: (-15, 30), 4: (-18, 45), 6: (-30, -70), 12: (-70, 110), 18: (-25, 180), 22: (-35, -40)}
STORMVEIL_SUN = {0: (-15, 80), 4: (-50, 20), 8: (-45, -60), 12: (-20, -110), 15: (-40, 150), 21: (-40, 150)}


def plant(world: World) -> None:
    _sekiro(world)
    _elden_ring(world)


def _breaks(world: World, name: str) -> bool:
    return world.breaks(f"light-sets.{name}")


def _radians(keys: dict[Any, tuple[int, int]]) -> dict[float, Any]:
    return {time: tuple(map(math.radians, angles)) for time, angles in keys.items()}


def _store(world: World, game: str, name: str, sets: dict[int, Fields]) -> None:
    for value_id, fields in sets.items():
        for field, keys in fields.items():
            kind = "vec2" if "Angle" in field else "f32" if "Sharpness" in field else "vec4"
            world.gparam(game, name).set(GROUP, f"Directional Light {field}", kind, {value_id: dict(keys)})


def _castle(sun: float, fill: float, dusk: tuple[float, ...] = DUSK) -> dict[str, Any]:
    day = {0: (0, 0, 0, 1), 2: (0.4, 0.5, 0.8, 1), 4: (0.9, 0.6, 0.3, 2), 6: (1, 0.8, 0.7, 2), 12: (0.9, 0.9, 0.8, 3)}
    return {
        "Angle0": _radians(CASTLE_SUN),
        "Angle1": _radians({0: (-70, 60), 12: (-40, -80)}),
        "DiffColor0": day | {18: (*dusk, sun), 22: (0.4, 0.5, 0.8, 1.5)},
        "DiffColor1": {0: (0.4, 0.5, 0.6, 0.1), 18: (0.9, 0.7, 0.6, fill)},
        "SpecColor0": {0: (0, 0, 0, 1), 12: (0.7, 0.7, 0.8, 1), 18: (0.9, 0.8, 0.5, sun * 0.75)},
        "SpecColor1": {0: (0.6, 0.7, 0.8, fill)},
        "Hemi Color Up": {0: (0.2, 0.2, 0.3, 0.5), 18: (0.5695, 0.5294, 0.6078, 0.7)},
        "Hemi Color Down": {0: (0.1, 0.1, 0.1, 0.5), 18: (0.3137, 0.3529, 0.3922, 0.1)},
    }


def _player(fields: dict[str, Any], strength: float) -> dict[str, Any]:
    local = {f"LocalLight {name}": {0: (0.8, 0.9, 1, strength)} for name in ("DiffColor1", "SpecColor1", "SpecColor2")}
    return fields | local | {"Angle1": _radians({0: (-60, 70)}), "LocalLight Angle2": _radians({0: (-12, 40)})}


def _sekiro(world: World) -> None:
    dusk = (1.0, 0.6, 0.35) if _breaks(world, "printed-sun") else DUSK
    blocks = {"m11_00_0000": _castle(2, 0.1, dusk), "m11_01_0000": _castle(1.25, 0.2), "m11_02_0000": _castle(1.5, 0.3)}
    players = {100: _player(_castle(2.5, 0.4), 0.5), 110: _castle(3, 0.5), 120: _player(_castle(3.5, 0.6), 0.25)}
    twin = _castle(2.25 if _breaks(world, "printed-colour") else 2, 0.1, dusk)
    if _breaks(world, "block-twins"):
        twin["Angle1"] = _radians({0: (-60, 60), 12: (-40, -80)})
    if _breaks(world, "unstored-angles"):
        blocks["m11_02_0000"]["LocalLight Angle2"] = {0: (-1.5, 0.25)}
    if _breaks(world, "gate-candidates"):
        _store(world, "sekiro", "m11_01_0700", {0: twin})
    for name, fields in (blocks | {"m11_01_0020": twin}).items():
        _store(world, "sekiro", name, {0: fields, **(players if name.startswith("m11_01") else {})})
    for number, yaw in enumerate((250.0, 35.0)):
        sets = [light_rows(fields, 18) for fields in (*blocks.values(), players[100])]
        turn = 180 - yaw if _breaks(world, "player-vec3") else yaw - 180
        sets[3]["Vec_3"] = turned(sets[3]["Vec_3"], turn)
        # The first frame stays sound, so that each wrong rule meets a check that can still identify the sets.
        if number:
            _spoil_castle(world, sets, blocks["m11_02_0000"])
        frame = _frame(world, "sekiro", f"castle-lights-{number}", "m11_01_00_00", 18, sets, yaw)
        if _breaks(world, "forward-w"):
            sets[1]["Vec_1"] = [lane / math.hypot(*sets[1]["Vec_1"]) for lane in sets[1]["Vec_1"]]
        forward = frame.draw(12, "M[Wall]_Fwd", count=36)
        light_table.bind_lights(forward, "sekiro", light_table.set_bytes("sekiro", sets[1]), declared=1)


def _spoil_castle(world: World, sets: list[Rows], third: Fields) -> None:
    """Each variant changes only the rows that its claim is about, in one set."""
    true, (*rgb, weight) = sets[2], third["DiffColor0"][18]
    colours = ("Col_0", "Col_1", "Spc_0", "Spc_1")
    wrong: dict[str, tuple[int, Rows]] = {
        "colour-transfer": (2, {"Col_0": [*(channel * weight for channel in rgb), weight**2]}),
        "colour-rows": (2, {row: [*true[row][:3], math.sqrt(true[row][3])] for row in colours}),
        "direction-transfer": (2, {row: [-lane for lane in true[row]] for row in ("Vec_0", "Vec_1")}),
        "hemisphere": (2, {"Slope": [-lane for lane in true["Slope"]]}),
        "wrapped-vec1": (2, {"Vec_1": [*towards(third["Angle1"][12]), 0.12]}),
        "shared-directions": (2, {"Vec_2": turned(true["Vec_2"], 90)}),
        "gate-two-sets": (1, {"Spc_1": sets[0]["Spc_1"]}),
        "sekiro-block-sets": (2, {"Spc_1": sets[0]["Spc_1"]}),
        "player-set": (3, {"Spc_1": sets[0]["Spc_1"]}),
    }
    for name, (entry, rows) in wrong.items():
        if _breaks(world, name):
            sets[entry] |= rows


def _stormveil(fill: float) -> dict[str, Any]:
    warm, pale, moon = (1, 0.8, 0.6, 0.3), (1, 1, 0.9, 0.5), (0.6, 0.7, 1, 0.2)
    sun = {0: warm, 4: pale, 8: pale, 12: warm, 15: moon, 21: moon}
    return {
        "Angle0": _radians(STORMVEIL_SUN),
        "Angle1": _radians({0: (-75, 160)}),
        **dict.fromkeys(("DiffColor0", "SpecColor0"), sun),
        **{f"{kind}Color1": {0: (0.7, 0.8, 1, fill)} for kind in ("Diff", "Spec")},
        **{f"LocalLight {kind}Color2": {0: (1, 1, 1, fill - 0.1)} for kind in ("Diff", "Spec")},
        "LocalLight Angle2": _radians({0: (-20, 0)}),
        "Sharpness0": {0: 0.2, 4: 0.3, 15: 0.15},
        "Sharpness1": {0: 0.1},
    }


def _elden_ring(world: World) -> None:
    land, player = _stormveil(0.1), _stormveil(0.25)
    copy = _stormveil(0.15) if _breaks(world, "elden-twins") else land
    _store(world, "elden-ring", "m10_00_0000", {0: land, 100: player, 1000: copy, 1100: player})
    indoors = _stormveil(0.4)
    if not _breaks(world, "elden-candidates"):
        indoors["Angle0"] = _radians({0: (-65 if _breaks(world, "elden-printed-direction") else -30, 0)})
    _store(world, "elden-ring", "m10_00_0100", {0: indoors})
    world.gparam("elden-ring", "m00_00_0000")
    for number, (hour, yaw) in enumerate([(8.12, 80.0), (15.3, 200.0)]):
        time = hour if not number and _breaks(world, "fitted-hour") else hour - 6.5
        fog = towards((-0.5, 2))
        first, last = light_rows(land, time), light_rows(player, time)
        last |= {row: [*turned(towards((pitch, 0)), yaw), 0.1] for row, pitch in (("Vec_1", -1.1), ("Vec_3", -0.1))}
        sets = [first, light_rows({"Angle0": {0: (-0.5, 2)}}, 0), light_rows({}, 0), last]
        if _breaks(world, "elden-sets"):
            last["Spc_1"] = first["Spc_1"]
        if _breaks(world, "sharpness"):
            first["Vec_0"][3], first["Vec_1"][3] = first["Vec_1"][3], first["Vec_0"][3]
        if _breaks(world, "elden-unmatched"):
            last["Vec_3"] = turned(light_rows(player, time)["Vec_3"], yaw)
        if _breaks(world, "fog-light"):
            fog = [-lane for lane in fog]
        frame = _frame(world, "elden-ring", f"stormveil-lights-{number}", "m10_00_00_00", hour, sets, yaw)
        frame.events[0].constants("b8", "cbSceneParam", {"SC_VolumeFogLightDir": (1200, fog)})


def _frame(world: World, game: str, name: str, map: str, hour: float, sets: list[Rows], yaw: float) -> Any:
    table = light_table.table_bytes(game, sets, world.random(name)) + bytes(16 * _breaks(world, "table-size"))
    order = MEMBERS[::-1] if _breaks(world, "set-layout") else MEMBERS
    world.frames[name] = light_table.sun_frame(game, map, hour, table, yaw, order)
    return world.frames[name]
