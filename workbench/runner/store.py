"""Keeps each analysis's last outcome with all that it depended on, and says why it is stale."""

import contextlib
import functools
import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import workbench
from workbench.base.locations import PACKAGE, cache_folder, write_whole
from workbench.claims import facts
from workbench.claims.coverage import input_name
from workbench.claims.plain import json_digest
from workbench.errors import WorkbenchError
from workbench.runner.jobs import Job, Outcome
from workbench.runner.watch import change_of, state_of
from workbench.study.analyses import HELPERS
from workbench.study.datasets import reopened

LIBRARIES = ("numpy", "pandas", "xarray", "scipy", "scikit-learn", "matplotlib", "papermill", "imagecodecs", "pyooz")
_CHANGES = {
    "notebook": "the notebook changed",
    "helpers": f"{HELPERS} changed",
    "claims": "claims.toml changed",
    "parameters": "the parameters changed",
    "manifest": "other inputs differ from the manifest",
    "roles": "the manifest's roles changed",
    "release": "the workbench changed",
    "library": "the workbench changed",
    "versions": "Python or a library changed",
}


class Store:
    def __init__(self) -> None:
        # Analyses share most of their inputs.
        self._reopened, self._still_true = functools.cache(reopened), functools.cache(self._is_true)

    def recall(self, job: Job) -> tuple[Outcome | None, list[str]]:
        """The stored outcome if it is still right, or the reasons why it is not."""
        try:
            stored = json.loads(_file(job).read_bytes())
        except (OSError, ValueError):
            return None, ["it has not run to the end on this data"]
        reasons = [_CHANGES[part] for part, digest in _conditions(job).items() if stored["stamp"].get(part) != digest]
        if reasons:
            return None, reasons
        outcome = Outcome(**stored["outcome"])
        reasons = [_change(fact) for fact in _facts(outcome.facts) if not self._still_true(fact)]
        reasons += [change_of(key) for key, state in outcome.files.items() if state_of(key) != state]
        return (None, list(dict.fromkeys(reasons))) if reasons else (outcome, [])

    def keep(self, job: Job, outcome: Outcome) -> None:
        """A failure is not kept, since it may not happen again."""
        if not outcome.failed:
            with contextlib.suppress(OSError):  # a full cache disk costs the next run's time, not this run's results
                write_whole(_file(job), json.dumps({"stamp": _conditions(job), "outcome": vars(outcome)}))

    def _is_true(self, fact: facts.Fact) -> bool:
        try:
            return not fact.place.address or self._reopened(fact.place.address).still_true(fact)
        except WorkbenchError:
            return False


def stamp(job: Job) -> dict[str, str]:
    parts = {
        "notebook": job.notebook,
        "helpers": job.analysis.helpers,
        "claims": repr(job.analysis.claims),
        "parameters": job.parameters,
        "library": library_digest(),
        "versions": versions(),
    }
    return {part: json_digest(content) for part, content in parts.items()}


def _conditions(job: Job) -> dict[str, str]:
    """With the method, what decides the marks on its results."""
    data = {"manifest": json_digest(job.dataset.changed), "roles": json_digest(job.dataset.roles)}
    return stamp(job) | data | {"release": str(job.analysis.packaged)}


@functools.cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in LIBRARIES}
    return {"souls-workbench": workbench.__version__, "python": platform.python_version(), **found}


@functools.cache
def library_digest() -> str:
    files = sorted(file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".html", ".css", ".js"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def _file(job: Job) -> Path:
    key = json_digest([str(job.analysis.folder), replace(job.dataset, changed={}, roles={}).to_json()])
    return cache_folder("results") / f"{job.analysis.name}-{key[:16]}.json"


def _facts(stored: dict[str, list[Any]]) -> Iterator[facts.Fact]:
    for address, entries in stored.items():
        for kind, values in entries:
            fields = {key: tuple(item) if isinstance(item, list) else item for key, item in values.items()}
            yield getattr(facts, kind)(**fields, place=facts.Place(address))


def _change(fact: facts.Fact) -> str:
    if isinstance(fact, facts.Read | facts.Refusal):
        return f"{input_name(fact)} changed"
    if isinstance(fact, facts.Population):
        return f"other files match {fact.game}{fact.pattern}"
    assert isinstance(fact, facts.Lookup)
    if fact.question == "frames":
        return "frames were added, removed or changed"
    if fact.question == "has":
        return f"{fact.game}{fact.subject} {'is gone' if fact.answer else 'has appeared'}"
    return f"other files match {fact.game}{fact.subject}"
