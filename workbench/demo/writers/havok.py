"""Writes collision: Havok tagfiles, their compendium, and the split binders that hold them.

The containers, type table and fields are laid out as in Elden Ring's files, but only the fields that the workbench
reads are declared. There are no search trees, so Havok itself could not use them.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Self

import numpy as np

from workbench.demo.world import World
from workbench.demo.writers import dcx
from workbench.demo.writers.binder import BinderDocument, SplitHalf
from workbench.demo.writers.msb import Layout

COMPENDIUM_ID = b"workbnch"
TRIANGLES_PER_SECTION = 80  # three vertices each, and a section has room for 255
SHAPE = "fsnpCustomParamCompressedMeshShape"

# Each type's format, size and element type.
_PLAIN = {
    "unsigned char": (0x2004, 1, ""),
    "unsigned short": (0x4004, 2, ""),
    "unsigned int": (0x8004, 4, ""),
    "unsigned long long": (0x10004, 8, ""),
    "int": (0x8204, 4, ""),
    "float": (0x174605, 4, ""),
    "hkVector4f": (0x428, 16, "float"),
    "float[6]": (0x628, 24, "float"),
    "unsigned char[4]": (0x428, 4, "unsigned char"),
    "hkRefPtr": (0x6, 8, ""),
    "hkArray": (0x8, 16, ""),
}
# Each record's parent, size, and fields with their offsets and types.
_RECORDS: dict[str, tuple[str, int, dict[str, tuple[int, str]]]] = {
    "hkRootLevelContainer": ("", 16, {"namedVariants": (0, "hkArray")}),
    "hkRootLevelContainer::NamedVariant": ("", 24, {"variant": (16, "hkRefPtr")}),
    "hknpPhysicsSceneData": ("", 48, {"systemDatas": (24, "hkArray")}),
    "hknpPhysicsSystemData": ("", 104, {"bodyCinfos": (56, "hkArray")}),
    "hknpBodyCinfo": (
        "",
        176,
        {"shape": (0, "hkRefPtr"), "position": (48, "hkVector4f"), "orientation": (64, "hkVector4f")},
    ),
    "hknpBoxShape": ("", 176, {}),
    "hknpCompressedMeshShape": ("", 128, {"data": (72, "hkRefPtr")}),
    SHAPE: ("hknpCompressedMeshShape", 152, {}),
    "hknpCompressedMeshShapeData": ("", 272, {"meshTree": (32, "hknpCompressedMeshShapeTree")}),
    "hkAabb": ("", 32, {"min": (0, "hkVector4f"), "max": (16, "hkVector4f")}),
    "hknpCompressedMeshShapeTree": (
        "",
        160,
        {
            "domain": (16, "hkAabb"),
            "sections": (64, "hkArray"),
            "primitives": (80, "hkArray"),
            "sharedVerticesIndex": (96, "hkArray"),
            "packedVertices": (112, "hkArray"),
            "sharedVertices": (128, "hkArray"),
        },
    ),
    "hkcdStaticMeshTree::Section": (
        "",
        96,
        {
            "codecParms": (48, "float[6]"),
            "firstPackedVertexIndex": (72, "unsigned int"),
            "firstSharedVertexIndex": (76, "unsigned int"),
            "firstPrimitiveIndex": (80, "unsigned int"),
            "numPackedVertices": (88, "unsigned char"),
            "numPrimitives": (89, "unsigned char"),
            "page": (91, "unsigned char"),
        },
    ),
    "hkcdStaticMeshTree::Primitive": ("", 4, {"indices": (0, "unsigned char[4]")}),
    "hknpExternMeshShape": ("", 88, {"geometry": (72, "hkRefPtr")}),
    "hknpDefaultExternMeshShapeGeometry": ("", 40, {"geometry": (24, "hkRefPtr")}),
    "hkGeometry": ("", 56, {"vertices": (24, "hkArray"), "triangles": (40, "hkArray")}),
    "hkGeometry::Triangle": ("", 16, {"a": (0, "int"), "b": (4, "int"), "c": (8, "int")}),
}
_TYPES = ["", *_PLAIN, *_RECORDS]


@dataclass
class Body:
    vertices: np.ndarray
    triangles: np.ndarray
    position: Sequence[float] = (0, 0, 0)
    orientation: Sequence[float] = (0, 0, 0, 1)  # a quaternion: x, y, z, w
    shape: Literal["compressed", "extern", "box"] = "compressed"  # a box has no triangles
    page: int = 0  # of shared vertices, which a compressed mesh fills only one of


@dataclass
class Tagfile:
    """A physics scene that takes its types from `compendium()`."""

    bodies: list[Body] = field(default_factory=list)

    def add(self, body: Body) -> Self:
        self.bodies.append(body)
        return self

    def to_bytes(self) -> bytes:
        items = _Items()
        bodies = b"".join(
            struct.pack("<Q40x3f4x4f96x", _shape(items, body), *body.position, *body.orientation)
            for body in self.bodies
        )
        system = items.record("hknpPhysicsSystemData", items.array("hknpBodyCinfo", bodies))
        scene = items.record("hknpPhysicsSceneData", items.array("hkRefPtr", struct.pack("<Q", system)))
        variants = items.array("hkRootLevelContainer::NamedVariant", struct.pack("<16xQ", scene))
        items.record("hkRootLevelContainer", variants)
        return items.tagfile()


def grid_mesh(heights: np.ndarray, side: float = 256.0) -> Body:
    """A square surface around the origin, from its heights at the corners of a grid, [z, x]. NaN leaves a hole."""
    rows, columns = heights.shape
    z, x = np.meshgrid(np.linspace(-0.5, 0.5, rows) * side, np.linspace(-0.5, 0.5, columns) * side, indexing="ij")
    corner = np.arange(heights.size).reshape(heights.shape)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
    solid = ~np.isnan(heights.ravel()[triangles]).any(axis=1)
    return Body(np.column_stack([x.ravel(), np.nan_to_num(heights).ravel(), z.ravel()]), triangles[solid])


def add_collision(world: World, map: str, body: Body, *, number: int = 0, **part: Any) -> None:
    """Give an Elden Ring map a mesh: a member of its `h` binder, and a part of its layout with these keywords.

    The part is standard collision, unless a `patch` says otherwise.
    """
    stem, model = f"h{map[1:]}", f"{map[4:6]}{map[7:9]}{number:02}"
    path = f"/map/{map[:3]}/{map}/{stem}"
    header = world.document("elden-ring", f"{path}.hkxbhd", lambda: SplitHalf(BinderDocument(), is_body=False))
    world.document("elden-ring", f"{path}.hkxbdt", lambda: SplitHalf(header.binder, is_body=True))
    if not header.binder.members:
        header.binder.add(f"{map}\\{stem}.compendium.dcx", dcx.compress(compendium()))
    header.binder.add(f"{map}\\{stem}_{model}.hkx.dcx", dcx.compress(Tagfile([body]).to_bytes()))
    layout = world.document("elden-ring", f"/map/mapstudio/{map}.msb.dcx", lambda: Layout("elden-ring"))
    layout.add_collision(f"h{model}", **{"patch": {"type_data": {0: b"\x08"}}} | part)


def add_far_tile(world: World, far_tile: str, heights: np.ndarray) -> None:
    """Cut a far tile's heights into its 16 small tiles, leaving out those that are all NaN, like the sea.

    `heights` is [z, x] at the corners of a grid from -512 to 512 m, so each side has 4n + 1 of them.
    """
    area, x, z, level = far_tile.split("_")
    step = (len(heights) - 1) // 4
    if heights.shape != (4 * step + 1, 4 * step + 1):
        raise ValueError(f"heights must be square, with 4n + 1 corners a side; found {heights.shape}")
    for row, column in np.ndindex(4, 4):
        body = grid_mesh(heights[row * step : (row + 1) * step + 1, column * step : (column + 1) * step + 1])
        if len(body.triangles):
            add_collision(world, f"{area}_{4 * int(x) + column:02}_{4 * int(z) + row:02}_{level[0]}0", body)


@cache
def compendium() -> bytes:
    field_names = sorted({name for _, _, fields in _RECORDS.values() for name in fields})
    bodies = []
    for name, (format, size, element) in _PLAIN.items():
        bodies += [_TYPES.index(name), 0, 0x0B, format, _TYPES.index(element), size, 1]
    for name, (parent, size, fields) in _RECORDS.items():
        bodies += [_TYPES.index(name), _TYPES.index(parent), 0x29, 7, size, 1, len(fields)]
        for field_name, (offset, field_type) in fields.items():
            bodies += [field_names.index(field_name), 0x20, offset, _TYPES.index(field_type)]
    names = [len(_TYPES), *(number for index in range(len(_TYPES) - 1) for number in (index, 0))]
    table = _group(
        b"TYPE",
        _section(b"TSTR", "".join(f"{name}\0" for name in _TYPES[1:]).encode()),
        _section(b"TNA1", _packed(names)),
        _section(b"FSTR", "".join(f"{name}\0" for name in field_names).encode()),
        _section(b"TBDY", _packed(bodies)),
    )
    return _group(b"TCM0", _section(b"TCID", COMPENDIUM_ID), table)


class _Items:
    """A tagfile's data and its table of items. Item 0 is null and item 1 the root, which is added last."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.table: list[bytes] = []

    def array(self, type_name: str, content: bytes, kind: int = 2) -> int:
        if not content:
            return 0
        count = len(content) // (_PLAIN.get(type_name) or _RECORDS[type_name])[1]
        self.table.append(struct.pack("<3I", kind << 28 | _TYPES.index(type_name), len(self.data), count))
        self.data += content + bytes(-len(content) % 16)
        return len(self.table) + 1

    def record(self, type_name: str, *references: int) -> int:
        """An object whose fields all refer to items."""
        parent, size, fields = _RECORDS[type_name]
        content = bytearray(size)
        for (offset, _), item in zip((_RECORDS[parent][2] if parent else fields).values(), references, strict=True):
            struct.pack_into("<Q", content, offset, item)
        return self.array(type_name, bytes(content), kind=1)

    def tagfile(self) -> bytes:
        *others, root = self.table
        return _group(
            b"TAG0",
            _section(b"SDKV", b"20180100"),
            _section(b"DATA", bytes(self.data)),
            _section(b"TCRF", COMPENDIUM_ID + bytes(16)),
            _group(b"INDX", _section(b"ITEM", b"".join([bytes(12), root, *others]))),
        )


def _shape(items: _Items, body: Body) -> int:
    if body.shape == "box":
        return items.record("hknpBoxShape")
    if body.shape == "compressed":
        return items.record(SHAPE, _mesh_tree(items, body))
    vertices = items.array("hkVector4f", np.pad(body.vertices, ((0, 0), (0, 1))).astype("<f4").tobytes())
    triangles = items.array("hkGeometry::Triangle", np.pad(body.triangles, ((0, 0), (0, 1))).astype("<i4").tobytes())
    source = items.record("hknpDefaultExternMeshShapeGeometry", items.record("hkGeometry", vertices, triangles))
    return items.record("hknpExternMeshShape", source)


def _mesh_tree(items: _Items, body: Body) -> int:
    """Every vertex is a shared one, and each corner of each triangle has its own index to it."""
    if len(body.vertices) > 1 << 16:
        raise ValueError(f"a compressed mesh is written with at most 65,536 vertices; found {len(body.vertices)}")
    low, high = np.array([body.vertices.min(axis=0), body.vertices.max(axis=0)], np.float32).astype(float)
    fractions = np.clip((body.vertices - low) / np.maximum(high - low, 1e-9), 0, 1)
    x, y, z = np.rint(fractions * [0x1FFFFF, 0x1FFFFF, 0x3FFFFF]).astype("<u8").T
    count = len(body.triangles)
    primitives = 3 * (np.arange(count) % TRIANGLES_PER_SECTION)[:, None] + [0, 1, 2, 2]
    sections = b"".join(
        struct.pack("<76x2I5xBxB4x", 3 * first, first, min(count - first, TRIANGLES_PER_SECTION), body.page)
        for first in range(0, count, TRIANGLES_PER_SECTION)
    )
    arrays = (
        items.array("hkcdStaticMeshTree::Section", sections),
        items.array("hkcdStaticMeshTree::Primitive", primitives.astype("u1").tobytes()),
        items.array("unsigned short", body.triangles.astype("<u2").tobytes()),
        items.array("unsigned long long", bytes(body.page << 19) + (x | y << 21 | z << 42).tobytes()),
    )
    tree = struct.pack("<48x3f4x3f20xQ8xQ8xQ24xQ104x", *low, *high, *arrays)
    return items.array("hknpCompressedMeshShapeData", tree, kind=1)


def _packed(numbers: list[int]) -> bytes:
    """Numbers below 2**21, in one byte or three."""
    return b"".join(bytes([number]) if number < 0x80 else (0xC00000 | number).to_bytes(3, "big") for number in numbers)


def _section(tag: bytes, content: bytes) -> bytes:
    content += bytes(-len(content) % 4)
    return struct.pack(">I4s", 0x40000000 | len(content) + 8, tag) + content


def _group(tag: bytes, *sections: bytes) -> bytes:
    return struct.pack(">I4s", sum(map(len, sections)) + 8, tag) + b"".join(sections)
