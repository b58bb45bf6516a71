"""Puts a run's files into its folder without losing the run that was there."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from workbench.base.locations import move, refuse_game_folder, scratch_folder, write_whole
from workbench.errors import UsageError
from workbench.study.datasets import DataSet

RESULTS = "results.json"
HISTORY = "history"
OWNED = ("executed", "plots", "report.html", "report.md", RESULTS)  # results.json last: it marks a whole run
_MARK = ".souls-workbench"  # it holds the digest of each file that the last run wrote


def check_destination(out: Path, dataset: DataSet) -> None:
    """Refuse a folder where a run would replace files that no run wrote."""
    refuse_game_folder(out, dataset.game_folders)
    if out.is_file():
        raise UsageError(f"{out} is a file, not a folder")
    if not (out / _MARK).exists() and _stored(out).get("tool") != "souls-workbench":
        for name in OWNED:
            if (out / name).exists():
                raise UsageError(f"{out / name} was not written by a run: choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).touch()


def holds_run(out: Path, digest: str) -> bool:
    """Whether the folder already has this very run, with every file as it was written."""
    try:
        written = json.loads((out / _MARK).read_bytes())
        files = written["files"].items() if written["run"] == digest else ()
        return bool(files) and all(_digest((out / name).read_bytes()) == own for name, own in files)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def publish(out: Path, files: Mapping[str, bytes | str], digest: str) -> Path | None:
    """Write a run. Returns the folder under `history` that the earlier run went to, if there was one."""
    with FileLock(out / f"{_MARK}.lock"), scratch_folder(out) as staging:
        for name, content in files.items():
            write_whole(staging / "new" / name, content)
        written = {name: _digest((staging / "new" / name).read_bytes()) for name in files}
        earlier = _archive(out, staging / "old")
        # From here on the earlier run is safe in the history, so an interruption loses nothing.
        for name in reversed(OWNED):
            if (out / name).exists():
                move(out / name, staging / name)
        for name in OWNED:
            if (staging / "new" / name).exists():
                move(staging / "new" / name, out / name)
        write_whole(out / _MARK, json.dumps({"run": digest, "files": written}))
    return earlier


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _archive(out: Path, copy: Path) -> Path | None:
    present = [out / name for name in OWNED if (out / name).exists()]
    if not present:
        return None
    copy.mkdir()
    for path in present:
        (shutil.copytree if path.is_dir() else shutil.copy2)(path, copy / path.name)
    moment = "".join(filter(str.isalnum, str(_stored(out).get("created", "unfinished"))))
    (out / HISTORY).mkdir(exist_ok=True)
    target, number = out / HISTORY / moment, 1
    while target.exists():
        number += 1
        target = target.with_name(f"{moment}-{number}")
    return move(copy, target)


def _stored(out: Path) -> dict[str, object]:
    try:
        content = json.loads((out / RESULTS).read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
