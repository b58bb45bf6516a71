"""The edits to a game's params: by field where a layout describes the rows, and by byte where none does."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.errors import MissingInput, UnsupportedFormat
from workbench.formats.paramdef import TYPES
from workbench.game import Game
from workbench.joins.builds.edits import Cell, Edit, row_edits

KIND = "param"
WORD = 4  # bytes that no field describes are shown this many at a time


def param_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    versions = old.regulation_version(), new.regulation_version()
    if versions[0] != versions[1]:
        yield Edit(KIND, path, cells=(Cell("version", *versions),))
    before, after = ({name.lower(): name for name in game.param_names()} for game in (old, new))
    for key, name in (before | after).items():
        if key in before and key in after:
            yield from _edits_of(old, new, path, name)
        else:
            yield Edit(KIND, path, "added" if key in after else "removed", group=name)


def _edits_of(old: Game, new: Game, path: str, name: str) -> Iterator[Edit]:
    before, after = old.param_rows(name), new.param_rows(name)
    if np.array_equal(before.ids, after.ids) and np.array_equal(before.rows, after.rows):
        return
    is_resized = bool(before.row_size and after.row_size and before.row_size != after.row_size)
    if is_resized:  # the same offset may now be another field, so only named ones are compared
        yield Edit(KIND, path, cells=(Cell("bytes in a row", before.row_size, after.row_size),), group=name)
    tables = next(filter(None, (_described(old, new, name, supplied) for supplied in (True, False))), None)
    tables = tables or [(pd.DataFrame({"id": rows.ids}), set()) for rows in (before, after)]
    sides = [
        table if is_resized else table.join(_undescribed(rows.rows, described))
        for (table, described), rows in zip(tables, (before, after), strict=True)
    ]
    for edit in row_edits(KIND, path, sides[0], sides[1], "id"):
        yield replace(edit, group=name, name=f"row {edit.name}", cells=tuple(map(_as_stored, edit.cells)))


def _described(old: Game, new: Game, name: str, supplied: bool) -> list[tuple[pd.DataFrame, set[int]]]:
    """Each side's table with the bits that its fields cover, or nothing unless both have a layout."""
    try:
        return [(game.param(name, supplied=supplied), _covered(game, name, supplied)) for game in (old, new)]
    except (MissingInput, UnsupportedFormat):
        return []


def _covered(game: Game, name: str, supplied: bool) -> set[int]:
    """The bits of a row that are fields."""
    covered: set[int] = set()
    for field in game.param_fields(name, supplied=supplied).to_dict("records"):
        if field["type"] != "dummy8":
            first = 8 * field["offset"] + field["first_bit"]
            bits = field["bits"] or 8 * np.dtype(TYPES[field["type"]]).itemsize * field["length"]
            covered.update(range(first, first + bits))
    return covered


def _undescribed(rows: np.ndarray, covered: set[int]) -> pd.DataFrame:
    """What is left of each row once its fields are cleared, as big-endian words."""
    size = rows.shape[1]
    kept = np.packbits([bit not in covered for bit in range(8 * size)] or np.zeros(0, bool), bitorder="little")
    words = np.pad(rows & kept, ((0, 0), (0, -size % WORD))).view(">u4").astype(np.int64)
    return pd.DataFrame(words, columns=[f"bytes at {offset:#x}" for offset in range(0, size, WORD)])


def _as_stored(cell: Cell) -> Cell:
    if not cell.field.startswith("bytes at "):
        return cell
    return Cell(cell.field, int(cell.old).to_bytes(WORD), int(cell.new).to_bytes(WORD))
