import subprocess
import sys
from collections import Counter

import pytest
from installs import BASE, LAYOUTS, OF_EXPANSION, OTHER, assert_goes_stale, facts_of, population, write_files

import workbench as wb
from workbench.claims.facts import Refusal
from workbench.demo.writers.archive import write_path_lists
from workbench.errors import FormatError, MissingInput, UsageError
from workbench.game import Game


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "エルデン {ring}" / "Game", {BASE.upper(): b"base", OTHER: b"other"})


@pytest.fixture
def opened(folder, tmp_path):
    def open_it(lists=None, **options):
        (tmp_path / "keys").mkdir(exist_ok=True)
        write_path_lists(tmp_path / "keys", "elden-ring", lists or {})
        return wb.open_game(folder, "elden-ring", tmp_path / "keys", **options)

    return open_it


def test_the_steam_folder_and_any_spelling_of_a_path(folder):
    game = wb.open_game(folder.parent, "elden-ring")
    assert game.read("Map\\MapStudio\\m10_00_00_00.msb.dcx") == b"base"
    assert game.paths("/MAP/*/m1?_00_*") == [BASE, OTHER]
    assert game.present("/map/mapstudio/m1[01]*") == []


@pytest.mark.not_on_windows(reason="its file systems ignore letter case")
def test_twins_in_letter_case_are_refused(folder, opened):
    write_files(folder, {BASE: b"twin"})
    if (folder / BASE.upper()[1:]).read_bytes() == b"twin":
        pytest.skip("this file system ignores case")
    with pytest.raises(FormatError, match="differ only in letter case"):
        opened().read(BASE)


@pytest.mark.not_on_windows(reason="a symbolic link takes a privilege there")
def test_link_loops_end(folder, opened):
    (folder / "map" / "up").symlink_to(folder.parent)
    (folder / "map" / "self").symlink_to(folder / "map")
    (folder / "map" / "knot").symlink_to(folder / "map" / "knot")
    assert opened().paths("*.dcx") == [BASE, OTHER]


def test_wrong_calls(folder):
    write_files(folder, {"eldenring.exe": b""})
    with pytest.raises(UsageError, match="seems to hold Elden Ring, not Sekiro"):
        wb.open_game(folder, "sekiro")
    with pytest.raises(UsageError, match="absent is not a folder"):
        wb.open_game(folder, "elden-ring", folder / "absent")
    with pytest.raises(UsageError, match="unknown kind of input 'layout'"):
        wb.open_game(folder, "elden-ring", complete=["layout"])


@pytest.mark.parametrize(
    ("lists", "authority", "missing", "scope"),
    [
        ({}, "", (), ""),
        ({"data0": ["/event/common.emevd.dcx"]}, "", (), "no path list for Data2 or DLC"),
        ({"data2": [BASE, OTHER]}, "", (), "no path list for DLC"),
        ({"data2": [BASE, OTHER], "dlc": [OF_EXPANSION]}, "path list", (), "the expansion is not installed"),
        ({"data2": [BASE], "dlc": [OTHER, OF_EXPANSION]}, "path list", (OF_EXPANSION,), ""),
        ({"data2": [BASE], "dlc": [OF_EXPANSION]}, "", (), "the path lists lack 1"),
        ({"data2": [BASE, OTHER], "dlc": []}, "", (), "the list of DLC is ignored: it is empty"),
    ],
)
def test_path_lists_vouch_only_for_what_they_know(opened, lists, authority, missing, scope):
    found = population(opened(lists))
    assert (found.found, found.authority, found.missing) == (2, authority, missing)
    assert scope in found.scope and bool(scope) == bool(found.scope)


def test_the_manifests_word(opened):
    assert population(opened(complete=["layouts"])).authority == "manifest"
    assert not population(opened(complete=["scripts"])).complete


def test_listed_tells_none_from_unknown(opened):
    with pytest.raises(MissingInput, match="nothing lists Elden Ring's files"):
        opened().listed(LAYOUTS)
    game = opened({"data2": [BASE, OTHER], "dlc": [OF_EXPANSION]})
    assert game.listed(LAYOUTS) == [BASE, OTHER, OF_EXPANSION]
    assert game.listed("/map/mapstudio/m99*") == []


def test_the_first_overlay_wins_and_is_labelled(opened, tmp_path):
    game = opened(overlays=[write_files(tmp_path / name, {BASE: name.encode()}) for name in ("first", "second")])
    assert (game.read(BASE), game.read(OTHER)) == (b"first", b"other")
    assert game.files().to_numpy().tolist() == [
        [BASE, "overlay 1: first", "modded", ("overlay 2: second", "loose")],
        [OTHER, "loose", "real", ()],
    ]
    for ask in (game.read, game.has):
        assert {fact.origin for fact in facts_of(lambda ask=ask: ask(BASE))} == {"modded"}


@pytest.mark.parametrize(
    ("ask", "files"),
    [
        (lambda game: game.read(OTHER), {OTHER: b"patched"}),
        (lambda game: game.read(OF_EXPANSION), {OF_EXPANSION: b""}),
        (lambda game: game.has(OF_EXPANSION), {OF_EXPANSION: b""}),
        (lambda game: game.paths(LAYOUTS), {OF_EXPANSION: b""}),
        (lambda game: game.paths("/event/*"), {"/event/common.emevd.dcx": b""}),
    ],
)
def test_a_changed_folder_is_noticed(folder, opened, ask, files):
    assert_goes_stale(opened, ask, lambda: write_files(folder, files))


@pytest.mark.parametrize("ask", [Game.paths, Game.listed])
def test_new_path_lists_are_noticed(opened, ask):
    assert_goes_stale(opened, lambda game: ask(game, LAYOUTS), lambda: opened({"data2": [BASE, OTHER], "dlc": []}))


def test_a_repaired_member_is_noticed(folder, opened):
    write_files(folder, {OTHER: b"DCX\0"})
    with pytest.warns(UserWarning, match=f"left out elden-ring{OTHER} .loose."):
        (refusal,) = (fact for fact in facts_of(lambda: opened().parse(LAYOUTS, len)) if isinstance(fact, Refusal))
    assert opened().still_true(refusal)
    write_files(folder, {OTHER: b"sound"})
    assert not opened().still_true(refusal)


@pytest.mark.not_on_windows(reason="a symbolic link takes a privilege there")
def test_a_file_that_becomes_readable_is_noticed(folder, opened, tmp_path):
    (folder / OF_EXPANSION[1:]).symlink_to(tmp_path / "later")
    assert_goes_stale(opened, lambda game: game.read(OF_EXPANSION), lambda: write_files(tmp_path, {"later": b""}))


def test_replaying_needs_no_pandas(folder):
    script = f"""
import sys, workbench as wb
from workbench.claims import evidence
game = wb.open_game(sys.argv[1], "elden-ring")
with evidence.recording() as facts:
    game.parse({LAYOUTS!r}, len)
sys.exit(not all(map(game.still_true, facts)) or "pandas" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, folder], check=True)


def test_no_view_hides_a_method_of_another():
    names = Counter(name for view in Game.__mro__ for name in vars(view) if not name.startswith("__"))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_corpus_is_as_complete_as_it_says(elden_ring, sekiro):
    assert population(sekiro, "/param/drawparam/*").complete
    assert population(elden_ring, "/event/*.emevd.dcx").complete
    assert population(sekiro).missing == ("/map/mapstudio/m89_00_00_99.msb.dcx",)
    assert not population(elden_ring, "/param/drawparam/*").complete
    assert "the expansion is not installed" in population(elden_ring).scope
