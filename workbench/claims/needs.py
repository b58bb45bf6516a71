"""The kinds of input that a claim can need, and the form of the advice on getting one."""

from dataclasses import dataclass

from workbench.base.games import TRAITS
from workbench.base.patterns import matcher


@dataclass(frozen=True)
class Need:
    title: str
    patterns: tuple[str, ...] = ()  # the game paths of this kind


@dataclass(frozen=True)
class Remedy:
    """One thing for the user to supply. It depends on what was given, and holds no path."""

    what: str
    how: str
    option: str = ""  # the option that the command gains, or whose value it replaces


EXPORT = "capture one, and export it with `export-frame` into the folder for --frames"


NEEDS = {
    "layouts": Need("map layouts", ("/map/mapstudio/*",)),
    "draw-parameters": Need("draw-parameter files", ("/param/drawparam/*",)),
    "scripts": Need("event scripts", ("/event/*",)),
    "params": Need("params", ("/regulation.bin", "/param/*.parambnd*")),
    "packages": Need("environment packages", ("/map/*_envmap_*", "/map/*.ivinfobnd*")),
    "collision": Need("terrain collision", ("/map/*.hkxb*", "/map/*.heights.npz")),
    "models": Need("models", ("/map/*.mapbnd*", "/asset/*.geombnd*", "/obj/*.objbnd*")),
    "materials": Need("materials", ("/material/*", "/mtd/*")),
    "shaders": Need("shader bundles", ("/shader*/*",)),
    "executable": Need("executable", tuple(game.executable for game in TRAITS.values())),
    "names": Need("list of files"),
    "frames": Need("recorded frames"),
    "paramdefs": Need("param definitions"),
    "instructions": Need("a reading of shader instructions"),
}


def need_of(path: str) -> str:
    """The kind of input that a game path or pattern is, or "" for any other file."""
    return next((name for name, need in NEEDS.items() if any(matcher(p)(path) for p in need.patterns)), "")
