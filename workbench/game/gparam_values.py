"""Some of the values of parsed draw-parameter files, chosen before any table is built."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.base.patterns import matcher
from workbench.formats import gparam
from workbench.formats.records import ranks, steps
from workbench.game.columns import bare_name, objects, texts
from workbench.game.sources import is_pattern

Keys = str | Iterable[str] | None


class Parsed:
    """The files that match a name. A field or a value is known by its place among all of theirs."""

    def __init__(self, paths: list[str], stored: gparam.Gparams) -> None:
        self.paths, self.stored = paths, stored
        self.names = objects(map(bare_name, paths))
        self.types, self.counts = stored.fields.records["type"], stored.fields.records["count"]
        field_counts = stored.groups.records["field_count"].astype(np.int64)
        self.file_of_group = np.arange(len(paths)).repeat(stored.headers["group_count"])
        self.group_of_field = np.arange(len(field_counts)).repeat(field_counts)
        self.group_indexes = ranks(stored.headers["group_count"].astype(np.int64))
        self.field_indexes = ranks(field_counts)

    @cached_property
    def file_of_field(self) -> np.ndarray:
        return self.file_of_group[self.group_of_field]

    def labels(self, fields: np.ndarray | slice, counts: np.ndarray | int = 1) -> dict[str, Any]:
        """The columns that name these fields, each `counts` times."""
        groups = self.group_of_field[fields]
        return {
            "file": texts(self.names[self.file_of_group[groups]]).repeat(counts),
            "group": texts(self.stored.groups.keys[groups]).repeat(counts),
            "field": texts(self.stored.fields.keys[fields]).repeat(counts),
            "type": self.types[fields].astype(np.int64).repeat(counts),
        }

    def fields(self, group: Keys, field: Keys) -> np.ndarray:
        """Those with these keys or `*` patterns."""
        in_group = _matches(self.stored.groups.keys, group)[self.group_of_field]
        return np.flatnonzero(in_group & _matches(self.stored.fields.keys, field))

    def values(self, fields: np.ndarray) -> np.ndarray | slice:
        """Those of some fields."""
        if len(fields) == len(self.counts):
            return slice(None)
        counts = self.counts.astype(np.int64)
        return steps((counts.cumsum() - counts)[fields], counts[fields], 1)

    def columns(self, values: np.ndarray | slice) -> dict[str, np.ndarray]:
        """`value`, `x`, `y`, `z` and `w`, as `Game.gparams` describes them."""
        types = self.types.repeat(self.counts)
        kinds, examples = _distinct_values(types[values], self.stored.value_bytes[values])
        with np.errstate(invalid="ignore"):  # a signalling NaN
            listed = [numbers.T.tolist() for numbers in examples]
        shown = objects(v for own in listed for v in (own[0] if len(own) == 1 else zip(*own, strict=True))).take(kinds)
        if len(self.stored.strings):
            is_text = types == gparam.STRING
            shown[is_text[values]] = self.stored.strings[is_text.cumsum()[values][is_text[values]] - 1]
        return {"value": shown} | dict(zip("xyzw", _lanes(examples).take(kinds, axis=1), strict=True))

    def lanes(self, values: np.ndarray) -> np.ndarray:
        """By value and component, as float64; NaN beyond a value's length."""
        kinds, examples = _distinct_values(self.types.repeat(self.counts)[values], self.stored.value_bytes[values])
        return _lanes(examples).T.take(kinds, axis=0)


def sharing_an_id(owners: np.ndarray, value_ids: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Numbers each pair of an owner and a value ID, in order of appearance, and finds each pair's first place."""
    import pandas as pd

    pairs, found = pd.factorize(owners << 32 | np.asarray(value_ids, np.int32).view(np.uint32))
    firsts = np.full(len(found), len(pairs))
    np.minimum.at(firsts, pairs, np.arange(len(pairs)))
    return pairs, firsts


def _matches(keys: np.ndarray, wanted: Keys) -> np.ndarray:
    if wanted is None:
        return np.ones(len(keys), bool)
    names, listed = {wanted} if isinstance(wanted, str) else set(wanted), keys.tolist()
    for pattern in list(filter(is_pattern, names)):
        names.update(filter(matcher(pattern), set(listed)))
    return np.fromiter(map(names.__contains__, listed), bool, len(listed))


def _distinct_values(types: np.ndarray, value_bytes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Most values recur. This gives those that differ, in a block for each type, and which of them each value is."""
    kinds, examples, first = np.empty(len(types), np.int64), [], 0
    for code in np.flatnonzero(np.bincount(types)).tolist():
        rows = np.flatnonzero(types == code)
        if code == gparam.STRING:
            numbers, own = np.full((1, 1), np.nan), np.zeros(len(rows), np.int64)
        else:
            numbers, own = _distinct(gparam.components(code, value_bytes.take(rows)))
        kinds[rows], first = first + own, first + len(numbers)
        examples.append(numbers != 0 if code == gparam.BOOLEAN else numbers)
    return kinds, examples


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


def _lanes(blocks: list[np.ndarray]) -> np.ndarray:
    lanes, first = np.full((4, sum(map(len, blocks))), np.nan), 0
    for numbers in blocks:
        with np.errstate(invalid="ignore"):
            lanes[: numbers.shape[1], first : first + len(numbers)] = numbers.T
        first += len(numbers)
    return lanes
