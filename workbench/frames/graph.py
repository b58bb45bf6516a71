"""Which event last wrote what another one uses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.frames import schema
from workbench.frames.recording import register
from workbench.frames.schema import Record
from workbench.frames.views import TEXT, WHOLE, Tables

if TYPE_CHECKING:
    import pandas as pd


class Part(NamedTuple):
    """One mip of some layers of a resource."""

    mip: int
    start: int
    stop: int


class Graph(Tables):
    @property
    @remembered
    @collector_paused()
    def graph(self) -> pd.DataFrame:
        """One row per use of a resource and event that last wrote the mips and layers in use.

        `writer` is empty where no event of the frame did. A copy is seen through: `writer` made the data and `via`
        is the last copy that moved it. `access` is "read", "blend" or "cover" (a target drawn over with or without
        blending), "test" (depth) or "modify" (a read-write view). Unwritten constants and meshes are left out.
        """
        names = self._event_names()
        rows = [
            edge | {"writer_program": names.get(edge["writer"], ""), "reader_program": names[edge["reader"]]}
            for edge in self._edges()
        ]
        ends = {"writer": WHOLE, "reader": WHOLE, "writer_program": TEXT, "reader_program": TEXT, "via": WHOLE}
        return self._table(rows, {**ends, **dict.fromkeys(["resource", "access", "role", "register", "name"], TEXT)})

    def upstream(self, events: int | Iterable[int], *, covered: bool = False) -> set[int]:
        """Every event whose output can reach these. With `covered`, also through targets drawn over unblended."""
        sources = defaultdict(set)
        for edge in self._edges():
            if edge["writer"] is not None and (covered or edge["access"] != "cover"):
                sources[edge["reader"]].add(edge["writer"])
        found: set[int] = set()
        pending = list(events) if isinstance(events, Iterable) else [events]
        while pending:
            fresh = sources[pending.pop()] - found
            found |= fresh
            pending += fresh
        return found

    @remembered
    def _edges(self) -> list[Record]:
        if gap := self._gap():
            raise self._unrecorded(f"{gap}, which the graph needs", "without filters")
        roles = {role: self._bound(role) for role in schema.REGISTERS if role != "sampler"}
        resources, states, edges = self._resources(), self._states(), []
        written: dict[str, dict[Part, tuple[int, int | None]]] = defaultdict(dict)  # who made it, and which copy
        for event in self._all_events():
            key = event["event"]
            uses = [(role, b) for role, bound in roles.items() for b in bound.get(key, ()) if b.get("resource")]
            author: tuple[int, int | None] = key, None
            for role, binding in uses:
                if role == "destination":
                    continue
                earlier = written[binding["resource"]]
                parts = _parts(role, binding, resources) if earlier else []
                writers = sorted({who for part, who in earlier.items() if _overlaps(part, parts)}, key=lambda w: w[0])
                if role == "source" and writers:
                    author = writers[-1][0], key
                if not writers and role in ("cb", "vertex", "index"):
                    continue
                use = {"reader": key, "resource": binding["resource"], "role": role, "access": _access(role, binding)}
                use |= {"register": register(role, binding), "name": self._binding_name(event, role, binding)}
                edges += [use | {"writer": writer, "via": via} for writer, via in writers] or [use | {"writer": None}]
            for role, binding in uses:
                if _writes(role, binding, states.get(key, {})):
                    earlier = written[binding["resource"]]
                    for part in _parts(role, binding, resources):
                        for old in [
                            o for o in earlier if o.mip == part.mip and part.start <= o.start < o.stop <= part.stop
                        ]:
                            del earlier[old]
                        earlier[part] = author
        return edges


def _parts(role: str, binding: Record, resources: dict[str, Record]) -> list[Part]:
    resource = resources[binding["resource"]]
    if resource["kind"] == "buffer":
        return [Part(0, 0, 1)]
    mip, layer = max(binding.get("mip", 0), 0), binding.get("layer", 0)
    mips = binding.get("mips", 1 if role in ("uav", "target", "depth") else schema.MAX_MIPS)
    stop = layer + binding.get("layers", resource.get("layers", 1) - layer)
    return [Part(level, layer, stop) for level in range(mip, min(mip + mips, resource.get("mips", 1)))]


def _overlaps(part: Part, others: list[Part]) -> bool:
    return any(part.mip == other.mip and part.start < other.stop and other.start < part.stop for other in others)


def _access(role: str, binding: Record) -> str:
    if role == "target":
        return "blend" if binding.get("blend") else "cover"
    return {"depth": "test", "uav": "modify"}.get(role, "read")


def _writes(role: str, binding: Record, state: Record) -> bool:
    if role == "depth":
        changes = any(state.get(name, "Keep") != "Keep" for name in schema.STATE if name.endswith(("_pass", "_fail")))
        stencil = state.get("stencil_test") and state.get("stencil_write_mask", 255) and changes
        return bool(stencil or (state.get("depth_test", True) and state.get("depth_write", True)))
    return role in schema.WRITTEN and binding.get("write_mask") != 0
