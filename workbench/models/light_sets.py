"""From a light set's stored fields to the constants that the sun program reads. All arithmetic is f32.

Sources: "Graphics parameters and environment selection", section "From the light set to the lighting constants", and
"The rendered frame", section "Deferred light" (Observed, on frames of Sekiro 1.06 and Elden Ring 2.7.2.0).

A set is an array of `ROWS` by four lanes. `Mean` and `Slope` are Sekiro's hemisphere ambient, gathered from the lanes
of AmbientSH. NaN marks what is not known: a field that a file does not store is never taken as 0. The pages pair
lights 2 and 3 with the local lights' angles and colours only in the player's set, and do not say where their w comes
from; this module pairs them in every set.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.games import traits
from workbench.models import slots

GROUP = "LightSet ParamEditor"
LIGHT_ROWS = tuple(f"{kind}_{light}" for kind in ("Vec", "Col", "Spc") for light in range(4))
ROWS = (*LIGHT_ROWS, "Mean", "Slope")
TABLE_SETS = 225

_LIGHTS = ("{}0", "{}1", "LocalLight {}1", "LocalLight {}2")
FIELDS = (
    *(f"Directional Light {light.format(kind)}" for kind in ("Angle", "DiffColor", "SpecColor") for light in _LIGHTS),
    *(f"Directional Light {name}" for name in ("Hemi Color Up", "Hemi Color Down", "Sharpness0", "Sharpness1")),
)  # the first twelve are in the order of their rows
FIELDS_OF_ROW = {row: [number] for number, row in enumerate(LIGHT_ROWS)}
FIELDS_OF_ROW |= {"Vec_0": [0, 14], "Vec_1": [1, 15], "Mean": [12, 13], "Slope": [12, 13]}
# Sekiro blends every float. Elden Ring has a flag for each field, and only these were seen between keys.
SEEN_BLENDED = tuple(FIELDS[number] for number in (4, 5, 7, 8, 9, 11, 14, 15))
_MEAN_AT, _SLOPE_AT = [204, 220, 236], [196, 212, 228]

Transfer = Callable[[np.ndarray], np.ndarray]
COLOURS: dict[str, Transfer] = {
    "published": lambda c: c * c * np.where(np.arange(4) < 3, c[..., 3:], 1),
    "linear": lambda c: c * c[..., 3:],
    "power 2.2": lambda c: np.concatenate([c[..., :3] ** np.float32(2.2), c[..., 3:]], -1) * c[..., 3:],
    "weight squared too": lambda c: np.concatenate([c[..., :3] * c[..., 3:], c[..., 3:]], -1) ** 2,
}
DIRECTIONS: dict[str, Transfer] = {
    "published": slots.direction,
    "away from the light": lambda angles: -slots.direction(angles),
    "x negated": lambda angles: slots.direction(angles) * [-1, 1, 1],
    "y negated": lambda angles: slots.direction(angles) * [1, -1, 1],
    "z negated": lambda angles: slots.direction(angles) * [1, 1, -1],
    "angles swapped": lambda angles: slots.direction(angles[..., 1::-1]),
    "degrees": lambda angles: slots.direction(np.radians(angles)),
}


@np.errstate(all="ignore")
def constants(stored: ArrayLike, colour: str = "published", direction: str = "published") -> np.ndarray:
    """Sets of rows, from values by `FIELDS` and component. The names pick rivals from `COLOURS` and `DIRECTIONS`.

    Parameters
    ----------
    stored
        Values by `FIELDS` and component, behind any other axes.
    colour, direction
        Names from `COLOURS` and `DIRECTIONS`.
    """
    stored = np.asarray(stored, np.float32)
    rows = np.full((*stored.shape[:-2], len(ROWS), 4), np.nan, np.float32)
    rows[..., :4, :3] = DIRECTIONS[direction](stored[..., :4, :])
    rows[..., :2, 3] = stored[..., 14:, 0]
    rows[..., 4:12, :] = COLOURS[colour](stored[..., 4:12, :])
    up, down = (COLOURS[colour](stored[..., field, :])[..., :3] for field in (12, 13))
    rows[..., 12, :3], rows[..., 13, :3] = (up + down) / 2, (up - down) / 2
    return rows


def unpack(data: bytes, game: str) -> np.ndarray:
    """The whole sets in a bound buffer, by set, row and lane. Bytes that are left over are ignored.

    Parameters
    ----------
    data
        The bytes of the bound range.
    game
        The game's name, which gives the size of a set.
    """
    size = traits(game).light_set_bytes
    words = np.frombuffer(data, "<f4", len(data) // size * size // 4).reshape(-1, size // 4)
    rows = np.full((len(words), len(ROWS), 4), np.nan, np.float32)
    rows[:, :12] = words[:, :48].reshape(-1, 12, 4)
    if traits(game).light_set_ambient:
        rows[:, 12:, :3] = words[:, np.array([_MEAN_AT, _SLOPE_AT]) // 4]
    return rows


def row_numbers(*names: str) -> list[int]:
    return [ROWS.index(name) for name in names]


@np.errstate(all="ignore")  # stale entries hold any bits
def close(found: ArrayLike, predicted: ArrayLike, tolerance: ArrayLike) -> np.ndarray:
    """Whether all lanes agree. The tolerance is absolute up to 1 and relative above it. NaN agrees with nothing.

    Parameters
    ----------
    found, predicted
        Numbers, with lanes on the last axis.
    tolerance
        The largest difference that still agrees.
    """
    agrees = np.abs(np.subtract(found, predicted)) <= tolerance * np.maximum(1, np.abs(predicted))
    return np.asarray(agrees.all(axis=-1))


def azimuth(vectors: ArrayLike) -> np.ndarray:
    """Degrees about the vertical, from +z towards +x.

    Parameters
    ----------
    vectors
        x, y and z on the last axis.
    """
    vectors = np.asarray(vectors, np.float64)
    return np.degrees(np.arctan2(vectors[..., 0], vectors[..., 2]))


def elevation(vectors: ArrayLike) -> np.ndarray:
    """Degrees above the horizon. No turn about the vertical changes it.

    Parameters
    ----------
    vectors
        x, y and z on the last axis.
    """
    vectors = np.asarray(vectors, np.float64)
    return np.degrees(np.arctan2(vectors[..., 1], np.hypot(vectors[..., 0], vectors[..., 2])))


def signed_degrees(angle: ArrayLike) -> np.ndarray:
    """An angle brought into [-180, 180).

    Parameters
    ----------
    angle
        In degrees.
    """
    return (np.asarray(angle, np.float64) + 180) % 360 - 180


def lake_smoothness(smoothness: ArrayLike, sharpness: ArrayLike) -> np.ndarray:
    """The smoothness of the sun's highlight on Elden Ring's lakes. NaN for a sharpness from 0 to under 0.075.

    Parameters
    ----------
    smoothness
        The surface's own, from 0 to 1.
    sharpness
        The w of `Vec_0`.
    """
    with np.errstate(all="ignore"):
        return np.sqrt(np.asarray(smoothness, np.float32) * (1 - np.float32(0.075) / np.asarray(sharpness, np.float32)))


def valleys(errors: np.ndarray, flat: float = 1e-6) -> list[tuple[int, int]]:
    """The first and last index of each local minimum of a cyclic curve. Steps under `flat` are level ground.

    Parameters
    ----------
    errors
        The curve, whose last point is next to its first.
    flat
        The least step that counts as a rise or a fall.

    Examples
    --------
    >>> valleys(np.array([1, 0, 1, 2, 0.5, 0.5, 3]))
    [(1, 1), (4, 5)]
    """
    steps = np.roll(errors, -1) - errors
    moves = np.flatnonzero(np.abs(steps) >= flat)
    if not len(moves):
        return [(0, len(errors) - 1)]
    turns = zip(moves.tolist(), np.roll(moves, -1).tolist(), strict=True)
    return sorted(((down + 1) % len(errors), up) for down, up in turns if steps[down] < 0 < steps[up])
