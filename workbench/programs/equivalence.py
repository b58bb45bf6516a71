"""Which nodes of two forms are the same, whatever their registers and the order of commutative operands.

Nodes get colours: two have one colour if their operations and their args' colours agree. Loops make that circular, so
phis and memory take their colours from the round before, and rounds go on until none splits a colour.
"""

from bisect import bisect_left
from collections.abc import Hashable, Sequence

from workbench.programs.dependence import ACCESSES, Graph
from workbench.programs.form import COMMUTATIVE, EFFECTS, SEVERAL, Node, Resource


class Colouring:
    def __init__(self, graph: Graph, replaced: Sequence[int] = ()) -> None:
        self.graph = graph
        self.symbols = {n: -1 if graph.nodes[n].op in SEVERAL else position for position, n in enumerate(replaced)}
        self.nodes = dict.fromkeys(graph.live, 0)
        self.blocks = dict.fromkeys(graph.order, 0)
        listed = (n for block in graph.order for n in graph.form.blocks[block].nodes)
        self._turn = {n: turn for turn, n in enumerate(listed)}
        self._barriers = [self._turn[n] for n in graph.effects if graph.nodes[n].op == "barrier"]

    def refine(self, palette: dict[Hashable, int]) -> None:
        def colour(key: Hashable) -> int:
            return palette.setdefault(key, len(palette))

        graph = self.graph
        memories = {
            vertex[1]: colour(("memory", *(self.nodes[n] for n in writers)))
            for vertex, writers in graph.writers.items()
            if vertex[0] == "memory"
        }
        nodes: dict[int, int] = {}
        for n in graph.live:
            node = graph.nodes[n]
            if n in self.symbols:
                key: Hashable = ("symbol", self.symbols[n])
            elif node.op == "phi":
                ways = [(block, arg) for block, arg in zip(node.detail, node.args, strict=True) if block in self.blocks]
                key = ("phi", frozenset((self._way(block, node.block), self.nodes[arg]) for block, arg in ways))
            else:
                key = (node.op, _label(node), _arguments(node, [nodes[arg] for arg in node.args]))
                if (touched := graph.memory(node)) or node.op in EFFECTS:
                    history = tuple((memories.get(memory), self._earlier(n, memory)) for memory in touched)
                    key = (key, self.blocks[node.block], history)
            nodes[n] = colour(key)
        edges = graph.controlling
        blocks = {b: colour(frozenset(self._edge(*edge) for edge in edges[b])) for b in graph.order}
        self.nodes, self.blocks = nodes, blocks

    def _edge(self, block: int, taken: int) -> Hashable:
        if block < 0:
            return "start"
        condition = self.graph.form.blocks[block].condition
        return self.blocks[block] if condition is None else (self.blocks[block], self.nodes[condition], taken)

    def _way(self, block: int, target: int) -> Hashable:
        return self._edge(block, self.graph.successors[block].index(target))

    def _earlier(self, n: int, memory: Hashable) -> tuple[int, int]:
        """How many writes to the memory, and how many barriers, come before a node."""
        writers = self.graph.writers.get(("memory", memory), [])
        turn = self._turn[n]
        return bisect_left(writers, turn, key=self._turn.__getitem__), bisect_left(self._barriers, turn)


def colour_alike(first: Colouring, second: Colouring) -> None:
    count = 0
    while True:
        palette: dict[Hashable, int] = {}
        first.refine(palette)
        second.refine(palette)
        if len(palette) <= count:
            return
        count = len(palette)


def _arguments(node: Node, colours: list[int]) -> Hashable:
    if node.op in COMMUTATIVE:
        return (*sorted(colours[:2]), *colours[2:])
    if node.op == "dot":
        half = len(colours) // 2
        return tuple((min(pair), max(pair)) for pair in zip(colours[:half], colours[half:], strict=True))
    return frozenset(zip(node.detail.operands, colours, strict=True)) if node.op in ACCESSES else tuple(colours)


def _label(node: Node) -> Hashable:
    detail = node.detail
    if node.op in ACCESSES:
        return _bound(detail.resource), detail.sampler and _bound(detail.sampler), detail.channel, detail.combine
    if node.op in ("read", "write"):
        return _bound(detail)
    if node.op == "constant":
        return _bound(detail.buffer), detail.row, detail.lane
    return detail[:3] if node.op in ("input", "output") else detail


def _bound(resource: Resource) -> Hashable:
    """The slot of a program's own memory is only a register's name."""
    if resource.words:
        return resource.role, resource.words, resource.values
    return resource.role, resource.slot, resource.space, resource.kind, resource.stride
