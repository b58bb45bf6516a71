"""Files in encrypted archives give the same results as the same files loose."""

from pathlib import Path

import pytest
from in_process import run_analysis

from workbench.base.games import GAMES
from workbench.claims.needs import NEEDS
from workbench.demo.build import write_demo
from workbench.demo.writers.archive import pack
from workbench.study.analyses import analysis_folders
from workbench.study.datasets import Data, DataSet, GameFolder


def outcomes(games, keys, frames, complete=()):
    folders = {game: GameFolder(str(games / game), complete=list(complete)) for game in GAMES}
    data = Data(DataSet("test", folders, frames, str(keys)))
    return {
        (name, *key): (result["verdict"], result["figures"], result["rules"])
        for name in analysis_folders()
        for key, result in run_analysis(name, data).items()
    }


@pytest.mark.parametrize("source", ["demo", "corpus"])
def test_every_verdict_and_figure_is_the_same(source, request, tmp_path):
    """An index says that its files are all, so the loose folders are vouched for: a list this short is not believed."""
    if source == "demo":
        loose, frames = tmp_path / "demo", [str(tmp_path / "demo" / "frames")]
        write_demo(loose)
    else:
        loose, frames = Path(request.getfixturevalue("corpus")), []
    for game in GAMES:
        pack(loose / game, tmp_path / "packed" / game, game, tmp_path / "keys")
    packed = outcomes(tmp_path / "packed", tmp_path / "keys", frames)
    assert packed == outcomes(loose, tmp_path / "keys", frames, [name for name, need in NEEDS.items() if need.patterns])
    verdicts = [verdict for verdict, _, _ in packed.values()]
    assert "holds" in verdicts and "error" not in verdicts
