"""One shader program, DXBC or DXIL."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.errors import FormatError, naming
from workbench.formats import dxbc
from workbench.formats.reflection import Record
from workbench.programs import dxbc_lowering, dxbc_reads, dxil_lowering, executor, node_tables, text
from workbench.programs.dependence import Graph, load_of, resources
from workbench.programs.equivalence import Colouring, colour_alike
from workbench.programs.form import Form
from workbench.programs.names import Load, Names, port_name, register
from workbench.programs.parts import Part, Questions
from workbench.programs.tidying import tidied

if TYPE_CHECKING:
    import pandas as pd

MAX_PROGRAM_BYTES = 1 << 26


class Program(Questions):
    """Open one with `workbench.open_program`, `game.program` or `frame.program`. It is decoded when first asked."""

    def __init__(self, bytecode: bytes, name: str = "") -> None:
        self.name = name
        with self._naming():
            if len(bytecode) > MAX_PROGRAM_BYTES:
                raise FormatError(f"expected a program of at most {MAX_PROGRAM_BYTES} bytes")
            parts = dxbc.parts(bytecode)
            if parts.keys().isdisjoint(("DXIL", "SHEX", "SHDR")):
                raise FormatError(f"expected instructions (SHDR, SHEX or DXIL), found only the parts {list(parts)}")
        self.bytecode = bytecode
        self.kind = "DXIL" if "DXIL" in parts else "DXBC"

    def __repr__(self) -> str:
        return f"<{self.name or 'program'}: {self.kind}, {len(self.bytecode):,} bytes>"

    @cached_property
    def form(self) -> Form:
        """The instructions in the scalar form that `workbench.programs.form` describes."""
        with self._naming():
            return (dxil_lowering if self.kind == "DXIL" else dxbc_lowering).lower(self.bytecode)

    @cached_property
    def reflection(self) -> Record | None:
        """The declared constant blocks and resources; None if they were stripped."""
        with self._naming():
            return dxbc.reflect(self.bytecode)

    @property
    def stage(self) -> str:
        """One of "vertex", "pixel", "compute", "geometry", "hull" and "domain"."""
        return self.form.stage

    @property
    def threads(self) -> tuple[int, int, int] | None:
        """The size of a compute program's group."""
        return self.form.threads

    @property
    def constant_reads(self) -> pd.DataFrame:
        """One row for each lane that an instruction takes from a constant buffer: `slot`, `row`, `lane` and `name`.

        `lane` is 0 for x. `row` is missing where the index is computed. `name` is "" where the names were stripped.
        A program compiled without optimisation may take a lane and then drop it; `reads` tells those apart.
        """
        unknown = self._nodes("unknown") if self.kind == "DXIL" else []
        return node_tables.constant_reads(self._loads, unknown, self.names)

    def declares(self, name: str) -> bool:
        """Whether a constant, block or resource of that name is declared. `Undecidable` if the names were stripped."""
        return self.names.declares(name)

    def constants_named(self, pattern: str) -> list[str]:
        """The full names of the declared constants that have a regular expression in their own name."""
        return self.names.matching(pattern)

    def reads(self, name: str) -> bool:
        """Whether the program reads a constant and goes on to use it.

        Parameters
        ----------
        name
            As for `constant`.
        """
        test = self.names.wanted_constants(name).test
        if self.kind == "DXBC" and all(test(load) is False for load in self._loads):
            return False  # known without the form, which takes far longer
        return super().reads(name)

    run = executor.run

    def compare(self, other: Program, *, replacing: Sequence[str] | tuple[Part, Part] = ()) -> pd.DataFrame:
        """Whether two programs do the same, whatever their temporary registers and the order of commutative operands.

        Parameters
        ----------
        other
            The second program.
        replacing
            Textures whose samples, with the blend of them, count as one symbol in both programs. Or a part of each,
            whose operations count as equal, one for one.

        Returns
        -------
        pandas.DataFrame
            One row for each `effect`: an output's lane, the discards, the writes to a UAV, the size of a group.
            Where it is not the `same`, `first` and `second` show the operations at which the programs part.
        """
        programs, names = (self, other), [name for name in replacing if isinstance(name, str)]
        replaced = [program.access(*names).blended() for program in programs] if names else replacing
        symbols = [part._numbers for part in replaced if isinstance(part, Part)] or [(), ()]
        sides = [_Side(*pair) for pair in zip(programs, symbols, strict=True)]
        first, second = sides
        colour_alike(first.colouring, second.colouring)
        rows: list[tuple[object, ...]] = []
        for effect in first.effects | second.effects:
            same = first.colours(effect) == second.colours(effect)
            parting = ("", "") if same else (first.parting(effect, second), second.parting(effect, first))
            rows.append((effect, same, *parting))
        if self.threads or other.threads or self.stage != other.stage:
            shapes = [f"{program.stage} {program.threads or ''}".strip() for program in programs]
            rows.append(("threads", shapes[0] == shapes[1], *(shapes if shapes[0] != shapes[1] else ["", ""])))
        return node_tables.table(rows, effect=str, same=bool, first=str, second=str)

    @cached_property
    def names(self) -> Names:
        return Names(self.reflection)

    @cached_property
    def graph(self) -> Graph:
        return Graph(tidied(self.form))

    @cached_property
    def writer(self) -> text.Writer:
        return text.formula_writer(self.graph, self.names)

    @property
    def _program(self) -> Program:  # type: ignore[override]
        return self

    @property
    def _numbers(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.graph.live

    @cached_property
    def _loads(self) -> Iterable[Load]:
        if self.kind == "DXBC":
            with self._naming():
                return dxbc_reads.constant_loads(self.bytecode)
        return {load_of(node) for node in self.form.nodes if node.op == "constant"}

    def _naming(self) -> AbstractContextManager[None]:
        return naming(self.name) if self.name else nullcontext()


class _Side:
    """One of two programs that are compared."""

    def __init__(self, program: Program, symbols: tuple[int, ...]) -> None:
        self.program, self.symbols, graph = program, symbols, program.graph
        self.colouring = Colouring(graph, symbols)
        graph.sources(graph.effects, stop=symbols)
        self.effects: dict[str, list[int]] = {}
        for n in graph.effects:
            node = graph.nodes[n]
            labels = [register(found) for found in resources(node) if found.role == "uav"]
            labels += [port_name(node.detail)] if node.op == "output" else ["discard"] * (node.op == "discard")
            for label in labels:
                self.effects.setdefault(label, []).append(n)

    def colours(self, effect: str) -> list[int]:
        found = [self.colouring.nodes[n] for n in self.effects.get(effect, ())]
        return sorted(found) if effect == "discard" else found

    def parting(self, effect: str, other: _Side) -> str:
        """The first operations behind an effect that the other program lacks."""
        graph, shared = self.program.graph, set(other.colouring.nodes.values())
        behind = graph.sources(self.effects.get(effect, ()), stop=self.symbols)
        own = {n for n in behind if self.colouring.nodes[n] not in shared and graph.nodes[n].op != "literal"}
        earliest = [n for n in sorted(own) if own.isdisjoint(graph.nodes[n].args)] or sorted(own)
        return "; ".join(self.program.writer.text(n) for n in earliest[:3])
