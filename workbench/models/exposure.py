"""Elden Ring's exposure meter, and the scene exposure that the CPU derives from it.

The meter works in log2 luminance plus 20. The formulas are those of the wiki's page "Exposure, tone curve and colour
grading", which "The rendered frame" links to under "Exposure". The ratio between two environment states has nothing
to do with exposure: see `blend_ratio`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

METER_BIAS = 20.0
LAG_FRAMES = 4


def adapt(previous: ArrayLike, target: ArrayLike, rate: ArrayLike) -> NDArray:
    """One frame of the meter: `previous + (target - previous)(1 - 10^-rate)`.

    Parameters
    ----------
    previous, target
        The meter's last reading and the picture's, in log2 luminance plus 20.
    rate
        The adaptation speed times the frame's duration.

    Examples
    --------
    >>> float(adapt(20, 22, 1))
    21.8
    """
    previous = np.asarray(previous, float)
    return previous + (np.asarray(target, float) - previous) * (1 - 10 ** -np.asarray(rate, float))


def adaptation(start: float, targets: ArrayLike, rate: ArrayLike) -> NDArray:
    """The meter after each frame, given each frame's target and one rate or a rate for each.

    Parameters
    ----------
    start
        The reading before the first frame.
    targets, rate
        As for `adapt`.
    """
    readings = [start]
    for target, step in np.broadcast(np.asarray(targets), np.asarray(rate)):
        readings.append(float(adapt(readings[-1], target, step)))
    return np.array(readings[1:])


def log2_scene_exposure(
    adapted: ArrayLike, exposure: ArrayLike, adaption_min: ArrayLike, adaption_max: ArrayLike, *, base: float = math.e
) -> NDArray:
    """The scene exposure in stops: `exposure - L (1 - base^(-x / L))`, with `x = adapted - 20`.

    Parameters
    ----------
    adapted
        The meter's reading of `LAG_FRAMES` earlier.
    exposure, adaption_min, adaption_max
        The tone map's fields, in stops. L is `adaption_max` for x above 0 and `adaption_min`, which is negative, below.
        An L of 0 gives the limit, no adaptation.
    base
        2 is the rival.
    """
    x = np.asarray(adapted, float) - METER_BIAS
    limit = np.where(x > 0, adaption_max, adaption_min).astype(float)
    divisor = np.where(limit == 0, np.inf, limit)
    return np.asarray(exposure, float) - limit * (1 - base ** (-x / divisor))


def scene_exposure(
    adapted: ArrayLike, exposure: ArrayLike, adaption_min: ArrayLike, adaption_max: ArrayLike, *, base: float = math.e
) -> NDArray:
    """The factor itself (`g_ToneMapSceneLumScale`): 2 to the power of `log2_scene_exposure`.

    Parameters
    ----------
    adapted, exposure, adaption_min, adaption_max, base
        As for `log2_scene_exposure`.
    """
    return np.exp2(log2_scene_exposure(adapted, exposure, adaption_min, adaption_max, base=base))


def are_reciprocal(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Whether the product is 1 to within the rounding of two f32 values.

    Parameters
    ----------
    first, second
        The two factors.
    """
    return np.abs(np.asarray(first, float) * np.asarray(second, float) - 1) <= 2 * np.finfo(np.float32).eps
