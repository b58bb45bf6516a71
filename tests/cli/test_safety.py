"""Nothing of the user's is lost, no result outlives what it rests on, and no folder's name gets out."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.base.locations import scratch_folder

DATA = ("mine", "--elden-ring", "game")
RUN = ("run", *DATA, "--out", "out")


@pytest.fixture(autouse=True)
def game(workspace):
    write_layout(workspace / "game")


def test_a_manifest_replaces_no_local_file_of_the_users(command, tmp_path):
    write_layout(tmp_path / "elsewhere")
    local = Path("data_manifests/x.local.toml")
    assert command("manifest", "x", "--elden-ring", tmp_path / "elsewhere")[0] == 0
    Path("data_manifests/x.toml").unlink()
    assert "x.local.toml exists" in command("manifest", "x", *DATA[1:])[1]
    local.write_text("keys = 'mine'")
    assert "was not written by this command" in command("manifest", "x", *DATA[1:], "--force")[1]
    assert local.read_text() == "keys = 'mine'"


def test_a_run_touches_only_what_it_made(workspace, command):
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT)
    own = [Path("out", name, "mine.txt") for name in (".staging", "history", ".souls-workbench-notes", "")]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    for rolls in ((0,), (0, 0)):
        write_layout(workspace / "game", rolls=rolls)
        assert command(*RUN)[0] == 0
    assert [file.read_text() for file in own] == ["mine"] * 4


def test_a_killed_processs_folder_goes_with_the_next_but_a_live_ones_stays(tmp_path):
    code = "import os, pathlib, sys; from workbench.base.locations import scratch_folder\n"
    code += "with scratch_folder(pathlib.Path(sys.argv[1])): os._exit(1)"
    with scratch_folder(tmp_path / "t") as live:
        subprocess.run([sys.executable, "-c", code, tmp_path / "t"])
        assert len(os.listdir(tmp_path / "t")) == 2
        with scratch_folder(tmp_path / "t"):
            pass
        assert os.listdir(tmp_path / "t") == [live.parent.name]
    assert not os.listdir(tmp_path / "t")


def test_whatever_a_notebook_read_or_looked_for_makes_it_stale(workspace, command, monkeypatch):
    cell = """
    import os, pathlib, sys, tempfile
    sys.path.append("../../my-packages")
    import shared
    pathlib.Path("../../later.csv").exists(), os.path.isfile("../../other.csv"), os.environ.get("MY_SETTING")
    open("../../game/notes.txt").read(), open("../../both.txt", "r+").read()
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "mine").write_text("x"), pathlib.Path(folder, "mine").read_text()
    """
    write_analysis(workspace, "mine", {"upright": ""}, cell, UPRIGHT)
    Path("my-packages").mkdir()
    for name in ("my-packages/shared.py", "game/notes.txt", "both.txt"):
        Path(name).write_text("1")
    assert command(*RUN)[0] == 0
    assert "up to date" in command("status", *DATA)[1]
    for name in ("my-packages/shared.py", "game/notes.txt", "both.txt", "later.csv", "other.csv"):
        file = Path(name)
        existed = file.exists()
        file.write_text("2")
        assert f"{file.name} changed" in command("status", *DATA)[1]
        file.write_text("1") if existed else file.unlink()
    assert "up to date" in command("status", *DATA)[1]
    monkeypatch.setenv("MY_SETTING", "1")
    assert "MY_SETTING changed" in command("status", *DATA)[1]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("import late\nopen('late.py', 'a').write('2')", "late.py changed"),
        ("import subprocess, sys\nsubprocess.run([sys.executable, '-V'])", "it starts another program"),
    ],
)
def test_what_changed_during_the_run_or_cannot_be_watched_is_stale(workspace, command, cell, reason):
    (write_analysis(workspace, "mine", {"upright": ""}, cell, UPRIGHT) / "late.py").write_text("1")
    assert command(*RUN)[0] == 0
    assert reason in command("status", *DATA)[1]


def test_the_run_folder_shows_what_was_executed(workspace, command):
    notes = write_analysis(workspace, "mine", {"upright": ""}, "print(open('notes').read())", UPRIGHT) / "notes"
    for text in ("first draft", "second draft"):
        notes.write_text(text)
        command(*RUN)
        assert text in Path("out/executed/mine.html").read_text(encoding="utf-8")
    whole = Path("out/report.html").read_bytes()
    Path("out/report.html").write_bytes(whole[:100])
    command(*RUN)
    assert len(Path("out/report.html").read_bytes()) == len(whole)


@pytest.mark.parametrize("user", ["Zoë O'Brien & co", "山田太郎"])
def test_the_home_folder_reaches_no_file_of_a_run(workspace, command, monkeypatch, tmp_path_factory, user):
    home = tmp_path_factory.mktemp("home") / user
    home.mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    cell = """
    import json, pathlib, shlex, pandas as pd
    print(shlex.quote(table))
    print(repr(table + '"'), json.dumps(table), pathlib.Path(table).as_uri(), table[:-8] + "...")
    display(pd.DataFrame({"file": [table]}).style.format(escape="html"))
    """
    check = UPRIGHT + "    claim.figure('sizes', {table: 1})\n    claim.note(table)\n"
    write_analysis(workspace, "mine", {"upright": ""}, cell, check, parameters='table: str = "x.csv"')
    assert command(*RUN, "-p", f"table={home / 'x.csv'}")[0] == 0
    assert stored_claims(Path("out"))["mine.upright"]["notes"] == [f"<home>{os.sep}x.csv"]
    for file in filter(Path.is_file, Path("out").rglob("*")):
        text = file.read_text(encoding="utf-8")
        assert not [part for part in ("Bri", "山田", "u5c71", "%E5%B1%B1", home.parent.name + "/") if part in text], (
            file
        )
