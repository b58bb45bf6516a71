"""Which of Elden Ring's weather rows apply.

Source: "The rendered frame", section "The sky in the frame". The ash test was read from the code of 2.7.2.0; the others
are the page's reading of the params.
"""

import numpy as np
from numpy.typing import ArrayLike

UNSET = -1


def matches_ash(is_fire_ash: ArrayLike, ash_state: ArrayLike = 0) -> np.ndarray:
    """A row is skipped if its value is 0 or 1 and is not the state. The state is 0 where the game has none.

    >>> matches_ash([0, 1, 2], 1).tolist()
    [False, True, True]
    """
    return ~np.isin(is_fire_ash, (0, 1)) | np.equal(is_fire_ash, ash_state)


def matches_limit(limits: ArrayLike, map_limit: int) -> np.ndarray:
    """A row applies everywhere if it sets no limit, else where the map's is among them. Limits are on the last axis."""
    is_set = np.not_equal(limits, UNSET)
    return np.asarray(~is_set.any(axis=-1) | (is_set & np.equal(limits, map_limit)).any(axis=-1))


def in_hours(hour: ArrayLike, first: ArrayLike, last: ArrayLike) -> np.ndarray:
    """Whether a clock hour is in a window, which wraps midnight if it ends before it starts.

    The page says nothing of the ends or of -1. Here the first hour is in, the last is out, and -1 is all day.
    """
    after, before = np.greater_equal(hour, first), np.less(hour, last)
    return np.equal(first, UNSET) | np.where(np.greater(first, last), after | before, after & before)
