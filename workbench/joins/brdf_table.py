"""Finds Sekiro's ambient BRDF table in an executable of any build, without knowing its contents."""

import hashlib

import numpy as np

PITCH, SIZE = 1024, 0x40000
ALIGNMENT = 16
SMOOTH_STEP, SMOOTH_SHARE = 4096, 0.9
MOST_TRIED = 40_000
_CHUNK = 1 << 22


def table_like(data: bytes) -> np.ndarray:
    """The offsets at which the bytes look like a 256 x 256 table of 16-bit pairs, the likeliest first.

    In such a table, each row is close to the next and is not all zeros. Code and text are not like that.
    """
    if len(data) < SIZE:
        return np.zeros(0, int)
    words, row = np.frombuffer(data, "<u2", len(data) // ALIGNMENT * ALIGNMENT // 2), PITCH // 2
    smooth = []
    for start in range(0, len(words) - row, _CHUNK):
        part = words[start : start + _CHUNK + row].astype(np.int32)
        here, below = (cells.reshape(-1, ALIGNMENT // 2) for cells in (part[:-row], part[row:]))
        smooth.append((np.abs(here - below) < SMOOTH_STEP).all(axis=1) & here.any(axis=1))
    totals, span = np.append(0, np.cumsum(np.concatenate(smooth))), (SIZE - PITCH) // ALIGNMENT
    scores = totals[span:] - totals[:-span]
    likely = np.flatnonzero(scores >= SMOOTH_SHARE * span)
    return likely[np.argsort(-scores[likely], kind="stable")][:MOST_TRIED] * ALIGNMENT


def hash_at(data: bytes, offset: int) -> str:
    return hashlib.sha256(memoryview(data)[offset : offset + SIZE]).hexdigest()
