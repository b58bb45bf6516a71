"""Options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from workbench.base.games import GAMES

if TYPE_CHECKING:
    from workbench.runner.jobs import Job
    from workbench.runner.selection import Given
    from workbench.study.datasets import DataSet


def add_data_options(parser: ArgumentParser, otherwise: str = "the demo is used") -> None:
    group = parser.add_argument_group("data (folders given here replace a manifest's)")
    help_text = f"a data set that `list` shows, or its manifest file; without it or a folder, {otherwise}"
    group.add_argument("--data", metavar="NAME|FILE", help=help_text)
    for game, title in GAMES.items():
        group.add_argument(f"--{game}", metavar="DIR", help=f"{title}'s folder, packed or loose")
    for game in GAMES:
        help_text = "a mod folder over that game; repeat it, and the first wins"
        group.add_argument(f"--{game}-mod", metavar="DIR", action="append", default=[], help=help_text)
    group.add_argument("--frames", metavar="DIR", action="append", default=[], help="a frame, or a folder of frames")
    group.add_argument("--keys", metavar="DIR", help="path lists, keys or both, in the BinderKeys layout")
    group.add_argument("--paramdefs", metavar="DIR", help="a Paramdex folder, for params beyond the built-in ones")


def add_job_options(parser: ArgumentParser) -> None:
    parser.add_argument("analyses", metavar="ANALYSIS", nargs="*", help="names or folders; the default is all")
    help_text = "set a notebook parameter; ANALYSIS.NAME=VALUE sets it in one analysis"
    parser.add_argument("-p", dest="settings", metavar="NAME=VALUE", action="append", default=[], help=help_text)
    add_data_options(parser)


def given_folders(options: Namespace) -> Given:
    from workbench.runner.selection import Given

    values = {key.replace("_", "-"): value for key, value in vars(options).items()}
    return Given(
        games={game: values[game] for game in GAMES if values[game] is not None},
        overlays={game: values[f"{game}-mod"] for game in GAMES if values[f"{game}-mod"]},
        frames=options.frames,
        keys=options.keys,
        paramdefs=options.paramdefs,
    )


def chosen_data(options: Namespace) -> DataSet:
    from workbench.runner.selection import select_data

    return select_data(options.data, given_folders(options))


def chosen_jobs(options: Namespace) -> tuple[list[Job], DataSet, list[str]]:
    """The jobs, their data, and the faults of analyses that were left out."""
    from workbench.runner.jobs import plan, runnable

    analyses, faults = runnable(options.analyses)
    dataset = chosen_data(options)
    return plan(analyses, dataset, options.settings), dataset, faults
