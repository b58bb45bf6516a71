"""Puts copies of packaged notebooks in the user's workspace, never over anything of the user's."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from workbench.base.locations import bundled, move, scratch_folder, write_whole
from workbench.study.analyses import COPY_MARK, NOTEBOOK, UPGRADING, copied_from, is_untouched_copy, source_digest


def furnish(workspace: Path) -> list[str]:
    """Add what is not there yet, and renew an earlier release's untouched copies. Returns what the user should know."""
    for notebook in bundled("notebooks").glob("*.ipynb"):
        if not os.path.lexists(copy := workspace / "notebooks" / notebook.name):
            write_whole(copy, notebook.read_bytes())
    notices = []
    for source in sorted(notebook.parent for notebook in bundled("analyses").glob(f"*/{NOTEBOOK}")):
        copy = workspace / "analyses" / source.name
        if not os.path.lexists(copy):
            copy_analysis(source, copy, _mark)
        elif copied_from(copy) not in ("", source_digest(source)):
            notices.append(
                _renew(source, copy)
                if is_untouched_copy(copy)
                else f"analyses/{copy.name} is your edit of an earlier release's. {UPGRADING}"
            )
    return list(filter(None, notices))


def copy_analysis(source: Path, target: Path, finish: Callable[[Path], None]) -> None:
    """The copy appears whole or not at all, and is writable even if the source is not."""
    with scratch_folder(target.parent) as scratch:
        _copy_files(source, scratch / target.name)
        finish(scratch / target.name)
        move(scratch / target.name, target)


def _copy_files(source: Path, target: Path) -> None:
    for file in filter(Path.is_file, source.rglob("*")):
        inner = file.relative_to(source)
        if not any(part.startswith((".", "__pycache__")) for part in inner.parts):
            write_whole(target / inner, file.read_bytes())


def _mark(copy: Path) -> None:
    write_whole(copy / COPY_MARK, source_digest(copy))


def _renew(source: Path, copy: Path) -> str:
    """The text is ours, but outputs that were saved with it are the user's."""
    notebook, kept = (copy / NOTEBOOK).read_bytes(), copy / f"earlier-{copied_from(copy)[:8]}.ipynb"
    has_outputs = any(cell.get("outputs") for cell in json.loads(notebook)["cells"])
    if has_outputs:
        write_whole(kept, notebook)
    _copy_files(source, copy)
    _mark(copy)
    return f"analyses/{copy.name} is renewed; the notebook that you ran is now {kept.name}." * has_outputs
