from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench.claims import evidence
from workbench.claims.coverage import Evidence
from workbench.demo.world import World
from workbench.demo.writers import havok
from workbench.demo.writers.archive import pack, write_path_lists
from workbench.demo.writers.dcx import compress
from workbench.errors import FormatError, MissingInput, UsageError
from workbench.game.terrain import save_height_field

FAR, SMALL = "m60_11_09_02", "m60_45_37_00"  # the small tile's centre is at x = z = -128
BINDER = f"map/m60/{SMALL}/h60_45_37_00"
LAYOUT = f"map/mapstudio/{SMALL}.msb.dcx"


def slope(x, z):
    return 300 + 0.25 * x - 0.125 * z


def plate(height, side=32):
    return havok.grid_mesh(np.full((2, 2), float(height)), side)


@pytest.fixture
def world():
    """A sloping far tile whose corner at +X and -Z is sea."""
    corners = np.linspace(-512, 512, 9)
    heights = slope(corners, corners[:, None])
    heights[:2, 7:] = np.nan
    world = World()
    havok.add_far_tile(world, FAR, heights)
    return world


@pytest.fixture
def opened(world, tmp_path):
    def open_world(without=(), damaged=(), listed=True):
        for (_, path), document in world.files.items():
            if not path[1:].startswith(without):
                file, data = tmp_path / "game" / path[1:], document.to_bytes()
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(
                    compress(data) if path.endswith(".dcx") else data[: 99 if path[1:] in damaged else None]
                )
        lists = {"data2": [path for _, path in world.files], "dlc": ["/chr/c5000.chrbnd.dcx"]}
        write_path_lists(tmp_path / "keys", "elden-ring", lists)
        return wb.open_game(tmp_path / "game", "elden-ring", keys=tmp_path / "keys" if listed else None)

    return open_world


def field_and_gaps(game, tile=FAR, **options):
    with evidence.recording() as facts:
        field = game.height_field(tile, cell=16, **options)
    return field, Evidence(facts).gaps


def at(field, x, z):
    return field.sel(x=x, z=z, method="nearest")


def test_small_tiles_join_into_one_surface_and_the_sea_is_a_hole(opened):
    field, gaps = field_and_gaps(opened())
    assert (field.x[0], field.x[-1], field.x.units, field.height.units) == (-760, 760, "m", "m")
    land = (abs(field.x) < 512) & (abs(field.z) < 512) & ~((field.x > 256) & (field.z < -256))
    xr.testing.assert_allclose(field.height, slope(field.x, field.z).where(land).T.astype("f4"), atol=1e-3)
    assert (field.surfaces == land).all()
    assert at(field, 0, 0).steepness == pytest.approx(np.degrees(np.arctan(0.25)), abs=0.01)
    assert field.complete and not gaps


@pytest.mark.parametrize("path_lists", [True, False])
def test_a_packed_install_gives_the_same_field_and_its_index_vouches_for_the_sea(opened, tmp_path, path_lists):
    loose, _ = field_and_gaps(opened())
    pack(tmp_path / "game", tmp_path / "packed", "elden-ring", tmp_path / "packed keys", path_lists=path_lists)
    packed, gaps = field_and_gaps(wb.open_game(tmp_path / "packed", "elden-ring", keys=tmp_path / "packed keys"))
    xr.testing.assert_identical(packed, loose)
    assert not gaps


def test_a_mesh_of_the_ring_reaches_over_the_far_tile(world, opened):
    havok.add_collision(world, "m60_43_37_00", plate(900), position=(200, 5, 0))
    found = at(field_and_gaps(opened())[0], -440, -128)
    assert (found.height, found.surfaces) == (905, 2)


def test_parts_place_and_filter_the_meshes(world, opened):
    body = replace(plate(0, side=0), position=(10, 1, 0))
    havok.add_collision(
        world, SMALL, body, number=50, position=(0, 2, 3), rotation=(0, 90, 0), patch={"type_data": {0: b"\x0f"}}
    )
    game = opened()
    np.testing.assert_allclose(
        game.collision_mesh(SMALL.upper(), hit_filters=[15]).vertices, [[0, 3, -7]] * 6, atol=1e-6
    )
    assert len(game.collision_mesh(SMALL).triangles) == 10


def test_a_mesh_that_no_part_places_is_not_terrain(world, opened):
    havok.add_collision(world, SMALL, plate(900), number=1)
    world.files["elden-ring", f"/{LAYOUT}"].parts.pop()
    assert opened().collision_mesh(SMALL).vertices[:, 1].max() < 400


def test_an_alternate_far_tile_takes_alternate_small_tiles(world, opened):
    havok.add_collision(world, "m60_45_37_10", plate(900))
    game = opened()
    alternate, gaps = field_and_gaps(game, "m60_11_09_12")
    assert at(alternate, -128, -128).height == 900 and at(alternate, 128, 128).surfaces == 1 and not gaps
    assert at(field_and_gaps(game)[0], -128, -128).height < 400


def test_a_tile_that_the_folder_lacks_is_a_gap_every_time(opened):
    game = opened(without=BINDER)
    for _ in range(2):
        field, gaps = field_and_gaps(game)
        assert np.isnan(at(field, -128, -128).height) and not field.complete
        assert len(gaps) == 1 and gaps[0] == "this folder has 28 of 30 Elden Ring terrain collision"


def test_without_a_list_the_sea_might_be_a_gap(opened):
    field, gaps = field_and_gaps(opened(listed=False))
    assert not field.complete and len(gaps) == 1 and gaps[0].startswith("nothing says that these 30")


@pytest.mark.parametrize("listed", [True, False])
def test_a_field_goes_stale_only_when_its_files_change(opened, tmp_path, listed):
    def all_still_true():
        return all(map(wb.open_game(tmp_path / "game", "elden-ring", keys=keys).still_true, facts))

    keys = tmp_path / "keys" if listed else None
    with evidence.recording() as facts:
        opened(without=BINDER, listed=listed).height_field(FAR, cell=16)
    assert all_still_true()
    (tmp_path / "game" / BINDER).parent.mkdir()
    (tmp_path / "game" / f"{BINDER}.hkxbhd").touch()
    assert not all_still_true()


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("without", "gap"), [(LAYOUT, "14 of 15 Elden Ring map layouts"), ("map/mapstudio", ".msb.dcx: not here")]
)
def test_a_missing_layout_leaves_the_meshes_in_place_and_in_doubt(opened, without, gap):
    game = opened(without=without)
    field, gaps = field_and_gaps(game)
    assert at(field, -128, -128).surfaces == 1 and not field.complete and gap in gaps[0]
    with pytest.raises(MissingInput, match="mapstudio"):
        game.height_field(FAR, hit_filters=[8])


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"damaged": [f"{BINDER}.hkxbdt"]}, "expected the member"), ({"without": f"{BINDER}.hkxbhd"}, "both halves")],
)
def test_a_damaged_tile_is_a_hole_and_a_gap_every_time(opened, fault, message):
    game = opened(**fault)
    for _ in range(2):
        with pytest.warns(UserWarning, match=rf"left out elden-ring/{BINDER}.hkxbdt: .*{message}"):
            field, gaps = field_and_gaps(game)
        assert np.isnan(at(field, -128, -128).height) and not field.complete and message in gaps[0]


def test_what_gives_no_triangles_is_counted_and_reported(world, opened):
    havok.add_collision(world, SMALL, replace(plate(0), shape="box"), number=1)
    world.files["elden-ring", f"/{LAYOUT}"].add_collision("h453799")
    game = opened()
    with pytest.warns(UserWarning, match="no triangles for 1 x hknpBoxShape, 1 x part whose mesh is not in the binder"):
        field_and_gaps(game)
    field, gaps = field_and_gaps(game)
    assert field.undecoded["hknpBoxShape"] == 1 and not field.complete and "hknpBoxShape" in gaps[0]


def test_a_lenient_field_has_a_gap_only_where_a_tile_gave_nothing(world, opened):
    havok.add_collision(world, SMALL, replace(plate(0), shape="box"), number=1)
    havok.add_collision(world, "m60_43_37_00", replace(plate(0), shape="box"))
    with pytest.warns(UserWarning, match="no triangles"):
        field, gaps = field_and_gaps(opened(), lenient=True)
    assert field.undecoded == {"hknpBoxShape": 2} and not field.complete
    assert len(gaps) == 1 and "h60_43_37_00" in gaps[0]


def test_a_saved_field_reads_back_and_is_never_replaced(opened, tmp_path):
    field, _ = field_and_gaps(opened())
    assert save_height_field(field, tmp_path / "own") == tmp_path / f"own/map/m60/{FAR}/{FAR}.heights.npz"
    again, gaps = field_and_gaps(wb.open_game(tmp_path / "own", "elden-ring"))
    xr.testing.assert_equal(again, field)
    assert again.source == "ready file" and again.complete and not gaps
    with pytest.raises(UsageError, match="exists already"):
        save_height_field(field, tmp_path / "own")


def test_saving_does_not_make_a_partial_field_complete(opened, tmp_path):
    save_height_field(field_and_gaps(opened(without=BINDER))[0], tmp_path / "own")
    with pytest.warns(UserWarning, match="missing when this file was made"):
        field, gaps = field_and_gaps(wb.open_game(tmp_path / "own", "elden-ring"))
    assert gaps and not field.complete


def test_wrong_calls_and_absent_terrain(opened, tmp_path):
    game = opened(damaged=[f"{BINDER}.hkxbhd"])
    with pytest.raises(MissingInput, match="m60_32_32_00") as missing:
        game.height_field("m60_08_08_02")
    assert missing.value.need == "collision"
    with pytest.raises(FormatError, match="h60_45_37_00"):
        game.collision_mesh(SMALL)
    with pytest.raises(UsageError, match="is not a far tile"):
        game.height_field(SMALL)
    with pytest.raises(UsageError, match="cell must divide a small tile's 256 m"):
        game.height_field(FAR, cell=3)
    with pytest.raises(UsageError, match="Sekiro's collision is in an older Havok format"):
        wb.open_game(tmp_path / "keys", "sekiro").collision_mesh("m11_01_00_00")


def test_a_real_mesh_becomes_a_height_field(corpus, world, opened):
    members = world.files["elden-ring", f"/{BINDER}.hkxbhd"].binder.members
    for index, name in enumerate(["h.compendium.dcx", "h.hkx.dcx"]):
        members[index] = (*members[index][:2], (corpus / "loose/collision" / name).read_bytes(), False)
    tile = field_and_gaps(opened())[0].sel(x=slice(-256, 0), z=slice(-256, 0))
    assert 0.7 < tile.height.notnull().mean() < 1
    np.testing.assert_allclose([tile.height.min(), tile.height.max()], 64.8087, atol=1e-3)


def test_the_real_open_world_places_its_collision_where_it_lies(elden_ring):
    parts = elden_ring.parts("m60_45_3*").query("kind == 'collision'")
    assert len(parts) > 10
    assert np.abs(parts[["x", "y", "z", "rotation_x", "rotation_y", "rotation_z"]].to_numpy()).max() < 1e-4


def test_halves_of_binders_alone_are_a_missing_input(world, opened):
    game = opened(without=tuple(path[1:] for _, path in world.files if path.endswith(".hkxbdt")))
    with pytest.warns(UserWarning, match="both halves"), pytest.raises(MissingInput, match=r"has no .*hkxbdt"):
        game.height_field(FAR)
