"""Opening an archive, and typing params."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Ratio, best_time, peak_bytes

import workbench as wb
from workbench.demo.writers.archive import write_archive
from workbench.formats import dcx

PARAMS = ("WeatherParam", "WeatherLotParam", "WeatherAssetReplaceParam", "GparamRefSettings", "MapDefaultInfoParam")
READ_ONE = "import sys, workbench as wb; wb.open_game(sys.argv[1], 'elden-ring', sys.argv[1]).read('/map/0.bin')"
MEASURED = """
import sys, tracemalloc, workbench.game, cryptography.hazmat.primitives.ciphers, platformdirs
tracemalloc.start()
{}
print(tracemalloc.get_traced_memory()[1])
"""


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        for entries in (4_000, 40_000):  # the two peaks of memory should be alike
            yield open_archive(Path(folder, str(entries)), entries)
    if corpus:
        yield type_params(Path(corpus, "elden-ring"))


def open_archive(folder, entries):
    write_archive(folder, "elden-ring", "data2", ((f"/map/{n}.bin", bytes(512)) for n in range(entries)), folder)
    environment = os.environ | {"SOULS_WORKBENCH_CACHE": str(folder.parent / "cache")}

    def fresh(code):
        return subprocess.check_output([sys.executable, "-c", code, folder], env=environment)

    fresh(READ_ONE)
    return Ratio(
        f"open an archive of {entries:,} entries with a cached index and read a file, in a new process",
        "importing pandas",
        best_time(lambda: fresh(READ_ONE)),
        best_time(lambda: fresh("import pandas")),
        times_as_long=2,
        peak_bytes=int(fresh(MEASURED.format(READ_ONE))),
    )


def type_params(folder):
    def typed():
        game = wb.open_game(folder, "elden-ring")
        return [game.param(name) for name in PARAMS]

    stored = (folder / "regulation.bin").read_bytes()
    return Ratio(
        "five weather and map params, typed",
        "decompressing the regulation",
        best_time(typed, 5),
        best_time(lambda: dcx.decompress(stored), 5),
        times_as_long=3,
        peak_bytes=peak_bytes(typed),
    )
