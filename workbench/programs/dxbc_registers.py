"""Reads and writes one lane of a DXBC operand, as nodes of the scalar form."""

from workbench.errors import FormatError
from workbench.formats import dxbc
from workbench.programs.dxbc_declarations import Declarations, index
from workbench.programs.dxbc_decoding import Index, Operand
from workbench.programs.dxbc_flow import Flow
from workbench.programs.dxbc_opcodes import SYSTEM_INPUTS, SYSTEM_OUTPUTS
from workbench.programs.form import Builder, Constant, Port, Unknown


class Registers:
    def __init__(self, data: bytes, stage: str, declared: Declarations, flow: Flow) -> None:
        self.declared, self.flow = declared, flow
        self.build: Builder = flow.build
        self.inputs, self.outputs = map(_ports, dxbc.signatures(data))
        if stage == "hull":  # its phases use the same registers for different things
            self.outputs = {}

    def read(self, operand: Operand, lanes: tuple[int, ...], kind: str) -> dict[int, int]:
        """The values that an instruction gets in `lanes`, after the swizzle and the modifiers."""
        build, values = self.build, {}
        for lane in dict.fromkeys(map(operand.source_lane, lanes)):
            value = self._lane(operand, lane)
            if operand.absolute:
                value = build.add("abs", value)
            if operand.negated:
                value = build.add("isub", build.literal(0), value) if kind in "iu" else build.add("neg", value)
            values[lane] = value
        return {lane: values[operand.source_lane(lane)] for lane in lanes}

    def write(self, operand: Operand, values: dict[int, int]) -> None:
        build, register = self.build, operand.register
        if register == "x":
            row = self.position(operand, 1)  # before any lane is written, since it may be one of them
            for lane, value in values.items():
                build.add("write", self.scaled(row, 4, lane), value, detail=self.declared.resource(operand))
        elif register == "o" and operand.indices and operand.indices[0].register:
            for number, is_meant in self._choices(operand):
                for lane, value in values.items():
                    variable = register, number, lane
                    self.flow.values[variable] = build.add("select", is_meant, value, self.flow.get(variable))
        elif register in ("r", "o") or register in SYSTEM_OUTPUTS:
            number = 0 if register in SYSTEM_OUTPUTS else index(operand, 0)
            self.flow.values.update({(register, number, lane): value for lane, value in values.items()})
        elif register != "null":
            raise FormatError(f"expected a register that can be written, found {register}")

    def set_outputs(self) -> None:
        for (register, number, lane), value in sorted(self.flow.values.items()):
            if register in SYSTEM_OUTPUTS:
                semantic, kind = SYSTEM_OUTPUTS[register]
                self.build.add("output", value, detail=Port(semantic, 0, 0, kind))
            elif register == "o" and ((number, lane) in self.outputs or not self.outputs):
                self.build.add("output", value, detail=self.outputs.get((number, lane), Port("O", number, lane)))

    def position(self, operand: Operand, which: int) -> int:
        """The value of one of an operand's indices."""
        offset, computed = index(operand, which), self.computed(operand.indices[which])
        return self.build.literal(offset) if computed is None else self.scaled(computed, 1, offset)

    def computed(self, found: Index) -> int | None:
        return None if found.register is None else self.read(found.register, (0,), "i")[0]

    def scaled(self, value: int, factor: int, offset: int) -> int:
        """`value * factor + offset`, with no more nodes than it takes."""
        build, node = self.build, self.build.nodes[value]
        if node.op == "literal":
            return build.literal(node.detail * factor + offset)
        value = value if factor == 1 else build.add("imul", value, build.literal(factor))
        return build.add("iadd", value, build.literal(offset)) if offset else value

    def _lane(self, operand: Operand, lane: int) -> int:
        build, register = self.build, operand.register
        if register == "r":
            return self.flow.get((register, index(operand, 0), lane))
        if register in ("l", "d"):
            return build.literal(operand.values[lane % len(operand.values)])
        if register == "cb":
            buffer, row = self.declared.constant_buffer(operand), operand.indices[-1]
            computed = [] if (value := self.computed(row)) is None else [value]
            return build.add("constant", *computed, detail=Constant(buffer, row.offset, lane))
        if register in ("x", "icb"):
            word = self.scaled(self.position(operand, -1), 4, lane)
            return build.add("read", word, detail=self.declared.resource(operand))
        if register in SYSTEM_INPUTS:
            return build.add("input", detail=Port(SYSTEM_INPUTS[register], 0, lane, "uint"))
        if register == "v" and len(operand.indices) == 1:
            if not operand.indices[0].register:
                return self._input(index(operand, 0), lane)
            value = build.literal(0)
            for number, is_meant in self._choices(operand):
                if (number, lane) in self.inputs:
                    value = build.add("select", is_meant, self._input(number, lane), value)
            return value
        indices = [self.position(operand, which) for which in range(len(operand.indices))]
        return build.add("lane", build.add("unknown", *indices, detail=Unknown(register)), detail=lane)

    def _input(self, number: int, lane: int) -> int:
        return self.build.add("input", detail=self.inputs.get((number, lane), Port("V", number, lane)))

    def _choices(self, operand: Operand) -> list[tuple[int, int]]:
        """Each register that a computed index may mean, with the condition that it does."""
        position, build = self.position(operand, 0), self.build
        numbers = sorted(n for register, n in self.declared.indexed if register == operand.register)
        if not numbers:
            raise FormatError(f"expected a declared range for the computed index of a register {operand.register}")
        return [(n, build.add("ieq", position, build.literal(n))) for n in numbers]


def _ports(signature: list[dxbc.Element]) -> dict[tuple[int | None, int], Port]:
    """What each (register, lane) holds."""
    return {
        (element.register, lane): Port(element.semantic.upper(), element.number, place, element.type.rstrip("1236"))
        for element in signature
        for place, lane in enumerate(element.lanes)
    }
