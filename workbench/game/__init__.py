"""Where a game's bytes come from, and the pandas and xarray views of them."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

from workbench.base.games import traits
from workbench.base.locations import existing_folder
from workbench.claims.facts import Origin
from workbench.claims.needs import NEEDS
from workbench.errors import UsageError
from workbench.game.catalogue import Catalogue
from workbench.game.game import Game
from workbench.game.keys import Keys, Paramdex
from workbench.game.loose import LooseFiles
from workbench.game.recognition import refuse_misplaced_mod, refuse_other_game
from workbench.game.sources import Folder

__all__ = ["Game", "open_game"]

Place = str | PathLike[str]


def open_game(
    folder: Place,
    game: str,
    keys: Place | None = None,
    *,
    overlays: Sequence[Place] = (),
    paramdefs: Place | None = None,
    complete: Collection[str] = (),
) -> Game:
    """Open a game's folder, packed or unpacked. Nothing is ever written to it.

    Parameters
    ----------
    folder
        The folder in Steam's library, its `Game` subfolder, or any folder of unpacked files.
    game
        "elden-ring" or "sekiro".
    keys
        A folder in the BinderKeys layout, with path lists, keys or both.
    overlays
        Mod folders. The first that has a file wins, and all win over the game.
    paramdefs
        A Paramdex folder, for params that have no built-in layout.
    complete
        Kinds of input, such as "layouts", of which you vouch that an unpacked folder has every file.

    Raises
    ------
    UsageError
        If a folder seems to hold another game, or a mod folder supplies nothing.
    """
    traits(game)
    if isinstance(overlays, str | PathLike) or isinstance(complete, str):
        raise UsageError("give `overlays` and `complete` as lists")
    if unknown := set(complete) - set(NEEDS):
        raise UsageError(f"unknown kind of input {min(unknown)!r} in `complete`: choose from {', '.join(NEEDS)}")
    own = _game_folder(existing_folder(folder))
    lists = Keys(existing_folder(keys) if keys else None, game, own)
    loose = LooseFiles(own.root, own.label, own.origin, lists)
    refuse_other_game(loose, game)
    mods = [
        LooseFiles(root, f"overlay {rank}: {root.name}", _origin(root, "modded"), lists)
        for rank, root in enumerate(map(existing_folder, overlays), 1)
    ]
    for mod in mods:
        refuse_other_game(mod, game)
        refuse_misplaced_mod(mod, game)
    catalogue = Catalogue(game, loose, mods, lists, complete)
    call: dict[str, object] = {
        "folder": existing_folder(folder),
        "keys": keys and existing_folder(keys),
        "overlays": [mod.root for mod in mods],
    }
    call |= {"paramdefs": paramdefs and existing_folder(paramdefs), "complete": sorted(complete)}
    return Game(game, catalogue, Paramdex(existing_folder(paramdefs), game) if paramdefs else None, call)


def _game_folder(root: Path) -> Folder:
    inner = next((child for child in root.glob("[Gg][Aa][Mm][Ee]") if child.is_dir()), root)
    return Folder(inner, "loose", _origin(inner, _origin(root, "real")))


def _origin(root: Path, otherwise: Origin) -> Origin:
    return "synthetic" if Folder(root, "", otherwise).has("/synthetic") else otherwise
