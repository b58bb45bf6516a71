"""Game paths, patterns of them, and the layers that a game's files come from."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from workbench.base.patterns import matcher
from workbench.claims.facts import Origin
from workbench.errors import FormatError
from workbench.formats import sizes


def game_path(path: str) -> str:
    """A path as the archives spell it: lower case, forward slashes, one leading slash."""
    return "/" + path.strip().lower().replace("\\", "/").lstrip("/")


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def literal_start(pattern: str) -> str:
    return re.split(r"[*?]", pattern, maxsplit=1)[0]


def matching(names: Sequence[str], pattern: str) -> list[str]:
    """Those of the sorted names that match. Only `*` and `?` are special, and case counts on every system."""
    start = literal_start(pattern)
    near = names[bisect_left(names, start) : bisect_left(names, start + "\U0010ffff")]
    telling = max(re.split(r"[*?]", pattern[len(start) :]), key=len)  # finding it is far quicker than matching
    return list(filter(matcher(pattern), [name for name in near if telling in name]))


def printable(name: str) -> str:
    """A name from the disk as text that can be saved. Outside Windows it can be any bytes, such as Shift-JIS ones."""
    return name.encode(errors="surrogateescape" if os.name == "posix" else "replace").decode(errors="backslashreplace")


def refuse_placeholder(data: bytes) -> bytes:
    if data.startswith(b"version https://git-lfs"):
        raise FormatError("it is a Git LFS pointer, not the file: run `git lfs pull`, or download a release")
    return data


class Source(Protocol):
    label: str  # shown in reports, so never an absolute path
    origin: Origin

    def matching(self, pattern: str) -> list[str]:
        """The game paths that this layer is known to hold."""

    def has(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes: ...


@dataclass
class _Listing:
    """A folder's children by lower-case name. A name has several only where they differ in letter case."""

    files: dict[str, list[str]] = field(default_factory=dict)
    folders: dict[str, list[tuple[Path, ...]]] = field(default_factory=dict)  # each with the real folders above it
    paths: list[str] = field(default_factory=list)  # the files' game paths, sorted
    doubtful: set[str] = field(default_factory=set)  # names of links, pipes and the like: opening a pipe would hang


class Folder:
    """Loose files, found in any letter case. A subfolder is listed once, when it is first needed."""

    def __init__(self, root: Path, label: str, origin: Origin) -> None:
        self.root, self.label, self.origin = root.resolve(), printable(label), origin
        self._listings: dict[str, _Listing] = {}

    def matching(self, pattern: str) -> list[str]:
        listings = self._walk("", literal_start(pattern))
        return sorted(path for listing in listings if listing.paths for path in matching(listing.paths, pattern))

    def has(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self._listing(folder).files

    def file(self, path: str) -> Path:
        """Where a file that is here lies on disk."""
        return Path(self._on_disk(path))

    def read(self, path: str) -> bytes:
        try:
            with open(self._on_disk(path), "rb", buffering=0) as file:
                sizes.require_within(os.fstat(file.fileno()).st_size, path)
                return refuse_placeholder(file.readall())
        except MemoryError:
            raise FormatError("cannot be read: there is not enough memory") from None
        except OSError as error:
            raise FormatError(f"cannot be read: {error.strerror}") from None

    def _on_disk(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        listing = self._listing(folder)
        files = listing.files[name]
        if len(files) > 1:
            twins = " and ".join(sorted(Path(file).relative_to(self.root).as_posix() for file in files))
            raise FormatError(f"{printable(twins)} differ only in letter case; remove one")
        if name in listing.doubtful and not os.path.isfile(files[0]):
            raise FormatError("cannot be read: it is not a file, or is a link that leads nowhere")
        return files[0]

    def _walk(self, folder: str, start: str) -> Iterator[_Listing]:
        yield (listing := self._listing(folder))
        for name in listing.folders:
            below = f"{folder}/{name}/"
            if below.startswith(start) or start.startswith(below):
                yield from self._walk(below[:-1], start)

    def _listing(self, folder: str) -> _Listing:
        if folder not in self._listings:
            parent, _, name = folder.rpartition("/")
            listing = _Listing()
            for spelled, *above in self._listing(parent).folders.get(name, ()) if folder else [(self.root,)]:
                try:
                    _list_into(listing, spelled, above)
                except OSError as error:
                    raise FormatError(f"{folder}/ ({self.label}) cannot be listed: {error.strerror}") from None
            listing.paths = sorted(f"{folder}/{name}" for name in listing.files)
            self._listings[folder] = listing
        return self._listings[folder]


def _list_into(listing: _Listing, folder: Path, above: list[Path]) -> None:
    real = folder.resolve()
    if any(other.is_relative_to(real) for other in above):  # a link that leads back up
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            name = printable(entry.name).lower()
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                listing.folders.setdefault(name, []).append((Path(entry.path), *above, real))
            else:
                listing.files.setdefault(name, []).append(entry.path)
                if not entry.is_file(follow_symlinks=False):
                    listing.doubtful.add(name)
