"""Runs one notebook through papermill and gives every declared claim a verdict."""

import json
import logging
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine
from papermill.parameterize import parameterize_notebook

from workbench.claims.coverage import Evidence
from workbench.claims.findings import Findings
from workbench.claims.judge import TWO_BLOCKS, Result, judge
from workbench.claims.marks import Setting
from workbench.errors import WorkbenchError
from workbench.runner import inside
from workbench.runner.jobs import Job, Outcome
from workbench.runner.kernel import Kernel
from workbench.study.analyses import UPGRADING

_NO_BLOCK = "The notebook has no check for this claim."
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
logging.getLogger("papermill").setLevel(logging.CRITICAL)  # a run reports a failure in its own words


class _Client(PapermillNotebookClient):
    problems: list[str]

    def papermill_execute_cells(self) -> None:
        for index, cell in enumerate(self.nb.cells):
            try:
                self.execute_cell(cell, index, execution_count=self.code_cells_executed + 1)
            except CellExecutionError as error:
                # The later cells still run: no check can use what this one left behind.
                is_moved = error.ename in ("ImportError", "ModuleNotFoundError") and "'workbench." in error.evalue
                advice = f". {UPGRADING}" * is_moved
                self.problems.append(f"Cell {index + 1} of the notebook failed: {error.ename}: {error.evalue}{advice}")


class _Engine(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, **options: Any) -> None:
        kernel = options["kernel"]
        client = _Client(nb_man, km=kernel.manager, timeout=None, iopub_timeout=60, record_timing=False)
        client.kc, client.problems = kernel.client, options["problems"]
        client.execute()


def execute(job: Job, kernel: Kernel) -> Outcome:
    exchange = kernel.exchange
    order: dict[str, Any] = {
        "folder": str(job.analysis.folder),
        "data": job.dataset.to_json(),
        "watch": not job.packaged,
    }
    order |= {"parameters": job.injected}
    (exchange / inside.JOB).write_bytes(json.dumps(order).encode())
    (exchange / inside.RESULTS).write_bytes(b"")
    (exchange / inside.FACTS).write_bytes(b"{}")
    notebook, problems = _prepared(job), list[str]()
    try:
        kernel.call("begin")
        _Engine.execute_notebook(notebook, "python3", progress_bar=False, kernel=kernel, problems=problems)
        kernel.call("finish")
    except DeadKernelError:
        problems.insert(0, "The notebook's kernel died, perhaps for lack of memory.")
    except WorkbenchError as error:
        problems.append(str(error))
    handed_in = [json.loads(line) for line in (exchange / inside.RESULTS).read_bytes().split(b"\n")[:-1]]
    journal = json.loads((exchange / inside.FACTS).read_bytes())
    notebook.metadata = {"kernelspec": _KERNEL}  # without papermill's times, which would make each run differ
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
    results = every_verdict(job, handed_in, problems)
    return Outcome(
        results, problems, notebook, "", job.analysis.helpers, journal.get("facts", {}), journal.get("files", {})
    )


def every_verdict(job: Job, handed_in: list[Result], problems: list[str]) -> list[Result]:
    """One result per declared claim, in the order of `claims.toml`."""
    results = []
    for claim in job.analysis.claims:
        own = [result for result in handed_in if (result["id"], result["game"]) == (claim.id, claim.game)]
        if len(own) != 1:
            reason = TWO_BLOCKS if own else next(iter(problems), _NO_BLOCK)
            setting = Setting(job.dataset.name, job.injected, job.analysis.edited, job.packaged)
            own = [judge(claim, Findings(error=reason), Evidence(), setting)]
        results += own
    return results


def _prepared(job: Job) -> Any:
    notebook = nbformat.v4.to_notebook(job.notebook | {"metadata": {"kernelspec": _KERNEL, "papermill": {}}})
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return parameterize_notebook(notebook, job.injected) if job.injected else notebook
