"""The bundled notebooks, the workspace and the cache; which folders may be used; how a file is put in place."""

import atexit
import functools
import os
import shutil
import tempfile
import time
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from workbench.base.games import TRAITS
from workbench.errors import UsageError

PACKAGE = Path(__file__).parents[1]
EXCHANGE = "SOULS_WORKBENCH_EXCHANGE"  # in the runner's kernels, names the folder through which they talk to it
WORKSPACE = "SOULS_WORKBENCH_WORKSPACE"  # how `run` and `lab` tell a kernel, which works in a subfolder
STARTED_AS = "SOULS_WORKBENCH_STARTED_AS"  # set by start.py, whose users have no `souls-workbench` on their path
SCRATCH = ".souls-workbench-"
REPLACE_WAITS = (0.01, 0.05, 0.2, 1.0)  # seconds


def own_command() -> str:
    """What this user types to start the workbench."""
    return os.environ.get(STARTED_AS, "souls-workbench")


def bundled(folder: str) -> Path:
    """`analyses`, `notebooks` or `data_manifests`: inside a wheel's package, or beside it in a checkout."""
    packed = PACKAGE / "bundled"
    return (packed if packed.is_dir() else PACKAGE.parent) / folder


def workspace(folder: Path | None = None) -> Path:
    """The folder with the user's own `analyses` and `data_manifests`. In a checkout those are the packaged ones."""
    here = (folder or Path(os.environ.get(WORKSPACE, ""))).resolve()
    if folder is None and (here.name in ("analyses", "notebooks") or here.parent.name == "analyses"):
        root = here.parents[here.parent.name == "analyses"]
        is_part = any(root.glob("analyses/*/claims.toml")) and not (here / "analyses").is_dir()
        here = root if is_part else here
    return here / "workspace" if here == bundled("analyses").parent.resolve() else here


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder that goes when the block ends. One that a killed process left behind goes with the next."""
    from filelock import FileLock

    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    for left in parent.glob(f"{SCRATCH}*/held"):
        with suppress(OSError):  # it is in use, or another user's
            with FileLock(left.with_name("lock"), timeout=0):
                pass
            shutil.rmtree(left.parent)
    folder = Path(tempfile.mkdtemp(prefix=SCRATCH, dir=parent))
    try:
        with FileLock(folder / "lock", thread_local=False):
            (folder / "held").touch()
            (folder / "s").mkdir()
            yield folder / "s"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def cache_folder(name: str) -> Path:
    """A folder of the user's own cache, or of `SOULS_WORKBENCH_CACHE`. Everything in it can be made again."""
    import platformdirs

    root = Path(os.environ.get("SOULS_WORKBENCH_CACHE") or platformdirs.user_cache_dir("souls-workbench", False))
    try:
        root.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir(mode=0o700, exist_ok=True)
        probe = root / name / f".{uuid.uuid4().hex}"  # on Windows, only writing tells whether one may
        probe.touch()
        probe.unlink()
    except OSError as error:
        root = _passing_cache(error.strerror)
        (root / name).mkdir(exist_ok=True)
    return root / name


@functools.cache
def _passing_cache(reason: str) -> Path:
    advice = "nothing is kept for the next run: set SOULS_WORKBENCH_CACHE to another folder"
    warnings.warn(f"the cache folder cannot be written ({reason}), so {advice}", stacklevel=1)
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder())


def existing_folder(place: str | os.PathLike[str]) -> Path:
    """A folder that the user named, as an absolute path."""
    path = Path(place).expanduser()
    if not path.is_dir():
        advice = ": turn a capture into a frame folder with `export-frame`" if path.suffix.lower() == ".rdc" else ""
        raise UsageError(f"{path} is not a folder{advice}")
    return path.resolve()


def refuse_game_folder(place: Path, known: Collection[str] = ()) -> None:
    """Refuse to write under one of the `known` game folders, or under any that holds a game's executable."""
    executables = [game.executable.lstrip("/") for game in TRAITS.values()]
    for folder in (place.resolve(), *place.resolve().parents):
        if folder in map(Path, known) or any((folder / name).exists() for name in executables):
            raise UsageError(f"{folder} is a game folder, and nothing is written inside a game folder: choose another")


def write_whole(path: Path, content: bytes | str) -> None:
    """Write a file so that readers see the old content or the new, never a part. Text is UTF-8, line ends as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move(source: Path, target: Path) -> Path:
    for seconds in REPLACE_WAITS:
        try:
            return source.replace(target)
        except PermissionError:  # Windows refuses while another run or a virus scanner has either one open
            time.sleep(seconds)
    return source.replace(target)
