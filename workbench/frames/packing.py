"""How a slim frame's files are stored.

A frame's constants and records repeat each other over far more than the 32 KiB that zip looks back, and zip spends
about 250 bytes on each file. So each table is one xz file, and all blobs are one more.
"""

import hashlib
import lzma
import struct
from collections.abc import Iterable

from workbench.errors import FormatError

SUFFIX = ".xz"
BLOBS = "blobs" + SUFFIX
MAX_EXPANDED_BYTES = 1 << 29
MAX_READER_BYTES = 1 << 27
MAX_BLOBS = 1 << 20

_LENGTH = struct.Struct("<I")
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 3, "dict_size": 1 << 25}]


def compress(data: bytes) -> bytes:
    if len(data) > MAX_EXPANDED_BYTES:
        raise FormatError(f"a slim frame's file holds at most {MAX_EXPANDED_BYTES} bytes, and this needs {len(data)}")
    return lzma.compress(data, filters=_FILTERS)


def expand(stored: bytes) -> bytes:
    reader = lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=MAX_READER_BYTES)
    try:
        data = reader.decompress(stored, MAX_EXPANDED_BYTES)
    except lzma.LZMAError as error:
        raise FormatError(f"not readable as xz: {error}") from None
    if not reader.eof:
        raise FormatError(f"the file is cut short, or holds more than {MAX_EXPANDED_BYTES} bytes")
    return data


def join(blobs: Iterable[bytes]) -> bytes:
    """Each blob behind its length. Those of one size are mostly one block, so they go side by side."""
    return b"".join(part for blob in sorted(blobs, key=len) for part in (_LENGTH.pack(len(blob)), blob))


def split(data: bytes) -> dict[str, bytes]:
    """The blobs by their SHA-256."""
    blobs: dict[str, bytes] = {}
    end = 0
    for _ in range(MAX_BLOBS + 1):
        if end == len(data):
            return blobs
        start = end + _LENGTH.size
        end = start + int.from_bytes(data[end:start], "little")
        if end > len(data):
            raise FormatError(f"the blob at offset {start:#x} runs past the end")
        blobs[hashlib.sha256(data[start:end]).hexdigest()] = data[start:end]
    raise FormatError(f"expected at most {MAX_BLOBS} blobs")
