"""Puts copies of packaged notebooks in the user's working folder, never over anything."""

import shutil
from pathlib import Path

from workbench.catalogue import COPY_MARK, source_digest
from workbench.errors import UsageError
from workbench.locations import bundled


def furnish(workspace: Path) -> None:
    """Add the tour, the recipes and the analyses that are not there yet."""
    for notebook in bundled("notebooks").glob("*.ipynb"):
        copy_new(notebook, workspace / "notebooks" / notebook.name)
    for analysis in bundled("analyses").glob("*/"):
        copy = workspace / "analyses" / analysis.name
        if copy_new(analysis, copy):
            (copy / COPY_MARK).write_text(source_digest(copy), encoding="utf-8")


def copy_new(source: Path, target: Path) -> bool:
    """Copy a file or folder unless the target exists. The copy is writable even if the source is not."""
    if target.exists() or source.name.startswith((".", "__pycache__")):
        return False
    if source.is_dir():
        target.mkdir(parents=True)
        for child in source.iterdir():
            copy_new(child, target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return True


def refuse_game_files(workspace: Path) -> None:
    for folder in (workspace.resolve(), *workspace.resolve().parents):
        if any((folder / name).exists() for name in ("eldenring.exe", "sekiro.exe")):
            raise UsageError(f"{folder} is a game folder, where the workbench never writes: work from another folder")
