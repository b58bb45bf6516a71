"""FLVER models: what identifies a mesh in a frame, and where its vertices are."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAX_RECORDS = 65_536  # of each kind in a model
MAX_LIST = 64  # a mesh's face sets or buffers, a layout's attributes, a material's textures
MAX_SHARING = 64  # meshes may share buffers: their bytes together, as a multiple of the file's size

_POSITION, _WEIGHTS, _BONES, _NORMAL = range(4)
_ATTRIBUTE_TYPES = {2: "3<f4", 3: "4<f4", 16: "4u1", 17: "4u1", 19: "4u1", 24: "4<u2", 26: "4<i2", 47: "4u1"}

# The tables that follow the header, in order.
_TABLES = {
    "dummies": np.dtype("V64"),
    "materials": np.dtype("<i4, <i4, <i4, <i4, V16"),
    "bones": np.dtype("V12, <i4, V112"),
    "meshes": np.dtype("<i4, <i4, V8, <i4, V12, <i4, <i4, <i4, <i4"),
    "face sets": np.dtype("V8, <i4, <i4, V8, <i4, V4"),
    "vertex buffers": np.dtype("V4, <i4, <i4, <i4, V12, <i4"),
    "layouts": np.dtype("<i4, V8, <i4"),
    "textures": np.dtype("<i4, V28"),
}
_ATTRIBUTE = np.dtype("V4, <i4, <i4, <i4, V4")


@dataclass(frozen=True)
class Buffer:
    """Indices or vertices. `offset` counts from the start of the model's data block."""

    offset: int
    count: int
    stride: int
    data: memoryview = field(repr=False)
    layout: tuple[tuple[int, int, int], ...] = field(default=(), repr=False)  # offset, type and meaning

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True)
class Material:
    name: str
    definition: str  # the path of its MTD or MATBIN source
    textures: tuple[str, ...]


@dataclass(frozen=True)
class Mesh:
    """The first face set is the full detail. An attribute that is absent, or in a type not read here, has no rows."""

    material: Material
    is_skinned: bool
    default_bone: int
    face_sets: tuple[Buffer, ...]
    vertex_buffers: tuple[Buffer, ...]

    @property
    def positions(self) -> np.ndarray:
        """(vertices, 3) in metres, as stored: no bone's transform is applied."""
        return self._attribute(_POSITION)[:, :3]

    @property
    def normals(self) -> np.ndarray:
        stored = self._attribute(_NORMAL)[:, :3]
        if stored.dtype == np.uint8:
            return (stored.astype(np.float32) - 127) / 127
        return stored if stored.dtype.kind == "f" else np.empty((0, 3), np.float32)

    @property
    def bound_bones(self) -> tuple[int, ...]:
        """The bones that the vertices select: by weight if skinned, or else by the normal's fourth byte."""
        if self.is_skinned:
            bones, weights = self._attribute(_BONES), self._attribute(_WEIGHTS)
            chosen = bones[weights != 0] if bones.shape == weights.shape else bones[:, 0]
        else:
            chosen = self._attribute(_NORMAL)[:, 3:]
        return tuple(np.unique(chosen).tolist()) if chosen.dtype.kind == "u" else ()

    def _attribute(self, meaning: int) -> np.ndarray:
        for buffer in self.vertex_buffers:
            for offset, kind, found in buffer.layout:
                if found == meaning and kind in _ATTRIBUTE_TYPES and buffer.count:
                    return np.ndarray(buffer.count, _ATTRIBUTE_TYPES[kind], buffer.data, offset, (buffer.stride,))
        return np.empty((0, 4), np.float32)


@dataclass(frozen=True)
class Model:
    """`bounds` is the header's two corners. `block` holds every index and vertex, and starts at `block_offset`."""

    version: int
    bounds: np.ndarray
    bones: tuple[str, ...]
    meshes: tuple[Mesh, ...]
    block_offset: int
    block: memoryview = field(repr=False)


def read_flver(data: bytes) -> Model:
    binary.expect_magic(data, b"FLVER\0L\0", "a little-endian FLVER model")
    version, block_offset, block_size, *counts, index_bits, unicode, face_sets, layouts, textures, modifier = (
        binary.unpack("<8x3I5I32xB?6x3I14xh20x", data, 0, "a model's header")
    )
    if not 0x20010 <= version < 0x30000:
        raise UnsupportedFormat(f"expected a FLVER version from 0x20010 at offset 0x8, found {version:#x}")
    binary.require(data, block_offset, block_size, "the data block")
    tables = _read_tables(data, [*counts[:4], face_sets, counts[4], layouts, textures])
    stored = memoryview(data)[block_offset:]

    def text(offset: int) -> str:
        return binary.text(data, offset, "a name", "utf-16-le" if unicode else "cp932")

    paths = [text(at) for at, _ in tables["textures"]]
    materials = [
        Material(text(name), text(definition), _pick(paths, range(first, first + _short(count)), "texture"))
        for name, definition, count, first, _ in tables["materials"]
    ]
    # A SpeedTree model, which this word marks, does not say where in a vertex its attributes lie.
    attributes = [() if modifier else _read_layout(data, at, count) for count, _, at in tables["layouts"]]
    indices = [
        _buffer(stored, at, count, (bits or index_bits) // 8) for _, count, at, _, bits, _ in tables["face sets"]
    ]
    vertices = [
        _buffer(stored, at, count, stride, *_pick(attributes, [layout], "layout"))
        for _, layout, stride, count, _, at in tables["vertex buffers"]
    ]
    meshes = tuple(
        Mesh(
            _pick(materials, [material], "material")[0],
            bool(skinned),
            bone,
            _pick(indices, _read_list(data, sets_at, sets), "face set"),
            _pick(vertices, _read_list(data, buffers_at, buffers), "vertex buffer"),
        )
        for skinned, material, _, bone, _, sets, sets_at, buffers, buffers_at in tables["meshes"]
    )
    used = sum(len(buffer.data) for mesh in meshes for buffer in mesh.face_sets + mesh.vertex_buffers)
    if used > MAX_SHARING * len(data):
        raise FormatError(f"expected meshes of at most {MAX_SHARING} times the file's size, found {used} bytes")
    bounds = binary.array("3<f4", data, 0x28, 2, "the model's bounds").copy()
    bones = tuple(text(at) for _, at, _ in tables["bones"])
    return Model(version, bounds, bones, meshes, block_offset, stored[:block_size])


def _read_tables(data: bytes, counts: list[int]) -> dict[str, list[tuple]]:
    tables, at = {}, 0x80
    for (name, record), count in zip(_TABLES.items(), counts, strict=True):
        if count > MAX_RECORDS:
            raise FormatError(f"expected at most {MAX_RECORDS} {name} in the header, found {count}")
        tables[name] = binary.array(record, data, at, count, f"the model's {name}").tolist()
        at += record.itemsize * count
    return tables


def _short(count: int) -> int:
    if not 0 <= count <= MAX_LIST:
        raise FormatError(f"expected a list of at most {MAX_LIST} items, found {count}")
    return count


def _read_list(data: bytes, offset: int, count: int) -> list[int]:
    return binary.array("<i4", data, offset, _short(count), "a mesh's list").tolist()


def _read_layout(data: bytes, offset: int, count: int) -> tuple[tuple[int, int, int], ...]:
    return tuple(row[1:4] for row in binary.array(_ATTRIBUTE, data, offset, _short(count), "a layout").tolist())


def _pick(items: list, numbers: list[int] | range, what: str) -> tuple:
    for number in numbers:
        if not 0 <= number < len(items):
            raise FormatError(f"expected the number of a {what}, of which there are {len(items)}, found {number}")
    return tuple(items[number] for number in numbers)


def _buffer(
    stored: memoryview, offset: int, count: int, stride: int, layout: tuple[tuple[int, int, int], ...] = ()
) -> Buffer:
    if count < 0 or stride < 0 or offset < 0 or offset + count * stride > len(stored):
        raise FormatError(
            f"expected {count} items of {stride} bytes at offset {offset:#x} of the data block, "
            f"but it ends at {len(stored):#x}"
        )
    for at, kind, _ in layout:
        if kind in _ATTRIBUTE_TYPES and not 0 <= at <= stride - np.dtype(_ATTRIBUTE_TYPES[kind]).itemsize:
            raise FormatError(f"expected an attribute inside a vertex of {stride} bytes, found one at {at}")
    return Buffer(offset, count, stride, stored[offset : offset + count * stride], layout)
