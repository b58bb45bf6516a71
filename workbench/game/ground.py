"""Which of a map's collision parts lie under a point. Elden Ring only, like `workbench.game.collision`."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.errors import naming
from workbench.formats import binder, collision_mesh, tagfile
from workbench.game.collision import NO_MESH
from workbench.game.game import Game
from workbench.models.boxes import rotation_matrix
from workbench.models.height_field import highest_surface


class Surfaces(NamedTuple):
    heights: np.ndarray  # for each part, its highest surface at or under the point; NaN for none
    undecoded: Counter[str]  # the shapes that gave no triangles, by type


def surfaces_under(game: Game, map: str, parts: pd.DataFrame, point: np.ndarray) -> Surfaces:
    """Look straight down from a point, in the map's frame, on some collision rows of `Game.parts`."""
    header, body = game._binder_paths(map, "h")
    files = game.raw(header), game.raw(body)
    heights, undecoded = np.full(len(parts), np.nan), Counter[str]()
    turns = rotation_matrix(parts[["rotation_x", "rotation_y", "rotation_z"]].to_numpy(float))
    with naming(f"{game.name}{body}"):
        members = binder.read_split_binder(*files)
        compendium = next((tagfile.read_compendium(one.read()) for one in members.matching("*.compendium*")), None)
        models = {member.file_name.partition(".")[0][-6:]: member for member in members.matching("*.hkx*")}
        for row, (model, position) in enumerate(zip(parts.model, parts[list("xyz")].to_numpy(float), strict=True)):
            if (member := models.get(model[-6:])) is None:
                undecoded[NO_MESH] += 1
                continue
            with naming(member.file_name):
                mesh = collision_mesh.read_collision(member.read(), compendium)
            heights[row] = _highest_under(collision_mesh.moved(mesh, turns[row], position), point)
            undecoded += mesh.undecoded
    return Surfaces(heights, undecoded)


def _highest_under(mesh: collision_mesh.Mesh, point: np.ndarray) -> float:
    near = mesh.triangles
    for axis in (0, 2):
        along = mesh.vertices[:, axis]
        sides = ((along <= point[axis]) | (along >= point[axis]) << 1).astype(np.uint8)
        near = near[(sides[near[:, 0]] | sides[near[:, 1]] | sides[near[:, 2]]) == 3]  # corners on both sides
    # One by one, since a roof of the same mesh would hide the floor.
    tops = [highest_surface(mesh.vertices[one], np.array([[0, 1, 2]]), point[:1], point[2:]).height for one in near]
    return max((top.item() for top in tops if top <= point[1]), default=np.nan)
