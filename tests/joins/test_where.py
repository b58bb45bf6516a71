import numpy as np
import pytest
from documents import game_of
from installs import write_files

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Assumption
from workbench.demo.world import World
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.havok import add_collision, grid_mesh
from workbench.demo.writers.msb import Layout
from workbench.errors import UsageError

GAME, CASTLE = "elden-ring", "m10_00_00_00"
LIGHT, SUN = "LightSet ParamEditor", "Directional Light DiffColor0"
TONE_MAP, EXPOSURE = "Tone Map[Yebis]", "GS Presents - ToneMap-Exposure"


def floor(height):
    return grid_mesh(np.full((2, 2), float(height)), side=40)


def of_kind(hit_filter):
    return {"type_data": {0: bytes([hit_filter])}}


@pytest.fixture
def world():
    """Slot 0 has a sun and an exposure, slot 1 only a sun, and slot 2 only an exposure."""
    world = World()
    world.gparam(GAME, "default")
    world.gparam(GAME, "mapbase").set(LIGHT, SUN, "vec4", {0: (1, 1, 1, 1), 100: (1, 1, 1, 1)})
    for stem in ("m10_00", "m60_00"):
        base = world.gparam(GAME, f"{stem}_0000").set(TONE_MAP, EXPOSURE, "f32", 3.0)
        base.set(LIGHT, SUN, "vec4", {0: (1, 0.5, 0, 2), 100: (1, 0.5, 0, 4)})
    world.gparam(GAME, "m10_00_0100").set(LIGHT, SUN, "vec4", {0: (0, 0, 1, 1), 100: (0, 0, 1, 2)})
    world.gparam(GAME, "m10_00_0200").set(TONE_MAP, EXPOSURE, "f32", 1.0)
    return world


@pytest.fixture
def opened(tmp_path):
    def opened(world):
        files = {path: document.to_bytes() for (_, path), document in world.files.items()}
        files = {path: compress(data) if path.endswith(".dcx") else data for path, data in files.items()}
        return wb.open_game(write_files(tmp_path, files), GAME)

    return opened


def rows(table, topic, *columns):
    return table[table.topic == topic][list(columns)].to_numpy().tolist()


def field_rows(table, field, *columns):
    return table[table.field == field][list(columns)].to_numpy().tolist()


@pytest.fixture
def castle(world, opened):
    add_collision(world, CASTLE, floor(0), light_set=100)
    add_collision(world, CASTLE, floor(0), number=1, position=(0, 10, 0), selector_0=1, light_set=100)
    add_collision(world, CASTLE, floor(12), number=2, selector_0=9, patch=of_kind(15))  # a kill plane
    add_collision(world, CASTLE, floor(20), number=3, selector_0=2, patch=of_kind(17))
    world.layout(GAME, CASTLE).add_part("c0000_9000", "player", position=(1, 9.8, 1), entity_id=77)
    return opened(world)


@pytest.mark.parametrize(
    ("at", "collisions", "candidates"),
    [
        ((0, 5, 0), ["h000000"], []),
        ("19, 15, -19", ["h000001"], []),
        ("C0000_9000", ["h000001"], []),
        ("77", ["h000001"], []),
        ("h000003", ["h000003"], []),
        ((0, 25, 0), [], ["h000003", "h000001"]),
        ((30, 5, 0), [], ["h000000", "h000001", "h000003"]),
        (None, [], ["h000000", "h000001", "h000003"]),
    ],
)
def test_the_collision_is_the_floor_under_the_point_or_else_every_candidate(castle, at, collisions, candidates):
    table = wb.where(castle, "m10_00", at)
    assert table.name[table.topic == "collision"].tolist() == collisions
    assert table.name[table.topic == "candidate"].tolist() == candidates


def test_kept_bounds_change_no_answer_and_follow_a_moved_part(world, opened):
    add_collision(world, CASTLE, floor(0), position=(-50, 0, 0))
    add_collision(world, CASTLE, floor(0), number=1, position=(50, 0, 0))
    for x, name in ((-50, "h000000"), (50, "h000001"), (-69, "h000000")):
        assert rows(wb.where(opened(world), CASTLE, (x, 1, 0)), "collision", "name") == [[name]]
    world.layout(GAME, CASTLE).parts[0].put("record", 0x20, "3f", 0, 0, 99)
    assert rows(wb.where(opened(world), CASTLE, (0, 1, 99)), "collision", "name") == [["h000000"]]


def test_a_roof_in_the_same_mesh_does_not_hide_the_floor(world, opened):
    low, high = floor(0), floor(8)
    both = type(low)(np.vstack([low.vertices, high.vertices]), np.vstack([low.triangles, high.triangles + 4]))
    add_collision(world, CASTLE, both)
    assert rows(wb.where(opened(world), CASTLE, (3, 2, 1)), "collision", "height") == [[0]]


def test_each_group_takes_its_own_value_id(castle):
    table = wb.where(castle, CASTLE, (0, 5, 0), "19:30")
    assert field_rows(table, SUN, "value_id", "value", "shader", "file", "hides") == [
        [100, (1, 0.5, 0, 4), (4, 1, 0), "m10_00_0000", ("mapbase",)],
        [0, (1, 0.5, 0, 2), (2, 0.5, 0), "m10_00_0000", ("mapbase",)],
    ]
    assert field_rows(table, EXPOSURE, "value_id", "value", "shader") == [[0, 3, 8]]
    assert rows(table, "bank", "bank", "file", "axis_time") == [
        [5, "m10_00_0000", 13],
        [4, "mapbase", 13],
        [1, "default", 13],
    ]


def test_a_field_that_the_slot_lacks_has_both_answers(castle):
    table = wb.where(castle, CASTLE, collision="h000003")
    assert field_rows(table, SUN, "falls_back", "file", "shader") == [
        [True, "m10_00_0000", (2, 0.5, 0)],
        [False, "mapbase", (1, 1, 1)],
    ]
    assert field_rows(table, EXPOSURE, "file", "value") == [["m10_00_0200", 1]]


def test_a_check_hears_what_the_answer_assumes(castle):
    with evidence.recording() as facts:
        table = wb.where(castle, CASTLE, (0, 5, 0))
    heard = {fact.text for fact in facts if isinstance(fact, Assumption)}
    assert "characters take the light set that their collision names" in heard
    assert heard == {note for notes in table.assumed for note in notes.split("; ") if note} | {
        "no box of a neighbouring map reaches the point"
    }


def test_boxes_are_turned_faded_and_ranked(world, opened):
    layout = world.layout(GAME, CASTLE).add_box(1, size=(100, 100, 100), priority=1, transition_distance=0)
    layout.add_box(2, size=(2, 40, 20), rotation=(0, 90, 0), priority=9, transition_distance=4, group_word=7)
    layout.add_box(3, size=(2, 40, 20)).add_box(4, size=(0, 0, 0))
    found = rows(wb.where(opened(world), CASTLE, (15, 5, 0)), "box", "name", "probe_group", "edge_distance", "fade")
    assert found == [
        ["Env_Box002", 7, pytest.approx(1), pytest.approx(0.15625)],
        ["Env_Box001", 1, pytest.approx(5), 1],
    ]


@pytest.mark.parametrize(
    ("map", "at"),
    [
        ("m60_42_36_00", (120, 5, 0)),
        ("m60_43_36", (-136, 5, 0)),
        ("m60_10_09_02", (248, 5, -384)),
        ("m60", "248,5,640"),
    ],
)
def test_an_open_world_position_finds_its_tile_and_the_boxes_around_it(world, opened, map, at):
    world.layout(GAME, "m60_42_36_00").add_collision("h423600")
    world.layout(GAME, "m60_43_36_00").add_box(1, position=(-128, 0, 0), size=(20, 20, 20), priority=2)
    world.layout(GAME, "m60_00_00_99").add_box(900, position=(248, 0, 640), size=(8, 8, 20), priority=1)
    world.layout(GAME, "m60_10_09_02")
    table = wb.where(opened(world), map, at)
    assert rows(table, "box", "map", "edge_distance") == [["m60_43_36_00", pytest.approx(2)], ["m60_00_00_99", 4]]
    assert rows(table, "candidate", "map", "name") == [["m60_42_36_00", "h423600"]]


def test_without_the_layout_each_slot_is_a_candidate(world, opened):
    table = wb.where(opened(world), "m10_00")
    assert rows(table, "candidate", "slot") == [[0], [1], [2]]
    assert table.light_set.isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "1,2"}, "expected a position X,Y,Z"),
        ({"at": (1, np.nan, 2)}, "expected a position X,Y,Z"),
        ({"at": "c0000_900"}, "has no part 'c0000_900': did you mean 'c0000_9000'"),
        ({"collision": "h00000"}, "has no collision 'h00000': did you mean"),
        ({"slot": 5}, "no collision there has slot 5, only 0, 1, 2"),
        ({"hour": [1, 2]}, "expected one hour"),
        ({"map": "m60"}, "spans many tiles"),
        ({"map": "m60", "at": (1e6, 0, 0)}, "lies outside the open world"),
    ],
)
def test_a_wrong_call_says_what_was_expected(castle, options, message):
    with pytest.raises(UsageError, match=message):
        wb.where(castle, **{"map": CASTLE} | options)


def test_the_start_of_a_name_means_every_file_that_starts_so(tmp_path):
    gparams = {name: Gparam().set("Fog", "Level", "f32", 1.0) for name in ("m11_01_0000", "m11_01_0100", "m11_02_0000")}
    layouts = {name: Layout("sekiro").add_box(1).add_collision("h0") for name in ("m11_01_00_00", "m11_02_00_00")}
    game = game_of(tmp_path, "sekiro", gparams=gparams, layouts=layouts)
    for table in (game.gparams, game.gparam_files, game.gparam_groups, game.gparam_fields):
        assert set(table("m11_01").file) == {"m11_01_0000", "m11_01_0100"}
    for table in (game.env_boxes, game.collisions, game.parts):
        assert set(table("m11_01")["map"]) == {"m11_01_00_00"}


def test_sekiros_real_gate_has_the_printed_constants(sekiro):
    table = wb.where(sekiro, "m11_01", "c0000_0000", "18:00", collision="h000000")
    shader = {(row.field.split()[-1], row.value_id): row.shader for row in table.dropna(subset="field").itertuples()}
    assert shader["DiffColor0", 100] == pytest.approx((2, 1.230, 0.692), abs=5e-4)
    assert shader["Angle0", 0] == pytest.approx((0, 0.4226, -0.9063), abs=5e-5)
    fog = [shader[name, 0] for name in ("FixedDensity", "HeightFogDistribution", "Scale", "FarDepth")]
    assert fog == pytest.approx([0.0015, 0.08, 0.125, 300])
    whole_maps = table[table.name.str.startswith("Env_Box000")]
    assert set(whole_maps["map"]) == {"m11_00_00_00", "m11_01_00_00", "m11_02_00_00"}


def test_real_rain_hides_stormveils_own_file(elden_ring):
    table = wb.where(elden_ring, "m10_00", hour="19:30", weather="rain", collision="h001300")
    lights = table.dropna(subset="field")
    assert (set(lights.file), set(lights.source)) == ({"m00_00_0020_weatheroutdoor"}, {"stored"})
    assert all(hides[0] == "m10_00_0000" for hides in lights.hides)
    assert field_rows(table, SUN, "value_id", "key_hours") == [[100, (18.5, 21.5)], [0, (18.5, 21.5)]]
