"""The changes that a run's results ask of the published pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench.claims.declared import PAGES
from workbench.claims.judge import Result
from workbench.claims.marks import is_marked
from workbench.claims.plain import brief, sentences
from workbench.reports import wiki
from workbench.reports.page_passages import INTRODUCTION
from workbench.reports.results import Run, lead_of

KINDS = ("correction", "erratum", "answer", "promotion", "finding")


@dataclass(frozen=True)
class Edit:
    kind: str
    claim: Result
    page: str
    section: str
    proposal: str
    evidence: str
    # "due"; "optional" for a finding; "held back" for a marked result; "made" if the author's page has it already
    status: str
    question: str = ""  # our statement of the open question that it answers
    file: str = ""
    line: int | None = None
    text: str = ""  # of that line
    not_found: str = ""  # why there is no line


def edits_of(run: Run) -> list[Edit]:
    """By page and section, the weightiest kind first. Synthetic data asks for none."""
    real = [claim for claim in run["claims"] if claim["origin"] != "synthetic"]
    found = [_edit(run, claim, kind, proposal) for claim in real for kind, proposal in _proposals(run, claim)]
    return sorted(found, key=_order)


def moved_figures(claim: Result) -> list[dict[str, Any]]:
    return [figure for figure in claim["figures"] if figure["agrees"] is False]


def _proposals(run: Run, claim: Result) -> Iterator[tuple[str, str]]:
    verdict, level = claim["verdict"], wiki.level_of(claim)
    badge = "" if wiki.caveats_of(claim) else wiki.badge_of(run, claim)
    checked = f"{claim['statement']} {badge}".rstrip()
    if is_marked(claim, "ours"):
        if verdict == "holds" and level and "answers" in claim["belongs"]:
            yield "answer", f"Close this much of the question: {checked}"
        elif verdict == "holds" and level:
            yield "finding", f"Add: {checked}"
        return
    if verdict == "refuted":
        yield "correction", f"Narrow the statement, and give the counterexample: {lead_of(claim)[1]}"
    elif verdict == "differs":
        changes = [f"{brief(f['found'])} for {brief(f['printed'])} ({f['name']})" for f in moved_figures(claim)]
        yield "correction", f"Write {'; '.join(changes)}, unless the page is about another build."
    if claim["erratum"]:
        yield "erratum", f"Mend the slip: {claim['erratum']}"
    elif verdict == "holds" and _is_promotion(claim):
        yield "promotion", f"Raise from {claim['published_confidence']} to {level}, for this much only: {checked}"


def _is_promotion(claim: Result) -> bool:
    """Only a measurement moves a claim up."""
    level = wiki.level_of(claim)
    return level in ("Proven", "Observed") and wiki.is_above(level, claim["published_confidence"])


def _edit(run: Run, claim: Result, kind: str, proposal: str) -> Edit:
    home = claim["belongs"] if is_marked(claim, "ours") else claim
    page = home.get("page", "")
    section = home.get("section") or INTRODUCTION * bool(page)
    answered = f"{claim['analysis']}.{claim['belongs'].get('answers')}"
    question = next((c["statement"] for c in run["claims"] if (c["id"], c["game"]) == (answered, claim["game"])), "")
    said = lead_of(claim)[1] if claim["verdict"] == "refuted" else ""  # by the proposal
    scope, reason = wiki.scope_in_prose(run, claim), claim["reason"].removeprefix(said).strip()
    assumed = [f"Assumed: {assumption}" for assumption in claim["assumed"]]
    evidence = sentences(reason, scope and f"checked on {scope}", *assumed)
    status = "held back" if wiki.caveats_of(claim) else "optional" if kind == "finding" else "due"
    return Edit(kind, claim, page, section, proposal, evidence, status, question)


def _order(edit: Edit) -> tuple[Any, ...]:
    page = list(PAGES).index(edit.page) if edit.page in PAGES else len(PAGES) + (not edit.page)
    return page, edit.page, edit.section != INTRODUCTION, edit.section, KINDS.index(edit.kind)
