"""Where the sky's parts are put, and how a dome's material becomes constants.

Source: "The rendered frame", sections "Sekiro", "Volumetric fog" and "The sky in the frame" (Sekiro 1.06 and Elden Ring
2.7.2.0). Lengths are in metres, and y is up. An object matrix is 3 by 4: its columns are the object's axes and origin.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

OWN_PARAMETER, INTENSITY = "_snp_", "-Intensity"


def sky_origin(camera: ArrayLike, own: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """A sky part's own position, moved by (camera x, 0, camera z). Inferred, from Sekiro's code.

    Parameters
    ----------
    camera
        The camera's position.
    own
        The part's stored position.

    Examples
    --------
    >>> sky_origin((3, 7, -2), (0, 5, 0)).tolist()
    [3.0, 5.0, -2.0]
    """
    return np.asarray(camera, np.float32) * np.array([1, 0, 1], np.float32) + np.asarray(own, np.float32)


@np.errstate(all="ignore")
def moon_axes(towards_light: ArrayLike) -> np.ndarray:
    """The moon's axes as columns: z at the light, y nearest to up, x = y cross z. NaN for a light straight above.

    Parameters
    ----------
    towards_light
        A direction, of any length, or an array of them.
    """
    z = unit(towards_light)
    y = unit(np.array([0, 1, 0]) - z * z[..., 1:2])
    return np.stack([np.cross(y, z), y, z], axis=-1)


@np.errstate(all="ignore")
def unit(vectors: ArrayLike, axis: int = -1) -> np.ndarray:
    """Vectors scaled to length 1. A zero vector gives NaN.

    Parameters
    ----------
    vectors
        One vector, or an array of them.
    axis
        The axis of their components.

    Examples
    --------
    >>> unit([3, 4]).tolist()
    [0.6, 0.8]
    """
    vectors = np.asarray(vectors, np.float64)
    return vectors / np.linalg.norm(vectors, axis=axis, keepdims=True)


@np.errstate(all="ignore")
def depth(view_projection: ArrayLike, from_camera: ArrayLike) -> np.ndarray:
    """The depth of points given relative to the camera. The matrix's rows give clip x, y, z and w.

    Parameters
    ----------
    view_projection
        A 4 by 4 matrix.
    from_camera
        Points, with x, y and z on the last axis. One behind the camera gives NaN.
    """
    matrix = np.asarray(view_projection, np.float64)
    clip = np.asarray(from_camera, np.float64) @ matrix[:, :3].T + matrix[:, 3]
    return np.where(clip[..., 3] > 0, clip[..., 2] / clip[..., 3], np.nan)  # NaN behind the camera


def material_constants(parameters: Mapping[str, Any], exponent: float = 2.2) -> dict[str, np.ndarray]:
    """A material's own values. A colour is its red, green and blue to a power, times its `-Intensity` parameter.

    Parameters
    ----------
    parameters
        A material's stored values, by name.
    exponent
        The power of a colour. The page gives 2.2.

    Examples
    --------
    >>> material_constants({"g_BlendMode": 0, "a_snp_color": (0.5, 1, 0, 1), "a_snp_color-Intensity": 8}, 2)
    {'a_snp_color': array([2., 8., 0.])}
    """
    constants = {}
    for name, stored in parameters.items():
        if OWN_PARAMETER in name and not name.endswith(INTENSITY) and not isinstance(stored, str):
            value, intensity = np.atleast_1d(np.asarray(stored, np.float64)), parameters.get(name + INTENSITY)
            constants[name] = value if intensity is None else np.abs(value[:3]) ** exponent * intensity
    return constants


def matching_fields(found: Mapping[str, ArrayLike], predicted: Mapping[str, np.ndarray]) -> int:
    """How many constants agree to 1 part in 10,000. Lanes that are not predicted, as a colour's fourth, are ignored.

    Parameters
    ----------
    found
        A draw's constants, by name.
    predicted
        The result of `material_constants`.
    """
    pairs = [(np.ravel(found[name])[: len(value)], value) for name, value in predicted.items() if name in found]
    return sum(len(a) == len(b) and bool((np.abs(a - b) <= 1e-4 * np.abs(b) + 1e-7).all()) for a, b in pairs)
