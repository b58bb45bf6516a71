import io
import sys

import pytest
from workspaces import write_layout

import workbench as wb
from workbench.base.locations import EXCHANGE
from workbench.game import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "delay", "under_run", "shows"),
    [
        (Terminal, 0, False, True),
        (Notebook, 0, False, True),
        (Terminal, 600, False, False),
        (Notebook, 0, True, False),
        (io.StringIO, 0, False, False),
    ],
)
def test_slow_reading_shows_progress_only_to_a_person(tmp_path, monkeypatch, stream, delay, under_run, shows):
    write_layout(tmp_path)
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    if under_run:
        monkeypatch.setenv(EXCHANGE, "somewhere")
    assert len(wb.open_game(tmp_path, "elden-ring").env_boxes()) == 2
    printed = sys.stderr.getvalue()
    assert "Elden Ring /map/mapstudio/" in printed if shows else not printed
