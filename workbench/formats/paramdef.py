"""The columns of a param's rows, and Paramdex's XML definitions of them."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAX_DEFINITION_BYTES = 1 << 22  # the largest of Paramdex is about 200 kB
MAX_ROW_BYTES = 1 << 16
TYPES = {
    **{"s8": "i1", "u8": "u1", "s16": "<i2", "u16": "<u2", "s32": "<i4", "u32": "<u4", "b32": "<i4"},
    **{"f32": "<f4", "angle32": "<f4", "f64": "<f8", "dummy8": "u1", "fixstr": "u1", "fixstrW": "<u2"},
}
_ENCODINGS = {"fixstr": "cp932", "fixstrW": "utf-16-le"}
_DECLARATION = re.compile(r"(\S+) ([^:\[=]+)(?:: ?(\d{1,2}) ?|\[ ?(\d{1,6}) ?\] ?)?(?:=.*)?")


@dataclass(frozen=True)
class Field:
    """`type` is a key of `TYPES`. A bit field takes `bits` bits, from `first_bit` upwards."""

    name: str
    type: str
    offset: int
    length: int = 1
    first_bit: int = 0
    bits: int = 0


@dataclass(frozen=True)
class Layout:
    type_name: str
    row_size: int
    fields: tuple[Field, ...]


def read_columns(rows: np.ndarray, layout: Layout) -> dict[str, np.ndarray | list]:
    """Each field's values, without the padding. Text comes as `str` and a byte array as `bytes`."""
    if not len(rows):
        rows = np.zeros((0, layout.row_size), np.uint8)
    if rows.shape[1] != layout.row_size:
        raise UnsupportedFormat(f"expected rows of {layout.row_size} bytes, found {rows.shape[1]}")
    columns: dict[str, np.ndarray | list] = {}
    for field in layout.fields:
        if field.type != "dummy8":
            name = f"{field.name}@{field.offset}" if field.name in columns or field.name == "id" else field.name
            columns[name] = _column(rows, field)
    return columns


def _column(rows: np.ndarray, field: Field) -> np.ndarray | list:
    dtype = np.dtype(TYPES[field.type])
    cells = rows[:, field.offset : field.offset + dtype.itemsize * field.length].copy()
    if field.type in _ENCODINGS:
        return [cell.tobytes().decode(_ENCODINGS[field.type], "replace").partition("\0")[0] for cell in cells]
    if field.length != 1:
        return [cell.tobytes() for cell in cells]
    values = cells.view(dtype)[:, 0]
    if field.bits:  # up to the top and down again, so that a signed field keeps its sign
        spare = 8 * dtype.itemsize - field.bits
        values = (values << (spare - field.first_bit)) >> spare
    return values


def declared_type(data: bytes) -> str:
    """The param type that a definition is for, found without parsing it; "" if it names none."""
    found = re.search(rb"<ParamType>\s*(\w+)\s*</ParamType>", data)
    return found[1].decode() if found else ""


def read_paramdef(data: bytes, version: int | None = None) -> Layout:
    """Lay out the fields that exist in a regulation version such as 11210015, or with None in the newest."""
    binary.require(data, 0, 1, "a param definition")
    if len(data) > MAX_DEFINITION_BYTES:
        raise FormatError(f"expected a param definition of at most {MAX_DEFINITION_BYTES} bytes, found {len(data)}")
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise FormatError(f"expected a param definition in XML ({error})") from None
    fields: list[Field] = []
    size = 0
    for element in root.iterfind("Fields/Field"):
        if _exists_in(element, version):
            fields.append(_place(element.get("Def", ""), size, fields[-1] if fields else None))
            size = fields[-1].offset + _width(fields[-1].type) * fields[-1].length
    if not 0 < size <= MAX_ROW_BYTES:
        raise FormatError(f"expected fields that take 1 to {MAX_ROW_BYTES} bytes, found {size}")
    return Layout(declared_type(data), size, tuple(fields))


def _exists_in(element: ElementTree.Element, version: int | None) -> bool:
    try:
        first, removed = (int(element.get(name, 0)) for name in ("FirstVersion", "RemovedVersion"))
    except ValueError:
        raise FormatError(f"expected whole numbers as the versions of {element.get('Def')!r}") from None
    return not removed if version is None else first <= version and not 0 < removed <= version


def _place(declaration: str, offset: int, previous: Field | None) -> Field:
    parts = _DECLARATION.fullmatch(" ".join(declaration.split()))
    if not parts or parts[1] not in TYPES:
        raise FormatError(f"expected a field such as 's32 name', 'u8 name:1' or 'u8 name[4]', found {declaration!r}")
    kind, name = parts[1], parts[2].strip()
    if parts[3] is None:
        return Field(name, kind, offset, int(parts[4] or 1))
    bits, room = int(parts[3]), 8 * _width(kind)
    if not 0 < bits <= room or np.dtype(TYPES[kind]).kind == "f":
        raise FormatError(f"expected a bit field that fits an integer type, found {declaration!r}")
    if previous and previous.bits and 8 * _width(previous.type) == room:
        used = previous.first_bit + previous.bits
        if used + bits <= room:
            return Field(name, kind, previous.offset, 1, used, bits)
    return Field(name, kind, offset, 1, 0, bits)


def _width(kind: str) -> int:
    return np.dtype(TYPES[kind]).itemsize
