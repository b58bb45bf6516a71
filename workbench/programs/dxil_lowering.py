"""From DXIL to the scalar form: LLVM's own instructions. `dxil_operations` has the calls that are Direct3D's."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.errors import FormatError
from workbench.formats import dxbc, dxil, llvm
from workbench.formats.llvm import Instruction, Type
from workbench.programs import flow
from workbench.programs.dxil_operations import ANYTHING, Address, Operations, Row, Several
from workbench.programs.form import MAX_NODES, TRUE, Form, Resource

MAX_BLOCKS = 1 << 13  # counting each case of a switch
MAX_WORDS = 1 << 18  # of local, shared and table memory together
MAX_NESTING = 16  # of constants

_SHARED = 3  # the address space
_RENAMED = {"fadd": "add", "fsub": "sub", "fmul": "mul", "fdiv": "div", "frem": "rem", "add": "iadd", "sub": "isub"}
_RENAMED |= {"mul": "imul", "sdiv": "idiv", "srem": "irem", "lshr": "ushr", "ashr": "ishr", "fptoui": "ftou"}
_RENAMED |= {"fptosi": "ftoi", "uitofp": "utof", "sitofp": "itof"}
_RENAMED |= {op: op for op in ("udiv", "urem", "shl", "and", "or", "xor")}
_INTEGER_TESTS = {"eq": "ieq", "ne": "ine", "slt": "ilt", "sge": "ige", "ult": "ult", "uge": "uge"}
_FLOAT_TESTS = {"oeq": "eq", "une": "ne", "olt": "lt", "oge": "ge"}
_SWAPPED = {"sgt": "slt", "sle": "sge", "ugt": "ult", "ule": "uge", "ogt": "olt", "ole": "oge"}
_NEGATED = {"ugt": "ole", "uge": "olt", "ult": "oge", "ule": "ogt", "ueq": "one", "uno": "ord", "true": "false"}
_ATOMICS = {"xchg": "exchange", "add": "iadd", "max": "imax", "min": "imin"}
_ATOMICS |= {op: op for op in ("and", "or", "xor", "umax", "umin")}
_NEGATIVE_ZERO = 0x80000000


class _Exit(NamedTuple):
    """How a block of the form ends. Its targets are LLVM's blocks; None goes on to the next case of a switch."""

    block: int
    targets: tuple[int | None, ...]
    condition: int | None = None


def lower(data: bytes) -> Form:
    """The form of a DXIL program, given its container. A node's `origin` counts the function's instructions."""
    shader = dxil.read_shader(dxbc.parts(data)["DXIL"])
    with llvm.expecting("instructions that fit their operands"):
        return _Lowering(shader).form()


class _Lowering(Operations):
    def __init__(self, shader: dxil.Shader) -> None:
        super().__init__(shader)
        self.memories = self.words = 0
        self.phis: list[tuple[int, int, Instruction]] = []

    def form(self) -> Form:
        build, blocks = self.build, self.shader.function.blocks
        if sum(len(block[-1].operands) or 1 for block in blocks) > MAX_BLOCKS:
            raise FormatError(f"expected at most {MAX_BLOCKS} basic blocks and cases")
        if self.shader.has_other_functions:
            self.opaque("a second function", touching=ANYTHING)
        origins = [0]
        for block in blocks:
            origins.append(origins[-1] + len(block))
        starts, exits = {}, {}
        for number in flow.reverse_postorder([block[-1].detail or () for block in blocks]):
            starts[number] = build.block = build.new_block() if number else 0
            for build.origin, instruction in enumerate(blocks[number][:-1], origins[number]):
                made = self._phi(number, instruction) if instruction.op == "phi" else self._instruction(instruction)
                if instruction.result is not None:
                    self.made[instruction.result] = made
            build.origin = origins[number + 1] - 1
            exits[number] = list(self._exits(blocks[number][-1]))
        edges: dict[tuple[int, int | None], list[int]] = {}
        for number, listed in exits.items():
            for build.block, targets, condition in listed:
                build.end_block(*(build.block + 1 if to is None else starts[to] for to in targets), condition=condition)
                for target in targets:
                    edges.setdefault((number, target), []).append(build.block)
        predecessors = build.finish("").predecessors()
        if sum(len(predecessors[starts[number]]) for _, number, _ in self.phis) > MAX_NODES:
            raise FormatError(f"expected at most {MAX_NODES} values in all phis")
        for phi, number, instruction in self.phis:
            incoming = {}
            for source, value in dict(zip(instruction.detail, instruction.operands, strict=True)).items():
                for build.block in edges.get((source, number), ()):
                    incoming[build.block] = self.node(value)
            if not number or incoming.keys() != set(predecessors[starts[number]]):
                raise FormatError(f"expected the phi of block {number} to have a value for each way into it")
            build.set_phi(phi, incoming)
        return build.finish(self.shader.stage, self.shader.threads)

    def _phi(self, block: int, instruction: Instruction) -> Any:
        if len(set(instruction.operands)) == 1:
            return self.value(instruction.operands[0])
        self.phis.append((self.build.add("phi"), block, instruction))
        return self.phis[-1][0]

    def _exits(self, last: Instruction) -> Iterator[_Exit]:
        build = self.build
        if last.op != "switch":
            condition = self.node(last.operands[0]) if last.op == "br" and last.operands else None
            yield _Exit(build.block, last.detail or (), condition)
            return
        for case, target in zip(last.operands[1:], last.detail[1:], strict=True):
            yield _Exit(build.block, (target, None), self.arithmetic("ieq", last.operands[0], case))
            build.block = build.new_block()
        yield _Exit(build.block, last.detail[:1])

    def _instruction(self, instruction: Instruction) -> Any:
        op, kind, operands, detail, _ = instruction
        build = self.build
        if op == "call":
            return self.call(instruction)
        if op == "extractvalue":
            return self._extract(instruction)
        if op == "alloca":
            return self._memory("local", kind.members[0], None)
        if op == "getelementptr":
            return self._address(instruction)
        if not self.fits(instruction):
            return self.unknown(f"{op} of another width", instruction)
        if op == "fsub" and self.literal(self.node(operands[0])) == _NEGATIVE_ZERO:
            return build.add("neg", self.node(operands[1]))
        if op == "xor" and self.literal(self.node(operands[1])) == TRUE:
            return build.add("not", self.node(operands[0]))
        if op in _RENAMED and (kind.size > 1 or op in ("and", "or", "xor")):
            return self.arithmetic(_RENAMED[op], *operands)
        match op:
            case "icmp":
                swapped = detail in _SWAPPED
                return self.arithmetic(_INTEGER_TESTS[_SWAPPED.get(detail, detail)], *operands[:: -1 if swapped else 1])
            case "fcmp":
                return self._float_test(detail, *map(self.node, operands))
            case "select":
                return build.add("select", *map(self.node, operands))
            case "zext" | "sext":
                return self.widened(operands[0], "u" if op == "zext" else "i")
            case "trunc" if kind.size == 1:
                return build.add("ine", build.add("and", self.node(operands[0]), build.literal(1)), build.literal(0))
            case "trunc" | "fpext" | "fptrunc" | "addrspacecast":
                return self.value(operands[0])
            case "bitcast" if kind.kind == "pointer" or kind.size == 32:
                return self.value(operands[0])
            case "load" | "store" | "atomicrmw" | "cmpxchg":
                return self._use_memory(instruction)
        return self.unknown(op, instruction)

    def _float_test(self, test: str, left: int, right: int) -> int:
        add = self.build.add
        if test in _NEGATED:
            return add("not", self._float_test(_NEGATED[test], left, right))
        if test in _SWAPPED:
            return self._float_test(_SWAPPED[test], right, left)
        if test == "one":
            return add("or", add("lt", left, right), add("lt", right, left))
        if test == "ord":
            return add("and", add("eq", left, left), add("eq", right, right))
        return self.build.literal(0) if test == "false" else add(_FLOAT_TESTS[test], left, right)

    def _extract(self, instruction: Instruction) -> Any:
        whole, index = self.value(instruction.operands[0]), instruction.detail[0]
        if isinstance(whole, Row):
            return self.constant_lane(whole, index, instruction.type)
        if isinstance(whole, list):
            return whole[index]
        if isinstance(whole, Several) and (index < 4 or self.build.nodes[whole.node].op == "unknown"):
            return self.build.add("lane", whole.node, detail=index)
        return self.unknown("the status of a read" if isinstance(whole, Several) else "extractvalue", instruction)

    def _memory(self, role: str, kind: Type, initial: int | None) -> Address:
        self.memories, self.words = self.memories + 1, self.words + max(kind.scalars, 1)
        if self.words > MAX_WORDS:
            raise FormatError(f"expected at most {MAX_WORDS} words of local, shared and table memory")
        words: list[int] = []
        if initial is not None and self.values[initial].kind != "undefined":
            self._flatten(initial, words, 0)
            if len(words) != kind.scalars:
                raise FormatError(f"expected a variable to start with {kind.scalars} values, found {len(words)}")
        memory = Resource(role, self.memories - 1, words=kind.scalars, values=tuple(words))
        return Address(memory, self.build.literal(0))

    def _flatten(self, number: int, words: list[int], depth: int) -> None:
        kind, of, content = self.values[number]
        if depth > MAX_NESTING or not 0 < of.scalars <= MAX_WORDS - len(words) or (kind, content) == ("aggregate", []):
            raise FormatError(f"expected at most {MAX_WORDS} starting values, nested at most {MAX_NESTING} deep")
        if kind == "aggregate":
            for member in content:
                self._flatten(member, words, depth + 1)
        elif kind == "numbers":
            words += [_bits(of.members[0], value) for value in content] or [0]
        else:
            words += [_bits(of, content)] if kind == "number" else [0] * of.scalars

    def _address(self, instruction: Instruction) -> Any:
        base = self.value(instruction.operands[0])
        if not isinstance(base, Address):
            return self.unknown("getelementptr", instruction)
        word, kind = base.word, Type("array", 0, (instruction.detail,))
        for index in instruction.operands[1:]:
            if kind.kind == "struct":
                member = self.values[index].number
                step, kind = self.build.literal(sum(m.scalars for m in kind.members[:member])), kind.members[member]
            else:
                kind = kind.members[0]
                step = self._folded("imul", self.widened(index, "i"), self.build.literal(kind.scalars))
            word = self._folded("iadd", word, step)
        return Address(base.memory, word)

    def _folded(self, op: str, left: int, right: int) -> int:
        """So that a fixed address is a literal, and a plain index stays itself."""
        first, second, neutral = self.literal(left), self.literal(right), int(op == "imul")
        if first is not None and second is not None:
            return self.build.literal(first * second if op == "imul" else first + second)
        return right if first == neutral else left if second == neutral else self.build.add(op, left, right)

    def _use_memory(self, instruction: Instruction) -> Any:
        op, _, operands, detail, _ = instruction
        address, build = self.value(operands[op == "store"]), self.build
        if not isinstance(address, Address) or (op == "atomicrmw" and detail not in _ATOMICS):
            return self.unknown(op, instruction)
        if op == "load":
            return build.add("read", address.word, detail=address.memory)
        if op == "store":
            return build.add("write", address.word, self.node(operands[0]), detail=address.memory)
        named = {"index": address.word, "value": self.node(operands[-1])}
        if op == "atomicrmw":
            return self.atomic(address.memory, _ATOMICS[detail], named)
        before = self.atomic(address.memory, "compare_exchange", named | {"compare": self.node(operands[1])})
        return [before, build.add("ieq", before, self.node(operands[1]))]

    def constant(self, number: int) -> Any:
        kind, of, content = self.values[number]
        if kind == "variable":
            role = "shared" if of.size == _SHARED else "table" if content[1] else "local"
            return self._memory(role, of.members[0], content[0])
        if kind in ("cast", "address"):
            self.depth += 1
            if self.depth > MAX_NESTING:
                raise FormatError(f"expected constants nested at most {MAX_NESTING} deep")
            block, self.build.block = self.build.block, 0  # any block may use it
            made = self.value(content) if kind == "cast" and of.kind == "pointer" else None
            made = self._address(content) if kind == "address" else made
            self.build.block, self.depth = block, self.depth - 1
            if made is not None:
                return made
        if kind == "result":
            raise FormatError(f"expected value {number} to be made before it is used")
        if kind in ("number", "zero", "undefined"):
            return self.build.literal(_bits(of, content or 0))
        return self.build.add("lane", self.opaque(f"a constant ({kind})", block=0), detail=0, block=0)


def _bits(kind: Type, number: int) -> int:
    if kind.kind == "float" and kind.size == 16:
        return int.from_bytes(struct.pack("<f", *struct.unpack("<e", number.to_bytes(2, "little"))), "little")
    return TRUE if kind.size == 1 and number else number & TRUE
