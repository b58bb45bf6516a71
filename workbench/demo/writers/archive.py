"""Packs a folder of loose files into encrypted archives, under keys that are made up on the spot."""

import math
import random
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path

from workbench.base.locations import write_whole

# Spelled here, apart from the reader's tables, so that a mistake in either shows.
_KEYS_FOLDERS = {"elden-ring": "EldenRing_PC", "sekiro": "Sekiro_PC"}
_HOMES = {  # by top folder, with "" for every other one
    "elden-ring": {"": "data0", "asset": "data1", "map": "data2", "chr": "data3"},
    "sekiro": {"": "data1", "parts": "data2", "action": "data3", "chr": "data3", "obj": "data4", "map": "data5"},
}
_EXPANSIONS = {"elden-ring": ("dlc",), "sekiro": ()}
_EXPANSION_AREAS = ("m20", "m21", "m22", "m25", "m28", "m40", "m41", "m42", "m43", "m61")
_SALT = b"SYNTHETIC"


class ToyKey:
    """A 2048-bit RSA key of many small primes: quick to encrypt with, and no secret at all."""

    exponent = 2**31 - 1  # the games' have about as many bits

    def __init__(self, seed: str) -> None:
        rng = random.Random(seed)
        self.primes: list[int] = []
        self.modulus = 1
        while self.modulus.bit_length() <= 2040:
            odd = rng.randrange(3, 1 << 16, 2)
            fits = odd not in self.primes and (self.modulus * odd).bit_length() <= 2048
            if fits and all(odd % factor for factor in range(3, math.isqrt(odd) + 1, 2)):
                self.primes.append(odd)
                self.modulus *= odd

    def pem(self) -> bytes:
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicNumbers
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        return RSAPublicNumbers(self.exponent, self.modulus).public_key().public_bytes(Encoding.PEM, PublicFormat.PKCS1)

    def wrap(self, index: bytes) -> bytes:
        """The private operation on each 255 bytes, by the Chinese remainder theorem."""
        parts = [
            (prime, pow(self.exponent, -1, prime - 1), self.modulus // prime * pow(self.modulus // prime, -1, prime))
            for prime in self.primes
        ]
        blocks = (int.from_bytes(index[at : at + 255].ljust(255, b"\0"), "big") for at in range(0, len(index), 255))
        wrapped = (sum(pow(block, power, prime) * unit for prime, power, unit in parts) for block in blocks)
        return b"".join((block % self.modulus).to_bytes(256, "big") for block in wrapped)


def pack(loose_folder: Path, out_folder: Path, game: str, keys_folder: Path, *, path_lists: bool = True) -> None:
    """Write an install to `out_folder`, and its keys and path lists to `keys_folder`.

    The indexes name the folder's files and no others, so the packed copy of a partial folder is a complete game.
    """
    files = {
        "/" + file.relative_to(loose_folder).as_posix().lower(): file
        for file in sorted(loose_folder.rglob("*"))
        if file.is_file()
    }
    members = by_archive(game, files)
    for path in set(files).difference(*members.values()):
        write_whole(out_folder / files[path].relative_to(loose_folder), files[path].read_bytes())
    for name, paths in members.items():
        if paths or name not in _EXPANSIONS[game]:
            write_archive(out_folder, game, name, ((path, files[path].read_bytes()) for path in paths), keys_folder)
    if path_lists:
        write_path_lists(keys_folder, game, members)


def by_archive(game: str, paths: Iterable[str]) -> dict[str, list[str]]:
    """The paths that each archive would hold, without those that a game keeps loose."""
    homes = _HOMES[game]
    members: dict[str, list[str]] = {name: [] for name in (*homes.values(), *_EXPANSIONS[game])}
    for path in sorted(paths):
        top, _, rest = path[1:].partition("/")
        if rest and top not in ("sd", "movie") and not path.endswith(".heights.npz"):
            is_added = _EXPANSIONS[game] and top in homes and any(f"/{area}" in path for area in _EXPANSION_AREAS)
            members[_EXPANSIONS[game][0] if is_added else homes.get(top, homes[""])].append(path)
    return members


def write_path_lists(keys_folder: Path, game: str, members: Mapping[str, Iterable[str]]) -> None:
    for name, paths in members.items():
        write_whole(keys_folder / _KEYS_FOLDERS[game] / "Hash" / f"{_spelled(name)}.txt", "\n".join(paths))


def write_archive(
    folder: Path, game: str, name: str, files: Iterable[tuple[str, bytes]], keys_folder: Path | None = None
) -> None:
    """One index and body. Every other file has AES ranges. Without a keys folder the index is left decrypted."""
    rng = random.Random(f"{game} {name}")
    body = bytearray()
    entries = []
    for number, (path, content) in enumerate(files):
        padded = bytearray(content + bytes(-len(content) % 16))
        cipher = b"" if number % 2 else _encrypt_ranges(padded, rng.randbytes(16))
        size = 0 if content.startswith(b"DCX\0") and number % 3 else len(content)  # the games state few sizes
        entries.append((_hash(game, path), len(padded), size, len(body), cipher))
        body += padded
    index = _index(game, entries)
    if keys_folder:
        key = ToyKey(f"{game} {name}")
        write_whole(keys_folder / _KEYS_FOLDERS[game] / "Key" / f"{_spelled(name)}.pem", key.pem())
        index = key.wrap(index)
    write_whole(folder / f"{_spelled(name)}.bhd", index)
    write_whole(folder / f"{_spelled(name)}.bdt", bytes(body))


def _spelled(archive: str) -> str:
    return archive.upper().replace("DATA", "Data")


def _hash(game: str, path: str) -> int:
    multiplier, modulus = (37, 2**32) if game == "sekiro" else (133, 2**64)
    value = 0
    for code in map(ord, path):
        value = (value * multiplier + code) % modulus
    return value


def _encrypt_ranges(padded: bytearray, key: bytes) -> bytes:
    """Encrypt the start and the end in place, and return the AES record, which has unused ranges too."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    head = min(len(padded), 256)
    ranges = [(0, head), (max(head, len(padded) - 64), len(padded))]
    encryptor = Cipher(algorithms.AES(key), modes.ECB()).encryptor()
    for start, end in ranges:
        padded[start:end] = encryptor.update(bytes(padded[start:end]))
    return struct.pack("<16sI6q", key, 3, *ranges[0], -1, -1, *ranges[1])


def _index(game: str, entries: list[tuple[int, int, int, int, bytes]]) -> bytes:
    buckets: list[list[tuple[int, int, int, int, bytes]]] = [[] for _ in range(len(entries) // 7 + 1)]
    for entry in entries:
        buckets[entry[0] % len(buckets)].append(entry)
    buckets_at = 28 + len(_SALT)
    records_at = buckets_at + 8 * len(buckets)
    ciphers_at = records_at + 40 * len(entries)
    table, records, ciphers = bytearray(), bytearray(), bytearray()
    for bucket in buckets:
        table += struct.pack("<2I", len(bucket), records_at + len(records))
        for path_hash, padded_size, size, offset, cipher in bucket:
            cipher_at = ciphers_at + len(ciphers) if cipher else 0
            ciphers += cipher
            if game == "sekiro":
                records += struct.pack("<2I4q", path_hash, padded_size, offset, 0, cipher_at, size)
            else:
                records += struct.pack("<Q2I3q", path_hash, padded_size, size, offset, 0, cipher_at)
    header = struct.pack(
        "<4s2B2x5I", b"BHD5", 0xFF, 1, 1, ciphers_at + len(ciphers), len(buckets), buckets_at, len(_SALT)
    )
    return b"".join([header, _SALT, table, records, ciphers])
