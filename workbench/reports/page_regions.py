"""Refreshes the marked regions of a user's Markdown page, and leaves every other byte as it is."""

import re
import textwrap

from workbench.claims.declared import choose
from workbench.errors import UsageError
from workbench.reports.results import Run
from workbench.reports.table_formats import FORMATS
from workbench.reports.tables import build_table

_MARKER = re.compile(r"\ufeff?[ \t]*<!--\s*(/?)souls-workbench(?![\w-]\w):?((?:(?!-->).)*)-->\s*", re.IGNORECASE)
_FENCE = re.compile(r"\ufeff?[ \t]*(`{3,}(?!.*`)|~{3,})")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def refreshed(page: str, run: Run, default_format: str = "markdown") -> str:
    """A region runs from `<!-- souls-workbench: TABLE [key=value ...] -->` to `<!-- /souls-workbench -->`."""
    kept, fence, opened, regions = [], "", 0, 0
    for number, line in enumerate(_LINE.findall(page), 1):
        marker = None if fence else _MARKER.fullmatch(line)
        if not opened and (found := _FENCE.match(line)):  # a marker in a code block is an example
            closes = fence and found[1].startswith(fence) and not line[found.end() :].strip()
            fence = "" if closes else fence or found[1]
        if marker and bool(marker[1]) != bool(opened):
            raise UsageError(f"line {number}: " + ("the region above is not closed" if opened else "no region is open"))
        if marker and not opened:
            try:
                table = _table(marker[2].split(), run, default_format)
            except UsageError as error:
                raise UsageError(f"line {number}: {error}") from None
            table = textwrap.indent(table, line[: line.index("<")].lstrip("\ufeff"))  # as within a list's item
            kept += [line, f"\n{table}\n".replace("\n", line[len(line.rstrip("\r\n")) :])]
            opened, regions = number, regions + 1
        elif marker or not opened:
            kept.append(line)
            opened = 0
    if opened:
        raise UsageError(f"line {opened}: the region is never closed with <!-- /souls-workbench -->")
    if not regions:
        raise UsageError("it has no region: add <!-- souls-workbench: claims --> and <!-- /souls-workbench -->")
    return "".join(kept)


def _table(words: list[str], run: Run, default_format: str) -> str:
    name, *settings = words or [""]
    filters = dict(setting.partition("=")[::2] for setting in settings)
    style = choose("format", filters.pop("format", default_format), ("markdown", "wiki"))
    return FORMATS[style][1](build_table(run, name, filters))
