"""RenderDoc's ids, formats and constants in the frame folder's terms."""

# ruff: noqa: UP006, UP031, UP035, UP045

from typing import Any, List, Optional

from .job import Record

MAX_CONSTANT_BYTES = 65536  # Direct3D's limit on what a program can see of one block
SCALARS = {"Float": "float32", "Double": "float64", "Half": "float16", "SInt": "int32", "UInt": "uint32"}
SCALARS.update(Bool="uint32", SShort="int16", UShort="uint16", SLong="int64", ULong="uint64")
SUFFIXES = {"Typeless": "TYPELESS", "Float": "FLOAT", "UNorm": "UNORM", "SNorm": "SNORM", "UInt": "UINT"}
SUFFIXES.update(SInt="SINT", UNormSRGB="UNORM_SRGB")
STENCIL_VIEWS = {"D32_FLOAT_S8X24_UINT": "X32_TYPELESS_G8X24_UINT", "D24_UNORM_S8_UINT": "X24_TYPELESS_G8_UINT"}


def key_of(resource_id: Any) -> Optional[str]:
    return str(int(resource_id)) if int(resource_id) else None


def format_name(stored: Any) -> str:
    """DXGI's name for one of RenderDoc's formats, whatever the API; "" where a view has none."""
    kind, component = stored.type.name, stored.compType.name
    suffix, typeless = SUFFIXES.get(component, component.upper()), component == "Typeless"
    if kind == "Undefined" or (kind == "Regular" and not stored.compCount):
        return ""
    if kind == "Regular":
        bits = 8 * stored.compByteWidth
        if component == "Depth":
            return "D32_FLOAT" if bits == 32 else "D%d_UNORM" % bits
        letters = ("BGRA" if stored.BGRAOrder() else "RGBA")[: stored.compCount]
        return "".join(letter + str(bits) for letter in letters) + "_" + suffix
    if kind == "BC6":
        return "BC6H_" + ("TYPELESS" if typeless else "SF16" if component == "SNorm" else "UF16")
    if kind.startswith("BC"):
        return kind + "_" + suffix
    return {
        "R10G10B10A2": ("B10G10R10A2_" if stored.BGRAOrder() else "R10G10B10A2_") + suffix,
        "R11G11B10": "R11G11B10_FLOAT",
        "R9G9B9E5": "R9G9B9E5_SHAREDEXP",
        "D32S8": "R32G8X24_TYPELESS" if typeless else "D32_FLOAT_S8X24_UINT",
        "D24S8": "R24G8_TYPELESS" if typeless else "D24_UNORM_S8_UINT",
        "A8": "A8_UNORM",
    }.get(kind) or stored.Name()


def read_format(format: str, declared: Any) -> str:
    """RenderDoc gives a depth view and a stencil view one format. Only the stencil is read as whole numbers."""
    is_stencil = format in STENCIL_VIEWS and declared.variableType.baseType.name in ("UInt", "SInt")
    return STENCIL_VIEWS[format] if is_stencil else format


def fields_of(variables: Any) -> List[Record]:
    fields = []
    for variable in variables:
        kind = variable.type
        field = {"name": variable.name, "offset": variable.byteOffset}
        if 1 < kind.elements < MAX_CONSTANT_BYTES:
            field.update(count=kind.elements, stride=kind.arrayByteStride)
        if len(kind.members):
            fields.append(dict(field, members=fields_of(kind.members)))
        elif kind.baseType.name in SCALARS:
            shape = {"rows": kind.rows or 1, "columns": kind.columns or 1, "row_major": bool(kind.RowMajor())}
            fields.append(dict(field, type=SCALARS[kind.baseType.name], **shape))
    return fields
