import numpy as np
import pytest

import workbench as wb
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout
from workbench.demo.writers.param import RegulationDocument
from workbench.errors import MissingInput, UsageError
from workbench.joins.bank_files import bank_files
from workbench.joins.values import bank_values, value_at, weather_changes
from workbench.joins.weather_names import NAMES
from workbench.plots.style import png
from workbench.plots.values import over_the_day

LOWER = {"default": 1.0, "mapbase": 2.0}


def level(values, **options):
    return Gparam(**options).set("Fog", "Fog-Level", "f32", values)


def lacking_level():
    return Gparam().set("Fog", "Fog-Other", "f32", 9.0)


@pytest.fixture
def install(tmp_path):
    """A folder that nothing lists, with `default`, `mapbase` and the given files. None leaves one out."""

    def make(name="sekiro", **files):
        folder = tmp_path / "param" / "drawparam"
        folder.mkdir(parents=True)
        for file, document in ({file: level(value) for file, value in LOWER.items()} | files).items():
            if document:
                (folder / f"{file}.gparam.dcx").write_bytes(compress(document.to_bytes()))
        if name == "elden-ring":
            regulation = RegulationDocument()
            regulation.param("WeatherParam").set(5, GparamId=20, WetTime=20)
            regulation.param("GparamRefSettings").set(31000000, RefTargetMapId=10000000)
            (tmp_path / "regulation.bin").write_bytes(regulation.to_bytes())
        return wb.open_game(tmp_path, name)

    return make


def answer(*arguments, **options):
    (row,) = value_at(*arguments, **options).itertuples()
    return row


@pytest.mark.parametrize(
    ("document", "value", "file", "source", "assumed"),
    [
        (level(3.0), 3, "m11_01_0000", "stored", ""),
        (Gparam(), 2, "mapbase", "stored", ""),
        (Gparam().group("Fog"), 2, "mapbase", "stored", ""),
        (lacking_level().extra("Fog", rows_inactive=1), 2, "mapbase", "stored", ""),
        (lacking_level(), np.nan, "m11_01_0000", "created row", "reference value, which is not published"),
        (level(3.0).extra("Fog", [100]), np.nan, "m11_01_0000", "unlisted ID", "reference value"),
        (level(3.0).extra("Fog", present=False), 3, "m11_01_0000", "stored", "has no extra record"),
        (Gparam(version=3).set("Fog", "Fog-Other", "f32", 9.0), np.nan, "m11_01_0000", "created row", "too old"),
        (level({0: {0: 4.0, 12: 8.0}}), 6, "m11_01_0000", "stored", "how the field blends"),
    ],
)
def test_each_rule_of_the_loader_shows_in_the_answer(install, document, value, file, source, assumed):
    row = answer(install(m11_01_0000=document), "m11_01_00_00", "level", 18)
    np.testing.assert_equal((row.value, row.file, row.source), (value, file, source))
    assert assumed in row.assumed
    assert bool(assumed) == bool(row.assumed)


def test_a_supplied_reference_value_fills_a_created_row(install):
    row = answer(install(m11_01_0000=lacking_level()), "m11_01", "Level", 0, references={"Fog-Level": 7})
    assert (row.value, row.assumed) == (7, "m11_01_0000 leaves it at its reference value, which was supplied")


def test_byte_13_redirects_to_id_zero(install):
    game = install(m11_01_0000=level({0: 3.0, 100: 4.0}).extra("Fog", force_id_0=1), m11_02_0000=level({100: 4.0}))
    assert [answer(game, map, "Level", 0, value_id=100).value for map in ("m11_01", "m11_02")] == [3, 4]


def test_values_keep_their_types_and_large_integers(install):
    own = Gparam().set("Misc", "Seed", "s32", 2**24 + 1).set("Misc", "On", "bool", True)
    game = install(m11_01_0000=own.set("Misc", "Tint", "vec3", (1, 2, 3)))
    values = value_at(game, "m11_01", "*", 0, group="misc").value.tolist()
    assert values == [2**24 + 1, True, (1, 2, 3)]
    assert [type(value) for value in values] == [int, bool, tuple]


@pytest.mark.parametrize(("name", "expected"), [("sekiro", 2.25), ("elden-ring", 2.5)])
def test_each_game_has_its_own_merge(install, name, expected):
    row = answer(install(name, m10_00_0000=level(3.0)), "m10_00", "Level", 0, weights={4: 0.5, 5: 0.5})
    assert (row.value, row.bank, row.share) == (expected, 5, 0.5)


def test_a_field_that_no_bank_holds_is_unknown(install):
    row = answer(install(m11_01_0000=Gparam(), m11_02_0000=Gparam().set("Sky", "Tint", "f32", 1)), "m11_01", "Tint", 0)
    assert np.isnan(row.value)
    assert (row.source, row.assumed) == ("no bank", "no file supplies it")


@pytest.mark.parametrize("options", [{}, {"weights": {4: 0.1}}])
def test_a_missing_file_never_lets_a_lower_bank_through(install, options):
    with pytest.warns(UserWarning, match="this folder lacks mapbase, so the value is unknown"):
        row = answer(install(mapbase=None, m11_01_0000=Gparam()), "m11_01", "Level", 0, **options)
    assert np.isnan(row.value)
    assert (row.file, row.source) == ("mapbase", "missing file")


def test_a_missing_file_under_a_full_bank_changes_nothing(install):
    row = answer(install(mapbase=None, m11_01_0000=level(3.0)), "m11_01", "Level", 0)
    assert (row.value, row.assumed) == (3, "")


def test_an_unlisted_folder_never_falls_back_to_the_family(install):
    with pytest.raises(MissingInput, match="no draw parameters of m10_01, and nothing lists the game's files"):
        value_at(install("elden-ring", m10_00_0000=level(3.0)), "m10_01", "Level", 0)


def test_the_wet_layer_takes_the_wetness(install):
    files = {"m10_00_0000": level(3.0), "m00_00_0000_weatherbase": level(7.0), "m00_00_0020_weatheroutdoor": Gparam()}
    game = install("elden-ring", **files)
    assert [answer(game, "m31_00", "Level", 0, 5, wetness=wetness).value for wetness in (0, 0.25, None)] == [3, 4, 7]
    assert "the wetness has settled" in answer(game, "m31_00", "Level", 0, 5).assumed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field": "Levle"}, "no file here has a field 'Levle': did you mean 'Fog-Level'"),
        ({"field": "e?"}, "could be 2 fields"),
        ({"field": []}, "at least one field"),
        ({"group": "Fgo"}, "in a group 'Fgo': did you mean 'Fog'"),
        ({"map": "m11-01"}, "expected a map such as .* did you mean 'm11_01'"),
        ({"hours": "18:60"}, "expected a clock hour from 0 to 24"),
        ({"hours": 1930}, "found 1930: did you mean '19:30'"),
        ({"hours": []}, "or a list of them"),
        ({"field": "sunn"}, "did you mean 'sun'"),
        ({"value_id": {"Fgo": 1}}, "names a group 'Fgo' that no file has: did you mean 'Fog'"),
        ({"hours": [-1]}, "expected a clock hour"),
        ({"weather": 1}, "Sekiro has no weather files"),
        ({"wetness": 1}, "give a weather too"),
        ({"slot": 100}, "expected a slot up to 9"),
        ({"weights": {4: 2}}, "a weight from 0 to 1 for bank 4"),
        ({"weights": {7: 1}}, "bank 7 has a weight but no file"),
        ({"files": {21: "default"}}, "there is no bank 21"),
        ({"references": {"Fog-Level": (1, 2)}}, "a reference value of 1 number"),
    ],
)
def test_a_wrong_call_says_what_was_expected(install, options, message):
    with pytest.raises(UsageError, match=message):
        value_at(install(m11_01_0000=lacking_level()), **{"map": "m11_01", "field": "Level", "hours": 0} | options)


def test_the_plot_names_each_supplier(install):
    game = install(m11_01_0000=level({0: {0: 4.0, 12: 8.0}}), m11_02_0000=lacking_level())
    figure = over_the_day({map: value_at(game, map, "Level", range(25)) for map in ("m11_01", "m11_02")})
    assert [text.get_text() for text in figure.subfigs[0].legends[0].texts] == [
        "m11_01: m11_01_0000, bank 5 (with assumptions)",
        "m11_02: m11_02_0000, bank 5 (unknown)",
    ]
    assert figure.subfigs[0].axes[0].lines[0].get_ydata()[6] == 6
    assert png(figure).startswith(b"\x89PNG")


def test_a_colour_is_painted_and_dimmed_by_its_weight(install):
    day = {0: {0: (1, 0.5, 0, 4), 12: (0, 0, 1, 1)}}
    game = install(m11_01_0000=Gparam().set("LightSet ParamEditor", "Directional Light DiffColor0", "vec4", day))
    figure = over_the_day(value_at(game, "m11_01", "sun", [0, 12]))
    stored, dimmed = (band.get_array()[0].tolist() for band in figure.axes[0].collections)
    assert (stored, dimmed) == ([[1, 0.5, 0], [0, 0, 1]], [[1, 0.5, 0], [0, 0, 0.5]])
    assert png(figure).startswith(b"\x89PNG")


def test_hours_may_be_written_as_on_a_clock(install):
    game = install(m11_01_0000=level({0: {0: 0.0, 20: 40.0}}))
    table = value_at(game, "m11_01", "Level", ["19:30", "7:15", 3, "4.5"])
    np.testing.assert_allclose(table[["hour", "x"]], [[19.5, 39], [7.25, 14.5], [3, 6], [4.5, 9]], rtol=1e-6)


def test_the_answer_names_its_keys_and_the_files_that_it_hides(install):
    game = install("elden-ring", m10_00_0000=level({0: {0: 1.0, 12: 2.0, 20: 3.0}}, offset=6.5), mapbase=Gparam())
    table = value_at(game, "m10_00", "Level", ["18:30", "19:30", 4])
    assert table["keys"].tolist() == [(12,), (12, 20), (20, 0)]
    assert table.key_hours.tolist() == [(18.5,), (18.5, 2.5), (2.5, 6.5)]
    assert set(table.hides) == {("default",)}
    assert answer(game, "m10_00", "Level", 0, weights={5: 0.5}).hides == ()


def test_each_group_may_take_its_own_value_id(install):
    game = install(m11_01_0000=level(3.0).set("Light", "Sun-Level", "f32", {0: 4.0, 100: 5.0}))
    table = value_at(game, "m11_01", "*Level", 0, value_id={"light*": 100})
    assert table[["value_id", "value"]].to_numpy().tolist() == [[0, 3], [100, 5]]


def test_passing_over_a_slots_file_is_an_assumption(install):
    game = install(m11_01_0000=level(3.0), m11_01_0100=Gparam(), m11_01_0200=level(4.0))
    assert "is not taken from m11_01_0000" in answer(game, "m11_01", "Level", 0, slot=1).assumed
    assert answer(game, "m11_01", "Level", 0, slot=2).assumed == ""


def test_a_tile_is_refused_where_the_folders_tiles_lack_it(install, tmp_path):
    (tmp_path / "map" / "mapstudio").mkdir(parents=True)
    (tmp_path / "map" / "mapstudio" / "m60_42_36_00.msb.dcx").write_bytes(compress(Layout("elden-ring").to_bytes()))
    game = install("elden-ring", m60_00_0000=level(3.0))
    assert [answer(game, map, "Level", 0).value for map in ("m60_42_36_00", "m60_42_36", "m60_00")] == [3, 3, 3]
    with pytest.raises(UsageError, match="this folder has no tile m60_99_99_00; m60_00 stands for any tile"):
        value_at(game, "m60_99_99_00", "Level", 0)


def test_a_weathers_changes_come_largest_first_without_what_stays(install):
    def file(noon, other, turn):
        document = level({0: {0: 4.0, 12: noon}, 100: 1.0}).set("Fog", "Fog-Other", "f32", other)
        return document.set("Light", "Directional Light Angle0", "vec2", (0.5, turn * np.pi))

    weather = {"m00_00_0020_weatheroutdoor": file(3.0, 10.0, -1), "m00_00_0000_weatherbase": Gparam()}
    table = weather_changes(install("elden-ring", m10_00_0000=file(4.0, 1.0, 1), **weather), "m10_00", 5)
    assert table[["field", "value_id", "hour", "without", "value", "change"]].to_numpy().tolist() == [
        ["Fog-Other", 0, 0, 1, 10, 0.9],
        ["Fog-Level", 0, 12, 4, 3, 0.25],
    ]


def test_the_named_weathers_are_those_of_the_real_cutscene_param(elden_ring):
    words = np.ascontiguousarray(elden_ring.param_rows("CutsceneGparamWeatherParam").rows).view("<i2")
    assert set(NAMES) in [{*row[2:16], *row[28:30]} for row in words.tolist()]
    wet = elden_ring.param("WeatherParam").set_index("id").WetTime > 0
    assert all(wet[id] for id, name in NAMES.items() if "rain" in name)
    assert not any(wet[id] for id, name in NAMES.items() if "cloud" in name)


def test_real_topics_find_the_fields_in_use(sekiro, elden_ring):
    for game, map, weather in ((sekiro, "m11_01", None), (elden_ring, "m10_00", "rain")):
        table = value_at(game, map, ["Sun", "ambient", "fog", "exposure"], "19:30", weather)
        assert (len(table), set(table.source)) == (16, {"stored"})
    assert weather_changes(elden_ring, "m10_00", "fair").empty
    assert "Directional Light DiffColor0" in set(weather_changes(elden_ring, "m10_00", 20).field)
    with pytest.raises(UsageError, match="Elden Ring has no map m60_99_99_00"):
        value_at(elden_ring, "m60_99_99_00", "sun", 12)
    with pytest.raises(UsageError, match=r"no weather is called 'drizzle'.* rain \(20\)"):
        value_at(elden_ring, "m10_00", "sun", 12, "drizzle")


def test_sekiros_real_contrast_comes_from_mapbase(sekiro):
    row = answer(sekiro, "m11_01", "ReinhardContrast", 18)
    assert (row.value, row.file, row.bank, row.assumed) == (np.float32(1.45), "mapbase", 4, "")
    row = answer(sekiro, "m11_01", "ReinhardContrast", 18, files={4: None})
    assert (row.value, row.file) == (np.float32(1.6), "default")
    rows = bank_values(sekiro, bank_files(sekiro, "m11_01"), "ReinhardContrast", 18)
    assert rows.active.tolist() == [True, True, False]


@pytest.mark.parametrize(("name", "map", "weather"), [("sekiro", "m11_01", None), ("elden_ring", "m10_00", 20)])
def test_every_real_field_is_its_suppliers_own_value(request, name, map, weather):
    game = request.getfixturevalue(name)
    merged = value_at(game, map, "*", [3.3, 18], weather).query("source == 'stored'")
    assert merged.file.nunique() > 2
    for file, rows in merged.groupby("file"):
        own = game.gparam_at([3.3, 18], file, value_id=0).set_index(["group", "field", "hour"])[list("xyzw")]
        rows = rows.set_index(["group", "field", "hour"])[list("xyzw")]
        np.testing.assert_array_equal(rows, own.loc[rows.index])


def test_real_maps_that_borrow_or_lack_files(elden_ring):
    assert answer(elden_ring, "m31_02_00_00", "Light DiffColor0", 12).file == "m30_00_0000"
    assert "uses its family's" in answer(elden_ring, "m11_72", "Light DiffColor0", 12).assumed
    with pytest.warns(UserWarning, match="lacks m20_00_0000"):
        assert answer(elden_ring, "m20_00", "Light DiffColor0", 12).source == "missing file"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "m11_07"}, "no draw parameters for 'm11_07': did you mean 'm11_0"),
        ({"slot": 5}, "Sekiro has no m11_01_0500, .* m11_01 has 0000, 0010"),
        ({"files": {10: "mapoverride0000"}}, "did you mean 'mapoverride_0000'"),
        ({"field": "ReinhardContrst"}, "did you mean 'GS Presents - ToneMap-ReinhardContrast'"),
    ],
)
def test_what_the_real_game_lacks_is_refused(sekiro, options, message):
    with pytest.raises(UsageError, match=message):
        value_at(sekiro, **{"map": "m11_01", "field": "ReinhardContrast", "hours": 0} | options)
