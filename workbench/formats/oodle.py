"""Oodle streams as the games write them: independent 256 KiB blocks, each Kraken, LZB16 or stored.

The streams carry no checksum, so damage can decode to wrong bytes without an error.
"""

from itertools import groupby
from typing import NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, kraken

BLOCK_BYTES = 0x40000
STORED, LZB16, KRAKEN = -1, 2, 6
_LZB16_QUANTUM_BYTES = 0x4000
_INDEPENDENT_BLOCK, _STORED_FLAG = 0x8C, 0x40
_ONE_BYTE_FILL = 0x3FFFF


class Block(NamedTuple):
    codec: int
    data: bytes  # with its header
    size: int  # once decoded


def decompress(stream: bytes, size: int) -> bytes:
    pieces = []
    for codec, run in groupby(blocks(stream, size), lambda block: block.codec):
        if codec == KRAKEN:
            pieces.append(kraken.decode([(block.data, block.size) for block in run]))
        else:
            pieces += [block.data[2:] if codec == STORED else _lzb16(block.data[4:], block.size) for block in run]
    return b"".join(pieces)


def blocks(stream: bytes, size: int) -> list[Block]:
    """Split a stream of `size` decoded bytes, checking all of its framing."""
    found, offset = [], 0
    for start in range(0, size, BLOCK_BYTES):
        decoded = min(size - start, BLOCK_BYTES)
        codec, length = _block_header(stream, offset, decoded)
        found.append(Block(codec, binary.span(stream, offset, length, "an Oodle block"), decoded))
        offset += length
    if offset != len(stream):
        raise FormatError(f"expected the Oodle stream to end at offset {offset:#x}, but it has {len(stream):#x} bytes")
    return found


def _block_header(stream: bytes, offset: int, decoded: int) -> tuple[int, int]:
    flags, codec = binary.unpack("BB", stream, offset, "an Oodle block's header")
    where = f"at offset {offset:#x} of the Oodle stream"
    if flags & ~_STORED_FLAG != _INDEPENDENT_BLOCK:
        raise FormatError(f"expected an independent block (0x8c or 0xcc) {where}, found {flags:#04x}")
    if flags & _STORED_FLAG:
        return STORED, 2 + decoded
    if codec == KRAKEN:
        last = int.from_bytes(stream[offset + 2 : offset + 5], "big") & 0x3FFFF
        return KRAKEN, 6 if last == _ONE_BYTE_FILL else 6 + last
    if codec != LZB16:
        raise UnsupportedFormat(f"expected Kraken (6) or LZB16 (2) {where}, found codec {codec}")
    if decoded > _LZB16_QUANTUM_BYTES:
        raise UnsupportedFormat(f"expected at most {_LZB16_QUANTUM_BYTES} bytes of LZB16 {where}, found {decoded}")
    return LZB16, 5 + (int.from_bytes(stream[offset + 2 : offset + 4], "big") & 0x3FFF)


def _lzb16(source: bytes, size: int) -> bytes:
    """A relative of LZ4, used for tiny inputs. A token's low half counts literals, and its high half a match."""
    plain, at = bytearray(), 0
    try:
        while len(plain) < size:
            match_code, literals = divmod(source[at], 16)
            at += 1
            if literals == 15:
                literals, at = _extended(literals, source, at)
            literals = min(literals, size - len(plain))  # the last token can promise one more than remains
            plain += source[at : at + literals]
            at += literals
            if len(plain) == size:
                break
            distance, length, at = _match(match_code, source, at)
            if not 0 < distance <= len(plain) or len(plain) + length > size:
                raise FormatError(f"the LZB16 match before offset {at:#x} of its block reaches outside the data")
            start = len(plain) - distance
            plain += (plain[start : start + length] * (length // distance + 1))[:length]
    except IndexError:
        raise FormatError(f"expected {size} bytes from an LZB16 block, but it ends after {len(plain)}") from None
    if at != len(source):
        raise FormatError(f"expected the LZB16 block to end at offset {at:#x}, but it has {len(source):#x} bytes")
    return bytes(plain)


def _match(code: int, source: bytes, at: int) -> tuple[int, int, int]:
    """A match's distance and length, and the offset after it."""
    if code < 15:
        return source[at] | source[at + 1] << 8, code + 4, at + 2
    control = source[at]
    if control & 0x80:  # a short distance, packed beside the length
        distance, length, at = control & 7, (control >> 3 & 15) + 4, at + 1
        continues = length == 19
    else:
        distance, length, at = source[at + 1] | source[at + 2] << 8, control + 19, at + 3
        continues = control == 127
    if continues:
        length, at = _extended(length, source, at)
    return distance, length, at


def _extended(count: int, source: bytes, at: int) -> tuple[int, int]:
    """Add a variable-length number to a count."""
    count, shift, continues = count + source[at], 6, source[at] >= 192
    while continues:
        at += 1
        count, shift, continues = count + (source[at] << shift), shift + 7, source[at] >= 128
    return count, at + 1
