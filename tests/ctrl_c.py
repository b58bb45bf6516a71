"""Ctrl-C for a command that a test started with the options in `LISTENING`."""

import signal
import subprocess
import sys

# Windows sends it to a whole console, so the command gets its own, which a third process joins to press the keys.
_PRESS = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1])) and windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""
if sys.platform == "win32":
    LISTENING = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    LISTENING = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}


def press(process):
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-c", _PRESS, str(process.pid)], check=True, capture_output=True)
    else:
        process.send_signal(signal.SIGINT)
