"""Real files in a Steam install with no keys folder. Probing may know less than path lists, but nothing else."""

import shutil

import pytest
from executables import steam_install
from in_process import run_analysis
from installs import write_files

from workbench.study.datasets import Data, DataSet, GameFolder

NAMELESS = {"map/no/form.gives": b"", "other/no/form.gives": b""}  # retail archives have thousands


@pytest.fixture(scope="module")
def opened(corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("steam")
    write_files(shutil.copytree(corpus / "elden-ring", root / "loose"), NAMELESS)
    games = {"elden-ring": GameFolder(str(steam_install(root / "loose", root / "game", root / "keys")))}
    return [Data(DataSet("test", games, keys=keys)) for keys in (str(root / "keys"), None)]


@pytest.mark.parametrize("name", ["gparam-format", "file-selection", "time-of-day"])
def test_probing_stands_in_for_path_lists(opened, name):
    listed, probed = (run_analysis(name, data) for data in opened)
    decided = [key for key, result in probed.items() if result["verdict"] in ("holds", "differs", "refuted")]
    assert len(decided) >= 3
    for key, result in probed.items():
        weaker = {"undecided", "not-run", *["holds"] * (listed[key]["verdict"] == "differs")}
        assert result["verdict"] in {listed[key]["verdict"], *weaker}, key
        if result["confidence"] == "Proven":
            assert listed[key]["confidence"] == "Proven" and not result["coverage"], key
