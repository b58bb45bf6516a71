import numpy as np
import pytest

from workbench.errors import UsageError
from workbench.models.tiles import Tile


def test_centres_are_in_the_sky_maps_frame():
    assert Tile.named("M60_10_08_02").centre == (0, 0)
    assert Tile.named("m60_11_13_12").centre == (1024, 5120)
    assert Tile.named("m60_42_33_00").centre == (128, -128)


def test_small_tiles_surround_their_far_tile():
    far = Tile.named("m61_11_09_12")
    rows = far.small_tiles(ring=1)
    assert (far.name, rows[0][0].name, rows[0][-1].name) == ("m61_11_09_12", "m61_43_35_00", "m61_48_35_00")
    assert tuple(np.mean([tile.centre for row in rows for tile in row], axis=0)) == far.centre


def test_other_maps_are_refused():
    with pytest.raises(UsageError, match="'m10_00_00_00' is not a tile of the open world"):
        Tile.named("m10_00_00_00")
