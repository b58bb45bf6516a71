"""A frame's events, programs and resources as checked plain records. The views are built on this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.claims.facts import Override, Population, Refusal
from workbench.errors import FormatError, MissingInput, UsageError, naming
from workbench.frames import schema
from workbench.frames.folder import FrameFolder, Manifest
from workbench.frames.misses import Absent, instead, nearest, or_override
from workbench.frames.roles import ROLES, Overrides
from workbench.frames.schema import Record

# Given a game, the name (or names) of each of its programs by the SHA-256 of the bytecode. May raise MissingInput.
Namer = Callable[[str], Mapping[str, str | Sequence[str]]]
UNNAMED = "unnamed:"
K = TypeVar("K")
V = TypeVar("V")


class Naming(NamedTuple):
    names: dict[str, tuple[str, ...]]  # by program id
    exhaustive: bool  # whether a program that is still unnamed is known to be in no bundle
    coverage: list[Population | Refusal]  # how complete the bundles are that say so


class _Shared(dict[K, V]):
    """A private table, which `remembered` hands on as it is. A copy for each call would take seconds."""


class Recording:
    """In a program pattern `*` stands for any run of characters and `?` for one; case is ignored.

    `|` parts alternatives. For the pattern of a role (docs/roles.md), a manifest may give other names.
    """

    def __init__(self, folder: Path, name: str, namer: Namer | None = None, roles: Overrides | None = None) -> None:
        self.name = name
        self._folder, self._namer, self._overrides = FrameFolder(folder, name), namer, roles or {}

    @property
    def manifest(self) -> Manifest:
        return self._folder.manifest

    @property
    def game(self) -> str:
        return self.manifest.game

    def has(self, program: str) -> bool:
        """Whether a program ran. Where the frame cannot show that it did not, this raises MissingInput."""
        return bool(self._matching(program))

    def ids(self, program: str) -> list[int]:
        """The events of a program, in order. Raises MissingInput if there is none."""
        if found := self._matching(program):
            return [event["event"] for event in found]
        raise self.absent(program, "capture a scene that runs it")

    def known(self, program: str) -> list[int]:
        """The events that are known to run a program. An empty list proves no absence: `has` does."""
        wanted = [matcher(name, any_case=True) for name in self.spellings(program)]
        chosen = {key for key, names in self._naming().names.items() if any(w(n) for w in wanted for n in names)}
        return [key for key, event in self._events().items() if main_program(event) in chosen]

    def spellings(self, pattern: str) -> list[str]:
        """The alternatives of a pattern, or the manifest's names if it overrides that role, which marks the result."""
        role = ROLES.get(pattern)
        if role and self._overrides and (names := self._overrides.get(self.game, {}).get(role.name)):
            evidence.record(Override(role.name, " or ".join(names)))
            return list(names)
        return [name for one in pattern.split("|") for name in self.spellings(one)] if "|" in pattern else [pattern]

    def near(self, program: str) -> list[str]:
        """The names of the programs that ran that are most like a pattern."""
        return nearest(self.spellings(program), self._program_names())

    @remembered
    def _program_names(self) -> set[str]:
        names, ran = self._naming().names, set(map(main_program, self._events().values()))
        return {name for key in ran if key for name in names[key] if not name.startswith(UNNAMED)}

    def absent(self, program: str, remedy: str, need: str = "frames") -> Absent:
        """The error to raise for a program that was not found. It names the near ones, and then the remedy."""
        near, wanted = self.near(program), " or ".join(self.spellings(program))
        miss = f"frame {self.name} has no program like {wanted}{instead(near)}"
        return Absent(f"{miss}: {remedy}{or_override(program)}", need, near)

    def first(self, program: str) -> int:
        return self.ids(program)[0]

    def last(self, program: str) -> int:
        return self.ids(program)[-1]

    def bytecode(self, event: int, stage: str | None = None) -> bytes:
        program = self._programs()[self._program_id(event, stage)]
        if "bytecode" not in program or self.manifest.slim:
            raise self._unrecorded(f"the bytecode of event {event}")
        return self._folder.blob(program["bytecode"])

    def _matching(self, program: str | None) -> list[Record]:
        """What a filtered frame did record stands, so this is no gap in the evidence. Finding nothing there raises."""
        events = self._events()
        if program is None:
            return list(events.values())
        _, exhaustive, coverage = self._naming()
        found = [events[key] for key in self.known(program)]
        if not found and self.manifest.filtered:
            raise self.absent(program, "it did not record all events, so export the capture without filters")
        if not found and not exhaustive:
            remedy = "it has unnamed programs, which only the shader bundles of its own build can name"
            raise self.absent(program, remedy, "shaders")
        if not found:
            evidence.record_all(coverage)
        return found

    def _all_events(self) -> list[Record]:
        """The events, for a question about the whole frame. A filtered frame is marked as incomplete evidence."""
        events = list(self._events().values())
        if self.manifest.filtered:
            self._incomplete("some events")
        return events

    def _incomplete(self, what: str) -> None:
        reason = f"frame {self.name} leaves out {what}: export the capture without filters"
        evidence.record(Refusal(self.game, f"frame:{self.name}", reason))

    def _gap(self) -> str:
        """The first event that does not say which resources it reads and writes, in words; "" if there is none."""
        bound = {role: self._bound(role) for role in ("srv", "source", *schema.WRITTEN)}
        for key, event in self._events().items():
            for role in schema.ROLES_OF[event["kind"]]:
                if role in bound and key not in bound[role]:
                    return f"the {role} bindings of event {key}"
        return ""

    def _event(self, event: int) -> Record:
        if (found := self._events().get(event)) is None:
            raise UsageError(f"frame {self.name} has no event {event!r}")
        return found

    @remembered
    def _events(self) -> dict[int, Record]:
        _ = self.manifest
        events, known = self._folder.json("events.json"), self._programs()
        with naming(self._folder.where("events.json")):
            schema.check(events, schema.EVENT, "event", ["event", "kind"])
            for kind in {event["kind"] for event in events}:
                schema.check_choice(kind, schema.KINDS, "an event's kind")
            if any(earlier["event"] >= later["event"] for earlier, later in pairwise(events)):
                raise FormatError("expected the events' numbers to rise")
            used = [event["programs"] for event in events if "programs" in event]
            schema.check(used, dict.fromkeys(schema.STAGES, (str,)), "event's programs")
            for stage in {stage for programs in used for stage in programs}:
                schema.check_choice(stage, schema.STAGES, "a stage")
            _check_known((key for programs in used for key in programs.values()), known, "program")
        return _Shared({event["event"]: event for event in events})

    @remembered
    def _resources(self) -> dict[str, Record]:
        table = self._folder.json("resources.json")
        with naming(self._folder.where("resources.json")):
            return _Shared(schema.check_resources(table))

    @remembered
    def _programs(self) -> dict[str, Record]:
        table = self._folder.json("programs.json")
        with naming(self._folder.where("programs.json")):
            return _Shared(schema.check_table(table, schema.PROGRAM, "program", ["stage"]))

    @remembered
    def _bound(self, role: str) -> dict[int, list[Record]]:
        """Bindings of one role, for the events that record that role."""
        events, known = self._events(), self._resources()
        bound = {key: event["bindings"][role] for key, event in events.items() if role in event.get("bindings", ())}
        with naming(self._folder.where("events.json")):
            if not set(map(type, bound.values())) <= {list}:
                raise FormatError(f"expected each event's {role!r} bindings to be a list")
            bindings = list({id(binding): binding for listed in bound.values() for binding in listed}.values())
            schema.check(bindings, schema.BINDING, "binding")
            _check_known((binding.get("resource") for binding in bindings), known, "resource")
        # A root view's size is unknown, and its buffer's must not stand in for it. Other roles may share the record.
        if unsized := {id(b): b | {"size": None} for b in bindings if "offset" in b and "size" not in b}:
            bound = {key: [unsized.get(id(b), b) for b in listed] for key, listed in bound.items()}
        return _Shared(bound)

    @remembered
    def _states(self) -> dict[int, Record]:
        states = {key: event["state"] for key, event in self._events().items() if "state" in event}
        with naming(self._folder.where("events.json")):
            schema.check(list(states.values()), schema.STATE, "event's state")
        return _Shared(states)

    @remembered
    def _naming(self) -> Naming:
        """Names recorded in the folder come first; the game's bundles are read only if some program has none."""
        programs = self._programs()
        exhaustive = all(program.get("name") for program in programs.values())
        if not self.manifest.partly_named:
            exhaustive |= any(program.get("named_by") == "bundle" for program in programs.values())
        bundled: Mapping[str, str | Sequence[str]] = {}
        with evidence.recording(pass_on=False) as facts, suppress(MissingInput, FormatError):
            if self._namer and not exhaustive:
                bundled = self._namer(self.game)
        # A match stands whether or not every bundle is here. Only an absence depends on that.
        coverage = [fact for fact in facts if isinstance(fact, Population | Refusal)]
        evidence.record_all(fact for fact in facts if fact not in coverage)
        names = {}
        for key, program in programs.items():
            found = program.get("name") or bundled.get(program.get("bytecode", "")) or UNNAMED + key[:16]
            names[key] = (*([found] if isinstance(found, str) else found), *map(str, program.get("aliases", ())))
        # Bundles of another build match nothing, and so rule nothing out.
        exhaustive |= any(program.get("bytecode") in bundled for program in programs.values())
        return Naming(names, exhaustive, coverage if any(n[0].startswith(UNNAMED) for n in names.values()) else [])

    def _event_names(self) -> dict[int, str]:
        names = self._naming().names
        return {
            key: names[program][0] if (program := main_program(event)) else "" for key, event in self._events().items()
        }

    def _program_id(self, event: int, stage: str | None) -> str:
        record = self._event(event)
        key = record.get("programs", {}).get(stage) if stage else main_program(record)
        if key is None:
            raise self._unrecorded(f"a {stage + ' ' if stage else ''}program at event {event}")
        return key

    @remembered
    def _reflection(self, key: str) -> Record | None:
        """As the folder gives it, else from Direct3D bytecode; None if there is neither.

        RenderDoc 1.30 to 1.36 reports DXIL's unsigned constants as signed, so there the bytecode comes first.
        """
        from workbench.formats import dxbc

        program, about = self._programs()[key], self.manifest
        reflection = program.get("reflection")
        is_doubtful = about.api == "D3D12" and about.tool.startswith("RenderDoc")
        has_code = "bytecode" in program and not about.slim
        code = self._folder.blob(program["bytecode"]) if has_code and (reflection is None or is_doubtful) else b""
        with naming(f"{self._folder.where('programs.json')}: program {key[:16]}"):
            if code.startswith(dxbc.MAGIC):
                with suppress(*([] if reflection is None else [FormatError])):
                    reflection = dxbc.reflect(code) or reflection
            return None if reflection is None else _Shared(schema.check_reflection(reflection))

    def _binding_name(self, event: Record, role: str, binding: Record) -> str:
        """The name recorded with a binding, else the one that its program declares for that slot."""
        key = event.get("programs", {}).get(binding.get("stage"))
        if "name" in binding or key is None:
            return binding.get("name", "")
        reflection = self._reflection(key) or {"blocks": []}
        for declared in reflection["blocks"] if role == "cb" else reflection.get("resources", ()):
            if declared.get("role", role) == role and place(declared) == place(binding):
                return declared["name"]
        return ""

    def _binding(self, event: int, binding: str, stage: str | None = None) -> tuple[str, Record]:
        """The role and record for a name or a register. Of several stages the pixel or compute one is taken."""
        record = self._event(event)
        roles = schema.ROLES_OF[record["kind"]]
        found = [
            (role, bound)
            for role in roles
            for bound in self._bound(role).get(event, ())
            if stage in (None, bound.get("stage"))
            and (binding == register(role, bound) or binding == self._binding_name(record, role, bound))
        ]
        if found:
            ranks = {name: rank for rank, name in enumerate(schema.STAGES)}
            role, bound = min(found, key=lambda pair: (ranks.get(pair[1].get("stage", ""), 0), place(pair[1])))
            if is_bound(bound):
                return role, bound
        elif unrecorded := [role for role in roles if event not in self._bound(role)]:
            raise self._unrecorded(f"the {', '.join(unrecorded)} bindings of event {event}, where {binding} may be")
        named = [self._binding_name(record, role, b) for role in roles for b in self._bound(role).get(event, ())]
        near = instead(nearest([binding], set(named) - {binding}))
        raise Unbound(f"event {event} of frame {self.name} has nothing bound as {binding}{near}", "frames")

    def _unrecorded(self, what: str, how: str = "with `export-frame`") -> MissingInput:
        if self.manifest.slim:
            return MissingInput(f"frame {self.name} is slim, and lacks {what}: this needs a full frame", "frames")
        return MissingInput(f"frame {self.name} did not record {what}: export the capture {how}", "frames")


class Unbound(MissingInput):
    """The frame recorded the event's bindings, and this is not one of them."""


def main_program(event: Record) -> str | None:
    programs = event.get("programs", ())
    for stage in schema.STAGES:
        if stage in programs:
            return programs[stage]
    return None


def register(role: str, binding: Record) -> str:
    return schema.REGISTERS[role].format(binding.get("slot", 0))


def place(record: Record) -> tuple[int, int]:
    return record.get("space", 0), record.get("slot", 0)


def is_bound(binding: Record) -> bool:
    return binding.get("resource", "") is not None


def _check_known(used: Iterable[str | None], known: Mapping[str, Record], what: str) -> None:
    if unknown := set(used) - known.keys() - {None}:
        raise FormatError(f"the {what} {min(map(str, unknown))[:80]!r} is not in {what}s.json")
