"""The highest surface of a triangle mesh over each cell of a grid, in metres, with Y up.

"The rendered frame" ("Far tiles") labels texels by the highest collision surface, without saying how it is sampled.
Here it is what a vertical line through the centre of each cell meets.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.errors import FormatError

SAME_SURFACE_METRES = 0.05  # hits this close are one: neighbouring triangles both meet a line through their edge
MAX_PAIRS = (
    30_000_000  # of a triangle and a cell within its bounds; one layer over a small tile at 1 m is about 130,000
)
PAIRS_AT_ONCE = 1 << 17  # bounds the working memory
_EDGE = 1e-9  # so that rounding opens no crack between triangles


class HeightField(NamedTuple):
    """Arrays of [z, x]. Where there is no surface, `surfaces` is 0 and `height` is NaN."""

    height: np.ndarray
    surfaces: np.ndarray  # more than one under an overhang, a bridge or a roof


def highest_surface(vertices: np.ndarray, triangles: np.ndarray, x: np.ndarray, z: np.ndarray) -> HeightField:
    """Look down on a mesh from each point of a grid. `x` and `z` are the rising coordinates of the cells' centres.

    `vertices` is [n, 3] and `triangles` is [m, 3] indexes. Which way a triangle faces does not matter.
    """
    found = list(_hits(np.asarray(vertices, float), np.asarray(triangles), np.asarray(x, float), np.asarray(z, float)))
    cells, heights = np.concatenate([np.empty((2, 0)), *found], axis=1)
    order = np.lexsort((-heights, cells))
    cells, heights = cells[order].astype(np.intp), heights[order]
    highest = np.diff(cells, prepend=-1) != 0
    distinct = highest | (np.diff(heights, prepend=np.inf) < -SAME_SURFACE_METRES)

    height = np.full(len(z) * len(x), np.nan, np.float32)
    height[cells[highest]] = heights[highest]
    surfaces = np.bincount(cells[distinct], minlength=height.size).astype(np.int32)
    return HeightField(height.reshape(len(z), len(x)), surfaces.reshape(len(z), len(x)))


def overlaid(first: HeightField, second: HeightField) -> HeightField:
    """Two meshes' fields on one grid as one. Tops that coincide, as where tiles meet, count as one surface."""
    shared = np.abs(second.height - first.height) <= SAME_SURFACE_METRES
    return HeightField(np.fmax(first.height, second.height), first.surfaces + second.surfaces - shared)


def steepness(height: np.ndarray, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Degrees from level of the steepest step from each cell to one of its four neighbours. NaN over a hole.

    Unlike a triangle's slope this sees a sheer cliff, which no vertical line meets, and it needs only the heights.
    """
    along_x = np.pad(np.abs(np.diff(height, axis=1) / np.diff(x)), ((0, 0), (1, 1)), constant_values=np.nan)
    along_z = np.pad(np.abs(np.diff(height, axis=0) / np.diff(z)[:, None]), ((1, 1), (0, 0)), constant_values=np.nan)
    return np.degrees(np.arctan(np.fmax.reduce([along_x[:, :-1], along_x[:, 1:], along_z[:-1], along_z[1:]])))


def sample(values: np.ndarray, x: np.ndarray, z: np.ndarray, at_x: np.ndarray, at_z: np.ndarray) -> np.ndarray:
    """The value of the cell that holds each point, NaN outside the grid. `values` is [z, x], evenly spaced."""
    (column, in_x), (row, in_z) = _cell_of(at_x, x), _cell_of(at_z, z)
    return np.where(in_x & in_z, values[row, column], np.nan)


def _cell_of(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cell = np.floor((points - centres[0]) / (centres[1] - centres[0]) + 0.5)
    inside = (cell >= 0) & (cell < len(centres))
    return np.where(inside, cell, 0).astype(np.intp), inside


def _hits(vertices: np.ndarray, triangles: np.ndarray, x: np.ndarray, z: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of [cell, height], one column for each time that a cell's line meets a triangle."""
    first_column, columns = _covered(vertices[:, 0], triangles, x)
    first_row, rows = _covered(vertices[:, 2], triangles, z)
    near = np.flatnonzero(columns * rows)  # most of a fine mesh falls between the lines
    origin, second, third = (vertices[triangles[near, corner]].T for corner in range(3))
    edge_u, edge_v = second - origin, third - origin
    area = edge_u[0] * edge_v[2] - edge_u[2] * edge_v[0]  # doubled and signed, as seen from above
    pairs = np.where(area != 0, columns[near] * rows[near], 0)
    ends, total = np.cumsum(pairs), int(pairs.sum())
    if total > MAX_PAIRS:
        raise FormatError(f"expected triangles that span at most {MAX_PAIRS} cells in all, found {total}")

    for start in range(0, total, PAIRS_AT_ONCE):
        pair = np.arange(start, min(start + PAIRS_AT_ONCE, total))
        owner = np.searchsorted(ends, pair, "right")
        row, column = np.divmod(ends[owner] - 1 - pair, columns[near[owner]])
        row, column = row + first_row[near[owner]], column + first_column[near[owner]]
        to_x, to_z = x[column] - origin[0, owner], z[row] - origin[2, owner]
        u = (to_x * edge_v[2, owner] - to_z * edge_v[0, owner]) / area[owner]
        v = (to_z * edge_u[0, owner] - to_x * edge_u[2, owner]) / area[owner]
        height = origin[1, owner] + u * edge_u[1, owner] + v * edge_v[1, owner]
        inside = (u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE)
        yield np.array([row * len(x) + column, height])[:, inside]


def _covered(along: np.ndarray, triangles: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, the first cell whose centre is within each triangle's extent, and how many are."""
    first = np.searchsorted(centres, along, "left")[triangles.T].min(axis=0)
    return first, np.searchsorted(centres, along, "right")[triangles.T].max(axis=0) - first
