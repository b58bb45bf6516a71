"""What each node of a form depends on: its args, the branches around it, and whatever writes the memory it reads."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property
from typing import Any

from workbench.errors import Undecidable
from workbench.programs import flow
from workbench.programs.form import EFFECTS, Form, Node, Resource
from workbench.programs.names import ANY_SLOT, Load

ACCESSES = frozenset({"sample", "gather", "lod", "load", "size", "store", "atomic", "counter"})
_READERS = frozenset({"read", "load", "atomic", "counter"})
_WRITERS = frozenset({"write", "store", "atomic", "counter", "unknown"})

# A node; or ("block", n), ("join", n), ("memory", key) or ("word", key, n), which stand for many nodes at once.
Vertex = Any


class Graph:
    def __init__(self, form: Form) -> None:
        self.form, self.nodes = form, form.nodes
        self.successors = [block.successors for block in form.blocks]
        self._dependents: dict[bool, dict[Vertex, list[Vertex]]] = {}

    @cached_property
    def order(self) -> list[int]:
        """The blocks that can run."""
        return flow.reverse_postorder(self.successors)

    @cached_property
    def effects(self) -> list[int]:
        """In program order. An output that its own block sets again is no effect."""
        found: list[int] = []
        for block in self.order:
            inside = [n for n in self.form.blocks[block].nodes if self.nodes[n].op in EFFECTS]
            last = {self.nodes[n].detail: n for n in inside if self.nodes[n].op == "output"}
            found += [n for n in inside if self.nodes[n].op != "output" or last[self.nodes[n].detail] == n]
        return found

    @cached_property
    def live(self) -> tuple[int, ...]:
        """The nodes that an effect or a branch needs."""
        conditions = [n for block in self.order if (n := self.form.blocks[block].condition) is not None]
        return tuple(sorted(_closure(self.effects + conditions, lambda n: self.nodes[n].args)))

    @cached_property
    def users(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {n: [] for n in self.live}
        for user in self.live:
            for arg in self.nodes[user].args:
                found[arg].append(user)
        return found

    @cached_property
    def controlling(self) -> list[list[flow.Edge]]:
        return flow.controlling_edges(self.successors)

    @cached_property
    def dominators(self) -> dict[int, int]:
        return flow.dominators(self.successors)

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return [[block for block in listed if block in self.dominators] for listed in self.form.predecessors()]

    def sources(self, nodes: Iterable[int], *, conditions: bool = True, stop: Collection[int] = ()) -> list[int]:
        """The nodes, and all that they depend on; but not what those of `stop` depend on."""
        return self._decided(_closure(nodes, lambda v: () if v in stop else self._needs(v, conditions)))

    def uses(self, nodes: Iterable[int], *, conditions: bool = True) -> list[int]:
        """The nodes, and all that depend on them."""
        if conditions not in self._dependents:
            dependents: dict[Vertex, list[Vertex]] = {}
            for vertex in _closure(self.live, lambda v: self._needs(v, conditions)):
                for needed in self._needs(vertex, conditions):
                    dependents.setdefault(needed, []).append(vertex)
            self._dependents[conditions] = dependents
        return self._decided(_closure(nodes, lambda v: self._dependents[conditions].get(v, ())))

    def deciders(self, blocks: Iterable[int], within: Collection[int] | None = None) -> list[int]:
        """The conditions that decide whether, and how often, the blocks run."""

        def above(block: int) -> list[int]:
            return [b for b, _ in self.controlling[block] if b >= 0 and (within is None or b in within)]

        return self._conditions(_closure((b for block in blocks for b in above(block)), above))

    def guards(self, block: int) -> list[tuple[int, bool]]:
        """The conditions that must have been met, or not, for a block to run; the outermost first.

        The end of an earlier loop is none, since the block would run in any case.
        """
        found = []
        while block:
            above = self.dominators[block]
            condition = self.form.blocks[above].condition
            taken = [n for b, n in self.controlling[block] if b == above and self.successors[b][n] == block]
            others = (b for b in self.predecessors[block] if b != above)
            if condition is not None and len(taken) == 1 and all(self.dominates(block, b) for b in others):
                found.append((condition, taken == [0]))
            block = above
        return found[::-1]

    def dominates(self, upper: int, block: int) -> bool:
        """Whether every path to a block passes `upper`."""
        while block and block != upper:
            block = self.dominators[block]
        return block == upper

    def memory(self, node: Node) -> list[Hashable]:
        """What a node reads or writes, of the things that the program itself can change."""
        changeable = (r for r in resources(node) if r.role in ("uav", "local", "shared"))
        return ["any UAV" if r.role == "uav" and self._uavs_are_chosen else r[:3] for r in changeable]

    def literal(self, node: int) -> int | None:
        return self.nodes[node].detail if self.nodes[node].op == "literal" else None

    @cached_property
    def writers(self) -> dict[Vertex, list[int]]:
        found: dict[Vertex, list[int]] = {}
        for n in self.effects:
            node = self.nodes[n]
            for key in self.memory(node) if node.op in _WRITERS else ():
                word = self.literal(node.args[0]) if node.op == "write" else None
                found.setdefault(("memory", key), []).append(n)
                found.setdefault(("word", key, word), []).append(n)
        return found

    @cached_property
    def _uavs_are_chosen(self) -> bool:
        nodes = [self.nodes[n] for n in self.live]
        return any(r.role == "uav" and is_chosen(node, r) for node in nodes for r in resources(node))

    def _needs(self, vertex: Vertex, conditions: bool) -> Iterable[Vertex]:
        match vertex:
            case ("block", block):
                above = [b for b, _ in self.controlling[block] if b >= 0]
                return [*self._conditions(above), *(("block", b) for b in above)]
            case ("join", block):
                return self._choosers(block)
            case tuple():
                return self.writers.get(vertex, ())
        node = self.nodes[vertex]
        needed: list[Vertex] = list(node.args[node.op == "select" and not conditions :])
        if conditions and (node.op in EFFECTS or node.op == "phi"):
            needed.append(("join" if node.op == "phi" else "block", node.block))
        for key in self.memory(node) if node.op in _READERS else ():
            word = self.literal(node.args[0]) if node.op == "read" else None
            needed += [("memory", key)] if word is None else [("word", key, word), ("word", key, None)]
        return needed

    def _choosers(self, block: int) -> list[int]:
        """The conditions that decide by which way a block is entered."""
        top, ways_in = self.dominators[block], self.predecessors[block]
        between = _closure(ways_in, lambda b: () if b == top else self.predecessors[b])
        return self._conditions(ways_in) + self.deciders(ways_in, between)

    def _conditions(self, blocks: Iterable[int]) -> list[int]:
        return [n for block in sorted(blocks) if (n := self.form.blocks[block].condition) is not None]

    def _decided(self, vertices: Iterable[Vertex]) -> list[int]:
        found = sorted(vertex for vertex in vertices if isinstance(vertex, int))
        refuse_unknown(self.nodes[n] for n in found)
        return found


def refuse_unknown(nodes: Iterable[Node]) -> None:
    if names := list(dict.fromkeys(node.detail.name for node in nodes if node.op == "unknown")):
        raise Undecidable(f"the answer depends on an instruction that is not known: {', '.join(names[:5])}")


def resources(node: Node) -> tuple[Resource, ...]:
    """The textures, buffers, samplers and memory that a node touches."""
    if node.op in ACCESSES:
        return (node.detail.resource, node.detail.sampler) if node.detail.sampler else (node.detail.resource,)
    return (node.detail,) if node.op in ("read", "write") else node.detail.resources if node.op == "unknown" else ()


def is_chosen(node: Node, resource: Resource) -> bool:
    """Whether the program works out which resource is meant, from `resource.slot` upwards."""
    index = "sampler_index" if resource.role == "sampler" else "resource_index"
    return resource.slot == ANY_SLOT or (node.op in ACCESSES and index in node.detail.operands)


def load_of(node: Node) -> Load:
    buffer, row, lane = node.detail
    return Load(buffer.space, buffer.slot, row, lane, bool(node.args))


def _closure(start: Iterable[Vertex], following: Callable[[Vertex], Iterable[Vertex]]) -> set[Vertex]:
    seen = set(start)
    stack = list(seen)
    while stack:
        for vertex in following(stack.pop()):
            if vertex not in seen:
                seen.add(vertex)
                stack.append(vertex)
    return seen
