import numpy as np
import pytest
from in_process import helpers_of

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Population, Read
from workbench.demo.parts import stormveil
from workbench.demo.world import World
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.frame import FrameSketch
from workbench.demo.writers.textures import PackageDocument
from workbench.errors import MissingInput
from workbench.frames import open_frames
from workbench.joins import regions

bound_groups = helpers_of("probe-groups").bound_groups
FIRST = "stormveil-regions-0715"


@pytest.fixture
def world():
    world = World()
    stormveil.plant(world)
    world.frames = {FIRST: world.frames[FIRST]}
    return world


@pytest.fixture
def opened(tmp_path):
    def write_and_open(world, game="elden-ring"):
        for (_, path), document in world.files.items():
            file = tmp_path / game / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(compress(document.to_bytes()))
        for name, sketch in world.frames.items():
            sketch.write(tmp_path / "frames" / name)
        return open_frames(tmp_path / "frames"), wb.open_game(tmp_path / game, game)

    return write_and_open


def test_each_draw_gets_its_box_and_the_group_that_it_binds(world, opened):
    frames, game = opened(world)
    drawn = bound_groups(frames, game)
    assert dict(zip(drawn.number, drawn.bound, strict=True)) == {n: n for n in stormveil.BOXES} | {902: 901}
    assert np.allclose(drawn[["shift_x", "shift_y", "shift_z"]], stormveil.TRANSLATION, atol=1e-4)
    assert regions.drawn_boxes(frames, game).name.isna().sum() == 1  # the foreign region; the stencil draw is no row


def test_a_working_cube_stands_for_its_sources_and_a_shared_cube_keeps_its_candidates(world, opened):
    textures = regions.identified_textures(*opened(world))
    assert set(textures.groupby("event").size()) == {10}
    assert textures.states[textures.matches > 1].tolist() == [frozenset(stormveil.SHARING_STATES)] * 2
    assert (textures.matches == 0).sum() == 10


def test_volumes_of_two_groups_bind_no_group(world, opened):
    first, second = world.frames[FIRST].find("*[Lerp]")[:2]
    first.bind("t27", second.binding("t27")["resource"])
    assert bound_groups(*opened(world)).query("bound.isna()").number.tolist() == [0]


def test_a_draw_with_a_volume_from_elsewhere_is_not_identified(world, opened):
    first, *_, foreign = world.frames[FIRST].find("*[Lerp]")
    first.bind("t27", foreign.binding("t27")["resource"])
    assert bound_groups(*opened(world)).query("not identified").number.tolist() == [0]


def test_a_frame_that_names_no_map_is_placed_by_its_boxes_and_reads_only_that_maps_packages(world, opened):
    del world.frames[FIRST].manifest["map"]
    world.layout("elden-ring", "m11_00_00_00").add_box(2, *stormveil.BOXES[2][:3])  # one like box is no match
    other = PackageDocument("elden-ring", "m11_00_00_00", 0)
    other.add_group(2)
    world.files["elden-ring", other.path] = other
    frames, game = opened(world)
    with evidence.recording() as facts:
        assert len(bound_groups(frames, game)) == len(stormveil.BOXES)
    assert regions.frame_map(frames[0], game) == regions.STORMVEIL
    assert other.path not in {fact.path for fact in facts if isinstance(fact, Read)}
    # One draw has no box, and nothing says that these layouts are all.
    assert any("mapstudio" in fact.pattern and not fact.complete for fact in facts if isinstance(fact, Population))


def test_a_match_to_the_twin_boxes_of_another_map_binds_no_group(world, opened):
    for number, box in stormveil.BOXES.items():
        world.layout("elden-ring", "m10_01_00_00").add_box(number + 1, *box[:3])
    world.layout("elden-ring", regions.STORMVEIL).regions.pop()  # so the twin explains more draws
    frames, game = opened(world)
    assert set(regions.drawn_boxes(frames, game)["map"].dropna()) == {"m10_01_00_00"}
    assert bound_groups(frames, game).empty


def test_missing_packages_are_named(world, opened):
    world.files = {key: file for key, file in world.files.items() if "envmap" not in key[1]}
    with pytest.raises(MissingInput, match="m10_00_00_00"):
        bound_groups(*opened(world))


def test_sekiro_matches_by_extents_across_maps_with_either_matrix_convention(opened):
    world = World()
    frame = world.frames["gate"] = FrameSketch("sekiro", map="m11_01")
    for map, number, width in (("m11_01_00_00", 7, 10), ("m11_00_00_00", 0, 500)):
        world.layout("sekiro", map).add_box(number, (1, 2, 3), (width, 20, 30), (0, 40, 0))
        package = PackageDocument("sekiro", map, 3)
        world.files["sekiro", package.path] = package
        volume = package.add_group(number)["X"]
        matrix = np.diag([width / 2, 15, 10, 1])
        matrix[3, :3] = 1, 17, 3
        draw = frame.draw(1, "GXEnvMapRegion[Stencil]").constants("b3", "cbRegion", {"g_envMapWorld": (0, matrix)})
        draw.bind("t27", frame.texture(volume.name, volume.format, 4, 4, 2, contents=volume.data))
    drawn = bound_groups(*opened(world, "sekiro"))
    assert drawn[["map", "number", "bound"]].to_numpy().tolist() == [["m11_01_00_00", 7, 7], ["m11_00_00_00", 0, 0]]
