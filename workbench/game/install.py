"""A game's files by path, from ordered layers. Every read and look-up is recorded as evidence."""

import fnmatch
import hashlib
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Literal, TypeVar

from workbench import evidence
from workbench.claims.facts import Authority, Lookup, Origin, Population, Read, Refusal
from workbench.claims.needs import GAMES, NEEDS, need_of
from workbench.errors import FormatError, MissingInput, naming
from workbench.game.keys import Keys
from workbench.game.sources import Source, game_path

T = TypeVar("T")
EXPANSION = "dlc"


class Install:
    """In a pattern, `*` stands for any run of characters (slashes too) and `?` for one."""

    def __init__(
        self,
        name: str,
        sources: Sequence[Source] = (),
        *,
        keys: Keys | None = None,
        complete: Collection[str] = (),
        origin: Origin = "real",
    ) -> None:
        self.name, self.title = name, GAMES[name]
        self.sources = tuple(sources)  # the first that has a file wins
        self.keys, self.origin = keys, origin
        self.complete = frozenset(complete)  # kinds of input that the manifest calls complete

    def raw(self, path: str) -> bytes:
        """A file's bytes as stored."""
        path = game_path(path)
        source = self._source_of(path)
        if source is None:
            self.has(path)
            raise self._missing(path)
        with naming(self._where(path)):
            data = source.read(path)
        digest = hashlib.sha256(data).hexdigest()
        evidence.record(Read(self.name, path, need_of(path), digest, source.origin, source.label))
        return data

    def read(self, path: str) -> bytes:
        """A file's bytes, decompressed."""
        from workbench.formats import dcx

        data = self.raw(path)
        with naming(self._where(game_path(path))):
            return dcx.decompress(data)

    def parse(self, pattern: str, parser: Callable[[bytes], T]) -> dict[str, T]:
        """Parse one file, or every file that matches a pattern, by path.

        A pattern's unreadable members are left out with a warning, and make the population incomplete.
        """
        pattern = game_path(pattern)
        if not is_pattern(pattern):
            return {pattern: self._parse(pattern, parser)}
        parsed, failures = {}, []
        for path in self.paths(pattern):
            try:
                parsed[path] = self._parse(path, parser)
            except FormatError as error:
                failures.append(error)
                self.refuse(path, error)
        if not parsed:
            raise failures[0]
        return parsed

    def refuse(self, path: str, error: FormatError) -> None:
        """Leave an unreadable member out of a population, never silently."""
        evidence.record(Refusal(self.name, path, str(error)))
        warnings.warn(f"left out {error}", stacklevel=3)

    def has(self, path: str) -> bool:
        """Whether the file is here. In a partial folder, False does not mean that the game lacks it."""
        path = game_path(path)
        return bool(self._ask("has", path))

    def paths(self, pattern: str) -> list[str]:
        """The files here that match, sorted. Records whether they are all that the game has."""
        pattern = game_path(pattern)
        present = self._ask("present", pattern)
        if not present:
            raise self._missing(pattern)
        authority, scope = self._authority(pattern)
        missing = sorted(set(self._ask("listed", pattern)) - set(present)) if authority != "manifest" else []
        evidence.record(Population(self.name, pattern, len(present), authority, tuple(missing), scope))
        return present

    def listed(self, pattern: str) -> list[str]:
        """The names that the game is known to have, whether or not the files are here. For claims on names alone."""
        pattern = game_path(pattern)
        names = self._ask("listed", pattern)
        authority, scope = self._authority(pattern)
        if not authority:
            raise MissingInput(f"nothing lists {self.title}'s files: {NEEDS['names'].remedy}", "names")
        evidence.record(Population(self.name, pattern, len(names), authority, scope=scope))
        return names

    def answer(self, question: str, subject: str) -> list[str]:
        """The names that answer a `Lookup`, with nothing recorded."""
        if question == "has":
            return [subject] if self._source_of(subject) else []
        if question == "listed" and need_of(subject) not in self.complete:
            return _matching((name for names in self._lists.values() for name in names), subject)
        return _matching((name for source in self.sources for name in source.names), subject)

    def _ask(self, question: Literal["has", "present", "listed"], subject: str) -> list[str]:
        names = self.answer(question, subject)
        need = "names" if question == "listed" else need_of(subject)
        evidence.record(Lookup(self.name, question, subject, need, digest_of(names), self.origin))
        return names

    def _parse(self, path: str, parser: Callable[[bytes], T]) -> T:
        data = self.read(path)
        with naming(self._where(path)):
            return parser(data)

    @cached_property
    def _lists(self) -> dict[str, frozenset[str]]:
        return dict(self.keys.path_lists) if self.keys else {}

    def _authority(self, pattern: str) -> tuple[Authority, str]:
        if need_of(pattern) in self.complete:
            return "manifest", ""
        return ("path list" if self._lists else ""), ""

    def _source_of(self, path: str) -> Source | None:
        return next((source for source in self.sources if source.has(path)), None)

    def _where(self, path: str) -> str:
        source = self._source_of(path)
        return f"{self.name}{path} ({source.label})" if source else f"{self.name}{path}"

    def _missing(self, path: str) -> MissingInput:
        need = need_of(path)
        if not self.sources:
            return MissingInput(f"no {self.title} folder was given: pass --{self.name} DIR", need)
        remedy = f": {NEEDS[need].remedy}" if need else ""
        return MissingInput(f"the {self.title} folder has no {path}{remedy}", need)


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def digest_of(names: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(names).encode(errors="replace")).hexdigest()[:16] if names else ""


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    return sorted(set(fnmatch.filter(names, pattern.replace("[", "[[]"))))
