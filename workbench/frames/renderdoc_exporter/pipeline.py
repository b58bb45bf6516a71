"""The state at the replay's current event, in either generation of RenderDoc's interface."""

# ruff: noqa: UP006, UP031, UP035

from typing import Any, List, Tuple

from .descriptions import format_name, key_of
from .job import Record

STAGES = {"ps": "Pixel", "cs": "Compute", "vs": "Vertex", "gs": "Geometry", "hs": "Hull", "ds": "Domain"}
DECLARED = {"cb": "constantBlocks", "srv": "readOnlyResources", "uav": "readWriteResources", "sampler": "samplers"}
ROOT_KINDS = {
    "cb": ("ConstantBuffer", "constantBuffers"),
    "srv": ("ReadOnlyResource", "views"),
    "uav": ("ReadWriteResource", "views"),
    "sampler": ("Sampler", "samplers"),
}


class View:
    """A bound texture or buffer range, copied out of RenderDoc's state, which the next event overwrites."""

    def __init__(self, resource: Any, format: Any = None, source: Any = None, offset: int = 0, size: int = 0) -> None:
        self.key, self.offset, self.size = key_of(resource), offset, size
        self.format = "" if format is None else format_name(format)
        self.mip = self.mips = self.layer = self.layers = 0  # a count of 0 stands for all the rest
        self.is_root = False  # a root view of Direct3D 12 has no size: RenderDoc gives the rest of its buffer
        if source is not None:
            self.mip, self.mips = source.firstMip, source.numMips
            self.layer, self.layers = source.firstSlice, source.numSlices


class Pipeline:
    """The state at the current event, through the descriptors of RenderDoc 1.33 and later."""

    def __init__(self, rd: Any, controller: Any, api: str) -> None:
        self.rd, self.controller, self.api = rd, controller, api
        self.common = controller.GetPipelineState()
        self.own = getattr(controller, "Get%sPipelineState" % api)()

    def place(self, stage: Any, role: str, declared: Any) -> Tuple[int, int]:
        return declared.fixedBindSetOrSpace, declared.fixedBindNumber

    def constants(self, stage: Any, index: int, declared: Any) -> Tuple[View, bytes]:
        """The bound range, and the bytes themselves where no buffer holds them."""
        block = self.common.GetConstantBlock(stage, index, 0)
        used = block.descriptor
        view = self._accessed(View(used.resource, offset=used.byteOffset, size=used.byteSize), block.access)
        if (
            view.key and used.flags & self.rd.DescriptorFlags.InlineData
        ):  # root constants, filed under the pipeline's id
            return view, bytes(self.controller.GetBufferData(used.resource, used.byteOffset, used.byteSize))
        return view, b""

    def elements(self, stage: Any, role: str, index: int, declared: Any) -> List[Tuple[int, Any]]:
        """What each element of one declaration holds: a View, or RenderDoc's description of a sampler."""
        getter = {"srv": "GetReadOnlyResources", "uav": "GetReadWriteResources", "sampler": "GetSamplers"}[role]
        return [
            (
                used.access.arrayElement,
                used.sampler if role == "sampler" else self._accessed(self.view(used.descriptor), used.access),
            )
            for used in getattr(self.common, getter)(stage)
            if used.access.index == index and not (role == "sampler" and used.access.type.name == "ImageSampler")
        ]

    def outputs(self) -> Tuple[List[View], View]:
        return [self.view(target) for target in self.common.GetOutputTargets()], self.view(self.common.GetDepthTarget())

    def view(self, bound: Any) -> View:
        return View(bound.resource, bound.format, bound, bound.byteOffset, bound.byteSize)

    def state(self) -> Record:
        if self.api == "Vulkan":
            tests, raster = self.own.depthStencil, self.own.rasterizer
            enabled = tests.depthTestEnable, tests.depthWriteEnable, tests.stencilTestEnable
        else:
            tests, raster = self.own.outputMerger.depthStencilState, self.own.rasterizer.state
            enabled = tests.depthEnable, tests.depthWrites, tests.stencilEnable
        view, front = self.common.GetViewport(0), tests.frontFace
        state: Record = dict(zip(("depth_test", "depth_write", "stencil_test"), map(bool, enabled)))  # noqa: B905
        state.update(
            viewport=[view.x, view.y, view.width, view.height], topology=self.common.GetPrimitiveTopology().name
        )
        state.update(cull=raster.cullMode.name, depth_func=tests.depthFunction.name)
        state.update(independent_blend=bool(self.common.IsIndependentBlendingEnabled()))
        state.update(
            stencil_ref=front.reference, stencil_read_mask=front.compareMask, stencil_write_mask=front.writeMask
        )
        for prefix, face in (("stencil_", front), ("back_stencil_", tests.backFace)):
            state[prefix + "func"], state[prefix + "pass"] = face.function.name, face.passOperation.name
            state[prefix + "fail"], state[prefix + "depth_fail"] = face.failOperation.name, face.depthFailOperation.name
        return state

    def blends(self) -> List[Record]:
        found = []
        for blend in self.common.GetColorBlends():
            record = {"blend": bool(blend.enabled), "write_mask": blend.writeMask}
            for prefix, equation in (("blend_", blend.colorBlend), ("alpha_", blend.alphaBlend)):
                record[prefix + "source"], record[prefix + "op"] = equation.source.name, equation.operation.name
                record[prefix + "destination"] = equation.destination.name
            found.append(record)
        return found

    def _accessed(self, view: View, access: Any) -> View:
        view.is_root = self.api == "D3D12" and key_of(access.descriptorStore) == key_of(self.own.pipelineResourceId)
        return view


class OldPipeline(Pipeline):
    """Before 1.33 the common state lacks view formats and buffer ranges, so each API's own state is read."""

    def place(self, stage: Any, role: str, declared: Any) -> Tuple[int, int]:
        point = self._point(stage, role, declared)
        return point.bindset, point.bind

    def constants(self, stage: Any, index: int, declared: Any) -> Tuple[View, bytes]:
        bound = self.common.GetConstantBuffer(stage, index, 0)
        view = View(bound.resourceId, offset=bound.byteOffset, size=bound.byteSize)
        return self._placed(view, stage, "cb", self._point(stage, "cb", declared)), bytes(bound.inlineData)

    def elements(self, stage: Any, role: str, index: int, declared: Any) -> List[Tuple[int, Any]]:
        point = self._point(stage, role, declared)
        found = getattr(self, "_" + self.api.lower())(stage, role, point)
        return [
            (n, bound if role == "sampler" else self._placed(self.view(bound), stage, role, point))
            for n, bound in found
            if 0 <= n < point.arraySize
        ]

    def outputs(self) -> Tuple[List[View], View]:
        if self.api != "Vulkan":
            merger = self.own.outputMerger
            return [self.view(target) for target in merger.renderTargets], self.view(merger.depthTarget)
        subpass = self.own.currentPass.renderpass
        views = {
            n: View(a.imageResourceId, a.viewFormat, a)
            for n, a in enumerate(self.own.currentPass.framebuffer.attachments)
        }
        return [views.get(n, View(0)) for n in subpass.colorAttachments], views.get(
            subpass.depthstencilAttachment, View(0)
        )

    def view(self, bound: Any) -> View:
        resource = bound.resourceId if self.api == "D3D12" else bound.resourceResourceId
        if self.api == "Vulkan":
            return View(resource, bound.viewFormat, bound, bound.byteOffset, bound.byteSize)
        element = bound.elementByteSize
        return View(resource, bound.viewFormat, bound, bound.firstElement * element, bound.numElements * element)

    def _point(self, stage: Any, role: str, declared: Any) -> Any:
        return getattr(self.common.GetBindpointMapping(stage), DECLARED[role])[declared.bindPoint]

    def _d3d11(self, stage: Any, role: str, point: Any) -> List[Tuple[int, Any]]:
        if role == "uav" and stage != self.rd.ShaderStage.Compute:
            return list(enumerate(self.own.outputMerger.uavs, self.own.outputMerger.uavStartSlot - point.bind))
        # The members of ShaderStage have aliases, so their names are not to be relied on.
        name = next(name for name in STAGES.values() if getattr(self.rd.ShaderStage, name) == stage)
        return list(enumerate(getattr(getattr(self.own, name.lower() + "Shader"), role + "s"), -point.bind))

    def _d3d12(self, stage: Any, role: str, point: Any) -> List[Tuple[int, Any]]:
        roots = self._roots(stage, role, point)
        return [(bound.bind - point.bind, bound) for root in roots for bound in getattr(root, ROOT_KINDS[role][1])]

    def _roots(self, stage: Any, role: str, point: Any) -> List[Any]:
        return [
            root
            for root in self.own.rootElements
            if root.type.name == ROOT_KINDS[role][0]
            and root.registerSpace == point.bindset
            and root.visibility & self.rd.MaskForStage(stage)
        ]

    def _placed(self, view: View, stage: Any, role: str, point: Any) -> View:
        view.is_root = self.api == "D3D12" and any(
            bound.bind == point.bind
            for root in self._roots(stage, role, point)
            if root.immediate
            for bound in getattr(root, ROOT_KINDS[role][1])
        )
        return view

    def _vulkan(self, stage: Any, role: str, point: Any) -> List[Tuple[int, Any]]:
        sets = (self.own.compute if stage == self.rd.ShaderStage.Compute else self.own.graphics).descriptorSets
        if point.bindset >= len(sets) or point.bind >= len(sets[point.bindset].bindings):
            return []
        return list(enumerate(sets[point.bindset].bindings[point.bind].binds))
