"""`new`, and the workspace that `lab` furnishes."""

import json
import os
import shlex
import shutil
from pathlib import Path
from unittest import mock

import pytest
from workspaces import stored_claims, write_analysis, write_layout

import workbench as wb
from workbench.base import locations
from workbench.base.locations import bundled
from workbench.cli import workspace as furnishing
from workbench.study.analyses import COPY_MARK, analysis_folders, load_analysis, source_digest

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture
def lab(command):
    """`lab` up to the start of the server, which test_lab_browser.py covers."""
    Path("game").mkdir()
    with mock.patch("workbench.cli.lab.serve", return_value=0):
        yield lambda *arguments: command("lab", "--sekiro", "game", *arguments)


@pytest.fixture
def enter_lab(command, monkeypatch):
    """Starts `lab`, and carries on in its `notebooks` folder as a terminal or a kernel would."""

    def enter_lab(*arguments):
        with mock.patch("workbench.cli.lab.serve", return_value=0) as serve:
            assert command("lab", *arguments)[0] == 0
        _, folder, environment = serve.call_args.args
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(folder / "notebooks")
        return folder

    return enter_lab


@pytest.mark.parametrize("data", [["--elden-ring", "my game"], ["--data", "build"]])
def test_in_labs_terminal_new_gives_a_command_that_runs_on_labs_data(workspace, command, enter_lab, data):
    write_layout(workspace / "my game", rolls=[0] * 3)
    command("manifest", "build", "--elden-ring", "my game")
    folder = enter_lab("--workspace", "research", *data)
    hint = command("new", "mine")[1].splitlines()[-1]
    program, *arguments = shlex.split(hint)
    assert (folder / "analyses" / "mine").is_dir() and shutil.which(program)
    assert command(*arguments, "--out", "out")[0] == 0
    assert stored_claims(Path("out"))["mine.boxes-have-volume"]["figures"][0]["found"] == 3


def test_lab_finds_a_manifest_of_the_workspace_that_it_opens(workspace, command, enter_lab, monkeypatch):
    write_layout(workspace / "game")
    enter_lab("--workspace", "research", "--elden-ring", "game")
    assert command("manifest", "build", "--elden-ring", workspace / "game")[0] == 0
    monkeypatch.delenv(locations.WORKSPACE)
    monkeypatch.chdir(workspace)
    enter_lab("--workspace", "research", "--data", "build")
    assert wb.open_study().data.dataset.name == "build"


def test_each_workspace_has_its_own_tabs(workspace, enter_lab):
    kept = []
    for name in ("one", "two", "one"):
        enter_lab("--workspace", workspace / name)
        kept.append(os.environ["JUPYTERLAB_WORKSPACES_DIR"])
    assert kept[0] == kept[2] != kept[1]


@pytest.mark.parametrize("name", ["my-boxes", "far-tiles"])
def test_an_open_study_sees_a_claim_that_is_added_to_the_workspace(command, enter_lab, name):
    claims = enter_lab() / "analyses" / name / "claims.toml"
    command("new", "my-boxes")
    study = wb.open_study(name)
    claims.write_bytes(claims.read_bytes() + b'[claims.added]\nstatement = "It is so."\ngames = ["sekiro"]\n')
    assert study.analysis.claims[-1].name == wb.open_study(name).analysis.claims[-1].name == "added"


def test_an_open_study_sees_a_claims_file_that_is_written_beside_its_notebook(enter_lab):
    enter_lab()
    study = wb.open_study()
    shutil.copy("tour/claims.toml", ".")
    assert [claim.name for claim in study.analysis.claims] == ["boxes-have-groups"]


def test_the_tours_claim_comes_with_it_and_a_wrong_folder_is_named(enter_lab):
    enter_lab()
    assert [claim.id for claim in wb.open_study("./tour").analysis.claims] == ["tour.boxes-have-groups"]
    with pytest.raises(wb.WorkbenchError, match=r"there is no .*notebooks.tower.claims\.toml"):
        wb.open_study("./tower")


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ('title = "Boxes', "close the quotes"),
        ("title = 'Boxes\nsummary = 'More'", "close the quotes"),
        (r'title = "The $\gamma$ curve"', "write text that has a backslash in single quotes"),
    ],
)
def test_a_slip_in_the_claims_shows_its_line_and_its_own_fix(line, fix):
    Path("mine").mkdir()
    Path("mine/claims.toml").write_text(f"{line}\n")
    with pytest.raises(wb.WorkbenchError, match=fix) as raised:
        wb.open_study("mine")
    assert repr(line.splitlines()[0]) in str(raised.value) and "Windows" not in str(raised.value)


def test_an_earlier_releases_tour_is_renewed_unless_it_was_edited(lab, monkeypatch):
    lab()
    tour, recipe = Path("notebooks/tour.ipynb"), Path("notebooks/compare-builds.ipynb")
    current, ran = tour.read_bytes(), json.dumps({"cells": [{"source": ["1 + 1"], "outputs": ["my result"]}]})
    tour.write_text(ran)
    recipe.write_text(edited := ran.replace("1 + 1", "1 + 2"))
    monkeypatch.setattr(furnishing, "_EARLIER_NOTEBOOKS", {furnishing._cells_digest(tour)})
    assert "notebooks/tour.ipynb is renewed" in lab()[1] and "renewed" not in lab()[1]
    assert (tour.read_bytes(), recipe.read_text()) == (current, edited)
    assert [file.read_text() for file in Path("notebooks").glob("earlier-*")] == [ran]


def test_a_new_analysis_and_a_fork_reach_the_report_the_diff_and_the_tables(workspace, command):
    assert "souls-workbench run mine\nThat runs it on the demo" in command("new", "Mine")[1]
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
    assert "| mine.boxes-have-volume | boxes |  | 3 | we expected 129; differs |" in Path(
        "tables/figures.md"
    ).read_text(encoding="utf-8")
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
    assert analysis_folders()["far-tiles"] == claims.parent.resolve()


def test_neither_works_in_a_game_folder(lab, command):
    status, printed = lab("--workspace", "game/work")
    assert status == 2 and "inside a game folder" in printed and not os.listdir("game")
    Path("eldenring.exe").touch()
    for status, printed in (lab(), command("new", "mine")):
        assert status == 2 and "is a game folder" in printed and not Path("analyses").exists()


def earlier_copy(name, *cells):
    """A workspace copy as an earlier release left it."""
    folder = write_analysis(Path(), name, {"upright": ""}, "from workbench.joins.glow import steps", *cells)
    (folder / COPY_MARK).write_text(source_digest(folder))
    return folder


def test_an_earlier_releases_untouched_copy_is_renewed_and_its_outputs_are_kept(lab):
    folder = earlier_copy("glow")
    notebook = json.loads((folder / "analysis.ipynb").read_bytes())
    notebook["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "my result"}]
    (folder / "analysis.ipynb").write_text(json.dumps(notebook))
    (folder / "notes.py").write_text("mine")
    assert analysis_folders()["glow"] == bundled("analyses") / "glow"
    assert "the notebook that you ran is now earlier-" in lab()[1]
    assert source_digest(folder) == source_digest(bundled("analyses") / "glow")
    assert "my result" in next(folder.glob("earlier-*.ipynb")).read_text() and (folder / "notes.py").exists()


def test_an_earlier_releases_edited_copy_is_kept_and_its_error_points_to_the_changelog(lab, command):
    claims = earlier_copy("glow") / "claims.toml"
    claims.write_text(edited := claims.read_text() + "# mine\n")
    assert "Upgrading in CHANGELOG.md" in lab()[1] and claims.read_text() == edited
    status, printed = command("run", "glow", "--sekiro", "game")
    assert status == 1 and "workbench.joins.glow" in printed and "Upgrading in CHANGELOG.md" in printed


def test_a_fork_runs_its_own_helpers(command):
    command("new", "mine", "--from", "glow")
    helpers = Path("analyses/mine/helpers.py")
    helpers.write_text(helpers.read_text(encoding="utf-8") + "\nprint('my own logic')\n", encoding="utf-8")
    assert command("run", "glow", "mine", "probe-groups", "--workers", "1", "--out", "out")[0] == 0
    ran = {name: "my own logic" in Path(f"out/executed/{name}.html").read_text("utf-8") for name in ("glow", "mine")}
    assert ran == {"glow": False, "mine": True}
    assert "my own logic" in Path("out/executed/mine.helpers.py").read_text(encoding="utf-8")


def test_a_full_disk_leaves_the_name_free(command):
    with mock.patch("workbench.cli.workspace.write_whole", side_effect=OSError(28, "No space left on device")):
        assert command("new", "mine")[0] == 1
    assert not os.listdir("analyses") and command("new", "mine")[0] == 0


def test_a_checkouts_packaged_analyses_are_not_the_workspace(monkeypatch):
    checkout = bundled("analyses").parent
    for folder in (checkout, checkout / "notebooks", checkout / "analyses" / "glow"):
        monkeypatch.chdir(folder)
        assert locations.workspace() == locations.workspace(checkout) == checkout.resolve() / "workspace"
