"""The far tiles' results on real volumes, which the folders of the other pinned results lack."""

import pytest
from in_process import run_analysis

from workbench.runner.selection import Given, select_data
from workbench.study.datasets import Data


def analysed(name, folder, **options):
    data = Data(select_data(given=Given({"elden-ring": str(folder)})))
    return {claim: result for (claim, _), result in run_analysis(name, data, **options).items()}


def verdicts(results):
    ran = {name: result for name, result in results.items() if result["verdict"] not in ("not-run", "cited")}
    return {name: f"{result['verdict']} {result['confidence'] or ''}".strip() for name, result in ran.items()}


def figures(result):
    return {figure["name"]: figure["found"] for figure in result["figures"]}


@pytest.fixture(scope="module")
def results(with_far_tiles):
    return analysed("far-tiles", with_far_tiles, plots=True)


def test_the_verdicts_are_pinned(results):
    assert verdicts(results) == {
        "sky-map-positions": "holds Observed",
        "small-tile-centres": "holds Inferred",
        "legacy-sky-frame": "undecided",
        "unnamed-groups": "holds Observed",
        "groups-per-tile": "holds Observed",
        "high-census": "undecided",
        "boxes-name-groups": "holds Observed",
        "vertical-fit": "holds Inferred",
        "orientation": "holds Inferred",
        "stored-placement-score": "holds Inferred",
        "joint-interval": "holds Inferred",
        "texel-border": "holds Inferred",
        "span": "undecided",
        "rivals-worse": "undecided",
        "stack-order": "holds Inferred",
        "stack-contiguous": "undecided",
    }


def test_standing_parts_and_the_border_favour_a_wider_span_but_do_not_overrule_collision(results):
    (fitted,) = (fit for fit in results["span"]["fits"] if fit["name"] == "span (m)")
    assert 1033 < fitted["interval"][0] <= fitted["value"] <= fitted["interval"][1]
    assert "makes 1,052 m, where the page's sweep on collision" in results["span"]["reason"]


def test_the_stored_boxes_beat_the_published_placement_on_every_tile(results):
    found = figures(results["stored-placement-score"])
    assert list(found["AUC of the stored boxes"].values()) == pytest.approx([0.9990, 0.9860, 0.9980], abs=2e-4)
    assert list(found["AUC of the published placement"].values()) == pytest.approx([0.9868, 0.9814, 0.9645], abs=2e-4)
    assert found["tiles that the boxes clearly win"] == 3
    held = figures(results["joint-interval"])["held with no slide"]
    assert held == {"stored": True, "with a border": True, "published": False}


def test_every_result_on_the_ground_names_it_and_none_compares_the_pages_scores(results):
    for result in filter(lambda result: result["fits"], results.values()):
        assert set(figures(result)["ground"].values()) == {"standing parts"}
        assert any("parts stand" in text for text in result["assumed"])
        assert any("decode as the page says that Sekiro's do" in text for text in result["assumed"])
    assert {result["verdict"] for name, result in results.items() if name.endswith("-scores")} == {"not-run"}


@pytest.mark.parametrize("claim", ["vertical-fit", "orientation", "stored-placement-score"])
def test_the_flattest_tile_alone_is_enough(with_far_tiles, claim):
    result = analysed("far-tiles", with_far_tiles, only=claim, tiles=["m60_09_10_02"])[claim]
    assert (result["verdict"], list(figures(result)["ground"])) == ("holds", ["m60_09_10_02"])


def test_the_states_and_records_are_pinned(with_far_tiles):
    results = analysed("far-tile-states", with_far_tiles, plots=True)
    assert verdicts(results) == {
        "state-brightness": "holds Inferred",
        "day-states-sun": "holds Inferred",
        "night-states-sun": "refuted",
        "record-is-no-mean": "holds Inferred",
        "record-at-point": "holds Inferred",
    }
    assert max(figures(results["record-at-point"])["error by tile"].values()) < 0.06
