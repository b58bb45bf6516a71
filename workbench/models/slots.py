"""How the games blend two keys of a draw parameter, A and B, at a weight. All arithmetic is f32.

Source: "Graphics parameters and environment selection", section "Looking up an hour" (Observed, from the code of
Elden Ring 2.7.2.0 and Sekiro 1.06). The blend depends on the slot that the executable registers a field with. Those
tables are not published, so `default_slot` guesses from the stored type.

=========== ==========================================================================================================
float       (1 - w)A + wB. Elden Ring takes A at w <= 0, and B at w >= 1 or when A == B; Sekiro has no such tests
s8 ... u64  the same through f32, truncated. RGBA is "u8" and an enum "s32"
next        B: booleans, and Elden Ring's fields whose interpolate flag is 0
height      "float", after a run-time offset is added to both keys
angle       two angles, slerped as directions
=========== ==========================================================================================================
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.games import traits
from workbench.errors import UsageError

# "u32" is shown signed, like the stored values of that type.
_INTEGERS = {"s8": "i1", "u8": "u1", "s16": "i2", "u16": "u2", "s32": "i4", "u32": "i4", "s64": "i8", "u64": "u8"}
FLOAT_SLOTS = ("float", "height", "angle")
SLOTS = (*FLOAT_SLOTS, "next", *_INTEGERS)
HEIGHT_FIELDS = ("VolumetricFog Global HeightFogOffset", "Fog-HeightOffset")
_SAME_ANGLE, _NEAR_PARALLEL = np.float32(2**-23), np.float32(1e-4)


@dataclass(frozen=True)
class Reading:
    """The choices that concern the blend; `time_of_day.Reading` adds the rest."""

    angles: Literal["slerp", "reversed", "lerp"] = "slerp"
    integers: Literal["truncate", "round"] = "truncate"
    unblended: Literal["next", "previous"] = "next"


def default_slot(game: str, field: str, stored_type: str) -> tuple[str, bool]:
    """A field's likely slot, from its key and its stored type's name, and whether the page confirms it."""
    if field in HEIGHT_FIELDS and stored_type == "f32":
        return "height", True
    if stored_type == "vec2" and "Angle" in field and not field.startswith("Snow"):
        return "angle", field.startswith("Directional Light")
    if stored_type in _INTEGERS:  # Elden Ring's are mostly enums, counts and resolutions, whose flag is 0
        return "next" if traits(game).interpolate_flags else stored_type, False
    return {"bool": "next", "string": "next", "rgba": "u8"}.get(stored_type, "float"), False


def check(game: str, slots: ArrayLike) -> None:
    traits(game)
    if unknown := sorted(set(np.ravel(slots).tolist()) - set(SLOTS)):
        raise UsageError(f"unknown slot {unknown[0]!r}: choose from {', '.join(SLOTS)}")


@np.errstate(all="ignore")
def blend(
    a: ArrayLike, b: ArrayLike, weight: ArrayLike, slot: str, game: str, reading: Reading | None = None
) -> np.ndarray:
    """Blend values whose last axis is the component, with one weight to a value. Unused components are NaN.

    >>> blend([[255]], [[255]], [0.002], "u8", "elden-ring").tolist()
    [[255.0]]
    """
    check(game, slot)
    reading = reading or Reading()
    a, b, weight = np.asarray(a, np.float64), np.asarray(b, np.float64), np.asarray(weight, np.float32)[..., None]
    if slot == "next":
        return b if reading.unblended == "next" else a
    start, end = ((np.mod(key, 2**32) if slot == "u32" else key).astype(np.float32) for key in (a, b))
    mixed = ((1 - weight) * start + weight * end).astype(np.float64)
    if slot == "angle" and reading.angles != "lerp":
        mixed[..., :2] = slerp(start[..., :2], end[..., :2], weight[..., 0], reverse=reading.angles == "reversed")
        return mixed
    if slot in _INTEGERS:
        mixed = _to_integers(np.rint(mixed) if reading.integers == "round" else np.trunc(mixed), slot)
    if not traits(game).interpolate_flags:
        return mixed
    equal = ((a == b) | np.isnan(a)).all(axis=-1, keepdims=True)
    return np.where(weight <= 0, a, np.where((weight >= 1) | equal, b, mixed))


def direction(angles: ArrayLike) -> np.ndarray:
    """The unit vector towards a light, from (rx, ry) in radians on the last axis."""
    rx, ry = np.moveaxis(np.asarray(angles, np.float32)[..., :2], -1, 0)
    return np.stack([np.sin(ry) * np.cos(rx), -np.sin(rx), np.cos(ry) * np.cos(rx)], axis=-1)


@np.errstate(all="ignore")
def slerp(a: ArrayLike, b: ArrayLike, weight: ArrayLike, *, reverse: bool = False) -> np.ndarray:
    """Turn the direction of the angles `a` towards that of `b`, and give the result as angles.

    The page words it as turning B towards A by w times the angle, which would jump at both ends. This turns B by
    (1 - w) times the angle; `reverse` follows the wording. The two agree at w = 0.5. Directions within 0.573 degrees
    of parallel or of opposite give A. The games' sine polynomial and their way back to angles are not published:
    compare results through `direction`, with a tolerance.
    """
    a, b, weight = np.asarray(a, np.float32), np.asarray(b, np.float32), np.asarray(weight, np.float32)[..., None]
    start, end = direction(a), direction(b)
    cosine = _dot(start, end)
    angle = np.arccos(np.clip(cosine / np.sqrt(_dot(start, start) * _dot(end, end)), -1, 1))
    across = start - end * cosine
    turn = angle * (weight if reverse else 1 - weight)
    x, y, z = np.moveaxis(end * np.cos(turn) + across / np.sqrt(_dot(across, across)) * np.sin(turn), -1, 0)
    turned = np.stack([np.arctan2(-y, np.hypot(x, z)), np.arctan2(x, z)], axis=-1)
    arrived = (weight == 1) | (np.abs(a - b) < _SAME_ANGLE).all(axis=-1, keepdims=True)
    overshoots = cosine > np.cos(weight * angle)
    return np.select([weight == 0, arrived | overshoots, _dot(across, across) < _NEAR_PARALLEL], [a, b, a], turned)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = a * b
    return products[..., 0:1] + products[..., 1:2] + products[..., 2:3]


def _to_integers(whole: np.ndarray, slot: str) -> np.ndarray:
    """As x86 converts: a number out of range gives the least integer, and a narrower slot keeps the low bits."""
    limit = 2.0**31 if slot == "s32" else 2.0**63
    converted = np.where(np.abs(whole) < limit, whole, -limit).astype(np.int64).astype(_INTEGERS[slot])
    return np.where(np.isnan(whole), np.nan, converted)
