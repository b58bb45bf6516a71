"""Puts each edit on its line of the author's page, and tells whether it has been made."""

from dataclasses import replace

from workbench.claims.declared import PAGES
from workbench.claims.plain import shown
from workbench.errors import UsageError
from workbench.reports import wiki
from workbench.reports.edit_list import Edit, moved_figures
from workbench.reports.page_passages import INTRODUCTION, Page, Passage, Section, plain_name
from workbench.reports.page_search import Finder, Match, is_telling, numbers, offsets, quotes, restates, sole, terms
from workbench.reports.pages import WIKI_FILES
from workbench.reports.results import Run, lead_of

Place = tuple[int | None, bool]  # the line, and whether the edit has been made


def placed(run: Run, edits: list[Edit], page: Page) -> list[Edit]:
    """The edits of this page, in the order of its sections."""
    name, finder = _which_page(run, page), Finder(page)
    own = [_placed(edit, page, finder) for edit in edits if edit.page == name]
    return sorted(own, key=lambda edit: min((s.line for s in page.named(edit.section)), default=len(page.lines) + 1))


def _which_page(run: Run, page: Page) -> str:
    """By its title, else by its file's name, else by its headings."""
    sections: dict[str, set[str]] = {name: set() for name in PAGES}
    for home in (home for claim in run["claims"] for home in (claim, claim["belongs"]) if home.get("page")):
        sections.setdefault(home["page"], set()).add(home.get("section") or INTRODUCTION)
    titled = [name for name in sections if plain_name(page.title) == plain_name(PAGES.get(name, name))]
    named = [name for name in sections if page.file.stem.lower() in (name, WIKI_FILES.get(name, name)[:-3])]
    headed = [name for name, own in sections.items() if sum(bool(page.named(s)) for s in own - {INTRODUCTION}) > 1]
    if len(names := titled or named or headed) != 1:
        files = ", ".join(WIKI_FILES.get(name, f"{name}.md") for name in sections)
        raise UsageError(f"{page.file}: its title and headings do not tell which page it is: name it one of {files}")
    return names[0]


def _placed(edit: Edit, page: Page, finder: Finder) -> Edit:
    edit, sections, game = replace(edit, file=str(page.file)), page.named(edit.section), edit.claim["game"]
    if not sections:
        return replace(edit, not_found=f"the page has no section “{edit.section}”")
    passages = [p for section in sections for p in section.passages if _levels(p, game) or not p.badges]
    if edit.kind == "finding":
        line, made = _heading(sections, game), _is_quoted(passages, edit.claim["statement"])
    else:
        line, made = {"answer": _question, "promotion": _badge}.get(edit.kind, _statement)(edit, passages, finder)
    if made:
        edit = replace(edit, status="made")
    if line is None:
        where = " or ".join(str(section.line) for section in sections)
        return replace(edit, not_found=f"no line of the section at line {where} is clearly the one")
    return replace(edit, line=line, text=page.lines[line - 1].strip())


def _heading(sections: list[Section], game: str) -> int | None:
    """Of two sections of one name, the game's own has more of its badges."""
    counts = [sum(game in badge.games for p in section.passages for badge in p.badges) for section in sections]
    return sections[counts.index(max(counts))].line if counts.count(max(counts)) == 1 else None


def _statement(edit: Edit, passages: list[Passage], finder: Finder) -> Place:
    claim, passages = edit.claim, [passage for passage in passages if passage.kind != "layout"]
    if claim["verdict"] != "refuted" and (place := _figure(edit, passages, finder)):
        return place
    news = claim["erratum"] if edit.kind == "erratum" else lead_of(claim)[1]
    made = any(quotes(text, news) or restates(text, news, claim["statement"]) for text in _paragraphs(passages))
    return _line(finder.matches(passages, claim["statement"])), made


def _figure(edit: Edit, passages: list[Passage], finder: Finder) -> Place | None:
    """Where figures that moved stand, as published or as found. None if the page does not print them."""
    moved = moved_figures(edit.claim)
    pairs = [(numbers(shown(figure["printed"])), numbers(shown(figure["found"]))) for figure in moved]
    old = {number for printed, found in pairs for number in printed - found}
    new = {number for printed, found in pairs for number in found - printed}
    about = " ".join([edit.claim["statement"], *(figure["name"] for figure in moved)])
    old_is_gone = not any(old & terms(passage.text) for passage in passages)
    # A small number turns up in many senses, so only a longer one shows that the page was changed.
    if any(map(is_telling, new)) and (either := sole(finder.matches(passages, about, old | new))):
        there = terms(either.passage.text)
        if new <= there and not old & there:
            return either.line, True
    return None if old_is_gone else (_line(finder.matches(passages, about, old)), False)


def _question(edit: Edit, passages: list[Passage], finder: Finder) -> Place:
    """One question may cover several fields. The offsets that the answer names too say which."""
    statement, game = edit.claim["statement"], edit.claim["game"]
    needed, passages = offsets(statement) & offsets(edit.question), [p for p in passages if p.kind != "layout"]
    settled = [p for p in passages if p.badges and not p.is_open and "Unknown" not in _levels(p, game)]
    about = statement if needed else edit.question
    if found := sole(finder.matches([passage for passage in passages if passage not in settled], about, needed)):
        return found.line, found.passage.kind != "field" and _is_quoted(settled, statement)
    line = _line(finder.matches([passage for passage in settled if needed and passage.kind == "field"], about, needed))
    return line, bool(line) or _is_quoted(settled, statement)


def _badge(edit: Edit, passages: list[Passage], finder: Finder) -> Place:
    """The statement whose badge is to rise. A layout counts as a whole, or by the fields that the claim names."""
    game, level, statement = edit.claim["game"], wiki.level_of(edit.claim), edit.claim["statement"]
    named = [p for p in passages if p.kind == "field" and offsets(p.text) & offsets(statement)]

    def levels(passage: Passage) -> set[str]:
        parts = [field for field in named if passage.kind == "layout" and field.text in passage.text] or [passage]
        return {own for part in parts for own in _levels(part, game)}

    def is_high(passage: Passage) -> bool:
        return any(not wiki.is_above(level, own) for own in levels(passage))

    def waits(passage: Passage) -> bool:
        """A sentence may have the old badge for all games beside a higher one for this game."""
        is_old = edit.claim["published_confidence"] in levels(passage)
        return is_old and not (passage.kind == "prose" and is_high(passage))

    wholes = [passage for passage in passages if passage.kind != "field"]
    matches = finder.matches(wholes, statement)
    if waiting := [match for match in matches if waits(match.passage) or not match.passage.badges]:
        return _line(waiting), False
    there = [match.passage for match in matches] or wholes
    made = any(map(is_high, there)) and not any(map(waits, there))
    return _line(matches), made


def _line(matches: list[Match]) -> int | None:
    return match.line if (match := sole(matches)) else None


def _paragraphs(passages: list[Passage]) -> set[str]:
    return {passage.context or passage.text for passage in passages if passage.kind == "prose"}


def _is_quoted(passages: list[Passage], text: str) -> bool:
    return any(quotes(paragraph, text) for paragraph in _paragraphs(passages))


def _levels(passage: Passage, game: str) -> set[str]:
    return {badge.level for badge in passage.badges if badge.covers(game)}
