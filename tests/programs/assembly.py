"""Just enough of an assembler to write the DXBC that no compiler would."""

import struct

from workbench.programs.dxbc_opcodes import OPCODES, REGISTERS

NUMBERS = {name: number for number, name in OPCODES.items()}
KINDS = {name: number for number, name in REGISTERS.items()}
NOT_ZERO = 1 << 18


def written(register, *indices, mask=1):
    return [2 | mask << 4 | KINDS[register] << 12 | len(indices) << 20, *indices]


def read(register, *indices, lanes=(0, 0, 0, 0)):
    swizzle = sum(lane << 2 * place for place, lane in enumerate(lanes))
    return [6 | swizzle << 4 | KINDS[register] << 12 | len(indices) << 20, *indices]


def literal(bits):
    return [1 | KINDS["l"] << 12, bits]


def op(name, *operands, flags=0):
    tokens = [token for operand in operands for token in operand]
    return [NUMBERS.get(name, name) | flags | 1 + len(tokens) << 24, *tokens]


def container(*instructions, stage=1):
    """A program of shader model 5 with no signatures, so its inputs are V0, V1 ... and its outputs O0, O1 ..."""
    tokens = [token for instruction in instructions for token in instruction]
    code = struct.pack(f"<{len(tokens) + 2}I", stage << 16 | 0x50, len(tokens) + 2, *tokens)
    return b"DXBC" + bytes(16) + struct.pack("<4I4sI", 1, 44 + len(code), 1, 36, b"SHEX", len(code)) + code
