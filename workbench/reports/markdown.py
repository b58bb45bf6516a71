"""`report.md`, and Markdown in which the user's text stays text."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.judge import VERDICTS, Result
from workbench.claims.marks import mark_text
from workbench.claims.plain import counted, shown
from workbench.reports import results
from workbench.reports.advice import Step
from workbench.reports.pages import agreement_of, coverage_of, fit_of, source_of
from workbench.reports.results import Run

MAX_ROWS = 20
# An underscore between letters or digits is no emphasis, and game names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&{}]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?=[\s#=-])|:(?=//|[a-z])")


def text(value: Any) -> str:
    """A value on one line, with everything that Markdown or HTML would act on escaped."""
    return _MARKUP.sub(lambda found: "\\" + found[0], " ".join(shown(value).split()))


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], escape: Callable[[Any], str] = text) -> str:
    lines = [list(map(escape, columns)), ["---"] * len(columns), *(list(map(escape, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {text(line)}" for line in lines)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_report(run: Run) -> str:
    blocks = [f"# {results.title_of(run)}", f"Data set: {text(run['data']['name'])}."]
    blocks += [f"> **{text(warning)}**" for warning in results.warnings_of(run)]
    for heading, about, claims in results.opening(run):
        blocks += [f"## {heading}", about, "\n".join(map(_finding, claims))] if claims else []
    blocks += [
        "## Verdicts",
        table(["Verdict", "Claims", "Meaning"], [(k, n, VERDICTS[k]) for k, n in results.tally(run["claims"]).items()]),
    ]
    blocks.append(bullets(results.data_lines(run) + results.mark_lines(run)))
    if apart := results.apart(run):
        blocks += ["## Where the page only agrees with itself", bullets(claim["id"] for claim in apart)]
    if unlocks := results.run_unlocks(run):
        blocks += ["## What to supply next", *(_step(number, step) for number, step in enumerate(unlocks, 1))]
    for analysis in run["analyses"]:
        blocks += [f"## {text(analysis['title'])}", text(analysis["summary"])]
        blocks.append(f"[Executed notebook]({analysis['notebook']})")
        blocks += [block for claim in run["claims"] if claim["analysis"] == analysis["name"] for block in _claim(claim)]
    return document([*blocks, "## Versions", text(run["versions"])])


def _step(number: int, step: Step) -> str:
    first = f"{number}. **{text(step['what'])}**, for {counted(step['claims'], 'claim')}: {text(step['how'])}."
    indent = " " * len(f"{number}. ")
    return f"{first} In {text(step['where'])}.\n\n{indent}`{step['command']}`"


def _finding(claim: Result) -> str:
    about = filter(None, [claim["id"], GAMES[claim["game"]], claim["verdict"], claim["confidence"], mark_text(claim)])
    return f"- {text(results.lead_of(claim)[1])} ({text(', '.join(about))})"


def _claim(claim: Result) -> list[str]:
    origin = "" if claim["origin"] == "real" else f" From {claim['origin']} data."
    levels = f"Published: {claim['published_confidence'] or 'no level'}. Earned: {claim['confidence'] or 'none'}."
    blocks = [
        f"### {text(claim['id'])} ({GAMES[claim['game']]}): {claim['verdict']}",
        text(claim["statement"]),
        f"{text(claim['reason'])} {levels}{origin}",
        claim["erratum"] and f"**Erratum:** {text(claim['erratum'])}",
        claim["marks"] and f"**Marked:** {text(mark_text(claim))}.",
    ]
    if any(figure["found"] is not None for figure in claim["figures"]):
        rows = [(f["name"], f["printed"], f["found"], agreement_of(f)) for f in claim["figures"]]
        blocks.append(table(["Figure", "Published" if claim["page"] else "Expected", "Found", "Agreement"], rows))
    scores = []
    for rule in claim["rules"]:
        scores.append(
            (rule["name"] or "the rule", rule["cases"] - rule["failed"] - rule["unknown"], rule["cases"], None)
        )
        scores += [(f"rival: {r['name']}", r["passed"], r["cases"], r["separating"]) for r in rule["rivals"]]
    if scores:
        blocks.append(table(["Rule and rivals", "Right on", "Cases", "Loses on"], scores))
    for rule in claim["rules"]:
        if failing := rule["counterexamples"]:
            heading = "Counterexamples" if claim["verdict"] == "refuted" else "Failing cases"
            blocks += _first_rows(heading, failing)
    blocks += [block for stored in claim["tables"] for block in _first_rows(stored["title"], stored)]
    remarks = [f"Control {'passed' if passed else 'failed'}: {name}" for name, passed in claim["controls"].items()]
    remarks += [fit_of(fit) for fit in claim["fits"]]
    remarks += [f"Assumed: {assumption}" for assumption in claim["assumed"]]
    remarks += claim["notes"] + [coverage_of(entry) for entry in claim["coverage"][:MAX_ROWS]]
    remarks += [f"Source: {source}" for source in [source_of(claim)] if source]
    return [*blocks, bullets(remarks), *(f"![{text(plot['caption'])}]({plot['file']})" for plot in claim["plots"])]


def _first_rows(title: str, stored: dict[str, Any]) -> list[str]:
    extent = f" (the first {MAX_ROWS} of {stored['total']:,} rows)" if stored["total"] > MAX_ROWS else ""
    return [f"{text(title)}{extent}:", table(stored["columns"], stored["rows"][:MAX_ROWS])]
