"""Runs a form over a batch of invocations in step, block by block.

Arithmetic is done for every invocation, whether or not it has reached the block. What could be noticed (memory,
outputs, values that outlive the block) changes only for the `active` ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.errors import Undecidable, UnsupportedFormat, UsageError
from workbench.models.stores import multiply_add
from workbench.programs import execute_resources
from workbench.programs.execute_arithmetic import OPERATIONS, dot, flushed, read_as, select
from workbench.programs.execute_bindings import Bindings
from workbench.programs.execute_plan import DERIVATIVES, Plan, Rank, has_implicit_level
from workbench.programs.execute_textures import needs_neighbours
from workbench.programs.form import ARITHMETIC, Node, Port, Resource

_SIGN_ONLY = ("neg", "abs")  # modifiers, which leave a denormal as it is
_GIVE_NORMAL = {op for op, signature in ARITHMETIC.items() if signature[-1] == "f" and op not in _SIGN_ONLY} | {"dot"}
_MAY_UNDERFLOW = _GIVE_NORMAL - {"saturate", "min", "max", "sqrt", "rsqrt", "log2", "round", "floor", "ceil", "trunc"}
_ON_CONDITIONS = ("and", "or", "xor", "not")
_FILTERING = ("sample", "gather", "lod")


@dataclass
class Setting:
    """What all batches of a run share."""

    plan: Plan
    bindings: Bindings
    fused: bool
    max_iterations: int
    watch: execute_resources.Watch | None
    width: int | None  # of the image, if the invocations are its pixels in row order
    group: int  # threads


class Batch:
    def __init__(self, setting: Setting, invocations: range, read_input: Callable[[Port], np.ndarray]) -> None:
        self.setting, self.plan, self.nodes = setting, setting.plan, setting.plan.form.nodes
        self.start, self.count, self.read_input = invocations.start, len(invocations), read_input
        self.values: dict[int, Any] = {
            n: np.array([self.nodes[n].detail], np.uint32) for n in self.plan.kept if self.nodes[n].op == "literal"
        }
        self.normal: set[int] = set()  # the values in which this block has found no denormal
        self.memories: dict[Resource, np.ndarray] = {}
        self.outputs: dict[Port, np.ndarray] = {}
        self.discarded = np.zeros(self.count, bool)
        self.active, self.is_full = np.ones(self.count, bool), True

    def run(self) -> None:
        waiting: dict[tuple[Rank, int], np.ndarray] = {(self.plan.ranks[0], 0): self.active}
        iterations = 0
        while waiting:
            rank, number = min(waiting)
            self.active = waiting.pop((rank, number))
            self.is_full = bool(self.active.all())
            iterations += rank != self.plan.ranks[number]
            if iterations > self.setting.max_iterations:
                limit = self.setting.max_iterations
                raise UsageError(f"the program's loops did not end in {limit} iterations: see `max_iterations`")
            self.normal.clear()
            for step in self.plan.steps[number]:
                self._step(step)
            for target, taking in self._edges(number):
                if taking.any():
                    self._enter(number, target, taking)
                    key = self.plan.rank(number, target), target
                    waiting[key] = waiting[key] | taking if key in waiting else taking

    def _edges(self, number: int) -> list[tuple[int, np.ndarray]]:
        block = self.plan.form.blocks[number]
        # A discarded pixel goes on only to serve its neighbours' derivatives.
        going = self.active if self.plan.uses_neighbours else self.active & ~self.discarded
        if block.condition is None:
            return [(successor, going) for successor in block.successors]
        is_met = read_as(self._value(block.condition), "c")
        return list(zip(block.successors, (going & is_met, going & ~is_met), strict=True))

    def _enter(self, source: int, target: int, taking: np.ndarray) -> None:
        """All phis of a block take their values at once, since one may be another's."""
        phis = self.plan.phis[target]
        arriving = [self._value(self.nodes[phi].args[self.nodes[phi].detail.index(source)]) for phi in phis]
        is_full = taking.all()
        for phi, value in zip(phis, arriving, strict=True):
            self.values[phi] = value if is_full or phi not in self.values else select(taking, value, self.values[phi])

    def _value(self, number: int) -> Any:
        if number not in self.values:
            raise UnsupportedFormat(f"the value of instruction {self.nodes[number].origin} is used before it is made")
        return self.values[number]

    def _step(self, number: int) -> None:
        node = self.nodes[number]
        value = self._arithmetic(node) if node.op in ARITHMETIC or node.op == "dot" else self._other(node)
        if number in self.plan.kept and number in self.values and not self.is_full:
            earlier = self.values[number]
            several = isinstance(value, list)
            value = list(map(self._merge, value, earlier)) if several else self._merge(value, earlier)
        self.values[number] = value
        for arg in node.args:
            if self.plan.last_use.get(arg) == number:
                self.values.pop(arg, None)

    def _merge(self, value: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        return select(self.active, value, earlier)

    def _arg(self, number: int, letter: str) -> np.ndarray:
        value = read_as(self._value(number), letter)
        if letter != "f" or self.nodes[number].op in _GIVE_NORMAL or number in self.normal:
            return value
        if (normal := flushed(value)) is value:
            self.normal.add(number)
        return normal

    def _arithmetic(self, node: Node) -> np.ndarray:
        op, fused = node.op, self.setting.fused
        if op in _SIGN_ONLY:
            return OPERATIONS[op](read_as(self._value(node.args[0]), "f"))
        if op in _ON_CONDITIONS and all(self._value(arg).dtype == bool for arg in node.args):
            return OPERATIONS[op](*map(self._value, node.args))
        args = list(map(self._arg, node.args, ARITHMETIC.get(op) or "f" * len(node.args)))
        if op == "dot":
            value = dot(args, fused=fused)
        elif op == "mad":
            value = multiply_add(*args, fused=fused)
        else:
            value = self._derivative(op, args[0]) if op in DERIVATIVES else OPERATIONS[op](*args)
        return flushed(value) if op in _MAY_UNDERFLOW else value

    def _other(self, node: Node) -> Any:
        match node.op:
            case "input":
                return self.read_input(node.detail)
            case "lane":
                return self._value(node.args[0])[node.detail]
            case "constant":
                buffer, row, lane = node.detail
                rows = self._arg(node.args[0], "u") + np.uint32(row) if node.args else np.array([row])
                return self.setting.bindings.constant(buffer, rows.astype(np.int64) * 4 + lane, self._unless_full())
            case "output":
                value = self._arg(node.args[0], "b")
                earlier = self.outputs.get(node.detail, unwritten(node.detail))
                self.outputs[node.detail] = value if self.is_full else self._merge(value, earlier)
            case "discard":
                self.discarded |= self.active & self._arg(node.args[0], "c")
            case "read":
                words, places, inside = self._memory(node.detail, self._arg(node.args[0], "u"))
                return np.where(inside, words.take(places, mode="clip"), np.uint32(0))
            case "write":
                words, places, inside = self._memory(node.detail, self._arg(node.args[0], "u"))
                chosen = inside & self.active
                words[self._spread(places)[chosen]] = self._spread(self._arg(node.args[1], "u"))[chosen]
            case "unknown":
                raise Undecidable(f"the result depends on an unknown instruction, {node.detail.name}")
            case "barrier":
                pass  # the invocations are in step already
            case _:
                return self._access(node)
        return None

    def _unless_full(self) -> np.ndarray | None:
        return None if self.is_full else self.active

    def _spread(self, value: np.ndarray) -> np.ndarray:
        return value if len(value) == self.count else np.broadcast_to(value, self.count)

    def _memory(self, memory: Resource, word: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All copies of a memory, where in them each invocation's word lies, and whether it is inside its own."""
        sharing = {"local": 1, "shared": self.setting.group}.get(memory.role, self.count)
        if memory not in self.memories:
            one = np.array(memory.values or [0] * max(memory.words, 1), np.uint32)
            self.memories[memory] = np.tile(one, self.count // sharing)
        first = np.arange(self.count) // sharing * memory.words if sharing < self.count else np.zeros(1, np.int64)
        return self.memories[memory], first + word, word < memory.words

    def _derivative(self, op: str, value: np.ndarray) -> np.ndarray:
        """The difference within each 2 x 2 pixels. A last odd row or column takes that from its neighbour."""
        if len(value) == 1 and self.count > 1:
            return value - value
        if not self._has_neighbours():
            raise needs_neighbours("a derivative")
        image = value.reshape(-1, self.setting.width or 1)
        image = image if op.startswith("ddx") else image.T
        first = np.minimum(np.arange(image.shape[1]) & ~1, image.shape[1] - 2)
        change = image[:, first + 1] - image[:, first]
        change = change if op.endswith("fine") else change[np.arange(len(image)) & ~1]
        return (change if op.startswith("ddx") else change.T).ravel()

    def _has_neighbours(self) -> bool:
        return 1 < (self.setting.width or 0) < self.count

    def _access(self, node: Node) -> Any:
        access, is_filtered = node.detail, node.op in _FILTERING
        operands = {
            name: self._arg(arg, "f" if is_filtered and not name.startswith("offset_") and "index" not in name else "i")
            for name, arg in node.operands().items()
        }
        if has_implicit_level(node) and self._has_neighbours():
            axes = [axis for axis in "uvw" if axis in operands]
            operands |= {f"{op}_{axis}": self._derivative(op, operands[axis]) for op in ("ddx", "ddy") for axis in axes}
        changes = node.op in ("store", "atomic", "counter")
        reaching = self.active & ~self.discarded if changes else self.active
        results = [np.zeros(1, np.uint32)] * 4
        for chosen, meant in self._by_resource(access, operands, reaching):
            which = slice(None) if chosen.all() else np.flatnonzero(chosen)
            some = {name: self._spread(value)[which] for name, value in operands.items()}
            if access.resource.role == "shared":
                words, places, inside = self._memory(access.resource, operands["index"].view(np.uint32))
                places, inside = self._spread(places)[which], self._spread(inside)[which]
                found = [execute_resources.atomic(access.combine, words, places, inside, some)]
            else:
                invocations = np.arange(self.start, self.start + self.count)[which]
                found = execute_resources.use(
                    node.op, meant, some, invocations, self.setting.bindings, self.setting.watch
                )
            for lane, values in enumerate(found):
                if isinstance(which, slice):
                    results[lane] = values
                else:
                    results[lane] = self._spread(results[lane]).copy().view(values.dtype)
                    results[lane][which] = values
        return results[0] if changes else results

    def _by_resource(self, access: Any, operands: dict[str, np.ndarray], reaching: np.ndarray) -> Any:
        """The invocations that mean each resource and sampler, which differ only where a slot is computed."""
        computed = [operands.pop(f"{name}_index", None) for name in ("resource", "sampler")]
        if not reaching.any():
            return
        if all(index is None for index in computed):
            yield reaching, access
            return
        added = np.column_stack([self._spread(np.zeros(1, np.int32) if index is None else index) for index in computed])
        for pair in np.unique(added[reaching], axis=0).tolist():
            resource, sampler = (
                found and found._replace(slot=found.slot + more)
                for found, more in zip((access.resource, access.sampler), pair, strict=True)
            )
            yield reaching & (added == pair).all(axis=1), access._replace(resource=resource, sampler=sampler)


def unwritten(port: Port) -> np.ndarray:
    """What an output holds where the program does not set it."""
    return np.array([np.nan if port.type == "float" else 0], np.float32)
