"""A progress bar for work that turns out to be slow, where somebody is watching."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from workbench.base.locations import EXCHANGE

T = TypeVar("T")
DELAY_SECONDS = 1.0


def announce(work: str) -> None:
    """Say that slow work begins, also in a log."""
    if EXCHANGE not in os.environ and sys.stderr:
        print(work, file=sys.stderr, flush=True)


def with_progress(items: Sequence[T], label: str, unit: str = "files") -> Iterable[T]:
    in_notebook = "ipykernel" in type(sys.stderr).__module__
    # Under the runner, a notebook's output is stored.
    if EXCHANGE in os.environ or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        return items
    from tqdm import tqdm

    return tqdm(items, label, unit=f" {unit}", delay=DELAY_SECONDS, leave=False)
