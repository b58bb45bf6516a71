"""The bytes inside a large DCX file, without the memory that they would take."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import cast

from workbench.formats import dcx, oodle

BLOCKS_AT_ONCE = 4


def decompress(data: bytes, name: str = "") -> bytes:
    """Like `dcx.decompress`, but what it gives may have only a length and slices."""
    return cast(bytes, _Lazy(data, name)) if data.startswith(dcx.MAGIC) else data


class _Lazy:
    """A slice decodes the pieces that it needs. Kraken's blocks stand alone, so those stay as they are stored."""

    def __init__(self, data: bytes, name: str) -> None:
        self._pieces: list[oodle.Run | _Repacked] = []
        for piece in dcx.pieces(data, name):
            self._pieces += piece.split(BLOCKS_AT_ONCE) if isinstance(piece, oodle.Run) else [_Repacked(piece)]
        self._starts = [0, *accumulate(map(len, self._pieces))]
        self._last = -1, b""

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(len(self))
        needed = range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop))
        return b"".join(self._plain(at)[max(0, start - self._starts[at]) : stop - self._starts[at]] for at in needed)

    def _plain(self, at: int) -> bytes:
        if (last := self._last)[0] != at:  # neighbouring members share a piece
            self._last = last = at, bytes(self._pieces[at])
        return last[1]


class _Repacked:
    """A piece of a stream that can be decoded only from its start, compressed again by itself."""

    def __init__(self, plain: bytes) -> None:
        import zstandard

        self._size = len(plain)
        self._packed = bytearray(zstandard.compress(plain, -3))  # a copy, since the original keeps room for the worst

    def __len__(self) -> int:
        return self._size

    def __bytes__(self) -> bytes:
        import zstandard

        return zstandard.decompress(self._packed)
