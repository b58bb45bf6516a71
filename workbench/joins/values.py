"""What value a field has on a map, at an hour and in a weather, and which file supplied it.

Each bank's file is evaluated by `workbench.models.time_of_day`, then loaded and merged by `workbench.models.banks`.
Those rules were read from the games' code, so an answer is a model's prediction from real files, not a measurement.
"""

import difflib
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.base.patterns import matcher
from workbench.errors import UsageError
from workbench.game import Game
from workbench.game.timelines import clock_hours
from workbench.joins.bank_files import Bank, NotFound, bank_files, nearest
from workbench.joins.bank_stack import MISSING, Stack
from workbench.joins.topics import TOPICS, Key
from workbench.models.slots import direction

HALF_HOURS = np.arange(48) / 2
NOISE = 1e-5  # relative; what blending in f32 can move a value by


def value_at(
    game: Game,
    map: str,
    field: str | Iterable[str],
    hours: ArrayLike,
    weather: int | str | None = None,
    slot: int = 0,
    value_id: int | Mapping[str, int] = 0,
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
    game
        From `open_game`.
    map
        Such as "m11_01" or "m60_42_36_00".
    field, group
        A field's key, or an ending that only one key has ("ReinhardContrast"), a `*` pattern, or a list of those.
        "sun", "ambient", "fog" and "exposure" each stand for the few fields that set it.
    hours
        One or a list, from 0 to 24: 19.5 or "19:30".
    weather, wetness
        Elden Ring only: a row of WeatherParam or a name such as "rain", and the weight of its wet layer, by default
        the one that it settles at. With no weather, no weather file applies.
    slot, sub_id, value_id
        Slot 7 and sub id 20 choose the map's file 0720. The value ID chooses among a field's timelines. Give
        it by group to ask for several groups at once: `{"LightSet*": 100}` leaves the others at 0.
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
    keys, key_hours    the one or two keys that supply it: their times as the file stores them, and as clock hours
    hides              the files in lower banks that store the field too, to no effect
    ================== ================================================================================================
    """
    clock = clock_hours(hours)
    banks = bank_files(game, map, weather, slot, sub_id, wetness=wetness, files=files, weights=weights)
    fields = _find_fields(game, banks, field, group)
    _check_groups(game, fields, value_id)
    stack = Stack(game, banks, fields, clock, value_id, slots, references, height_offset)
    table = stack.table([stack.merged(key) for key in stack.types])
    if len(lacking := table.file[table.source == MISSING].unique()):
        warnings.warn(f"this folder lacks {' and '.join(lacking)}, so the value is unknown", stacklevel=2)
    table.attrs["origin"] = game.origin
    return table


def weather_changes(
    game: Game, map: str, weather: int | str, hours: ArrayLike = HALF_HOURS, *, slot: int = 0, sub_id: int = 0
) -> pd.DataFrame:
    """What a weather changes on a map: one row per field and value ID, largest change first.

    Parameters
    ----------
    game, map, weather, slot, sub_id
        As for `value_at`.
    hours
        The clock hours to compare at; by default every half hour.

    Returns
    -------
    ======================= ===========================================================================================
    group, field, value_id  for every value ID that the weather's files store
    hour                    the one of `hours` at which the change is largest
    without, value          the value with no weather, and in this one
    change                  the largest difference in any component, as a share of the largest component at any of these
                            hours; angles count as directions. NaN, and last, where either value is unknown
    file, hides, assumed    as for `value_at`, in this weather
    ======================= ===========================================================================================
    """
    clock = clock_hours(hours)
    without, within = (bank_files(game, map, one, slot, sub_id) for one in (None, weather))
    added = [bank.file for number, bank in within.items() if number not in without and bank.weight]
    stored = pd.concat([game.gparams(file) for file in added])
    types, ids = _types(game, added, None), sorted({0, *stored.value_id.tolist()})
    first, rows = Stack(game, without, types, clock, 0, other_ids=ids), []
    for value_id in ids:
        before, after = (replace(first, banks=banks, value_id=value_id) for banks in (without, within))
        own = stored[stored.value_id == value_id]
        for key in types if value_id == 0 else dict.fromkeys(zip(own.group, own.field, strict=True)):
            new = after.merged(key)
            if new["file"] in added:
                rows += _largest_change(before.merged(key), new)
    columns = ["group", "field", "value_id", "hour", "without", "value", "change", "file", "hides", "assumed"]
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    table = table.astype(dict.fromkeys(("group", "field", "file", "assumed"), "str"))
    table = table.astype({"value_id": int, "hour": float, "change": float})
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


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
    stack = Stack(game, banks, _find_fields(game, banks, field, None), clock_hours(hours), value_id)
    return stack.table([row for key in stack.types for row in stack.unmerged(key)], "active")


def _largest_change(old: dict[str, Any], new: dict[str, Any]) -> list[dict[str, Any]]:
    """From one field's merged rows at all hours: the row where they differ most, or none if they never do."""
    before, after = (np.array([rows[lane] for lane in "xyzw"]) for rows in (old, new))
    if (
        "Angle" in new["field"] and np.isfinite(after[1]).all()
    ):  # two angles that differ by a full turn are one direction
        before, after = (direction(lanes.T).T for lanes in (before, after))
    scale = np.fmax.reduce(np.abs([before, after]), axis=None)
    changes = np.fmax.reduce(np.abs(after - before)) / (scale or 1)
    at = int(np.nan_to_num(changes).argmax())
    if changes[at] <= NOISE:
        return []
    row = {name: cells[at] if isinstance(cells, list) else cells for name, cells in new.items()}
    notes = "; ".join(dict.fromkeys(filter(None, f"{row['assumed']}; {old['assumed'][at]}".split("; "))))
    return [row | {"without": old["value"][at], "change": changes[at], "assumed": notes}]


def _find_fields(
    game: Game, banks: Mapping[int, Bank], field: str | Iterable[str], group: str | None
) -> dict[Key, int]:
    """The fields that are meant, with their types. Other files are read only for a name that the banks' files lack."""
    own = _types(game, [bank.file for bank in banks.values() if bank.is_here], group)
    found: dict[Key, int] = {}
    for name in [field] if isinstance(field, str) else field:
        if topic := _topic(name, own, group):
            found |= topic
            continue
        types = own if _matches(name, own) else _types(game, ["*"], group)
        keys = _matches(name, types)
        if not keys:
            hint = _suggestion(game, name, group, types)
            raise NotFound(f"no file here has a field {name!r}{hint}", "draw-parameters")
        if len(keys) > 1 and "*" not in name:
            choices = "; ".join(f"{key!r} of {owner!r}" for owner, key in keys[:8]) + "; ..." * (len(keys) > 8)
            raise UsageError(f"{name!r} could be {len(keys)} fields, so give more of the key, or `group`: {choices}")
        found |= {key: types[key] for key in keys}
    if not found:
        raise UsageError("expected at least one field")
    return found


def _topic(name: str, own: Mapping[Key, int], group: str | None) -> dict[Key, int]:
    """The fields that a word such as "sun" stands for, without any that the banks' files all lack."""
    fields = TOPICS.get(name.casefold(), {})
    fields = {key: code for key, code in fields.items() if group is None or _fits(key[0], group)}
    return {key: own[key] for key in fields if key in own} or fields


def _check_groups(game: Game, fields: Collection[Key], value_id: int | Mapping[str, int]) -> None:
    groups = {group for group, _ in fields}
    for name in value_id if isinstance(value_id, Mapping) else ():
        if not any(_fits(group, name) for group in groups):
            groups |= set(game.gparam_groups().group)
            if not any(_fits(group, name) for group in groups):
                raise UsageError(f"`value_id` names a group {name!r} that no file has{nearest(name, groups)}")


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

    if topic := nearest(name, TOPICS):
        return topic

    def likeness(key: str) -> float:  # to the key's ending too, since that is enough to name it
        return max(
            difflib.SequenceMatcher(None, name.casefold(), part.casefold()).ratio() for part in (key, key[-len(name) :])
        )

    return f": did you mean {max(sorted({key for _, key in keys}), key=likeness)!r}?" if keys else ""
