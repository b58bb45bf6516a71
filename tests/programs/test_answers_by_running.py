"""What the questions say of a program, and what DXIL is lowered to, beside what happens when it runs."""

from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.formats import dxbc, dxil
from workbench.programs.execute_textures import Sampler
from workbench.programs.tidying import tidied

ASKED = Path(__file__).parent / "asked"
SUNS = ["sun.dxbc", "sun.unoptimised.dxbc", "sun.dxil", "sun.unoptimised.dxil", "sun.6_6.dxil"]


def scene():
    rng = np.random.default_rng(0)
    buffers = {slot: rng.uniform(0.2, 1, (rows, 4)).astype("f4") for slot, rows in (("b5", 32), ("b8", 6))}
    buffers["b8"][5, :2] /= 16
    stored = rng.uniform(0.1, 1, (2, 32, 4))
    stored[..., 3] = rng.integers(0, 2, (2, 32)) * 1.5 / 255
    tiles = np.tile(np.array([0, 25, 2 | 3 << 16], "u4"), (8, 1))
    resources = {"t2": stored, "t32": rng.uniform(0.5, 4, (8, 8)), "t60": tiles, "s12": Sampler(compare="less")}
    resources |= {slot: rng.random((32, 4)) for slot in ("t61", "t62")}
    return buffers, {"size": (32, 2), "inputs": {"TEXCOORD0": rng.random((2, 32, 3))}, "resources": resources}


def lit(program, buffers, rest):
    result = program.run(constants=buffers, **rest)
    return {
        f"SV_TARGET{n}.{lane}": result[f"SV_Target{n}"][..., at] for n in range(3) for at, lane in enumerate("xyzw")
    }


@pytest.mark.parametrize("name", SUNS)
def test_only_the_outputs_that_use_a_constant_change_with_it(name):
    program, (buffers, rest) = wb.open_program(ASKED / name), scene()
    before, seen = lit(program, buffers, rest), set()
    for slot, row, lane in [("b8", *at) for at in np.ndindex(6, 4)] + [("b5", *at) for at in np.ndindex(4, 4)]:
        changed = {key: values.copy() for key, values in buffers.items()}
        changed[slot][row, lane] = 0
        after = lit(program, changed, rest)
        moved = {key for key in before if not np.array_equal(before[key], after[key], equal_nan=True)}
        assert moved <= set(program.constant(f"{slot}[{row}].{'xyzw'[lane]}").uses().outputs)
        seen |= moved
    assert len(seen) == 8


@pytest.mark.parametrize("name", SUNS)
def test_every_build_gives_one_result_and_tidying_keeps_it(name):
    program, tidy = wb.open_program(ASKED / name), wb.open_program(ASKED / name)
    tidy.form = tidied(tidy.form)
    expected = lit(wb.open_program(ASKED / SUNS[0]), *scene())
    np.testing.assert_equal(lit(tidy, *scene()), found := lit(program, *scene()))
    np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-5)


def run_narrow(program, mode, row, number):
    inputs = {f"VALUES{n}": np.array([[value]]) for n, value in enumerate([4, 8, np.nan])}
    constants = {"g_Mode": mode, "g_Row": row, "g_Number": number}
    return program.run(
        inputs=inputs, constants=constants, resources={f"t{4 + n}": np.full((1, 1), 10.0 + n) for n in range(4)}
    )


@pytest.mark.parametrize(
    ("mode", "row", "number", "dim", "numbers"),
    [(0, 0, 40000, 2, [1, 5000, -6384]), (9, 1, -9, 11, [0, 8190, -3]), (7, 1, 16, -2, [0, 2, 4])],
)
def test_narrow_types_a_switch_and_computed_rows(mode, row, number, dim, numbers):
    result = run_narrow(wb.open_program(ASKED / "narrow.dxil"), mode, row, number)
    assert result["SV_Position"].tolist() == [[dim, 1, 1, 1]]
    assert [result[f"ROWS{n}"].item() for n in range(3)] == [2 * (n == row) for n in range(3)]
    assert result["NUMBERS"].tolist() == [numbers]


def test_an_output_whose_row_is_computed(monkeypatch):
    """DXIL allows it, but this DXC goes through local memory: so the last store to ROWS gets g_Row as its row."""
    program = wb.open_program(ASKED / "narrow.dxil")
    shader = dxil.read_shader(dxbc.parts(program.bytecode)["DXIL"])
    values, last = shader.function.values, shader.function.blocks[-1]
    row = next(
        step.operands[2] for step in last if step.op == "getelementptr" and values[step.operands[2]].number is None
    )
    at = max(n for n, step in enumerate(last) if [values[v].number for v in step.operands[1:3]] == [5, 1])
    last[at] = last[at]._replace(operands=(*last[at].operands[:3], row, *last[at].operands[4:]))
    monkeypatch.setattr(dxil, "read_shader", lambda part: shader)
    result = run_narrow(program, 0, 1, 0)  # what was meant for ROWS2, a 0, now replaces the 2 of ROWS1
    np.testing.assert_equal([result[f"ROWS{n}"].item() for n in range(3)], [0, 0, np.nan])
    assert result["NUMBERS"].tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("name", SUNS)
def test_a_formula_is_evaluated_from_its_leaves(name):
    sun = wb.open_program(ASKED / name)
    rows = sun.constant("cbLight").operand("index")
    selector = rows.leaves()
    assert selector.sources().accesses.name.tolist() == ["g_GBuffer"]
    found = rows.evaluate({selector: (np.arange(5) + 0.25) / 255}, cases=5).view("i4")
    assert (np.diff(found, axis=0) == 14).all()
    assert np.array_equal(rows.evaluate(), rows.evaluate())


@pytest.mark.parametrize("name", SUNS)
def test_a_probe_replaces_values_and_tells_what_was_reached(name):
    sun = wb.open_program(ASKED / name)
    counts = sun.access("g_Tiles").lanes("xyzw") & sun.where("discard").sources()
    options = {"size": (3, 1), "default": 0}
    probe = sun.access("g_Points").probe({counts: [0, 1, 1 << 16]}, **options)
    assert probe.discarded.tolist() == [[True, False, False]]
    assert probe.reached.any(-1).tolist() == [[False, True, False]]


@pytest.mark.parametrize("kind", ["dxbc", "dxil"])
def test_constants_are_found_by_a_part_of_their_name(kind):
    program = wb.open_program(ASKED / f"sun.{kind}")
    assert program.constants_named("^Vec_0$") == ["sets.Vec_0"]
    assert program.constants_named("^sets") == ["sets"]
