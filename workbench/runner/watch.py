"""Notes what a user's notebook reads, looks for or imports besides game files, each as it was at that moment."""

import functools
import hashlib
import os
import site
import stat
import sys
import sysconfig
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.base.locations import PACKAGE
from workbench.claims.plain import json_digest

MAX_HASHED_BYTES = 256 << 20  # a larger file is known by its size and time
_LOOKING = {os: ("stat", "lstat", "access"), os.path: ("exists", "lexists", "isfile", "isdir")}
_STARTING = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.forkpty", "os.startfile")
_STANDARD = os.path.join(sysconfig.get_path("stdlib"), "")
_SITES = tuple(os.path.join(folder, "") for folder in (*site.getsitepackages(), site.getusersitepackages()))
_SITES = tuple(folder for folder in _SITES if folder != os.path.join(sys.prefix, ""))  # Windows lists the prefix too
# The library records its own reads as facts, or in a run's stamp. These modules read files that neither covers.
_UNRECORDED = ("backend.py", "manifests.py", "tomlfile.py")


def state_of(key: str) -> str:
    """What an input, such as `read:/a/b.csv`, is like now."""
    how, _, name = key.partition(":")
    if how in ("variable", "program"):  # what another program read is unknown, so it never counts as unchanged
        return json_digest(os.environ.get(name)) if how == "variable" else os.urandom(8).hex()
    try:
        found = os.stat(name)
        if stat.S_ISDIR(found.st_mode):
            names = os.listdir(name) if how == "read" else []
            return json_digest(sorted(entry for entry in names if not entry.startswith((".", "__pycache__"))))
        if how == "look" or not stat.S_ISREG(found.st_mode):
            return str(found.st_size)
        if found.st_size > MAX_HASHED_BYTES:
            return f"{found.st_size} {found.st_mtime_ns}"
        with open(name, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return ""


def change_of(key: str) -> str:
    how, _, name = key.partition(":")
    reasons = {"variable": f"the environment variable {name} changed", "program": "it starts another program"}
    return reasons.get(how, f"{name} changed")


class Watch:
    """It cannot be stopped, so it is for a kernel that serves one notebook. Nothing under `ignored` is an input."""

    def __init__(self, *ignored: str | Path) -> None:
        self.seen = {f"read:{folder}": state_of(f"read:{folder}") for folder in _SITES}  # their names hold versions
        self._ignored = (
            _STANDARD,
            *_SITES,
            "/proc/",
            "/sys/",
            "/dev/",
            *(os.path.join(p, "") for p in (PACKAGE, *ignored)),
        )
        self._busy = threading.local()
        sys.addaudithook(self._on_event)
        # Python reports no event for these.
        for module, names in _LOOKING.items():
            for name in names:
                self._wrap(module, name, lambda path=None, *_, **__: self._note("look", path))
        self._wrap(type(os.environ), "__getitem__", lambda _, name: self._note("variable", name))

    def _wrap(self, owner: Any, name: str, tell: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            tell(*args, **kwargs)
            return original(*args, **kwargs)

        setattr(owner, name, watched)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in able:
                able.add(watched)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            self._note("made" if flags & (os.O_TRUNC | os.O_EXCL) else "" if flags & os.O_WRONLY else "read", path)
        elif event in ("os.listdir", "os.scandir", "sqlite3.connect"):
            self._note("read", arguments[0] or ".")
        elif event == "os.mkdir":
            self._note("folder", arguments[0])
        elif event == "import":
            self._note("read", arguments[1])
        elif event in _STARTING:
            self._note("program", "")

    def _note(self, how: str, subject: Any) -> None:
        if not how or not isinstance(subject, str | bytes | os.PathLike) or getattr(self._busy, "now", False):
            return
        self._busy.now = True
        try:
            name = os.fsdecode(subject)
            name = name if how in ("variable", "program") else _source(os.path.abspath(name))
            if how == "made" or (how == "folder" and not os.path.exists(name)):  # the notebook's own output
                self._ignored += (os.path.join(name, ""),)
            elif how != "folder" and f"{how}:{name}" not in self.seen and self._is_input(how, name):
                self.seen[f"{how}:{name}"] = state_of(f"{how}:{name}")
        finally:
            self._busy.now = False

    def _is_input(self, how: str, name: str) -> bool:
        if os.path.join(name, "").startswith(self._ignored):
            return False
        caller = _caller()
        is_recorded = caller.startswith(os.path.join(PACKAGE, "")) and not caller.endswith(_UNRECORDED)
        return not is_recorded and not (how == "variable" and caller.startswith(_SITES))


def _source(path: str) -> str:
    """A module's source is not opened when its compiled copy is fresh."""
    file = Path(path)
    return str(file.parent.parent / f"{file.name.partition('.')[0]}.py") if file.parent.name == "__pycache__" else path


def _caller() -> str:
    """The file of the nearest code that is neither Python's own nor this module."""
    frame: Any = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        is_standard = file.startswith("<frozen") or (file.startswith(_STANDARD) and not file.startswith(_SITES))
        if file != __file__ and not is_standard:
            return file
        frame = frame.f_back
    return ""
