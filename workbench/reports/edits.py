"""The list of changes that the pages need, as a table and as text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.claims.declared import PAGES
from workbench.claims.marks import mark_text
from workbench.claims.plain import counted
from workbench.reports.edit_list import KINDS, Edit, edits_of
from workbench.reports.edit_places import placed
from workbench.reports.page_passages import read_page
from workbench.reports.results import Run
from workbench.reports.stored import read_run

if TYPE_CHECKING:
    import pandas as pd

WIDTH = 120
_OWN = ["page", "section", "kind", "status", "proposal", "evidence"]
_OF_CLAIM = ["id", "game", "statement"]
_OF_PAGE = ["file", "line", "text", "not_found"]


def edits(run: str | Path, page: str | Path | None = None) -> pd.DataFrame:
    """The changes that a run's results ask of the published pages.

    Parameters
    ----------
    run
        A run folder, or its `results.json`.
    page
        The author's Markdown file, which is only read. Only that page's edits are then given, with their lines.

    Returns
    -------
    DataFrame
        One row per edit and game: `page`, `section`, `kind` (correction, erratum, answer, promotion or finding),
        `status` (due, optional, held back or made), `proposal`, `evidence`, the claim's `id`, `game`, `statement` and
        `marks`, and a link to its `card`. With a page, also the `file`, the `line` and its `text`; where the line is
        missing, `not_found` says why. Synthetic data gives no rows.
    """
    import pandas as pd

    of_page = _OF_PAGE if page else []
    rows = [
        [
            *(getattr(edit, name) for name in _OWN),
            *(edit.claim[name] for name in _OF_CLAIM),
            *(mark_text(edit.claim), _card(Path(run), edit)),
            *(getattr(edit, name) for name in of_page),
        ]
        for edit in find_edits(read_run(Path(run)), [Path(page)] if page else [])
    ]
    table = pd.DataFrame(rows, columns=[*_OWN, *_OF_CLAIM, "marks", "card", *of_page])
    return table.astype({"line": "Int64"}) if page else table


def find_edits(run: Run, pages: Sequence[Path]) -> list[Edit]:
    found = edits_of(run)
    return [edit for page in dict.fromkeys(pages) for edit in placed(run, found, read_page(page))] if pages else found


def as_text(run: Run, found: list[Edit], path: Path) -> str:
    """`path` is that of the run."""
    lines = []
    wanted = [edit for edit in found if edit.status != "made"]
    for (page, file), of_page in groupby(wanted, lambda edit: (edit.page, edit.file)):
        title = PAGES.get(page, page) or "Findings that name no page"
        lines += [f"# {title}{f' ({file})' * bool(file)}", ""]
        for section, own in groupby(of_page, lambda edit: edit.section):
            lines += [f"## {section}", ""] * bool(section)
            lines += [line for edit in own for line in _entry(edit, path)]
    return "\n".join(lines + _summary(run, found))


def _entry(edit: Edit, path: Path) -> list[str]:
    """The page's line and the proposal are never wrapped, so that they can be searched for and pasted."""
    claim, held_back = edit.claim, edit.status == "held back"
    marks = f" [{mark_text(claim)}]" * bool(claim["marks"])
    lines = [f"{edit.kind}{', held back' * held_back}: {claim['id']} ({GAMES[claim['game']]}){marks}"]
    if edit.file:
        lines += [f"{edit.file}:{edit.line}: {edit.text}" if edit.line else f"{edit.file}: not found: {edit.not_found}"]
    lines += _wrapped("Claim", claim["statement"] if edit.kind in ("correction", "erratum") else "")
    lines += _wrapped("Question", edit.question)
    lines += [f"  {'If a plain run agrees:' if held_back else 'Proposal:'} {edit.proposal}"]
    return [*lines, *_wrapped("Evidence", edit.evidence), f"  Card:     {_card(path, edit)}", ""]


def _wrapped(label: str, text: str) -> list[str]:
    first = f"  {label + ':':10}"
    return textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False)


def _summary(run: Run, found: list[Edit]) -> list[str]:
    due = Counter(edit.kind for edit in found if edit.status == "due")
    kinds = ", ".join(counted(due[kind], kind, "errata" * (kind == "erratum")) for kind in KINDS if due[kind])
    lines = [f"{counted(due.total(), 'edit is', 'edits are')} due: {kinds}." if due else "No edit is due."]
    statuses, claims = Counter(edit.status for edit in found), run["claims"]
    others = {
        "Findings of our own that a page could add": statuses["optional"],
        "Held back, since the result is marked": statuses["held back"],
        "Already made": statuses["made"],
        "Lines not found": sum(bool(edit.not_found) and edit.status != "made" for edit in found),
        "Results from synthetic data, which asks for no edit": sum(c["origin"] == "synthetic" for c in claims),
        "Checks that ended in an error": sum(c["verdict"] == "error" for c in claims),
    }
    return lines + [f"{what}: {count}." for what, count in others.items() if count]


def _card(path: Path, edit: Edit) -> str:
    report = (path if path.is_dir() else path.parent) / "report.html"
    return f"{report.resolve().as_uri()}#{edit.claim['id']}:{edit.claim['game']}"
