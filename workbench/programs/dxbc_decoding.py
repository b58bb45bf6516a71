"""The instructions of shader models 4 and 5, as they are stored: vector registers and structured control flow."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, dxbc
from workbench.programs.dxbc_opcodes import DECLARING, OPCODES, OPERANDS, REGISTERS, STAGES

MAX_TOKENS = 1 << 20  # 4 MiB of instructions
MAX_INDEX_DEPTH = 4
CUSTOM_DATA, TABLE_CLASS = 53, 3
XYZW = (0, 1, 2, 3)
MASKS = [tuple(lane for lane in XYZW if mask >> lane & 1) for mask in range(16)]


class Index(NamedTuple):
    offset: int
    register: "Operand | None" = None  # added to the offset


class Operand(NamedTuple):
    register: str  # as in a listing: r, v, o, cb, t ..., and l for a literal
    indices: tuple[Index, ...]
    selection: str  # "mask", "swizzle", "one" (lane of four), "scalar" or "none"
    lanes: tuple[int, ...]
    values: tuple[int, ...] = ()  # a literal's bits
    extension: int = 0  # the token with the modifiers and the minimum precision

    @property
    def negated(self) -> bool:
        return bool(self.extension & 0x40)

    @property
    def absolute(self) -> bool:
        return bool(self.extension & 0x80)

    def source_lane(self, lane: int) -> int:
        """The register's lane that an instruction gets as its `lane`."""
        if self.selection == "swizzle":
            return self.lanes[lane]
        return lane if self.selection == "mask" else self.lanes[0]


class Instruction(NamedTuple):
    name: str
    token: int  # the first, whose bits 11 to 23 mean what the opcode says
    operands: tuple[Operand, ...] = ()
    numbers: tuple[int, ...] = ()  # what follows a declaration's operand, or a table's contents
    extensions: tuple[int, ...] = ()

    def bits(self, first: int, count: int = 1) -> int:
        return self.token >> first & ~(-1 << count)

    def extension(self, kind: int) -> int:
        """The extended token of a kind (1 texel offsets, 2 dimension, 3 channel types), or 0."""
        return next((token for token in self.extensions if token & 0x3F == kind), 0)

    @property
    def texel_offsets(self) -> tuple[int, ...]:
        return tuple((self.extension(1) >> at & 15 ^ 8) - 8 for at in (9, 13, 17))


class Code(NamedTuple):
    stage: str
    model: tuple[int, int]
    tokens: tuple[int, ...]

    def spans(self) -> Iterator[tuple[int, int]]:
        """Where each instruction starts and ends."""
        tokens, start, size = self.tokens, 2, len(self.tokens)
        while start < size:
            token = tokens[start]
            if token & 0x7FF != CUSTOM_DATA:
                end = start + (token >> 24 & 0x7F)
            else:
                end = start + max(tokens[start + 1], 2) if start + 1 < size else start
            if not start < end <= size:
                raise FormatError(f"expected an instruction of 1 to {size - start} tokens at token {start}")
            yield start, end
            start = end

    def instructions(self) -> list[Instruction]:
        return [self.instruction(start, end) for start, end in self.spans()]

    def instruction(self, start: int, end: int) -> Instruction:
        token, *rest = self.tokens[start:end]
        name = OPCODES.get(token & 0x7FF, f"opcode_{token & 0x7FF}")
        if name == "customdata":
            is_table = token >> 11 == TABLE_CLASS
            return Instruction("dcl_immediateConstantBuffer" if is_table else name, token, numbers=tuple(rest[1:]))
        if name in ("dcl_interface", "fcall"):
            raise UnsupportedFormat("the program calls through interfaces, which are linked only when it is bound")
        try:
            found = _instruction(name, token, rest)
        except IndexError:
            raise FormatError(f"the operands of {name} at token {start} run past its end") from None
        if name in OPERANDS and len(found.operands) != len(OPERANDS[name]):
            expected = len(OPERANDS[name])
            raise FormatError(f"expected {expected} operands of {name} at token {start}, found {len(found.operands)}")
        return found


def read_code(data: bytes) -> Code:
    """The instruction tokens of a DXBC container."""
    parts = dxbc.parts(data)
    part = parts.get("SHEX") or parts.get("SHDR")
    if part is None:
        raise FormatError(f"expected a part SHEX or SHDR, with the instructions, found {', '.join(parts) or 'none'}")
    version, stage, count = binary.unpack("<HHI", part, 0, "the instructions' header")
    if stage >= len(STAGES) or version >> 4 not in (4, 5):
        raise UnsupportedFormat(f"expected shader model 4 or 5, found version {version:#x} for stage {stage}")
    if not 2 <= count <= MAX_TOKENS:
        raise FormatError(f"expected 2 to {MAX_TOKENS} instruction tokens, found {count}")
    binary.require(part, 0, 4 * count, "the instructions")
    return Code(STAGES[stage], (version >> 4, version & 15), struct.unpack_from(f"<{count}I", part))


def selection(token: int) -> tuple[str, tuple[int, ...]]:
    """How an operand's first token chooses lanes, and those lanes."""
    if token & 3 != 2:
        return "scalar" if token & 3 else "none", (0,)
    if token & 12 == 0:
        return "mask", MASKS[token >> 4 & 15]
    if token & 12 == 4:
        return "swizzle", (token >> 4 & 3, token >> 6 & 3, token >> 8 & 3, token >> 10 & 3)
    return "one", (token >> 4 & 3,)


def _instruction(name: str, token: int, rest: Sequence[int]) -> Instruction:
    extensions, at = _extensions(token, rest, 0)
    operands: list[Operand] = []
    if not name.startswith("dcl_"):
        while at < len(rest):
            operand, at = _operand(rest, at, 0)
            operands.append(operand)
    elif DECLARING.fullmatch(name):
        operand, at = _operand(rest, at, 0)
        operands.append(operand)
    return Instruction(name, token, tuple(operands), tuple(rest[at:]), extensions)


def _extensions(token: int, tokens: Sequence[int], start: int) -> tuple[tuple[int, ...], int]:
    end = start
    while token >> 31:
        token, end = tokens[end], end + 1
    return tuple(tokens[start:end]), end


def _operand(tokens: Sequence[int], at: int, depth: int) -> tuple[Operand, int]:
    if depth > MAX_INDEX_DEPTH:
        raise FormatError(f"expected indices nested at most {MAX_INDEX_DEPTH} deep")
    token = tokens[at]
    extensions, at = _extensions(token, tokens, at + 1)
    register = REGISTERS.get(token >> 12 & 0xFF) or f"register_{token >> 12 & 0xFF}"
    values: tuple[int, ...] = ()
    if register in ("l", "d"):
        count = 4 if token & 3 == 2 else 1 + (register == "d")
        values, at = tuple(tokens[at + n] for n in range(count)), at + count
    indices = []
    for dimension in range(token >> 20 & 3):
        stored, offset, relative = token >> 22 + 3 * dimension & 7, 0, None
        if stored not in (0, 2, 3):
            raise UnsupportedFormat(f"expected an index of 32 bits, found one stored in way {stored}")
        if stored != 2:
            offset, at = tokens[at], at + 1
        if stored:
            relative, at = _operand(tokens, at, depth + 1)
        indices.append(Index(offset, relative))
    return Operand(register, tuple(indices), *selection(token), values, extensions[0] if extensions else 0), at
