"""Questions about a program, or about some of its operations. docs/programs.md shows them at work."""

from __future__ import annotations

import heapq
import html
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from workbench.errors import Undecidable, UsageError
from workbench.programs import node_tables, probing, text
from workbench.programs.dependence import ACCESSES, is_chosen, load_of, refuse_unknown, resources
from workbench.programs.equivalence import Colouring, colour_alike
from workbench.programs.form import ARITHMETIC, COORDINATES, EFFECTS, SEVERAL, STORED, TRUE, Node, Port
from workbench.programs.names import ANY_SLOT, port_name, register, wanted_ports

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from workbench.programs.program import Program

MAX_SHOWN_LINES = 2000
_BLENDING = ("add", "sub", "mul", "mad", "neg")
_OPERATIONS = {*ARITHMETIC, *ACCESSES, *EFFECTS, "literal", "input", "constant", "phi", "dot", "lane", "read"}
_METHOD = re.compile(
    r"Sample(Bias|Level|Grad|Cmp|CmpLevel|CmpLevelZero)?|Gather(Cmp)?|Load|Store|GetDimensions|Interlocked\w+"
    r"|CalculateLevelOfDetail|(In|De)crementCounter"
)
_OPERAND = re.compile(
    r"coordinate|((offset|ddx|ddy)_)?[uvw]|layer|offset|(min_)?level|bias|compare|sample|value(_[xyzw])?"
    r"|((resource|sampler)_)?index"
)


class Questions:
    """What can be asked both of a whole program and of a part of it.

    Only operations that an output, a store, a discard or a branch needs are counted. Where an unknown instruction
    could change an answer, a table has a row that names it, and any other question raises `Undecidable`.
    """

    _program: Program
    _numbers: tuple[int, ...]

    @property
    def constant_reads(self) -> pd.DataFrame:
        """One row for each lane that is read from a constant buffer: `slot`, `row`, `lane` (0 for x) and `name`.

        `row` is missing where the index is computed. `name` is "" where the names were stripped.
        """
        loads = {load_of(node) for node in self._nodes("constant")}
        return node_tables.constant_reads(loads, self._nodes("unknown"), self._program.names)

    @property
    def samples(self) -> pd.DataFrame:
        """One row for each read of a t register: the slots `texture` and `sampler`, and HLSL's name of the `operation`.

        `sampler` is missing for a load. Where the program chooses from an array of textures, the slot is the first.
        """
        return node_tables.samples(self._nodes())

    @property
    def accesses(self) -> pd.DataFrame:
        """One row for each use of a texture or buffer, stores too, with its names and the `lanes` that are used.

        `bytes` has the offsets of those lanes in a raw buffer or in a structured buffer's element, if they are fixed.
        """
        return node_tables.accesses(self._program.graph, self._numbers, self._program.names)

    @property
    def literals(self) -> pd.DataFrame:
        """One row for each literal operand: its `value`, its `bits`, and the `operation` that takes it."""
        return node_tables.literals(self._program.graph, self._numbers)

    @property
    def operations(self) -> list[str]:
        """The kinds of operation, sorted, by their names in `workbench.programs.form`."""
        return sorted({node.op for node in self._nodes()} - {"literal", "lane"})

    @property
    def inputs(self) -> list[str]:
        """The lanes of inputs and system values that are read, such as "TEXCOORD0.x"."""
        return _port_names(node.detail for node in self._nodes("input"))

    @property
    def outputs(self) -> list[str]:
        """The lanes that are written, such as "SV_TARGET0.x"."""
        return _port_names(node.detail for node in self._nodes("output"))

    @property
    def unknown(self) -> list[str]:
        """The names of the instructions that are not known."""
        return sorted({node.detail.name for node in self._nodes("unknown")})

    def reads(self, name: str) -> bool:
        """Whether a constant is read.

        Parameters
        ----------
        name
            As for `constant`.
        """
        wanted = self._program.names.wanted_constants(name)
        return any(wanted.test(load_of(node)) for node in self._nodes("constant")) or bool(self.constant(name))

    def has_literal(self, *values: float) -> bool:
        """Whether all these numbers are among the literals, each as a 32-bit float or, if whole, as an integer."""
        found = self.literals
        pairs = set(zip(found.bits, found.value, strict=True))
        bits, numbers = {bits for bits, _ in pairs}, {number for _, number in pairs}
        return all(
            value in numbers
            or int.from_bytes(struct.pack("<f", value), "little") in bits
            or (isinstance(value, int) and value & TRUE in bits)
            for value in values
        )

    def constant(self, *names: str) -> Part:
        """The reads of some constants.

        Parameters
        ----------
        *names
            Each a register ("b8", "b8[72].z") or a declared name ("cbLight", "g_Scale.xy", "sets.colour",
            "sets[1].colour"). A name that the program does not declare raises `Undecidable`; see `Program.declares`.
        """
        nodes, found = self._program.graph.nodes, []
        for name in names:
            slots, test = self._program.names.wanted_constants(name)
            for node in self._nodes("unknown"):
                if any(r.role == "cb" and r.slot in (ANY_SLOT, *slots) for r in node.detail.resources):
                    refuse_unknown([node])
            verdicts = {n: test(load_of(nodes[n])) for n in self._numbers if nodes[n].op == "constant"}
            if None in verdicts.values() and not any(verdicts.values()):
                raise Undecidable(f"the program computes a row of the buffer that holds {name}, and may read it so")
            found += [n for n, verdict in verdicts.items() if verdict]
        return self._part(found)

    def access(self, *names: str) -> Part:
        """The samples, loads and stores that use some textures, buffers or samplers.

        Parameters
        ----------
        *names
            Each a register ("t25", "u0", "s8") or a declared name.
        """
        tests = [self._program.names.wanted_resources(name) for name in names]
        found = self._select(lambda node: any(test(r) for r in resources(node) for test in tests))
        refuse_unknown(found._nodes())
        for node in self._nodes():
            for r in resources(node):
                if is_chosen(node, r) and not any(test(r) for test in tests):
                    possible = [r._replace(slot=slot) for slot in self._program.names.slots_from(r)]
                    if r.slot == ANY_SLOT or any(test(other) for other in possible for test in tests):
                        refuse_unknown([node])
                        raise Undecidable(f"the program chooses among the resources from {register(r)} on as it runs")
        return found

    def input(self, *names: str) -> Part:
        """The reads of some inputs, by semantic: "TEXCOORD1.xy", "SV_Position"."""
        tests = [wanted_ports(name) for name in names]
        return self._select(lambda node: node.op == "input" and any(test(node.detail) for test in tests))

    def output(self, *names: str) -> Part:
        """The writes of some outputs, by semantic: "SV_Target0.rgb". `Undecidable` if there is no such output."""
        for name in names:
            if not any(map(wanted_ports(name), (node.detail for node in self._program._nodes("output")))):
                raise Undecidable(f"the program writes no {name}")
        tests, nodes = [wanted_ports(name) for name in names], self._program.graph.nodes
        found = self._select(lambda node: node.op == "output" and any(test(node.detail) for test in tests))
        return self._part(sorted(found._numbers, key=lambda n: nodes[n].detail))

    def where(self, *operations: str) -> Part:
        """The operations of some kinds: the form's, such as "discard" or "dot", or HLSL's, such as "Sample"."""
        for name in operations:
            if name not in _OPERATIONS and not _METHOD.fullmatch(name):
                raise UsageError(f"no operation is called {name!r}; this program has {', '.join(self.operations)}")
            if name in ACCESSES or _METHOD.fullmatch(name):
                refuse_unknown(node for node in self._nodes("unknown") if node.detail.resources)
        return self._select(
            lambda node: node.op in operations or (node.op in ACCESSES and node.detail.operation in operations)
        )

    def listing(self) -> str:
        """The operations as text, with the program's own names. `v12` is the value of node 12, and `B3` a block."""
        shown = None if self._program is self else self._numbers
        return "\n".join(text.statements(self._program.graph, self._program.names, shown))

    def _repr_html_(self) -> str:
        lines = self.listing().splitlines()
        if (more := len(lines) - MAX_SHOWN_LINES) > 0:
            lines[MAX_SHOWN_LINES:] = [f"... {more} more lines: print(x.listing()) gives them all"]
        body = html.escape("\n".join(lines))
        style = "max-height:32em;overflow:auto;white-space:pre;line-height:1.35"
        return f'<div><b>{html.escape(repr(self)[1:-1])}</b><pre style="{style}">{body}</pre></div>'

    def _nodes(self, op: str | None = None) -> list[Node]:
        nodes = self._program.graph.nodes
        return [nodes[n] for n in self._numbers if op is None or nodes[n].op == op]

    def _select(self, test: Callable[[Node], bool]) -> Part:
        nodes = self._program.graph.nodes
        return self._part(n for n in self._numbers if test(nodes[n]))

    def _part(self, numbers: Iterable[int]) -> Part:
        return Part(self._program, tuple(dict.fromkeys(numbers)))


class Guard(NamedTuple):
    """A condition, and whether it must be met or not met."""

    condition: Part
    met: bool


class Part(Questions):
    """Some operations of a program. A loop gives them one by one; `&`, `|` and `-` work as on sets; none is false."""

    def __init__(self, program: Program, numbers: tuple[int, ...]) -> None:
        self._program, self._numbers = program, numbers

    def __repr__(self) -> str:
        return f"<{len(self)} operation{'s' * (len(self) != 1)} of {self._program.name or 'a program'}>"

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Part]:
        return (self._part([n]) for n in self._numbers)

    def __and__(self, other: Part) -> Part:
        return self - (self - other)

    def __or__(self, other: Part) -> Part:
        return self._part(self._numbers + self._own(other))

    def __sub__(self, other: Part) -> Part:
        dropped = set(self._own(other))
        return self._part(n for n in self._numbers if n not in dropped)

    @property
    def formulas(self) -> list[str]:
        """Each operation written out, back to inputs, constants, reads and phis. For people to read."""
        return [self._program.writer.text(n) for n in self._numbers]

    @property
    def numbers(self) -> list[float | None]:
        """For each operation its value if that is a literal, else None. An output counts as what it writes."""
        graph = self._program.graph
        return [None if (bits := graph.literal(n)) is None else text.number(bits, "b") for n in self._values()]

    def operand(self, *names: str) -> Part:
        """What the operations take.

        Parameters
        ----------
        *names
            Of a texture or buffer: "coordinate", "value", or one of `form.Access`, such as "level", "w" or "index".
            Of a constant: "index", the computed part of its row. With no name, every operand.
        """
        if wrong := [name for name in names if not _OPERAND.fullmatch(name)]:
            raise UsageError(f"no operand is called {wrong[0]!r}: try coordinate, level, value or index")
        found: list[int] = []
        for node in self._nodes():
            if not names or (node.op == "constant" and "index" in names):
                found += node.args
            elif node.op in ACCESSES:
                groups = {"coordinate": COORDINATES.get(node.detail.resource.kind, ("index", "offset"))}
                groups["value"] = ("value", *STORED)
                operands = node.operands()
                found += [operands[one] for name in names for one in groups.get(name, [name]) if one in operands]
        return self._part(found)

    def sources(self, *, conditions: bool = True) -> Part:
        """These operations, and all that they may depend on.

        Parameters
        ----------
        conditions
            Whether to follow the conditions that choose a value or let an effect happen. If not, only values.
        """
        return self._part(self._program.graph.sources(self._numbers, conditions=conditions))

    def uses(self, *, conditions: bool = True) -> Part:
        """These operations, and all that may depend on them. `conditions` is as for `sources`."""
        return self._part(self._program.graph.uses(self._numbers, conditions=conditions))

    def users(self) -> Part:
        """The operations that take these as operands."""
        graph = self._program.graph
        taken = [m for n in self._numbers for m in (graph.users[n] if graph.nodes[n].op in SEVERAL else [n])]
        found = self._part(sorted(user for n in taken for user in graph.users[n]))
        refuse_unknown(found._nodes())
        return found

    def lanes(self, swizzle: str) -> Part:
        """Some of the results of samples or loads, such as "a" or "xy"."""
        graph, wanted = self._program.graph, wanted_ports(f".{swizzle}")
        taken = [user for n in self._numbers if graph.nodes[n].op in SEVERAL for user in graph.users[n]]
        return self._part(n for n in taken if wanted(Port("", 0, graph.nodes[n].detail)))

    def conditions(self) -> Part:
        """The conditions of the branches and loops that decide whether, and how often, any of these runs."""
        return self._part(self._program.graph.deciders({node.block for node in self._nodes()}))

    def guards(self) -> list[Guard]:
        """The branches that must have gone one way for any of these to run, the outermost first."""
        each = [self._program.graph.guards(block) for block in {node.block for node in self._nodes()}]
        common = [guard for guard in each[0] if all(guard in others for others in each)] if each else []
        return [Guard(self._part([condition]), met) for condition, met in common]

    def factors(self) -> Part:
        """What is multiplied to give each value or output. A value that is no product is its own factor."""
        nodes, found, stack, seen = self._program.graph.nodes, [], self._values(), set()
        while stack:
            if (n := stack.pop()) not in seen:
                seen.add(n)
                stack += nodes[n].args if nodes[n].op == "mul" else ()
                found += [] if nodes[n].op == "mul" else [n]
        refuse_unknown(nodes[nodes[n].args[0]] for n in found if nodes[n].op == "lane")
        return self._part(sorted(found))

    def blended(self) -> Part:
        """Lane by lane, the first value through which all uses of these samples pass: their blend, or the one sample.

        Raises `Undecidable` if anything but sums and products lies on the way.
        """
        graph, found = self._program.graph, []
        for letter in "xyzw":
            front = sorted(self.lanes(letter)._numbers)
            seen = set(front)
            while len(front) > 1:
                for user in set(graph.users[heapq.heappop(front)]) - seen:
                    if graph.nodes[user].op not in _BLENDING:
                        raise Undecidable(f"the samples are not blended into one value: v{user} takes them apart")
                    seen.add(user)
                    heapq.heappush(front, user)
            found += front
        return self._part(found)

    def leaves(self) -> Part:
        """What the values are computed from by arithmetic alone: inputs, constants, the lanes of reads, and phis."""
        return self._part(probing.formula(self._program.graph.form, self._values())[0])

    def evaluate(self, given: Mapping[Part, ArrayLike] | None = None, *, cases: int = 256) -> np.ndarray:
        """Each operation's value in some cases, from its `leaves` and with no regard to the branches around it.

        Parameters
        ----------
        given
            For a part, the value of all its operations: one number, or one for each case. Python's and numpy's
            integers are integers. Any other leaf is seeded between 0.1 and 0.9, the same in every call.
        cases
            How many there are.

        Returns
        -------
        numpy.ndarray
            (cases, operations) of float32. For integers, take its `.view("i4")`.
        """
        return probing.evaluate(self._program.graph.form, self._values(), self._given(given), cases)

    def probe(self, given: Mapping[Part, ArrayLike] | None = None, **options: Any) -> probing.Probe:
        """Run the whole program, and keep the last `values` of these operations, and whether each was `reached`.

        Parameters
        ----------
        given
            For a part, a value that replaces that of all its operations: one number, or one for each invocation.
        **options
            As for `Program.run`.
        """
        program = self._program
        return probing.probe(program.graph.form, program.reflection, self._numbers, self._given(given), **options)

    def _given(self, given: Mapping[Part, ArrayLike] | None) -> dict[int, np.ndarray]:
        return {n: np.asarray(values) for part, values in (given or {}).items() for n in self._own(part)}

    def same_as(self, other: Part) -> bool:
        """Whether both compute the same values in the same way, one for one. They may be of two programs.

        False does not prove that the values differ: `a * (b * c)` is not the same as `(a * b) * c`.
        """
        first, second = Colouring(self._program.graph), Colouring(other._program.graph)
        self.sources(), other.sources()
        colour_alike(first, second)
        return bool(self) and self._colours(first) == other._colours(second)

    def _colours(self, colouring: Colouring) -> list[tuple[int, int | None]]:
        """An output is its value, and the branches under which it is written."""
        nodes = self._program.graph.nodes
        blocks = [nodes[n].block if nodes[n].op == "output" else 0 for n in self._numbers]
        return [(colouring.nodes[n], colouring.blocks[b]) for n, b in zip(self._values(), blocks, strict=True)]

    def _values(self) -> list[int]:
        nodes = self._program.graph.nodes
        return [nodes[n].args[0] if nodes[n].op == "output" else n for n in self._numbers]

    def _own(self, other: Part) -> tuple[int, ...]:
        if other._program.bytecode != self._program.bytecode:
            raise UsageError("these parts are of two programs: to compare them, use same_as")
        return other._numbers


def _port_names(ports: Iterable[Port]) -> list[str]:
    return [port_name(port) for port in sorted(set(ports))]
