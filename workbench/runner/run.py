"""A whole run: execute what is stale, then write the results and the reports."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workbench.claims.plain import json_digest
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
    outcomes = _outcomes(jobs, Store(), force, workers, tell)
    results = _results(jobs, outcomes, described, faults)
    executed = {f"executed/{name}{ending}": text for name in outcomes for ending, text in _executed(outcomes[name])}
    digest = json_digest([results["digest"], executed])
    if run_folder.holds_run(out, digest):
        return Finished(results, None)

    from workbench.reports.files import report_files

    return Finished(results, run_folder.publish(out, report_files(results) | executed, digest))


def _executed(outcome: Outcome) -> list[tuple[str, str]]:
    files = {".ipynb": json.dumps(outcome.notebook, indent=1), ".html": outcome.page, f".{HELPERS}": outcome.helpers}
    return [(ending, text) for ending, text in files.items() if text]


def _outcomes(
    jobs: Sequence[Job], store: Store, force: bool, workers: int | None, tell: Callable[[str], None]
) -> dict[str, Outcome]:
    outcomes = {} if force else {job.analysis.name: kept for job in jobs if (kept := store.recall(job)[0])}
    stale = [job for job in jobs if job.analysis.name not in outcomes]
    tell(f"{len(stale)} of {len(jobs)} analyses to run" + (f"; {len(outcomes)} are up to date" if outcomes else ""))
    if stale:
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
                outcomes[job.analysis.name] = replace(outcome, facts={})  # only the store needs those
                tell(f"[{position}/{len(stale)}] {job.analysis.name}: {seconds:.1f} s{', failed' * outcome.failed}")
    return outcomes


def _results(jobs: Sequence[Job], outcomes: dict[str, Outcome], data: dict[str, Any], faults: Sequence[str]) -> Run:
    claims, input_sets = [], {}
    for job in jobs:
        for result in outcomes[job.analysis.name].results:
            # Many claims read the same thousand files, so each set of hashes is stored once.
            key = json_digest(result["inputs"])[:12]
            input_sets[key] = result["inputs"]
            stem = f"plots/{result['id']}.{result['game']}"
            plots = [plot | {"file": f"{stem}.{number}.png"} for number, plot in enumerate(result["plots"], 1)]
            claims.append(result | {"inputs": key, "plots": plots})
    analyses = [
        {
            "name": job.analysis.name,
            "title": job.analysis.title,
            "summary": job.analysis.summary,
            "packaged": job.packaged,
            "parameters": job.parameters,
            "changed_parameters": list(job.injected),
            "notebook": f"executed/{job.analysis.name}.html",
            "problems": outcomes[job.analysis.name].problems,
            "digests": stamp(job),
        }
        for job in jobs
    ]
    content = {"data": data, "versions": versions(), "analyses": analyses, "left_out": list(faults)}
    content = without_paths(content, {folder: word for job in jobs for folder, word in private_folders(job).items()})
    content |= {"claims": claims, "input_sets": input_sets}
    created = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"format": FORMAT, "tool": "souls-workbench", "created": created, "digest": json_digest(content), **content}
