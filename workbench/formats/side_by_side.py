"""Several small files in one buffer, so that one array operation reads a table from them all."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from workbench.errors import FormatError
from workbench.formats import binary, records
from workbench.formats.records import Numbers

_SLACK = 16  # zeros after the last file: the most by which an item may be read past its stored size


class SideBySide:
    """In the methods, `owners` says which file each offset is in, and offsets count from that file's start."""

    def __init__(self, contents: Sequence[bytes]) -> None:
        self.contents, self.sizes = contents, np.array([len(data) for data in contents])
        even = self.sizes + self.sizes % 2
        self.starts = even.cumsum() - even
        self.data = b"".join([*map(bytes.ljust, contents, even.tolist()), bytes(_SLACK)])

    @cached_property
    def terminators(self) -> np.ndarray:
        """Where in `data` a UTF-16 text could end."""
        return np.flatnonzero(np.frombuffer(self.data, "<u2") == 0) * 2

    def require(self, owners: np.ndarray, starts: Numbers, sizes: Numbers, what: str) -> None:
        beyond = np.add(starts, sizes) - self.sizes[owners]
        if beyond.max(initial=0) > 0:
            owner, start, size = (int(each[beyond.argmax()]) for each in np.broadcast_arrays(owners, starts, sizes))
            binary.require(self.contents[owner], start, size, what)

    def excess(self, owners: np.ndarray, sizes: np.ndarray) -> int | None:
        """A file whose stretches of these sizes add up to more than it holds, so that they must overlap."""
        return next(iter(np.flatnonzero(np.bincount(owners, sizes, len(self.sizes)) > self.sizes).tolist()), None)

    def runs(
        self,
        dtype: DTypeLike,
        owners: np.ndarray,
        starts: np.ndarray,
        counts: np.ndarray,
        strides: Numbers,
        what: str,
    ) -> np.ndarray:
        """`counts` items from each start, end to end."""
        sizes = counts.astype(np.int64) * strides
        if (owner := self.excess(owners, sizes)) is not None:
            total = counts[owners == owner].sum()
            raise FormatError(
                f"expected no more {what} than fit in the file's {self.sizes[owner]} bytes, found {total}"
            )
        self.require(owners, np.where(sizes, starts, 0), sizes, what)
        return self.steps(dtype, owners, starts, counts, strides)

    def steps(
        self, dtype: DTypeLike, owners: np.ndarray, starts: np.ndarray, counts: np.ndarray, strides: Numbers
    ) -> np.ndarray:
        """As `runs`, for those that are known to lie within their files."""
        places = records.steps(self.starts[owners] + starts, counts.astype(np.int64), strides)
        return records.gather(dtype, self.data, places, "an item")
