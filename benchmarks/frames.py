"""Reading a constant across a large frame, `doctor` and `slim` on it, and running a recorded program."""

import json
import tempfile
from pathlib import Path

import numpy as np
from commands import WORKBENCH, timed
from harness import Ratio, best_time, peak_bytes
from running import COMPILED

from workbench import open_frame
from workbench.claims import evidence
from workbench.demo.writers.frame import FrameSketch

DRAWS = 5000


def scene_frame(draws: int = DRAWS) -> FrameSketch:
    """Draws as a game's are: 200 materials, each draw with its own matrix, three blocks, eight textures and a mesh."""
    frame = FrameSketch("elden-ring")
    targets = [frame.texture(f"gbuffer {n}", "R8G8B8A8_UNORM", 64, 36) for n in range(5)]
    depth = frame.texture("depth", "D32_FLOAT_S8X24_UINT", 64, 36)
    maps = [frame.texture(f"map {n}", "BC7_UNORM", 4, 4, contents=n.to_bytes(16)) for n in range(500)]
    meshes = [frame.buffer(f"mesh {n}", n.to_bytes(48)) for n in range(200)]
    for n in range(draws):
        reads = {f"t{slot}": maps[(n + slot) % 500] for slot in range(8)} | {"vb0": meshes[n % 200]}
        draw = frame.draw(n, f"M[{n % 200}]", vertex="Mesh", targets=targets, depth=depth, reads=reads)
        draw.constants("b8", "cbSceneParam", {"SC_PreExposure": (1000, 1.0)}, size=2016)
        draw.constants("b1", "cbMtdParam", {"colour": (0, [n % 200 / 200] * 4)})
        draw.constants("b2", "cbObjMatrix", {"mWorld": (0, np.eye(3, 4) * n)}, stage="vs")
    return frame


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as scratch:
        folder = scene_frame().write(Path(scratch, "scene"))
        text = (folder / "events.json").read_bytes()
        for name, kind in (("SC_PreExposure", "shared"), ("mWorld", "different in each")):

            def read(name=name):
                with evidence.recording():
                    assert len(open_frame(folder).constant(name).values) == DRAWS

            yield Ratio(
                f"open {DRAWS:,} draws and read a constant, {kind}",
                "json.loads of the events",
                best_time(read),
                best_time(lambda: json.loads(text)),
                times_as_long=2,
                peak_bytes=peak_bytes(read),
            )
        home = Path(scratch)
        opening = min(timed(home, "-c", "import workbench; workbench.open_frame('scene').events") for _ in range(2))[0]
        for command in (("doctor", "--frames", "scene"), ("slim", "scene", "--out", "slim")):
            seconds, peak = timed(home, *WORKBENCH, *command)
            work = f"`{command[0]}` on a frame of {DRAWS:,} draws"
            yield Ratio(work, "a script that opens its events", seconds, opening, peak_bytes=peak)
        yield recorded_tone_map(home / "tone-map")


def recorded_tone_map(folder, width=2560, height=1440):
    scene, settings = np.random.default_rng(0).random((height, width, 4)).astype(np.float16), np.ones(16, np.float32)
    sketch = FrameSketch("elden-ring")
    draw = sketch.draw(0, "ToneMap", targets=[sketch.texture("picture", "R10G10B10A2_UNORM", width, height)])
    draw.bytecode["ps"] = (COMPILED / "tone_map.dxil").read_bytes()
    draw.constants("b0", "ToneMap", data=settings.tobytes())
    for register in ("t0", "t1"):
        draw.bind(register, sketch.texture(register, "R16G16B16A16_FLOAT", width, height), before=scene)
    program = open_frame(sketch.write(folder)).program(1)

    def recorded():
        return open_frame(folder).run(1)

    def given():
        return program.run(size=(width, height), constants={"b0": settings}, resources={"t0": scene, "t1": scene})

    work, baseline = f"`frame.run` of a tone map over {width} x {height}", "`program.run` on arrays in memory"
    return Ratio(work, baseline, best_time(recorded), best_time(given), peak_bytes=peak_bytes(recorded))
