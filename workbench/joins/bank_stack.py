"""Loads fields from each bank's file and merges them, keeping track of what is assumed on the way."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.base.games import traits
from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.claims.plain import counted
from workbench.errors import UsageError
from workbench.formats.gparam import TYPES
from workbench.game import Game
from workbench.joins.bank_files import Bank
from workbench.joins.topics import Key
from workbench.models import banks as model
from workbench.models import time_of_day
from workbench.models.slots import HEIGHT_FIELDS

MISSING, NO_SUPPLIER = "missing file", "no file supplies it"
_SOURCES = {"file": "stored", "unlisted": "unlisted ID", "created": "created row"}
_COLUMNS = ["group", "field", "value_id", "hour", "value", *"xyzw", "file", "bank", "source", "share", "assumed"]
_COLUMNS += ["keys", "key_hours", "hides"]
_GUESSED_BLEND = "how the field blends between its keys follows from its stored type"
_FLOATS = ("f32", "f64", "vec2", "vec3", "vec4")


class Held(NamedTuple):
    """What one bank holds for one field."""

    values: np.ndarray  # by hour and component
    active: bool
    source: str
    assumed: tuple[str, ...]
    guessed: np.ndarray  # by hour: whether the blend between keys rests on a guess
    keys: np.ndarray | None = None  # by hour: the stored times of the two keys around it, which may be one key twice
    axis_offset: float = 0


class File(NamedTuple):
    """One file's part in a stack."""

    groups: dict[str, Any]  # rows of `gparam_groups`
    is_old: bool
    stored: dict[Key, dict[int, Held]]  # by value ID


@dataclass
class Stack:
    """Some fields, as each bank holds them at some hours."""

    game: Game
    banks: Mapping[int, Bank]
    types: Mapping[Key, int]  # the fields, with their stored type codes
    hours: np.ndarray
    value_id: int | Mapping[str, int]  # for all groups, or by a group's key or pattern, with 0 for the others
    slots: Mapping[str, str] | None = None
    references: Mapping[str, ArrayLike] | None = None
    height_offset: float | None = None
    # `dataclasses.replace` with other banks, or with one of these IDs, gives a stack that evaluates no file again.
    other_ids: Collection[int] = ()
    files: dict[str, File] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ids = {group: self._id_of(group) for group, _ in self.types}
        self.held = {number: self._load(bank) for number, bank in self.banks.items()}

    def merged(self, key: Key) -> dict[str, Any]:
        held, merged = self._merge(key)
        shares = {number: float(share) for number, share in merged.shares.items() if share > 0}
        lacking = [number for number in shares if held[number].source == MISSING]
        winner = max(lacking, default=int(merged.winner))
        if winner < 0:
            nothing = Held(self._unknown(), False, "no bank", (NO_SUPPLIER,), self._never())
            return self._rows(key, nothing, None, 0)
        # A lower bank wins only because the higher ones hold nothing, so their doubts are its doubts too.
        deciding = [number for number in self.banks if number >= min(shares) and self.banks[number].weight > 0]
        notes = [note for number in deciding for note in self.banks[number].assumed]
        notes += [note for number in held if number in deciding for note in held[number].assumed]
        notes += [note for number in held if self.banks[number].weight == 0 for note in self.banks[number].assumed]
        notes += [note for number in deciding if number > winner for note in self.banks[number].if_passed_over]
        if merged.leftover > model.NEGLIGIBLE:
            notes.append("the weights add up to less than 1, and what takes the rest is not published")
        if len(shares) > 1 and TYPES[self.types[key]].name not in _FLOATS:
            notes.append("banks blend this type as they blend floats")
        values = held[winner].values if shares[winner] == 1 else merged.value  # f32 would round large integers
        guessed = np.any([held[number].guessed for number in shares], axis=0)
        under = [number for number in reversed(held) if number < min(shares) and self.banks[number].weight > 0]
        hidden = [self.banks[number] for number in under if held[number].source == _SOURCES["file"]]
        notes += [note for bank in hidden for note in bank.assumed]
        result = held[winner]._replace(values=values, active=True, assumed=tuple(notes), guessed=guessed)
        return self._rows(key, result, winner, shares[winner]) | {"hides": tuple(bank.file for bank in hidden)}

    def unmerged(self, key: Key) -> list[dict[str, Any]]:
        held, merged = self._merge(key)
        return [self._rows(key, one, number, float(merged.shares.get(number, 0))) for number, one in held.items()]

    def table(self, parts: list[dict[str, Any]], *more: str) -> pd.DataFrame:
        def column(name: str) -> list[Any]:
            cells = (part[name] if isinstance(part[name], list) else [part[name]] * len(self.hours) for part in parts)
            return [cell for own in cells for cell in own]

        kinds = {"value": object, "keys": object, "key_hours": object, "hides": object, "file": "str", "bank": "Int64"}
        return pd.DataFrame({name: pd.Series(column(name), dtype=kinds.get(name)) for name in [*_COLUMNS, *more]})

    def _id_of(self, group: str) -> int:
        if not isinstance(self.value_id, Mapping):
            return self.value_id
        return next((id for name, id in self.value_id.items() if matcher(name, any_case=True)(group)), 0)

    def _merge(self, key: Key) -> tuple[dict[int, Held], model.Merged]:
        held = {number: fields[key] for number, fields in self.held.items() if key in fields}
        rows = {number: model.Row(one.values, one.active) for number, one in held.items()}
        merge = {"ascending": model.merge_sekiro, "descending": model.merge_elden_ring}[traits(self.game.name).merge]
        return held, merge(rows, {number: bank.weight for number, bank in self.banks.items()})

    def _rows(self, key: Key, held: Held, number: int | None, share: float) -> dict[str, Any]:
        notes = list(dict.fromkeys(held.assumed))
        is_height = key[1] in HEIGHT_FIELDS and self.height_offset is None
        guess = "the fog's run-time height is 0" if is_height else _GUESSED_BLEND
        texts = "; ".join(notes), "; ".join([*notes, guess])
        evidence.assume(*notes, *[guess] * bool(held.guessed.any()))
        pairs = [()] * len(self.hours) if held.keys is None else held.keys.tolist()
        keys = [tuple(time for time in dict.fromkeys(pair) if not math.isnan(time)) for pair in pairs]
        return {
            **{"group": key[0], "field": key[1], "value_id": self.ids[key[0]], "hour": self.hours.tolist()},
            "value": [_typed(lanes, self.types[key]) for lanes in held.values.tolist()],
            **dict(zip("xyzw", held.values.T.tolist(), strict=True)),
            **{"file": None if number is None else self.banks[number].file, "bank": number, "source": held.source},
            **{"share": float(share), "active": held.active},
            "assumed": [texts[guessed] for guessed in held.guessed.tolist()],
            **{"keys": keys, "hides": ()},
            "key_hours": [tuple((time + held.axis_offset) % 24 for time in times) for times in keys],
        }

    def _load(self, bank: Bank) -> dict[Key, Held]:
        if not bank.is_here:
            note = f"this folder lacks {bank.file}, which may hold the field"
            return dict.fromkeys(self.types, Held(self._unknown(), True, MISSING, (note,), self._never()))
        if bank.file not in self.files:
            groups = self.game.gparam_groups(bank.file)
            is_old = self.game.gparam_files(bank.file).version.iloc[0] < 5
            by_key = dict(zip(groups.group, groups.itertuples(), strict=True))
            self.files[bank.file] = File(by_key, is_old, self._evaluate(bank.file))
        groups_by_key, is_old, stored = self.files[bank.file]
        loaded = {}
        for key in self.types:
            group = groups_by_key.get(key[0])
            if group is not None and (held := self._load_row(key, bank.file, group, stored.get(key, {}), is_old)):
                loaded[key] = held
        return loaded

    def _load_row(self, key: Key, file: str, group: Any, stored: Mapping[int, Held], is_old: bool) -> Held | None:
        record = model.ExtraRecord(group.extra_ids, bool(group.rows_inactive), bool(group.force_id_0))
        row = model.load_row(
            {value_id: held.values for value_id, held in stored.items()},
            self.ids[key[0]],
            record if group.has_extra else None,
            group_is_empty=not group.field_count,
            reference=self._reference(key),
        )
        if row is None:
            return None
        notes = [] if group.has_extra else [f"{file} has no extra record for the group, so its stored IDs count"]
        if row.origin == "file":
            held = stored[0 if record.force_id_zero else self.ids[key[0]]]
            return held._replace(assumed=(*notes, *held.assumed))
        if row.origin == "created" and is_old:
            notes.append(f"{file} is too old to have byte 12, which is taken as clear")
        if row.active:
            whose = "is not published" if np.isnan(row.value).all() else "was supplied"
            notes.append(f"{file} leaves it at its reference value, which {whose}")
        return Held(np.asarray(row.value), row.active, _SOURCES[row.origin], tuple(notes), self._never())

    def _evaluate(self, file: str) -> dict[Key, dict[int, Held]]:
        fields, ids = [name for _, name in self.types], [0, *self.ids.values(), *self.other_ids]
        labels, lines = self.game.gparam_timelines(file, field=fields, value_id=ids, slots=self.slots)
        found = time_of_day.evaluate(lines, self.hours, self.game.name, height_offset=self.height_offset)
        around = time_of_day.bracket(lines, found.axis_time)
        times = lines.times[np.stack([around.before, around.after], axis=-1)]
        stored: dict[Key, dict[int, Held]] = {}
        for line, values, guessed, keys in zip(labels.itertuples(), found.values, found.assumed, times, strict=True):
            by_id = stored.setdefault((line.group, line.field), {})
            twice = (f"{file} stores the field twice, and the later counts",) if line.value_id in by_id else ()
            by_id[line.value_id] = Held(values, True, _SOURCES["file"], twice, guessed, keys, float(line.axis_offset))
        return stored

    def _reference(self, key: Key) -> np.ndarray:
        references = self.references or {}
        values, count = self._unknown(), TYPES[self.types[key]].components
        if key[1] in references:
            if np.size(references[key[1]]) != count:
                raise UsageError(f"expected a reference value of {counted(count, 'number')} for {key[1]!r}")
            values[:, :count] = references[key[1]]
        return values

    def _unknown(self) -> np.ndarray:
        return np.full((len(self.hours), 4), np.nan)

    def _never(self) -> np.ndarray:
        return np.zeros(len(self.hours), bool)


def _typed(lanes: list[float], code: int) -> Any:
    """A value as `Game.gparams` shows it, or NaN if it is unknown."""
    kind = TYPES[code]
    numbers = lanes[: kind.components]
    if not numbers or np.isnan(numbers).any():
        return np.nan
    if kind.name not in _FLOATS and all(number.is_integer() for number in numbers):
        numbers = list(map(bool if kind.name == "bool" else int, numbers))
    return numbers[0] if len(numbers) == 1 else tuple(numbers)
