"""Material definitions: MATBIN (Elden Ring) and MTD (Sekiro)."""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAX_PARAMETERS = 4_096  # parameters or textures in one material; the games have a few hundred

_LAYOUTS = {"bool": "<?", "int": "<i", "int2": "<2i", "float": "<f"} | {f"float{n}": f"<{n}f" for n in range(2, 6)}
_MATBIN_TYPES = {0: "bool", 4: "int", 5: "int2", 8: "float", 9: "float2", 10: "float3", 11: "float4", 12: "float5"}


class Parameter(NamedTuple):
    """The value is a number or a tuple of them, or for the type "texture" a path, which may be empty."""

    name: str
    type: str
    value: Any


@dataclass(frozen=True)
class Definition:
    shader: str
    parameters: tuple[Parameter, ...]


def read_matbin(data: bytes) -> Definition:
    binary.expect_magic(data, b"MAB\0\2\0\0\0", "a MATBIN material of version 2")
    shader_at, count, texture_count = binary.unpack("<8xq12xII20x", data, 0, "a material's header")
    records = binary.array("<i8, <i8, <u4, <u4, V16", data, 0x38, _limited(count, 0x1C), "the parameters")
    textures = binary.array("<i8, <i8, V32", data, 0x38 + records.nbytes, _limited(texture_count, 0x20), "the textures")
    parameters = [
        _parameter(binary.text(data, name_at, "a parameter's name"), _MATBIN_TYPES.get(kind, kind), data, value_at)
        for name_at, value_at, _, kind, _ in records.tolist()
    ]
    parameters += [
        Parameter(binary.text(data, name_at, "a texture's name"), "texture", binary.text(data, path_at, "its path"))
        for name_at, path_at, _ in textures.tolist()
    ]
    return Definition(binary.text(data, shader_at, "the shader's path"), tuple(parameters))


def read_mtd(data: bytes) -> Definition:
    binary.expect_magic(data, b"MTD ", "an MTD material", 0x2C)
    cursor = _Cursor(data, 0x3C)
    cursor.enter_block()
    shader = cursor.text()
    cursor.text()  # a description
    cursor.number()
    cursor.enter_block()
    cursor.number()
    parameters = [_mtd_parameter(cursor) for _ in range(cursor.count())]
    parameters += [_mtd_texture(cursor) for _ in range(cursor.count())]
    return Definition(shader, tuple(parameters))


@dataclass
class _Cursor:
    """An MTD is nested blocks of words and counted text, between marker bytes that are padded to a word."""

    data: bytes
    at: int

    def number(self) -> int:
        (value,) = binary.unpack("<I", self.data, self.at, "a number")
        self.at += 4
        return value

    def marker(self) -> None:
        self.at += 4 - self.at % 4

    def count(self) -> int:
        self.marker()
        return _limited(self.number(), self.at - 4)

    def text(self) -> str:
        size = self.number()
        start, self.at = self.at, self.at + size
        self.marker()
        try:
            return binary.span(self.data, start, size, "text").decode("cp932")
        except UnicodeDecodeError:
            raise FormatError(f"expected text at offset {start:#x}, but the bytes are not cp932") from None

    def enter_block(self) -> int:
        """Step over a block's header, and return its version. The stored size is wrong in 81 of Sekiro's files."""
        binary.expect_magic(self.data, bytes(4), "an MTD block", self.at)
        (version,) = binary.unpack("<12xI4x", self.data, self.at, "a block's header")
        self.at += 20
        return version

    def skip(self, size: int) -> None:
        binary.require(self.data, self.at, size, "the rest of a block")
        self.at += size


def _mtd_parameter(cursor: _Cursor) -> Parameter:
    cursor.enter_block()
    name, kind = cursor.text(), cursor.text().lower()
    cursor.number()
    cursor.enter_block()
    cursor.number()
    parameter = _parameter(name, kind, cursor.data, cursor.at)
    cursor.skip(struct.calcsize(_LAYOUTS[kind]))
    cursor.marker()
    cursor.number()
    return parameter


def _mtd_texture(cursor: _Cursor) -> Parameter:
    version, name, path = cursor.enter_block(), cursor.text(), ""
    cursor.skip(12)  # the UV set, a marker and the shader's slot
    if version >= 5:
        cursor.number()
        path = cursor.text()
        cursor.skip(4 * cursor.number())  # floats of unknown use
    return Parameter(name, "texture", path)


def _parameter(name: str, kind: Any, data: bytes, offset: int) -> Parameter:
    if kind not in _LAYOUTS:
        raise UnsupportedFormat(f"expected a known type for the parameter {name!r}, found {kind!r}")
    values = binary.unpack(_LAYOUTS[kind], data, offset, "a parameter's value")
    return Parameter(name, kind, values if len(values) > 1 else values[0])


def _limited(count: int, offset: int) -> int:
    if count > MAX_PARAMETERS:
        raise FormatError(f"expected a count of at most {MAX_PARAMETERS} at offset {offset:#x}, found {count}")
    return count
