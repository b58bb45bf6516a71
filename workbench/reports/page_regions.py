"""Refreshes the marked regions of a user's Markdown page, and leaves every other byte as it is."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from workbench.claims.declared import choose
from workbench.errors import UsageError
from workbench.reports.results import Run
from workbench.reports.table_formats import FORMATS, is_note
from workbench.reports.tables import Table, build_table
from workbench.reports.wiki_layouts import is_layout

_MENTION = re.compile(r"<!--\s*(/?)\s*souls-workbench(?![\w-]\w)", re.IGNORECASE)
_MARKER = re.compile(rf"\ufeff?([ \t]*){_MENTION.pattern}:?((?:(?!-->).)*)-->\s*", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Region(NamedTuple):
    """The lines of its two markers, counted from 0."""

    opening: int
    closing: int
    indent: str
    words: list[str]
    layout: int | None = None  # the line of a `layout` block in it
    in_layouts: frozenset[int] = frozenset()  # the lines of all such blocks


def refreshed(page: str, run: Run, default_format: str = "markdown") -> str:
    """A region runs from `<!-- souls-workbench: TABLE [key=value ...] -->` to `<!-- /souls-workbench -->`."""
    lines = _LINE.findall(page)
    regions = list(_regions(lines))
    if not regions:
        raise UsageError("it has no region: add <!-- souls-workbench: claims --> and <!-- /souls-workbench -->")
    for region in reversed(regions):
        try:
            table, style = _table(region.words, run, default_format)
        except UsageError as error:
            raise _at(region.opening, str(error)) from None
        if region.layout is not None and not is_layout(table):
            raise _no_table(region.layout, region)
        _refuse_prose(lines, region)
        opening, text = lines[region.opening], textwrap.indent(FORMATS[style][1](table), region.indent)
        lines[region.opening + 1 : region.closing] = [
            f"\n{text}\n".replace("\n", opening[len(opening.rstrip("\r\n")) :])
        ]
    return "".join(lines)


def _regions(lines: list[str]) -> Iterator[Region]:
    """Refuses whatever could be read in two ways, since a wrong reading would delete the user's text."""
    opened: Region | None = None
    for block in MarkdownIt("commonmark").parse("".join(lines).removeprefix("\ufeff")):
        if not block.map:
            continue
        at = block.map[0]
        if block.type == "html_block" and block.map[1] == at + 1 and (marker := _MARKER.fullmatch(lines[at])):
            indent, closes, words = marker.groups()
            if bool(closes) != bool(opened):
                raise _at(at, "the region above is not closed" if opened else "no region is open")
            if opened:
                yield opened._replace(closing=at)
            opened = None if opened else Region(at, at, indent, words.split())
        elif _holds_marker(block) or (opened and _MENTION.search(block.content)):
            line = next((line for line in range(*block.map) if _MENTION.search(lines[line])), at)
            if opened and block.type in ("fence", "code_block"):
                raise _at(opened.opening, f"the region is not closed: the marker on line {line + 1} is in a code block")
            raise _at(line, "a marker needs a line of its own, outside any quotation or HTML")
        elif opened and block.type == "fence" and block.info == "layout":
            opened = opened._replace(layout=at, in_layouts=opened.in_layouts.union(range(*block.map)))
        elif opened and block.type not in ("paragraph_open", "inline"):
            raise _no_table(at, opened)
    if opened:
        raise _at(opened.opening, "the region is never closed with <!-- /souls-workbench -->")


def _refuse_prose(lines: list[str], region: Region) -> None:
    """Whatever this command would not have written is the user's, as when the markers of two regions are spoilt."""
    if sum(bool(line.strip()) for line in lines[region.opening + 1 : region.closing]) == 1:
        return  # a placeholder, such as "table goes here"
    has_table = has_ended = False
    for at in sorted(set(range(region.opening + 1, region.closing)) - region.in_layouts):
        text = lines[at].strip()
        is_row = text.startswith("|")
        if (has_ended or region.in_layouts) if is_row else (text and not is_note(text)):
            raise _at(at, f"refreshing the region of line {region.opening + 1} would delete this: move it out")
        has_ended, has_table = has_table and not is_row, has_table or is_row


def _holds_marker(block: Token) -> bool:
    """A marker in code is an example."""
    parts = [block] if block.type == "html_block" else block.children or []
    return any(part.type != "code_inline" and _MENTION.search(part.content) for part in parts)


def _at(line: int, fault: str) -> UsageError:
    return UsageError(f"line {line + 1}: {fault}")


def _no_table(line: int, region: Region) -> UsageError:
    return _at(line, f"this is no table, yet lies in the region of line {region.opening + 1}: close that one above it")


def _table(words: list[str], run: Run, default_format: str) -> tuple[Table, str]:
    name, *settings = words or [""]
    filters = dict(setting.partition("=")[::2] for setting in settings)
    style = choose("format", filters.pop("format", default_format), ("markdown", "wiki"))
    return build_table(run, name, filters), style
