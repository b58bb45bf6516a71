"""Puts copies of packaged notebooks in the user's workspace, never over anything of the user's."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from workbench.base.locations import bundled, move, scratch_folder, write_whole
from workbench.claims.plain import json_digest
from workbench.study.analyses import (
    CLAIMS,
    COPY_MARK,
    NOTEBOOK,
    UPGRADING,
    cell_texts,
    copied_from,
    is_untouched_copy,
    source_digest,
)

RUN_COMMAND = "SOULS_WORKBENCH_RUN"  # in JupyterLab's terminal: `run`, with the data that `lab` was given
# The tour and the recipes as earlier releases shipped them, by `_cells_digest`.
_EARLIER_NOTEBOOKS = {"af5f3dd6e9a16b9e", "cf76c759a74ae06d", "03c7212b0f6e1f1c", "72b2ba5d4b2cbfba"}


def furnish(workspace: Path) -> list[str]:
    """Add what is not there yet, and renew an earlier release's untouched copies. Returns what the user should know."""
    notices, notebooks = [], bundled("notebooks")
    for source in [*sorted(notebooks.glob("*.ipynb")), notebooks / "tour" / CLAIMS]:
        copy = workspace / "notebooks" / source.relative_to(notebooks)
        if not os.path.lexists(copy):
            write_whole(copy, source.read_bytes())
        elif (digest := _cells_digest(copy)) in _EARLIER_NOTEBOOKS:
            notices.append(_keep_outputs(copy, f"earlier-{digest[:8]}-{copy.name}", f"notebooks/{copy.name}"))
            write_whole(copy, source.read_bytes())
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


def _cells_digest(notebook: Path) -> str:
    return json_digest(list(filter(None, cell_texts(notebook))))[:16]


def _renew(source: Path, copy: Path) -> str:
    notice = _keep_outputs(copy / NOTEBOOK, f"earlier-{copied_from(copy)[:8]}.ipynb", f"analyses/{copy.name}")
    _copy_files(source, copy)
    _mark(copy)
    return notice


def _keep_outputs(notebook: Path, name: str, renewed: str) -> str:
    """The text is ours, but outputs that were saved with it are the user's. Returns a notice if there are some."""
    content = notebook.read_bytes()
    if not any(cell.get("outputs") for cell in json.loads(content)["cells"]):
        return ""
    write_whole(notebook.with_name(name), content)
    return f"{renewed} is renewed; the notebook that you ran is now {name}."
