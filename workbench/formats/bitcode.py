"""LLVM's bitstream, as blocks of records. Only the blocks asked for are read; the rest are stepped over."""

from collections.abc import Collection
from typing import NamedTuple

from workbench.errors import FormatError
from workbench.formats import binary

MAX_NESTING = 8
MAX_OPERANDS = 1 << 22  # in all the records that are read

_Operand = tuple[int, int]  # encoding, and its width or value

_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHARACTER, _BLOB = range(6)
_END, _ENTER, _DEFINE, _PLAIN = range(4)
_BLOCK_INFO = 0
_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"


class Block(NamedTuple):
    kind: int
    records: list[tuple[int, list[int]]]  # code, operands
    blocks: list["Block"]

    def inside(self, kind: int) -> list[tuple[int, list[int]]]:
        """The records of the blocks of one kind that lie directly in this one."""
        return [record for block in self.blocks if block.kind == kind for record in block.records]


def read_block(data: bytes, blocks: Collection[int]) -> Block:
    """The first top-level block, with the wanted kinds of block inside it."""
    binary.expect_magic(data, b"BC\xc0\xde", "LLVM bitcode")
    stream = _Stream(data, {_BLOCK_INFO, *blocks})
    if stream.fixed(2) != _ENTER:
        raise stream.error("a block")
    return stream.block(0)


class _Stream:
    def __init__(self, data: bytes, wanted: set[int]) -> None:
        self.data, self.wanted = data, wanted
        self.position, self.operands = 32, 0
        self.shared: dict[int, list[list[_Operand]]] = {}  # abbreviations that every block of a kind starts with

    def error(self, expected: str) -> FormatError:
        return FormatError(f"expected {expected} at offset {self.position // 8:#x} of the bitcode")

    def fixed(self, width: int) -> int:
        start, end = self.position, self.position + width
        if end > 8 * len(self.data):
            raise self.error("more data")
        self.position = end
        return int.from_bytes(self.data[start >> 3 : end + 7 >> 3], "little") >> (start & 7) & (1 << width) - 1

    def variable(self, width: int) -> int:
        value, more = 0, 1 << width - 1
        for shift in range(0, 65, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & more - 1) << shift
            if not chunk & more:
                return value
        raise self.error("a number of at most 64 bits")

    def block(self, depth: int) -> Block:
        kind, width = self.variable(8), self.variable(4)
        self._align()
        words = self.fixed(32)
        found = Block(kind, [], [])
        if kind not in self.wanted:
            self.position += 32 * words
            return found
        if depth > MAX_NESTING or not 2 <= width <= 32:
            raise self.error(f"a sound block, nested at most {MAX_NESTING} deep")
        defined = abbreviations = list(self.shared.get(kind, ()))
        self._count(len(abbreviations))
        while (entry := self.fixed(width)) != _END:
            if entry == _ENTER:
                found.blocks.append(self.block(depth + 1))
            elif entry == _DEFINE:
                defined.append(self._abbreviation())
            elif entry - 4 >= len(abbreviations):
                raise self.error("a known abbreviation")
            else:
                code, *operands = self._plain() if entry == _PLAIN else self._abbreviated(abbreviations[entry - 4])
                if kind != _BLOCK_INFO:
                    found.records.append((code, operands))
                elif code == 1 and operands:  # names the kind of block that the next abbreviations are for
                    defined = self.shared.setdefault(operands[0], [])
        self._align()
        return found

    def _align(self) -> None:
        self.position += -self.position % 32

    def _count(self, operands: int) -> range:
        self.operands += operands
        if self.operands > MAX_OPERANDS:
            raise self.error(f"at most {MAX_OPERANDS} operands")
        return range(operands)

    def _abbreviation(self) -> list[_Operand]:
        operands = []
        for _ in self._count(self.variable(5)):
            if self.fixed(1):
                operands.append((_LITERAL, self.variable(8)))
                continue
            encoding = self.fixed(3)
            width = self.variable(5) if encoding in (_FIXED, _VARIABLE) else 1
            if not _FIXED <= encoding <= _BLOB or width > 64 or (encoding, width) == (_VARIABLE, 1):
                raise self.error("an operand's encoding")
            operands.append((encoding, width) if width else (_LITERAL, 0))
        if not operands or operands[0][0] in (_ARRAY, _BLOB) or operands[-1][0] == _ARRAY:
            raise self.error("an abbreviation with a code, and a type for its array")
        return operands

    def _plain(self) -> list[int]:
        code, count = self._numbers(2)
        self._count(count + 1)
        return [code, *self._numbers(count)]

    def _numbers(self, count: int) -> list[int]:
        """As `variable(6)` many times over. Most of a program is such numbers, so their chunks are fetched together."""
        values: list[int] = []
        value = shift = 0
        while count:
            chunks = count if count < 32 else 32
            window = self.fixed(6 * chunks)
            for _ in range(chunks):
                if window & 32:
                    value |= (window & 31) << shift
                    shift += 5
                else:
                    values.append(value | (window & 31) << shift)
                    value = shift = 0
                    count -= 1
                window >>= 6
            if shift > 64:
                raise self.error("a number of at most 64 bits")
        return values

    def _abbreviated(self, abbreviation: list[_Operand]) -> list[int]:
        self._count(len(abbreviation))
        values: list[int] = []
        operands = iter(abbreviation)
        for operand in operands:
            if operand[0] == _ARRAY:
                element, count = next(operands), self._count(self.variable(6))
                values += self._bytes(len(count)) if element == (_FIXED, 8) else [self._scalar(*element) for _ in count]
            elif operand[0] == _BLOB:
                size = self._count(self.variable(6))
                self._align()
                values += self._bytes(len(size))
                self._align()
            else:
                values.append(self._scalar(*operand))
        return values

    def _bytes(self, count: int) -> bytes:
        return self.fixed(8 * count).to_bytes(count, "little")

    def _scalar(self, encoding: int, width: int) -> int:
        if encoding == _LITERAL:
            return width
        if encoding == _CHARACTER:
            return _CHARACTERS[self.fixed(6)]
        return self.variable(width) if encoding == _VARIABLE else self.fixed(width)
