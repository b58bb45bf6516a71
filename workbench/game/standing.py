"""The open world's ground as its layouts give it: the heights at which enemies and assets stand."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, cast

import numpy as np

from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UsageError
from workbench.game.install import Install
from workbench.game.layouts import Layouts
from workbench.game.terrain import far_tile_named, field_dataset
from workbench.models.standing import doubts, standing_height
from workbench.models.tiles import FAR_TILE_METRES, Tile

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

STANDING_KINDS = ("enemy", "asset")
HALF_SIDE = FAR_TILE_METRES / 2 + 32  # some parts stand just outside the tile that places them

_COLUMNS = ("map", "name", "kind", "model", "x", "y", "z")


class Standing(Install):
    def standing_points(self, far_tile: str, kinds: Collection[str] = STANDING_KINDS) -> pd.DataFrame:
        """One row per part that stands on a far tile, from its own layout and those of the 4 + 16 tiles inside it.

        The columns are map, name, kind, model, x, y and z in metres from the far tile's centre, and `doubt`: why the
        part may not be on the ground ("alone", "above" or "below"), or "". A part that several layouts place, as a
        larger tile does for the view from afar, is listed once.

        Parameters
        ----------
        far_tile
            A name such as "m60_09_10_02".
        kinds
            The kinds of part to take, as `parts` names them.
        """
        return self._standing_points(far_tile_named(far_tile), frozenset(kinds))

    def standing_ground(
        self, far_tile: str, *, cell: float = 4.0, kinds: Collection[str] = STANDING_KINDS
    ) -> xr.Dataset:
        """A field like `height_field`, made of the `standing_points` that are not in doubt.

        `height` is NaN where no part stands near, and where parts stand on several levels. Using it is an assumption.

        Parameters
        ----------
        far_tile, kinds
            As for `standing_points`.
        cell
            Metres between samples, from 1 to 128.
        """
        if not 1 <= cell <= 128:
            raise UsageError(f"cell must be 1 to 128 m; found {cell}")
        points = self.standing_points(far_tile, kinds).query("doubt == ''")[["x", "y", "z"]]
        evidence.assume(f"The ground is where the layouts' parts stand ({', '.join(sorted(kinds))}), not collision.")
        centres = (np.arange(-(HALF_SIDE // cell), HALF_SIDE // cell) + 0.5) * cell
        arrays = {"x": centres, "z": centres, "height": standing_height(points, centres, centres)}
        return field_dataset(far_tile_named(far_tile), arrays, source="standing parts", complete=False, undecoded={})

    @remembered
    def _standing_points(self, far: Tile, kinds: frozenset[str]) -> pd.DataFrame:
        import pandas as pd

        tables = []
        for tile in far.within():
            for name in dict.fromkeys([tile._replace(variant=far.variant).name, tile.name]):
                if self.has(f"/map/mapstudio/{name}.msb.dcx"):
                    parts = cast(Layouts, self).parts(name, columns=_COLUMNS)  # a Game is both
                    parts = parts[parts.kind.isin(kinds)]
                    x, z = np.subtract(tile.centre, far.centre)
                    tables.append(parts.assign(x=parts.x.astype(float) + x, z=parts.z.astype(float) + z))
                    break
        if not tables:
            raise MissingInput(f"the {self.title} folder has no layout of {far.name}, or of a tile in it", "layouts")
        points = pd.concat(tables, ignore_index=True)
        points = points[(points[["x", "z"]].abs() < HALF_SIDE).all(axis=1) & np.isfinite(points.y)]
        points = points[~points[["x", "y", "z"]].round(1).duplicated()].reset_index(drop=True)
        return points.assign(doubt=doubts(points[["x", "y", "z"]]))
