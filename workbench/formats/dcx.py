"""DCX, the big-endian compression wrapper around most files of both games.

Only what decoding relies on is checked: tools write other levels and version words, and the games accept them.
"""

import io
import zlib

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, oodle

MAGIC = b"DCX\0"
MAX_DECODED_BYTES = 1 << 31  # the community's editors open every file of the games, and a .NET array holds no more
_STREAM_OFFSET = 0x4C
_ZSTD_STEP = 1 << 24


def decompress(data: bytes) -> bytes:
    """The bytes inside a DCX file. Bytes that are not DCX come back unchanged."""
    if data[:4] != MAGIC:
        return data
    binary.expect_magic(data, b"DCS\0", "a DCX size block", 0x18)
    size, stored_size, codec = binary.unpack(">II4x4s", data, 0x1C, "the DCX sizes and codec")
    if codec not in _DECODERS:
        raise UnsupportedFormat(f"expected the codec KRAK, DFLT or ZSTD at offset 0x28, found {codec!r}")
    if size > MAX_DECODED_BYTES:
        raise FormatError(f"expected a decoded size of at most {MAX_DECODED_BYTES} bytes at offset 0x1c, found {size}")
    plain = _DECODERS[codec](binary.span(data, _STREAM_OFFSET, stored_size, "the compressed stream"), size)
    if len(plain) != size:
        found = "more" if len(plain) > size else len(plain)
        raise FormatError(f"expected {size} decoded bytes, as offset 0x1c says, found {found}")
    return plain


def decoded_size(data: bytes, offset: int, size: int) -> int:
    """What the `size` bytes at `offset` say that they decode to."""
    is_wrapped = size >= _STREAM_OFFSET and data[offset : offset + 4] == MAGIC
    return int.from_bytes(data[offset + 0x1C : offset + 0x20], "big") if is_wrapped else size


def _inflate(stream: bytes, size: int) -> bytes:
    decoder = zlib.decompressobj()
    try:
        plain = decoder.decompress(stream, size + 1)
    except zlib.error as error:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None
    if len(plain) == size and not decoder.eof:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} ends before its checksum")
    return plain


def _unzstd(stream: bytes, size: int) -> bytes:
    import zstandard

    # Streamed, because a one-shot decode allocates whatever size the frame's own header claims.
    reader = zstandard.ZstdDecompressor().stream_reader(stream)
    plain, wanted = io.BytesIO(), size + 1
    try:
        while wanted and (piece := reader.read(min(wanted, _ZSTD_STEP))):
            wanted -= plain.write(piece)
    except zstandard.ZstdError as error:
        raise FormatError(f"the ZSTD stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None
    return plain.getvalue()


_DECODERS = {b"KRAK": oodle.decompress, b"DFLT": _inflate, b"ZSTD": _unzstd}
