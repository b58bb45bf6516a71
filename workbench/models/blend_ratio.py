"""The ratio at which Elden Ring blends two environment states (`g_envMapInterpRatio`), as a function of the hour.

Source: "The rendered frame", "Placing a region". Hours are clock hours (`FC_TimeOfDay`). The formula was seen between
7.9 and 8.2 h in one area, and nothing is published for hours at which it would leave 0 to 1: see `schedule`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

OFFSET = 6.5
SPAN = 4.0
SECONDS_PER_HOUR = 3600
ONE_SECOND = 1 / (SPAN * SECONDS_PER_HOUR)  # what the ratio gains in a game second


def ratio(hour: ArrayLike, *, offset: float = OFFSET, span: float = SPAN, dtype: DTypeLike = np.float32) -> NDArray:
    """`(hour - offset) / span` as f32, and NaN for an hour that the formula does not cover.

    Parameters
    ----------
    hour
        Clock hours.
    offset, span
        The hour at which the ratio is 0, and the hours that it takes to reach 1.
    dtype
        That of the arithmetic. `numpy.float64` is the rival.

    Examples
    --------
    >>> ratio([8.5, 12]).tolist()
    [0.5, nan]
    """
    value = (np.asarray(hour, dtype) - np.asarray(offset, dtype)) / np.asarray(span, dtype)
    return np.where((value >= 0) & (value <= 1), value, np.nan).astype(np.float32)


def hour_of(ratios: ArrayLike, *, offset: float = OFFSET, span: float = SPAN) -> NDArray:
    """The hour that a ratio implies; NaN outside 0 to 1. Such an hour can never support the formula.

    Parameters
    ----------
    ratios
        Blend ratios.
    offset, span
        The hour at which the ratio is 0, and the hours that it takes to reach 1.
    """
    ratios = np.asarray(ratios, float)
    return np.where((ratios >= 0) & (ratios <= 1), offset + span * ratios, np.nan)


def lag_seconds(
    hour: ArrayLike, ratios: ArrayLike, *, offset: float = OFFSET, span: float = SPAN, whole: bool = True
) -> NDArray:
    """How many game seconds each ratio is behind its hour. `whole=False` shows how near to whole that is.

    Parameters
    ----------
    hour, ratios
        Clock hours, and the ratio at each.
    offset, span
        The hour at which the ratio is 0, and the hours that it takes to reach 1.
    whole
        Whether to round.
    """
    lag = (np.asarray(hour, float) - hour_of(ratios, offset=offset, span=span)) * SECONDS_PER_HOUR
    return np.rint(lag) + 0.0 if whole else lag  # adding 0 turns -0 into 0


def rivals(hour: ArrayLike, ratios: ArrayLike) -> dict[str, NDArray]:
    """What each rival formula predicts. The constant is the one with the least worst residual.

    Parameters
    ----------
    hour, ratios
        Clock hours, and the ratio at each.
    """
    hour, ratios = np.asarray(hour, float), np.asarray(ratios, float)
    linear = (hour - OFFSET) / SPAN
    return {
        "offset 6": (hour - 6) / SPAN,
        "offset 7": (hour - 7) / SPAN,
        "span 3.5": (hour - OFFSET) / 3.5,
        "smoothstep": linear**2 * (3 - 2 * linear),
        "constant": np.full(hour.shape, (ratios.min() + ratios.max()) / 2 if ratios.size else np.nan),
    }


@dataclass(frozen=True)
class Ramp:
    """A straight rise from 0 at hour `offset` to 1 after `span` hours.

    `offset` and `span` are the least-squares line and `worst` is its largest residual; all are NaN unless the points
    rise by more than the tolerance can explain. The ranges cover every rising line that passes within the tolerance of
    all points: they are bounds, not confidence intervals. They are infinite where the points set no limit, and NaN if
    there is no such line.
    """

    offset: float
    span: float
    offset_range: tuple[float, float]
    span_range: tuple[float, float]
    worst: float


def fit_ramp(hour: ArrayLike, ratios: ArrayLike, *, tolerance: float = ONE_SECOND) -> Ramp:
    """Fit offset and span freely to pairs of hour and ratio. `tolerance` is in units of the ratio.

    Parameters
    ----------
    hour, ratios
        Clock hours, and the ratio at each.
    tolerance
        How far a ratio may lie from the line.
    """
    hour, ratios = np.asarray(hour, float), np.asarray(ratios, float)
    offset = span = worst = np.nan
    if len(np.unique(hour)) > 1 and np.ptp(ratios) > 2 * tolerance:
        slope, intercept = np.polyfit(hour, ratios, 1)
        if slope > 0:
            offset, span, worst = -intercept / slope, 1 / slope, np.abs(slope * hour + intercept - ratios).max()
    # Each point asks that offset + (ratio - tolerance) span <= hour <= offset + (ratio + tolerance) span.
    hour, ratios = np.unique(np.column_stack([hour, ratios]), axis=0).T
    of_offset = np.concatenate([np.ones_like(hour), -np.ones_like(hour), [0]])
    of_span = np.concatenate([ratios - tolerance, -ratios - tolerance, [-1]])
    limits = np.concatenate([hour, -hour, [0]])
    offsets, spans = _feasible(of_offset, of_span, limits), _feasible(of_span, of_offset, limits)
    if not spans[0] <= spans[1] or spans[1] <= 0:
        offsets = spans = (np.nan, np.nan)
    return Ramp(float(offset), float(span), offsets, spans, float(worst))


def _feasible(a: NDArray, b: NDArray, c: NDArray) -> tuple[float, float]:
    """The range of x for which some y meets every `a x + b y <= c`, by Fourier-Motzkin elimination of y."""
    above, below = b > 0, b < 0

    def eliminated(column: NDArray) -> NDArray:
        paired = np.add.outer(column[above] / b[above], column[below] / -b[below])
        return np.concatenate([paired.ravel(), column[b == 0]])

    a, c = eliminated(a), eliminated(c)
    if np.any(c[a == 0] < 0):
        return np.nan, np.nan
    return float(np.max(c[a < 0] / a[a < 0], initial=-np.inf)), float(np.min(c[a > 0] / a[a > 0], initial=np.inf))
