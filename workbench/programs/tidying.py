"""Removes what a compiler leaves behind, so that an answer depends less on how a program was compiled."""

import struct
from dataclasses import replace

from workbench.programs.dependence import Graph, resources
from workbench.programs.form import TRUE, Form, Node

_ONE = 0x3F800000


def tidied(form: Form) -> Form:
    """The same nodes under the same numbers, with three detours cut.

    They are a literal that is converted to a float, a product with 1 (fxc makes those to fill a vector), and a value
    that is parked in a word of local memory.
    """
    graph, nodes = Graph(form), list(form.nodes)
    same: dict[int, int] = {}
    for n in graph.live:
        node = nodes[n]
        if node.op == "phi" or not node.args:
            continue
        args = [same.get(arg, arg) for arg in node.args]
        bits = [nodes[arg].detail if nodes[arg].op == "literal" else None for arg in args]
        if node.op in ("itof", "utof") and bits[0] is not None:
            whole = bits[0] - (TRUE + 1) * (node.op == "itof" and bits[0] >> 31)
            nodes[n] = node._replace(op="literal", args=(), detail=int.from_bytes(struct.pack("<f", whole), "little"))
        elif node.op == "mul" and _ONE in bits:
            same[n] = args[1 - bits.index(_ONE)]
        elif node.op == "read" and (parked := _parked(graph, n)) is not None:
            same[n] = same.get(parked, parked)
    if same:
        nodes = [node._replace(args=tuple(same.get(arg, arg) for arg in node.args)) for node in nodes]
    read = {found for n in graph.live if n not in same and nodes[n].op != "write" for found in resources(nodes[n])}

    def is_needed(node: Node) -> bool:
        return node.op != "write" or node.detail in read

    blocks = [replace(block, nodes=[n for n in block.nodes if is_needed(nodes[n])]) for block in form.blocks]
    for block in blocks:
        if block.condition in same:
            block.condition = same[block.condition]
    return replace(form, nodes=nodes, blocks=blocks)


def _parked(graph: Graph, n: int) -> int | None:
    """The value that a read must give, if only one write can reach its word and that always comes first."""
    node = graph.nodes[n]
    word = graph.literal(node.args[0])
    if node.detail.role != "local" or word is None:
        return None
    (memory,) = graph.memory(node)
    writes = graph.writers.get(("word", memory, word), [])
    if len(writes) != 1 or ("word", memory, None) in graph.writers:
        return None
    write = graph.nodes[writes[0]]
    return write.args[1] if writes[0] < n and graph.dominates(write.block, node.block) else None
