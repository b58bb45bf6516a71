"""A form as text that reads like HLSL, with the program's own names."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench.programs.dependence import ACCESSES, Graph, load_of
from workbench.programs.form import ARITHMETIC, STORED, TRUE, Node, Resource, as_float
from workbench.programs.names import LANES, Names, port_name, register

LINE_CHARACTERS = 64  # a longer expression gets a line and a name of its own in a listing
FORMULA_CHARACTERS = 400
MAX_INDENT = 12

_INFIX = {
    "*": (5, "mul imul"),
    "/": (5, "div udiv"),
    "%": (5, "rem urem"),
    "+": (4, "add iadd"),
    "-": (4, "sub isub"),
    "<<": (1, "shl"),
    ">>": (1, "ushr"),
    "<": (1, "lt ilt ult"),
    ">=": (1, "ge ige uge"),
    "==": (1, "eq ieq"),
    "!=": (1, "ne ine"),
    "&": (1, "and"),
    "|": (1, "or"),
    "^": (1, "xor"),
}
_SYMBOLS = {op: (symbol, rank) for symbol, (rank, ops) in _INFIX.items() for op in ops.split()}
_CASTS = {"ftoi": "int", "ftou": "uint", "itof": "float", "utof": "float"}
_TIGHT = 9  # the rank of what never needs brackets
_LEAVES = ("literal", "input", "constant", "lane")


def reading(node: Node, position: int) -> str:
    """How a node reads one of its args: "f" as a float, "i" signed, "u" unsigned; any other letter does not say."""
    if node.op in ARITHMETIC:
        return ARITHMETIC[node.op][position]
    if node.op in ACCESSES:
        name = node.detail.operands[position]
        if name in STORED:
            return "b" if node.detail.resource.kind in ("raw", "structured") else node.detail.resource.type[0]
        return "f" if node.detail.sampler and not name.startswith("offset") and not name.endswith("index") else "i"
    return node.detail.type[0] if node.op == "output" else "f" if node.op == "dot" else "b"


def number(bits: int, letter: str) -> float | int:
    """A literal's value. Bits of no stated type are a float unless they would be a denormal or a NaN.

    >>> number(0x3D99999A, "f"), number(0xFFFFFFFF, "i"), number(18, "b"), number(0x40000000, "b")
    (0.075, -1, 18, 2.0)
    """
    if letter == "f" or (letter not in "iu" and 0x800000 <= bits & 0x7FFFFFFF <= 0x7F800000):
        return float(str(np.float32(as_float(bits))))  # the shortest decimal that gives these bits
    return bits if letter == "u" or bits <= TRUE >> 1 else bits - TRUE - 1


class Writer:
    """`inlined` says whether a node with a given text is written where it is used. If not, it is called `v<node>`."""

    def __init__(self, graph: Graph, names: Names, inlined: Callable[[int, str], bool]) -> None:
        self.graph, self.names = graph, names
        self.used_as: dict[int, tuple[str, int]] = {}
        for n in graph.live:
            if graph.nodes[n].op in (*_LEAVES, "dot") or graph.nodes[n].op in ARITHMETIC:
                text, rank = self._expression(n)
                if graph.nodes[n].op in _LEAVES or inlined(n, text):
                    self.used_as[n] = text, rank

    def text(self, n: int) -> str:
        """What a node computes or does."""
        return self._expression(n)[0]

    def name(self, n: int, letter: str = "b", rank: int = 0) -> str:
        """A node as another's arg, in brackets if it binds less tightly than `rank`."""
        if (bits := self.graph.literal(n)) is not None:
            value = number(bits, letter)
            return hex(value) if letter == "u" and isinstance(value, int) and value > 4096 else str(value)
        text, own = self.used_as.get(n, (f"v{n}", _TIGHT))
        return f"({text})" if own < rank else text

    def resource(self, resource: Resource) -> str:
        return self.names.resource(resource) or register(resource)

    def _expression(self, n: int) -> tuple[str, int]:
        node = self.graph.nodes[n]

        def arg(position: int, rank: int = 0) -> str:
            return self.name(node.args[position], reading(node, position), rank)

        if node.op in _SYMBOLS:
            symbol, rank = _SYMBOLS[node.op]
            return f"{arg(0, rank if rank > 1 else 6)} {symbol} {arg(1, rank + 1 if rank > 1 else 6)}", rank
        match node.op:
            case "mad":
                return f"{arg(0, 5)} * {arg(1, 6)} + {arg(2, 5)}", 4
            case "select":
                return f"{arg(0, 1)} ? {arg(1, 1)} : {arg(2, 1)}", 0
            case "neg" | "not":
                return f"{'-' if node.op == 'neg' else '~'}{arg(0, _TIGHT)}", 8
            case "constant":
                return self.names.constant(load_of(node), arg(0, 4) if node.args else ""), _TIGHT
        return self._call(n, node, [arg(position) for position in range(len(node.args))]), _TIGHT

    def _call(self, n: int, node: Node, args: list[str]) -> str:
        op, detail = node.op, node.detail
        if op in ACCESSES:
            named = [f"{name}={text}" for name, text in zip(detail.operands, args, strict=True)]
            sampler = [self.resource(detail.sampler)] if detail.sampler else []
            method = detail.operation + ("Red", "Green", "Blue", "Alpha")[detail.channel] * (op == "gather")
            return f"{self.resource(detail.resource)}.{method}({', '.join(sampler + named)})"
        match op:
            case "literal":
                return self.name(n)
            case "input":
                return port_name(detail)
            case "lane":
                return f"{args[0]}.{LANES[detail] if detail < 4 else detail}"
            case "output":
                return f"{port_name(detail)} = {args[0]}"
            case "read" | "write":
                return " = ".join([f"{register(detail)}[{args[0]}]", *args[1:]])
            case "discard":
                return "discard" if self.graph.literal(node.args[0]) else f"if ({args[0]}) discard"
            case "phi":
                return f"phi({', '.join(f'B{block}: {text}' for block, text in zip(detail, args, strict=True))})"
            case "dot":
                return f"dot(({', '.join(args[: len(args) // 2])}), ({', '.join(args[len(args) // 2 :])}))"
            case "unknown":
                return f"UNKNOWN<{detail.name}>({', '.join([*map(self.resource, detail.resources), *args])})"
        return f"{_CASTS.get(op, op)}({', '.join(args)})"


def formula_writer(graph: Graph, names: Names) -> Writer:
    return Writer(graph, names, lambda _, text: len(text) <= FORMULA_CHARACTERS)


def statements(graph: Graph, names: Names, shown: tuple[int, ...] | None = None) -> Iterator[str]:
    """The lines of the whole program, block by block; or only those of some nodes."""
    nodes, blocks = graph.nodes, graph.form.blocks
    branching = {block.condition for block in blocks}
    wanted = set(graph.live if shown is None else shown)

    def inlined(n: int, text: str) -> bool:
        users = graph.users[n]
        near = all(nodes[user].block == nodes[n].block and nodes[user].op != "phi" for user in users)
        return near and len(users) + (n in branching) == 1 and len(text) <= LINE_CHARACTERS

    writer = Writer(graph, names, inlined)
    for block in graph.order:
        lines = []
        for n in blocks[block].nodes:
            is_last = shown is not None and n in wanted and wanted.isdisjoint(graph.users[n])
            if is_last or (n in wanted and n not in writer.used_as):
                lines.append(f"v{n} = " * bool(graph.users[n] or n in branching) + writer.text(n))
        following, condition = [f"goto B{b}" for b in blocks[block].successors], blocks[block].condition
        if shown is None and condition is not None:
            lines.append(f"if ({writer.name(condition)}) {following[0]} else {following[1]}")
        elif shown is None and len(graph.order) > 1:
            lines.append(following[0] if following else "return")
        if lines and len(graph.order) > 1:
            indent = "  " * min(len(graph.guards(block)), MAX_INDENT)
            lines = [f"{indent}B{block}:", *(f"{indent}  {line}" for line in lines)]
        yield from lines
