"""`souls-workbench run`."""

import atexit
import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base.bulk import RARE_COLLECTIONS
from workbench.cli.options import add_job_options, chosen_jobs
from workbench.errors import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    add_job_options(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, help="the run folder; the default is runs/<data set>")
    parser.add_argument("--strict", action="store_true", help="also exit with 1 if a claim is refuted or differs")
    parser.add_argument("--force", action="store_true", help="also run the notebooks that are up to date")
    parser.add_argument("--workers", metavar="N", type=int, help="notebooks at a time; by default one a core, up to 4")


def run(options: Namespace) -> int:
    gc.set_threshold(RARE_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search everything once more as it ends
    from workbench.reports.terminal import summary
    from workbench.runner.run import run as run_jobs

    if options.workers is not None and options.workers < 1:
        raise UsageError("--workers must be at least 1")
    # Optional in jsonschema, and of no use for notebooks. Importing it builds grammars for over half a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    jobs, dataset, faults = chosen_jobs(options)
    out = options.out or Path("runs", dataset.name)
    finished = run_jobs(jobs, dataset, out, faults=faults, force=options.force, workers=options.workers, tell=_progress)
    print(f"\n{summary(finished.results, dataset.options)}\n")
    if finished.earlier:
        print(f"The earlier run is now in {finished.earlier}")
    print(f"Report: {(out / 'report.html').resolve()}")
    failing = {"error", "refuted", "differs"} if options.strict else {"error"}
    cell_failed = any(analysis["problems"] for analysis in finished.results["analyses"])
    return int(bool(faults) or cell_failed or any(claim["verdict"] in failing for claim in finished.results["claims"]))


def _progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
