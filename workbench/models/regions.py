"""What a `GXEnvMapRegion` draw adds to a pixel: diffuse light from four volumes, specular from a cube, and an alpha.

Source: "The rendered frame", "Environment-map regions". Points are (..., 3), in metres in the drawing frame, and
matrices multiply columns, as in `boxes`. The arithmetic is f64, so compare with a frame in storage steps.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.irradiance import decode_coefficient, irradiance
from workbench.models.sampling import lerp, sample
from workbench.models.sky import unit
from workbench.models.stores import Rounding, Storage, store

FLAT_AXIS_DISTANCE = 5000
EXIT_SLACK = 1e-4


def transform(matrix: ArrayLike, points: ArrayLike) -> NDArray:
    """Points under an affine matrix.

    Parameters
    ----------
    matrix, points
        4 x 4, and (..., 3).
    """
    matrix = np.asarray(matrix, float)
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def gbuffer_normal(texels: ArrayLike) -> NDArray:
    """Unit normals from the G-buffer.

    Parameters
    ----------
    texels
        Colours in 0 to 1, which stand for -1 to 1.
    """
    return unit(np.asarray(texels, float)[..., :3] * 2 - 1)


def edge_distance(local: ArrayLike, extents: ArrayLike) -> NDArray:
    """Metres to the box's nearest face, negative outside.

    Parameters
    ----------
    local, extents
        `transform(g_envMapInvWorld, points)`, and the box's half size.
    """
    return ((1 - np.abs(local)) * np.asarray(extents, float)).min(axis=-1)


def edge_fade(
    local: ArrayLike,
    extents: ArrayLike,
    inverse_fade_distance: float,
    fade_rate: float = 1,
    *,
    curve: Literal["smoothstep", "linear"] = "smoothstep",
) -> NDArray:
    """The alpha of both outputs, 0 outside the box.

    Parameters
    ----------
    local, extents
        As for `edge_distance`.
    inverse_fade_distance, fade_rate
        `g_envMapInvFadeDistance` and `g_envMapFadeRate`.
    curve
        "linear" is the rival.

    Examples
    --------
    >>> float(edge_fade([0.75, 0, 0], [4, 4, 4], 0.25))
    0.15625
    """
    with np.errstate(invalid="ignore"):  # no fade is an infinite inverse, and `saturate` makes 0 of a NaN
        x = np.fmin(np.fmax(edge_distance(local, extents) * inverse_fade_distance, 0), 1)
    return {"smoothstep": x * x * (3 - 2 * x), "linear": x}[curve] * fade_rate


def reflection(normals: ArrayLike, to_eye: ArrayLike) -> NDArray:
    """The reflected ray, `2 (n.v) n - v`.

    Parameters
    ----------
    normals, to_eye
        The unit vectors n and v.
    """
    n, v = np.asarray(normals, float), np.asarray(to_eye, float)
    return 2 * (n * v).sum(axis=-1, keepdims=True) * n - v


def parallax(
    points: ArrayLike,
    rays: ArrayLike,
    box: ArrayLike,
    origin: ArrayLike,
    inverse: ArrayLike | None = None,
    *,
    flat_distance: float = FLAT_AXIS_DISTANCE,
    slack: float = EXIT_SLACK,
) -> tuple[NDArray, NDArray]:
    """The direction in which a `Pcc` program samples its cube, and whether the sample counts.

    Parameters
    ----------
    points, rays
        Where each reflected ray starts, and its direction, which is also the rival.
    box, origin
        `g_envMapMatPccObb` and `g_envMapRegionPccOrigin`. The result runs from there to where the ray leaves the box.
    inverse
        `g_envMapMatInvPccObb`; by default the inverse of `box`.
    flat_distance, slack
        The distance on an axis that the ray does not move along, and how far outside the box an exit may lie for each
        unit of distance. Other values are rivals.
    """
    inverse = np.linalg.inv(np.asarray(box, float)) if inverse is None else np.asarray(inverse, float)
    q, d = np.broadcast_arrays(transform(inverse, points), np.asarray(rays, float) @ inverse[:3, :3].T)
    distances = np.divide(1 - np.sign(d) * q, d, out=np.full(q.shape, float(flat_distance)), where=d != 0)
    t = np.abs(distances).min(axis=-1, keepdims=True)
    leaves = q + t * d
    return transform(box, leaves) - np.asarray(origin), (np.abs(leaves) <= 1 + slack * t).all(axis=-1)


def cube_level(gloss: ArrayLike, *, slope: float = 6.5, top: float = 6) -> NDArray:
    """Sekiro's `min(6.5 - 6.5 gloss, 6)`, for `sampling.sample_cube`.

    Parameters
    ----------
    gloss
        `g_GBuffer1.x`, in 0 to 1.
    slope, top
        The 6.5 and the 6. `slope=6` is the rival.

    Examples
    --------
    >>> cube_level([0, 0.5, 1]).tolist()
    [6.0, 3.25, 0.0]
    """
    return np.minimum(slope - slope * np.asarray(gloss, float), top)


def specular(texels: ArrayLike, scale: ArrayLike = 1, pre_exposure: float = 1, counts: ArrayLike = True) -> NDArray:
    """The first output's colour.

    Parameters
    ----------
    texels, scale, pre_exposure
        The cube's samples, and its two factors.
    counts
        What `parallax` returns second. Where it is false the colour is 0.
    """
    return np.where(np.asarray(counts)[..., None], np.asarray(texels, float)[..., :3] * scale * pre_exposure, 0)


def volume_coordinates(inverse_world: ArrayLike, points: ArrayLike, normals: ArrayLike, offset: float = 0) -> NDArray:
    """Where the volumes are sampled, assuming that they fill the box, with u, v and w along its x, y and z.

    Parameters
    ----------
    inverse_world
        `g_envMapInvWorld`.
    points, normals, offset
        Each point is moved `offset` metres along its normal. The page does not say how far.
    """
    return (transform(inverse_world, np.asarray(points, float) + offset * np.asarray(normals, float)) + 1) / 2


def diffuse(
    volumes: Sequence[ArrayLike],
    coordinates: ArrayLike,
    normals: ArrayLike,
    scale: ArrayLike = 1,
    pre_exposure: float = 1,
    *,
    base: float = 2,
    factor: float = 2,
    fraction_bits: int | None = None,
) -> NDArray:
    """The second output's colour. The sampler filters the stored texels, and the program decodes the result.

    Parameters
    ----------
    volumes
        X, Y, Z and W, as (depth, height, width, 4) texels in 0 to 1.
    coordinates, normals
        As from `volume_coordinates` and `gbuffer_normal`.
    scale, pre_exposure
        The result's two factors.
    base, factor
        The two 2s of the decode: `base=math.e` and `factor=1` are the rivals.
    fraction_bits
        As for `sampling.sample`.
    """
    texels = [sample(volume, coordinates, fraction_bits=fraction_bits) for volume in volumes]
    return diffuse_of_texels(texels, normals, scale, pre_exposure, base=base, factor=factor)


def diffuse_of_texels(
    texels: ArrayLike,
    normals: ArrayLike,
    scale: ArrayLike = 1,
    pre_exposure: float = 1,
    *,
    base: float = 2,
    factor: float = 2,
) -> NDArray:
    """`diffuse`, once the volumes are sampled.

    Parameters
    ----------
    texels
        (4, ..., 4): the samples of X, Y, Z and W.
    normals, scale, pre_exposure, base, factor
        As for `diffuse`.
    """
    texels = np.array(texels, float)
    texels[..., 3] = 0.5 + (texels[..., 3] - 0.5) * np.log2(base)
    x, y, z, w = decode_coefficient(texels) * factor / 2
    return irradiance(x, y, z, w, normals) * np.asarray(scale) * pre_exposure


def blend_states(first: ArrayLike, second: ArrayLike, ratio: float) -> NDArray:
    """Elden Ring's blend of two states in f32. Stored as R11G11B10, that of two cubes is the working cube.

    Parameters
    ----------
    first, second, ratio
        The result is assumed to be `first` at ratio 0. The rival takes `1 - ratio`.
    """
    return lerp(np.asarray(first, np.float32), np.asarray(second, np.float32), np.asarray(ratio, np.float32))


def accumulate(
    draws: Iterable[tuple[ArrayLike, ArrayLike]],
    start: ArrayLike = (0, 0, 0),
    *,
    blend: Literal["over", "add"] = "over",
    storage: Storage = "r11g11b10",
    rounding: Rounding = "toward-zero",
) -> NDArray:
    """A target after each draw is blended into it and stored.

    Parameters
    ----------
    draws, start
        (colour, alpha) pairs in order, and the target before them.
    blend
        The colour is weighted by alpha, and the target by `1 - alpha` ("over") or by 1 ("add"). The page gives no blend
        state, so take it from the frame.
    storage, rounding
        As for `stores.store`.
    """
    target = store(start, storage, rounding=rounding)
    for colour, alpha in draws:
        weight = np.asarray(alpha, float)[..., None]
        kept = {"over": 1 - weight, "add": 1}[blend]
        target = store(np.asarray(colour) * weight + target * kept, storage, rounding=rounding)
    return target
