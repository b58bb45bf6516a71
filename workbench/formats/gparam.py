"""GPARAM draw parameters, versions 3 and 5: groups of typed fields, whose values are keyed by value ID and time.

Layout: "Graphics parameters and environment selection", sections "Structure" and "Extra records". Types 4, 6, 8, 10
and 16 were tested only on synthetic files. Comments and the opaque block are located, not read.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, records, sizes

MAGIC = "filt".encode("utf-16-le")
MAX_NAME_BYTES = 1024  # a key and its display name together


class ValueType(NamedTuple):
    name: str
    component: str  # a numpy format
    components: int
    stride: int  # stored bytes per value


BOOLEAN, STRING = 11, 16
TYPES = {
    1: ValueType("s8", "i1", 1, 1),
    2: ValueType("s16", "<i2", 1, 2),
    3: ValueType("s32", "<i4", 1, 4),
    4: ValueType("s64", "<i8", 1, 8),
    5: ValueType("u8", "u1", 1, 1),
    6: ValueType("u16", "<u2", 1, 2),
    7: ValueType("u32", "<i4", 1, 4),  # shown signed, as SoulsFormatsNEXT does: files store -1 for "no light"
    8: ValueType("u64", "<u8", 1, 8),
    9: ValueType("f32", "<f4", 1, 4),
    10: ValueType("f64", "<f8", 1, 8),
    BOOLEAN: ValueType("bool", "u1", 1, 1),
    12: ValueType("vec2", "<f4", 2, 16),
    13: ValueType("vec3", "<f4", 3, 16),
    14: ValueType("vec4", "<f4", 4, 16),
    15: ValueType("rgba", "u1", 4, 4),
    STRING: ValueType("string", "u1", 0, 0),
}
STRIDES = np.array([TYPES[code].stride if code in TYPES else -1 for code in range(256)])

GROUP = np.dtype([("field_count", "<u4"), ("field_list", "<u4")])
FIELD = np.dtype([("values", "<u4"), ("ids", "<u4"), ("type", "u1"), ("count", "u1"), ("word_0a", "<u2")])
KEY = {3: np.dtype([("id", "<i4")]), 5: np.dtype([("id", "<i4"), ("time", "<f4")])}
_EXTRA = [("group", "<u4"), ("count", "<u4"), ("ids", "<u4")]
EXTRA = {3: np.dtype(_EXTRA), 5: np.dtype([*_EXTRA, ("byte_0c", "u1"), ("byte_0d", "u1"), ("word_0e", "<u2")])}


class Header(NamedTuple):
    """The stored words in order, from 0x8. Names that end in `_at` are offsets from the start of the file."""

    version: int
    byte_0c: int
    axis_flag: int
    word_0e: int
    group_count: int
    word_14: int
    group_offsets_at: int
    groups_at: int
    field_offsets_at: int
    fields_at: int
    values_at: int
    ids_at: int
    opaque_at: int
    extra_count: int
    extras_at: int
    extra_ids_at: int
    float_40: float
    comment_lists_at: int
    comment_offsets_at: int
    comments_at: int
    float_50: float = math.nan  # version 5 only


_UNREAD_TABLES = ("opaque_at", "comment_lists_at", "comment_offsets_at", "comments_at")


class Named(NamedTuple):
    """Records that each end in a key and a display name."""

    records: np.ndarray  # as stored, so offsets inside them are relative to their tables
    keys: list[str]
    starts: np.ndarray  # in the file
    ends: np.ndarray  # after the display name's terminator


@dataclass(frozen=True)
class Gparam:
    """Fields are in group order and values in field order; the stored counts say which belong to which."""

    size: int
    header: Header
    groups: Named  # of GROUP
    fields: Named  # of FIELD
    value_ids: np.ndarray
    times: np.ndarray  # NaN in version 3, which stores none
    value_bytes: np.ndarray  # the 16 bytes from each value's start, for `components`
    strings: list[str]  # the values of type STRING
    extras: "Extras | FormatError"
    damage: tuple[str, ...]  # what is wrong in the tables that the values do not need


class Extras(NamedTuple):
    records: np.ndarray  # of EXTRA[version]
    ids: np.ndarray  # every record's IDs, end to end
    stale: int  # how many more name a group that the file lacks, as when an editor has deleted it


def parse(data: bytes) -> Gparam:
    header = _header(data)
    group_offsets = binary.array("<u4", data, header.group_offsets_at, header.group_count, "the group offsets")
    terminators = (np.frombuffer(data, "<u2", len(data) // 2) == 0).nonzero()[0] * 2
    groups = _named(GROUP, data, _absolute(group_offsets, header.groups_at), terminators, "group")
    lists = _absolute(groups.records["field_list"], header.field_offsets_at)
    field_offsets = _runs(np.dtype("<u4"), data, lists, groups.records["field_count"], "field offsets")
    fields = _named(FIELD, data, _absolute(field_offsets, header.fields_at), terminators, "field")
    key_lists = _absolute(fields.records["ids"], header.ids_at)
    keys = _runs(KEY[header.version], data, key_lists, fields.records["count"], "value IDs")
    times = keys["time"] if header.version == 5 else np.full(len(keys), np.nan, np.float32)
    value_bytes, strings = _values(data, header, fields)
    extras = binary.attempt(_extras, data, header)
    damage = tuple(_damage(header, extras, len(data)))
    return Gparam(len(data), header, groups, fields, keys["id"], times, value_bytes, strings, extras, damage)


def components(code: int, value_bytes: np.ndarray) -> np.ndarray:
    """Values of one type as an array of shape (values, components), in the type's own dtype."""
    return value_bytes.view(TYPES[code].component).reshape(len(value_bytes), -1)[:, : TYPES[code].components]


def _header(data: bytes) -> Header:
    binary.expect_magic(data, MAGIC, "a GPARAM file")
    sizes.require_within(len(data), ".gparam", "a GPARAM file")
    (version,) = binary.unpack("<I", data, 8, "the version")
    if version not in KEY:
        raise UnsupportedFormat(f"expected GPARAM version 3 or 5 at offset 0x8, found {version}")
    return Header(*binary.unpack("<IBBH12If3I" + "f" * (version == 5), data, 8, "the GPARAM header"))


def _absolute(offsets: np.ndarray, base: int) -> np.ndarray:
    return offsets + np.int64(base)


def _runs(dtype: np.dtype, data: bytes, starts: np.ndarray, counts: np.ndarray, what: str) -> np.ndarray:
    """`counts` items from each start, end to end. Lists may not add up to more than the file holds."""
    counts = counts.astype(np.int64)
    if (total := int(counts.sum())) * dtype.itemsize > len(data):
        raise FormatError(f"expected no more {what} than fit in the file's {len(data)} bytes, found {total}")
    return records.gather(dtype, data, _steps(starts, counts, dtype.itemsize), what)


def _steps(starts: np.ndarray, counts: np.ndarray, strides: np.ndarray | int) -> np.ndarray:
    return starts.repeat(counts) + records.ranks(counts) * strides


def _named(dtype: np.dtype, data: bytes, starts: np.ndarray, terminators: np.ndarray, what: str) -> Named:
    stored = records.gather(dtype, data, starts, f"a {what} record")
    key_starts = starts + dtype.itemsize
    found = terminators.searchsorted(key_starts)
    key_ends, ends = terminators.take(found, mode="clip"), terminators.take(found + 1, mode="clip") + 2
    wrong = (found + 1 >= len(terminators)) | (ends - key_starts > MAX_NAME_BYTES) | (starts & 1 == 1)
    if wrong.any():
        at = key_starts[wrong.argmax()]
        raise FormatError(f"expected a {what}'s key and name at offset {at:#x}, aligned and in {MAX_NAME_BYTES} bytes")
    if (ends - starts).sum() > len(data):
        raise FormatError(f"expected no more {what} records than fit in the file, found {len(starts)} that overlap")
    try:
        keys = [_key(data[start:end]) for start, end in zip(key_starts.tolist(), key_ends.tolist(), strict=True)]
    except UnicodeDecodeError as error:
        at = data.find(error.object)
        raise FormatError(f"expected a {what}'s key at offset {at:#x}, but the bytes are not utf-16-le text") from None
    return Named(stored, keys, starts, ends)


@functools.lru_cache(4096)  # every file repeats the same few hundred keys
def _key(text: bytes) -> str:
    return text.decode("utf-16-le")


def _values(data: bytes, header: Header, fields: Named) -> tuple[np.ndarray, list[str]]:
    types, counts = fields.records["type"], fields.records["count"].astype(np.int64)
    strides, starts = STRIDES[types], _absolute(fields.records["values"], header.values_at)
    if strides.min(initial=0) < 0:
        at = strides.argmin()
        raise UnsupportedFormat(f"expected a type of 1 to 16 at offset {fields.starts[at] + 8:#x}, found {types[at]}")
    binary.require(data, 0, int((starts + strides * counts).max(initial=0)), "the file up to its last value")
    offsets = _steps(starts, counts, strides.repeat(counts))
    is_text = types == STRING
    strings = _strings(data, starts[is_text].tolist(), counts[is_text].tolist())
    return records.gather("V16", data + bytes(16), offsets, "a value"), strings


def _strings(data: bytes, starts: list[int], counts: list[int]) -> list[str]:
    strings, total = [], 0
    for offset, count in zip(starts, counts, strict=True):
        for _ in range(count):
            strings.append(binary.text(data, offset, "a string value"))
            size = len(strings[-1].encode("utf-16-le")) + 2
            offset, total = offset + size, total + size
            if total > len(data):
                raise FormatError(f"expected no more text than fits in the file, found strings overlapping {offset:#x}")
    return strings


def _extras(data: bytes, header: Header) -> Extras:
    stored = binary.array(EXTRA[header.version], data, header.extras_at, header.extra_count, "the extra records")
    extras = stored[stored["group"] < header.group_count]
    ids = _runs(np.dtype("<i4"), data, _absolute(extras["ids"], header.extra_ids_at), extras["count"], "extra IDs")
    return Extras(extras, ids, len(stored) - len(extras))


def _damage(header: Header, extras: Extras | FormatError, size: int) -> Iterator[str]:
    if isinstance(extras, FormatError):
        yield str(extras)
    elif extras.stale:
        yield f"of its extra records, {extras.stale} name a group beyond the {header.group_count} that it has"
    if outside := [name for name in _UNREAD_TABLES if getattr(header, name) > size]:
        yield f"the header puts {' and '.join(outside)} past the file's end at {size:#x}"
