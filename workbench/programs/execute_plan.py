"""What a run has to compute, in which order, and how long it must keep each value."""

from collections.abc import Callable

from workbench.programs import flow
from workbench.programs.form import EFFECTS, Access, Form, Node, Port, Resource

DERIVATIVES = ("ddx", "ddy", "ddx_fine", "ddy_fine")
Rank = tuple[float, ...]


class Plan:
    """Only what the wanted outputs, the stores, the discards and the branches depend on is run."""

    def __init__(self, form: Form, is_wanted: Callable[[Port], bool]) -> None:
        self.form = form
        self.needed = _needed(form, is_wanted)
        nodes = [form.nodes[number] for number in self.needed]
        self.phis = [
            [n for n in block.nodes if n in self.needed and form.nodes[n].op == "phi"] for block in form.blocks
        ]
        self.steps = [
            [n for n in block.nodes if n in self.needed and form.nodes[n].op not in ("phi", "literal")]
            for block in form.blocks
        ]
        # A value that another block uses must survive while other invocations go round a loop.
        self.kept = {
            arg for node in nodes for arg in node.args if node.op == "phi" or form.nodes[arg].block != node.block
        }
        self.kept |= {block.condition for block in form.blocks if block.condition is not None}
        self.kept |= {number for number in self.needed if form.nodes[number].op in ("phi", "literal")}
        self.last_use = {
            arg: n for steps in self.steps for n in steps for arg in form.nodes[n].args if arg not in self.kept
        }
        self.uses_neighbours = any(node.op in DERIVATIVES or has_implicit_level(node) for node in nodes)
        memories = {node.detail for node in nodes if isinstance(node.detail, Resource) and node.detail.role != "table"}
        self.words = len(self.kept) + max(map(len, self.steps)) // 8 + sum(memory.words for memory in memories)
        self.ranks = _ranks(form)

    def rank(self, source: int, target: int) -> Rank:
        """When invocations that take this edge go on: the lowest rank first.

        Those that repeat a loop wait for the rest of its body, and those that leave it for the whole loop. So all meet
        again as early as they can, which barriers and derivatives rely on.
        """
        return (*self.ranks[target], float("inf")) if self.repeats(source, target) else self.ranks[target]

    def repeats(self, source: int, target: int) -> bool:
        return self.ranks[target][-1] <= self.ranks[source][-1]


def has_implicit_level(node: Node) -> bool:
    return node.op in ("sample", "lod") and not {"level", "ddx_u"} & set(node.detail.operands)


def _needed(form: Form, is_wanted: Callable[[Port], bool]) -> set[int]:
    with_results = {node.args[0] for node in form.nodes if node.op == "lane"}

    def has_effect(number: int, node: Node) -> bool:
        if node.op == "unknown":
            written = any(resource.role in ("uav", "shared", "local") for resource in node.detail.resources)
            return written or number not in with_results
        if isinstance(node.detail, Access | Resource) and _memory(node).role in ("local", "shared"):
            return False  # needed once something reads that memory
        return is_wanted(node.detail) if node.op == "output" else node.op in EFFECTS

    writers: dict[Resource, list[int]] = {}
    for number, node in enumerate(form.nodes):
        if node.op in ("write", "atomic"):
            writers.setdefault(_memory(node), []).append(number)
    waiting = [number for number, node in enumerate(form.nodes) if has_effect(number, node)]
    waiting += [block.condition for block in form.blocks if block.condition is not None]
    needed = set()
    while waiting:
        if (number := waiting.pop()) not in needed:
            needed.add(number)
            node = form.nodes[number]
            waiting += [*node.args, *(writers.pop(_memory(node), ()) if node.op in ("read", "atomic") else ())]
    return needed


def _memory(node: Node) -> Resource:
    return node.detail.resource if isinstance(node.detail, Access) else node.detail


def _ranks(form: Form) -> dict[int, Rank]:
    """For each block, the places in reverse postorder of the loops' tops around it, and then its own."""
    order = flow.reverse_postorder([block.successors for block in form.blocks])
    place, predecessors = {block: n for n, block in enumerate(order)}, form.predecessors()
    around: dict[int, list[int]] = {block: [] for block in order}
    for top in order:
        body, waiting = {top}, [top]
        while waiting:
            found = {block for block in predecessors[waiting.pop()] if place.get(block, -1) > place[top]} - body
            body |= found
            waiting += found
        for block in body - {top}:
            around[block].append(place[top])
    return {block: (*around[block], place[block]) for block in order}
