"""DCX, the big-endian compression wrapper around most files of both games.

Only what decoding relies on is checked: tools write other levels and version words, and the games accept them.
"""

import io
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, oodle, sizes

MAGIC = b"DCX\0"
_STREAM_OFFSET = 0x4C
_STEP = 1 << 20


def decompress(data: bytes, name: str = "") -> bytes:
    """The bytes inside a DCX file. Bytes that are not DCX come back unchanged.

    The file's `name` gives its kind, and so the size past which it is refused without being decoded.
    """
    if data[:4] != MAGIC:
        return data
    decoded = map(bytes, pieces(data, name))
    try:
        plain = io.BytesIO(next(decoded, b""))  # most files are one piece, which is then never copied
        plain.seek(0, io.SEEK_END)
        plain.writelines(decoded)
        return plain.getvalue()
    except MemoryError:
        size = decoded_size(data, 0, len(data))
        raise FormatError(f"it decodes to {size} bytes, for which there is not enough memory") from None


def decompress_together(files: Mapping[str, bytes]) -> list[bytes]:
    """As `decompress` of each, by name, and much quicker for small Kraken files. An error does not say whose it is."""
    each = [list(pieces(data, name)) if data[:4] == MAGIC else [data] for name, data in files.items()]
    decoded = oodle.decoded([piece for own in each for piece in own if isinstance(piece, oodle.Run)])
    return [b"".join(next(decoded) if isinstance(piece, oodle.Run) else piece for piece in own) for own in each]


def decoded_size(data: bytes, offset: int, size: int) -> int:
    """What the `size` bytes at `offset` say that they decode to."""
    header = data[offset : offset + _STREAM_OFFSET] if size >= _STREAM_OFFSET else b""
    return int.from_bytes(header[0x1C:0x20], "big") if header[:4] == MAGIC else size


def pieces(data: bytes, name: str) -> Iterator[bytes | oodle.Run]:
    """The content in order. The stream's length and checksum are checked after the last piece."""
    binary.expect_magic(data, b"DCS\0", "a DCX size block", 0x18)
    size, stored_size, codec = binary.unpack(">II4x4s", data, 0x1C, "the DCX sizes and codec")
    if codec not in _DECODERS:
        raise UnsupportedFormat(f"expected the codec KRAK, DFLT or ZSTD at offset 0x28, found {codec!r}")
    sizes.require_within(size, name, "a decoded size (offset 0x1c)")
    whole = cast(bytes, memoryview(data))  # its slices are no copies
    stream, found = binary.span(whole, _STREAM_OFFSET, stored_size, "the compressed stream"), 0
    for piece in _DECODERS[codec](stream, size):
        found += len(piece)
        if found > size:
            break
        yield piece
    if found != size:
        raise FormatError(
            f"expected {size} decoded bytes, as offset 0x1c says, found {'more' if found > size else found}"
        )


def _inflate(stream: bytes, size: int) -> Iterator[bytes]:
    decoder, wanted = zlib.decompressobj(), size + 1
    try:
        for start in range(0, len(stream), _STEP):  # zlib copies whatever input is left after each piece
            rest = stream[start : start + _STEP]
            while not decoder.eof and (piece := decoder.decompress(rest, min(wanted, _STEP))):
                rest, wanted = decoder.unconsumed_tail, wanted - len(piece)
                yield piece
    except zlib.error as error:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None
    if wanted == 1 and not decoder.eof:
        raise FormatError(f"the DEFLATE stream at offset {_STREAM_OFFSET:#x} ends before its checksum")


def _unzstd(stream: bytes, size: int) -> Iterator[bytes]:
    import zstandard

    # Streamed, because a one-shot decode allocates whatever size the frame's own header claims.
    reader = zstandard.ZstdDecompressor().stream_reader(stream)
    try:
        while piece := reader.read(min(size + 1, _STEP)):
            yield piece
    except zstandard.ZstdError as error:
        raise FormatError(f"the ZSTD stream at offset {_STREAM_OFFSET:#x} is damaged ({error})") from None


_DECODERS: dict[bytes, Callable[[bytes, int], Iterator[bytes | oodle.Run]]]
_DECODERS = {b"KRAK": oodle.runs, b"DFLT": _inflate, b"ZSTD": _unzstd}
