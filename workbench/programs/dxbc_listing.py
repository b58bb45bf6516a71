"""DXBC instructions as text, in the syntax of Microsoft's disassembler."""

import math
import struct

from workbench.programs.dxbc_decoding import Index, Instruction, Operand, read_code
from workbench.programs.dxbc_opcodes import DIMENSIONS, OPERANDS
from workbench.programs.form import as_float

_CONDITIONAL = ("breakc", "callc", "continuec", "discard", "if", "retc")
_OPENING, _CLOSING = ("if", "else", "loop", "switch"), ("else", "endif", "endloop", "endswitch")
_CHANNELS = dict(
    enumerate(["unorm", "snorm", "sint", "uint", "float", "mixed", "double", "<continued>", "<unused>"], 1)
)
_PRECISIONS = {1: "min16f", 2: "min2_8f", 4: "min16i", 5: "min16u"}
_SYNC_FLAGS = {14: "_uglobal", 13: "_ugroup", 12: "_g", 11: "_t"}
_GLOBAL_FLAGS = """
refactoringAllowed enableDoublePrecisionFloatOps forceEarlyDepthStencil enableRawAndStructuredBuffers skipOptimization
enableMinimumPrecision enable11_1DoubleExtensions enable11_1ShaderExtensions allResourcesBound
"""
_SYSTEM_VALUES = """
undefined position clip_distance cull_distance rendertarget_array_index viewport_array_index vertex_id primitive_id
instance_id is_front_face sampleIndex finalQuadUeq0EdgeTessFactor finalQuadVeq0EdgeTessFactor
finalQuadUeq1EdgeTessFactor finalQuadVeq1EdgeTessFactor finalQuadUInsideTessFactor finalQuadVInsideTessFactor
finalTriUeq0EdgeTessFactor finalTriVeq0EdgeTessFactor finalTriWeq0EdgeTessFactor finalTriInsideTessFactor
finalLineDetailTessFactor finalLineDensityTessFactor
"""
# What a declaration can choose, numbered from 1.
_CHOICES = {
    "dcl_inputprimitive": "point line triangle - - lineadj triangleadj",
    "dcl_outputtopology": "pointlist linelist linestrip trianglelist trianglestrip",
    "dcl_tessellator_domain": "domain_isoline domain_tri domain_quad",
    "dcl_tessellator_partitioning": "partitioning_integer partitioning_pow2 partitioning_fractional_odd "
    "partitioning_fractional_even",
    "dcl_tessellator_output_primitive": "output_point output_line output_triangle_cw output_triangle_ccw",
}
_INTERPOLATIONS = {
    1: "constant",
    2: "linear",
    3: "linear centroid",
    4: "linear noperspective",
    5: "linear noperspective centroid",
    6: "linear sample",
    7: "linear noperspective sample",
}


def listing(data: bytes) -> list[str]:
    """One line for each instruction of a DXBC program, declarations included. A node's `origin` counts these lines."""
    code, lines, depth = read_code(data), [], 0
    for instruction in code.instructions():
        depth = max(depth - (instruction.name in _CLOSING), 0)
        is_declaration = instruction.name.startswith("dcl_")
        text = _declaration(instruction, code.model >= (5, 1)) if is_declaration else _instruction(instruction)
        lines.append("  " * min(depth, 64) + text.rstrip())
        depth += instruction.name in _OPENING
    return lines


def _instruction(instruction: Instruction) -> str:
    name = instruction.name
    roles = OPERANDS.get(name) or "b" * len(instruction.operands)
    operands = (_operand(operand, role[0]) for operand, role in zip(instruction.operands, roles, strict=True))
    if name == "sync":
        return name + "".join(flag for bit, flag in _SYNC_FLAGS.items() if instruction.bits(bit))
    if name in _CONDITIONAL:
        name += "_nz" if instruction.bits(18) else "_z"
    offsets, dimension, channels = (instruction.extension(kind) for kind in (1, 2, 3))
    name += "_aoffimmi" * bool(offsets) + "_indexable" * bool(dimension)
    if offsets:
        name += f"({','.join(map(str, instruction.texel_offsets))})"
    if dimension:
        stride = dimension >> 11 & 0xFFF
        name += f"({_dimension(dimension >> 6 & 31)}{f', stride={stride}' if stride else ''})"
    if channels:
        name += _channels(channels >> 6)
    if instruction.name == "resinfo":
        name += {1: "_rcpFloat", 2: "_uint"}.get(instruction.bits(11, 2), "")
    if instruction.name == "sampleinfo":
        name += "_uint" * instruction.bits(11)
    name += "_sat" * instruction.bits(13)
    if precise := "".join(lane for bit, lane in enumerate("xyzw", 19) if instruction.bits(bit)):
        name += " [precise]" if precise == "xyzw" else f" [precise({precise})]"
    return f"{name} {', '.join(operands)}"


def _declaration(declared: Instruction, has_ranges: bool) -> str:
    name, numbers = declared.name, list(declared.numbers)
    first, second, third = [*numbers, 0, 0, 0][:3]
    if name == "dcl_globalFlags":
        return f"{name} {' | '.join(flag for bit, flag in enumerate(_GLOBAL_FLAGS.split(), 11) if declared.bits(bit))}"
    if name == "dcl_immediateConstantBuffer":
        rows = (", ".join(_literal(bits, "b") for bits in numbers[at : at + 4]) for at in range(0, len(numbers), 4))
        return f"{name} {{ {', '.join(f'{{ {row}}}' for row in rows)} }}"
    if name == "dcl_indexableTemp":
        return f"{name} x{first}[{second}], {third}"
    if choice := dict(enumerate(_CHOICES.get(name, "").split(), 1)).get(declared.bits(11, 6)):
        return f"{name} {choice}"
    if not declared.operands:
        return f"{name} {', '.join(map(str, numbers or [declared.bits(11, 13)]))}"
    operand = declared.operands[0]
    text, after = _operand(operand, "b"), list(map(str, numbers))
    if operand.register in ("cb", "t", "u", "s"):
        text = _operand(operand._replace(selection="none"), "b").replace("cb", "CB")
        if has_ranges and len(operand.indices) == 3 and after:
            text = "{}{}[{}:{}]".format(operand.register.upper(), *(index.offset for index in operand.indices))
            after[-1] = f"space={after[-1]}"
            text += f"[{after.pop(0)}]" if operand.register == "cb" else ""
    if name == "dcl_constantbuffer":
        after.insert(0, "dynamicIndexed" if declared.bits(11) else "immediateIndexed")
    elif name == "dcl_sampler":
        after.insert(0, {1: "mode_comparison", 2: "mode_mono"}.get(declared.bits(11, 4), "mode_default"))
    elif name in ("dcl_resource", "dcl_uav_typed"):
        name += f"_{_dimension(declared.bits(11, 5))}"
        name += f"({declared.bits(16, 7)})" * ("2dms" in name)
        text, after = f"{_channels(first)} {text}", after[1:]
    elif name.endswith(("_sgv", "_siv")):
        after = [dict(enumerate(_SYSTEM_VALUES.split())).get(first, str(first))]
    elif name == "dcl_indexrange":
        return f"{name} {text} {first}"
    if name.startswith("dcl_input_ps"):
        text = f"{_INTERPOLATIONS.get(declared.bits(11, 4), '')} {text}".lstrip()
    if name.startswith("dcl_uav"):
        name += "_glc" * declared.bits(16) + "_opc" * declared.bits(23)
    return f"{name} {', '.join([text, *after])}"


def _dimension(number: int) -> str:
    return DIMENSIONS[number][1] if number in DIMENSIONS else str(number)


def _channels(bits: int) -> str:
    return f"({','.join(_CHANNELS.get(bits >> 4 * lane & 15, '?') for lane in range(4))})"


def _operand(operand: Operand, kind: str) -> str:
    if operand.register == "l":
        text = f"l({(',' if kind == 'b' else ', ').join(_literal(bits, kind) for bits in operand.values)})"
    elif operand.register == "d":
        doubles = struct.iter_unpack("<d", struct.pack(f"<{len(operand.values)}I", *operand.values))
        text = f"d({', '.join(f'{value:f}l' for (value,) in doubles)})"
    else:
        text = _register(operand)
        if operand.selection in ("mask", "swizzle", "one") and operand.lanes:
            text += "." + "".join("xyzw"[lane] for lane in operand.lanes)
    text = "-" * operand.negated + (f"|{text}|" if operand.absolute else text)
    precision = _PRECISIONS.get(operand.extension >> 14 & 7)
    return f"{text} {{{precision}}}" if precision else text


def _register(operand: Operand) -> str:
    name, indices = operand.register, operand.indices
    if len(indices) == (3 if name == "cb" else 2) and name in ("cb", "t", "u", "s"):
        name = name.upper()  # a range of shader model 5.1
    is_array = name in ("icb", "vicp", "vocp") or (name == "v" and len(indices) == 2)
    if indices and not is_array and not indices[0].register:
        name, indices = f"{name}{indices[0].offset}", indices[1:]
    return name + "".join(map(_index, indices))


def _index(index: Index) -> str:
    return f"[{_operand(index.register, 'i')} + {index.offset}]" if index.register else f"[{index.offset}]"


def _literal(bits: int, kind: str) -> str:
    """Bits of no known type are shown as a float if they make a normal one, or -0."""
    if kind == "f" or (kind == "b" and (0 < bits >> 23 & 0xFF < 0xFF or bits == 1 << 31)):
        value = as_float(bits)
        return f"{value + math.copysign(1e-12, value):f}"  # Microsoft rounds a tie away from zero
    signed = bits - (bits >> 31 << 32)
    return str(signed) if abs(signed) <= 10000 else f"{bits:#010x}"
