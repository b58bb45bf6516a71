"""A path list that is not the game's whole one proves nothing."""

import pytest
from installs import BASE, population, write_files

import workbench as wb
from workbench.demo.build import demo_data
from workbench.errors import MissingInput

DRAW_PARAMETERS = "/param/drawparam/*.gparam.dcx"
SPOILT = {
    "it is empty": lambda lines: [],
    "it is cut short": lambda lines: lines[: lines.index("/param/drawparam/m11_01_0000.gparam.dcx")],
    "it is cut short, since it names nothing under /cutscene/": lambda lines: lines[300:],
    "it has a line that is no path": lambda lines: ['<html lang="en">'],
    "it lacks": lambda lines: [line for line in lines if "drawparam/m" not in line],
}


def with_list(corpus, tmp_path, edit, folder=None):
    lines = (corpus / "path-lists/Sekiro_PC/Hash/Data1.txt").read_text().splitlines()
    keys = write_files(tmp_path / "keys", {"Sekiro_PC/Hash/Data1.txt": "\n".join(edit(lines)).encode()})
    return wb.open_game(folder or corpus / "sekiro", "sekiro", keys)


@pytest.mark.parametrize("reason", SPOILT)
def test_a_spoilt_list_is_no_authority(corpus, tmp_path, reason):
    game = with_list(corpus, tmp_path, SPOILT[reason])
    assert population(game, DRAW_PARAMETERS).authority == ""
    with pytest.raises(MissingInput, match="nothing lists Sekiro's files"):
        game.listed(DRAW_PARAMETERS)
    (notice,) = game.notices()
    assert notice.startswith(f"the path list of Data1 is ignored: {reason}")


def test_a_cut_is_seen_with_no_file_to_compare(corpus, tmp_path):
    folder = write_files(tmp_path / "game", {BASE: b""})
    with pytest.raises(MissingInput, match="nothing lists"):
        with_list(corpus, tmp_path, SPOILT["it is cut short"], folder).listed(DRAW_PARAMETERS)


def test_order_repeats_and_comments_do_not_matter(corpus, tmp_path):
    game = with_list(corpus, tmp_path, lambda lines: ["  # Data1", *reversed(lines), "", *lines])
    assert (len(game.listed(DRAW_PARAMETERS)), game.notices()) == (253, [])


def test_the_real_lists_are_believed(elden_ring, sekiro):
    assert elden_ring.notices() == sekiro.notices() == []


def test_the_demos_lists_speak_for_the_demo_alone(tmp_path):
    demo = demo_data("demo")
    assert population(wb.open_game(demo.games["sekiro"].folder, "sekiro", demo.keys)).complete
    game = wb.open_game(write_files(tmp_path, {BASE: b""}), "sekiro", f"{demo.keys}/Sekiro_PC")
    with pytest.raises(MissingInput, match="nothing lists"):
        game.listed(DRAW_PARAMETERS)
    assert "is ignored: it is the demo's" in game.notices()[0]
