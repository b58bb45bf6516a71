"""Draw parameters evaluated at clock hours, by `workbench.models.time_of_day`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.claims import evidence
from workbench.errors import UsageError
from workbench.formats import gparam
from workbench.game.columns import table, texts
from workbench.game.gparam_values import Parsed, sharing_an_id
from workbench.models import slots, time_of_day

if TYPE_CHECKING:
    import pandas as pd

_LABELS = ["file", "group", "field", "type", "value_id"]


def clock_hours(hours: ArrayLike) -> np.ndarray:
    """One clock hour or a list of them, each a number from 0 to 24 or a text such as "19:30".

    >>> clock_hours([6, "19:30", "7.25"]).tolist()
    [6.0, 19.5, 7.25]
    """
    given = np.atleast_1d(np.asarray(hours, object))
    if given.ndim != 1 or not given.size:
        raise UsageError(f"expected a clock hour such as 19.5 or '19:30', or a list of them, found {hours!r}")
    return np.array([_clock_hour(hour) for hour in given])


def clock_text(hour: float) -> str:
    """To the nearest minute.

    >>> clock_text(19.5), clock_text(7.999)
    ('19:30', '08:00')
    """
    return "{:02}:{:02}".format(*divmod(round(hour * 60), 60))


def _clock_hour(given: Any) -> float:
    parts = re.fullmatch(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?", str(given).strip())
    try:
        hour = int(parts[1]) + int(parts[2]) / 60 + int(parts[3] or 0) / 3600 if parts else float(given)
    except (TypeError, ValueError):
        hour = np.nan
    if 0 <= hour <= 24:
        return hour
    meant = re.fullmatch(r"([01]?\d|2[0-3])([0-5]\d)", f"{hour:g}")
    hint = f": did you mean '{meant[1]}:{meant[2]}'?" if meant else ""
    raise UsageError(f"expected a clock hour from 0 to 24, such as 19.5 or '19:30', found {given!r}{hint}")


def gather(
    files: Parsed, fields: np.ndarray, value_id: ArrayLike | None, min_keys: int, game: str, known: Mapping[str, str]
) -> tuple[pd.DataFrame, time_of_day.Timelines]:
    """Some fields' values as timelines, beside a table that has one row for each."""
    stored = files.stored
    fields = fields[files.counts[fields] >= min_keys]
    values, owners = np.arange(len(stored.value_ids))[files.values(fields)], fields.repeat(files.counts[fields])
    if value_id is not None:
        is_wanted = np.isin(stored.value_ids[values], value_id)
        values, owners = values[is_wanted], owners[is_wanted]
    lines, firsts = sharing_an_id(owners, stored.value_ids[values])
    counts = np.bincount(lines)
    is_long, order = counts >= min_keys, lines.argsort(kind="stable")
    keys, firsts, counts = values[order[is_long.repeat(counts)]], firsts[is_long], counts[is_long]

    fields = owners[firsts]
    offset, period = (axis[files.file_of_field[fields]] for axis in axes(stored.headers))
    names, is_known, kinds = _slots(stored.fields.keys[fields], files.types[fields], game, known)
    timelines = time_of_day.Timelines(
        stored.times[keys], files.lanes(keys), counts, offset, period, np.array(names, str)[kinds], is_known[kinds]
    )
    columns = files.labels(fields) | {"value_id": stored.value_ids[values[firsts]], "keys": counts}
    columns |= {"axis_offset": offset, "axis_period": period, "slot": texts(names).take(kinds)}
    columns |= {"slot_known": timelines.slot_known, "ordered": time_of_day.is_ordered(timelines)}
    return table(columns).copy(), timelines  # so that the two share no array


def axes(headers: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each file's axis offset and period."""
    return time_of_day.axis(*(headers[word] for word in ("version", "axis_flag", "float_40", "float_50")))


def _slots(
    keys: np.ndarray, types: np.ndarray, game: str, known: Mapping[str, str]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The slot of each distinct key and type, whether it is known, and which of them each field has."""
    import pandas as pd

    kinds, firsts = sharing_an_id(pd.factorize(keys)[0], types)
    chosen = [
        (known[key], True) if key in known else slots.default_slot(game, key, gparam.TYPES[code].name)
        for key, code in zip(keys[firsts].tolist(), types[firsts].tolist(), strict=True)
    ]
    return [name for name, _ in chosen], np.array([is_known for _, is_known in chosen], bool), kinds


def tidy(labels: pd.DataFrame, hours: ArrayLike, found: time_of_day.Evaluated) -> pd.DataFrame:
    """One row per timeline and hour."""
    clock = np.atleast_1d(np.asarray(hours, np.float64))
    undefined = ((found.rule == time_of_day.BEFORE_FIRST).any(axis=1) & (labels["axis_period"] == 0)).sum()
    if undefined:
        message = f"{undefined} timelines do not wrap and start after an hour asked for: their first key is assumed"
        warnings.warn(message, stacklevel=3)
    columns: dict[str, Any] = {name: labels[name].array.repeat(len(clock)) for name in _LABELS}
    columns |= {"hour": np.tile(clock, len(labels)), "axis_time": found.axis_time.ravel()}
    columns |= dict(zip("xyzw", found.values.reshape(-1, 4).T, strict=True))
    columns |= {"slot": labels["slot"].array.repeat(len(clock)), "rule": texts(time_of_day.RULES)[found.rule.ravel()]}
    if found.assumed.any():
        evidence.assume("a field blends as its stored type suggests, with no run-time height and its keys in order")
    return table(columns | {"weight": found.weight.ravel(), "assumed": found.assumed.ravel()})
