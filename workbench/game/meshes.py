"""Models and materials, as far as it takes to recognise them in a layout or a frame."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from workbench.base.games import traits
from workbench.claims.evidence import remembered
from workbench.errors import UsageError, naming
from workbench.formats.binder import Member, read_binder
from workbench.formats.flver import Buffer, Mesh, Model, read_flver
from workbench.formats.materials import read_matbin, read_mtd
from workbench.game.install import Install, is_pattern

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_MATERIAL_READERS = {".matbin": read_matbin, ".mtd": read_mtd}
_MESH_COLUMNS = [
    *("path", "model", "mesh", "material", "definition", "textures", "bones", "bound_bones", "face_sets"),
    *("indices", "index_offset", "index_bytes", "index_sha256"),
    *("vertices", "vertex_offset", "vertex_bytes", "vertex_sha256"),
    *("min_x", "min_y", "min_z", "max_x", "max_y", "max_z", "block_bytes", "block_sha256"),
]
_MATERIAL_COLUMNS = ["path", "id", "member", "material", "shader", "parameter", "type", "value"]


class Models(Install):
    def models(self, path: str) -> dict[str, Model]:
        """The models of one binder by name, with their vertices' positions, normals and bytes."""
        if is_pattern(path):
            raise UsageError(f"models() reads one binder, not the pattern {path}: meshes() takes patterns")
        (members,) = self.parse(path, lambda data: _members(data, "*.flver", read_flver)).values()
        return {_stem(member.name): model for member, model in members}

    @remembered
    def meshes(self, pattern: str) -> pd.DataFrame:
        """One row per mesh of a model binder (.mapbnd, .objbnd or .geombnd), or of all that match a pattern.

        `definition` names the mesh's material as `materials` does. `bones` holds the model's bone names, and
        `bound_bones` the numbers of those that the mesh's vertices select. The `index_` columns describe the first
        face set and the `vertex_` columns the first vertex buffer, with offsets into the model's data block, which the
        `block_` columns describe. `min_x` to `max_z` are measured on the vertices, in metres.
        """
        import pandas as pd

        parsed = self.parse(pattern, _mesh_rows)
        return pd.DataFrame([(path, *row) for path, rows in parsed.items() for row in rows], columns=_MESH_COLUMNS)

    @remembered
    def materials(self, pattern: str | None = None) -> pd.DataFrame:
        """One row per parameter of the materials whose name matches, such as "M[Sky]_SkyDome_*", in any letter case.

        The columns are path (of an `allmaterial` binder), id, member, material, shader, parameter, type and value. A
        value is a number, a tuple, or for the type "texture" a path. A name can recur, so `path` and `id` identify a
        material. One with no parameters has a single row without them.
        """
        import pandas as pd

        binders, suffix = traits(self.name).materials
        read = _MATERIAL_READERS[suffix]
        parsed = self.parse(binders, lambda data: _members(data, (pattern or "*") + suffix, read), lazily=True)
        rows = []
        for path, members in parsed.items():
            for member, definition in members:
                material = path, member.id, member.name, _stem(member.name), definition.shader
                rows += [material + parameter for parameter in definition.parameters or [(None, None, None)]]
        table = pd.DataFrame(rows, columns=_MATERIAL_COLUMNS, dtype=object)
        return table.astype(dict.fromkeys(_MATERIAL_COLUMNS[:-1], "str") | {"id": "int64"})


def _members(data: bytes, pattern: str, read: Callable[[bytes], T]) -> list[tuple[Member, T]]:
    parsed = []
    for member in read_binder(data).matching(pattern):
        content = member.read()
        with naming(member.file_name):
            parsed.append((member, read(content)))
    return parsed


def _stem(path: str) -> str:
    return PureWindowsPath(path).stem


def _mesh_rows(data: bytes) -> list[tuple[Any, ...]]:
    rows = []
    for member, model in _members(data, "*.flver", read_flver):
        name = _stem(member.name)
        block = len(model.block), hashlib.sha256(model.block).hexdigest()
        for number, mesh in enumerate(model.meshes):
            material = mesh.material
            names = material.name, _stem(material.definition), tuple(_stem(path) for path in material.textures if path)
            buffers = len(mesh.face_sets), *_first(mesh.face_sets), *_first(mesh.vertex_buffers)
            rows.append((name, number, *names, model.bones, mesh.bound_bones, *buffers, *_bounds(mesh), *block))
    return rows


def _first(buffers: tuple[Buffer, ...]) -> tuple[int, int, int, str | None]:
    if not buffers:
        return 0, 0, 0, None
    return buffers[0].count, buffers[0].offset, len(buffers[0].data), buffers[0].sha256


def _bounds(mesh: Mesh) -> list[float]:
    # Measured, because these games store a turned box with each mesh, where earlier ones stored two corners.
    positions = mesh.positions
    return [*positions.min(axis=0).tolist(), *positions.max(axis=0).tolist()] if len(positions) else [np.nan] * 6
