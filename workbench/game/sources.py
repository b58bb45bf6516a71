"""The layers that a game's files come from."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Protocol

from workbench.claims.facts import Origin
from workbench.errors import FormatError


def game_path(path: str) -> str:
    """A path as the archives spell it: lower case, forward slashes, one leading slash."""
    return "/" + path.strip().lower().replace("\\", "/").lstrip("/")


class Source(Protocol):
    label: str  # shown in reports, so never an absolute path
    origin: Origin

    @property
    def names(self) -> Collection[str]:
        """The game paths that this layer is known to hold."""

    def has(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes: ...


class Folder:
    """Loose files, found in any letter case."""

    def __init__(self, root: Path, label: str, origin: Origin) -> None:
        self.root, self.label, self.origin = root, label, origin

    @cached_property
    def names(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        prefix = len(str(self.root))
        for folder, _, files in os.walk(self.root, followlinks=True):
            for name in files:
                file = os.path.join(folder, name)
                spellings.setdefault(game_path(file[prefix:]), []).append(file)
        return spellings

    def has(self, path: str) -> bool:
        return path in self.names

    def read(self, path: str) -> bytes:
        first, *others = self.names[path]
        if others:
            twins = " and ".join(sorted(os.path.relpath(file, self.root) for file in self.names[path]))
            raise FormatError(f"{twins} differ only in letter case; remove one")
        try:
            return Path(first).read_bytes()
        except OSError as error:
            raise FormatError(f"cannot be read: {error.strerror}") from None
