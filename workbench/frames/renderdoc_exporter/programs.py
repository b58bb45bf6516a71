"""The capture's programs: their names, code and reflection."""

# ruff: noqa: UP006, UP031, UP035

from typing import Any, Dict, Iterator, List, Tuple

from .descriptions import fields_of, key_of
from .frame_files import Store, sha256
from .job import Record
from .pipeline import DECLARED, STAGES, Pipeline
from .program_names import names_of, shown_names, unpadded
from .resources import Resources


class Programs:
    def __init__(self, resources: Resources, store: Store, bundled: Dict[str, List[str]]) -> None:
        self.resources, self.store, self.bundled = resources, store, bundled
        self._keys: Dict[Any, str] = {}

    def in_capture(self, rd: Any, controller: Any) -> Iterator[List[str]]:
        """The names of each program that the capture holds. This needs no replay."""
        for found in self.resources.all.values():
            for entry in controller.GetShaderEntryPoints(found.resourceId) if found.type.name == "Shader" else ():
                reflection = controller.GetShader(rd.ResourceId.Null(), found.resourceId, entry)
                if reflection is not None:
                    yield shown_names(*self._identify(reflection)[1:])

    def names(self, event: Record) -> List[str]:
        """Every name of an event's pixel or compute program, or else of its vertex program."""
        for stage in STAGES:
            if stage in event.get("programs", ()):
                program = self.store.tables["programs"][event["programs"][stage]]
                names = [program["name"], *program.get("aliases", [])] if "name" in program else []
                return shown_names(program["bytecode"], names)
        return []

    def key(self, pipeline: Pipeline, label: str, stage: Any, reflection: Any) -> str:
        """A program's id in the frame. Its first use describes it."""
        shader = key_of(reflection.resourceId), reflection.entryPoint
        if shader not in self._keys:
            code, digest, names = self._identify(reflection)
            program: Record = {"stage": label, "bytecode": self.store.blob(code)}
            program["reflection"] = self._reflection(pipeline, stage, reflection)
            if names:
                program.update(name=names[0], named_by="bundle" if digest in self.bundled else "debug name")
            program.update({"aliases": names[1:]} if names[1:] else {})
            self._keys[shader] = "%s %s" % (digest[:16], sha256(repr(names).encode())[:8]) if names else digest
            self.store.describe("programs", self._keys[shader], lambda: program)
        return self._keys[shader]

    def _identify(self, reflection: Any) -> Tuple[bytes, str, List[str]]:
        code = unpadded(bytes(reflection.rawBytes))
        digest, debug_name = sha256(code), self.resources.name(key_of(reflection.resourceId))
        return code, digest, names_of(code, list(self.bundled.get(digest, [])), debug_name)

    def _reflection(self, pipeline: Pipeline, stage: Any, reflection: Any) -> Record:
        found: Record = {"blocks": [], "resources": []}
        for role, attribute in DECLARED.items():
            for declared in getattr(reflection, attribute):
                space, slot = pipeline.place(stage, role, declared)
                place = {"name": declared.name, "slot": slot, "space": space}
                if role == "cb":
                    found["blocks"].append(dict(place, size=declared.byteSize, fields=fields_of(declared.variables)))
                else:
                    found["resources"].append(dict(place, role=role))
        return found
