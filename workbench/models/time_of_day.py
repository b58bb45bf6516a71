"""A draw parameter's value at an hour."""

import numpy as np
from numpy.typing import ArrayLike


def axis(version: ArrayLike, flag: ArrayLike, float_40: ArrayLike, float_50: ArrayLike) -> tuple[np.ndarray, ...]:
    """The time axis's offset and period in hours, from a file's header. Files before version 5 have neither."""
    timed, flagged = np.asarray(version) >= 5, np.asarray(flag) != 0
    offset, period = np.where(timed & flagged, float_40, 0), np.where(timed, np.where(flagged, 24, float_50), 0)
    return offset.astype(np.float32), period.astype(np.float32)
