"""What can be said before the replay: which patterns match nothing, and how long it will take."""

# ruff: noqa: UP006, UP031, UP035

import time
from typing import Any, Iterable, Iterator, List

from .calls import Step
from .program_names import READ_AT_ENDS, matches

REPLAYED = ("draw", "dispatch")


def unmatched(programs: Iterable[List[str]], defaults: List[str], given: List[str]) -> Iterator[str]:
    """Warnings, from the names of each program in the capture."""
    names = [name for found in programs for name in found]
    unnamed = sum(name.startswith("unnamed:") for name in names)
    remedy = " %d programs have no name: stop, and export to a new folder with --game-folder." % unnamed
    if defaults and not matches(names, [*defaults, READ_AT_ENDS]):
        loss = "No program matches the default read-backs, so the claims that need pixels will be not-run."
        yield loss + remedy * bool(unnamed)
    for pattern in given:
        if not pattern.isdigit() and not matches(names, [pattern]):
            yield 'No program matches "%s".' % pattern + remedy * bool(unnamed)


class Clock:
    """The time left. A replay runs from the frame's start, so late events cost more than early ones."""

    def __init__(self, controller: Any, steps: List[Step], is_selective: bool) -> None:
        work = [step for step in steps if step.start["kind"] in REPLAYED] or steps
        first, last = (self._replay_seconds(controller, work[at]) for at in (0, -1))
        self._costs, seen = [], set()
        for at, step in enumerate(steps):
            is_replayed = step.start["kind"] in REPLAYED and not (is_selective and step.pipeline in seen)
            self._costs.append((first + (last - first) * at / len(steps)) * is_replayed)
            seen.update([step.pipeline] * is_replayed)
        self._done, self._spent, self._left = 0, 0.0, sum(self._costs)
        self._started = time.perf_counter()

    def advance(self) -> None:
        self._spent += self._costs[self._done]
        self._left -= self._costs[self._done]
        self._done += 1

    def seconds_left(self) -> int:
        """The replays to come, and for each event what those so far took beyond their replay."""
        beyond = (time.perf_counter() - self._started - self._spent) / self._done if self._done else 0
        return max(round(self._left + beyond * (len(self._costs) - self._done)), 0)

    @staticmethod
    def _replay_seconds(controller: Any, step: Step) -> float:
        """The quicker of two, since a driver compiles programs on their first use."""
        taken = []
        for _ in range(2):
            started = time.perf_counter()
            controller.SetFrameEvent(step.action.eventId, True)
            taken.append(time.perf_counter() - started)
        return min(taken)
