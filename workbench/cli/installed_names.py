"""The names of a game's programs for `export-frame` and `slim`, from the install that is given or that Steam has."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from workbench.base.games import GAMES
from workbench.base.locations import refuse_game_folder
from workbench.errors import WorkbenchError


class InstalledNames(NamedTuple):
    names: Mapping[str, tuple[str, ...]]  # by the SHA-256 of the bytecode
    is_complete: bool  # every bundle was read, so a program with no name is in none


def add_install_options(parser: ArgumentParser) -> None:
    help_text = "name the programs from this install's shader bundles; by default, Steam's"
    parser.add_argument("--game-folder", type=Path, metavar="DIR", help=help_text)
    parser.add_argument("--keys", type=Path, metavar="DIR", help="keys and path lists for that install")


def installed_names(game: str, options: Namespace) -> InstalledNames:
    """An install that the user named must be readable. One that was only found costs a warning at most."""
    from workbench.claims import evidence
    from workbench.claims.facts import Population, Refusal
    from workbench.game import open_game, steam
    from workbench.joins.program_names import program_names

    folders = (
        [options.game_folder] if options.game_folder else [i.folder for i in steam.find_installs() if i.game == game]
    )
    refuse_game_folder(options.out, [str(folder.resolve()) for folder in folders])
    if not folders:
        print(f"Steam has no {GAMES[game]} here to name the programs from; --game-folder gives one.", file=sys.stderr)
    for folder in folders:
        print(f"Naming the programs from {folder}.", file=sys.stderr)
        try:
            with evidence.recording(pass_on=False) as facts:
                names = program_names(open_game(folder, game, options.keys))
        except WorkbenchError as error:
            if options.game_folder:
                raise
            print(f"Warning: its shader bundles cannot be read: {error}", file=sys.stderr)
        else:
            gaps = (isinstance(f, Refusal) or (isinstance(f, Population) and not f.complete) for f in facts)
            return InstalledNames(names, not any(gaps))
    return InstalledNames({}, False)
