"""The container of Direct3D programs. Both kinds use it: DXBC (shader models 4 and 5) and DXIL (6)."""

import struct
from typing import NamedTuple

from workbench.errors import FormatError
from workbench.formats import binary, dxil, rdef
from workbench.formats.reflection import Record

MAGIC = b"DXBC"
MAX_PARTS = 64
MAX_ELEMENTS = 1024  # in one signature

_INPUTS = {"ISGN": "<5I2B2x", "ISG1": "<4x5I2B6x"}
_OUTPUTS = {"OSGN": "<5I2B2x", "OSG5": "<4x5I2B2x", "OSG1": "<4x5I2B6x"}
_COMPONENTS = dict(enumerate(("uint32", "int32", "float32", "uint16", "int16", "float16"), 1))


class Element(NamedTuple):
    """One input or output of a program, such as TEXCOORD1."""

    semantic: str
    number: int  # the 1 of TEXCOORD1
    system_value: int  # Direct3D's D3D_NAME; 0 for the program's own semantics
    type: str
    register: int | None  # None for those that have a register of their own, such as SV_Depth
    lanes: tuple[int, ...]  # the lanes of the register that it takes, 0 for x


def parts(data: bytes) -> dict[str, bytes]:
    """A container's parts by their four-letter names."""
    binary.expect_magic(data, MAGIC, "a Direct3D program")
    (count,) = binary.unpack("<I", data, 28, "the number of parts")
    if count > MAX_PARTS:
        raise FormatError(f"expected at most {MAX_PARTS} parts at offset 0x1c, found {count}")
    found = {}
    for offset in binary.unpack(f"<{count}I", data, 32, "the parts' offsets"):
        name, size = binary.unpack("<4sI", data, offset, "a part's header")
        found[name.decode("latin-1")] = binary.span(data, offset + 8, size, f"the part {name!r}")
    return found


def unpadded(data: bytes) -> bytes:
    """A container without what follows its stated size. Bundles pad their programs and captures do not."""
    return data[: binary.unpack("<I", data, 24, "the program's size")[0]]


def reflect(data: bytes) -> Record | None:
    """A program's constant blocks and resources, from DXBC or DXIL. None if its reflection was stripped."""
    found = parts(data)
    if "DXIL" in found:  # newer compilers move the names to a second module, in STAT
        return dxil.reflect(found["STAT"] if found.get("STAT", b"")[8:12] == b"DXIL" else found["DXIL"])
    return rdef.reflect(found["RDEF"]) if "RDEF" in found else None


def signatures(data: bytes) -> tuple[list[Element], list[Element]]:
    """A program's inputs and its outputs."""
    found = parts(data)
    return _signature(found, _INPUTS), _signature(found, _OUTPUTS)


def _signature(found: dict[str, bytes], layouts: dict[str, str]) -> list[Element]:
    elements = []
    for name in sorted(layouts.keys() & found.keys()):
        part, layout = found[name], layouts[name]
        count, start = binary.unpack("<2I", part, 0, "a signature's header")
        if count > MAX_ELEMENTS:
            raise FormatError(f"expected at most {MAX_ELEMENTS} elements in {name}, found {count}")
        for n in range(count):
            at = start + n * struct.calcsize(layout)
            name_at, number, system, kind, register, mask, _ = binary.unpack(layout, part, at, "a signature's element")
            semantic = binary.text(part, name_at, "a semantic", "utf-8")
            lanes = tuple(lane for lane in range(4) if mask >> lane & 1)
            row = None if register == 0xFFFFFFFF else register
            elements.append(Element(semantic, number, system, _COMPONENTS.get(kind, str(kind)), row, lanes))
    return elements
