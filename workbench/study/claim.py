"""The object that a check writes its findings to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from workbench.claims.coverage import Evidence, Extent
from workbench.claims.declared import NAME, Declared, choose
from workbench.claims.evidence import Facts
from workbench.claims.findings import Figure as Measured
from workbench.claims.findings import Findings
from workbench.claims.needs import NEEDS
from workbench.claims.plain import half_step, plain, plain_table
from workbench.claims.rules import outcomes, score
from workbench.errors import MissingInput, Undecidable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frames
    from workbench.study.datasets import Data


class Claim:
    """Say what was measured. The verdict and the confidence are derived when the `with` block ends."""

    def __init__(self, declared: Declared, data: Data, facts: Facts) -> None:
        self.declared, self._data, self._facts = declared, data, facts
        self.game = data.games[declared.game]
        self.findings = Findings()

    def __repr__(self) -> str:
        return f"<claim {self.declared.id} ({self.declared.game}): {self.declared.statement}>"

    @property
    def frames(self) -> Frames:
        """The frames of this claim's game."""
        return self._data.frames.of(self.declared.game)

    def has(self, need: str) -> bool:
        """Whether there is any input of a kind, for a check that can do without it."""
        return not self._data.lacks(self.declared.game, choose("need", need, NEEDS))

    def stated(self, name: str) -> Any:
        """A value that the statement asserts, from `stated` in claims.toml."""
        return plain(self.declared.stated[choose("stated value", name, self.declared.stated)])

    def printed(self, name: str) -> Any:
        """A measurement from the page, from `printed` in claims.toml. Using one caps the confidence at Sourced."""
        self.findings.used_printed = True
        return plain(self.declared.printed[choose("printed value", name, self.declared.printed)])

    def rounding(self, name: str) -> np.ndarray:
        """How far each number of a printed value may be from the true one: half a unit of its last digit."""
        printed = self.declared.printed[choose("printed value", name, self.declared.printed)]
        return np.vectorize(half_step, otypes=[float])(np.array(printed, dtype=object))

    def rule(
        self,
        passed: Any,
        name: str = "",
        *,
        rivals: Mapping[str, Any] | None = None,
        cases: Any = None,
        fails: Any = None,
        finding: str = "",
        case_by_case: bool = False,
        absence: bool = False,
    ) -> None:
        """Score a rule.

        Parameters
        ----------
        passed
            True or false for each case: one value, an array, a Series, a DataFrame or a dict.
        name
            What the rule says, in a few words.
        rivals
            The same as `passed` for other explanations. Each must fail on a case that the rule passes.
        cases
            A table with one row per case. The rows that fail are the report's counterexamples.
        fails
            Which of the cases that do not pass are real failures. The others cannot tell, and neither can a case that
            is missing in `passed`. By default, every case that is false fails.
        finding
            A plain sentence that opens the refutation: what was found and, if it is known, what is true instead.
        case_by_case
            Say so if a case's outcome stands whatever other files exist. Otherwise, as in a join, a failure in a
            folder that may lack files leaves the claim undecided.
        absence
            Say so if a case passes because something was not found, so that a missing file could spoil it. A rule
            that is one true or false is taken to be of this kind, unless it is `case_by_case`.
        """
        single = not isinstance(passed, Mapping) and not hasattr(passed, "__next__") and np.ndim(passed) == 0
        absence = absence or (single and not case_by_case)
        rule = score(passed, name, rivals or {}, cases, fails)
        self.findings.rules.append(
            replace(rule, finding=finding, case_by_case=case_by_case, absence=absence, extent=self._extent())
        )

    def same(
        self, name: str, found: Any, expected: Any, *, rivals: Mapping[str, Any] | None = None, **how: Any
    ) -> None:
        """A rule that `found` equals `expected`.

        Parameters
        ----------
        name
            What the rule says.
        found
            One value, or a Series or dict with one case per entry.
        expected
            The value that the claim gives.
        rivals
            The values that other explanations give.
        **how
            `finding`, `case_by_case` or `absence`, as for `rule`.
        """
        found = pd.Series(dict(found), dtype=object) if isinstance(found, Mapping) else found
        values = plain(found) if isinstance(found, pd.Series) else [plain(found)]
        cases = pd.DataFrame({"found": pd.Series(values, dtype=object), "expected": [plain(expected)] * len(values)})
        if isinstance(found, pd.Series):
            cases.index = found.index

        def equal(target: Any) -> list[bool]:
            return [value == wanted for wanted in [plain(target)] for value in values]

        scored = {label: equal(rival) for label, rival in (rivals or {}).items()}
        passed = equal(expected) if isinstance(found, pd.Series) else equal(expected)[0]
        self.rule(passed, name, rivals=scored, cases=cases, **how)

    def control(self, name: str, passed: Any) -> None:
        """Something that must be true for the check to mean anything. If it is not, the claim is undecided."""
        outcome = outcomes(passed).fillna(False)
        self.findings.controls[name] = self.findings.controls.get(name, True) and bool(len(outcome) and outcome.all())

    def figure(self, name: str, value: Any, *, erratum: str = "") -> None:
        """A measured value, compared with its namesake in claims.toml unless a file read so far may be lacking.

        Parameters
        ----------
        name, value
            None says that this data lacks the value.
        erratum
            Why the page's point stands although its figure is off. Give it only where the data shows so: a figure
            that then disagrees is an erratum, and does not make the claim differ.
        """
        if name in self.findings.figures:
            raise ValueError(f"the figure {name!r} was already given")
        is_labelled = isinstance(value, pd.Series) and isinstance(self.declared.figure(name)[0], dict | None)
        self.findings.figures[name] = Measured(
            plain(value.to_dict() if is_labelled else value), self._extent(), erratum
        )

    def erratum(self, text: str) -> None:
        """A slip of the page that this data shows, and that leaves the claim's point standing."""
        self.findings.errata.append(text)

    def fit(self, name: str, value: Any, interval: Any = None) -> None:
        """A parameter that was fitted to the data. It caps the confidence at Inferred."""
        self.findings.fits.append({"name": name, "value": plain(value), "interval": plain(interval)})

    def assume(self, text: str) -> None:
        """Something unpublished that the check takes for granted. It caps the confidence at Inferred."""
        self.findings.assumed.append(text)

    def note(self, text: str) -> None:
        self.findings.notes.append(text)

    def table(self, name: str, rows: pd.DataFrame | pd.Series, title: str = "") -> None:
        """A table for the report. `souls-workbench tables` writes it as `<analysis>.<name>`."""
        if not NAME.fullmatch(name):
            raise ValueError(f"a table's name is lower-case letters, digits and hyphens, not {name!r}")
        title = title or name.replace("-", " ").capitalize()
        self.findings.tables.append({"name": name, "title": title, **plain_table(rows)})

    def plot(self, figure: Figure, caption: str = "") -> None:
        from workbench.plots.style import GREY, png_text

        # A picture gets copied without its caption, so it carries its own label.
        if (origin := Evidence(self._facts, synthetic_set=self._data.synthetic).origin) != "real":
            figure.text(0.002, 0.002, f"{origin} data", fontsize=7, color=GREY, va="bottom")
        self.findings.plots.append({"caption": caption, "png": png_text(figure)})

    def undecided(self, reason: str) -> NoReturn:
        """End the check: the data is here, but cannot tell."""
        raise Undecidable(reason)

    def missing(self, need: str, reason: str) -> NoReturn:
        """End the check: an input is missing. The reason says what it is and how to get it."""
        raise MissingInput(reason, choose("need", need, NEEDS))

    def _extent(self) -> Extent:
        """Nothing that the check reads later can have fed what it has just found."""
        return Evidence(self._facts).extent(self.declared.population)
