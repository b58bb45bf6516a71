"""Follows an event's parameters back to the instructions that start the event."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from workbench.base.games import traits
from workbench.errors import FormatError
from workbench.formats.emevd import Script

MAX_NESTING = 16  # events that start events
MAX_STARTS = 200_000  # of all events together; Elden Ring's scripts have 15,000
START_OWN, START_LINKED = (2000, 0), (2000, 6)
Bytes = tuple[int | None, ...]  # None is a byte that no script supplies


class Start(NamedTuple):
    """Bytes, with the script and the event whose instruction supplied them."""

    data: Bytes
    script: str | None = None
    event: int | None = None


class EventParameters:
    def __init__(self, game: str, scripts: Mapping[str, Script]) -> None:
        self._scripts = scripts
        self._events = {name: set(script.event.tolist()) for name, script in scripts.items()}
        self._starters: dict[tuple[str, int], list[tuple[str, int, int]]] = {}
        self._starts: dict[tuple[str, int], list[Start]] = {}
        self._followed = 0
        for name, script in scripts.items():
            self._note_starters(name, START_OWN, 4, (name,))
            self._note_starters(name, START_LINKED, 4 * traits(game).linked_starts_have_slot, (name, *script.linked))

    def arguments(self, name: str, row: int, depth: int = 0) -> list[Start]:
        """An instruction's argument bytes, once for each start of its event if they depend on it."""
        script = self._scripts[name]
        if row not in script.bindings:
            return [Start(tuple(script.arguments[row]))]
        filled = []
        for start in self._starts_of(name, int(script.event[row]), depth):
            data: list[int | None] = list(script.arguments[row])
            for binding in script.bindings[row]:
                given = start.data[binding.source : binding.source + binding.size]
                data[binding.target : binding.target + binding.size] = given + (None,) * (binding.size - len(given))
            filled.append(start._replace(data=tuple(data)))
        return filled

    def _note_starters(self, name: str, instruction: tuple[int, int], id_at: int, homes: tuple[str, ...]) -> None:
        script = self._scripts[name]
        for row in script.find(*instruction):
            event = int.from_bytes(script.arguments[row][id_at : id_at + 4], "little")
            if home := next((home for home in homes if event in self._events.get(home, ())), None):
                self._starters.setdefault((home, event), []).append((name, row, id_at + 4))

    def _starts_of(self, name: str, event: int, depth: int) -> list[Start]:
        key = name, event
        if key not in self._starts:
            self._starts[key] = [Start(())]  # stands if nothing starts the event, and where it starts itself
            starts = []
            for start in self._follow(key, depth) if depth < MAX_NESTING else ():
                starts.append(start)
                self._followed += 1
                if self._followed > MAX_STARTS:
                    raise FormatError(f"expected at most {MAX_STARTS} starts, found more at event {event} of {name}")
            self._starts[key] = starts or self._starts[key]
        return self._starts[key]

    def _follow(self, key: tuple[str, int], depth: int) -> Iterator[Start]:
        for caller, row, skip in self._starters.get(key, ()):
            for start in self.arguments(caller, row, depth + 1):
                yield Start(start.data[skip:], caller, int(self._scripts[caller].event[row]))
