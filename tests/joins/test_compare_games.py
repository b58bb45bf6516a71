import shutil

import numpy as np
import pytest
from edited import SUN, doubled, edit_floats, noise, put, red_sun

import workbench as wb
from workbench.base.locations import write_whole
from workbench.claims import evidence
from workbench.claims.facts import Assumption, Read
from workbench.demo.writers import dcx
from workbench.demo.writers.archive import pack
from workbench.demo.writers.emevd import Parameter, ScriptDocument
from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout
from workbench.demo.writers.param import RegulationDocument, Row
from workbench.errors import UsageError
from workbench.game.draw_parameters import gparam_path

MAP, RAIN, WET = "m10_00_0000", "m00_00_0020_weatheroutdoor", "m00_00_0000_weatherbase"
LAYOUT, OTHER_LAYOUT = "/map/mapstudio/m10_00_00_00.msb.dcx", "/map/mapstudio/m11_00_00_00.msb.dcx"


def level(values, kind="f32", **options):
    return Gparam(**options).set("Fog", "Level", kind, values)


def regulation():
    document = RegulationDocument()
    document.param("WeatherParam").set(0, GparamId=0)
    document.param("WeatherParam").set(20, GparamId=20, WetTime=20)
    document.param("GparamRefSettings").set(31000000, RefTargetMapId=10000000)
    return document


@pytest.fixture
def games(tmp_path):
    """Two folders with the same banks, and each side's own files by name or path. None leaves one out."""

    def make(*sides, **options):
        names = ("default", "mapbase", MAP, RAIN, WET, "m00_00_0000_weatheroutdoor")
        usual = dict.fromkeys(names, Gparam()) | {"/regulation.bin": regulation()}
        for side, files in zip(("old", "new"), sides, strict=True):
            for name, file in (usual | files).items():
                if file is not None:
                    content = file.to_binder() if isinstance(file, RegulationDocument) else file
                    put(tmp_path / side, name if name.startswith("/") else gparam_path(name), content)
        return [wb.open_game(tmp_path / side, "elden-ring", **options) for side in ("old", "new")]

    return make


def rows(table, *columns):
    table = table[list(columns)].astype(object)
    return [tuple(row) for row in table.where(table.notna(), None).to_numpy()]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (level({0: {0: 1, 12: 2}}, offset=6.5), level({0: {0: 1, 12: 4}}, offset=6.5), [(18.5, "changed", 2, 4)]),
        (level({0: {0: 1, 12: 3}}), level({0: {0: 1, 6: 5, 12: 3}}), [(6, "changed", 2, 5)]),
        (level({0: {0: 1, 12: 3}}), level({0: {0: 1, 6: 2, 12: 3}}), []),  # a key on the line that was there
        (level(1.0), level({0: {0: 1, 12: 3}}), [(12, "changed", 1, 3)]),
        (level(0.00001), level(0.00002), [(None, "changed", 0.00001, 0.00002)]),
        (level({0: {0: 0.35, 12: 0}}), level({0: {0: 0.350001, 12.000001: 1e-7}}), []),
        (level(100_000_000, "s32"), level(100_000_001, "s32"), [(None, "changed", 100_000_000, 100_000_001)]),
        (level(1.0), level(np.inf), [(None, "changed", 1, np.inf)]),
        (level(True, "bool", version=3), level(False, "bool", version=3), [(None, "changed", True, False)]),
        (level("a", "string"), level("b", "string"), [(None, "changed", "a", "b")]),
        (level(1.0), level(1.0).set("Fog", "More", "string", "a"), [(None, "added", None, "a")]),
        (level(1.0), level(1.0).set("Fog", "More", "vec2", (1, 2)), [(None, "added", None, (1, 2))]),
        (level(1.0).set("Fog", "More", "f32", 2), level(1.0), [(None, "removed", 2, None)]),
        (level(1.0), level(1.0).extra("Fog", ids=[]), [(None, "changed", (0,), ())]),
    ],
)
def test_a_value_is_compared_at_clock_hours(games, old, new, expected):
    assert rows(wb.compare(*games({MAP: old}, {MAP: new})), "hour", "change", "old", "new") == expected


def test_moving_the_axis_moves_every_key(games):
    found = wb.compare(*games(*({MAP: level({0: {0: 0, 12: 12}}, offset=offset)} for offset in (0, 6))))
    assert rows(found[found.field == "Level"], "hour", "old", "new") == [(0, 0, 6), (6, 6, 0), (12, 12, 6), (18, 6, 12)]
    assert rows(found[found.name == "header"], "field", "old", "new") == [("axis_offset", 0, 6)]


def test_the_first_field_of_a_group_resets_the_others(games):
    found = wb.compare(*games({}, {RAIN: level(1.0)}))
    assert rows(found, "field", "new") == [("Level", 1), ("fields that it lacks", "reset to their reference values")]


def test_the_largest_edit_comes_first(games):
    old, new = (level({0: 10, 1: 10, 2: 10}), level({0: 11, 1: 40, 2: 5}))
    found = wb.compare(*games({MAP: old}, {MAP: new}))
    assert found.value_id.tolist() == [1, 2, 0] and found["size"].tolist() == pytest.approx([0.75, 0.5, 1 / 11])


OTHER_FIELD = Gparam().set("Fog", "Other", "f32", 1.0)


@pytest.mark.parametrize(
    ("edited", "others", "shows", "weathers", "hidden_by"),
    [
        (MAP, {}, "yes", (0, 20), {}),
        (MAP, {RAIN: level(9.0)}, "partly", (0,), {RAIN: (20,)}),
        (MAP, {RAIN: OTHER_FIELD}, "partly", (0,), {RAIN: (20,)}),  # the loader creates the field
        (MAP, {RAIN: level({5: 1.0}).extra("Fog", rows_inactive=1)}, "yes", (0, 20), {}),
        (MAP, {WET: level(9.0)}, "partly", (0,), {WET: (20,)}),
        (MAP, {RAIN: None}, "unknown", (0,), {}),
        (MAP, {RAIN: b"damaged"}, "unknown", (0,), {}),
        (MAP, {RAIN: level(9.0), "/regulation.bin": None}, "partly", (), {RAIN: ()}),
        (MAP, {"/regulation.bin": None}, "unknown", (), {}),
        (RAIN, {}, "yes", (20,), {}),
        (WET, {RAIN: level(9.0)}, "no", (), {RAIN: (20,)}),
        ("m00_00_0077_weatheroutdoor", {}, "no", (), {}),
        ("default", {"mapbase": level(9.0)}, "no", (), {"mapbase": (0, 20)}),
        ("mapbase", {MAP: level(9.0)}, "partly", (0, 20), {MAP: ()}),
        ("m31_00_0000", {}, "no", (), {}),  # the regulation sends its map elsewhere
        ("s10_00_0010", {}, "unknown", (), {}),
    ],
)
def test_where_an_edit_shows(games, edited, others, shows, weathers, hidden_by):
    found = wb.compare(*games(others | {edited: level(1.0)}, others | {edited: level(2.0)}))
    assert rows(found, "shows", "weathers", "hidden_by") == [(shows, weathers, hidden_by)] and found.assumed[0]


@pytest.mark.parametrize("record", [{"ids": [0]}, {"force_id_0": 1}])
def test_an_edit_to_a_value_id_that_is_never_read_does_not_show(games, record):
    found = wb.compare(*games(*({MAP: level({0: 1, 100: value}).extra("Fog", **record)} for value in (1, 2))))
    assert rows(found, "shows", "assumed") == [("no", "the group's extra record leaves value ID 100 unread")]


def test_boxes_and_collisions(games):
    old = Layout("elden-ring").add_box(1, rotation=(0, 180, 0)).add_box(2).add_box(3).add_collision("h1", light_set=0)
    new = Layout("elden-ring").add_box(1, (1e-5, 0, 0), rotation=(0, -180, 0)).add_box(2, (0, 10, 0)).add_box(4)
    new.add_collision("h1", light_set=100, position=(1, 0, 0))
    emptied = {OTHER_LAYOUT: Layout("elden-ring").add_box(9)}, {OTHER_LAYOUT: Layout("elden-ring")}
    found = wb.compare(*games({LAYOUT: old} | emptied[0], {LAYOUT: new} | emptied[1]))
    assert set(rows(found, "kind", "map", "name", "change", "field", "new", "size")) == {
        ("box", "m10_00_00_00", "Env_Box002", "changed", "y", 10, 0.5),
        ("box", "m10_00_00_00", "Env_Box003", "removed", "", None, 1),
        ("box", "m10_00_00_00", "Env_Box004", "added", "", None, 1),
        ("box", "m11_00_00_00", "Env_Box009", "removed", "", None, 1),
        ("collision", "m10_00_00_00", "h1", "changed", "light_set", 100, 1),
        ("collision", "m10_00_00_00", "h1", "changed", "x", 1, 1),
    }


def test_params_by_field_and_by_byte(games):
    old, new = regulation(), regulation()
    for value, side in enumerate((old, new)):
        side.param("Mystery", Row("MYSTERY_ST", 6, "5 last:B")).set(7, last=value)
        side.param("Grown", Row("GROWN_ST", 4 + 4 * value)).set(1)
        side.param("Filled", Row("FILLED_ST", 4))
        side.param("AssetEnvironmentGeometryParam").set(1, isSkydomeFlag=value)[60] |= 0x80 * value
    new.param("Filled").set(3)
    new.param("WeatherParam").set(20, WetTime=20.000002, GparamId=21)
    found = wb.compare(*games({"/regulation.bin": old}, {"/regulation.bin": new}))
    assert set(rows(found, "group", "name", "change", "field", "new")) == {
        ("WeatherParam", "row 20", "changed", "GparamId", 21),
        ("Mystery", "row 7", "changed", "bytes at 0x4", b"\0\1\0\0"),
        ("Grown", "", "changed", "bytes in a row", 8),
        ("Filled", "row 3", "added", "", None),
        ("AssetEnvironmentGeometryParam", "row 1", "changed", "isSkydomeFlag", 1),
        ("AssetEnvironmentGeometryParam", "row 1", "changed", "bytes at 0x3c", b"\x80\0\0\0"),
    }


def test_an_inserted_instruction_does_not_move_those_after_it(games):
    old, new = ScriptDocument("elden-ring"), ScriptDocument("elden-ring")
    new.event(1).add("9:9", "i", 5)
    for hour, side in ((6, old), (18, new)):
        side.event(1).add("9:1")
        side.event(1).call("2001:4", hour=hour)
        side.event(2).add("9:2", "i", Parameter(4 * (hour > 6)))
        side.event(hour).add("9:1")
    found = wb.compare(*games({"/event/common.emevd.dcx": old}, {"/event/common.emevd.dcx": new}))
    assert {(name, change, field, (text or "")[:16]) for name, change, field, text in rows(found, *ROW)} == {
        ("event 1", "changed", "instruction 0", "9:9(05000000)"),
        ("event 1", "changed", "instruction 2", "set_time(hour=18"),
        ("event 2", "changed", "instruction 0", "9:2(00000000, 4 "),
        ("event 6", "removed", "", ""),
        ("event 18", "added", "", ""),
    }


ROW = "name", "change", "field", "new"


@pytest.mark.parametrize(
    ("knowledge", "changes"),
    [("none", ["only in old", "only in new"]), ("word", ["removed", "added"]), ("archives", ["removed", "added"])],
)
def test_a_file_is_removed_only_from_a_build_that_is_known_to_be_whole(games, tmp_path, knowledge, changes):
    sides = {"m11_00_0000": Gparam()}, {"m12_00_0000": Gparam()}
    opened = games(*sides, complete=["draw-parameters"] * (knowledge == "word"))
    if knowledge == "archives":
        for side in ("old", "new"):
            pack(tmp_path / side, tmp_path / f"{side} game", "elden-ring", tmp_path / f"{side} keys")
        opened = [wb.open_game(tmp_path / f"{s} game", "elden-ring", tmp_path / f"{s} keys") for s in ("old", "new")]
    assert dict(rows(wb.compare(*opened), "file", "change")) == dict(
        zip(["m11_00_0000", "m12_00_0000"], changes, strict=True)
    )


@pytest.mark.parametrize(("content", "changes"), [(b"BND4 old", []), (b"BND4 new", [("file", "changed")])])
def test_a_mods_bundle_is_compared_by_its_content(games, tmp_path, content, changes):
    games({}, {})
    for side, stored in (("old", dcx.compress(b"BND4 old")), ("mod", dcx.compress(content, "ZSTD"))):
        write_whole(tmp_path / side / "shader/gxshader.shaderbnd.dcx", stored)
    sides = (wb.open_game(tmp_path / "old", "elden-ring", overlays=mods) for mods in ([], [tmp_path / "mod"]))
    assert rows(wb.compare(*sides), "kind", "change") == changes


def test_a_damaged_file_costs_no_other(games):
    opened = games({MAP: level(1.0)}, {MAP: level(2.0), "default": b"junk"})
    with pytest.warns(UserWarning, match="not compared: elden-ring/param/drawparam/default"):
        assert rows(wb.compare(*opened), "file", "change") == [(MAP, "changed"), ("default", "unreadable")]


def test_only_files_that_differ_are_decoded_and_under_a_mod_only_they_are_read(games, tmp_path, monkeypatch):
    old, new = games({LAYOUT: Layout("elden-ring")}, {LAYOUT: Layout("elden-ring").add_box(1)})
    decoded, read = set(), new.read
    monkeypatch.setattr(new, "read", lambda path: decoded.add(path) or read(path))
    assert len(wb.compare(old, new)) == 1 and decoded == {LAYOUT}
    put(tmp_path / "mod", LAYOUT, Layout("elden-ring").add_box(1))
    with evidence.recording() as facts:
        wb.compare(old, wb.open_game(tmp_path / "old", "elden-ring", overlays=[tmp_path / "mod"]))
    assert {fact.path for fact in facts if isinstance(fact, Read)} == {LAYOUT}


def test_a_check_that_asks_where_an_edit_shows_rests_on_assumptions(games):
    with evidence.recording() as facts:
        wb.compare(*games({MAP: level(1.0)}, {MAP: level(2.0)}))
    assert any(isinstance(fact, Assumption) for fact in facts)


def test_wrong_calls(games, tmp_path):
    old, new = games({}, {})
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match="two games or two tables"):
        wb.compare(old, new.param("WeatherParam"))
    with pytest.raises(UsageError, match="two builds of one game"):
        wb.compare(old, wb.open_game(tmp_path / "empty", "sekiro"))
    with pytest.raises(wb.MissingInput, match="nothing of Elden Ring can be compared"):
        wb.compare(old, wb.open_game(tmp_path / "empty", "elden-ring"))


def modded(corpus, game, mod):
    return wb.open_game(corpus / game.name, game.name, corpus / "path-lists", overlays=[mod])


def test_stormveils_red_sun_beside_noise_and_recompression(corpus, elden_ring, tmp_path):
    edit_floats(elden_ring, tmp_path, MAP, red_sun)
    edit_floats(elden_ring, tmp_path, "m10_00_0800", noise)
    put(tmp_path, LAYOUT, elden_ring.read(LAYOUT), "ZSTD")
    found = wb.compare(elden_ring, modded(corpus, elden_ring, tmp_path))
    assert set(rows(found, "map", "name", "field", "shows")) == {("m10_00", "sun colour", SUN, "partly")}
    own = found[found.value_id == 0]
    assert own.hour.tolist() == [3.5, 5, 6.5, 10.5, 14.5, 18.5, 21.5]
    assert rows(own, "old", "new")[5] == ((1, 0.941176, 0.862745, 0.35), (1, 0, 0, 0.35))
    assert 0 in own.weathers.iloc[0] and own.hidden_by.iloc[0][RAIN] == (20, 21)


@pytest.mark.parametrize("file", [MAP, RAIN, WET])
def test_an_edit_shows_exactly_where_value_at_changes(corpus, elden_ring, tmp_path, file):
    edit_floats(elden_ring, tmp_path, file, doubled)
    new = modded(corpus, elden_ring, tmp_path)
    edits = wb.compare(elden_ring, new).query("value_id == 0").groupby("group").head(1)
    assert len(edits)
    for edit in edits.itertuples():
        for weather in (0, 1, 20, 60, 81, 99):
            asked = "m10_00", edit.field, np.nan_to_num(edit.hour), weather
            before, after = (wb.value_at(game, *asked, group=edit.group).iloc[0] for game in (elden_ring, new))
            assert (weather in edit.weathers) == (str(before.value) != str(after.value))
            hiders = [name for name, weathers in edit.hidden_by.items() if weather in weathers]
            assert hiders in ([], [after.file]) and (hiders or weather in edit.weathers or file != MAP)


def test_sekiro_has_no_weather_to_hide_a_maps_edit(corpus, sekiro, tmp_path):
    edit_floats(sekiro, tmp_path, "m11_01_0000", red_sun)
    found = wb.compare(sekiro, modded(corpus, sekiro, tmp_path))
    assert set(rows(found, "field", "shows", "weathers")) == {(SUN, "yes", ())}


def test_a_mod_adds_a_file_only_if_the_game_is_known_to_lack_it(corpus, elden_ring, tmp_path):
    for name in ("m10_00_0700", "m00_00_0701_weatheroutdoor"):
        put(tmp_path, gparam_path(name), elden_ring.read(gparam_path(MAP)))
    found = wb.compare(elden_ring, modded(corpus, elden_ring, tmp_path))
    assert rows(found, "file", "change") == [("m10_00_0700", "added"), ("m00_00_0701_weatheroutdoor", "only in new")]


def test_layouts_that_another_tool_compressed_are_no_change(corpus, elden_ring, tmp_path):
    shutil.copytree(corpus / "loose" / "deflate-twins", tmp_path / "map" / "mapstudio")
    new = modded(corpus, elden_ring, tmp_path)
    assert new.catalogue.overlays[0].matching("/map/*") and wb.compare(elden_ring, new).empty


def test_between_two_real_builds_parts_changed_and_no_box_or_collision_did(corpus, elden_ring):
    found = wb.compare(elden_ring, wb.open_game(corpus / "elden-ring-2024", "elden-ring", corpus / "path-lists"))
    assert set(found.kind) == {"part", "file"} and set(found.change[found.kind == "file"]) == {"only in old"}
    assert ("m12_01_00_00", "AEG099_015_9001", "x", 201.365, 201.905) in rows(
        found, "map", "name", "field", "old", "new"
    )
