import json

import numpy as np
import pytest

from workbench.demo.writers.frame import FrameSketch, Rows


def small_sketch(game="elden-ring", ratio=0.25, **manifest):
    """A clear, a G-buffer draw, a cube dispatch, two region draws, a copy and a tone map: events 1 to 7."""
    frame = FrameSketch(game, **manifest)
    light, copied = (frame.texture(name, "R11G11B10_FLOAT", 4, 2) for name in ("light", "copied"))
    normals = frame.texture("normals", "R10G10B10A2_UNORM", 4, 2)
    depth = frame.texture("depth", "D32_FLOAT_S8X24_UINT", 4, 2)
    cube = frame.texture("cube", "R16G16_FLOAT", 2, 2, layers=6, mips=2)
    volume = frame.texture("volume", "BC7_UNORM", 4, 4, 2, contents=bytes(range(32)))
    picture = frame.texture("picture", "R8G8B8A8_UNORM", 4, 2)
    frame.draw(9, "ToneMap", targets=[picture], reads={"t0": copied})
    frame.copy(8, light, copied)
    frame.clear(0, light)
    solid = frame.draw(1, "M[Stone]_Gbuf", vertex="Skin", count=36, targets=[normals], depth=depth, stencil_ref=16)
    solid.bind("vb0", frame.buffer("mesh", bytes(range(64))), offset=16, size=32, stride=8).bind("t3", None, "g_Spare")
    solid.constants("b1", "cbObject", {"world": (0, np.arange(12.0).reshape(3, 4))}, stage="vs")
    faces = [np.full((2 >> mip, 2 >> mip, 2), 10.0 * face + mip) for face in range(6) for mip in range(2)]
    frame.dispatch(2, "CopyCube", (1, 1, 6)).bind("u0", cube, mip=0).bind("u1", cube, mip=1, after=faces)
    for number in range(2):
        region = frame.draw(3, "Region[Box]", targets=[light], blend=("One", "One"), reads={"t1": normals, "t25": cube})
        region.bind("t27", volume, "g_Volume").bind("s0", filter="Linear Linear Point")
        values = {"ratio": (0, ratio), "number": (4, number), "taps": (16, Rows([[1.0, 2.0], [3.0, 4.0]]))}
        region.constants("b3", "cbRegion", values, buffer=frame.buffer("ring", size=4096, heap="upload"))
    region.readback("o0", before=np.zeros((2, 4, 3)), after=np.arange(24.0).reshape(2, 4, 3))
    return frame


@pytest.fixture
def sketch():
    return small_sketch


@pytest.fixture
def folder(tmp_path):
    return small_sketch(hour=8.5, map="m10_00_00_00").write(tmp_path / "gate")


@pytest.fixture
def edit():
    def change_json(path, change):
        stored = json.loads(path.read_bytes())
        change(stored)
        path.write_text(json.dumps(stored))

    return change_json
