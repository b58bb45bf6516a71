"""A table of a record's fields as the wiki's `layout` blocks, which are YAML."""

import json
import re
from itertools import groupby
from typing import Any

from workbench.claims.plain import sentences, shown
from workbench.reports.tables import Row, Table

STANDS = "that stands: this check found no counterexample."
_COLUMNS = ("offset", "size", "type", "name")
_WHOLE = re.compile(r"0x[0-9A-Fa-f]{1,8}|0|[1-9][0-9]{0,9}")
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")  # to a reader of YAML


def is_layout(table: Table) -> bool:
    """Whether it has a layout's columns, with a whole number for each offset and size."""
    if not set(_COLUMNS) <= set(table.columns) or table.left_out:
        return False
    fields = [_cells(table, row) for row in table.rows]
    return all(_WHOLE.fullmatch(shown(field[key])) for field in fields for key in ("offset", "size"))


def layout_blocks(table: Table) -> list[str]:
    """One block for each result, since the games' records may differ."""
    blocks = []
    for _, rows in groupby(table.rows, lambda row: (row.claim, row.game)):
        blocks += _block(table, list(rows))
    return blocks


def _block(table: Table, rows: list[Row]) -> list[str]:
    result = rows[0]
    fields = sorted((_field(_cells(table, row), result) for row in rows), key=lambda field: field["at"])
    notes = [
        result.wiki.scope and f"checked on {result.wiki.scope}",
        not result.wiki.level and f"no level was earned: the verdict is {result.verdict}",
        any(field["level"] == "sourced" for field in fields) and "sourced names are the community's",
        result.marks and f"Marked: {result.marks}",
    ]
    lines = [
        f"title: {_yaml(table.title)}",
        f"size: {max(field['at'] + field['size'] for field in fields)}",
        f"games: [{result.game}]",
        *([f"note: {_yaml(sentences(*notes))}"] if any(notes) else []),
        "fields:",
        *("  - {" + ", ".join(f"{key}: {_yaml(value)}" for key, value in field.items()) + "}" for field in fields),
    ]
    # Every field must have a level, and we write none that was not earned.
    keep = f"Where the page has {result.wiki.stands}, {STANDS}"
    return [keep * bool(result.wiki.stands), "\n".join(["```layout", *lines, "```"])]


def _field(cells: dict[str, Any], result: Row) -> dict[str, Any]:
    """A level is about a field's meaning, so the check's own goes only to the fields that it tested."""
    levels = {"checked": result.wiki.level, "definition": result.wiki.level and "Sourced"}
    return {
        "at": int(shown(cells["offset"]), 0),
        "size": int(shown(cells["size"]), 0),
        "type": shown(cells["type"]),
        "name": shown(cells["name"]),
        "level": (levels.get(shown(cells.get("evidence", "checked"))) or "Unknown").lower(),
    }


def _cells(table: Table, row: Row) -> dict[str, Any]:
    return dict(zip(table.columns, row.cells, strict=True))


def _yaml(value: int | str) -> str:
    is_word = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", str(value)) and str(value).lower() not in _NOT_TEXT
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)
