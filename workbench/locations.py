"""Where the bundled notebooks and the private cache are, and how a file is put in place."""

import os
import uuid
from pathlib import Path

PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """`analyses`, `notebooks` or `data_manifests`: inside a wheel's package, or beside it in a checkout."""
    packed = PACKAGE / "bundled"
    return (packed if packed.is_dir() else PACKAGE.parent) / folder


def cache_folder(name: str) -> Path:
    """A folder of the user's own cache, or of `SOULS_WORKBENCH_CACHE`. Everything in it can be made again."""
    import platformdirs

    root = Path(os.environ.get("SOULS_WORKBENCH_CACHE") or platformdirs.user_cache_dir("souls-workbench", False))
    root.mkdir(parents=True, exist_ok=True)
    (root / name).mkdir(mode=0o700, exist_ok=True)
    return root / name


def write_whole(path: Path, content: bytes | str) -> None:
    """Write a file so that readers see the old content or the new, never a part. Text is UTF-8, line ends as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
