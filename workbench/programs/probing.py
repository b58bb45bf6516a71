"""The values inside a program. Both ways make a new form that has them as outputs, and run that."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from workbench.formats.reflection import Record
from workbench.programs import executor
from workbench.programs.execute_plan import DERIVATIVES
from workbench.programs.form import ARITHMETIC, EFFECTS, SEVERAL, Builder, Form, Node, Port

SEEDED = (0.1, 0.9)  # the range of what a formula is not given
_COMPUTED = {*ARITHMETIC, "dot", "literal"} - {*DERIVATIVES}


class Probe(NamedTuple):
    """The operations are on the last axis. `values` are float32, and NaN where an operation was not `reached`."""

    values: np.ndarray
    reached: np.ndarray
    discarded: np.ndarray


class _Rewritten(NamedTuple):
    form: Form
    reflection: Record | None = None


def formula(form: Form, numbers: Iterable[int], stop: Iterable[int] = ()) -> tuple[list[int], list[int]]:
    """What some values are computed from by arithmetic alone, and that arithmetic, each in the program's order."""
    leaves, computed, waiting = set(stop), set(), list(numbers)
    reached = set()
    while waiting:
        if (n := waiting.pop()) not in reached:
            reached.add(n)
            if n not in leaves and form.nodes[n].op in _COMPUTED:
                computed.add(n)
                waiting += form.nodes[n].args
    return sorted(reached - computed), sorted(computed)


def evaluate(form: Form, numbers: Sequence[int], given: Mapping[int, np.ndarray], cases: int) -> np.ndarray:
    """(cases, numbers): their formulas alone, with no regard to the branches that they lie under."""
    leaves, computed = formula(form, numbers, given)
    build, made, inputs = Builder(), {}, {"CASES": np.zeros((cases, 1))}
    for n in leaves:
        values = given[n] if n in given else _seeded(form.nodes[n], n, cases)
        made[n], inputs[f"GIVEN{n}"] = build.add("input", detail=_port(n, values)), values[..., None]
    for n in (n for n in computed if form.nodes[n].op == "literal"):  # a literal may follow its first use
        made[n] = build.literal(form.nodes[n].detail)
    for n in (n for n in computed if n not in made):
        made[n] = build.add(form.nodes[n].op, *(made[arg] for arg in form.nodes[n].args))
    for place, n in enumerate(numbers):
        build.add("output", made[n], detail=Port("VALUE", place, 0))
    return _stacked(executor.run(_Rewritten(build.finish("vertex")), inputs=inputs), "VALUE", range(len(numbers)))


def probe(
    form: Form, reflection: Record | None, numbers: Sequence[int], given: Mapping[int, np.ndarray], **options: Any
) -> Probe:
    """Run the whole program, with some of its values replaced, and keep the last value of each of `numbers`."""
    build = Builder()
    build.nodes, build.blocks = list(form.nodes), [replace(block, nodes=list(block.nodes)) for block in form.blocks]
    for n, values in given.items():
        build.nodes[n] = build.nodes[n]._replace(op="input", args=(), detail=_port(n, values))
    one = build.literal(1)
    for place, n in enumerate(numbers):
        node = form.nodes[n]
        value = node.args[0] if node.op == "output" else one if node.op in SEVERAL | EFFECTS else n
        build.add("output", value, detail=Port("VALUE", place, 0), block=node.block)
        build.add("output", one, detail=Port("REACHED", place, 0, "uint"), block=node.block)
    options["inputs"] = {**options.get("inputs", {}), **{f"GIVEN{n}": given[n][..., None] for n in given}}
    places = range(len(numbers))
    outputs = [f"{kind}{place}" for kind in ("VALUE", "REACHED") for place in places]
    run = executor.run(_Rewritten(build.finish(form.stage, form.threads), reflection), outputs=outputs, **options)
    return Probe(_stacked(run, "VALUE", places), _stacked(run, "REACHED", places) > 0, run.discarded)


def _port(n: int, values: np.ndarray) -> Port:
    return Port("GIVEN", n, 0, "float" if values.dtype.kind == "f" else "uint")


def _seeded(node: Node, n: int, cases: int) -> np.ndarray:
    """Two reads of one constant or input get the same values, and so does every call."""
    seed = zlib.crc32(repr(node.detail).encode()) if node.op in ("constant", "input") else n
    return np.random.default_rng(seed).uniform(*SEEDED, cases)


def _stacked(run: executor.Run, kind: str, places: range) -> np.ndarray:
    nothing = np.zeros((*run.discarded.shape, 0), np.float32)
    return np.concatenate([nothing, *(run.outputs[f"{kind}{place}"] for place in places)], -1, dtype=np.float32)
