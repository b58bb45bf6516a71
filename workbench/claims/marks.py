"""The marks on a result: what a reader must know of it besides its verdict and level. Every output shows them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared
from workbench.claims.plain import first_few

OURS = "our own claim, not a published one"
Mark = dict[str, str]  # its `kind` and its `text`


@dataclass(frozen=True)
class Setting:
    """How an analysis is being run."""

    data: str | None = None  # the data set that the command was given; None with no command
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those that differ from the notebook's
    edited: bool = False
    packaged: bool = True


def marks_of(claim: Declared, evidence: Evidence, setting: Setting, *, page_only: bool) -> list[Mark]:
    sets = evidence.data_sets
    others = sets - {setting.data} if setting.data or len(sets) > 1 else set()
    named = " and ".join(sorted(f"the data set {name}" if name else "a folder that it opens" for name in others))
    roles = sorted(f"{fact.names} as {fact.role}" for fact in evidence.overrides)
    texts = {
        "page-only": page_only and "the page against itself: no file or frame was read",
        "ours": not claim.page and OURS,
        "mod": evidence.origin == "modded" and ", ".join(["modded files", *evidence.mod_layers]),
        "changed": evidence.changed and f"differs from its manifest: {first_few(evidence.changed)}",
        "data": named and f"read from {named}",
        "role": roles and f"with roles overridden: {first_few(roles)}",
        "parameter": setting.parameters
        and "ran with " + ", ".join(f"{k}={v!r}" for k, v in setting.parameters.items()),
        "edited": "an edited analysis" if setting.edited else not setting.packaged and "the author's own analysis",
    }
    return as_marks(texts)


def as_marks(texts: Mapping[str, Any]) -> list[Mark]:
    """A mark for each kind that has a text."""
    return [{"kind": kind, "text": text} for kind, text in texts.items() if isinstance(text, str) and text]


def mark_text(result: Mapping[str, Any]) -> str:
    return "; ".join(mark["text"] for mark in result["marks"])


def is_marked(result: Mapping[str, Any], kind: str) -> bool:
    return any(mark["kind"] == kind for mark in result["marks"])
