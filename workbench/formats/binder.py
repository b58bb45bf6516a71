"""Binders: the games' containers of named files, whole (BND4) or split into a header and a body (BXF4)."""

from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from workbench.base.patterns import matcher
from workbench.errors import FormatError, UnsupportedFormat, naming
from workbench.formats import binary, dcx, sizes

MAX_MEMBERS = 200_000  # Elden Ring's material binder has about 15,000
MAX_NAME_CHARACTERS = 1024
MAX_DECODED_BYTES = 1 << 33  # of all members together
HEADER_SIZE = 0x40

# Bits of the header's format byte, in the order in which the PC games store them.
IDS, NAMES, LONG_OFFSETS, PLAIN_SIZES = 0x40, 0x30, 0x08, 0x04


@dataclass(slots=True)
class Member:
    """`name` is as stored, often a whole Windows path. `offset` and `size` locate the stored bytes in the body."""

    id: int
    name: str
    offset: int
    size: int
    body: bytes = field(repr=False, compare=False)

    @property
    def file_name(self) -> str:
        """The name without its folders."""
        return self.name.replace("\\", "/").rpartition("/")[2]

    def read(self) -> bytes:
        """The member's bytes, decompressed."""
        with naming(self.file_name):
            binary.require(self.body, self.offset, self.size, "the member")
            sizes.require_within(self.size, self.file_name, "a member")
            return dcx.decompress(self.body[self.offset : self.offset + self.size], self.file_name)


@dataclass(frozen=True)
class Binder:
    version: str  # a date code, or in the regulation its version
    members: tuple[Member, ...] = field(repr=False)

    def matching(self, pattern: str) -> list[Member]:
        """The members whose file name matches a pattern such as "*.flver", in any letter case."""
        matches = matcher(pattern, any_case=True)
        return [member for member in self.members if matches(member.file_name)]


def read_binder(data: bytes) -> Binder:
    """Read a BND4's table of members. No member is checked, copied or decompressed until its `read` is called.

    `data` may come from `lazy.decompress`.
    """
    binary.expect_magic(data, b"BND4", "a binder")
    return _read_table(data, data)


def read_split_binder(header: bytes, body: bytes) -> Binder:
    """Read a BXF4 pair, such as a `.hkxbhd` and its `.hkxbdt`."""
    binary.expect_magic(header, b"BHF4", "a split binder's header")
    binary.expect_magic(body, b"BDF4", "a split binder's body")
    return _read_table(header, body)


def _read_table(header: bytes, body: bytes) -> Binder:
    big_endian, low_bit_first, count, version, stride, unicode, flags = binary.unpack(
        "<9x??xI8x8sQ8x?B14x", header[:HEADER_SIZE], 0, "a binder's header"
    )
    if big_endian:
        raise UnsupportedFormat("expected a little-endian binder, found a console's big-endian one (offset 0x9)")
    if count > MAX_MEMBERS:
        raise FormatError(f"expected at most {MAX_MEMBERS} members at offset 0xc, found {count}")
    record = _record_type(flags if low_bit_first else int(f"{flags:08b}"[::-1], 2))
    if stride != record.itemsize:
        raise FormatError(f"expected member records of {record.itemsize} bytes at offset 0x20, found {stride}")
    records = binary.array(record, header[: HEADER_SIZE + count * stride], HEADER_SIZE, count, "the table of members")
    has = record.names or ()
    table = header[: int(records["name"].max(initial=0)) + binary.MAX_TEXT_BYTES] if "name" in has else b""
    encoding = "utf-16-le" if unicode else "cp932"
    names = [_name(table, at, encoding) for at in records["name"].tolist()] if "name" in has else repeat("")
    ids = records["id"].tolist() if "id" in has else repeat(-1)
    members = tuple(map(Member, ids, names, records["offset"].tolist(), records["size"].tolist(), repeat(body)))
    end = len(body)
    inside = [member for member in members if 0 <= member.offset <= member.offset + member.size <= end]
    stored = sum(member.size for member in inside)
    if stored > len(body):
        raise FormatError(f"expected members that do not overlap, found {stored} bytes of them in {len(body)}")
    at_hand = body if isinstance(body, bytes) else table  # looking at each member of a lazy body would decode it all
    decoded = sum(dcx.decoded_size(at_hand, member.offset, member.size) for member in inside)
    if decoded > MAX_DECODED_BYTES:
        raise FormatError(f"expected members that decode to at most {MAX_DECODED_BYTES} bytes in all, found {decoded}")
    return Binder(binary.text(version + b"\0", 0, "the binder's version", "ascii"), members)


def _record_type(flags: int) -> np.dtype:
    fields = [
        ("flags", "<u8", True),
        ("size", "<i8", True),
        ("plain_size", "<i8", flags & PLAIN_SIZES),
        ("offset", "<i8" if flags & LONG_OFFSETS else "<u4", True),
        ("id", "<i4", flags & IDS),
        ("name", "<u4", flags & NAMES),
    ]
    return np.dtype([(name, kind) for name, kind, present in fields if present])


def _name(table: bytes, at: int, encoding: str) -> str:
    name = binary.text(table, at, "a member's name", encoding)
    if len(name) > MAX_NAME_CHARACTERS:
        raise FormatError(
            f"expected a name of at most {MAX_NAME_CHARACTERS} characters at offset {at:#x}, found {len(name)}"
        )
    return name
