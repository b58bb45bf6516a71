"""Writes DCX files."""

import struct
import zlib

_BLOCK_BYTES = 0x40000


def compress(data: bytes, codec: str = "DFLT") -> bytes:
    """Wrap bytes as "DFLT", "ZSTD" or "KRAK". No free Kraken encoder exists, so "KRAK" holds stored blocks."""
    match codec:
        case "DFLT":
            level, stream = 1, zlib.compress(data, 1)
        case "ZSTD":
            import zstandard

            level, stream = 3, zstandard.ZstdCompressor(3).compress(data)
        case "KRAK":
            starts = range(0, len(data), _BLOCK_BYTES)
            level, stream = 6, b"".join(b"\xcc\x06" + data[start : start + _BLOCK_BYTES] for start in starts)
        case _:
            raise ValueError(f"unknown codec {codec!r}: choose DFLT, ZSTD or KRAK")
    return wrap(stream, len(data), codec, level)


def wrap(stream: bytes, size: int, codec: str, level: int = 6) -> bytes:
    """Put the header in front of a stream that decodes to `size` bytes."""
    return b"".join(
        [
            struct.pack(">4s5I", b"DCX", 0x11000, 0x18, 0x24, 0x44, 0x4C),
            struct.pack(">4s2I", b"DCS", size, len(stream)),
            struct.pack(">4s4sIB15xI", b"DCP", codec.encode(), 0x20, level, 0x10100),
            struct.pack(">4sI", b"DCA", 8),
            stream,
        ]
    )
