"""Many frames, selected by game or program."""

from __future__ import annotations

import hashlib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.base.games import GAMES
from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.claims.facts import Fact, Lookup, Origin, Read, Refusal
from workbench.claims.needs import EXPORT
from workbench.errors import FormatError, MissingInput, UsageError
from workbench.frames.folder import MANIFEST, FrameFolder, frames_place
from workbench.frames.frame import Frame
from workbench.frames.misses import Absent, instead, nearest, or_override
from workbench.frames.recording import Namer
from workbench.frames.roles import Overrides

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
ANY_GAME = "*"


class Frames(Sequence[Frame]):
    """A sequence of frames, by name order; `frames["name"]` works too. Open one with `open_frames`.

    A selection is never empty: it raises MissingInput instead. A damaged frame is left out with a warning.
    """

    def __init__(self, folders: Sequence[Path], namer: Namer | None = None, roles: Overrides | None = None) -> None:
        self._folders, self._namer, self._overrides = tuple(folders), namer, roles
        self.place = frames_place(self._folders)
        self._selection: tuple[list[Frame], evidence.Facts] | None = None

    def of(self, game: str) -> Frames:
        """The frames of one game. Reads only manifests."""
        if game not in GAMES:
            raise UsageError(f"unknown game {game!r}: choose {' or '.join(GAMES)}")
        if self._selection is not None:
            return self.where(lambda frame: frame.game == game, f"is of {GAMES[game]}")
        with evidence.recording() as facts:
            frames = self._of(game)
        if not frames:
            raise MissingInput(f"no frame of {GAMES[game]} was given: {EXPORT}", "frames")
        return self._select(frames, facts)

    def with_program(self, *programs: str) -> Frames:
        """The frames that run all of these programs."""
        with evidence.recording() as facts:
            runs = self.each(lambda frame: all(map(frame.has, programs)))
            frames = [frame for frame in self if runs.get(frame.name)]
        if not frames:
            self.require(*programs)
            raise MissingInput(f"no frame runs all of {', '.join(programs)}: capture a scene that does", "frames")
        return self._select(frames, facts)

    def require(self, *programs: str) -> None:
        """Raise MissingInput, with the near names, unless each of these programs is known to run in some frame.

        A check calls this last, so that a counterexample among the programs that did run still refutes its claim.
        """
        if misses := [miss for miss in map(self._miss, programs) if miss]:
            raise Absent("; and ".join(misses))

    def _miss(self, program: str) -> str:
        if any(self.each(lambda frame: frame.known(program)).values()):
            return ""
        wanted = dict.fromkeys(name for names in self.each(lambda f: f.spellings(program)).values() for name in names)
        near = nearest(wanted, [name for names in self.each(lambda f: f.near(program)).values() for name in names])
        miss = f"no frame has a program like {' or '.join(wanted)}{instead(near, 'there is')}"
        return f"{miss}: capture a scene that runs it{or_override(program)}"

    def where(self, test: Callable[[Frame], Any], what: str = "passes the test") -> Frames:
        """The frames that pass a test. `what` finishes the sentence "no frame ..."."""
        with evidence.recording() as facts:
            passed, lacks = self._each(test)
            frames = [frame for frame in self if passed.get(frame.name)]
        if not frames:
            near = [lack for lack in lacks if isinstance(lack, Absent) and lack.near]
            raise MissingInput(f"no frame {what}: {near[0] if near else EXPORT}", "frames")
        return self._select(frames, facts)

    def each(self, measure: Callable[[Frame], T]) -> dict[str, T]:
        """A function's result by frame name, for the frames that recorded what it needs. Raises if none did."""
        return self._each(measure)[0]

    def _each(self, measure: Callable[[Frame], T]) -> tuple[dict[str, T], list[MissingInput]]:
        results: dict[str, T] = {}
        damage: list[FormatError] = []
        lacks: list[MissingInput] = []
        for frame in self:
            try:
                results[frame.name] = measure(frame)
            except MissingInput as error:
                lacks.append(error)
            except FormatError as error:
                damage.append(error)
                _refuse(frame.game, frame.name, error)
        if not results:
            # The frame that came closest has the most useful reason.
            lacks.sort(key=lambda lack: (1 if lack.near else 2) if isinstance(lack, Absent) else 0)
            raise [*damage, *lacks, MissingInput(f"no frame was given: {EXPORT}", "frames")][0]
        return results, lacks

    def table(self, measure: Callable[[Frame], Any]) -> pd.DataFrame:
        """Like `each`, as one table with a `frame` column. The function gives a table, or one row as a dict."""
        import pandas as pd

        tables = {
            name: pd.DataFrame([found]) if isinstance(found, dict) else found
            for name, found in self.each(measure).items()
        }
        return pd.concat(tables, names=["frame"]).reset_index(level=0).reset_index(drop=True)

    def constant(self, name: str, program: str | None = None) -> pd.DataFrame:
        """One row per frame, event and number of a constant. `element` counts its numbers, row by row."""
        import numpy as np
        import pandas as pd

        def rows(frame: Frame) -> pd.DataFrame:
            events, values = frame.constant(name, program)
            size, names = values[0].size, frame._event_names()
            return pd.DataFrame(
                {
                    "game": frame.game,
                    "event": events.repeat(size),
                    "program": np.repeat([names[event] for event in events.tolist()], size),
                    "element": np.tile(np.arange(size), len(events)),
                    "value": values.ravel(),
                }
            )

        return self.table(rows)

    @property
    def manifests(self) -> pd.DataFrame:
        """One row per frame, with what its manifest says."""
        return self.table(lambda frame: dict(vars(frame.manifest)))

    def still_true(self, fact: Fact) -> bool:
        """Whether a fact about frames, from an earlier run, would be recorded again today. Records nothing."""
        if isinstance(fact, Read):
            return any(frame._folder.digest(fact.path.partition("/")[2]) == fact.sha256 for frame in self._all())
        if isinstance(fact, Lookup):
            with evidence.recording(pass_on=False):
                folders = [FrameFolder(path, name) for name, path in _discover(self._folders).items()]
                return _survey(folders, fact.subject)[0].answer == fact.answer
        return True  # refusals and populations follow from reads and look-ups

    def __len__(self) -> int:
        return len(self._frames())

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._frames())

    def __getitem__(self, key: Any) -> Any:
        frames = self._frames()
        if not isinstance(key, str):
            if not frames:
                raise MissingInput(f"no frame was given: {EXPORT}", "frames")
            return frames[key]
        if found := [frame for frame in frames if frame.name == key]:
            return found[0]
        raise MissingInput(f"there is no frame named {key}: {EXPORT}", "frames")

    def _ipython_key_completions_(self) -> list[str]:
        return [frame.name for frame in (self._selection[0] if self._selection else self._all())]

    def __repr__(self) -> str:
        names = self._ipython_key_completions_()
        listed = ", ".join(names[:6]) + (", ..." if len(names) > 6 else "")
        return f"<{len(names)} frame{'s' * (len(names) != 1)}{': ' * bool(names)}{listed}>"

    def _frames(self) -> list[Frame]:
        if self._selection is None:
            return self._of(ANY_GAME)
        evidence.record_all(self._selection[1])
        return self._selection[0]

    def _select(self, frames: list[Frame], facts: evidence.Facts) -> Frames:
        selected = Frames(self._folders, self._namer, self._overrides)
        selected._selection = frames, facts
        return selected

    @remembered
    def _all(self) -> list[Frame]:
        return [Frame(path, name, self._namer, self._overrides) for name, path in _discover(self._folders).items()]

    @remembered
    def _of(self, game: str) -> list[Frame]:
        frames = self._all()
        with evidence.recording(pass_on=False):  # the look-up stands for the manifests, and other games' do not count
            lookup, sound, damaged = _survey([frame._folder for frame in frames], game)
        evidence.record(replace(lookup, place=self.place))
        for name, error in damaged.items():
            _refuse(lookup.game, name, error)
        if damaged and not sound:
            raise next(iter(damaged.values()))
        return [frame for frame in frames if frame.name in sound]


def _survey(folders: list[FrameFolder], game: str) -> tuple[Lookup, set[str], dict[str, FormatError]]:
    """The sound frames of a game and the damaged ones that may be of it, with a digest of both."""
    sound, damaged, lines = set(), {}, []
    origin: Origin = "real"
    for folder in folders:
        try:
            manifest = folder.manifest
        except FormatError as error:
            if game != ANY_GAME and folder.stated_game() not in (game, ""):
                continue
            damaged[folder.name] = error
        else:
            if game not in (ANY_GAME, manifest.game):
                continue
            sound.add(folder.name)
            origin = "synthetic" if manifest.synthetic else origin
        lines.append(f"{folder.name} {folder.digest(MANIFEST)}")
    answer = hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16] if lines else ""
    return Lookup("" if game == ANY_GAME else game, "frames", game, "frames", answer, origin), sound, damaged


def _refuse(game: str, name: str, error: FormatError) -> None:
    evidence.record(Refusal(game, f"frame:{name}", str(error)))
    warnings.warn(f"left out {error}", stacklevel=3)


def _is_frame(path: Path) -> bool:
    return (path / MANIFEST).exists() or (path / "events.json").exists()


def _discover(folders: Sequence[Path]) -> dict[str, Path]:
    """Frames by name: the folder's own, behind its parent's where two are alike, and marked with + if still alike."""
    paths: list[Path] = []
    for folder in folders:
        paths += [folder] if _is_frame(folder) else sorted(filter(_is_frame, folder.glob("*/")))
    paths = list(dict.fromkeys(paths))
    uses, named = Counter(path.name for path in paths), dict[str, Path]()
    for path in paths:
        name = path.name if uses[path.name] == 1 else f"{path.parent.name}.{path.name}"
        while name in named:
            name += "+"
        named[name] = path
    return dict(sorted(named.items()))
