"""What one check found, before it is judged."""

from dataclasses import dataclass, field
from typing import Any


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
    case_by_case: bool = False
    rivals: tuple[Rival, ...] = ()
    counterexamples: dict[str, Any] | None = None


@dataclass
class Findings:
    rules: list[Rule] = field(default_factory=list)
    controls: dict[str, bool] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    fits: list[dict[str, Any]] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)
    plots: list[dict[str, str]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    used_printed: bool = False
    missing: dict[str, str] = field(default_factory=dict)  # reasons, by kind of input
    error: str = ""
