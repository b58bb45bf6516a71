"""Which of a map's collision parts lie under a point. Elden Ring only, like `workbench.game.collision`.

Decoding all of a map's meshes is slow, so each part's bounds are kept in the user's cache, and later questions decode
only the parts whose bounds hold the point.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench import __version__
from workbench.base.locations import cache_folder, write_whole
from workbench.errors import naming
from workbench.formats import binder, collision_mesh, tagfile
from workbench.game.collision import NO_MESH
from workbench.game.game import Game
from workbench.models.boxes import rotation_matrix
from workbench.models.height_field import highest_surface

_PLACEMENT = ["x", "y", "z", "rotation_x", "rotation_y", "rotation_z"]


class Surfaces(NamedTuple):
    heights: np.ndarray  # for each part, its highest surface at or under the point; NaN for none
    undecoded: int  # how many shapes gave no triangles


class _Bounds(NamedTuple):
    low: list[float]  # x and z
    high: list[float]
    undecoded: int


def surfaces_under(game: Game, map: str, parts: pd.DataFrame, point: np.ndarray) -> Surfaces:
    """Look straight down from a point, in the map's frame, on some collision rows of `Game.parts`."""
    header, body = game._binder_paths(map, "h")
    files = game.raw(header), game.raw(body)
    models, placements = parts.model.tolist(), parts[_PLACEMENT].to_numpy(float)
    digest = hashlib.sha256(repr((__version__, models, placements.tolist())).encode())
    for data in files:
        digest.update(data)
    kept = cache_folder("collision") / f"{digest.hexdigest()}.json"
    known, bounds, heights = _kept_bounds(kept), [], np.full(len(parts), np.nan)
    with naming(f"{game.name}{body}"):
        members = binder.read_split_binder(*files)
        compendium = next((tagfile.read_compendium(one.read()) for one in members.matching("*.compendium*")), None)
        by_number = {member.file_name.partition(".")[0][-6:]: member for member in members.matching("*.hkx*")}
        for row, (model, placement) in enumerate(zip(models, placements, strict=True)):
            if known and not ((known[row].low <= point[::2]) & (point[::2] <= known[row].high)).all():
                continue
            mesh = _placed(by_number.get(model[-6:]), compendium, placement)
            heights[row] = _highest_under(mesh, point)
            flat = mesh.vertices[:, ::2]
            low, high = flat.min(axis=0, initial=np.inf), flat.max(axis=0, initial=-np.inf)
            bounds.append(_Bounds(low.tolist(), high.tolist(), mesh.undecoded.total()))
    if not known:
        with suppress(OSError):  # without a cache it is only slower
            write_whole(kept, json.dumps(bounds))
    return Surfaces(heights, sum(one.undecoded for one in known or bounds))


def _kept_bounds(kept: Path) -> list[_Bounds]:
    try:
        return [_Bounds(*one) for one in json.loads(kept.read_bytes())]
    except (OSError, ValueError):
        return []


def _placed(
    member: binder.Member | None, compendium: tagfile.Compendium | None, placement: np.ndarray
) -> collision_mesh.Mesh:
    if member is None:
        return collision_mesh.undecoded(NO_MESH)
    with naming(member.file_name):
        mesh = collision_mesh.read_collision(member.read(), compendium)
    return collision_mesh.moved(mesh, rotation_matrix(placement[3:]), placement[:3])


def _highest_under(mesh: collision_mesh.Mesh, point: np.ndarray) -> float:
    near = mesh.triangles
    for axis in (0, 2):
        along = mesh.vertices[:, axis]
        sides = ((along <= point[axis]) | (along >= point[axis]) << 1).astype(np.uint8)
        near = near[(sides[near[:, 0]] | sides[near[:, 1]] | sides[near[:, 2]]) == 3]  # corners on both sides
    # One by one, since a roof of the same mesh would hide the floor.
    tops = [highest_surface(mesh.vertices[one], np.array([[0, 1, 2]]), point[:1], point[2:]).height for one in near]
    return max((top.item() for top in tops if top <= point[1]), default=np.nan)
