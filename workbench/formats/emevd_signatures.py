"""The arguments of the instructions that the claims read. Their meanings are the community's (DarkScript3).

Each argument is `name:code`, with `struct`'s codes, and is aligned to its own size.

| Argument | Values |
|---|---|
| `condition`, `tested` | A condition group: 0 is the main one (the event waits), above 0 all must hold, below 0 any |
| `state` | 0 off or false, 1 on or true; of one flag, also 2 for "changed" |
| `test` | Of a range of flags: 0 all on, 1 all off, 2 not all off, 3 not all on |
| `flag_kind` | 0 a flag, 1 an event id, 2 an event id plus its slot |
| `restart` | 0 ends the event, 1 starts it again |
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.errors import UnsupportedFormat

LABELS = 21  # instruction 1014:N marks label N


@dataclass(frozen=True)
class Argument:
    name: str
    code: str
    offset: int

    @property
    def end(self) -> int:
        return self.offset + struct.calcsize(self.code)


@dataclass(frozen=True)
class Signature:
    name: str
    arguments: tuple[Argument, ...]

    @property
    def size(self) -> int:
        """Arguments are stored in whole words."""
        return -(-self.arguments[-1].end // 4) * 4 if self.arguments else 0

    def decode(self, data: Sequence[int | None]) -> dict[str, float | None]:
        """The arguments by name. One with an unknown byte, given as None, is None."""
        if len(data) != self.size:
            raise UnsupportedFormat(f"expected {self.size} bytes of arguments for {self.name}, found {len(data)}")
        values: dict[str, float | None] = {}
        for argument in self.arguments:
            known = bytes(byte for byte in data[argument.offset : argument.end] if byte is not None)
            whole = len(known) == argument.end - argument.offset
            values[argument.name] = struct.unpack(f"<{argument.code}", known)[0] if whole else None
        return values


def _signature(text: str) -> Signature:
    name, *declarations = text.split()
    arguments: list[Argument] = []
    for declaration in declarations:
        label, code = declaration.split(":")
        end = arguments[-1].end if arguments else 0
        arguments.append(Argument(label, code, end + -end % struct.calcsize(code)))
    return Signature(name, tuple(arguments))


_GROUP = "state:B tested:b"
_FLAG = "state:B flag_kind:B flag:I"
_FLAGS = "test:B flag_kind:B first_flag:I last_flag:I"
_CLOCK = "hour:B minute:B second:B"
_SPAN = "first_hour:B first_minute:B first_second:B last_hour:B last_minute:B last_second:B"
_WARP = "cutscene:i playback:I point:i area:B block:B player:i period:B"
_WEATHER_AND_TIME = f"changes_weather:B weather:b lifespan:f changes_time:B {_CLOCK}"

_SHARED = {
    "0:0": f"if_condition condition:b {_GROUP}",
    "3:0": f"if_flag condition:b {_FLAG}",
    "3:1": f"if_flags condition:b {_FLAGS}",
    "1000:1": f"skip_if_condition skip:B {_GROUP}",
    "1000:2": f"end_if_condition restart:B {_GROUP}",
    "1000:3": "skip skip:B",
    "1000:4": "end restart:B",
    "1000:101": f"goto_if_condition label:B {_GROUP}",
    "1000:103": "goto label:B",
    "1003:1": f"skip_if_flag skip:B {_FLAG}",
    "1003:2": f"end_if_flag restart:B {_FLAG}",
    "1003:101": f"goto_if_flag label:B {_FLAG}",
    "2012:1": "enable_parts entity:I state:B",
    **{f"1014:{label}": "label" for label in range(LABELS)},
}
_OWN = {
    "sekiro": {
        "3:8": "if_in_map condition:b inside:B area:B block:B",
        "12:4": "if_map_changed condition:b",
        "2002:6": f"cutscene_with_period {_WARP}",
        "2002:13": f"cutscene_with_lighting {_WARP} state:b",
        "2003:2": "set_flag flag:I state:B",
        "2003:18": "play_animation entity:i animation:i loop:B wait:B skip_transition:B unknown_11:B unknown_12:f",
        "2003:80": "set_environment environment:B",
        "2003:81": "set_lighting period:B seconds:f",
        "2003:88": "set_gparam_sub_id area:I block:I sub_id:B seconds:f",
    },
    "elden-ring": {
        "1:4": f"if_time condition:b {_CLOCK}",
        "1:5": f"if_time_between condition:b {_SPAN}",
        "3:31": "if_weather condition:b weather:b start_delay:f end_delay:f",
        "3:37": "if_weather_lot condition:b lot:i state:B",
        "1001:5": f"wait_for_time {_SPAN}",
        "2001:4": f"set_time {_CLOCK} fade:B wait:B show_clock:B clock_delay:f clock_seconds:f clock_end_delay:f",
        "2001:5": "freeze_time state:B",
        "2002:10": f"cutscene_with_weather cutscene:i playback:I player:I {_WEATHER_AND_TIME}",
        "2002:12": "cutscene_warp_with_weather cutscene:i playback:I point:I map:i player:I unknown_20:i unknown_24:B "
        + _WEATHER_AND_TIME,
        "2003:66": "set_flag flag_kind:B flag:I state:B",
        "2003:68": "change_weather weather:b lifespan:f immediately:B",
        "2012:11": "activate_gparam_override sub_id:i seconds:f",
        "2012:12": "deactivate_gparam_override seconds:f",
    },
}
SIGNATURES = {game: {key: _signature(text) for key, text in (_SHARED | own).items()} for game, own in _OWN.items()}
