"""What a check's recorded facts add up to."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from workbench.base.games import GAMES
from workbench.base.patterns import matcher
from workbench.claims.facts import Assumption, Fact, Lookup, Origin, Override, Population, Read, Refusal
from workbench.claims.needs import NEEDS, need_of

MAX_NAMES_SHOWN = 10

# "named" is a folder that may lack files, but has just as many as the claim says that it was measured on.
Extent = Literal["complete", "named", "partial"]


class Evidence:
    """The facts that one check recorded. `synthetic_set` gives its origin if there are none."""

    def __init__(self, facts: Iterable[Fact] = (), *, synthetic_set: bool = False) -> None:
        facts = list(facts)
        self.reads = [fact for fact in facts if isinstance(fact, Read)]
        self.lookups = [fact for fact in facts if isinstance(fact, Lookup)]
        self.populations = [fact for fact in facts if isinstance(fact, Population)]
        self.refusals = [fact for fact in facts if isinstance(fact, Refusal)]
        self.assumptions = [fact.text for fact in facts if isinstance(fact, Assumption)]
        self.overrides = [fact for fact in facts if isinstance(fact, Override)]
        self._synthetic_set = synthetic_set

    @property
    def origin(self) -> Origin:
        origins = {read.origin for read in self.reads}
        # Choosing among frames looks at all of them, but only those that are then read are inputs.
        chosen = any(read.need == "frames" for read in self.reads)
        origins |= {lookup.origin for lookup in self.lookups if not (chosen and lookup.question == "frames")}
        if "synthetic" in origins or (not origins and self._synthetic_set):
            return "synthetic"
        return "modded" if "modded" in origins else "real"

    @property
    def mod_layers(self) -> list[str]:
        return sorted({read.layer for read in self.reads if read.origin == "modded"})

    def needs(self, game: str) -> set[str]:
        """The kinds of a game's input that were used."""
        used: list[Read | Lookup] = [*self.reads, *self.lookups]
        return {fact.need for fact in used if fact.game == game}

    @property
    def saw_game(self) -> bool:
        """Whether a file, a frame or a list of a game's names was read. Looking for one in vain is no reading."""
        found = any(lookup.answer for lookup in self.lookups if lookup.question in ("has", "present"))
        return bool(self.reads) or found or any(population.authority for population in self.populations)

    @property
    def hearsay(self) -> bool:
        """Whether a path list stood in for files."""
        return any(population.hearsay for population in self.populations)

    @property
    def doubt(self) -> str:
        """What keeps this from being a whole reading of the game's own archives; "" if nothing does."""
        if any(read.need == "frames" for read in self.reads):
            return "recorded frames"
        if self.changed:
            return "files that differ from their manifest"
        stored: list[Read | Population] = [*self.reads, *self.populations]
        if doubt := next(filter(None, (fact.doubt for fact in stored)), ""):
            return doubt
        unread = any(not p.names_only and self._read_of(p) < p.found for p in self.populations)
        browsed = {lookup.subject for lookup in self.lookups if lookup.question == "present" and lookup.answer}
        browsed -= {population.pattern for population in self.populations}
        return "some of the files of their kind" if self.gaps or unread or browsed or not stored else ""

    @property
    def gaps(self) -> list[str]:
        """Why the files that were read may not be all there are."""
        gaps = [refusal.reason for refusal in self.refusals[:3]]
        if len(self.refusals) > 3:
            gaps.append(f"{len(self.refusals) - 3} more inputs were left out")
        for population in self.populations:
            what, found = _title(population), population.found
            if population.missing:
                gaps.append(f"this folder has {found:,} of {population.listed:,} {what}")
            elif not population.complete:
                gaps.append(f"nothing says that these {found:,} {what} are all: {population.remedy}".rstrip(": "))
        return list(dict.fromkeys(gaps))

    def extent(self, named: Mapping[str, int]) -> Extent:
        """`named` has the number of files of each kind that the claim was measured on."""
        partial = [population for population in self.populations if not population.complete]
        if self.refusals or any(named.get(need_of(p.pattern)) != p.found for p in partial):
            return "partial"
        return "named" if partial else "complete"

    @cached_property
    def changed(self) -> list[str]:
        """The inputs that differ from their manifest's record, among those that were read or asked for."""
        asked = [(lookup.place, _asked_for(lookup)) for lookup in self.lookups if lookup.place.changed]
        changed = {name for place, pattern in asked for name in place.changed if matcher(pattern)(name)}
        for read in self.reads:
            changed.update({read.game, input_name(read)}.intersection(read.place.changed))
        return sorted(changed)

    @property
    def data_sets(self) -> set[str]:
        """The names of the data sets that were read. A game that was opened by its folder has the name ""."""
        sources: list[Read | Lookup] = [*self.lookups, *(read for read in self.reads if read.need != "frames")]
        return {fact.place.data for fact in sources}

    def coverage(self) -> list[dict[str, Any]]:
        return [
            {
                "what": _title(population),
                "pattern": population.pattern,
                "found": population.found,
                "read": self._read_of(population),
                "listed": population.listed if population.authority else None,
                "authority": population.authority or None,
                "scope": population.scope,
                "absent": list(population.missing[:MAX_NAMES_SHOWN]),
            }
            for population in self.populations
        ]

    def inputs(self) -> dict[str, str]:
        """The SHA-256 of each file read. A second build's file of the same name is listed as `name (2)`."""
        inputs: dict[str, str] = {}
        for read in self.reads:
            name, number = input_name(read), 1
            while inputs.setdefault(name, read.sha256) != read.sha256:
                number += 1
                name = f"{input_name(read)} ({number})"
        return dict(sorted(inputs.items()))

    def _read_of(self, population: Population) -> int:
        refused = {refusal.path for refusal in self.refusals if refusal.place == population.place}
        paths = {read.path for read in self.reads if read.place == population.place} - refused
        return sum(map(bool, map(matcher(population.pattern), paths)))


def input_name(fact: Read | Refusal) -> str:
    return fact.game + fact.path if fact.path.startswith("/") else fact.path


def _asked_for(lookup: Lookup) -> str:
    return "frame:*" if lookup.question == "frames" else lookup.game + lookup.subject


def _title(population: Population) -> str:
    need = NEEDS.get(need_of(population.pattern))
    stem = population.pattern.rpartition("/")[2].partition(".")[0]
    narrowed = "" if need and stem in ("*", "m*") else f" ({stem})"
    return f"{GAMES.get(population.game, population.game)} {need.title if need else 'files'}{narrowed}"
