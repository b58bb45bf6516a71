"""Every analysis on the demo's slim frames, beside the same analysis on the full ones."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from in_process import demo_variant, run_analysis

import workbench as wb
from workbench.cli import main
from workbench.study.analyses import analysis_folders
from workbench.study.datasets import Data, GameFolder

NAMES = [name for name, folder in analysis_folders().items() if "frames" in (folder / "claims.toml").read_text("utf-8")]


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """The full and the slim data, with and without the games' shader bundles, and the hashes of pixels and code."""
    root = tmp_path_factory.mktemp("slim")
    with demo_variant() as demo:
        heavy, bare = set(), {}
        for folder in Path(demo.dataset.frames[0]).iterdir():
            install = demo.dataset.games[wb.open_frame(folder).game].folder
            assert (
                main(["slim", str(folder), "--out", str(root / "frames" / folder.name), "--game-folder", install]) == 0
            )
            heavy |= pixels_and_code(folder)
        for game, place in demo.dataset.games.items():
            shutil.copytree(place.folder, root / game, ignore=shutil.ignore_patterns("shader*"))
            bare[game] = GameFolder(str(root / game))
        full = {True: demo.dataset, False: replace(demo.dataset, games=bare)}
        slim = [str(root / "frames")]
        yield {key: (Data(found), Data(replace(found, frames=slim))) for key, found in full.items()}, heavy


def pixels_and_code(folder):
    events, programs, resources = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("events", "programs", "resources")
    )
    bindings = [binding for event in events for listed in event["bindings"].values() for binding in listed]
    textures = [b for b in bindings if resources.get(b.get("resource"), {}).get("kind") == "texture"]
    return {b.get(when) for b in textures for when in ("before", "after")} | {
        p.get("bytecode") for p in programs.values()
    }


@pytest.mark.parametrize("has_bundles", [True, False], ids=["bundles", "no bundles"])
@pytest.mark.parametrize("name", NAMES)
def test_a_verdict_stays_unless_it_needs_pixels_or_code(name, has_bundles, sets):
    (full, slim), heavy = sets[0][has_bundles], sets[1]
    before = run_analysis(name, full)
    for key, result in run_analysis(name, slim).items():
        if result["verdict"] != before[key]["verdict"]:
            assert result["verdict"] == "not-run", f"{key}: {before[key]['verdict']} became {result['reason']}"
            assert heavy & set(before[key]["inputs"].values()), f"{key} needs no pixels or code: {result['reason']}"
