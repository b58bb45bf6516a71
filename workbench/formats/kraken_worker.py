"""The child process of `workbench.formats.kraken`. It runs as a script, on the standard library and pyooz alone.

A request is a count of blocks, then each block's stored size, decoded size and bytes. The answer is the decoded
bytes. The process ends on any failure, when its input ends because the parent has gone, and when it has given no
answer for a while, whether it hangs or is idle.
"""

import contextlib
import faulthandler
import os
import struct
import sys


def serve(library: str, seconds: float) -> None:
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the library prints must not pass for an answer
    if sys.platform == "linux":  # a pipe that holds a whole block halves the time of reading large files
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(answers, fcntl.F_SETPIPE_SZ, 1 << 20)
    sys.path.append(library)
    import ooz

    answers.write(b"K")
    answers.flush()
    faulthandler.dump_traceback_later(seconds, exit=True)  # the one timer that fires while C code hangs
    while count := int.from_bytes(requests.read(4), "little"):
        blocks = []
        for _ in range(count):
            stored, decoded = struct.unpack("<II", requests.read(8))
            blocks.append((requests.read(stored), decoded))
        for block, decoded in blocks:
            answers.write(ooz.decompress(block, decoded))
        answers.flush()
        faulthandler.dump_traceback_later(seconds, exit=True)


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
