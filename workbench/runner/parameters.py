"""A notebook's parameters, read from its cell with `ast` and typed by their declarations.

papermill guesses types (`1.10`, `0100` and `11_09` would become numbers) and only warns about a misspelt name.
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.claims.declared import choose
from workbench.errors import UsageError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBERS = {"int": r"[+-]?\d+", "float": r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"}
_SCALARS = ("str", "int", "float", "bool")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # such as "float", "list[str]" or "int | None"
    default: Any

    def parse(self, text: str) -> Any:
        """A list's items are separated by commas."""
        kind = self.kind.removesuffix(" | None")
        if kind != self.kind and text.lower() in ("", "none"):
            return None
        if kind.startswith("list["):
            return [self._scalar(kind[5:-1], item.strip()) for item in text.split(",") if item.strip()]
        return self._scalar(kind, text)

    def _scalar(self, kind: str, text: str) -> Any:
        if kind == "str":
            return text
        if kind == "bool" and text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        if kind in _NUMBERS and re.fullmatch(_NUMBERS[kind], text.strip()) and math.isfinite(float(text)):
            return int(text) if kind == "int" else float(text)
        hint = " (write decimals with a point)" if kind == "float" and "," in text else ""
        raise UsageError(f"parameter {self.name} is declared as {self.kind}, which {text!r} is not{hint}")


def declared_parameters(notebook: Mapping[str, Any], path: Path) -> dict[str, Parameter]:
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    if len(tagged) > 1:
        raise UsageError(f"{path}: only one cell may be tagged `parameters`")
    if not tagged:
        return {}
    try:
        parameters = [_parameter(statement) for statement in ast.parse("".join(tagged[0]["source"])).body]
    except (SyntaxError, UsageError) as error:
        raise UsageError(f"{path}: in the parameters cell, {error}") from None
    later = "\n".join("".join(cell["source"]) for cell in cells[cells.index(tagged[0]) + 1 :])
    for parameter in parameters:
        if not re.search(rf"(?m)^[^#\n]*(?<![\w.]){parameter.name}\b(?!\s*=[^=])", later):
            raise UsageError(f"{path}: no later cell reads the parameter {parameter.name}")
    return {parameter.name: parameter for parameter in parameters}


def assign(settings: Sequence[str], declared: Mapping[str, Mapping[str, Parameter]]) -> dict[str, dict[str, Any]]:
    """Each analysis's effective values. `NAME=VALUE` goes to all that declare it, `ANALYSIS.NAME=VALUE` to one."""
    values = {analysis: {name: p.default for name, p in own.items()} for analysis, own in declared.items()}
    for setting in settings:
        target, equals, text = setting.partition("=")
        if not equals:
            raise UsageError(f"-p takes NAME=VALUE, not {setting!r}")
        only, _, name = target.strip().rpartition(".")
        analyses = [choose("analysis", only, declared)] if only else list(declared)
        choose("parameter", name, sorted({known for analysis in analyses for known in declared[analysis]}))
        for analysis in analyses:
            if name in declared[analysis]:
                values[analysis][name] = declared[analysis][name].parse(text)
    return values


def _parameter(statement: ast.stmt) -> Parameter:
    match statement:
        case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value, annotation=annotation):
            kind = ast.unparse(annotation)
        case ast.Assign(targets=[ast.Name(name)], value=value):
            kind = ""
        case _:
            raise UsageError(f"`{ast.unparse(statement)}` is not of the form `name: type = value`")
    try:
        default = ast.literal_eval(value)
    except ValueError:
        # It would keep the value computed from the defaults after other values are injected.
        raise UsageError(f"{name} must be a literal: compute derived values in a later cell") from None
    kind = kind or (
        f"list[{type(default[0]).__name__}]" if default and type(default) is list else type(default).__name__
    )
    if not re.fullmatch(r"({0}|list\[({0})\])( \| None)?".format("|".join(_SCALARS)), kind):
        raise UsageError(f"{name} is {kind}: use str, int, float, bool or a list of one, with `| None` if optional")
    return Parameter(name, kind, default)
