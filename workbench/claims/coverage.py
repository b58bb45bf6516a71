"""What a check's recorded facts add up to."""

from collections.abc import Iterable
from typing import Any

from workbench.base.games import GAMES
from workbench.base.patterns import matcher
from workbench.claims.facts import Fact, Lookup, Origin, Population, Read, Refusal
from workbench.claims.needs import NEEDS, need_of

MAX_NAMES_SHOWN = 10


class Evidence:
    """`borrowed` facts were recorded outside the check and may have fed it: they can lower it, never raise it."""

    def __init__(self, own: Iterable[Fact] = (), borrowed: Iterable[Fact] = (), *, synthetic_set: bool = False) -> None:
        self.own = dict.fromkeys(own)
        facts = self.own | dict.fromkeys(borrowed)
        self.reads = [fact for fact in facts if isinstance(fact, Read)]
        self.lookups = [fact for fact in facts if isinstance(fact, Lookup)]
        self.populations = [fact for fact in facts if isinstance(fact, Population)]
        self.refusals = [fact for fact in facts if isinstance(fact, Refusal)]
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
    def needs(self) -> set[str]:
        """The kinds of input that were used."""
        return {read.need for read in self.reads} | {lookup.need for lookup in self.lookups}

    @property
    def saw_data(self) -> bool:
        """Whether the user's own files were read or looked at, as against a list of names from elsewhere."""
        looked = any(lookup.question in ("has", "present") for lookup in self.lookups)
        return bool(self.reads) or looked or any(p.authority == "archive index" for p in self.populations)

    @property
    def exhaustive(self) -> bool:
        """Whether every member of an independently listed population was read, and nothing else is in doubt."""
        return (
            any(population in self.own for population in self.populations)
            and not self.gaps
            and all(p.authority != "manifest" and 0 < p.found <= self._read_of(p) for p in self.populations)
        )

    @property
    def gaps(self) -> list[str]:
        """Why the files that were read may not be all there are."""
        gaps = [refusal.reason for refusal in self.refusals[:3]]
        if len(self.refusals) > 3:
            gaps.append(f"{len(self.refusals) - 3} more inputs were left out")
        for population in self.populations:
            what, found = _title(population), population.found
            outside = "" if population in self.own else ", read outside this check"
            if population.missing:
                gaps.append(f"only {found:,} {what} are here, of {population.listed:,} listed{outside}")
            elif not population.complete:
                gaps.append(f"nothing says that these {found:,} {what} are all{outside}: {NEEDS['names'].remedy}")
        return list(dict.fromkeys(gaps))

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
            for population in dict.fromkeys(self.populations)
        ]

    def inputs(self) -> dict[str, str]:
        """The SHA-256 of each file read."""
        return dict(sorted((input_name(read), read.sha256) for read in self.reads))

    def _read_of(self, population: Population) -> int:
        refused = {refusal.path for refusal in self.refusals if refusal.game == population.game}
        paths = {read.path for read in self.reads if read.game == population.game} - refused
        return sum(map(bool, map(matcher(population.pattern), paths)))


def input_name(fact: Read | Refusal) -> str:
    return fact.game + fact.path if fact.path.startswith("/") else fact.path


def _title(population: Population) -> str:
    need = NEEDS.get(need_of(population.pattern))
    stem = population.pattern.rpartition("/")[2].partition(".")[0]
    narrowed = "" if need and stem in ("*", "m*") else f" ({stem})"
    return f"{GAMES.get(population.game, population.game)} {need.title if need else 'files'}{narrowed}"
