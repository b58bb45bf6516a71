"""Puts copies of packaged notebooks in the user's working folder, never over anything."""

import os
from pathlib import Path

from workbench.base.locations import bundled, write_whole
from workbench.study.analyses import COPY_MARK, NOTEBOOK, source_digest


def furnish(workspace: Path) -> None:
    """Add the tour, the recipes and the analyses that are not there yet."""
    for notebook in bundled("notebooks").glob("*.ipynb"):
        copy_new(notebook, workspace / "notebooks" / notebook.name)
    for notebook in bundled("analyses").glob(f"*/{NOTEBOOK}"):
        copy = workspace / "analyses" / notebook.parent.name
        if copy_new(notebook.parent, copy):
            (copy / COPY_MARK).write_text(source_digest(copy), encoding="utf-8")


def copy_new(source: Path, target: Path) -> bool:
    """Copy a file or folder unless the target exists. The copy is writable even if the source is not."""
    if os.path.lexists(target):
        return False
    for file in [source] if source.is_file() else list(filter(Path.is_file, source.rglob("*"))):
        inner = file.relative_to(source)
        if not any(part.startswith((".", "__pycache__")) for part in inner.parts):
            write_whole(target / inner, file.read_bytes())
    return True
