"""A ground made of the heights at which placed parts stand, for terrain whose collision is not at hand.

Most enemies and assets are put down on the ground, but some fly, sit on roofs, or stand in caves and cellars. The rules
here look only at the parts, never at what the ground will be compared with. Lengths are in metres.
"""

import numpy as np
from numpy.typing import ArrayLike

NEIGHBOURS = 8  # the nearest parts that one is compared with
SUPPORT_METRES = 48.0  # a part with fewer than two others this near cannot be checked
STEP_METRES = 12.0  # about one texel of a far tile: heights closer than this are one level
REACH_METRES = 8.0  # how far a part's height holds, across the ground
DOUBTS = ("alone", "above", "below")


def doubts(points: ArrayLike) -> np.ndarray:
    """Why each part may not be on the ground, or "" if its neighbours bear it out.

    It is "alone" with too few neighbours, "above" them as a flier or a part on a roof is, or "below" them as in a cave.

    Parameters
    ----------
    points
        One row of x, y and z for each part.

    Examples
    --------
    >>> doubts([[0, 5, 0], [9, 6, 0], [0, 4, 9], [9, 5, 9], [5, 60, 5], [400, 5, 0]]).tolist()
    ['', '', '', '', 'above', 'alone']
    """
    points = np.reshape(np.asarray(points, float), (-1, 3))
    around = _heights_near(points, points[:, ::2], SUPPORT_METRES, NEIGHBOURS + 1)
    over = points[:, 1] - _median(around)  # a part is among its own neighbours
    return np.select([np.isfinite(around).sum(axis=1) < 3, over > STEP_METRES, over < -STEP_METRES], DOUBTS, "")


def standing_height(points: ArrayLike, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The median height of the parts around each cell's centre, as [z, x].

    It is NaN where no part is near, and where they stand on several levels, as in a building or at a cliff.

    Parameters
    ----------
    points
        One row of x, y and z for each part that is taken to be on the ground.
    x, z
        The centres of the cells.

    Examples
    --------
    >>> standing_height([[0, 5, 0], [1, 7, 0], [50, 5, 0], [50, 40, 0]], np.array([0, 25, 50]), np.array([0]))
    array([[ 6., nan, nan]])
    """
    centres = np.stack(np.meshgrid(x, z), axis=-1).reshape(-1, 2)
    near = _heights_near(np.reshape(np.asarray(points, float), (-1, 3)), centres, REACH_METRES, NEIGHBOURS)
    is_level = np.fmax.reduce(near, axis=1) - near[:, 0] <= STEP_METRES
    return np.where(is_level, _median(near), np.nan).reshape(len(z), len(x))


def _heights_near(points: np.ndarray, places: np.ndarray, reach: float, count: int) -> np.ndarray:
    """The heights of the points nearest each (x, z), lowest first, filled up with NaN."""
    from scipy.spatial import KDTree

    nearest = KDTree(points[:, ::2]).query(places, count, distance_upper_bound=reach)[1]
    return np.sort(np.append(points[:, 1], np.nan)[nearest], axis=1)


def _median(heights: np.ndarray) -> np.ndarray:
    """Of each row of `_heights_near`. Unlike `np.nanmedian`, it is quick, and quiet about an empty row."""
    count = np.isfinite(heights).sum(axis=1, keepdims=True)
    return np.take_along_axis(heights, np.hstack([(count - 1) // 2, count // 2]), axis=1).mean(axis=1)
