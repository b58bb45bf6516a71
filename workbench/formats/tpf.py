"""Texture packages: a TPF of named textures (Sekiro), or a binder of TPFs (Elden Ring)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.errors import FormatError, UnsupportedFormat, naming
from workbench.formats import binary
from workbench.formats.binder import read_binder
from workbench.formats.dds import Texture, read_dds

MAX_TEXTURES = 50_000  # Stormveil's packages hold 640

_PROBE_NAME = re.compile(r"(GIIV|GILM)(\d{4})(?:_\d\d)?(?:_([WXYZ])(?![A-Z\d]))?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Entry:
    """A package's texture. `code` is the package's own number for its format."""

    name: str
    code: int
    offset: int
    size: int
    body: bytes = field(repr=False, compare=False)

    @property
    def probe(self) -> tuple[str, int | None, str]:
        """Kind, group and coefficient by name: ("GIIV", 250, "W"), ("GILM", 250, "") or ("", None, "")."""
        found = _PROBE_NAME.search(self.name)
        return (found[1].upper(), int(found[2]), (found[3] or "").upper()) if found else ("", None, "")

    def read(self) -> Texture:
        with naming(self.name):
            return read_dds(binary.span(self.body, self.offset, self.size, "the texture"))


def read_package(data: bytes) -> Iterator[Entry]:
    """The textures of either kind of package, with one binder member in memory at a time."""
    if data[:4] != b"BND4":
        yield from read_tpf(data)
        return
    for member in read_binder(data).members:
        content = member.read()
        with naming(member.file_name):
            entries = read_tpf(content)
        yield from entries


def read_tpf(data: bytes) -> list[Entry]:
    binary.expect_magic(data, b"TPF\0", "a texture package")
    count, platform, encoding = binary.unpack("<8xIBxBx", data, 0, "a texture package's header")
    if platform:
        raise UnsupportedFormat(f"expected a PC texture package (0 at offset 0xc), found platform {platform}")
    if count > MAX_TEXTURES:
        raise FormatError(f"expected at most {MAX_TEXTURES} textures at offset 0x8, found {count}")
    entries, at = [], 0x10
    for _ in range(count):
        offset, size, code, name_at, has_floats = binary.unpack("<IIB3xII", data, at, "a texture's record")
        at += 20
        if has_floats:
            at += 8 + binary.unpack("<4xI", data, at, "a texture's extra floats")[0]
        name = binary.text(data, name_at, "a texture's name", "utf-16-le" if encoding == 1 else "cp932")
        entries.append(Entry(name, code, offset, size, data))
    stored = sum(entry.size for entry in entries if entry.offset + entry.size <= len(data))
    binary.require(data, 0, stored, "textures that do not overlap")
    return entries
