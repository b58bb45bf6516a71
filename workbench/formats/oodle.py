"""Oodle streams as the games write them: independent 256 KiB blocks, each Kraken, LZB16 or stored.

Framing: the wiki's "DCX envelopes", section "Kraken payload framing". The games' streams carry no checksum, and those
that some mod tools add are skipped, so damage can decode to wrong bytes without an error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, kraken
from workbench.formats.kraken_fills import without_single_symbols

BLOCK_BYTES = 0x40000
STORED, FILL, LZB16, KRAKEN = -1, -2, 2, 6
_INDEPENDENT_BLOCK, _STORED_FLAG, _CHECKSUM_FLAG = 0x8C, 0x40, 0x80
_CHECKSUM_BYTES = 3
_QUANTA = {KRAKEN: (BLOCK_BYTES, 3), LZB16: (0x4000, 2)}  # the decoded size of a whole one, and its header's size


class Quantum(NamedTuple):
    """A block, or a sixteenth of an LZB16 block."""

    codec: int
    payload: bytes
    size: int  # once decoded


@dataclass(frozen=True)
class Run:
    """Neighbouring blocks, which are decoded only by `bytes(run)`. No block needs another, so a run can be skipped."""

    blocks: list[list[Quantum]]
    is_kraken: bool

    def __len__(self) -> int:
        return sum(quantum.size for block in self.blocks for quantum in block)

    def __bytes__(self) -> bytes:
        return next(decoded([self]))

    def split(self, count: int) -> list["Run"]:
        """Into runs of so many blocks."""
        return [Run(self.blocks[at : at + count], self.is_kraken) for at in range(0, len(self.blocks), count)]


def runs(stream: bytes, size: int) -> Iterator[Run]:
    for is_kraken, group in groupby(blocks(stream, size), lambda block: block[0].codec == KRAKEN):
        yield Run(list(group), is_kraken)


def decoded(some: Sequence[Run]) -> Iterator[bytes]:
    """Each run's bytes. All go to the Kraken process in one turn."""
    coded = [[quantum for (quantum,) in run.blocks] for run in some if run.is_kraken]
    answers = iter(_kraken(coded) if coded else ())
    return (next(answers) if run.is_kraken else b"".join(map(_plain_block, run.blocks)) for run in some)


def blocks(stream: bytes, size: int) -> list[list[Quantum]]:
    """Split a stream of `size` decoded bytes, checking all of its framing."""
    found, offset = [], 0
    for start in range(0, size, BLOCK_BYTES):
        quanta, ends = zip(*_quanta(stream, offset, min(size - start, BLOCK_BYTES)), strict=True)
        found.append(list(quanta))
        offset = ends[-1]
    if offset != len(stream):
        raise FormatError(f"expected the Oodle stream to end at offset {offset:#x}, but it has {len(stream):#x} bytes")
    return found


def _quanta(stream: bytes, offset: int, size: int) -> Iterator[tuple[Quantum, int]]:
    """The quanta of the block at `offset`, each with the offset after it."""
    flags, codec = binary.unpack("BB", stream, offset, "an Oodle block's header")
    where, offset = f"at offset {offset:#x} of the Oodle stream", offset + 2
    has_checksums, codec = divmod(codec, _CHECKSUM_FLAG)
    if flags & ~_STORED_FLAG != _INDEPENDENT_BLOCK:
        raise FormatError(f"expected an independent block (0x8c or 0xcc) {where}, found {flags:#04x}")
    if flags & _STORED_FLAG:
        yield Quantum(STORED, binary.span(stream, offset, size, "a stored Oodle block"), size), offset + size
        return
    if codec not in _QUANTA:
        raise UnsupportedFormat(f"expected Kraken (6) or LZB16 (2) {where}, found codec {codec}")
    whole, header_size = _QUANTA[codec]
    for start in range(0, size, whole):
        length = min(size - start, whole)
        header = binary.span(stream, offset, header_size, "an Oodle quantum's header")
        escape, last = divmod(int.from_bytes(header, "big"), whole)
        if last < whole - 1:
            kind, stored = STORED if last + 1 == length else codec, last + 1
        elif escape in (1, 2):
            kind, stored = (FILL, 1) if escape == 1 else (STORED, length)
        else:
            raise UnsupportedFormat(
                f"expected coded, stored or filled quanta in the block {where}, found {header.hex()}"
            )
        offset += header_size + (_CHECKSUM_BYTES if has_checksums and kind != FILL else 0) + stored
        yield Quantum(kind, binary.span(stream, offset - stored, stored, "an Oodle quantum"), length), offset


def _kraken(coded: list[list[Quantum]]) -> list[bytes]:
    def framed(payload: bytes, size: int) -> tuple[bytes, int]:
        return bytes([_INDEPENDENT_BLOCK, KRAKEN]) + (len(payload) - 1).to_bytes(3, "big") + payload, size

    stored = [[framed(data, size) for _, data, size in run] for run in coded]
    try:
        return kraken.decode(*stored)
    except FormatError as refusal:  # one file in many thousands, so the others are not walked
        try:
            rewritten = [
                [framed(without_single_symbols(bytes(data), size), size) for _, data, size in run] for run in coded
            ]
        except FormatError:
            raise refusal from None
        if rewritten == stored:
            raise
        return kraken.decode(*rewritten)


def _plain_block(quanta: list[Quantum]) -> bytes:
    """A block that needs no Kraken decoder. An LZB16 match can reach back into earlier quanta."""
    plain = bytearray()
    for codec, payload, size in quanta:
        if codec == LZB16:
            _append_lzb16(plain, bytes(payload), size)
        else:
            plain += bytes(payload) * size if codec == FILL else payload
    return bytes(plain)


def _append_lzb16(plain: bytearray, source: bytes, size: int) -> None:
    """A relative of LZ4, used for tiny inputs. A token's low half counts literals, and its high half a match."""
    at, end = 0, len(plain) + size
    try:
        while len(plain) < end:
            match_code, literals = divmod(source[at], 16)
            at += 1
            if literals == 15:
                literals, at = _extended(literals, source, at)
            literals = min(literals, end - len(plain))  # the last token can promise one more than remains
            plain += source[at : at + literals]
            at += literals
            if len(plain) == end:
                break
            distance, length, at = _match(match_code, source, at)
            if not 0 < distance <= len(plain) or len(plain) + length > end:
                raise FormatError(f"the LZB16 match before offset {at:#x} of its block reaches outside the data")
            start = len(plain) - distance
            plain += (plain[start : start + length] * (length // distance + 1))[:length]
    except IndexError:
        found = len(plain) + size - end
        raise FormatError(f"expected {size} bytes from an LZB16 block, but it ends after {found}") from None
    if at != len(source):
        raise FormatError(f"expected the LZB16 block to end at offset {at:#x}, but it has {len(source):#x} bytes")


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
    """Add a number to a count. It takes one byte below 192, and otherwise two."""
    if source[at] < 192:
        return count + source[at], at + 1
    return count + (source[at] - 192) * 256 + source[at + 1], at + 2
