"""Kraken blocks, decoded by pyooz in a child process, because damaged input can crash that library."""

import atexit
import contextlib
import importlib.util
import os
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from workbench.errors import FormatError, WorkbenchError

SECONDS_WITHOUT_ANSWER = 30.0  # pyooz decodes the largest file that we accept in a second or two
_WORKER = Path(__file__).with_name("kraken_worker.py")
_READY = b"K"


class Decoder:
    """One child process, started on first use and replaced when it dies. Threads take turns.

    `library` is the folder that holds the `ooz` module; by default, the one that this interpreter would import.
    """

    _child: "subprocess.Popen[bytes] | None"

    def __init__(self, library: str | None = None, seconds: float = SECONDS_WITHOUT_ANSWER) -> None:
        self._library, self._seconds = library, seconds
        self.disown()

    def decode(self, blocks: Sequence[tuple[bytes, int]]) -> bytes:
        """Decode and join blocks, each given with its decoded size."""
        size = sum(decoded for _, decoded in blocks)
        request = struct.pack("<I", len(blocks))
        request += b"".join(struct.pack("<II", len(data), decoded) + data for data, decoded in blocks)
        with self._turn:
            if self._child and self._child.poll() is not None:
                self.close()
            # A used child can die of an earlier file, of its timer or of Ctrl-C: only a fresh one condemns the data.
            for _ in range(2 if self._child else 1):
                plain = self._exchange(request, size)
                if len(plain) == size:
                    return plain
        raise FormatError(f"the Kraken stream is damaged: expected {size} bytes, but decoding stopped at {len(plain)}")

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

    def _exchange(self, request: bytes, size: int) -> bytes:
        plain = b""
        try:
            child = self._child or self._start()
            assert child.stdin and child.stdout
            with contextlib.suppress(OSError):
                child.stdin.write(request)
                child.stdin.flush()
                plain = child.stdout.read(size)
        finally:
            if len(plain) != size:  # also after an interrupt, which leaves half an answer in the pipe
                self.close()
        return plain

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-I", "-S", str(_WORKER), self._library or _installed_library(), str(self._seconds)]
        self._child = child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert child.stdout
        if child.stdout.read(1) != _READY:
            raise WorkbenchError('pyooz is installed but does not load: `python -c "import ooz"` shows why')
        return child


def _installed_library() -> str:
    spec = importlib.util.find_spec("ooz")
    if spec is None or spec.origin is None:
        raise WorkbenchError("reading Kraken files needs the pyooz package: `pip install pyooz`")
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


_decoder = Decoder()
decode = _decoder.decode
atexit.register(_decoder.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_decoder.disown)
