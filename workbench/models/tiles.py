"""The grid of Elden Ring's open world ("The rendered frame": the sky maps, and "Far tiles").

A tile is named `m60_XX_ZZ_VL` (`m61` in the expansion): its cell, a variant and a level. Level 0 is a small tile of
256 m, and each level doubles the side, so a far tile (level 2) covers 4 x 4 small ones. A tile's own coordinates have
their origin at its centre, and all tiles share their heights.
"""

import re
from typing import NamedTuple

from workbench.errors import UsageError

SMALL_TILE_METRES = 256.0
FAR_TILE_METRES = 1024.0
SKY_MAP_ORIGIN = (10.5 * FAR_TILE_METRES, 8.5 * FAR_TILE_METRES)  # the centre of far tile (10, 8)


class Tile(NamedTuple):
    area: str
    x: int
    z: int
    variant: int = 0
    level: int = 0

    @classmethod
    def named(cls, name: str) -> "Tile":
        match = re.fullmatch(r"(m6[01])_(\d\d)_(\d\d)_(\d)([012])", name.lower())
        if not match:
            raise UsageError(f"{name!r} is not a tile of the open world, such as m60_11_09_02")
        return cls(match[1], *map(int, match.groups()[1:]))

    @property
    def name(self) -> str:
        return f"{self.area}_{self.x:02}_{self.z:02}_{self.variant}{self.level}"

    @property
    def centre(self) -> tuple[float, float]:
        """X and Z in metres, in the frame of the sky map `m60_00_00_99`."""
        side = SMALL_TILE_METRES * 2**self.level
        return (self.x + 0.5) * side - SKY_MAP_ORIGIN[0], (self.z + 0.5) * side - SKY_MAP_ORIGIN[1]

    def small_tiles(self, ring: int = 0) -> list[list["Tile"]]:
        """The small tiles (variant 0) under this one and within `ring` tiles of it, as rows of rising Z."""
        across = 2**self.level
        steps = range(-ring, across + ring)
        return [[Tile(self.area, self.x * across + x, self.z * across + z) for x in steps] for z in steps]

    def within(self) -> list["Tile"]:
        """The tiles (variant 0) of every level that lie inside this one, from the smallest up to this one."""
        return [
            Tile(self.area, self.x * across + x, self.z * across + z, level=level)
            for level in range(self.level + 1)
            for across in [2 ** (self.level - level)]
            for z in range(across)
            for x in range(across)
        ]
