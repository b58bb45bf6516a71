import pytest
from in_process import demo_variant

import workbench as wb
from workbench.errors import UsageError
from workbench.joins import file_selection as selection


@pytest.fixture(scope="module")
def games():
    with demo_variant(parts=["weather"]) as data:
        yield data.games


@pytest.mark.parametrize(("key", "name"), [(30010000, "m30_01_00_00"), (60000099, "m60_00_00_99"), (0, "m00_00_00_00")])
def test_a_key_is_a_maps_digits(key, name):
    assert selection.map_name(key) == name


def test_the_table_comes_first_then_a_maps_own_files_then_its_familys():
    names = {"m11_00_0000", "m11_05_0000", "m30_00_0000", "m31_00_0000", "m60_00_0000"}
    maps = ["m31_00_00_00", "m11_05_00_00", "m11_72_00_00", "m60_42_36_00", "m45_01_00_00"]
    stems = selection.choose_stems(maps, names, {"m31_00": "m30_00"})
    assert list(stems.values()) == ["m30_00", "m11_05", "m11_00", "m60_00", "m45_01"]


@pytest.mark.parametrize(
    ("game", "map", "ids", "name"),
    [
        ("elden-ring", "M31_00_00_00.msb.dcx", (2,), "m30_00_0200"),
        ("elden-ring", "m60_42_36_00", (-1, 21), "m60_00_0021"),
        ("elden-ring", "m11_72_00_00", (), "m11_00_0000"),
        ("sekiro", "m11_01_00_00", (7, 40), "m11_01_0740"),
        ("sekiro", "m11_72_00_00", (), "m11_72_0000"),
    ],
)
def test_a_map_a_slot_and_a_sub_id_make_a_name(games, game, map, ids, name):
    assert selection.file_name(selection.map_stem(games[game], map), *ids) == name


def test_a_weather_names_its_file_by_gparam_id(games):
    assert selection.weather_files(games["elden-ring"], 21) == {
        "weatherbase": "m00_00_0000_weatherbase",
        "weatheroutdoor": "m00_00_0020_weatheroutdoor",
    }
    with pytest.raises(UsageError, match="WeatherParam has no row 7: its ids are in"):
        selection.weather_files(games["elden-ring"], 7)


def test_a_path_list_names_files_that_a_partial_folder_lacks(corpus):
    listed = wb.open_game(corpus / "elden-ring", "elden-ring", keys=corpus / "path-lists")
    unlisted = wb.open_game(corpus / "elden-ring", "elden-ring")
    asked = {"m10_00_0000", "m45_01_0000", "m10_00_0700", "m30_00_0600"}  # the last is here, but is a mod's
    assert selection.is_listed(listed) and not selection.is_listed(unlisted)
    assert asked & selection.known_names(listed) == {"m10_00_0000", "m45_01_0000"}
    assert asked & selection.known_names(unlisted) == {"m10_00_0000", "m30_00_0600"}
    assert selection.map_stem(unlisted, "m19_70_00_00") == "m19_70"


def test_a_file_that_a_mod_adds_is_a_known_name(corpus, tmp_path):
    added = tmp_path / "param/drawparam/m11_00_0420.gparam.dcx"
    added.parent.mkdir(parents=True)
    added.write_bytes((corpus / "sekiro/param/drawparam/m11_00_0400.gparam.dcx").read_bytes())
    game = wb.open_game(corpus / "sekiro", "sekiro", keys=corpus / "path-lists", overlays=[tmp_path])
    assert {"m11_00_0400", "m11_00_0420"} <= selection.known_names(game)
