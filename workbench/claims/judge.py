"""The one place where findings and evidence become a verdict and a confidence level."""

from dataclasses import asdict
from typing import Any

from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared
from workbench.claims.findings import Figure, Findings, Rule
from workbench.claims.marks import Setting, marks_of
from workbench.claims.needs import NEEDS
from workbench.claims.plain import agrees, brief, counted, plain, sentences, shown

Result = dict[str, Any]  # one entry of results.json

VERDICTS = {
    "holds": "The rule passed, its rivals lost, and the figures that can be compared agree.",
    "differs": "The rule passed, but a figure of the game moved, as on another build.",
    "refuted": "There is a counterexample.",
    "undecided": "The data cannot tell.",
    "not-run": "An input is missing.",
    "cited": "No file, frame or program could check it.",
    "error": "A file is damaged or the notebook failed.",
}
TWO_BLOCKS = "The notebook checks this claim more than once: give it one block."


def judge(claim: Declared, found: Findings, evidence: Evidence, setting: Setting | None = None) -> Result:
    real = evidence.origin != "synthetic"
    figures = [_figure(claim, name, found.figures.get(name), real) for name in claim.all_figures | found.figures]
    verdict, reason = _verdict(claim, found, evidence, figures)
    passed = verdict in ("holds", "differs")
    level, basis = confidence(found, evidence) if passed else (None, "")
    errata = [
        f"{_movement(claim, figure)}: {found.figures[figure['name']].erratum}" for figure in _excused(found, figures)
    ]
    page_only = verdict in ("holds", "differs", "refuted") and not evidence.saw_game
    return {
        "id": claim.id,
        "game": claim.game,
        "verdict": verdict,
        "confidence": level,
        "published_confidence": claim.published,
        "reason": reason,
        "erratum": sentences(*errata, *found.errata) or None if passed and real else None,
        "marks": marks_of(claim, evidence, setting or Setting(), page_only=page_only),
        "figures": figures,
        "analysis": claim.analysis,
        "statement": claim.statement,
        "page": claim.page,
        "section": claim.section,
        "belongs": claim.belongs,
        "origin": evidence.origin,
        "basis": basis,
        "rules": plain([asdict(rule) for rule in found.rules]),
        "controls": found.controls,
        "fits": found.fits,
        "assumed": list(dict.fromkeys(found.assumed + evidence.assumptions)),
        "notes": found.notes,
        "tables": found.tables,
        "plots": found.plots,
        "missing": sorted(filter(None, found.missing)) if verdict == "not-run" else [],
        "coverage": evidence.coverage(),
        "unreadable": [refusal.reason for refusal in evidence.refusals],
        "layers": evidence.mod_layers,
        "inputs": evidence.inputs(),
    }


def confidence(found: Findings, evidence: Evidence) -> tuple[str | None, str]:
    """The level earned and why. The weakest input decides, so the tests run from weakest to strongest."""
    if evidence.origin == "synthetic":
        return None, "synthetic data earns no level"
    if not evidence.saw_game:
        return None, "it read no file or frame, so it confirms nothing about the game"
    if found.fits or found.assumed or evidence.assumptions:
        return "Inferred", "it rests on a fitted parameter" if found.fits else "it rests on an assumption"
    if found.used_printed:
        return "Sourced", "it joins the files to printed values"
    if evidence.hearsay:
        return "Sourced", "it rests on a path list in place of files"
    if doubt := evidence.doubt:
        return "Observed", f"measured on {doubt}"
    return "Proven", "every file that it is about was read from the game's own archives"


def _figure(claim: Declared, name: str, figure: Figure | None, real: bool) -> dict[str, Any]:
    """Where files may be lacking, a figure is compared only on the claim's own population, and only to agree."""
    value, tolerance = claim.figure(name)
    same, why_not = None, ""
    if value is not None and figure:
        same = agrees(value, figure.found, tolerance)
        if name in claim.captured:
            why_not = "a figure of one capture"
        elif not real:
            why_not = "synthetic data"
        elif figure.extent == "partial" or (figure.extent == "named" and not same):
            why_not = "the folder may lack files"
    return {
        "name": name,
        "published": plain(value) if claim.page else None,
        "found": figure and figure.found,
        "printed": shown(value) + (f" ± {shown(tolerance)}" if tolerance else ""),
        "agrees": None if why_not else same,
        "not_compared": why_not,
    }


def _verdict(claim: Declared, found: Findings, evidence: Evidence, figures: list[dict[str, Any]]) -> tuple[str, str]:
    if fault := found.error or _mistyped_figure(claim, found):
        return "error", fault
    doubts = [f"the control failed: {name}" for name, passed in found.controls.items() if not passed] + found.doubts
    if claim.published == "Unknown":
        doubts.insert(0, "the question is open")
    failures = [rule for rule in found.rules if rule.failed]
    # A file that a partial folder lacks refutes nothing, so there a failure counts only if it stands on its own.
    standing = [rule for rule in failures if rule.case_by_case or rule.extent == "complete"]
    if standing and not doubts:
        return "refuted", sentences(*(rule.finding for rule in standing), *map(_failure, standing))
    if claim.checkable != "yes":
        why = "Only the game's code could confirm this model" if claim.checkable == "model" else VERDICTS["cited"]
        return "cited", sentences(why, *found.doubts, *map(_failure, failures), *found.missing.values())
    if found.missing:
        return "not-run", sentences(*found.missing.values())

    doubts += _weak_rules(found) + (evidence.gaps if _wants_more_files(claim, found, figures) else [])
    if doubts:
        return "undecided", sentences(*doubts, *map(_failure, failures))
    if fault := _fault_of_check(claim, found, evidence):
        return "error", sentences(fault)
    return _passed(claim, found, evidence, figures)


def _wants_more_files(claim: Declared, found: Findings, figures: list[dict[str, Any]]) -> bool:
    """Whether a file that may be lacking could change the answer."""
    rules = [r.extent != "complete" if r.failed else r.absence and r.extent == "partial" for r in found.rules]
    extents = [found.figures[f["name"]].extent for f in figures if f["not_compared"] == "the folder may lack files"]
    return any(rules) or "named" in extents or (bool(extents) and not found.rules)


def _passed(claim: Declared, found: Findings, evidence: Evidence, figures: list[dict[str, Any]]) -> tuple[str, str]:
    if evidence.origin == "synthetic" and not (found.rules and evidence.saw_game):
        return "not-run", "Its figures describe the retail games, so synthetic data cannot check them."
    rivals = sum(len(rule.rivals) for rule in found.rules)
    cases = counted(sum(rule.cases for rule in found.rules), "case")
    rules = f"{'the rule' if len(found.rules) == 1 else f'{len(found.rules)} rules'} passed on {cases}"
    passed = (rules + (f" and {counted(rivals, 'rival')} lost" if rivals else "")) if found.rules else ""
    excused = _excused(found, figures)
    if moved := [figure for figure in figures if figure["agrees"] is False and figure not in excused]:
        return "differs", sentences("; ".join(_movement(claim, figure) for figure in moved), passed)
    agreed = sum(figure["agrees"] is True for figure in figures)
    waiting = sum(figure["not_compared"] == "the folder may lack files" for figure in figures)
    return "holds", sentences(
        passed,
        agreed and counted(agreed, "figure agrees", "figures agree"),
        waiting and f"{counted(waiting, 'figure')} can be compared only when every file is here",
    )


def _excused(found: Findings, figures: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [figure for figure in figures if figure["agrees"] is False and found.figures[figure["name"]].erratum]


def _weak_rules(found: Findings) -> list[str]:
    weak = []
    for rule in found.rules:
        if not rule.cases:
            weak.append(f"{_named(rule.name)} has no case in this data")
        elif rule.unknown:
            weak.append(f"{_named(rule.name)} cannot be decided on {rule.unknown:,} of {counted(rule.cases, 'case')}")
        elif not rule.failed:
            weak += [f"no case here tells it from the rival “{r.name}”" for r in rule.rivals if not r.separating]
    return list(dict.fromkeys(weak))


def _mistyped_figure(claim: Declared, found: Findings) -> str:
    for name, figure in found.figures.items():
        if isinstance(value := claim.figure(name)[0], str) and isinstance(figure.found, int | float):
            return f"The figure {name!r} is the text {value!r} in claims.toml: write the number without quotes."
    return ""


def _fault_of_check(claim: Declared, found: Findings, evidence: Evidence) -> str:
    """Why a check that found nothing wrong still has not checked its claim."""
    if unmeasured := [name for name in claim.all_figures if name not in found.figures]:
        return f"the check never measured the figure {', '.join(map(repr, unmeasured))}"
    if not found.rules and not claim.figures:
        return "the check has no rule and no figure to compare, so it could not fail"
    if unread := [NEEDS[need].title for need in claim.needs if need not in evidence.needs(claim.game)]:
        return f"the claim needs {' and '.join(unread)}, but its check read none: read them inside the `with` block"
    if not (evidence.saw_game or found.used_printed):
        return "the check read no file, frame or printed value: read them inside the `with` block"
    return ""


def _failure(rule: Rule) -> str:
    """How often a rule fails, with the first few counterexamples if they have names."""
    rows = rule.counterexamples["rows"] if rule.counterexamples else []
    names = list(dict.fromkeys(row[0] for row in rows if row and isinstance(row[0], str)))
    first = f": {', '.join(brief(name) for name in names[:5])}{' and more' * (len(names) > 5)}" if names else ""
    return f"{_named(rule.name)} fails on {rule.failed:,} of {counted(rule.cases, 'case')}{first}"


def _movement(claim: Declared, figure: dict[str, Any]) -> str:
    against = "published as" if claim.page else "where we expected"
    return f"“{figure['name']}” is {brief(figure['found'])}, {against} {brief(figure['printed'])}"


def _named(name: str) -> str:
    return f"“{name}”" if name else "the rule"
