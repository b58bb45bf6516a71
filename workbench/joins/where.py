"""What lights a place at an hour and in a weather, and which file to edit.

Like `workbench.joins.values`, this is a prediction: real files, put through rules that were read from the games' code.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.claims import evidence
from workbench.claims.facts import Assumption
from workbench.errors import UsageError
from workbench.game import Game
from workbench.game.draw_parameters import gparam_path
from workbench.game.timelines import clock_hours
from workbench.joins import file_selection, places, topics
from workbench.joins.bank_files import MAP, Bank, NoSuchFile, bank_files, map_stem
from workbench.joins.bank_stack import NO_SUPPLIER, Stack
from workbench.joins.places import Place, Point
from workbench.joins.weather_names import weather_id
from workbench.models import time_of_day

Choice = tuple[int, int]  # a slot and a sub id
Banks = dict[int, Bank]
Row = dict[str, Any]
SELECTORS = ["slot", "sub_id", "light_set", "fog", "scattering", "env_map"]
_FIELDS = {topic: fields | topics.SWITCHES.get(topic, {}) for topic, fields in topics.TOPICS.items()}
_LIGHT_TOPICS = ("sun", "ambient")
_BANK_COLUMNS = ["slot", "sub_id", "bank", "file", "weight", "found_in", "axis_time"]
_VALUE_COLUMNS = ["topic", "slot", "sub_id", "map_file", "group", "field", "value_id", "value", "shader", "shader_as"]
_VALUE_COLUMNS += ["file", "bank", "source", "keys", "key_hours", "hides", "falls_back", "assumed"]
_INTEGERS = [*SELECTORS, "value_id", "bank", "probe_group", "priority"]


@dataclass(frozen=True)
class Answer:
    """The tables that `where` joins into one, and what they all assume."""

    place: Place
    hour: float
    weather: int | None
    boxes: pd.DataFrame
    collisions: pd.DataFrame
    doubt: str  # why the collisions are only candidates, or ""
    banks: pd.DataFrame
    values: pd.DataFrame
    assumed: list[str]


def where(
    game: Game,
    map: str,
    at: Point | None = None,
    hour: float | str = 12,
    weather: int | str | None = None,
    *,
    collision: str | None = None,
    slot: int | None = None,
    sub_id: int | None = None,
) -> pd.DataFrame:
    """What lights a place: its boxes, its collision, the files in their banks, and its sun, ambient, fog and exposure.

    Parameters
    ----------
    game
        From `open_game`.
    map
        Such as "m10_00" or "m60_42_36_00". "m60" is the whole open world, in the frame of its sky map.
    at
        A position (x, y, z) in metres in that map's frame, or the name or entity ID of a part. In the open world it
        finds its own tile.
    hour
        From 0 to 24: 19.5 or "19:30".
    weather
        Elden Ring only: a row of WeatherParam, or a name such as "rain". With none, no weather file applies.
    collision, slot
        The collision that you stand on, or its slot, if you know. Where the meshes cannot tell either, every collision
        of the map is a candidate, and each of their slots has its own rows.
    sub_id
        The sub id that a script has set.

    Returns
    -------
    One table, whose `topic` says what a row is and which columns it fills. Each row has the `map`, the data's `origin`,
    such as "synthetic", and what it has `assumed`.

    ============================ ======================================================================================
    box                          name, probe_group, priority, fade_distance, edge_distance (both in metres), fade (its
                                 alpha at the point, from 0 to 1), gives (Sekiro: diffuse or specular light)
    collision, candidate         name, height, slot, sub_id, file, and the value IDs light_set, fog, scattering and
                                 env_map. A "candidate" is one of several that may be under the point
    bank                         slot, sub_id, bank, file, weight, found_in (the layer that has the file, if any),
                                 axis_time (the hour on the file's own axis, in which its keys are stored)
    sun, ambient, fog, exposure  slot, sub_id and map_file, which say for which candidate; and as for `value_at` group,
                                 field, value_id, value, file, bank, source, keys, key_hours and hides. `shader` is what
                                 the shader gets, NaN where no rule is published, and `shader_as` says what that is
    ============================ ======================================================================================

    Nobody has seen whether a field that the map's file lacks is taken from the map's file 0000. Where that matters the
    field has two rows, with `falls_back` True and False.
    """
    found = answer(game, places.find_place(game, map, at, collision), hour, weather, slot, sub_id)
    is_placed = found.collisions.name.notna()  # a slot that only a file's name suggests has no value IDs
    collisions = found.collisions.assign(**{name: found.collisions[name].where(is_placed) for name in SELECTORS[2:]})
    is_sure = len(found.collisions) == 1 and not found.doubt
    parts = [
        found.boxes.assign(topic="box"),
        collisions.assign(topic="collision" if is_sure else "candidate"),
        found.banks.assign(topic="bank"),
        found.values,
    ]
    columns = dict.fromkeys(["topic", "map", "name", *_VALUE_COLUMNS, *(name for part in parts for name in part)])
    rows = [{"map": found.place.map} | row for part in parts for row in part.to_dict("records")]
    table = pd.DataFrame(rows, columns=list(columns), dtype=object).infer_objects()
    table = table.astype(dict.fromkeys(_INTEGERS, "Int64") | {"falls_back": "boolean"})
    return table.assign(assumed=table.assumed.fillna(""), origin=game.origin)


def answer(
    game: Game, place: Place, hour: float | str, weather: int | str | None, slot: int | None, sub_id: int | None
) -> Answer:
    """`where`, as separate tables, for a place that `places.find_place` gave."""
    clock = clock_hours(hour)
    if len(clock) != 1:
        raise UsageError("expected one hour: `value_at` takes several")
    weather = None if weather is None else weather_id(weather)
    with evidence.recording() as facts:
        boxes, notes = places.boxes_at(game, place)
        evidence.assume(*notes)
        collisions, doubt = _collisions(game, place, slot, sub_id)
        choices = _banks(game, place.map, weather, collisions)
        banks, values = _bank_table(game, choices, clock[0]), _value_table(game, choices, collisions, clock[0])
    assumed = [fact.text for fact in facts if isinstance(fact, Assumption) and fact.text != NO_SUPPLIER]
    boxes = boxes.assign(assumed="; ".join(notes))
    return Answer(place, float(clock[0]), weather, boxes, collisions, doubt, banks, values, assumed)


def _collisions(game: Game, place: Place, slot: int | None, sub_id: int | None) -> tuple[pd.DataFrame, str]:
    """The collisions that may apply, each with the file that it names; and why they are only candidates."""
    stem, _ = map_stem(game, place.map)
    is_known = bool(place.collision) or places.has_layout(game, place.map)
    found, doubt, notes = places.ground_at(game, place) if is_known else (pd.DataFrame(), "its layout is not here", ())
    if found.empty:
        doubt = "the map has no collision to stand on" if is_known else doubt
        slots = sorted({int(name[-3]) for name in file_selection.names_listed(game) if name.startswith(stem)})
        found = pd.DataFrame({"selector_0": slots}).assign(name=None, height=np.nan, scene_byte_32=-1)
        found = found.assign(**dict.fromkeys(SELECTORS[2:], -1))
    stored_sub_ids = found.scene_byte_32.fillna(-1).astype(int).clip(lower=0)
    found = found.assign(slot=found.selector_0.clip(lower=0), sub_id=stored_sub_ids if sub_id is None else sub_id)
    if slot is not None:
        if not (found.slot == slot).any():
            choices = ", ".join(map(str, sorted(set(found.slot))))
            raise UsageError(f"no collision there has slot {slot}, only {choices}; `value_at` takes any slot")
        found = found[found.slot == slot]
    notes += ("a collision's first selector is the slot of the map's file, with -1 for slot 0",)
    if sub_id is None:
        notes += ("no script, event or cutscene has chosen another file or laid one on top",)
        if found.sub_id.any():
            notes += ("a collision's slot and its byte at 32, the sub id, add up to one file's ID",)
    evidence.assume(*notes)
    files = [file_selection.file_name(stem, *choice) for choice in zip(found.slot, found.sub_id, strict=True)]
    return found[["name", "height", *SELECTORS]].assign(file=files, assumed="; ".join(notes)), doubt


def _banks(game: Game, map: str, weather: int | None, collisions: pd.DataFrame) -> dict[Choice, Banks]:
    """The banks of each candidate. One that names a file which the game lacks has none."""
    found = {}
    for choice in sorted(set(zip(collisions.slot.tolist(), collisions.sub_id.tolist(), strict=True))):
        with suppress(NoSuchFile):
            banks = bank_files(game, map, weather, *choice)
            found[choice] = banks | {MAP: replace(banks[MAP], if_passed_over=())}  # both answers are given instead
    return found


def _bank_table(game: Game, choices: dict[Choice, Banks], hour: float) -> pd.DataFrame:
    facts: dict[Bank, tuple[str | None, float]] = {}
    rows = []
    for choice, banks in choices.items():
        for number, bank in reversed(banks.items()):
            if bank not in facts:
                evidence.assume(*bank.assumed)
                facts[bank] = _layer_and_time(game, bank, hour)
            rows.append((*choice, number, bank.file, bank.weight, *facts[bank], "; ".join(bank.assumed)))
    return pd.DataFrame(rows, columns=[*_BANK_COLUMNS, "assumed"])


def _layer_and_time(game: Game, bank: Bank, hour: float) -> tuple[str | None, float]:
    if (source := game.catalogue.source_of(gparam_path(bank.file))) is None:
        return None, np.nan
    file = game.gparam_files(bank.file).iloc[0]
    return source.label, float(time_of_day.axis_time(hour, file.axis_offset, file.axis_period))


def _value_table(game: Game, choices: dict[Choice, Banks], collisions: pd.DataFrame, hour: float) -> pd.DataFrame:
    fields = {key: code for own in _FIELDS.values() for key, code in own.items()}
    empty = Stack(game, {}, fields, np.array([hour]), 0, other_ids=collisions.light_set.tolist())
    rows: dict[str, list[Row]] = {topic: [] for topic in _FIELDS}
    for (slot, sub_id), banks in choices.items():
        base = file_selection.file_name(banks[MAP].file[:6])
        fallback = banks | {MAP: replace(banks[MAP], file=base, is_here=game.has(gparam_path(base)))}
        named = collisions.light_set[collisions.file == banks[MAP].file]
        labels = {"slot": slot, "sub_id": sub_id, "map_file": banks[MAP].file}
        for light_set in [*sorted(set(named[named > 0].tolist())), 0]:
            own, other = (
                replace(empty, banks=one, value_id={topics.LIGHT_SET: light_set}) for one in (banks, fallback)
            )
            for topic in _LIGHT_TOPICS if light_set else _FIELDS:
                rows[topic] += [row | labels for row in _both_ways(game, topic, own, other)]
    return pd.DataFrame([row for own in rows.values() for row in own], columns=_VALUE_COLUMNS, dtype=object)


def _both_ways(game: Game, topic: str, own: Stack, fallback: Stack) -> list[Row]:
    """A topic's rows. Where the map's file lacks a field that its file 0000 has, the pages leave two answers open."""
    alone = {key[1]: _only_hour(own.merged(key)) for key in _FIELDS[topic]}
    lacking = [key for key in _FIELDS[topic] if (alone[key[1]]["bank"] or 0) < MAP]
    others = {key[1]: _only_hour(fallback.merged(key)) for key in lacking}
    taken = {field: row for field, row in others.items() if row["bank"] == MAP}
    rows = _with_constants(game, topic, alone)
    if not taken:
        return list(rows.values())
    base = fallback.banks[MAP].file
    evidence.assume(f"a field that the map's file lacks comes from {base} or from a lower bank: both are given")
    fallen, both = _with_constants(game, topic, alone | taken), list[Row]()
    for field, row in rows.items():
        both += [fallen[field] | {"falls_back": True}, row | {"falls_back": False}] if field in taken else [row]
    return both


def _with_constants(game: Game, topic: str, merged: dict[str, Row]) -> dict[str, Row]:
    stored = {field: np.array([row[lane] for lane in "xyzw"]) for field, row in merged.items()}
    made, rows = topics.constants(game.name, topic, stored), {}
    for field, row in merged.items():
        name, numbers, notes = made.get(field, topics.Constant("", np.array([np.nan])))
        notes = (_why_this_id(topic in _LIGHT_TOPICS, row["value_id"]), *notes)
        evidence.assume(*notes)
        shader = np.nan if np.isnan(numbers).any() else numbers.item() if numbers.size == 1 else tuple(numbers.tolist())
        assumed = "; ".join(filter(None, [row["assumed"], *notes]))
        rows[field] = row | {"topic": topic, "shader": shader, "shader_as": name, "assumed": assumed}
        rows[field]["falls_back"] = None
    return rows


def _why_this_id(is_light: bool, value_id: int) -> str:
    if not is_light:
        return "fog and exposure take value ID 0: nothing is known to choose another"
    if value_id:
        return "characters take the light set that their collision names"
    return "scenery takes light set 0, as do characters on a collision that names none"


def _only_hour(rows: Row) -> Row:
    return {name: cells[0] if isinstance(cells, list) else cells for name, cells in rows.items()}
