import pytest

from workbench.cli import main


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The working folder, with a name that trips templates, shells and legacy encodings."""
    folder = tmp_path / "my {work} 作業"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def command(capsys):
    """Runs the command, and gives its exit status and all that it printed."""

    def command(*arguments):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return command
