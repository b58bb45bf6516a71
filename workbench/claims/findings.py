"""What one check found, before it is judged."""

from dataclasses import dataclass, field
from typing import Any

from workbench.claims.coverage import Extent


@dataclass(frozen=True)
class Rival:
    name: str
    cases: int
    passed: int
    separating: int  # cases that the rule gets right and the rival gets wrong


@dataclass(frozen=True)
class Rule:
    name: str
    cases: int
    failed: int = 0
    unknown: int = 0
    case_by_case: bool = False  # no missing file could mend a failure
    absence: bool = False  # a missing file could spoil a pass
    extent: Extent = "complete"  # of what the check had read when the rule was scored
    finding: str = ""  # what a failure means, in plain words
    rivals: tuple[Rival, ...] = ()
    counterexamples: dict[str, Any] | None = None


@dataclass(frozen=True)
class Figure:
    found: Any
    extent: Extent = "complete"
    erratum: str = ""  # why another value than the page's leaves its point standing


@dataclass
class Findings:
    rules: list[Rule] = field(default_factory=list)
    controls: dict[str, bool] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    fits: list[dict[str, Any]] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    errata: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)
    plots: list[dict[str, str]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    used_printed: bool = False
    missing: dict[str, str] = field(default_factory=dict)  # reasons, by kind of input
    error: str = ""
