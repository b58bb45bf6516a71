"""Volumes and packages, beside the plain way to do the same work."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from harness import Ratio, best_time, peak_bytes

import workbench as wb
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.textures import PackageDocument
from workbench.formats import dcx, pixels

MAP = "m10_00_00_00"


def benchmarks(corpus: Path | None) -> Iterator[Ratio]:
    yield _volume()
    with tempfile.TemporaryDirectory() as folder:
        yield _package(Path(folder))


def _volume() -> Ratio:
    data = PackageDocument("elden-ring", MAP, 0).add_volume(0, "W", np.random.default_rng(0).random((84, 84, 84))).data

    def by_slices() -> np.ndarray:
        slices = np.frombuffer(data, np.uint8).reshape(84, -1)
        return np.stack([imagecodecs.bcn_decode(part, 7, shape=(84, 84, 4)) for part in slices]) / np.float32(255)

    ours = best_time(lambda: pixels.decode(data, "BC7_UNORM", 84, 84, 84), 10)
    return Ratio(
        "A BC7 volume of 84 cubed", "imagecodecs, slice by slice", ours, best_time(by_slices, 10), times_as_long=1.2
    )


def _package(folder: Path) -> Ratio:
    document = PackageDocument("elden-ring", MAP, 0)
    for group in range(128):
        document.add_group(group, size=(60, 44, 60), cube_size=128, mips=5)
    file = folder / document.path[1:]
    file.parent.mkdir(parents=True)
    file.write_bytes(compress(document.to_bytes()))

    def one_group() -> object:
        return wb.open_game(folder, "elden-ring").volumes(MAP, 0, group=100)

    return Ratio(
        "One group's volumes from a package of Stormveil's size",
        "decompressing the package",
        best_time(one_group),
        best_time(lambda: dcx.decompress(file.read_bytes())),
        times_as_long=2,
        peak_bytes=peak_bytes(one_group),
    )
