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
    matrix = np.asarray(matrix, float)
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def gbuffer_normal(texels: ArrayLike) -> NDArray:
    return unit(np.asarray(texels, float)[..., :3] * 2 - 1)


def edge_distance(local: ArrayLike, extents: ArrayLike) -> NDArray:
    """Metres to the box's nearest face, negative outside. `local` is `transform(g_envMapInvWorld, points)`."""
    return ((1 - np.abs(local)) * np.asarray(extents, float)).min(axis=-1)


def edge_fade(
    local: ArrayLike,
    extents: ArrayLike,
    inverse_fade_distance: float,
    fade_rate: float = 1,
    *,
    curve: Literal["smoothstep", "linear"] = "smoothstep",
) -> NDArray:
    """The alpha of both outputs, 0 outside the box. `curve="linear"` is the rival."""
    with np.errstate(invalid="ignore"):  # no fade is an infinite inverse, and `saturate` makes 0 of a NaN
        x = np.fmin(np.fmax(edge_distance(local, extents) * inverse_fade_distance, 0), 1)
    return {"smoothstep": x * x * (3 - 2 * x), "linear": x}[curve] * fade_rate


def reflection(normals: ArrayLike, to_eye: ArrayLike) -> NDArray:
    """`2 (n.v) n - v` of unit vectors."""
    n, v = np.asarray(normals, float), np.asarray(to_eye, float)
    return 2 * (n * v).sum(axis=-1, keepdims=True) * n - v


def parallax(points: ArrayLike, rays: ArrayLike, box: ArrayLike, origin: ArrayLike) -> tuple[NDArray, NDArray]:
    """The direction in which a `Pcc` program samples its cube, and whether the sample counts.

    The direction runs from `origin` to where the ray leaves `box` (`g_envMapMatPccObb`). The rival is `rays` itself.
    """
    inverse = np.linalg.inv(np.asarray(box, float))
    q, d = np.broadcast_arrays(transform(inverse, points), np.asarray(rays, float) @ inverse[:3, :3].T)
    distances = np.divide(1 - np.sign(d) * q, d, out=np.full(q.shape, float(FLAT_AXIS_DISTANCE)), where=d != 0)
    t = np.abs(distances).min(axis=-1, keepdims=True)
    leaves = q + t * d
    return transform(box, leaves) - np.asarray(origin), (np.abs(leaves) <= 1 + EXIT_SLACK * t).all(axis=-1)


def cube_level(gloss: ArrayLike, *, slope: float = 6.5, top: float = 6) -> NDArray:
    """Sekiro's `min(6.5 - 6.5 gloss, 6)`, for `sampling.sample_cube`. `slope=6` is the rival."""
    return np.minimum(slope - slope * np.asarray(gloss, float), top)


def specular(texels: ArrayLike, scale: ArrayLike = 1, pre_exposure: float = 1, counts: ArrayLike = True) -> NDArray:
    """The first output's colour, from the cube's samples. `counts` is what `parallax` returns second."""
    return np.where(np.asarray(counts)[..., None], np.asarray(texels, float)[..., :3] * scale * pre_exposure, 0)


def volume_coordinates(inverse_world: ArrayLike, points: ArrayLike, normals: ArrayLike, offset: float = 0) -> NDArray:
    """Where the volumes are sampled, for points moved `offset` metres along their normals.

    Assumed: the volumes fill the box, with u, v and w growing along its x, y and z. The offset is not published.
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
    """The second output's colour, from the volumes X, Y, Z and W as (depth, height, width, 4) texels in 0 to 1.

    The sampler filters the stored texels, and the program decodes the result. `base` and `factor` are the two 2s of
    that decode: `base=math.e` and `factor=1` are the rivals.
    """
    texels = np.array([sample(volume, coordinates, fraction_bits=fraction_bits) for volume in volumes], float)
    texels[..., 3] = 0.5 + (texels[..., 3] - 0.5) * np.log2(base)
    x, y, z, w = decode_coefficient(texels) * factor / 2
    return irradiance(x, y, z, w, normals) * np.asarray(scale) * pre_exposure


def blend_states(first: ArrayLike, second: ArrayLike, ratio: float) -> NDArray:
    """Elden Ring's blend of two states in f32, assumed to be `first` at ratio 0. The rival takes `1 - ratio`.

    Stored as R11G11B10, the blend of two cubes' levels is the working cube of a `LerpDiff` draw.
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
    """The target after each (colour, alpha) is blended into it and stored, in order.

    The page gives no blend state, so take it from the frame: the colour is weighted by alpha, and the target by
    `1 - alpha` ("over") or by 1 ("add").
    """
    target = store(start, storage, rounding=rounding)
    for colour, alpha in draws:
        weight = np.asarray(alpha, float)[..., None]
        kept = {"over": 1 - weight, "add": 1}[blend]
        target = store(np.asarray(colour) * weight + target * kept, storage, rounding=rounding)
    return target
