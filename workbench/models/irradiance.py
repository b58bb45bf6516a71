"""Diffuse ambient light from a probe group's four volumes.

Each texel of the volumes X, Y, Z and W holds one colour. Together they make a linear function of the surface normal,
with W as the constant term. Values are in the scene's linear light before pre-exposure, which has no physical unit.

Source: "The rendered frame", section "Irradiance volumes" (Sekiro 1.06, Observed in the program's disassembly).
That Elden Ring decodes its volumes alike is assumed; its far tiles' `.ivinfo` records bear that out.
"""

import numpy as np
from numpy.typing import ArrayLike

REC_709 = (0.2126, 0.7152, 0.0722)


def decode_coefficient(texels: ArrayLike) -> np.ndarray:
    """Signed colour (..., 3) from RGBA texels (..., 4) in 0 to 1: (rgb - 0.5) x 2 x 2^((a - 0.5) x 20).

    >>> decode_coefficient([1.0, 0.5, 0.25, 0.6]).round(6)
    array([ 4.,  0., -2.])
    """
    texels = np.asarray(texels)
    return (texels[..., :3] - 0.5) * (2 * np.exp2((texels[..., 3:] - 0.5) * 20))


def luminance(colour: np.ndarray, weights: tuple[float, float, float] = REC_709) -> np.ndarray:
    """One number from a colour (..., 3). A `DataArray` keeps its coordinates.

    The page does not say how it reduces a colour, so the weights are assumed. A negative coefficient stays negative.
    """
    if hasattr(colour, "reduce"):
        return colour.reduce(lambda values, axis: luminance(values, weights), axis=-1)
    return colour @ np.asarray(weights, np.result_type(colour.dtype, np.float32))


def with_border(places: ArrayLike, texels: ArrayLike, border: float) -> np.ndarray:
    """Texture coordinates of places in a box, for a volume that has some texels outside the box on every side.

    Parameters
    ----------
    places
        From 0 to 1 across the box.
    texels
        The size of the volume along the same axes.
    border
        In texels. Elden Ring's far tiles have 1 (Inferred, by the analysis far-tiles).

    Examples
    --------
    >>> with_border([0, 0.5, 1], 20, border=1).tolist()
    [0.05, 0.5, 0.95]
    """
    sizes, edge = np.asarray(texels), np.asarray(border)
    return (np.asarray(places) * (sizes - 2 * edge) + edge) / sizes


def irradiance(x: np.ndarray, y: np.ndarray, z: np.ndarray, w: np.ndarray, normal: ArrayLike) -> np.ndarray:
    """The light (..., 3) on a surface: max(0, x n.x + y n.y + z n.z + w) for each colour channel.

    The coefficients are decoded colours (..., 3), and `normal` (..., 3) is a unit vector. NaN stays NaN.
    """
    n = np.asarray(normal, np.result_type(w.dtype, np.float32))
    return np.maximum(x * n[..., 0:1] + y * n[..., 1:2] + z * n[..., 2:3] + w, 0)
