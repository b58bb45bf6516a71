"""Draw parameters evaluated at clock hours, by `workbench.models.time_of_day`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.errors import UsageError
from workbench.formats import gparam
from workbench.game.columns import table, texts
from workbench.models import slots, time_of_day

if TYPE_CHECKING:
    import pandas as pd

Keys = str | Iterable[str] | None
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


def select(values: pd.DataFrame, group: Keys, field: Keys, value_id: ArrayLike | None) -> pd.DataFrame:
    """The rows of `gparams` with these keys or `*` patterns, and these value IDs."""
    for column, wanted in (("group", group), ("field", field)):
        if wanted is not None:
            patterns = [wanted] if isinstance(wanted, str) else wanted
            keys = values[column].unique()
            values = values[
                values[column].isin([key for pattern in patterns for key in filter(matcher(pattern), keys)])
            ]
    return values if value_id is None else values[values["value_id"].isin(np.atleast_1d(value_id))]


def gather(
    values: pd.DataFrame, files: pd.DataFrame, game: str, known_slots: Mapping[str, str]
) -> tuple[pd.DataFrame, time_of_day.Timelines]:
    """Rows of `gparams` as timelines, beside a table that has one row for each."""
    owners = values.groupby([*_LABELS, "field_index"], sort=False).ngroup().to_numpy()
    order, counts = owners.argsort(kind="stable"), np.bincount(owners)
    labels = values[_LABELS].iloc[order[counts.cumsum() - counts]].reset_index(drop=True)
    axes = files.set_index("file").loc[labels["file"], ["axis_offset", "axis_period"]].to_numpy(np.float32).T
    kinds = labels.groupby(["field", "type"], sort=False).ngroup().to_numpy()
    chosen = [
        (known_slots[key], True) if key in known_slots else slots.default_slot(game, key, gparam.TYPES[code].name)
        for key, code in labels[["field", "type"]].drop_duplicates().itertuples(index=False)
    ]
    names = [name for name, _ in chosen]
    slot, known = np.array(names, str)[kinds], np.array([is_known for _, is_known in chosen], bool)[kinds]
    timelines = time_of_day.Timelines(
        values["time"].to_numpy()[order], values[list("xyzw")].to_numpy()[order], counts, axes[0], axes[1], slot, known
    )
    facts = {"keys": counts, "axis_offset": axes[0], "axis_period": axes[1], "slot": texts(names).take(kinds)}
    return labels.assign(**facts, slot_known=known, ordered=time_of_day.is_ordered(timelines)), timelines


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
