"""What value a field has on a map, at an hour and in a weather, and which file supplied it.

Each bank's file is evaluated by `workbench.models.time_of_day`, then loaded and merged by `workbench.models.banks`.
Those rules were read from the games' code, so an answer is a model's prediction from real files, not a measurement.
"""

import difflib
import warnings
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.base.patterns import matcher
from workbench.errors import MissingInput, UsageError
from workbench.game import Game
from workbench.joins.bank_files import Bank, bank_files, nearest
from workbench.joins.bank_stack import MISSING, Key, Stack


class NoSuchField(MissingInput, UsageError):
    """Either its name is misspelt, or the files that store it are not here."""


def value_at(
    game: Game,
    map: str,
    field: str | Iterable[str],
    hours: ArrayLike,
    weather: int | None = None,
    slot: int = 0,
    value_id: int = 0,
    wetness: float | None = None,
    *,
    sub_id: int = 0,
    group: str | None = None,
    files: Mapping[int, str | None] | None = None,
    weights: Mapping[int, float] | None = None,
    slots: Mapping[str, str] | None = None,
    references: Mapping[str, ArrayLike] | None = None,
    height_offset: float | None = None,
) -> pd.DataFrame:
    """A field's merged value at clock hours, as one row per field and hour.

    Parameters
    ----------
    map
        Such as "m11_01" or "m60_42_36_00".
    field, group
        A field's key, or an ending that only one key has ("ReinhardContrast"), a `*` pattern, or a list of those.
    weather, wetness
        Elden Ring only: a row of WeatherParam, and the weight of its wet layer, by default the one that it settles at.
        With no weather, no weather file applies.
    slot, sub_id, value_id
        Slot 7 and sub id 20 choose the map's file 0720. The value ID chooses among a field's timelines.
    files, weights
        By bank number: `files={4: None}` leaves out MapBase, and `files={10: "mapoverride_0000"}` adds a layer.
    slots, references, height_offset
        What the pages do not publish, if you know it: how a field blends (see `Game.gparam_at`) and its reference
        value, both by its whole key, and the run-time height of the fog.

    Returns
    -------
    ================== ================================================================================================
    value, x, y, z, w  the value, and its components. NaN if it depends on anything unknown
    file, bank, share  the bank that gave the largest share of it
    source             "stored"; "unlisted ID" or "created row", which stand at the field's reference value; "missing
                       file" if the folder lacks a file that could decide it, which also warns; or "no bank"
    assumed            what the answer takes for granted, or why it is unknown; "" if nothing
    ================== ================================================================================================
    """
    banks = bank_files(game, map, weather, slot, sub_id, wetness=wetness, files=files, weights=weights)
    fields = _find_fields(game, banks, field, group)
    stack = Stack(game, banks, fields, _hours(hours), value_id, slots, references, height_offset)
    table = stack.table([stack.merged(key) for key in stack.types])
    if len(lacking := table.file[table.source == MISSING].unique()):
        warnings.warn(f"this folder lacks {' and '.join(lacking)}, so the value is unknown", stacklevel=2)
    return table


def bank_values(
    game: Game, banks: Mapping[int, Bank], field: str | Iterable[str], hours: ArrayLike, value_id: int = 0
) -> pd.DataFrame:
    """Like `value_at` before the merge: the row of each bank of `bank_files`, and whether it is `active`.

    Parameters
    ----------
    game, field, hours, value_id
        As for `value_at`.
    banks
        From `workbench.joins.bank_files.bank_files`.
    """
    stack = Stack(game, banks, _find_fields(game, banks, field, None), _hours(hours), value_id)
    return stack.table([row for key in stack.types for row in stack.unmerged(key)], "active")


def _hours(hours: ArrayLike) -> np.ndarray:
    try:
        clock = np.atleast_1d(np.asarray(hours, np.float64))
    except (TypeError, ValueError):
        clock = np.array([])
    if clock.ndim != 1 or not clock.size or not (np.isfinite(clock) & (clock >= 0)).all():
        raise UsageError(f"expected a clock hour such as 18.5, or a list of them, found {hours!r}")
    return clock


def _find_fields(
    game: Game, banks: Mapping[int, Bank], field: str | Iterable[str], group: str | None
) -> dict[Key, int]:
    """The fields that are meant, with their types. Other files are read only for a name that the banks' files lack."""
    own = _types(game, [bank.file for bank in banks.values() if bank.is_here], group)
    found: dict[Key, int] = {}
    for name in [field] if isinstance(field, str) else field:
        types = own if _matches(name, own) else _types(game, ["*"], group)
        keys = _matches(name, types)
        if not keys:
            hint = _suggestion(game, name, group, types)
            raise NoSuchField(f"no file here has a field {name!r}{hint}", "draw-parameters")
        if len(keys) > 1 and "*" not in name:
            choices = "; ".join(f"{key!r} of {owner!r}" for owner, key in keys[:8]) + "; ..." * (len(keys) > 8)
            raise UsageError(f"{name!r} could be {len(keys)} fields, so give more of the key, or `group`: {choices}")
        found |= {key: types[key] for key in keys}
    if not found:
        raise UsageError("expected at least one field")
    return found


def _types(game: Game, files: list[str], group: str | None) -> dict[Key, int]:
    types: dict[Key, int] = {}
    for fields in map(game.gparam_fields, files):
        types |= zip(zip(fields.group.tolist(), fields.field.tolist(), strict=True), fields.type.tolist(), strict=True)
    return {key: code for key, code in types.items() if group is None or _fits(key[0], group)}


def _matches(name: str, keys: Collection[Key]) -> list[Key]:
    whole = [key for key in keys if _fits(key[1], name)]
    return whole or [key for key in keys if _fits(key[1], f"*{name}")]


def _fits(key: str, pattern: str) -> bool:
    return bool(matcher(pattern, any_case=True)(key))


def _suggestion(game: Game, name: str, group: str | None, keys: Collection[Key]) -> str:
    if group is not None and not keys:
        return f" in a group {group!r}{nearest(group, set(game.gparam_groups().group))}"

    def likeness(key: str) -> float:  # to the key's ending too, since that is enough to name it
        return max(
            difflib.SequenceMatcher(None, name.casefold(), part.casefold()).ratio() for part in (key, key[-len(name) :])
        )

    return f": did you mean {max(sorted({key for _, key in keys}), key=likeness)!r}?" if keys else ""
