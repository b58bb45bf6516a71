"""Every mark on a result reaches every output, and Proven is for the game's own archives."""

import shutil
from pathlib import Path

import pytest
from executables import executable
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.base.locations import bundled
from workbench.demo.writers.archive import pack

MARKS = ["modded files", "differs from its manifest", "ran with roll=5", "an edited analysis", "our own claim"]


def test_every_mark_reaches_every_output(workspace, command):
    write_layout(workspace / "game")
    write_layout(workspace / "mod")
    command("manifest", "mine", "--elden-ring", "game", "--elden-ring-mod", "mod")
    check = UPRIGHT + "    claim.table('rolls', boxes[['name']].assign(roll=roll))\n"
    write_analysis(workspace, "glow", {"upright": "figures = { boxes = 2 }"}, check, parameters="roll = 0")
    command("run", "glow", "--data", "mine", "--out", "old")
    write_layout(workspace / "mod", rolls=(0,))
    outputs = {"terminal": command("run", "glow", "--data", "mine", "-p", "roll=5", "--out", "new")[1]}
    for style in ("markdown", "csv", "html", "wiki"):
        command("tables", "new", "--format", style)
    for ending in ("txt", "md", "html"):
        command("diff", "old", "new", "--out", f"tables/diff.{ending}")
    files = [*Path("tables").glob("[cdfg]*"), *Path("new").glob("re*"), Path("new/executed/glow.html")]
    assert all(mark in command("edits", "old")[1] for mark in ("modded files", "an edited analysis", "our own claim"))
    outputs |= {file: file.read_text(encoding="utf-8") for file in files}
    assert len(outputs) == 1 + 3 * 4 + 3 + 3 + 1
    for name, text in outputs.items():
        assert [mark for mark in MARKS if mark not in text] == [], name
        assert "published as" not in text, name
    badge = outputs[Path("tables/claims.wiki.md")].partition(":observed[")[2].partition("]{")[0]
    assert all(mark in badge for mark in MARKS)


def test_an_edit_in_a_checkout_is_an_edit(tmp_path, monkeypatch):
    from workbench.study import analyses

    copy = shutil.copytree(bundled("analyses") / "glow", tmp_path / "analyses" / "glow")
    monkeypatch.setattr(analyses, "bundled", lambda folder: tmp_path / folder)
    (copy / analyses.RELEASE_MARK).write_text(f"glow {analyses.source_digest(copy)}\r\n")
    assert analyses.load_analysis(copy).packaged
    (copy / "helpers.py").write_text("# mine")
    assert (analyses.load_analysis(copy).packaged, analyses.load_analysis(copy).edited) == (False, True)


def test_the_page_agreeing_with_itself_earns_nothing_and_is_listed_apart(workspace, command):
    write_layout(workspace / "game")
    check = 'with study.claim("sum") as claim:\n    claim.rule(sum(claim.printed("parts")) == 3)'
    write_analysis(workspace, "mine", {"sum": "printed = { parts = [1, 2] }", "upright": ""}, check, UPRIGHT)
    printed = command("run", "mine", "--elden-ring", "game", "--out", "out")[1]
    assert "1 holds, and 1 where the page only agrees with itself" in printed
    assert "where the page only agrees with itself" in Path("out/report.html").read_text(encoding="utf-8")
    command("tables", "out", "claims", "--format", "wiki")
    rows = Path("tables/claims.wiki.md").read_text(encoding="utf-8").splitlines()[-2:]
    assert ["{games=" in row for row in rows] == [False, True]


@pytest.mark.parametrize(
    ("has_executable", "options", "level"),
    [(True, [], "Proven"), (False, [], "Observed"), (True, ["--elden-ring-mod", "mod"], "Observed")],
)
def test_proven_needs_archives_an_executable_and_no_mod(workspace, command, has_executable, options, level):
    write_layout(workspace / "loose")
    write_layout(workspace / "mod", "m11_00_00_00")
    pack(workspace / "loose", workspace / "game", "elden-ring", workspace / "keys")
    if has_executable:
        Path("game/eldenring.exe").write_bytes(executable(2, 7, 2))
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT)
    assert command("run", "mine", "--elden-ring", "game", "--keys", "keys", *options, "--out", "out")[0] == 0
    assert stored_claims(Path("out"))["mine.upright"]["confidence"] == level
