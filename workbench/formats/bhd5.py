"""BHD5: the index of an archive. It finds a file by the hash of its path, and holds no names."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAGIC = b"BHD5"
MAX_INDEX_BYTES = 1 << 28  # 40,000 entries take a few megabytes
BLOCK_BYTES = 256  # of an encrypted index, under the games' keys of 2,048 bits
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


@dataclass(frozen=True)
class PublicKey:
    """An index is wrapped in raw RSA: each block gives one byte less than it holds, and there is no padding."""

    modulus: int
    exponent: int

    @classmethod
    def from_pem(cls, text: bytes) -> "PublicKey | None":
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
        from cryptography.hazmat.primitives.serialization import load_pem_public_key

        try:
            key = load_pem_public_key(text.removeprefix(b"\xef\xbb\xbf"))
        except (ValueError, UnsupportedAlgorithm):
            return None
        return cls(key.public_numbers().n, key.public_numbers().e) if isinstance(key, RSAPublicKey) else None

    @property
    def block_bytes(self) -> int:
        return (self.modulus.bit_length() + 7) // 8

    def fits(self, start: bytes) -> bool:
        """Whether it opens the index that begins with these bytes."""
        block = pow(int.from_bytes(start[: self.block_bytes]), self.exponent, self.modulus)
        return block.to_bytes(self.block_bytes).startswith(b"\0" + MAGIC)

    def unwrap(self, data: bytes, progress: Callable[[Sequence[int]], Iterable[int]] = iter) -> bytes:
        """The index. `progress` is given the blocks' offsets, and yields them."""
        from gmpy2 import mpz  # nine times as quick as Python's own numbers

        size, modulus, blocks = self.block_bytes, mpz(self.modulus), []
        for start in progress(range(0, len(data), size)):
            block = int(pow(mpz(int.from_bytes(data[start : start + size])), self.exponent, modulus)).to_bytes(size)
            if block[0] or start + size > len(data):
                raise FormatError(f"the encrypted block at offset {start:#x} is damaged")
            blocks.append(block[1:])
        return b"".join(blocks)


def without_padding(body: bytes, size: int) -> bytes:
    """An entry's stated size is often 0, and at times too small. It counts only where it explains the padding."""
    return body[:size] if size and size + -size % _AES_BLOCK == len(body) else body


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
    plain, room = io.BytesIO(body), len(body)  # a bytearray would be copied a second time
    for start, end in ranges.tolist():
        if start == end or -1 in (start, end):
            continue
        room -= end - start
        if not 0 <= start < end <= len(body) or (end - start) % _AES_BLOCK or room < 0:
            raise FormatError(
                f"expected separate AES ranges of whole blocks in {len(body)} bytes, found {start} to {end}"
            )
        plain.seek(start)
        plain.write(decryptor.update(body[start:end]))
    return plain.getvalue()
