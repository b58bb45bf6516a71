"""Sets up `.venv` beside this file on first use, then runs a workbench command or the tests.

python start.py run      any `souls-workbench` command, with its options
python start.py test     the tests; further arguments go to pytest
"""

import io
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def set_up(extras: str) -> None:
    """Install again only when the dependencies have changed."""
    stamp, wanted = ENVIRONMENT / f"installed{extras}.toml", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
    if subprocess.call(install, cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    point_at_checkout()
    stamp.write_bytes(wanted)


def point_at_checkout() -> None:
    """Python 3.11 reads a `.pth` file in Windows' legacy code page, which garbles a path with Japanese in it."""
    for library in (ENVIRONMENT / "Lib", *ENVIRONMENT.glob("lib/python*")):
        for pointer in library.glob("site-packages/*souls_workbench*.pth"):
            pointer.write_bytes(os.path.relpath(ROOT, pointer.parent).encode())


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("souls-workbench needs Python 3.11 or later.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a legacy code page cannot hold every folder's name
    if arguments[:1] == ["test"]:
        set_up("[test]")
        side_by_side = ["-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]  # keeps most modules whole
        return subprocess.call([PYTHON, "-m", "pytest", *side_by_side, *arguments[1:]], cwd=ROOT)
    set_up("")
    environment = {**os.environ, "SOULS_WORKBENCH_STARTED_AS": "python start.py"}  # for the commands that it advises
    command = subprocess.Popen([PYTHON, "-m", "workbench", *(arguments or ["--help"])], env=environment)
    while True:
        try:
            return command.wait()
        except KeyboardInterrupt:
            continue  # the command got it too, and is stopping its kernels


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
