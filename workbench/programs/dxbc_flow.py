"""Turns DXBC's registers and nested control flow into values, blocks and phis."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.errors import FormatError
from workbench.programs.dxbc_declarations import MAX_PORTS, index, is_result
from workbench.programs.dxbc_decoding import Instruction
from workbench.programs.form import Builder

MAX_NESTING = 64  # Direct3D's own limit
MAX_STEPS = 1 << 17  # instructions, with each subroutine written out at each call
MAX_CARRIED = 1 << 23  # register lanes carried along all the edges together

Variable = tuple[str, int, int]  # register, number, lane
_ENDS = {"endif": "if", "endloop": "loop", "endswitch": "switch", "endcall": "call"}
_PHASES = ("hs_control_point_phase", "hs_fork_phase", "hs_join_phase")


class Edge(NamedTuple):
    """A block that still lacks its successor, and what the registers hold at its end."""

    block: int
    values: dict[Variable, int]


@dataclass
class Scope:
    """An if, loop, switch or call. The first three fields are found before lowering."""

    kind: str
    written: set[Variable] = field(default_factory=set)
    cases: list[int] = field(default_factory=list)
    leaving: list[Edge] = field(default_factory=list)  # to its end
    waiting: dict[int | None, list[Edge]] = field(default_factory=dict)  # for a case; under None for else or default
    repeating: list[Edge] = field(default_factory=list)  # to a loop's top
    phis: dict[Variable, int] = field(default_factory=dict)
    top: int = 0


class Step(NamedTuple):
    origin: int
    instruction: Instruction
    scope: Scope | None  # the one that it opens, closes, divides or leaves


def steps(instructions: list[Instruction]) -> list[Step]:
    """The instructions with subroutines written out, each tied to its scope. The program itself is one call."""
    found: list[Step] = []
    open_scopes: list[Scope] = []

    def innermost(*kinds: str, outer: bool = False) -> Scope:
        for scope in reversed(open_scopes):
            if scope.kind in kinds:
                return scope
            if not outer or scope.kind == "call":
                break
        raise FormatError(f"expected {name} to lie in its {' or '.join(kinds)}, at instruction {origin}")

    for origin, instruction in _written_out(instructions):
        name, scope = instruction.name, None
        if name in _ENDS.values():
            open_scopes.append(scope := Scope(name))
        elif name in _ENDS:
            scope = innermost(_ENDS[name])
            open_scopes.pop()
            if open_scopes:
                open_scopes[-1].written |= scope.written
        elif name in ("else", "case", "default"):
            scope = innermost("if" if name == "else" else "switch")
            scope.cases += [case_value(instruction)] if name == "case" else []
        elif name in ("break", "breakc"):
            scope = innermost("loop", "switch", outer=True)
        elif name in ("continue", "continuec", "ret", "retc"):
            scope = innermost("call" if name.startswith("ret") else "loop", outer=True)
        elif not name.startswith("dcl_"):
            open_scopes[-1].written.update(_written(instruction))
        found.append(Step(origin, instruction, scope))
        if len(found) > MAX_STEPS or len(open_scopes) > MAX_NESTING + 1:
            raise FormatError(f"expected at most {MAX_STEPS} instructions, nested at most {MAX_NESTING} deep")
    return found


def case_value(instruction: Instruction) -> int:
    if not instruction.operands[0].values:
        raise FormatError("expected a literal after case")
    return instruction.operands[0].values[0]


def _written(instruction: Instruction) -> Iterator[Variable]:
    for operand in filter(is_result, instruction.operands):
        numbers = [operand.indices[0].offset if operand.indices else 0]
        if operand.register == "o" and operand.indices and operand.indices[0].register:
            numbers = list(range(MAX_PORTS))
        if operand.register not in ("x", "null"):
            yield from ((operand.register, number, lane) for number in numbers for lane in operand.lanes)


def _written_out(instructions: list[Instruction]) -> Iterator[tuple[int, Instruction]]:
    """A hull program's phases run one after the other, each as a call."""
    phases: list[list[int]] = [[]]
    subroutines: dict[int, list[int]] = {}
    current = phases[0]
    for origin, instruction in enumerate(instructions):
        if instruction.name == "label":
            current = subroutines[index(instruction.operands[0], 0)] = []
            continue
        if instruction.name in _PHASES:
            phases.append(current := [])
        current.append(origin)

    def call(body: list[int], at: int) -> Iterator[tuple[int, Instruction]]:
        yield at, Instruction("call", 0)
        for origin in body:
            instruction = instructions[origin]
            if instruction.name not in ("call", "callc"):
                yield origin, instruction
                continue
            if (label := index(instruction.operands[-1], 0)) not in subroutines:
                raise FormatError(f"expected a label {label} for the call at instruction {origin}")
            if instruction.name == "callc":
                yield origin, instruction._replace(name="if", operands=instruction.operands[:1])
            yield from call(subroutines[label], origin)
            if instruction.name == "callc":
                yield origin, Instruction("endif", 0)
        yield body[-1] if body else at, Instruction("endcall", 0)

    for phase in phases:
        yield from call(phase, 0)


class Flow:
    """The registers' present values. After a jump nothing is `reached` until an edge is joined."""

    def __init__(self, build: Builder) -> None:
        self.build = build
        self.values: dict[Variable, int] = {}
        self.reached = True
        self._carried = 0

    def get(self, variable: Variable) -> int:
        return self._held(self.values, variable)

    def leave(self) -> list[Edge]:
        """Ends the present block, if it is reached."""
        edges, self.reached = [self._edge(self.build.block)] if self.reached else [], False
        return edges

    def fork(self, condition: int, when_met: bool) -> list[Edge]:
        """The edge that is taken when the condition is as stated. Otherwise the program goes on."""
        taken, other = self.build.new_block(), self.build.new_block()
        self.build.end_block(*((taken, other) if when_met else (other, taken)), condition=condition)
        self.build.block = other
        return [self._edge(taken)]

    def join(self, edges: Iterable[Edge]) -> None:
        """Goes on where these edges meet the present block."""
        edges = [*self.leave(), *edges]
        self.reached = bool(edges)
        if len(edges) == 1:
            self.build.block, self.values = edges[0]
        elif edges:
            self.build.block, self.values = self.build.new_block(), {}
            variables = dict.fromkeys(variable for edge in edges for variable in edge.values)
            self._carry(len(variables) * len(edges))
            for variable in variables:
                incoming = {edge.block: self._held(edge.values, variable) for edge in edges}
                first, *others = dict.fromkeys(incoming.values())
                self.values[variable] = self.build.add("phi") if others else first
                if others:
                    self.build.set_phi(self.values[variable], incoming)
            self._lead(edges, self.build.block)

    def enter_loop(self, loop: Scope) -> None:
        loop.repeating = self.leave()
        if loop.repeating:
            self.reached = True
            self.build.block = loop.top = self.build.new_block()
            loop.phis = {variable: self.build.add("phi") for variable in sorted(loop.written)}
            self.values |= loop.phis

    def end_loop(self, loop: Scope) -> None:
        edges = loop.repeating + self.leave()
        for variable, phi in loop.phis.items():
            self.build.set_phi(phi, {edge.block: self._held(edge.values, variable) for edge in edges})
        self._lead(edges, loop.top)
        self.join(loop.leaving)

    def _lead(self, edges: list[Edge], block: int) -> None:
        for edge in edges:
            self.build.blocks[edge.block].successors = (block,)

    def _held(self, values: dict[Variable, int], variable: Variable) -> int:
        return values[variable] if variable in values else self.build.literal(0)

    def _edge(self, block: int) -> Edge:
        self._carry(len(self.values))
        return Edge(block, dict(self.values))

    def _carry(self, count: int) -> None:
        self._carried += count
        if self._carried > MAX_CARRIED:
            raise FormatError(f"expected the program's branches to carry at most {MAX_CARRIED} register lanes")
