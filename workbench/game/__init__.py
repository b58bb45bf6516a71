"""Where a game's bytes come from, and the pandas and xarray views of them."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from workbench.claims.facts import Origin
from workbench.claims.needs import GAMES
from workbench.errors import UsageError
from workbench.game.game import Game
from workbench.game.keys import Keys
from workbench.game.sources import Folder

__all__ = ["Game", "open_game"]


def open_game(
    folder: str | PathLike[str],
    game: str,
    keys: str | PathLike[str] | None = None,
    *,
    complete: Collection[str] = (),
) -> Game:
    """Open a game's folder. `game` is "elden-ring" or "sekiro"; `keys` is a folder in the BinderKeys layout."""
    if game not in GAMES:
        raise UsageError(f"unknown game {game!r}: choose {' or '.join(GAMES)}")
    root = Path(folder)
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    origin: Origin = "synthetic" if (root / "SYNTHETIC").exists() else "real"
    listed = Keys(Path(keys), game) if keys else None
    return Game(game, [Folder(root, "loose", origin)], keys=listed, complete=complete, origin=origin)
