"""Prints each ratio beside its target: python benchmarks/run.py [TOPIC ...]

Benchmarks on real files read SOULS_WORKBENCH_CORPUS, and are left out without it.
"""

import importlib
import os
import sys
from pathlib import Path

from harness import Ratio

from workbench.reports.markdown import table

TOPICS = sorted({file.stem for file in Path(__file__).parent.glob("*.py")} - {"run", "harness"})


def row(ratio: Ratio) -> list[str]:
    share = ratio.seconds / ratio.baseline_seconds
    if ratio.times_faster:
        found, target, met = f"{1 / share:,.1f}x faster", f"{ratio.times_faster:,g}x", 1 / share >= ratio.times_faster
    else:
        limit = ratio.times_as_long
        found, target, met = f"{share:.2f}x as long", f"{limit:g}x" if limit else "none", not limit or share <= limit
    memory = f"{ratio.peak_bytes / 1e6:,.1f} MB" if ratio.peak_bytes else ""
    memory += f", from {ratio.baseline_bytes / 1e6:,.0f}" if ratio.baseline_bytes else ""
    if ratio.most_bytes:
        memory += f" (target {ratio.most_bytes / 1e6:,.0f}{', missed' * (ratio.peak_bytes > ratio.most_bytes)})"
    return [ratio.work, ratio.baseline, f"{ratio.seconds:.3g} s", found, target + ("" if met else ", missed"), memory]


def main(topics: list[str]) -> None:
    corpus = os.environ.get("SOULS_WORKBENCH_CORPUS")
    print(table(["Work", "Baseline", "Time", "Ratio", "Target", "Peak memory"], []))
    for topic in topics or TOPICS:
        for ratio in importlib.import_module(topic).benchmarks(corpus and Path(corpus).resolve()):
            print(f"| {' | '.join(row(ratio))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
