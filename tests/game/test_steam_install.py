"""Elden Ring as Steam leaves it, with no keys folder: keys from the executable, and names by probing."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from executables import executable, steam_install
from installs import BASE, LAYOUTS, assert_goes_stale, population, write_files

import workbench as wb
from workbench.demo.writers.archive import ToyKey
from workbench.errors import MissingInput

NAMELESS = "/map/mapstudio/who_could_guess.msb.dcx"
UNUSUAL = "/map/mapstudio/m73_05_41_17.msb.dcx"
PACKAGE = "/map/m73/m73_05_41_17/m73_05_41_17_envmap_12_low_34.tpfbnd.dcx"


@pytest.fixture
def install(tmp_path, empty_cache):
    def install(*paths):
        loose = write_files(tmp_path / "loose", {path: path.encode() for path in (BASE, *paths)})
        return steam_install(loose, tmp_path / "game", tmp_path / "spare")

    return install


def test_each_archive_finds_its_key_and_none_is_written_out(install, tmp_path):
    folder = install("/event/common.emevd.dcx")
    before = sorted(folder.iterdir())
    game = wb.open_game(folder, "elden-ring")
    assert game.notices() == [] and game.read(BASE) == BASE.encode()
    assert population(game).complete and not population(game).doubt
    assert sorted(folder.iterdir()) == before
    written = b"".join(file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file())
    for file in (tmp_path / "spare").glob("*/Key/*.pem"):
        line = file.read_bytes().split(b"\n")[2]
        assert line not in written and base64.b64decode(line) not in written


def test_a_supplied_key_that_does_not_fit_gives_way_to_the_executables(install, tmp_path):
    keys = write_files(tmp_path / "keys", {"EldenRing_PC/Key/Data2.pem": ToyKey("another build").pem()})
    assert wb.open_game(install(), "elden-ring", keys).read(BASE) == BASE.encode()


def test_a_protected_executable_is_left_alone_and_the_cache_stands_in_for_no_key(install):
    folder = install()
    plain = (folder / "eldenring.exe").read_bytes()
    protected = executable(2, 7, 2) + bytes(byte ^ 0x5A for byte in plain)

    def opened():
        return wb.open_game(folder, "elden-ring")

    assert_goes_stale(opened, lambda game: game.read(BASE), lambda: write_files(folder, {"eldenring.exe": protected}))
    with pytest.raises(MissingInput, match=r"in plain sight in eldenring\.exe, so put .*Data2\.pem, in a folder given"):
        opened().read(BASE)
    assert (folder / "eldenring.exe").read_bytes() == protected


def test_an_index_is_decrypted_once_however_many_ask_together(install, capsys):
    folder = install()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: wb.open_game(folder, "elden-ring").read(BASE), range(4))) == {BASE.encode()}
    assert re.findall(r"Decrypting Elden Ring's (\w+)", capsys.readouterr().err) == ["Data2"]


def test_maps_of_any_number_are_found_with_their_files(install):
    game = wb.open_game(install(UNUSUAL, PACKAGE), "elden-ring")
    assert game.listed(LAYOUTS) == [BASE, UNUSUAL] and game.listed("/map/*_envmap_*") == [PACKAGE]


def test_an_entry_without_a_name_bars_proven_and_leaves_free_names_open(install):
    game = wb.open_game(install(NAMELESS), "elden-ring")
    layouts = population(game)
    assert layouts.complete and "every name that the game can ask for" in layouts.scope
    assert "no known name" in layouts.doubt
    assert not population(game, "/map/*").complete
    with pytest.raises(MissingInput, match="nothing lists"):
        game.listed("/map/*")
