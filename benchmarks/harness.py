"""What every benchmark shares. A benchmark module has `def benchmarks(corpus)` that yields `Ratio`s."""

import compileall
import io
import subprocess
import tarfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE, RELEASE_COMMIT = "0.1.0", "6230fe8"


@dataclass(frozen=True)
class Ratio:
    """Our time beside a baseline's, from one run. Give one of the two targets."""

    work: str
    baseline: str
    seconds: float
    baseline_seconds: float
    times_faster: float | None = None  # target: at least this many times faster
    times_as_long: float | None = None  # target: at most this many times the baseline's time
    peak_bytes: int | None = None
    most_bytes: float | None = None  # target for `peak_bytes`
    baseline_bytes: int | None = None


def released_tree(folder: Path) -> Path:
    """The last release's files, from this checkout's history."""
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "workbench", quiet=1)  # as the checkout's are after any use
    return folder


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that Python and numpy held at once, from a separate, untimed run."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
