"""A progress bar for work that turns out to be slow, where somebody is watching."""

import os
import sys
from collections.abc import Iterable, Sequence

DELAY_SECONDS = 1.0
UNDER_RUNNER = "SOULS_WORKBENCH_EXCHANGE"  # set in the runner's kernels, whose output is stored


def with_progress(paths: Sequence[str], label: str) -> Iterable[str]:
    in_notebook = "ipykernel" in type(sys.stderr).__module__
    if UNDER_RUNNER in os.environ or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        return paths
    from tqdm import tqdm

    return tqdm(paths, label, unit=" files", delay=DELAY_SECONDS, leave=False)
