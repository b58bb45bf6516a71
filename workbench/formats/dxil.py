"""The reflection of a shader model 6 program, from the metadata of its LLVM 3.7 module. Instructions are not read."""

from math import prod
from typing import Any, NamedTuple

from workbench.errors import FormatError
from workbench.formats import binary, bitcode
from workbench.formats.reflection import MAX_NESTING, Budget, Record, as_array

_MODULE, _CONSTANTS, _METADATA, _TYPES = 8, 11, 15, 17
_POINTER, _ARRAY, _VECTOR = 8, 11, 12
_MATRIX, _OFFSET, _NAME, _COMPONENT = 2, 3, 6, 7  # the tags of a field's annotation
_ROW_MAJOR = 1
_SCALARS = {1: "uint32", 2: "int16", 3: "uint16", 4: "int32", 5: "uint32", 6: "int64", 7: "uint64", 8: "float16"}
_SCALARS |= {10: "float64", 11: "float16", 12: "float16", 15: "float64", 16: "float64"}


class _Value(NamedTuple):
    type: int
    number: int | None


def reflect(part: bytes) -> Record | None:
    """The constant blocks and resources of a container's DXIL or STAT part; None if their names were stripped."""
    binary.expect_magic(part, b"DXIL", "a DXIL program", 8)
    offset, size = binary.unpack("<2I", part, 16, "the place of the bitcode")
    code = binary.span(part, 8 + offset, size, "the bitcode")
    records = bitcode.read_records(code, (_MODULE, _CONSTANTS, _METADATA, _TYPES))
    try:
        return _Module(records).reflection()
    except FormatError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        # Metadata is an untyped graph: any node may be missing or of the wrong kind, and all such faults are alike.
        raise FormatError(f"expected DXIL's resource metadata, found another shape ({error!r})") from None


class _Module:
    def __init__(self, records: list[bitcode.Entry]) -> None:
        self.types: list[tuple[int, list[int]]] = []
        self.numbers: list[int | None] = []  # of every global value, where it is an integer
        self.metadata: list[tuple[int, list[int]]] = []
        self.named: dict[str, list[int]] = {}
        self.budget, name = Budget(), ""
        for block, code, operands in records:
            if block == _TYPES and code not in (1, 19):  # the count of types, and a struct's name
                self.types.append((code, operands))
            elif block == _MODULE and code in (7, 8, 9, 14):  # a variable, a function or an alias
                self.numbers.append(None)
            elif block == _CONSTANTS and code != 1:  # 1 sets the type, 2 is zero, 4 has its sign in the low bit
                self.numbers.append((operands[0] >> 1) * (-1) ** (operands[0] & 1) if code == 4 else {2: 0}.get(code))
            elif block == _METADATA and code == 4:
                name = bytes(operands).decode()
            elif block == _METADATA and code == 10:
                self.named[name] = operands
            elif block == _METADATA and code != 6:
                self.metadata.append((code, operands))
        self.annotations: dict[int, int] = {}
        for node in self.named.get("dx.typeAnnotations", ()):
            kind, *pairs = self._node(node)
            if kind.number == 0:  # structs, as against functions
                self.annotations |= {value.type: note for value, note in zip(pairs[::2], pairs[1::2], strict=True)}

    def reflection(self) -> Record | None:
        blocks, resources = [], []
        lists = self._node(self.named["dx.resources"][0]) if "dx.resources" in self.named else [None] * 4
        for role, listed in zip(("srv", "uav", "cb", "sampler"), lists, strict=True):
            for node in () if listed is None else self._node(listed):
                self.budget.spend(0)
                _, symbol, name, space, slot, count, *more = self._node(node)
                place = {"name": str(name), "slot": int(slot.number), "space": int(space.number)}
                if role != "cb":
                    resources.append(place | {"role": role, "count": max(count.number, 0)})
                elif (struct := self._unwrap(symbol.type)[0]) in self.annotations:
                    blocks.append(place | {"size": int(more[0].number), "fields": self._fields(struct, 0)})
                else:
                    return None
        return {"blocks": blocks, "resources": resources}

    def _node(self, index: int) -> list[Any]:
        """A node's operands: text, values, None, and the indices of further nodes."""
        return [self._operand(operand - 1) if operand else None for operand in self.metadata[index][1]]

    def _operand(self, index: int) -> Any:
        code, operands = self.metadata[index]
        if code == 1:
            return bytes(operands[: binary.MAX_TEXT_BYTES]).decode()
        return _Value(operands[0], self.numbers[operands[1]]) if code == 2 else index

    def _unwrap(self, kind: int) -> tuple[int, list[int]]:
        """The type inside pointers and arrays, and the arrays' lengths."""
        lengths: list[int] = []
        for _ in range(MAX_NESTING):
            code, operands = self.types[kind]
            if code not in (_POINTER, _ARRAY):
                return kind, lengths
            kind = operands[code == _ARRAY]
            lengths += operands[:1] * (code == _ARRAY)
        raise FormatError(f"expected types nested at most {MAX_NESTING} deep")

    def _fields(self, struct: int, depth: int) -> list[Record]:
        notes = self._node(self.annotations[struct])[1:]
        return [self._field(kind, note, depth) for kind, note in zip(self.types[struct][1][1:], notes, strict=False)]

    def _field(self, kind: int, note: int, depth: int) -> Record:
        self.budget.spend(depth)
        listed = self._node(note)
        tags = {tag.number: value for tag, value in zip(listed[::2], listed[1::2], strict=True)}
        kind, lengths = self._unwrap(kind)
        code, operands = self.types[kind]
        field: Record = {"name": str(tags.get(_NAME, "")), "offset": int(tags[_OFFSET].number)}
        if _MATRIX not in tags and kind in self.annotations:
            field["members"] = self._fields(kind, depth + 1)
        elif _COMPONENT not in tags:  # a texture or sampler inside a struct takes no room
            field["members"] = []
        else:
            rows, columns, order = 1, operands[0] if code == _VECTOR else 1, 0
            if _MATRIX in tags:
                rows, columns, order = (int(value.number) for value in self._node(tags[_MATRIX]))
                if code == _VECTOR:  # a matrix that was lowered to an array of vectors: that axis is its own
                    lengths = lengths[:-1]
            field |= {"type": _SCALARS.get(tags[_COMPONENT].number, "float32"), "rows": rows, "columns": columns}
            field["row_major"] = order == _ROW_MAJOR
        return as_array(field, prod(lengths) if lengths else 0)
