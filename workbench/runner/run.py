"""A whole run: execute what is stale, then write the results and the reports."""

import contextlib
import gc
import json
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from workbench.claims.judge import Result
from workbench.claims.plain import json_digest
from workbench.formats import kraken
from workbench.reports.results import FORMAT, Run
from workbench.runner import run_folder
from workbench.runner.jobs import Job, Outcome
from workbench.runner.privacy import private_folders, without_paths
from workbench.runner.selection import describe
from workbench.runner.store import Store, library_digest, stamp, versions
from workbench.study.analyses import HELPERS
from workbench.study.datasets import Data, DataSet


@dataclass(frozen=True)
class Finished:
    results: Run
    earlier: Path | None  # where the run that was in the folder is now


def run(
    jobs: Sequence[Job],
    dataset: DataSet,
    out: Path,
    *,
    faults: Sequence[str] = (),
    force: bool = False,
    workers: int | None = None,
    tell: Callable[[str], None] = print,
) -> Finished:
    run_folder.check_destination(out, dataset)
    described = describe(Data(dataset))  # this opens the archives, so no kernel has to decrypt an index
    gathered = _Gathered()
    with contextlib.closing(_outcomes(jobs, Store(), force, workers, tell)) as outcomes:
        for job, outcome in outcomes:
            gathered.add(job.analysis.name, outcome)
    results, executed = _results(jobs, gathered, described, faults), gathered.executed
    digest = json_digest([results["digest"], {name: sha256(data).hexdigest() for name, data in executed.items()}])
    if run_folder.holds_run(out, digest):
        return Finished(results, None)

    from workbench.reports.files import report_files

    return Finished(results, run_folder.publish(out, report_files(results) | executed, digest))


class _Gathered:
    """What the run folder needs of each outcome. The rest is several times as large, and can go."""

    def __init__(self) -> None:
        self.claims: dict[str, list[Result]] = {}
        self.problems: dict[str, list[str]] = {}
        self.input_sets: dict[str, Any] = {}  # many claims read the same thousand files, so each set is stored once
        self.executed: dict[str, bytes] = {}

    def add(self, name: str, outcome: Outcome) -> None:
        self.claims[name], self.problems[name] = list(map(self._stored, outcome.results)), outcome.problems
        texts = {"ipynb": json.dumps(outcome.notebook, indent=1), "html": outcome.page, HELPERS: outcome.helpers}
        self.executed |= {f"executed/{name}.{ending}": text.encode() for ending, text in texts.items() if text}

    def _stored(self, result: Result) -> Result:
        key = json_digest(result["inputs"])[:12]
        self.input_sets.setdefault(key, result["inputs"])
        stem = f"plots/{result['id']}.{result['game']}"
        plots = [plot | {"file": f"{stem}.{number}.png"} for number, plot in enumerate(result["plots"], 1)]
        return result | {"inputs": key, "plots": plots}


def _outcomes(
    jobs: Sequence[Job], store: Store, force: bool, workers: int | None, tell: Callable[[str], None]
) -> Generator[tuple[Job, Outcome], None, None]:
    stale = []
    for job in jobs:
        if not force and (kept := store.recall(job)[0]):
            yield job, kept
        else:
            stale.append(job)
    fresh = len(jobs) - len(stale)
    tell(f"{len(stale)} of {len(jobs)} analyses to run" + (f"; {fresh} are up to date" if fresh else ""))
    if stale:
        kraken.close()  # the kernels open the games for themselves, so this process lets go of them
        gc.collect()
        from workbench.reports.notebooks import notebook_page
        from workbench.runner.pool import run_side_by_side

        library_digest()  # as it is now, should it be edited while the notebooks run
        with contextlib.closing(run_side_by_side(stale, workers)) as finished:
            for position, (job, outcome, seconds) in enumerate(finished, 1):
                shared = {name: getattr(outcome, name) for name in ("results", "problems", "notebook", "helpers")}
                shared, title = without_paths([shared, job.analysis.title], private_folders(job, outcome))
                outcome = replace(outcome, **shared)
                outcome.page = notebook_page(outcome.notebook, title, outcome.results)
                store.keep(job, outcome)
                tell(f"[{position}/{len(stale)}] {job.analysis.name}: {seconds:.1f} s{', failed' * outcome.failed}")
                yield job, outcome


def _results(jobs: Sequence[Job], gathered: _Gathered, data: dict[str, Any], faults: Sequence[str]) -> Run:
    claims = [claim for job in jobs for claim in gathered.claims[job.analysis.name]]
    input_sets = {claim["inputs"]: gathered.input_sets[claim["inputs"]] for claim in claims}
    analyses = [
        {
            "name": job.analysis.name,
            "title": job.analysis.title,
            "summary": job.analysis.summary,
            "packaged": job.packaged,
            "parameters": job.parameters,
            "changed_parameters": list(job.injected),
            "notebook": f"executed/{job.analysis.name}.html",
            "problems": gathered.problems[job.analysis.name],
            "digests": stamp(job),
        }
        for job in jobs
    ]
    content = {"data": data, "versions": versions(), "analyses": analyses, "left_out": list(faults)}
    content = without_paths(content, {folder: word for job in jobs for folder, word in private_folders(job).items()})
    content |= {"claims": claims, "input_sets": input_sets}
    created = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"format": FORMAT, "tool": "souls-workbench", "created": created, "digest": json_digest(content), **content}
