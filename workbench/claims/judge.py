"""The one place where findings and evidence become a verdict and a confidence level."""

from dataclasses import asdict
from typing import Any

from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared
from workbench.claims.findings import Findings, Rule
from workbench.claims.needs import NEEDS
from workbench.claims.plain import agrees, counted, plain, shown

Result = dict[str, Any]  # one entry of results.json

VERDICTS = {
    "holds": "The rule passed, its rivals lost, and the figures agree to their printed precision.",
    "differs": "The rule passed but a figure moved, as on another build or scene.",
    "refuted": "There is a counterexample.",
    "undecided": "The data cannot tell.",
    "not-run": "An input is missing.",
    "cited": "No file or frame could check it.",
    "error": "A file is damaged or the notebook failed.",
}


def judge(claim: Declared, found: Findings, evidence: Evidence) -> Result:
    figures = _figures(claim, found, evidence)
    verdict, reason = _verdict(claim, found, evidence, figures)
    level, basis = confidence(found, evidence) if verdict in ("holds", "differs") else (None, "")
    return {
        "id": claim.id,
        "game": claim.game,
        "verdict": verdict,
        "confidence": level,
        "published_confidence": claim.published,
        "reason": reason,
        "figures": figures,
        "analysis": claim.analysis,
        "statement": claim.statement,
        "page": claim.page,
        "section": claim.section,
        "origin": evidence.origin,
        "basis": basis,
        "rules": plain([asdict(rule) for rule in found.rules]),
        "controls": found.controls,
        "fits": found.fits,
        "assumed": found.assumed,
        "notes": found.notes,
        "tables": found.tables,
        "plots": found.plots,
        "missing": sorted(filter(None, found.missing)) if verdict == "not-run" else [],
        "coverage": evidence.coverage(),
        "unreadable": [refusal.reason for refusal in evidence.refusals],
        "layers": sorted({read.layer for read in evidence.reads if read.origin == "modded"}),
        "inputs": evidence.inputs(),
    }


def confidence(found: Findings, evidence: Evidence) -> tuple[str | None, str]:
    """The level earned and why. The weakest input decides, so the tests run from weakest to strongest."""
    if evidence.origin == "synthetic":
        return None, "synthetic data earns no level"
    if found.fits or found.assumed:
        return "Inferred", "it rests on a fitted parameter" if found.fits else "it rests on an assumption"
    if found.used_printed:
        return "Sourced", "it leans on printed values"
    if not evidence.saw_data:
        return "Sourced", "it rests on a list of names, not on the files"
    if "frames" in evidence.needs:
        return "Observed", "measured on recorded frames"
    if evidence.origin == "modded":
        return "Observed", "measured on modded files"
    if evidence.exhaustive:
        return "Proven", "every member of an independently listed population was read"
    return "Observed", "measured on real files"


def _figures(claim: Declared, found: Findings, evidence: Evidence) -> list[dict[str, Any]]:
    figures = []
    for name in dict.fromkeys([*claim.figures, *found.figures]):
        published, tolerance = claim.figure(name)
        compared = published is not None and name in found.figures and evidence.origin != "synthetic"
        figures.append(
            {
                "name": name,
                "published": plain(published),
                "found": found.figures.get(name),
                "printed": shown(published) + (f" ± {shown(tolerance)}" if tolerance else ""),
                "agrees": agrees(published, found.figures[name], tolerance) if compared else None,
            }
        )
    return figures


def _verdict(claim: Declared, found: Findings, evidence: Evidence, figures: list[dict[str, Any]]) -> tuple[str, str]:
    if found.error:
        return "error", found.error
    failures = [rule for rule in found.rules if rule.failed]
    failed = "; ".join(f"{_named(r.name)} fails on {r.failed:,} of {counted(r.cases, 'case')}" for r in failures)
    if claim.checkable != "yes":
        why = "Only the game's code could confirm this model" if claim.checkable == "model" else VERDICTS["cited"][:-1]
        return "cited", _sentences(why, failed and f"on this data {failed}", *found.missing.values())

    doubts = [f"the control failed: {name}" for name, passed in found.controls.items() if not passed] + found.doubts
    if claim.published == "Unknown":
        doubts.insert(0, "the question is open")
    # A file that a partial folder lacks refutes nothing, so there a failure counts only if it stands on its own.
    if not doubts and any(rule.case_by_case or not evidence.gaps for rule in failures):
        return "refuted", _sentences(failed + _first_cases(failures[-1]))
    if found.missing:
        return "not-run", _sentences(*found.missing.values())

    doubts += evidence.gaps + _weak_rules(found)
    if doubts:
        moved = [figure for figure in figures if figure["agrees"] is False]
        compared = [figure for figure in figures if figure["agrees"] is not None]
        so_far = f"{len(compared) - len(moved)} of {counted(len(compared), 'figure')} as published" if compared else ""
        return "undecided", _sentences(*doubts, failed and f"on this data {failed}", so_far)
    if fault := _fault_of_check(claim, found, evidence):
        return "error", _sentences(fault)
    return _passed(found, evidence, figures)


def _passed(found: Findings, evidence: Evidence, figures: list[dict[str, Any]]) -> tuple[str, str]:
    if evidence.origin == "synthetic" and not (found.rules and (evidence.reads or evidence.lookups)):
        return "not-run", "Published figures describe the retail games, so synthetic data cannot check them."
    rivals = sum(len(rule.rivals) for rule in found.rules)
    cases = counted(sum(rule.cases for rule in found.rules), "case")
    rules = f"{'the rule' if len(found.rules) == 1 else f'{len(found.rules)} rules'} passed on {cases}"
    passed = (rules + (f" and {counted(rivals, 'rival')} lost" if rivals else "")) if found.rules else ""
    if moved := [figure for figure in figures if figure["agrees"] is False]:
        return "differs", _sentences("; ".join(map(_movement, moved)), passed)
    agreed = sum(figure["agrees"] is True for figure in figures)
    return "holds", _sentences(passed, agreed and counted(agreed, "figure agrees", "figures agree"))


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


def _fault_of_check(claim: Declared, found: Findings, evidence: Evidence) -> str:
    """Why a check that found nothing wrong still has not checked its claim."""
    if unmeasured := [name for name in claim.figures if name not in found.figures]:
        return f"the check never measured the published figure {', '.join(map(repr, unmeasured))}"
    if not found.rules and not claim.figures:
        return "the check has no rule and no published figure, so it could not fail"
    if unread := [NEEDS[need].title for need in claim.needs if need not in evidence.needs]:
        return f"the claim needs {' and '.join(unread)}, but its check read none: read them inside the `with` block"
    if not (evidence.reads or evidence.lookups or found.used_printed):
        return "the check read no file, frame or printed value: read them inside the `with` block"
    return ""


def _first_cases(rule: Rule) -> str:
    """The first few counterexamples, if they have names."""
    rows = rule.counterexamples["rows"] if rule.counterexamples else []
    names = list(dict.fromkeys(row[0] for row in rows if row and isinstance(row[0], str)))
    return f": {', '.join(map(_brief, names[:5]))}{' and more' * (len(names) > 5)}" if names else ""


def _movement(figure: dict[str, Any]) -> str:
    return (
        f"“{figure['name']}” is {_brief(shown(figure['found'])) or 'absent'}, published as {_brief(figure['printed'])}"
    )


def _brief(text: str) -> str:
    return text if len(text) <= 60 else text[:59] + "…"


def _named(name: str) -> str:
    return f"“{name}”" if name else "the rule"


def _sentences(*parts: Any) -> str:
    # A part that starts with a path or a name keeps its letter case.
    texts = dict.fromkeys(str(part).rstrip(".") for part in parts if part)
    return " ".join((text[0].upper() + text[1:] if text.split()[0].isalpha() else text) + "." for text in texts)
