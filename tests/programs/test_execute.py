"""Direct3D's rules where Vulkan leaves the result open, and the ways to give a run its inputs."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench.errors import MissingInput, Undecidable, UsageError
from workbench.models import sampling
from workbench.programs import executor
from workbench.programs.execute_arithmetic import OPERATIONS
from workbench.programs.execute_plan import DERIVATIVES
from workbench.programs.execute_textures import Sampler, Texture
from workbench.programs.form import ARITHMETIC, TRUE, Builder, Port, Resource
from workbench.programs.program import Program

NAN, INF, TINY = np.nan, np.inf, 2.0**-130
BOTH = pytest.mark.parametrize("kind", ["dxbc", "dxil"])


def compiled(name, kind="dxbc"):
    return Program((Path(__file__).parent / f"compiled/{name}.{kind}").read_bytes())


def run(build, **options):
    return executor.run(SimpleNamespace(form=build.finish("pixel"), reflection=None), **options)


def result(op, args, kind, **options):
    build = Builder()
    value = build.add(op, *(build.number(arg) if isinstance(arg, float) else build.literal(arg) for arg in args))
    build.add("output", value, detail=Port("O", 0, 0, kind))
    return run(build, **options)["O"].item()


def sampled(texture, uv, sampler=None, op="sample", **options):
    build = Builder()
    operands = {axis: build.add("input", detail=Port("UV", 0, lane)) for lane, axis in enumerate("uv")}
    node = build.access(op, Resource("srv", 0, kind="2d"), "Sample", operands, sampler=Resource("sampler", 0))
    for lane in range(4):
        build.add("output", build.add("lane", node, detail=lane), detail=Port("O", 0, lane))
    return run(build, inputs={"UV": uv}, resources={"t0": texture, "s0": sampler}, **options)["O"]


def test_every_operation_of_the_form_is_run():
    assert {*OPERATIONS, *DERIVATIVES, "mad"} == set(ARITHMETIC)


@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("min", (NAN, 2.0), 2.0),
        ("max", (2.0, NAN), 2.0),
        ("saturate", (NAN,), 0.0),
        ("saturate", (INF,), 1.0),
        ("mul", (0.0, INF), NAN),
        ("rsqrt", (-0.0,), -INF),
        ("log2", (-1.0,), NAN),
        ("log2", (TINY,), -INF),
        ("mul", (TINY, 2.0**100), 0.0),
        ("mul", (2.0**-100, 2.0**-30), 0.0),
        ("neg", (TINY,), -TINY),
        ("frac", (-(2.0**-40),), 1 - 2.0**-24),
        ("round", (2.5,), 2.0),
        ("rem", (-7.0, 2.0), -1.0),
        ("f16tof32", (0xFFFF0001,), 2.0**-24),
        ("eq", (TINY, 0.0), -1),
        ("ne", (NAN, NAN), -1),
        ("ge", (NAN, 0.0), 0),
        ("ftoi", (NAN,), 0),
        ("ftoi", (-1.9,), -1),
        ("ftoi", (INF,), 2**31 - 1),
        ("ftoi", (-1e20,), -(2**31)),
        ("ftou", (-5.0,), 0),
        ("ftou", (3e9,), 3_000_000_000 - 2**32),
        ("ftou", (1e20,), -1),
        ("f32tof16", (1 + 2.0**-10 - 2.0**-20,), 0x3C00),
        ("f32tof16", (1e9,), 0x7BFF),
        ("idiv", (-7, 2), -3),
        ("irem", (-7, 2), -1),
        ("urem", (7, 0), -1),
        ("shl", (1, 33), 2),
        ("ubfe", (8, 28, TRUE), 15),
        ("ubfe", (32, 0, TRUE), 0),
        ("ibfe", (4, 4, 0x80), -8),
        ("ibfe", (8, 28, 0x70000000), 7),
        ("bfi", (4, 30, TRUE, 1), 1 - 2**30),
        ("firstbit_high", (0,), -1),
        ("firstbit_high", (1,), 31),
        ("firstbit_signed", (-1,), -1),
        ("firstbit_low", (0,), -1),
    ],
)
def test_direct3ds_rules(op, args, expected):
    assert_array_equal(result(op, args, "float" if isinstance(expected, float) else "int"), expected)


@pytest.mark.parametrize(("fused", "expected"), [(False, 0), (True, 2.0**-24)])
def test_fusing(fused, expected):
    near, square = 1 + 2.0**-12, 1 + 2.0**-11
    assert result("mad", (near, near, -square), "float", fused=fused) == expected
    assert result("dot", (-square, near, 1.0, near), "float", fused=fused) == expected


TONE = {"exposure": 2, "glare_scale": 0.5, "inverse_gamma": 0.5, "white_scale": 1.25}
TINT = np.array([[0.9, 0.1, 0], [0.2, 0.7, 0.1], [0, 0.3, 0.7]])


@BOTH
def test_constants_by_name_over_several_batches(kind, monkeypatch):
    monkeypatch.setattr(executor, "BATCH", 16)
    scene = np.random.default_rng(0).uniform(0.1, 2, (7, 5, 3))
    found = compiled("tone_map", kind).run(
        size=(5, 7), constants=TONE | {"tint": TINT}, resources={"scene": scene, "t1": lambda request: [1, 2, 3]}
    )
    x = (scene * 2 + [0.5, 1, 1.5]) @ TINT.T
    curve = (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3
    assert_allclose(found["SV_Target"], np.dstack([np.sqrt(curve * 1.25), np.ones((7, 5))]), rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"constants": TONE}, r"reads tint\[0\]\[\d\], which is not set"),
        ({"constants": {"tnt": 1}}, "no constant named tnt"),
        ({"constants": {"tint": np.eye(4)}}, r"tint to have the shape \(3, 3\), found \(4, 4\)"),
        ({"resources": {"scene": np.ones((2, 2))}}, r"uses glare \(t1\), which is not bound"),
        ({"resources": {"sene": 1}}, r"nothing as sene: it has ToneMap \(b0\), scene"),
        ({"resources": {"t0": np.ones(3), "t1": np.ones(3)}}, r"shape \(height, width, up to 4 channels\)"),
        ({"resources": dict.fromkeys(["t0", "t1"], lambda request: np.ones((3, 3)))}, r"to give \(4, up to 4"),
        ({"size": None}, "reads SV_POSITION0.x, which is not given"),
        ({"inputs": {"SV_Position": np.ones((3, 4))}}, "inputs to have one shape"),
        ({"inputs": {"SV_Position": np.ones(9)}}, "1 to 4 lanes"),
        ({"outputs": ["SV_Target1"]}, "no output SV_TARGET1: it has SV_TARGET0"),
        ({"groups": (1, 1, 1)}, "this is a pixel one"),
    ],
)
def test_what_is_missing_or_misspelt_is_named(change, message):
    textures = dict.fromkeys(["scene", "glare"], np.ones((2, 2, 3)))
    with pytest.raises(UsageError, match=message):
        compiled("tone_map").run(**{"size": (2, 2), "constants": TONE | {"tint": TINT}, "resources": textures} | change)


def test_constants_by_row_and_lane():
    whole = compiled("tone_map").run(constants={"b0": [2, 1, 3, 1, *[1] * 12]}, default=0.5)
    lanes = compiled("tone_map").run(
        constants={"b0[0].zx": [3, 2], "b0[0].y": 1, "white_scale": 1, "tint": 1}, default=0.5
    )
    assert_array_equal(whole["SV_Target"], lanes["SV_Target"])
    buffers = {"given": np.full(32, 5), "found": np.zeros((32, 4), np.uint32)}
    constants = {"b2[0].x": np.uint32(0), "range.y": 0, "lights.colour.g": [0, 1, 0, 0], "turn": 0}
    assert compiled("flow").run(constants=constants, resources=buffers)["found"][0, 0] == 1007
    with pytest.raises(UsageError, match="range has no lanes z"):
        compiled("flow").run(constants={"range.z": 0})


def test_a_default_fills_what_is_not_given():
    filled = compiled("tone_map").run(constants={"exposure": 3}, default=0.5)
    textures = dict.fromkeys(["scene", "glare"], np.full((1, 1, 3), 0.5))
    given = compiled("tone_map").run(size=(1, 1), constants={"b0": [0.5] * 16, "exposure": 3}, resources=textures)
    assert_array_equal(filled["SV_Target"], given["SV_Target"][0, 0])


@BOTH
def test_only_the_constants_that_are_reached_must_be_set(kind):
    constants = {"rounds": 0, "range": [0, 0], "lights[1].colour": [0, 1, 0], "turn": 0}
    buffers = {"given": np.full(32, 5), "found": np.zeros((32, 4), np.uint32)}
    assert compiled("flow", kind).run(constants=constants, resources=buffers)["found"][0].tolist() == [1007, 25, 0, 1]
    assert not buffers["found"].any()
    with pytest.raises(UsageError, match=r"lights\[2\].colour.y"):
        compiled("flow", kind).run(constants=constants, resources=buffers | {"given": np.arange(32) % 2 + 5})
    with pytest.raises(UsageError, match="did not end in 50 iterations"):
        compiled("flow", kind).run(constants={"rounds": 99}, resources=buffers, default=0, max_iterations=50)


@BOTH
def test_outside_a_buffer_loads_give_zero_and_stores_are_dropped(kind):
    found = compiled("subroutines", kind).run(resources={"given": [7], "found": [9, 9]})
    assert found["u0"].tolist() == [7, 1]


def test_a_buffer_that_no_thread_stores_to_is_still_a_result():
    assert compiled("flow").run(resources={"given": bytes(128), "found": [9]})["found"].tolist() == [9]


@BOTH
def test_groups_do_not_depend_on_the_batches(kind, monkeypatch):
    buffers = {"t0": np.arange(192), "u0": np.zeros((6, 4), "I"), "u1": bytes(60)}
    whole = compiled("groups", kind).run(resources=buffers, groups=(3, 2, 1))
    monkeypatch.setattr(executor, "BATCH", 40)
    parts = compiled("groups", kind).run(resources=buffers, groups=(3, 2, 1))
    assert_array_equal(whole["sums"], parts["sums"])
    assert_array_equal(whole["tally"], parts["tally"])


@BOTH
def test_a_computed_slot(kind):
    images = {"t4,space1": [[1.0]], "images[1]": [[10.0]], "images[2]": [[100.0]]}
    found = compiled("ranges", kind).run(constants={"pick": 1}, resources=images)
    assert found["SV_Target"].tolist() == [110, 0, 0, 2]


@BOTH
def test_what_mesa_does_not_run(kind):
    options = {
        "inputs": {
            "MANY0": [0, 0, 1],
            "MANY1": [0, 0, 2],
            "MANY2": [0, 0, 3],
            "LOW": 3,
            "SV_IsFrontFace": [True, False],
        },
        "constants": {"pick": 2, "rows": [[0, -1, 0, 1], [0, 0, 0, 10], [0, 5, 0, 0]]},
        "resources": {
            "samples": np.arange(8).reshape(1, 2, 4),
            "cubes": np.broadcast_to(100 * np.arange(12).reshape(2, 6, 1, 1), (2, 6, 2, 2)),
            "lines": [[10], [20], [30]],
            "appended": np.zeros(3, np.uint32),
        },
    }
    found = compiled("rare", kind).run(outputs=["SV_Target0", "SV_Target1", "SV_Depth"], **options)
    assert found["SV_Target0"].tolist() == [[3, 1, 0, 25], [3, 1, 0, 4]]
    assert found["SV_Target1"][:, 0].tolist() == [6 + 900 + 30] * 2
    assert (found["SV_Depth"].tolist(), found["appended"].tolist(), found.counters) == (
        [[9], [9]],
        [2, 2, 0],
        {"u4": 2},
    )
    with pytest.raises(Undecidable, match="unknown instruction"):
        compiled("rare", kind).run(default=0, size=(2, 1), **options)


@BOTH
def test_a_function_and_a_watcher_see_coordinates_and_levels(kind):
    points, seen = np.random.default_rng(0).random((64, 4), np.float32), []
    buffers = {
        "given": points,
        "filtered": np.zeros((64, 8, 4)),
        "exact": np.zeros((64, 8, 4)),
        "stored": np.zeros((4, 16)),
    }
    textures = {"image": np.ones((4, 4)), "typed": np.ones(8), "cube": lambda request: request.coordinates}
    found = compiled("textures", kind).run(resources=buffers | textures, default=0, watch=seen.append)
    (cube,) = (request for request in seen if request.register == "t4")
    assert (cube.operation, cube.sampler, cube.invocations.tolist()) == ("SampleLevel", "s0", list(range(64)))
    assert_array_equal(cube.level, points[:, 3])
    assert_array_equal(found["filtered"][:, 4, :3], points[:, :3] - np.float32(0.5))


@pytest.mark.parametrize("bits", [None, 8])
def test_clamped_filtering_is_that_of_the_sampling_model(bits):
    rng = np.random.default_rng(0)
    image, uv = rng.random((5, 7, 4)), rng.uniform(-0.2, 1.2, (200, 2)).astype(np.float32)
    assert_array_equal(sampled(image, uv, Sampler(fraction_bits=bits)), sampling.sample(image, uv, fraction_bits=bits))


def test_edges_of_sampling():
    assert sampled([[1, INF]], [[0.25, 0.5], [NAN, 0.5]], Sampler("point")).tolist() == [[1, 0, 0, 1]] * 2
    assert sampled([[1, INF]], [[0.25, 0.5], [0.5, 0.5]])[:, 0].tolist() == [1, INF]
    assert sampled([[1, 2]], [[-0.75, 0.5], [-9, 0.5]], Sampler(address="mirror_once"))[:, 0].tolist() == [2, 2]
    assert sampled([[1, 2]], [1, 0.5], Sampler(address="border", border=(4, 0, 0, 0)))[0] == 3
    assert sampled([[1, 2]], [0.75, 0.5], Sampler(address="border", border=None))[0] == 2
    with pytest.raises(MissingInput, match="reads the border"):
        sampled([[1, 2]], [1, 0.5], Sampler(address="border", border=None))
    with pytest.raises(UsageError, match="one or three of linear, point"):
        Sampler("nearest")


def test_a_level_needs_neighbours():
    levels = Texture(np.zeros((4, 4)), np.ones((2, 2)), np.full((1, 1), 2))
    uv = np.moveaxis(np.mgrid[:3, :3], 0, -1) * 0.5
    assert_array_equal(sampled(levels, uv, size=(3, 3))[..., 0], np.ones((3, 3)))
    assert_array_equal(sampled(levels, uv, Sampler(levels=(0, 0.25)), size=(3, 3))[..., 0], np.full((3, 3), 0.25))
    with pytest.raises(UsageError, match="neighbouring pixels"):
        sampled(levels, uv)


def test_a_discarded_pixel_leaves_an_endless_loop():
    build = Builder()
    count = build.add("input", detail=Port("COUNT", 0, 0, "int"))
    build.add("discard", build.add("ieq", count, build.literal(0)))
    loop, end = build.new_block(), build.new_block()
    build.end_block(loop)
    build.block = loop
    left = build.add("phi")
    fewer = build.add("isub", left, build.literal(1))
    build.set_phi(left, {0: count, loop: fewer})
    build.end_block(loop, end, condition=fewer)
    build.add("output", build.add("itof", left), detail=Port("O", 0, 0), block=end)
    found = run(build, inputs={"COUNT": [[3], [0], [1]]}, max_iterations=3)
    assert found.discarded.tolist() == [False, True, False]
    assert_array_equal(found["O"], [[1], [NAN], [1]])
