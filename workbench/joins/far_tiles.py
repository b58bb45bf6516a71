"""The far tiles' irradiance volumes, joined to their terrain, to the sky map's boxes and to frames."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UsageError
from workbench.frames import Frames
from workbench.game import Game
from workbench.game.packages import TIERS
from workbench.models.irradiance import luminance
from workbench.models.placement import Placement, Site
from workbench.models.tiles import FAR_TILE_METRES, SKY_MAP_ORIGIN, Tile

if TYPE_CHECKING:
    import xarray as xr

FAR_MAPS = "m6?_??_??_?2"
SKY_MAP = "m60_00_00_99"
FIRST_FAR_GROUP = 900
STANDARD_COLLISION = (8,)  # the other kinds are invisible: kill planes, camera walls and the like
SIZE = ["width", "height", "depth"]


class FarTiles:
    """A game's far tiles in one lighting state. With no `tier`, each is read from the best one that holds volumes.

    `cell` and `hit_filters` are those of `Game.height_field`. The terrain is read leniently, so a check on it must
    ask what was `undecoded`.

    >>> far = FarTiles(game)                                                    # doctest: +SKIP
    >>> slices(far.site("m60_11_09_02"), Placement(bottom=-105, height=1113))   # doctest: +SKIP
    """

    def __init__(
        self,
        game: Game,
        state: int = 5,
        tier: str | None = None,
        cell: float = 4.0,
        hit_filters: Collection[int] | None = STANDARD_COLLISION,
    ) -> None:
        if tier not in (None, *TIERS):
            raise UsageError(f"unknown tier {tier!r}: choose {', '.join(TIERS)}")
        self.game, self.state, self.tier, self.cell, self.hit_filters = game, state, tier, cell, hit_filters

    def __repr__(self) -> str:
        return f"<far tiles in state {self.state:02}, {self.tier or 'best'} tier>"

    def names(self, tier: str | None = None) -> list[str]:
        """The tiles that have a package, from file names alone."""
        packages = self.game.packages(FAR_MAPS)
        return sorted(
            set(packages["map"][(packages.state == self.state) & packages.tier.isin([tier] if tier else TIERS)])
        )

    def among(self, wanted: Iterable[str]) -> list[str]:
        """Those of the wanted tiles that have a package. One that is only missing from the folder is kept."""
        names, wanted = self.names(self.tier), [Tile.named(tile).name for tile in wanted]
        if found := [tile for tile in wanted if tile in names]:
            return found
        raise MissingInput(f"none of the far tiles {', '.join(wanted)} has a package of state {self.state}", "packages")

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

    def stacked(self, tiles: str) -> list[str]:
        """The tiles that match a pattern and hold several groups."""
        census = self.census(self.tier, tiles)
        if (census["count"] < 2).all():
            raise MissingInput(f"no far tile {tiles} holds more than one probe group", "packages")
        return list(census.index[census["count"] > 1])

    def terrain(self, tile: str) -> "xr.Dataset":
        """The tile's `Game.height_field`."""
        return self.game.height_field(tile, cell=self.cell, hit_filters=self.hit_filters, lenient=True)

    @remembered
    def undecoded(self, tile: str) -> int:
        """How many collision shapes the tile's terrain lacks, because they cannot be decoded."""
        return sum(self.terrain(tile).undecoded.values())

    @remembered
    def site(self, tile: str) -> Site:
        """The luminance of the tile's decoded W volumes, lowest group number first, with its terrain."""
        census = self.census(self.tier, tile)
        if census.empty:
            raise MissingInput(f"the far tile {tile} has no volumes in {self.tier or 'any'} tier", "packages")
        tree = self.game.volumes(tile, self.state, census.tier.iloc[0], coefficients="W")
        volumes = [luminance(group["W"].to_numpy()) for _, group in sorted(tree.children.items())]
        if len({volume.shape for volume in volumes}) > 1:
            raise MissingInput(f"the groups of {tile} differ in size, so they cannot be stacked", "packages")
        terrain = self.terrain(tile)
        return Site(np.array(volumes), terrain.height.to_numpy(), terrain.x.to_numpy(), terrain.z.to_numpy())

    def sites(self, tiles: Iterable[str]) -> dict[str, Site]:
        return {tile: self.site(tile) for tile in tiles}

    def bound_in(self, frames: Frames) -> pd.DataFrame:
        """The BC7 volumes that the frames read. `texture` names the far-tile volume with the same contents."""
        bound = frames.table(lambda frame: bc7_volumes(frame.bound("*", "srv")))
        bound = bound[["frame", "event", "program", "register", *SIZE, "fingerprint"]]
        # Hashing every state's packages reads gigabytes, so it waits for a volume of a far tile's size.
        far_size = bound.set_index(SIZE).index.isin(self.groups().set_index(SIZE).index)
        textures = self.game.textures(FAR_MAPS, None if far_size.any() else self.state)
        return bound.assign(
            texture=bound.fingerprint.map(dict(zip(textures.fingerprint, textures["name"], strict=True)))
        )


def bc7_volumes(table: pd.DataFrame) -> pd.DataFrame:
    """Those of a frame's resources or bindings that are 3-D BC7 textures, as irradiance volumes are."""
    return table[(table.dimension == "3d") & table.format.str.startswith("BC7")]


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
