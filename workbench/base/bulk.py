"""For building large tables."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARE_COLLECTIONS = 20_000  # new objects between searches for cycles, in processes that are ours alone


@contextmanager
def collector_paused() -> Iterator[None]:
    """While millions of records are made, Python's cycle collector would walk them all again and again, for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
