"""`souls-workbench where`."""

from __future__ import annotations

import atexit
import gc
import re
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from workbench.base.bulk import collector_paused
from workbench.base.games import GAMES
from workbench.cli.options import add_data_options, given_folders
from workbench.errors import UsageError

if TYPE_CHECKING:
    from workbench.game import Game
    from workbench.study.datasets import Data


def add_arguments(parser: ArgumentParser) -> None:
    # Before Python 3.14, argparse takes the position in `--at -22,3,40` for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.add_argument("map", metavar="MAP", help="such as m10_00 or m60_42_36_00; m60 is the whole open world")
    parser.add_argument("--at", metavar="X,Y,Z|PART", help="a position in metres, or a part's name or entity ID")
    parser.add_argument("--hour", default="12:00", help="such as 19:30 or 19.5; the default is 12:00")
    parser.add_argument("--weather", metavar="ID|NAME", help="Elden Ring: a row of WeatherParam, or a name like rain")
    parser.add_argument("--collision", metavar="NAME", help="the collision that you stand on, if you know it")
    parser.add_argument("--slot", metavar="N", type=int, help="keep only the candidate collisions of this slot")
    parser.add_argument("--sub-id", metavar="N", type=int, help="the sub id that a script has set")
    parser.add_argument("--all", action="store_true", help="show every field of every candidate")
    parser.add_argument("--game", choices=list(GAMES), help="needed only if the data has the map in both games")
    add_data_options(parser)


@collector_paused()  # the command ends before cycles matter, and searching pandas for them is a tenth of its time
def run(options: Namespace) -> int:
    from workbench.joins.places import find_place
    from workbench.joins.where import answer
    from workbench.reports.where import text
    from workbench.runner.selection import open_data

    atexit.register(gc.freeze)  # Python would search them once more as it exits
    data = open_data(options.data, given_folders(options))
    game = data.games[options.game] if options.game else _game_with(data, options.map)
    place = find_place(game, options.map, options.at, options.collision)
    found = answer(game, place, options.hour, options.weather, options.slot, options.sub_id)
    print(text(game, found, every_field=options.all, changes=data.dataset.changes))
    return 0


def _game_with(data: Data, map: str) -> Game:
    from workbench.joins.places import has_layout, layout_name

    games = [game for game in data.games.values() if game.sources]
    if not games:
        raise UsageError("this data has no game: add --elden-ring DIR or --sekiro DIR")
    if len(games) > 1:
        games = [game for game in games if has_layout(game, layout_name(map))]
    if len(games) != 1:
        problem = "both games have" if games else "neither game here has"
        raise UsageError(f"{problem} a layout {layout_name(map)}: choose one with --game {' or --game '.join(GAMES)}")
    return games[0]
