import argparse
import sys

import pytest

import workbench as wb
from workbench.cli import export_frame
from workbench.demo.build import write_demo
from workbench.errors import UsageError, WorkbenchError
from workbench.game import steam


def parse(*words):
    parser = argparse.ArgumentParser()
    export_frame.add_arguments(parser)
    return parser.parse_args([*map(str, words)])


@pytest.mark.parametrize("option", ["--hour=25", "--hour=nan", "--events=7", "--note=hdr"])
def test_wrong_options(option, capsys):
    with pytest.raises(SystemExit):
        parse("gate.rdc", "--out", "gate", option)
    assert "expected" in capsys.readouterr().err


def test_no_capture_and_no_renderdoc(tmp_path):
    with pytest.raises(UsageError, match="is not a file"):
        export_frame.run(parse(tmp_path / "gate.rdc", "--out", tmp_path / "gate"))
    with pytest.raises(UsageError, match="found no RenderDoc at"):
        export_frame.find_renderdoc(tmp_path)


def test_the_window_program_is_run_with_its_python_option(tmp_path):
    (tmp_path / "qrenderdoc.exe").touch()
    assert export_frame.find_renderdoc(tmp_path / "qrenderdoc.exe") == [str(tmp_path / "qrenderdoc.exe"), "--python"]


def test_an_exit_status_of_zero_is_not_taken_for_success():
    with pytest.raises(WorkbenchError, match=r"gate\.rdc: RenderDoc stopped .* to resume\. no display"):
        export_frame.export({"capture": "gate.rdc"}, [sys.executable, "-c", "print('no display')"])


@pytest.fixture
def job_of(tmp_path, monkeypatch):
    """The job that the command would give RenderDoc, with Steam's Sekiro in a folder."""

    class Started(Exception):
        pass

    def start(job, command):
        raise Started(job)

    def ask(install, *options):
        (tmp_path / "sekiro_frame9.rdc").touch()
        monkeypatch.setattr(steam, "find_installs", lambda: [steam.SteamInstall("sekiro", install, None)])
        with pytest.raises(Started) as started:
            export_frame.run(parse(tmp_path / "sekiro_frame9.rdc", "--out", tmp_path / "gate", *options))
        return started.value.args[0]

    monkeypatch.setattr(export_frame, "find_renderdoc", lambda given: [])
    monkeypatch.setattr(export_frame, "export", start)
    return ask


def test_programs_are_named_from_steams_install_unasked(job_of, tmp_path):
    write_demo(tmp_path / "demo", parts=["frame_passes"])
    install = tmp_path / "demo" / "sekiro"
    program = wb.open_game(install, "sekiro").programs().iloc[0]
    job = job_of(install, "--keys", tmp_path / "demo" / "keys")
    assert program["name"] in job["names"][program.bytecode]
    assert not job["partly_named"]
    next(install.glob("shader*/*")).unlink()
    assert job_of(install, "--keys", tmp_path / "demo" / "keys")["partly_named"]
    with pytest.raises(UsageError, match="is a game folder"):
        job_of(install, "--out", install / "frames")


def test_an_unreadable_install_stops_the_export_only_if_it_was_asked_for(job_of, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    assert "names" not in job_of(tmp_path / "empty")
    assert "bundles cannot be read" in capsys.readouterr().err
    with pytest.raises(WorkbenchError):
        job_of(tmp_path / "empty", "--game-folder", tmp_path / "empty")


def test_the_outcome_stands_though_the_temporary_folder_cannot_be_removed(monkeypatch, tmp_path, capsys):
    def in_use(*paths, **options):
        raise PermissionError(13, "in use")

    news = ['{"warning": "No program"}', '{"done": 0, "total": 1200, "seconds_left": 754}', '{"finished": true}']
    script = f"import os; print(*{news}, sep='\\n', file=open(os.environ['SOULS_WORKBENCH_EXPORT'] + '.log', 'a'))"
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr("os.rmdir", in_use)
        assert export_frame.export({"capture": "gate.rdc"}, [sys.executable, "-c", script])["finished"]
    assert "Warning: No program\n1,200 events to export: about 12:34" in capsys.readouterr().err
