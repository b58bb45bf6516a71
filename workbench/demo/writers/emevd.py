"""Writes event scripts. Arguments are spelled here, apart from the reader's, so that a mistake in either shows."""

import struct
from dataclasses import dataclass, field

_HEADER_SIZE = 0x90
_CUTSCENE_WARP = "iIiBBiB", "cutscene playback point area block player period"
_CHANGES = "changes_weather weather lifespan changes_time hour minute second"
_SPAN = "first_hour first_minute first_second last_hour last_minute last_second"
ARGUMENTS = {  # `struct`'s codes, and the names
    "0:0": ("bBb", "condition state tested"),
    "1:4": ("bBBB", "condition hour minute second"),
    "1:5": ("bBBBBBB", f"condition {_SPAN}"),
    "3:0": ("bBBI", "condition state flag_kind flag"),
    "3:1": ("bBBII", "condition test flag_kind first_flag last_flag"),
    "3:8": ("bBBB", "condition inside area block"),
    "3:31": ("bbff", "condition weather start_delay end_delay"),
    "3:37": ("biB", "condition lot state"),
    "12:4": ("b", "condition"),
    "1000:1": ("BBb", "skip state tested"),
    "1000:2": ("BBb", "restart state tested"),
    "1000:3": ("B", "skip"),
    "1000:4": ("B", "restart"),
    "1000:101": ("BBb", "label state tested"),
    "1000:103": ("B", "label"),
    "1001:5": ("BBBBBB", _SPAN),
    "1003:1": ("BBBI", "skip state flag_kind flag"),
    "1003:2": ("BBBI", "restart state flag_kind flag"),
    "1003:101": ("BBBI", "label state flag_kind flag"),
    **{f"1014:{label}": ("", "") for label in range(21)},
    "2001:4": ("BBBBBBfff", "hour minute second fade wait show_clock clock_delay clock_seconds clock_end_delay"),
    "2001:5": ("B", "state"),
    "2002:6": _CUTSCENE_WARP,
    "2002:10": ("iIIBbfBBBB", f"cutscene playback player {_CHANGES}"),
    "2002:12": ("iIIiIiBBbfBBBB", f"cutscene playback point map player unknown_20 unknown_24 {_CHANGES}"),
    "2002:13": (f"{_CUTSCENE_WARP[0]}b", f"{_CUTSCENE_WARP[1]} state"),
    "2003:2": ("IB", "flag state"),
    "2003:18": ("iiBBBBf", "entity animation loop wait skip_transition unknown_11 unknown_12"),
    "2003:66": ("BIB", "flag_kind flag state"),
    "2003:68": ("bfB", "weather lifespan immediately"),
    "2003:80": ("B", "environment"),
    "2003:81": ("Bf", "period seconds"),
    "2003:88": ("IIBf", "area block sub_id seconds"),
    "2012:1": ("IB", "entity state"),
    "2012:11": ("if", "sub_id seconds"),
    "2012:12": ("f", "seconds"),
}


@dataclass(frozen=True)
class Parameter:
    """In place of an argument: take it from the event's parameters, at this byte."""

    offset: int


@dataclass
class EventDocument:
    game: str
    instructions: list[tuple[int, int, bytes]] = field(default_factory=list)
    bindings: list[tuple[int, int, int, int]] = field(default_factory=list)

    def call(self, instruction: str, **arguments: float | Parameter) -> None:
        """Add a known instruction, such as `call("2001:4", hour=23)`. Arguments that are left out are 0."""
        codes, names = ARGUMENTS[instruction]
        if unknown := set(arguments) - set(names.split()):
            raise ValueError(f"{instruction} has no argument {min(unknown)}")
        self.add(instruction, codes, *(arguments.get(name, 0) for name in names.split()))

    def add(self, instruction: str, codes: str = "", *values: float | Parameter) -> None:
        """Add any instruction, with one of `struct`'s codes for each value."""
        data = b""
        for code, value in zip(codes, values, strict=True):
            size = struct.calcsize(code)
            data += bytes(-len(data) % size)
            if isinstance(value, Parameter):
                self.bindings.append((len(self.instructions), len(data), value.offset, size))
            data += struct.pack(f"<{code}", 0 if isinstance(value, Parameter) else value)
        bank, index = map(int, instruction.split(":"))
        self.instructions.append((bank, index, data + bytes(-len(data) % 4)))

    def start(self, event: int, *parameters: float | Parameter, linked: bool = False) -> None:
        """Start an event of this script, or with `linked` one of `common_func`. Each parameter takes four bytes."""
        slot = () if linked and self.game == "sekiro" else (0,)
        values = parameters or (0,)
        codes = "i" * len(slot) + "I" + "".join("f" if isinstance(value, float) else "i" for value in values)
        self.add("2000:6" if linked else "2000:0", codes, *slot, event, *values)


@dataclass
class ScriptDocument:
    game: str
    events: dict[int, EventDocument] = field(default_factory=dict)

    def event(self, id: int) -> EventDocument:
        """The event with this id, made on first use."""
        return self.events.setdefault(id, EventDocument(self.game))

    def to_bytes(self) -> bytes:
        events, instructions, arguments, bindings = (bytearray() for _ in range(4))
        for id, event in self.events.items():
            runs = len(event.instructions), len(instructions), len(event.bindings), len(bindings)
            events += struct.pack("<5q8x", id, *runs)
            for bank, index, data in event.instructions:
                instructions += struct.pack("<2i3q", bank, index, len(data), len(arguments) if data else -1, -1)
                arguments += data
            for binding in event.bindings:
                bindings += struct.pack("<3qi4x", *binding)
        link = "N:\\data\\Param\\event\\common_func.emevd\0".encode("utf-16-le")
        sections: list[bytes | bytearray] = [events, instructions, arguments, bindings, bytes(8), link]
        at = [_HEADER_SIZE + sum(map(len, sections[:count])) for count in range(len(sections) + 1)]
        header = struct.pack(
            "<4s4B2I16q",
            *(b"EVD", 0, 0xFF, 1, 0xFF, 0xCD, at[6]),
            *(len(self.events), at[0], len(instructions) // 32, at[1], 0, at[2], 0, at[2]),
            *(len(bindings) // 32, at[3], 1, at[4], len(arguments), at[2], len(link), at[5]),
        )
        return b"".join([header, *sections])
