"""Faults that users have reported against other tools, where no other test covers them."""

import io
import json
import warnings
from pathlib import Path

import pytest
from executables import executable
from installs import BASE, write_files
from PIL import Image
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

import workbench as wb
from workbench.demo.writers.dcx import wrap
from workbench.demo.writers.msb import Layout
from workbench.errors import FormatError, WorkbenchError
from workbench.plots import style
from workbench.runner import kernel


def test_a_new_build_with_an_unreadable_regulation_is_labelled_and_costs_only_its_claims(workspace, command):
    weather = 'with study.claim("weather") as claim:\n    claim.rule(claim.game.param("WeatherParam").id >= 0)'
    noted = 'with study.claim("noted") as claim:\n    claim.note(place)\n    claim.undecided("only a note")'
    claims = dict.fromkeys(["weather", "upright", "noted"], "")
    write_analysis(workspace, "mine", claims, weather, UPRIGHT, noted, parameters='place: str = ""')
    write_layout(workspace / "game")
    write_files(workspace / "game", {"regulation.bin": wrap(b"x", 1, "NEW!"), "eldenring.exe": executable(9, 9, 9)})
    place = 'not absolute\\new\\Users\\{映り} "a"'
    assert command("run", "mine", "--elden-ring", "game", "--out", "out", "-p", f"place={place}")[0] == 1
    weather, upright, noted = stored_claims(Path("out")).values()
    assert (weather["verdict"], upright["verdict"], noted["notes"]) == ("error", "holds", [place])
    assert "regulation.bin" in weather["reason"] and "NEW!" in weather["reason"]
    games = json.loads(Path("out/results.json").read_bytes())["data"]["games"]
    assert games["elden-ring"]["label"] == "not the published build"


def test_an_odd_header_in_a_mod_gives_path_layer_offset_expected_and_found(tmp_path):
    write_layout(tmp_path / "game")
    mod = write_files(tmp_path / "lighting", {BASE: wrap(b"x", 1, "EDGE")})
    with pytest.raises(FormatError) as refused:
        wb.open_game(tmp_path / "game", "elden-ring", overlays=[mod]).env_boxes("m10_00_00_00")
    assert str(refused.value) == (
        f"elden-ring{BASE} (overlay 1: lighting): expected the codec KRAK, DFLT or ZSTD at offset 0x28, found b'EDGE'"
    )


def test_unknown_codes_stay_numbers(tmp_path):
    layout = Layout("elden-ring").add_box(1, shape=99).add_part("new", 77).add_collision("h1")
    data = layout.to_bytes()
    game = wb.open_game(write_files(tmp_path, {BASE: data}), "elden-ring")
    assert game.env_boxes()["shape"].tolist() == [99]
    assert (set(game.parts().kind), len(game.collisions())) == ({"77", "collision"}, 1)


def test_a_plot_takes_japanese_names_with_or_without_their_font():
    def picture(title):
        figure, axes = style.canvas(size=(2, 1))
        axes.set(title=title)
        return style.png(figure)

    with warnings.catch_warnings(action="error"):
        assert picture("Env_Box 葦名城") != picture("Env_Box")


def test_a_picture_has_the_pixels_that_matplotlib_would_save():
    def figure():
        figure, axes = style.canvas(size=(3, 2))
        axes.imshow([[0, 1, 2], [5, 4, 3]])
        return figure

    figure().savefig(saved := io.BytesIO())
    assert Image.open(io.BytesIO(style.png(figure()))).tobytes() == Image.open(saved).tobytes()


def test_printed_text_keeps_its_cell_and_its_place_among_the_outputs(workspace, command):
    cells = 'print(1)\ndisplay(2)\nprint(3, end="")', "pass", "import sys\nprint(4, file=sys.stderr)"
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT, *cells)
    assert command("run", "mine", "--out", "out")[0] == 0
    executed = json.loads(Path("out/executed/mine.ipynb").read_bytes())["cells"][-3:]
    shown = [[output.get("text") or output["data"]["text/plain"] for output in cell["outputs"]] for cell in executed]
    assert shown == [["1\n", "2", "3"], [], ["4\n"]]


@pytest.mark.not_on_windows(reason="Windows has no IPC transport")
def test_a_kernel_needs_no_port():
    started = kernel.Kernel()
    try:
        started.start()
        assert started.manager.transport == "ipc"
    finally:
        started.close()


def test_a_kernel_that_loses_the_race_for_a_port_is_started_again(monkeypatch):
    async def collide(self):
        attempts.append(self)
        raise RuntimeError("Kernel died before replying to kernel_info")

    attempts, losing = [], kernel.Kernel()
    monkeypatch.setattr(kernel.Kernel, "_start", collide)
    with pytest.raises(WorkbenchError, match="no Jupyter kernel would start: Kernel died"):
        losing.start()
    losing.close()
    assert len(attempts) == kernel.START_TRIES > 1
