"""The command, in new processes. Peak memory is that of the command and all its kernels together."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from harness import CHECKOUT, Ratio, best_time

from workbench.study.analyses import find_analyses

WORKBENCH = ("-m", "workbench")


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        pandas = best_time(lambda: timed(home, "-c", "import pandas"))
        for argument in ("--help", "list"):
            seconds, peak = min(timed(home, *WORKBENCH, argument) for _ in range(3))
            yield Ratio(f"`{argument}`", "importing pandas", seconds, pandas, times_as_long=1, peak_bytes=peak)

        timed(home, *WORKBENCH, "status")  # generates the demo, which both sides then read
        first, peak = timed(home, *WORKBENCH, "run")
        analyses = find_analyses()
        work, baseline = f"the whole demo, {len(analyses)} notebooks with HTML", "`papermill` and `nbconvert` in series"
        yield Ratio(work, baseline, first, in_series(home, analyses), times_faster=4, peak_bytes=peak)
        yield again(home, "the same run again", first)

        if corpus:
            real = both_games(corpus, corpus / "path-lists")
            seconds, peak = timed(home, *WORKBENCH, "run", *real)
            yield Ratio("a full run on the real files", "the demo", seconds, first, peak_bytes=peak)
            yield again(home, "that run again", seconds, *real)


def both_games(folder, keys):
    return ["--elden-ring", folder / "elden-ring", "--sekiro", folder / "sekiro", "--keys", keys]


def again(home, work, first, *arguments, share=0.1):
    seconds, peak = min(timed(home, *WORKBENCH, "run", *arguments) for _ in range(3))
    return Ratio(work, "its first time", seconds, first, times_as_long=share, peak_bytes=peak)


def in_series(home, analyses):
    seconds = 0.0
    for analysis in analyses:
        executed = home / f"{analysis.name}.ipynb"
        seconds += timed(home, "-m", "papermill", analysis.notebook, executed, "--cwd", analysis.folder)[0]
        seconds += timed(home, "-m", "nbconvert", "--to", "html", executed)[0]
    return seconds


def environment(home, tree=CHECKOUT):
    """For a Python that imports the workbench of `tree`, and keeps its cache in `home`."""
    return os.environ | {"SOULS_WORKBENCH_CACHE": str(home / "cache"), "PYTHONPATH": str(tree)}


def timed(home, *arguments, tree=CHECKOUT):
    """Seconds and peak bytes of one Python command."""
    options = {"cwd": home, "env": environment(home, tree)}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    while True:
        try:
            status = process.wait(min(0.1, 0.02 + (time.perf_counter() - start) / 10))
        except psutil.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            continue
        if status:
            raise RuntimeError(f"{arguments} exited with {status}")
        return time.perf_counter() - start, peak
