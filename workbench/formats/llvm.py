"""An LLVM 3.7 module, which is what DXIL is: its types, values and metadata, and on request its instructions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, bitcode

MAX_SCALARS = 1 << 32  # in one type
MAX_NODE_OPERANDS = 1 << 16

_MODULE, _CONSTANTS, _FUNCTION, _SYMBOLS, _METADATA, _TYPES = 8, 11, 12, 14, 15, 17
_PLAIN_TYPES = {2: ("void", 0), 3: ("float", 32), 4: ("float", 64), 5: ("label", 0), 10: ("float", 16)}
_INTEGER_OPS = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
_FLOAT_OPS = {0: "fadd", 1: "fsub", 2: "fmul", 4: "fdiv", 6: "frem"}
_CASTS = ["trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr"]
_CASTS += ["bitcast", "addrspacecast"]
_FLOAT_TESTS = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"
_TESTS = dict(enumerate(_FLOAT_TESTS.split()))
_TESTS |= dict(enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), 32))
_ATOMICS = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
_DECLARE_BLOCKS, _SOURCE_LINES = 1, (33, 35)
TERMINATORS = ("ret", "br", "switch", "unreachable")


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    kind: str  # void, float, int, pointer, array, vector, struct, function, label or other
    size: int = 0  # a number's bits, an array's or vector's length, or a pointer's address space
    members: tuple["Type", ...] = ()  # what it holds or points to; of a function, the result and then the parameters
    scalars: int = 1


VOID, FLAG, POINTER = Type("void"), Type("int", 1), Type("pointer")


class Value(NamedTuple):
    """Instructions name a value by its place in a list of them.

    | kind | content |
    |---|---|
    | number | an integer with its sign, or a float's bits |
    | numbers | a list of those, without sign |
    | aggregate | the values that it holds |
    | address | a getelementptr of constants, as an `Instruction` |
    | cast | the value that is cast |
    | variable | the value that it starts with or None, and whether it is constant; `type` points to what it holds |
    | zero, undefined, function, argument, result, other | None |
    """

    kind: str
    type: Type
    content: Any = None

    @property
    def number(self) -> Any:
        """The number, if this is a constant one; else None."""
        return self.content if self.kind == "number" else 0 if self.kind == "zero" else None


class Instruction(NamedTuple):
    """`operands` are values, in the order of LLVM's text, but a call's function comes first."""

    op: str
    type: Type
    operands: tuple[int, ...] = ()
    detail: Any = None  # a test's or atomic's name, indices, the type that an address counts in, or blocks
    result: int | None = None


@dataclass
class Function:
    values: list[Value]  # the module's, then its own
    blocks: list[list[Instruction]] = field(default_factory=list)


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """A module is an untyped graph: any part may be missing or of the wrong kind, and all such faults are alike."""
    try:
        yield
    except FormatError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, StopIteration) as error:
        raise FormatError(f"expected {what}, found another shape ({error!r})") from None


class Module:
    """Without `code`, the functions and their names are stepped over."""

    def __init__(self, data: bytes, *, code: bool = False) -> None:
        block = bitcode.read_block(data, (_MODULE, _CONSTANTS, _METADATA, _TYPES, *(_FUNCTION, _SYMBOLS) * code))
        self.types: list[Type] = []
        self.values: list[Value] = []
        self.named: dict[str, list[int]] = {}  # the metadata nodes under each name
        self._metadata: list[tuple[int, list[int]]] = []
        self._bodies = [inner for inner in block.blocks if inner.kind == _FUNCTION]
        self._defined: list[int] = []
        with expecting("an LLVM 3.7 module"):
            for kind, operands in block.inside(_TYPES):
                if kind not in (1, 19):  # the count of types, and a struct's name
                    self.types.append(self._type(kind, operands))
            self._read_globals(block.records)
            self.values += self.constants(block)
            self._read_metadata(block.inside(_METADATA))
            self.names = {operands[0]: _text(operands[1:]) for kind, operands in block.inside(_SYMBOLS) if kind == 1}

    def node(self, index: int, most: int = MAX_NODE_OPERANDS) -> list[Any]:
        """A metadata node's operands: text, a `Value`, None, or the index of a further node."""
        if len(operands := self._metadata[index][1]) > most:
            raise FormatError(f"expected at most {most} operands in metadata node {index}, found {len(operands)}")
        return [self._operand(operand - 1) if operand else None for operand in operands]

    @property
    def functions(self) -> list[str]:
        """The names of the functions that have a body."""
        return [self.names.get(number, "") for number in self._defined]

    def function(self, name: str) -> Function:
        """The instructions of the function of that name, or of the only one."""
        with expecting(f"the instructions of {name!r}"):
            bodies = dict(zip(self._defined, self._bodies, strict=True))
            (number,) = [number for number in bodies if len(bodies) == 1 or self.names.get(number) == name]
            arguments = [Value("argument", kind) for kind in self.values[number].type.members[0].members[1:]]
            values = self.values + arguments + self.constants(bodies[number])
            return _Reader(self.types, values).read(bodies[number].records)

    def constants(self, block: bitcode.Block) -> list[Value]:
        found, kind = [], Type("int", 32)
        for code, operands in block.inside(_CONSTANTS):
            match code:
                case 1:
                    kind = self.types[operands[0]]
                case 2 | 3:
                    found.append(Value("zero" if code == 2 else "undefined", kind))
                case 4 | 6:
                    found.append(Value("number", kind, _signed(operands[0]) if code == 4 else operands[0]))
                case 7 | 22:
                    found.append(Value("aggregate" if code == 7 else "numbers", kind, operands))
                case 11:
                    found.append(Value("cast", kind, operands[2]))
                case 12 | 20:  # the type that it counts in, then a type and a value for each operand
                    address = Instruction("getelementptr", kind, tuple(operands[2::2]), self.types[operands[0]])
                    found.append(Value("address", kind, address))
                case _:
                    found.append(Value("other", kind))
        return found

    def _type(self, code: int, operands: list[int]) -> Type:
        match code:
            case 7:
                return Type("int", operands[0])
            case 8:
                return Type("pointer", operands[1] if operands[1:] else 0, (self.types[operands[0]],))
            case 11 | 12:
                inner = self.types[operands[1]]
                scalars = min(operands[0] * inner.scalars, MAX_SCALARS)
                return Type("array" if code == 11 else "vector", operands[0], (inner,), scalars)
            case 18 | 20 | 21:
                members = tuple(self.types[member] for member in operands[1:])
                scalars = min(sum(member.scalars for member in members), MAX_SCALARS)
                return Type("function" if code == 21 else "struct", 0, members, scalars)
        return Type(*_PLAIN_TYPES.get(code, ("other", 0)))

    def _read_globals(self, records: list[tuple[int, list[int]]]) -> None:
        for code, operands in records:
            if code == 7:  # its second operand says whether the type is of what it holds, and then where that lies
                kind = self.types[operands[0]]
                pointer = Type("pointer", operands[1] >> 2, (kind,)) if operands[1] & 2 else kind
                initial = operands[2] - 1 if operands[2] else None
                self.values.append(Value("variable", pointer, (initial, bool(operands[1] & 1))))
            elif code == 8:
                kind = self.types[operands[0]]
                self._defined += [] if operands[2] else [len(self.values)]
                self.values.append(Value("function", kind if kind.kind == "pointer" else Type("pointer", 0, (kind,))))
            elif code in (9, 14):  # an alias
                self.values.append(Value("other", POINTER))

    def _read_metadata(self, records: list[tuple[int, list[int]]]) -> None:
        name = ""
        for code, operands in records:
            if code == 4:
                name = _text(operands)
            elif code == 10:
                self.named[name] = operands
            elif code != 6:  # 6 names a kind of attachment
                self._metadata.append((code, operands))

    def _operand(self, index: int) -> Any:
        code, operands = self._metadata[index]
        if code == 1:
            return _text(operands)
        return self.values[operands[1]]._replace(type=self.types[operands[0]]) if code == 2 else index


class _Reader:
    """An operand counts back from the instruction's own number. If it points ahead, its type follows it."""

    def __init__(self, types: list[Type], values: list[Value]) -> None:
        self.types, self.values = types, values
        self.fields: Iterator[int] = iter(())

    def read(self, records: list[tuple[int, list[int]]]) -> Function:
        function, block, declared = Function(self.values), [], 0
        for code, operands in records:
            if code == _DECLARE_BLOCKS:
                declared = operands[0]
            elif code not in _SOURCE_LINES:
                self.fields = iter(operands)
                op, kind, used, detail = self._instruction(code)
                result = None if kind.kind == "void" else len(self.values)
                block.append(Instruction(op, kind, used, detail, result))
                if result is not None:
                    self.values.append(Value("result", kind))
                if op in TERMINATORS:
                    function.blocks.append(block)
                    block = []
        if block or not declared or declared != len(function.blocks):
            raise FormatError(f"expected {declared} whole basic blocks, found {len(function.blocks)}")
        return function

    def _instruction(self, code: int) -> tuple[str, Type, tuple[int, ...], Any]:
        fields, typed, value = self.fields, self._typed, self._value
        match code:
            case 34:
                next(fields)  # attributes
                stated = self._type() if next(fields) >> 15 & 1 else None
                callee, pointer = typed()
                count = len(self.values)
                arguments = [count - back & 0xFFFFFFFF for back in fields]
                return "call", (stated or pointer.members[0]).members[0], (callee, *arguments), None
            case 2:
                (left, kind), right = typed(), value()
                is_float = (kind.members[0] if kind.kind == "vector" else kind).kind == "float"
                return (_FLOAT_OPS if is_float else _INTEGER_OPS)[next(fields)], kind, (left, right), None
            case 26:
                (whole, kind), indices = typed(), tuple(fields)
                for index in indices:
                    kind = kind.members[index if kind.kind == "struct" else 0]
                return "extractvalue", kind, (whole,), indices
            case 3:
                (source, _), kind = typed(), self._type()
                return _CASTS[next(fields)], kind, (source,), None
            case 28:
                (left, kind), right, test = typed(), value(), next(fields)
                flags = Type("vector", kind.size, (FLAG,), kind.size) if kind.kind == "vector" else FLAG
                return "icmp" if test >= 32 else "fcmp", flags, (left, right), _TESTS[test]
            case 29:
                (met, kind), other, (condition, _) = typed(), value(), typed()
                return "select", kind, (condition, met, other), None
            case 16:
                kind, pairs = self._type(), list(fields)
                incoming = tuple(len(self.values) - _signed(back) for back in pairs[::2])
                return "phi", kind, incoming, tuple(pairs[1::2])
            case 11:
                first, *more = fields
                if not more:
                    return "br", VOID, (), (first,)
                return "br", VOID, (len(self.values) - more[1] & 0xFFFFFFFF,), (first, more[0])
            case 12:  # the cases are not counted back
                _, chosen, default, pairs = self._type(), value(), next(fields), list(fields)
                return "switch", VOID, (chosen, *pairs[::2]), (default, *pairs[1::2])
            case 10:
                return "ret", VOID, self._all_typed(), None
            case 15 | 36:
                return "unreachable" if code == 15 else "fence", VOID, (), None
            case 19:
                kind, _, _, alignment = self._type(), next(fields), next(fields), next(fields)
                return "alloca", Type("pointer", 0, (kind,)) if alignment & 64 else kind, (), None
            case 43:
                _, counted = next(fields), self._type()
                return "getelementptr", POINTER, self._all_typed(), counted
            case 20 | 41:
                (address, _), kind = typed(), self._type()
                return "load", kind, (address,), None
            case 44 | 45:
                (address, _), (stored, _) = typed(), typed()
                return "store", VOID, (stored, address), None
            case 38:
                (address, _), operand = typed(), value()
                return "atomicrmw", self.values[operand].type, (address, operand), _ATOMICS[next(fields)]
            case 46:
                (address, _), (expected, kind), new = typed(), typed(), value()
                return "cmpxchg", Type("struct", 0, (kind, FLAG), 2), (address, expected, new), None
            case 27:
                (whole, kind), (part, _) = typed(), typed()
                return "insertvalue", kind, (whole, part), tuple(fields)
            case 6:
                (vector, kind), (index, _) = typed(), typed()
                return "extractelement", kind.members[0], (vector, index), None
            case 7:
                (vector, kind), part, (index, _) = typed(), value(), typed()
                return "insertelement", kind, (vector, part, index), None
            case 8:
                (first, kind), second, mask = typed(), value(), value()
                length = self.values[mask].type.size
                return "shufflevector", Type("vector", length, kind.members, length), (first, second, mask), None
        # Whether it gives a value is not known either, and every later operand is counted from that.
        raise UnsupportedFormat(f"expected an instruction that DXIL allows, found LLVM's record {code}")

    def _type(self) -> Type:
        return self.types[next(self.fields)]

    def _value(self) -> int:
        return len(self.values) - next(self.fields) & 0xFFFFFFFF

    def _typed(self) -> tuple[int, Type]:
        number = self._value()
        return number, self.values[number].type if number < len(self.values) else self._type()

    def _all_typed(self) -> tuple[int, ...]:
        found = []
        for back in self.fields:
            found.append(len(self.values) - back & 0xFFFFFFFF)
            if found[-1] >= len(self.values):
                self._type()
        return tuple(found)


def _signed(stored: int) -> int:
    return -(stored >> 1) if stored & 1 else stored >> 1


def _text(characters: list[int]) -> str:
    return bytes(characters[: binary.MAX_TEXT_BYTES]).decode(errors="replace")
