"""What a `claims.toml` declares: statements, published levels and published figures."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.needs import NEEDS
from workbench.errors import UsageError

LEVELS = ("Proven", "Observed", "Sourced", "Inferred", "Unknown")  # strongest first
PAGES = {
    "rendered-frame": "The rendered frame",
    "graphics-parameters": "Graphics parameters and environment selection",
    "exposure": "Exposure, tone curve and colour grading",
}
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_TABLES = ("figures", "captured", "stated", "printed", "population")
_TYPES: dict[str, type] = {
    **dict.fromkeys(("statement", "page", "section", "published", "checkable"), str),
    **dict.fromkeys(("games", "needs"), list),
    **dict.fromkeys(("belongs", *_TABLES, *GAMES), dict),
}


@dataclass(frozen=True)
class Declared:
    """One claim about one game. Decimal numbers keep the digits that were printed."""

    analysis: str
    name: str
    game: str
    statement: str
    page: str = ""
    section: str = ""
    belongs: dict[str, str] = field(default_factory=dict)  # for a claim of ours: its page, section, and what it answers
    published: str | None = None
    checkable: str = "yes"
    needs: tuple[str, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    captured: dict[str, Any] = field(default_factory=dict)  # figures of one capture, which set no verdict
    population: dict[str, int] = field(default_factory=dict)  # how many files of a kind it was measured on
    stated: dict[str, Any] = field(default_factory=dict)
    printed: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.analysis}.{self.name}"

    @property
    def all_figures(self) -> dict[str, Any]:
        return self.figures | self.captured

    def figure(self, name: str) -> tuple[Any, float | None]:
        """A published figure and its tolerance, if one is given. A figure that is not published is None."""
        entry = self.all_figures.get(name)
        if isinstance(entry, dict) and entry.keys() == {"value", "tolerance"}:
            return entry["value"], float(entry["tolerance"])
        return entry, None


def declare(analysis: str, claims: dict[str, Any]) -> list[Declared]:
    """Check the `[claims]` table of a `claims.toml` and give one entry per claim and game."""
    declared: list[Declared] = []
    for name, entry in claims.items():
        try:
            for claim in _declare(analysis, name, entry):
                _check_home(claim, claims)
                declared.append(claim)
        except UsageError as error:
            raise UsageError(f"claim {name!r}: {error}") from None
    return declared


def check_table(entry: Any, types: Mapping[str, type]) -> None:
    """Refuse a misspelt key or a value of the wrong type in a TOML table."""
    words = {str: "text in quotes", list: "a list in brackets", dict: "a table", int: "a whole number"}
    if not isinstance(entry, dict):
        raise UsageError(f"expected a table, found {entry!r}")
    for key, value in entry.items():
        choose("key", key, types)
        if not isinstance(value, types[key]):
            raise UsageError(f"{key} must be {words[types[key]]}, not {value!r}")


def choose(what: str, value: Any, choices: Collection[str]) -> str:
    """The value, if it is one of the choices. The error suggests the nearest."""
    if isinstance(value, str) and value in choices:
        return value
    nearest = difflib.get_close_matches(str(value).lower(), choices, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices) or 'nothing'}"
    raise UsageError(f"unknown {what} {value!r}: {hint}")


def _declare(analysis: str, name: str, entry: Any) -> Iterable[Declared]:
    check_table(entry, _TYPES)
    if not NAME.fullmatch(name):
        raise UsageError("a name is lower-case letters, digits and hyphens")
    games = [choose("game", game, GAMES) for game in entry.get("games", ())]
    if not games or not entry.get("statement"):
        raise UsageError('it needs a statement and games, such as games = ["elden-ring"]')
    for game in GAMES.keys() & entry.keys():
        choose("game table", game, games)
    for game in dict.fromkeys(games):
        own = entry.get(game, {})
        check_table(own, {key: kind for key, kind in _TYPES.items() if key not in ("games", *GAMES)})
        merged = {key: value for key, value in (entry | own).items() if key not in ("games", *GAMES)}
        for key in _TABLES:
            merged[key] = entry.get(key, {}) | own.get(key, {})
        merged["needs"] = tuple(choose("need", need, NEEDS) for need in merged.get("needs", ()))
        choose("checkable value", merged.get("checkable", "yes"), ("yes", "no", "model"))
        if "published" in merged:
            choose("published level", merged["published"], LEVELS)
        for figure, value in (merged["figures"] | merged["captured"]).items():
            _check_figure(figure, value)
        check_table(merged["population"], dict.fromkeys(NEEDS, int))
        yield Declared(analysis, name, game, **merged)


def _check_home(claim: Declared, claims: dict[str, Any]) -> None:
    check_table(claim.belongs, dict.fromkeys(("page", "section", "answers"), str))
    if claim.belongs and (claim.page or "page" not in claim.belongs):
        raise UsageError("belongs is for a claim with no page of its own, and names the page that it would go on")
    if "answers" in claim.belongs:
        choose("claim to answer", claim.belongs["answers"], [name for name in claims if name != claim.name])


def _check_figure(name: str, value: Any) -> None:
    if isinstance(value, Decimal) and not value.is_finite():
        raise UsageError(f"figure {name!r} must be a finite number")
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d+[.,]\d+\s*", value):
        raise UsageError(f"figure {name!r} is the text {value!r}: write a number, with a decimal point and no quotes")
    if isinstance(value, dict) and not isinstance(value.get("tolerance", 0), int | Decimal):
        raise UsageError(f"the tolerance of figure {name!r} must be a number")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_figure(name, item)
