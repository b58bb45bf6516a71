"""Tables of the draw-parameter files. `name` is a name such as "m11_01_0000", a `*` pattern, or None for all."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.bulk import collector_paused
from workbench.claims.evidence import remembered
from workbench.errors import FormatError
from workbench.formats import binary, gparam
from workbench.game import timelines
from workbench.game.columns import file_pattern, objects, optional_integers, table, texts
from workbench.game.damage import PartlyDamaged
from workbench.game.gparam_values import Keys, Parsed, sharing_an_id
from workbench.models import time_of_day

if TYPE_CHECKING:
    import pandas as pd

_FILES_AT_ONCE = 32
_NAME = re.compile(r"([ms][0-9]{2}_[0-9]{2})_([0-9]{4})(?:_(.+))?")


class DrawParameters(PartlyDamaged):
    def gparams(self, name: str | None = None, group: Keys = None, field: Keys = None) -> pd.DataFrame:
        """One row per stored value, in stored order.

        `group` and `field` are keys, `*` patterns or lists of them. They save the time and memory of the other rows.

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
        files = self._gparam_files(gparam_path(name))
        fields = files.fields(group, field)
        values, counts = files.values(fields), files.counts[fields]
        columns = files.labels(fields, counts)
        columns |= {"value_id": files.stored.value_ids[values], "time": files.stored.times[values].copy()}
        with collector_paused():
            columns |= files.columns(values)
        return table(columns | {"field_index": files.field_indexes[fields].repeat(counts)})

    def gparam_ids(self, name: str | None = None) -> pd.DataFrame:
        """One row per group and value ID: file, group, value_id, and `value_count`, over all fields and times."""
        files = self._gparam_files(gparam_path(name))
        groups, value_ids = files.group_of_field.repeat(files.counts), files.stored.value_ids
        pairs, firsts = sharing_an_id(groups, value_ids)
        columns = {"file": texts(files.names[files.file_of_group[groups[firsts]]])}
        columns |= {"group": texts(files.stored.groups.keys[groups[firsts]]), "value_id": value_ids[firsts]}
        return table(columns | {"value_count": np.bincount(pairs)})

    def gparam_files(self, name: str | None = None) -> pd.DataFrame:
        """One row per file.

        ========================== ====================================================================================
        file, size                 `size` is in bytes, decompressed
        stem, id, slot, sub_id     "m00_00", 120, 1 and 20 for "m00_00_0120_weatheroutdoor"; missing for "default"
        layer                      "weatheroutdoor" there; "" for a name with no suffix
        axis_offset, axis_period   the time axis in hours, as the games derive it; a period of 0 does not wrap
        version, axis_flag, ...    every header word: see `workbench.formats.gparam.HEADER`
        ========================== ====================================================================================
        """
        files = self._gparam_files(gparam_path(name))
        stems, numbers, layers = zip(*map(_name_parts, files.names), strict=True)
        ids, headers = optional_integers(numbers), files.stored.headers
        columns = {"file": texts(files.names), "stem": texts(stems), "id": ids}
        columns |= {"slot": ids // 100 % 10, "sub_id": ids % 100, "layer": texts(layers), "size": files.stored.sizes}
        columns |= dict(zip(("axis_offset", "axis_period"), timelines.axes(headers), strict=True))
        return table(columns | {word: headers[word] for word in gparam.HEADER.names or ()}).copy()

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
        return self._groups(gparam_path(name))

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
        fields, headers = files.stored.fields, files.stored.headers
        columns = files.labels(slice(None)) | {"field_index": files.field_indexes.copy()}
        columns |= {"group_index": files.group_indexes[files.group_of_field], "value_count": files.counts}
        columns |= {"word_0a": fields.records["word_0a"], "stride": gparam.STRIDES[files.types]} | _extents(fields)
        for part in ("values", "ids"):
            columns[f"{part}_at"] = gparam.absolute(fields.records[part], headers[f"{part}_at"], files.file_of_field)
        return table(columns)

    def gparam_at(
        self,
        hours: ArrayLike,
        name: str | None = None,
        group: Keys = None,
        field: Keys = None,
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
        group: Keys = None,
        field: Keys = None,
        value_id: ArrayLike | None = None,
        *,
        slots: Mapping[str, str] | None = None,
        min_keys: int = 1,
    ) -> tuple[pd.DataFrame, time_of_day.Timelines]:
        """What `gparam_at` evaluates: a table with one row per field and value ID, and their keys as arrays.

        A fit can pass the arrays to `time_of_day.evaluate` many times, and never build a table. `min_keys=2` leaves
        out the constants, which are most.
        """
        files = self._gparam_files(gparam_path(name))
        return timelines.gather(files, files.fields(group, field), value_id, min_keys, self.name, slots or {})

    @remembered
    def _gparam_files(self, pattern: str) -> Parsed:
        contents, pieces = self._parse_each(pattern, bytes), []
        by_path: dict[str, gparam.Gparams | FormatError] = {}
        while run := dict(islice(contents, _FILES_AT_ONCE)):
            try:
                pieces.append(gparam.parse(*run.values()))
                by_path |= dict.fromkeys(run, pieces[-1])
            except FormatError:  # one by one, to find whose it is
                alone = {path: binary.attempt(gparam.parse, data) for path, data in run.items()}
                pieces += [piece for piece in alone.values() if not isinstance(piece, FormatError)]
                by_path |= alone
        files = Parsed(list(self._sound(pattern, by_path)), gparam.joined(pieces))
        for at, damage in gparam.damage(files.stored):
            self._note_damage(files.paths[at], damage)
        return files

    @remembered
    def _groups(self, pattern: str) -> pd.DataFrame:
        files = self._gparam_files(pattern)
        stored, groups, owners = files.stored, files.stored.groups, files.file_of_group
        self._sound(pattern, dict(zip(files.paths, stored.extras_errors, strict=True)))
        columns = {"file": texts(files.names[owners]), "group_index": files.group_indexes, "group": texts(groups.keys)}
        columns |= {"field_count": groups.records["field_count"]} | _extra_columns(files) | _extents(groups)
        lists = gparam.absolute(groups.records["field_list"], stored.headers["field_offsets_at"], owners)
        rows = table(columns | {"field_list_at": lists})
        return rows[~stored.extras_errors.astype(bool)[owners]].reset_index(drop=True)


def gparam_path(name: str | None) -> str:
    """The game path of a draw-parameter file, or the pattern of several."""
    return file_pattern("/param/drawparam", name, ".gparam.dcx")


def _name_parts(name: str) -> tuple[str | None, int | None, str]:
    match = _NAME.fullmatch(name)
    return (match[1], int(match[2]), match[3] or "") if match else (None, None, "")


def _extents(named: gparam.Named) -> dict[str, np.ndarray]:
    return {"start": named.starts.copy(), "end": named.ends.copy()}


def _extra_columns(files: Parsed) -> dict[str, np.ndarray]:
    extras, total = files.stored.extras, len(files.file_of_group)
    first_groups = files.file_of_group.searchsorted(np.arange(len(files.paths)))
    counts, flags, ids = np.zeros(total, np.int64), np.zeros((total, 3), np.int64), objects([()] * total)
    listed = iter(extras.ids.tolist())
    for first, (group, count, _, *words) in zip(
        first_groups.repeat(extras.counts).tolist(), extras.records.tolist(), strict=True
    ):
        counts[first + group] += 1
        flags[first + group], ids[first + group] = words, tuple(islice(listed, count))
    named_flags = dict(zip(("rows_inactive", "force_id_0", "extra_word_0e"), flags.T, strict=True))
    return {"has_extra": counts > 0, "extra_count": counts, "extra_ids": ids} | named_flags
