import errno
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import ctrl_c
import psutil
import pytest
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.runner import run_folder

RUN = ("run", "mine", "--elden-ring", "game", "--out", "out")
OUT = Path("out")


@pytest.fixture
def layout(workspace):
    write_analysis(workspace, "mine", {"upright": "figures = { boxes = 2 }"}, UPRIGHT)
    return write_layout(workspace / "game")


def started(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "workbench", *arguments], stdout=subprocess.PIPE, **options)


def test_a_run_writes_its_folder_with_no_path_of_this_machine(workspace, layout, command, tmp_path):
    noisy = 'import os, warnings\nprint(os.getcwd(), study.data.dataset, tile)\nwarnings.warn("x")'
    write_analysis(workspace, "mine", {"upright": ""}, noisy, UPRIGHT, parameters='tile: str = "a"')
    status, printed = command(*RUN, "-p", "tile=11_09")
    assert status == 0
    assert "1 holds" in printed and str(workspace / "out" / "report.html") in printed
    results = json.loads((OUT / "results.json").read_bytes())
    assert (results["format"], results["analyses"][0]["parameters"]) == (1, {"tile": "11_09"})
    assert "11_09" in (OUT / "executed" / "mine.html").read_text(encoding="utf-8")
    for file in filter(Path.is_file, OUT.rglob("*")):
        assert tmp_path.name not in file.read_text(encoding="utf-8"), file


def test_a_rerun_executes_only_what_is_stale_and_keeps_the_earlier_run(workspace, layout, command, monkeypatch):
    assert command(*RUN, "--strict")[0] == 0
    first = (OUT / "results.json").read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr("workbench.runner.pool.Kernel")
        assert "0 of 1 analyses to run" in command(*RUN)[1]
    assert (OUT / "results.json").read_bytes() == first and not (OUT / "history").exists()

    write_layout(workspace / "game", rolls=(0, 5))
    assert "m10_00_00_00.msb.dcx changed" in command("status", *RUN[1:4])[1]
    assert command(*RUN, "--strict")[0] == 1
    assert command(*RUN)[0] == 0
    assert stored_claims(OUT)["mine.upright"]["rules"][0]["counterexamples"]["rows"] == [["Env_Box001"]]
    assert [run.read_bytes() for run in OUT.glob("history/*/results.json")] == [first]


def test_status_names_each_kind_of_change(workspace, layout, command, monkeypatch):
    own = 'import helper\nopen("notes.csv").read(), margin\nstudy.elden_ring.has("/map/mapstudio/m11_00_00_00.msb.dcx")'
    analysis = write_analysis(workspace, "mine", {"upright": ""}, own, UPRIGHT, parameters="margin = 1")
    for name in ("helper.py", "notes.csv"):
        (analysis / name).write_text("1")
    assert command(*RUN)[0] == 0

    def status(*more):
        return command("status", *RUN[1:4], *more)[1]

    assert "up to date" in status()
    assert "the parameters changed" in status("-p", "margin=2")
    for name, reason, old, new in [
        ("helper.py", "helper.py changed", "1", "2"),
        ("notes.csv", "notes.csv changed", "1", "2"),
        ("claims.toml", "claims.toml changed", "It is so", "It is thus"),
        ("analysis.ipynb", "the notebook changed", "== 0", "== 1"),
    ]:
        before = (analysis / name).read_text()
        (analysis / name).write_text(before.replace(old, new))
        assert reason in status()
        (analysis / name).write_text(before)
    assert "up to date" in status()
    write_layout(workspace / "game", "m11_00_00_00")
    assert "m11_00_00_00.msb.dcx has appeared" in status()
    monkeypatch.setattr("workbench.runner.store.library_digest", lambda: "other")
    assert "the workbench changed" in status()


@pytest.mark.parametrize(
    ("cell", "reason", "later"),
    [
        ('with study.claim("first") as claim:\n    (', "Cell 2 of the notebook failed: ", "holds"),
        ("%no_such_magic", "Cell 2 of the notebook failed: UsageError", "holds"),
        ("import sys; sys.exit(0)", "SystemExit", "holds"),
        ("import os; os._exit(0)", "kernel died", "error"),
        ("pass", "no check for this claim", "holds"),
        ('for _ in "ab":\n    with study.claim("first"):\n        pass', "checks this claim more than once", "holds"),
    ],
)
def test_every_declared_claim_gets_a_verdict_or_the_run_fails(workspace, layout, command, cell, reason, later):
    write_analysis(workspace, "mine", {"first": "", "upright": ""}, cell, UPRIGHT)
    assert command(*RUN)[0] == 1
    first, upright = stored_claims(OUT).values()
    assert (first["verdict"], upright["verdict"]) == ("error", later)
    assert reason in first["reason"]


def test_an_unreadable_analysis_costs_only_its_own_claims(workspace, layout, command, monkeypatch):
    monkeypatch.setattr("workbench.study.analyses.bundled", lambda folder: workspace / "none")
    (write_analysis(workspace, "draft", {}) / "claims.toml").write_text("[claims")
    status, printed = command("run", *RUN[2:])
    assert (status, stored_claims(OUT)["mine.upright"]["verdict"]) == (1, "holds")
    assert "Left out analyses/draft" in printed and "Left out analyses/draft" in command("list")[1]
    assert command("run", "draft", *RUN[2:])[0] == 2


def test_a_damaged_file_is_named(layout, command):
    layout.write_bytes(layout.read_bytes()[:-9])
    status, printed = command(*RUN)
    assert status == 1
    assert "elden-ring/map/mapstudio/m10_00_00_00.msb.dcx" in printed and "Traceback" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*RUN, "-p", "margn=1"), "unknown parameter 'margn'"),
        (("run", "mnie"), "did you mean 'mine'"),
        (("run", "mine", "--sekiro", "nowhere"), "nowhere is not a folder"),
        (("run", "mine", "--data", "dmeo"), "did you mean 'demo'"),
        (("run", "mine", "--keys", "game"), "go with a game"),
        ((*RUN, "--out", "game/runs"), "inside a game folder"),
        ((*RUN, "--out", "."), "report.md was not written by a run"),
    ],
)
def test_a_wrong_call_exits_with_2_before_any_kernel(workspace, layout, command, monkeypatch, arguments, message):
    monkeypatch.delattr("workbench.runner.pool.Kernel")
    (workspace / "report.md").write_text("mine")
    status, printed = command(*arguments)
    assert (status, message in printed) == (2, True)
    assert (workspace / "report.md").read_text() == "mine" and not (workspace / "game" / "runs").exists()


@pytest.mark.parametrize("arguments", [RUN, ("manifest", "mine", *RUN[2:4])])
def test_nothing_is_written_into_a_game_folder_that_was_not_named(workspace, layout, command, arguments):
    (workspace / "sekiro.exe").touch()
    before = set(workspace.iterdir())
    status, printed = command(*arguments)
    assert (status, "inside a game folder" in printed, set(workspace.iterdir())) == (2, True, before)


def test_a_full_disk_leaves_the_earlier_run_whole(workspace, layout, command, monkeypatch):
    command(*RUN)
    before = {file: file.read_bytes() for file in OUT.rglob("*") if file.is_file()}
    write_layout(workspace / "game", rolls=(0,))

    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(run_folder, "write_whole", full)
    status, printed = command(*RUN)
    assert (status, "No space left on device" in printed) == (1, True)
    assert {file: file.read_bytes() for file in OUT.rglob("*") if file.is_file()} == before


def test_two_runs_at_once_both_survive_on_a_legacy_console(workspace, layout):
    write_layout(workspace / "other", rolls=(5,), box="Env_Box{:03}_映り")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    runs = [started(*RUN[:3], game, *RUN[4:], env=ascii_only) for game in ("game", "other")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    kept = [stored_claims(run)["mine.upright"]["verdict"] for run in (OUT, *OUT.glob("history/*"))]
    assert sorted(kept) == ["holds", "refuted"]


def test_an_interrupted_run_leaves_no_kernel(workspace, layout):
    waiting = """
    import os, pathlib, time
    pathlib.Path("partial").write_text(str(os.getpid()))
    os.rename("partial", "pid")
    time.sleep(600)
    """
    mark = write_analysis(workspace, "mine", {"upright": ""}, waiting) / "pid"
    run = started(*RUN, **ctrl_c.LISTENING)
    deadline = time.monotonic() + 120
    while not mark.exists() and run.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
    ctrl_c.press(run)
    run.communicate(timeout=60)
    assert run.returncode == 130
    assert not psutil.pid_exists(int(mark.read_text()))
    assert not (OUT / "results.json").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["list", "gparam-format"], ["run", "--help"]])
def test_light_commands_do_not_import_numpy(arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "workbench", *arguments], capture_output=True)
    assert (run.returncode, b"numpy" in run.stderr) == (0, False)
