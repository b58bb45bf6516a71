"""`souls-workbench compare`."""

from __future__ import annotations

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.base.games import GAMES
from workbench.base.locations import existing_folder, own_command
from workbench.cli.options import add_data_options, chosen_data, given_folders
from workbench.cli.output import add_output_options, write_output
from workbench.errors import MissingInput, UsageError

if TYPE_CHECKING:
    from workbench.joins.builds.installs import Comparison
    from workbench.study.datasets import Data, DataSet

SHOWN = 12  # edits of each kind


class Side(NamedTuple):
    name: str
    data: Data


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sides", metavar="OLD NEW", nargs="*", help="two data sets or game folders")
    help_text = "in place of OLD NEW: compare the data without this mod and with it; repeat it, and the first wins"
    parser.add_argument("--mod", metavar="DIR", action="append", default=[], help=help_text)
    parser.add_argument("--game", choices=GAMES, help="compare only this game, or say which game a folder holds")
    parser.add_argument("--all", action="store_true", help=f"print every edit, not the {SHOWN} largest of each kind")
    add_output_options(parser, "also write an HTML page, with before and after over the day")
    add_data_options(parser)


def run(options: Namespace) -> int:
    from workbench.reports.comparison import as_text

    if len(options.sides) != (0 if options.mod else 2):
        raise UsageError("give either two data sets or game folders, as OLD NEW, or --mod DIR with the game's data")
    with warnings.catch_warnings(action="ignore"):  # the notices and the comparison say the same
        old, new = _without_and_with_mod(options) if options.mod else _two_sides(options)
        games = _compared(old.data, new.data, options.game)
    title, notices = f"From {old.name} to {new.name}", _notices(old, new, [found.game for found in games])
    print(as_text(title, games, notices, None if options.all else SHOWN), end="")
    if options.out:
        from workbench.reports.comparison_page import as_html

        folders = [folder for side in (old, new) for folder in side.data.dataset.game_folders]
        write_output(options, as_html(title, games, notices), folders)
        print(f"Wrote {options.out}")
    return int(any(found.problems for found in games))


def _two_sides(options: Namespace) -> tuple[Side, Side]:
    from workbench.runner.selection import Given, select_data
    from workbench.study.datasets import Data
    from workbench.study.manifests import manifest_files

    shared = Given(keys=options.keys, paramdefs=options.paramdefs)
    if options.data or given_folders(options) != shared:
        raise UsageError("OLD and NEW name the data: of the data options, only --keys and --paramdefs go with them")
    known = manifest_files()
    folders = [text for text in options.sides if text.lower() not in known and not text.lower().endswith(".toml")]
    for text in folders:
        if not Path(text.rstrip('"')).expanduser().is_dir():
            raise UsageError(f"{text} is neither a folder nor a data set: those are {', '.join(known)}")
        if Path(text, "results.json").exists():
            raise UsageError(f"{text} is a run: `{own_command()} diff` compares runs")

    def dataset(text: str, game: str) -> DataSet:
        return select_data(None, replace(shared, games={game: text})) if text in folders else named[text]

    named = {text: select_data(text, shared) for text in options.sides if text not in folders}
    games = [game for game in GAMES if all(game in one.games for one in named.values())]
    game = _game_of(games, options.game, lambda game: [dataset(text, game) for text in folders]) if folders else ""
    old, new = (dataset(text, game) for text in options.sides)
    if old.games == new.games and old.changed != new.changed:
        raise UsageError(
            f"{old.name} and {new.name} name the same folders, so the files of one are gone: a manifest keeps only "
            f"hashes. Compare a copy of the earlier build, or two runs with `{own_command()} diff`"
        )
    names = _names([named[text].name if text in named else text for text in options.sides], folders)
    return Side(names[0], Data(old)), Side(names[1], Data(new))


def _without_and_with_mod(options: Namespace) -> tuple[Side, Side]:
    from workbench.study.datasets import Data

    if options.data is None and not given_folders(options).games:
        raise UsageError("a mod lies over a game: add --elden-ring, --sekiro or --data")
    data, mods = chosen_data(options), [str(existing_folder(text.rstrip('"'))) for text in options.mod]

    def dataset(game: str, added: list[str]) -> DataSet:
        others = [folder for folder in data.games[game].overlays if folder not in mods]
        return replace(data, games={game: replace(data.games[game], overlays=added + others)})

    game = _game_of(data.games, options.game, lambda game: [dataset(game, mods)])
    base = GAMES[game] if options.data is None else data.name
    with_mod = f"{base} with {' and '.join(_names(mods, mods))}"
    return Side(base, Data(dataset(game, []))), Side(with_mod, Data(dataset(game, mods)))


def _game_of(games: Iterable[str], chosen: str | None, datasets: Callable[[str], list[DataSet]]) -> str:
    """The one game as which the folders open."""
    from workbench.study.datasets import Data

    fitting, refusals = [], []
    for game in (game for game in games if chosen in (None, game)):
        try:
            for dataset in datasets(game):
                Data(dataset)
            fitting.append(game)
        except UsageError as error:
            refusals.append(str(error))
    if len(fitting) > 1:
        raise UsageError(f"the files do not say which game they are from: add --game {' or --game '.join(fitting)}")
    if not fitting:
        raise UsageError("; ".join(refusals) or f"the data has no {GAMES.get(chosen or '', 'game')}")
    return fitting[0]


def _names(texts: list[str], folders: list[str]) -> list[str]:
    """The page is for sharing, so a folder goes by its own name alone."""
    from workbench.game.sources import printable

    names = [printable(existing_folder(text.rstrip('"')).name) if text in folders else text for text in texts]
    return names if len(set(names)) == len(names) else [f"{name} ({place})" for place, name in enumerate(names, 1)]


def _compared(old: Data, new: Data, chosen: str | None) -> list[Comparison]:
    from workbench.joins.builds.installs import compare_games

    games = [game for game in old.dataset.games if game in new.dataset.games and chosen in (None, game)]
    if not games:
        raise UsageError(f"the two sides do not both have {GAMES.get(chosen or '', 'the same game')}")
    compared, failures = [], []
    for game in games:
        try:
            compared.append(compare_games(old.games[game], new.games[game]))
        except MissingInput as error:
            failures.append(error)
    if not compared:
        raise failures[0]
    return compared


def _notices(old: Side, new: Side, games: list[str]) -> list[str]:
    from workbench.claims.plain import first_few

    notices: dict[str, str] = {}
    for side in (old, new):
        own = [notice for game in games for notice in side.data.games[game].notices()]
        own += [f"its {GAMES[game]} has nothing to be compared with" for game in side.data.dataset.games.keys() - games]
        if changes := side.data.dataset.changes:
            own.append(f"compared as it is now, which differs from its manifest: {first_few(changes)}")
        notices |= {notice: f"{side.name}: {notice}." for notice in own if notice not in notices}
    return list(notices.values())
