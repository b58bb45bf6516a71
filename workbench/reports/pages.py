"""Renders the HTML templates. Everything put into them is escaped."""

import functools
import re
from typing import Any

import jinja2

from workbench.base.games import GAMES
from workbench.claims.declared import PAGES
from workbench.claims.judge import VERDICTS, Result
from workbench.claims.marks import mark_text
from workbench.claims.plain import counted, shown

WIKI = "https://github.com/Kalmarv/engine-wiki/blob/HEAD/src/content/docs/engines/fromsoft/lighting"
WIKI_FILES = {"rendered-frame": "frame.md", "graphics-parameters": "gparam.md", "exposure": "tone-mapping.md"}
CARD = "souls-workbench"  # in a notebook output's metadata: the claim whose card it is


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render({"synthetic": False} | values)


def source_of(result: Result) -> str:
    """The page and section that a claim comes from."""
    page = PAGES.get(result["page"], result["page"])
    return ", ".join(filter(None, [page, result["section"] and f"“{result['section']}”"]))


def address_of(page: str, section: str = "") -> str:
    """Where a published page, or one section of it, can be read; "" for any other page."""
    anchor = re.sub(r"[^\w\- ]", "", section.lower()).replace(" ", "-")
    return f"{WIKI}/{WIKI_FILES[page]}{'#' * bool(anchor)}{anchor}" if page in WIKI_FILES else ""


def agreement_of(figure: dict[str, Any]) -> str:
    why_not = figure["not_compared"]
    return {True: "agrees", False: "differs"}.get(figure["agrees"]) or f"not compared: {why_not}" * bool(why_not)


def fit_of(fit: dict[str, Any]) -> str:
    interval = f" (interval {shown(fit['interval'])})" if fit["interval"] else ""
    return f"Fitted {fit['name']}: {shown(fit['value'])}{interval}"


def coverage_of(entry: dict[str, Any]) -> str:
    listed = (
        f" of {entry['listed']:,} by the {entry['authority']}" if entry["authority"] else "; nothing lists them all"
    )
    scope = f" ({entry['scope']})" if entry["scope"] else ""
    read = f", {entry['read']:,} read" if entry["read"] != entry["found"] else ""
    return f"{entry['what']}: {entry['found']:,}{listed}{read}{scope}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("workbench.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(shown=shown, source=source_of, coverage=coverage_of, fit=fit_of, counted=counted)
    environment.filters.update(agreement=agreement_of, marks=mark_text, address=address_of)
    environment.globals.update(GAMES=GAMES, PAGES=PAGES, VERDICTS=VERDICTS)
    return environment
