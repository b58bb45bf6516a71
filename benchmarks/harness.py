"""What every benchmark shares. A benchmark module has `def benchmarks(corpus)` that yields `Ratio`s."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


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
