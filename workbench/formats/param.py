"""PARAM: a table of numbered rows of one size. The file does not describe its columns."""

from dataclasses import dataclass, field

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

_SHORT_OFFSETS_WITH_START, _LONG_OFFSETS, _TYPE_BY_OFFSET = 0x03, 0x04, 0x80
_LONG_ROW = np.dtype([("id", "<i4"), ("", "V4"), ("data", "<i8"), ("name", "<i8")])
_SHORT_ROW = np.dtype([("id", "<i4"), ("data", "<u4"), ("name", "<u4")])


@dataclass(frozen=True, eq=False)
class ParamRows:
    """`rows` holds one line of bytes for each of `ids`, in stored order. Ids may repeat."""

    type_name: str
    data_version: int
    ids: np.ndarray = field(repr=False)
    rows: np.ndarray = field(repr=False)

    @property
    def row_size(self) -> int:
        return self.rows.shape[1]


def read_param(data: bytes) -> ParamRows:
    strings, data_version, count, inline_type, order, flags = binary.unpack(
        "<I4xhH32sBB2x", data, 0, "a param's header"
    )
    if order:
        raise UnsupportedFormat(f"expected a little-endian param (0 at offset 0x2c), found {order:#x}")
    ends = [strings]
    if flags & _TYPE_BY_OFFSET:
        (type_at,) = binary.unpack("<q", data, 0x10, "the offset of the param's type")
        type_name = binary.text(data, type_at, "the param's type", "ascii")
        ends = [type_at]
    else:
        type_name = binary.text(inline_type + b"\0", 0, "the param's type", "ascii").strip()
    long_header = flags & _LONG_OFFSETS or flags & _SHORT_OFFSETS_WITH_START == _SHORT_OFFSETS_WITH_START
    record = _LONG_ROW if flags & _LONG_OFFSETS else _SHORT_ROW
    table = binary.array(record, data, 0x40 if long_header else 0x30, count, "the table of rows")
    if not count:
        return ParamRows(type_name, data_version, table["id"], np.zeros((0, 0), np.uint8))
    starts = table["data"].astype(np.int64)
    first = int(starts[0])
    # No field gives the size of a row: it is the distance to the next row, or to the text after the only one.
    ends = [int(starts[1])] if count > 1 else [*ends, int(table["name"][0])]
    size = min((end - first for end in ends if end > first), default=0)
    if not size or (np.diff(starts) != size).any():
        raise FormatError(f"expected rows of one size, one after another from offset {first:#x}")
    rows = binary.array(np.uint8, data, first, count * size, "the rows").reshape(count, size)
    return ParamRows(type_name, data_version, table["id"], rows)
