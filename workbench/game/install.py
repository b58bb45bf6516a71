"""A game's files by path, from ordered layers. Every read and look-up is recorded as evidence."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

from workbench.base.games import titles, traits
from workbench.claims import evidence
from workbench.claims.facts import Fact, Lookup, Origin, Place, Population, Question, Read, Refusal
from workbench.claims.needs import Remedy, need_of
from workbench.errors import FormatError, MissingInput, UnsupportedFormat, WorkbenchError, naming
from workbench.formats import binary, dcx, lazy, regulation
from workbench.formats.executable import product_version
from workbench.game import remedies
from workbench.game.catalogue import Catalogue
from workbench.game.keys import Paramdex, homes
from workbench.game.progress import with_progress
from workbench.game.read_ahead import read_ahead
from workbench.game.recognition import owners_of
from workbench.game.sources import Source, game_path, is_pattern

T = TypeVar("T")
REGULATION = "/regulation.bin"


class Install:
    """In a pattern, `*` stands for any run of characters (slashes too) and `?` for one.

    Folders and indexes are listed once, so open the game again to see files that have come or gone.
    """

    def __init__(
        self,
        name: str,
        catalogue: Catalogue | None = None,
        paramdex: Paramdex | None = None,
        call: Mapping[str, object] | None = None,
    ) -> None:
        self.place = Place(json.dumps({"game": name, **(call or {})}, default=str))  # `call`: how it was opened
        self.name, self.title = name, traits(name).title
        self.catalogue, self._paramdex = catalogue or Catalogue(name), paramdex
        self.sources = self.catalogue.sources
        self.origin: Origin = self.catalogue.loose.origin if self.catalogue.loose else "real"

    def raw(self, path: str) -> bytes:
        """A file's bytes as stored."""
        path = game_path(path)
        with self._noting_obstacles(path):
            data, read = self._fetch(path)
        evidence.record(read)
        if self._is_unchecked(path):
            warnings.warn(f"{self.title}: using unpacked files, which may be stale, for a locked archive", stacklevel=1)
        return data

    def read(self, path: str) -> bytes:
        """A file's bytes, decrypted and decompressed."""
        path = game_path(path)
        return self._decompressed(path, self._compressed(path))

    def parse(self, pattern: str, parser: Callable[[bytes], T], *, lazily: bool = False) -> dict[str, T]:
        """Parse one file, or every file that matches a pattern, by path.

        A pattern's unreadable members are left out with a warning, and make the population incomplete. With
        `lazily`, the parser gets what `formats.lazy` gives, which suits a large binder of which it reads little.
        """
        return dict(self._parse_each(game_path(pattern), parser, lazily=lazily))

    def refuse(self, path: str, error: FormatError) -> None:
        """Leave an unreadable member out of a population, never silently."""
        evidence.record(Refusal(self.name, path, str(error), self._state_of(path), self.place))
        warnings.warn(f"left out {error}", stacklevel=3)

    def has(self, path: str) -> bool:
        """Whether the file is here. Where the game may have it all the same, a check that asks is partial.

        Raises `MissingInput` if it may be in an archive that cannot be opened.
        """
        return bool(self._ask_unless_hidden("has", game_path(path)))

    def present(self, pattern: str) -> list[str]:
        """The files here that match, perhaps none. The game may have more. Raises as `has` does."""
        return self._ask_unless_hidden("present", game_path(pattern))

    def paths(self, pattern: str) -> list[str]:
        """The files here that match, sorted; `MissingInput` for none. Records whether they are all the game has."""
        pattern = game_path(pattern)
        present = self._ask("present", pattern)
        with self._noting_obstacles(pattern):
            if not present:
                raise self._missing(pattern)
            evidence.record(self._census_fact(pattern, names_only=False))
        return present

    def listed(self, pattern: str) -> list[str]:
        """The names that the game is known to have, whether or not the files are here. For claims on names alone.

        An empty list proves that there are none. Raises `MissingInput` if nothing lists them in full.
        """
        pattern = game_path(pattern)
        authority, reason = self._ask("authority", pattern)
        if not authority:
            why = f" ({reason})" if reason else ""
            raise MissingInput(f"nothing lists {self.title}'s files{why}: {self._names_advice(pattern)}", "names")
        evidence.record(self._census_fact(pattern, names_only=True))
        return self._ask("listed", pattern)

    def definitions(self, type_name: str) -> dict[str, bytes]:
        """The user's Paramdex files that define a param type, by name."""
        self._ask("definitions", type_name)
        return self._definitions(type_name)

    def remedy(self, need: str) -> Remedy:
        """What would bring more of a kind of input, given what was supplied. Asking is not evidence."""
        catalogue = self.catalogue
        if need == "paramdefs":
            if self._paramdex:
                return Remedy("Param definitions", "your Paramdex folder lacks some; bring it up to date")
            return Remedy(
                "Param definitions", "give a copy of the Paramdex project as `paramdefs=` or --paramdefs", "paramdefs"
            )
        try:
            if need == "params" and catalogue.source_of(REGULATION):
                self._plain_regulation(self._fetch(REGULATION)[0])
        except MissingInput as error:
            option = "" if catalogue.keys.is_given else "keys"
            return Remedy(f"The key of {self.title}'s regulation.bin", str(error), option)
        except FormatError as error:
            return Remedy(f"{self.title}'s regulation.bin", str(error))
        return remedies.for_files(catalogue, need)

    def answer(self, question: str, subject: str) -> list[str]:
        """The lines that answer a `Lookup`, with nothing recorded."""
        match question:
            case "has":
                return [subject] if self.catalogue.source_of(subject) else []
            case "present":
                return self.catalogue.present(subject)
            case "listed":
                return self.catalogue.listed(subject)
            case "authority":
                census = self.catalogue.census(subject)
                return [census.authority, census.scope]
            case "definitions":
                return [hashlib.sha256(data).hexdigest() for data in self._definitions(subject).values()]
            case "obstacle":
                return self._obstacle(subject)
        raise ValueError(f"a game cannot answer {question!r}")

    def still_true(self, fact: Fact) -> bool:
        """Whether a fact that an earlier run recorded would be recorded again. Ask it of a newly opened game."""
        try:
            match fact:
                case Read():
                    return self._fetch(fact.path)[1] == fact
                case Lookup():
                    return self._lookup(fact.question, fact.subject, self.answer(fact.question, fact.subject)) == fact
                case Population():
                    return self._census_fact(fact.pattern, names_only=fact.names_only) == fact
                case Refusal():
                    return self._state_of(fact.path) == fact.state
        except WorkbenchError:
            pass
        return False

    def _fetch(self, path: str) -> tuple[bytes, Read]:
        source = self.catalogue.source_of(path)
        if source is None:
            raise self._missing(path)
        with naming(self._where(path)):
            data = source.read(path)
        digest, doubt = (
            hashlib.sha256(data).hexdigest(),
            self._doubt(archived=source in self.catalogue.archives.values()),
        )
        return data, Read(
            self.name, path, need_of(path), digest, source.origin, self._layer(source, path), doubt, self.place
        )

    def _doubt(self, *, archived: bool) -> str:
        """Why these may not be the bytes that the game shipped with."""
        if self.catalogue.overlays:
            return "a game under a mod"
        if not archived:
            return Read.doubt
        return "" if self._is_identified else "archives of an unknown build"

    @cached_property
    def _is_identified(self) -> bool:
        executable = traits(self.name).executable
        source = self.catalogue.source_of(executable)
        try:
            return bool(source and product_version(source.read(executable)))
        except FormatError:
            return False

    def _decrypted(self, path: str, data: bytes) -> bytes:
        try:
            return self._plain_regulation(data) if path == REGULATION else data
        except MissingInput as error:
            raise MissingInput(f"{self.title}'s regulation.bin is encrypted: {error}", "params") from None

    def _plain_regulation(self, data: bytes) -> bytes:
        keys = self.catalogue.keys
        if not regulation.is_encrypted(data):
            return data
        if plain := regulation.decrypt(data, keys.regulation_key()):
            return plain
        raise MissingInput(f"the key in {keys.place('regulation.txt')} does not fit, or the file is damaged")

    def _compressed(self, path: str) -> bytes:
        data = self.raw(path)
        if path != REGULATION:
            return data
        self._ask("obstacle", path)  # the key can come, go or change
        with naming(self._where(path)):
            return self._decrypted(path, data)

    def _decompressed(self, path: str, data: bytes) -> bytes:
        with naming(self._where(path)):
            return dcx.decompress(data, path)

    def _read_lazily(self, path: str) -> bytes:
        data = self._compressed(path)
        with naming(self._where(path)):
            return lazy.decompress(data, path)

    def _parse_each(
        self, pattern: str, parser: Callable[[bytes], T], *, lazily: bool = False
    ) -> Iterator[tuple[str, T]]:
        if not is_pattern(pattern):
            yield pattern, self._parse(pattern, (self._read_lazily if lazily else self.read)(pattern), parser)
            return
        paths, failures = self.paths(pattern), []
        shown = with_progress(paths, f"{self.title} {pattern}")
        one_by_one = ((path, binary.attempt(self._read_lazily, path)) for path in shown)
        for path, content in one_by_one if lazily else read_ahead(shown, self._compressed, self._decompressed):
            try:
                if isinstance(content, FormatError):
                    raise content
                yield path, self._parse(path, content, parser)
            except FormatError as error:
                failures.append(error)
                self.refuse(path, error)
        if len(failures) == len(paths):
            raise failures[0]

    def _parse(self, path: str, data: bytes, parser: Callable[[bytes], T]) -> T:
        with naming(self._where(path)):
            if (owners := owners_of(path, data)) and self.name not in owners and not self._is_archived(path):
                raise UnsupportedFormat(f"expected a file of {self.title}, but it seems to be one of {titles(owners)}")
            try:
                return parser(data)
            except MemoryError:
                raise FormatError("there is not enough memory to read it") from None

    def _is_archived(self, path: str) -> bool:
        """What a game's own archives hold is its own, even if it was left over from an earlier game."""
        return self.catalogue.source_of(path) in self.catalogue.archives.values()

    def _definitions(self, type_name: str) -> dict[str, bytes]:
        return self._paramdex.by_type.get(type_name, {}) if self._paramdex else {}

    def _census_fact(self, pattern: str, *, names_only: bool) -> Population:
        census = self.catalogue.census(pattern)
        found = self.answer("listed" if names_only else "present", pattern)
        missing = tuple(sorted(set(census.names).difference(found)))
        listed = len(found if names_only else census.names)
        here = self.answer("present", pattern) if names_only else found
        hearsay = names_only and (found != here or (not found and census.authority == "path list"))
        doubt = self._doubt(archived=census.authority == "archive index")
        doubt = doubt or "archives of which some entries have no known name" * census.is_probed
        about = census.authority, missing, census.scope, names_only, listed, hearsay, doubt, self.place
        return Population(
            self.name, pattern, len(found), *about, "" if census.authority else self._names_advice(pattern)
        )

    def _names_advice(self, pattern: str) -> str:
        return remedies.for_names(self.catalogue, pattern).how

    def _ask(self, question: Question, subject: str) -> list[str]:
        try:
            lines = self.answer(question, subject)
        except WorkbenchError:
            evidence.record(
                Lookup(self.name, question, subject, "", "failed", self.origin, self.place)
            )  # never true again
            raise
        evidence.record(self._lookup(question, subject, lines))
        return lines

    def _ask_unless_hidden(self, question: Question, subject: str) -> list[str]:
        names = self._ask(question, subject)
        if not names:
            self._ask("obstacle", subject)
            if self.catalogue.hidden_by(subject):
                raise self._missing(subject)
        if (is_pattern(subject) or not names) and homes(self.name, subject):
            population = self._census_fact(subject, names_only=False)
            if not (population.complete and names):
                evidence.record(population)
        return names

    def _lookup(self, question: Question, subject: str, lines: list[str]) -> Lookup:
        origin, need = self.origin, {"listed": "names", "definitions": "paramdefs"}
        need |= dict.fromkeys(("has", "present"), need_of(subject))
        if origin == "real" and question in ("has", "present"):
            overlays = (overlay for overlay in self.catalogue.overlays if any(map(overlay.has, lines)))
            origin = next((overlay.origin for overlay in overlays), origin)
        return Lookup(self.name, question, subject, need.get(question, ""), digest_of(lines), origin, self.place)

    @contextmanager
    def _noting_obstacles(self, subject: str) -> Iterator[None]:
        try:
            yield
        except WorkbenchError:
            self._ask("present" if is_pattern(subject) else "has", subject)
            self._ask("obstacle", subject)
            raise

    def _obstacle(self, subject: str) -> list[str]:
        """What stands between us and a file's stored bytes, or a pattern's population."""
        try:
            if not is_pattern(subject):
                self._decrypted(subject, self._fetch(subject)[0])
            elif not self._census_fact(subject, names_only=False).found:
                raise self._missing(subject)
        except WorkbenchError as error:
            return [str(error)]
        return []

    def _state_of(self, path: str) -> str:
        try:
            return self._fetch(path)[1].sha256
        except WorkbenchError as error:
            return digest_of([str(error)])

    def _is_unchecked(self, path: str) -> bool:
        catalogue = self.catalogue
        return bool(catalogue.archives and catalogue.locked(path)) and catalogue.source_of(path) is catalogue.loose

    def _layer(self, source: Source, path: str) -> str:
        return f"{source.label}, beside a locked archive" if self._is_unchecked(path) else source.label

    def _where(self, path: str) -> str:
        source = self.catalogue.source_of(path)
        return f"{self.name}{path} ({source.label})" if source else f"{self.name}{path}"

    def _missing(self, path: str) -> WorkbenchError:
        need, loose = need_of(path), self.catalogue.loose
        if not loose:
            return MissingInput(f"no {self.title} folder was given: pass --{self.name} DIR", need)
        if problem := self.catalogue.hidden_by(path):
            return MissingInput(str(problem), need) if isinstance(problem, MissingInput) else FormatError(str(problem))
        if self.catalogue.is_indexed(path):
            if is_pattern(path) and not self.catalogue.census(path).authority:
                how = self._names_advice(path)
                return MissingInput(f"no {path} was found in {self.title}'s archives: {how}", "names")
            stale = "; the unpacked copy is stale" if loose.matching(path) else ""
            return MissingInput(f"{self.title}'s archives have no {path}{stale}", need)
        return MissingInput(f"the {self.title} folder has no {path}: {self.remedy(need).how}", need)


def digest_of(names: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(names).encode(errors="replace")).hexdigest()[:16] if names else ""
