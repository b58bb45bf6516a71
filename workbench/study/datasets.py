"""A data set: which folders and frames a run reads, and those opened."""

from __future__ import annotations

import json
import warnings
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.base.games import GAMES
from workbench.claims import evidence
from workbench.claims.needs import NEEDS, Remedy
from workbench.errors import FormatError, MissingInput
from workbench.game import Game, inputs, open_game

if TYPE_CHECKING:
    from workbench.frames import Frames

Opened = TypeVar("Opened", bound="Game | Frames")
VARIABLE = "SOULS_WORKBENCH_DATA"  # how the runner and `lab` point kernels at the data
_SEVERAL_CAPTURES = "The claims are about several places and hours, so one will not do: see docs/captures.md"


@dataclass(frozen=True)
class GameFolder:
    folder: str
    overlays: list[str] = field(default_factory=list)
    complete: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DataSet:
    """Paths are absolute, so a data set is never stored with results."""

    name: str
    games: dict[str, GameFolder] = field(default_factory=dict)
    frames: list[str] = field(default_factory=list)
    keys: str | None = None
    paramdefs: str | None = None
    changed: dict[str, str] = field(default_factory=dict)  # inputs that differ from the manifest's record, and how
    options: list[tuple[str, str]] = field(default_factory=list, compare=False)  # how a command named it, for advice
    roles: dict[str, Any] = field(default_factory=dict)  # as the manifest has them

    def to_json(self) -> str:
        return json.dumps(asdict(replace(self, options=[])), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> DataSet:
        content = json.loads(text)
        return cls(**content | {"games": {name: GameFolder(**game) for name, game in content["games"].items()}})

    @property
    def changes(self) -> list[str]:
        return [f"{name} {how}" for name, how in self.changed.items()]

    @property
    def game_folders(self) -> list[str]:
        return [folder for game in self.games.values() for folder in (game.folder, *game.overlays)]


class Data:
    """An opened data set. A game that was not given is there too, and every read from it is a missing input."""

    def __init__(self, dataset: DataSet) -> None:
        self.dataset = dataset
        self.games = {name: self._open(name) for name in GAMES}

    def __repr__(self) -> str:
        return f"<data {self.dataset.name}: {', '.join(map(repr, [*self.games.values(), self.frames]))}>"

    @cached_property
    def frames(self) -> Frames:
        from workbench.frames import open_frames
        from workbench.joins.program_names import program_namer

        return self._as_ours(open_frames(self.dataset.frames, program_namer(self.games), self.dataset.roles))

    @property
    def synthetic(self) -> bool:
        """Whether every game that was given is synthetic."""
        return {game.origin for game in self.games.values() if game.sources} == {"synthetic"}

    def lacks(self, game: str, need: str) -> str:
        """Why a kind of input is wholly absent for a game, or "" if there is some. Asking is not evidence."""
        with evidence.recording(pass_on=False) as facts:
            reason = self._lacks(game, need)
        evidence.record_aside(facts)
        return reason

    @evidence.remembered
    def _lacks(self, game: str, need: str) -> str:
        files = self.games[game]
        if need == "instructions":
            return "its check on a shader program is not written yet"
        try:
            if need == "frames":
                self.frames.of(game)
            elif need == "paramdefs":
                return "" if self.dataset.paramdefs else f"no param definitions were given: {files.remedy(need).how}"
            elif need == "names":
                files.listed("/map/mapstudio/*")
            else:
                inputs.require(files, need)
        except MissingInput as error:
            return str(error)
        except FormatError:
            pass  # damaged is not absent: the check that reads it will say so
        return ""

    def remedies(self) -> dict[str, dict[str, dict[str, str]]]:
        """By game and kind of input, what would bring more of it. The kind "" is any other file."""
        with evidence.recording(pass_on=False), warnings.catch_warnings(action="ignore"):
            return {game: {need: asdict(self._remedy(game, need)) for need in ("", *NEEDS)} for game in GAMES}

    def _remedy(self, game: str, need: str) -> Remedy:
        title = GAMES[game]
        if need == "frames" and not self.lacks(game, need):
            how = "each claim's reason names the scene or the export that it lacks; add those to your frames"
            return Remedy(f"More captures of {title}", how)
        if need == "frames":
            where = "into your folder of frames" if self.dataset.frames else "and give their folder with --frames"
            how = f"export them with `export-frame` {where}. {_SEVERAL_CAPTURES}"
            return Remedy(f"Captures of {title}", how, "" if self.dataset.frames else "frames")
        try:
            return self.games[game].remedy(need)
        except FormatError as error:
            return Remedy(f"A readable folder of {title}", str(error))

    def _open(self, name: str) -> Game:
        given, dataset = self.dataset.games.get(name), self.dataset
        if given is None:
            return self._as_ours(Game(name))
        options = {"overlays": given.overlays, "paramdefs": dataset.paramdefs, "complete": given.complete}
        return self._as_ours(open_game(given.folder, name, dataset.keys, **options))  # type: ignore[arg-type]

    def _as_ours(self, opened: Opened) -> Opened:
        opened.place = replace(opened.place, data=self.dataset.name, changed=tuple(self.dataset.changed))
        return opened


def reopened(address: str) -> Game | Frames:
    """The game or frames that a fact's place names, as they are now."""
    from workbench.frames import open_frames

    call = json.loads(address)
    if "frames" in call:
        return open_frames(call["frames"])
    return open_game(**call) if "folder" in call else Game(call["game"])
