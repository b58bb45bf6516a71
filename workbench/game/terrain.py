"""The open world's terrain as height fields, from its collision or from ready files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.claims.facts import Population, Refusal
from workbench.errors import FormatError, UsageError, naming
from workbench.formats import heights
from workbench.game.collision import Collision
from workbench.models.height_field import HeightField, highest_surface, overlaid, steepness
from workbench.models.tiles import SMALL_TILE_METRES, Tile

if TYPE_CHECKING:
    import xarray as xr

ACROSS = 6  # small tiles along a far tile's height field: four, and the ring
CELL_COUNTS = range(2, 513)  # along a small tile
HitFilters = frozenset[int] | None


class _Patch(NamedTuple):
    """A small tile's height field, cut to what its meshes cover, which may reach beyond the tile."""

    field: HeightField
    corner: tuple[int, int]  # its first row and column, counted from the tile's own first
    undecoded: Counter[str]


class Terrain(Collision):
    def height_field(
        self,
        far_tile: str,
        *,
        cell: float = 2.0,
        detail: str = "h",
        hit_filters: Collection[int] | None = None,
        lenient: bool = False,
    ) -> xr.Dataset:
        """The highest collision surface over a far tile's 16 small tiles and the ring around them.

        ========= =====================================================================================================
        x, z      the centres of cells `cell` metres wide, in metres from the far tile's centre
        height    metres; NaN over a hole, such as the sea
        steepness degrees from level, to the steepest neighbouring cell
        surfaces  how many lie over each other; a ready file may lack it
        ========= =====================================================================================================

        A small tile that is damaged, or that the game has and this folder lacks, is a hole too, but then the
        attribute `complete` is False and so is the population. A `_12` tile is assumed to use the `_10` small tiles
        where there are some. The other keywords are those of `collision_mesh`.

        A ready file (see `save_height_field`) is used as it is, in place of the collision and whatever the keywords.
        """
        tile = far_tile_named(far_tile)
        if self._is_here(_ready_path(tile)):
            return self._ready_field(tile)
        if not cell > 0 or SMALL_TILE_METRES / cell not in CELL_COUNTS:
            raise UsageError(f"cell must divide a small tile's 256 m into 2 to 512 parts, as 2 does; found {cell}")
        filters = None if hit_filters is None else frozenset(hit_filters)
        with evidence.recording() as facts:
            patches = self._patches(tile, round(SMALL_TILE_METRES / cell), detail, filters, lenient)
        field = _mosaic(patches, round(SMALL_TILE_METRES / cell))
        centres = (np.arange(len(field.height)) + 0.5) * cell - ACROSS * SMALL_TILE_METRES / 2
        complete = all(fact.complete for fact in facts if isinstance(fact, Population))
        complete &= not any(isinstance(fact, Refusal) for fact in facts)
        undecoded = dict(sum((patch.undecoded for patch in patches.values()), Counter[str]()))
        complete &= not undecoded
        arrays = {"x": centres, "z": centres, **field._asdict()}
        return field_dataset(tile, arrays, source="collision", complete=complete, undecoded=undecoded)

    def _ready_field(self, tile: Tile) -> xr.Dataset:
        path = _ready_path(tile)
        arrays = self.parse(path, heights.read_heights)[path]
        complete = bool(arrays.get("complete", True))
        evidence.assume("A ready height field gives the ground. It is no file of the game.")
        if not complete:
            self.refuse(path, FormatError(f"{self.name}{path}: part of the terrain, missing when this file was made"))
        return field_dataset(tile, arrays, source="ready file", complete=complete, undecoded={})

    def _patches(
        self, far: Tile, cells: int, detail: str, filters: HitFilters, lenient: bool
    ) -> dict[tuple[int, int], _Patch]:
        """The small tiles that can be read, by their row and column."""
        patches, failures, gaps = {}, [], []
        for row, tiles in enumerate(far.small_tiles(ring=1)):
            for column, tile in enumerate(tiles):
                map = self._variant_of(tile, far.variant, detail)
                header, body = self._binder_paths(map, detail)
                if not self._is_here(header) and not self._is_here(body):
                    if self._game_has(header) is not False:
                        gaps.append(header)
                    continue
                if not (self._is_here(header) and self._is_here(body)):
                    self.refuse(body, FormatError(f"{self.name}{body}: expected both halves of a binder, found one"))
                    continue
                try:
                    patches[row, column] = self._patch(map, cells, detail, filters, lenient)
                except FormatError as error:
                    failures.append(error)
                    self.refuse(body, error)
        if failures and not patches:
            raise failures[0]
        if not patches:
            for path in self._binder_paths(far.small_tiles()[0][0].name, detail):
                self.raw(path)  # raises, and says how to get it
        if gaps:
            self._note_gap(gaps[0], f"/map/{far.area}/*.hkxb*")
        return patches

    def _variant_of(self, tile: Tile, variant: int, detail: str) -> str:
        """The variant's name if the game has collision for it, and otherwise the tile's own."""
        name = tile._replace(variant=variant).name
        paths = self._binder_paths(name, detail) if variant else ()
        if variant:
            evidence.assume("An alternate far tile stands on the alternate small tiles, where there are some.")
        return name if any(self._is_here(path) or self._game_has(path) for path in paths) else tile.name

    @remembered
    def _patch(self, map: str, cells: int, detail: str, filters: HitFilters, lenient: bool) -> _Patch:
        mesh = self.collision_mesh(map, detail=detail, hit_filters=filters, lenient=lenient)
        steps = np.arange(-(ACROSS - 1) * cells, ACROSS * cells)
        centres = ((steps + 0.5) / cells - 0.5) * SMALL_TILE_METRES
        low, high = mesh.vertices.min(axis=0, initial=0), mesh.vertices.max(axis=0, initial=0)
        x, z = (slice(centres.searchsorted(low[at]), centres.searchsorted(high[at], "right")) for at in (0, 2))
        with naming(f"{self.name}{self._binder_paths(map, detail)[1]}"):
            field = highest_surface(mesh.vertices, mesh.triangles, centres[x], centres[z])
        return _Patch(field, (steps[z.start], steps[x.start]), mesh.undecoded)


def save_height_field(field: xr.Dataset, folder: str | PathLike[str]) -> Path:
    """Write a field as `map/<area>/<tile>/<tile>.heights.npz` under a folder of your own, to give as an overlay.

    The arrays are described in `workbench.formats.heights`. An existing file is never replaced.
    """
    arrays = {name: field[name].to_numpy() for name in (*heights.REQUIRED, "surfaces") if name in field}
    arrays["complete"] = np.array(field.attrs["complete"])
    heights.check_heights(arrays)
    path = Path(folder, _ready_path(far_tile_named(field.attrs["tile"])).lstrip("/"))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    except FileExistsError:
        raise UsageError(f"{path} exists already: remove it or choose another folder") from None
    return path


def _mosaic(patches: dict[tuple[int, int], _Patch], cells: int) -> HeightField:
    side = ACROSS * cells
    whole = HeightField(np.full((side, side), np.nan, np.float32), np.zeros((side, side), np.int32))
    for place, patch in patches.items():
        start = np.multiply(place, cells) + patch.corner
        first, last = np.clip(start, 0, side), np.clip(start + patch.field.height.shape, 0, side)
        there, here = tuple(map(slice, first, last)), tuple(map(slice, first - start, last - start))
        both = overlaid(HeightField(*(a[there] for a in whole)), HeightField(*(a[here] for a in patch.field)))
        whole.height[there], whole.surfaces[there] = both
    return whole


def far_tile_named(name: str) -> Tile:
    tile = Tile.named(name)
    if tile.level != 2:
        raise UsageError(f"{name!r} is not a far tile: those end in _02 or _12")
    return tile


def _ready_path(tile: Tile) -> str:
    return f"/map/{tile.area}/{tile.name}/{tile.name}.heights.npz"


def field_dataset(tile: Tile, arrays: dict[str, np.ndarray], **attributes: object) -> xr.Dataset:
    """The arrays x, z, height and perhaps surfaces, as `Game.height_field` gives them."""
    import xarray as xr

    x, z, height = arrays["x"].astype(float), arrays["z"].astype(float), arrays["height"].astype(np.float32)
    variables = {
        "height": (("z", "x"), height, {"units": "m", "long_name": "ground"}),
        "steepness": (("z", "x"), steepness(height, x, z).astype(np.float32), {"units": "degrees"}),
    }
    if "surfaces" in arrays:
        variables["surfaces"] = (("z", "x"), arrays["surfaces"].copy(), {"long_name": "surfaces over each other"})
    coordinates = {"x": ("x", x, {"units": "m"}), "z": ("z", z, {"units": "m"})}
    return xr.Dataset(variables, coordinates, {"tile": tile.name, **attributes})
