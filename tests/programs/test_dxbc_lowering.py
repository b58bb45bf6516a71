from pathlib import Path

import numpy as np
import pytest
from damage import assert_survives_damage
from hypothesis import given
from hypothesis import strategies as st
from programs.assembly import NOT_ZERO, container, literal, op, read, written

from workbench.errors import FormatError, Undecidable, UnsupportedFormat
from workbench.programs.dependence import load_of
from workbench.programs.dxbc_listing import listing
from workbench.programs.dxbc_lowering import lower
from workbench.programs.dxbc_reads import constant_loads
from workbench.programs.names import Load
from workbench.programs.program import Program

COMPILED = Path(__file__).parent / "compiled"
BUFFER = op("dcl_constantbuffer", read("cb", 3, 8))


def loads_in_the_form(data):
    return {load_of(node) for node in lower(data).nodes if node.op == "constant"}


def fixed(slot, row, lanes, space=0):
    return {Load(space, slot, row, lane, False) for lane in lanes}


def test_the_fast_loads_are_those_of_the_form(corpus):
    for file in [*(corpus / "programs/dxbc").glob("*.dxbc"), *COMPILED.glob("*.dxbc")]:
        assert constant_loads(file.read_bytes()) == loads_in_the_form(file.read_bytes()), file.name


def test_no_lane_is_loaded_that_the_compiler_does_not_use(corpus):
    """An optimising compiler leaves no dead read, so one would be a lane that we took and the instruction does not."""
    for file in (corpus / "programs/dxbc").glob("*.dxbc"):
        form = lower(file.read_bytes())
        used = {arg for node in form.nodes for arg in node.args} | {block.condition for block in form.blocks}
        assert {n for n, node in enumerate(form.nodes) if node.op == "constant"} <= used, file.name


@pytest.mark.parametrize(
    ("name", "loads"),
    [
        ("geometry", fixed(0, 0, [2])),
        ("hull", fixed(0, 0, [1, 3]) | fixed(0, 1, [0])),
        ("ranges", fixed(3, 0, [1], space=2)),
        (
            "rare",
            {
                Load(0, 1, 1, 1, True),
                *fixed(1, 0, range(3)),
                *fixed(1, 1, range(4)),
                *fixed(1, 2, [3]),
                *fixed(1, 3, [0, 1]),
            },
        ),
    ],
)
def test_loads_follow_the_source(name, loads):
    assert constant_loads((COMPILED / f"{name}.dxbc").read_bytes()) == loads


@given(st.sampled_from(["add", "dp2", "dp3", "dp4"]), st.integers(1, 15), st.tuples(*[st.integers(0, 3)] * 4))
def test_a_mask_and_a_swizzle_choose_the_lanes(name, mask, lanes):
    data = container(BUFFER, op(name, written("o", 0, mask=mask), read("cb", 3, 5, lanes=lanes), literal(1)))
    taken = [n for n in range(4) if mask >> n & 1] if name == "add" else range(int(name[2]))
    assert constant_loads(data) == loads_in_the_form(data) == fixed(3, 5, [lanes[n] for n in taken])


def test_an_unknown_instruction_costs_only_what_depends_on_it():
    unknown = op(2000, written("o", 0), read("cb", 3, 1, lanes=(0, 2, 2, 2)))
    data = container(BUFFER, unknown, op("mov", written("o", 1), literal(0x40000000)))
    assert listing(data)[1] == "opcode_2000 o0.x, cb3[1].xzzz"
    assert constant_loads(data) == loads_in_the_form(data) == fixed(3, 1, [0, 2])
    assert Program(data).run(outputs=["O1"])["O1"] == 2
    with pytest.raises(Undecidable, match="opcode_2000"):
        Program(data).run(default=0)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("uaddc", (0xFFFFFFFF, 3), (2, 1)),
        ("usubb", (2, 3), (0xFFFFFFFF, 1)),
        ("umul", (0x80000000, 6), (3, 0)),
        ("imul", (0xFFFFFFFF, 6), (0xFFFFFFFF, 0xFFFFFFFA)),
        ("udiv", (7, 0), (0xFFFFFFFF, 0xFFFFFFFF)),
        ("swapc", (1, 4, 5), (5, 4)),
        ("swapc", (0, 4, 5), (4, 5)),
    ],
)
def test_two_destinations(name, given, expected):
    program = Program(container(op(name, written("o", 0), written("o", 0, mask=2), *map(literal, given))))
    assert tuple(program.run()["O0"].view(np.uint32)) == expected


@pytest.mark.parametrize(
    ("instructions", "message"),
    [
        ([op("endif")], "endif to lie in its if"),
        ([op("loop")], "endcall to lie in its call"),
        ([op("break")], "break to lie in its loop or switch"),
        ([op("loop")] * 65, "nested at most 64 deep"),
        ([op("call", read("label", 0)), op("label", read("label", 0)), op("call", read("label", 0))], "nested"),
        ([op("call", read("label", 1))], "a label 1"),
        ([op("add", written("r", 0))], "3 operands of add"),
        ([op("mov", written("r", 0), read("cb", 0, 0))], "declaration of cb0"),
        ([op("mov", written("r", 0), read("cb", 0, 0)[:-1])], "run past its end"),
        ([op("dcl_indexableTemp", [0, 1 << 20, 4])], "at most 16384 words"),
        ([BUFFER, op("ld_raw", written("r", 0), literal(0), read("cb", 3, 0))], "found a cb"),
        (
            [op("dcl_resource_raw", read("t", 0)), op("ld", written("r", 0), literal(0), read("t", 0))],
            "ld can use, found a raw srv",
        ),
        ([[0]], "an instruction of 1 to 1 tokens"),
    ],
)
def test_refusals(instructions, message):
    with pytest.raises(FormatError, match=message):
        lower(container(*instructions))


def test_calls_that_multiply_are_refused():
    calls = [[op("label", read("label", n)), *[op("call", read("label", n + 1))] * 9] for n in range(12)]
    routines = [instruction for routine in calls for instruction in routine]
    with pytest.raises(FormatError, match="at most 131072 instructions"):
        lower(container(op("call", read("label", 0)), *routines, op("label", read("label", 12))))


def test_interfaces_are_refused_and_never_said_to_read_nothing():
    with pytest.raises(UnsupportedFormat, match="interfaces"):
        constant_loads(container(op("dcl_interface", [0, 0, 0])))


@pytest.mark.parametrize("parse", [lower, listing, constant_loads])
def test_damage(parse):
    assert_survives_damage(parse, (COMPILED / "flow.dxbc").read_bytes())


# Random nests of control flow over four registers, run for 32 values at once, beside a plain reading of each.
REGISTER, BIT = st.integers(0, 3), st.integers(0, 4)
STATEMENTS = st.recursive(
    st.lists(
        st.tuples(st.sampled_from(["imad", "mov"]), REGISTER, REGISTER)
        | st.tuples(st.sampled_from(["breakc", "continuec", "retc", "break"]), REGISTER, BIT),
        max_size=4,
    ),
    lambda body: st.builds(
        lambda before, nested, after: [*before, nested, *after],
        body,
        st.tuples(st.sampled_from(["if", "loop", "switch"]), REGISTER, BIT, body, body, body),
        body,
    ),
    max_leaves=24,
)
JUMPS = {"breakc": ("loop", "switch"), "break": ("loop", "switch"), "continuec": ("loop",), "retc": ("program",)}
TESTED = read("r", 4)


def assembled(statements, around):
    for name, register, other, *bodies in statements:
        first, second, third = (list(assembled(body, [*around, name])) for body in bodies or [[]] * 3)
        target, counter = written("r", register), 5 + len(around)
        yield op("and", written("r", 4), read("r", register), literal(3 if name == "switch" else 1 << other))
        if name in ("imad", "mov"):
            yield op(name, target, *[read("r", register), literal(3)] * (name == "imad"), read("r", other))
            yield op("mov", written("o", 0, mask=1 << register), read("r", register))
        elif name == "if":
            yield from [op("if", TESTED), *first, op("else"), *second, op("endif")]
        elif name == "switch":
            yield from [op("switch", TESTED), op("case", literal(1)), *first, op("default"), *second, op("break")]
            yield from [op("case", literal(2)), *third, op("endswitch")]
        elif name == "loop":
            yield from [op("mov", written("r", counter), literal(4)), op("loop")]
            yield op("iadd", written("r", counter), read("r", counter), literal(0xFFFFFFFF))
            yield from [op("breakc", read("r", counter)), *first, op("endloop")]
        elif set(JUMPS[name]) & set(around):
            yield op(name, *[TESTED] * (name != "break"), flags=NOT_ZERO)


def interpreted(statements, values, around):
    """The jump that ends the statements early, if any."""
    for name, register, other, *bodies in statements:
        is_set, inside, jump = values[register] >> other & 1, [*around, name], None
        if name in ("imad", "mov"):
            values[register] = (values[register] * 3 * (name == "imad") + values[other]) % 2**32
        elif name == "if":
            jump = interpreted(bodies[is_set], values, inside)
        elif name == "switch":
            chosen = {1: bodies[0] + bodies[1], 2: bodies[2]}.get(values[register] & 3, bodies[1])
            jump = interpreted(chosen, values, inside)
        elif name == "loop":
            for _ in range(3):
                if (jump := interpreted(bodies[0], values, inside)) not in (None, "continuec"):
                    break
        elif set(JUMPS[name]) & set(around) and (is_set or name == "break"):
            jump = name
        if jump and name not in JUMPS[jump]:
            return jump
    return None


@given(STATEMENTS)
def test_control_flow_agrees_with_a_plain_reading(statements):
    start = np.random.default_rng(0).integers(0, 1 << 20, (32, 4), np.uint32)
    copies = [op("mov", written("r", n), read("v", 0, lanes=[n] * 4)) for n in range(4)]
    copies.append(op("mov", written("o", 0, mask=15), read("v", 0, lanes=range(4))))
    found = Program(container(*copies, *assembled(statements, ["program"]))).run(inputs={"V0": start.view("f")})
    expected = start.tolist()
    for values in expected:
        interpreted(statements, values, ["program"])
    assert found["O0"].view(np.uint32).tolist() == expected
