"""Writes GPARAM draw parameters."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

_TYPES = {
    "s8": "b", "s16": "h", "s32": "i", "s64": "q", "u8": "B", "u16": "H", "u32": "I", "u64": "Q", "f32": "f",
    "f64": "d", "bool": "?", "vec2": "2f8x", "vec3": "3f4x", "vec4": "4f", "rgba": "4B", "string": "",
}  # fmt: skip
_NAMES = dict(enumerate(_TYPES, start=1))
_CODES = {name: code for code, name in _NAMES.items()}


@dataclass
class Field:
    type: str
    timelines: dict[int, dict[float, Any]] = field(default_factory=dict)
    word_0a: int = 0


@dataclass
class Group:
    fields: dict[str, Field] = field(default_factory=dict)
    has_extra: bool = True
    extra_ids: Sequence[int] | None = None  # None lists every value ID that the group stores
    extra_flags: tuple[int, int, int] = (0, 0, 0)


@dataclass
class Gparam:
    """A file under construction. As in the games' files, every group has an extra record unless told otherwise.

    >>> file = Gparam(offset=6.5).set("Fog", "Density", "f32", {0: {0: 0.5, 12: 0.25}, 100: 1.0})
    >>> file = file.set("Fog", "Colour", "vec4", (1, 1, 1, 2)).group("Empty").extra("Fog", rows_inactive=1)
    """

    version: int = 5
    offset: float = 0.0  # the float at 0x40
    period: float = 24.0  # the float at 0x50
    axis_flag: int = 1
    word_14: int = 0
    byte_0c: int = 0
    word_0e: int = 0
    groups: dict[str, Group] = field(default_factory=dict)

    def set(self, group: str, field: str, type: int | str, values: Any, *, word_0a: int = 0) -> Self:
        """Store `{value_id: {time: value}}`, in that order, replacing those value IDs and keeping any others.

        A bare value in place of either mapping stands for `{0: value}`. `type` is a code, or a name such as "vec4".
        """
        name = type if isinstance(type, str) else _NAMES[type]
        stored = self.group(group).groups[group].fields.setdefault(field, Field(name))
        if stored.type != name:
            raise ValueError(f"{field} is already stored as {stored.type}, not as {name}")
        stored.timelines |= {value_id: _keyed(timeline) for value_id, timeline in _keyed(values).items()}
        stored.word_0a = word_0a
        return self

    def group(self, *keys: str) -> Self:
        """Add groups that are not there yet, with no fields."""
        for key in keys:
            self.groups.setdefault(key, Group())
        return self

    def extra(
        self,
        group: str,
        ids: Sequence[int] | None = None,
        *,
        rows_inactive: int = 0,
        force_id_0: int = 0,
        word_0e: int = 0,
        present: bool = True,
    ) -> Self:
        """Set a group's extra record, or leave it out."""
        stored = self.group(group).groups[group]
        stored.has_extra, stored.extra_ids, stored.extra_flags = present, ids, (rows_inactive, force_id_0, word_0e)
        return self

    def to_bytes(self) -> bytes:
        timed = self.version >= 5
        tables = [bytearray() for _ in range(8)]
        group_offsets, groups, field_offsets, fields, values, ids, extras, extra_ids = tables
        for index, (key, group) in enumerate(self.groups.items()):
            group_offsets += struct.pack("<I", len(groups))
            groups += struct.pack("<2I", len(group.fields), len(field_offsets)) + _names(key)
            for name, stored in group.fields.items():
                keys = [(id_, *key) for id_, timeline in stored.timelines.items() for key in timeline.items()]
                field_offsets += struct.pack("<I", len(fields))
                fields += struct.pack("<2I2BH", len(values), len(ids), _CODES[stored.type], len(keys), stored.word_0a)
                fields += _names(name)
                values += _aligned(b"".join(_value(stored.type, value) for _, _, value in keys))
                ids += b"".join(struct.pack("<if", id_, time)[: 8 if timed else 4] for id_, time, _ in keys)
            if group.has_extra:
                listed = _listed_ids(group)
                record = struct.pack("<3I2BH", index, len(listed), len(extra_ids) if listed else 0, *group.extra_flags)
                extras += record[: 16 if timed else 12]
                extra_ids += struct.pack(f"<{len(listed)}i", *listed)
        tables.append(bytearray(4 * len(self.groups)))  # each group's empty list of comments
        return self._header(list(accumulate(map(len, tables), initial=0x54 if timed else 0x50))) + b"".join(tables)

    def _header(self, starts: list[int]) -> bytes:
        *tables, extras, extra_ids, comment_lists, end = starts
        extra_count = sum(group.has_extra for group in self.groups.values())
        header = "filt".encode("utf-16-le")
        header += struct.pack("<I2BH", self.version, self.byte_0c, self.axis_flag, self.word_0e)
        header += struct.pack("<12I", len(self.groups), self.word_14, *tables, extras, extra_count, extras, extra_ids)
        header += struct.pack("<f3If", self.offset, comment_lists, end, end, self.period)
        return header[: starts[0]]


def _keyed(values: Any) -> dict[Any, Any]:
    return dict(values) if isinstance(values, Mapping) else {0: values}


def _listed_ids(group: Group) -> list[int]:
    stored = {value_id for field in group.fields.values() for value_id in field.timelines}
    return sorted(stored) if group.extra_ids is None else list(group.extra_ids)


def _aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _names(key: str) -> bytes:
    """The key doubles as the display name."""
    return _aligned(_value("string", key) * 2)


def _value(type: str, value: Any) -> bytes:
    if type == "string":
        return f"{value}\0".encode("utf-16-le")
    if type == "u32":
        value &= 0xFFFFFFFF
    return struct.pack("<" + _TYPES[type], *(value if _TYPES[type][0].isdigit() else [value]))
