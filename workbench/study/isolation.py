"""Keeps a check from using what was computed outside it.

A check sees the notebook's imports, functions, constants and opened data. Every other variable is taken away while it
runs, so its result rests on what it read itself, whatever else the kernel has run.
"""

import ast
import builtins
import dataclasses
import functools
import inspect
import linecache
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from workbench.claims import evidence
from workbench.errors import Undecidable
from workbench.study.definitions import Definitions

_OF_THE_INTERPRETER = re.compile(
    r"__(\w*annotations|builtins?|cached|doc|file|loader|name|package|spec)__|get_ipython|_[iod]h"
)
_OF_EVERY_CLASS = re.compile(r"__\w+__|_abc_impl|_fields|_field_defaults")
_definitions = Definitions()


class Outside(Undecidable):
    """A check used a variable that was set outside it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"The check uses `{name}`, which was computed outside it, from evidence that is not known. "
            f"Compute `{name}` inside the `with` block, or in a function that the block calls "
            "(`@wb.remembered` keeps a slow one's result)"
        )


def cells_run(frame: FrameType) -> list[str]:
    """The text of the cells that have run, ending with the one that is running. A script is one cell."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and shell.user_ns is frame.f_globals:
        return shell.history_manager.input_hist_parsed
    return [_text_of(frame)]


def forget_cells() -> None:
    """Let go of an earlier notebook's text, before a kernel takes its next."""
    _parsed.cache_clear()
    _definitions.follow([])


@contextmanager
def isolated(frame: FrameType, doors: tuple[type, ...]) -> Iterator[None]:
    """Run the `with` block at `frame` without the variables that it may not use, and raise `Outside` if it does.

    `doors` are the kinds of object that record every read.
    """
    top = _top_level(frame)
    namespace = top.f_globals if top else {}
    before, running = _statements(top) if top else ([], None)
    _definitions.follow(before)
    given = _definitions.given_to_loops(running) if running else {}

    def is_outside(name: str, value: Any, written: list[Any]) -> bool:
        return not (_OF_THE_INTERPRETER.fullmatch(name) or _is_plain(value, written, doors))

    hidden = {
        name: value
        for name, value in namespace.items()
        if is_outside(name, value, given.get(name) or _definitions.written(name))
    }
    # A function's variables cannot be taken away, and a built-in would silently stand in for its namesake.
    shadows = [name for name in hidden if hasattr(builtins, name) and name in _text_of(frame)]
    read, assigned = _names_in_block(frame) if shadows or frame is not top else (set(), set())
    suspects = [name for name in shadows if name in read - assigned]
    if frame is not top:
        arguments = [value for values in given.values() for value in values]
        arguments += _definitions.given_to_calls(running) if running else []
        suspects += [k for k, v in frame.f_locals.items() if k in read and is_outside(k, v, arguments)]
    for name in hidden:
        del namespace[name]
    try:
        yield
    except NameError as error:
        suspects += [name for name in re.findall(r"'(\w+)'", str(error))[:1] if name in hidden]
        if not suspects:
            raise
    except Exception:
        if not suspects:
            raise
    finally:
        for name, value in hidden.items():
            namespace.setdefault(name, value)
    if suspects:
        raise Outside(suspects[0])


def _text_of(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


def _top_level(frame: FrameType) -> FrameType | None:
    """The notebook's or script's running statement, from which the block was reached."""
    found: FrameType | None = frame
    while found and found.f_code.co_name != "<module>":
        found = found.f_back
    is_users = found and (found.f_globals is frame.f_globals or cells_run(found)[1:])
    return found if is_users else None


@functools.lru_cache(4096)
def _parsed(cell: str) -> list[ast.stmt]:
    try:
        return ast.parse(cell).body
    except (SyntaxError, ValueError):
        return []


def _statements(top: FrameType) -> tuple[list[ast.stmt], ast.stmt | None]:
    """The top-level statements that ran before the running one, and that one."""
    *earlier, current = map(_parsed, cells_run(top))
    started = [statement for statement in current if statement.lineno <= top.f_lineno]
    return [statement for cell in (*earlier, started[:-1]) for statement in cell], started[-1] if started else None


def _names_in_block(frame: FrameType) -> tuple[set[str], set[str]]:
    """The names that the `with` block at a frame uses, but for built-ins that it calls, and those that it sets."""
    code, line = frame.f_code, frame.f_lineno
    statements = [s for s in _parsed(_text_of(frame)) if s.lineno <= line][-1:]
    blocks = [node for s in statements for node in ast.walk(s) if isinstance(node, ast.With) and node.lineno <= line]
    if not blocks:
        return set(code.co_varnames + code.co_cellvars + code.co_freevars), set()
    block = max(blocks, key=lambda node: node.lineno)
    nodes = [node for statement in block.body for node in ast.walk(statement)]
    called = [node.func for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    names = [n for n in nodes if isinstance(n, ast.Name) and not (n in called and hasattr(builtins, n.id))]
    own = {item.optional_vars.id for item in block.items if isinstance(item.optional_vars, ast.Name)}
    assigned = {n.id for n in names if isinstance(n.ctx, ast.Store)} | {n.arg for n in nodes if isinstance(n, ast.arg)}
    return {name.id for name in names} - own, assigned


def _is_plain(value: Any, written: list[Any], doors: tuple[type, ...], within: tuple[Any, ...] = ()) -> bool:
    """Whether a value can hold nothing that was computed from data."""
    if isinstance(value, (ModuleType, *doors)) or any(_same(value, other) for other in written):
        return True
    if isinstance(value, FunctionType | type):
        if getattr(sys.modules.get(value.__module__), value.__name__, None) is value and value.__module__ != "__main__":
            return True
        inner, written = list(_carried(value)), [*written, *_definitions.written(value.__name__)]
    elif type(value) in (list, tuple) and value:
        inner = value
    else:
        return False
    return any(value is outer for outer in within) or all(
        _is_plain(item, written, doors, (*within, value)) for item in inner
    )


def _carried(definition: FunctionType | type) -> Iterator[Any]:
    """The values that a function or class holds, besides its code."""
    if definition in evidence.REMEMBERING:
        yield definition.__wrapped__  # type: ignore[union-attr]
    elif isinstance(definition, FunctionType):
        yield from vars(definition).values()
        yield from (*(definition.__defaults__ or ()), *(definition.__kwdefaults__ or {}).values())
        yield from (cell.cell_contents for cell in definition.__closure__ or ())
    else:
        yield from (base for base in definition.__bases__ if base.__module__ == definition.__module__)
        yield from getattr(definition, "_field_defaults", {}).values()
        for field in dataclasses.fields(definition) if dataclasses.is_dataclass(definition) else ():
            yield from (given for given in (field.default, field.default_factory) if given is not dataclasses.MISSING)
        for name, member in vars(definition).items():
            method = inspect.unwrap(getattr(member, "fget", None) or getattr(member, "__func__", member))
            if name.startswith("__annotat"):  # Python 3.14 keeps a class's annotations as a function and a cache
                continue
            if isinstance(method, FunctionType):  # those that `dataclass` or `namedtuple` wrote hold only the fields
                is_written = method.__code__.co_filename != "<string>" and method.__module__ == definition.__module__
                yield from [method] * is_written
            elif not (_OF_EVERY_CLASS.fullmatch(name) or hasattr(member, "__get__")):
                yield member


def _same(value: Any, written: Any) -> bool:
    if value is written:
        return True
    if type(value) is not type(written):
        return False
    if isinstance(value, dict):
        return _same(list(value.items()), list(written.items()))
    if isinstance(value, list | tuple):
        return len(value) == len(written) and all(map(_same, value, written))
    if isinstance(value, FunctionType):  # a lambda in a table of constants
        return value.__code__.co_code == written.__code__.co_code and _same([*_carried(value)], [*_carried(written)])
    if isinstance(value, np.ndarray | np.generic | float):
        return np.shape(value) == np.shape(written) and np.asarray(value).tobytes() == np.asarray(written).tobytes()
    return isinstance(value, str | bytes | int | complex | set | frozenset | range | slice) and value == written
