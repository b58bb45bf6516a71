"""Writes event scripts."""

import struct
from dataclasses import dataclass, field

from workbench.formats.emevd_signatures import SIGNATURES

_HEADER_SIZE = 0x90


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
        known = SIGNATURES[self.game][instruction].arguments
        if unknown := set(arguments) - {argument.name for argument in known}:
            raise ValueError(f"{instruction} has no argument {min(unknown)}")
        self.add(instruction, "".join(one.code for one in known), *(arguments.get(one.name, 0) for one in known))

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
