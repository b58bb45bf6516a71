"""A result in the wiki's own terms: the level that its page on confidence would give, and a scope in short prose."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from workbench.claims.declared import LEVELS
from workbench.claims.judge import Result
from workbench.claims.marks import is_marked
from workbench.claims.needs import need_of
from workbench.claims.plain import counted
from workbench.reports import markdown
from workbench.reports.results import Run

MAX_NAMES = 2
_NOUNS = {
    "layouts": "map layout",
    "draw-parameters": "draw-parameter file",
    "scripts": "event script",
    "params": "param binder",
    "packages": "environment package",
    "collision": "collision file",
    "models": "model binder",
    "materials": "material binder",
    "shaders": "shader bundle",
}
_MAP = re.compile(r"[ms]\d\d_\d\d")


class Standing(NamedTuple):
    """How the wiki would know a result."""

    level: str | None
    scope: str
    badge: str
    stands: str | None  # the published level, where it is above ours and nothing contradicts it


def standing_of(run: Run, claim: Result) -> Standing:
    stands = claim["published_confidence"] if would_demote(claim) else None
    return Standing(level_of(claim), scope_in_prose(run, claim), badge_of(run, claim), stands)


def level_of(claim: Result) -> str | None:
    """The wiki's Sourced means that somebody else says so. What follows from a page's own values it calls Inferred."""
    level: str | None = claim["confidence"]
    return "Inferred" if level == "Sourced" and "printed" in claim["basis"] else level


def is_above(level: str | None, other: str | None) -> bool:
    return level in LEVELS and other in LEVELS and LEVELS.index(level) < LEVELS.index(other)


def would_demote(claim: Result) -> bool:
    """The wiki lowers a level on a counterexample alone, and not because somebody checked with less."""
    return claim["verdict"] == "holds" and is_above(claim["published_confidence"], level_of(claim))


def badge_of(run: Run, claim: Result) -> str:
    """Such as `:observed[one recorded frame]{games="sekiro"}`, or "". It gets copied alone, so it has the marks."""
    level = level_of(claim)
    if not level or would_demote(claim):
        return ""
    marks = [mark["text"] for mark in claim["marks"]] if caveats_of(claim) else []
    scope = markdown.text("; ".join(filter(None, [scope_in_prose(run, claim), *marks])))
    return f':{level.lower()}{f"[{scope}]" * bool(scope)}{{games="{claim["game"]}"}}'


def caveats_of(claim: Result) -> list[str]:
    """The marks that set a result apart from a plain one. Whose claim it is does not."""
    return [mark["text"] for mark in claim["marks"] if mark["kind"] not in ("ours", "page-only")]


def scope_in_prose(run: Run, claim: Result) -> str:
    """What a result was measured on, with one part for each kind of file."""
    if claim["origin"] == "synthetic":
        return "synthetic data"
    files, frames = defaultdict(list), set()
    for name in run["input_sets"][claim["inputs"]]:
        if name.startswith("frame:"):
            frames.add(name.partition("/")[0])
        else:
            files[need_of("/" + name.partition("/")[2])].append(name.rpartition("/")[2])
    populations = defaultdict(list)
    for entry in claim["coverage"]:
        populations[need_of(entry["pattern"])].append(entry)
    listed = " in a community file list" * ("path list" in claim["basis"])
    names = _joined([_names(kind, entries) for kind, entries in populations.items() if kind not in files])
    parts = [_files(kind, read, populations[kind]) for kind, read in files.items()]
    parts += [f"the names of {names}{listed}" if names else listed.removeprefix(" in ")]
    parts += [counted(len(frames), "recorded frame")] if frames else []
    version = run["data"]["games"].get(claim["game"], {}).get("build", {}).get("game_version")
    build = f"build {version}" if version and files and not is_marked(claim, "data") else ""
    against = "against recorded values" * ("printed" in claim["basis"])
    return ", ".join(filter(None, [_joined(parts), against, build]))


def _files(kind: str, names: list[str], populations: list[dict[str, Any]]) -> str:
    noun = _NOUNS.get(kind, "file")
    # A population that a pattern narrows has the pattern in brackets, and its total would mislead without it.
    totals = [entry["listed"] for entry in populations if entry["listed"] and "(" not in entry["what"]]
    if totals and totals[0] > len(names):
        return f"{len(names):,} of {counted(totals[0], noun)}"
    if len(names) <= MAX_NAMES:
        bare = kind == "layouts" or all(map(_MAP.match, names))
        return _joined([name.partition(".")[0] if bare else name.partition(".dcx")[0] for name in names])
    maps = {found[0] if (found := _MAP.match(name)) else "" for name in names}
    return counted(len(names), noun) + (f" of {only}" if len(maps) == 1 and (only := maps.pop()) else "")


def _names(kind: str, populations: list[dict[str, Any]]) -> str:
    """Two populations may overlap, so only one is counted."""
    counts, noun = {entry["pattern"]: entry["found"] for entry in populations}, _NOUNS.get(kind, "file")
    return counted(sum(counts.values()), noun) if len(counts) == 1 else f"some {noun}s"


def _joined(parts: list[str]) -> str:
    *first, last = list(filter(None, parts)) or [""]
    return f"{', '.join(first)} and {last}" if first else last
