import shutil
from pathlib import Path

import pytest
from workspaces import write_layout

from workbench.errors import UsageError
from workbench.game import steam
from workbench.runner.selection import Given, select_data

MANIFEST = Path("data_manifests/mine.toml")


def test_a_manifest_inside_its_project_moves_with_it(workspace, command, tmp_path):
    write_layout(workspace / "games" / "ring")
    assert command("manifest", "mine", "--elden-ring", "games/ring")[0] == 0
    assert 'folder = "../games/ring"' in MANIFEST.read_text(encoding="utf-8")
    moved = shutil.copytree(workspace, tmp_path / "moved")
    dataset = select_data(str(moved / MANIFEST))
    assert (dataset.games["elden-ring"].folder, dataset.changes) == (str(moved / "games" / "ring"), [])


def test_a_folder_elsewhere_stays_out_of_the_shared_file(workspace, command, tmp_path, monkeypatch):
    monkeypatch.setattr(steam, "steam_roots", list)
    write_layout(tmp_path / "steam")
    command("manifest", "mine", "--elden-ring", tmp_path / "steam")
    assert "steam" not in MANIFEST.read_text(encoding="utf-8")
    assert select_data("mine").games["elden-ring"].folder == str(tmp_path / "steam")
    MANIFEST.with_suffix(".local.toml").unlink()
    with pytest.raises(UsageError, match="add --elden-ring DIR"):
        select_data("mine")
    assert select_data("mine", Given({"elden-ring": str(tmp_path / "steam")})).changes == []


def test_changed_files_are_noticed_and_a_lost_one_voids_the_word_on_completeness(workspace, command):
    write_layout(workspace / "game")
    second = write_layout(workspace / "game", "m11_00_00_00")
    command("manifest", "mine", "--elden-ring", "game", "--complete", "elden-ring:layouts")
    write_layout(workspace / "game", rolls=(1,))
    assert select_data("mine").changes == ["elden-ring/map/mapstudio/m10_00_00_00.msb.dcx changed"]
    assert select_data("mine").games["elden-ring"].complete == ["layouts"]
    second.unlink()
    assert select_data("mine").games["elden-ring"].complete == []


def test_a_manifest_is_not_replaced_unasked(workspace, command):
    write_layout(workspace / "game")
    command("manifest", "mine", "--elden-ring", "game", "--description", "first")
    assert command("manifest", "mine", "--elden-ring", "game")[0] == 2
    assert "first" in command("list")[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r'keys = "C:\Users\me\keys"', "single quotes"),
        (r'keys = "D:\new\ring"', "single quotes"),
        (r'frames = ["a", "frames\today"]', "single quotes"),
        ("format = 2", "format is 2, and this release reads 1"),
        ("[games.eldenring]", "did you mean 'elden-ring'"),
        ("[games.sekiro]\nbuild = { game_version = 1.10 }", "text in quotes"),
        ("[games.sekiro]\ncomplete = ['layout']", "did you mean 'layouts'"),
        ("frames = [1]", "text in quotes"),
        ("format = '1'", "format"),
        ("", "it is empty"),
        ("format = 1\n```", "line 2, column 1\\): '```'"),
        ("format = 1e9999999999999999999999", "number that is too long or too large"),
        pytest.param("format = " + "1" * 5000, "number that is too long or too large", id="long"),
        pytest.param("\n" * 1_000_000 + "format = 2", "format is 2", id="blank lines"),
    ],
)
def test_a_mistake_names_the_manifest_and_the_fix(workspace, text, message):
    Path("mine.toml").write_text(text)
    with pytest.raises(UsageError, match=rf"mine\.toml: .*{message}"):
        select_data("mine.toml")


@pytest.mark.parametrize("spelling", [r"'a\b'", r'"a\\b"', '"a/b/"'])
def test_any_sound_spelling_of_a_path_works(workspace, spelling):
    (workspace / "a" / "b").mkdir(parents=True)
    Path("mine.toml").write_bytes(f"\ufeff[games.sekiro]\r\nfolder = {spelling}\r\n".encode())
    assert select_data("mine.toml").games["sekiro"].folder == str(workspace / "a" / "b")


def test_doctor_finds_steam_and_counts_what_is_missing(workspace, command, monkeypatch):
    write_layout(workspace / "steamapps" / "common" / "ELDEN RING" / "Game")
    monkeypatch.setattr(steam, "steam_roots", lambda: [workspace])
    status, printed = command("doctor")
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert status == 0
    assert lines[0].startswith("Steam has Elden Ring") and "map layouts 1 found" in lines
    assert any(". Sekiro's folder, for " in line for line in lines)
