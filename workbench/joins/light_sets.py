"""Which file, value ID and hour give the light sets that a frame holds.

A *candidate* is one file's light set at one value ID. Many candidates share their values, so every result keeps ties.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.base.games import traits
from workbench.claims.evidence import assume, remembered
from workbench.errors import MissingInput
from workbench.game import Game
from workbench.models import light_sets as model
from workbench.models import time_of_day

LIVE_ROWS = 3  # one or two rows can agree by chance, or because an unrelated file shares a default
_SUN = model.row_numbers("Vec_0", "Col_0")
_GRID_STEP, _ZOOM, _ZOOMS = 1 / 30, 20, 3
_LEVEL, _LAST_HOUR = 1e-6, 23.9999
_GRID_ERROR = 0.05  # more than a row moves in half a step of the grid


@dataclass(frozen=True)
class Candidates:
    """`labels` has a row per candidate. Timeline `i` of `keys` is field `fields[i]` of candidate `owners[i]`."""

    game: str
    labels: pd.DataFrame
    keys: time_of_day.Timelines
    owners: np.ndarray
    fields: np.ndarray

    def __repr__(self) -> str:
        return f"<{len(self.labels):,} light sets of {self.labels.file.nunique():,} files>"

    @property
    def names(self) -> np.ndarray:
        return (self.labels.file + " ID " + self.labels.value_id.astype(str)).to_numpy(str)

    def stored(self, hours: ArrayLike, reading: str = "published") -> np.ndarray:
        """Values at clock hours, by candidate, hour (unless it is one number), `FIELDS` and component.

        A blend that the pages do not vouch for is recorded as an assumption. `for_rows` leaves out needless fields.
        """
        found = time_of_day.evaluate(self.keys, hours, self.game, reading)
        if found.assumed.any():
            assume("A light set's colours blend in a straight line between their keys, which are in order.")
        stored = np.full((len(self.labels), found.values.shape[1], len(model.FIELDS), 4), np.nan, np.float32)
        stored[self.owners, :, self.fields] = found.values
        return stored if np.ndim(hours) else stored[:, 0]

    def rows(self, hours: ArrayLike, reading: str = "published", **transfers: str) -> np.ndarray:
        """The predicted constants, by candidate, hour (unless it is one number), `ROWS` and lane."""
        return model.constants(self.stored(hours, reading), **transfers)

    def where(self, chosen: ArrayLike, fields: Sequence[int] | None = None) -> Candidates:
        """The candidates that a mask picks, optionally with only some of their fields."""
        chosen = np.asarray(chosen, bool)
        kept = chosen[self.owners] & (fields is None or np.isin(self.fields, fields))
        times, values, *facts = self.keys
        each_key = kept.repeat(self.keys.counts)
        keys = time_of_day.Timelines(times[each_key], values[each_key], *(fact[kept] for fact in facts))
        owners = (chosen.cumsum() - 1)[self.owners[kept]]
        return Candidates(self.game, self.labels[chosen].reset_index(drop=True), keys, owners, self.fields[kept])

    def of_fields(self, fields: Sequence[int]) -> Candidates:
        """The same candidates with only these of `FIELDS`."""
        return self.where(np.ones(len(self.labels), bool), fields)

    def for_rows(self, rows: Sequence[str]) -> Candidates:
        """The same candidates with only the fields that these of `ROWS` are made from."""
        return self.of_fields([field for row in rows for field in model.FIELDS_OF_ROW[row]])

    def one(self, file: str, value_id: int = 0) -> Candidates:
        """The candidate of one file and value ID. Raises `MissingInput` if there is none."""
        chosen = (self.labels.file == file.lower()) & (self.labels.value_id == value_id)
        if not chosen.any():
            reason = f"{file} has no light set with value ID {value_id} here: give a folder that holds it"
            raise MissingInput(reason, "draw-parameters")
        return self.where(chosen)


@remembered
def candidates(game: Game, *names: str) -> Candidates:
    """The light sets of some draw-parameter files.

    Parameters
    ----------
    game
        An opened game.
    *names
        Files' names or `*` patterns. With none, every file is read.
    """
    blended = model.SEEN_BLENDED if traits(game.name).interpolate_flags else model.FIELDS[4:]
    slots = dict.fromkeys(blended, "float")
    found = [game.gparam_timelines(name, model.GROUP, model.FIELDS, slots=slots) for name in names or (None,)]
    fields = pd.concat([labels for labels, _ in found], ignore_index=True)
    if fields.empty:
        reason = f"no light set is stored in {' or '.join(names) or 'these draw parameters'}"
        raise MissingInput(reason, "draw-parameters")
    keys = time_of_day.Timelines(*map(np.concatenate, zip(*(lines for _, lines in found), strict=True)))
    by_candidate = fields.groupby(["file", "value_id"], observed=True)
    labels = by_candidate.axis_offset.first().reset_index().astype({"file": str})
    positions = pd.Index(model.FIELDS).get_indexer(fields.field)
    return Candidates(game.name, labels, keys, by_candidate.ngroup().to_numpy(), positions)


def agreement(table: np.ndarray, predicted: np.ndarray, tolerance: float) -> np.ndarray:
    """By set, candidate and row, whether they agree. Only in a colour does w count."""
    hits = np.empty((len(model.ROWS), len(predicted), len(table)), bool)
    for row, name in enumerate(model.ROWS):
        compared = list(range(4 if name.startswith(("Col", "Spc")) else 3))
        # Files repeat one another, so each distinct value is compared once, and one lane weeds out most pairs.
        packed = np.ascontiguousarray(predicted[:, row]).view("V16").ravel()
        _, first, copies = np.unique(packed, return_index=True, return_inverse=True)
        distinct, found = predicted[first, row][:, compared], table[:, row, compared]
        near = model.close(found[None, :, :1], distinct[:, None, :1], tolerance)
        value, entry = np.nonzero(near)
        near[value, entry] = model.close(found[entry], distinct[value], tolerance)
        hits[row] = near[copies]
    return hits.transpose(2, 1, 0)


def informative(rows: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether each row is other than black. Every unused light is black, and so is memory that was never written."""
    with np.errstate(invalid="ignore"):
        return (np.abs(rows[..., :3]) > tolerance).any(axis=-1)


def join(table: np.ndarray, sets: Candidates, hour: float, tolerance: float | None = None) -> pd.DataFrame:
    """Each set of a captured table with its best candidates: one row for each tie, or one if the set is stale.

    ==================== ===============================================================================================
    set, file, value_id
    state                "live", or "stale" if no candidate gives `LIVE_ROWS` informative rows. A set in use that is
                         blended from several files, or comes from none of these, looks the same as left-over bytes
    informative, matched the number of rows that agree, without and with the black ones. Candidates rank by the first
    ties                 how many candidates share the rank
    Vec_0, ...           "match", "black" (a match that says nothing), "differs" or "unstored"
    ==================== ===============================================================================================

    Parameters
    ----------
    table
        Captured sets, by set, row and lane.
    sets
        The candidates.
    hour
        The frame's clock hour.
    tolerance
        As for `workbench.models.light_sets.close`. By default, the game's.
    """
    tolerance = traits(sets.game).light_tolerance if tolerance is None else tolerance
    predicted = sets.rows(hour)
    hits, telling = agreement(table, predicted, tolerance), informative(table, tolerance)
    scores = (hits & telling[:, None]).sum(axis=-1, dtype=np.int8)
    best = scores == np.maximum(scores.max(axis=1, keepdims=True, initial=0), LIVE_ROWS)
    entry, candidate = np.nonzero(best)
    agreed, unstored = hits[entry, candidate], np.isnan(predicted[candidate, :, 0])
    states = np.select([agreed & telling[entry], agreed, unstored], ["match", "black", "unstored"], "differs")
    labels = sets.labels.iloc[candidate]
    live = {"state": "live", "file": labels.file.array, "value_id": pd.array(labels.value_id, "Int64")}
    counts = {"informative": scores[entry, candidate], "matched": agreed.sum(axis=1), "ties": best.sum(axis=1)[entry]}
    columns = live | {name: pd.array(count, "Int64") for name, count in counts.items()}
    columns |= dict(
        zip(model.ROWS if traits(sets.game).light_set_ambient else model.LIGHT_ROWS, states.T, strict=False)
    )
    stale = pd.DataFrame({"set": np.flatnonzero(~best.any(axis=1)), "state": "stale"})
    return pd.concat([pd.DataFrame({"set": entry} | columns), stale]).sort_values(
        "set", kind="stable", ignore_index=True
    )


def sun_errors(found: np.ndarray, sets: Candidates, hours: ArrayLike, reading: str = "published") -> np.ndarray:
    """By candidate and hour, the largest difference from one captured set in the sun's direction and colour.

    Parameters
    ----------
    found
        One captured set, by row and lane.
    sets
        The candidates.
    hours
        Clock hours.
    reading
        A name from `time_of_day.READINGS`.
    """
    stored = sets.of_fields(_SUN).stored(hours, reading)
    direction = model.DIRECTIONS["published"](stored[..., _SUN[0], :]) - found[_SUN[0], :3]
    colour = model.COLOURS["published"](stored[..., _SUN[1], :]) - found[_SUN[1]]
    return np.abs(np.concatenate([direction, colour], axis=-1)).max(axis=-1).astype(np.float64)


def fit_hour(found: np.ndarray, sets: Candidates, reading: str = "published") -> pd.DataFrame:
    """Every local minimum of `sun_errors` over the day, best first, for the candidates that come near the best.

    Where the sun stands still, `hour` and `until` lie up to two minutes outside that stretch. Elsewhere they
    are equal.

    Parameters
    ----------
    found
        One captured set, by row and lane.
    sets
        The candidates.
    reading
        A name from `time_of_day.READINGS`.
    """
    grid = np.arange(0, 24, _GRID_STEP)
    errors = sun_errors(found, sets, grid, reading)
    lowest = np.nan_to_num(errors.min(axis=1), nan=np.inf)
    near = np.isfinite(lowest) & (lowest <= lowest.min(initial=np.inf) + _GRID_ERROR)
    sets, errors = sets.where(near), errors[near]
    valleys = [(owner, *valley) for owner, curve in enumerate(errors) for valley in model.valleys(curve)]
    owners, first, last = np.array(valleys, int).reshape(-1, 3).T
    # A sharp minimum can hide just beyond either end of level ground, so both ends of every valley are searched.
    (early, early_error), (late, late_error) = (_zoom(found, sets, reading, owners, grid[end]) for end in (first, last))
    hours, residuals = np.where(early_error <= late_error, early, late), np.minimum(early_error, late_error)
    steps = (last - first) % len(grid)
    level = (steps > 1) & (residuals > errors[owners, first] - _LEVEL)
    start = np.where(steps > len(grid) - 3, 0, (grid[first] - _GRID_STEP) % 24)
    end = np.where(steps > len(grid) - 3, _LAST_HOUR, (grid[last] + _GRID_STEP) % 24)
    fits = sets.labels.iloc[owners].assign(hour=np.where(level, start, hours), until=np.where(level, end, hours))
    fits["axis_time"] = time_of_day.axis_time(fits.hour, fits.pop("axis_offset"), reading=reading)
    return fits.assign(residual=residuals).sort_values("residual", kind="stable", ignore_index=True)


def _zoom(
    found: np.ndarray, sets: Candidates, reading: str, owners: np.ndarray, hours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate in `owners`, the best hour within a grid step of its entry in `hours`, and its error."""
    for zoom in range(_ZOOMS):
        tried = (hours[:, None] + np.linspace(-1, 1, 2 * _ZOOM + 1) * _GRID_STEP / _ZOOM**zoom) % 24
        distinct, places = np.unique(tried, return_inverse=True)
        errors = sun_errors(found, sets, distinct, reading)[owners[:, None], places.reshape(tried.shape)]
        hours = tried[np.arange(len(tried)), errors.argmin(axis=1)]
    return hours, errors.min(axis=1)
