"""GPARAM draw parameters, versions 3 and 5: groups of typed fields, whose values are keyed by value ID and time.

Layout: "Graphics parameters and environment selection", sections "Structure" and "Extra records". Types 4, 6, 8, 10
and 16 were tested only on synthetic files. Comments and the opaque block are located, not read.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, records, sizes
from workbench.formats.side_by_side import SideBySide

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
KEY = np.dtype([("id", "<i4"), ("time", "<f4")])  # version 3 ends after the ID
EXTRA = np.dtype(  # and here after the offset of the IDs
    [("group", "<u4"), ("count", "<u4"), ("ids", "<u4"), ("byte_0c", "u1"), ("byte_0d", "u1"), ("word_0e", "<u2")]
)
# The stored words in order, from 0x8. Names that end in `_at` are offsets from the start of the file.
HEADER = np.dtype(
    [
        ("version", "<u4"),
        ("byte_0c", "u1"),
        ("axis_flag", "u1"),
        ("word_0e", "<u2"),
        ("group_count", "<u4"),
        ("word_14", "<u4"),
        ("group_offsets_at", "<u4"),
        ("groups_at", "<u4"),
        ("field_offsets_at", "<u4"),
        ("fields_at", "<u4"),
        ("values_at", "<u4"),
        ("ids_at", "<u4"),
        ("opaque_at", "<u4"),
        ("extra_count", "<u4"),
        ("extras_at", "<u4"),
        ("extra_ids_at", "<u4"),
        ("float_40", "<f4"),
        ("comment_lists_at", "<u4"),
        ("comment_offsets_at", "<u4"),
        ("comments_at", "<u4"),
        ("float_50", "<f4"),  # NaN in version 3, which has none
    ]
)
_ABSENT_FROM_HEADER = {3: np.float32(np.nan).tobytes(), 5: b""}
_UNREAD_TABLES = ("opaque_at", "comment_lists_at", "comment_offsets_at", "comments_at")


class Named(NamedTuple):
    """Records that each end in a key and a display name."""

    records: np.ndarray  # as stored, so offsets inside them are relative to their tables
    keys: np.ndarray  # of str
    starts: np.ndarray  # in the file
    ends: np.ndarray  # after the display name's terminator


class Extras(NamedTuple):
    """Without the records that name a group which the file lacks, as when an editor has deleted it."""

    counts: np.ndarray  # by file
    records: np.ndarray  # of EXTRA
    ids: np.ndarray  # every record's IDs, end to end


class Gparams(NamedTuple):
    """One file or several. Groups are in file order, fields in group order and values in field order.

    The stored counts say which belong to which.
    """

    sizes: np.ndarray
    headers: np.ndarray  # of HEADER
    groups: Named  # of GROUP
    fields: Named  # of FIELD
    value_ids: np.ndarray
    times: np.ndarray  # NaN in version 3, which stores none
    value_bytes: np.ndarray  # the 16 bytes from each value's start, for `components`
    strings: np.ndarray  # the values of type STRING
    extras: Extras
    extras_errors: np.ndarray  # by file: None, or the `FormatError` for which it has no extra records here


def parse(*contents: bytes) -> Gparams:
    """Files are small, so several at once take hardly longer than one. An error does not say which file it is from."""
    headers, files = np.frombuffer(b"".join(map(_header, contents)), HEADER), SideBySide(contents)
    each, group_counts = np.arange(len(contents)), headers["group_count"]
    offsets = files.runs("<u4", each, headers["group_offsets_at"], group_counts, 4, "group offsets")
    owners = each.repeat(group_counts)
    groups = _named(GROUP, files, owners, absolute(offsets, headers["groups_at"], owners), "group")

    lists = absolute(groups.records["field_list"], headers["field_offsets_at"], owners)
    offsets = files.runs("<u4", owners, lists, groups.records["field_count"], 4, "field offsets")
    owners = owners.repeat(groups.records["field_count"])
    fields = _named(FIELD, files, owners, absolute(offsets, headers["fields_at"], owners), "field")

    counts, is_timed = fields.records["count"], (headers["version"] == 5)[owners]
    lists = absolute(fields.records["ids"], headers["ids_at"], owners)
    keys = files.runs(KEY, owners, lists, counts, np.where(is_timed, 8, 4), "value IDs")
    times = np.where(is_timed.repeat(counts), keys["time"], np.float32(np.nan))
    values = _values(files, owners, absolute(fields.records["values"], headers["values_at"], owners), fields)

    errors = np.full(len(contents), None)
    if isinstance(extras := binary.attempt(_extras, files, headers), FormatError):
        if len(contents) > 1:
            raise extras
        errors[0], extras = extras, Extras(np.zeros(1, np.int64), np.empty(0, EXTRA), np.empty(0, "<i4"))
    return Gparams(files.sizes, headers, groups, fields, keys["id"].copy(), times, *values, extras, errors)


def joined(pieces: Sequence[Any]) -> Any:
    """The `Gparams` that parsing all these pieces' files at once would give."""
    first = pieces[0]
    if isinstance(first, tuple):
        return type(first)(*map(joined, zip(*pieces, strict=True)))
    return np.concatenate(pieces) if len(pieces) > 1 else first


def damage(files: Gparams) -> Iterator[tuple[int, str]]:
    """What is wrong in the tables that the values do not need, each with its file's place."""
    headers, stale = files.headers, files.headers["extra_count"] - files.extras.counts
    for at in np.flatnonzero(stale | files.extras_errors.astype(bool)).tolist():
        beyond = f"name a group beyond the {headers['group_count'][at]} that it has"
        yield at, str(files.extras_errors[at] or f"of its extra records, {stale[at]} {beyond}")
    is_outside = np.array([headers[name] > files.sizes for name in _UNREAD_TABLES])
    for at in np.flatnonzero(is_outside.any(axis=0)).tolist():
        names = " and ".join(np.array(_UNREAD_TABLES)[is_outside[:, at]])
        yield at, f"the header puts {names} past the file's end at {files.sizes[at]:#x}"


def absolute(offsets: np.ndarray, tables: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Offsets within a table as offsets in the file, given each file's table and each offset's file."""
    return tables.astype(np.int64)[owners] + offsets


def components(code: int, value_bytes: np.ndarray) -> np.ndarray:
    """Values of one type as an array of shape (values, components), in the type's own dtype."""
    return value_bytes.view(TYPES[code].component).reshape(len(value_bytes), -1)[:, : TYPES[code].components]


def _header(data: bytes) -> bytes:
    binary.expect_magic(data, MAGIC, "a GPARAM file")
    sizes.require_within(len(data), ".gparam", "a GPARAM file")
    (version,) = binary.unpack("<I", data, 8, "the version")
    if (absent := _ABSENT_FROM_HEADER.get(version)) is None:
        raise UnsupportedFormat(f"expected GPARAM version 3 or 5 at offset 0x8, found {version}")
    return binary.span(data, 8, HEADER.itemsize - len(absent), "the GPARAM header") + absent


def _named(dtype: np.dtype, files: SideBySide, owners: np.ndarray, starts: np.ndarray, what: str) -> Named:
    files.require(owners, starts, dtype.itemsize, f"a {what} record")
    places = files.starts[owners] + starts
    stored = records.gather(dtype, files.data, places, f"a {what} record")
    key_places = places + dtype.itemsize
    found = files.terminators.searchsorted(key_places)
    key_ends, ends = files.terminators[found], starts + files.terminators[found + 1] + 2 - places
    wrong = (ends > files.sizes[owners]) | (ends - starts - dtype.itemsize > MAX_NAME_BYTES) | (starts & 1 == 1)
    if wrong.any():
        at = starts[wrong.argmax()] + dtype.itemsize
        raise FormatError(f"expected a {what}'s key and name at offset {at:#x}, aligned and in {MAX_NAME_BYTES} bytes")
    if files.excess(owners, ends - starts) is not None:
        raise FormatError(f"expected no more {what} records than fit in the file, found {len(starts)} that overlap")
    texts = map(files.data.__getitem__, map(slice, key_places.tolist(), key_ends.tolist()))
    try:
        keys = np.fromiter(map(_key, texts), object, len(starts))
    except UnicodeDecodeError as error:
        at = files.data.find(error.object)
        raise FormatError(f"expected a {what}'s key at offset {at:#x}, but the bytes are not utf-16-le text") from None
    return Named(stored, keys, starts, ends)


@functools.lru_cache(4096)  # every file repeats the same few hundred keys
def _key(text: bytes) -> str:
    return text.decode("utf-16-le")


def _values(files: SideBySide, owners: np.ndarray, starts: np.ndarray, fields: Named) -> tuple[np.ndarray, np.ndarray]:
    types, counts = fields.records["type"], fields.records["count"]
    strides = STRIDES[types]
    if strides.min(initial=0) < 0:
        at = strides.argmin()
        raise UnsupportedFormat(f"expected a type of 1 to 16 at offset {fields.starts[at] + 8:#x}, found {types[at]}")
    files.require(owners, 0, starts + strides * counts, "the file up to its last value")
    strings: list[str] = []
    for owner in np.unique(owners[types == STRING]):
        own = (types == STRING) & (owners == owner)
        strings += _strings(files.contents[owner], starts[own].tolist(), counts[own].tolist())
    return files.steps("V16", owners, starts, counts, strides), np.array(strings, object)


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


def _extras(files: SideBySide, headers: np.ndarray) -> Extras:
    each, counts, has_flags = np.arange(len(headers)), headers["extra_count"], headers["version"] == 5
    stored = files.runs(EXTRA, each, headers["extras_at"], counts, np.where(has_flags, 16, 12), "extra records")
    owners = each.repeat(counts)
    for flag in ("byte_0c", "byte_0d", "word_0e"):
        stored[flag][~has_flags[owners]] = 0
    names_a_group = stored["group"] < headers["group_count"][owners]
    stored, owners = stored[names_a_group], owners[names_a_group]
    lists = absolute(stored["ids"], headers["extra_ids_at"], owners)
    ids = files.runs("<i4", owners, lists, stored["count"], 4, "extra IDs")
    return Extras(np.bincount(owners, minlength=len(headers)), stored, ids)
