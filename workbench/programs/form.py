"""The one scalar form of a program, whether it came as DXBC or as DXIL.

A `Form` is in static single assignment: a list of nodes, each computing one value from other nodes, which it names by
their place in that list, and a list of basic blocks, which say when each node runs. Block 0 is the entry.

Every value is 32 bits with no type; the operation says how it reads them. A comparison gives 0 or `TRUE`, and a
condition is met by anything but 0. So a move or a bit cast is no node at all, LLVM's `i1 true` is `TRUE`, and its
`zext i1` is `and 1`. Minimum precision is computed in 32 bits, which Direct3D allows. What needs other widths is
`unknown`.

The operations are those of `ARITHMETIC`, which have no detail, and these:

| op | args | detail | meaning |
|---|---|---|---|
| literal | | int | These bits. An undefined value is the literal 0 |
| input | | Port | One lane of an input or a system value |
| constant | none, or the index | Constant | One lane of a constant buffer, at `row` plus the index |
| phi | one for each block | the blocks | The arg of the block that control came from. First in its block |
| dot | a0 .. an, b0 .. bn | | The dot product of floats |
| lane | a node of several results | int | One result of an operation of `SEVERAL` |
| sample | named | Access | Filtered texels. `level`, `bias`, `ddx_u` or `compare` among the operands tell the kind |
| gather | named | Access | One `channel` of the four texels that a sample would filter |
| lod | named | Access | The level that a sample would use: clamped, then unclamped |
| load | named | Access | A texel, an element of a typed buffer, or four successive words of another buffer |
| size | named | Access | Integers: width (bytes if raw), height, depth or layers, levels or samples |
| store | named | Access | Writes those operands of `STORED` that are present |
| atomic | named | Access | Changes one word, and gives what it held |
| counter | named | Access | Adds `value`, 1 or -1, to a buffer's counter, and gives the lower of before and after |
| read | the word's number | Resource | One word of local, shared or table memory |
| write | the word's number, the value | Resource | |
| output | the value | Port | Sets one lane of an output. The last to run wins |
| discard | a condition | | Drops the pixel if the condition is met |
| barrier | | | The threads of a group wait for each other |
| unknown | all that it reads | Unknown | Kept and named. It may have any effect on the resources that it names |

A value depends on its args; a phi also on the conditions that choose among its blocks; and a `read`, or a `load` from
a UAV, also on whatever writes that resource. A form may hold nodes that nothing uses.

>>> build = Builder()
>>> red = build.add("input", detail=Port("COLOR", 0, 0))
>>> _ = build.add("output", build.add("mul", red, build.number(2.0)), detail=Port("SV_TARGET", 0, 0))
>>> [node.op for node in build.finish("pixel").nodes]
['input', 'literal', 'mul', 'output']
"""

import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.errors import FormatError

MAX_NODES = 1 << 20
TRUE = 0xFFFFFFFF

# How each operation reads its args and what it gives: f float, i signed, u unsigned, c condition, b any bits.
_SIGNATURES = {
    # exp2 and log2 are to base 2; round goes to the nearest even; ddx and ddy without a suffix are coarse.
    "f>f": "neg abs saturate rcp sqrt rsqrt exp2 log2 frac round floor ceil trunc sin cos tan asin acos atan "
    "sinh cosh tanh ddx ddy ddx_fine ddy_fine",
    "ff>f": "add sub mul div rem min max",  # min and max drop a NaN; rem has the sign of its first arg
    "fff>f": "mad",
    "ff>c": "eq ne lt ge",  # with a NaN only ne is true; a > b is lt(b, a)
    "f>c": "isnan isinf isfinite",
    "f>i": "ftoi",
    "f>u": "ftou f32tof16",
    "i>f": "itof",
    "u>f": "utof f16tof32",
    "ii>i": "iadd isub imul imul_high idiv irem imin imax",
    "uu>u": "umul_high udiv urem umin umax and or xor shl ushr",  # a shift takes five bits of its count
    "iu>i": "ishr",
    "ii>c": "ieq ine ilt ige",
    "uu>c": "ult uge",
    # firstbit_high and firstbit_signed count from the highest bit, as the instructions do and HLSL does not.
    "u>u": "not countbits reversebits firstbit_low firstbit_high firstbit_signed",
    "uuu>u": "ubfe",  # width, offset, value
    "uui>i": "ibfe",
    "uuuu>u": "bfi",  # width, offset, what is inserted, into what
    "cbb>b": "select",
}
ARITHMETIC = {op: signature for signature, ops in _SIGNATURES.items() for op in ops.split()}
# Their first two args can be swapped.
COMMUTATIVE = frozenset(
    {"add", "mul", "mad", "min", "max", "eq", "ne", "iadd", "imul", "imul_high", "umul_high"}
    | {"imin", "imax", "umin", "umax", "and", "or", "xor", "ieq", "ine"}
)
SEVERAL = frozenset({"sample", "gather", "lod", "load", "size", "unknown"})  # used only through `lane`
EFFECTS = frozenset({"store", "atomic", "counter", "write", "output", "discard", "barrier", "unknown"})

# The operands that place a texel, by a resource's kind.
COORDINATES = {
    "buffer": ("index",),
    "1d": ("u",),
    "1d-array": ("u", "layer"),
    "2d": ("u", "v"),
    "2d-array": ("u", "v", "layer"),
    "2d-ms": ("u", "v"),
    "2d-ms-array": ("u", "v", "layer"),
    "3d": ("u", "v", "w"),
    "cube": ("u", "v", "w"),
    "cube-array": ("u", "v", "w", "layer"),
}


class Port(NamedTuple):
    """One lane of an input or output, by its semantic in capitals: `Port("TEXCOORD", 1, 0)` is TEXCOORD1.x.

    System values have HLSL's names, such as SV_POSITION, SV_TARGET, SV_DEPTH, SV_VERTEXID, SV_DISPATCHTHREADID,
    SV_GROUPID, SV_GROUPTHREADID and SV_GROUPINDEX.
    """

    semantic: str
    number: int
    lane: int
    type: str = "float"  # or "int" or "uint", as the signature says


class Resource(NamedTuple):
    """Something that is bound to a program, or memory of its own."""

    role: str  # "cb", "srv", "uav", "sampler"; or "local" (each thread's), "shared" (each group's), "table" (fixed)
    slot: int  # the register; in an array of resources, the one meant, or the first if that is computed
    space: int = 0
    kind: str = ""  # of an SRV or UAV: a key of COORDINATES, "raw" or "structured"
    type: str = "float"  # of a texture's or typed buffer's channels: "float" (also normalised), "int" or "uint"
    stride: int = 0  # the bytes of a structured buffer's element
    words: int = 0  # the size of local, shared or table memory
    values: tuple[int, ...] = ()  # the bits that such memory starts with, if it has any


class Constant(NamedTuple):
    """One lane of a constant buffer. If the node has an arg, that is added to `row`."""

    buffer: Resource
    row: int
    lane: int


class Access(NamedTuple):
    """A use of a texture or buffer. `operands` names the node's args, in order; one that does not apply is left out.

    The names are those of `COORDINATES` (floats when filtering, else integers), and:

    - `index` and `offset`: a structured buffer's element, and bytes into it. A raw buffer has only `offset`.
      An atomic on shared memory has only `index`, the word's number.
    - `level`, `bias`, `min_level`, `compare`, `sample`, `ddx_u` .. `ddy_w`, `offset_u` .. `offset_w` (whole texels).
      SampleCmpLevelZero has `compare`, and a literal 0 as `level`.
    - `STORED`: what a store writes. `value`, and `compare` for compare_exchange: an atomic's.
    - `resource_index`, `sampler_index`: computed, and added to the slot.
    """

    resource: Resource
    operands: tuple[str, ...]
    operation: str  # HLSL's method: Sample, SampleLevel, SampleCmpLevelZero, Gather, Load, Store, GetDimensions ...
    sampler: Resource | None = None
    channel: int = 0  # of a gather
    combine: str = ""  # of an atomic: iadd, and, or, xor, imin, imax, umin, umax, exchange or compare_exchange


STORED = ("value_x", "value_y", "value_z", "value_w")  # a store's operands, by lane


class Unknown(NamedTuple):
    """An instruction that has no meaning in this form, with every resource and constant buffer that it may touch."""

    name: str
    resources: tuple[Resource, ...] = ()


class Node(NamedTuple):
    op: str
    args: tuple[int, ...]
    detail: Any
    block: int
    origin: int  # the number of the instruction that it came from

    def operands(self) -> dict[str, int]:
        """The args of a node whose detail is an `Access`, by name."""
        return dict(zip(self.detail.operands, self.args, strict=True))


@dataclass
class Block:
    """Nodes that run in order. With no successor the program ends; with two, a `condition` that is met takes the first.

    A switch is a chain of such blocks.
    """

    nodes: list[int] = field(default_factory=list)
    successors: tuple[int, ...] = ()
    condition: int | None = None


@dataclass
class Form:
    stage: str  # "vertex", "pixel", "compute", "geometry", "hull" or "domain"
    nodes: list[Node]
    blocks: list[Block]
    threads: tuple[int, int, int] | None = None  # of a compute program's group

    def predecessors(self) -> list[list[int]]:
        """For each block, those that lead to it."""
        found: list[list[int]] = [[] for _ in self.blocks]
        for number, block in enumerate(self.blocks):
            for successor in dict.fromkeys(block.successors):
                found[successor].append(number)
        return found


class Builder:
    """Makes a `Form`. Nodes go to the end of `block`, and are marked with `origin`; the caller sets both."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.blocks = [Block()]
        self.block = 0
        self.origin = 0
        self._literals: dict[int, int] = {}

    def add(self, op: str, *args: int, detail: Any = None, block: int | None = None) -> int:
        number, block = len(self.nodes), self.block if block is None else block
        if number >= MAX_NODES:
            raise FormatError(f"expected a program of at most {MAX_NODES} scalar operations")
        self.nodes.append(Node(op, args, detail, block, self.origin))
        self.blocks[block].nodes.append(number)
        return number

    def literal(self, bits: int) -> int:
        """The one node of these 32 bits, which lies in the entry block. A negative number is taken as signed."""
        bits &= TRUE
        if bits not in self._literals:
            self._literals[bits] = self.add("literal", detail=bits, block=0)
        return self._literals[bits]

    def number(self, value: float) -> int:
        """The literal of a float."""
        return self.literal(int.from_bytes(struct.pack("<f", value), "little"))

    def access(self, op: str, resource: Resource, operation: str, operands: dict[str, int], **more: Any) -> int:
        """A node whose detail is an `Access`; `more` gives its other fields."""
        return self.add(op, *operands.values(), detail=Access(resource, tuple(operands), operation, **more))

    def new_block(self) -> int:
        self.blocks.append(Block())
        return len(self.blocks) - 1

    def end_block(self, *successors: int, condition: int | None = None) -> None:
        self.blocks[self.block].successors, self.blocks[self.block].condition = successors, condition

    def set_phi(self, phi: int, incoming: dict[int, int]) -> None:
        """Gives a phi, added earlier with no args, its value from each block that leads to its own."""
        self.nodes[phi] = self.nodes[phi]._replace(args=tuple(incoming.values()), detail=tuple(incoming))

    def finish(self, stage: str, threads: tuple[int, int, int] | None = None) -> Form:
        return Form(stage, self.nodes, self.blocks, threads)


def as_float(bits: int) -> float:
    """A literal's bits, read as a float.

    >>> as_float(0x3F000000)
    0.5
    """
    return struct.unpack("<f", bits.to_bytes(4, "little"))[0]
