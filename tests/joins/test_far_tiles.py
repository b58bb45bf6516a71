import shutil
from dataclasses import replace
from fnmatch import fnmatch

import numpy as np
import pytest
from in_process import helpers_of, run_analysis
from sklearn.metrics import roc_auc_score

import workbench as wb
from workbench.demo.build import dataset_in, write_demo
from workbench.demo.parts import far_tiles as planted
from workbench.demo.writers import havok
from workbench.demo.writers.archive import pack
from workbench.errors import MissingInput, UsageError
from workbench.joins.far_tiles import FarTiles, stored_boxes, stored_placements
from workbench.models.placement import NEAR_GROUND, PUBLISHED_MARGIN, Placement, classes, site_of
from workbench.plots.far_tiles import slices
from workbench.study.datasets import Data, DataSet, GameFolder

PLANTED, PUBLISHED = Placement(planted.BOTTOM, planted.HEIGHT), Placement(-105, 1113)
M60 = [tile for tile in planted.TILES if tile.startswith("m60")]
helpers = helpers_of("far-tiles")


def write(folder):
    write_demo(folder, parts=["far_tiles"])
    return folder


def opened(folder, **options):
    return FarTiles(wb.open_game(folder / "elden-ring", "elden-ring", keys=folder / "keys"), **options)


def analysed(dataset, *claims, **parameters):
    data = Data(dataset)
    runs = [run_analysis("far-tiles", data, only=claim, **parameters) for claim in claims or [None]]
    return {name: result for run in runs for (name, _), result in run.items()}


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
    surface, half_a_row = helpers.fit_surface(sites, PUBLISHED_MARGIN), planted.HEIGHT / rows / 2
    best, plateau = helpers.best_of(surface), helpers.plateau_of(surface)
    assert {site.sizes["row"] for site in sites.values()} == {rows}
    assert best.bottom == pytest.approx(PLANTED.bottom, abs=half_a_row)
    assert best.height == pytest.approx(PLANTED.height, abs=half_a_row)
    assert plateau.bottom.max() < PUBLISHED.bottom and plateau.height.min() > PUBLISHED.height
    assert helpers.is_inside(surface)


def test_the_census_falls_back_on_lower_tiers(folder):
    far = opened(folder)
    assert far.census().loc["m61_13_10_02"].tolist() == ["middle", [910, 918, 921, 922], 4]
    assert list(far.census("high").index) == sorted([*M60, "m60_11_09_12"])
    with pytest.raises(MissingInput, match="m61_13_10_02_envmap_05_high"):
        opened(folder, tier="high").site("m61_13_10_02")
    with pytest.raises(UsageError, match="unknown tier 'best'"):
        opened(folder, tier="best")
    with pytest.raises(UsageError, match="unknown ground 'sea': choose collision or standing"):
        opened(folder, ground="sea")


def test_the_best_tier_wins_where_there_are_two(with_every_tier):
    assert set(opened(with_every_tier).census().tier) == {"high"}


def test_the_highest_surface_is_preferred_to_standing_parts(folder):
    assert [opened(folder).site(tile).source for tile in M60[:3]] == ["collision", "ready file", "ready file"]
    assert opened(folder, ground="standing").site(planted.WITH_PARTS).source == "standing parts"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda ground: ground * 0 + 300, "too flat"),
        (lambda ground: ground - 5000, "too few open or buried texels"),
        (lambda ground: ground.where(ground.x > 505), "too little of it has ground"),
    ],
)
def test_a_tile_that_cannot_be_scored_is_named_and_not_averaged(folder, sites, change, reason):
    far, odd = opened(folder), M60[1]
    vars(far)["site"] = (sites | {odd: sites[odd].assign(ground=change(sites[odd].ground))}).__getitem__
    survey = helpers.Survey(far, None, {helpers.NEAR: NEAR_GROUND})
    assert survey.grounds().left_out[odd] == reason
    assert sorted(survey.sites()) == sorted(set(M60) - {odd})
    with pytest.raises(MissingInput, match=f"no far tile has a ground to fit to .{odd}: {reason}"):
        helpers.Survey(far, [odd], survey.measures).sites()


def test_a_tile_that_is_held_out_has_no_say_in_its_placement(sites):
    lifted = sites[M60[0]].assign(ground=sites[M60[0]].ground + 120)
    surface = helpers.fit_surface({"a": sites[M60[1]], "b": sites[M60[2]], "lifted": lifted}, NEAR_GROUND)
    table = helpers.cross_validated(surface)
    assert table.held_out["lifted"] < 0.7 < 0.85 < table.own["lifted"]


def test_the_same_height_score_is_the_weighted_auc_of_the_rows(sites):
    site = sites["m60_10_12_02"]
    labels, scores, weights = classes(site, PUBLISHED).values, [], []
    for group, row in np.ndindex(labels.shape[0], labels.shape[2]):
        kind, light = labels[group, :, row], site.light.values[group, :, row]
        if pairs := (kind > 0).sum() * (kind < 0).sum():
            scores.append(roc_auc_score(kind[kind != 0] > 0, light[kind != 0]))
            weights.append(pairs)
    found = helpers.baselines({"": site}, PUBLISHED, PUBLISHED_MARGIN).same_height.item()
    assert found == pytest.approx(np.average(scores, weights=weights))


def test_volumes_that_know_only_height_score_well_but_fail_the_controls(sites):
    rising = {
        tile: site.assign(light=site.light * 0 + site.row) for tile, site in sites.items() if len(site.group) == 1
    }
    found = helpers.baselines(rising, PLANTED, PUBLISHED_MARGIN)
    assert (found.auc > 0.85).all() and (found.same_height == 0.5).all()
    assert found.wrong_tile.mean() == pytest.approx(found.auc.mean()) == found.flipped.mean()


@pytest.mark.parametrize("along", ["x", "z"])
def test_a_slice_follows_the_orientation(sites, along):
    site = sites["m60_10_12_02"]
    light = site.light.values[..., ::-1].transpose(0, 3, 1, 2)  # slices -X, rows +Z, columns +Y
    figures = [
        slices(site, PLANTED, [100], along=along),
        slices(site_of(light, site.ground, site.x, site.z), replace(PLANTED, orientation="+y+z-x"), [100], along=along),
    ]
    upright, same = ([mesh.get_array() for mesh in figure.axes[0].collections] for figure in figures)
    assert len(upright) == 2
    np.testing.assert_array_equal(upright, same)
    assert figures[0].get_suptitle() == figures[1].get_suptitle()


def test_the_pages_figures_are_measured_on_the_tiles_that_it_names(folder):
    named = {"relief_tiles": M60[:2], "further_tiles": M60[2:3], "stacked_tiles": M60[3:]}
    results = analysed(dataset_in(folder), "vertical-fit-scores", "one-group-scores", "span-scores", **named)
    found = {name: {f["name"]: f["found"] for f in result["figures"]} for name, result in results.items()}
    assert found["vertical-fit-scores"]["bottom (m)"] == pytest.approx(PLANTED.bottom, abs=15)
    assert found["one-group-scores"]["their bottom (m)"] == pytest.approx(PLANTED.bottom, abs=25)
    assert found["span-scores"]["plateau (m)"] == pytest.approx([1024, 1024], abs=30)


def test_a_packed_install_runs_the_fit_from_collision_with_the_same_results(folder, tmp_path):
    pack(folder / "elden-ring", tmp_path / "game", "elden-ring", tmp_path / "keys")
    assert not list((tmp_path / "game").rglob("*.dcx"))
    games = {"elden-ring": GameFolder(str(tmp_path / "game"))}
    claims = "vertical-fit", "stored-boxes", "stack-order", "stack-scores"
    packed = analysed(DataSet("packed", games, [str(folder / "frames")], str(tmp_path / "keys")), *claims)
    assert outcome(packed) == outcome(analysed(dataset_in(folder), *claims))
    assert (packed["vertical-fit"]["verdict"], packed["vertical-fit"]["confidence"]) == ("holds", None)
    assert sum(path.endswith(".hkxbdt") for path in packed["vertical-fit"]["inputs"]) == 16


@pytest.mark.parametrize("lost", ["map/m60/m60_33_41_00", "map/m60/m60_08_11_02"])
def test_a_file_that_the_folder_lacks_refutes_nothing(tmp_path, lost):
    write_demo(tmp_path, ["far-tiles.span"], ["far_tiles"])
    shutil.rmtree(tmp_path / "elden-ring" / lost)
    results = analysed(dataset_in(tmp_path), "span", "vertical-fit")
    assert (results["span"]["verdict"], results["vertical-fit"]["verdict"]) == ("undecided", "holds")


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
    folder = with_extra_collision(monkeypatch, tmp_path, box, ["far-tiles.span"])
    results = analysed(dataset_in(folder), "vertical-fit", "stack-order", "span")
    assert [result["verdict"] for result in results.values()] == ["holds", "holds", "undecided"]
    assert any("cannot be decoded" in text for text in results["span"]["assumed"])
    assert "The collision that counts is that whose hit filter is 8." in results["span"]["assumed"]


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
