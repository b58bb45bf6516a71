"""From a manifest and the folders that a user names to a data set, and from a data set to its record."""

import contextlib
import hashlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.base.games import GAMES
from workbench.base.locations import bundled, existing_folder
from workbench.claims import evidence
from workbench.claims.facts import Read
from workbench.claims.needs import NEEDS, need_of
from workbench.claims.plain import shown
from workbench.errors import UsageError, WorkbenchError
from workbench.game import Game
from workbench.game.sources import printable
from workbench.study.datasets import Data, DataSet, GameFolder
from workbench.study.manifests import FOLDER, Manifest, load_manifest

# Packages, collision and models run to many gigabytes. A run hashes those that it reads.
HASHED = ("layouts", "draw-parameters", "scripts", "params", "executable")


@dataclass(frozen=True)
class Given:
    """Folders named on the command line."""

    games: dict[str, str] = field(default_factory=dict)
    overlays: dict[str, list[str]] = field(default_factory=dict)
    frames: list[str] = field(default_factory=list)
    keys: str | None = None
    paramdefs: str | None = None

    @property
    def options(self) -> list[tuple[str, str]]:
        mods = [(f"{game}-mod", folder) for game, folders in self.overlays.items() for folder in folders]
        others = [*(("frames", folder) for folder in self.frames), ("keys", self.keys), ("paramdefs", self.paramdefs)]
        return [*self.games.items(), *mods, *((name, value) for name, value in others if value)]


def select_data(name: str | None = None, given: Given | None = None) -> DataSet:
    """The demo is used only when nothing else is named, so synthetic data never fills a gap in real data."""
    dataset, manifest = _named(name, given or Given())
    return _compared(Data(dataset), manifest) if manifest.demo is None else dataset


def open_data(name: str | None, given: Given) -> Data:
    """What `select_data` gives, opened: once only, unless it differs from its manifest."""
    dataset, manifest = _named(name, given)
    data = Data(dataset)
    return data if (compared := _compared(data, manifest)) == dataset else Data(compared)


def _named(name: str | None, given: Given) -> tuple[DataSet, Manifest]:
    if name is None and (given.games or given.frames):
        manifest = Manifest("local")
    elif name is None and given != Given():
        raise UsageError("keys, mods and param definitions go with a game: add --elden-ring, --sekiro or --data")
    else:
        manifest = load_manifest("demo" if name is None else name)
    options = [("data", name), *given.options] if name else given.options
    return replace(_with_given(_planned(manifest, given), given), options=options, roles=manifest.roles), manifest


def record(dataset: DataSet, name: str, description: str, complete: Mapping[str, list[str]]) -> Manifest:
    """A manifest of the data as it is now."""
    for folder in filter(None, [*dataset.game_folders, *dataset.frames, dataset.keys, dataset.paramdefs]):
        if printable(folder) != folder:
            raise UsageError(f"a manifest cannot name {printable(folder)}, whose name is not UTF-8: rename the folder")
    data = Data(dataset)
    games = {
        game: {
            "folder": given.folder,
            "overlays": given.overlays,
            "complete": sorted({*given.complete, *complete.get(game, ())}),
            "build": _build(data.games[game]),
            "hashes": _hashes(data.games[game]),
        }
        for game, given in dataset.games.items()
    }
    folders = dataset.keys, dataset.paramdefs, dataset.frames
    return Manifest(name, description, *folders, _frame_hashes(data), games, roles=dataset.roles)


def describe(data: Data) -> dict[str, Any]:
    """What a run's results say of their data. It holds no path."""
    games = {}
    for name, given in data.dataset.games.items():
        game = data.games[name]
        build = _build(game)
        layers = [source.label for source in game.sources]
        games[name] = {"label": build_label(game, build), "build": build, "layers": layers}
        games[name] |= {"complete": given.complete, "notices": game.notices()}
    frames = list(_frame_hashes(data))
    dataset = data.dataset
    return {
        "name": dataset.name,
        "synthetic": data.synthetic,
        "games": games,
        "frames": frames,
        "changed": dataset.changes,
        "options": [] if data.synthetic else [name for name, _ in dataset.options],
        "remedies": {} if data.synthetic else data.remedies(),
    }


def build_label(game: Game, build: dict[str, str]) -> str:
    if game.origin == "synthetic":
        return "synthetic"
    for file in sorted(bundled(FOLDER).glob("*.toml")):
        published = load_manifest(str(file)).games.get(game.name, {}).get("build")
        if published and published.items() <= build.items():
            return "the published build"
    return "not the published build" if "executable_version" in build else "build unknown"


def _planned(manifest: Manifest, given: Given) -> DataSet:
    if manifest.demo is not None:
        if given.games or given.keys:
            raise UsageError(f"{manifest.name} is synthetic and takes no real game or keys: leave out --data")
        from workbench.demo.build import demo_data

        return demo_data(manifest.name, manifest.demo.get("broken", ()))
    games = {
        game: GameFolder(
            given.games.get(game) or entry.get("folder") or _installed(manifest.name, game),
            entry.get("overlays", []),
            # The word was given for one folder. Only recorded hashes can show that it holds for another.
            entry.get("complete", []) if game not in given.games or entry.get("hashes") else [],
        )
        for game, entry in manifest.games.items()
    }
    return DataSet(manifest.name, games, manifest.frames, manifest.keys, manifest.paramdefs)


def _installed(manifest: str, game: str) -> str:
    from workbench.game.steam import find_installs

    for install in find_installs():
        if install.game == game:
            return str(install.folder)
    raise UsageError(f"{manifest} names no folder for {GAMES[game]}, and Steam has none here: add --{game} DIR")


def _with_given(dataset: DataSet, given: Given) -> DataSet:
    games = {}
    for game in GAMES:
        planned = dataset.games.get(game)
        if game in given.games:
            planned = replace(planned or GameFolder(""), folder=given.games[game])
        if planned:
            overlays = given.overlays.get(game, planned.overlays)
            games[game] = replace(planned, folder=_folder(planned.folder), overlays=list(map(_folder, overlays)))
        elif game in given.overlays:
            raise UsageError(f"a mod lies over a game: add --{game} DIR")
    keys, paramdefs = given.keys or dataset.keys, given.paramdefs or dataset.paramdefs
    frames = list(map(_folder, given.frames or dataset.frames))
    return DataSet(dataset.name, games, frames, keys and _folder(keys), paramdefs and _folder(paramdefs))


def _folder(text: str) -> str:
    if not text:  # as from an unset shell variable; it would mean the working folder
        raise UsageError("'' is not a folder")
    # On Windows, "C:\Games\Sekiro\" reaches a program with a quote for its last backslash.
    return str(existing_folder(text.rstrip('"')))


def _compared(data: Data, manifest: Manifest) -> DataSet:
    """Note what differs from the manifest's record."""
    games, changed = dict(data.dataset.games), dict[str, str]()
    for name, entry in manifest.games.items():
        build = _build(data.games[name]) if entry.get("build") else {}
        for key, recorded in entry.get("build", {}).items():
            if build.get(key) != recorded:
                found_build = f"has the {key} {build.get(key, 'unknown')}, not {recorded}"
                changed[name] = f"{changed[name]}, and {found_build}" if name in changed else found_build
        if recorded := entry.get("hashes"):
            found = _hashes(data.games[name])
            changed |= _differences(name, recorded, found)
            thinned = {need_of(path) for path in recorded.keys() - found.keys()}
            games[name] = replace(games[name], complete=[n for n in games[name].complete if n not in thinned])
    if manifest.frame_hashes:
        changed |= _differences("frame:", manifest.frame_hashes, _frame_hashes(data))
    return replace(data.dataset, games=games, changed=changed)


def _differences(prefix: str, recorded: dict[str, str], found: dict[str, str]) -> dict[str, str]:
    return {
        prefix + name: "is new" if name not in recorded else "changed" if name in found else "is gone"
        for name in sorted(recorded | found)
        if recorded.get(name) != found.get(name)
    }


def _build(game: Game) -> dict[str, str]:
    with evidence.recording(pass_on=False):
        return {key: shown(value) for key, value in vars(game.build()).items() if value is not None}


def _hashes(game: Game) -> dict[str, str]:
    hashes = {}
    with evidence.recording(pass_on=False):
        patterns = [pattern for need in HASHED for pattern in NEEDS[need].patterns]
        for path in sorted(path for pattern in patterns for path in game.answer("present", pattern)):
            with contextlib.suppress(WorkbenchError):
                hashes[path] = f"sha256:{hashlib.sha256(game.raw(path)).hexdigest()}"
    return hashes


def _frame_hashes(data: Data) -> dict[str, str]:
    """A frame's manifest holds the hashes of its other files. A damaged frame is left for the run to report."""
    quietly = warnings.catch_warnings(action="ignore")
    with evidence.recording(pass_on=False) as facts, quietly, contextlib.suppress(WorkbenchError):
        data.frames.each(lambda frame: frame.manifest)
    reads = [fact for fact in facts if isinstance(fact, Read)]
    return {read.path.removeprefix("frame:").partition("/")[0]: f"sha256:{read.sha256}" for read in reads}
