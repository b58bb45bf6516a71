"""Compares two installs of a game file by file. Only files whose stored bytes differ are decoded."""

import hashlib
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

import pandas as pd

from workbench.base.games import traits
from workbench.base.patterns import matcher
from workbench.claims.needs import NEEDS, need_of
from workbench.errors import MissingInput, UsageError, WorkbenchError
from workbench.game import Game
from workbench.game.progress import with_progress
from workbench.game.sources import Folder
from workbench.joins.builds.draw_parameters import draw_parameter_edits
from workbench.joins.builds.edits import Cell, Edit, Showing
from workbench.joins.builds.layouts import layout_edits
from workbench.joins.builds.params import param_edits
from workbench.joins.builds.scripts import script_edits
from workbench.joins.builds.showing import with_showing

KINDS = ("draw parameter", "box", "collision", "param", "script", "point", "part", "file")
COMPARED = ("draw-parameters", "layouts", "params", "scripts")  # other kinds run to gigabytes: only a mod's are read
SHARED = ("same", "recompressed", "no edit found", "edited", "unreadable")  # the states of a file that both have
_READERS: dict[str, Callable[[Game, Game, str], Iterator[Edit]]] = {
    ".gparam.dcx": draw_parameter_edits,
    ".msb.dcx": layout_edits,
    ".emevd.dcx": script_edits,
}
_COLUMNS = ["kind", "map", "file", "group", "name", "field", "value_id", "hour", "change", "old", "new", "size"]
_COLUMNS += ["shows", "weathers", "hidden_by", "assumed"]


@dataclass
class Comparison:
    game: str
    synthetic: bool
    edits: list[Edit] = field(default_factory=list)  # the largest first
    states: dict[str, str] = field(default_factory=dict)  # by path: one of SHARED, "added", "only in old" and so on
    problems: dict[str, str] = field(default_factory=dict)  # why a file, or a pattern of them, was not compared

    def paths(self, *states: str) -> list[str]:
        return [path for path, state in self.states.items() if state in states]

    def table(self) -> pd.DataFrame:
        """As `workbench.compare` describes it."""
        apart = [Edit("file", path, self.states[path], size=0) for path in self.paths("only in old", "only in new")]
        apart += [Edit("file", path, "unreadable", size=0) for path in self.problems]
        rows = []
        for edit in self.edits + apart:
            seen, names = edit.showing or Showing(""), (edit.kind, edit.map, edit.file, edit.group, edit.name)
            notes = "; ".join(filter(None, [seen.reason, *seen.assumed, self.problems.get(edit.path)]))
            showing = seen.answer, seen.weathers, dict(seen.hidden_by), notes
            for name, old, new, hour in edit.cells or [Cell("", None, None)]:
                rows.append((*names, name, edit.value_id, hour, edit.change, old, new, edit.size, *showing))
        kinds = {"value_id": "Int64", "hour": float, "size": float}
        kinds |= dict.fromkeys(["old", "new", "weathers", "hidden_by"], object)
        return pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype(dict.fromkeys(_COLUMNS, "str") | kinds)


def compare_games(old: Game, new: Game) -> Comparison:
    """Every edit between two installs, and whether each is seen.

    Parameters
    ----------
    old, new
        Two builds of one game, or a game without a mod and with it.
    """
    if old.name != new.name:
        raise UsageError(f"expected two builds of one game, found {old.title} and {new.title}")
    problems: dict[str, str] = {}
    before, after = _files(old, new, problems), _files(new, old, problems)
    if not before & after:
        reason = next(iter(problems.values()), "no layout, draw parameter, param or script is on both sides")
        raise MissingInput(f"nothing of {new.title} can be compared: {reason}")
    found = compare_files(old, new, sorted(before & after))
    found.problems |= problems
    removed, added = _known_absent(before - after, new, old), _known_absent(after - before, old, new)
    found.states |= {path: "removed" if path in removed else "only in old" for path in sorted(before - after)}
    found.states |= {path: "added" if path in added else "only in new" for path in sorted(after - before)}
    whole = [Edit("file", path, found.states[path]) for path in found.paths("added", "removed")]
    found.edits = _largest_first(with_showing(found.edits, old, new) + whole)
    for problem in found.problems.values():
        warnings.warn(f"not compared: {problem}", stacklevel=3)
    return found


def compare_files(old: Game, new: Game, paths: list[str]) -> Comparison:
    """The edits to some files that both installs have. A damaged file costs no other.

    Parameters
    ----------
    old, new
        Two installs of one game.
    paths
        Game paths, such as "/regulation.bin".
    """
    found = Comparison(new.name, "synthetic" in (old.origin, new.origin))
    for path in with_progress(paths, f"Comparing {new.title}"):
        known = len(found.edits)
        try:
            if _home(old, path) == _home(new, path) or old.raw(path) == new.raw(path):
                found.states[path] = "same"
            elif _content(old, path) == _content(new, path):
                found.states[path] = "recompressed"
            else:
                found.edits.extend(_edits(old, new, path))
                found.states[path] = "edited" if len(found.edits) > known else "no edit found"
        except WorkbenchError as error:
            found.states[path], found.problems[path] = "unreadable", str(error)
    found.edits = _largest_first(found.edits)
    return found


def _content(game: Game, path: str) -> bytes:
    """Only its digest for the large kinds: a mod's shader bundle and the game's cannot be held side by side."""
    return game.read(path) if need_of(path) in COMPARED else hashlib.sha256(game.read(path)).digest()


def _edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    readers = _READERS | {traits(new.name).params: param_edits}
    reader = next((reader for ending, reader in readers.items() if path.endswith(ending)), None)
    return reader(old, new, path) if reader else iter([Edit("file", path)])


def _largest_first(edits: Collection[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: (-edit.size, KINDS.index(edit.kind), -len(edit.cells)))


def _files(game: Game, other: Game, problems: dict[str, str]) -> set[str]:
    mods = (*game.catalogue.overlays, *other.catalogue.overlays)
    modded = {path for mod in mods for need in NEEDS.values() for each in need.patterns for path in mod.matching(each)}
    patterns = [pattern for need in COMPARED for pattern in NEEDS[need].patterns]
    found: set[str] = set()
    for pattern in patterns + sorted(path for path in modded if need_of(path) not in COMPARED):
        try:
            found.update(game.present(pattern))
            if hidden := game.catalogue.hidden_by(pattern):  # a mod's files do not stand for the locked ones
                raise hidden
        except WorkbenchError as error:
            if str(error) not in problems.values():
                problems[pattern] = str(error)
    return found


def _home(game: Game, path: str) -> tuple[object, ...]:
    """Where a file lies on disk. Under a mod most lie in the same place on both sides, and are not read at all."""
    source, own = game.catalogue.source_of(path), game.catalogue.loose
    assert source and own
    return (source.root,) if isinstance(source, Folder) else (own.root, source.label)


def _known_absent(paths: set[str], lacking: Game, having: Game) -> set[str]:
    """Those that a build is known not to have. Its folder may just be without the others."""
    catalogue, absent = lacking.catalogue, set[str]()
    lacks_expansion = catalogue.expansion is False and having.catalogue.expansion is not False
    for pattern in (pattern for need in NEEDS.values() for pattern in need.patterns):
        own = set(filter(matcher(pattern), paths))
        if own and (census := catalogue.census(pattern)).authority:
            is_whole = not lacks_expansion and all(map(catalogue.source_of, census.names))
            unlisted = own.difference(catalogue.listed(pattern))
            absent |= {path for path in unlisted if is_whole or any(mod.has(path) for mod in having.catalogue.overlays)}
    return absent
