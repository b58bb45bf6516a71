"""A data set: which folders and frames a run reads, and those opened."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.claims import evidence
from workbench.claims.facts import Fact, Lookup
from workbench.claims.needs import NEEDS
from workbench.errors import FormatError, MissingInput
from workbench.game import Game, open_game

if TYPE_CHECKING:
    from workbench.frames import Frames

VARIABLE = "SOULS_WORKBENCH_DATA"  # how the runner and `lab` point kernels at the data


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
    changed: list[str] = field(default_factory=list)  # inputs that differ from the manifest's record

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> DataSet:
        content = json.loads(text)
        return cls(**content | {"games": {name: GameFolder(**game) for name, game in content["games"].items()}})

    @property
    def game_folders(self) -> list[str]:
        return [folder for game in self.games.values() for folder in (game.folder, *game.overlays)]


class Data:
    """An opened data set. A game that was not given is there too, and every read from it is a missing input."""

    def __init__(self, dataset: DataSet) -> None:
        self.dataset = dataset
        self.games = {name: self._open(name) for name in GAMES}
        self.asked: evidence.Facts = {}  # what `lacks` looked at; a stored result depends on that too

    def __repr__(self) -> str:
        return f"<data {self.dataset.name}: {', '.join(map(repr, [*self.games.values(), self.frames]))}>"

    @cached_property
    def frames(self) -> Frames:
        from workbench.frames import open_frames
        from workbench.joins.program_names import program_namer

        return open_frames(self.dataset.frames, namer=program_namer(self.games))

    @property
    def synthetic(self) -> bool:
        """Whether every game that was given is synthetic."""
        return {game.origin for game in self.games.values() if game.sources} == {"synthetic"}

    def lacks(self, game: str, need: str) -> str:
        """Why a kind of input is wholly absent for a game, or "" if there is some. Asking is not evidence."""
        with evidence.recording(pass_on=False) as facts:
            reason = self._lacks(game, need)
        self.asked.update(facts)
        return reason

    @evidence.remembered
    def _lacks(self, game: str, need: str) -> str:
        files, kind = self.games[game], NEEDS[need]
        if need == "instructions":
            return "this needs a reading of shader instructions, which the workbench does not do"
        try:
            if need == "frames":
                self.frames.of(game)
            elif need == "names":
                files.listed("/map/mapstudio/*")
            elif not files.sources:
                return f"no {files.title} folder was given: pass --{game} DIR"
            elif not any(files.present(pattern) for pattern in kind.patterns):
                return f"{files.title}'s {kind.title} cannot be found: {kind.remedy}"
        except MissingInput as error:
            return str(error)
        except FormatError:
            pass  # damaged is not absent: the check that reads it will say so
        return ""

    def still_true(self, fact: Fact) -> bool:
        about_frames = fact.question == "frames" if isinstance(fact, Lookup) else _path(fact).startswith("frame:")
        return (self.frames if about_frames else self.games[fact.game]).still_true(fact)

    def _open(self, name: str) -> Game:
        given, dataset = self.dataset.games.get(name), self.dataset
        if given is None:
            return Game(name)
        return open_game(
            given.folder,
            name,
            dataset.keys,
            overlays=given.overlays,
            paramdefs=dataset.paramdefs,
            complete=given.complete,
        )


def _path(fact: Fact) -> str:
    return getattr(fact, "path", "")
