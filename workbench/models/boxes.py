"""Where a layout's environment box is drawn, and which box a captured matrix is.

Source: "The rendered frame", "Placing a region" and "Environment-map regions". A matrix is 4 x 4 and multiplies a
column: its first three columns are the box's half axes and its last the centre, in metres. The page does not give the
angles' sense; each is taken as the usual rotation matrix of its axis, so that Ry(90) turns +z into +x.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

ORDER = "yzx"
RIVAL_ORDERS = tuple("".join(axes) for axes in permutations("xyz") if "".join(axes) != ORDER)
TOLERANCE = 2.0**-13  # one f32 step between 1,024 and 2,048 m
VOTE_CELL = 1 / 16  # metres: far above any tolerance, far below the distance between two boxes
TRANSLATIONS_TRIED = 16  # the votes for one translation can fall into eight cells


def rotation_matrix(degrees: ArrayLike, order: str = ORDER) -> NDArray:
    """The product of three rotations, (..., 3, 3).

    Parameters
    ----------
    degrees
        (..., 3) angles about x, y and z.
    order
        The axes from left to right: "yzx" is Ry Rz Rx.

    Examples
    --------
    >>> (rotation_matrix([0, 90, 0]) @ [0, 0, 1]).round().tolist()
    [1.0, 0.0, 0.0]
    """
    radians = np.radians(np.asarray(degrees, float))
    product = np.eye(3)
    for axis in map("xyz".index, order):
        first, second = (axis + 1) % 3, (axis + 2) % 3
        turn = np.zeros((*radians.shape[:-1], 3, 3))
        turn[..., axis, axis] = 1
        turn[..., first, first] = turn[..., second, second] = np.cos(radians[..., axis])
        turn[..., second, first] = np.sin(radians[..., axis])
        turn[..., first, second] = -turn[..., second, first]
        product = product @ turn
    return product


def box_matrix(
    position: ArrayLike,
    degrees: ArrayLike,
    size: ArrayLike,
    *,
    translation: ArrayLike = 0,
    order: str = ORDER,
    offset: Literal["rotated", "unrotated", "none"] = "rotated",
    scale: Literal["half", "full"] = "half",
) -> NDArray:
    """`g_envMapWorld` of boxes, in f64.

    Parameters
    ----------
    position, degrees, size
        (..., 3) each: the middle of the floor, the angles about x, y and z, and (width, height, depth).
    translation
        Takes the map into the drawing frame.
    order, offset, scale
        The order of rotations, how half the height is added to the position, and the axes' length. Any value but the
        default is a rival.

    Examples
    --------
    >>> box_matrix([1, 2, 3], [0, 0, 0], [10, 20, 30])[:3, 3].tolist()
    [1.0, 12.0, 3.0]
    """
    size = np.asarray(size, float)
    turn = rotation_matrix(degrees, order)
    up = {"rotated": turn[..., 1], "unrotated": np.array([0, 1, 0]), "none": np.zeros(3)}[offset]
    centre = np.asarray(position, float) + up * size[..., 1:2] / 2 + translation
    matrix = np.zeros((*centre.shape[:-1], 4, 4))
    matrix[..., :3, :3] = turn * size[..., None, :] * {"half": 0.5, "full": 1}[scale]
    matrix[..., :3, 3], matrix[..., 3, 3] = centre, 1
    return matrix


def half_extents(matrices: ArrayLike) -> NDArray:
    """The lengths of boxes' half axes, (..., 3).

    Parameters
    ----------
    matrices
        (..., 4, 4), as from `box_matrix`.
    """
    return np.linalg.norm(np.asarray(matrices, float)[..., :3, :3], axis=-2)


@dataclass(frozen=True)
class Matches:
    """Draws matched to boxes, one to one.

    `box` is each draw's box, or -1. `fits` is (draws, boxes) and holds every pair within the tolerance. `error` is a
    draw's largest difference in any float from its box, or from the nearest box if it has none. When no draw has a
    box's shape, `translation` is NaN and the errors are infinite. `tied` says that another translation matches as
    many draws. A fitted translation makes one match free.
    """

    box: NDArray
    fits: NDArray
    error: NDArray
    translation: NDArray
    tied: bool = False

    @property
    def matched(self) -> NDArray:
        return self.box >= 0

    @property
    def ambiguous(self) -> NDArray:
        """The draws that fit several boxes, for which `box` is only one choice."""
        return self.fits.sum(axis=1) > 1


def match_boxes(
    drawn: ArrayLike,
    boxes: ArrayLike,
    *,
    translation: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    ulps: float = 2,
    by: Literal["basis", "extents"] = "basis",
) -> Matches:
    """Match captured matrices to predicted ones, one to one.

    Parameters
    ----------
    drawn, boxes
        (draws, 4, 4) and (boxes, 4, 4).
    translation
        Added to the boxes' centres. By default it is fitted: each pair of one shape votes for its translation, so draws
        without a box do no harm.
    tolerance, ulps
        Every float must agree within `tolerance`, or within `ulps` f32 steps of the draw's largest float if that is
        more: a box 14 km wide cannot be stored to 2^-13.
    by
        "extents" compares only the lengths of the axes, whatever the rotation.

    Examples
    --------
    >>> boxes = box_matrix([[0, 0, 0], [9, 0, 0]], [0, 0, 0], [[2, 2, 2], [4, 4, 4]])
    >>> match_boxes(boxes[::-1], boxes).box.tolist()
    [1, 0]
    """
    drawn, boxes = (np.asarray(matrices, float).reshape(-1, 4, 4) for matrices in (drawn, boxes))
    largest = np.nan_to_num(np.abs(drawn[:, :3]).max(axis=(1, 2)), posinf=0).astype(np.float32)
    allowed = np.maximum(tolerance, ulps * np.spacing(largest).astype(float))
    shape = {"basis": lambda matrices: matrices[:, :3, :3].reshape(-1, 9), "extents": half_extents}[by]
    shape_errors = _largest_differences(shape(drawn), shape(boxes))

    def matches(shift: NDArray) -> Matches:
        errors = np.maximum(shape_errors, _largest_differences(drawn[:, :3, 3], boxes[:, :3, 3] + shift))
        fits = errors <= allowed[:, None]
        box = _one_to_one(errors, fits)
        error = np.fmin.reduce(errors, axis=1, initial=np.inf)
        error[box >= 0] = errors[box >= 0, box[box >= 0]]
        return Matches(box, fits, error, shift)

    if translation is not None:
        return matches(np.full(3, translation, float))
    draw, box = np.nonzero(shape_errors <= allowed[:, None])
    tried = [matches(shift) for shift in _likely_shifts(drawn[draw, :3, 3] - boxes[box, :3, 3], box, allowed[draw])]
    best = max(tried or [matches(np.full(3, np.nan))], key=lambda found: found.matched.sum())
    elsewhere = (found for found in tried if np.abs(found.translation - best.translation).max() > VOTE_CELL)
    tied = any(found.matched.sum() == best.matched.sum() for found in elsewhere)
    return Matches(best.box, best.fits, best.error, best.translation, tied)


def _largest_differences(first: NDArray, second: NDArray) -> NDArray:
    largest = np.zeros((len(first), len(second)))
    for ours, theirs in zip(first.T, second.T, strict=True):
        np.maximum(largest, np.abs(ours[:, None] - theirs), out=largest)
    return largest


def _likely_shifts(shifts: NDArray, box: NDArray, allowed: NDArray) -> list[NDArray]:
    """The translations that the most boxes vote for. A box drawn many times votes once."""
    finite = np.isfinite(shifts).all(axis=1)
    shifts, box, allowed = shifts[finite], box[finite], allowed[finite, None]
    cells, cell = np.unique(np.rint(shifts / VOTE_CELL) + 0.0, axis=0, return_inverse=True)
    cell = cell.ravel()
    votes = np.bincount(np.unique(box * len(cells) + cell) % max(len(cells), 1))
    likely = []
    for index in np.argsort(-votes, kind="stable")[:TRANSLATIONS_TRIED]:
        middle = np.quantile(shifts[cell == index], 0.5, axis=0, method="lower")
        near = (np.abs(shifts - middle) <= 2 * allowed).all(axis=1)
        # The median can leave a pair just outside the tolerance when a translation exists that suits them all.
        low = (shifts - allowed)[near].max(axis=0, initial=-np.inf)
        high = (shifts + allowed)[near].min(axis=0, initial=np.inf)
        inside = (low <= middle) & (middle <= high)
        likely.append(np.where(inside | (low > high), middle, (low + high) / 2) if near.any() else middle)
    return likely


def _one_to_one(errors: NDArray, fits: NDArray) -> NDArray:
    """Closest pairs first. Boxes that fit one draw are all but equal, so no cleverer assignment is needed."""
    chosen, taken = np.full(len(fits), -1), set()
    for draw, box in np.argwhere(fits)[np.argsort(errors[fits], kind="stable")].tolist():
        if chosen[draw] < 0 and box not in taken:
            chosen[draw] = box
            taken.add(box)
    return chosen
