"""Which build an install is, and which of its layers supplies each file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from workbench.base.games import traits
from workbench.claims.needs import NEEDS
from workbench.errors import WorkbenchError
from workbench.formats.executable import product_version
from workbench.game import steam
from workbench.game.damage import PartlyDamaged
from workbench.game.keys import spelled
from workbench.game.loose import LooseFiles
from workbench.game.params import Params
from workbench.game.recognition import game_folders_below
from workbench.game.sources import game_path, printable

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
MAX_STRAYS_NAMED = 20


@dataclass(frozen=True)
class Build:
    """None is unknown. Versions are only labels: the hashes of the files read say what a result came from."""

    executable_version: str | None = None  # "2.7.2.0"
    game_version: str | None = None  # "1.17.2"
    regulation_version: str | None = None  # "11210015"
    steam_build: str | None = None
    expansion: bool | None = None

    def __str__(self) -> str:
        parts = [
            self.game_version or "unknown version",
            self.regulation_version and f"regulation {self.regulation_version}",
            self.steam_build and f"Steam build {self.steam_build}",
            self.expansion and "with the expansion",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


class Identity(Params, PartlyDamaged):
    def build(self) -> Build:
        """What can be told of the build. Whatever is missing or damaged stays unknown."""
        version = _or_unknown(lambda: product_version(self.raw(traits(self.name).executable)))
        regulation = _or_unknown(self.regulation_version)
        return Build(
            ".".join(map(str, version)) if version else None,
            game_version(version) if version else None,
            str(regulation) if regulation else None,
            steam.build_id(self.catalogue.loose.root, self.name) if self.catalogue.loose else None,
            _or_unknown(lambda: self.catalogue.expansion),
        )

    def files(self, pattern: str = "*") -> "pd.DataFrame":
        """One row per file: `path`, the `layer` that supplies it, its `origin`, and the layers that it `shadows`.

        The `layer` is empty for a file that the game would not load: a copy or a backup, or an unpacked file that
        the archives no longer have.
        """
        import pandas as pd

        pattern, catalogue = game_path(pattern), self.catalogue
        rows = []
        strays = {path for folder in self._folders for path in folder.strays(pattern)}
        unpacked = catalogue.loose.matching(pattern) if catalogue.loose else []
        for path in sorted({*self._ask("present", pattern), *unpacked, *strays}):
            winner = None if path in strays else catalogue.source_of(path)
            shadows = tuple(source.label for source in self.sources if source is not winner and source.has(path))
            rows.append((path, self._layer(winner, path) if winner else "", winner.origin if winner else "", shadows))
        return pd.DataFrame(rows, columns=["path", "layer", "origin", "shadows"])

    def notices(self) -> list[str]:
        """What a user should know of the folders.

        That is: archives that cannot be opened, path lists and files that are ignored, and damage in the files that
        have been read so far.
        """
        catalogue = self.catalogue
        notices = [str(archive.problem) for archive in catalogue.archives.values() if archive.problem]
        if catalogue.loose and catalogue.archives:
            loose = [path for top in ("event", "map", "param") for path in catalogue.loose.matching(f"/{top}/*")]
            if ignored := sum(catalogue.source_of(path) is not catalogue.loose for path in loose):
                notices.append(f"{ignored:,} unpacked files are ignored, since the archives win; `files()` lists them")
        notices += _or_unknown(self._ignored_lists) or []
        for folder in self._folders:
            notices += _or_unknown(partial(self._left_out, folder)) or []
        return notices + list(self._damage_found)

    @property
    def _folders(self) -> list[LooseFiles]:
        return [source for source in self.sources if isinstance(source, LooseFiles)]

    def _ignored_lists(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.catalogue.keys.ignored.items():
            archive = self.catalogue.archives.get(name)
            if not archive or archive.problem or archive.unnamed:
                by_reason.setdefault(reason, []).append(spelled(name))
        return [f"the path list of {', '.join(names)} is ignored: {reason}" for reason, names in by_reason.items()]

    def _left_out(self, folder: LooseFiles) -> list[str]:
        notices, is_mod = [], folder is not self.catalogue.loose
        found = {path for need in NEEDS.values() for pattern in need.patterns for path in folder.strays(pattern)}
        if strays := sorted(found, key=lambda path: (not path.endswith(".dcx"), path)):
            more = f" and {len(strays) - MAX_STRAYS_NAMED:,} more, which `files()` lists"
            names = ", ".join(strays[:MAX_STRAYS_NAMED]) + more * (len(strays) > MAX_STRAYS_NAMED)
            notices.append(f"left out, since the game never loads them ({folder.label}): {names}")
        if not folder.supplies_inputs and (is_mod or not self.catalogue.archives):
            below = [printable(one.relative_to(folder.root).as_posix()) for one in game_folders_below(folder.root)]
            advice = f": give its subfolder {' or '.join(below[:5])}" if below else ""
            notices.append(f"{folder.label if is_mod else 'the folder'} has no file that claims read{advice}")
        return notices


def game_version(product: tuple[int, int, int, int]) -> str:
    """The version that the game shows: executable 1.6.0.0 is 1.06, and 2.7.2.0 is 1.17.2."""
    major, minor, patch, _ = product
    shown = min(major, 1)
    return f"{shown}.{minor + 10 * (major - shown):02}" + (f".{patch}" if patch else "")


def _or_unknown(find: Callable[[], T]) -> T | None:
    try:
        return find()
    except WorkbenchError:
        return None
