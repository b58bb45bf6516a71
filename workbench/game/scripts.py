"""Event scripts, as tables of instructions."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.errors import FormatError, UsageError, naming
from workbench.formats import binary
from workbench.formats.emevd import Script, read_script
from workbench.formats.emevd_signatures import SIGNATURES, Signature
from workbench.game.columns import texts
from workbench.game.damage import PartlyDamaged
from workbench.game.event_parameters import EventParameters, Start

if TYPE_CHECKING:
    import pandas as pd

MAX_CALLS = 500_000  # of one instruction, over all starts; the commonest in Elden Ring has 21,000
_SUFFIX = ".emevd.dcx"
_NEVER_LINKED = re.compile(r"m\d\d_\d\d_\d\d_\d\d")
_PLACE = {"script": "str", "event": "int64", "position": "int64"}
Row = dict[str, Any]


class Scripts(PartlyDamaged):
    """`script` is a name such as "common" or "m11_01_00_00", a pattern, or None for every script."""

    @remembered
    @collector_paused()
    def instructions(self, script: str | None = None) -> "pd.DataFrame":
        """One row per instruction: `script`, `event`, `position` in the event, `bank`, `index`, `arguments` (bytes)."""
        import pandas as pd

        scripts = self._scripts(script or "*")
        columns: Row = {"script": texts(list(scripts)).repeat([len(one.event) for one in scripts.values()])}
        for name in ("event", "position", "bank", "index"):
            columns[name] = np.concatenate([getattr(one, name) for one in scripts.values()])
        return pd.DataFrame(columns | {"arguments": [data for one in scripts.values() for data in one.arguments]})

    @remembered
    def calls(self, instruction: str, script: str | None = None) -> "pd.DataFrame":
        """One row for each place where an instruction, such as "2001:4" or "set_time", is written.

        The columns are `script`, `event`, `position`, the arguments by name, `parameterised` and `resolved`. An
        argument that is a parameter of its event has the value that every start of the event gives it. If the starts
        disagree or none is found, it is <NA> and `resolved` is False; `started_calls` then shows each start.
        """
        key, signature = self._signature(instruction)
        rows = [place | _agreed([values for _, values in starts]) for place, starts in self._sites(key, script)]
        return _call_table(rows, signature, {})

    @remembered
    def started_calls(self, instruction: str, script: str | None = None) -> "pd.DataFrame":
        """Like `calls`, but a parameterised call has a row for each start, from `caller_script` and `caller_event`."""
        key, signature = self._signature(instruction)
        rows = [
            place | values | {"caller_script": start.script, "caller_event": start.event}
            for place, starts in self._sites(key, script)
            for start, values in starts
        ]
        return _call_table(rows, signature, {"caller_script": "str", "caller_event": "Int64"})

    @remembered
    def event(self, script: str, event: int) -> "pd.DataFrame":
        """One event's instructions in order, with a `name` and a dict `decoded` where the instruction is known.

        Values are resolved as in `calls`, with None for <NA>. A label's number is its `index`.
        """
        table = self.instructions(script)
        table = table[table.event == event]
        if table.script.nunique() != 1:
            raise UsageError(f"expected one script {script} with an event {event}, found {table.script.nunique()}")
        name = table.script.iloc[0]
        one = self._scripts(script)[name]
        rows = np.flatnonzero(one.event == event).tolist()
        signatures = [SIGNATURES[self.name].get(f"{b}:{i}") for b, i in zip(table.bank, table["index"], strict=True)]
        values = [
            _agreed([values for _, values in self._decoded(name, one, row, signature, script)]) if signature else None
            for row, signature in zip(rows, signatures, strict=True)
        ]
        names = [signature.name if signature else "" for signature in signatures]
        return table.assign(name=names, decoded=values).reset_index(drop=True)

    @remembered
    def _scripts(self, script: str) -> dict[str, Script]:
        parsed = self.parse(_path(script), read_script)
        for path, one in parsed.items():
            if one.damage:
                self._note_damage(path, one.damage)
        return {_name(path): one for path, one in parsed.items()}

    @remembered
    def _event_parameters(self, script: str) -> EventParameters:
        sound = self._sound(
            _path(script), {_path(name): one.damage or one for name, one in self._scripts(script).items()}
        )
        return EventParameters(self.name, {_name(path): one for path, one in sound.items()})

    def _signature(self, instruction: str) -> tuple[str, Signature]:
        known = SIGNATURES[self.name]
        for key, signature in known.items():
            if instruction == key or (instruction == signature.name and signature.arguments):
                return key, signature
        choices = ", ".join(f"{key} {signature.name}" for key, signature in known.items() if signature.arguments)
        raise UsageError(f"{self.title}'s {instruction} is not decoded; `instructions` has its bytes. Known: {choices}")

    def _sites(self, key: str, script: str | None) -> Iterator[tuple[Row, list[tuple[Start, Row]]]]:
        asked, signature, calls = script or "*", SIGNATURES[self.name][key], 0
        scripts = self._scripts(asked)
        found = {_path(name): binary.attempt(_rows, one, key, signature) for name, one in scripts.items()}
        for path, rows in self._sound(_path(asked), found).items():
            name, one = _name(path), scripts[_name(path)]
            for row in rows:
                place = {"script": name, "event": one.event[row], "position": one.position[row]}
                starts = self._decoded(name, one, row, signature, asked)
                calls += len(starts)
                if calls > MAX_CALLS:
                    raise FormatError(f"{self.name}{path}: expected at most {MAX_CALLS} calls of {key}, found more")
                yield place | {"parameterised": row in one.bindings}, starts

    def _decoded(
        self, name: str, script: Script, row: int, signature: Signature, asked: str
    ) -> list[tuple[Start, Row]]:
        if script.damage:  # any argument might be a parameter
            raise FormatError(f"{self._where(_path(name))}: {script.damage}")
        if row in script.bindings:
            # Any script may start the events of a linked one, so all of them have to be read.
            starts = self._event_parameters(asked if _NEVER_LINKED.fullmatch(name) else "*").arguments(name, row)
        else:
            starts = [Start(tuple(script.arguments[row]))]
        with naming(f"{self.name}{_path(name)}: event {script.event[row]}"):
            return [(start, signature.decode(start.data)) for start in starts]


def _path(script: str) -> str:
    """The start of a map's name means all that start so. An area alone does not, since `m60` is a script."""
    more = "_*" if re.fullmatch(r"m\d\d(_\d\d){1,2}", script) else ""
    return f"/event/{script}{more}{_SUFFIX}"


def _name(path: str) -> str:
    return path.removeprefix("/event/").removesuffix(_SUFFIX)


def _rows(script: Script, key: str, signature: Signature) -> list[int]:
    """Where a script has an instruction. Raises if its arguments there cannot be decoded."""
    rows = script.find(*map(int, key.split(":")))
    if rows and script.damage:
        raise FormatError(str(script.damage))
    for row in rows:
        if len(script.arguments[row]) != signature.size:
            with naming(f"event {script.event[row]}"):
                signature.decode(script.arguments[row])
    return rows


def _agreed(starts: list[Row]) -> Row:
    return {name: value if all(other[name] == value for other in starts) else None for name, value in starts[0].items()}


def _call_table(rows: list[Row], signature: Signature, extra: dict[str, str]) -> "pd.DataFrame":
    import pandas as pd

    arguments = {argument.name: "Float32" if argument.code == "f" else "Int64" for argument in signature.arguments}
    types = _PLACE | arguments | extra | {"parameterised": "bool"}
    table = pd.DataFrame({name: pd.Series([row[name] for row in rows], dtype=kind) for name, kind in types.items()})
    return table.assign(resolved=table[list(arguments)].notna().all(axis=1))
