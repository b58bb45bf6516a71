"""Opens a study in a notebook, and hands its results to the runner when there is one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.base.locations import workspace
from workbench.claims.judge import Result
from workbench.claims.marks import Setting
from workbench.study import datasets
from workbench.study.analyses import CLAIMS, Analysis, find_analyses, load_analysis, source_digest
from workbench.study.datasets import Data, DataSet
from workbench.study.study import Study


@dataclass
class Assignment:
    """What the runner has asked this kernel to do."""

    analysis: Analysis
    data: Data
    parameters: dict[str, Any]
    hand_in: Callable[[Result], None]


assignment: Assignment | None = None


def open_study(analysis: str | os.PathLike[str] | None = None, data: str | os.PathLike[str] | None = None) -> Study:
    """Bind claims to data.

    Parameters
    ----------
    analysis
        An analysis's name or folder. By default, the `claims.toml` beside the notebook, or no claims if none is there.
    data
        A manifest's name or file. By default, the data that `souls-workbench run` or `lab` was given, or the demo.
    """
    if assignment is None:
        given = DataSet.from_json(text) if (text := os.environ.get(datasets.VARIABLE)) else None
        dataset = given if given and not data else _selected(data)
        return Study(
            _analysis(analysis), Data(dataset), Setting(given.name if given else None), _show, keep_going=False
        )
    claims = assignment.analysis if analysis is None else _analysis(analysis)
    opened = Data(_selected(data)) if data else assignment.data
    return Study(
        claims, opened, Setting(assignment.data.dataset.name, assignment.parameters), _hand_in, keep_going=True
    )


def _analysis(name: str | os.PathLike[str] | None) -> Analysis:
    if name is not None:
        return _editable(find_analyses([os.fspath(name)])[0])
    return load_analysis(Path()) if Path(CLAIMS).exists() else Analysis("exploration", Path(), "", "", ())


def _editable(analysis: Analysis) -> Analysis:
    """The workspace's copy of a packaged analysis, while the two agree, so that an open study sees the first edit."""
    copy = workspace() / "analyses" / analysis.name
    is_twin = assignment is None and analysis.packaged and source_digest(copy) == analysis.digest
    return load_analysis(copy) if is_twin else analysis


def _selected(name: str | os.PathLike[str] | None) -> DataSet:
    from workbench.runner.selection import select_data

    return select_data(os.fspath(name) if name else None)


def _hand_in(result: Result) -> None:
    assert assignment
    assignment.hand_in(result)
    _show(result)


def _show(result: Result) -> None:
    from IPython import get_ipython
    from IPython.display import display

    from workbench.reports.pages import CARD, render

    text = f"{result['verdict']}: {result['id']} ({result['game']}). {result['reason']}"
    if get_ipython():
        card = {"text/html": render("card.html", claim=result), "text/plain": text}
        display(card, raw=True, metadata={CARD: f"{result['id']}:{result['game']}"})
    else:
        print(text)
