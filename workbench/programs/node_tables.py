"""A program's nodes as pandas tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.programs import text
from workbench.programs.dependence import ACCESSES, Graph, resources
from workbench.programs.form import Node
from workbench.programs.names import ANY_SLOT, LANES, Load, Names, register

if TYPE_CHECKING:
    import pandas as pd

_READS = ("sample", "gather", "load")


def table(rows: Sequence[Sequence[Any]], **columns: type) -> pd.DataFrame:
    """A column of `int` may have missing values."""
    import pandas as pd

    found = {}
    for position, (name, kind) in enumerate(columns.items()):
        values = [row[position] for row in rows]
        if kind is int:
            missing = np.array([value is None for value in values], bool)
            found[name] = pd.arrays.IntegerArray(np.array([value or 0 for value in values], np.int64), missing)
        else:
            found[name] = np.fromiter(values, object if kind is str else kind, len(values))
    return pd.DataFrame(found, copy=False)


def constant_reads(loads: Iterable[Load], unknown: Iterable[Node], names: Names) -> pd.DataFrame:
    rows: dict[tuple[Any, ...], None] = {}
    for load in sorted(loads, key=lambda load: (load.slot, load.space, load.computed, load.row, load.lane)):
        place = names.place(load)
        name = place.name if place and not (load.computed and place.element is None) else ""
        rows[load.slot, None if load.computed else load.row, load.lane, name] = None
    for node in unknown:
        for resource in node.detail.resources:
            if resource.role == "cb":
                rows[_slot(resource.slot), None, None, f"unknown: {node.detail.name}"] = None
    return table(list(rows), slot=int, row=int, lane=int, name=str)


def samples(nodes: Iterable[Node]) -> pd.DataFrame:
    rows = []
    for node in nodes:
        if node.op in _READS or node.op == "unknown":
            sampler = next((_slot(found.slot) for found in resources(node) if found.role == "sampler"), None)
            rows += [(_slot(found.slot), sampler, _operation(node)) for found in resources(node) if found.role == "srv"]
    return table(rows, texture=int, sampler=int, operation=str)


def accesses(graph: Graph, numbers: Sequence[int], names: Names) -> pd.DataFrame:
    inside, rows = set(numbers), []
    for n in numbers:
        node = graph.nodes[n]
        if node.op not in ACCESSES and node.op != "unknown":
            continue
        taken = [user for user in graph.users[n] if graph.nodes[user].op == "lane"]
        lanes = {graph.nodes[user].detail for user in [user for user in taken if user in inside] or taken}
        operands = {} if node.op == "unknown" else node.operands()
        lanes |= {lane for lane, letter in enumerate(LANES) if f"value_{letter}" in operands}
        letters = "".join(letter for lane, letter in enumerate(LANES) if lane in lanes)
        start = graph.literal(operands["offset"]) if "offset" in operands else None
        words = None if start is None else tuple(start + 4 * lane for lane in sorted(lanes or {0}))
        sampler = next((found for found in resources(node) if found.role == "sampler"), None)
        filtering = (register(sampler), names.resource(sampler)) if sampler else ("", "")
        for found in resources(node):
            if found.role not in ("sampler", "cb"):
                what = (register(found), found.space, names.resource(found), found.kind)
                rows.append((n, _operation(node), *what, *filtering, letters, found.stride or None, words))
    described: dict[str, type] = {"register": str, "space": int, "name": str, "kind": str}
    described |= {"sampler": str, "sampler_name": str, "lanes": str, "stride": int, "bytes": object}
    return table(rows, node=int, operation=str, **described)


def literals(graph: Graph, numbers: Sequence[int]) -> pd.DataFrame:
    inside, found = set(numbers), []
    for n in numbers:
        node = graph.nodes[n]
        if node.op == "literal" and inside.isdisjoint(graph.users[n]):
            found.append((n, node.detail, "b", ""))
        for position, arg in enumerate(node.args):
            if (bits := graph.literal(arg)) is not None:
                found.append((n, bits, text.reading(node, position), node.op))
        if node.op == "read":
            word, values = graph.literal(node.args[0]), node.detail.values
            found += [(n, bits, "b", "table") for bits in (values if word is None else values[word : word + 1])]
    rows = [(n, text.number(bits, letter), bits, op) for n, bits, letter, op in found]
    return table(rows, node=int, value=float, bits=int, operation=str)


def _operation(node: Node) -> str:
    return f"unknown: {node.detail.name}" if node.op == "unknown" else node.detail.operation


def _slot(slot: int) -> int | None:
    return None if slot == ANY_SLOT else slot
