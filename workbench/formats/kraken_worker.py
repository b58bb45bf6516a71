"""The child process of `workbench.formats.kraken`. It runs as a script, on the standard library and pyooz alone.

Its standard error is a file that both sides map. There the parent puts each block's stored size, decoded size and
bytes, and then sends the count of blocks. The decoded bytes replace them, and one byte answers. The process ends on
any failure, when its input ends because the parent has gone, and when it has given no answer for a while, whether it
hangs or is idle.
"""

import faulthandler
import mmap
import os
import struct
import sys


def serve(library: str, seconds: float) -> None:
    requests, answers, window = sys.stdin.buffer, os.dup(1), mmap.mmap(2, 0)
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # what the library prints must not pass for an answer
        os.dup2(silence, stream)
    sys.path.append(library)
    import ooz

    while True:
        os.write(answers, b"K")
        faulthandler.dump_traceback_later(seconds, exit=True)  # the one timer that fires while C code hangs
        if not (count := int.from_bytes(requests.read(4), "little")):
            return
        window.seek(0)
        blocks = []
        for _ in range(count):
            stored, decoded = struct.unpack("<II", window.read(8))
            blocks.append((window.read(stored), decoded))
        window.seek(0)
        for block, decoded in blocks:
            if window.write(ooz.decompress(block, decoded)) != decoded:
                return


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
