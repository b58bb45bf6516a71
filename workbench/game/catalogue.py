"""Which files an install has, which layer supplies each, and who can say that they are all. Records nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from workbench.base.games import traits
from workbench.claims.facts import Authority
from workbench.claims.needs import need_of
from workbench.errors import WorkbenchError
from workbench.game.archives import Archive
from workbench.game.keys import EXPANSION, Keys, homes, spelled
from workbench.game.sources import Folder, Source, matching

_LAYOUTS = "/map/mapstudio/*.msb.dcx"
_WEAKEST_FIRST: tuple[Authority, ...] = ("", "manifest", "path list", "archive index")


@dataclass(frozen=True)
class Census:
    """The files that the install should have, as far as `authority` knows."""

    names: list[str]
    authority: Authority
    scope: str
    is_probed: bool = False  # an index has entries without names, and only the game's way of naming rules them out


class Catalogue:
    """Overlays come first, then the archives. A loose file counts only where no index can speak for its path."""

    def __init__(
        self,
        game: str,
        loose: Folder | None = None,
        overlays: Sequence[Folder] = (),
        keys: Keys | None = None,
        complete: Collection[str] = (),
    ) -> None:
        self.game, self.loose, self.overlays, self.keys = game, loose, tuple(overlays), keys or Keys(None, game)
        self.complete = frozenset(complete)  # kinds of input that the manifest calls complete
        names = traits(game).archives
        archives = [Archive(game, name, loose, self.keys, self._archived_layouts) for name in names] if loose else []
        self.archives = {archive.name: archive for archive in archives if archive.exists}
        self.sources: tuple[Source, ...] = (*overlays, *self.archives.values(), *([loose] if loose else []))
        self._censuses: dict[str, Census] = {}

    def source_of(self, path: str) -> Source | None:
        layers = (source for source in self.sources if source is not self.loose or not self.is_indexed(path))
        return next((source for source in layers if source.has(path)), None)

    def is_indexed(self, pattern: str) -> bool:
        """Whether every archive that could hold a match is open."""
        archives = [self.archives.get(name) for name in self._needed(pattern)] if self.archives else []
        return bool(archives) and all(archive and not archive.problem for archive in archives)

    def present(self, pattern: str) -> list[str]:
        names = {name for source in self.sources if source is not self.loose for name in source.matching(pattern)}
        return sorted(
            names.union(filter(self.source_of, self._loose(pattern)) if self.archives else self._loose(pattern))
        )

    def locked(self, pattern: str) -> list[Archive]:
        """The archives that could hold a match, and cannot be opened."""
        archives = (self.archives.get(name) for name in homes(self.game, pattern))
        return [archive for archive in archives if archive and archive.problem]

    def hidden_by(self, pattern: str) -> WorkbenchError | None:
        """Why matches may be out of reach. An archive whose path list names none hides none."""
        for archive in self.locked(pattern):
            lists = self.keys.path_lists
            if not lists.get(archive.name) or matching(lists[archive.name], pattern):
                return archive.problem
        return None

    def census(self, pattern: str) -> Census:
        if pattern not in self._censuses:
            self._censuses[pattern] = self._take_census(pattern)
        return self._censuses[pattern]

    def _take_census(self, pattern: str) -> Census:
        needed = self._needed(pattern)
        opened = [self.archives[name] for name in needed if name in self.archives and not self.archives[name].problem]
        parts = [self._indexed(archive, pattern) for archive in opened]
        if not needed or len(opened) < len(needed):
            parts.append(self._unindexed(pattern, needed, [archive.name for archive in opened]))
        scopes = [part.scope for part in parts] + [str(archive.problem) for archive in self.locked(pattern)]
        if len(needed) < len(homes(self.game, pattern)) and self._expansion_may_match(pattern):
            scopes.append("the base game only: the expansion is not installed")
        return Census(
            sorted({name for part in parts for name in part.names}),
            min((part.authority for part in parts), key=_WEAKEST_FIRST.index),
            "; ".join(filter(None, dict.fromkeys(scopes))),
            any(part.is_probed for part in parts),
        )

    def listed(self, pattern: str) -> list[str]:
        """The census, with the names of an expansion that is not installed."""
        census = self.census(pattern)
        if census.authority == "manifest" or self._needed(pattern) == homes(self.game, pattern):
            return list(census.names)
        return sorted({*census.names, *matching(self.keys.path_lists.get(EXPANSION, []), pattern)})

    @cached_property
    def expansion(self) -> bool | None:
        """Whether the expansion is installed, or None if nothing tells."""
        if EXPANSION not in traits(self.game).archives or EXPANSION in self.archives:
            return EXPANSION in self.archives
        if homes(self.game, "/map/")[0] in self.archives:
            return False
        lists = self.keys.path_lists
        if not self.loose or EXPANSION not in lists:
            return None
        shared = (names for archive, names in lists.items() if archive != EXPANSION)
        return any(map(self.loose.has, set(lists[EXPANSION]).difference(*shared)))

    def _needed(self, pattern: str) -> list[str]:
        return [name for name in homes(self.game, pattern) if name != EXPANSION or self.expansion is not False]

    def _loose(self, pattern: str) -> list[str]:
        return self.loose.matching(pattern) if self.loose else []

    def _archived_layouts(self) -> list[str]:
        return [path for archive in self.archives.values() for path in archive.matching(_LAYOUTS)]

    def _indexed(self, archive: Archive, pattern: str) -> Census:
        names = archive.matching(pattern)
        if archive.names_all(pattern):
            return Census(names, "archive index", "")
        if archive.tries_all(pattern):
            return Census(names, "archive index", "found by trying every name that the game can ask for", True)
        return Census(names, "", f"some entries of {archive.label} have no known name")

    def _unindexed(self, pattern: str, needed: list[str], opened: list[str]) -> Census:
        """The part of a pattern for which there are only loose files, the manifest's word and path lists."""
        if need_of(pattern) in self.complete and not self.locked(pattern):
            return Census(self._loose(pattern), "manifest", "")
        lists = {name: paths for name, paths in self.keys.path_lists.items() if paths or name not in self.archives}
        left_out = [*opened, *([] if EXPANSION in needed else [EXPANSION])]
        names = {name for archive in lists if archive not in left_out for name in matching(lists[archive], pattern)}
        if absent := [archive for archive in needed if archive not in opened and archive not in lists]:
            ignored = self.keys.ignored
            faults = [f"the list of {spelled(name)} is ignored: {ignored[name]}" for name in absent if name in ignored]
            lacking = f"no path list for {' or '.join(map(spelled, absent))}" if lists else ""
            return Census(sorted(names), "", "; ".join(faults) or lacking)
        loose = [name for name in self._loose(pattern) if homes(self.game, name) or not needed]
        unlisted = [name for name in loose if name not in names and self.source_of(name) is self.loose]
        # A list that lacks files which are here is of another build. It can show a gap, but not that there is none.
        trusted = (needed or names) and not (unlisted and names.issubset(loose))
        scope = f"the path lists lack {len(unlisted):,} of these files, which may be of another build or a mod"
        return Census(sorted(names), "path list" if trusted else "", scope if unlisted and needed else "")

    def _expansion_may_match(self, pattern: str) -> bool:
        lists = self.keys.path_lists
        return EXPANSION not in lists or bool(matching(lists[EXPANSION], pattern))
