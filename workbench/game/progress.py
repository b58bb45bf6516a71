"""A progress bar for work that turns out to be slow, where somebody is watching."""

import os
import sys
from collections.abc import Iterable, Sequence

from workbench.base.locations import EXCHANGE

DELAY_SECONDS = 1.0


def with_progress(paths: Sequence[str], label: str) -> Iterable[str]:
    in_notebook = "ipykernel" in type(sys.stderr).__module__
    # Under the runner, a notebook's output is stored.
    if EXCHANGE in os.environ or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        return paths
    from tqdm import tqdm

    return tqdm(paths, label, unit=" files", delay=DELAY_SECONDS, leave=False)
