"""Names a frame's programs by finding their bytecode in the game's shader bundles."""

from __future__ import annotations

from collections.abc import Mapping

from workbench.claims.evidence import remembered
from workbench.frames import Namer
from workbench.game import Game


@remembered
def program_names(game: Game) -> dict[str, tuple[str, ...]]:
    """Every name that each bytecode has in the game's bundles, by its SHA-256."""
    names: dict[str, dict[str, None]] = {}
    programs = game.programs()
    for digest, name in zip(programs.bytecode, programs.name, strict=True):
        names.setdefault(digest, {})[name] = None
    return {digest: tuple(found) for digest, found in names.items()}


def program_namer(games: Mapping[str, Game]) -> Namer:
    """For `open_frames`. A game's bundles are read only when one of its frames has a program with no debug name."""
    return lambda name: program_names(games[name]) if name in games else {}
