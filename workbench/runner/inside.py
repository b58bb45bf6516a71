"""The runner's side within a kernel. The two sides talk through files in a private folder."""

import functools
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from workbench.base.locations import EXCHANGE, PACKAGE, cache_folder
from workbench.claims import evidence
from workbench.claims.judge import Result
from workbench.claims.plain import json_digest
from workbench.study.analyses import HELPERS, load_analysis
from workbench.study.datasets import Data, DataSet

JOB, RESULTS, FACTS = "job.json", "results.jsonl", "facts.json"
_PATH = list(sys.path)
_opened: set[str] = set()


def begin() -> None:
    """Make the kernel ready for the notebook that the job names."""
    from IPython import get_ipython

    from workbench.runner import notebook

    job = json.loads(_exchange(JOB).read_bytes())
    get_ipython().reset(new_session=True)
    os.chdir(job["folder"])
    evidence.start_afresh()
    notebook.assignment = notebook.Assignment(load_analysis(Path()), _data(job["data"]), job["parameters"], _hand_in)
    # As in JupyterLab, a notebook can import the modules beside it. An earlier notebook's must not stand in for them.
    sys.path[:] = [job["folder"], *_PATH]
    sys.modules.pop(Path(HELPERS).stem, None)
    sys.dont_write_bytecode = True  # a compiled copy can outlive an edit made within the same second
    if job["watch"]:
        sys.addaudithook(_watch)


def finish() -> None:
    """Write down everything that the notebook's results depend on."""
    from workbench.runner import notebook

    assert notebook.assignment
    facts: dict[str, list[Any]] = {}
    for fact in evidence.everything():
        fields = {name: value for name, value in vars(fact).items() if name != "place"}
        facts.setdefault(fact.place.address, []).append([type(fact).__name__, fields])
    dataset = notebook.assignment.data.dataset
    covered: list[str | Path] = [
        sys.prefix,
        sys.base_prefix,
        PACKAGE,
        cache_folder("results").parent,
        os.environ[EXCHANGE],
        "/proc",
    ]
    covered += [*dataset.game_folders, *dataset.frames, *(path for path in sys.path if "-packages" in path)]
    own = [path for path in list(_opened) if not any(Path(path).is_relative_to(root) for root in covered)]
    journal = {
        "facts": facts,
        "files": {path: state_of(path) for path in own if "__pycache__" not in path},
    }
    _exchange(FACTS).write_bytes(json.dumps(journal).encode())


def state_of(path: str) -> str:
    """A digest of a file's bytes or of a folder's names; "" if there is neither."""
    try:
        if os.path.isdir(path):
            names = sorted(name for name in os.listdir(path) if not name.startswith((".", "__pycache__")))
            return json_digest(names)
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


@functools.cache
def _data(dataset: str) -> Data:
    """Notebooks that share a kernel share what was parsed."""
    return Data(DataSet.from_json(dataset))


def _watch(event: str, arguments: tuple[Any, ...]) -> None:
    """A user's notebook may read files of its own, such as a CSV or a module. Its results depend on those too."""
    if event in ("open", "os.listdir", "os.scandir", "import"):
        path = arguments[1] if event == "import" else arguments[0]
        writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if isinstance(path, str | os.PathLike) and not writing:
            name = os.path.abspath(path)
            # A module's source is not opened when its compiled copy is fresh.
            source = Path(name).parent.parent / f"{Path(name).name.partition('.')[0]}.py"
            _opened.add(str(source) if name.endswith(".pyc") else name)


def _hand_in(result: Result) -> None:
    # Appended at once, so that a kernel that dies later loses nothing.
    with _exchange(RESULTS).open("ab") as file:
        file.write(json.dumps(result).encode() + b"\n")


def _exchange(name: str) -> Path:
    return Path(os.environ[EXCHANGE], name)
