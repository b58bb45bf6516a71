"""The runner's side within a kernel. The two sides talk through files in a private folder."""

import functools
import gc
import json
import os
import sys
from pathlib import Path
from typing import Any

from workbench.base.bulk import RARE_COLLECTIONS
from workbench.base.locations import EXCHANGE, cache_folder
from workbench.claims import evidence
from workbench.claims.judge import Result
from workbench.runner.watch import Watch
from workbench.study.analyses import HELPERS, load_analysis
from workbench.study.datasets import Data, DataSet

JOB, RESULTS, FACTS = "job.json", "results.jsonl", "facts.json"
_PATH = list(sys.path)
_watches: list[Watch] = []


def begin() -> None:
    """Make the kernel ready for the notebook that the job names."""
    gc.set_threshold(RARE_COLLECTIONS)
    from IPython import get_ipython

    from workbench.runner import notebook
    from workbench.study.isolation import forget_cells

    job, shell = json.loads(_exchange(JOB).read_bytes()), get_ipython()
    sys.modules.pop(Path(HELPERS).stem, None)  # an earlier notebook's must not stand in for this one's
    forget_cells()
    if shell.history_manager.input_hist_raw[1:]:
        shell.reset(new_session=True)
    # What outlived the reset is libraries and parsed files. Searching them for cycles would take a tenth of a run.
    gc.freeze()
    if not job["watch"]:  # ours are plain Python, so no cell need be read twice more to find a magic or an `await`
        shell.autoawait, shell.input_transformer_manager.do_token_transforms = False, list
        shell.kernel._execute_sleep = 0  # a pause after each cell, for clients that do not wait for its output
    os.chdir(job["folder"])
    evidence.start_afresh()
    data = _data(job["data"])
    for game in data.games.values():
        evidence.forget_tables(game)  # or every notebook's would add up
    notebook.assignment = notebook.Assignment(load_analysis(Path()), data, job["parameters"], _hand_in)
    # As in JupyterLab, a notebook can import the modules beside it.
    sys.path[:] = [job["folder"], *_PATH]
    sys.dont_write_bytecode = True  # a compiled copy can outlive an edit made within the same second
    if job["watch"]:
        _watches.append(Watch(cache_folder("results").parent, os.environ[EXCHANGE]))


def finish() -> None:
    """Write down everything that the notebook's results depend on."""
    facts: dict[str, list[Any]] = {}
    for fact in evidence.everything():
        fields = {name: value for name, value in vars(fact).items() if name != "place"}
        facts.setdefault(fact.place.address, []).append([type(fact).__name__, fields])
    files = {key: state for watch in _watches for key, state in watch.seen.copy().items()}
    _exchange(FACTS).write_bytes(json.dumps({"facts": facts, "files": files}).encode())


@functools.cache
def _data(dataset: str) -> Data:
    """Notebooks that share a kernel share what was parsed."""
    return Data(DataSet.from_json(dataset))


def _hand_in(result: Result) -> None:
    # Appended at once, so that a kernel that dies later loses nothing.
    with _exchange(RESULTS).open("ab") as file:
        file.write(json.dumps(result).encode() + b"\n")


def _exchange(name: str) -> Path:
    return Path(os.environ[EXCHANGE], name)
