"""Lowers a DXBC program of shader model 4 or 5 to the scalar form."""

from workbench.programs.dxbc_declarations import Declarations, is_resource, is_result
from workbench.programs.dxbc_decoding import Instruction, read_code
from workbench.programs.dxbc_flow import Flow, Scope, case_value, steps
from workbench.programs.dxbc_opcodes import OPERANDS
from workbench.programs.dxbc_registers import Registers
from workbench.programs.dxbc_resources import Use
from workbench.programs.form import Builder, Form, Unknown

# The operation that gives each destination, where it is not the instruction's own name.
_RENAMED = {
    "deriv_rtx": ["ddx"],
    "deriv_rty": ["ddy"],
    "deriv_rtx_coarse": ["ddx"],
    "deriv_rty_coarse": ["ddy"],
    "deriv_rtx_fine": ["ddx_fine"],
    "deriv_rty_fine": ["ddy_fine"],
    "exp": ["exp2"],
    "log": ["log2"],
    "frc": ["frac"],
    "rsq": ["rsqrt"],
    "round_ne": ["round"],
    "round_ni": ["floor"],
    "round_pi": ["ceil"],
    "round_z": ["trunc"],
    "movc": ["select"],
    "ishl": ["shl"],
    "bfrev": ["reversebits"],
    "firstbit_hi": ["firstbit_high"],
    "firstbit_lo": ["firstbit_low"],
    "firstbit_shi": ["firstbit_signed"],
    "sincos": ["sin", "cos"],
    "imul": ["imul_high", "imul"],
    "umul": ["umul_high", "imul"],
    "udiv": ["udiv", "urem"],
    "uaddc": ["iadd", "carry"],
    "usubb": ["isub", "borrow"],
    "swapc": ["swapped", "select"],
}
_WITHOUT_EFFECT = ("nop", "customdata", "hs_decls", "debug_break")


def lower(data: bytes) -> Form:
    """The scalar form of a DXBC container. Instructions that no path reaches are left out."""
    return _Lowering(data).form()


class _Lowering:
    def __init__(self, data: bytes) -> None:
        self.code, self.build = read_code(data), Builder()
        self.declared, self.flow = Declarations(self.code.model), Flow(self.build)
        self.registers = Registers(data, self.code.stage, self.declared, self.flow)

    def form(self) -> Form:
        for origin, instruction, scope in steps(self.code.instructions()):
            self.build.origin = origin
            if instruction.name.startswith("dcl_"):
                self.declared.add(instruction)
            elif scope:
                self._control(instruction, scope)
            elif self.flow.reached and instruction.name not in _WITHOUT_EFFECT:
                self._instruction(instruction)
        if self.flow.reached:
            self.registers.set_outputs()
        return self.build.finish(self.code.stage, self.declared.threads)

    def _control(self, instruction: Instruction, scope: Scope) -> None:
        flow, name = self.flow, instruction.name
        if name == "loop":
            flow.enter_loop(scope)
        elif name == "endloop":
            flow.end_loop(scope)
        elif name.startswith("end"):
            flow.join(scope.leaving + scope.waiting.pop(None, []))
        elif name in ("else", "default", "case"):
            scope.leaving += flow.leave() if name == "else" else []
            flow.join(scope.waiting.pop(case_value(instruction) if name == "case" else None, []))
        elif flow.reached and name != "call":
            self._jump(instruction, scope)

    def _jump(self, instruction: Instruction, scope: Scope) -> None:
        flow, build, name, when_met = self.flow, self.build, instruction.name, bool(instruction.bits(18))
        tested = [source[0] for source in self._sources(instruction)]
        if name == "if":
            scope.waiting[None] = flow.fork(tested[0], not when_met)
        elif name == "switch":
            for case in dict.fromkeys(scope.cases):
                scope.waiting[case] = flow.fork(build.add("ieq", tested[0], build.literal(case)), True)
            scope.waiting[None] = flow.leave()
        else:
            edges = scope.repeating if name.startswith("continue") else scope.leaving
            edges += flow.fork(tested[0], when_met) if tested else flow.leave()

    def _sources(self, instruction: Instruction) -> list[dict[int, int]]:
        """The values of each source, by lane."""
        roles = OPERANDS.get(instruction.name) or "b" * len(instruction.operands)
        read = zip(instruction.operands, self.declared.lanes_read(instruction), roles, strict=True)
        return [self.registers.read(operand, lanes, role[0]) for operand, lanes, role in read if role.islower()]

    def _instruction(self, instruction: Instruction) -> None:
        build, name, sources = self.build, instruction.name, self._sources(instruction)
        if name not in OPERANDS or any(operand.register == "rasterizer" for operand in instruction.operands):
            return self._unknown(instruction, sources)
        roles = OPERANDS[name]
        destinations = instruction.operands[: roles.count("D")]
        masks = [() if operand.register == "null" else operand.lanes for operand in destinations]
        results: list[dict[int, int]] = []
        if name == "discard":
            tested = sources[0][0]
            build.add("discard", tested if instruction.bits(18) else build.add("ieq", tested, build.literal(0)))
        elif name == "sync":
            if instruction.bits(11):  # without it, only memory is ordered
                build.add("barrier")
        elif "R" in roles or "U" in roles:
            results = [Use(instruction, sources, self.registers).results(masks[0] if masks else ())]
        elif name in ("dp2", "dp3", "dp4"):
            results = [dict.fromkeys(masks[0], build.add("dot", *sources[0].values(), *sources[1].values()))]
        else:
            results = [
                {lane: self._scalar(op, [source[lane] for source in sources]) for lane in mask}
                for op, mask in zip(_RENAMED.get(name, [name]), masks, strict=True)
            ]
        for destination, values in zip(destinations, results, strict=False):
            if instruction.bits(13):
                values = {lane: build.add("saturate", value) for lane, value in values.items()}
            self.registers.write(destination, values)
        return None

    def _scalar(self, op: str, args: list[int]) -> int:
        add, literal = self.build.add, self.build.literal
        match op, args:
            case "mov", [a]:
                return a
            case "ineg", [a]:
                return add("isub", literal(0), a)
            case "imad" | "umad", [a, b, c]:
                return add("iadd", add("imul", a, b), c)
            case "carry", [a, b]:
                return add("and", add("ult", add("iadd", a, b), a), literal(1))
            case "borrow", [a, b]:
                return add("and", add("ult", a, b), literal(1))
            case "swapped", [condition, a, b]:
                return add("select", condition, b, a)
        return add(op, *args)

    def _unknown(self, instruction: Instruction, sources: list[dict[int, int]]) -> None:
        if instruction.name.startswith("emit"):
            self.registers.set_outputs()
        resources = tuple(map(self.declared.resource, filter(is_resource, instruction.operands)))
        args = dict.fromkeys(value for source in sources for value in source.values())
        node = self.build.add("unknown", *args, detail=Unknown(instruction.name, resources))
        for place, operand in enumerate(filter(is_result, instruction.operands)):
            values = {lane: self.build.add("lane", node, detail=4 * place + lane) for lane in operand.lanes}
            self.registers.write(operand, values)
