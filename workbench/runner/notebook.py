"""Opens a study in a notebook, and hands its results to the runner when there is one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from workbench.claims.judge import Result
from workbench.study import datasets
from workbench.study.analyses import CLAIMS, Analysis, find_analyses, load_analysis
from workbench.study.datasets import Data, DataSet
from workbench.study.study import Study


@dataclass
class Assignment:
    """What the runner has asked this kernel to do."""

    analysis: Analysis
    data: Data
    hand_in: Callable[[Result], None]
    studies: list[Study] = field(default_factory=list)


assignment: Assignment | None = None


def open_study(analysis: str | os.PathLike[str] | None = None, data: str | os.PathLike[str] | None = None) -> Study:
    """Bind claims to data.

    Parameters
    ----------
    analysis
        An analysis's name or folder. By default, the `claims.toml` beside the notebook, or no claims if none is there.
    data
        A manifest's name or file. By default, the data that `souls-workbench lab` was started with, or the demo.

    Under `souls-workbench run`, the command chooses both.
    """
    if assignment:
        assignment.studies.append(Study(assignment.analysis, assignment.data, _hand_in, keep_going=True))
        return assignment.studies[-1]
    return Study(_analysis(analysis), Data(_dataset(data)), _show, keep_going=False)


def _analysis(name: str | os.PathLike[str] | None) -> Analysis:
    if name is not None:
        return find_analyses([os.fspath(name)])[0]
    return load_analysis(Path()) if Path(CLAIMS).exists() else Analysis("exploration", Path(), "", "", ())


def _dataset(name: str | os.PathLike[str] | None) -> DataSet:
    from workbench.runner.selection import select_data

    if not name and (chosen := os.environ.get(datasets.VARIABLE)):
        return DataSet.from_json(chosen)
    return select_data(os.fspath(name) if name else None)


def _hand_in(result: Result) -> None:
    assert assignment
    assignment.hand_in(result)
    _show(result)


def _show(result: Result) -> None:
    from IPython import get_ipython
    from IPython.display import display

    from workbench.reports.pages import render

    text = f"{result['verdict']}: {result['id']} ({result['game']}). {result['reason']}"
    if get_ipython():
        display({"text/html": render("card.html", claim=result), "text/plain": text}, raw=True)
    else:
        print(text)
