"""Writes binders, whole (BND4) or split (BXF4)."""

import struct
from dataclasses import dataclass, field

from workbench.demo.world import Document

RECORD = struct.Struct("<B3xiqqIiI")


@dataclass
class BinderDocument:
    """To compress a member, add the bytes of `dcx.compress`; `compressed=True` also sets the member's flag."""

    version: str = "07D7R6"
    unicode: bool = True
    members: list[tuple[int, str, Document | bytes, bool]] = field(default_factory=list)

    def add(self, name: str, content: Document | bytes, id: int | None = None, *, compressed: bool = False) -> None:
        """Add a member. A document is written out only when the binder is."""
        self.members.append((len(self.members) if id is None else id, name, content, compressed))

    def inner(self, name: str) -> "BinderDocument":
        """The binder of this name inside this one, added on first use."""
        for _, known, content, _ in self.members:
            if known == name and isinstance(content, BinderDocument):
                return content
        self.add(name, made := BinderDocument())
        return made

    def to_bytes(self) -> bytes:
        return b"".join(self._write(b"BND4", body=None))

    def to_split_bytes(self) -> tuple[bytes, bytes]:
        """The header and the body of a split binder."""
        return self._write(b"BHF4", body=struct.pack("<4s6xB5xq8s16x", b"BDF4", 1, 0x30, self.version.encode()))

    def _write(self, magic: bytes, body: bytes | None) -> tuple[bytes, bytes]:
        names = [f"{name}\0".encode("utf-16-le" if self.unicode else "cp932") for _, name, _, _ in self.members]
        name_at = 0x40 + RECORD.size * len(names)
        header_size = name_at + sum(map(len, names))
        start, data = (header_size, bytearray()) if body is None else (0, bytearray(body))
        records = []
        for (id, _, content, compressed), name in zip(self.members, names, strict=True):
            stored = content if isinstance(content, bytes) else content.to_bytes()
            plain_size = int.from_bytes(stored[0x1C:0x20], "big") if compressed else len(stored)
            data += bytes(-(start + len(data)) % 16)
            flags = 0xC0 if compressed else 0x40
            records.append(RECORD.pack(flags, -1, len(stored), plain_size, start + len(data), id, name_at))
            data += stored
            name_at += len(name)
        header = struct.pack("<4s6xBxiq8s", magic, 1, len(names), 0x40, self.version.encode())
        header += struct.pack("<qq?B14x", RECORD.size, start, self.unicode, 0x74)
        return b"".join([header, *records, *names]), bytes(data)


@dataclass
class SplitHalf:
    """One of a split binder's two files, as a document of its own."""

    binder: BinderDocument
    is_body: bool

    def to_bytes(self) -> bytes:
        return self.binder.to_split_bytes()[self.is_body]
