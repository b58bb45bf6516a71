"""Collects what a check reads, so that confidence and staleness follow from what happened and not from a promise."""

import copy
import functools
import inspect
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any, ParamSpec, TypeVar

from workbench.claims.facts import Assumption, Fact
from workbench.errors import WorkbenchError

P = ParamSpec("P")
T = TypeVar("T")
Facts = dict[Fact, None]  # an ordered set

# Not a context variable: worker threads and later notebook cells must report to the same listeners.
_listeners: list[Facts] = [{}]
REMEMBERING: weakref.WeakSet[Any] = weakref.WeakSet()  # the functions that `remembered` has made
_SCALARS = {str, bytes, int, float, bool, type(None)}


def record(*facts: Fact) -> None:
    record_all(facts)


def record_all(facts: Iterable[Fact]) -> None:
    """Tell the innermost listener, which passes the facts outwards when it stops."""
    _listeners[-1].update(dict.fromkeys(facts))


def record_aside(facts: Iterable[Fact]) -> None:
    """For facts that a stored result depends on, but that are no evidence for the check that is running."""
    _listeners[0].update(dict.fromkeys(facts))


def assume(*texts: str) -> None:
    """Say what a library call takes for granted. A check that makes the call earns Inferred at most."""
    record_all(map(Assumption, texts))


def everything() -> Facts:
    """What has been read or looked for since the kernel began its notebook."""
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
    claims. Results go when their first argument does, such as a game. Tables, containers and a notebook's own records
    come back as copies, and arrays as read-only, so that no caller can change what the next one gets.

    Parameters
    ----------
    function
        A function or method whose arguments can be keys of a dict.
    """
    shared: dict[Any, Any] = {}
    by_owner: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()
    is_method = list(inspect.signature(function).parameters)[:1] == ["self"]

    def memory_for(args: tuple[Any, ...]) -> tuple[dict[Any, Any], tuple[Any, ...]]:
        if is_method:  # its results may refer to their object, so a weak key would never go
            return vars(args[0]).setdefault("_remembered", {}), args[1:]
        if args and hasattr(args[0], "__weakref__"):
            return by_owner.setdefault(args[0], {}), args[1:]
        return shared, args

    @functools.wraps(function)
    def recall(*args: P.args, **kwargs: P.kwargs) -> T:
        memory, others = memory_for(args)
        variables = _variables_of(function) if function.__module__ == "__main__" else {}
        key = (function, others, tuple(kwargs.items()), tuple((k, id(v)) for k, v in variables.items()))
        if key not in memory:
            with recording() as facts:  # the variables are kept, so that no other object gets one's id
                try:
                    memory[key] = function(*args, **kwargs), None, facts, variables
                except WorkbenchError as error:
                    memory[key] = None, _without_traceback(error), facts, variables
        value, failure, facts, _ = memory[key]
        record_all(facts)
        if failure:
            raise _without_traceback(failure)
        return _detached(value)

    REMEMBERING.add(recall)
    return recall


def forget_tables(owner: object) -> None:
    """Let go of the tables that an object's `remembered` methods hold. What they were made from stays."""
    memory = vars(owner).get("_remembered", {})
    for key in [key for key, (value, *_) in memory.items() if hasattr(value, "columns")]:
        del memory[key]


def _without_traceback(error: WorkbenchError) -> WorkbenchError:
    """A copy. A traceback would keep every argument and local variable on its way alive."""
    twin = type(error).__new__(type(error), *error.args)
    vars(twin).update(vars(error))
    return twin


def _variables_of(function: Any) -> dict[str, Any]:
    """The notebook's variables that one of its functions can reach. They are inputs, as its arguments are."""
    function = inspect.unwrap(function)
    namespace, found, pending = function.__globals__, {}, [function.__code__]
    while pending:
        code = pending.pop()
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for name in code.co_names:
            if name in namespace and name not in found:
                found[name] = value = namespace[name]
                if isinstance(value, FunctionType) and inspect.unwrap(value).__globals__ is namespace:
                    pending.append(inspect.unwrap(value).__code__)
    return found


def _detached(value: Any) -> Any:
    if type(value) in (list, dict) and set(map(type, value.values() if type(value) is dict else value)) <= _SCALARS:
        return value.copy()
    if type(value) is dict:
        return {key: _detached(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_detached, value))
    if isinstance(value, tuple) and type(value).__module__ == "__main__":
        return tuple.__new__(type(value), map(_detached, value))
    if _is_record(value):
        twin = copy.copy(value)
        vars(twin).update(_detached(vars(value)))
        return twin
    if type(value) is set:
        return value.copy()
    if hasattr(value, "setflags"):
        value.setflags(write=False)
    elif hasattr(value, "attrs"):
        return value.copy(deep=hasattr(value, "coords"))  # pandas copies on writing, and xarray does not
    return value


def _is_record(value: Any) -> bool:
    """Whether it is a notebook's own bundle of values. One with remembered methods must keep its identity."""
    is_own = type(value) is SimpleNamespace or (type(value).__module__ == "__main__" and hasattr(value, "__dict__"))
    return is_own and not any(m in REMEMBERING for m in vars(type(value)).values() if isinstance(m, FunctionType))
