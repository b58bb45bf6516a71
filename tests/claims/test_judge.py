from dataclasses import replace
from decimal import Decimal

import pytest

from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared
from workbench.claims.facts import Assumption, Lookup, Place, Population, Read, Refusal
from workbench.claims.findings import Figure, Findings, Rival, Rule
from workbench.claims.judge import judge
from workbench.claims.marks import Setting

PATTERN = "/map/mapstudio/*.msb.dcx"
LOOSE = Read("sekiro", "/map/mapstudio/a.msb.dcx", "layouts", "0", "real")
PACKED = replace(LOOSE, doubt="")
FRAME = Read("sekiro", "frame:a/frame.json", "frames", "0", "real")
LISTED = Population("sekiro", PATTERN, 1, "path list")
INDEXED = replace(LISTED, authority="archive index", doubt="")
PARTIAL = replace(LISTED, missing=("/map/mapstudio/b.msb.dcx",), listed=2)
PASSED, FAILED = Rule("", 3), Rule("", 3, failed=1)
TWO = {"figures": {"n": 2}}


def judged(facts=(LOOSE,), declared=None, rules=(PASSED,), figures=None, setting=None, erratum="", **found):
    """As if every rule and figure came after all the reading."""
    claim = Declared("a", "b", "sekiro", "A statement.", **{"page": "rendered-frame"} | (declared or {}))
    extent = Evidence(facts).extent(claim.population)
    figures = {name: Figure(value, extent, erratum) for name, value in (figures or {}).items()}
    findings = Findings([replace(rule, extent=extent) for rule in rules], figures=figures, **found)
    return judge(claim, findings, Evidence(facts), setting)


@pytest.mark.parametrize(
    ("case", "verdict", "reason"),
    [
        ({}, "holds", "passed on 3 cases"),
        ({"declared": TWO, "figures": {"n": 3}}, "differs", "“n” is 3, published as 2"),
        ({"declared": TWO | {"page": ""}, "figures": {"n": 3}}, "differs", "“n” is 3, where we expected 2"),
        ({"declared": TWO, "figures": {"n": None}}, "differs", "is none"),
        ({"declared": {"captured": {"n": 2}}, "figures": {"n": 3}}, "holds", "passed on 3 cases"),
        ({"declared": {"captured": {"n": 2}}, "figures": {"n": 2}, "rules": []}, "error", "could not fail"),
        ({"declared": {"figures": {"n": "2"}}, "figures": {"n": 2}}, "error", "without quotes"),
        ({"rules": [FAILED]}, "refuted", "fails on 1 of 3 cases"),
        ({"rules": [replace(FAILED, finding="it is four")]}, "refuted", "It is four. The rule fails"),
        ({"rules": [replace(FAILED, counterexamples={"rows": [["a", 3]]})]}, "refuted", "3 cases: a."),
        ({"rules": [FAILED], "missing": {"frames": "no frame"}}, "refuted", "fails on"),
        ({"rules": [FAILED], "controls": {"it can be seen": False}}, "undecided", "control failed: it can be seen"),
        ({"rules": [Rule("", 0)]}, "undecided", "no case"),
        ({"rules": [Rule("", 3, unknown=1)]}, "undecided", "cannot be decided on 1"),
        ({"rules": [Rule("", 3, rivals=(Rival("twin", 3, 3, 0),))]}, "undecided", "“twin”"),
        ({"declared": {"published": "Unknown"}}, "undecided", "question is open"),
        ({"missing": {"frames": "no frame was given"}}, "not-run", "No frame was given"),
        ({"declared": {"checkable": "model"}}, "cited", "Only the game's code"),
        ({"declared": {"checkable": "model"}, "rules": [FAILED]}, "refuted", "fails on 1 of 3"),
        ({"error": "a.dcx: damaged"}, "error", "a.dcx: damaged"),
        ({"rules": []}, "error", "could not fail"),
        ({"declared": TWO}, "error", "never measured"),
        ({"declared": {"needs": ("frames",)}}, "error", "read none"),
        ({"declared": {"needs": ("layouts",)}, "facts": [replace(LOOSE, game="elden-ring")]}, "error", "read none"),
        ({"facts": []}, "error", "read no file"),
    ],
)
def test_verdicts(case, verdict, reason):
    result = judged(**case)
    assert result["verdict"] == verdict
    assert reason in result["reason"]
    assert (result["confidence"] is not None) == (verdict in ("holds", "differs"))


@pytest.mark.parametrize("gap", [PARTIAL, replace(LISTED, authority=""), Refusal("sekiro", "/x", "/x: damaged")])
@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        ({}, "holds"),
        ({"rules": [replace(PASSED, absence=True)]}, "undecided"),
        ({"rules": [FAILED]}, "undecided"),
        ({"rules": [replace(FAILED, case_by_case=True)]}, "refuted"),
        ({"declared": TWO, "figures": {"n": 1}}, "holds"),
        ({"declared": TWO, "figures": {"n": 2}, "rules": []}, "undecided"),
    ],
)
def test_a_partial_folder_decides_what_it_can(gap, case, verdict):
    result = judged([PACKED, gap], **case)
    assert (result["verdict"], result["confidence"]) == (verdict, "Observed" if verdict == "holds" else None)
    assert not any(figure["agrees"] is not None for figure in result["figures"])


@pytest.mark.parametrize(
    ("files", "case", "verdict"),
    [
        (1, {"figures": {"n": 2}, "rules": [replace(PASSED, absence=True)]}, "holds"),
        (1, {"figures": {"n": 3}}, "undecided"),
        (1, {"figures": {"n": 2}, "rules": [FAILED]}, "undecided"),
        (2, {"figures": {"n": 2}, "rules": []}, "undecided"),
    ],
)
def test_the_claims_own_population_can_confirm_but_not_refute(files, case, verdict):
    assert judged([LOOSE, PARTIAL], TWO | {"population": {"layouts": files}}, **case)["verdict"] == verdict


@pytest.mark.parametrize(
    ("facts", "case", "level"),
    [
        ([PACKED, INDEXED], {}, "Proven"),
        ([PACKED], {}, "Proven"),
        ([LOOSE, LISTED], {}, "Observed"),
        ([PACKED, INDEXED, replace(LOOSE, path="/regulation.bin")], {}, "Observed"),
        ([PACKED, replace(INDEXED, found=2)], {}, "Observed"),
        ([PACKED, Lookup("sekiro", "present", PATTERN, "layouts", "0", "real")], {}, "Observed"),
        ([replace(PACKED, place=Place("", "", ("sekiro",))), INDEXED], {}, "Observed"),
        ([PACKED, INDEXED, FRAME], {}, "Observed"),
        ([PACKED, INDEXED], {"used_printed": True}, "Sourced"),
        ([replace(LISTED, names_only=True, hearsay=True)], {}, "Sourced"),
        ([PACKED, replace(LISTED, names_only=True, hearsay=True)], {}, "Sourced"),
        ([PACKED, INDEXED], {"fits": [{"name": "x"}], "used_printed": True}, "Inferred"),
        ([PACKED, INDEXED], {"assumed": ["x"]}, "Inferred"),
        ([PACKED, INDEXED, Assumption("x")], {}, "Inferred"),
        ([PACKED, INDEXED, replace(FRAME, origin="synthetic")], {}, None),
        ([], {"used_printed": True, "assumed": ["x"]}, None),
        ([Lookup("sekiro", "frames", "sekiro", "frames", "", "real")], {"used_printed": True}, None),
    ],
)
def test_the_weakest_input_sets_the_level(facts, case, level):
    result = judged(facts, **case)
    assert (result["verdict"], result["confidence"]) == ("holds", level)


def test_an_erratum_is_given_only_where_the_figure_is_off():
    off, right = (judged(declared=TWO, figures={"n": n}, erratum="one is a copy") for n in (3, 2))
    assert (off["verdict"], off["erratum"]) == ("holds", "“n” is 3, published as 2: one is a copy.")
    assert (right["verdict"], right["erratum"]) == ("holds", None)


@pytest.mark.parametrize(
    ("case", "kinds"),
    [
        ({}, []),
        ({"facts": [], "used_printed": True}, ["page-only"]),
        ({"declared": {"page": ""}}, ["ours"]),
        ({"facts": [replace(LOOSE, origin="modded")]}, ["mod"]),
        ({"facts": [replace(LOOSE, place=Place("", "", ("sekiro/map/mapstudio/a.msb.dcx",)))]}, ["changed"]),
        ({"facts": [replace(LOOSE, place=Place("", "", ("sekiro/map/mapstudio/b.msb.dcx",)))]}, []),
        ({"facts": [replace(LOOSE, place=Place("", "old"))], "setting": Setting("new")}, ["data"]),
        ({"setting": Setting(None, {"tile": "a"}, edited=True, packaged=False)}, ["parameter", "edited"]),
    ],
)
def test_marks(case, kinds):
    assert [mark["kind"] for mark in judged(**case)["marks"]] == kinds


def test_published_figures_are_not_compared_on_synthetic_data():
    case = {"facts": [replace(LOOSE, origin="synthetic")], "figures": {"n": 1.0}}
    declared = {"figures": {"n": Decimal("2.50")}}
    with_rule, count_only = judged(declared=declared, **case), judged(declared=declared, rules=[], **case)
    assert (with_rule["verdict"], count_only["verdict"]) == ("holds", "not-run")
    (figure,) = with_rule["figures"]
    assert (figure["published"], figure["found"], figure["printed"], figure["agrees"]) == (2.5, 1.0, "2.50", None)
