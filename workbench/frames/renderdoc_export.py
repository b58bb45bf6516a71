"""Replay a RenderDoc capture and write a frame folder (docs/frame-folder.md).

This file stands alone, because it runs inside RenderDoc's own Python: standard library only, Python 3.6 syntax.
`souls-workbench export-frame` runs it for you. By hand, write a job file such as

    {"capture": "C:/captures/eldenring_frame1234.rdc", "out": "C:/frames/gate", "game": "elden-ring"}

put its path in the environment variable SOULS_WORKBENCH_EXPORT, and run `qrenderdoc --python renderdoc_export.py`,
or this file with a Python that can import `renderdoc`. Progress and the outcome go to the job's path plus ".log",
as qrenderdoc has neither a console nor an exit status. docs/captures.md lists the job's other keys.
"""

# ruff: noqa: UP006, UP031, UP035, UP045

import bisect
import collections
import hashlib
import json
import os
import re
import struct
import sys
import traceback
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple

Record = Dict[str, Any]
rd: Any = None  # the renderdoc module, once `main` has imported it

JOB_VARIABLE = "SOULS_WORKBENCH_EXPORT"
JOURNAL = "unfinished.jsonl"
MAX_CONSTANT_BYTES = 65536  # Direct3D's limit on what a program can see of one block
MAX_KEPT_BYTES = 1 << 17  # a buffer range up to this size is kept, not only hashed
MAX_HASHED_BYTES = 1 << 24

# The passes whose pixels the claims need. The region draws are many and large, so only a few are read.
READBACKS = """
    GXEnvMapRegion_CopyCubeToCube* GXLightDeferredAOWithSsr* GXLightOrganize* GXRend_TileBasedLighting*
    GXLightComposite* OutputColor* M[Clouds9]* GXVolumetricFog* GXFogVolume* SampleBilateralDepthBlurTwo* TempAA*
    SharpenFilter* *EmissiveToGlow* *Sample13Weight* *GlowCompositeSingle* ToneMap_AdaptedLuminance*
""".split()  # noqa: SIM905
READ_AT_ENDS = "GXEnvMapRegion[*"
READ_PAST_DECLARED = "cbLight"

KINDS = (
    ("Drawcall", "draw"),
    ("Dispatch", "dispatch"),
    ("Clear", "clear"),
    ("Copy", "copy"),
    ("Resolve", "resolve"),
    ("GenMips", "mips"),
    ("Present", "present"),
)
STAGES = {"ps": "Pixel", "cs": "Compute", "vs": "Vertex", "gs": "Geometry", "hs": "Hull", "ds": "Domain"}
DECLARED = {"cb": "constantBlocks", "srv": "readOnlyResources", "uav": "readWriteResources", "sampler": "samplers"}
WRITTEN = ("uav", "target", "depth", "destination")
WRITING_USAGE = re.compile(r".*RWResource|StreamOut|\w+Target|Clear|Discard|GenMips|(Resolve|Copy)(Dst)?|CPUWrite")
SCALARS = {"Float": "float32", "Double": "float64", "Half": "float16", "SInt": "int32", "UInt": "uint32"}
SCALARS.update(Bool="uint32", SShort="int16", UShort="uint16", SLong="int64", ULong="uint64")
SUFFIXES = {"Typeless": "TYPELESS", "Float": "FLOAT", "UNorm": "UNORM", "SNorm": "SNORM", "UInt": "UINT"}
SUFFIXES.update(SInt="SINT", UNormSRGB="UNORM_SRGB")
HEAPS = {"D3D11_USAGE_DYNAMIC": "upload", "D3D11_USAGE_STAGING": "readback", "D3D11_USAGE_IMMUTABLE": "default"}


class Refused(Exception):
    """A failure whose message is written for the user."""


def matches(name: str, patterns: List[str]) -> bool:
    return any(re.fullmatch(".*".join(map(re.escape, p.split("*"))), name, re.IGNORECASE) for p in patterns)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def key_of(resource_id: Any) -> Optional[str]:
    return str(int(resource_id)) if int(resource_id) else None


def program_name(path: str) -> str:
    """A program's name without the folders and extensions that compilers and bundles give it."""
    return re.sub(
        r"(\.([vpfcghd]po|pdb|lld|hlsl|fx|cso|dxil|dxbc|dcx))+$", "", re.split(r"[\\/]", path)[-1], flags=re.I
    )


def embedded_name(code: bytes) -> str:
    """The debug name in a Direct3D program's ILDN part, unless it is only a hash."""
    if code[:4] != b"DXBC":
        return ""
    for at in struct.unpack_from("<%dI" % struct.unpack_from("<I", code, 28)[0], code, 32):
        if code[at : at + 4] == b"ILDN":
            (length,) = struct.unpack_from("<H", code, at + 10)
            name = program_name(code[at + 12 : at + 12 + length].decode("utf-8", "replace"))
            return "" if re.fullmatch(r"[0-9a-fA-F]{16,}", name) else name
    return ""


def format_name(stored: Any) -> str:
    """DXGI's name for one of RenderDoc's formats, whatever the API; "" where a view has none."""
    kind, component = stored.type.name, stored.compType.name
    suffix, typeless = SUFFIXES.get(component, component.upper()), component == "Typeless"
    if kind == "Undefined" or (kind == "Regular" and not stored.compCount):
        return ""
    if kind == "Regular":
        bits = 8 * stored.compByteWidth
        if component == "Depth":
            return "D32_FLOAT" if bits == 32 else "D%d_UNORM" % bits
        letters = ("BGRA" if stored.BGRAOrder() else "RGBA")[: stored.compCount]
        return "".join(letter + str(bits) for letter in letters) + "_" + suffix
    if kind == "BC6":
        return "BC6H_" + ("TYPELESS" if typeless else "SF16" if component == "SNorm" else "UF16")
    if kind.startswith("BC"):
        return kind + "_" + suffix
    return {
        "R10G10B10A2": ("B10G10R10A2_" if stored.BGRAOrder() else "R10G10B10A2_") + suffix,
        "R11G11B10": "R11G11B10_FLOAT",
        "R9G9B9E5": "R9G9B9E5_SHAREDEXP",
        "D32S8": "R32G8X24_TYPELESS" if typeless else "D32_FLOAT_S8X24_UINT",
        "D24S8": "R24G8_TYPELESS" if typeless else "D24_UNORM_S8_UINT",
        "A8": "A8_UNORM",
    }.get(kind) or stored.Name()


def fields_of(variables: Any) -> List[Record]:
    fields = []
    for variable in variables:
        kind = variable.type
        field = {"name": variable.name, "offset": variable.byteOffset}
        if 1 < kind.elements < MAX_CONSTANT_BYTES:
            field.update(count=kind.elements, stride=kind.arrayByteStride)
        if len(kind.members):
            fields.append(dict(field, members=fields_of(kind.members)))
        elif kind.baseType.name in SCALARS:
            shape = {"rows": kind.rows or 1, "columns": kind.columns or 1, "row_major": bool(kind.RowMajor())}
            fields.append(dict(field, type=SCALARS[kind.baseType.name], **shape))
    return fields


def descend(node: Any) -> Iterator[Any]:
    """Everything in one of the capture's recorded calls."""
    for index in range(node.NumChildren()):
        yield node.GetChild(index)
        yield from descend(node.GetChild(index))


class View:
    """A bound texture or buffer range, copied out of RenderDoc's state, which the next event overwrites."""

    def __init__(self, resource: Any, format: Any = None, source: Any = None, offset: int = 0, size: int = 0) -> None:
        self.key, self.offset, self.size = key_of(resource), offset, size
        self.format = "" if format is None else format_name(format)
        self.mip = self.mips = self.layer = self.layers = 0  # a count of 0 stands for all the rest
        if source is not None:
            self.mip, self.mips = source.firstMip, source.numMips
            self.layer, self.layers = source.firstSlice, source.numSlices


class Pipeline:
    """The state at the current event, through the descriptors of RenderDoc 1.33 and later."""

    def __init__(self, controller: Any, api: str) -> None:
        self.controller, self.api = controller, api
        self.common = controller.GetPipelineState()
        self.own = getattr(controller, "Get%sPipelineState" % api)()

    def place(self, stage: Any, role: str, declared: Any) -> Tuple[int, int]:
        return declared.fixedBindSetOrSpace, declared.fixedBindNumber

    def constants(self, stage: Any, index: int) -> Tuple[View, bytes]:
        """The bound range, and the bytes themselves where no buffer holds them."""
        used = self.common.GetConstantBlock(stage, index, 0).descriptor
        view = View(used.resource, offset=used.byteOffset, size=used.byteSize)
        if view.key and used.flags & rd.DescriptorFlags.InlineData:  # root constants, filed under the pipeline's id
            return view, bytes(self.controller.GetBufferData(used.resource, used.byteOffset, used.byteSize))
        return view, b""

    def elements(self, stage: Any, role: str, index: int, declared: Any) -> List[Tuple[int, Any]]:
        """What each element of one declaration holds: a View, or RenderDoc's description of a sampler."""
        getter = {"srv": "GetReadOnlyResources", "uav": "GetReadWriteResources", "sampler": "GetSamplers"}[role]
        return [
            (used.access.arrayElement, used.sampler if role == "sampler" else self.view(used.descriptor))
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


class OldPipeline(Pipeline):
    """Before 1.33 the common state lacks view formats and buffer ranges, so each API's own state is read."""

    def place(self, stage: Any, role: str, declared: Any) -> Tuple[int, int]:
        point = self._point(stage, role, declared)
        return point.bindset, point.bind

    def constants(self, stage: Any, index: int) -> Tuple[View, bytes]:
        bound = self.common.GetConstantBuffer(stage, index, 0)
        return View(bound.resourceId, offset=bound.byteOffset, size=bound.byteSize), bytes(bound.inlineData)

    def elements(self, stage: Any, role: str, index: int, declared: Any) -> List[Tuple[int, Any]]:
        point = self._point(stage, role, declared)
        found = getattr(self, "_" + self.api.lower())(stage, role, point)
        return [(n, bound if role == "sampler" else self.view(bound)) for n, bound in found if 0 <= n < point.arraySize]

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
        if role == "uav" and stage != rd.ShaderStage.Compute:
            return list(enumerate(self.own.outputMerger.uavs, self.own.outputMerger.uavStartSlot - point.bind))
        # The members of ShaderStage have aliases, so their names are not to be relied on.
        name = next(name for name in STAGES.values() if getattr(rd.ShaderStage, name) == stage)
        return list(enumerate(getattr(getattr(self.own, name.lower() + "Shader"), role + "s"), -point.bind))

    def _d3d12(self, stage: Any, role: str, point: Any) -> List[Tuple[int, Any]]:
        wanted = {"srv": "ReadOnlyResource", "uav": "ReadWriteResource", "sampler": "Sampler"}[role]
        return [
            (bound.bind - point.bind, bound)
            for root in self.own.rootElements
            if root.type.name == wanted
            and root.registerSpace == point.bindset
            and root.visibility & rd.MaskForStage(stage)
            for bound in (root.samplers if role == "sampler" else root.views)
        ]

    def _vulkan(self, stage: Any, role: str, point: Any) -> List[Tuple[int, Any]]:
        sets = (self.own.compute if stage == rd.ShaderStage.Compute else self.own.graphics).descriptorSets
        if point.bindset >= len(sets) or point.bind >= len(sets[point.bindset].bindings):
            return []
        return list(enumerate(sets[point.bindset].bindings[point.bind].binds))


class Store:
    """The folder being written. Its manifest says "unfinished" until the last step, and a journal lets it resume."""

    def __init__(self, folder: str, identity: Record) -> None:
        self.folder, self.identity = folder, identity
        self.events: Dict[int, Record] = {}
        self.tables: Dict[str, Record] = {"programs": {}, "resources": {}}
        self._fresh: Dict[str, Record] = {name: {} for name in self.tables}
        if os.path.exists(self._path(JOURNAL)):
            self._resume()
        elif os.path.exists(folder) and os.listdir(folder):
            raise Refused("%s is not empty: give --out a new folder" % folder)

    def begin(self, manifest: Record) -> None:
        os.makedirs(self.folder, exist_ok=True)
        if not os.path.exists(self._path(JOURNAL)):
            self._write(JOURNAL, json.dumps(self.identity).encode() + b"\n")
        self._write("frame.json", json.dumps(dict(manifest, finished=False), indent=1).encode())
        os.makedirs(self._path("blobs"), exist_ok=True)

    def blob(self, data: bytes) -> str:
        digest = sha256(data)
        if not os.path.exists(self._path("blobs/" + digest)):
            self._write("blobs/" + digest, data)
        return digest

    def describe(self, table: str, key: str, make: Callable[[], Record]) -> Record:
        if key not in self.tables[table]:
            self.tables[table][key] = self._fresh[table][key] = make()
        return self.tables[table][key]

    def add(self, event: Record) -> None:
        self.events[event["event"]] = event
        with open(self._path(JOURNAL), "ab") as journal:
            journal.write(json.dumps(dict(self._fresh, event=event)).encode() + b"\n")
        self._fresh = {name: {} for name in self.tables}

    def finish(self, manifest: Record) -> None:
        for name, table in dict(self.tables, events=[self.events[key] for key in sorted(self.events)]).items():
            self._write(name + ".json", json.dumps(table, separators=(",", ":")).encode())
        self._write("frame.json", json.dumps(dict(manifest, finished=True), indent=1).encode())
        os.remove(self._path(JOURNAL))

    def _resume(self) -> None:
        with open(self._path(JOURNAL), "rb") as journal:
            lines = journal.read().split(b"\n")[:-1]  # what follows the last line end was cut short
        if not lines or json.loads(lines[0].decode()) != self.identity:
            raise Refused("%s holds an unfinished export of another capture, or with other options" % self.folder)
        for entry in (json.loads(line.decode()) for line in lines[1:]):
            self.events[entry["event"]["event"]] = entry["event"]
            for name, table in self.tables.items():
                table.update(entry[name])
        self._write(JOURNAL, b"\n".join(lines) + b"\n")

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def _write(self, name: str, data: bytes) -> None:
        with open(self._path("writing.partial"), "wb") as partial:
            partial.write(data)
        os.replace(self._path("writing.partial"), self._path(name))


class Resources:
    """The capture's textures and buffers: their descriptions, and their contents at the current event."""

    def __init__(self, controller: Any, store: Store) -> None:
        self.controller, self.store = controller, store
        self.chunks = controller.GetStructuredFile().chunks
        self.all = {key_of(found.resourceId): found for found in controller.GetResources()}
        self.textures = {key_of(found.resourceId): found for found in controller.GetTextures()}
        self.buffers = {key_of(found.resourceId): found for found in controller.GetBuffers()}
        self.writes: Dict[Optional[str], List[int]] = {}
        self.written_at: Dict[int, List[Any]] = collections.defaultdict(list)
        self._digests: Dict[Any, Tuple[str, bool]] = {}
        for key, found in list(self.textures.items()) + list(self.buffers.items()):
            usages = controller.GetUsage(found.resourceId)
            self.writes[key] = sorted({use.eventId for use in usages if WRITING_USAGE.fullmatch(use.usage.name)})
            for event in self.writes[key]:
                self.written_at[event].append(found.resourceId)

    def name(self, key: Optional[str]) -> str:
        return self.all[key].name if key in self.all and not self.all[key].autogeneratedName else ""

    def binding(self, view: View, role: str) -> Record:
        key = view.key or ""
        if key not in self.textures and key not in self.buffers:
            return {"resource": None}
        about = self.store.describe("resources", key, lambda: self._describe(key))
        binding: Record = {"resource": key, "format": view.format} if view.format else {"resource": key}
        if key in self.buffers:
            left = max(about["size"] - view.offset, 0)
            return dict(binding, offset=view.offset, size=min(view.size or left, left))
        mips = 1 if role in ("uav", "target", "depth") else about["mips"] - view.mip
        binding.update(mip=view.mip, mips=min(view.mips or mips, mips))
        if about["dimension"] != "3d":  # a volume's view counts depth slices here
            layers = about["layers"] - view.layer
            binding.update(layer=view.layer, layers=min(view.layers or layers, layers))
        return binding

    def read(self, key: str, offset: int = 0, size: int = 0) -> bytes:
        if key in self.buffers:  # to RenderDoc a size of 0 means all the rest
            return bytes(self.controller.GetBufferData(self.buffers[key].resourceId, offset, size)) if size else b""
        found = self.textures[key]  # slice 0 of a volume brings the whole mip
        return b"".join(
            bytes(self.controller.GetTextureData(found.resourceId, rd.Subresource(mip, layer, 0)))
            for layer in range(found.arraysize)
            for mip in range(found.mips)
        )

    def digest(self, binding: Record, event: int, keep: bool) -> str:
        """The hash of the contents now, which is just after `event`. They are read again only after a write."""
        place = binding["resource"], binding.get("offset", 0), binding.get("size", 0)
        version = place, bisect.bisect_right(self.writes[place[0]], event)
        if version not in self._digests or (keep and not self._digests[version][1]):
            data = self.read(*place)
            if not data and (place[2] or place[0] in self.textures):
                raise Refused("RenderDoc could not read resource %s at event %d" % (place[0], event))
            self._digests[version] = self.store.blob(data) if keep else sha256(data), keep
        return self._digests[version][0]

    def _describe(self, key: str) -> Record:
        about: Record = {"name": self.name(key)}
        if key in self.buffers:
            heap = self._heap(key)
            return dict(about, kind="buffer", size=self.buffers[key].length, **({"heap": heap} if heap else {}))
        found = self.textures[key]
        about.update(kind="texture", format=format_name(found.format), samples=found.msSamp or 1)
        about.update(width=found.width, height=found.height, depth=found.depth, mips=found.mips, layers=found.arraysize)
        return dict(about, dimension="cube" if found.cubemap else "%dd" % found.dimension)

    def _heap(self, key: str) -> str:
        """From the call that made a Direct3D buffer, or that made the heap it was placed in."""
        for maker in [self.all.get(key)] + [self.all.get(key_of(parent)) for parent in self.all[key].parentResources]:
            for index in list(maker.initialisationChunks)[:1] if maker else []:
                for node in descend(self.chunks[index]):
                    text = node.AsString() if node.name in ("Type", "Usage") else ""
                    if text.startswith(("D3D12_HEAP_TYPE_", "D3D11_USAGE_")):
                        return HEAPS.get(text) or re.sub("D3D12_HEAP_TYPE_|D3D11_USAGE_", "", text).lower()
        return ""


class Exporter:
    def __init__(self, controller: Any, store: Store, job: Record) -> None:
        self.controller, self.store, self.job = controller, store, job
        self.api = controller.GetAPIProperties().pipelineType.name
        self.resources = Resources(controller, store)
        self.readbacks = ([] if job.get("no_default_readbacks") else READBACKS) + job.get("readback", [])
        self._programs: Dict[Any, str] = {}

    def actions(self) -> List[Tuple[Any, Record]]:
        """Every action that does work, in order, with the start of its record."""
        found, lists = [], 0

        def walk(actions: Any, markers: List[str]) -> None:
            nonlocal lists
            for action in actions:
                flags = action.flags
                lists += bool(flags & rd.ActionFlags.CommandBufferBoundary and flags & rd.ActionFlags.BeginPass)
                kind = next((kind for flag, kind in KINDS if flags & getattr(rd.ActionFlags, flag)), None)
                if len(action.children):  # a marker, or an indirect draw of several parts
                    walk(action.children, markers + [action.customName] * bool(flags & rd.ActionFlags.PushMarker))
                elif kind:
                    extra = {"marker": "/".join(markers), "command_list": str(lists or "")}
                    found.append((action, dict({k: v for k, v in extra.items() if v}, event=action.eventId, kind=kind)))

        walk(self.controller.GetRootActions(), [])
        return found

    def name_of(self, event: Record) -> str:
        keys = [event["programs"][stage] for stage in STAGES if stage in event.get("programs", ())]
        return self.store.tables["programs"][keys[0]].get("name", "") if keys else ""

    def export(self, action: Any, start: Record, read_back: bool = False) -> Record:
        event = dict(start)
        if event["kind"] in ("draw", "dispatch"):
            self.controller.SetFrameEvent(action.eventId, False)
            pipeline = (Pipeline if hasattr(rd, "UsedDescriptor") else OldPipeline)(self.controller, self.api)
            self._work(action, event, pipeline)
        elif event["kind"] != "present":
            self._transfer(action, event)
        name = self.name_of(event)
        read_back = read_back or matches(name, self.readbacks) or str(action.eventId) in self.readbacks
        if "bindings" in event:
            self._contents(event, read_back)
        status = self.controller.GetFatalErrorStatus()  # after a lost device, RenderDoc answers with empty data
        if not status.OK():
            raise Refused("the replay failed at event %d: %s" % (action.eventId, status.Message()))
        return event

    def _work(self, action: Any, event: Record, pipeline: Pipeline) -> None:
        is_draw = event["kind"] == "draw"
        stages = {s: getattr(rd.ShaderStage, name) for s, name in STAGES.items() if (s != "cs") == is_draw}
        reflections = {s: pipeline.common.GetShaderReflection(stage) for s, stage in stages.items()}
        reflections = {s: reflection for s, reflection in reflections.items() if reflection is not None}
        event["programs"] = {s: self._program(pipeline, s, stages[s], found) for s, found in reflections.items()}
        indexed = bool(action.flags & rd.ActionFlags.Indexed)
        if is_draw:
            event.update(count=action.numIndices, instances=max(action.numInstances, 1), base_vertex=action.baseVertex)
            event.update(first=action.indexOffset if indexed else action.vertexOffset, state=pipeline.state())
        else:
            event["groups"] = list(action.dispatchDimension)
        if self.job.get("programs") and not matches(self.name_of(event), self.job["programs"]):
            return
        bindings: Record = {role: [] for role in DECLARED}
        event["bindings"] = bindings
        for stage, reflection in reflections.items():
            for role, attribute in DECLARED.items():
                for index, declared in enumerate(getattr(reflection, attribute)):
                    found = self._bindings(pipeline, stages[stage], role, index, declared)
                    bindings[role] += [dict(binding, stage=stage) for binding in found]
        if is_draw:
            bindings.update(self._attachments(pipeline, indexed))

    def _program(self, pipeline: Pipeline, label: str, stage: Any, reflection: Any) -> str:
        shader = key_of(reflection.resourceId), reflection.entryPoint
        if shader not in self._programs:
            code = bytes(reflection.rawBytes)
            digest = self.store.blob(code)
            bundled = self.job.get("names", {}).get(digest, [])
            name = bundled[0] if bundled else program_name(self.resources.name(shader[0])) or embedded_name(code)
            program = {"stage": label, "bytecode": digest, "reflection": self._reflection(pipeline, stage, reflection)}
            program.update({"name": name, "named_by": "bundle" if bundled else "debug name"} if name else {})
            program.update({"aliases": bundled[1:]} if bundled[1:] else {})
            self._programs[shader] = "%s %s" % (digest[:16], name) if name else digest
            self.store.describe("programs", self._programs[shader], lambda: program)
        return self._programs[shader]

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

    def _bindings(self, pipeline: Pipeline, stage: Any, role: str, index: int, declared: Any) -> List[Record]:
        space, slot = pipeline.place(stage, role, declared)
        place = dict({"name": declared.name, "slot": slot}, **({"space": space} if space else {}))
        if role == "cb":
            return [dict(place, **self._constants(declared, *pipeline.constants(stage, index)))]
        found = []
        for element, bound in pipeline.elements(stage, role, index, declared):
            if role == "sampler":
                modes = bound.filter.minify, bound.filter.magnify, bound.filter.mip
                binding = {"filter": " ".join(mode.name for mode in modes)}
                binding["address"] = " ".join(mode.name for mode in (bound.addressU, bound.addressV, bound.addressW))
                if bound.filter.filter.name == "Comparison":
                    binding["compare"] = bound.compareFunction.name
            else:
                binding = self.resources.binding(bound, role)
            found.append(dict(place, slot=slot + element, **binding))
        return found or [dict(place, resource=None)]

    def _constants(self, declared: Any, view: View, inline: bytes) -> Record:
        if inline:
            return {"size": len(inline), "before": self.store.blob(inline)}
        binding = self.resources.binding(view, "cb")
        if binding["resource"]:
            size = min(binding["size"], MAX_CONSTANT_BYTES)
            if binding["size"] > MAX_CONSTANT_BYTES:  # a root view has no size: RenderDoc gives the rest of its buffer
                del binding["size"]
                size = size if declared.name == READ_PAST_DECLARED else min(size, declared.byteSize or size)
            binding["before"] = self.store.blob(self.resources.read(binding["resource"], view.offset, size))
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

    def _transfer(self, action: Any, event: Record) -> None:
        calls = [self.resources.chunks[call.chunkIndex] for call in action.events if call.eventId == action.eventId]
        whole = event["kind"] == "mips" or any("CopyResource" in call.name for call in calls)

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
        if event["kind"] == "clear" and calls:
            event["value"] = clear_value(calls[0])

    def _contents(self, event: Record, read_back: bool) -> None:
        """Hash the inputs, and for a read-back keep them and the outputs. RenderDoc shows the state after an event."""
        number, resources = event["event"], self.resources
        bound = [
            (role, b)
            for role, listed in event["bindings"].items()
            for b in listed
            if role != "cb" and b.get("resource")
        ]
        outputs = {binding["resource"] for role, binding in bound if role in WRITTEN}
        for key in outputs - {key_of(found) for found in resources.written_at[number]}:
            bisect.insort(resources.writes[key], number)  # RenderDoc's usage misses views that are indexed at run time
        if not read_back and "programs" not in event:
            return
        self.controller.SetFrameEvent(number, False)
        for role, binding in bound:
            size, is_buffer = binding.get("size", 0), binding["resource"] in resources.buffers
            if binding["resource"] in outputs:
                if read_back and role in WRITTEN:
                    binding["after"] = resources.digest(binding, number, True)
            elif size <= MAX_HASHED_BYTES or read_back:
                keep = read_back or (is_buffer and size <= MAX_KEPT_BYTES)
                binding["fingerprint"] = resources.digest(binding, number, keep)
                binding.update({"before": binding["fingerprint"]} if keep else {})
            if role in ("vertex", "index") and resources.buffers[binding["resource"]].length <= MAX_HASHED_BYTES:
                entire = {"resource": binding["resource"], "size": resources.buffers[binding["resource"]].length}
                binding["buffer_fingerprint"] = resources.digest(entire, number, False)
        if read_back:
            self.controller.SetFrameEvent(number - 1, False)
            for _, binding in bound:
                if binding["resource"] in outputs:
                    binding["before"] = binding["fingerprint"] = resources.digest(binding, number - 1, True)


def clear_value(call: Any) -> List[float]:
    """A colour, or depth and stencil, from the arguments of a clearing call."""
    values = []
    for node in descend(call):
        if node.name in ("ColorRGBA", "Values", "float32"):
            values += list(descend(node))
        elif node.name.lower() in ("depth", "stencil"):
            values.append(node)
    return [value.AsFloat() if value.type.basetype == rd.SDBasic.Float else value.AsInt() for value in values[:4]]


def manifest_of(job: Record, controller: Any) -> Record:
    about, file = controller.GetAPIProperties(), os.path.basename(job["capture"])
    api = about.pipelineType.name
    if api not in ("D3D11", "D3D12", "Vulkan"):
        raise Refused("the capture uses %s; the exporter reads Direct3D 11, Direct3D 12 and Vulkan" % api)
    # RenderDoc names a capture after its program, then the launch and the frame.
    named = [
        game for start, game in (("eldenring", "elden-ring"), ("sekiro", "sekiro")) if file.lower().startswith(start)
    ]
    game = job.get("game") or (named[0] if named else "other" if api == "Vulkan" else "")
    if not game:
        raise Refused("the capture's name does not say which game it is of: pass --game")
    manifest = {"format": 1, "game": game, "api": api, "tool": "RenderDoc " + rd.GetVersionString()}
    manifest["replay_driver"] = "%s, %s%s" % (
        about.vendor.name,
        about.localRenderer.name,
        ", degraded" * about.degraded,
    )
    manifest.update(synthetic=api == "Vulkan" or bool(job.get("synthetic")), filtered=bool(job.get("events")))
    launch = re.fullmatch(r"(.+)_frame(\d+)\.rdc", file)
    if launch:
        manifest.update(session=launch.group(1), sequence=int(launch.group(2)))
    given = ("build", "session", "sequence", "map", "label", "hour", "notes")
    manifest.update({key: job[key] for key in given if job.get(key) is not None})
    return manifest


def write_frame(job: Record, controller: Any, store: Store, report: Callable[[Record], None]) -> None:
    manifest = manifest_of(job, controller)
    exporter = Exporter(controller, store, job)
    first, last = job.get("events") or (0, sys.maxsize)
    actions = [(action, start) for action, start in exporter.actions() if first <= action.eventId <= last]
    if not actions:
        raise Refused("the capture has no event to export" + " in that range" * bool(job.get("events")))
    store.begin(manifest)
    for done, (action, start) in enumerate(actions, 1):
        if action.eventId not in store.events:
            store.add(exporter.export(action, start))
        report({"done": done, "total": len(actions)})
    names = [exporter.name_of(store.events[action.eventId]) for action, _ in actions]
    regions = [at for at, name in enumerate(names) if matches(name, [READ_AT_ENDS])]
    last_of_each = {names[at]: at for at in regions}
    for at in [] if job.get("no_default_readbacks") else sorted({*regions[:1], *last_of_each.values()}):
        store.add(exporter.export(*actions[at], True))
    store.finish(manifest)


def export(job: Record, report: Callable[[Record], None]) -> None:
    with open(job["capture"], "rb") as file:
        fingerprint = [os.path.getsize(job["capture"]), sha256(file.read(MAX_HASHED_BYTES)), rd.GetVersionString()]
    options = [job.get(key) for key in ("events", "programs", "readback", "no_default_readbacks", "names")]
    store = Store(job["out"], {"capture": fingerprint, "options": sha256(json.dumps(options, sort_keys=True).encode())})
    capture, controller = rd.OpenCaptureFile(), None
    try:
        result = capture.OpenFile(job["capture"], "", None)
        if result.OK():
            result, controller = capture.OpenCapture(rd.ReplayOptions(), None)
        if not result.OK():
            advice = "Export on the machine that made the capture, with the RenderDoc that made it."
            raise Refused("RenderDoc %s cannot replay it: %s\n%s" % (rd.GetVersionString(), result.Message(), advice))
        write_frame(job, controller, store, report)
    finally:
        if controller is not None:
            controller.Shutdown()
        capture.Shutdown()


def main() -> int:
    global rd
    if JOB_VARIABLE not in os.environ:
        sys.exit(__doc__)
    path, in_window = os.environ[JOB_VARIABLE], "pyrenderdoc" in globals()
    with open(path + ".log", "w", encoding="utf-8", buffering=1) as log:

        def report(news: Record) -> None:
            log.write(json.dumps(news) + "\n")

        try:
            import renderdoc

            rd = renderdoc
            with open(path, encoding="utf-8-sig") as file:
                job = json.load(file)
            if not in_window:
                rd.InitialiseReplay(rd.GlobalEnvironment(), [])
            try:
                export(job, report)
            finally:
                if not in_window:
                    rd.ShutdownReplay()
        except Exception as error:
            report({"error": str(error) if isinstance(error, (Refused, OSError)) else traceback.format_exc()})
            return 1
        report({"finished": True})
    return 0


if __name__ == "__main__" or "pyrenderdoc" in globals():
    sys.exit(main())  # in qrenderdoc this also keeps the window from opening
