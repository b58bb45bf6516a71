"""What the tables of layouts and of draw parameters share: file names in, typed columns out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

_START_OF_NAME = re.compile(r"[ms]\d\d(_\d\d){0,2}")


def file_pattern(folder: str, name: str | None, suffix: str) -> str:
    """The path for a bare name, a `*` pattern, a file name or a whole path; None means every file.

    The start of a map's name, which no layout or draw-parameter file is called, means all that start so.

    >>> file_pattern("/param/drawparam", "m11_01", ".gparam.dcx")
    '/param/drawparam/m11_01_*.gparam.dcx'
    """
    if name is not None and not isinstance(name, str):
        raise UsageError(f'expected a name or a pattern such as "m10_*", found {name!r}')
    bare = "*" if name is None else bare_name(name)
    return f"{folder}/{bare}{'_*' if _START_OF_NAME.fullmatch(bare) else ''}{suffix}"


def bare_name(path: str) -> str:
    """A file's name without its folder and suffixes."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return name.removesuffix(".dcx").removesuffix(".msb").removesuffix(".gparam")


def table(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Stored integers are widened, so that arithmetic such as `slot * 100` cannot wrap round."""
    import pandas as pd

    def widened(column: Any) -> Any:
        if not isinstance(column, np.ndarray):
            return column
        if column.dtype == object:  # pandas would make text of a column that happens to hold only strings
            return pd.Series(column, dtype=object, copy=False)
        return np.require(column, np.int64 if column.dtype.kind in "iu" else None, ["C", "W"])

    return pd.DataFrame({name: widened(column) for name, column in columns.items()}, copy=False)


def texts(values: Sequence[str | None] | np.ndarray, *, copy: bool = True) -> Any:
    """A text column, even when it is empty."""
    import pandas as pd

    return pd.array(values, dtype="str", copy=copy)


def objects(values: Iterable[Any]) -> np.ndarray:
    """A column with one object to a cell, even when they are tuples or bytes."""
    return np.fromiter(values, object)


def optional_integers(values: Any, present: np.ndarray | None = None) -> Any:
    """A column of integers with gaps: where `present` is false, or a value is None."""
    import pandas as pd

    if present is None:
        return pd.array(values, dtype="Int64")
    return pd.arrays.IntegerArray(values.astype(np.int64), ~present)


def file_column(paths: Iterable[str], counts: Sequence[int] | np.ndarray) -> Any:
    """Each file's bare name, repeated for its rows."""
    return texts([bare_name(path) for path in paths]).repeat(counts)
