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


def plant(world: World) -> None:
    for game in GAMES:
        file = Gparam(version=3 if world.breaks("gparam-format.version-and-names") else 5)
        file.byte_0c = int(world.breaks("gparam-format.header"))
        for kind, value in reversed(SAMPLES.items()):
            file.set(GROUP, f"Sample {kind}", kind, dict.fromkeys((0, 100, 110), value))
        file.extra(GROUP, force_id_0=world.breaks("gparam-format.extra-flags-census"))
        file.set("Spare:Editor", "Level", "f32", {0: 1.0, 5: 2.0})
        data = bytearray(file.to_bytes())
        if world.breaks("gparam-format.records", "gparam-format.value-types"):
            _lower_count(data, table_word=0x24, count_at=9)
        if world.breaks("gparam-format.extra-record-layout"):
            _lower_count(data, table_word=0x38, count_at=4)
        if world.breaks("gparam-format.extra-record-kind"):
            data[0x34] = 1  # one record in the room of two
        world.files[game, "/param/drawparam/mdlvw_samples.gparam.dcx"] = bytes(data)
    world.gparam("elden-ring", "m60_00_0000")
    world.gparam("elden-ring", "m10_00_0000").offset = 4.5 if world.breaks("gparam-format.axis-offset-word") else 6.5
    for name in ("m11_01_0000", "m11_01_0020"):
        world.gparam("sekiro", name)


def _lower_count(data: bytearray, table_word: int, count_at: int) -> None:
    """The first record of a table then leaves bytes unaccounted for."""
    data[struct.unpack_from("<I", data, table_word)[0] + count_at] = 0
