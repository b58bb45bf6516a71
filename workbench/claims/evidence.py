"""Collects what a check reads, so that confidence and staleness follow from what happened and not from a promise."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from workbench.claims.facts import Fact
from workbench.errors import WorkbenchError

P = ParamSpec("P")
T = TypeVar("T")
Facts = dict[Fact, None]  # an ordered set

# Not a context variable: worker threads and later notebook cells must report to the same listeners.
_listeners: list[Facts] = [{}]


def record(*facts: Fact) -> None:
    record_all(facts)


def record_all(facts: Iterable[Fact]) -> None:
    """Tell the innermost listener, which passes the facts outwards when it stops."""
    _listeners[-1].update(dict.fromkeys(facts))


def outside_checks() -> Facts:
    """The outermost listener, which hears whatever a notebook reads outside its checks."""
    return _listeners[0]


def start_afresh() -> None:
    """Forget what was heard, before a kernel takes its next notebook."""
    _listeners[:] = [{}]


@contextmanager
def recording(*, pass_on: bool = True) -> Iterator[Facts]:
    """Collect the facts recorded inside the block."""
    facts: Facts = {}
    _listeners.append(facts)
    try:
        yield facts
    finally:
        _listeners[:] = [other for other in _listeners if other is not facts]
        if pass_on:
            record_all(facts)


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.cache`, but every call counts as reading what the first call read.

    Use it for any result that comes from game files or frames: a plain cache would hide those inputs from later
    claims. A method's results live and die with its object. Tables come back as copies; treat other results as
    read-only.
    """
    shared: dict[Any, Any] = {}
    is_method = list(inspect.signature(function).parameters)[:1] == ["self"]

    @functools.wraps(function)
    def recall(*args: P.args, **kwargs: P.kwargs) -> T:
        memory = vars(args[0]).setdefault("_remembered", {}) if is_method else shared
        key = (function, args[is_method:], tuple(kwargs.items()))
        if key not in memory:
            with recording() as facts:
                try:
                    memory[key] = function(*args, **kwargs), None, facts
                except WorkbenchError as error:
                    memory[key] = None, error, facts
        value, failure, facts = memory[key]
        record_all(facts)
        if failure:
            raise failure.with_traceback(None)
        return value.copy(deep=False) if hasattr(value, "attrs") else value

    return recall
