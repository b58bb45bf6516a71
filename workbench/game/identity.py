"""Which build an install is, and which of its layers supplies each file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from workbench.errors import WorkbenchError
from workbench.formats.executable import product_version
from workbench.game import steam
from workbench.game.install import EXECUTABLES
from workbench.game.params import Params
from workbench.game.sources import game_path

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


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


class Identity(Params):
    def build(self) -> Build:
        """What can be told of the build. Whatever is missing or damaged stays unknown."""
        version = _or_unknown(lambda: product_version(self.raw(EXECUTABLES[self.name])))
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

        An unpacked file that the archives no longer have is never read; its row has an empty `layer`.
        """
        import pandas as pd

        pattern, catalogue = game_path(pattern), self.catalogue
        rows = []
        for path in sorted(
            {*self._ask("present", pattern), *(catalogue.loose.matching(pattern) if catalogue.loose else ())}
        ):
            winner = catalogue.source_of(path)
            shadows = tuple(source.label for source in self.sources if source is not winner and source.has(path))
            rows.append((path, self._layer(winner, path) if winner else "", winner.origin if winner else "", shadows))
        return pd.DataFrame(rows, columns=["path", "layer", "origin", "shadows"])

    def notices(self) -> list[str]:
        """What a user should know of the folder: archives that cannot be opened, and loose files that are ignored."""
        catalogue = self.catalogue
        notices = [str(archive.problem) for archive in catalogue.archives.values() if archive.problem]
        if catalogue.loose and catalogue.archives:
            loose = [path for top in ("event", "map", "param") for path in catalogue.loose.matching(f"/{top}/*")]
            if ignored := sum(catalogue.source_of(path) is not catalogue.loose for path in loose):
                notices.append(f"{ignored:,} unpacked files are ignored, since the archives win; `files()` lists them")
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
