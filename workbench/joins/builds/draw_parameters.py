"""The edits to a draw-parameter file, by clock hour. Each side is evaluated on its own time axis."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from workbench.formats.gparam import BOOLEAN, STRING, TYPES
from workbench.game import Game
from workbench.joins.builds.edits import Cell, Day, Edit, Showing, differs, shortest
from workbench.models import slots, time_of_day

KIND = "draw parameter"
COMMON_NAMES = {
    "Directional Light Angle0": "sun direction",
    "Directional Light DiffColor0": "sun colour",
    "Directional Light SpecColor0": "sun highlight",
    "Directional Light Hemi Color Up": "ambient colour from above",
    "Directional Light Hemi Color Down": "ambient colour from below",
}
_QUARTER_HOURS = np.arange(97) / 4
_RECORD = Showing("unknown", "it changes which values the whole group supplies, so ask `value_at` for each field")
_TWICE = Showing("unknown", "the group stores this field again further on, and which of the two counts is not known")

Key = tuple[str, str, int, int]  # a group, a field, a value ID, and how many later fields have the same three


class Line(NamedTuple):
    """One field at one value ID."""

    type: int
    slot: str
    axis: tuple[float, float]
    times: np.ndarray
    values: np.ndarray

    @property
    def is_float(self) -> bool:
        return "f" in TYPES[self.type].component

    @property
    def hours(self) -> list[float]:
        """The clock hours of its keys; none for a constant."""
        offset, period = self.axis
        times = self.times[np.isfinite(self.times)].tolist() if len(self.times) > 1 else []
        return [round((time + offset) % period if period else time + offset, 4) for time in times]


def draw_parameter_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    lines = _lines(old, path), _lines(new, path)
    yield from _value_edits(*lines, path, new.name)
    if any(line.type == STRING for side in lines for line in side.values()):
        yield from _text_edits(old, new, path)
    yield from _group_edits(old, new, path)
    before, after = (game.gparam_files(path) for game in (old, new))
    header = [Cell(word, before[word].item(), after[word].item()) for word in ("version", "axis_offset", "axis_period")]
    if cells := tuple(cell for cell in header if differs(cell.old, cell.new)):
        yield Edit(KIND, path, cells=cells, name="header")


def is_colour(field: str, components: int) -> bool:
    """Whether a field's first three components are red, green and blue, going by its key."""
    return "Color" in field and components >= 3


def _value_edits(before: dict[Key, Line], after: dict[Key, Line], path: str, game: str) -> Iterator[Edit]:
    before, after = ({key: line for key, line in side.items() if line.type != STRING} for side in (before, after))
    pairs = {key: pair for key in before | after if not _is_stored_alike(*(pair := (before.get(key), after.get(key))))}
    if not pairs:
        return
    changed = [line for pair in pairs.values() for line in pair if line]
    hours = np.union1d(_QUARTER_HOURS, [hour for line in changed for hour in line.hours])
    days = iter(_over_the_day(changed, hours, game))
    for (group, field, value_id, later), pair in pairs.items():
        lines = [line for line in pair if line]
        components = max(TYPES[line.type].components for line in lines)
        sides = [next(days)[:, :components] if line else np.full((len(hours), components), np.nan) for line in pair]
        day = Day(hours, *sides)
        cells = tuple(
            Cell(field, _value(pair[0], day.old[at]), _value(pair[1], day.new[at]), hour)
            for at, hour in _changed_hours(lines, day)
        )
        if cells:
            change = "changed" if all(pair) else "added" if pair[1] else "removed"
            size, name = _size(field, lines[-1], day), COMMON_NAMES.get(field, "")
            yield Edit(KIND, path, change, cells, size, group, name, value_id, day, _TWICE if later else None)


def _lines(game: Game, path: str) -> dict[Key, Line]:
    labels, keys = game.gparam_timelines(path)
    names = list(zip(labels.group.tolist(), labels.field.tolist(), labels.value_id.tolist(), strict=True))
    later, ends, lines = Counter(names), keys.counts.cumsum().tolist(), {}
    axes = zip(keys.offset.tolist(), keys.period.tolist(), strict=True)
    for name, code, slot, axis, start, end in zip(
        names, labels.type.tolist(), keys.slot.tolist(), axes, [0, *ends], ends, strict=False
    ):
        later[name] -= 1
        group, field, value_id = name
        lines[group, field, value_id, later[name]] = Line(
            code, slot, axis, keys.times[start:end], keys.values[start:end]
        )
    return lines


def _over_the_day(lines: list[Line], hours: np.ndarray, game: str) -> np.ndarray:
    """By line, hour and component."""
    _, slot, axes, times, values = zip(*lines, strict=True)
    counts, (offset, period) = np.array(list(map(len, times))), np.array(axes, np.float32).T
    keys = np.concatenate(times), np.concatenate(values), counts, offset, period, np.array(slot)
    return time_of_day.evaluate(time_of_day.Timelines(*keys, np.ones(len(lines), bool)), hours, game).values


def _is_stored_alike(old: Line | None, new: Line | None) -> bool:
    if not old or not new or old.axis != new.axis or len(old.times) != len(new.times):
        return False
    if old.times.tobytes() == new.times.tobytes() and old.values.tobytes() == new.values.tobytes():
        return True
    return new.is_float and not differs(old.values, new.values).any() and not differs(old.times, new.times).any()


def _changed_hours(lines: list[Line], day: Day) -> list[tuple[int, float | None]]:
    """The keys at which the value differs, as places in the day and clock hours."""
    moved = np.asarray((differs(day.old, day.new) if lines[-1].is_float else day.old != day.new).any(axis=1))
    keyed = np.isin(day.hours, [hour for line in lines for hour in line.hours])
    if not keyed.any():
        return [(0, None)] * bool(moved[0])
    places = np.flatnonzero(moved & keyed).tolist()
    if not places and moved.any():  # a key was moved or dropped, and only the blend differs
        places = [int(np.nan_to_num(np.abs(day.new - day.old)).max(axis=1).argmax())]
    return [(place, float(day.hours[place])) for place in places]


@np.errstate(all="ignore")
def _size(field: str, line: Line, day: Day) -> float:
    """The largest change of the day, as a share of the largest value; for a direction, of half a turn."""
    if not np.isfinite([day.old, day.new]).all():
        return 1
    if line.slot == "angle":
        chord = np.linalg.norm(slots.direction(day.old) - slots.direction(day.new), axis=1).max()
        return float(2 * np.arcsin(min(1, chord / 2)) / np.pi)
    scale = np.abs([day.old, day.new]).max(axis=(0, 1))
    if is_colour(field, len(scale)):
        scale[:3] = scale[:3].max()
    return float(min(1, np.nan_to_num(np.abs(day.new - day.old) / scale).max()))


def _value(line: Line | None, components: np.ndarray) -> Any:
    if line is None:
        return None
    typed = shortest if line.is_float else bool if line.type == BOOLEAN else int
    numbers = tuple(map(typed, components[: TYPES[line.type].components].tolist()))
    return numbers if len(numbers) > 1 else numbers[0]


def _text_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    before, after = _texts(old, path), _texts(new, path)
    for key in before | after:
        if before.get(key) != after.get(key):
            change = "added" if key not in before else "removed" if key not in after else "changed"
            cell = Cell(key[1], before.get(key), after.get(key))
            yield Edit(KIND, path, change, (cell,), group=key[0], value_id=int(key[2]))


def _texts(game: Game, path: str) -> dict[Any, str]:
    values = game.gparams(path)
    return values[values.type == STRING].groupby(["group", "field", "value_id"]).value.agg(", ".join).to_dict()


def _group_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    """Changes to the extra records, which decide what the loader makes of the stored values."""
    before, after = _records(old, path), _records(new, path)
    empty = {"fields that it lacks": "left to lower banks"}
    for group in before | after:
        was, now = before.get(group, empty), after.get(group, empty)
        if cells := tuple(Cell(name, was[name], now[name]) for name in was if now.get(name, was[name]) != was[name]):
            yield Edit(KIND, path, cells=cells, group=group, name="extra record", showing=_RECORD)


def _records(game: Game, path: str) -> dict[str, dict[str, Any]]:
    groups = game.gparam_groups(path)
    columns = (groups[name].tolist() for name in ("group", "field_count", "extra_ids", "rows_inactive", "force_id_0"))
    return {
        group: {
            "fields that it lacks": "left to lower banks" if inactive else "reset to their reference values",
            "listed value IDs": tuple(sorted(ids)),
            "value ID 0 serves every ID": bool(forced),
        }
        for group, count, ids, inactive, forced in zip(*columns, strict=True)
        if count
    }
