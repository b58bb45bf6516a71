from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from stored_runs import claim, layouts, population, table, write_run

from workbench.reports.diff import diff_runs
from workbench.reports.stored import read_run

pytestmark = pytest.mark.usefixtures("workspace")
ONE, TWO, EDITED = layouts(a="1"), layouts(a="1", b="1"), layouts(a="2")
REGULATION = {"elden-ring/regulation.bin": "1"}


def side(inputs, found=None, listed=None, **changes):
    return {"inputs": inputs, "coverage": [population(found, listed)] if found else [], **changes}


@pytest.mark.parametrize(
    ("old", "new", "digests", "kind", "why"),
    [
        (side(ONE), side(EDITED), {}, "data", "1 file changed"),
        (side(ONE, 1, 5), side(EDITED, 1, 5), {}, "data", "1 file changed"),
        (side(ONE, 1, 1), side(TWO, 2, 2), {}, "data", "1 file added"),
        (side(TWO, 2, 2), side(ONE, 1, 1), {}, "data", "1 file removed"),
        (side({}, 1, 1), side({}, 2, 2), {}, "data", "map layouts: 1 -> 2"),
        (side(ONE), side(EDITED), {"library": "1"}, "data", "1 file changed"),
        (side(TWO, 2, 2), side(ONE, 1, 2), {}, "coverage", "1 file read only by the old run"),
        (side(ONE, 1), side(TWO, 2), {}, "coverage", "1 file read only by the new run"),
        (side(ONE, 1), side(ONE, 1, 1), {}, "coverage", "what is known to be complete"),
        (side(ONE | REGULATION, 1, 1), side(ONE, 1, 1), {}, "coverage", "read only by the old run"),
        (side(ONE | REGULATION), side(EDITED, missing=["params"]), {}, "coverage", "the new run lacks params"),
        (side(TWO, 2, 2), side(ONE, 2, 2, unreadable=["b"]), {}, "coverage", "the new run could not read 1 input"),
        (side({"frame:day/a": "1"}), side({"frame:night/a": "2"}), {}, "coverage", "1 frame read only by"),
        (side({"frame:x/e": "1", "frame:x/a": "1"}), side({"frame:x/e": "2", "frame:x/b": "2"}), {}, "data", "1 frame"),
        (side(TWO, 2, 2), side(EDITED, 1, 2), {}, "mixed", "1 file changed"),
        (side(ONE), side(EDITED), {"notebook": "1"}, "mixed", "different notebook"),
        (side(ONE), side(ONE), {"notebook": "1"}, "method", "different notebook"),
        (side(ONE), side(ONE), {"library": "1"}, "method", "different library"),
        (side(ONE), side(ONE), {}, "other", ""),
    ],
)
def test_a_real_change_is_told_from_one_of_coverage_or_method(old, new, digests, kind, why):
    before = write_run("old", claim(figures={"boxes": 1}, **old))
    diff = diff_runs(before, write_run("new", claim(figures={"boxes": 2}, **new), **digests))
    (move,) = diff.moves
    assert (move.kind, move.moved) == (kind, ["figure boxes: 1 -> 2"])
    assert why in "; ".join([*move.causes, *move.files])
    assert ("different software" in "".join(diff.warnings)) == ("library" in digests)


def test_what_moved_is_shown_however_long_the_value():
    names, rows = [f"m60_{n:02}_00_00" for n in range(30)], [[1], [2], [3]]
    old = claim(figures={"maps": names, "by": {"a": 1, "b": 2}}, tables=[table("t", ["n"], *rows)])
    new = claim(figures={"maps": [*names[:-1], "m61"], "by": {"a": 1, "b": 3}}, tables=[table("t", ["n"], [1], [4])])
    new |= {"verdict": "refuted", "confidence": None, "rules": [{"name": "upright", "failed": 3}]}
    assert diff_runs(write_run("old", old), write_run("new", new)).moves[0].moved == [
        "verdict: holds -> refuted",
        "figure maps: lost m60_29_00_00; gained m61",
        "figure by, b: 2 -> 3",
        'cases that fail "upright": none -> 3',
        "table t: 2 rows out, 1 in",
    ]


def test_a_new_claim_is_a_change_of_method_and_a_new_analysis_one_of_coverage():
    new = write_run("new", claim(), claim("more"), claim(id="other.one", analysis="other"))
    assert [move.kind for move in diff_runs(write_run("old", claim()), new).moves] == ["method", "coverage"]


def test_the_command_writes_each_format_and_never_over_a_file(command):
    odd = "<b>箱|"
    write_run("old", claim(figures={odd: 1}, inputs=layouts(**dict.fromkeys("abcde", "1"))))
    write_run("new", claim(figures={odd: 2}, inputs=layouts(**dict.fromkeys("abcde", "2"))))
    assert command("diff", "old", "old/results.json")[0] == 0
    status, printed = command("diff", "old", "new")
    assert status == 1 and "5 files changed: a.msb.dcx, b.msb.dcx, c.msb.dcx and 2 more" in printed
    assert printed.startswith("From old (2026-01-01T00:00:00Z) to new")
    assert r"figure \<b\>箱\|: 1 -\> 2" in command("diff", "old", "new", "--format", "markdown")[1]
    assert command("diff", "old", "new", "--out", "moved.html")[0] == 1
    text = BeautifulSoup(Path("moved.html").read_bytes(), "html.parser").tbody.get_text()
    assert f"figure {odd}: 1 -> 2" in text and "elden-ring/map/mapstudio/e.msb.dcx" in text

    Path("notes.md").write_bytes(b"mine")
    status, printed = command("diff", "old", "new", "--out", "notes.md")
    assert status == 2 and "replace it with --force" in printed and Path("notes.md").read_bytes() == b"mine"
    command("diff", "old", "new", "--out", "notes.md", "--force")
    assert Path("notes.md").read_bytes().startswith(b"# From old")


def test_all_that_moves_between_the_two_demos_is_a_change_of_the_data(command):
    for name in ("demo", "demo-patched"):
        assert command("run", "exposure-ratio", "weather", "--data", name)[0] == 0
    diff = diff_runs(read_run(Path("runs/demo")), read_run(Path("runs/demo-patched")))
    assert {move.kind for move in diff.moves} == {"data"} and "synthetic" in diff.warnings[0]
    refuted = {move.id for move in diff.moves if move.moved[0] == "verdict: holds -> refuted"}
    assert {"exposure-ratio.formula", "weather.gparam-id"} <= refuted


def test_a_partial_second_build_is_never_reported_as_a_change_of_the_game(corpus, command):
    for build in ("elden-ring", "elden-ring-2024"):
        data = ("--elden-ring", corpus / build, "--keys", corpus / "path-lists")
        assert command("run", "probe-groups", "weather", *data, "--out", build)[0] == 0
    diff = diff_runs(read_run(Path("elden-ring")), read_run(Path("elden-ring-2024")))
    moves = {move.id: move for move in diff.moves}
    assert {move.kind for move in diff.moves} == {"mixed", "coverage"}
    assert moves["weather.weather-rows"].causes == ["the new run lacks params"]
    census = moves["probe-groups.separating-boxes"]
    assert "figure layouts: 935 -> 79" in census.moved
    assert list(census.files) == ["65 files changed", "856 files read only by the old run"]
