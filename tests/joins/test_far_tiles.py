import shutil
from dataclasses import replace
from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest
from in_process import run_analysis
from sklearn.metrics import roc_auc_score

import workbench as wb
from workbench.demo.build import dataset_in, write_demo
from workbench.demo.parts import far_tiles as planted
from workbench.demo.writers import havok
from workbench.demo.writers.archive import pack
from workbench.errors import MissingInput, UsageError
from workbench.joins.far_tile_fits import baselines, fit, leads
from workbench.joins.far_tiles import FarTiles, stored_boxes, stored_placements
from workbench.models.placement import Placement, classes
from workbench.plots.far_tiles import slices
from workbench.study.datasets import Data, DataSet, GameFolder

PLANTED, PUBLISHED = Placement(planted.BOTTOM, planted.HEIGHT), Placement(-105, 1113)
M60 = [tile for tile in planted.TILES if tile.startswith("m60")]


def write(folder):
    write_demo(folder, parts=["far_tiles"])
    return folder


def opened(folder, **options):
    return FarTiles(wb.open_game(folder / "elden-ring", "elden-ring", keys=folder / "keys"), **options)


def analysed(dataset):
    return {name: result for (name, _), result in run_analysis("far-tiles", Data(dataset)).items()}


def outcome(results):
    return {name: (result["verdict"], result["figures"]) for name, result in results.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("far"))


@pytest.fixture(scope="module")
def sites(folder):
    return opened(folder).sites(M60)


@pytest.fixture
def with_every_tier(monkeypatch, tmp_path):
    """Every tile in both tiers, the expansion's too."""

    def plant(world, first=planted.plant_tile):
        for tile in planted.TILES:
            first(world, tile, "high")
            first(world, tile, "middle")

    monkeypatch.setattr(planted, "FROM_COLLISION", None)
    monkeypatch.setattr(planted, "plant", plant)
    return write(tmp_path)


@pytest.mark.parametrize(("tier", "rows"), [("high", 40), ("middle", 20)])
def test_the_fit_recovers_the_planted_placement_at_any_grid(with_every_tier, tier, rows):
    sites = opened(with_every_tier, tier=tier).sites(M60)
    found, half_a_row = fit(sites), planted.HEIGHT / rows / 2
    assert {site.volumes.shape[2] for site in sites.values()} == {rows}
    assert found.best.bottom == pytest.approx(PLANTED.bottom, abs=half_a_row)
    assert found.best.height == pytest.approx(PLANTED.height, abs=half_a_row)
    assert found.plateau("bottom")[1] < PUBLISHED.bottom and found.plateau("height")[0] > PUBLISHED.height
    assert found.is_inside


def test_the_census_falls_back_on_lower_tiers(folder):
    far = opened(folder)
    assert far.census().loc["m61_13_10_02"].tolist() == ["middle", [910, 918, 921, 922], 4]
    assert list(far.census("high").index) == sorted([*M60, "m60_11_09_12"])
    with pytest.raises(MissingInput, match="m61_13_10_02 has no volumes in high tier"):
        opened(folder, tier="high").site("m61_13_10_02")
    with pytest.raises(UsageError, match="unknown tier 'best'"):
        opened(folder, tier="best")


def test_the_best_tier_wins_where_there_are_two(with_every_tier):
    assert set(opened(with_every_tier).census().tier) == {"high"}


def test_a_tile_with_one_class_is_undecidable_and_not_averaged(sites):
    sea = replace(sites[M60[0]], ground=np.full_like(sites[M60[0]].ground, -900))
    found = fit(sites | {"sea": sea})
    assert found.undecidable == ["sea"] and found.by_tile().loc["sea"].isna().all()
    assert found.surface.max() == fit(sites).surface.max()
    with pytest.raises(MissingInput, match="needs two far tiles with both open and buried texels; found 1"):
        fit({"land": sites[M60[0]], "sea": sea})


def test_a_narrow_or_disputed_loss_decides_nothing():
    others = {"worse": [0.8, 0.8], "equal": [0.9, 0.9], "disputed": [0.89, 0.99], "better": [0.95, 0.99]}
    others = pd.DataFrame(others | {"one class": [0.5, np.nan]}).T
    found = leads(pd.Series([0.9, 0.9]), others)
    assert found.wins.tolist() == [True, pd.NA, pd.NA, False, pd.NA]
    assert found.as_good.tolist() == [True, True, pd.NA, False, pd.NA]


def test_the_same_height_score_is_the_weighted_auc_of_the_rows(sites):
    site = sites["m60_10_12_02"]
    labels, scores, weights = classes(site, PUBLISHED), [], []
    for group, row in np.ndindex(labels.shape[0], labels.shape[2]):
        kind, light = labels[group, :, row], site.volumes[group, :, row]
        if pairs := (kind > 0).sum() * (kind < 0).sum():
            scores.append(roc_auc_score(kind[kind != 0] > 0, light[kind != 0]))
            weights.append(pairs)
    assert baselines({"": site}, PUBLISHED).same_height.item() == pytest.approx(np.average(scores, weights=weights))


def test_volumes_that_know_only_height_score_well_but_fail_the_controls(sites):
    rising = {
        tile: replace(site, volumes=np.indices(site.volumes.shape)[2].astype(float))
        for tile, site in sites.items()
        if len(site.volumes) == 1
    }
    found = baselines(rising, PLANTED)
    assert (found.auc > 0.85).all() and (found.same_height == 0.5).all()
    assert found.wrong_tile.mean() == pytest.approx(found.auc.mean())


@pytest.mark.parametrize("along", ["x", "z"])
def test_a_slice_follows_the_orientation(sites, along):
    site = sites["m60_10_12_02"]
    turned = replace(site, volumes=site.volumes[..., ::-1].transpose(0, 3, 1, 2))  # slices -X, rows +Z, columns +Y
    figures = [
        slices(site, PLANTED, [100], along=along),
        slices(turned, replace(PLANTED, orientation="+y+z-x"), [100], along=along),
    ]
    upright, same = ([image.get_array() for image in figure.axes[0].images] for figure in figures)
    np.testing.assert_array_equal(upright, same)
    assert figures[0].get_suptitle() == figures[1].get_suptitle()


def test_a_packed_install_runs_the_fit_from_collision_with_the_same_results(folder, tmp_path):
    pack(folder / "elden-ring", tmp_path / "game", "elden-ring", tmp_path / "keys")
    assert not list((tmp_path / "game").rglob("*.dcx"))
    games = {"elden-ring": GameFolder(str(tmp_path / "game"))}
    packed = analysed(DataSet("packed", games, [str(folder / "frames")], str(tmp_path / "keys")))
    assert outcome(packed) == outcome(analysed(dataset_in(folder)))
    assert (packed["vertical-fit"]["verdict"], packed["vertical-fit"]["confidence"]) == ("holds", None)
    assert sum(path.endswith(".hkxbdt") for path in packed["vertical-fit"]["inputs"]) == 16


@pytest.mark.parametrize("lost", ["map/m60/m60_33_41_00", "map/m60/m60_08_11_02"])
def test_a_folder_that_lacks_terrain_or_a_package_settles_no_fit(folder, tmp_path, lost):
    shutil.copytree(folder, tmp_path / "partial")
    shutil.rmtree(tmp_path / "partial/elden-ring" / lost)
    results = analysed(dataset_in(tmp_path / "partial"))
    assert not {"refuted", "error"} & {result["verdict"] for result in results.values()}
    assert {results[name]["verdict"] for name in ("vertical-fit", "span", "stack-order")} <= {"undecided", "not-run"}


def with_extra_collision(monkeypatch, folder, body, broken=(), **part):
    def plant(world, first=planted.plant):
        first(world)
        havok.add_collision(world, "m60_33_41_00", body, number=51, **part)

    monkeypatch.setattr(planted, "plant", plant)
    write_demo(folder, broken, ["far_tiles"])
    return folder


def test_a_kill_plane_is_not_ground(monkeypatch, tmp_path, sites):
    plane = havok.grid_mesh(np.full((2, 2), 990.0), 256)
    folder = with_extra_collision(monkeypatch, tmp_path, plane, patch={"type_data": {0: b"\x0f"}})
    np.testing.assert_array_equal(opened(folder).site(M60[0]).ground, sites[M60[0]].ground)
    assert np.nanmax(opened(folder, hit_filters=None).site(M60[0]).ground) == pytest.approx(990)


def test_a_shape_that_cannot_be_decoded_lets_a_rule_pass_but_not_refute(monkeypatch, tmp_path):
    box = replace(havok.grid_mesh(np.zeros((2, 2)), 8), shape="box")
    results = analysed(dataset_in(with_extra_collision(monkeypatch, tmp_path, box, ["far-tiles.span"])))
    assert [results[name]["verdict"] for name in ("vertical-fit", "stack-order")] == ["holds", "holds"]
    assert any("cannot be decoded" in text for text in results["vertical-fit"]["assumed"])
    assert "refuted" not in {result["verdict"] for result in results.values()}
    assert "shapes which cannot be decoded" in results["span"]["reason"]


@pytest.mark.parametrize("misread", [np.reciprocal, lambda light: light[::-1, :, ::-1].transpose(2, 1, 0)])
def test_volumes_that_we_misread_refute_nothing_that_rests_on_the_fit(monkeypatch, tmp_path, misread):
    monkeypatch.setattr(planted, "_light", lambda *given, light=planted._light: misread(light(*given) + 0.25))
    results = analysed(dataset_in(write(tmp_path)))
    resting = {name: result["verdict"] for name, result in results.items() if result["fits"] and name != "orientation"}
    assert len(resting) > 8 and not {"refuted", "error", "holds"} & set(resting.values())


def test_the_real_sky_map_stores_one_placement_for_every_tile(elden_ring):
    placements = stored_placements(stored_boxes(elden_ring))
    single = Placement(bottom=-40, height=1027, span=1027)
    assert set(placements.values()) == {single, replace(single, upper_bottom=984, upper_height=1027)}
    assert sorted(placements) == [tile for tile in FarTiles(elden_ring).names("high") if fnmatch(tile, "m60_*_02")]
