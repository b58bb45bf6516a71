"""What moved between two runs, and whether the game, the coverage or the method moved it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from workbench.claims.judge import Result
from workbench.claims.marks import mark_text
from workbench.claims.needs import NEEDS
from workbench.claims.plain import brief, counted, shown
from workbench.reports.diff_tables import table_changes
from workbench.reports.results import SYNTHETIC, Run, mark_lines
from workbench.reports.stored import is_member

KINDS = {
    "data": ("Changes in the data", "The same ground was covered, and its files differ."),
    "mixed": ("Changes with several causes", "Some may be the game's. The runs alone cannot say how much."),
    "method": ("Changes in method", "The notebook, its claims, its parameters or the software differ."),
    "coverage": ("Changes in coverage", "The runs had different inputs. That alone says nothing about the game."),
    "other": ("Other changes", "The same files were read. Perhaps one that was only looked for came or went."),
}
MAX_VALUE = 90
_SOFTWARE = ("library", "versions")
Explain = Callable[[list[str]], list[str]]  # from the names of inputs that changed to `Move.edits`


@dataclass(frozen=True)
class Move:
    id: str
    game: str
    kind: str
    moved: list[str]  # such as "verdict: holds -> refuted"
    causes: list[str] = field(default_factory=list)
    files: dict[str, list[str]] = field(default_factory=dict)  # under a heading such as "2 files changed"
    marks: str = ""
    statement: str = ""
    rows: list[str] = field(default_factory=list)  # the rows of its tables that changed
    edits: list[str] = field(default_factory=list)  # what changed inside its files: a summary, then the largest edits
    links: dict[str, str] = field(default_factory=dict)  # its card in the "old" and the "new" run's report


@dataclass(frozen=True)
class Diff:
    title: str
    warnings: list[str]
    moves: list[Move]
    unchanged: int
    left_out: list[str]  # the analyses that only one run has

    @property
    def sections(self) -> list[tuple[str, str, list[Move]]]:
        """By kind, with the moved verdicts first."""
        moves = sorted(self.moves, key=lambda move: not move.moved[0].startswith("verdict: "))
        grouped = [(*KINDS[kind], [move for move in moves if move.kind == kind]) for kind in KINDS]
        return [section for section in grouped if section[2]]

    @property
    def summary(self) -> str:
        counts = Counter(move.kind for move in self.moves)
        kinds = ", ".join(f"{kind} {counts[kind]}" for kind in KINDS if counts[kind])
        return (
            f"{counted(len(self.moves), 'result')} moved{f' ({kinds})' * bool(kinds)} and {self.unchanged:,} did not."
        )


def diff_runs(
    old: Run,
    new: Run,
    names: Sequence[str] = ("old", "new"),
    reports: Sequence[str] = ("", ""),
    explain: Explain = lambda inputs: [],
) -> Diff:
    """`reports` has the address of each run's report, or "" for none."""
    before, after = ({(claim["id"], claim["game"]): claim for claim in run["claims"]} for run in (old, new))
    digests = [{analysis["name"]: analysis["digests"] for analysis in run["analyses"]} for run in (old, new)]
    methods = {
        name: [part for part, digest in digests[0][name].items() if digests[1][name].get(part) != digest]
        for name in digests[0].keys() & digests[1].keys()
    }
    claims = {key: claim for key, claim in (before | after).items() if claim["analysis"] in methods}
    moves = []
    for key, claim in claims.items():
        if key not in before or key not in after:
            move = Move(*key, "method", [f"only in the {'old' if key in before else 'new'} run"])
        else:
            tables, rows = table_changes(before[key]["tables"], after[key]["tables"])
            if not (moved := _moved(before[key], after[key]) + tables):
                continue
            inputs = old["input_sets"][before[key]["inputs"]], new["input_sets"][after[key]["inputs"]]
            move = _explained(before[key], after[key], moved, *inputs, methods[claim["analysis"]])
            changed = [name for name, digest in inputs[0].items() if inputs[1].get(name, digest) != digest]
            move = replace(move, rows=rows, edits=explain(changed) if move.kind != "coverage" else [])
        sides = zip(("old", "new"), (before, after), reports, strict=True)
        links = {side: f"{report}#{quote(':'.join(key), ':')}" for side, own, report in sides if report and key in own}
        marks = _marks(before.get(key), after.get(key))
        moves.append(replace(move, marks=marks, statement=claim["statement"], links=links))
    warnings = []
    if any(claim["origin"] == "synthetic" for claim in (*before.values(), *after.values())):
        warnings.append(SYNTHETIC)
    if any(part in _SOFTWARE for parts in methods.values() for part in parts):
        warnings.append("The runs were made with different software, which could also move a result.")
    for side, run in (("old", old), ("new", new)):
        warnings += [f"In the {side} run: {line}" for line in mark_lines(run)]
    title = " to ".join(_label(name, run) for name, run in zip(names, (old, new), strict=True))
    left_out = [
        f"Not compared, since only the {side} run has {'it' if len(alone) == 1 else 'them'}: {', '.join(alone)}."
        for side, own in zip(("old", "new"), digests, strict=True)
        if (alone := [name for name in own if name not in methods])
    ]
    return Diff(f"From {title}", warnings, moves, len(claims) - len(moves), left_out)


def _marks(old: Result | None, new: Result | None) -> str:
    texts = {side: mark_text(claim) for side, claim in (("old", old), ("new", new)) if claim}
    if len(set(texts.values())) == 1:
        return texts.popitem()[1]
    return "; ".join(f"{side}: {text}" for side, text in texts.items() if text)


def _label(name: str, run: Run) -> str:
    builds = [shown(game["build"].get("game_version")) for game in run["data"]["games"].values()]
    return f"{name} ({', '.join(filter(None, [*builds, run['created']]))})"


def _moved(old: Result, new: Result) -> list[str]:
    before, after = _outcome(old), _outcome(new)
    names = list(before | after)
    if old["verdict"] != new["verdict"]:
        if None in (old["confidence"], new["confidence"]):  # it goes with the verdict
            names.remove("confidence")
        if {old["verdict"], new["verdict"]} & {"not-run", "error"}:  # what one run never measured has not moved
            names = [name for name in names if before.get(name) is not None and after.get(name) is not None]
    return [line for name in names for line in _changes(name, before.get(name), after.get(name))]


def _outcome(claim: Result) -> dict[str, Any]:
    failures = Counter[str]()
    for rule in claim["rules"]:
        failures[f'"{rule["name"]}"' if rule["name"] else "the rule"] += rule["failed"]
    return {
        "verdict": claim["verdict"],
        "confidence": claim["confidence"],
        "erratum": claim["erratum"],
        **{f"cases that fail {name}": count or None for name, count in failures.items()},
        **{f"figure {figure['name']}": figure["found"] for figure in claim["figures"]},
        **{f"fitted {fit['name']}": fit["value"] for fit in claim["fits"]},
    }


def _changes(name: str, old: Any, new: Any) -> Iterator[str]:
    """A long value is shown by the parts that moved, since cutting it short could hide them."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{name}, {key}", old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list) and len(shown(old + new)) > MAX_VALUE:
        before, after = (Counter(shown([item]) for item in side) for side in (old, new))
        parts = [
            f"{how} {brief(list(items))}"
            for how, items in (("lost", before - after), ("gained", after - before))
            if items
        ]
        yield f"{name}: {'; '.join(parts) or 'in another order'}"
    else:
        yield f"{name}: {brief(old)} -> {brief(new)}"


def _explained(
    old: Result, new: Result, moved: list[str], before: dict[str, str], after: dict[str, str], method: list[str]
) -> Move:
    # A file that comes or goes is a real change only where both runs are known to have had every file of its kind.
    whole = [entry for entry in old["coverage"] if _is_whole(entry, old) and _is_whole(entry, new)]
    files = _input_changes(before, after, [entry for entry in whole if entry["read"] == entry["found"]])
    found = [{entry["pattern"]: entry["found"] for entry in claim["coverage"]} for claim in (old, new)]
    recounted = {e["what"]: (e["found"], found[1][e["pattern"]]) for e in whole if e["found"] != found[1][e["pattern"]]}
    data = [f"{what}: {counts[0]:,} -> {counts[1]:,}" for what, counts in recounted.items()]
    data += [f"{old['origin']} data against {new['origin']} data"] * (old["origin"] != new["origin"])
    coverage = [*_lacks("old", old, new), *_lacks("new", new, old)]
    one_sided = any(how.startswith("read only") for how in files)
    if not coverage and not one_sided and _extent(old, whole) != _extent(new, whole):
        coverage.append("the lists of files, or what is known to be complete, differ")
    edited = [part for part in method if part not in _SOFTWARE]

    kinds = {
        "data": bool(data or files.keys() & {"changed", "added", "removed"}),
        "coverage": bool(coverage) or one_sided,
        "method": bool(edited),
    }
    present = [kind for kind in kinds if kinds[kind]] or ["method" if method else "other"]
    if _unfinished(old) != _unfinished(new) and not edited:
        present = ["coverage"]  # one run could not finish the check, whatever else differs
    if blamed := edited or (method if present == ["method"] else []):
        coverage.append(f"different {' and '.join(blamed)}")
    headed = {f"{counted(len(names), _noun(names))} {how}": names for how, names in files.items()}
    return Move(old["id"], old["game"], "mixed" if present[1:] else present[0], moved, data + coverage, headed)


def _unfinished(claim: Result) -> list[str]:
    """What a check lacked. A cited claim does not list its missing inputs, but loses its figures with them."""
    unmeasured = [figure["name"] for figure in claim["figures"] if figure["found"] is None]
    return claim["missing"] + (unmeasured or ["all"] * (not claim["figures"])) * (claim["verdict"] == "cited")


def _input_changes(before: dict[str, str], after: dict[str, str], whole: list[dict[str, Any]]) -> dict[str, list[str]]:
    """Inputs by what became of them. A frame counts as one, since its blobs are named by their contents."""

    def inputs(names: Iterable[str]) -> set[str]:
        return {name.partition("/")[0] if name.startswith("frame:") else name for name in names}

    changed = sorted(inputs(name for name in before if after.get(name, before[name]) != before[name]))
    changes = {"changed": changed} if changed else {}
    for own, other, real, side in ((before, after, "removed", "old"), (after, before, "added", "new")):
        for name in sorted(inputs(own) - inputs(other)):
            is_real = any(is_member(name, entry) for entry in whole)
            changes.setdefault(real if is_real else f"read only by the {side} run", []).append(name)
    return changes


def _is_whole(population: dict[str, Any], claim: Result) -> bool:
    same = [entry for entry in claim["coverage"] if entry["pattern"] == population["pattern"]]
    return bool(same) and not claim["unreadable"] and all(entry["authority"] and not entry["absent"] for entry in same)


def _extent(claim: Result, whole: list[dict[str, Any]]) -> list[Any]:
    settled = {entry["pattern"] for entry in whole}
    return [(e["pattern"], e["found"], e["listed"]) for e in claim["coverage"] if e["pattern"] not in settled]


def _lacks(side: str, claim: Result, other: Result) -> Iterator[str]:
    if needs := [
        NEEDS[need].title if need in NEEDS else need for need in claim["missing"] if need not in other["missing"]
    ]:
        yield f"the {side} run lacks {' and '.join(needs)}"
    if unread := [reason for reason in claim["unreadable"] if reason not in other["unreadable"]]:
        yield f"the {side} run could not read {counted(len(unread), 'input')}"


def _noun(names: list[str]) -> str:
    nouns = {"frame" if name.startswith("frame:") else "file" for name in names}
    return nouns.pop() if len(nouns) == 1 else "input"
