"""The record of one event."""

# ruff: noqa: UP006, UP035

from typing import Any, Dict, List, Set, Tuple

from .calls import Step, clear_value, method_of
from .descriptions import MAX_CONSTANT_BYTES, key_of, read_format
from .frame_files import Store
from .job import Record
from .pipeline import DECLARED, STAGES, OldPipeline, Pipeline, View
from .program_names import READBACKS, matches
from .programs import Programs
from .resources import MAX_HASHED_BYTES, Resources

MAX_KEPT_BYTES = 1 << 17  # a buffer range up to this size is kept, not only hashed
READ_PAST_DECLARED = "cbLight"
WRITTEN = ("uav", "target", "depth", "destination")


class Exporter:
    def __init__(self, rd: Any, controller: Any, store: Store, job: Record) -> None:
        self.rd, self.controller, self.store = rd, controller, store
        self.api = controller.GetAPIProperties().pipelineType.name
        self.resources = Resources(rd, controller, store)
        self.programs = Programs(self.resources, store, job.get("names", {}))
        self.chosen, self.readbacks = job.get("programs") or [], job.get("readback") or []
        self.defaults = [] if job.get("no_default_readbacks") else READBACKS
        self._programs_of: Dict[Any, Record] = {}

    def export(self, step: Step, read_back: bool = False) -> Record:
        event = dict(step.start)
        if event["kind"] in ("draw", "dispatch"):
            self._work(step, event)
        elif event["kind"] != "present":
            self._transfer(step, event)
        self.learn(step, event)
        if "bindings" in event:
            self._contents(event, read_back or matches(self._handles(event), self.defaults + self.readbacks))
        return event

    def learn(self, step: Step, event: Record) -> None:
        """Take from an event, also from one that was exported before a resume, what later events need."""
        if "programs" in event:
            self._programs_of[step.pipeline] = event["programs"]
        self.resources.note_writes(outputs_of(event), event["event"])

    def _handles(self, event: Record) -> List[str]:
        return [*self.programs.names(event), str(event["event"])]

    def _is_chosen(self, event: Record) -> bool:
        return not self.chosen or matches(self._handles(event), self.chosen + self.readbacks)

    def _work(self, step: Step, event: Record) -> None:
        action, is_draw = step.action, event["kind"] == "draw"
        indexed = bool(action.flags & self.rd.ActionFlags.Indexed)
        if is_draw:
            event.update(count=action.numIndices, instances=max(action.numInstances, 1), base_vertex=action.baseVertex)
            event["first"] = action.indexOffset if indexed else action.vertexOffset
        else:
            event["groups"] = list(action.dispatchDimension)
        if step.pipeline in self._programs_of:
            event["programs"] = self._programs_of[step.pipeline]
            if not self._is_chosen(event):
                return
        self.resources.seek(action.eventId)
        pipeline = (Pipeline if hasattr(self.rd, "UsedDescriptor") else OldPipeline)(self.rd, self.controller, self.api)
        stages = {s: getattr(self.rd.ShaderStage, name) for s, name in STAGES.items() if (s != "cs") == is_draw}
        reflections = {s: pipeline.common.GetShaderReflection(stage) for s, stage in stages.items()}
        reflections = {s: reflection for s, reflection in reflections.items() if reflection is not None}
        event["programs"] = {s: self.programs.key(pipeline, s, stages[s], found) for s, found in reflections.items()}
        if not self._is_chosen(event):
            return
        bindings: Record = {role: [] for role in DECLARED}
        event["bindings"] = bindings
        for stage, reflection in reflections.items():
            for role, attribute in DECLARED.items():
                for index, declared in enumerate(getattr(reflection, attribute)):
                    found = self._bindings(action.eventId, pipeline, stages[stage], role, index, declared)
                    bindings[role] += [dict(binding, stage=stage) for binding in found]
        if is_draw:
            event["state"] = pipeline.state()
            bindings.update(self._attachments(pipeline, indexed))

    def _bindings(
        self, event: int, pipeline: Pipeline, stage: Any, role: str, index: int, declared: Any
    ) -> List[Record]:
        space, slot = pipeline.place(stage, role, declared)
        place = dict({"name": declared.name, "slot": slot}, **({"space": space} if space else {}))
        if role == "cb":
            return [dict(place, **self._constants(event, declared, *pipeline.constants(stage, index, declared)))]
        found = []
        for element, bound in pipeline.elements(stage, role, index, declared):
            if role == "sampler":
                modes = bound.filter.minify, bound.filter.magnify, bound.filter.mip
                binding = {"filter": " ".join(mode.name for mode in modes)}
                binding["address"] = " ".join(mode.name for mode in (bound.addressU, bound.addressV, bound.addressW))
                if bound.filter.filter.name == "Comparison":
                    binding["compare"] = bound.compareFunction.name
            else:
                if role == "srv" and self.api != "Vulkan":
                    bound.format = read_format(bound.format, declared)
                binding = self.resources.binding(bound, role)
            found.append(dict(place, slot=slot + element, **binding))
        return found or [dict(place, resource=None)]

    def _constants(self, event: int, declared: Any, view: View, inline: bytes) -> Record:
        if inline:
            return {"size": len(inline), "before": self.store.blob(inline)}
        binding = self.resources.binding(view, "cb")
        if binding["resource"]:
            size = min(self.resources.extent(binding), MAX_CONSTANT_BYTES)
            if view.is_root and declared.name != READ_PAST_DECLARED:
                size = min(size, declared.byteSize or size)
            data = self.resources.read(event, binding["resource"], view.offset, size)
            binding.update({"unreadable": True} if data is None else {"before": self.store.blob(data)})
        return binding

    def _attachments(self, pipeline: Pipeline, indexed: bool) -> Record:
        def mesh(bound: Any, slot: int) -> Record:
            view = View(bound.resourceId, offset=bound.byteOffset, size=bound.byteSize)
            return dict(self.resources.binding(view, "vertex"), slot=slot, stride=bound.byteStride)

        (targets, depth), blends = pipeline.outputs(), pipeline.blends()
        used = {attribute.vertexBuffer for attribute in pipeline.common.GetVertexInputs() if attribute.used}
        return {
            "target": [
                dict(self.resources.binding(view, "target"), slot=slot, **(blends[slot] if slot < len(blends) else {}))
                for slot, view in enumerate(targets)
                if view.key
            ],
            "depth": [self.resources.binding(depth, "depth")] if depth.key else [],
            "vertex": [mesh(bound, slot) for slot, bound in enumerate(pipeline.common.GetVBuffers()) if slot in used],
            "index": [mesh(pipeline.common.GetIBuffer(), 0)] if indexed else [],
        }

    def _transfer(self, step: Step, event: Record) -> None:
        action, whole = step.action, event["kind"] == "mips" or method_of(step.call) == "CopyResource"

        def ends(resources: List[Any], part: Any) -> List[Record]:
            views = [View(resource) for resource in resources if key_of(resource)]
            for view in [] if whole else views:
                view.mip, view.mips, view.layer, view.layers = part.mip, 1, part.slice, int(event["kind"] != "clear")
            return [self.resources.binding(view, "destination") for view in views]

        written = (
            [action.copyDestination] if key_of(action.copyDestination) else self.resources.written_at[action.eventId]
        )
        event["bindings"] = {"destination": ends(written, action.copyDestinationSubresource)}
        if event["kind"] in ("copy", "resolve"):
            event["bindings"]["source"] = ends([action.copySource], action.copySourceSubresource)
        if event["kind"] == "clear" and step.call is not None:
            event["value"] = clear_value(self.rd, step.call)

    def _contents(self, event: Record, read_back: bool) -> None:
        """Hash the inputs, and for a read-back keep them and the outputs. RenderDoc shows the state after an event."""
        if not read_back and "programs" not in event:
            return
        number, resources, outputs = event["event"], self.resources, outputs_of(event)
        bound = [(role, binding) for role, binding in bindings_of(event) if role != "cb"]

        def record(binding: Record, fields: List[str], at: int, keep: bool) -> None:
            digest = resources.digest(binding, at, keep)
            binding.update(dict.fromkeys(fields, digest) if digest else {"unreadable": True})

        for role, binding in bound:
            key, size = binding["resource"], resources.extent(binding)
            if key in outputs:
                if read_back and role in WRITTEN:
                    record(binding, ["after"], number, True)
            elif read_back or (size <= MAX_HASHED_BYTES and (key in resources.textures or "size" in binding)):
                keep = read_back or (key in resources.buffers and size <= MAX_KEPT_BYTES)
                record(binding, ["fingerprint"] + ["before"] * keep, number, keep)
            if role in ("vertex", "index") and resources.buffers[key].length <= MAX_HASHED_BYTES:
                entire = resources.digest({"resource": key}, number, False)
                binding.update({"buffer_fingerprint": entire} if entire else {})
        for _, binding in bound:
            if read_back and binding["resource"] in outputs:
                record(binding, ["fingerprint", "before"], number - 1, True)


def bindings_of(event: Record) -> List[Tuple[str, Record]]:
    """The role and the record of each binding that holds a resource."""
    return [
        (role, bound) for role, listed in event.get("bindings", {}).items() for bound in listed if bound.get("resource")
    ]


def outputs_of(event: Record) -> Set[str]:
    return {binding["resource"] for role, binding in bindings_of(event) if role in WRITTEN}
