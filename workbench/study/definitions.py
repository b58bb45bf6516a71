"""The values that a notebook's text alone gives to its names: imports, constants and functions' defaults."""

import ast
import builtins
import contextlib
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

# An expression is worked out a second time, so it may call only what reads and changes nothing.
_FUNCTIONS = "abs all any bool bytes dict enumerate float frozenset int len list max min range reversed round set slice"
_FUNCTIONS += " sorted str sum tuple zip"
_METHODS = "format fromkeys items join keys lower removeprefix removesuffix split strip title upper values"
_METHODS += " arange array float16 float32 float64 full geomspace linspace ones tolist zeros"
_BUILTINS = {name: getattr(builtins, name) for name in _FUNCTIONS.split()}
_PURE = {*_METHODS.split(), *dir(math), *(name for name, value in vars(np).items() if isinstance(value, np.ufunc))}
_MUTATING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "update"}
_DEFINING = (ast.FunctionDef, ast.ClassDef)


class Definitions:
    """Follows a notebook's top-level statements in the order in which they ran. The last to set a name decides."""

    def __init__(self) -> None:
        self._followed: list[ast.stmt] = []
        self._constants: dict[str, Any] = {}
        self._defaults: dict[str, list[Any]] = {}

    def follow(self, statements: Sequence[ast.stmt]) -> None:
        if list(statements[: len(self._followed)]) != self._followed:
            self._followed, self._constants, self._defaults = [], {}, {}
        for statement in statements[len(self._followed) :]:
            self._take(statement)
        self._followed = list(statements)

    def written(self, name: str) -> list[Any]:
        """A constant's value, or the constants that a function or class was defined with."""
        return [self._constants[name]] if name in self._constants else self._defaults.get(name, [])

    def given_to_loops(self, statement: ast.stmt) -> dict[str, list[Any]]:
        """The constants that a running statement gives to its loops' variables."""
        loops = [node for node in ast.walk(statement) if isinstance(node, ast.For)]
        return {name: self._items(loop.iter) for loop in loops for name in _set_by(loop.target)}

    def given_to_calls(self, statement: ast.stmt) -> list[Any]:
        """Those that it gives to any function."""
        calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        return self._values([each for call in calls for each in (*call.args, *(word.value for word in call.keywords))])

    def _items(self, expression: ast.expr) -> list[Any]:
        """The constants that a loop can get from an expression, also from one that pairs them with games."""
        if values := self._values([expression]):
            return [*_parts(values[0]), *(values[0] if isinstance(values[0], str) else ())]
        match expression:
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Call(func=ast.Name("zip"), args=parts):
                return [item for part in parts for item in self._items(part)]
        return []

    def _take(self, statement: ast.stmt) -> None:
        found: dict[str, Any] = {}
        with contextlib.suppress(Exception):  # it uses something that is no constant, so what it sets is none either
            found = self._run(statement)
        for name in _set_by(statement):
            self._constants.pop(name, None)
            self._defaults.pop(name, None)
        self._constants |= found
        if isinstance(statement, _DEFINING):
            self._defaults[statement.name] = self._values(list(_carried(statement)))

    def _run(self, statement: ast.stmt) -> dict[str, Any]:
        found: dict[str, Any] = {}
        match statement:
            case ast.Import() | ast.ImportFrom():
                exec(_compiled(statement), {}, found)
            case ast.AugAssign(target=ast.Name(name), op=operator, value=value):
                found[name] = self._value(ast.BinOp(ast.Name(name, ast.Load()), operator, value))
            case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
                found[name] = self._value(value)
            case ast.Assign(targets=targets, value=value):
                if not any(isinstance(node, ast.Attribute | ast.Subscript) for t in targets for node in ast.walk(t)):
                    unpacking = ast.Assign(targets, ast.Name("value", ast.Load()))
                    exec(_compiled(unpacking), {"value": self._value(value)}, found)
        return found

    def _value(self, expression: ast.expr) -> Any:
        for node in _in_scope(expression, ast.Lambda):
            match node:
                case ast.Call(func=ast.Name(name)) if name in _BUILTINS and name not in self._constants:
                    pass
                case ast.Call(func=ast.Attribute(attr=name)) if name in _PURE:
                    pass
                case ast.Call():
                    raise ValueError("not a constant")
        code = compile(ast.fix_missing_locations(ast.Expression(expression)), "<constant>", "eval")
        return eval(code, self._constants | {"__builtins__": _BUILTINS})

    def _values(self, expressions: list[ast.expr]) -> list[Any]:
        values = []
        for expression in expressions:
            with contextlib.suppress(Exception):
                values.append(self._value(expression))
        return values


def _compiled(statement: ast.stmt) -> Any:
    return compile(ast.fix_missing_locations(ast.Module([statement], [])), "<constant>", "exec")


def _in_scope(top: ast.AST, *closed: type) -> list[ast.AST]:
    """A node and those below it, but not inside the `closed` kinds."""
    nodes = [top]
    for node in nodes:
        nodes += () if isinstance(node, closed) else ast.iter_child_nodes(node)
    return nodes


def _set_by(statement: ast.AST) -> Iterator[str]:
    """The names that a statement sets, or whose values it visibly changes."""
    for node in _in_scope(statement, *_DEFINING, ast.Lambda, ast.comprehension):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.Subscript(value=ast.Name(name), ctx=ast.Store() | ast.Del()):
                yield name
            case ast.Call(func=ast.Attribute(value=ast.Name(name), attr=method)) if method in _MUTATING:
                yield name


def _carried(definition: ast.FunctionDef | ast.ClassDef) -> Iterator[ast.expr]:
    if isinstance(definition, ast.FunctionDef):
        yield from filter(None, [*definition.args.defaults, *definition.args.kw_defaults])
        return
    for statement in definition.body:
        if isinstance(statement, _DEFINING):
            yield from _carried(statement)
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            yield statement.value
            yield from (word.value for word in getattr(statement.value, "keywords", ()))  # as in `field(default=2)`


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for item in value if isinstance(value, Collection | zip | enumerate) and not isinstance(value, str) else ():
        yield from _parts(item)
