from dataclasses import replace
from decimal import Decimal

import pytest

from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared
from workbench.claims.facts import Lookup, Population, Read, Refusal
from workbench.claims.findings import Findings, Rival, Rule
from workbench.claims.judge import judge

PATTERN = "/map/mapstudio/*.msb.dcx"
LAYOUT = Read("sekiro", "/map/mapstudio/a.msb.dcx", "layouts", "0", "real")
FRAME = Read("sekiro", "frame:a/frame.json", "frames", "0", "real")
ALL = Population("sekiro", PATTERN, 1, "path list")
PARTIAL = replace(ALL, missing=("/map/mapstudio/b.msb.dcx",), listed=2)
NAMES = Lookup("sekiro", "listed", PATTERN, "names", "0", "real")
PASSED, FAILED = Rule("", 3), Rule("", 3, failed=1)


def judged(facts=(LAYOUT,), borrowed=(), declared=None, rules=(PASSED,), **found):
    claim = Declared("a", "b", "sekiro", "A statement.", **declared or {})
    return judge(claim, Findings(list(rules), **found), Evidence(facts, borrowed))


@pytest.mark.parametrize(
    ("case", "verdict", "reason"),
    [
        ({}, "holds", "passed on 3 cases"),
        ({"declared": {"figures": {"n": 2}}, "figures": {"n": 3}}, "differs", "“n” is 3, published as 2"),
        ({"declared": {"figures": {"n": 2}}, "figures": {"n": None}}, "differs", "is absent"),
        ({"rules": [FAILED]}, "refuted", "fails on 1 of 3 cases"),
        ({"rules": [replace(FAILED, counterexamples={"rows": [["a", 3]]})]}, "refuted", "3 cases: a."),
        ({"rules": [FAILED], "missing": {"frames": "no frame"}}, "refuted", "fails on"),
        ({"rules": [FAILED], "facts": [LAYOUT, PARTIAL]}, "undecided", "of 2 listed"),
        ({"rules": [replace(FAILED, case_by_case=True)], "facts": [LAYOUT, PARTIAL]}, "refuted", "fails on"),
        ({"rules": [FAILED], "controls": {"it can be seen": False}}, "undecided", "control failed: it can be seen"),
        ({"facts": [LAYOUT, replace(ALL, authority="")]}, "undecided", "Nothing says"),
        ({"facts": [LAYOUT, ALL, Refusal("sekiro", "/x", "/x: damaged")]}, "undecided", "/x: damaged"),
        ({"borrowed": [PARTIAL]}, "undecided", "outside this check"),
        ({"rules": [Rule("", 0)]}, "undecided", "no case"),
        ({"rules": [Rule("", 3, unknown=1)]}, "undecided", "cannot be decided on 1"),
        ({"rules": [Rule("", 3, rivals=(Rival("twin", 3, 3, 0),))]}, "undecided", "“twin”"),
        ({"declared": {"published": "Unknown"}}, "undecided", "question is open"),
        ({"missing": {"frames": "no frame was given"}}, "not-run", "No frame was given"),
        ({"declared": {"checkable": "model"}, "rules": [FAILED]}, "cited", "fails on 1 of 3"),
        ({"error": "a.dcx: damaged"}, "error", "a.dcx: damaged"),
        ({"rules": []}, "error", "could not fail"),
        ({"declared": {"figures": {"n": 2}}}, "error", "never measured"),
        ({"declared": {"needs": ("frames",)}}, "error", "read none"),
        ({"facts": []}, "error", "read no file"),
    ],
)
def test_verdicts(case, verdict, reason):
    result = judged(**case)
    assert result["verdict"] == verdict
    assert reason in result["reason"]
    assert (result["confidence"] is not None) == (verdict in ("holds", "differs"))


@pytest.mark.parametrize(
    ("case", "level"),
    [
        ({"facts": [LAYOUT, ALL]}, "Proven"),
        ({"facts": [LAYOUT]}, "Observed"),
        ({"facts": [LAYOUT, replace(ALL, found=2)]}, "Observed"),
        ({"facts": [LAYOUT, replace(ALL, authority="manifest")]}, "Observed"),
        ({"facts": [LAYOUT], "borrowed": [ALL]}, "Observed"),
        ({"facts": [LAYOUT, ALL, FRAME]}, "Observed"),
        ({"facts": [replace(LAYOUT, origin="modded"), ALL]}, "Observed"),
        ({"facts": [LAYOUT, ALL], "used_printed": True}, "Sourced"),
        ({"facts": [NAMES, ALL]}, "Sourced"),
        ({"facts": [LAYOUT, ALL], "fits": [{"name": "x"}], "used_printed": True}, "Inferred"),
        ({"facts": [LAYOUT, ALL], "assumed": ["x"]}, "Inferred"),
        ({"facts": [LAYOUT, ALL, replace(FRAME, origin="synthetic")]}, None),
        ({"facts": [LAYOUT, ALL], "borrowed": [replace(FRAME, origin="synthetic")]}, None),
    ],
)
def test_the_weakest_input_sets_the_level(case, level):
    result = judged(**case)
    assert (result["verdict"], result["confidence"]) == ("holds", level)


def test_published_figures_are_not_compared_on_synthetic_data():
    case = {"facts": [replace(LAYOUT, origin="synthetic")], "figures": {"n": 1.0}}
    declared = {"figures": {"n": Decimal("2.50")}}
    with_rule, count_only = judged(declared=declared, **case), judged(declared=declared, rules=[], **case)
    assert (with_rule["verdict"], count_only["verdict"]) == ("holds", "not-run")
    assert with_rule["figures"] == [{"name": "n", "published": 2.5, "found": 1.0, "printed": "2.50", "agrees": None}]
