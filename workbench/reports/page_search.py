"""Finds the passage that a claim is about, from the figures, identifiers and words of our own statement of it."""

import functools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from workbench.reports.page_passages import Page, Passage

# A wrong line is worse than none, so the best passage must match well, and clearly better than any on another line.
MIN_SHARE = 0.3  # of the weight of the statement's terms
MIN_SHARE_WITH_FIGURE = 0.15  # where a passage has a telling figure or offset that it must have
MIN_LEAD = 1.4
MIN_SHARE_QUOTED = 0.85

_TOKEN = re.compile(r"0x[0-9A-Fa-f]+\b|\d+:\d+|(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?(?![\w]|\.\d)|\w+(?:\.\d+)*")
_NUMBER = re.compile(r"-?[\d,]+(\.\d+)?")
_NUMBER_WORDS = "none one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_BEFORE_OFFSET = ("at", "offset", "byte")
_FILLERS = frozenset(
    """a all also an and any are as at be both but by each elden every for from has have in into is it its no not of on
    only or page ring s sekiro so than that the their them then there these they this those to was were what when where
    which whose with""".split()  # noqa: SIM905
)


class Match(NamedTuple):
    passage: Passage
    line: int


@functools.lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """Numbers by value, offsets as `@64`, identifiers, words without their endings, and neighbouring pairs of them."""
    tokens = _TOKEN.findall(text.replace("\N{MINUS SIGN}", "-"))
    single = [_term(token) for token in tokens]
    offsets = [f"@{token}" for word, token in pairwise(tokens) if word in _BEFORE_OFFSET and token.isdecimal()]
    pairs = [f"{first} {second}" for first, second in pairwise(filter(None, single))]
    return frozenset(filter(None, [*single, *offsets, *pairs]))


def numbers(text: str) -> set[str]:
    return {term for term in terms(text) if _NUMBER.fullmatch(term)}


def offsets(text: str) -> set[str]:
    return {term for term in terms(text) if re.fullmatch(r"@\d+", term)}


def is_telling(figure: str) -> bool:
    return len(figure) > 2


def quotes(paragraph: str, text: str) -> bool:
    """Whether a paragraph has nearly the very words of a text."""
    return len(terms(text) & terms(paragraph)) > MIN_SHARE_QUOTED * len(terms(text))


def restates(paragraph: str, news: str, known: str) -> bool:
    """Whether it has half the words of some news, and all its figures and names, of which two were not `known`."""
    words, there = {term for term in terms(news) if term.isalpha()}, terms(paragraph)
    facts = {term for term in terms(news) - words if " " not in term}
    return len(facts - terms(known)) > 1 and facts <= there and 2 * len(words & there) >= len(words)


def sole(matches: Iterable[Match]) -> Match | None:
    """The first match, unless another is on a different line."""
    matches = list(matches)
    return matches[0] if len({match.line for match in matches}) == 1 else None


class Finder:
    """A term weighs more the fewer of the page's passages have it."""

    def __init__(self, page: Page) -> None:
        passages = [passage for section in page.sections for passage in section.passages if passage.kind != "layout"]
        self._uses = Counter(term for passage in passages for term in terms(passage.text))
        self._passages = len(passages)

    def matches(self, among: Iterable[Passage], about: str, needed: Collection[str] = ()) -> list[Match]:
        """The best passage and those that come close to it, or none. Each has one of any `needed` terms on its line."""
        wanted = terms(about).union(needed)
        among = [passage for passage in among if not needed or terms(passage.text).intersection(needed)]
        scored = sorted(((self._weight(wanted & self._terms(p)), p) for p in among), key=lambda pair: -pair[0])
        if not scored:
            return []
        top, best = scored[0]
        telling = any(map(is_telling, terms(best.text).intersection(needed)))
        whole = self._weight(term for term in wanted if " " not in term)
        besides = top - self._weight(numbers(best.text).intersection(needed))  # it may be there in another sense
        if besides < (MIN_SHARE_WITH_FIGURE if telling else MIN_SHARE) * whole:
            return []
        return [Match(p, self._line(p, wanted, needed)) for score, p in scored if score * MIN_LEAD > top]

    def _terms(self, passage: Passage) -> frozenset[str]:
        return terms(passage.text) | terms(passage.context if passage.kind == "field" else "")

    def _line(self, passage: Passage, wanted: frozenset[str], needed: Collection[str]) -> int:
        def merit(line: int) -> tuple[bool, float]:
            own = terms(passage.lines[line])
            return bool(own.intersection(needed)), self._weight(own & wanted)

        return max(passage.lines, key=merit)

    def _weight(self, some: Iterable[str]) -> float:
        """A figure or an identifier counts double, since our statements share those with the page and few words."""
        return math.fsum(
            math.log(2 + self._passages / max(self._uses[term], 1)) * (1 if term.replace(" ", "").isalpha() else 2)
            for term in some
        )


def _term(token: str) -> str:
    word = token.lower()
    if re.fullmatch(r"0x[0-9a-f]{1,8}", word):
        return f"@{int(word, 16)}"
    if _NUMBER.fullmatch(word) and not re.fullmatch("00+", word):  # 00 is a name
        return f"{Decimal(word.replace(',', '')).normalize():f}"
    if word in _NUMBER_WORDS:
        return str(_NUMBER_WORDS.index(word))
    if not word.isalpha() or token[1:] != word[1:]:
        return f"`{word}`"
    return "" if word in _FILLERS else re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)
