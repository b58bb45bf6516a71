"""Synthetic frames, sketched by several parts in any order and written as frame folders.

frame = FrameSketch("elden-ring", hour=8.1, map="m10_00_00_00")
light = frame.texture("light", "R11G11B10_FLOAT", 64, 36)
cube = frame.texture("cube", "BC6H_UF16", 8, 8, layers=6, mips=2, contents=stored)  # gives a fingerprint
region = frame.draw(7, "GXEnvMapRegion[Box]", count=36, targets=[light], blend=("One", "One"), cull="Front")
region.bind("t25", cube, "g_EnvMap").readback("o0", before=dark, after=lit)
for draw in frame.find("GXEnvMapRegion*"):
    draw.constants("b3", "cbRegion", {"g_ratio": (496, 0.35), "g_world": (0, matrix)})
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workbench.base.patterns import matcher

Record = dict[str, Any]

_ROLES = {"b": "cb", "t": "srv", "u": "uav", "s": "sampler", "o": "target", "vb": "vertex", "ib": "index"}
_RECORDED = {
    "draw": "cb srv uav sampler target depth vertex index",
    "dispatch": "cb srv uav sampler",
    "copy": "source destination",
    "clear": "destination",
}
_STATE = {"topology": "TriangleList", "cull": "NoCull", "depth_func": "GreaterEqual"}
_STATE_FLAGS = {"stencil_test": False, "independent_blend": False}


@dataclass
class Resource:
    name: str
    description: Record
    contents: bytes | None = None


class Event:
    """`fields`, `state` and `bindings` are the folder's own records, and may be edited; so may `order`."""

    def __init__(self, order: Any, kind: str, program: str = "", **fields: Any) -> None:
        self.order, self.kind, self.program, self.fields = order, kind, program, fields
        self.stage = "cs" if kind == "dispatch" else "ps"
        self.names = {self.stage: program} if kind in ("draw", "dispatch") else {}
        self.bytecode: dict[str, bytes] = {}  # by stage; with an empty name, only a shader bundle can name it
        self.state: Record = {}
        self.bindings: dict[str, list[Record]] = {role: [] for role in _RECORDED[kind].split()}
        self._blocks: dict[tuple[str, int], Record] = {}

    def bind(self, register: str, resource: Resource | None = None, name: str = "", **view: Any) -> "Event":
        """Bind at b8, t25, u0, s0, o0, depth, vb0 or ib, replacing what was there. None is an unbound slot.

        `view` holds further fields of the binding: `mip`, `format`, `offset`, `size`, `stride`, `stage`, `filter`.
        `before` and `after` are read-backs. A buffer with contents has its bound range recorded.
        """
        role, slot = _place(register)
        binding: Record = {"slot": slot, **({"name": name} if name else {})}
        if role in ("cb", "srv", "uav", "sampler"):
            binding["stage"] = view.pop("stage", self.stage)
        if role != "sampler":
            binding["resource"] = resource
        if resource and resource.description["kind"] == "buffer":
            start = view.setdefault("offset", 0)
            size = view.setdefault("size", resource.description["size"] - start)
            if resource.contents is not None:
                binding["before"] = resource.contents[start : start + size]
                binding["fingerprint"] = _digest(binding["before"])
                binding["buffer_fingerprint"] = _digest(resource.contents)
        others = [b for b in self.bindings[role] if (b["slot"], b.get("stage")) != (slot, binding.get("stage"))]
        self.bindings[role] = sorted([*others, binding | view], key=lambda bound: bound["slot"])
        return self

    def binding(self, register: str, stage: str | None = None) -> Record:
        role, slot = _place(register)
        return {(b["slot"], b.get("stage", self.stage)): b for b in self.bindings[role]}[slot, stage or self.stage]

    def readback(self, register: str, before: Any = None, after: Any = None) -> "Event":
        """Record a bound resource's contents: bytes, stored words or values, or a list of them in DDS order."""
        self.binding(register).update({k: v for k, v in {"before": before, "after": after}.items() if v is not None})
        return self

    def constants(
        self,
        register: str,
        block: str,
        values: Mapping[str, tuple[int, Any]] | None = None,
        *,
        size: int = 0,
        data: bytes | None = None,
        buffer: Resource | None = None,
        stage: str | None = None,
    ) -> "Event":
        """Add named constants, each `name: (offset, value)`, to a block. Later calls add to the same block.

        A value is a number, a vector, a matrix (3 or 4 rows; stored by rows), or an array of those, 16 bytes a row;
        write an array of 2 to 4 vectors as `Rows(value)`. Python ints become int32 and all floats float32.
        `size` is the declared size, `data` the bound bytes under the values, `buffer` the resource (for its heap).
        """
        stage, slot = stage or self.stage, _place(register)[1]
        self.names.setdefault(stage, f"{self.program}_{stage.upper()}")
        if (stage, slot) not in self._blocks:
            self._blocks[stage, slot] = {"name": block, "slot": slot, "size": 0, "fields": []}
            self.bindings["cb"].append({"stage": stage, "slot": slot, "name": block, "before": b""})
        declared, binding = self._blocks[stage, slot], self.binding(register, stage)
        if declared["name"] != block:
            raise ValueError(f"{register} of {self.program} is {declared['name']}, not {block}")
        stored = bytearray(binding["before"] if data is None else data)
        for name, (offset, value) in (values or {}).items():
            field, packed = _constant(name, offset, value)
            declared["fields"] = [*(other for other in declared["fields"] if other["name"] != name), field]
            size = max(size, -(-(offset + len(packed)) // 16) * 16)
            stored = stored.ljust(size, b"\0")
            stored[offset : offset + len(packed)] = packed
        declared["size"] = max(declared["size"], size)
        binding["before"] = bytes(stored.ljust(declared["size"], b"\0"))
        binding.update({"size": len(binding["before"])}, **({"resource": buffer} if buffer else {}))
        return self

    def declare(self, register: str, *fields: Record, stage: str | None = None) -> "Event":
        """Add reflection records, such as an array of structs, to a block that `constants` made."""
        self._blocks[stage or self.stage, _place(register)[1]]["fields"] += fields
        return self


@dataclass
class Rows:
    """An array of vectors, as opposed to a matrix."""

    value: Any


class FrameSketch:
    """Events are written in the order of their keys (numbers or tuples of them); equal keys keep the order of adding.

    Keyword arguments are the manifest's fields: `hour`, `map`, `label`, `session`, `sequence`, `notes`, `filtered`.
    """

    def __init__(self, game: str, **manifest: Any) -> None:
        api = "D3D11" if game == "sekiro" else "D3D12"
        self.game = game
        self.manifest = {"game": game, "api": api, "build": "demo", "tool": "demo", "filtered": False} | manifest
        self.resources: dict[str, Resource] = {}
        self.events: list[Event] = []

    def texture(
        self, name: str, format: str, width: int, height: int, depth: int = 1, *, contents: Any = None, **more: Any
    ) -> Resource:
        """The texture of this name, made on first use. `contents` gives its bindings a fingerprint, not a read-back."""
        dimension = "3d" if depth > 1 else "cube" if more.get("layers") == 6 else "2d"
        size = {"width": width, "height": height, "depth": depth, "dimension": dimension}
        return self._resource(name, {"kind": "texture", "format": format, **size, **more}, contents)

    def buffer(self, name: str, contents: Any = None, *, size: int = 0, heap: str = "default") -> Resource:
        stored = None if contents is None else _stored(contents)
        return self._resource(name, {"kind": "buffer", "size": size or len(stored or b""), "heap": heap}, stored)

    def draw(
        self,
        order: Any,
        program: str,
        *,
        vertex: str | None = None,
        count: int = 3,
        instances: int = 1,
        targets: Sequence[Resource] = (),
        depth: Resource | None = None,
        reads: Mapping[str, Resource] | None = None,
        blend: Sequence[str] = (),
        write_mask: int = 15,
        command_list: str = "",
        **state: Any,
    ) -> Event:
        """`reads` is by register. `blend` is (source, destination), then alpha's two if they differ.

        `state` is the folder's: `depth_write`, `stencil_ref`, `viewport`. With `vertex` and no `program`, the draw
        has no pixel program.
        """
        event = Event(order, "draw", program or vertex or "", count=count, instances=instances)
        event.fields |= {"command_list": command_list} if command_list else {}
        if vertex is not None:
            event.stage = "ps" if program else "vs"
            event.names = {"vs": vertex} | (event.names if program else {})
        factors = ("blend_source", "blend_destination", "alpha_source", "alpha_destination")
        blending = dict(zip(factors, [*(blend or ("One", "Zero"))] * 2, strict=False))
        blending |= {"blend_op": "Add", "alpha_op": "Add"}
        for slot, target in enumerate(targets):
            event.bind(f"o{slot}", target, blend=bool(blend), write_mask=write_mask, **blending)
        if depth:
            event.bind("depth", depth)
        event.state = {**_STATE, **_STATE_FLAGS, "depth_test": bool(depth), "depth_write": bool(depth)}
        if surface := (targets[0] if targets else depth):
            event.state["viewport"] = [0, 0, surface.description["width"], surface.description["height"]]
        event.state |= state
        return self._add(event, reads or {})

    def dispatch(
        self,
        order: Any,
        program: str,
        groups: Sequence[int] = (1, 1, 1),
        *,
        reads: Mapping[str, Resource] | None = None,
        writes: Mapping[str, Resource] | None = None,
    ) -> Event:
        return self._add(Event(order, "dispatch", program, groups=list(groups)), {**(reads or {}), **(writes or {})})

    def clear(self, order: Any, resource: Resource, value: Sequence[float] = (0, 0, 0, 0)) -> Event:
        return self._add(Event(order, "clear", value=list(value)), {"destination": resource})

    def copy(self, order: Any, source: Resource, destination: Resource) -> Event:
        return self._add(Event(order, "copy"), {"source": source, "destination": destination})

    def find(self, program: str) -> list[Event]:
        """The events added so far whose program matches; `*` stands for any run of characters."""
        return [event for event in self._in_order() if event.program and matcher(program)(event.program)]

    def write(self, folder: Path) -> Path:
        writer = _Writer()
        events = [writer.event(number, event) for number, event in enumerate(self._in_order(), 1)]
        resources = {name: {"name": name} | found.description for name, found in self.resources.items()}
        manifest = {"format": 1, "finished": True, "synthetic": True} | self.manifest
        (folder / "blobs").mkdir(parents=True, exist_ok=True)
        for digest, data in writer.blobs.items():
            (folder / "blobs" / digest).write_bytes(data)
        tables = {"events": events, "resources": resources, "programs": writer.programs, "frame": manifest}
        for name, table in tables.items():
            (folder / f"{name}.json").write_bytes(json.dumps(table, default=lambda value: value.tolist()).encode())
        return folder

    def _resource(self, name: str, description: Record, contents: Any) -> Resource:
        resource = self.resources.setdefault(name, Resource(name, description))
        if resource.description != description:
            raise ValueError(f"{name} is already {resource.description}")
        if contents is not None:
            resource.contents = _stored(contents, description.get("format", ""))
        return resource

    def _add(self, event: Event, bound: Mapping[str, Resource]) -> Event:
        for register, resource in bound.items():
            event.bind(register, resource)
        self.events.append(event)
        return event

    def _in_order(self) -> list[Event]:
        return sorted(self.events, key=lambda event: event.order if isinstance(event.order, tuple) else (event.order,))


class _Writer:
    def __init__(self) -> None:
        self.blobs: dict[str, bytes] = {}
        self.programs: dict[str, Record] = {}

    def event(self, number: int, event: Event) -> Record:
        record = {"event": number, "kind": event.kind, **event.fields}
        record["bindings"] = {role: list(map(self._binding, bound)) for role, bound in event.bindings.items()}
        if event.names:
            record["programs"] = {stage: self._program(event, stage) for stage in event.names}
        return record | ({"state": event.state} if event.state else {})

    def _program(self, event: Event, stage: str) -> str:
        """Events with different constants get different programs, so that none shows a constant it was not given."""
        blocks = [block for (owner, _), block in event._blocks.items() if owner == stage]
        program = {"stage": stage, "name": event.names[stage], "reflection": {"blocks": blocks}}
        if stage in event.bytecode:
            program["bytecode"] = self._blob(event.bytecode[stage])
        key = _digest(repr(program).encode())[:16]
        self.programs[key] = program
        return key

    def _binding(self, binding: Record) -> Record:
        record, resource = dict(binding), binding.get("resource")
        stored_as = binding.get("format") or (resource.description.get("format", "") if resource else "")
        for moment in ("before", "after"):
            if moment in binding:
                record[moment] = self._blob(_stored(binding[moment], stored_as))
        if resource:
            record["resource"] = resource.name
            if "before" in record:
                record.setdefault("fingerprint", record["before"])
            elif resource.contents is not None:
                record.setdefault("fingerprint", _digest(resource.contents))
        return record

    def _blob(self, data: bytes) -> str:
        digest = _digest(data)
        self.blobs[digest] = data
        return digest


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _place(register: str) -> tuple[str, int]:
    letters = register.rstrip("0123456789")
    return _ROLES.get(letters, letters), int(register[len(letters) :] or 0)


def _constant(name: str, offset: int, value: Any) -> tuple[Record, bytes]:
    is_rows = isinstance(value, Rows)
    array = np.asarray(value.value if is_rows else value)
    array = array.astype("f4" if array.dtype.kind == "f" else "u4" if array.dtype.kind == "u" else "i4")
    field: Record = {"name": name, "offset": offset, "type": array.dtype.name}
    if array.ndim == 1 and len(array) > 4:
        array, is_rows = array[:, None], True
    if array.ndim:
        field["columns"] = array.shape[-1]
    if array.ndim < 2:
        return field, array.tobytes()
    if array.ndim == 3 or (not is_rows and len(array) in (3, 4)):
        field |= {"rows": array.shape[-2], "row_major": True}
    if array.ndim == 3 or "rows" not in field:
        field |= {"count": len(array), "stride": 16 * field.get("rows", 1)}
    padded = np.zeros((*array.shape[:-1], 4), array.dtype)
    padded[..., : array.shape[-1]] = array
    return field, padded.tobytes()[: padded.nbytes - 4 * (4 - array.shape[-1])]


def _stored(contents: Any, format: str = "") -> bytes:
    """Bytes and integer arrays are taken as stored. Floats are stored in the format, R11G11B10 toward zero."""
    if isinstance(contents, bytes | bytearray):
        return bytes(contents)
    if isinstance(contents, list):
        return b"".join(_stored(part, format) for part in contents)
    values = np.asarray(contents)
    if values.dtype.kind != "f" or not format:
        return values.tobytes()
    if format == "R11G11B10_FLOAT":
        return _pack_small_floats(values).tobytes()
    bits = set(re.findall(r"\d+", format))
    if len(bits) == 1 and format.endswith("_FLOAT"):
        return values.astype(f"<f{int(*bits) // 8}").tobytes()
    if bits in ({"8"}, {"16"}) and "_UNORM" in format and format[0] != "B":
        return np.rint(values.clip(0, 1) * (2 ** int(*bits) - 1)).astype(f"<u{int(*bits) // 8}").tobytes()
    if format == "D32_FLOAT_S8X24_UINT":  # depths alone, with a stencil of 0
        return np.stack([values, np.zeros_like(values)], -1).astype("<f4").tobytes()
    raise ValueError(f"give {format} as its stored words")


def _pack_small_floats(values: np.ndarray) -> np.ndarray:
    clipped = np.clip(values, 0, 65504)
    halves = clipped.astype("<f2")
    bits = halves.view("<u2").astype("<u4") - (halves > clipped)
    bits = np.where(np.isnan(values), 0x7FFF, bits & 0x7FFF).astype("<u4")
    return bits[..., 0] >> 4 | bits[..., 1] >> 4 << 11 | bits[..., 2] >> 5 << 22
