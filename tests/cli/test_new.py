"""`new`, and the workspace that `lab` furnishes."""

import os
from pathlib import Path
from unittest import mock

import pytest
from workspaces import stored_claims, write_layout

from workbench.base.locations import bundled
from workbench.study.analyses import analysis_folders, load_analysis

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture
def lab(command):
    """`lab` up to the start of the server, which test_lab_browser.py covers."""
    Path("game").mkdir()
    with mock.patch("workbench.cli.lab.serve", return_value=0):
        yield lambda *arguments: command("lab", "--sekiro", "game", *arguments)


def test_a_new_analysis_and_a_fork_reach_the_report_the_diff_and_the_tables(workspace, command):
    assert "souls-workbench run mine" in command("new", "Mine")[1]
    assert command("new", "fork", "--from", "mine")[0] == command("new", "format", "--from", "gparam-format")[0] == 0
    for build, boxes in (("old", 2), ("new", 3)):
        write_layout(workspace / "game", rolls=[0] * boxes)
        assert command("run", "mine", "fork", "format", "--elden-ring", "game", "--out", build)[0] == 0
    assert {"mine.boxes-have-volume", "fork.boxes-have-volume", "format.header"} <= set(stored_claims(Path("new")))
    title = load_analysis(bundled("analyses") / "gparam-format").title
    assert f"{title} (format)" in Path("new/report.html").read_text(encoding="utf-8")
    status, printed = command("diff", "old", "new")
    assert status == 1 and "fork.boxes-have-volume" in printed and "figure boxes: 2 -> 3" in printed
    assert command("tables", "new")[0] == 0
    assert "| mine.boxes-have-volume | boxes | 129 | 3 |" in Path("tables/figures.md").read_text(encoding="utf-8")
    assert Path("tables/fork.sizes.md").exists()


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["notes"], "there already is an analysis named notes"),
        (["Far-Tiles"], "there already is an analysis named far-tiles"),
        (["../out"], "use letters, digits and hyphens"),
        (["mine", "--from", "far-tile"], "did you mean 'far-tiles'?"),
    ],
)
def test_new_refuses_and_writes_nothing(workspace, command, arguments, why):
    Path("analyses/notes").mkdir(parents=True)
    status, printed = command("new", *arguments)
    assert status == 2 and why in printed
    assert [path.name for path in workspace.rglob("*")] == ["analyses", "notes"]


def test_lab_adds_what_is_missing_and_keeps_every_edit(lab):
    assert lab()[0] == 0
    tour, recipe = Path("notebooks/tour.ipynb"), Path("notebooks/compare-builds.ipynb")
    claims = Path("analyses/far-tiles/claims.toml")
    assert analysis_folders()["far-tiles"] == bundled("analyses") / "far-tiles"  # until the copy is edited
    tour.write_bytes(b"mine")
    claims.write_bytes(edited := claims.read_bytes() + b"# mine\n")
    recipe.unlink()
    assert lab()[0] == 0
    assert (tour.read_bytes(), claims.read_bytes(), recipe.exists()) == (b"mine", edited, True)
    assert analysis_folders()["far-tiles"] == claims.parent


def test_neither_works_in_a_game_folder(lab, command):
    status, printed = lab("--workspace", "game/work")
    assert status == 2 and "inside a game folder" in printed and not os.listdir("game")
    Path("eldenring.exe").touch()
    for status, printed in (lab(), command("new", "mine")):
        assert status == 2 and "is a game folder" in printed and not Path("analyses").exists()
