"""Follows evidence through a notebook's variables.

A check may use a table that an earlier check loaded. Were that not noticed, a table from synthetic frames or from
a partial folder could carry a confidence tag that it has not earned.
"""

import dis
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from workbench.claims.evidence import Facts

_LOADS = ("LOAD_NAME", "LOAD_GLOBAL")


class Variables:
    def __init__(self) -> None:
        self._facts: dict[str, Facts] = {}  # by variable name, for those last set inside a block
        self._seen: dict[str, int] = {}
        self._carried: Facts = {}

    def enter(self, frame: FrameType) -> Facts:
        """The facts behind the earlier variables that the code at `frame` uses."""
        # A variable set between blocks may derive from any variable that was set inside one.
        for name in self._changed(frame):
            self._facts[name] = dict(self._carried) if self._is_table(frame.f_globals[name]) else {}
        used = _names_used(frame.f_code, frame.f_globals, set())
        return {fact: None for name in used for fact in self._facts.get(name, ())}

    def leave(self, frame: FrameType, facts: Facts) -> None:
        self._carried.update(facts)
        self._facts.update(dict.fromkeys(self._changed(frame), facts))

    def _changed(self, frame: FrameType) -> list[str]:
        before, self._seen = self._seen, {name: id(value) for name, value in frame.f_globals.items()}
        return [name for name, identity in self._seen.items() if before.get(name) != identity]

    @staticmethod
    def _is_table(value: Any) -> bool:
        return hasattr(value, "shape") and not isinstance(value, type(dis))


def _names_used(code: CodeType, namespace: dict[str, Any], settled: set[str]) -> Iterator[str]:
    """The global names that code reads before it sets them, also through the notebook's own functions."""
    for instruction in dis.get_instructions(code):
        subject = instruction.argval
        if isinstance(subject, CodeType):
            yield from _names_used(subject, namespace, settled)
        elif instruction.opname == "STORE_NAME":
            settled.add(subject)
        elif instruction.opname in _LOADS and subject not in settled:
            settled.add(subject)
            yield subject
            function = getattr(namespace.get(subject), "__wrapped__", namespace.get(subject))
            if isinstance(function, FunctionType) and function.__globals__ is namespace:
                yield from _names_used(function.__code__, namespace, settled)
