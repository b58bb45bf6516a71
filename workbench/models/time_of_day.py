"""A draw parameter's value at an hour: which two keys it lies between, and at what weight. All arithmetic is f32.

Source: "Graphics parameters and environment selection", section "Looking up an hour" (Observed, from the code of
Elden Ring 2.7.2.0 and Sekiro 1.06). A clock hour is what the game's clock shows; an axis time is what a file's keys
are stored in. Where the page is silent or undefined, this module decides as follows.

- An axis wraps when its period is not 0.
- The games start their search at the key found last time; this one always starts at the first. The two agree unless
  keys are unsorted or repeated, and such results are marked as assumed.
- Before the first key of an axis that does not wrap, the page divides by zero. That gives the first key, as assumed.
- A timeline of one key is a constant.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import UsageError
from workbench.models import slots

KEY_TOLERANCE = np.float32(0.001)  # hours; 0x3A83126F
RULES = ("only key", "on key", "between", "after last", "before first")
ONLY_KEY, ON_KEY, BETWEEN, AFTER_LAST, BEFORE_FIRST = range(len(RULES))


@dataclass(frozen=True)
class Reading(slots.Reading):
    """One way to read the page. The defaults are ours; each other choice is a rival."""

    reduce: Literal["subtract", "modulo"] = "subtract"
    axis_offset: bool = True
    after_last: Literal["wrap", "clamp"] = "wrap"
    before_first: Literal["printed", "continuous", "clamp"] = "printed"
    single_key: Literal["constant", "blend"] = "constant"


_CELLS_AT_ONCE = 1 << 15  # timelines times hours: the steps between need ten times the result's memory
READINGS = {
    "published": Reading(),
    "modulo": Reading(reduce="modulo"),
    "no axis offset": Reading(axis_offset=False),
    "clamping": Reading(after_last="clamp", before_first="clamp"),
    "continuous wrap": Reading(before_first="continuous"),
    "blended single key": Reading(single_key="blend"),
    "reversed slerp": Reading(angles="reversed"),
    "angle lerp": Reading(angles="lerp"),
    "rounding": Reading(integers="round"),
    "previous key": Reading(unblended="previous"),
}


class Timelines(NamedTuple):
    """The keys of many fields, end to end. A timeline is one field at one value ID, and has at least one key."""

    times: np.ndarray  # by key, in stored order
    values: np.ndarray  # by key and component; NaN beyond a value's length
    counts: np.ndarray  # this and the rest are by timeline
    offset: np.ndarray
    period: np.ndarray
    slot: np.ndarray  # names from `slots.SLOTS`
    slot_known: np.ndarray  # False where the slot is a guess from the stored type


class Bracket(NamedTuple):
    """By timeline and hour. `before` and `after` index the keys, and are equal where one key is taken as it is."""

    before: np.ndarray
    after: np.ndarray
    weight: np.ndarray
    rule: np.ndarray  # indexes RULES
    blends: np.ndarray


class Evaluated(NamedTuple):
    """By timeline and hour."""

    values: np.ndarray  # and by component. float64, so that it holds both f32 and 32-bit integers exactly
    axis_time: np.ndarray
    weight: np.ndarray
    rule: np.ndarray
    assumed: np.ndarray


def axis(version: ArrayLike, flag: ArrayLike, float_40: ArrayLike, float_50: ArrayLike) -> tuple[np.ndarray, ...]:
    """The time axis's offset and period in hours, from a file's header. Files before version 5 have neither."""
    timed, flagged = np.asarray(version) >= 5, np.asarray(flag) != 0
    offset, period = np.where(timed & flagged, float_40, 0), np.where(timed, np.where(flagged, 24, float_50), 0)
    return offset.astype(np.float32), period.astype(np.float32)


def axis_time(
    hours: ArrayLike, offset: ArrayLike = 0, period: ArrayLike = 24, reading: Reading | str = "published"
) -> np.ndarray:
    """Clock hours as times on an axis. The period is taken off only above it, so hour 24 stays 24.

    One remainder stands for the games' loop of subtractions; with a period of 24 the two are equal.

    >>> axis_time([0, 6.5, 24, 25], offset=6.5).tolist()
    [17.5, 0.0, 17.5, 18.5]
    """
    reading = _reading(reading)
    hours, offset, period = (np.asarray(value, np.float32) for value in (hours, offset, period))
    shift = offset * np.float32(reading.axis_offset)
    with np.errstate(all="ignore"):
        if reading.reduce == "modulo":
            return np.where(period != 0, np.mod(hours - shift, period), hours - shift)
        remainder = np.fmod(hours, period)
        times = np.where((period != 0) & (hours > period), np.where(remainder == 0, period, remainder), hours) - shift
        return np.where(times < 0, times + period, times)


def timeline(
    times: ArrayLike, values: ArrayLike, slot: str = "float", *, offset: float = 0, period: float = 24
) -> Timelines:
    """One timeline, from its keys' axis times and their numbers or vectors.

    >>> evaluate(timeline([0, 12], [10, 20]), [6, 18], "sekiro").values.ravel().tolist()
    [15.0, 15.0]
    """
    times = np.asarray(times, np.float32)
    exact = np.asarray(values, np.float32 if slot in slots.FLOAT_SLOTS else np.float64).reshape(len(times), -1)
    facts = (np.array([fact]) for fact in (len(times), np.float32(offset), np.float32(period), slot, True))
    return Timelines(times, exact.astype(np.float64), *facts)


def is_ordered(timelines: Timelines) -> np.ndarray:
    """Whether each timeline's keys rise, further apart than a search could confuse."""
    owners = np.repeat(np.arange(len(timelines.counts)), timelines.counts)
    with np.errstate(invalid="ignore"):
        confused = (owners[1:] == owners[:-1]) & ~(np.diff(timelines.times) > 2 * KEY_TOLERANCE)
    return np.bincount(owners[1:][confused], minlength=len(timelines.counts)) == 0


@np.errstate(all="ignore")  # every branch is computed everywhere, and most are then discarded
def bracket(timelines: Timelines, times: np.ndarray, reading: Reading | str = "published") -> Bracket:
    """Find the keys around axis `times`, which are by timeline and hour."""
    reading, keys = _reading(reading), timelines.times
    counts, period = timelines.counts[:, None], timelines.period[:, None]
    first = np.cumsum(counts, axis=0) - counts
    last = first + counts - 1
    found = _search(timelines, times, first)
    after = np.minimum(found, last)
    rule = np.select(
        [
            ((counts == 1) & (reading.single_key == "constant")) | np.isnan(keys[first]),
            np.abs(times - keys[after]) <= KEY_TOLERANCE,
            found > last,
            found == first,
        ],
        [np.int8(ONLY_KEY), np.int8(ON_KEY), np.int8(AFTER_LAST), np.int8(BEFORE_FIRST)],
        np.int8(BETWEEN),
    )
    between = rule == BETWEEN
    leaves = (rule == AFTER_LAST) & (period != 0) & (reading.after_last == "wrap")
    arrives = (rule == BEFORE_FIRST) & (period != 0) & (reading.before_first != "clamp")
    before = np.where(arrives, last, after - between)
    after = np.where(leaves, first, after)
    to_end = period - keys[last]
    elapsed = np.where(arrives, times + to_end if reading.before_first == "continuous" else times, times - keys[before])
    span = np.where(between, keys[after] - keys[before], to_end + keys[first])
    blends = between | leaves | arrives
    return Bracket(before, after, np.where(blends, elapsed / span, np.float32(0)), rule, blends)


def evaluate(
    timelines: Timelines,
    hours: ArrayLike,
    game: str,
    reading: Reading | str = "published",
    *,
    height_offset: float | None = None,
) -> Evaluated:
    """Every timeline at every clock hour.

    `height_offset` is the run-time value, in metres, that the games add to the "height" slot. Its source is unknown:
    None takes 0 and marks those results as assumed. So is any blend whose slot was guessed.
    """
    reading, hours = _reading(reading), np.atleast_1d(np.asarray(hours, np.float32))
    if hours.ndim != 1 or not np.isfinite(hours).all():
        raise UsageError("expected one hour or a flat sequence of hours, all finite")
    slots.check(game, timelines.slot)
    pieces = _pieces(timelines, max(1, _CELLS_AT_ONCE // max(1, len(hours))))
    found = [_evaluate(piece, hours, game, reading, height_offset) for piece in pieces]
    return Evaluated(*map(np.concatenate, zip(*found, strict=True)))


def _pieces(timelines: Timelines, size: int) -> Iterator[Timelines]:
    """`size` timelines at a time; one empty piece if there are none."""
    first_keys = np.concatenate([[0], timelines.counts.cumsum()])
    for start in range(0, max(1, len(timelines.counts)), size):
        end = min(start + size, len(timelines.counts))
        keys = slice(first_keys[start], first_keys[end])
        yield Timelines(timelines.times[keys], timelines.values[keys], *(fact[start:end] for fact in timelines[2:]))


def _evaluate(
    timelines: Timelines, hours: np.ndarray, game: str, reading: Reading, height_offset: float | None
) -> Evaluated:
    times = axis_time(hours, timelines.offset[:, None], timelines.period[:, None], reading)
    keys = bracket(timelines, times, reading)
    stored, is_height = timelines.values.copy(), timelines.slot == "height"
    raised = is_height.repeat(timelines.counts)
    stored[raised] = stored[raised].astype(np.float32) + np.float32(height_offset or 0)
    values = stored.take(keys.after, axis=0)
    for slot in np.unique(timelines.slot).tolist():
        cells = np.nonzero(keys.blends & (timelines.slot == slot)[:, None])
        a, b = stored.take(keys.before[cells], axis=0), stored.take(keys.after[cells], axis=0)
        values[cells] = slots.blend(a, b, keys.weight[cells], slot, game, reading)
    assumed = keys.blends & ~timelines.slot_known[:, None]
    assumed |= (keys.rule == BEFORE_FIRST) & (timelines.period == 0)[:, None]
    assumed |= (~is_ordered(timelines) | (is_height & (height_offset is None)))[:, None]
    return Evaluated(values, times, keys.weight, keys.rule, assumed)


def _search(timelines: Timelines, times: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The first key in stored order that is at or above each time; one past the last where there is none."""
    found = np.broadcast_to(first + timelines.counts[:, None], times.shape).copy()
    for rank in reversed(range(timelines.counts.max(initial=0))):
        rows = np.flatnonzero(timelines.counts > rank)
        index = first[rows] + rank
        found[rows] = np.where(times[rows] - timelines.times[index] <= KEY_TOLERANCE, index, found[rows])
    return found


def _reading(reading: Reading | str) -> Reading:
    if isinstance(reading, str) and reading not in READINGS:
        raise UsageError(f"unknown reading {reading!r}: choose from {', '.join(READINGS)}")
    return READINGS[reading] if isinstance(reading, str) else reading
