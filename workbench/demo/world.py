"""The synthetic world that the demo's parts add to, before it is written out."""

import zlib
from collections.abc import Callable, Collection
from typing import Any, Protocol, TypeVar

import numpy as np

from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout

T = TypeVar("T")
STYLES = ("plain", "plain-unoptimised", "rearranged", "rearranged-unoptimised")


class Document(Protocol):
    """A file under construction, from `workbench.demo.writers`."""

    def to_bytes(self) -> bytes: ...


D = TypeVar("D", bound=Document)


class World:
    """`broken` names the claims whose planted rule this world changes, so that their checks must refute them.

    `style` is how its shader programs are written and compiled, which must change no verdict.
    """

    def __init__(self, broken: Collection[str] = (), style: str = STYLES[0]) -> None:
        self.broken, self.style = frozenset(broken), style
        self.breakable: dict[str, set[str]] = {}  # the parts that can break each claim
        self._planting: list[str] = []
        self.files: dict[tuple[str, str], Document | bytes] = {}  # uncompressed, by game and path
        self.frames: dict[str, Any] = {}
        self.programs: dict[tuple[str, str], bytes] = {}  # in the bundles, by game and file name
        self._planted: dict[Callable[..., Any], Any] = {}

    def breaks(self, *claims: str) -> bool:
        """Whether to plant the wrong rule for these claims, given by their full ids."""
        for claim in claims:
            self.breakable.setdefault(claim, set()).update(self._planting[-1:])
        return not self.broken.isdisjoint(claims)

    def planted(self, plant: Callable[["World"], T]) -> T:
        """Run another part first, once, and return what it returned."""
        if plant not in self._planted:
            self._planting.append(plant.__module__.rpartition(".")[2])
            self._planted[plant] = plant(self)
            self._planting.pop()
        return self._planted[plant]

    def document(self, game: str, path: str, new: Callable[[], D]) -> D:
        """The file at a path, made on first use, so that several parts can add to it."""
        if (game, path) not in self.files:
            self.files[game, path] = new()
        return self.files[game, path]  # type: ignore[return-value]

    def gparam(self, game: str, name: str) -> Gparam:
        offset = 6.5 if game == "elden-ring" else 0.0
        return self.document(game, f"/param/drawparam/{name}.gparam.dcx", lambda: Gparam(offset=offset))

    def layout(self, game: str, map: str) -> Layout:
        return self.document(game, f"/map/mapstudio/{map}.msb.dcx", lambda: Layout(game))

    def random(self, subject: str) -> np.random.Generator:
        """A generator seeded by its subject, so that one part's draws never move another's."""
        return np.random.default_rng(zlib.crc32(subject.encode()))
