"""A draw-parameter file with every type of value, in each game."""

import struct

from workbench.base.games import GAMES
from workbench.demo.world import World
from workbench.demo.writers.gparam import Gparam

GROUP = "Samples:Editor"
SAMPLES = {
    "s8": -3, "s16": -300, "s32": -70000, "s64": -(2**40), "u8": 200, "u16": 60000, "u32": 70000, "u64": 2**40,
    "f32": 0.5, "f64": 0.25, "bool": True, "vec2": (1, 2), "vec3": (1, 2, 3), "vec4": (1, 2, 3, 4), "rgba": (9,) * 4,
}  # fmt: skip
VALUE_IDS = range(0, 80, 10)  # enough values that padding cannot hide a wrong size
FIELD_TYPE, FIELD_COUNT = 8, 9  # offsets in a field's record


def plant(world: World) -> None:
    for game in GAMES:
        world.files[game, "/param/drawparam/mdlvw_samples.gparam.dcx"] = _samples(world)
    world.gparam("elden-ring", "m60_00_0000")
    world.gparam("elden-ring", "m10_00_0000").offset = 4.5 if world.breaks("gparam-format.axis-offset-word") else 6.5
    for name in ("m11_01_0000", "m11_01_0020"):
        world.gparam("sekiro", name)
    dungeon = world.gparam("sekiro", "m13_00_0000")
    dungeon.set("LightSet ParamEditor", "Directional Enable LocalLight2", "bool", {0: False, 110: True})
    light_set = 110
    if world.breaks("gparam-format.light-set-ids"):
        light_set = 300
        world.gparam("sekiro", "m13_00_0300")
    world.layout("sekiro", "m13_00_00_00").add_collision("h002000", light_set=light_set)


def _samples(world: World) -> bytes:
    file = Gparam(version=3 if world.breaks("gparam-format.version-and-names") else 5)
    file.byte_0c = int(world.breaks("gparam-format.header"))
    for kind, value in reversed(SAMPLES.items()):
        file.set(GROUP, f"Sample {kind}", kind, dict.fromkeys(VALUE_IDS, value))
    file.extra(GROUP, force_id_0=world.breaks("gparam-format.extra-byte-13"))
    file.set("Spare:Editor", "Level", "f32", {0: 1.0, 5: 2.0})
    data = bytearray(file.to_bytes())
    if world.breaks("gparam-format.records"):
        data[_field_record(data, "u8") + FIELD_COUNT] -= 1  # a value ID is left over; the value passes for padding
    if world.breaks("gparam-format.value-types"):
        data[_field_record(data, "f64") + FIELD_TYPE] = 9  # an f32 of eight bytes
    if world.breaks("gparam-format.rare-value-types"):
        data[_field_record(data, "s64") + FIELD_TYPE] = 2  # an s16 of eight bytes
    if world.breaks("gparam-format.extra-record-layout"):
        data[struct.unpack_from("<I", data, 0x38)[0] + 4] -= 1  # the first record leaves a listed ID over
    if world.breaks("gparam-format.extra-record-kind"):
        data[0x34] = 1  # one record in the room of two
    return bytes(data)


def _field_record(data: bytearray, kind: str) -> int:
    return data.index(f"Sample {kind}\0".encode("utf-16-le")) - 12
