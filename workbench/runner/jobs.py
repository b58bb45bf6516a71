"""One analysis to run on one data set, checked before any kernel starts, and what comes of it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from workbench.claims.judge import Result
from workbench.errors import UsageError
from workbench.runner.parameters import Parameter, assign, declared_parameters
from workbench.study.analyses import Analysis, analysis_folders, find_analyses, load_analysis

if TYPE_CHECKING:
    from workbench.study.datasets import DataSet


@dataclass(frozen=True)
class Job:
    analysis: Analysis
    dataset: DataSet
    notebook: dict[str, Any]
    declared: dict[str, Parameter]
    parameters: dict[str, Any]

    @property
    def injected(self) -> dict[str, Any]:
        return {name: value for name, value in self.parameters.items() if value != self.declared[name].default}

    @property
    def packaged(self) -> bool:
        return self.analysis.packaged


@dataclass
class Outcome:
    results: list[Result]
    problems: list[str]  # cells that failed
    notebook: dict[str, Any]
    page: str  # the executed notebook as HTML
    helpers: str = ""  # the text of the module beside it
    facts: dict[str, list[Any]] = field(default_factory=dict)  # by the address of their place
    files: dict[str, str] = field(default_factory=dict)  # its other inputs, as `runner.watch` saw them

    @property
    def failed(self) -> bool:
        return bool(self.problems) or any(result["verdict"] == "error" for result in self.results)


def runnable(names: Sequence[str] = ()) -> tuple[list[Analysis], list[str]]:
    """The analyses named. With no name, all that can be read, and what is wrong with each of the others."""
    if names:
        return find_analyses(names), []
    analyses, faults = [], []
    for name, folder in analysis_folders().items():
        try:
            analysis = load_analysis(folder)
            declared_parameters(read_notebook(analysis), analysis.notebook)
            analyses.append(analysis)
        except UsageError as error:
            faults.append(f"Left out {str(error).replace(str(folder.resolve()), f'analyses/{name}')}")
    return analyses, faults


def plan(analyses: Sequence[Analysis], dataset: DataSet, settings: Sequence[str] = ()) -> list[Job]:
    notebooks = {analysis.name: read_notebook(analysis) for analysis in analyses}
    declared = {a.name: declared_parameters(notebooks[a.name], a.notebook) for a in analyses}
    values = assign(settings, declared)
    return [Job(a, dataset, notebooks[a.name], declared[a.name], values[a.name]) for a in analyses]


def read_notebook(analysis: Analysis) -> dict[str, Any]:
    """The notebook without its outputs, so that running it by hand and saving it makes nothing stale."""
    try:
        content = json.loads(analysis.notebook.read_bytes())
        cells = [
            {
                "id": cell.get("id", f"cell-{index}"),
                "cell_type": cell["cell_type"],
                "metadata": {"tags": list(cell["metadata"].get("tags", ()))},
                "source": "".join(cell["source"]),
                **({"attachments": cell["attachments"]} if "attachments" in cell else {}),
            }
            for index, cell in enumerate(content["cells"])
        ]
    except OSError as error:
        raise UsageError(f"{analysis.notebook}: cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{analysis.notebook}: not a Jupyter notebook ({type(error).__name__}: {error})") from None
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
