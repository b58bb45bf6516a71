"""Files that the game would never load."""

import pytest
from installs import BASE, population, write_files

import workbench as wb
from workbench.claims.needs import NEEDS
from workbench.demo.writers.archive import write_path_lists
from workbench.game.loose import is_stray

LOADED = [
    BASE,
    "/map/mapstudio/m77_01_00_00.msb.dcx",
    "/param/drawparam/m30_00_0600.gparam.dcx",
    "/param/drawparam/m60_00_0001_commoneventmapunique.gparam.dcx",
    "/event/m77_01_00_00.emevd.dcx",
    "/map/m60/m60_11_09_02/m60_11_09_02.heights.npz",
]
STRAYS = [
    "/map/mapstudio/_m10_00_00_00.msb.dcx",
    "/map/mapstudio/m10_00_00_00.msb.dcx.bak",
    "/map/mapstudio/m10_00_00_00.msb.dcx.prev",
    "/map/mapstudio/m10_00_00_00 (1).msb.dcx",
    "/map/mapstudio/m10_00_00_00.msb",
    "/map/mapstudio/old/m10_00_00_00.msb.dcx",
    "/param/drawparam/m10_00_0000 - copy.gparam.dcx",
    "/param/drawparam/m10_00_0000 - コピー.gparam.dcx",
    "/param/drawparam/m10_00_0000_old.gparam.dcx",
    "/param/drawparam/default2.gparam.dcx",
    "/param/drawparam/backup/m11_01_0000.gparam.dcx",
    "/event/common_backup.emevd.dcx",
    "/event/common.emevd.dcx.js",
    "/event/m10_00_00_00.msb.dcx",
    "/material/allmaterial - copy.matbinbnd.dcx",
    "/map/m10/m11_00_00_00/m11_00_00_00_envmap_00_high_00.tpfbnd.dcx",
    "/map/m10/m10_00_00_00/m11_00_00_00_envmap_00_high_00.tpfbnd.dcx",
    "/map/m60/m60_42_36_00/h60_42_36_00.hkxbdt.bak",
    "/shader/gxposteffect_old.shaderbnd.dcx",
]


@pytest.mark.parametrize("in_mod", [False, True])
def test_strays_are_in_no_population_and_are_named_once(tmp_path, in_mod):
    folder = write_files(tmp_path / "files", dict.fromkeys(LOADED + STRAYS, b"bytes"))
    base = write_files(tmp_path / "game", {BASE: b""}) if in_mod else folder
    game = wb.open_game(base, "elden-ring", overlays=[folder] * in_mod)
    patterns = [pattern for need in NEEDS.values() for pattern in need.patterns]
    assert {path for pattern in patterns for path in game.present(pattern)} == set(game.paths("*")) == set(LOADED)
    assert population(game, "/map/mapstudio/*").found == 2
    (notice,) = game.notices()
    assert sorted(notice.partition("): ")[2].split(", ")) == sorted(STRAYS)
    assert set(game.files().query("layer == ''").path) == set(STRAYS)
    assert game.read(STRAYS[0]) == b"bytes"


def test_a_path_list_vouches_for_a_name_of_a_new_form(tmp_path):
    new = "/param/drawparam/m00_00_0000_eclipse.gparam.dcx"
    write_path_lists(tmp_path / "keys", "elden-ring", {"data0": [new]})
    game = wb.open_game(write_files(tmp_path / "game", {new: b""}), "elden-ring", tmp_path / "keys")
    assert (game.paths("/param/*"), game.notices()) == ([new], [])


def test_the_forms_cover_the_real_path_lists(corpus):
    paths = [path for file in (corpus / "path-lists").rglob("*.txt") for path in file.read_text().split()]
    assert len(paths) > 100_000
    assert sorted(path.rpartition(".")[2] for path in paths if is_stray(path)) == ["new", "old", "old"]


def test_no_real_file_is_left_out(elden_ring, sekiro):
    assert elden_ring.files().layer.all() and sekiro.files().layer.all()
