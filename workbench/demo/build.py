"""Grows the synthetic world from its parts and writes it out."""

import hashlib
import importlib
import pkgutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.base.locations import cache_folder, move, scratch_folder
from workbench.game.keys import SYNTHETIC_MARK
from workbench.study.datasets import DataSet, GameFolder

if TYPE_CHECKING:
    from workbench.demo.world import World

HERE = Path(__file__).parent
NOTICE = "Made by souls-workbench from a seed. Nothing here comes from a game.\n"


def demo_data(name: str, broken: Sequence[str] = ()) -> DataSet:
    """The demo, generated on first use into the user's cache."""
    sources = sorted([*HERE.rglob("*.py"), *HERE.glob("hlsl/*.tar.xz")])
    recipe = [file.read_bytes() for file in sources] + [" ".join(sorted(broken)).encode()]
    folder = cache_folder("demo") / hashlib.sha256(b"\0".join(recipe)).hexdigest()[:16]
    if not folder.exists():
        with scratch_folder(folder.parent) as scratch:
            write_demo(scratch / "demo", broken)
            try:
                move(scratch / "demo", folder)
            except OSError:
                if not folder.exists():  # otherwise another run got there first
                    raise
    return dataset_in(folder, name)


def dataset_in(folder: Path, name: str = "demo") -> DataSet:
    games = {game: GameFolder(str(folder / game)) for game in GAMES}
    return DataSet(name, games, [str(folder / "frames")], str(folder / "keys"))


def write_demo(
    folder: Path, broken: Collection[str] = (), parts: Sequence[str] = (), style: str = "plain"
) -> dict[str, set[str]]:
    """Write both games, their path lists and the frames. Returns the parts that can break each claim."""
    world = grow(broken, parts, style)
    write_world(world, folder)
    return world.breakable


def grow(broken: Collection[str] = (), parts: Sequence[str] = (), style: str = "plain") -> "World":
    """A world with these parts planted, or all."""
    from workbench.demo.world import World

    world = World(broken, style)
    parts = parts or sorted(module.name for module in pkgutil.iter_modules([str(HERE / "parts")]))
    for part in sorted(parts, key=lambda part: not part.endswith("_programs")):  # first, since frames hold programs
        world.planted(importlib.import_module(f"workbench.demo.parts.{part}").plant)
    return world


def write_world(world: "World", folder: Path) -> None:
    from workbench.demo.writers.archive import by_archive, write_path_lists
    from workbench.demo.writers.dcx import compress

    for (game, path), document in world.files.items():
        content = document if isinstance(document, bytes) else document.to_bytes()
        _write(folder / game / path.lstrip("/"), compress(content) if path.endswith(".dcx") else content)
    for game in GAMES:
        _write(folder / game / "SYNTHETIC", NOTICE.encode())
        members = by_archive(game, (path for owner, path in world.files if owner == game))
        write_path_lists(folder / "keys", game, {name: [SYNTHETIC_MARK, *paths] for name, paths in members.items()})
    (folder / "frames").mkdir(exist_ok=True)
    for name, sketch in world.frames.items():
        sketch.write(folder / "frames" / name)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
