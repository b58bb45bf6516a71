"""A place on a map: its tile, the environment boxes that hold it, and the collision under it.

Sources: "The rendered frame", sections "Environment-map regions" and "Placing a region", and "Graphics parameters and
environment selection", section "Collision selectors".
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.base.games import traits
from workbench.claims.plain import counted
from workbench.errors import MissingInput, UsageError
from workbench.game import Game
from workbench.game.columns import bare_name
from workbench.game.ground import surfaces_under
from workbench.joins.bank_files import map_stem, nearest
from workbench.joins.file_selection import OPEN_WORLD
from workbench.joins.regions import layout_matrices
from workbench.models import regions
from workbench.models.boxes import half_extents
from workbench.models.height_field import SAME_SURFACE_METRES
from workbench.models.tiles import SKY_MAP_ORIGIN, SMALL_TILE_METRES, Tile

Point = str | Sequence[float] | np.ndarray
STEP_METRES = 0.5  # a floor this far above the point still counts, since parts are often sunk into it
# Hit filters, as SoulsFormats names them: standard; and camera only, enemies only, and the two that kill.
FLOOR, NEVER_FLOORS = 8, (9, 11, 13, 15)
_SKY_MAP = "_00_00_99"
_MODES = {0: "diffuse and specular", 1: "diffuse", 2: "specular"}


class Place(NamedTuple):
    map: str
    point: np.ndarray | None = None  # in metres, in the map's own frame
    part: str = ""  # the part that stands for the point
    collision: str = ""  # the collision that was named


class Ground(NamedTuple):
    collisions: pd.DataFrame  # rows of `Game.collisions`, any of which may be the one; with the `height` of each
    doubt: str = ""  # why they are the whole map's
    assumed: tuple[str, ...] = ()


def layout_name(map: str) -> str:
    """The layout that a name or its start stands for. An open world as a whole has the frame of its sky map.

    >>> layout_name("m10_00"), layout_name("m60_42_36"), layout_name("m60")
    ('m10_00_00_00', 'm60_42_36_00', 'm60_00_00_99')
    """
    name = bare_name(map)
    if name.removesuffix("_00") in OPEN_WORLD:
        return name[:3] + _SKY_MAP
    return name + "_00" * (3 - name.count("_")) if re.fullmatch(r"m\d\d(_\d\d){0,2}", name) else name


def has_layout(game: Game, map: str) -> bool:
    return game.has(f"/map/mapstudio/{map}.msb.dcx")


def find_place(game: Game, map: str, at: Point | None, collision: str | None) -> Place:
    """`workbench.joins.where.where` describes the arguments."""
    map = layout_name(map)
    map_stem(game, map)  # refuses a map that the game lacks
    place = Place(map) if at is None else _named_place(game, map, at)
    if collision is not None:
        place = place._replace(collision=collision)
    if not map.startswith(OPEN_WORLD):
        return place
    if place.point is not None:
        return _on_its_tile(game, place, place.point)
    if map.endswith(_SKY_MAP) or Tile.named(map).level:
        raise UsageError(f"{map} spans many tiles: give a position too, or a small tile such as m60_42_36_00")
    return place


def boxes_at(game: Game, place: Place) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The boxes that hold the point, highest priority first, and what that list assumes."""
    columns = ["map", "name", "probe_group", "priority", "fade_distance", "edge_distance", "fade", "gives"]
    if place.point is None:
        return pd.DataFrame(columns=columns), ()
    points, searched = _neighbours(game, place.map, place.point)
    boxes = pd.concat([game.env_boxes(map) for map in points], ignore_index=True)
    boxes = boxes[(boxes[["width", "depth", "height"]] > 0).all(axis=1)]
    matrices, own = layout_matrices(boxes), np.array([points[map] for map in boxes["map"]]).reshape(-1, 3)
    local = np.linalg.solve(matrices[:, :3, :3], (own - matrices[:, :3, 3])[..., None])[..., 0]
    extents, fade_distance = half_extents(matrices), boxes.transition_distance.to_numpy(float)
    with np.errstate(divide="ignore"):
        fade = regions.edge_fade(local, extents, 1 / fade_distance)  # type: ignore[arg-type]
    boxes = boxes.assign(
        probe_group=boxes.get("group", boxes.number),
        fade_distance=fade_distance,
        edge_distance=regions.edge_distance(local, extents),
        fade=fade,
        gives=boxes["mode"].map(lambda mode: _MODES.get(mode, f"mode {mode}")) if "mode" in boxes else None,
    )
    boxes = boxes[boxes.edge_distance >= 0].sort_values(["priority", "edge_distance"], ascending=[False, True])
    rules = "a box's byte at 9 is its priority, and it fades over its transition distance by Sekiro's rule"
    return boxes[columns].reset_index(drop=True), (searched, *[rules] * bool(len(boxes)))


def ground_at(game: Game, place: Place) -> Ground:
    """The collision under the point. Where that cannot be found, all that a character could stand on."""
    collisions = game.collisions(place.map).assign(height=np.nan)
    if place.collision:
        named = collisions[collisions.name.str.casefold() == place.collision.casefold()]
        if named.empty:
            hint = nearest(place.collision, collisions.name.tolist())
            raise UsageError(f"{place.map} has no collision {place.collision!r}{hint}")
        return Ground(named)
    if not traits(game.name).collision_is_readable:
        return Ground(collisions, f"{game.title}'s collision meshes cannot be read")
    kinds = np.array([type_data[0] for type_data in game.collision_bytes(place.map).type_data], int)
    can_stand = ~np.isin(kinds, NEVER_FLOORS)
    collisions, kinds = collisions[can_stand], kinds[can_stand]
    if place.point is None:
        return Ground(collisions, "no point was given")
    parts = game.parts(place.map).query("kind == 'collision'")[can_stand]
    try:
        heights, undecoded = surfaces_under(game, place.map, parts, place.point + np.array([0, STEP_METRES, 0]))
    except MissingInput:
        return Ground(collisions, "this map's collision meshes are not here")
    if np.isnan(heights).all():
        return Ground(collisions, "no collision that could be read lies under the point")
    # A surface of an unknown kind may be a floor or not, so it counts along with the first standard one below it.
    floor = np.fmax.reduce(heights[kinds == FLOOR], initial=-np.inf)
    under = collisions.assign(height=heights)[heights >= floor - SAME_SURFACE_METRES]
    assumed = ["you stand on the nearest floor of the map's own high-detail collision, and not on an asset"]
    if undecoded:
        assumed.append(f"you stand on none of {counted(undecoded, 'shape')} that could not be decoded")
    return Ground(under.sort_values("height", ascending=False), "", tuple(assumed))


def _named_place(game: Game, map: str, at: Point) -> Place:
    if isinstance(at, str) and "," not in at:
        return _part_place(game, map, at)
    try:
        point = np.array(at.strip("()[] ").split(",") if isinstance(at, str) else at, float)
    except (TypeError, ValueError):
        point = np.array([])
    if point.shape != (3,) or not np.isfinite(point).all():
        raise UsageError(f"expected a position X,Y,Z in metres or a part's name, found {at!r}")
    return Place(map, point)


def _part_place(game: Game, map: str, name: str) -> Place:
    parts = game.parts(map)
    is_entity = name.isdecimal() and int(name) > 0
    named = parts[parts.entity_id == int(name)] if is_entity else parts[parts.name.str.casefold() == name.casefold()]
    if named.empty:
        hint = nearest(name, parts.name.tolist()) or ": give a part's name, its entity ID or a position X,Y,Z"
        raise UsageError(f"{map} has no part {name!r}{hint}")
    part = named.iloc[0]
    if part.kind == "collision":  # its position is only the origin of its mesh
        return Place(map, collision=part["name"])
    return Place(map, part[list("xyz")].to_numpy(float), part["name"])


def _origin(map: str) -> np.ndarray:
    """Where a tile's origin lies in the frame of its sky map."""
    x, z = (0, 0) if map.endswith(_SKY_MAP) else Tile.named(map).centre
    return np.array([x, 0, z])


def _on_its_tile(game: Game, place: Place, point: np.ndarray) -> Place:
    world = point + _origin(place.map)
    x, z = (int(cell) for cell in (world[::2] + SKY_MAP_ORIGIN) // SMALL_TILE_METRES)
    if not (0 <= x < 100 and 0 <= z < 100):
        raise UsageError(f"{', '.join(f'{metres:g}' for metres in point)} of {place.map} lies outside the open world")
    tile = _variant(game, Tile(place.map[:3], x, z), place.map)
    try:
        map_stem(game, tile)
    except UsageError:
        raise UsageError(f"that position of {place.map} would lie on {tile}, and there is no such tile here") from None
    return place._replace(map=tile, point=world - _origin(tile))


def _variant(game: Game, tile: Tile, like: str) -> str:
    """A tile's name, in the same variant as another's if it has that one."""
    other = tile._replace(variant=0 if like.endswith(_SKY_MAP) else Tile.named(like).variant).name
    return other if has_layout(game, other) else tile.name


def _neighbours(game: Game, map: str, point: np.ndarray) -> tuple[dict[str, np.ndarray], str]:
    """The layouts whose boxes could hold a point, with the point in the frame of each; and what that assumes."""
    if map.startswith(OPEN_WORLD):
        tiles = [_variant(game, tile, map) for row in Tile.named(map).small_tiles(ring=1) for tile in row]
        others = [name for name in (*tiles, map[:3] + _SKY_MAP) if has_layout(game, name)]
        points = {name: point + _origin(map) - _origin(name) for name in (map, *others)}
        return points, "the boxes of this tile, the eight around it and the sky map are drawn, and no dungeon's"
    if traits(game.name).shifts_drawing_frame:
        return {map: point}, "no box of a neighbouring map reaches the point"
    others = [bare_name(path) for path in game.present(f"/map/mapstudio/{map[:3]}_*.msb.dcx")]
    return dict.fromkeys([map, *others], point), f"the boxes of every map of area {map[:3]} are drawn, and no others"
