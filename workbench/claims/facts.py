"""What can be known of a check's inputs. `workbench.claims.evidence` collects these while a check runs."""

from dataclasses import dataclass, field
from typing import Literal

Origin = Literal["real", "modded", "synthetic"]
Authority = Literal["archive index", "path list", "manifest", ""]
Question = Literal["has", "present", "listed", "authority", "obstacle", "definitions", "frames"]


@dataclass(frozen=True)
class Place:
    """The opened game or frames that a fact is about, since a notebook can open several."""

    address: str = field(default="", repr=False)  # how to open it again. It holds paths, so no result shows it
    data: str = field(default="", compare=False)  # the name of its data set, if it was opened as part of one
    changed: tuple[str, ...] = field(default=(), compare=False)  # inputs that differ from that set's manifest


@dataclass(frozen=True)
class Read:
    """The bytes of one file were used."""

    game: str
    path: str  # a game path, or "frame:<name>/<file>"
    need: str
    sha256: str
    origin: Origin
    layer: str = ""
    doubt: str = "loose files, which may have been edited"  # "" for an identified build's own archives, under no mod
    place: Place = Place()


@dataclass(frozen=True)
class Lookup:
    """A question about names was answered. The same question on changed data tells whether a result is stale."""

    game: str
    question: Question
    subject: str  # a path or a pattern
    need: str
    answer: str  # a digest of the names that answered; "" for none
    origin: Origin
    place: Place = Place()


@dataclass(frozen=True)
class Population:
    """A check asked for every file that matches a pattern."""

    game: str
    pattern: str
    found: int
    authority: Authority  # who says which files there should be; "" when nobody does
    missing: tuple[str, ...] = ()
    scope: str = ""
    names_only: bool = False  # the check asked for the names, not for the files
    listed: int = 0  # a list of another build may lack some of the files found, so this is not found + missing
    hearsay: bool = False  # the answer rests on a path list's word for files that are not here
    doubt: str = "loose files, which may have been edited"  # as for a read
    place: Place = Place()
    remedy: str = ""  # how the user gets an authority, where there is none

    @property
    def complete(self) -> bool:
        return bool(self.authority) and not self.missing


@dataclass(frozen=True)
class Refusal:
    """A member of a population could not be read."""

    game: str
    path: str
    reason: str
    state: str = field(default="", compare=False)  # a digest of the file as it was refused
    place: Place = Place()


@dataclass(frozen=True)
class Assumption:
    """A library call took something unpublished for granted."""

    text: str
    place: Place = Place()


@dataclass(frozen=True)
class Override:
    """A frame was asked for a role, and took the user's names for it."""

    role: str
    names: str
    place: Place = Place()


Fact = Read | Lookup | Population | Refusal | Assumption | Override
