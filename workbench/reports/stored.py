"""A stored run as the commands need it. It may come from someone else, so its shape is checked first."""

import json
import re
from pathlib import Path
from typing import Any

from workbench.base.games import GAMES
from workbench.base.patterns import matcher
from workbench.claims.declared import NAME
from workbench.claims.judge import VERDICTS
from workbench.claims.marks import OURS, as_marks
from workbench.claims.plain import shown
from workbench.errors import UsageError
from workbench.reports.results import FORMAT, Run

MAX_NESTING = 20
_ANY = object
# A list has items of one shape, a dict has at least these keys (`str` stands for every key), and a tuple gives choices.
_COVERAGE = {"what": str, "pattern": str, "found": int, "read": int, "listed": (int, None), "authority": (str, None)}
_CLAIM = {
    **dict.fromkeys(["id", "statement", "reason", "origin", "basis", "inputs"], str),
    "analysis": NAME,  # with a table's name, it becomes a file's name
    "game": tuple(GAMES),
    "verdict": tuple(VERDICTS),
    "confidence": ("Proven", "Observed", "Sourced", "Inferred", None),
    "published_confidence": (str, None),
    "figures": [{"name": str, "printed": _ANY, "found": _ANY}],
    "fits": [{"name": str, "value": _ANY}],
    "rules": [{"name": str, "failed": int}],
    "tables": [{"name": NAME, "title": str, "columns": [str], "rows": [[_ANY]], "total": int}],
    "coverage": [_COVERAGE | {"absent": [str]}],
    "missing": [str],
    "unreadable": [str],
}
_RUN = {
    "created": str,
    "data": {"name": str, "games": {str: {"build": {str: _ANY}}}},
    "analyses": [{"name": str, "digests": {str: str}}],
    "claims": [_CLAIM],
    "input_sets": {str: {str: str}},
}
_FILLED_IN = {
    "marks": [{"kind": str, "text": str}],
    "erratum": (str, None),
    "page": str,
    "section": str,
    "belongs": {str: str},
    "assumed": [str],
    "figures": [{"not_compared": str}],
    "rules": [{"finding": str, "counterexamples": ({"rows": [[_ANY]]}, None)}],
}


def read_run(path: Path) -> Run:
    """A run folder, or its `results.json`."""
    file = path / "results.json" if path.is_dir() else path
    try:
        run = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: not a run's results: {error}") from None
    if not isinstance(run, dict) or "format" not in run:
        raise UsageError(f"{file}: not a run's results")
    if run["format"] != FORMAT:
        raise UsageError(f"{file}: its format is {run['format']!r}, and this release reads {FORMAT}")
    if fault := _misfit(run, _RUN, "") or _loose_end(run) or _misfit(_filled_in(run), {"claims": [_FILLED_IN]}, ""):
        raise UsageError(f"{path}: the results are damaged: {fault.lstrip('.')}")
    return run


def is_member(name: str, population: dict[str, Any]) -> bool:
    """Whether an input, such as `sekiro/event/common.emevd.dcx`, belongs to an entry of a claim's coverage."""
    return bool(matcher(population["pattern"])("/" + name.partition("/")[2]))


def _filled_in(run: Run) -> Run:
    """Give the results of 0.1.0, which kept its warnings apart from its claims, the fields that were added since."""
    analyses = {analysis["name"]: analysis for analysis in run["analyses"]}
    for claim in run["claims"]:
        if "marks" not in claim:
            analysis = analyses[claim["analysis"]]
            texts = {
                "ours": claim.get("page") == "" and OURS,
                "mod": claim["origin"] == "modded" and "modded files",
                "changed": run["data"].get("changed") and "its data differs from its manifest",
                "parameter": analysis.get("changed_parameters")
                and f"ran with {shown(analysis['changed_parameters'])} changed",
                "edited": analysis.get("packaged") is False and "the author's own or edited analysis",
                "earlier": claim["confidence"] and "a level by the looser rules of 0.1.0",
            }
            claim |= {"marks": as_marks(texts), "erratum": None}
        for key, nothing in {"page": "", "section": "", "belongs": {}, "assumed": []}.items():
            claim.setdefault(key, nothing)
        for rule in claim["rules"]:
            rule.setdefault("finding", "")
            rule.setdefault("counterexamples", None)
        for figure in claim["figures"]:
            figure.setdefault("agrees", None)
            figure.setdefault("not_compared", "")
    return run


def _misfit(value: Any, shape: Any, where: str, depth: int = 0) -> str:
    """Where a value first departs from a shape, or ""."""
    if isinstance(shape, dict) and isinstance(value, dict):
        if lacking := [key for key in shape if key is not str and key not in value]:
            return f"{where or 'it'} has no {lacking[0]!r}"
        parts = [(item, shape.get(key, shape.get(str)), f"{where}.{key}") for key, item in value.items()]
        parts = [part for part in parts if part[1]]
    elif isinstance(shape, list) and isinstance(value, list):
        parts = [(item, shape[0], f"{where}[{position}]") for position, item in enumerate(value)]
    elif shape is _ANY and isinstance(value, dict | list) and depth < MAX_NESTING:
        parts = [(item, _ANY, where) for item in (value.values() if isinstance(value, dict) else value)]
    else:
        return "" if depth < MAX_NESTING and _fits(value, shape) else f"{where} is not what a run writes"
    return next(filter(None, (_misfit(*part, depth + 1) for part in parts)), "")


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, tuple):
        return any(not _misfit(value, choice, "") for choice in shape)
    if isinstance(shape, re.Pattern):
        return isinstance(value, str) and bool(shape.fullmatch(value))
    return isinstance(value, shape) if isinstance(shape, type) else bool(value == shape)


def _loose_end(run: Run) -> str:
    analyses = {analysis["name"] for analysis in run["analyses"]}
    for claim in run["claims"]:
        if claim["analysis"] not in analyses or claim["inputs"] not in run["input_sets"]:
            return f"the analysis or the inputs of {claim['id']} are not there"
        if any(len(row) != len(table["columns"]) for table in claim["tables"] for row in table["rows"]):
            return f"a table of {claim['id']} has a row of the wrong length"
    return ""
