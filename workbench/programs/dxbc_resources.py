"""Lowers the DXBC instructions that use a texture, a buffer or shared memory."""

from workbench.errors import FormatError
from workbench.programs.dxbc_declarations import address
from workbench.programs.dxbc_decoding import Instruction
from workbench.programs.dxbc_opcodes import OPERANDS
from workbench.programs.dxbc_registers import Registers
from workbench.programs.form import COORDINATES, STORED, Resource

# The operation, HLSL's method, and what the sources after the address are.
_FILTERING = {
    "sample": ("sample", "Sample", ()),
    "sample_l": ("sample", "SampleLevel", ("level",)),
    "sample_b": ("sample", "SampleBias", ("bias",)),
    "sample_c": ("sample", "SampleCmp", ("compare",)),
    "sample_c_lz": ("sample", "SampleCmpLevelZero", ("compare",)),
    "sample_d": ("sample", "SampleGrad", ("ddx_", "ddy_")),
    "gather4": ("gather", "Gather", ()),
    "gather4_c": ("gather", "GatherCmp", ("compare",)),
    "gather4_po": ("gather", "Gather", ("offset_",)),
    "gather4_po_c": ("gather", "GatherCmp", ("offset_", "compare")),
    "lod": ("lod", "CalculateLevelOfDetail", ()),
}
_ATOMICS = {
    "iadd": ("iadd", "Add"),
    "exch": ("exchange", "Exchange"),
    "cmp_exch": ("compare_exchange", "CompareExchange"),
    "cmp_store": ("compare_exchange", "CompareStore"),
    **{name: (name, name.lstrip("iu").title()) for name in ("and", "or", "xor", "imin", "imax", "umin", "umax")},
}
_RECIPROCAL, _INTEGERS = 1, 2  # what resinfo gives


class Use:
    """One instruction's use of its resource. `sources` are the values of its source operands, by lane."""

    def __init__(self, instruction: Instruction, sources: list[dict[int, int]], registers: Registers) -> None:
        self.instruction, self.sources, self.registers, self.build = instruction, sources, registers, registers.build
        self.named = dict(zip(OPERANDS[instruction.name], instruction.operands, strict=True))
        self.operand = self.named.get("R") or self.named["U"]
        self.resource = registers.declared.resource(self.operand)
        self.is_shared = self.resource.role == "shared"
        if not _suits(instruction.name, self.resource):
            found = f"{self.resource.kind} {self.resource.role}".strip()
            raise FormatError(f"expected a resource that {instruction.name} can use, found a {found}")

    def results(self, lanes: tuple[int, ...]) -> dict[int, int]:
        """Adds the nodes, and gives what the destination gets in `lanes`."""
        name = self.instruction.name
        if name.startswith("store"):
            self._store()
            return {}
        if "atomic" in name:
            return dict.fromkeys(lanes, self._atomic())
        wanted = dict.fromkeys(map(self.operand.source_lane, lanes))
        if name.endswith("info"):
            values = self._size(list(wanted))
        elif self.is_shared:
            word = self._word(self._address())
            values = {
                n: self.build.add("read", self.registers.scaled(word, 1, n), detail=self.resource) for n in wanted
            }
        else:
            node = self._filter() if name in _FILTERING else self._access("load", "Load", self._address())
            values = {lane: self.build.add("lane", node, detail=lane) for lane in wanted}
        return {lane: values[self.operand.source_lane(lane)] for lane in lanes}

    def _address(self) -> dict[str, int]:
        name, sources = self.instruction.name, self.sources
        if name.endswith("_structured"):
            return {"index": sources[0][0], "offset": sources[1][0]}
        axes = address(name, self.resource, gradient=name == "lod")
        operands = {axis: sources[0][lane] for lane, axis in axes.items()}
        for axis, offset in zip("uvw", self.instruction.texel_offsets, strict=True):
            if offset and axis in operands:
                operands[f"offset_{axis}"] = self.build.literal(offset)
        return operands | {"sample": sources[1][0]} if name == "ldms" else operands

    def _filter(self) -> int:
        op, method, more = _FILTERING[self.instruction.name]
        operands = self._address()
        for name, source in zip(more, self.sources[1:], strict=True):
            if name.endswith("_"):
                operands |= {name + axis: value for axis, value in zip("uvw", source.values(), strict=False)}
            else:
                operands[name] = source[0]
        if method == "SampleCmpLevelZero":
            operands["level"] = self.build.literal(0)
        sampler = self.named["S"]
        channel = sampler.lanes[0] if op == "gather" and sampler.selection == "one" else 0
        return self._access(op, method, operands, sampler=self.registers.declared.resource(sampler), channel=channel)

    def _size(self, lanes: list[int]) -> dict[int, int]:
        build, name, kind = self.build, self.instruction.name, self.resource.kind
        node = self._access("size", "GetDimensions", {"level": self.sources[0][0]} if name == "resinfo" else {})
        if name == "bufinfo":
            return dict.fromkeys(lanes, build.add("lane", node, detail=0))
        if name == "sampleinfo":
            values = {lane: build.literal(0) if lane else build.add("lane", node, detail=3) for lane in lanes}
            return values if self.instruction.bits(11) else {n: build.add("utof", v) for n, v in values.items()}
        values, given = {}, self.instruction.bits(11, 2)
        extents = 2 if kind.startswith("cube") else len(address(name, self.resource, gradient=True))
        for lane in lanes:
            value = build.literal(1) if lane == 3 and "ms" in kind else build.add("lane", node, detail=lane)
            value = value if given == _INTEGERS else build.add("utof", value)
            values[lane] = build.add("rcp", value) if given == _RECIPROCAL and lane < extents else value
        return values

    def _store(self) -> None:
        operands, values = self._address(), self.sources[-1]
        if self.is_shared:
            word = self._word(operands)
            for lane, value in values.items():
                self.build.add("write", self.registers.scaled(word, 1, lane), value, detail=self.resource)
        else:
            self._access("store", "Store", operands | {STORED[lane]: value for lane, value in values.items()})

    def _atomic(self) -> int:
        name = self.instruction.name.partition("atomic_")[2]
        if name in ("alloc", "consume"):
            method, step = ("IncrementCounter", 1) if name == "alloc" else ("DecrementCounter", -1)
            return self._access("counter", method, {"value": self.build.literal(step)})
        combine, method = _ATOMICS[name]
        operands = {"index": self._word(self._address())} if self.is_shared else self._address()
        operands["value"] = self.sources[-1][0]
        if combine == "compare_exchange":
            operands["compare"] = self.sources[-2][0]
        return self._access("atomic", f"Interlocked{method}", operands, combine=combine)

    def _word(self, operands: dict[str, int]) -> int:
        """The number of a word of shared memory."""
        build, offset = self.build, self.build.nodes[operands["offset"]]
        element, words = operands.get("index", build.literal(0)), self.resource.stride // 4
        if offset.op == "literal":
            return self.registers.scaled(element, words, offset.detail // 4)
        word = build.add("ushr", operands["offset"], build.literal(2))
        return build.add("iadd", self.registers.scaled(element, words, 0), word) if words else word

    def _access(self, op: str, method: str, operands: dict[str, int], **more: object) -> int:
        for name, operand in (("resource_index", self.operand), ("sampler_index", self.named.get("S"))):
            if operand and (computed := self.registers.computed(operand.indices[-1])) is not None:
                operands[name] = computed
        return self.build.access(op, self.resource, method, operands, **more)


def _suits(name: str, resource: Resource) -> bool:
    kind = resource.kind
    if name.endswith(("_raw", "_structured")):
        return name.endswith(f"_{kind}")
    if name.endswith(("info", "alloc", "consume")):
        return resource.role in ("srv", "uav")
    if "atomic" in name:
        return resource.role in ("uav", "shared") and "ms" not in kind
    return kind in COORDINATES and ("ms" in kind) == (name == "ldms")
