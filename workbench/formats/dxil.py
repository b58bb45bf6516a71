"""What a shader model 6 program says of itself, in the metadata of its LLVM module."""

from math import prod
from typing import Any, NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, llvm
from workbench.formats.reflection import MAX_NESTING, Budget, Record, as_array

ROLES = ("srv", "uav", "cb", "sampler")
MAX_LIST = 64  # of tags and their values, or of an input's rows

_STAGES = ("pixel", "vertex", "geometry", "hull", "domain", "compute")
_MATRIX, _OFFSET, _NAME, _COMPONENT = 2, 3, 6, 7  # the tags of a field's annotation
_FLAGS, _THREADS = 0, 4  # the tags of an entry point
_ELEMENT_TYPE, _STRIDE = 0, 1  # the tags of a resource
_NATIVE_16_BITS = 1 << 23
_ROW_MAJOR = 1
_SCALARS = {1: "uint32", 2: "int16", 3: "uint16", 4: "int32", 5: "uint32", 6: "int64", 7: "uint64", 8: "float16"}
_SCALARS |= {10: "float64", 11: "float16", 12: "float16", 15: "float64", 16: "float64"}


class Binding(NamedTuple):
    """A resource, or an array of them."""

    role: str
    id: int  # how instructions name it, within its role
    slot: int
    space: int
    length: int  # 0 for an array with no bound
    shape: int = 0  # DXIL's ResourceKind
    type: str = "float32"
    stride: int = 0


class Element(NamedTuple):
    """An input or output. An array or matrix has a row for each of `numbers`."""

    semantic: str
    numbers: tuple[int, ...]
    type: str


class Shader(NamedTuple):
    stage: str
    threads: tuple[int, int, int] | None
    native_16_bits: bool  # if not, `half` and `i16` are minimum precision
    bindings: list[Binding]
    inputs: list[Element]
    outputs: list[Element]
    function: llvm.Function
    names: dict[int, str]  # of the module's values
    has_other_functions: bool  # such as a hull program's patch-constant function


def read_module(part: bytes, *, code: bool = False) -> llvm.Module:
    """The module in a container's DXIL or STAT part."""
    binary.expect_magic(part, b"DXIL", "a DXIL program", 8)
    offset, size = binary.unpack("<2I", part, 16, "the place of the bitcode")
    return llvm.Module(binary.span(part, 8 + offset, size, "the bitcode"), code=code)


def stage(part: bytes) -> str:
    (kind,) = binary.unpack("<H", part, 2, "the program's kind")
    if kind >= len(_STAGES):
        raise UnsupportedFormat(f"expected a program of one of the six stages, found a library or the like ({kind})")
    return _STAGES[kind]


def read_shader(part: bytes) -> Shader:
    """The instructions of a container's DXIL part, with what is needed to understand them."""
    kind, module = stage(part), read_module(part, code=True)
    with llvm.expecting("DXIL's entry point"):
        _, name, signatures, _, properties = module.node(module.named["dx.entryPoints"][0])
        tags, threads = _tags(module, properties), None
        if _THREADS in tags:
            x, y, z = _numbers(module, tags[_THREADS])
            threads = x, y, z
        native = _FLAGS in tags and bool(tags[_FLAGS].number & _NATIVE_16_BITS)
        inputs, outputs = (_elements(module, listed) for listed in (_node(module, signatures) or [None, None])[:2])
        bindings = [_binding(module, role, fields) for role, fields in _resources(module)]
        function, has_others = module.function(name), len(module.functions) > 1
        return Shader(kind, threads, native, bindings, inputs, outputs, function, module.names, has_others)


def reflect(part: bytes) -> Record | None:
    """The constant blocks and resources of a container's DXIL or STAT part; None if their names were stripped."""
    module = read_module(part)
    with llvm.expecting("DXIL's resource metadata"):
        return _Annotations(module).reflection()


def _node(module: llvm.Module, index: int | None) -> list[Any]:
    return [] if index is None else module.node(index)


def _numbers(module: llvm.Module, index: int) -> tuple[int, ...]:
    return tuple(int(value.number) for value in module.node(index, MAX_LIST))


def _tags(module: llvm.Module, index: int | None) -> dict[int, Any]:
    listed = [] if index is None else module.node(index, MAX_LIST)
    return {tag.number: value for tag, value in zip(listed[::2], listed[1::2], strict=True)}


def _listed(module: llvm.Module, index: int | None) -> list[list[Any]]:
    """The nodes in a list of nodes."""
    budget, found = Budget(), []
    for inner in _node(module, index):
        found.append(module.node(inner))
        for _ in found[-1]:
            budget.spend(0)
    return found


def _resources(module: llvm.Module) -> list[tuple[str, list[Any]]]:
    lists = module.node(module.named["dx.resources"][0]) if "dx.resources" in module.named else [None] * 4
    return [(role, fields) for role, listed in zip(ROLES, lists, strict=True) for fields in _listed(module, listed)]


def _binding(module: llvm.Module, role: str, fields: list[Any]) -> Binding:
    number, _, _, space, slot, length, *more = fields
    found = Binding(role, int(number.number), int(slot.number), int(space.number), max(length.number, 0))
    if role not in ("srv", "uav"):
        return found
    tags = {tag: value.number for tag, value in _tags(module, more[-1]).items() if tag in (_ELEMENT_TYPE, _STRIDE)}
    scalar = _SCALARS.get(tags.get(_ELEMENT_TYPE, 0), "float32")
    return found._replace(shape=int(more[0].number), type=scalar, stride=int(tags.get(_STRIDE, 0)))


def _elements(module: llvm.Module, index: int | None) -> list[Element]:
    return [
        Element(str(name), _numbers(module, numbers), _SCALARS.get(kind.number, "float32"))
        for _, name, kind, _, numbers, *_ in _listed(module, index)
    ]


class _Annotations:
    def __init__(self, module: llvm.Module) -> None:
        self.module, self.budget = module, Budget()
        self.notes: dict[llvm.Type, int] = {}
        for node in module.named.get("dx.typeAnnotations", ()):
            kind, *pairs = module.node(node)
            if kind.number == 0:  # structs, as against functions
                self.notes |= {value.type: note for value, note in zip(pairs[::2], pairs[1::2], strict=True)}

    def reflection(self) -> Record | None:
        blocks, resources = [], []
        for role, (_, symbol, name, space, slot, count, *more) in _resources(self.module):
            place = {"name": str(name), "slot": int(slot.number), "space": int(space.number)}
            if role != "cb":
                resources.append(place | {"role": role, "count": max(count.number, 0)})
            elif (struct := _unwrap(symbol.type)[0]) in self.notes:
                blocks.append(place | {"size": int(more[0].number), "fields": self._fields(struct, 0)})
            else:
                return None
        return {"blocks": blocks, "resources": resources}

    def _fields(self, struct: llvm.Type, depth: int) -> list[Record]:
        notes = self.module.node(self.notes[struct])[1:]
        return [self._field(kind, note, depth) for kind, note in zip(struct.members, notes, strict=False)]

    def _field(self, kind: llvm.Type, note: int, depth: int) -> Record:
        self.budget.spend(depth)
        tags = _tags(self.module, note)
        kind, lengths = _unwrap(kind)
        field: Record = {"name": str(tags.get(_NAME, "")), "offset": int(tags[_OFFSET].number)}
        if _MATRIX not in tags and kind in self.notes:
            field["members"] = self._fields(kind, depth + 1)
        elif _COMPONENT not in tags:  # a texture or sampler inside a struct takes no room
            field["members"] = []
        else:
            rows, columns, order = 1, kind.size if kind.kind == "vector" else 1, 0
            if _MATRIX in tags:
                rows, columns, order = _numbers(self.module, tags[_MATRIX])
                if kind.kind == "vector":  # a matrix that was lowered to an array of vectors: that axis is its own
                    lengths = lengths[:-1]
            field |= {"type": _SCALARS.get(tags[_COMPONENT].number, "float32"), "rows": rows, "columns": columns}
            field["row_major"] = order == _ROW_MAJOR
        return as_array(field, prod(lengths) if lengths else 0)


def _unwrap(kind: llvm.Type) -> tuple[llvm.Type, list[int]]:
    """The type inside pointers and arrays, and the arrays' lengths."""
    lengths: list[int] = []
    for _ in range(MAX_NESTING):
        if kind.kind not in ("pointer", "array"):
            return kind, lengths
        lengths += [kind.size] * (kind.kind == "array")
        kind = kind.members[0]
    raise FormatError(f"expected types nested at most {MAX_NESTING} deep")
