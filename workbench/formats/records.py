"""Many records of one layout, from scattered offsets, in one step."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from workbench.formats import binary

Numbers = np.ndarray | int  # one for each, or the same for all


def layout(size: int, fields: Mapping[str, tuple[int, str]]) -> np.dtype:
    """The dtype of a record of `size` bytes, from each named field's offset and format."""
    offsets, formats = [offset for offset, _ in fields.values()], [format for _, format in fields.values()]
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size})


def gather(dtype: DTypeLike, data: bytes, offsets: np.ndarray, what: str) -> np.ndarray:
    """A copy of the record at each offset. Offsets are 64-bit integers."""
    if not len(offsets):
        return np.empty(0, dtype)
    size = np.dtype(dtype).itemsize
    furthest = offsets.view(np.uint64).argmax()  # unsigned, so that a negative offset is the furthest
    binary.require(data, int(offsets[furthest]), size, what)
    at_every_byte: np.ndarray = np.ndarray(len(data) - size + 1, (np.void, size), data, strides=(1,))
    return np.frombuffer(at_every_byte[offsets].data, dtype)  # quicker than `view` for structured dtypes


def ranks(counts: np.ndarray) -> np.ndarray:
    """Each item's place in its run, for runs of these lengths laid end to end.

    >>> ranks(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return steps(0, counts, 1)


def steps(starts: Numbers, counts: np.ndarray, strides: Numbers) -> np.ndarray:
    """Runs of evenly spaced numbers, end to end.

    >>> steps(np.array([10, 50]), np.array([2, 3]), 4).tolist()
    [10, 14, 50, 54, 58]
    """
    firsts = (starts - (counts.cumsum() - counts) * strides).repeat(counts)
    return firsts + np.arange(len(firsts)) * (np.repeat(strides, counts) if np.ndim(strides) else strides)
