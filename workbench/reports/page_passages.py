"""A Markdown page in the wiki's style, cut into the passages that state something: sentences, rows and layouts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from markdown_it import MarkdownIt

from workbench.errors import UsageError

INTRODUCTION = "Introduction"  # what stands above the first section
_BADGE = re.compile(r":(proven|observed|sourced|inferred|unknown)\b(?:\[(?:[^\[\]]|\[[^\]]*\])*\])?(\{[^}]*\})?")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?![\sa-z])|\s*\Z")
_ROW = re.compile(r"\s*(\||:::)")
_ADDRESS = re.compile(r"(?<=\])\([^)\s]*\)|^\s*\d+\.(?=\s)", re.MULTILINE)  # of a link; or an item's number
_FIELD = re.compile(r"\s*-\s")


@dataclass(frozen=True)
class Badge:
    level: str
    games: str = ""  # the text that limits it to some games

    def covers(self, game: str) -> bool:
        return not self.games or game in self.games


@dataclass(frozen=True)
class Passage:
    kind: str  # "prose", "layout", or a layout's "field"
    lines: dict[int, str]  # its share of each line, without badges; lines count from 1
    badges: tuple[Badge, ...] = ()
    context: str = ""  # the paragraph of a sentence, or the title of a field's layout
    is_open: bool = False  # in an `:::open` block

    @property
    def text(self) -> str:
        return " ".join(self.lines.values())


@dataclass
class Section:
    name: str
    line: int
    passages: list[Passage] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    file: Path
    lines: list[str]
    title: str
    sections: list[Section]

    def named(self, name: str) -> list[Section]:
        """Two sections may share a name, as when each game has one."""
        return [section for section in self.sections if plain_name(section.name) == plain_name(name or INTRODUCTION)]


def page_text(file: Path) -> str:
    """With its line ends and byte-order mark as they are."""
    try:
        return file.read_bytes().decode()
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file}: not UTF-8 text: save it again as UTF-8") from None


def plain_name(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _BADGE.sub("", heading).casefold()))


def read_page(file: Path) -> Page:
    text = re.sub(r"\r\n?", "\n", page_text(file).removeprefix("\ufeff"))
    front = found[0] if (found := re.match(r"(?s)---[ \t]*\n.*?\n---[ \t]*\n", text)) else ""
    title = found[1] if (found := re.search(r"(?m)^title:(.*)", front)) else ""
    lines, sections = text.split("\n"), [Section(INTRODUCTION, front.count("\n") + 1)]
    blocks = MarkdownIt("commonmark").parse("\n" * front.count("\n") + text[len(front) :])
    generated = is_open = False
    for opening, block in zip([None, *blocks], blocks, strict=False):
        own = {number + 1: lines[number] for number in range(*block.map)} if block.map else {}
        if block.type == "html_block" and (marker := re.match(r"\s*<!--\s*(/?)\s*souls-workbench", block.content)):
            generated = not marker[1]  # what `tables --page` wrote is not the author's
        elif block.type == "fence" and block.info.strip() == "layout" and not generated:
            sections[-1].passages += _layout(own)
        elif block.type == "inline" and opening and opening.type == "heading_open":
            if opening.tag == "h1" and not title and len(sections) == 1:
                title = block.content
            else:
                sections.append(Section(block.content, min(own)))
        elif block.type == "inline" and not generated:
            for passage in _prose(own):
                is_open = passage.text.startswith(":::open") or (is_open and passage.text != ":::")
                sections[-1].passages.append(replace(passage, is_open=is_open))
    return Page(file, lines, title, sections)


def _prose(lines: dict[int, str]) -> Iterator[Passage]:
    """A table's row is one passage. Other lines are joined, since sentences and badges wrap."""
    run: dict[int, str] = {}
    for number, line in lines.items():
        if _ROW.match(line):
            yield from _sentences(run)
            yield Passage("prose", {number: _BADGE.sub("", line).strip()}, _badges(line))
            run = {}
        else:
            run[number] = line
    yield from _sentences(run)


def _sentences(lines: dict[int, str]) -> Iterator[Passage]:
    text, start = "\n".join(lines.values()), 0
    bare = _ADDRESS.sub(_blank, _BADGE.sub(_blank, text))
    ends = [end.end() for end in _SENTENCE_END.finditer(bare)]
    for index, end in enumerate(ends):
        first = min(lines, default=0) + bare.count("\n", 0, start)
        parts = {number: part for number, part in enumerate(bare[start:end].split("\n"), first) if part.strip()}
        # A sentence with no badge of its own is covered by the next one in its paragraph.
        badges = next(filter(None, (_badges(text[start:later]) for later in ends[index:])), ())
        if parts:
            yield Passage("prose", parts, badges, bare)
        start = end


def _layout(lines: dict[int, str]) -> list[Passage]:
    """Each field, and the block as a whole. A field's size is left out, so that it is not taken for an offset."""
    fields: list[dict[int, str]] = []
    head: dict[int, str] = {}
    for number, line in list(lines.items())[1:-1]:
        fields += [{}] * bool(_FIELD.match(line))
        (fields[-1] if fields else head)[number] = re.sub(r"\bsize: *\d+", "", line) if fields else line
    title, passages = " ".join(line for line in head.values() if line.startswith("title:")), []
    for own in fields:
        levels = re.findall(r"\blevel: *(\w+)", " ".join(own.values()))
        passages.append(Passage("field", own, tuple(Badge(level.capitalize()) for level in levels), title))
    whole = {min(head, default=min(lines)): " ".join([*head.values(), *(passage.text for passage in passages)])}
    return [*passages, Passage("layout", whole, tuple(b for passage in passages for b in passage.badges))]


def _badges(text: str) -> tuple[Badge, ...]:
    return tuple(Badge(level.capitalize(), games) for level, games in _BADGE.findall(text))


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])
