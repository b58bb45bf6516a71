"""Constants by name, through each program's reflection."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UsageError, naming
from workbench.frames import schema
from workbench.frames.misses import Absent, instead, nearest, or_override
from workbench.frames.recording import is_bound, place
from workbench.frames.schema import Record
from workbench.frames.views import OTHER, TEXT, WHOLE, Tables

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from workbench.formats.constant_layout import Leaf


class Constant(NamedTuple):
    """`values[i]` is what event `events[i]` had, in the stored type."""

    events: np.ndarray
    values: np.ndarray


class Constants(Tables):
    """A constant's name may be dotted and indexed: `FC_TimeOfDay`, `cbLight.sets.colour`, `sets[3].colour`.

    A matrix comes as `[row, column]`, the way HLSL indexes it, however it is stored; `layout` says how it is.
    """

    @collector_paused()
    def constant(self, name: str, program: str | None = None, *, stage: str | None = None) -> Constant:
        """One constant at every event that has it bound, or at those of one program."""
        events = list(map(self._event, self.ids(program))) if program else self._matching(None)
        return self._constant(name, events, stage, program or "any program")

    def value(self, event: int, name: str, *, stage: str | None = None) -> Any:
        """One constant at one event: a numpy scalar or array."""
        return self._constant(name, [self._event(event)], stage, f"event {event}").values[0]

    def constants(self, program: str | int | None = None, block: str | None = None) -> pd.DataFrame:
        """One row per event, stage and constant, for a program, one event or the whole frame.

        `value` is a number or an array. An array that is bound only in part is cut short.
        """
        names, recorded, rows = self._event_names(), self._bound("cb"), []
        for event, stage, declared, leaves in self._blocks(program, block):
            if (digest := self._block_blob(event, recorded, stage, place(declared), declared["name"])) is None:
                continue
            data = self._folder.blob(digest)
            with naming(self._folder.where("programs.json")):
                held = [(leaf, part.read(data)[()]) for leaf in leaves if (part := leaf.within(len(data)))]
            rows += [
                {"event": event, "program": names[event], "stage": stage, "block": declared["name"]}
                | {"slot": declared["slot"], "name": leaf.path, "offset": leaf.offset, "value": value}
                for leaf, value in held
            ]
        if not rows:
            raise self._no_block(block, program)
        where = {"event": WHOLE, "program": TEXT, "stage": TEXT, "block": TEXT, "slot": WHOLE}
        return self._table(rows, {**where, "name": TEXT, "offset": WHOLE, "value": OTHER})

    def layout(self, program: str | int | None = None, block: str | None = None) -> pd.DataFrame:
        """One row per constant that the programs declare, with its offset, type, shape and byte strides."""
        names = self._event_names()
        found = dict.fromkeys(
            (names[event], stage, declared["name"], declared["slot"], declared.get("size"), *leaf)
            for event, stage, declared, leaves in self._blocks(program, block)
            for leaf in leaves
        )
        if not found:
            raise self._no_block(block, program)
        columns: schema.Shape = {
            **{"program": TEXT, "stage": TEXT, "block": TEXT, "slot": WHOLE, "block_size": WHOLE},
            **{"name": TEXT, "offset": WHOLE, "type": TEXT, "shape": OTHER, "strides": OTHER},
        }
        return self._table((dict(zip(columns, row, strict=True)) for row in found), columns)

    def _blocks(self, program: str | int | None, block: str | None) -> Iterator[tuple[int, str, Record, list[Leaf]]]:
        from workbench.formats.constant_layout import leaves

        events = self._matching(program) if program is None or isinstance(program, str) else [self._event(program)]
        declared: dict[str, list[tuple[Record, list[Leaf]]]] = {}
        for event in events:
            for stage, key in event.get("programs", {}).items():
                if key not in declared:
                    blocks = (self._reflection(key) or {}).get("blocks", ())
                    declared[key] = [(b, list(leaves(b["fields"]))) for b in blocks if block in (None, b["name"])]
                for found, inside in declared[key]:
                    yield event["event"], stage, found, inside

    def _constant(self, name: str, events: list[Record], stage: str | None, whose: str) -> Constant:
        import numpy as np

        recorded, stages = self._bound("cb"), (stage,) if stage else schema.STAGES
        located: dict[str, tuple[tuple[int, int], Leaf] | None] = {}
        distinct: dict[tuple[str, Leaf], int] = {}
        keys, picks = [], []
        for event in events:
            programs = event.get("programs", ())
            for candidate in stages:
                if candidate not in programs:
                    continue
                if (key := programs[candidate]) not in located:
                    located[key] = self._locate(key, name)
                if (found := located[key]) and (
                    digest := self._block_blob(event["event"], recorded, candidate, found[0], name)
                ):
                    keys.append(event["event"])
                    picks.append(distinct.setdefault((digest, found[1]), len(distinct)))
                    break
        if not keys:
            raise self._undeclared(name, whose, self._constant_names(events))
        ends = {leaf: leaf.end for leaf in {leaf for _, leaf in distinct}}
        if len(kinds := {(leaf.dtype, leaf.shape) for leaf in ends}) > 1:
            raise UsageError(f"{name} differs between programs, {sorted(kinds)}: name a program, a block or an index")
        values = []
        for digest, leaf in distinct:
            data = self._folder.blob(digest)
            if ends[leaf] > len(data):
                raise MissingInput(
                    f"frame {self.name} binds {len(data)} bytes where {name} ends at {ends[leaf]}: "
                    "ask for one element, or use `buffer`",
                    "frames",
                )
            values.append(leaf.read(data))
        return Constant(np.array(keys), np.array(values)[picks])

    def _locate(self, program: str, name: str) -> tuple[tuple[int, int], Leaf] | None:
        from workbench.formats.constant_layout import locate

        blocks = (self._reflection(program) or {}).get("blocks", ())
        by_name = ([(b, leaf) for b in blocks if (leaf := locate(b, one))] for one in self.spellings(name))
        found = next(filter(None, by_name), [])
        if len(found) > 1:
            raise UsageError(f"{name} is in {found[0][0]['name']} and in {found[1][0]['name']}: write BLOCK.{name}")
        return (place(found[0][0]), found[0][1]) if found else None

    def _block_blob(
        self, event: int, recorded: dict[int, list[Record]], stage: str, at: tuple[int, int], what: str
    ) -> str | None:
        """The blob that holds a block's bytes, or None where the block is unbound."""
        for binding in recorded.get(event, ()):
            if binding.get("stage") == stage and place(binding) == at:
                if "before" in binding or not is_bound(binding):
                    return binding.get("before")
                break
        else:
            if event in recorded:
                return None
        raise self._unrecorded(f"the constants of event {event}, where {what} is")

    def _constant_names(self, events: list[Record]) -> set[str]:
        """The last part of the name of each constant that these events' programs declare."""
        programs = {key for event in events for key in event.get("programs", {}).values()}
        return {name for key in programs for name in self._declared_names(key)}

    @remembered
    def _declared_names(self, program: str) -> set[str]:
        from workbench.formats.constant_layout import leaves

        blocks = (self._reflection(program) or {}).get("blocks", ())
        return {leaf.path.rpartition(".")[2] for block in blocks for leaf in leaves(block["fields"])}

    def _no_block(self, block: str | None, program: str | int | None) -> Absent:
        if isinstance(program, str):
            self.ids(program)  # if the program itself is missing, say that
        names = {declared["name"] for _, _, declared, _ in self._blocks(program, None)}
        return self._undeclared(block or "constants", str(program or "any program"), names)

    def _undeclared(self, name: str, whose: str, declared: set[str]) -> Absent:
        wanted = self.spellings(name)
        near = nearest(wanted, declared.difference(wanted))
        remedy = "capture a scene that uses it, and export its programs with their bytecode or reflection"
        miss = f"frame {self.name} has no {' or '.join(wanted)} bound for {whose}{instead(near)}"
        return Absent(f"{miss}: {remedy}{or_override(name)}", near=near)
