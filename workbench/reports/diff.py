"""What moved between two runs, and whether the game, the coverage or the method moved it."""

from dataclasses import dataclass
from typing import Any

from workbench.claims.judge import Result
from workbench.claims.needs import GAMES
from workbench.claims.values import counted, shown
from workbench.pages import render
from workbench.reports import markdown
from workbench.reports.results import SYNTHETIC, Run, first_few

KINDS = {
    "data": ("Changes in the data", "The same ground was covered, and its files differ."),
    "mixed": ("Changes in data and coverage", "Shared files differ, but the runs did not cover the same files."),
    "coverage": ("Changes in coverage", "One run had inputs that the other lacked. This says nothing about the game."),
    "method": ("Changes in method", "The notebook, its claims, its parameters or the software differ."),
}
MAX_VALUE = 90


@dataclass(frozen=True)
class Move:
    id: str
    game: str
    kind: str
    moved: list[str]  # such as "verdict: holds -> refuted"
    causes: list[str]


@dataclass(frozen=True)
class Diff:
    title: str
    warnings: list[str]
    moves: list[Move]
    unchanged: int

    @property
    def sections(self) -> list[tuple[str, str, list[Move]]]:
        grouped = [(*KINDS[kind], [move for move in self.moves if move.kind == kind]) for kind in KINDS]
        return [section for section in grouped if section[2]]

    @property
    def summary(self) -> str:
        return f"{counted(len(self.moves), 'result')} moved and {self.unchanged:,} did not."


def diff_runs(old: Run, new: Run) -> Diff:
    before, after = ({(claim["id"], claim["game"]): claim for claim in run["claims"]} for run in (old, new))
    moves = []
    for key in before | after:
        if key not in before or key not in after:
            side, claim = ("old", before[key]) if key in before else ("new", after[key])
            in_both = all(any(a["name"] == claim["analysis"] for a in run["analyses"]) for run in (old, new))
            moves.append(Move(*key, "method" if in_both else "coverage", [f"only in the {side} run"], []))
        elif moved := _moved(before[key], after[key]):
            kind, causes = _cause(old, new, before[key], after[key])
            moves.append(Move(*key, kind, moved, causes))
    synthetic = any(claim["origin"] == "synthetic" for claim in (*before.values(), *after.values()))
    title = " to ".join(f"{run['data']['name']} ({run['created']})" for run in (old, new))
    return Diff(f"From {title}", [SYNTHETIC] * synthetic, moves, len(before | after) - len(moves))


def diff_text(diff: Diff) -> str:
    lines = [diff.title, *diff.warnings]
    for heading, meaning, moves in diff.sections:
        lines += ["", f"{heading} ({len(moves)}). {meaning}"]
        for move in moves:
            lines += [f"  {move.id} ({move.game})", *(f"      {line}" for line in move.moved + move.causes)]
    return "\n".join([*lines, "", diff.summary]) + "\n"


def diff_markdown(diff: Diff) -> str:
    blocks = [f"# {markdown.text(diff.title)}", *(f"> **{warning}**" for warning in diff.warnings), diff.summary]
    for heading, meaning, moves in diff.sections:
        rows = [(move.id, GAMES[move.game], "; ".join(move.moved), "; ".join(move.causes)) for move in moves]
        blocks += [f"## {heading}", meaning, markdown.table(["Claim", "Game", "What moved", "Why"], rows)]
    return markdown.document(blocks)


def diff_html(diff: Diff) -> str:
    return render("diff.html", diff=diff)


def _moved(old: Result, new: Result) -> list[str]:
    before, after = _outcome(old), _outcome(new)
    moved = [
        f"{name}: {_brief(before.get(name))} -> {_brief(after.get(name))}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    tables = [{table["name"]: table for table in claim["tables"]} for claim in (old, new)]
    return moved + [
        f"the table {name} differs" for name in tables[0] if tables[1].get(name, tables[0][name]) != tables[0][name]
    ]


def _outcome(claim: Result) -> dict[str, Any]:
    return {
        "verdict": claim["verdict"],
        "confidence": claim["confidence"],
        **{f"figure {figure['name']}": figure["found"] for figure in claim["figures"]},
        **{f"fitted {fit['name']}": fit["value"] for fit in claim["fits"]},
        **{f"failures of {rule['name'] or 'the rule'}": rule["failed"] or None for rule in claim["rules"]},
    }


def _cause(old_run: Run, new_run: Run, old: Result, new: Result) -> tuple[str, list[str]]:
    before, after = old_run["input_sets"][old["inputs"]], new_run["input_sets"][new["inputs"]]
    files = {
        "changed": [name for name in before if after.get(name, before[name]) != before[name]],
        "read only by the old run": [name for name in before if name not in after],
        "read only by the new run": [name for name in after if name not in before],
    }
    causes = [f"{counted(len(names), 'file')} {how}: {first_few(names)}" for how, names in files.items() if names]
    digests = [
        next(a["digests"] for a in run["analyses"] if a["name"] == old["analysis"]) for run in (old_run, new_run)
    ]
    method = [part for part in digests[0] if digests[0][part] != digests[1].get(part)]
    causes += [f"different {' and '.join(method)}"] if method else []
    if old["origin"] != new["origin"]:
        causes.append(f"{old['origin']} data against {new['origin']} data")

    # A file that comes or goes is a real change only if both runs are known to have had every file.
    whole = _is_whole(old) and _is_whole(new)
    extent_differs = _extent(old) != _extent(new) or before.keys() != after.keys()
    if {"notebook", "claims", "parameters"} & set(method) or (method and not files["changed"] and not extent_differs):
        return "method", causes
    if old["missing"] != new["missing"]:
        return "coverage", causes
    other_scenes = _frames(before) != _frames(after)
    if other_scenes or (extent_differs and not whole):
        return "mixed" if files["changed"] else "coverage", causes
    return "data", causes or ["other files exist, by name"]


def _is_whole(claim: Result) -> bool:
    return not claim["unreadable"] and all(entry["authority"] and not entry["absent"] for entry in claim["coverage"])


def _extent(claim: Result) -> list[Any]:
    return [claim["unreadable"], *((c["pattern"], c["found"], c["authority"], c["absent"]) for c in claim["coverage"])]


def _frames(inputs: dict[str, str]) -> set[str]:
    return {name.partition("/")[0] for name in inputs if name.startswith("frame:")}


def _brief(value: Any) -> str:
    text = shown(value) or "none"
    return text if len(text) <= MAX_VALUE else text[: MAX_VALUE - 3] + "..."
