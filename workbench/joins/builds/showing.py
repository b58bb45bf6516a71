"""In which weathers an edit to a draw parameter shows, and which file hides it.

The banks are filled by `workbench.joins.bank_files` and loaded by `workbench.models.banks`, as for `value_at`. Once a
weather has settled every weight is 0 or 1, so an edit shows unless a higher bank holds its field.
"""

import contextlib
import functools
import re
from collections.abc import Iterable
from dataclasses import replace

from workbench.base.games import traits
from workbench.claims import evidence
from workbench.errors import FormatError, UsageError, WorkbenchError
from workbench.game import Game
from workbench.game.columns import bare_name
from workbench.joins import file_selection
from workbench.joins.bank_files import MAP, WEATHER_BASE, WEATHER_OUTDOOR, Bank, bank_files
from workbench.joins.builds.edits import Edit, Showing
from workbench.models.banks import ExtraRecord, Row, load_row

_MAP_FILE = re.compile(r"(?!m00_00)m\d\d_\d\d_0\d\d\d")
_OUTDOOR_FILE = re.compile(r"m00_00_\d{4}_weatheroutdoor")
_SELECTED = "the collision under the player selects this file and value ID, and no event or cutscene lies over it"
_ANY_WEATHER = "every row of WeatherParam counts, whether or not the map ever has that weather"

Field = tuple[str, str, int]  # a group, a field and a value ID
Banks = dict[int, Bank]


class Loader:
    """What the files of one game put in a bank."""

    def __init__(self, game: Game) -> None:
        self._game, self._file = game, functools.cache(self._read)

    def row(self, file: str, group: str, field: str, value_id: int) -> Row | None:
        """A stored row's value is the value ID that it is taken from."""
        groups, ids = self._file(file)
        if group not in groups:
            return None
        return load_row(ids.get((group, field), {}), value_id, groups[group])

    def hides(self, file: str, field: Field) -> bool | None:
        """None if the file is not here, or cannot be read."""
        try:
            row = self.row(file, *field)
        except WorkbenchError:
            return None
        return bool(row and row.active)

    def _read(self, file: str) -> tuple[dict[str, ExtraRecord | None], dict[tuple[str, str], dict[int, int]]]:
        stored = self._game.gparam_groups(file)
        names = "group", "field_count", "has_extra", "extra_ids", "rows_inactive", "force_id_0"
        columns = zip(*(stored[name].tolist() for name in names), strict=True)
        groups = {
            group: ExtraRecord(listed, bool(inactive), bool(forced)) if has_extra else None
            for group, count, has_extra, listed, inactive, forced in columns
            if count
        }
        values, ids = self._game.gparams(file), dict[tuple[str, str], dict[int, int]]()
        for group, field, value_id in zip(
            *(values[key].tolist() for key in ("group", "field", "value_id")), strict=True
        ):
            ids.setdefault((group, field), {})[value_id] = value_id
        return groups, ids


class Weathers:
    """The new game's banks in every weather, which decide what is seen of an edit."""

    def __init__(self, old: Game, new: Game) -> None:
        self._game, self._old, self._new = new, Loader(old), Loader(new)
        self._maps = list(filter(_MAP_FILE.fullmatch, self._present(file_selection.MAP_FILES)))
        self._map, self._plain = self._any_map()
        self._banks, self._redirects, self._no_weathers = dict[int, Banks](), dict[str, str](), ""
        if traits(new.name).has_weather:
            try:
                self._banks, self._redirects = self._banks_by_weather(), file_selection.references(new)
            except WorkbenchError as error:
                self._no_weathers = f"weathers cannot be told apart: {error}"
        self._under, self._above = functools.cache(self._under_higher_banks), functools.cache(self._files_above)

    def showing(self, edit: Edit) -> Showing:
        assert edit.value_id is not None
        file, field = edit.file, (edit.group, edit.cells[0].field, edit.value_id)
        rows = [loader.row(file, *field) for loader in (self._old, self._new)]
        if not any(row and row.origin == "file" and row.value == edit.value_id for row in rows):
            return Showing("no", f"the group's extra record leaves value ID {edit.value_id} unread")
        if _MAP_FILE.fullmatch(file):
            target = self._redirects.get(edit.map, edit.map)
            if target != edit.map and edit.map not in self._redirects.values():
                return Showing("no", f"the regulation sends {edit.map} to the files of {target}")
            return self._under(MAP, "", field)
        numbers = {bank.file: number for number, bank in self._plain.items() if number != MAP}
        numbers[file_selection.WEATHER_BASE] = WEATHER_BASE
        number = WEATHER_OUTDOOR if _OUTDOOR_FILE.fullmatch(file) else numbers.get(file)
        if number is None:
            return Showing("unknown", "no published rule says when the game loads this file")
        return self._under(number, file, field)

    def _under_higher_banks(self, number: int, file: str, field: Field) -> Showing:
        """`file` fills bank `number`; "" stands for any map's."""
        if not (states := self._above(number, file)):
            return Showing("unknown", self._no_weathers) if self._no_weathers else Showing("no", "no weather uses it")
        shown, hidden, lacking = list[int | None](), dict[str, list[int | None]](), dict[str, list[int | None]]()
        holds = functools.cache(lambda other: self._new.hides(other, field))
        for weather, above in states.items():
            if hider := next(filter(holds, above), None):
                hidden.setdefault(hider, []).append(weather)
            elif unread := next((other for other in above if holds(other) is None), None):
                lacking.setdefault(unread, []).append(weather)
            else:
                shown.append(weather)
        if shown or lacking:  # these apply in some places, or in weathers that are not known
            elsewhere = self._maps * (number < MAP)
            elsewhere += self._outdoor_files * bool(self._no_weathers)
            hidden |= {other: [] for other in elsewhere if holds(other)}
        if shown:
            answer = "partly" if hidden else "unknown" if lacking or self._no_weathers else "yes"
        else:
            answer = "unknown" if lacking else "no"
        return Showing(answer, self._no_weathers, _numbers(shown), _by_file(hidden), _by_file(lacking), self._assumed)

    def _files_above(self, number: int, file: str) -> dict[int | None, list[str]]:
        """For each weather that loads the file, those in the banks above it, the highest first."""
        return {
            weather: [bank.file for at, bank in reversed(banks.items()) if number < at != MAP and bank.weight]
            for weather, banks in dict[int | None, Banks](self._banks.items() or [(None, self._plain)]).items()
            if number <= MAP or _is_loaded(banks.get(number), file)
        }

    @functools.cached_property
    def _outdoor_files(self) -> list[str]:
        return self._present(file_selection.OUTDOOR_FILES)

    @functools.cached_property
    def _assumed(self) -> tuple[str, ...]:
        states = self._banks.values() or [self._plain]
        notes = [note for banks in states for at, bank in banks.items() if at != MAP for note in bank.assumed]
        return tuple(dict.fromkeys([_SELECTED, *notes, *[_ANY_WEATHER] * bool(self._banks)]))

    def _any_map(self) -> tuple[str, Banks]:
        """Every bank but the map's own is filled alike on all maps."""
        for stem in dict.fromkeys(name[:6] for name in self._maps):
            with contextlib.suppress(UsageError, FormatError):
                return stem, bank_files(self._game, stem)
        return "m00_00", bank_files(self._game, "m00_00")

    def _banks_by_weather(self) -> dict[int, Banks]:
        rows = self._game.param("WeatherParam")
        found: dict[int, Banks] = {}
        for _, alike in rows.groupby([rows.GparamId, rows.WetTime > 0]):
            found |= dict.fromkeys(alike.id.tolist(), bank_files(self._game, self._map, int(alike.id.iloc[0])))
        return dict(sorted(found.items()))

    def _present(self, pattern: str) -> list[str]:
        return list(map(bare_name, self._game.present(pattern)))


def with_showing(edits: list[Edit], old: Game, new: Game) -> list[Edit]:
    """The edits, with an answer for each that is to a draw parameter's value."""

    def is_open(edit: Edit) -> bool:
        return edit.value_id is not None and edit.showing is None

    if not any(map(is_open, edits)):
        return edits
    try:
        showing = Weathers(old, new).showing
    except WorkbenchError as error:
        unknown = Showing("unknown", f"the banks cannot be filled: {error}")
        return [replace(edit, showing=unknown) if is_open(edit) else edit for edit in edits]
    edits = [replace(edit, showing=showing(edit)) if is_open(edit) else edit for edit in edits]
    evidence.assume(*{note: None for edit in edits if edit.showing for note in edit.showing.assumed})
    return edits


def _is_loaded(bank: Bank | None, file: str) -> bool:
    return bool(bank and bank.file == file and bank.weight)


def _numbers(weathers: Iterable[int | None]) -> tuple[int, ...]:
    return tuple(weather for weather in weathers if weather is not None)


def _by_file(weathers: dict[str, list[int | None]]) -> dict[str, tuple[int, ...]]:
    return {file: _numbers(own) for file, own in weathers.items()}
