"""Which rows of a claim's tables differ between two runs."""

import json
from collections import Counter
from typing import Any

from workbench.claims.plain import brief, counted

Table = dict[str, Any]


def table_changes(old: list[Table], new: list[Table]) -> tuple[list[str], list[str]]:
    """A line for each table that both have and that differs, and a line for each row that does."""
    tables, rows = [], []
    for name in dict.fromkeys(table["name"] for table in old):
        sides = [[table for table in side if table["name"] == name] for side in (old, new)]
        if not sides[1]:
            continue
        before, after = (list({column: None for table in side for column in table["columns"]}) for side in sides)
        shared = [column for column in before if column in after]
        changes = _row_changes(shared, _rows(sides[0], shared), _rows(sides[1], shared))
        parts = [f"{counted(len(lines), 'row')} {how}" for how, lines in changes.items() if lines]
        parts += [f"column {column} removed" for column in before if column not in shared]
        parts += [f"column {column} added" for column in after if column not in shared]
        if any(table["total"] > len(table["rows"]) for side in sides for table in side):
            totals = [sum(table["total"] for table in side) for side in sides]
            parts += [f"{totals[0]:,} -> {totals[1]:,} rows"] * (totals[0] != totals[1])
            parts += ["of which a run keeps only the first"] * bool(parts)
        tables += [f"table {name}: {', '.join(parts)}"] * bool(parts)
        rows += [f"{name}, {line}" for lines in changes.values() for line in lines]
    return tables, rows


def _rows(tables: list[Table], columns: list[str]) -> Counter[str]:
    rows = (dict(zip(table["columns"], row, strict=True)) for table in tables for row in table["rows"])
    return Counter(json.dumps([row.get(column) for column in columns]) for row in rows)


def _row_changes(columns: list[str], old: Counter[str], new: Counter[str]) -> dict[str, list[str]]:
    """A row is known by the fewest leading columns that tell all rows apart."""
    if old == new:
        return {}
    whole = [list(map(json.loads, side.elements())) for side in (old, new)]
    unique = (
        length
        for length in range(1, len(columns))
        if all(len({json.dumps(row[:length]) for row in rows}) == len(rows) for rows in whole)
    )
    length = next(unique, len(columns))
    gone, come = (list(map(json.loads, side.elements())) for side in (old - new, new - old))
    partners, changed, removed = {json.dumps(row[:length]): row for row in come}, [], []
    for row in gone:
        if partner := partners.get(json.dumps(row[:length])):
            cells = [
                f"{name} {brief(a)} -> {brief(b)}" for name, a, b in zip(columns, row, partner, strict=True) if a != b
            ]
            changed += [f"{_named(columns[:length], row)}: {'; '.join(cells)}"] * bool(cells)
        else:
            removed.append(f"removed: {_named(columns, row)}")
    paired = {json.dumps(row[:length]) for row in gone}
    added = [f"added: {_named(columns, row)}" for row in come if json.dumps(row[:length]) not in paired]
    return {"changed": changed, "removed": removed, "added": added}


def _named(columns: list[str], row: list[Any]) -> str:
    return ", ".join(f"{name} {brief(value)}" for name, value in zip(columns, row, strict=False))
