"""Decompresses the next files on another core while the caller parses these."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from workbench.errors import FormatError
from workbench.formats import binary, dcx

RUN_BYTES = 2 << 20  # small files go together, since handing one over costs more than decompressing it
MAX_AHEAD_BYTES = 8 << 20  # decompressed and not yet parsed; a larger file is decompressed with nothing ahead

Run = dict[str, bytes | FormatError]


def read_ahead(
    paths: Iterable[str], fetch: Callable[[str], bytes], decompress: Callable[[str, bytes], bytes]
) -> Iterator[tuple[str, bytes | FormatError]]:
    """Each file's content, or what is wrong with it. `fetch` runs in the caller's thread.

    `decompress` is for a file by itself, and names it in an error.
    """

    def decompressed(run: Run) -> Run:
        stored = {path: data for path, data in run.items() if isinstance(data, bytes)}
        with suppress(FormatError, MemoryError):
            if len(stored) > 1:
                return run | dict(zip(stored, dcx.decompress_together(stored), strict=True))
        return run | {path: binary.attempt(decompress, path, data) for path, data in stored.items()}

    ahead: deque[tuple[Future[Run], int]] = deque()
    with ThreadPoolExecutor(1) as thread:
        for run, size in _runs(paths, fetch):
            while ahead and size + sum(held for _, held in ahead) > MAX_AHEAD_BYTES:
                yield from ahead.popleft()[0].result().items()
            ahead.append((thread.submit(decompressed, run), size))
        while ahead:
            yield from ahead.popleft()[0].result().items()


def _runs(paths: Iterable[str], fetch: Callable[[str], bytes]) -> Iterator[tuple[Run, int]]:
    """Each with the size that it will have."""
    run: Run = {}
    total = 0
    for path in paths:
        data = binary.attempt(fetch, path)
        size = max(len(data), dcx.decoded_size(data, 0, len(data))) if isinstance(data, bytes) else 0
        if run and total + size > RUN_BYTES:
            yield run, total
            run, total = {}, 0
        run[path], total = data, total + size
    yield run, total
