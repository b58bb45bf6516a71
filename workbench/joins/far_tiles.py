"""The far tiles' irradiance volumes, joined to their ground and to the sky map's boxes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UsageError
from workbench.game import Game
from workbench.game.packages import TIERS
from workbench.models.irradiance import luminance
from workbench.models.placement import Placement, site_of
from workbench.models.tiles import FAR_TILE_METRES, SKY_MAP_ORIGIN, Tile

FAR_MAPS = "m6?_??_??_?2"
SKY_MAP = "m60_00_00_99"
FIRST_FAR_GROUP = 900
STANDARD_COLLISION = (8,)  # the other kinds are invisible: kill planes, camera walls and the like
GROUNDS = ("collision", "standing")
STANDING = "standing parts"  # the `source` of a ground that is made of them
SIZE = ["width", "height", "depth"]


@dataclass(frozen=True, eq=False)  # its results are remembered, so its settings must not change
class FarTiles:
    """A game's far tiles in one lighting state.

    Parameters
    ----------
    game, state
        Elden Ring, and the number of the packages to read.
    tier
        By default each tile is read from the best one that holds volumes.
    cell, hit_filters
        As for `Game.height_field`.
    ground
        "collision" takes `Game.height_field`, which a ready file may supply, and "standing" takes
        `Game.standing_ground`. By default the first is used, unless it is partial and the second covers more.

    Examples
    --------
    >>> import workbench as wb
    >>> site = FarTiles(wb.open_study().elden_ring).site("m60_11_09_02")
    >>> site.light.dims, site.source
    (('group', 'slice', 'row', 'column'), 'ready file')
    """

    game: Game
    state: int = 5
    tier: str | None = None
    cell: float = 4.0
    hit_filters: Collection[int] | None = STANDARD_COLLISION
    ground: str | None = None

    def __post_init__(self) -> None:
        if self.ground not in (None, *GROUNDS):
            raise UsageError(f"unknown ground {self.ground!r}: choose {' or '.join(GROUNDS)}")
        if self.tier not in (None, *TIERS):
            raise UsageError(f"unknown tier {self.tier!r}: choose {', '.join(TIERS)}")

    def __repr__(self) -> str:
        return f"<far tiles in state {self.state:02}, {self.tier or 'best'} tier>"

    def names(self, tier: str | None = None) -> list[str]:
        """The tiles that the game has a package for, from file names alone."""
        packages = self.game.packages(FAR_MAPS)
        return sorted(
            set(packages["map"][(packages.state == self.state) & packages.tier.isin([tier] if tier else TIERS)])
        )

    def here(self, tiles: str = FAR_MAPS) -> list[str]:
        """The tiles that match a pattern and whose package is in this folder. `MissingInput` if there is none."""
        paths = self.game.paths(f"/map/*/{tiles}_envmap_{self.state:02}_{self.tier or '*'}_??.tpfbnd.dcx")
        return sorted({path.rpartition("/")[2].partition("_envmap_")[0] for path in paths})

    @remembered
    def groups(self, tiles: str = FAR_MAPS) -> pd.DataFrame:
        """One row per tile, tier and probe group, best tier first: its `coefficients`, their size, and `has_cube`."""
        textures, keys = self.game.textures(tiles, self.state), ["map", "tier", "group"]
        volumes = textures[textures.kind == "GIIV"].sort_values("coefficient")
        sizes = {side: (side, "first") for side in SIZE}
        table = volumes.groupby(keys).agg(coefficients=("coefficient", "sum"), **sizes)
        table["has_cube"] = table.index.isin(textures[textures.kind == "GILM"].set_index(keys).index)
        table = table.reset_index().rename(columns={"map": "tile"})
        return table.iloc[np.argsort(table.tier.map(TIERS.index).to_numpy(), kind="stable")].reset_index(drop=True)

    def census(self, tier: str | None = None, tiles: str = FAR_MAPS) -> pd.DataFrame:
        """One row per tile with volumes in that tier, or else in its best: `tier`, `groups` and their `count`."""
        groups = self.groups(tiles)
        groups = groups[groups.tier == (tier or groups.groupby("tile").tier.transform("first"))]
        return groups.groupby("tile").agg(tier=("tier", "first"), groups=("group", list), count=("group", "size"))

    @remembered
    def terrain(self, tile: str) -> xr.Dataset:
        """The tile's ground. The attribute `source` says what gave it, and `complete` that nothing is lacking."""
        fields, lacks = [], []
        for ground in [self.ground] if self.ground else GROUNDS:
            try:
                fields.append(self._terrain(tile, ground))
            except MissingInput as error:
                lacks.append(error)
            if fields and fields[0].complete:
                break
        if not fields:
            raise MissingInput(f"{tile} has no ground: {'; and '.join(map(str, lacks))}", lacks[-1].need)
        return max(fields, key=lambda field: float(on_tile(field.height).notnull().mean()))

    def light(self, tile: str, state: int | None = None, tier: str | None = None) -> xr.DataArray:
        """The luminance of a tile's decoded W volumes on (group, slice, row, column), lowest group number first."""
        if (tier := tier or self.tier) is None:
            if (census := self.census(None, tile)).empty:
                raise MissingInput(f"the far tile {tile} has no volumes in any tier", "packages")
            tier = census.tier.iloc[0]
        tree = self.game.volumes(tile, self.state if state is None else state, tier, coefficients="W")
        volumes = {int(name): luminance(group["W"].to_numpy()) for name, group in sorted(tree.children.items())}
        if len({volume.shape for volume in volumes.values()}) > 1:
            raise MissingInput(f"the groups of {tile} differ in size, so they cannot be stacked", "packages")
        evidence.assume("A texel's brightness is the luminance of its W coefficient.")
        axes = "group", "slice", "row", "column"
        return xr.DataArray(np.array(list(volumes.values())), {"group": list(volumes)}, axes, attrs={"tier": tier})

    @remembered
    def site(self, tile: str) -> xr.Dataset:
        """A tile's `light` and `ground` for `models.placement`, with the attributes of its `terrain`."""
        light, terrain = self.light(tile), self.terrain(tile)
        site = site_of(light, terrain.height, terrain.x, terrain.z)
        return site.assign_coords(group=light.group).assign_attrs(terrain.attrs | light.attrs)

    def sites(self, tiles: Iterable[str]) -> dict[str, xr.Dataset]:
        return {tile: self.site(tile) for tile in tiles}

    def _terrain(self, tile: str, ground: str) -> xr.Dataset:
        if ground == "standing":
            return self.game.standing_ground(tile, cell=self.cell)
        return self.game.height_field(tile, cell=self.cell, hit_filters=self.hit_filters, lenient=True)


def on_tile(values: xr.DataArray, reach: float = FAR_TILE_METRES / 2) -> xr.DataArray:
    """The part of a ground that lies within `reach` metres of its tile's centre, along X and Z."""
    return values.sel(x=slice(-reach, reach), z=slice(-reach, reach))


def stored_boxes(game: Game) -> pd.DataFrame:
    """The sky map's boxes of groups 900 and up, lowest first, with the `tile` that each stands on.

    `shift_x` and `shift_z` are from that tile's centre. `level` counts the boxes under it.
    """
    boxes = game.env_boxes(SKY_MAP)
    boxes = boxes[(boxes.group >= FIRST_FAR_GROUP).fillna(False)].sort_values(["y", "group"])
    cells, shifts = np.divmod(boxes[["x", "z"]].to_numpy(float) + SKY_MAP_ORIGIN, FAR_TILE_METRES)
    shift_x, shift_z = (shifts - FAR_TILE_METRES / 2).T
    tiles = pd.array([Tile("m60", int(x), int(z), level=2).name for x, z in cells], dtype="str")
    boxes = boxes.assign(tile=tiles, shift_x=shift_x, shift_z=shift_z)
    return boxes.assign(level=boxes.groupby("tile").cumcount()).set_index("name")


def stored_placements(boxes: pd.DataFrame) -> dict[str, Placement]:
    """What `stored_boxes` says of each tile. Rotations are ignored, and the span is the lowest box's width."""
    placements = {}
    for tile, stack in boxes.groupby("tile"):
        low, *above = stack[["y", "height", "width", "shift_x", "shift_z"]].to_numpy(float).tolist()
        upper = {"upper_bottom": above[0][0], "upper_height": above[0][1]} if above else {}
        placements[str(tile)] = Placement(*low, **upper)
    return placements


def stored_points(game: Game) -> pd.DataFrame:
    """By group, where the sky map's point stands in the group's box: `x`, `y` and `z` run from 0 to 1 across it."""
    boxes = stored_boxes(game).drop_duplicates("group").set_index("group")
    points = game.env_points(SKY_MAP).drop_duplicates("number").set_index("number").reindex(boxes.index)
    evidence.assume("A group's point is the environment-map point that has its number.")
    offsets = points[["x", "y", "z"]] - boxes[["x", "y", "z"]]
    return (offsets / boxes[SIZE].to_numpy() + [0.5, 0, 0.5]).assign(tile=boxes.tile).dropna()
