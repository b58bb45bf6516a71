import hashlib
import json
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from stored_runs import claim, layouts, population, table, write_run
from workspaces import UPRIGHT, write_analysis, write_layout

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
        "table t: 2 rows removed, 1 row added",
    ]


def test_a_changed_row_is_named_by_its_leading_columns():
    columns, dawn = ["file", "hour", "red"], ["a", 6, 1]
    old = claim(tables=[table("sun", columns, dawn, ["a", 18, 0.5], ["b", 6, 1])])
    new = claim(tables=[table("sun", columns, ["c", 6, 1], ["a", 18, 1], dawn)])
    (move,) = diff_runs(write_run("old", old), write_run("new", new)).moves
    assert move.moved == ["table sun: 1 row changed, 1 row removed, 1 row added"]
    assert move.rows == [
        "sun, file a, hour 18: red 0.5 -> 1",
        "sun, removed: file b, hour 6, red 1",
        "sun, added: file c, hour 6, red 1",
    ]


@pytest.mark.parametrize(
    ("new", "moved"),
    [
        (table("t", ["b", "a"], [2, 1], total=9), []),
        (table("t", ["a", "c"], [1, 2], total=9), ["column b removed, column c added"]),
        (table("t", ["a", "b"], [1, 2], total=10), ["9 -> 10 rows"]),
    ],
)
def test_columns_are_matched_by_name_and_rows_that_are_not_kept_are_counted(new, moved):
    old = table("t", ["a", "b"], [1, 2], total=9)
    diff = diff_runs(write_run("old", claim(tables=[old])), write_run("new", claim(tables=[new])))
    lines = [line for move in diff.moves for line in move.moved]
    assert lines == [f"table t: {line}, of which a run keeps only the first" for line in moved]


def test_a_new_claim_is_a_change_of_method_and_an_analysis_that_one_run_lacks_has_not_moved(command):
    old, other = write_run("old", claim()), claim(id="other.one", analysis="other")
    assert [move.kind for move in diff_runs(old, write_run("new", claim(), claim("more"), other)).moves] == ["method"]
    write_run("new", claim(), other)
    for style in ("text", "markdown", "html"):
        status, printed = command("diff", "old", "new", "--format", style)
        assert (
            status == 0 and "0 results moved and 1 did not" in printed and "only the new run has it: other" in printed
        )


def test_a_moved_verdict_is_explained_only_by_the_very_files_that_were_read(workspace, command, empty_cache):
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT)
    for name, rolls in (("a", (0, 0)), ("b", (0, 5))):
        write_layout(workspace / f"game {name}", rolls=rolls)
        command("run", "mine", "--elden-ring", f"game {name}", "--out", f"runs/{name} #1")
    runs, edit = ("runs/a #1", "runs/b #1"), "m10_00_00_00, Env_Box001: rotation_z 0 -> 5"
    assert edit in command("diff", *runs)[1]
    for ending in ("md", "html"):
        command("diff", *runs, "--out", f"pages/moved.{ending}")
        text = Path(f"pages/moved.{ending}").read_text(encoding="utf-8")
        assert "It is so." in text and "Env_Box001" in text and workspace.parent.name not in text
        assert "../runs/a%20%231/report.html#mine.upright:elden-ring" in text and "../runs/b%20%231/report" in text
    assert 'id="mine.upright:elden-ring"' in Path(runs[0], "report.html").read_text(encoding="utf-8")

    write_layout(workspace / "game b", rolls=(0, 7))
    printed = command("diff", *runs)[1]
    assert "rotation_z" not in printed and "1 file that the new run read cannot be found here" in printed


def test_a_run_from_another_machine_is_explained_by_the_manifest_of_its_name(workspace, command, empty_cache):
    for name, rolls in (("old", (0, 0)), ("new", (0, 5))):
        digest = hashlib.sha256(write_layout(workspace / f"{name} game", rolls=rolls).read_bytes()).hexdigest()
        command("manifest", name, "--elden-ring", f"{name} game")
        run = write_run(name, claim(figures={"roll": rolls[1]}, inputs=layouts(m10_00_00_00=digest)))
        Path(name, "results.json").write_text(json.dumps(run | {"data": run["data"] | {"name": name}}))
    assert "Env_Box001: rotation_z 0 -> 5" in command("diff", "old", "new")[1]
    shutil.rmtree("old game")
    assert "1 file that the old run read cannot be found here" in command("diff", "old", "new")[1]


def test_no_link_spells_out_the_users_name(workspace, command, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: workspace / "someone")
    Path("someone").mkdir()
    for name in ("old", "new"):
        write_run(f"someone/{name}", claim(figures={"run": name}))
        Path("someone", name, "report.html").touch()
    for out, links in (("moved.html", 0), ("someone/moved.html", 2)):
        command("diff", "someone/old", "someone/new", "--out", out)
        text = Path(out).read_text(encoding="utf-8")
        assert "someone" not in text and text.count("report.html#") == links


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
    text = BeautifulSoup(Path("moved.html").read_bytes(), "html.parser").article.get_text()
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
    assert "in the files: no box or collision changed" in command("diff", "elden-ring", "elden-ring-2024")[1]
