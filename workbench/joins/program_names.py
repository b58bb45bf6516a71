"""The programs of a game's shader bundles, to name those of a frame by their bytecode."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from workbench.claims.evidence import remembered
from workbench.errors import FormatError, naming
from workbench.formats import binder, dcx, dxbc
from workbench.frames import Namer
from workbench.frames.renderdoc_export import program_name
from workbench.game import Game

if TYPE_CHECKING:
    import pandas as pd

BUNDLES = "/shader*/*bnd.*dcx"  # shaderbnd and shaderbdlebnd, with their devpatch files
MAX_NESTING = 3


class Program(NamedTuple):
    name: str
    member: str  # through the binders that hold it, as in "M[Sky].shaderbdle/M[Sky]_Fwd.ppo"
    bytecode: str  # its SHA-256
    size: int


def bundle_programs(game: Game, pattern: str = BUNDLES) -> pd.DataFrame:
    """One row per Direct3D program in the game's bundles. `bytecode` joins with `frame.programs`."""
    import pandas as pd

    rows = [
        (path.rpartition("/")[2].partition(".")[0], path, *program)
        for path, programs in _programs(game, pattern).items()
        for program in programs
    ]
    return pd.DataFrame(rows, columns=["bundle", "path", *Program._fields])


@remembered
def program_names(game: Game) -> dict[str, tuple[str, ...]]:
    """Every name that each bytecode has in the game's bundles, by its SHA-256."""
    names: dict[str, dict[str, None]] = {}
    for programs in _programs(game, BUNDLES).values():
        for program in programs:
            names.setdefault(program.bytecode, {})[program.name] = None
    return {digest: tuple(found) for digest, found in names.items()}


def program_namer(games: Mapping[str, Game]) -> Namer:
    """For `open_frames`. A game's bundles are read only when one of its frames has a program with no debug name."""
    return lambda name: program_names(games[name]) if name in games else {}


@remembered
def _programs(game: Game, pattern: str) -> dict[str, list[Program]]:
    return game.parse(pattern, lambda data: list(_members(data, "", MAX_NESTING)))


def _members(data: bytes, outer: str, levels: int) -> Iterator[Program]:
    if not levels:
        raise FormatError(f"binders are nested more than {MAX_NESTING} deep")
    for member in binder.read_binder(data).members:
        with naming(member.file_name):
            content = dcx.decompress(member.read())
            if content.startswith(b"BND4"):
                yield from _members(content, f"{outer}{member.file_name}/", levels - 1)
            elif content.startswith(dxbc.MAGIC):
                code = content[: int.from_bytes(content[24:28], "little")]  # a capture holds no padding
                yield Program(
                    program_name(member.name), outer + member.file_name, hashlib.sha256(code).hexdigest(), len(code)
                )
