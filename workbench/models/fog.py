"""Sekiro's volumetric fog: its constants, its density, and the solve that integrates it along the view.

Sources: "Graphics parameters and environment selection" for the constants and colours, and "The rendered frame"
("Volumetric fog") for the density and the solve's layout. Volumes are (slice, row, column), nearest slice first.
Lengths are metres.

The pages give neither the froxels' positions, the order of packed halves nor the solve's formula. Those follow public
notes on Sekiro's programs and were not tested on a real frame, so they are **assumed**: a frame that disagrees with
them refutes nothing that was published.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.sampling import texel_centres
from workbench.models.stores import Rounding, multiply_add, store, unpack_halves

LOG2_E = np.float32(np.log2(np.e))
NEUTRAL = (0.0, 0.0, 0.0, 1.0)

# Each takes f32 and works in f64, so that its result rounds to the nearest f32 on every platform.
TRANSFERS = {
    "2.2": lambda colour: colour.astype(float) ** float(np.float32(2.2)),
    "squared": lambda colour: colour.astype(float) ** 2,
    "srgb": lambda colour: np.where(colour <= 0.04045, colour / 12.92, ((colour.astype(float) + 0.055) / 1.055) ** 2.4),
}


class Constants(NamedTuple):
    fixed_density: NDArray
    distribution: NDArray
    height_density: NDArray


def constants(
    fixed_density: ArrayLike,
    distribution: ArrayLike,
    density_scale: ArrayLike,
    game_scale: ArrayLike = 1,
    *,
    halved: bool = True,
) -> Constants:
    """The three f32 constants, from the fields `FixedDensity`, `HeightFogDistribution`, `HeightFogDensity Scale`
    and `GameScale`. `halved=False` is the rival.

    Parameters
    ----------
    fixed_density, distribution, density_scale, game_scale
        Those fields, in that order.
    halved
        Whether the scale is halved.
    """
    fixed, spread, scale = (
        np.asarray(field, np.float32) / np.asarray(game_scale, np.float32)
        for field in (fixed_density, distribution, density_scale)
    )
    return Constants(fixed, np.abs(spread), scale / 2 if halved else scale)


def height_row(world_y: ArrayLike, offset: float, distribution: float, *, negate_offset: bool = True) -> NDArray:
    """The four f32 that turn a view position (x, y, z, 1) into a height above `HeightFogOffset`.

    Parameters
    ----------
    world_y
        The row of the inverse view matrix that gives world y.
    offset
        `HeightFogOffset`, in metres.
    distribution
        The field, not the constant. A negative one negates the row.
    negate_offset
        False is the other reading of the page, which negates the row before the offset is taken.
    """
    row, shift = np.asarray(world_y, np.float32), np.array([0, 0, 0, offset], np.float32)
    if distribution >= 0:
        return row - shift
    return -(row - shift) if negate_offset else -row - shift


def colour(stored: ArrayLike, *, transfer: Literal["2.2", "squared", "srgb"] = "2.2", as_bytes: bool = True) -> NDArray:
    """A fog colour's RGB in f32, `(byte / 255)^2.2 w`, from the (..., 4) floats that a file stores.

    Parameters
    ----------
    stored
        Red, green, blue and w on the last axis.
    transfer
        The curve. The other two are rivals.
    as_bytes
        The page speaks of bytes, but the files hold floats, and not all are a byte over 255. True takes them to the
        nearest byte. Only a frame can tell what the game does.
    """
    values = np.asarray(stored, np.float32)
    rgb = np.rint(values[..., :3] * 255) / np.float32(255) if as_bytes else values[..., :3]
    return TRANSFERS[transfer](rgb).astype(np.float32) * values[..., 3:]


def height_profile(h: ArrayLike, *, symmetric: bool = False, exp_ulps: int = 0) -> NDArray:
    """H(h): `exp(-|h|)` from 0 up, and 2 minus that below. `symmetric=True` is the rival.

    Parameters
    ----------
    h
        A height above the offset, times the distribution.
    symmetric
        Whether H falls again below 0.
    exp_ulps
        Moves the exponential by this many f32 steps, since a GPU's is not exactly rounded.
    """
    h = np.asarray(h, np.float32)
    falling = _decay(np.abs(h), exp_ulps)
    return falling if symmetric else np.where(h >= 0, falling, 2 - falling)


def density(
    height: ArrayLike,
    fog: Constants,
    *,
    symmetric: bool = False,
    rounding: Rounding = "toward-zero",
    fused: bool = True,
    exp_ulps: int = 0,
) -> NDArray:
    """The density per metre that is stored, as f16, for a froxel at `height` (its position times `height_row`).

    Parameters
    ----------
    height
        Metres above the offset.
    fog
        From `constants`.
    symmetric, exp_ulps
        As for `height_profile`.
    rounding, fused
        How results are narrowed to f16, and whether a product and a sum round once.
    """
    h = np.asarray(height, np.float32) * np.asarray(fog.distribution, np.float32)
    profile = height_profile(h, symmetric=symmetric, exp_ulps=exp_ulps)
    return store(multiply_add(fog.height_density, profile, fog.fixed_density, fused=fused), "f16", rounding=rounding)


def slice_depths(log_near: float, log_range: float, slices: int, along: float = 0.5) -> NDArray:
    """Assumed: depths that grow geometrically from `2^log_near`, at the share `along` of each slice.

    The game adds an offset to depths before it takes their logarithm. It is still in these.

    Parameters
    ----------
    log_near, log_range
        log2 of the nearest depth, and of the farthest over the nearest.
    slices
        How many there are.
    along
        0 for a slice's near side, 1 for its far side.
    """
    return np.exp2(float(log_near) + (np.arange(slices) + along) / slices * float(log_range))


def froxel_positions(depths: ArrayLike, columns: int, rows: int, tan_half_fov: tuple[float, float]) -> NDArray:
    """Assumed: the view position (x, y, z, 1) of each froxel, at its cell's centre and its slice's depth, unjittered.

    The view looks along +z and row 0 is at the top. `tan_half_fov` is horizontal, then vertical.

    Parameters
    ----------
    depths
        By slice, in metres.
    columns, rows
        The grid's width and height.
    tan_half_fov
        The tangents of half the field of view.
    """
    x = (2 * texel_centres(columns) - 1) * tan_half_fov[0]
    y = (1 - 2 * texel_centres(rows))[:, None] * tan_half_fov[1]
    z = np.asarray(depths, float)[:, None, None]
    return np.stack(np.broadcast_arrays(x * z, y * z, z, 1.0), axis=-1)


def unpack_froxels(density_blue: ArrayLike, red_green: ArrayLike, *, swapped: bool = False) -> tuple[NDArray, NDArray]:
    """The light, (..., 3), and the density. `swapped=True` is the rival order of the halves.

    Parameters
    ----------
    density_blue, red_green
        The words of the two R32_UINT volumes.
    swapped
        Whether each word's halves change places.
    """
    order = -1 if swapped else 1
    (densities, blue), (green, red) = unpack_halves(density_blue)[::order], unpack_halves(red_green)[::order]
    return np.stack([red, green, blue], axis=-1), densities


def solve(
    light: ArrayLike,
    densities: ArrayLike,
    thickness: ArrayLike,
    extinction: ArrayLike = (1, 1, 1),
    *,
    fused: bool = True,
    rounding: Rounding = "toward-zero",
    exp_ulps: int = 0,
    flush_denormals: bool = False,
    dimmed_at: float = 0.5,
) -> NDArray:
    """The RGBA16F volume: a slice for each one given, the last once more, then (0, 0, 0, 1) for no analytical fog.

    Assumed: going outwards, each slice adds `density x thickness` to the optical depth. It also adds its light times
    its thickness, dimmed by `exp(-extinction x the optical depth at its middle)`. RGB is the sum so far, and alpha is
    `exp(-optical depth)`. `thickness` is given for each slice, and `extinction` for each colour.
    `flush_denormals` reads and writes f16 denormals as 0.

    Parameters
    ----------
    light, densities
        From `unpack_froxels`.
    thickness, extinction
        Metres by slice, and a factor by colour.
    rounding, fused
        How results are narrowed to f16, and whether a product and a sum round once.
    exp_ulps
        Moves the exponential by this many f32 steps, since a GPU's is not exactly rounded.
    flush_denormals
        Whether f16 denormals count as 0.
    dimmed_at
        The share of a slice's own optical depth that dims its light. 0 and 1 are rivals.
    """

    def flushed(halves: ArrayLike) -> NDArray:
        values = np.asarray(halves, np.float32)
        return values * (np.abs(values) >= np.finfo(np.float16).smallest_normal) if flush_denormals else values

    light, densities = flushed(light), flushed(densities)
    total, depth = np.zeros_like(light[0]), np.zeros_like(densities[0])
    slices = []
    for glow, sigma, length in zip(light, densities, np.asarray(thickness, np.float32), strict=True):
        middle = multiply_add(sigma * length, dimmed_at, depth, fused=fused)
        passed = np.minimum(_decay(middle[..., None] * np.asarray(extinction, np.float32), exp_ulps), 1)
        total = multiply_add(glow * length, passed, total, fused=fused)
        depth = multiply_add(sigma, length, depth, fused=fused)
        slices.append(np.concatenate([total, _decay(depth, exp_ulps)[..., None]], axis=-1))
    neutral = np.broadcast_to(NEUTRAL, slices[-1].shape)
    return flushed(store([*slices, slices[-1], neutral], "f16", rounding=rounding))


def _decay(x: NDArray, ulps: int) -> NDArray:
    """`exp(-x)` as a shader has it: a product rounded to f32, then a power of two."""
    exact = np.exp2((-x * LOG2_E).astype(float)).astype(np.float32)
    return exact + ulps * np.spacing(exact) * (x != 0)
