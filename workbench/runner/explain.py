"""Finds the files that two runs read, to say what changed inside them.

Results hold no path. The folders come from this machine's stored outcomes, or from the manifest of the run's name, and
a file is used only if it still has the hash that the run recorded.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.base.locations import cache_folder
from workbench.claims.plain import counted
from workbench.errors import WorkbenchError
from workbench.reports.results import Run

if TYPE_CHECKING:
    from workbench.game import Game
    from workbench.joins.builds.installs import Comparison

MAX_EDITS = 20  # for one result


class Explainer:
    def __init__(self, old: Run, new: Run) -> None:
        self._runs, self._compared = (old, new), functools.cache(self._compare)

    def explain(self, inputs: list[str]) -> list[str]:
        """For inputs such as `sekiro/event/common.emevd.dcx`: a summary of their changes, then the largest."""
        summaries, edits = [], []
        for game in GAMES:
            if paths := {name.removeprefix(game) for name in inputs if name.startswith(f"{game}/")}:
                from workbench.reports.comparison import explanation

                found, at_hand = self._compared(game)
                if found and (compared := paths.intersection(found.states)):
                    summary, *largest = explanation(found, compared, MAX_EDITS)
                    summaries.append(summary)
                    edits += largest
                for side, own in zip(("old", "new"), at_hand, strict=True):
                    if lost := paths - own:
                        summaries.append(f"{counted(len(lost), 'file')} that the {side} run read cannot be found here")
        return ["; ".join(summaries), *edits] if summaries else []

    def _compare(self, game: str) -> tuple[Comparison | None, list[set[str]]]:
        """The changed files that are at hand, compared, and which ones each side has."""
        from workbench.joins.builds.installs import compare_files

        before, after = (_hashes(run, game) for run in self._runs)
        changed = [path for path in before if after.get(path, before[path]) != before[path]]
        with warnings.catch_warnings(action="ignore"):  # the runs have reported on their folders
            (old, in_old), (new, in_new) = (
                _best_copy(run, game, {path: hashes[path] for path in changed})
                for run, hashes in zip(self._runs, (before, after), strict=True)
            )
            return compare_files(old, new, sorted(in_old & in_new)) if old and new else None, [in_old, in_new]


def _hashes(run: Run, game: str) -> dict[str, str]:
    """By game path. A file of which a run read two versions, as of two builds, has no one hash."""
    found: dict[str, set[str]] = {}
    for inputs in run["input_sets"].values():
        for name, digest in inputs.items():
            if name.startswith(f"{game}/"):
                found.setdefault(name.removeprefix(game), set()).add(digest)
    return {path: digests.pop() for path, digests in found.items() if len(digests) == 1}


def _best_copy(run: Run, name: str, hashes: dict[str, str]) -> tuple[Game | None, set[str]]:
    """The install that has most of these files as the run read them, and those files."""
    best: tuple[Game | None, set[str]] = None, set()
    for game in _installs(run, name) if hashes else ():
        same = {path for path, digest in hashes.items() if _has(game, path, digest)}
        best = (game, same) if len(same) > len(best[1]) else best
        if len(same) == len(hashes):
            break
    return best


def _has(game: Game, path: str, digest: str) -> bool:
    try:
        return hashlib.sha256(game.raw(path)).hexdigest() == digest
    except WorkbenchError:
        return False


def _installs(run: Run, name: str) -> Iterator[Game]:
    """Results may be someone else's, so they only choose among names that this machine already knows."""
    from workbench.game import Game
    from workbench.runner.selection import select_data
    from workbench.study.datasets import Data, reopened
    from workbench.study.manifests import manifest_files

    if manifest := manifest_files().get(run["data"]["name"].lower()):
        with contextlib.suppress(WorkbenchError):
            yield Data(select_data(str(manifest))).games[name]
    for address in _addresses({analysis["name"] for analysis in run["analyses"]}):
        with contextlib.suppress(WorkbenchError):
            if json.loads(address).get("game") == name and isinstance(game := reopened(address), Game):
                yield game


def _addresses(analyses: set[str]) -> Iterator[str]:
    """How the stored outcomes of these analyses opened their games, each way once."""
    seen = {""}
    for file in sorted(cache_folder("results").glob("*.json")):
        if file.stem.rpartition("-")[0] in analyses:
            with contextlib.suppress(OSError, ValueError, KeyError):
                fresh = [
                    address for address in json.loads(file.read_bytes())["outcome"]["facts"] if address not in seen
                ]
                seen.update(fresh)
                yield from fresh
