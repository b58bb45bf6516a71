"""Linear texture filtering, as Direct3D defines it, in f32.

Textures are arrays with channels last: (height, width, channels), (depth, height, width, channels), and
(6, size, size, channels) for a cube's level. Coordinates run from 0 to 1 in the order u, v, w, which is the reverse of
the axes, and texel i has its centre at (i + 0.5) / size.

Hardware keeps only 8 bits of a position between two texels. `fraction_bits=8` imitates that by rounding to nearest;
the default is exact weights. A NaN coordinate gives NaN, and a texel that is not finite can do so too.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# For each face, +X -X +Y -Y +Z -Z: the directions of growing u, of growing v, and of the face itself.
CUBE_AXES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)


def texel_centres(size: int) -> NDArray:
    return (np.arange(size) + 0.5) / size


def lerp(first: NDArray, second: NDArray, weight: NDArray) -> NDArray:
    """This form is exact between equal values; a weighted sum can land just below, and then truncate a whole step."""
    return first + (second - first) * weight


def sample(texture: ArrayLike, coordinates: ArrayLike, *, fraction_bits: int | None = None) -> NDArray:
    """Clamped bilinear samples of an image at (..., 2) coordinates, or trilinear ones of a volume at (..., 3).

    >>> sample([[[0], [4]]], [[0.5, 0.5], [2, 0.5]]).tolist()
    [[2.0], [4.0]]
    """
    texels = np.asarray(texture, np.float32)
    by_axis = np.moveaxis(np.asarray(coordinates, float), -1, 0)[::-1]
    axes = [_neighbours(along, size, fraction_bits) for along, size in zip(by_axis, texels.shape[:-1], strict=True)]

    def filtered(*chosen: NDArray) -> NDArray:
        if len(chosen) == len(axes):
            return texels[chosen]
        before, after, weight = axes[len(chosen)]
        return lerp(filtered(*chosen, before), filtered(*chosen, after), weight[..., None])

    return filtered()


def resample(texels: NDArray, coordinates: ArrayLike, axis: int, *, fraction_bits: int | None = None) -> NDArray:
    """Clamped linear samples along one axis. Along two in turn, this is `sample` on a grid, many times faster."""
    before, after, weight = _neighbours(np.asarray(coordinates, float), texels.shape[axis], fraction_bits)
    weight = weight.reshape(-1, *[1] * (texels.ndim - axis - 1))
    return lerp(texels.take(before, axis), texels.take(after, axis), weight)


def sample_cube(levels: Sequence[ArrayLike], directions: ArrayLike, level: ArrayLike = 0) -> NDArray:
    """Samples of a cube along (..., 3) directions, filtered across the faces' edges and between levels.

    `level` is clamped to the levels given, so a shorter list imposes a highest level.
    """
    face, uv = cube_coordinates(directions)
    level = np.broadcast_to(np.clip(np.asarray(level, float), 0, len(levels) - 1), face.shape)
    colours = np.zeros((*face.shape, np.shape(levels[0])[-1]))
    for index, faces in enumerate(levels):
        weight = 1 - np.abs(level - index)
        used = ~(weight <= 0)  # a NaN level stays in, and gives NaN
        if used.any():
            colours[used] += weight[used][:, None] * _sample_faces(np.asarray(faces, np.float32), face[used], uv[used])
    return colours.astype(np.float32)


def cube_coordinates(directions: ArrayLike) -> tuple[NDArray, NDArray]:
    """The face that each direction meets, and the (u, v) on it. On an edge, Z wins over Y, and Y over X."""
    directions = np.asarray(directions, float)
    face = 5 - np.argmax((directions @ CUBE_AXES[:, 2].T)[..., ::-1], axis=-1)
    on_face = np.einsum("...ij,...j->...i", CUBE_AXES[face], directions)
    with np.errstate(invalid="ignore"):
        return face, (on_face[..., :2] / on_face[..., 2:] + 1) / 2


def cube_directions(coordinates: ArrayLike) -> NDArray:
    """The direction of each point of a square grid on each face, (6, n, n, 3); the inverse of `cube_coordinates`."""
    along = 2 * np.asarray(coordinates, float) - 1
    u, v = np.meshgrid(along, along)
    return np.stack([u, v, np.ones_like(u)], axis=-1) @ CUBE_AXES[:, None]


def _neighbours(coordinates: NDArray, size: int, fraction_bits: int | None) -> tuple[NDArray, NDArray, NDArray]:
    """The texels on either side of each coordinate, and the weight of the second."""
    position = np.clip(coordinates * size - 0.5, 0, size - 1)
    if fraction_bits is not None:
        position = np.rint(position * 2**fraction_bits) / 2**fraction_bits
    before = np.nan_to_num(position).astype(np.intp)
    return before, np.minimum(before + 1, size - 1), (position - before).astype(np.float32)


def _sample_faces(faces: NDArray, face: NDArray, uv: NDArray) -> NDArray:
    size = faces.shape[1]
    strip = _bordered(faces).reshape(6 * (size + 2), size + 2, -1)
    u, v = (uv.T * size + 1) / (size + 2)
    return sample(strip, np.column_stack([u, (face + v) / 6]))


def _bordered(faces: NDArray) -> NDArray:
    """Each face inside a ring of its neighbours' texels. A corner, where three faces meet, is their mean."""
    size = faces.shape[1]
    face, uv = cube_coordinates(cube_directions((np.arange(-1, size + 1) + 0.5) / size))
    texel = np.clip((uv * size).astype(np.intp), 0, size - 1)
    bordered = faces[face, texel[..., 1], texel[..., 0]]
    for row, inner_row in ((0, 1), (-1, -2)):
        for column, inner_column in ((0, 1), (-1, -2)):
            around = bordered[:, [row, inner_row, inner_row], [inner_column, column, inner_column]]
            bordered[:, row, column] = around.mean(axis=1, dtype=float)
    return bordered
