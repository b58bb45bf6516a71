"""The kinds of input that a claim can need, and how a user gets each."""

from dataclasses import dataclass

from workbench.base.games import TRAITS
from workbench.base.patterns import matcher


@dataclass(frozen=True)
class Need:
    title: str
    patterns: tuple[str, ...] = ()  # the game paths of this kind
    remedy: str = "give the game's folder, with --keys if its archives are encrypted"


NEEDS = {
    "layouts": Need("map layouts", ("/map/mapstudio/*",)),
    "draw-parameters": Need("draw-parameter files", ("/param/drawparam/*",)),
    "scripts": Need("event scripts", ("/event/*",)),
    "params": Need(
        "params", ("/regulation.bin", "/param/*.parambnd*"), "give the game's folder, and its keys with --keys"
    ),
    "packages": Need("environment packages", ("/map/*_envmap_*", "/map/*.ivinfobnd*")),
    "collision": Need("terrain collision", ("/map/*.hkxb*", "/map/*.heights.npz")),
    "models": Need("models", ("/map/*.mapbnd*", "/asset/*.geombnd*", "/obj/*.objbnd*")),
    "materials": Need("materials", ("/material/*", "/mtd/*")),
    "shaders": Need("shader bundles", ("/shader*/*",)),
    "executable": Need(
        "executable", tuple(game.executable for game in TRAITS.values()), "give the folder that holds it"
    ),
    "names": Need("list of files", (), "give the packed install, or path lists with --keys"),
    "frames": Need("recorded frames", (), "export a capture with `export-frame` and give it with --frames"),
    "instructions": Need("a reading of shader instructions", (), "the workbench does not read them"),
}


def need_of(path: str) -> str:
    """The kind of input that a game path or pattern is, or "" for any other file."""
    return next((name for name, need in NEEDS.items() if any(matcher(p)(path) for p in need.patterns)), "")
