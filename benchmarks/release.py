"""The largest tables and a full run, beside the last release. Each side runs in processes of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import WORKBENCH, both_games, environment, timed
from frames import scene_frame
from harness import CHECKOUT, RELEASE, Ratio, released_tree

MEASURED = """
import sys
sys.path.append({benchmarks!r})
import pandas, workbench as wb
from harness import best_time, peak_bytes
work = lambda folder=sys.argv[1]: {call}
print([best_time(work), peak_bytes(work)])
"""


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        trees = CHECKOUT, released_tree(home / "release")
        frame = scene_frame(20_000).write(home / "frame")
        found = [measured(home, tree, "wb.open_frame(folder).bindings", frame) for tree in trees]
        yield beside_release("`bindings` of 20,000 draws", *found, times_faster=3, most_bytes=250e6)
        if not corpus:
            return
        call = "wb.open_game(folder, 'elden-ring').parts()"
        found = in_turns(lambda tree: measured(home, tree, call, corpus / "elden-ring"), trees)
        yield beside_release("`parts()` of every layout", *found, times_faster=3, most_bytes=120e6)

        run = *WORKBENCH, "run", *both_games(corpus, corpus / "path-lists")
        found = in_turns(lambda tree: timed(Path(tempfile.mkdtemp(dir=home)), *run, tree=tree), trees)
        yield beside_release("a full run on the real files", *found, times_faster=2, most_bytes=700e6)


def in_turns(measure, trees):
    """Each tree's medians of five turns: work on two cores varies with how it is scheduled."""
    return np.median([[measure(tree) for tree in trees] for _ in range(5)], axis=0).tolist()


def measured(home, tree, call, folder):
    code = MEASURED.format(benchmarks=str(Path(__file__).resolve().parent), call=call)
    return json.loads(
        subprocess.check_output([sys.executable, "-c", code, folder], cwd=home, env=environment(home, tree))
    )


def beside_release(work, ours, released, **targets):
    return Ratio(work, RELEASE, ours[0], released[0], peak_bytes=ours[1], baseline_bytes=released[1], **targets)
