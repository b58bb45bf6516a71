"""EMEVD: an event script, in the 64-bit layout that Sekiro and Elden Ring share."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAX_LINKED_SCRIPTS = 64
MAX_ARGUMENT_BYTES = 1024  # of one instruction; the games' longest takes 288
_EVENT = np.dtype([(name, "<i8") for name in ("id", "count", "start", "bound", "bound_start", "on_rest")])
_INSTRUCTION = np.dtype([("bank", "<i4"), ("index", "<i4"), ("size", "<i8"), ("start", "<i8"), ("layer", "<i8")])
_BINDING = np.dtype([("position", "<i8"), ("target", "<i8"), ("source", "<i8"), ("size", "<i4"), ("", "V4")])


class Binding(NamedTuple):
    """When the event starts, `size` bytes of its parameters at `source` replace the argument bytes at `target`."""

    target: int
    source: int
    size: int


@dataclass(frozen=True, eq=False)
class Bindings(Mapping[int, list[Binding]]):
    """By instruction. As objects they would take half of a script's memory, so each is made when it is asked for."""

    rows: list[int]  # sorted
    fields: np.ndarray

    def __len__(self) -> int:
        return len(set(self.rows))

    def __getitem__(self, row: int) -> list[Binding]:
        start, stop = bisect_left(self.rows, row), bisect_right(self.rows, row)
        if start == stop:
            raise KeyError(row)
        return list(map(Binding._make, self.fields[start:stop].tolist()))

    def __iter__(self) -> Iterator[int]:
        return iter(dict.fromkeys(self.rows))


@dataclass(frozen=True, eq=False)
class Arguments:
    """Each instruction's bytes. Few are ever looked at, so they are cut from their block only then."""

    block: bytes
    starts: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> bytes:
        start = self.starts.item(row)
        return self.block[start : start + self.sizes.item(row)]

    def __iter__(self) -> Iterator[bytes]:
        return map(self.block.__getitem__, map(slice, self.starts.tolist(), (self.starts + self.sizes).tolist()))


@dataclass(frozen=True, eq=False)
class Script:
    """The arrays, `arguments` and the keys of `bindings` run over every instruction, event by event."""

    event: np.ndarray
    position: np.ndarray
    bank: np.ndarray
    index: np.ndarray
    arguments: Arguments
    bindings: Mapping[int, list[Binding]]
    linked: tuple[str, ...]  # the scripts whose events this one may start, such as "common_func"
    damage: FormatError | None = None  # in `bindings` or `linked`, which are then empty

    def find(self, bank: int, index: int) -> list[int]:
        return np.flatnonzero((self.bank == bank) & (self.index == index)).tolist()


def read_script(data: bytes) -> Script:
    binary.expect_magic(data, b"EVD\0", "an event script")
    if (variant := binary.span(data, 4, 3, "the script's variant")) != b"\0\xff\x01":
        raise UnsupportedFormat(f"expected a little-endian 64-bit script (00ff01 at offset 0x4), found {variant.hex()}")
    header = binary.unpack("<4q32x8q", data, 0x10, "the script's header")
    event_count, events_at, count, instructions_at, binding_count, bindings_at = header[:6]
    link_count, links_at, argument_size, arguments_at, _, strings_at = header[6:]
    events = binary.array(_EVENT, data, events_at, event_count, "the events")
    table = binary.array(_INSTRUCTION, data, instructions_at, count, "the instructions")
    owner, position, instructions = _gather(table, events["start"], events["count"], "instructions")
    arguments = _arguments(instructions, binary.span(data, arguments_at, argument_size, "the arguments"))
    columns = events["id"][owner], position, instructions["bank"].copy(), instructions["index"].copy(), arguments
    try:
        table = binary.array(_BINDING, data, bindings_at, binding_count, "the event parameters")
        return Script(*columns, _bindings(table, events, arguments), _linked(data, links_at, link_count, strings_at))
    except FormatError as error:
        return Script(*columns, {}, (), FormatError(str(error)))


def _linked(data: bytes, links_at: int, count: int, strings_at: int) -> tuple[str, ...]:
    if count > MAX_LINKED_SCRIPTS:
        raise FormatError(f"expected at most {MAX_LINKED_SCRIPTS} linked scripts at offset 0x60, found {count}")
    links = binary.array("<i8", data, links_at, count, "the linked scripts").tolist()
    paths = [binary.text(data, strings_at + link, "a linked script's name") for link in links]
    return tuple(path.lower().replace("\\", "/").rpartition("/")[2].partition(".")[0] for path in paths)


def _gather(table: np.ndarray, starts: np.ndarray, counts: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
    """Each event's run of records, as the event's place, the place within the event, and the record."""
    first, misaligned = np.divmod(starts, table.itemsize)
    outside = (counts < 0) | ((counts > 0) & ((first < 0) | (misaligned != 0) | (counts > len(table) - first)))
    if outside.any():
        raise FormatError(f"expected the {what} of event record {outside.argmax()} among the script's {len(table)}")
    if counts.sum() > len(table):
        raise FormatError(f"expected events that share no {what}, found {counts.sum()} in a table of {len(table)}")
    owner = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
    return owner, position, table[first[owner] + position]


def _arguments(instructions: np.ndarray, block: bytes) -> Arguments:
    sizes = instructions["size"]
    starts = np.where(sizes == 0, 0, instructions["start"])
    outside = (sizes < 0) | (sizes > MAX_ARGUMENT_BYTES) | (starts < 0) | (starts > len(block) - sizes)
    if outside.any():
        at = outside.argmax()
        raise FormatError(
            f"expected at most {MAX_ARGUMENT_BYTES} bytes of arguments within a block of {len(block)}, "
            f"found {sizes[at]} at {starts[at]:#x} for instruction {at}"
        )
    return Arguments(block, starts.astype(np.int32), sizes.astype(np.int32))


def _bindings(table: np.ndarray, events: np.ndarray, arguments: Arguments) -> Bindings:
    owners, _, records = _gather(table, events["bound_start"], events["bound"], "parameters")
    position, target, size, counts = records["position"], records["target"], records["size"], events["count"]
    fields = np.stack([records[name] for name in Binding._fields], axis=1)
    rows = (counts.cumsum() - counts)[owners] + position
    sound = (position >= 0) & (position < counts[owners]) & (fields >= 0).all(axis=1)
    sound[sound] = target[sound] <= arguments.sizes[rows[sound]] - size[sound]
    if not sound.all():
        at = sound.argmin()
        raise FormatError(
            f"expected a parameter of event {events['id'][owners[at]]} to lie in an instruction's arguments, "
            f"found {size[at]} bytes at {target[at]} of instruction {position[at]}"
        )
    order = rows.argsort(kind="stable")
    return Bindings(rows[order].tolist(), fields[order])
