"""An archive's index, decrypted and sorted once into the user's cache, and from then on mapped from there."""

import contextlib
import hashlib
import mmap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from workbench.base.locations import cache_folder, write_whole
from workbench.formats import bhd5

_CACHE_FORMAT = b"1"
_DIGEST_BYTES = 32


class Index:
    """Laid over a digest of the rest, the count, the sorted hashes, the entries, and the decrypted index."""

    def __init__(self, content: Any) -> None:
        count = int.from_bytes(content[_DIGEST_BYTES : _DIGEST_BYTES + 8], "little")
        self.hashes = np.frombuffer(content, "<u8", count, _DIGEST_BYTES + 8)
        entries_at = _DIGEST_BYTES + 8 + self.hashes.nbytes
        self._entries = np.frombuffer(content, bhd5.ENTRY, count, entries_at)
        self.plain: Any = memoryview(content)[entries_at + self._entries.nbytes :]

    def entries(self, path_hash: int) -> np.ndarray:
        key = np.uint64(path_hash)
        return self._entries[self.hashes.searchsorted(key) : self.hashes.searchsorted(key, "right")]


def load_index(file: Path, game: str, decrypt: Callable[[bytes], bytes]) -> Index:
    """Ask only with a key that fits, so that what a run can read never depends on an earlier run."""
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").digest()
    kept = cache_folder("indexes") / hashlib.sha256(b"\0".join([_CACHE_FORMAT, game.encode(), digest])).hexdigest()
    if index := _mapped(kept):
        return index

    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # kernels that start together wait for the first
            stack.enter_context(FileLock(kept.with_suffix(".lock")))
        if index := _mapped(kept):
            return index
        content = _laid_out(decrypt(file.read_bytes()), game)
        with contextlib.suppress(OSError):  # without a cache it is only slower
            write_whole(kept, content)
    return Index(content)


def _mapped(kept: Path) -> Index | None:
    with contextlib.suppress(OSError), kept.open("rb") as stream:
        if stream.read(_DIGEST_BYTES) == hashlib.file_digest(stream, "sha256").digest():
            return Index(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    return None


def _laid_out(plain: bytes, game: str) -> bytes:
    entries = bhd5.read_entries(plain, bhd5.VARIANTS[game])
    content = b"".join([len(entries).to_bytes(8, "little"), entries["hash"].tobytes(), entries.tobytes(), plain])
    return hashlib.sha256(content).digest() + content
