"""A stand-in for RenderDoc's module that replays one tiny Direct3D frame, in the shape of either generation.

It follows RenderDoc's source at 1.24 and 1.35. It exercises our branches; it cannot prove RenderDoc's behaviour.
The frame: event 5 discards a target, 10 clears it, 20 dispatches into a buffer, 30 draws, and 40 copies the target.
Events 12 to 35 are one command list. `calls` adds events: for each its number, call and action flags.
"""

import enum
import struct
from types import SimpleNamespace as Is

TARGET, CUBE, COPY, RING, TILES, MESH, PIPELINE, HEAP, PIXEL, COMPUTE, DEPTH, DESCRIPTORS = range(1, 13)
Stage = enum.IntEnum("Stage", "Vertex Hull Domain Geometry Pixel Compute", start=0)
Flags = enum.IntFlag(
    "Flags",
    "Clear Drawcall Dispatch CmdList Copy Resolve GenMips Present Indexed PushMarker CommandBufferBoundary BeginPass",
)
RING_BYTES = struct.pack("<20000f", *range(20000))


def named(name):
    return Is(name=name)


def format_of(kind, component, count=4, width=1, bgra=False):
    return Is(type=named(kind), compType=named(component), compCount=count, compByteWidth=width, BGRAOrder=lambda: bgra)


def node(name, *children, text="", number=0.0, resource=0):
    return Is(
        name=name,
        NumChildren=lambda: len(children),
        GetChild=children.__getitem__,
        FindChild={child.name: child for child in children}.get,
        AsResourceId=lambda: resource,
        AsString=lambda: text,
        AsFloat=lambda: number,
        type=Is(basetype="Float"),
    )


def code_named(name):
    part = struct.pack("<2H", 0, len(name)) + name
    return (
        b"DXBC" + bytes(20) + struct.pack("<3I", 44 + len(part), 1, 36) + b"ILDN" + struct.pack("<I", len(part)) + part
    )


def binds(api, stage, key):
    """The call that binds a program: on its own in Direct3D 11, and within a pipeline in 12."""
    if api == "D3D11":
        return node(f"ID3D11DeviceContext::{stage}SetShader", node("pShader", resource=key))
    return node("ID3D12GraphicsCommandList::SetPipelineState", node("pPipelineState", resource=100 + key))


NONE = format_of("Undefined", "Typeless", 0)
VIEWS = {
    TARGET: (format_of("Regular", "UNormSRGB"), 0, 1, 0),
    CUBE: (format_of("BC6", "UNorm"), 1, 255, 0),
    DEPTH: (format_of("D32S8", "Depth"), 0, 1, 0),  # for a view of the depth and of the stencil alike
    TILES: (NONE, 0, 1, 2),
    0: (NONE, 0, 0, 0),
}


class Replay:
    def __init__(self, api, is_new, fails_at=None, unreadable=(), loses_device=(), calls=(), pixel=None):
        self.api, self.is_new, self.fails_at = api, is_new, fails_at
        self.unreadable, self.loses_device, self.is_lost = unreadable, loses_device, False
        self.pixel = pixel or code_named(b"c:\\OutputColor.pdb")
        self.event, self.visited = 0, []
        colour = node("ColorRGBA", *(node("$el", number=value) for value in (0.5, 0, 0, 1)))
        if api == "D3D11":  # the end of a list is no action, and has the name of its start
            listed = [(12, "ExecuteCommandList", Flags.CmdList), (34, "FinishCommandlist", Flags.CmdList)]
            listed.append((35, "ExecuteCommandList", 0))
        else:
            listed = [(12, "Reset", Flags.CommandBufferBoundary | Flags.BeginPass)]
        usual = [
            (5, "DiscardResource", Flags.Clear),
            (10, node("ID3D11DeviceContext::ClearRenderTargetView", colour), Flags.Clear),
            *listed,
            (19, binds(api, "CS", COMPUTE), 0),
            (20, "Dispatch", Flags.Dispatch),
            (25, "BeginEvent", Flags.PushMarker),
            (28, binds(api, "PS", PIXEL), 0),
            (30, "DrawIndexed", Flags.Drawcall | Flags.Indexed),
            (40, "CopyResource", Flags.Copy),
        ]
        owner = "ID3D11DeviceContext" if api == "D3D11" else "ID3D12GraphicsCommandList"
        self.calls = [
            (event, node(f"{owner}::{call}") if isinstance(call, str) else call, flags)
            for event, call, flags in sorted([*usual, *calls], key=lambda entry: entry[0])
        ]

    def module(self):
        ok = Is(OK=lambda: True)
        capture = Is(OpenFile=lambda *_: ok, OpenCapture=lambda *_: (ok, self), Shutdown=lambda: None)
        return Is(
            **({"UsedDescriptor": object, "DescriptorFlags": Is(InlineData=16)} if self.is_new else {}),
            OpenCaptureFile=lambda: capture,
            ReplayOptions=object,
            GetVersionString=lambda: "1.35" if self.is_new else "1.24",
            ResourceId=Is(Null=int),
            ShaderStage=Stage,
            ActionFlags=Flags,
            MaskForStage=lambda stage: 1 << stage,
            Subresource=lambda mip, layer, sample: (mip, layer),
            SDBasic=Is(Float="Float"),
        )

    def Shutdown(self):
        pass

    def GetFatalErrorStatus(self):
        return Is(OK=lambda: not self.is_lost, Message=lambda: "device lost")

    def SetFrameEvent(self, event, force):
        if event != self.event or force:
            self.event = event
            self.visited += [event] * (not force)
        self.is_lost |= event == self.fails_at

    def GetShaderEntryPoints(self, key):
        return [named("main")]

    def GetShader(self, pipeline, key, entry):
        return self._reflection({PIXEL: Stage.Pixel, COMPUTE: Stage.Compute}[key])

    def GetAPIProperties(self):
        return Is(pipelineType=named(self.api), localRenderer=named(self.api), vendor=named("AMD"), degraded=False)

    def GetStructuredFile(self):
        heap = node("Type", text="D3D12_HEAP_TYPE_UPLOAD"), node("Usage", text="D3D11_USAGE_DYNAMIC")
        made = node("Create", node("pDesc", heap[self.api == "D3D11"]))
        return Is(chunks=[made, *(call for _, call, _ in self.calls)])

    def GetResources(self):
        owner = HEAP if self.api == "D3D12" else RING
        return [
            Is(
                resourceId=key,
                type=named("Shader" if key in (PIXEL, COMPUTE) else "Other"),
                name="Resource",
                autogeneratedName=True,
                initialisationChunks=[0] * (key == owner),
                parentResources=[HEAP] * (key == RING),
            )
            for key in range(1, 13)
        ]

    def GetTextures(self):
        flat = {"format": format_of("Regular", "Typeless"), "width": 2, "height": 1, "mips": 1, "arraysize": 1}
        cube = {"format": VIEWS[CUBE][0], "width": 4, "height": 4, "mips": 2, "arraysize": 6}
        shapes = {TARGET: flat, CUBE: cube, COPY: flat, DEPTH: flat | {"format": format_of("D32S8", "Typeless")}}
        return [
            Is(resourceId=key, depth=1, dimension=2, msSamp=1, cubemap=key == CUBE, **shape)
            for key, shape in shapes.items()
        ]

    def GetBuffers(self):
        return [Is(resourceId=key, length=size) for key, size in {RING: 80000, TILES: 32, MESH: 48}.items()]

    def GetUsage(self, key):
        uses = {TARGET: {5: "Discard", 10: "Clear", 30: "ColorTarget", 40: "CopySrc"}, COPY: {40: "CopyDst"}}.get(
            key, {}
        )
        return [Is(eventId=event, usage=named(usage)) for event, usage in uses.items()]

    def _fails(self, key):
        """RenderDoc raises nothing: it answers with no bytes."""
        self.is_lost |= key in self.loses_device
        return self.is_lost or key in self.unreadable

    def GetTextureData(self, key, part):
        if self._fails(key):
            return b""
        if key == DEPTH:
            return struct.pack("<fI", 0.5, 16) * 2
        return bytes([10 * part[1] + part[0]] * 16) if key == CUBE else bytes([255 if self.event >= 30 else 0] * 8)

    def GetBufferData(self, key, offset, size):
        if self._fails(key):
            return b""
        whole = {RING: RING_BYTES, MESH: bytes(range(48)), PIPELINE: struct.pack("<2f", 0, 0.75)}
        return whole.get(key, bytes([self.event >= 20] * 32))[offset : offset + size]

    def GetRootActions(self):
        """An action lists its own event, behind those that came since the last action."""
        start, roots, events = Is(mip=0, slice=0), [], []
        for chunk, (event, _, flags) in enumerate(self.calls, 1):
            events.append(Is(eventId=event, chunkIndex=chunk))
            if flags:
                action = Is(eventId=event, flags=flags, events=events, children=[], customName="Light")
                vars(action).update(numIndices=6, indexOffset=3, vertexOffset=0, baseVertex=0, numInstances=0)
                vars(action).update(copySourceSubresource=start, copyDestinationSubresource=start)
                action.copySource, action.copyDestination = (TARGET, COPY) if flags & Flags.Copy else (0, TARGET)
                action.dispatchDimension, events = (2, 1, 1), []
                (roots[-1].children if event == 30 else roots).append(action)
        return roots

    def GetPipelineState(self):
        equation = Is(source=named("One"), destination=named("Zero"), operation=named("Add"))
        mesh = Is(resourceId=MESH, byteOffset=8, byteStride=4, byteSize=2**64 - 1 if self.api == "D3D11" else 40)
        return Is(
            GetShaderReflection=self._reflection,
            GetViewport=lambda _: Is(x=0, y=0, width=2, height=1),
            GetPrimitiveTopology=lambda: named("TriangleList"),
            IsIndependentBlendingEnabled=lambda: False,
            GetColorBlends=lambda: [Is(enabled=False, writeMask=7, colorBlend=equation, alphaBlend=equation)] * 8,
            GetVertexInputs=lambda: [Is(used=True, vertexBuffer=0)],
            GetVBuffers=lambda: [mesh, mesh],
            GetIBuffer=lambda: mesh,
            **(self._descriptors() if self.is_new else self._bind_points()),
        )

    def GetD3D11PipelineState(self):
        views = [self._view(key, "resourceResourceId") for key in (0, TILES, CUBE, DEPTH, DEPTH)]
        shader = Is(srvs=[views[0]] * 25 + views[2:], uavs=views[:2], samplers=[self._sampler()] * 9)
        return self._state("resourceResourceId", pixelShader=shader, computeShader=shader)

    def GetD3D12PipelineState(self):
        def root(kind, stage, space=0, immediate=False, **held):
            return Is(type=named(kind), visibility=1 << stage, registerSpace=space, immediate=immediate, **held)

        roots = [
            root("ReadOnlyResource", Stage.Vertex, views=[self._view(TARGET, bind=25)]),
            root("ReadOnlyResource", Stage.Pixel, 1, views=[self._view(TARGET, bind=25)]),
            root("ReadOnlyResource", Stage.Pixel, views=[self._view(0, bind=24), self._view(CUBE, bind=25)]),
            root("ReadOnlyResource", Stage.Pixel, views=[self._view(DEPTH, bind=slot) for slot in (26, 27)]),
            root("ReadWriteResource", Stage.Compute, immediate=True, views=[self._view(TILES, bind=1)]),
            *(root("ConstantBuffer", Stage.Pixel, immediate=True, constantBuffers=[Is(bind=slot)]) for slot in (0, 1)),
            root("Sampler", Stage.Pixel, samplers=[self._sampler(bind=8)]),
        ]
        return self._state("resourceId", rootElements=roots)

    def _state(self, field, **bound):
        keep = dict.fromkeys(["passOperation", "failOperation", "depthFailOperation"], named("Keep"))
        face = Is(function=named("Equal"), reference=16, compareMask=16, writeMask=255, **keep)
        tests = Is(depthEnable=True, depthWrites=False, stencilEnable=True, frontFace=face, backFace=face)
        tests.depthFunction = named("GreaterEqual")
        targets = [self._view(TARGET, field), self._view(0, field)]
        merger = Is(depthStencilState=tests, renderTargets=targets, depthTarget=targets[1])
        return Is(
            pipelineResourceId=PIPELINE,
            outputMerger=merger,
            rasterizer=Is(state=Is(cullMode=named("Back"))),
            **({} if self.is_new else bound),
        )

    def _view(self, key, field="resourceId", **more):
        format, mip, mips, first = VIEWS[key]
        more |= {"firstMip": mip, "numMips": mips, "firstSlice": 0, "numSlices": 6 if key == CUBE else 1}
        count = 6 if self.api == "D3D12" else 4  # there TILES has a root view, which runs to its buffer's end
        if self.is_new:
            return Is(resource=key, format=format, byteOffset=4 * first, byteSize=4 * count, **more)
        return Is(**{field: key}, viewFormat=format, firstElement=first, numElements=count, elementByteSize=4, **more)

    def _sampler(self, **more):
        modes = dict.fromkeys(["minify", "magnify", "mip"], named("Linear"))
        address = dict.fromkeys(["addressU", "addressV", "addressW"], named("ClampEdge"))
        return Is(filter=Is(filter=named("Comparison"), **modes), compareFunction=named("Less"), **address, **more)

    def _declared(self, name, slot, holds="Float", **more):
        return Is(
            name=name,
            variableType=Is(baseType=named(holds)),
            **({"fixedBindNumber": slot, "fixedBindSetOrSpace": 0} if self.is_new else {"bindPoint": slot}),
            **more,
        )

    def _reflection(self, stage):
        shape = {"elements": 1, "members": [], "rows": 1, "columns": 1}
        scalar = Is(baseType=named("Float"), RowMajor=lambda: True, **shape)
        signed = Is(baseType=named("SInt"), RowMajor=lambda: True, **shape)
        blocks = [
            self._declared(name, slot, byteSize=16, variables=[Is(name=name[2:].lower(), byteOffset=0, type=scalar)])
            for slot, name in enumerate(["cbLight", "cbScene", "cbRoot"][: 2 + (self.api == "D3D12")])
        ]
        blocks[1].variables.append(Is(name="count", byteOffset=4, type=signed))  # as 1.30 to 1.36 give DXIL's uint
        nothing = {"constantBlocks": [], "readOnlyResources": [], "readWriteResources": [], "samplers": []}
        pixel = {"constantBlocks": blocks, "samplers": [self._declared("SS_Shadow", 8)]}
        pixel["readOnlyResources"] = [self._declared("g_Cube", 25), self._declared("g_Spare", 3)]
        pixel["readOnlyResources"] += [self._declared("g_Depth", 26), self._declared("g_Stencil", 27, "UInt")]
        compute = {"readWriteResources": [self._declared("g_Tiles", 1)]}
        return {
            Stage.Pixel: Is(resourceId=PIXEL, entryPoint="", rawBytes=self.pixel, **nothing | pixel),
            Stage.Compute: Is(
                resourceId=COMPUTE, entryPoint="", rawBytes=code_named(b"0" * 32) + bytes(4), **nothing | compute
            ),
        }.get(stage)

    def _range(self, index):
        """A root view runs to the end of its buffer; Direct3D 11 gives a size."""
        offset = 256 * (index + 1)
        return offset, 80000 - offset if self.api == "D3D12" else 512

    def _bind_points(self):
        def constants(stage, index, element):
            offset, size = self._range(index)
            inline = struct.pack("<f", 0.75) if index == 2 else b""
            return Is(resourceId=0 if inline else RING, byteOffset=offset, byteSize=size, inlineData=inline)

        points = [Is(bindset=0, bind=slot, arraySize=1) for slot in range(32)]
        mapping = Is(constantBlocks=points, readOnlyResources=points, readWriteResources=points, samplers=points)
        return {"GetConstantBuffer": constants, "GetBindpointMapping": lambda _: mapping}

    def _descriptors(self):
        root = PIPELINE if self.api == "D3D12" else DESCRIPTORS  # root views are filed under the pipeline

        def constants(stage, index, element):
            key, flags, offset, size = (PIPELINE, 16, 4, 4) if index == 2 else (RING, 0, *self._range(index))
            descriptor = Is(resource=key, flags=flags, byteOffset=offset, byteSize=size)
            return Is(descriptor=descriptor, access=Is(descriptorStore=root))

        def used(key, index=0):
            access = Is(index=index, arrayElement=0, type=named("Sampler"))
            access.descriptorStore = root if key == TILES else DESCRIPTORS
            return Is(access=access, descriptor=self._view(key), sampler=self._sampler())

        return {
            "GetConstantBlock": constants,
            "GetReadOnlyResources": lambda _: [used(0, 1), used(CUBE), used(DEPTH, 2), used(DEPTH, 3)],
            "GetReadWriteResources": lambda _: [used(TILES)],
            "GetSamplers": lambda _: [used(0)],
            "GetOutputTargets": lambda: [self._view(TARGET), self._view(0)],
            "GetDepthTarget": lambda: self._view(0),
        }
