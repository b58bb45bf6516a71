"""A frame's events, bindings, resources, programs and passes as tables. An empty cell was not recorded."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.errors import FormatError, UsageError, naming
from workbench.frames import schema
from workbench.frames.recording import UNNAMED, Recording, is_bound, register
from workbench.frames.schema import Record

if TYPE_CHECKING:
    import pandas as pd

TEXT, WHOLE, FLAG, OTHER = (str,), (int,), (bool,), (list,)


class Tables(Recording):
    @property
    def events(self) -> pd.DataFrame:
        """One row per event in execution order, labelled by its number, which is also the column `event`.

        `program` is the pixel or compute program's name, else the vertex program's. `targets` holds the formats of
        the colour targets; `width` and `height` are the first target's, or the depth target's. The blend columns are
        the first target's too. The rest is named as in docs/frame-folder.md.
        """
        self._all_events()
        return self._event_table()

    @remembered
    @collector_paused()
    def _event_table(self) -> pd.DataFrame:
        names, aliases, states, resources = self._event_names(), self._naming().names, self._states(), self._resources()
        colour, depth = self._bound("target"), self._bound("depth")
        rows = []
        for event in self._events().values():
            key = event["event"]
            targets, depths = ([b for b in bound.get(key, ()) if is_bound(b)] for bound in (colour, depth))
            vertex = event.get("programs", {}).get("vs")
            row = {name: event[name] for name in schema.EVENT if name in event}
            row |= {name: value for name, value in states.get(key, {}).items() if name in schema.STATE}
            row |= {"program": names[key], "vertex_program": aliases[vertex][0] if vertex else ""}
            with naming(self._folder.where("events.json")):
                for name, count in {"groups": 3, "viewport": 4, "value": None}.items():
                    if name in row:
                        schema.check_numbers(row[name], f"an event's {name!r}", count)
                        row[name] = tuple(row[name])
            if key in colour:
                row["targets"] = tuple(_view(target, resources).get("format") for target in targets)
            if key in depth:
                row["depth_format"] = _view(depths[0], resources).get("format") if depths else ""
            if targets or depths:
                first = _view((targets or depths)[0], resources)
                row |= {name: first[name] for name in (*schema.BLEND, "width", "height") if name in first}
            rows.append(row)
        columns = {"event": WHOLE, "kind": TEXT, "program": TEXT, "vertex_program": TEXT}
        columns |= {"targets": OTHER, "depth_format": TEXT, "width": WHOLE, "height": WHOLE}  # type: ignore[dict-item]
        simple = {name: kind for name, kind in schema.EVENT.items() if kind != (dict,)}
        table = self._table(rows, {**columns, **simple, **schema.BLEND, **schema.STATE})
        return table.set_axis(table["event"].to_numpy())

    def find(self, program: str) -> pd.DataFrame:
        """The rows of `events` for a program. Empty only if the frame shows that it did not run; see `has`."""
        return self._event_table().loc[[event["event"] for event in self._matching(program)]]

    @property
    def bindings(self) -> pd.DataFrame:
        """One row per binding, with its event's program and the description of its resource.

        `register` is b8, t25, u0, s0, o0 (a target), depth, vb0, ib, source or destination. `width`, `height` and
        `depth` are those of the view's first mip. `before` and `after` say whether the contents were recorded.
        """
        self._all_events()
        self._note_gap()
        return self._bindings()

    @remembered
    def _note_gap(self) -> None:
        if gap := self._gap():
            self._incomplete(gap)

    @remembered
    @collector_paused()
    def _bindings(self) -> pd.DataFrame:
        import numpy as np
        import pandas as pd

        names, resources = self._event_names(), self._resources()
        roles = {role: self._bound(role) for role in schema.REGISTERS}
        rows: list[Record] = []
        # Equal bindings are one object, which is described once: for each program, if its name comes from that.
        described_at: dict[tuple[str, int, str | None], int] = {}
        positions, counts = list[int](), list[int]()
        for key, event in self._events().items():
            programs, before = event.get("programs", {}), len(positions)
            for role, bound in roles.items():
                for binding in bound.get(key, ()):
                    identity = role, id(binding), None if "name" in binding else programs.get(binding.get("stage"))
                    if (position := described_at.get(identity)) is None:
                        position = described_at[identity] = len(rows)
                        rows.append(self._described(event, role, binding, resources))
                    positions.append(position)
            counts.append(len(positions) - before)
        if not rows:
            raise self._unrecorded("any binding")
        first = {"stage": TEXT, "role": TEXT, "slot": WHOLE, "register": TEXT}
        described = {"name": TEXT, "bound": FLAG, "resource": TEXT, "resource_name": TEXT, **schema.RESOURCE}
        described["buffer_size"] = WHOLE
        distinct = self._table(rows, {**first, **described, **schema.BINDING, "before": FLAG, "after": FLAG})
        del rows, described_at
        labels = ({"event": key, "program": name} for key, name in names.items())
        events = self._table(labels, {"event": WHOLE, "program": TEXT})
        taken = np.array(positions)
        columns = {name: events[name].array.repeat(counts) for name in events}
        return pd.DataFrame(columns | {name: distinct[name].array.take(taken) for name in distinct}, copy=False)

    def _described(self, event: Record, role: str, binding: Record, resources: dict[str, Record]) -> Record:
        return _view(binding, resources) | {
            "role": role,
            "register": register(role, binding),
            "name": self._binding_name(event, role, binding),
            "bound": is_bound(binding),
            "before": "before" in binding,
            "after": "after" in binding,
        }

    def bound(self, program: str | int, role: str | None = None) -> pd.DataFrame:
        """The rows of `bindings` that hold something, for a program or one event.

        Raises MissingInput unless each of those events recorded its bindings of that role, or of every role.
        """
        events = self.ids(program) if isinstance(program, str) else [self._event(program)["event"]]
        if role not in (None, *schema.REGISTERS):
            raise UsageError(f"unknown role {role!r}: choose from {', '.join(schema.REGISTERS)}")
        for key in events:
            possible = schema.ROLES_OF[self._event(key)["kind"]]
            for wanted in possible:
                if role in (None, wanted) and key not in self._bound(wanted):
                    raise self._unrecorded(f"the {wanted} bindings of {program}")
        table = self._bindings()
        return table[table["event"].isin(events) & table["bound"] & (table["role"] == role if role else True)]

    @property
    @remembered
    def resources(self) -> pd.DataFrame:
        """One row per texture or buffer that an event uses."""
        self._all_events()
        self._note_gap()
        rows = [_with_defaults(resource) | {"resource": key} for key, resource in self._resources().items()]
        return self._table(rows, {"resource": TEXT, **schema.RESOURCE})

    @property
    @remembered
    def programs(self) -> pd.DataFrame:
        """One row per program. `bytecode` is its SHA-256; `named_by` is "debug name", "bundle" or ""."""
        names, uses = self._naming().names, dict.fromkeys(self._programs(), 0)
        for event in self._all_events():
            for key in event.get("programs", {}).values():
                uses[key] += 1
        rows = []
        for key, program in self._programs().items():
            named_by = "debug name" if program.get("name") else "" if names[key][0].startswith(UNNAMED) else "bundle"
            rows.append({"named_by": named_by} | program | {"id": key, "name": names[key][0], "events": uses[key]})
        return self._table(
            rows, dict.fromkeys(["id", "stage", "name", "named_by", "bytecode"], TEXT) | {"events": WHOLE}
        )

    @property
    @remembered
    def passes(self) -> pd.DataFrame:
        """One row per run of consecutive events of one kind and program, with the targets of its first event."""
        names, rows = self._event_names(), []
        for (kind, program), run in groupby(self._all_events(), lambda event: (event["kind"], names[event["event"]])):
            keys = [event["event"] for event in run]
            rows.append({"kind": kind, "program": program, "start": keys[0], "end": keys[-1], "events": len(keys)})
        table = self._table(rows, {"kind": TEXT, "program": TEXT, "start": WHOLE, "end": WHOLE, "events": WHOLE})
        return table.join(self.events[["targets", "depth_format", "width", "height"]], on="start")

    def _table(self, rows: Iterable[Record], columns: schema.Shape) -> pd.DataFrame:
        """Whole numbers and flags take pandas' nullable types only in columns that have a gap."""
        import pandas as pd

        rows, table = list(rows), {}
        for name, kind in columns.items():
            values = [row.get(name) for row in rows]
            plain, nullable = {TEXT: ("str", "str"), WHOLE: ("int64", "Int64"), FLAG: ("bool", "boolean")}.get(
                kind,  # type: ignore[arg-type]
                ("object", "object"),
            )
            try:
                table[name] = pd.Series(values, dtype=nullable if any(value is None for value in values) else plain)
            except (OverflowError, TypeError, ValueError):
                raise FormatError(f"{self._folder.where('')}: a value of {name!r} is out of range") from None
        return pd.DataFrame(table)


def _with_defaults(resource: Record) -> Record:
    if resource.get("kind") != "texture":
        return resource
    return {"height": 1, "depth": 1, "mips": 1, "layers": 1, "samples": 1} | resource


def _view(binding: Record, resources: dict[str, Record]) -> Record:
    """A binding over its resource's description."""
    resource = _with_defaults(resources.get(binding.get("resource", ""), {}))
    own = {name: value for name, value in binding.items() if name in schema.BINDING}
    view = {name: resource[name] for name in schema.RESOURCE if name in resource} | {
        "resource_name": resource.get("name")
    }
    if resource.get("kind") == "texture":
        mip, layer = binding.get("mip", 0), binding.get("layer", 0)
        view |= {axis: max(1, resource[axis] >> max(mip, 0)) for axis in ("width", "height", "depth")}
        view |= {"mip": mip, "mips": resource["mips"] - mip, "layer": layer, "layers": resource["layers"] - layer}
    return view | {"buffer_size": resource.get("size")} | own
