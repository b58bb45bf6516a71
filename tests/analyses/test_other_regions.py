"""Sound captures of other parts of Ashina, or poor ones, must not refute the claims on its regions."""

import hashlib
from unittest import mock

import pytest
from in_process import demo_variant, run_analysis

from workbench.demo.parts import ashina, ashina_shading
from workbench.study.claim import Claim

ANALYSES = ("env-packages", "env-regions", "region-shading")


def verdicts(change=lambda world: None):
    def plant(world, original=ashina_shading.plant):
        original(world)
        change(world)

    with mock.patch.object(ashina_shading, "plant", plant), demo_variant(parts=["ashina_shading"]) as data:
        found = {name: result for title in ANALYSES for (name, _), result in run_analysis(title, data).items()}
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
    return {name: result["verdict"] for name, result in found.items()}


def test_a_parallax_flag_on_a_diffuse_only_box_is_no_counterexample():
    with mock.patch.multiple(
        ashina, DRAWN=ashina.DRAWN + ashina.OUT_OF_SIGHT[:1], OUT_OF_SIGHT=ashina.OUT_OF_SIGHT[1:]
    ):
        assert verdicts()["parallax-flag"] == "holds"


def test_a_scene_of_one_plain_box_decides_little():
    def change(world):
        for frame in world.frames.values():
            frame.events = frame.find("*[DiffSpc]")[:1]

    found = verdicts(change)
    assert found["mode-word"] == found["sekiro-neighbours"] == found["parallax-ray"] == "undecided"
    assert found["fade-rate"] == "not-run"


@pytest.mark.parametrize("lost", [f"/map/mapstudio/{ashina.OUTSKIRTS}", f"/map/{ashina.OUTSKIRTS}/"])
def test_a_neighbour_without_its_files_leaves_the_sum_undecided(lost):
    def change(world):
        world.files = {key: file for key, file in world.files.items() if not key[1].startswith(lost)}

    assert verdicts(change)["wall-points"] == "undecided"


def test_an_unknown_blend_state_decides_nothing():
    def change(world):
        for draw in world.frames["ashina-regions-evening"].find("GXEnvMapRegion*"):
            draw.binding("o0")["blend_source"] = "DstCol"

    assert verdicts(change)["edge-fade"] == "undecided"


@pytest.mark.parametrize(
    ("build", "table", "verdict"), [(True, True, "holds"), (True, False, "refuted"), (False, True, "not-run")]
)
def test_the_table_is_hashed_in_the_published_build_and_searched_for_in_others(build, table, verdict):
    with demo_variant(parts=["ashina_shading"]) as data:
        stored = data.games["sekiro"].raw("/sekiro.exe")
        stand_ins = {"table": hashlib.sha256(stored[16 : 16 + 0x40000]).hexdigest()} if table else {}
        stand_ins |= {"offset": 16, "executable": [hashlib.sha256(stored).hexdigest(), ""]} if build else {}
        with mock.patch.object(
            Claim, "stated", lambda claim, name, real=Claim.stated: stand_ins.get(name) or real(claim, name)
        ):
            result = run_analysis("region-shading", data)["brdf-table", "sekiro"]
    assert (result["verdict"], [figure["found"] for figure in result["figures"]]) == (verdict, [5, "0x10"])
