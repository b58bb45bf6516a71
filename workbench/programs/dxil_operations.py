"""From DXIL to the scalar form: the `dx.op` calls, whose first argument says which operation is meant.

The numbers and the order of arguments are those of DirectXShaderCompiler's docs/DXIL.rst and DxilConstants.h.
"""

from typing import Any, NamedTuple

from workbench.errors import FormatError
from workbench.formats import dxil
from workbench.formats.llvm import Instruction, Type
from workbench.programs.form import ARITHMETIC, COORDINATES, STORED, TRUE, Builder, Constant, Port, Resource, Unknown
from workbench.programs.names import ANY_SLOT

MAX_ROWS = 4096  # of a constant buffer
MAX_TERMS = 8  # that are looked for in an index


def _numbered(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), first))


_ARITHMETIC = _numbered(6, "abs saturate isnan isinf isfinite") | _numbered(12, "cos sin tan acos asin atan cosh sinh")
_ARITHMETIC |= _numbered(20, "tanh exp2 frac log2 sqrt rsqrt round floor ceil trunc reversebits countbits firstbit_low")
_ARITHMETIC |= _numbered(33, "firstbit_high firstbit_signed max min imax imin umax umin") | {46: "mad"}
_ARITHMETIC |= _numbered(51, "ibfe ubfe bfi") | _numbered(83, "ddx ddy ddx_fine ddy_fine")
_ARITHMETIC |= _numbered(130, "f32tof16 f16tof32")
_SYSTEM_VALUES = _numbered(90, "SV_SAMPLEINDEX SV_COVERAGE SV_INNERCOVERAGE SV_DISPATCHTHREADID SV_GROUPID")
_SYSTEM_VALUES |= {95: "SV_GROUPTHREADID", 96: "SV_GROUPINDEX", 108: "SV_PRIMITIVEID", 138: "SV_VIEWID"}
_OFFSETS = "offset_u offset_v offset_w"
# What follows the texture, the sampler and four coordinates.
_FILTERED = {
    60: ("sample", "Sample", f"{_OFFSETS} min_level"),
    61: ("sample", "SampleBias", f"{_OFFSETS} bias min_level"),
    62: ("sample", "SampleLevel", f"{_OFFSETS} level"),
    63: ("sample", "SampleGrad", f"{_OFFSETS} ddx_u ddx_v ddx_w ddy_u ddy_v ddy_w min_level"),
    64: ("sample", "SampleCmp", f"{_OFFSETS} compare min_level"),
    65: ("sample", "SampleCmpLevelZero", f"{_OFFSETS} compare"),
    73: ("gather", "Gather", "offset_u offset_v channel"),
    74: ("gather", "GatherCmp", "offset_u offset_v channel compare"),
    224: ("sample", "SampleCmpLevel", f"{_OFFSETS} compare level"),
}
_ACCESSES = {*_FILTERED, 66, 67, 68, 69, 70, 72, 78, 79, 81, 139, 140}
_SHAPES = _numbered(1, "1d 2d 2d-ms 3d cube 1d-array 2d-array 2d-ms-array cube-array buffer raw structured")
_SHAPES[15] = "buffer"  # a tbuffer
_PLACES = COORDINATES | {"raw": ("offset",), "structured": ("index", "offset")}
_COMBINES = _numbered(0, "iadd and or xor imin imax umin umax exchange")
_METHODS = {"iadd": "Add", "imin": "Min", "umin": "Min", "imax": "Max", "umax": "Max"}
ANYTHING = tuple(Resource(role, ANY_SLOT) for role in dxil.ROLES)
_NO_EFFECT = ("llvm.dbg.", "llvm.lifetime.")


class Handle(NamedTuple):
    resource: Resource
    computed: int | None = None  # the node that is added to its slot


class Row(NamedTuple):
    """A row of a constant buffer. Only the lanes that are taken from it count as read."""

    buffer: Resource
    row: int
    computed: tuple[int, ...]
    parts: int  # 4, or 2 of 64 bits, or 8 of 16


class Address(NamedTuple):
    memory: Resource
    word: int  # a node


class Several(NamedTuple):
    node: int


class Operations:
    """Each of LLVM's values is made into a node, or one of the records above, or a list of nodes."""

    def __init__(self, shader: dxil.Shader) -> None:
        self.shader, self.values = shader, shader.function.values
        self.build = Builder()
        self.made: dict[int, Any] = {}
        self.depth = 0
        self._fitting: dict[Type, bool] = {}
        self._by_id = {(binding.role, binding.id): binding for binding in shader.bindings}
        self._by_place = {(binding.role, binding.space, binding.slot): binding for binding in shader.bindings}

    def constant(self, number: int) -> Any:
        raise NotImplementedError

    def value(self, number: int) -> Any:
        if number not in self.made:
            self.made[number] = self.constant(number)
        return self.made[number]

    def node(self, number: int) -> int:
        """A value as one node. Whatever is no number goes through an unknown node, which names what it refers to."""
        made = self.value(number)
        return made if isinstance(made, int) else self.build.add("lane", self.opaque("a reference", number), detail=0)

    def literal(self, node: int) -> int | None:
        found = self.build.nodes[node]
        return found.detail if found.op == "literal" else None

    def widened(self, number: int, letter: str) -> int:
        """The bits above a narrow integer's are arbitrary, so they are set where it is read as signed or unsigned."""
        node, kind, build = self.node(number), self.values[number].type, self.build
        if kind.kind != "int" or kind.size >= 32 or letter not in "iu" or (kind.size, letter) == (1, "i"):
            return node
        mask, bits = (1 << kind.size) - 1, self.literal(node)
        if bits is not None:
            return build.literal((bits & mask) - (mask + 1) * (letter == "i" and bits & mask > mask >> 1))
        if letter == "u":
            return build.add("and", node, build.literal(mask))
        return build.add("ibfe", build.literal(kind.size), build.literal(0), node)

    def arithmetic(self, op: str, *operands: int) -> int:
        letters = "bb" if op in ("and", "or", "xor", "iadd", "isub", "imul") else ARITHMETIC[op].partition(">")[0]
        return self.build.add(op, *(self.widened(*pair) for pair in zip(operands, letters, strict=True)))

    def fits(self, instruction: Instruction) -> bool:
        """Whether all its values can be held in 32 bits."""
        operands = instruction.operands[instruction.op == "call" :]
        return self._fits(instruction.type) and all(self._fits(self.values[number].type) for number in operands)

    def _fits(self, kind: Type) -> bool:
        if kind not in self._fitting:
            refused = (16, 64) if self.shader.native_16_bits else (64,)
            self._fitting[kind] = not any(
                part.kind in ("vector", "array") or (part.kind in ("int", "float") and part.size in refused)
                for part in (kind.members if kind.kind == "struct" else (kind,))
            )
        return self._fitting[kind]

    def opaque(self, name: str, *operands: int, block: int | None = None, touching: tuple[Resource, ...] = ()) -> int:
        args: list[int] = []
        resources = list(touching)
        for made in map(self.value, operands):
            match made:
                case Handle(resource, index):
                    resources.append(resource if index is None else resource._replace(slot=ANY_SLOT))
                    args += [] if index is None else [index]
                case Row(buffer, _, index, _):
                    resources.append(buffer)
                    args += index
                case Address(memory, word):
                    resources.append(memory)
                    args.append(word)
                case Several(node):
                    args += [self.build.add("lane", node, detail=lane) for lane in range(4)]
                case _:
                    args += made if isinstance(made, list) else [made]
        return self.build.add("unknown", *args, detail=Unknown(name, tuple(dict.fromkeys(resources))), block=block)

    def unknown(self, name: str, instruction: Instruction, touching: tuple[Resource, ...] = ()) -> Any:
        node = self.opaque(name, *instruction.operands, touching=touching)
        if instruction.type.kind == "struct":
            return Several(node)
        return None if instruction.result is None else self.build.add("lane", node, detail=0)

    def atomic(self, resource: Resource, combine: str, operands: dict[str, int]) -> int:
        method = _METHODS.get(combine, combine.title().replace("_", ""))
        return self.build.access("atomic", resource, f"Interlocked{method}", operands, combine=combine)

    def constant_lane(self, row: Row, index: int, kind: Type) -> int:
        lanes = range(index * 4 // row.parts, -(-(index + 1) * 4 // row.parts))
        read = [self.build.add("constant", *row.computed, detail=Constant(row.buffer, row.row, n)) for n in lanes]
        if self._fits(kind) and row.parts == 4:
            return read[0]
        unknown = self.build.add("unknown", *read, detail=Unknown("a constant of another width"))
        return self.build.add("lane", unknown, detail=0)

    def call(self, instruction: Instruction) -> Any:
        name = self.shader.names.get(instruction.operands[0], "a function with no name")
        if name.startswith(_NO_EFFECT):
            return None
        if not name.startswith("dx.op."):  # it could do anything, with any resource
            return self.unknown(name, instruction._replace(operands=instruction.operands[1:]), ANYTHING)
        code, args = self._fixed(instruction.operands[1]), instruction.operands[2:]
        if code in (5, 57, 58, 59, 216, 217) or self.fits(instruction):
            made = self._operation(code, args, instruction.type)
            if made is not None:
                return made
        if name.startswith("dx.op.storeOutput"):
            return self._output(args, self.build.add("lane", self.opaque(f"{name} ({code})", *args), detail=0))
        touching = ANYTHING if "createHandle" in name else ()
        return self.unknown(f"{name} ({code})", instruction._replace(operands=args), touching)

    def _operation(self, code: int, args: tuple[int, ...], kind: Type) -> Any:
        """None for an operation that the form does not have."""
        build = self.build
        if code in _ARITHMETIC:
            narrow = 30 <= code <= 34 and self.values[args[0]].type.size != 32  # these count from the width
            return None if narrow else self.arithmetic(_ARITHMETIC[code], *args)
        if code in _SYSTEM_VALUES:
            return build.add("input", detail=Port(_SYSTEM_VALUES[code], 0, self._lane(args[0]) if args else 0, "uint"))
        if code in _ACCESSES:
            handle = self.value(args[0])
            known = isinstance(handle, Handle) and handle.resource.kind in _PLACES
            return self._access(code, handle, args[1:]) if known else None
        match code:
            case 4 if self.shader.stage in ("vertex", "pixel"):
                (_, made), *others = [(at, build.add("input", detail=port)) for at, port in self._ports("inputs", args)]
                for chosen, other in others:
                    made = build.add("select", chosen, other, made)
                return made
            case 5 if self._fits(self.values[args[3]].type):
                letter = _type(self.shader.outputs[self._fixed(args[0])].type)[0]
                return self._output(args, self.widened(args[3], letter))
            case 48 | 49:
                return build.add("iadd", self.arithmetic("imul", *args[:2]), self.node(args[2]))
            case 54 | 55 | 56 if len(args) == 2 * (code - 52):
                return build.add("dot", *map(self.node, args))
            case 57:
                return self._handle(self._by_id[dxil.ROLES[self._fixed(args[0])], self._fixed(args[1])], args[2])
            case 217:
                given = self.values[args[0]]
                slot, _, space, role = (0, 0, 0, 0) if given.kind == "zero" else map(self._fixed, given.content)
                return self._handle(self._by_place[dxil.ROLES[role], space, slot], args[1])
            case 216:
                return self.value(args[0])
            case 58 | 59:
                return self._load_constant(code, self.value(args[0]), self.node(args[1]), kind)
            case 80:  # without its lowest bit it only orders memory, which the form does anyway
                return build.add("barrier") if self._fixed(args[0]) & 1 else build.literal(0)
            case 82:
                return build.add("discard", self.node(args[0]))
        return None

    def _fixed(self, number: int) -> int:
        found = self.values[number].number
        if found is None:
            raise FormatError(f"expected a constant argument in instruction {self.build.origin}")
        return found

    def _lane(self, number: int) -> int:
        if not 0 <= (lane := self._fixed(number)) < 4:
            raise FormatError(f"expected a lane from 0 to 3 in instruction {self.build.origin}, found {lane}")
        return lane

    def _ports(self, signature: str, args: tuple[int, ...]) -> list[tuple[Any, Port]]:
        """The port that is meant; or, if its row is computed, each that may be, after the condition that it is."""
        element, row, build = getattr(self.shader, signature)[self._fixed(args[0])], self.node(args[1]), self.build
        semantic, lane, kind = element.semantic.upper(), self._lane(args[2]), _type(element.type)
        ports = [Port(semantic, number, lane, kind) for number in element.numbers]
        if (fixed := self.literal(row)) is not None:
            return [(None, ports[fixed])]
        return [(build.add("ieq", row, build.literal(n)), port) for n, port in enumerate(ports)]

    def _output(self, args: tuple[int, ...], value: int) -> int:
        build = self.build
        for chosen, port in self._ports("outputs", args):
            if chosen is None:
                build.add("output", value, detail=port)
                continue
            taken, after = build.new_block(), build.new_block()
            build.end_block(taken, after, condition=chosen)
            build.block = taken
            build.add("output", value, detail=port)
            build.end_block(after)
            build.block = after
        return value

    def _handle(self, binding: dxil.Binding, register: int) -> Handle:
        shape = _SHAPES.get(binding.shape, "")
        resource = Resource(binding.role, binding.slot, binding.space, shape, _type(binding.type), binding.stride)
        node = self.node(register)
        if (slot := self.literal(node)) is not None:
            return Handle(resource._replace(slot=slot))
        index, added = self._split(node)
        if added != binding.slot:
            index = self.build.add("isub", node, self.build.literal(binding.slot))
        return Handle(resource, index)

    def _load_constant(self, code: int, handle: Any, place: int, kind: Type) -> Any:
        if not isinstance(handle, Handle) or handle.computed is not None or handle.resource.role != "cb":
            return None
        fixed = self.literal(place)
        if code == 58:  # counts in bytes, and gives one value
            if fixed is None or kind.size != 32:
                return None
            return self.constant_lane(Row(handle.resource, fixed // 16, (), 4), fixed % 16 // 4, kind)
        if len(kind.members) not in (2, 4, 8):
            return None
        if fixed is not None:
            return Row(handle.resource, fixed, (), len(kind.members))
        index, added = self._split(place)
        index, added = (index, added) if added < MAX_ROWS else (place, 0)
        return Row(handle.resource, added, (index,), len(kind.members))

    def _split(self, node: int) -> tuple[int, int]:
        """A node as another plus a number. LLVM writes `2 * i + 1` as `2 * i | 1`."""
        total = 0
        for _ in range(MAX_TERMS):
            op, args = self.build.nodes[node][:2]
            if op not in ("iadd", "or"):
                break
            rest, other = args if self.literal(args[0]) is None else args[::-1]
            added = self.literal(other)
            if added is None or (op == "or" and added >= self._alignment(rest)):
                break
            node, total = rest, total + added & TRUE
        return node, total

    def _alignment(self, node: int) -> int:
        """A power of two that the node is known to be a multiple of."""
        op, args = self.build.nodes[node][:2]
        factor = self.literal(args[1]) if op in ("imul", "shl", "and") else None
        if not factor:
            return 1
        return 1 << (factor & 31) if op == "shl" else factor & -factor

    def _access(self, code: int, handle: Handle, args: tuple[int, ...]) -> Any:
        build, resource, place = self.build, handle.resource, _PLACES[handle.resource.kind]
        chosen = {} if handle.computed is None else {"resource_index": handle.computed}

        def named(names: Any, values: tuple[int, ...], *, needed: bool = False) -> dict[str, int]:
            """What does not apply is undefined, or for a texel offset 0."""
            listed = names.split() if isinstance(names, str) else names
            return {
                name: self.widened(number, resource.type[0] if name in STORED else "i")
                for name, number in zip(listed, values[: len(listed)], strict=True)
                if needed or self.values[number].kind != "undefined"
                if not (name.startswith("offset_") and self.values[number].number == 0)
            }

        if code in _FILTERED or code == 81:
            sampler = self.value(args[0])
            if not isinstance(sampler, Handle):
                return None
            chosen |= {} if sampler.computed is None else {"sampler_index": sampler.computed}
            if code == 81:
                operands = named([name for name in place if name != "layer"], args[1:4], needed=True) | chosen
                node = build.access("lod", resource, "CalculateLevelOfDetail", operands, sampler=sampler.resource)
                return build.add("lane", node, detail=0 if self._fixed(args[4]) else 1)
            op, method, rest = _FILTERED[code]
            operands = named(place, args[1:5], needed=True) | named(rest, args[5:]) | chosen
            channel = self._lane(args[7]) if operands.pop("channel", None) is not None else 0
            operands |= {"level": build.literal(0)} if code == 65 else {}
            return Several(build.access(op, resource, method, operands, sampler=sampler.resource, channel=channel))
        match code:
            case 66:
                first = named(["sample" if "-ms" in resource.kind else "level"], args)
                operands = named(place, args[1:4], needed=True) | first | named(_OFFSETS, args[4:])
                return Several(build.access("load", resource, "Load", operands | chosen))
            case 68 | 139:
                return Several(build.access("load", resource, "Load", named(place, args[:2], needed=True) | chosen))
            case 67 | 69 | 140:
                start = 3 if code == 67 else 2
                mask, values = self._fixed(args[start + 4]), named(STORED, args[start:], needed=True)
                stored = {name: values[name] for lane, name in enumerate(STORED) if mask >> lane & 1}
                return build.access(
                    "store", resource, "Store", named(place, args[:start], needed=True) | stored | chosen
                )
            case 70:
                method = "IncrementCounter" if self._fixed(args[0]) > 0 else "DecrementCounter"
                return build.access("counter", resource, method, named("value", args) | chosen)
            case 72:
                return Several(build.access("size", resource, "GetDimensions", named("level", args) | chosen))
            case 78:
                operands = named(place, args[1:4], needed=True) | named(["value"], args[4:], needed=True)
                return self.atomic(resource, _COMBINES[self._fixed(args[0])], operands | chosen)
        operands = named(place, args[:3], needed=True) | named(["compare", "value"], args[3:], needed=True)
        return self.atomic(resource, "compare_exchange", operands | chosen)


def _type(scalar: str) -> str:
    return scalar.rstrip("0123456789")
