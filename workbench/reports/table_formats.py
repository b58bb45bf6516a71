"""A documentation table as Markdown, CSV, HTML or the wiki's markup. In each, text from game files stays text."""

import csv
import io
from collections.abc import Callable
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.plain import counted, shown
from workbench.reports import markdown
from workbench.reports.pages import render
from workbench.reports.results import SYNTHETIC
from workbench.reports.tables import Row, Table
from workbench.reports.wiki_layouts import STANDS, is_layout, layout_blocks

_PARTLY_SYNTHETIC, _LEFT_OUT = "Some rows are from synthetic data.", "The run did not store"


def as_markdown(table: Table) -> str:
    return markdown.document([*_notes(table), markdown.table(*_with_confidence(table))])


def as_wiki(table: Table) -> str:
    """Markdown in which a badge, such as `:observed[one frame]{games="sekiro"}`, follows what it vouches for."""
    if table.rows and is_layout(table):
        return markdown.document([*_notes(table), *layout_blocks(table)])
    at, lines = table.statement_column, []
    for row in table.rows:
        cells = [markdown.text(cell) for cell in (*row.cells, GAMES[row.game], row.verdict)]
        if at is None:
            cells.append(row.wiki.badge or _no_badge(row))
        elif row.as_worded:
            cells[at] = f"{cells[at]} {row.wiki.badge}".rstrip()
        else:
            cells[-3] = f"{cells[-3]} {row.wiki.badge}".rstrip()
        lines.append([*cells, *[markdown.text(row.marks)] * _is_marked(table)])
    columns = [
        *table.columns,
        "Game",
        "Verdict",
        *(["Confidence"] if at is None else []),
        *["Marks"] * _is_marked(table),
    ]
    return markdown.document([*_notes(table), markdown.table(list(map(markdown.text, columns)), lines, escape=str)])


def as_csv(table: Table) -> str:
    columns, rows = _with_confidence(table)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([_inert(cell) for cell in row] for row in (columns, *rows))
    if table.left_out:
        writer.writerow([_notes(table)[-1]])
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads Japanese


def as_html(table: Table) -> str:
    columns, rows = _with_confidence(table)
    values = {"title": table.title, "data": table.data, "notes": _notes(table), "columns": columns, "rows": rows}
    return render("table.html", synthetic=SYNTHETIC in _notes(table), **values)


def html_index(tables: list[Table]) -> str:
    synthetic = all(row.synthetic for table in tables for row in table.rows)
    return render("index.html", synthetic=synthetic, data=tables[0].data, tables=tables)


FORMATS: dict[str, tuple[str, Callable[[Table], str]]] = {
    "markdown": (".md", as_markdown),
    "csv": (".csv", as_csv),
    "html": (".html", as_html),
    "wiki": (".wiki.md", as_wiki),
}


def _with_confidence(table: Table) -> tuple[list[str], list[list[Any]]]:
    columns = [*table.columns, "Game", "Verdict", "Confidence", "Scope", *["Marks"] * _is_marked(table)]
    rows = [[*r.cells, GAMES[r.game], r.verdict, r.confidence or "none", r.scope, r.marks] for r in table.rows]
    return columns, [row[: len(columns)] for row in rows]


def _is_marked(table: Table) -> bool:
    return any(row.marks for row in table.rows)


def is_note(line: str) -> bool:
    """Whether it is one of the lines that can stand above a table in Markdown."""
    return line in (SYNTHETIC, _PARTLY_SYNTHETIC) or line.startswith(_LEFT_OUT) or line.endswith(STANDS)


def _notes(table: Table) -> list[str]:
    synthetic = {row.synthetic for row in table.rows}
    notes = [SYNTHETIC] if synthetic == {True} else [_PARTLY_SYNTHETIC] if True in synthetic else []
    return notes + ([f"{_LEFT_OUT} {counted(table.left_out, 'further row')}."] if table.left_out else [])


def _no_badge(row: Row) -> str:
    level = "as published" if row.wiki.stands else "none"
    return markdown.text(f"{level} ({row.wiki.scope})" if row.wiki.scope else level)


def _inert(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula. A number keeps its minus sign and all its digits."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return repr(value)
    text = shown(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
