"""What a DXBC program declares, and from that, which lanes of its operands an instruction reads."""

from workbench.errors import FormatError, UnsupportedFormat
from workbench.programs.dxbc_decoding import XYZW, Instruction, Operand
from workbench.programs.dxbc_opcodes import DIMENSIONS, OPERANDS, SYSTEM_OUTPUTS
from workbench.programs.form import COORDINATES, Resource

MAX_WORDS = 1 << 14  # of one local, shared or table memory: Direct3D's own limit of 4,096 rows
MAX_PORTS = 32  # input or output registers
ROLES = {"cb": "cb", "t": "srv", "u": "uav", "s": "sampler"}
_ADDRESSES = COORDINATES | {"raw": ("offset",), "structured": ("index", "offset")}


class Declarations:
    def __init__(self, model: tuple[int, int]) -> None:
        self.has_ranges = model >= (5, 1)  # then a register's first index names a range, and its second the slot
        self.resources: dict[tuple[str, int], Resource] = {}
        self.indexed: set[tuple[str, int]] = set()  # inputs and outputs that may be indexed
        self.threads: tuple[int, int, int] | None = None

    def add(self, declared: Instruction) -> None:
        name, numbers = declared.name, (*declared.numbers, 0, 0, 0)
        if name == "dcl_thread_group":
            self.threads = numbers[0], numbers[1], numbers[2]
        elif name == "dcl_immediateConstantBuffer":
            self._memory("icb", Resource("table", 0, words=len(declared.numbers), values=declared.numbers))
        elif name == "dcl_indexableTemp":
            self._memory("x", Resource("local", numbers[0], words=4 * numbers[1]))
        elif name == "dcl_indexrange":
            register, first = declared.operands[0].register, index(declared.operands[0], -1)
            self.indexed |= {(register, n) for n in range(first, min(first + numbers[0], MAX_PORTS))}
        elif name.startswith("dcl_tgsm"):
            kind, slot = name.removeprefix("dcl_tgsm_"), index(declared.operands[0], 0)
            stride, size = (0, numbers[0]) if kind == "raw" else (numbers[0], numbers[0] * numbers[1])
            self._memory("g", Resource("shared", slot, kind=kind, stride=stride, words=size // 4))
        elif declared.operands and (operand := declared.operands[0]).register in ROLES:
            slot, space = (index(operand, 1), numbers[-4]) if self.has_ranges else (index(operand, 0), 0)
            resource = Resource(ROLES[operand.register], slot, space)
            self.resources[operand.register, index(operand, 0)] = _typed(resource, declared, numbers[0])

    def resource(self, operand: Operand) -> Resource:
        """What an operand names. Where its slot is computed, this is the slot to which the index is added."""
        key = operand.register, 0 if operand.register == "icb" else index(operand, 0)
        if key not in self.resources:
            raise FormatError(f"expected a declaration of {key[0]}{key[1]} before its use")
        if self.has_ranges and operand.register in ROLES:
            return self.resources[key]._replace(slot=index(operand, 1))
        return self.resources[key]

    def constant_buffer(self, operand: Operand) -> Resource:
        if len(operand.indices) != 2 + self.has_ranges:
            raise FormatError(f"expected {2 + self.has_ranges} indices of a constant, found {len(operand.indices)}")
        if operand.indices[-2].register:
            raise UnsupportedFormat("the program computes which constant buffer it reads")
        return self.resource(operand)

    def lanes_read(self, instruction: Instruction) -> list[tuple[int, ...]]:
        """For each operand, the lanes that the instruction takes, before the swizzle. None of a resource or result."""
        if instruction.name not in OPERANDS:
            return [() if is_result(found) or is_resource(found) else XYZW for found in instruction.operands]
        roles = list(zip(OPERANDS[instruction.name], instruction.operands, strict=True))
        masks = [found.lanes for role, found in roles if role in "DU" and found.register != "null"]
        written = tuple(sorted({lane for mask in masks for lane in mask}))
        lanes: list[tuple[int, ...]] = []
        for role, _ in roles:
            if role.isupper():
                lanes.append(())
            elif role[1:] in ("c", "g"):
                resource = self.resource(next(found for role, found in roles if role in "RU"))
                lanes.append(tuple(address(instruction.name, resource, gradient=role[1] == "g")))
            else:
                lanes.append(XYZW[: int(role[1])] if role[1:] else written)
        return lanes

    def _memory(self, register: str, memory: Resource) -> None:
        if memory.words > MAX_WORDS:
            raise FormatError(f"expected at most {MAX_WORDS} words of {memory.role} memory, found {memory.words}")
        self.resources[register, memory.slot] = memory


def address(name: str, resource: Resource, *, gradient: bool = False) -> dict[int, str]:
    """The name of each lane of the operand with which the instruction `name` finds its place in a resource."""
    if resource.kind not in _ADDRESSES:
        raise FormatError(f"expected a texture or buffer as the resource of {name}, found a {resource.role}")
    lanes = {lane: axis for lane, axis in enumerate(_ADDRESSES[resource.kind]) if not (gradient and axis == "layer")}
    return lanes | {3: "level"} if name == "ld" and resource.kind != "buffer" else lanes


def index(operand: Operand, which: int) -> int:
    """The fixed part of one of an operand's indices."""
    if len(operand.indices) <= max(which, 0):
        raise FormatError(f"expected more than {len(operand.indices)} indices of a register {operand.register}")
    return operand.indices[which].offset


def is_result(operand: Operand) -> bool:
    """Whether an operand is written, judged without its opcode: of a register, only a destination has a mask."""
    is_masked = operand.selection == "mask" and operand.register in ("r", "o", "x")
    return is_masked or operand.register == "null" or operand.register in SYSTEM_OUTPUTS


def is_resource(operand: Operand) -> bool:
    return operand.register in ("t", "u", "s", "g")


def _typed(resource: Resource, declared: Instruction, first_number: int) -> Resource:
    if declared.name.endswith("_raw"):
        return resource._replace(kind="raw")
    if declared.name.endswith("_structured"):
        return resource._replace(kind="structured", stride=first_number)
    if resource.role not in ("srv", "uav"):
        return resource
    if (dimension := declared.bits(11, 5)) not in DIMENSIONS:
        raise FormatError(f"expected a dimension from 1 to 12 in {declared.name}, found {dimension}")
    return resource._replace(kind=DIMENSIONS[dimension][0], type={3: "int", 4: "uint"}.get(first_number & 15, "float"))
