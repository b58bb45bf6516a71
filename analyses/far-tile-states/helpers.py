"""Measurements of the far tiles' states, cubes and records. The rules are in the notebook."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.claims import evidence
from workbench.joins.far_tiles import FarTiles, stored_points
from workbench.models import sampling, slots
from workbench.models.irradiance import REC_709, decode_coefficient, luminance, with_border
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.game import Game

CUBE_SIDE = 16  # texels of about 6 degrees
WEIGHTS = {"Rec. 709": REC_709, "Rec. 601": (0.299, 0.587, 0.114), "equal": (1 / 3, 1 / 3, 1 / 3)}
BORDERS = {"point": 1.0, "point, half a border": 0.5, "point, no border": 0.0}
Decode = Callable[[np.ndarray], np.ndarray]


def some_tiles(game: Game, states: int, most: int) -> list[str]:
    """The far tiles of m60 that are here in every state, or so many of them, evenly spread."""
    here = [set(FarTiles(game, state).here("m60_??_??_02")) for state in range(states)]
    if not (tiles := sorted(set.intersection(*here))):
        raise wb.MissingInput(f"no far tile here has packages of all {states} states", "packages")
    if len(tiles) > most:
        evidence.assume(f"These {most} of the {len(tiles)} far tiles here stand for the rest.")
    chosen = np.linspace(0, len(tiles) - 1, min(most, len(tiles))).round().astype(int)
    return [tiles[at] for at in chosen]


def at_keys(game: Game, file: str, field: str, keys: Sequence[float]) -> np.ndarray:
    """The first light set's stored x, y, z and w of a field, at each of some keys."""
    rows = game.gparams(file)
    rows = rows[(rows.field == f"Directional Light {field}") & (rows.value_id == 0)]
    stored = rows.drop_duplicates("time").set_index("time")[["x", "y", "z", "w"]]
    if not set(keys) <= set(stored.index):
        raise wb.MissingInput(f"{file} does not store {field} at all of {keys}", "draw-parameters")
    return stored.loc[list(keys)].to_numpy(float)


def suns(game: Game, file: str, keys: Sequence[float]) -> np.ndarray:
    """The unit vector towards the first light, at each key."""
    return slots.direction(at_keys(game, file, "Angle0", keys))


@wb.remembered
def brightness(game: Game, states: int, most: int) -> xr.DataArray:
    """The mean luminance of W on (tile, state), as a share of its mean over the states."""
    far, tiles = FarTiles(game), some_tiles(game, states, most)
    means = [[far.light(tile, state).mean().item() for state in range(states)] for tile in tiles]
    light = xr.DataArray(means, {"tile": tiles, "state": range(states)}, ("tile", "state"))
    return light / light.mean("state")


def worst_error(light: xr.DataArray, predicted: np.ndarray) -> pd.Series:
    """For each tile, the largest relative error of a prediction of `brightness`, at any scale."""
    with np.errstate(all="ignore"):
        return abs(predicted / predicted.mean() / light - 1).max("state").to_series()


def cube_directions() -> np.ndarray:
    """The unit vector of each texel of a reduced cube."""
    directions = sampling.cube_directions(sampling.texel_centres(CUBE_SIDE)).reshape(-1, 3)
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


@wb.remembered
def skies(game: Game, states: int, most: int) -> xr.DataArray:
    """The cubes' luminance on (tile, state, texel), as a share of its median overhead."""
    far, tiles, found = FarTiles(game), some_tiles(game, states, most), []
    for tile in tiles:
        tier, groups = far.census(None, tile).loc[tile, ["tier", "groups"]]
        cubes = [[_cube(game, tile, n, tier, group) for n in range(states)] for group in groups]
        sky = np.max(cubes, axis=0)  # rocks and trees only hide it
        found.append(sky / np.median(sky[:, cube_directions()[:, 1] > 0.5], axis=1, keepdims=True))
    evidence.assume("A cube's faces lie along the map's axes, in Direct3D's order.")
    return xr.DataArray(found, {"tile": tiles, "state": range(states)}, ("tile", "state", "texel"))


def glows(sky: xr.DataArray) -> xr.DataArray:
    """On (tile, state, axis), the direction in which a state's sky most outshines the others'."""
    directions = xr.DataArray(cube_directions(), dims=("texel", "axis"))
    excess = (sky - sky.median("state")) * (directions.isel(axis=1) > -0.05)
    is_top = excess >= excess.quantile(0.995, "texel").drop_vars("quantile")
    towards = xr.dot(excess * is_top, directions, dim="texel")
    return towards / ((towards**2).sum("axis") ** 0.5).clip(1e-30)


def in_view(sky: xr.DataArray, directions: np.ndarray) -> pd.Series:
    """By tile and state, whether some of the cube around the state's light shows open sky.

    Open sky is at least two thirds as bright as that overhead in most states. Rocks are darker.
    """
    around = directions @ cube_directions().T > np.cos(np.radians(15))
    around = xr.DataArray(around, {"state": sky.state}, ("state", "texel"))
    is_open = sky.median("state") > 2 / 3
    return ((is_open & around).sum("texel") >= around.sum("texel") / 5).to_series()


def _cube(game: Game, tile: str, state: int, tier: str, group: int) -> np.ndarray:
    """A cube's luminance, reduced to `CUBE_SIDE` texels a side, as one row."""
    faces = luminance(game.cube(tile, state, tier, group).mip0.values[..., :3])
    if len(faces[0]) % CUBE_SIDE:
        raise wb.MissingInput(f"{tile}'s cubes are too small to show the sun", "packages")
    return (
        faces.reshape(6, CUBE_SIDE, -1, CUBE_SIDE, len(faces[0]) // CUBE_SIDE).mean((2, 4)).ravel()
    )


def degrees_from(glow: xr.DataArray, directions: np.ndarray) -> xr.DataArray:
    """The angle between each of `glows` and the sun of each key, on (tile, state, key)."""
    sun = xr.DataArray(directions, {"key": range(len(directions))}, ("key", "axis"))
    return np.degrees(np.arccos(xr.dot(glow, sun, dim="axis").clip(-1, 1)))


def paired(angles: xr.DataArray, states: Sequence[int], keys: Sequence[int]) -> pd.Series:
    """By tile and state, the angle to the sun of the key that goes with the state."""
    labels = {"state": list(states)}
    chosen = angles.sel(labels).sel(key=xr.DataArray(list(keys), labels))
    return chosen.to_series().rename("degrees")


def bearings(vectors: np.ndarray) -> np.ndarray:
    """The azimuth and the elevation of unit vectors in degrees, on the first axis."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees([np.arctan2(x, z), np.arcsin(np.clip(y, -1, 1))])


def offsets(glow: xr.DataArray, directions: np.ndarray) -> pd.DataFrame:
    """By tile and state, how many degrees the glow is `round` from its key's light, and `above`."""
    round_, above = (bearings(glow.values) - bearings(directions)[:, None]).reshape(2, -1)
    index = glow.isel(axis=0).to_series().index
    return pd.DataFrame({"round": (round_ + 180) % 360 - 180, "above": above}, index)


def with_exponents(stops: float) -> Decode:
    """The published decode, with another range of exponents than its 20 stops."""
    return lambda t: decode_coefficient(t) * np.exp2((t[..., 3:] - 0.5) * (stops - 20))


def record_errors(
    game: Game, tiles: Sequence[str], states: Sequence[int], decodes: Mapping[str, Decode]
) -> xr.DataArray:
    """On (tile, place, decode, weights): how far readings of the volumes are from the records.

    A record's error is that of its worst coefficient, as a share of its W. A tile's is the root
    mean square over its groups, its tiers and the states.
    """
    points, errors = stored_points(game), {}
    for tile in filter(lambda tile: game.present(f"/map/*/{tile}_*.ivinfobnd.dcx"), tiles):
        here = game.packages(tile).query("present")
        records = game.volume_info(tile).merge(here[["state", "tier"]].drop_duplicates())
        usable = records.state.isin(states) & records.group.isin(points.index) & (records.w > 0)
        each = []
        for row in records[usable].itertuples():
            volumes = game.volumes(tile, row.state, row.tier, row.group, decoded=False)
            point = points.loc[row.group, ["x", "y", "z"]].to_numpy(float)
            colours = [_readings(np.asarray(volumes[letter]), point, decodes) for letter in "XYZW"]
            values = np.stack(colours, axis=-2) @ np.transpose(list(WEIGHTS.values()))
            stored = np.array([row.x, row.y, row.z, row.w])[:, None]
            each.append(abs(values - stored).max(axis=-2) / row.w)
        if each:
            errors[tile] = np.sqrt(np.mean(np.square(each), axis=0))
    if not errors:
        raise wb.MissingInput("no far tile here has a record with its volumes", "packages")
    labels = {"tile": errors, "place": [*BORDERS, "mean"], "decode": decodes, "weights": WEIGHTS}
    return xr.DataArray(
        list(errors.values()), {k: list(v) for k, v in labels.items()}, list(labels)
    )


def _readings(texels: np.ndarray, point: np.ndarray, decodes: Mapping[str, Decode]) -> np.ndarray:
    """A volume's colour as [place, decode, channel]."""
    size, colours = np.array(texels.shape[2::-1]), []
    for border, decode in product(BORDERS.values(), decodes.values()):
        at = with_border(point, size, border) * size
        x, y, z = first = np.clip(np.floor(at - 0.5), 0, size - 2).astype(int)
        around = decode(texels[z : z + 2, y : y + 2, x : x + 2])
        colours.append(sampling.sample(around, (at - first) / 2))
    # Far fewer texels are distinct than there are texels.
    packed = np.rint(texels * 255).astype(np.uint8).view(np.uint32)
    distinct, counts = np.unique(packed, return_counts=True)
    distinct = distinct.view(np.uint8).reshape(-1, 4) / 255
    colours += [np.average(decode(distinct), 0, counts) for decode in decodes.values()]
    return np.reshape(colours, (len(BORDERS) + 1, len(decodes), 3))


def brightness_plot(light: xr.DataArray, predicted: np.ndarray, keys: Sequence[float]) -> Figure:
    """`brightness` beside what the keys predict."""
    figure, axes = canvas()
    line = axes.plot(light.state, predicted / predicted.mean(), color=GREY)
    dots = axes.plot(light.state, light.T, "o", color=BLUE)
    axes.set_xticks(light.state, [f"{n}\nkey {key:g}" for n, key in enumerate(keys)])
    axes.set(xlabel="state", ylabel="relative brightness", ylim=(0, None))
    figure.legend([dots[0], *line], ["a tile's W", "the sky colour"], loc="outside right upper")
    return figure


def sky_plot(glow: xr.DataArray, directions: np.ndarray) -> Figure:
    """`glows`, each joined to the sun of its state's key."""
    figure, axes = canvas()
    for state, sun in enumerate(directions):
        seen = glow.sel(state=state).values
        for one in seen:
            axes.plot(*bearings(np.array([sun, one])), color=GREY, linewidth=0.6)
        dots = axes.plot(*bearings(seen), ".", color=BLUE)
        star = axes.plot(*bearings(sun), "*", color=ORANGE, markersize=10)
        offset = (-12 if state < 4 else 8, -3)
        axes.annotate(str(state), bearings(sun), offset, textcoords="offset points")
    axes.set(xlabel="azimuth (degrees)", ylabel="elevation (degrees)", xlim=(-180, 180))
    figure.legend(star + dots, ["sun of key N", "glow of state N"], loc="outside right upper")
    return figure
