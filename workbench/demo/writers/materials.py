"""Writes a game's material binder: MATBIN members for Elden Ring, MTD members for Sekiro."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.demo.writers.binder import BinderDocument

PATHS = {"elden-ring": "/material/allmaterial.matbinbnd.dcx", "sekiro": "/mtd/allmaterialbnd.mtdbnd.dcx"}

# By numpy's kind: the name, the stored type, MATBIN's number for one value, and MTD's block type and marker.
_KINDS = {
    "b": ("bool", "?", 0, 0x1000, 0xC0),
    "i": ("int", "<i4", 4, 0x1001, 0xC5),
    "f": ("float", "<f4", 8, 0x1002, 0xCA),
}


@dataclass
class MaterialsDocument:
    game: str
    materials: dict[str, tuple[str, Mapping[str, Any]]] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return PATHS[self.game]

    def add(self, name: str, shader: str, parameters: Mapping[str, Any]) -> None:
        """A value is a bool, an int, a float, a tuple of ints or floats, or text for a texture's path."""
        self.materials[name] = shader, parameters

    def to_bytes(self) -> bytes:
        suffix, write = (".mtd", mtd) if self.game == "sekiro" else (".matbin", matbin)
        binder = BinderDocument()
        for name, (shader, parameters) in self.materials.items():
            binder.add(name + suffix, write(shader, parameters))
        return binder.to_bytes()


def matbin(shader: str, parameters: Mapping[str, Any]) -> bytes:
    values, textures = _split(parameters)
    start, heap = 0x38 + 40 * len(values) + 48 * len(textures), bytearray()

    def put(content: str | bytes) -> int:
        at = start + len(heap)
        heap.extend(f"{content}\0".encode("utf-16-le") if isinstance(content, str) else content)
        return at

    records = [struct.pack("<4sI2q4x2I20x", b"MAB", 2, put(shader), put(""), len(values), len(textures))]
    for name, value in values.items():
        _, stored, number, _, _ = _KINDS[value.dtype.kind]
        records.append(
            struct.pack("<2q4xI16x", put(name), put(value.astype(stored).tobytes()), number + value.size - 1)
        )
    records += [struct.pack("<2q32x", put(name), put(path)) for name, path in textures.items()]
    return b"".join(records) + heap


def mtd(shader: str, parameters: Mapping[str, Any]) -> bytes:
    values, textures = _split(parameters)
    lists = _words(0, 3, len(values)) + b"".join(_mtd_value(name, value) for name, value in values.items())
    lists += _words(3, len(textures))
    for name, path in textures.items():
        lists += _block(0x2000, 5, 0xA3, _text(name, 0x35) + _words(1, 0x35, 0, 0xA3) + _text(path, 0xBA) + _words(0))
    end = _words(4, 0)
    body = _text(shader, 0xA3) + _text("", 3) + _words(1) + _block(3, 4, 0xA3, lists + end) + end
    header = _block(1, 2, 0xB0, _text("MTD ", 0x34) + _words(1000))
    return _block(0, 3, 1, header + _words(1) + _block(2, 4, 0xA3, body) + end)


def _split(parameters: Mapping[str, Any]) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    textures = {name: value for name, value in parameters.items() if isinstance(value, str)}
    return {name: np.asarray(value) for name, value in parameters.items() if name not in textures}, textures


def _mtd_value(name: str, value: np.ndarray) -> bytes:
    kind, stored, _, block_type, marker = _KINDS[value.dtype.kind]
    content = _text(name, 0xA3) + _text(kind + (str(value.size) if value.size > 1 else ""), 4) + _words(1)
    content += _block(block_type, 1, marker, _words(value.size) + value.astype(stored).tobytes())
    return _block(4, 4, 0xA3, _marked(content, 4) + _words(0))


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def _marked(content: bytes, marker: int) -> bytes:
    return content + bytes([marker]) + bytes(3 - len(content) % 4)


def _text(value: str, marker: int) -> bytes:
    encoded = value.encode("cp932")
    return _marked(_words(len(encoded)) + encoded, marker)


def _block(kind: int, version: int, marker: int, content: bytes) -> bytes:
    return _words(0, len(content) + 12, kind, version, marker) + content
