"""The constants that a DXBC program loads, found without lowering it: a census asks this of thousands of programs."""

from collections.abc import Iterator
from functools import lru_cache

from workbench.programs.dxbc_declarations import Declarations
from workbench.programs.dxbc_decoding import XYZW, Code, Operand, read_code, selection
from workbench.programs.dxbc_opcodes import OPCODES, OPERANDS
from workbench.programs.names import Load

# Instructions with one destination whose sources all read the same lanes: those written (0), or the first so many.
_PLAIN = {
    number: int(roles[1][1:] or 0)
    for number, name in OPCODES.items()
    if (roles := OPERANDS.get(name, ()))[:1] == ("D",) and len({role[1:] for role in roles[1:]}) == 1
    if roles[1].islower() and set(roles[1:]).isdisjoint("DRS")
}
_NO_RESOURCE = ("dcl_input", "dcl_output", "dcl_temps", "dcl_globalFlags")
_SKIPPED = {number for number, name in OPCODES.items() if name.startswith(_NO_RESOURCE)}
_CONSTANT, _LITERAL, _LONG_LITERAL = 8, 4, 5


def constant_loads(data: bytes) -> set[Load]:
    """Every lane that an instruction takes from a constant buffer.

    An unknown instruction counts as taking all four lanes of its operands.
    """
    code = read_code(data)
    declared = Declarations(code.model)
    loads: set[Load] = set()
    tokens = code.tokens
    for start, end in code.spans():
        opcode = tokens[start] & 0x800007FF  # with the bit that says that more opcode tokens follow
        if opcode in _SKIPPED:
            continue
        if opcode not in _PLAIN or not _add_plain(tokens, start, end, _PLAIN[opcode], loads):
            loads.update(_loads(code, start, end, declared))
    return loads


def _add_plain(tokens: tuple[int, ...], start: int, end: int, count: int, loads: set[Load]) -> bool:
    """Steps over the operands by their sizes alone. False if one of them needs the whole decoder."""
    at = start + 1
    while at < end:
        token = tokens[at]
        size, is_constant = _shape(token)
        at += size
        if not size or at > end or (token >> 31 and tokens[at - size + 1] >> 31):
            return False
        if is_constant:
            slot, row = tokens[at - 2], tokens[at - 1]
            for lane in _lanes(tokens[start + 1], token, count):
                loads.add(Load(0, slot, row, lane, False))
    return True


@lru_cache(maxsize=1 << 12)
def _shape(token: int) -> tuple[int, bool]:
    """An operand's tokens, or 0 if it is not plain, and whether it is a constant."""
    register, indices = token >> 12 & 0xFF, token >> 20 & 3
    if token >> 22 & 0x1FF or register == _LONG_LITERAL or (register == _CONSTANT and indices != 2):
        return 0, False
    values = (4 if token & 3 == 2 else 1) * (register == _LITERAL)
    return 1 + (token >> 31) + values + indices, register == _CONSTANT


@lru_cache(maxsize=1 << 12)
def _lanes(destination: int, source: int, count: int) -> set[int]:
    operand = Operand("cb", (), *selection(source))
    written = selection(destination)[1] if destination & 3 else ()
    return {operand.source_lane(lane) for lane in XYZW[:count] or written}


def _loads(code: Code, start: int, end: int, declared: Declarations) -> Iterator[Load]:
    if not OPCODES.get(code.tokens[start] & 0x7FF, "").startswith(("dcl_", "customdata")):
        if all(token >> 12 & 0xFF != _CONSTANT for token in code.tokens[start + 1 : end]):
            return
        instruction = code.instruction(start, end)
        for operand, lanes in zip(instruction.operands, declared.lanes_read(instruction), strict=True):
            yield from _operand_loads(operand, lanes, declared)
    else:
        declared.add(code.instruction(start, end))


def _operand_loads(operand: Operand, lanes: tuple[int, ...], declared: Declarations) -> Iterator[Load]:
    for index in operand.indices:
        if index.register:
            yield from _operand_loads(index.register, (0,), declared)
    if operand.register == "cb":
        buffer, row = declared.constant_buffer(operand), operand.indices[-1]
        for lane in lanes:
            yield Load(buffer.space, buffer.slot, row.offset, operand.source_lane(lane), row.register is not None)
