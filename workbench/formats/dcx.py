"""DCX, the big-endian compression wrapper around most files of both games.

Only what decoding relies on is checked: tools write other levels and version words, and the games accept them.
"""

import io
import zlib

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, oodle, sizes

MAGIC = b"DCX\0"
_STREAM_OFFSET = 0x4C
_STEP = 1 << 24


def decompress(data: bytes, name: str = "") -> bytes:
    """The bytes inside a DCX file. Bytes that are not DCX come back unchanged.

    The file's `name` gives its kind, and so the size past which it is refused without being decoded.
    """
    if data[:4] != MAGIC:
        return data
    binary.expect_magic(data, b"DCS\0", "a DCX size block", 0x18)
    size, stored_size, codec = binary.unpack(">II4x4s", data, 0x1C, "the DCX sizes and codec")
    if codec not in _DECODERS:
        raise UnsupportedFormat(f"expected the codec KRAK, DFLT or ZSTD at offset 0x28, found {codec!r}")
    sizes.require_within(size, name, "a decoded size (offset 0x1c)")
    try:
        plain = _DECODERS[codec](binary.span(data, _STREAM_OFFSET, stored_size, "the compressed stream"), size)
    except MemoryError:
        raise FormatError(f"it decodes to {size} bytes, for which there is not enough memory") from None
    if len(plain) != size:
        found = "more" if len(plain) > size else len(plain)
        raise FormatError(f"expected {size} decoded bytes, as offset 0x1c says, found {found}")
    return plain


def decoded_size(data: bytes, offset: int, size: int) -> int:
    """What the `size` bytes at `offset` say that they decode to."""
    is_wrapped = size >= _STREAM_OFFSET and data[offset : offset + 4] == MAGIC
    return int.from_bytes(data[offset + 0x1C : offset + 0x20], "big") if is_wrapped else size


def _inflate(stream: bytes, size: int) -> bytes:
    # In steps, because zlib holds its output twice while it joins the pieces.
    decoder, plain, wanted = zlib.decompressobj(), io.BytesIO(), size + 1
    try:
        while wanted and not decoder.eof and (piece := decoder.decompress(stream, min(wanted, _STEP))):
            stream, wanted = decoder.unconsumed_tail, wanted - plain.write(piece)
    except zlib.error as error:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None
    if wanted == 1 and not decoder.eof:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} ends before its checksum")
    return plain.getvalue()


def _unzstd(stream: bytes, size: int) -> bytes:
    import zstandard

    # Streamed, because a one-shot decode allocates whatever size the frame's own header claims.
    reader = zstandard.ZstdDecompressor().stream_reader(stream)
    plain, wanted = io.BytesIO(), size + 1
    try:
        while wanted and (piece := reader.read(min(wanted, _STEP))):
            wanted -= plain.write(piece)
    except zstandard.ZstdError as error:
        raise FormatError(f"the ZSTD stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None
    return plain.getvalue()


_DECODERS = {b"KRAK": oodle.decompress, b"DFLT": _inflate, b"ZSTD": _unzstd}
