"""A whole day's schedule of environment states: which pair is blended at each hour, and how far.

"The rendered frame" ("Placing a region") leaves this open. The model assumes that the ratio rises in a straight line
from 0 to 1 for each pair in turn. Hours are clock hours, and a segment may run past midnight.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.blend_ratio import ONE_SECOND, Ramp, fit_ramp

DAY = 24.0
NEARBY = 0.25  # hours: far enough to give a slope, near enough to be likely to keep the pair


@dataclass(frozen=True)
class Segment:
    """One rise of the ratio. `hours` are those seen, in order; past midnight they go on above 24."""

    pair: Hashable
    ramp: Ramp
    hours: tuple[float, ...] = ()

    @property
    def start(self) -> float:
        """The clock hour at ratio 0; NaN while the points give no slope."""
        return self.ramp.offset % DAY

    @property
    def end(self) -> float:
        return (self.ramp.offset + self.ramp.span) % DAY


def fit_schedule(
    hours: ArrayLike, pairs: Sequence[Hashable], ratios: ArrayLike, *, tolerance: float = ONE_SECOND
) -> list[Segment]:
    """Fit one segment to each run of points that keeps its pair and whose ratio does not fall.

    A run that is not straight within `tolerance` shows in its ramp: a large `worst`, and NaN ranges.

    Parameters
    ----------
    hours, pairs, ratios
        For each point: its clock hour, any label for its two states, and its ratio.
    tolerance
        How far a ratio may lie from its line.
    """
    hours, ratios = np.asarray(hours, float) % DAY, np.asarray(ratios, float)

    def continues(earlier: int, later: int) -> bool:
        return pairs[earlier] == pairs[later] and ratios[later] >= ratios[earlier] - 2 * tolerance

    runs: list[list[int]] = []
    for point in np.lexsort([ratios, hours]):
        if runs and continues(runs[-1][-1], point):
            runs[-1].append(point)
        else:
            runs.append([point])
    if len(runs) > 1 and continues(runs[-1][-1], runs[0][0]):
        after_midnight = runs.pop(0)
        hours[after_midnight] += DAY
        runs[-1] += after_midnight
    return [
        Segment(pairs[run[0]], fit_ramp(hours[run], ratios[run], tolerance=tolerance), tuple(hours[run].tolist()))
        for run in runs
    ]


def keyed_schedule(keys: Sequence[float], axis_offset: float, *, first_state: int = 0) -> list[Segment]:
    """The rival in which each key of a light set has a state, in order from `first_state`. Keys are in axis time.

    Parameters
    ----------
    keys
        The light set's key times, in order.
    axis_offset
        The clock hour at which their axis starts.
    first_state
        The state of the first key.
    """
    segments = []
    for index, (key, following) in enumerate(zip(keys, [*keys[1:], keys[0] + DAY], strict=True)):
        state, start, span = (first_state + index) % len(keys), key + axis_offset, following - key
        ramp = Ramp(start, span, (start, start), (span, span), 0.0)
        segments.append(Segment((state, (state + 1) % len(keys)), ramp))
    return segments


def predict(segments: Sequence[Segment], hours: ArrayLike) -> tuple[NDArray, NDArray]:
    """The index of the segment that covers each hour, and the ratio there; -1 and NaN where none does.

    Parameters
    ----------
    segments
        From `fit_schedule` or `keyed_schedule`.
    hours
        Clock hours.
    """
    hours = np.asarray(hours, float)
    which, ratios = np.full(hours.shape, -1), np.full(hours.shape, np.nan)
    for index, segment in enumerate(segments):
        risen = (hours - segment.start) % DAY / segment.ramp.span
        which, ratios = np.where(risen < 1, index, which), np.where(risen < 1, risen, ratios)
    return which, ratios


def next_hours(segments: Sequence[Segment], count: int = 6) -> list[float]:
    """The hours to capture next, the most useful first.

    First a second point for each segment without a slope, then a point just outside each end that no other segment
    covers, then the middles of the longest stretches without a capture.

    Parameters
    ----------
    segments
        From `fit_schedule`.
    count
        How many hours to propose.
    """
    seen = [hour for segment in segments for hour in segment.hours]
    wanted: list[float] = []

    def want_first_new(*hours: float) -> None:
        taken = np.array(seen + wanted)
        wanted.extend([hour for hour in hours if np.all((taken - hour + NEARBY / 2) % DAY > NEARBY)][:1])

    for segment in segments:
        if np.isnan(segment.start):
            want_first_new(segment.hours[-1] + NEARBY, segment.hours[0] - NEARBY)
    for segment in segments:
        for hour in (segment.end + NEARBY, segment.start - NEARBY):
            if np.isfinite(hour) and predict(segments, hour)[0] < 0:
                want_first_new(hour)
    while len(wanted) < count:
        taken = np.sort(np.array(seen + wanted or [0.0]) % DAY)
        gaps = np.diff(taken, append=taken[0] + DAY)
        wanted.append(taken[gaps.argmax()] + gaps.max() / 2)
    return [float(hour % DAY) for hour in wanted[:count]]
