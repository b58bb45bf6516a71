"""How the games load draw-parameter files into numbered banks and merge the banks, one field at a time.

Source: "Graphics parameters and environment selection", "Extra records" and "Banks and layers". The rules were read
from the games' code, and no file can confirm them. Values are f32: a number, or an array over hours or components.
Fields' reference values are not published, so they are NaN unless supplied, and so is whatever depends on one.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.errors import UsageError

T = TypeVar("T")

UNKNOWN = np.nan
BANKS = range(21)
SEKIRO_BANKS = {"default": 1, "MapBase": 4, "m00_00_0000": 5, "MapOverride_0000": 10, "MapOverride_forRemo": 11}
ELDEN_RING_BANKS = {"WeatherBase": 11, "WeatherOutdoor": 12}
NEGLIGIBLE = 1e-6  # what f32 leaves over from weights that sum to 1


@dataclass(frozen=True)
class ExtraRecord:
    """A group's record: the value IDs that it lists, and its bytes 12 and 13."""

    listed: Collection[int]
    created_inactive: bool = False
    force_id_zero: bool = False


@dataclass(frozen=True)
class Row:
    """What one bank holds for one field and value ID."""

    value: ArrayLike
    active: bool = True
    origin: Literal["file", "unlisted", "created"] = "file"  # the last two stand at the reference value
    assumed: bool = False  # the page does not cover the case


@dataclass(frozen=True)
class Merged:
    """A merged value, the share of it that each bank gave, and the weight that no bank took."""

    value: NDArray
    shares: dict[int, NDArray]
    leftover: NDArray

    @property
    def winner(self) -> NDArray:
        """The bank with the largest share, the higher of equals; -1 if none gave anything or a weight is unknown."""
        banks = sorted(self.shares, reverse=True)
        shares = np.broadcast_arrays(0 * self.leftover, *(self.shares[bank] for bank in banks))
        return np.array([-1, *banks])[np.argmax(shares, axis=0)]


def load_row(
    stored: Mapping[int, ArrayLike],
    value_id: int,
    record: ExtraRecord | None,
    *,
    group_is_empty: bool = False,
    reference: ArrayLike = UNKNOWN,
    skip_empty: bool = True,
    unlisted_active: bool = True,
) -> Row | None:
    """The row that the loader makes for a field of a group that the file has, or None if it makes none.

    Parameters
    ----------
    stored
        The field's values by ID; empty if the group lacks the field.
    value_id
        The ID that the game asks for.
    record
        The group's extra record. The page does not say what a group without one lists: its stored values are assumed to
        count.
    group_is_empty
        Whether the group stores no field at all.
    reference
        The field's reference value.
    skip_empty, unlisted_active
        False gives the rivals.
    """
    if group_is_empty and skip_empty:
        return None
    rules = record or ExtraRecord(listed=stored.keys())
    wanted = 0 if rules.force_id_zero else value_id
    if wanted not in stored:
        return Row(reference, not rules.created_inactive, "created")
    if wanted not in rules.listed:
        return Row(reference, unlisted_active, "unlisted")
    return Row(stored[wanted], assumed=record is None)


def merge_sekiro(
    rows: Mapping[int, Row | None], weights: Mapping[int, ArrayLike] | None = None, *, rest: ArrayLike = UNKNOWN
) -> Merged:
    """Blend the banks upwards, each by its weight (1 unless given), skipping inactive rows except in bank 0.

    Parameters
    ----------
    rows
        What each bank holds, by bank number; None for nothing.
    weights
        By bank number. They broadcast against the values.
    rest
        The running value before the first bank, which is not published. The blend is assumed to be `running + (incoming
        - running) weight`.

    Examples
    --------
    >>> float(merge_sekiro({1: Row(1), 4: Row(2), 5: Row(3)}, {4: 0.5, 5: 0.5}).value)
    2.25
    """
    running, leftover = np.asarray(rest, np.float32), np.ones((), np.float32)
    shares: dict[int, NDArray] = {}
    for bank, row, weight in _weighted(rows, weights):
        if row.active or bank == 0:
            incoming, weight = np.asarray(row.value, np.float32), np.minimum(weight, 1)
            blended = np.where(weight == 0, running, running + (incoming - running) * weight)
            running = np.where((weight == 1) | (incoming == running), incoming, blended)
            shares = {lower: share * (1 - weight) for lower, share in shares.items()} | {bank: weight}
            leftover = leftover * (1 - weight)
    return Merged(running, shares, leftover)


def merge_elden_ring(
    rows: Mapping[int, Row | None], weights: Mapping[int, ArrayLike] | None = None, *, rest: ArrayLike = UNKNOWN
) -> Merged:
    """Sum the banks downwards, each taking its weight (1 unless given) or what is left, skipping inactive rows.

    Parameters
    ----------
    rows
        What each bank holds, by bank number; None for nothing.
    weights
        By bank number. They broadcast against the values.
    rest
        The value that takes the leftover weight, which is not published. 0 gives the bare sum.

    Examples
    --------
    >>> float(merge_elden_ring({1: Row(1), 4: Row(2), 5: Row(3)}, {4: 0.5, 5: 0.5}).value)
    2.5
    """

    def part(value: ArrayLike, share: NDArray) -> NDArray:
        return np.where(share == 0, 0, np.asarray(value, np.float32).astype(float) * share).astype(np.float32)

    total, leftover = np.zeros((), np.float32), np.ones((), np.float32)
    shares: dict[int, NDArray] = {}
    for bank, row, weight in reversed(_weighted(rows, weights)):
        if row.active:
            shares[bank] = np.minimum(weight, leftover)
            total, leftover = total + part(row.value, shares[bank]), leftover - shares[bank]
    return Merged(total + part(rest, leftover * (leftover > NEGLIGIBLE)), shares, leftover)


def sekiro_tone_map(records: Mapping[tuple[int, int], T], bank: int, value_id: int, built_in: T) -> T:
    """The record of a bank and value ID, else that of bank 1 and ID 0, else the built-in one.

    Parameters
    ----------
    records
        By bank number and value ID.
    bank, value_id
        The one that is asked for.
    built_in
        The last resort.
    """
    return records.get((bank, value_id), records.get((SEKIRO_BANKS["default"], 0), built_in))


def wetness(
    elapsed: ArrayLike, wet_time: ArrayLike, *, fall_rate: float = UNKNOWN, start: float = 0, instant: bool = False
) -> NDArray:
    """The weight of Elden Ring's bank 11 after each update, given the seconds that it took and the weather's `WetTime`.

    It rises at `1 / WetTime`, falls at `fall_rate` per second (not published) while that is 0 or less, and snaps to the
    end in an update of no time. `instant=True` is the rival, a plain switch. An untraced override can replace it.

    Parameters
    ----------
    elapsed, wet_time
        In seconds, for each update or for all.
    fall_rate
        Wetness lost per second.
    start
        The wetness before the first update.
    instant
        Whether to switch at once.
    """
    series = [np.float32(start)]
    for seconds, time in np.broadcast(np.asarray(elapsed, np.float32), np.asarray(wet_time, np.float32)):
        end, rate = (1, 1 / time) if time > 0 else (0, -np.float32(fall_rate))
        arrived = instant or seconds == 0 or series[-1] == end
        series.append(np.float32(end if arrived else np.clip(series[-1] + seconds * rate, 0, 1)))
    return np.array(series[1:], np.float32)


def _weighted(
    rows: Mapping[int, Row | None], weights: Mapping[int, ArrayLike] | None
) -> list[tuple[int, Row, NDArray]]:
    """The rows that exist, lowest bank first, each with its weight."""
    found = []
    for bank, row in sorted(rows.items()):
        weight = np.asarray((weights or {}).get(bank, 1), np.float32)
        if bank not in BANKS:
            raise UsageError(f"there is no bank {bank}: banks are numbered 0 to {BANKS[-1]}")
        if np.any(weight < 0):
            raise UsageError(f"bank {bank} has a negative weight")
        if row is not None:
            found.append((bank, row, weight))
    return found
