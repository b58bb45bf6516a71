"""Writes minimal FLVER models: meshes with one face set and one vertex buffer each."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from workbench.demo.writers.binder import BinderDocument

VERTEX = np.dtype([("position", "3<f4"), ("normal", "4u1"), ("bones", "4u1"), ("weights", "4u1")])
_LAYOUT = [(0, 2, 0), (12, 17, 3), (16, 17, 2), (20, 19, 1)]  # offset, type and meaning


@dataclass
class MeshDocument:
    """`indices.tobytes()` and `vertices.tobytes()` are what a frame would bind."""

    material: str
    textures: Sequence[str]
    is_skinned: bool
    indices: np.ndarray
    vertices: np.ndarray


@dataclass
class ModelDocument:
    """A model in its binder, as a .mapbnd, .objbnd or .geombnd holds it."""

    name: str
    bones: Sequence[str] = ("root",)
    meshes: list[MeshDocument] = field(default_factory=list)

    def add_mesh(
        self,
        material: str,
        positions: ArrayLike,
        indices: ArrayLike,
        *,
        normals: ArrayLike = (0, 1, 0),
        bone: int | None = None,
        textures: Sequence[str] = (),
    ) -> MeshDocument:
        """`material` is its definition's file name, such as "M[Moon].mtd". With `bone`, the mesh is skinned to it."""
        vertices = np.zeros(len(np.asarray(positions)), VERTEX)
        vertices["position"] = positions
        vertices["normal"][:, :3] = np.rint(np.asarray(normals) * 127.0 + 127)
        vertices["bones"][:, 0], vertices["weights"][:, 0] = bone or 0, 255
        self.meshes.append(MeshDocument(material, textures, bone is not None, np.asarray(indices, "<u2"), vertices))
        return self.meshes[-1]

    def block(self) -> tuple[bytes, list[tuple[int, int]]]:
        """The data block, and each mesh's offsets in it: of its indices and of its vertices."""
        block, offsets = bytearray(), []
        for mesh in self.meshes:
            offsets.append((_append(block, mesh.indices.tobytes()), _append(block, mesh.vertices.tobytes())))
        return bytes(block), offsets

    def to_bytes(self) -> bytes:
        binder = BinderDocument()
        binder.add(f"{self.name}.flver", self.to_flver(), id=200)
        return binder.to_bytes()

    def to_flver(self) -> bytes:
        count, paths = len(self.meshes), [path for mesh in self.meshes for path in mesh.textures]
        block, offsets = self.block()
        data = bytearray(0x80 + (32 + 48 + 32 + 32) * count + 128 * len(self.bones) + 16 + 32 * len(paths))

        def text(value: str) -> int:
            return _append(data, f"{value}\0".encode("utf-16-le"))

        materials, meshes, face_sets, buffers, first_texture = [], [], [], [], 0
        for number, (mesh, (index_at, vertex_at)) in enumerate(zip(self.meshes, offsets, strict=True)):
            names = text(f"{self.name}_{number}"), text(mesh.material)
            materials.append(struct.pack("<4i16x", *names, len(mesh.textures), first_texture))
            first_texture += len(mesh.textures)
            own = _append(data, struct.pack("<i", number))
            meshes.append(struct.pack("<2i24x4i", mesh.is_skinned, number, 1, own, 1, own))
            face_sets.append(struct.pack("<8x3i4xi4x", mesh.indices.size, index_at, mesh.indices.nbytes, 16))
            buffers.append(
                struct.pack("<8x2i8x2i", VERTEX.itemsize, len(mesh.vertices), mesh.vertices.nbytes, vertex_at)
            )
        bones = [struct.pack("<12xi12x2h3f2h80x", text(name), -1, -1, 1, 1, 1, -1, -1) for name in self.bones]
        layout_at = _append(data, b"".join(struct.pack("<4x3i4x", *attribute) for attribute in _LAYOUT))
        layout = struct.pack("<i8xi", len(_LAYOUT), layout_at)
        textures = [struct.pack("<2i2f16x", text(path), text("g_Texture"), 1, 1) for path in paths]

        points = np.concatenate([mesh.vertices["position"] for mesh in self.meshes] or [np.zeros((1, 3))])
        header = struct.pack("<8s3i", b"FLVER\0L", 0x2001A, _append(data, block), len(block))
        header += struct.pack("<5i6f8x", 0, count, len(bones), count, count, *points.min(axis=0), *points.max(axis=0))
        header += struct.pack("<B?6x3i36x", 16, True, count, 1, len(paths))
        tables = b"".join([header, *materials, *bones, *meshes, *face_sets, *buffers, layout, *textures])
        return tables + data[len(tables) :]


def _append(data: bytearray, content: bytes) -> int:
    data += bytes(-len(data) % 16) + content
    return len(data) - len(content)
