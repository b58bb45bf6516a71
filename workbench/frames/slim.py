"""Writes a slim frame: events, bindings, names, constants and fingerprints, small enough to send."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.base.bulk import collector_paused
from workbench.base.locations import move, refuse_game_folder, scratch_folder
from workbench.base.patterns import matcher
from workbench.errors import UsageError
from workbench.frames import anonymous, packing, roles, schema
from workbench.frames.folder import MANIFEST
from workbench.frames.recording import Recording, main_program
from workbench.frames.schema import Record

MAX_MESH_BYTES = 3 << 19
FULL_SCREEN_VERTICES = 6

_HASHES = ("bytecode", "fingerprint", "buffer_fingerprint", "before")
_INNER = {"blocks": schema.BLOCK, "resources": schema.DECLARED, "fields": schema.FIELD, "members": schema.FIELD}


class Written(NamedTuple):
    events: int
    unnamed_programs: int


@collector_paused()
def write_slim(
    frame: Recording, out: Path, names: Mapping[str, Sequence[str]] | None = None, *, all_names: bool = True
) -> Written:
    """Write a frame without its programs, textures, paths and free text.

    Parameters
    ----------
    frame
        The frame, as `open_frame` gives it.
    out
        A folder that is new or empty.
    names
        Names by the SHA-256 of the bytecode, for the programs that have none.
    all_names
        Whether `names` come from every bundle of the game.
    """
    refuse_game_folder(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not empty: give --out a new folder")
    slim = _Slim(frame, names or {})
    tables = {"events": slim.events(), "programs": slim.programs, "resources": slim.resources()}
    about: Record = {"format": schema.SLIM_FORMAT, "finished": True} | anonymous.manifest(frame.manifest)
    about["partly_named"] |= slim.has_new_names and not all_names
    files = {
        f"{name}.json{packing.SUFFIX}": packing.compress(json.dumps(table, separators=(",", ":")).encode())
        for name, table in tables.items()
    }
    files[packing.BLOBS] = packing.compress(packing.join(slim.blobs.values()))
    files[MANIFEST] = json.dumps(about, indent=1).encode()  # last, since it makes the folder a frame
    with scratch_folder(out.resolve().parent) as scratch:
        for name, data in files.items():
            (scratch / name).write_bytes(data)
        out.mkdir(exist_ok=True)
        for name in files:
            move(scratch / name, out / name)
    return Written(len(tables["events"]), sum("name" not in program for program in slim.programs.values()))


class _Slim:
    """Ids are numbered afresh, since a hook may have made them from names or paths."""

    def __init__(self, frame: Recording, names: Mapping[str, Sequence[str]]) -> None:
        self._frame, self._names = frame, names
        self.has_new_names = False
        self._program_ids = {key: f"p{number:05}" for number, key in enumerate(frame._programs())}
        self._resource_ids = {key: f"r{number:05}" for number, key in enumerate(frame._resources())}
        self._lists: dict[str, str] = {}
        self.programs = {new: self._program(key) for key, new in self._program_ids.items()}
        self.blobs: dict[str, bytes] = {}
        self._keep_constants()
        self._keep_meshes()

    def resources(self) -> dict[str, Record]:
        return {
            self._resource_ids[key]: _known(resource, schema.RESOURCE, "name")
            for key, resource in self._frame._resources().items()
        }

    def events(self) -> list[Record]:
        states, bound = self._frame._states(), {role: self._bound(role) for role in schema.REGISTERS}
        events = []
        for key, event in self._frame._events().items():
            record = _known(event, schema.EVENT, "marker", "command_list", "programs", "state", "bindings")
            if name := event.get("command_list"):
                record["command_list"] = self._lists.setdefault(name, str(len(self._lists) + 1))
            if "programs" in event:
                record["programs"] = {stage: self._program_ids[used] for stage, used in event["programs"].items()}
            if key in states:
                record["state"] = _known(states[key], schema.STATE)
            record["bindings"] = {role: listed[key] for role, listed in bound.items() if key in listed}
            events.append(record)
        return events

    def _bound(self, role: str) -> dict[int, list[Record]]:
        """Draws share most of their bindings' records, and so do their slim ones."""
        bound = self._frame._bound(role)
        distinct = {id(binding): binding for listed in bound.values() for binding in listed}
        slim = {known: self._binding(role, binding) for known, binding in distinct.items()}
        return {key: [slim[id(binding)] for binding in listed] for key, listed in bound.items()}

    def _binding(self, role: str, binding: Record) -> Record:
        record = _known(binding, schema.BINDING, "resource", "after")
        if "resource" in binding:
            record["resource"] = self._resource_ids.get(binding["resource"])
        if "before" in record and not (role in ("cb", "vertex", "index") and record["before"] in self.blobs):
            record.setdefault("fingerprint", record.pop("before"))
        return record

    def _program(self, key: str) -> Record:
        program = self._frame._programs()[key]
        record = _known(program, schema.PROGRAM, "name", "aliases", "reflection")
        names = [str(name) for name in (program.get("name"), *program.get("aliases", ())) if name]
        names = [name for name in map(anonymous.program, names) if name]
        if not program.get("name") and (bundled := self._names.get(program.get("bytecode", ""))):
            names, record["named_by"], self.has_new_names = [*bundled, *names], "bundle", True
        if names:
            record |= {"name": names[0], "aliases": names[1:]}
        if (reflection := self._frame._reflection(key)) is not None:
            record["reflection"] = _known(reflection, schema.REFLECTION)
        return record

    def _keep_constants(self) -> None:
        bindings = (binding for listed in self._frame._bound("cb").values() for binding in listed)
        for digest in dict.fromkeys(binding["before"] for binding in bindings if "before" in binding):
            if not anonymous.holds_home(data := self._frame._folder.blob(digest)):
                self.blobs[digest] = data

    def _keep_meshes(self) -> None:
        """The vertices that checks read: the sky's, then those of full-screen draws, the smallest first."""
        frame, ranks = self._frame, dict[str, tuple[bool, int]]()
        tests = [matcher(name, any_case=True) for role in (roles.SHELL, roles.DOME) for name in frame.spellings(role)]
        skies = {
            key
            for key, new in self._program_ids.items()
            for name in (self.programs[new].get("name", ""), *self.programs[new].get("aliases", ()))
            if any(fits(name) for fits in tests)
        }
        for role in ("vertex", "index"):
            for key, listed in frame._bound(role).items():
                event = frame._event(key)
                if (of_sky := main_program(event) in skies) or event.get("count", 0) <= FULL_SCREEN_VERTICES:
                    ranks |= {b["before"]: (not of_sky, b.get("size") or 0) for b in listed if "before" in b}
        room = MAX_MESH_BYTES
        for digest in sorted(ranks, key=ranks.__getitem__):
            if ranks[digest][1] <= room and len(data := frame._folder.blob(digest)) <= room:
                if not anonymous.holds_home(data):
                    self.blobs[digest] = data
                room -= len(data)


def _known(record: Record, shape: schema.Shape, *left_out: str) -> Record:
    """The fields that the format defines, apart from any that holds a path or that is not what it should be."""
    kept: dict[str, Any] = {}
    for name, value in record.items():
        if name not in shape or name in left_out or value is None or anonymous.is_path(value):
            continue
        if name in _INNER:
            kept[name] = [{"name": ""} | _known(inner, _INNER[name]) for inner in value]
        elif isinstance(value, list):
            schema.check_numbers(value, repr(name))
            kept[name] = value
        elif name not in _HASHES or re.fullmatch("[0-9a-f]{64}", value):
            kept[name] = value
    return kept
