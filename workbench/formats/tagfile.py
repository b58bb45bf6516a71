"""Havok tagfiles (`TAG0`) and the compendiums (`TCM0`) that hold type tables for them.

A tagfile describes itself. Its type table gives each field's name, offset and type, and its item table gives the place,
type and length of whatever a pointer or an array refers to. Nothing is decoded until a field is asked for.

The layout follows HKLib's serializer and was tested on real Elden Ring files (SDK 20180100). Others are refused.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

SDK_VERSION = b"20180100"
MAX_SECTIONS = 64
MAX_TYPE_TABLE_BYTES = 1 << 20  # real ones take 16 KB
MAX_ANCESTORS = 32

_INTEGER, _FLOAT, _POINTER, _ARRAY = 4, 5, 6, 8  # the low bits of a type's format
_KIND_BITS, _IN_PLACE, _BIG_ENDIAN, _SIGNED = 0xF, 0x20, 0x100, 0x200
_ITEM = np.dtype([("type", "<u4"), ("offset", "<u4"), ("count", "<u4")])
# A packed number's first byte is below one of these; then come its length in bytes and its width in bits.
_PACKINGS = (
    (0x80, 1, 7),
    (0xC0, 2, 14),
    (0xE0, 3, 21),
    (0xE8, 4, 27),
    (0xF0, 5, 35),
    (0xF8, 8, 59),
    (0xF9, 6, 40),
    (0xFA, 9, 64),
)


@dataclass(eq=False, repr=False)
class Type:
    """One row of a type table. What it leaves at zero or empty, it inherits."""

    name: str
    parent: "Type | None" = None
    format: int = 0
    size: int = 0
    element: "Type | None" = None
    fields: dict[str, tuple[int, "Type"]] = field(default_factory=dict)  # offset and type, by name

    def lineage(self) -> list["Type"]:
        """This type, then its ancestors."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
            if len(line) > MAX_ANCESTORS:
                raise FormatError(f"expected at most {MAX_ANCESTORS} ancestors of type {self.name}, found more")
        return line

    def stored(self) -> "Type":
        """The nearest of its lineage that says how the bytes are laid out."""
        return next((ancestor for ancestor in self.lineage() if ancestor.format), self)

    def byte_count(self) -> int:
        return next((ancestor.size for ancestor in self.lineage() if ancestor.size), 0)


@dataclass(frozen=True)
class Compendium:
    ids: frozenset[int]
    types: list[Type]


@dataclass(frozen=True)
class _File:
    data: bytes
    types: list[Type]
    items: np.ndarray


@dataclass(frozen=True, repr=False)
class Values:
    """A run of values of one type. `values["name"]` is that field of each, and iterating gives runs of one."""

    file: _File
    type: Type
    offset: int  # within the DATA section
    count: int
    stride: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator["Values"]:
        return (replace(self, offset=self.offset + index * self.stride, count=1) for index in range(self.count))

    def __getitem__(self, name: str) -> "Values":
        if not self.count:
            return self
        for ancestor in self.type.lineage():
            if name in ancestor.fields:
                offset, field_type = ancestor.fields[name]
                return replace(self, type=field_type, offset=self.offset + offset)
        raise FormatError(f"expected a field {name} in {self._place}, but the type has none")

    def is_a(self, type_name: str) -> bool:
        return any(ancestor.name == type_name for ancestor in self.type.lineage())

    def numbers(self, dtype: str, width: int = 1) -> np.ndarray:
        """A read-only view, [count] or [count, width], if the type table agrees that these are such numbers."""
        if not self.count:
            return np.empty((0, width) if width > 1 else 0, dtype)
        number, found_width = self.type.stored(), 1
        if number.format & (_KIND_BITS | _IN_PLACE) == _ARRAY | _IN_PLACE and number.element:
            number, found_width = number.element.stored(), number.format >> 8
        found = _number_code(number)
        if (found, found_width) != (dtype, width):
            raise FormatError(f"expected {width} x {dtype} in {self._place}, found {found_width} x {found}")
        values = self._view(np.dtype("<" + dtype), width)
        return values if width > 1 else values[:, 0]

    def follow(self) -> "Values":
        """What one pointer or array refers to: no values for a null pointer or an empty array."""
        stored = self.type.stored()
        if self.count != 1 or stored.format & (_KIND_BITS | _IN_PLACE) not in (_POINTER, _ARRAY):
            raise FormatError(f"expected one pointer or array, found {self.count} of {self._place}")
        index = int(self._view(np.dtype("<u8"), 1)[0, 0])
        return _item(self.file, index) if index else Values(self.file, self.file.types[0], 0, 0, 0)

    def _view(self, dtype: np.dtype, width: int) -> np.ndarray:
        extent = (self.count - 1) * self.stride + width * dtype.itemsize
        binary.require(self.file.data, self.offset, extent, f"{self.type.name} in the DATA section")
        return np.ndarray((self.count, width), dtype, self.file.data, self.offset, (self.stride, dtype.itemsize))

    @property
    def _place(self) -> str:
        return f"{self.type.name} at data offset {self.offset:#x}"


def read_compendium(data: bytes) -> Compendium:
    binary.expect_magic(data, b"TCM0", "a Havok compendium", 4)
    sections = _Sections(_Sections(data, "the file")["TCM0"], "TCM0")
    ids = binary.array("<u8", sections["TCID"], 0, len(sections["TCID"]) // 8, "compendium ids")
    return Compendium(frozenset(ids.tolist()), _read_types(sections["TYPE"]))


def read_tagfile(data: bytes, compendium: Compendium | None = None) -> Values:
    """The root object. The compendium is used only if the file has no type table of its own."""
    binary.expect_magic(data, b"TAG0", "a Havok tagfile", 4)
    sections = _Sections(_Sections(data, "the file")["TAG0"], "TAG0")
    if sections["SDKV"] != SDK_VERSION:
        raise UnsupportedFormat(f"expected Havok SDK version {SDK_VERSION!r}, found {sections['SDKV'][:16]!r}")
    if "TYPE" in sections:
        types = _read_types(sections["TYPE"])
    else:
        (wanted,) = binary.unpack("<Q", sections["TCRF"], 0, "a compendium's id")
        if compendium is None or wanted not in compendium.ids:
            found = "another" if compendium else "none"
            raise FormatError(f"expected the types of compendium {wanted:016x}, but was given {found}")
        types = compendium.types
    table = _Sections(sections["INDX"], "INDX")["ITEM"]
    items = binary.array(_ITEM, table, 0, len(table) // _ITEM.itemsize, "items")
    return _item(_File(sections["DATA"], types, items), 1)


class _Sections(dict[str, bytes]):
    """The contents of the sections that lie end to end in `data`, by tag."""

    def __init__(self, data: bytes, owner: str) -> None:
        self.owner = owner
        offset = 0
        for _ in range(MAX_SECTIONS):
            if len(data) - offset < 8:
                return
            word, tag = binary.unpack(">I4s", data, offset, "a section header")
            size = word & 0x3FFFFFFF  # the top bits say whether it holds further sections
            name = tag.decode("ascii", "backslashreplace")
            self[name] = binary.span(data, offset + 8, size - 8, f"section {name!r} of {owner}")
            offset += size
        raise FormatError(f"expected at most {MAX_SECTIONS} sections in {owner}, found more at offset {offset:#x}")

    def __missing__(self, tag: str) -> bytes:
        raise FormatError(f"expected a {tag} section in {self.owner}, found {list(self)}")


class _PackedNumbers:
    """Big-endian numbers of varying length, read in order."""

    def __init__(self, data: bytes, section: str) -> None:
        self.data, self.section, self.offset = data, section, 0

    def take(self) -> int:
        first = binary.span(self.data, self.offset, 1, f"a number of {self.section}")[0]
        for limit, length, bits in _PACKINGS:
            if first < limit:
                packed = binary.span(self.data, self.offset, length, f"a number of {self.section}")
                self.offset += length
                return int.from_bytes(packed, "big") & ((1 << bits) - 1)
        raise FormatError(f"expected a number at offset {self.offset:#x} of {self.section}, found {first:#x}")

    def index(self, count: int) -> int:
        start, index = self.offset, self.take()
        if index >= count:
            raise FormatError(f"expected a number below {count} at offset {start:#x} of {self.section}, found {index}")
        return index

    def skip(self, count: int) -> None:
        for _ in range(count):
            self.take()


def _read_types(data: bytes) -> list[Type]:
    if len(data) > MAX_TYPE_TABLE_BYTES:
        raise FormatError(f"expected a type table of at most {MAX_TYPE_TABLE_BYTES} bytes, found {len(data)}")
    sections = _Sections(data, "TYPE")
    type_names, field_names = (sections[tag].decode("latin-1").split("\0") for tag in ("TSTR", "FSTR"))
    names = _PackedNumbers(sections["TNA1"], "TNA1")
    types = [Type("nothing")]
    for _ in range(names.take() - 1):
        types.append(Type(type_names[names.index(len(type_names))]))
        names.skip(2 * names.take())  # template parameters
    bodies = _PackedNumbers(sections["TBDY"], "TBDY")
    while bodies.offset < len(bodies.data) and (index := bodies.index(len(types))):
        _read_body(bodies, types[index], types, field_names)
    return types


def _read_body(numbers: _PackedNumbers, row: Type, types: list[Type], field_names: list[str]) -> None:
    parent = numbers.index(len(types))
    row.parent = types[parent] if parent else None
    present = numbers.index(0x80)
    if present & 0x01:
        row.format = numbers.take()
    if present & 0x02:
        row.element = types[numbers.index(len(types))]
    if present & 0x04:
        numbers.skip(1)  # version
    if present & 0x08:
        row.size, _alignment = numbers.take(), numbers.take()
    if present & 0x10:
        numbers.skip(1)  # flags
    if present & 0x20:
        for _ in range(numbers.take() & 0xFFFF):  # the high bits count properties, which are not stored
            name, _flags = field_names[numbers.index(len(field_names))], numbers.take()
            row.fields[name] = numbers.take(), types[numbers.index(len(types))]
    if present & 0x40:
        numbers.skip(2 * numbers.take())  # interfaces


def _item(file: _File, index: int) -> Values:
    if index >= len(file.items):
        raise FormatError(f"expected a reference to one of {len(file.items)} items, found {index}")
    word, offset, count = file.items[index].tolist()
    type_index = word & 0xFFFFFF
    if type_index >= len(file.types):
        raise FormatError(f"expected item {index} to have one of {len(file.types)} types, found {type_index}")
    item_type = file.types[type_index]
    stride = max(item_type.byte_count(), 1)
    binary.require(file.data, offset, count * stride, f"item {index} in the DATA section")
    return Values(file, item_type, offset, count, stride)


def _number_code(number: Type) -> str:
    """A numpy code such as "u4", or else the type's name."""
    kind = number.format & _KIND_BITS
    if kind not in (_INTEGER, _FLOAT) or number.format & _BIG_ENDIAN:
        return number.name
    letter = "f" if kind == _FLOAT else "i" if number.format & _SIGNED else "u"
    return f"{letter}{number.byte_count()}"
