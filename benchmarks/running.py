"""DXBC's constant reads beside vkd3d-compiler, and a tone-map program beside the same formula in numpy."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
from harness import Ratio, best_time, peak_bytes

from workbench import open_program

COMPILED = Path(__file__).parents[1] / "tests/programs/compiled"
TINT = np.float32([[0.9, 0.1, 0], [0.2, 0.7, 0.1], [0, 0.3, 0.7]])
CONSTANTS = {"exposure": 2, "glare_scale": 0.5, "inverse_gamma": 1 / 2.2, "white_scale": 1.25, "tint": TINT}


def plain_tone_map(scene, glare):
    x = (scene * 2 + glare * 0.5) @ TINT.T
    curve = (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3
    return np.dstack([np.clip(curve * 1.25, 0, 1) ** (1 / 2.2), np.ones(x.shape[:2], np.float32)])


def tone_map(kind):
    scene, glare = np.random.default_rng(0).random((2, 1440, 2560, 3), np.float32) + np.float32(0.01)

    def ours():
        program = open_program(COMPILED / f"tone_map.{kind.lower()}")
        return program.run(size=(2560, 1440), constants=CONSTANTS, resources={"scene": scene, "glare": glare})

    np.testing.assert_allclose(ours()["SV_Target"], plain_tone_map(scene, glare), atol=1e-5)
    return Ratio(
        f"A {kind} tone-map program over 2560 x 1440",
        "the same formula in numpy",
        best_time(ours),
        best_time(lambda: plain_tone_map(scene, glare)),
        times_as_long=2,
        peak_bytes=peak_bytes(ours),
    )


def benchmarks(corpus):
    yield from map(tone_map, ["DXBC", "DXIL"])
    if corpus and shutil.which("vkd3d-compiler"):
        files = sorted((corpus / "programs/dxbc").glob("*.dxbc"))
        yield Ratio(
            f"`constant_reads` of {len(files)} DXBC programs",
            "vkd3d-compiler, one by one",
            best_time(lambda: [open_program(file).constant_reads for file in files]),
            best_time(
                lambda: [subprocess.run(["vkd3d-compiler", file], capture_output=True, check=True) for file in files]
            ),
            times_faster=2,
        )
