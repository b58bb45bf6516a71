"""Documentation tables from stored results. Each row carries the confidence and scope of the claim behind it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.declared import choose
from workbench.claims.judge import VERDICTS, Result
from workbench.claims.marks import is_marked, mark_text
from workbench.claims.plain import counted, first_few
from workbench.errors import UsageError
from workbench.reports.pages import agreement_of
from workbench.reports.results import Run
from workbench.reports.stored import is_member
from workbench.reports.wiki import Standing, standing_of

FILTERS = ("verdict", "game", "analysis", "id")


@dataclass(frozen=True)
class Row:
    cells: Sequence[Any]
    game: str
    verdict: str
    confidence: str | None
    scope: str
    synthetic: bool
    claim: str
    wiki: Standing
    marks: str = ""
    as_worded: bool = True  # false where what was found is not quite the statement


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    left_out: int = 0  # rows beyond what a run stores
    statement_column: int | None = None  # where the wiki's badge goes, if not in a column of its own
    data: str = ""  # the name of the run's data set


def table_names(run: Run) -> list[str]:
    own = {_name(claim, table) for claim in run["claims"] for table in claim["tables"]}
    return ["claims", "figures", *sorted(own)]


def build_table(run: Run, name: str, filters: Mapping[str, str] | None = None) -> Table:
    """`filters` keeps the claims whose verdict, game, analysis or id is one of a comma-separated list."""
    return replace(_build(run, _full_name(run, name), filters), data=run["data"]["name"])


def _build(run: Run, name: str, filters: Mapping[str, str] | None) -> Table:
    claims = run["claims"]
    for key, wanted in (filters or {}).items():
        known = {"verdict": VERDICTS, "game": GAMES}.get(choose("filter", key, FILTERS))
        values = [choose(key, value, known or sorted({c[key] for c in run["claims"]})) for value in wanted.split(",")]
        claims = [claim for claim in claims if claim[key] in values]
    if name == "claims":
        rows = _rows(run, claims, lambda c: [(c["id"], c["statement"], c["published_confidence"], _found(c))])
        return Table(name, "Claims", ["Claim", "Statement", "Published", "Found"], rows, statement_column=1)
    if name == "figures":
        return Table(
            name, "Figures", ["Claim", "Figure", "Published", "Found", "Agreement"], _rows(run, claims, _figures)
        )
    return _data_table(run, claims, name)


def scope_of(run: Run, claim: Result) -> str:
    """What a result was measured on, in a few words."""
    if claim["origin"] == "synthetic":
        return "synthetic data"
    inputs = run["input_sets"][claim["inputs"]]
    frames = {name.partition("/")[0] for name in inputs if name.startswith("frame:")}
    files = [name for name in inputs if not name.startswith("frame:")]
    populations = claim["coverage"] if len(set(map(_population, claim["coverage"]))) <= 2 or not files else []
    parts = list(dict.fromkeys(map(_population, populations)))
    if others := [name for name in files if not any(is_member(name, entry) for entry in populations)]:
        stems = [name.rpartition("/")[2].partition(".")[0] for name in others]
        parts.append(first_few(stems) if len(stems) <= 3 else counted(len(stems), "other file" if parts else "file"))
    parts += [counted(len(frames), "frame")] if frames else []
    parts += ["printed values"] if "printed" in claim["basis"] else []
    version = run["data"]["games"].get(claim["game"], {}).get("build", {}).get("game_version")
    return ", ".join([*parts, f"build {version}"] if version and files and not is_marked(claim, "data") else parts)


def _full_name(run: Run, name: str) -> str:
    """A table's own name will do without its analysis's, if only one has it."""
    names = table_names(run)
    endings = [known for known in names if known.partition(".")[2] == name]
    if name not in names and len(endings) > 1:
        raise UsageError(f"several analyses have a table {name!r}: choose from {', '.join(endings)}")
    return endings[0] if name not in names and endings else choose("table", name, names)


def _population(entry: dict[str, Any]) -> str:
    what = entry["what"].removeprefix("Elden Ring ").removeprefix("Sekiro ")
    if not entry["read"]:
        return f"the names of {entry['found']:,} {what}"
    return f"{entry['read']:,}{f' of {listed:,}' if (listed := entry['listed']) else ''} {what}"


def _figures(claim: Result) -> list[tuple[Any, ...]]:
    """A number that no page has is never put in the Published column."""
    rows = []
    for figure in claim["figures"]:
        printed, agreement = figure["printed"], agreement_of(figure)
        if printed and is_marked(claim, "ours"):
            printed, agreement = "", f"we expected {printed}; {agreement}".rstrip("; ")
        rows.append((claim["id"], figure["name"], printed, figure["found"], agreement))
    return [row for row in rows if row[3] is not None]


def _found(claim: Result) -> str:
    return claim["reason"] + (f" Erratum: {claim['erratum']}" if claim["erratum"] else "")


def _data_table(run: Run, claims: list[Result], name: str) -> Table:
    """Both games' rows of one name go in one table."""

    def stored(claim: Result) -> list[dict[str, Any]]:
        return [table for table in claim["tables"] if _name(claim, table) == name]

    def cells(claim: Result) -> list[list[Any]]:
        records = [dict(zip(_keys(t), row, strict=True)) for t in stored(claim) for row in t["rows"]]
        return [[record.get(column) for column in columns] for record in records]

    chosen = [table for claim in claims for table in stored(claim)]
    parts = chosen or [table for claim in run["claims"] for table in stored(claim)]
    columns = list(dict.fromkeys(column for table in parts for column in _keys(table)))
    left_out = sum(table["total"] - len(table["rows"]) for table in chosen)
    return Table(name, parts[0]["title"], [label for label, _ in columns], _rows(run, claims, cells), left_out)


def _keys(table: dict[str, Any]) -> list[tuple[str, int]]:
    """Two columns may share a label."""
    return [(label, table["columns"][:position].count(label)) for position, label in enumerate(table["columns"])]


def _rows(run: Run, claims: list[Result], cells: Callable[[Result], Iterable[Sequence[Any]]]) -> list[Row]:
    rows = []
    for claim in claims:
        if own := list(cells(claim)):
            about = Row(
                cells=(),
                game=claim["game"],
                verdict=claim["verdict"],
                confidence=claim["confidence"],
                scope=scope_of(run, claim),
                synthetic=claim["origin"] == "synthetic",
                claim=claim["id"],
                wiki=standing_of(run, claim),
                marks=mark_text(claim),
                as_worded=claim["verdict"] == "holds" and not claim["erratum"],
            )
            rows += [replace(about, cells=row) for row in own]
    return rows


def _name(claim: Result, table: dict[str, Any]) -> str:
    return f"{claim['analysis']}.{table['name']}"
