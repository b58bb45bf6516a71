"""`souls-workbench doctor`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.claims.needs import NEEDS
from workbench.cli.options import add_data_options, given_folders
from workbench.errors import MissingInput, WorkbenchError

if TYPE_CHECKING:
    from workbench.study.datasets import Data


def add_arguments(parser: ArgumentParser) -> None:
    add_data_options(parser)


def run(options: Namespace) -> int:
    from workbench.game.steam import find_installs
    from workbench.reports.results import unlocks
    from workbench.reports.terminal import columns, unlock_lines
    from workbench.runner.jobs import runnable
    from workbench.runner.selection import select_data
    from workbench.study.datasets import Data, DataSet

    given = given_folders(options)
    if not options.data and not given.games:
        installs = find_installs()
        for install in installs:
            print(f'Steam has {GAMES[install.game]}: --{install.game} "{install.folder}"')
        if not installs:
            print("Steam has neither game here. Name a folder with --elden-ring or --sekiro.")
        given = replace(given, games={install.game: str(install.folder) for install in reversed(installs)})
    has_data = options.data or given.games or given.frames
    data = Data(select_data(options.data, given) if has_data else DataSet("nothing"))

    usable = set()
    for name, game in data.games.items():
        states = {need: _state(data, name, need) for need in NEEDS if need != "instructions"}
        usable |= {(name, need) for need, (ready, _) in states.items() if ready}
        print(f"\n{game.title}: {game.build() if game.sources else 'no folder'}")
        rows = [(NEEDS[need].title, text) for need, (ready, text) in states.items() if ready or game.sources]
        print(*(f"  {line}" for line in columns(rows) + game.notices()), sep="\n", end="\n" * bool(rows))

    claims = [claim for analysis in runnable()[0] for claim in analysis.claims if claim.checkable == "yes"]
    lacking = [(claim.game, [need for need in claim.needs if (claim.game, need) not in usable]) for claim in claims]
    print(
        f"\n{sum(not needs for _, needs in lacking)} of {len(claims)} checks have every kind of input that they need."
    )
    if waiting := unlocks(lacking):
        print("These would unlock more:", *unlock_lines(waiting), sep="\n")
    return 0


def _state(data: Data, name: str, need: str) -> tuple[bool, str]:
    """Whether a kind of input can be used, and a line about it. One file of each kind is really read."""
    game = data.games[name]
    if reason := data.lacks(name, need):
        return False, f"missing: {NEEDS[need].remedy if 'cannot be found' in reason else reason}"
    try:
        if need == "frames":
            return True, f"{len(data.frames.of(name)):,} found"
        if need == "names":
            return True, "known"
        files = sorted({path for pattern in NEEDS[need].patterns for path in game.present(pattern)})
        game.read(files[0])
    except WorkbenchError as error:
        return False, f"{'missing' if isinstance(error, MissingInput) else 'unreadable'}: {error}"
    listed = {path for pattern in NEEDS[need].patterns for path in game.answer("listed", pattern)}
    absent = len(listed.difference(files))
    return True, f"{len(files):,} found" + (f"; {absent:,} more listed but not here" if absent else "")
