"""Whether a game has a kind of input, and can read it. `run` and `doctor` both ask here."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

from workbench.base.games import traits
from workbench.claims import evidence
from workbench.claims.facts import Refusal
from workbench.claims.needs import NEEDS
from workbench.errors import MissingInput, WorkbenchError
from workbench.formats.param_layouts import BUILT_IN
from workbench.game.game import Game


def patterns_of(game: Game, need: str) -> tuple[str, ...]:
    """The files of a kind that claims read. Their neighbours, such as other param binders, do not stand in."""
    own = traits(game.name)
    narrower = {
        "scripts": ("/event/*.emevd.dcx",),
        "params": (own.params,),
        "materials": own.materials[:1],
        "shaders": ("/shader*/*bnd.dcx",),
        "executable": (own.executable,),
    }
    return narrower.get(need, NEEDS[need].patterns)


def require(game: Game, need: str) -> None:
    """Raise `MissingInput` unless the game has some of a kind of file, and the key that it takes."""
    kind = NEEDS[need]
    if not game.sources:
        raise MissingInput(f"no {game.title} folder was given: pass --{game.name} DIR", need)
    if not any(game.present(pattern) for pattern in patterns_of(game, need)):
        raise MissingInput(f"{game.title}'s {kind.title} cannot be found: {game.remedy(need).how}", need)
    if need == "params":
        game.param_names()


def files_of(game: Game, need: str) -> list[str]:
    return sorted({path for pattern in patterns_of(game, need) for path in game.present(pattern)})


def unreadable(game: Game, need: str) -> list[str]:
    """What goes wrong when a kind of input is read with the calls that claims use."""
    errors = []
    with evidence.recording(pass_on=False) as facts, warnings.catch_warnings(action="ignore"):
        for read in _reads(game, need):
            try:
                read()
            except WorkbenchError as error:
                errors.append(str(error))
    return list(dict.fromkeys([fact.reason for fact in facts if isinstance(fact, Refusal)] + errors))


def _is_built_in(game: Game, name: str) -> bool:
    return traits(game.name).has_regulation and name in BUILT_IN


def _reads(game: Game, need: str) -> Iterator[Callable[[], object]]:
    match need:
        case "layouts":
            yield from (game.env_boxes, game.collisions, game.parts)
        case "draw-parameters":
            yield game.gparam_groups
        case "scripts":
            yield partial(game.calls, "enable_parts")
        case "params":
            yield lambda: [game.param(name) for name in game.param_names() if _is_built_in(game, name)]
        case "materials":
            yield partial(game.materials, traits(game.name).sky_material)
        case _:  # gigabytes, so only what mods supply and one more
            files = files_of(game, need)
            modded = [path for path in files if any(mod.has(path) for mod in game.catalogue.overlays)]
            yield from (partial(game.read, path) for path in dict.fromkeys(files[:1] + modded))
