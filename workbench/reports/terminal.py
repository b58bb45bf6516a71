"""Plain-text summaries."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from workbench.claims.judge import Result
from workbench.claims.marks import mark_text
from workbench.claims.plain import counted, shown
from workbench.reports import results
from workbench.reports.advice import Option, Step
from workbench.reports.results import Run

MAX_HEADLINES = 20
WIDTH = 160


def columns(rows: Iterable[Sequence[Any]]) -> list[str]:
    cells = [[shown(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def step_lines(steps: Iterable[Step]) -> list[str]:
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {step['what']}, for {counted(step['claims'], 'claim')}: {step['how']}.")
        lines += [f"   In {step['where']}.", f"   {step['command']}"]
    return ["", "What to supply next:", *lines] if lines else []


def summary(run: Run, given: Sequence[Option] = ()) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in results.tally(run["claims"]).items() if count)
    apart = results.apart(run)
    counts += f", and {len(apart)} where the page only agrees with itself" * bool(apart)
    lines = [f"{len(run['claims'])} results on {run['data']['name']}: {counts}", *results.warnings_of(run)]
    lines += results.mark_lines(run)
    if first := results.headlines(run):
        lines.append("")
        for claim in first[:MAX_HEADLINES]:
            # An error's reason names the file or the cell, so it is never cut.
            reason = claim["reason"] if claim["verdict"] == "error" else textwrap.shorten(claim["reason"], WIDTH)
            lines += _entry(claim["verdict"], claim, reason)
        if len(first) > MAX_HEADLINES:
            lines.append(f"... and {len(first) - MAX_HEADLINES} more in the report")
    for claim in results.errata(run)[:MAX_HEADLINES]:
        lines += _entry("erratum", claim, textwrap.shorten(claim["erratum"], WIDTH))
    return "\n".join(lines + step_lines(results.run_unlocks(run, given)))


def _entry(label: str, claim: Result, text: str) -> list[str]:
    marks = f" [{mark_text(claim)}]" * bool(claim["marks"])
    return [f"{label:8} {claim['id']} ({claim['game']}){marks}", f"{'':8} {text}"]
