"""Kraken blocks, decoded by pyooz in a child process, because damaged input can crash that library."""

import atexit
import contextlib
import importlib.util
import io
import mmap
import os
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from workbench.errors import FormatError, WorkbenchError

SECONDS_WITHOUT_ANSWER = 30.0  # pyooz decodes the largest file that we accept in a second or two
WINDOW_BYTES = 2 << 20  # shared with the child. Through a pipe, bytes take longer to move than to decode
_WORKER = Path(__file__).with_name("kraken_worker.py")
_READY = b"K"
_BLOCK_HEADER = struct.Struct("<II")

Blocks = Sequence[tuple[bytes, int]]


class Decoder:
    """One child process, started on first use and replaced when it dies. Threads take turns.

    `library` is the folder that holds the `ooz` module; by default, the one that this interpreter would import.
    """

    _child: "subprocess.Popen[bytes] | None"
    _window: mmap.mmap

    def __init__(self, library: str | None = None, seconds: float = SECONDS_WITHOUT_ANSWER) -> None:
        self._library, self._seconds = library, seconds
        self.disown()

    def decode(self, *runs: Blocks) -> list[bytes]:
        """Decode and join the blocks of each run. A block is given with its decoded size."""
        size = sum(decoded for run in runs for _, decoded in run)
        with self._turn:
            # A used child can die of an earlier file, of its timer or of Ctrl-C: only a fresh one condemns the data.
            for _ in range(2 if self._child else 1):
                plain = self._exchange(runs, size)
                if (done := sum(map(len, plain))) == size:
                    return plain
        raise FormatError(f"the Kraken stream is damaged: expected {size} bytes, but decoding stopped at {done}")

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            with contextlib.suppress(OSError), child:  # closes the pipes and waits
                pass

    def disown(self) -> None:
        """Start afresh without touching the child, as a forked copy of this process must."""
        self._child = None
        self._turn = threading.Lock()

    def _exchange(self, runs: Sequence[Blocks], size: int) -> list[bytes]:
        plain, blocks = [io.BytesIO() for _ in runs], [block for run in runs for block in run]
        targets = (target for target, run in zip(plain, runs, strict=True) for _ in run)
        try:
            child = self._child or self._start()
            assert child.stdin and child.stdout
            with contextlib.suppress(OSError), memoryview(self._window) as window:
                for batch in _batches(blocks):
                    self._window.seek(0)
                    for stored, decoded in batch:
                        self._window.write(_BLOCK_HEADER.pack(len(stored), decoded) + stored)
                    child.stdin.write(len(batch).to_bytes(4, "little"))
                    if child.stdout.read(1) != _READY:
                        break
                    at = 0
                    for _, decoded in batch:
                        at += next(targets).write(window[at : at + decoded])
        finally:
            if sum(each.tell() for each in plain) != size:  # also after an interrupt: the child may still be writing
                self.close()
        return [each.getvalue() for each in plain]

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-I", "-S", str(_WORKER), self._library or _installed_library(), str(self._seconds)]
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(WINDOW_BYTES))
            file.seek(0)
            self._window = mmap.mmap(file.fileno(), WINDOW_BYTES)
            self._child = child = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,  # only the three standard files reach a child in the same way on every system
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        assert child.stdout
        if child.stdout.read(1) != _READY:
            raise WorkbenchError('pyooz is installed but does not load: `python -c "import ooz"` shows why')
        return child


def _batches(blocks: Blocks) -> Iterator[Blocks]:
    """Runs of blocks that fit the window, both as stored and decoded."""
    start = used = 0
    for at, (stored, decoded) in enumerate(blocks):
        room = max(_BLOCK_HEADER.size + len(stored), decoded)
        if used + room > WINDOW_BYTES:
            yield blocks[start:at]
            start, used = at, 0
        used += room
    yield blocks[start:]


def _installed_library() -> str:
    spec = importlib.util.find_spec("ooz")
    if spec is None or spec.origin is None:
        raise WorkbenchError("reading Kraken files needs the pyooz package: `pip install pyooz`")
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


_decoder = Decoder()
decode, close = _decoder.decode, _decoder.close
atexit.register(close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_decoder.disown)
