"""Tables of the draw-parameter files. `name` is a name such as "m11_01_0000", a `*` pattern, or None for all."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.formats import gparam
from workbench.formats.records import ranks
from workbench.game import timelines
from workbench.game.columns import (
    bare_name,
    file_column,
    file_pattern,
    joined,
    objects,
    optional_integers,
    table,
    texts,
)
from workbench.game.damage import PartlyDamaged
from workbench.models import time_of_day

if TYPE_CHECKING:
    import pandas as pd

_NAME = re.compile(r"([ms][0-9]{2}_[0-9]{2})_([0-9]{4})(?:_(.+))?")


class DrawParameters(PartlyDamaged):
    def gparams(self, name: str | None = None) -> pd.DataFrame:
        """One row per stored value, in stored order.

        ========================== ====================================================================================
        file, group, field         the file's bare name, and the group's and field's keys
        type                       the stored code: see `workbench.formats.gparam.TYPES`
        value_id, time             `time` is on the file's own axis, not the clock; NaN in version 3, which has none
        value                      a number, a bool, a string, or a tuple for a vector or a colour
        x, y, z, w                 the same as float64 columns, NaN beyond the value's length. A scalar is in `x`
        field_index                the field's place in its group. A few of Sekiro's groups hold a key twice
        ========================== ====================================================================================

        Floats are the stored f32 exactly: compare them with `np.float32(0.0015)`, not with `0.0015`. Type 7,
        which the pages call unsigned, is shown signed, as SoulsFormatsNEXT shows it.
        """
        return self._stored_values(gparam_path(name))

    def gparam_files(self, name: str | None = None) -> pd.DataFrame:
        """One row per file.

        ========================== ====================================================================================
        file, size                 `size` is in bytes, decompressed
        stem, id, slot, sub_id     "m00_00", 120, 1 and 20 for "m00_00_0120_weatheroutdoor"; missing for "default"
        layer                      "weatheroutdoor" there; "" for a name with no suffix
        axis_offset, axis_period   the time axis in hours, as the games derive it; a period of 0 does not wrap
        version, axis_flag, ...    every header word: see `workbench.formats.gparam.Header`
        ========================== ====================================================================================
        """
        files = self._gparam_files(gparam_path(name))
        names = [bare_name(path) for path in files]
        stems, numbers, layers = zip(*map(_name_parts, names), strict=True)
        ids = optional_integers(numbers)
        words = zip(gparam.Header._fields, zip(*(file.header for file in files.values()), strict=True), strict=True)
        header = {word: np.array(values, np.float32 if "float" in word else np.int64) for word, values in words}
        columns = {"file": texts(names), "stem": texts(stems), "id": ids, "slot": ids // 100 % 10, "sub_id": ids % 100}
        columns |= {"layer": texts(layers), "size": np.array([file.size for file in files.values()])}
        offset, period = time_of_day.axis(*(header[word] for word in ("version", "axis_flag", "float_40", "float_50")))
        return table(columns | {"axis_offset": offset, "axis_period": period} | header)

    def gparam_groups(self, name: str | None = None) -> pd.DataFrame:
        """One row per group, empty ones too. An extra record that names no group is ignored, with a notice.

        ========================== ====================================================================================
        file, group_index, group
        field_count
        has_extra, extra_count     whether an extra record names the group, and how many do; the last one is shown
        extra_ids                  a tuple of the value IDs that it lists
        rows_inactive, force_id_0  its bytes at 0xC and 0xD; 0 without a record and in version 3
        extra_word_0e              its unknown last word, likewise
        start, end, field_list_at  offsets in the file: the group's record, and its list of field offsets
        ========================== ====================================================================================
        """
        parsed = self._gparam_files(gparam_path(name))
        extras = self._sound(gparam_path(name), {path: file.extras for path, file in parsed.items()})
        files = {path: parsed[path] for path in extras}
        each = list(files.values())
        counts = np.array([len(file.groups.keys) for file in each])
        stored = joined([file.groups.records for file in each], gparam.GROUP)
        columns = {"file": file_column(files, counts), "group_index": ranks(counts)}
        columns |= {"group": _keys([file.groups for file in each]), "field_count": stored["field_count"]}
        columns |= _extra_columns(list(extras.values()), counts.tolist()) | _extents([file.groups for file in each])
        return table(columns | {"field_list_at": stored["field_list"] + _bases(each, "field_offsets_at", counts)})

    def gparam_fields(self, name: str | None = None) -> pd.DataFrame:
        """One row per field, with where its bytes lie.

        ========================== ====================================================================================
        file, group, field, group_index, field_index
        type, value_count, word_0a the stored type code, count and unknown word
        stride                     bytes per value; 0 for strings, which vary
        start, end                 the field's record, as offsets in the file
        values_at, ids_at          its values and its value IDs, as offsets in the file
        ========================== ====================================================================================
        """
        files = self._gparam_files(gparam_path(name))
        each = list(files.values())
        counts = np.array([len(file.fields.keys) for file in each])
        columns, stored = _field_labels(files)
        groups = joined([file.groups.records for file in each], gparam.GROUP)
        columns["group_index"] = ranks(np.array([len(file.groups.keys) for file in each])).repeat(groups["field_count"])
        columns |= {"value_count": stored["count"], "word_0a": stored["word_0a"]}
        columns |= {"stride": gparam.STRIDES[stored["type"]]} | _extents([file.fields for file in each])
        columns["values_at"] = stored["values"] + _bases(each, "values_at", counts)
        return table(columns | {"ids_at": stored["ids"] + _bases(each, "ids_at", counts)})

    def gparam_at(
        self,
        hours: ArrayLike,
        name: str | None = None,
        group: timelines.Keys = None,
        field: timelines.Keys = None,
        value_id: ArrayLike | None = None,
        *,
        reading: time_of_day.Reading | str = "published",
        slots: Mapping[str, str] | None = None,
        height_offset: float | None = None,
    ) -> pd.DataFrame:
        """Each file's own values at clock hours: one row per field, value ID and hour, with hours varying fastest.

        `group` and `field` are keys, `*` patterns or lists of them. `reading` picks a rival of
        `workbench.models.time_of_day.READINGS`. `slots` maps field keys to the way the executable blends them, such as
        "float", "s32" or "next" (see `workbench.models.slots`); other fields are guessed from their stored type.

        ========================== ====================================================================================
        file, group, field, type, value_id
        hour, axis_time            the clock hour as given, and the same moment on the file's own axis
        x, y, z, w                 the value, as in `gparams`. `slots.direction` turns two angles into a direction
        slot, rule, weight         how it was blended, where the hour lies among the keys, and the later key's share
        assumed                    whether it rests on a guessed slot, an unknown height offset or unordered keys
        ========================== ====================================================================================
        """
        labels, keys = self.gparam_timelines(name, group, field, value_id, slots=slots)
        found = time_of_day.evaluate(keys, hours, self.name, reading, height_offset=height_offset)
        return timelines.tidy(labels, hours, found)

    def gparam_timelines(
        self,
        name: str | None = None,
        group: timelines.Keys = None,
        field: timelines.Keys = None,
        value_id: ArrayLike | None = None,
        *,
        slots: Mapping[str, str] | None = None,
    ) -> tuple[pd.DataFrame, time_of_day.Timelines]:
        """What `gparam_at` evaluates: a table with one row per field and value ID, and their keys as arrays.

        A fit can pass the arrays to `time_of_day.evaluate` many times, and never build a table.
        """
        values = timelines.select(self.gparams(name), group, field, value_id)
        return timelines.gather(values, self.gparam_files(name), self.name, slots or {})

    @remembered
    def _gparam_files(self, pattern: str) -> dict[str, gparam.Gparam]:
        files = self.parse(pattern, gparam.parse)
        for path, file in files.items():
            for damage in file.damage:
                self._note_damage(path, damage)
        return files

    @remembered
    @collector_paused()
    def _stored_values(self, pattern: str) -> pd.DataFrame:
        files = self._gparam_files(pattern)
        labels, stored = _field_labels(files)
        columns = {name: column.repeat(stored["count"]) for name, column in labels.items()}
        columns["value_id"] = np.concatenate([file.value_ids for file in files.values()])
        columns["time"] = np.concatenate([file.times for file in files.values()])
        columns |= _value_columns(columns["type"], list(files.values()))
        columns["field_index"] = columns.pop("field_index")  # to the end
        return table(columns)


def gparam_path(name: str | None) -> str:
    """The game path of a draw-parameter file, or the pattern of several."""
    return file_pattern("/param/drawparam", name, ".gparam.dcx")


def _name_parts(name: str) -> tuple[str | None, int | None, str]:
    match = _NAME.fullmatch(name)
    return (match[1], int(match[2]), match[3] or "") if match else (None, None, "")


def _keys(lists: list[gparam.Named]) -> Any:
    keys: list[str] = []
    for named in lists:
        keys += named.keys
    return texts(keys)


def _extents(lists: list[gparam.Named]) -> dict[str, np.ndarray]:
    return {
        "start": np.concatenate([named.starts for named in lists]),
        "end": np.concatenate([named.ends for named in lists]),
    }


def _bases(files: list[gparam.Gparam], word: str, counts: np.ndarray) -> np.ndarray:
    return np.repeat([getattr(file.header, word) for file in files], counts)


def _field_labels(files: dict[str, gparam.Gparam]) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that name each field, and the fields' records."""
    groups, fields = [file.groups for file in files.values()], [file.fields for file in files.values()]
    stored = joined([named.records for named in fields], gparam.FIELD)
    field_counts = joined([named.records for named in groups], gparam.GROUP)["field_count"].astype(np.int64)
    return {
        "file": file_column(files, [len(named.keys) for named in fields]),
        "group": _keys(groups).repeat(field_counts),
        "field": _keys(fields),
        "type": stored["type"],
        "field_index": ranks(field_counts),
    }, stored


def _value_columns(types: np.ndarray, files: list[gparam.Gparam]) -> dict[str, np.ndarray]:
    value_bytes = np.concatenate([file.value_bytes for file in files])
    values, lanes = np.empty(len(types), object), np.full((4, len(types)), np.nan)
    for code in np.flatnonzero(np.bincount(types)).tolist():
        rows = np.flatnonzero(types == code)
        if code == gparam.STRING:
            values[rows] = objects(text for file in files for text in file.strings)
            continue
        # Most values recur, so rows with the same bytes share one object.
        examples, kinds = _distinct(gparam.components(code, value_bytes.take(rows)))
        numbers = examples.T != 0 if code == gparam.BOOLEAN else examples.T
        with np.errstate(invalid="ignore"):  # a signalling NaN
            for lane, column in zip(lanes, numbers, strict=False):
                lane[rows] = column[kinds]
            listed = numbers.tolist()
        values[rows] = objects(listed[0] if len(listed) == 1 else zip(*listed, strict=True))[kinds]
    return {"value": values} | dict(zip("xyzw", lanes, strict=True))


def _distinct(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that differ in any bit, and which of them each row is."""
    import pandas as pd

    first, *others = numbers.view(f"u{numbers.itemsize}").T
    kinds, found = pd.factorize(first)
    for bits in others:  # a component of a vector has at most 32
        kinds, found = pd.factorize(kinds << 32 | bits)
    examples = np.empty(len(found), np.int64)
    examples[kinds] = np.arange(len(kinds))
    return numbers[examples], kinds


def _extra_columns(files: list[gparam.Extras], group_counts: list[int]) -> dict[str, np.ndarray]:
    total = sum(group_counts)
    counts, flags, ids = np.zeros(total, np.int64), np.zeros((total, 3), np.int64), objects([()] * total)
    first_row = 0
    for extras, group_count in zip(files, group_counts, strict=True):
        first_id, listed = 0, extras.ids.tolist()
        for group, count, _, *words in extras.records.tolist():
            row = first_row + group
            counts[row] += 1
            flags[row], ids[row] = words or 0, tuple(listed[first_id : first_id + count])
            first_id += count
        first_row += group_count
    named_flags = dict(zip(("rows_inactive", "force_id_0", "extra_word_0e"), flags.T, strict=True))
    return {"has_extra": counts > 0, "extra_count": counts, "extra_ids": ids} | named_flags
