"""BHD5: the index of an archive. It finds a file by the hash of its path, and holds no names."""

from dataclasses import dataclass

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAGIC = b"BHD5"
MAX_INDEX_BYTES = 1 << 28  # 40,000 entries take a few megabytes
ENTRY = np.dtype([("hash", "<u8"), ("offset", "<i8"), ("padded_size", "<i8"), ("size", "<i8"), ("cipher", "<i8")])
_AES_BLOCK = 16


@dataclass(frozen=True)
class Variant:
    multiplier: int
    hash_bits: int
    record: np.dtype

    def hash(self, path: str) -> int:
        """Of a path in lower case, with forward slashes and a leading one."""
        value = 0
        for character in path:
            value = value * self.multiplier + ord(character)
        return value % (1 << self.hash_bits)

    def hashes(self, paths: list[str]) -> np.ndarray:
        width = max(map(len, paths), default=1)
        codes = np.array([path.rjust(width, "\0") for path in paths], f"<U{width}").view("<u4").reshape(-1, width)
        values = np.zeros(len(paths), np.uint64)
        for column in codes.T:
            values = values * np.uint64(self.multiplier) + column
        return values & np.uint64((1 << self.hash_bits) - 1)


def _record(**fields: tuple[str, int]) -> np.dtype:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": 40})


VARIANTS = {
    "elden-ring": Variant(
        133,
        64,
        _record(hash=("<u8", 0), padded_size=("<i4", 8), size=("<i4", 12), offset=("<i8", 16), cipher=("<i8", 32)),
    ),
    "sekiro": Variant(
        37,
        32,
        _record(hash=("<u4", 0), padded_size=("<i4", 4), offset=("<i8", 8), cipher=("<i8", 24), size=("<i8", 32)),
    ),
}


def unwrap(data: bytes, modulus: int, exponent: int) -> bytes | None:
    """Undo an index's RSA, or None if the key does not fit. Each block gives one byte less; there is no padding."""
    size = (modulus.bit_length() + 7) // 8
    binary.require(data, 0, size, "a block of an encrypted index")
    blocks: list[bytes] = []
    for start in range(0, len(data), size):
        block = pow(int.from_bytes(data[start : start + size], "big"), exponent, modulus).to_bytes(size, "big")
        if not blocks and not block.startswith(b"\0" + MAGIC):
            return None
        if block[0] or start + size > len(data):
            raise FormatError(f"the encrypted block at offset {start:#x} is damaged")
        blocks.append(block[1:])
    return b"".join(blocks)


def read_entries(data: bytes, variant: Variant) -> np.ndarray:
    """Every entry as an `ENTRY`, sorted by hash. `cipher` is the offset of its AES record, or 0."""
    binary.expect_magic(data, MAGIC, "an archive's index")
    order, bucket_count, buckets_at = binary.unpack("<4xB11xII", data, 0, "the index's header")
    if order != 0xFF:
        raise UnsupportedFormat(f"expected a little-endian index (0xff at offset 0x4), found {order:#x}")
    buckets = binary.array("<u4", data, buckets_at, 2 * bucket_count, "the buckets").reshape(-1, 2)
    buckets = buckets[buckets[:, 0] > 0]
    stride, total = variant.record.itemsize, int(buckets[:, 0].sum())
    binary.require(data, 0, total * stride, f"{total} entries")
    runs = [binary.span(data, start, count * stride, "a bucket's entries") for count, start in buckets.tolist()]
    stored = np.frombuffer(b"".join(runs), variant.record)
    entries = np.empty(total, ENTRY)
    for name in ENTRY.names or ():
        entries[name] = stored[name]
    return entries[np.argsort(entries["hash"], kind="stable")]


def decrypt_body(body: bytes, index: bytes, record_at: int) -> bytes:
    """Decrypt the ranges of an entry's bytes that its AES record names."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    key, count = binary.unpack("<16sI", index, record_at, "an entry's AES record")
    ranges = binary.array("<i8", index, record_at + 20, 2 * count, "an entry's AES ranges").reshape(-1, 2)
    decryptor = Cipher(algorithms.AES(key), modes.ECB()).decryptor()
    plain, room = bytearray(body), len(body)
    for start, end in ranges.tolist():
        if start == end or -1 in (start, end):
            continue
        room -= end - start
        if not 0 <= start < end <= len(body) or (end - start) % _AES_BLOCK or room < 0:
            raise FormatError(
                f"expected separate AES ranges of whole blocks in {len(body)} bytes, found {start} to {end}"
            )
        plain[start:end] = decryptor.update(body[start:end])
    return bytes(plain)
