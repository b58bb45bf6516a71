import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.claims.rules import score


def scored(passed, rivals=None, cases=None, fails=None):
    return score(passed, "", rivals or {}, cases, fails)


def test_a_case_passes_fails_or_cannot_tell():
    passed = pd.Series({"a": True, "b": False, "c": False, "d": True})
    rule = scored(passed, fails={"d": True, "c": False, "b": True, "a": False})
    assert (rule.cases, rule.failed, rule.unknown, rule.counterexamples["rows"]) == (4, 1, 1, [["b"]])
    assert (scored(passed, fails=False).unknown, scored(False, fails=True).failed) == (2, 1)


@given(st.lists(st.tuples(*[st.sampled_from([True, False, None])] * 2), min_size=2))
def test_counts_equal_a_plain_loop(pairs):
    rule = scored([ours for ours, _ in pairs], {"rival": [theirs for _, theirs in pairs]})
    assert (rule.failed, rule.unknown) == tuple(sum(ours is kind for ours, _ in pairs) for kind in (False, None))
    assert rule.rivals[0].separating == pairs.count((True, False))


@pytest.mark.parametrize("passed", [[1, 0], np.array([0.5, np.nan]), "yes", 1])
def test_anything_but_true_and_false_is_refused(passed):
    with pytest.raises(TypeError, match="true or false"):
        scored(passed)


def test_rivals_and_cases_are_matched_by_label():
    passed = pd.Series({"a": True, "b": False})
    rule = scored(passed, {"rival": pd.Series({"b": False, "a": True})}, pd.DataFrame({"x": {"b": 2, "a": 1}}))
    assert rule.rivals[0].separating == 0
    assert rule.counterexamples["rows"] == [["b", 2]]


def test_a_rival_on_other_cases_is_refused():
    with pytest.raises(ValueError, match="different cases"):
        scored({"a": True, "b": True}, {"rival": {"a": True, "c": False}})
    with pytest.raises(ValueError, match="2 cases but the rival 'rival' has 3"):
        scored([True, True], {"rival": [True] * 3})


def test_counterexamples_are_named_by_the_index():
    table = pd.DataFrame({"upright": [True, False]}, pd.Index(["a", "b"], name="box"))
    assert scored(table).counterexamples == {"columns": ["box", "case"], "rows": [["b", "upright"]], "total": 1}
