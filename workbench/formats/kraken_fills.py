"""Rewrites the one kind of Kraken data that pyooz refuses: a Huffman array whose alphabet has a single symbol.

Such an array is one byte repeated, which a run-length array can say as well. It can stand wherever an array can, so
the block's structure is walked, and the sizes around each replacement are written anew.
"""

from collections.abc import Callable

from workbench.errors import FormatError
from workbench.formats import binary

_CHUNK_BYTES = 0x20000
_STORED, _HUFFMAN, _RUNS, _NESTED = 0, (2, 4), 3, 5
_MAX_DEPTH = 8


class _Rewriter:
    """Copies `source` piece by piece. Whatever follows the last array is left as it is."""

    def __init__(self, source: bytes, depth: int = 0) -> None:
        if depth > _MAX_DEPTH:
            raise FormatError(f"expected Kraken arrays nested at most {_MAX_DEPTH} deep")
        self.source, self.depth, self.at, self.written = source, depth, 0, bytearray()

    def peek(self) -> int:
        return binary.span(self.source, self.at, 1, "a Kraken array")[0]

    def take(self, size: int) -> bytes:
        self.at += size
        return binary.span(self.source, self.at - size, size, "a Kraken array")

    def copy(self, size: int) -> int:
        """Pass bytes through, and give them as a big-endian number."""
        self.written += (piece := self.take(size))
        return int.from_bytes(piece, "big")

    def inside(self, payload: bytes, walk: Callable[["_Rewriter"], None]) -> bytes:
        inner = _Rewriter(payload, self.depth + 1)
        walk(inner)
        return bytes(inner.written) + payload[inner.at :]

    def array(self) -> None:
        is_short, kind = divmod(self.peek() >> 4, 8)
        if kind == _STORED:
            self.copy(self.copy(2) & 0xFFF if is_short else self.copy(3))
            return
        header = self.take(3 if is_short else 5)
        sizes = int.from_bytes(header, "big")
        stored = sizes & (0x3FF if is_short else 0x3FFFF)
        decoded = 1 + (stored + (sizes >> 10 & 0x3FF) if is_short else sizes >> 18 & 0x3FFFF)
        payload = self.take(stored)
        table = int.from_bytes(payload[:3], "big")
        if kind in _HUFFMAN and stored == 3 and table >> 14 == 1:  # a sparse table: two zero bits, a count, a symbol
            kind, payload = _RUNS, bytes([table >> 6 & 0xFF])
        elif kind == _RUNS and stored > 1 and payload[0]:  # its commands begin with an array
            payload = self.inside(payload, _Rewriter.array)
        elif kind == _NESTED:
            payload = self.inside(payload, _Rewriter.nested_arrays)
        if len(payload) != stored:
            header = (kind << 36 | (decoded - 1) << 18 | len(payload)).to_bytes(5, "big")
        self.written += header + payload

    def nested_arrays(self) -> None:
        is_interleaved, count = divmod(self.copy(1), 0x80)
        for _ in range((count & 0x3F or 1) if is_interleaved else count):
            self.array()
        if is_interleaved and count & 0x3F:  # then the order of the pieces and their lengths, in one array or two
            for _ in range(1 if self.copy(2) & 0x80 else 2):
                self.array()

    def match_arrays(self) -> None:
        self.array()  # literals
        self.array()  # commands
        scale = self.copy(1) - 127 if self.peek() & 0x80 else 1
        for _ in range(2 if scale == 1 else 3):  # distances, their remainders if they are scaled, and lengths
            self.array()


def without_single_symbols(payload: bytes, size: int) -> bytes:
    """The payload of a Kraken block of `size` decoded bytes, rewritten so that pyooz gives the same bytes."""
    block = _Rewriter(payload)
    for start in range(0, size, _CHUNK_BYTES):
        if not block.peek() & 0x80:
            block.array()
            continue
        flags, stored = divmod(int.from_bytes(block.take(3), "big"), 1 << 19)
        chunk = block.take(stored)
        if stored < min(size - start, _CHUNK_BYTES):
            plain = 0 if start else 8  # a block's first bytes are stored as they are
            chunk = chunk[:plain] + block.inside(chunk[plain:], _Rewriter.match_arrays)
        block.written += (flags << 19 | len(chunk)).to_bytes(3, "big") + chunk
    return bytes(block.written) + payload[block.at :]
