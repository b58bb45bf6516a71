"""A map's collision as triangles. Elden Ring only.

The meshes were tested on real files, and the binders around them only on synthetic ones, named as Smithbox expects.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple, cast

import numpy as np

from workbench.base.games import traits
from workbench.claims import evidence
from workbench.claims.facts import Population
from workbench.errors import FormatError, MissingInput, UnsupportedFormat, UsageError, naming
from workbench.formats import binder, collision_mesh, tagfile
from workbench.formats.collision_mesh import Mesh
from workbench.game.install import Install
from workbench.game.layouts import Layouts
from workbench.models.boxes import rotation_matrix

NO_MESH = "part whose mesh is not in the binder"


class _Part(NamedTuple):
    model: str
    rotation: np.ndarray
    position: np.ndarray


class Collision(Install):
    def collision_mesh(
        self, map: str, *, detail: str = "h", hit_filters: Collection[int] | None = None, lenient: bool = False
    ) -> Mesh:
        """The collision that a map's layout places: `vertices` in metres in the map's frame, and `triangles`.

        `detail` is the binder's first letter, "h" or "l". `hit_filters` keeps only the parts of some kinds, such as
        `[8]` for what SoulsFormats calls standard collision; about half of the open world's parts are of other kinds,
        such as kill planes (15). Without the layout, every mesh of the binder is taken where it lies, which is where
        the base game's open world places them all.

        Shapes that cannot be decoded, and parts whose mesh the binder lacks, are counted in `undecoded` and make
        the population incomplete. With `lenient` they do so only if nothing else gave a triangle, and the caller
        answers for what was left out.
        """
        map = map.lower()
        header, body = self._binder_paths(map, detail)
        files = self.raw(header), self.raw(body)
        parts = self._collision_parts(map, hit_filters)
        with naming(f"{self.name}{body}"):
            mesh = _placed(binder.read_split_binder(*files), parts)
        if mesh.undecoded and not (lenient and len(mesh.triangles)):
            found = ", ".join(f"{count} x {shape}" for shape, count in sorted(mesh.undecoded.items()))
            self.refuse(body, UnsupportedFormat(f"{self.name}{body}: no triangles for {found}"))
        return mesh

    def _collision_parts(self, map: str, hit_filters: Collection[int] | None) -> list[_Part] | None:
        """None if there is no layout to say."""
        layout = f"/map/mapstudio/{map}.msb.dcx"
        if not self._is_here(layout) and hit_filters is None:
            if self._game_has(layout) is not False:
                self._note_gap(layout, "/map/mapstudio/*.msb.dcx")
            return None
        layouts = cast(Layouts, self)  # a Game is both
        table = layouts.parts(map)
        rows = np.flatnonzero(table["kind"].to_numpy() == "collision")
        if hit_filters is not None:
            kinds = " or ".join(str(kind) for kind in sorted(hit_filters))
            evidence.assume(f"The collision that counts is that whose hit filter is {kinds}.")
            rows = rows[[type_data[0] in hit_filters for type_data in layouts.collision_bytes(map)["type_data"]]]
        position, degrees = (
            np.array([table[name + axis] for axis in "xyz"], float).T[rows] for name in ("", "rotation_")
        )
        return [
            _Part(*part)
            for part in zip(table["model"].to_numpy()[rows], rotation_matrix(degrees), position, strict=True)
        ]

    def _is_here(self, path: str) -> bool:
        """Unlike `has`, this goes on beside a locked archive, and leaves the doubt to `_game_has`."""
        return bool(_quietly(self.has, path))

    def _game_has(self, path: str) -> bool | None:
        """Whether a list or an index names the file, or None if nothing tells."""
        return _quietly(self.listed, path)

    def _note_gap(self, path: str, family: str) -> None:
        """Record that a file which is needed may be missing, as the incomplete population of all of its kind."""
        with evidence.recording() as facts, suppress(MissingInput):
            self.paths(family)
        if all(fact.complete for fact in facts if isinstance(fact, Population)):
            self.refuse(path, FormatError(f"{self.name}{path}: not here"))

    def _binder_paths(self, map: str, detail: str) -> tuple[str, str]:
        if not traits(self.name).collision_is_readable:
            raise UsageError(f"{self.title}'s collision is in an older Havok format, which the workbench does not read")
        if detail not in ("h", "l") or not re.fullmatch(r"m\d\d(_\d\d){3}", map):
            raise UsageError(f'expected a map such as "m60_42_36_00" and detail "h" or "l"; found {map!r}, {detail!r}')
        stem = f"/map/{map[:3]}/{map}/{detail}{map[1:]}"
        return f"{stem}.hkxbhd", f"{stem}.hkxbdt"


def _quietly(ask: Callable[[str], object], path: str) -> bool | None:
    """The answer about one file, or None. A population of one for each tile of sea would swamp a report's coverage."""
    with evidence.recording(pass_on=False) as facts:
        try:
            answer = bool(ask(path))
        except MissingInput:
            answer = None
    evidence.record_all(fact for fact in facts if not isinstance(fact, Population))
    return answer


def _placed(files: binder.Binder, parts: list[_Part] | None) -> Mesh:
    """The member `h60_42_36_00_423600.hkx.dcx` is the model `h423600`."""
    compendium = None
    for listing in files.matching("*.compendium*")[:1]:
        data = listing.read()
        with naming(listing.file_name):
            compendium = tagfile.read_compendium(data)
    members = {member.file_name.partition(".")[0][-6:]: member for member in files.matching("*.hkx*")}
    if parts is None:
        parts = [_Part(number, np.eye(3), np.zeros(3)) for number in members]
    models: dict[str, Mesh] = {}
    meshes, elements = [], 0
    for part in parts:
        number = part.model[-6:]
        if number not in models:
            models[number] = _model(members.get(number), compendium)
        elements += models[number].elements
        collision_mesh.require_room(elements)
        meshes.append(collision_mesh.moved(models[number], part.rotation, part.position))
    return collision_mesh.merged(meshes)


def _model(member: binder.Member | None, compendium: tagfile.Compendium | None) -> Mesh:
    if member is None:
        return collision_mesh.undecoded(NO_MESH)
    data = member.read()
    with naming(member.file_name):
        return collision_mesh.read_collision(data, compendium)
