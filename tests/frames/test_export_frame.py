import argparse
import sys

import pytest

from workbench.cli import export_frame
from workbench.errors import UsageError, WorkbenchError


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
