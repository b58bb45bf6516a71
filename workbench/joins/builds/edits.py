"""One edit to a game's file, how large it is, and what is too small to be one."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.joins.builds.rows import compare_tables

# An editor that saves floats as text keeps six digits or six decimals.
RELATIVE_NOISE, ABSOLUTE_NOISE = 1e-5, 1.1e-6
PLACEMENT_NOISE = 1e-3  # metres or degrees
HALF_SIZE_METRES = 10  # a move this long has a size of 0.5


class Cell(NamedTuple):
    """One value before and after. It is None on a side that lacks it."""

    field: str
    old: Any
    new: Any
    hour: float | None = None


class Day(NamedTuple):
    """A draw parameter before and after, by clock hour and component; NaN on a side that lacks it."""

    hours: np.ndarray
    old: np.ndarray
    new: np.ndarray


@dataclass(frozen=True)
class Showing:
    """Whether an edit to a draw parameter is seen."""

    answer: str  # "yes", "partly", "no" or "unknown"
    reason: str = ""  # for an answer that no weather decides
    weathers: tuple[int, ...] = ()
    hidden_by: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # with no weather: wherever it is used
    lacking: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # files that might hide it, and are not here
    assumed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edit:
    """All that changed in one box, row or event, or in one field of a draw parameter at one value ID."""

    kind: str
    path: str
    change: str = "changed"
    cells: tuple[Cell, ...] = ()
    size: float = 1
    group: str = ""
    name: str = ""
    value_id: int | None = None
    day: Day | None = field(default=None, compare=False)
    showing: Showing | None = None

    @property
    def file(self) -> str:
        return re.sub(r"(\.(gparam|msb|emevd))?\.dcx$", "", self.path.rpartition("/")[2])

    @property
    def map(self) -> str:
        """The map or stem that the file is named after. No map is m00_00, whose files are the weathers'."""
        found = re.match(r"(?!m00_00)m\d\d_\d\d(_\d\d_\d\d(?!\d))?", self.file)
        return found[0] if found else ""


def differs(old: ArrayLike, new: ArrayLike) -> np.ndarray:
    """Where floats differ by more than noise.

    >>> differs([1, 1, np.nan, np.nan], [1.000001, 1.001, np.nan, 0]).tolist()
    [False, True, False, True]
    """
    return ~np.isclose(old, new, RELATIVE_NOISE, ABSOLUTE_NOISE, equal_nan=True)


def shortest(value: Any) -> Any:
    """A float as the shortest decimal that is the same f32, a missing value as None, and any other as it is."""
    if isinstance(value, float):
        return float(str(np.float32(value))) if abs(value) < 1e38 else value
    return None if value is pd.NA else value


def row_edits(
    kind: str, path: str, old: pd.DataFrame, new: pd.DataFrame, key: str, *, is_placed: bool = False
) -> Iterator[Edit]:
    """An edit for each row that came, went or changed. `is_placed` says that x, y and z are a position."""
    if old.equals(new):
        return
    changed: dict[Any, list[tuple[float, Cell]]] = {}
    for name, change, column, before, after in compare_tables(old, new, key).itertuples(index=False):
        if change in ("added", "removed"):
            yield Edit(kind, path, change, name=str(name))
        elif change == "changed" and (size := _size(column if is_placed else "", before, after)):
            changed.setdefault(name, []).append((size, Cell(column, shortest(before), shortest(after))))
    for name, cells in changed.items():
        largest = max(size for size, _ in cells)
        yield Edit(kind, path, cells=tuple(cell for _, cell in cells), size=largest, name=str(name))


def _size(column: str, old: Any, new: Any) -> float:
    """From 0, for noise, to 1. A whole number is most often an ID, so no change to one is small."""
    if not (isinstance(old, float) and isinstance(new, float) and math.isfinite(step := abs(new - old))):
        return 1
    if column.startswith("rotation_"):
        turn = abs(math.remainder(step, 360))
        return turn / 180 * (turn > PLACEMENT_NOISE)
    if column in ("x", "y", "z"):
        return step / (step + HALF_SIZE_METRES) * (step > PLACEMENT_NOISE)
    return min(1, step / max(abs(old), abs(new))) * bool(differs(old, new))
