from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench.claims import evidence
from workbench.claims.facts import Assumption
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import MissingInput
from workbench.frames import open_frame
from workbench.programs.execute_textures import Sampler, Texture

COMPILED = Path(__file__).parents[1] / "programs/compiled"
SETTINGS = np.float32([2, 0.5, 0.5, 1.25, *np.eye(3, 4).ravel()])
rng = np.random.default_rng(0)


def bind(sketch, event, register, levels, format="R32G32B32A32_FLOAT", **shape):
    *_, height, width, _ = levels[0].shape
    texture = sketch.texture(register, format, width, height, mips=len(levels), **shape)
    layers = [level[n] for n in range(shape["layers"]) for level in levels] if "layers" in shape else levels
    event.bind(register, texture, before=layers)


@pytest.mark.parametrize("kind", ["dxbc", "dxil"])
def test_a_draw_covers_its_target(tmp_path, kind):
    sketch, scene = FrameSketch("sekiro"), rng.random((2, 4, 4))
    draw = sketch.draw(0, "ToneMap", targets=[sketch.texture("picture", "R8G8B8A8_UNORM", 4, 2)])
    draw.bytecode["ps"] = (COMPILED / f"tone_map.{kind}").read_bytes()
    draw.constants("b0", "ToneMap", data=SETTINGS.tobytes())
    bind(sketch, draw, "t0", [scene])
    bind(sketch, draw, "t1", [np.full((2, 4, 4), 128, np.uint8)], "R8G8B8A8_UNORM_SRGB")
    frame = open_frame(sketch.write(tmp_path / "frame"))
    textures = {"scene": scene, "glare": np.full((2, 4, 3), 0.2158605)}
    for change in ({}, {"exposure": 7}):
        expected = frame.program(1).run(size=(4, 2), constants={"b0": SETTINGS} | change, resources=textures)
        assert_allclose(frame.run(1, constants=change)["SV_Target"], expected["SV_Target"], rtol=1e-6)
    one = frame.run(1, inputs={"SV_Position": [3.5, 1.5]})
    assert_array_equal(one["SV_Target"], frame.run(1)["SV_Target"][1, 3])


def test_a_dispatch_with_every_kind_of_binding(tmp_path):
    sketch = FrameSketch("sekiro")
    event = sketch.dispatch(0, "Textures")
    event.bytecode["cs"] = (COMPILED / "textures.dxbc").read_bytes()
    given = {
        name: rng.random(shape, "f") for name, shape in {"t0": (64, 4), "t6": (8, 4), "u0": 2048, "u1": 2048}.items()
    }
    for name, contents in given.items():
        event.bind(name, sketch.buffer(name, contents), **({"format": "R32G32B32A32_FLOAT"} if name == "t6" else {}))
    textures = {
        "t1": ([(4, 4, 4), (2, 2, 4)], {}),
        "t2": ([(3, 4, 8, 4)], {"layers": 3}),
        "t3": ([(2, 4, 8, 4)], {"depth": 2}),
        "t4": ([(6, 2, 2, 4), (6, 1, 1, 4)], {"layers": 6}),
        "t5": ([(4, 4, 1)], {"format": "R32_FLOAT"}),
        "u2": ([(4, 16, 4)], {}),
    }
    for name, (shapes, more) in textures.items():
        given[name] = Texture(*(rng.random(shape) for shape in shapes))
        bind(sketch, event, name, list(given[name].levels), **more)
    samplers = {
        "s0": (Sampler(), "Linear", "ClampEdge", {}),
        "s1": (Sampler(address="wrap"), "Anisotropic", "Wrap", {}),
        "s2": (Sampler("point", "mirror"), "Point", "Mirror", {}),
        "s3": (Sampler(address="border"), "Linear", "ClampBorder", {}),
        "s4": (Sampler(compare="less_equal"), "Linear", "ClampEdge", {"compare": "LessEqual"}),
    }
    for name, (given[name], filter, address, more) in samplers.items():
        event.bind(name, filter=" ".join([filter] * 3), address=" ".join([address] * 3), **more)
    frame = open_frame(sketch.write(tmp_path / "frame"))
    with pytest.raises(MissingInput, match="reads the border of image"):
        frame.run(1)
    with evidence.recording() as facts:
        found = frame.run(1, resources={"bordered": given["s3"]})
    for name, expected in frame.program(1).run(resources=given).written.items():
        assert found[name].tobytes() == expected.tobytes()
    assert sum(isinstance(fact, Assumption) for fact in facts) == 2


def test_what_was_not_read_back_is_missing(tmp_path):
    sketch = FrameSketch("sekiro")
    scene = sketch.texture("scene", "R11G11B10_FLOAT", 4, 2)
    draw = sketch.draw(0, "ToneMap", targets=[scene], reads={"t0": scene, "t1": scene})
    draw.bytecode["ps"] = (COMPILED / "tone_map.dxbc").read_bytes()
    draw.constants("b0", "ToneMap", data=SETTINGS.tobytes())
    with pytest.raises(MissingInput, match=r"did not record the contents of t\d before event 1"):
        open_frame(sketch.write(tmp_path / "frame")).run(1, default=0)
