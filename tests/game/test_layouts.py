import numpy as np
import pandas as pd
import pytest
from documents import assert_starts_with, expected_table, game_of

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Read
from workbench.demo.writers.msb import Layout
from workbench.errors import MissingInput, UsageError

GAMES = ["sekiro", "elden-ring"]
TABLES = ["env_boxes", "env_box_bytes", "env_points", "collisions", "collision_bytes", "parts"]
BOX = {"group_word": 901, "enable_distance": 1.5, "transition_distance": 2.5, "parallax": 1, "priority": 90}
BOX_FIELDS = {
    "sekiro": BOX | {"mode": 258, "diffuse_scale": 0.5, "specular_scale": 0.25, "entity_id": 7},
    "elden-ring": BOX | {"specular_scale": 0.5, "point_light_scale": 0.25, "word_34": 30, "entity_id": 4_000_000_000},
}
COLLISION = {"light_set": 100, "fog": 1, "scattering": 2, "env_map": 3, "transition_time": 4.0}
COLLISION |= {"selector_0": 9, "selector_1": 8, "selector_2": -1, "selector_3": 6}
COLLISION_FIELDS = {
    "sekiro": COLLISION,
    "elden-ring": COLLISION
    | {"override": 200, "scene_byte_28": 1, "scene_byte_29": 2, "scene_byte_32": 21, "scene_byte_33": 0},
}


def opened(folder, layout):
    return game_of(folder, layout.game, layouts={"m10_00_00_00": layout})


@pytest.mark.parametrize("game", GAMES)
def test_every_column_of_a_box(tmp_path, game):
    layout = Layout(game).add_box("Env_Box902_映りこみ用1", (1, 2, 3), (7, 8, 9), (4, 5, 6), **BOX_FIELDS[game])
    expected = {"map": "m10_00_00_00", "name": "Env_Box902_映りこみ用1", "number": 902, "shape": 5} | BOX_FIELDS[game]
    placement = ["x", "y", "z", "rotation_x", "rotation_y", "rotation_z", "width", "depth", "height"]
    expected |= dict(zip(placement, range(1, 10), strict=True)) | ({"group": 901} if game == "elden-ring" else {})
    assert opened(tmp_path, layout).env_boxes().to_dict("records") == [expected]


def test_groups_numbers_and_repeated_names(tmp_path):
    layout = Layout("elden-ring").add_box(2).add_box(2).add_box(3, group_word=0).add_box("箱", shape=2)
    boxes = opened(tmp_path, layout).env_boxes()
    assert boxes.name.tolist() == ["Env_Box002", "Env_Box002 {2}", "Env_Box003", "箱"]
    assert (boxes.number.tolist(), boxes.group.tolist()) == ([2, 2, 3, pd.NA], [2, 2, 0, pd.NA])
    assert boxes.width.isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("game", GAMES)
def test_every_column_of_a_collision(tmp_path, game):
    collisions = opened(
        tmp_path, Layout(game).add_part("m1").add_collision("h1", **COLLISION_FIELDS[game])
    ).collisions()
    expected = {"map": "m10_00_00_00", "name": "h1", "scene_byte_32": None, "override": None} | COLLISION_FIELDS[game]
    assert collisions.to_dict("records") == [expected]
    assert (collisions.selector_0 * 100).item() == 900


def test_stored_bytes(tmp_path):
    layout = Layout("elden-ring").add_box(1, patch={"type_data": {0x10: b"here"}})
    game = opened(tmp_path, layout.add_collision("h1", patch={"scene": {76: b"last"}}))
    box = game.env_box_bytes().iloc[0]
    assert [len(block) for block in box[["record", "shape", "type_data", "entity"]]] == [0x68, 12, 0x3C, 0x10]
    assert (box.type_data[0x10:0x14], game.collision_bytes().scene[0][76:]) == (b"here", b"last")


@pytest.mark.parametrize("game", GAMES)
def test_parts_and_points(tmp_path, game):
    fields = {"entity_id": 8904020, "entity_groups": (8907020, 5), "draw_groups": (0, 33, 255), "display_groups": (7,)}
    fields |= {"light_set": 100} | ({"draw_param_id": 17, "uses_draw_param": 1} if game == "elden-ring" else {})
    layout = Layout(game).add_part("m900020_0000", position=(1, 2, 3), scale=(4, 5, 6), **fields)
    layout.add_part("c0000_0000", "player").add_part("odd", 77).add_point("Env_point012", (7, 8, 9))
    opened_game = opened(tmp_path, layout)
    parts = opened_game.parts()
    assert parts.iloc[0][list(fields)].to_dict() == fields
    assert parts.iloc[0][["model", "z", "scale_x"]].tolist() == ["m900020", 3, 4]
    assert (parts.kind.tolist(), parts.light_set.tolist()) == (["map_piece", "player", "77"], [100, pd.NA, 0])
    assert parts.entity_groups[1] == parts.draw_groups[1] == ()
    assert opened_game.env_points()[["number", "x", "y", "z"]].values.tolist() == [[12, 7, 8, 9]]


@pytest.mark.parametrize("odd", ["", "a" * 31, "a" * 32, "a" * 200, "篝火\U0001f525", "\u0100\u0001"])
def test_parts_keep_names_of_any_length_and_script(tmp_path, odd):
    layout = Layout("sekiro").add_part("first").add_part(odd).add_part("last").add_part("first")
    assert opened(tmp_path, layout).parts().name.tolist() == ["first", odd, "last", "first {2}"]


def test_each_part_has_its_own_groups_whatever_its_neighbours_have(tmp_path):
    groups = [(), (1, 255), (1, 255), (), (0,), (1, 255), tuple(range(256)), ()]
    layout = Layout("sekiro")
    for number, bits in enumerate(groups):
        layout.add_part(f"m000000_{number}", draw_groups=bits)
    assert opened(tmp_path, layout).parts().draw_groups.tolist() == groups


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("table", TABLES)
def test_empty_tables_keep_their_columns(tmp_path, game, table):
    layouts = {"m10_00_00_00": Layout(game).add_box(1).add_point(1).add_collision("h1"), "m11_00_00_00": Layout(game)}
    read = getattr(game_of(tmp_path, game, layouts=layouts), table)
    assert (len(read("m11_00_00_00")), len(read())) == (0, 1)
    pd.testing.assert_series_equal(read("m11_00_00_00").dtypes, read().dtypes)


def test_names_and_patterns(tmp_path):
    layouts = {name: Layout("sekiro").add_box(1) for name in ["m10_00_00_00", "m11_00_00_00", "M11_01_00_00"]}
    game = game_of(tmp_path, "sekiro", layouts=layouts)
    assert game.env_boxes("m11_*")["map"].tolist() == ["m11_00_00_00", "m11_01_00_00"]
    assert game.env_boxes("/map/MapStudio/M10_00_00_00.msb.dcx")["map"].tolist() == ["m10_00_00_00"]
    with pytest.raises(MissingInput, match=r"m99_00_00_00\.msb\.dcx"):
        game.env_boxes("m99_00_00_00")
    with pytest.raises(UsageError, match="expected a name or a pattern"):
        game.env_boxes(10)


def test_a_second_call_is_evidence_too_and_ignores_edits_to_the_first(tmp_path):
    game = opened(tmp_path, Layout("sekiro").add_box(1))
    first = game.env_boxes()
    first.loc[0, ["name", "x", "group_word"]] = ["edited", 5, 5]
    with evidence.recording() as facts:
        assert game.env_boxes().loc[0, ["name", "x", "group_word"]].tolist() == ["Env_Box001", 0, -1]
    assert [fact.path for fact in facts if isinstance(fact, Read)] == ["/map/mapstudio/m10_00_00_00.msb.dcx"]


@pytest.mark.parametrize("folder", ["sekiro", "elden-ring", "elden-ring-2024"])
def test_real_layouts_equal_the_reference_reader(corpus, folder):
    game = wb.open_game(corpus / folder, folder.removesuffix("-2024"))
    assert_starts_with(game.env_boxes(), expected_table(corpus, folder, "env_boxes"))
    assert_starts_with(game.collisions(), expected_table(corpus, folder, "collisions"))


def test_real_type_data_gives_the_published_split(sekiro):
    boxes = sekiro.env_boxes("m11_01_00_00")
    assert boxes["mode"].value_counts().to_dict() == {0: 87, 2: 17, 1: 2, 258: 1}
    assert boxes[boxes.number.between(900, 917)][["parallax", "priority"]].drop_duplicates().values.tolist() == [
        [1, 90]
    ]
    assert set(boxes.number) <= set(sekiro.env_points("m11_01_00_00").number)


def test_real_parts(elden_ring):
    parts = elden_ring.parts("m60_00_00_99")
    land = parts[parts.model.str.fullmatch(r"m90\d{4}")]
    assert (len(parts), len(land) > 30) == (637, True)
    np.testing.assert_array_equal(land.x, (land.model.str[3:5].astype(int) - 10) * 1024)
    collisions = elden_ring.parts("m10_00_00_00").query("kind == 'collision'")
    assert collisions.light_set.tolist() == elden_ring.collisions("m10_00_00_00").light_set.tolist()


def test_choosing_parts_equals_filtering_them_all(elden_ring):
    parts = elden_ring.parts("m1*")
    for options, keep in [
        ({"model": "aeg096_*"}, parts.model.str.startswith("AEG096_", na=False)),
        ({"with_draw_param": True}, parts.draw_param_id != 0),
    ]:
        assert 0 < keep.sum() < len(parts)
        pd.testing.assert_frame_equal(elden_ring.parts("m1*", **options), parts[keep].reset_index(drop=True))
    assert elden_ring.parts("m10_00_00_00", model="none").empty


def test_a_forgotten_table_is_let_go_and_is_read_again(tmp_path):
    game = opened(tmp_path, Layout("sekiro").add_part("m000000_0000"))
    game.parts()
    evidence.forget_tables(game)
    opened(tmp_path, Layout("sekiro").add_part("m000000_0001"))
    assert game.parts().name.tolist() == ["m000000_0001"]


@pytest.mark.parametrize("name", ["sekiro", "elden_ring"])
def test_each_column_of_parts_is_the_same_when_read_alone(request, name):
    game, maps = request.getfixturevalue(name), "m11_0?_00_00"
    whole = game.parts(maps)
    for column in whole:
        pd.testing.assert_frame_equal(game.parts(maps, columns=column), whole[[column]])
    chosen = whole.loc[whole.model.str.match("h00"), ["fog", "name"]].reset_index(drop=True)
    assert len(chosen) > 10
    pd.testing.assert_frame_equal(game.parts(maps, model="H00*", columns=["fog", "name"]), chosen)
    with pytest.raises(UsageError, match=r"unknown column of parts\(\) 'modle'.*model"):
        game.parts(maps, columns="modle")
