import pytest

import workbench as wb
from workbench.claims import evidence
from workbench.claims.coverage import Evidence
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.msb import Layout

FAR = "m60_09_10_02"


def game_with(folder, **layouts):
    (folder / "map/mapstudio").mkdir(parents=True)
    for name, parts in layouts.items():
        layout = Layout("elden-ring")
        for number, (kind, *position) in enumerate(parts):
            layout.add_part(f"part_{number}", kind, position=position)
        (folder / f"map/mapstudio/{name}.msb.dcx").write_bytes(compress(layout.to_bytes()))
    return wb.open_game(folder, "elden-ring")


def test_parts_of_every_level_are_moved_into_the_far_tiles_frame_once(tmp_path):
    game = game_with(
        tmp_path,
        m60_39_40_00=[("enemy", 1, 70, 2), ("map_piece", 0, 0, 0), ("asset", 5000, 0, 0)],
        m60_19_20_01=[("asset", 129, 70, -126), ("asset", 130, 71, -126)],  # the first is the same as above
        m60_09_10_02=[("asset", 387, 72, -382)],
    )
    points = game.standing_points(FAR)
    assert points[["x", "y", "z"]].values.tolist() == [[385, 70, -382], [386, 71, -382], [387, 72, -382]]
    with evidence.recording() as facts:
        ground = game.standing_ground(FAR)
    assert ground.height.sel(x=386, z=-382) == 71 and ground.height.sel(x=2, z=2).isnull()
    assert ground.source == "standing parts" and "parts stand" in Evidence(facts).assumptions[0]
    assert game.standing_ground(FAR, kinds=["enemy"]).height.isnull().all()  # one part alone


def test_an_alternate_tile_takes_the_alternate_layouts_where_there_are_some(tmp_path):
    parts = {"m60_36_40_00": [("asset", 0, 1, 0)], "m60_36_40_10": [("asset", 0, 2, 0)]}
    game = game_with(tmp_path, **parts, m60_37_40_00=[("asset", 0, 3, 0)])
    assert [game.standing_points(tile).y.tolist() for tile in (FAR, "m60_09_10_12")] == [[1, 3], [2, 3]]


def test_wrong_calls(tmp_path):
    game = game_with(tmp_path, m60_36_40_00=[("asset", 0, 1, 0)])
    with pytest.raises(wb.MissingInput, match="no layout of m60_11_11_02, or of a tile in it"):
        game.standing_ground("m60_11_11_02")
    with pytest.raises(wb.WorkbenchError, match="not a far tile"):
        game.standing_ground("m60_36_40_00")
    with pytest.raises(wb.WorkbenchError, match="cell must be 1 to 128 m"):
        game.standing_ground(FAR, cell=0)


def test_the_real_lake_of_liurnia_is_level(elden_ring):
    ground = elden_ring.standing_ground(FAR).height
    assert (abs(ground - 238) < 2).sum() > 0.4 * ground.count() > 10_000
