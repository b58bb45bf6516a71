"""A full run with each map's layout, draw parameters and script there ten times."""

import shutil
import tempfile
from pathlib import Path

from commands import WORKBENCH, both_games, timed
from growth import LOADERS, write_tenfold
from harness import Ratio

from workbench.base.games import GAMES


def benchmarks(corpus):
    if not corpus:
        return
    with tempfile.TemporaryDirectory() as folder:
        home, keys = Path(folder), corpus / "path-lists"
        for game in GAMES:
            shutil.copytree(corpus / game, home / game, copy_function=shutil.copyfile)
            for kind in LOADERS:
                write_tenfold(corpus / game / kind, home / game / kind)
        seconds, peak = timed(home, *WORKBENCH, "run", *both_games(home, keys))
        once, _ = timed(home, *WORKBENCH, "run", *both_games(corpus, keys))
        work = "a full run on ten times the real files"
        yield Ratio(work, "a tenth of them", seconds, once, times_as_long=12, peak_bytes=peak, most_bytes=1.5e9)
