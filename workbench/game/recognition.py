"""Whether a folder is the game, or a mod of the game, that it was given as."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from workbench.base.games import EXECUTABLES, TITLES, TRAITS, titles, traits
from workbench.errors import FormatError, UsageError
from workbench.formats import dcx, lazy, msb, owners
from workbench.game.loose import LooseFiles
from workbench.game.sources import printable

SAMPLED = 4  # files of each kind, so that opening a game stays quick; every other file is checked as it is parsed
MAX_FOLDERS_SEARCHED = 500
_KINDS = ("/map/mapstudio/*.msb.dcx", "/param/drawparam/m??_??_*.gparam.dcx", "/event/*.emevd.dcx")
_NAMES = {  # files that only some of the games have
    "/data0.bdt": ("elden-ring", "nightreign", "armored-core-6", "dark-souls-3"),
    "/data5.bdt": ("sekiro", "dark-souls-3"),
    "/dlc.bdt": ("elden-ring",),
    "/dlc1.bdt": ("dark-souls-3",),
    "/dlc01.bdt": ("nightreign",),
    "/regulation.bin": ("elden-ring", "nightreign", "armored-core-6"),
    "/param/asmparam/asmparam.designbnd.dcx": ("armored-core-6",),
    "/param/eventparam/eventparam.parambnd.dcx": ("nightreign", "armored-core-6"),
    "/param/drawparam/*_sessionpattern.gparam.dcx": ("nightreign",),
    "/param/drawparam/*_hotspot.gparam.dcx": ("nightreign",),
    "/param/drawparam/*_drawparam.parambnd.dcx": ("dark-souls-3",),
    **{executable: (game,) for game, executable in EXECUTABLES.items()},
}
_OTHER_FOLDERS = ("action", "asset", "chr", "map", "menu", "msg", "obj", "parts", "script", "sd", "sfx", "sound")


def owners_of(path: str, data: bytes) -> owners.Games:
    """The games that a decoded file can be from; none if it does not say."""
    if path.endswith(".msb.dcx"):
        return msb.owners_of(data)
    if path.endswith(".gparam.dcx"):
        return owners.of_gparam(data, path)
    if path.endswith(".emevd.dcx"):
        return owners.of_script(data)
    # Models and textures that a mod ports from another game keep their members' names, and load all the same.
    is_table = path.endswith(("/regulation.bin", "/gameparam.parambnd.dcx", ".matbinbnd.dcx"))
    return owners.of_binder(data) if is_table else owners.UNSAID


def refuse_other_game(folder: LooseFiles, game: str) -> None:
    """Refuse a folder whose files speak for another game at least as much as for this one."""
    signs = {path: frozenset({other}) for other, path in EXECUTABLES.items() if folder.has(path)}
    if not signs or folder.has(EXECUTABLES[game]):
        signs = dict(_signs(folder))

    def against(one: str, other: str) -> int:
        return sum(other in games and one not in games for games in signs.values())

    if rivals := [other for other in TITLES if against(game, other) >= max(1, against(other, game))]:
        fits = {rival: sum(rival in games for games in signs.values()) for rival in rivals}
        likeliest = {rival for rival in rivals if fits[rival] == max(fits.values())}
        example = next(path for path, games in signs.items() if games & likeliest and game not in games)
        raise UsageError(
            f"{printable(str(folder.root))} seems to hold {titles(likeliest)}, not {TITLES[game]}, "
            f"going by {example[1:]}"
        )


def refuse_misplaced_mod(mod: LooseFiles, game: str) -> None:
    """Refuse a mod folder that supplies nothing, or that is the game's own with a mod inside."""
    is_install = mod.has(traits(game).executable) and any(mod.has(f"/{name}.bdt") for name in traits(game).archives)
    if mod.supplies_inputs and not is_install:
        return
    meant = [] if is_install else [above for above in mod.root.parents[:2] if _lies_in_inputs(mod.root, above)]
    if meant := meant or game_folders_below(mod.root):
        advice = "give " + " or ".join(printable(str(folder)) for folder in meant[:5])
    elif is_install:
        advice = "it is the game's own folder"
    elif any(mod.matching(f"/{top}/*") for top in _OTHER_FOLDERS):
        return  # a real mod, of files that no claim reads
    else:
        advice = "give the folder that holds its map, param or event folder, or its regulation.bin"
    raise UsageError(f"{printable(str(mod.root))} supplies no file as a mod of {TITLES[game]}: {advice}")


def game_folders_below(root: Path) -> list[Path]:
    """The subfolders that are laid out as a game's or a mod's."""
    found = []
    for folder, children, _ in islice(os.walk(root), MAX_FOLDERS_SEARCHED):
        children.sort()
        if Path(folder) != root and _supplies_inputs(Path(folder)):
            found.append(Path(folder))
            children.clear()
        children[:] = [child for child in children if not child.startswith(".")]
    return found


def _lies_in_inputs(folder: Path, above: Path) -> bool:
    top = folder.relative_to(above).parts[0].lower()
    return top in ("map", "param", "event", "material", "mtd", "shader") and _supplies_inputs(above)


def _supplies_inputs(folder: Path) -> bool:
    try:
        return LooseFiles(folder, "", "real").supplies_inputs
    except FormatError:
        return False


def _signs(folder: LooseFiles) -> Iterator[tuple[str, owners.Games]]:
    """What names, and a few files of each kind, say. Params are slow to decode, so they are asked only last."""
    with contextlib.suppress(FormatError):  # a folder that cannot be listed is reported where it is needed
        for pattern, games in _NAMES.items():
            for path in (folder.matching(pattern) or folder.strays(pattern))[:1]:
                yield path, frozenset(games)
        kinds = map(folder.matching, _KINDS)
        sample = [path for paths in kinds for path in paths[:: -(-len(paths) // SAMPLED) or 1]]
        yield from list(_said_by(folder, sample)) or _said_by(folder, [game.params for game in TRAITS.values()])


def _said_by(folder: LooseFiles, paths: list[str]) -> Iterator[tuple[str, owners.Games]]:
    for path in filter(folder.has, paths):
        with contextlib.suppress(FormatError):
            decompress = lazy.decompress if path.endswith(".msb.dcx") else dcx.decompress  # layouts are large
            if games := owners_of(path, decompress(folder.read(path), path)):
                yield path, games
