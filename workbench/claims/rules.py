"""Scores a rule and its rivals over cases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.claims.findings import Rival, Rule
from workbench.claims.plain import plain_table

MAX_COUNTEREXAMPLES = 50


def score(passed: Any, name: str, rivals: Mapping[str, Any], cases: Any = None, fails: Any = None) -> Rule:
    outcome = outcomes(passed)
    if fails is not None:
        outcome = outcome.where(_split(outcome)[0] | _split(_aligned(fails, passed, outcome, "`fails`"))[0])
    right, wrong = _split(outcome)
    if cases is not None:
        cases = pd.DataFrame(cases)
        cases = cases.iloc[_positions(cases, passed, outcome, "the table of cases", labelled=False)]
    elif wrong.any():
        labels = [outcome.index.get_level_values(level) for level in range(outcome.index.nlevels)]
        cases = pd.concat([pd.Series(label, name=label.name or "case") for label in labels], axis=1)
    return Rule(
        name,
        cases=len(outcome),
        failed=int(wrong.sum()),
        unknown=int((~right & ~wrong).sum()),
        rivals=tuple(_rival(label, rival, passed, outcome) for label, rival in rivals.items()),
        counterexamples=plain_table(cases[wrong], MAX_COUNTEREXAMPLES) if wrong.any() else None,
    )


def outcomes(passed: Any) -> pd.Series:
    """One true, false or missing value per case. Numbers are refused, because NaN would count as a pass."""
    if isinstance(passed, pd.DataFrame):
        passed = passed.stack()
    elif isinstance(passed, Mapping):
        passed = pd.Series({case: _single(value) for case, value in passed.items()}, dtype=object)
    elif not isinstance(passed, pd.Series):
        passed = pd.Series(np.ravel(list(passed) if hasattr(passed, "__next__") else passed))
    if pd.api.types.infer_dtype(passed.dropna()) not in ("boolean", "empty"):
        if passed.notna().any():
            raise TypeError(f"a rule takes true or false for each case, not {passed.dropna().iloc[0]!r}")
        return pd.Series(pd.NA, passed.index, "boolean")
    return passed.astype("boolean")


def _single(value: Any) -> Any:
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _split(outcome: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    return outcome.to_numpy(bool, na_value=False), ~outcome.to_numpy(bool, na_value=True)


def _aligned(given: Any, passed: Any, outcome: pd.Series, what: str) -> pd.Series:
    """Other outcomes, in the order of the rule's cases. A single one stands for every case."""
    other = outcomes(given)
    if len(outcome) == 1 or len(other) == 1:
        return other
    labelled = isinstance(given, pd.Series | pd.DataFrame | Mapping)
    return other.iloc[_positions(other, passed, outcome, what, labelled=labelled)]


def _rival(name: str, given: Any, passed: Any, outcome: pd.Series) -> Rival:
    rival = _aligned(given, passed, outcome, f"the rival {name!r}")
    right, wrong = _split(rival)
    return Rival(name, len(rival), int(right.sum()), int((_split(outcome)[0] & wrong).sum()))


def _positions(other: Any, passed: Any, outcome: pd.Series, what: str, *, labelled: bool) -> np.ndarray:
    """Where each of the rule's cases is in `other`: by label if both have the same ones, else by position."""
    if len(other) != len(outcome):
        raise ValueError(f"the rule has {len(outcome)} cases but {what} has {len(other)}")
    if isinstance(passed, pd.Series | pd.DataFrame | Mapping) and not other.index.equals(outcome.index):
        found = other.index.get_indexer(outcome.index) if other.index.is_unique else np.array([-1])
        if (found >= 0).all() and outcome.index.is_unique:
            return found
        if labelled:
            raise ValueError(f"the rule and {what} are labelled with different cases")
    return np.arange(len(outcome))
