"""Finds analyses: those that come with the package, and the user's own under `./analyses`."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.base.locations import bundled, workspace
from workbench.claims.declared import NAME, Declared, check_table, choose, declare
from workbench.claims.plain import json_digest
from workbench.errors import UsageError
from workbench.study import tomlfile

NOTEBOOK, CLAIMS, HELPERS = "analysis.ipynb", "claims.toml", "helpers.py"
COPY_MARK = ".copied"  # in a workspace's copy of a packaged analysis: its `source_digest` when it was copied
RELEASE_MARK = ".released"  # in a packaged analysis: its name and `source_digest` as we ship it
UPGRADING = "For a notebook of an earlier release, follow the steps under Upgrading in CHANGELOG.md."
HEADLINES = ("probe-groups", "far-tiles", "exposure-ratio", "light-sets")


@dataclass(frozen=True)
class Analysis:
    name: str
    folder: Path
    title: str
    summary: str
    claims: tuple[Declared, ...] = field(repr=False)
    packaged: bool = False  # it is, to the letter, the analysis of its name that comes with the workbench
    edited: bool = False  # it has such an analysis's name, but not its text
    digest: str = field(default="", repr=False)
    helpers: str = field(default="", repr=False)  # the text of its module

    @property
    def notebook(self) -> Path:
        return self.folder / NOTEBOOK


def load_analysis(folder: Path) -> Analysis:
    """An analysis is named by its folder, so a copy under another name is a new analysis."""
    folder = folder.resolve()
    name = folder.name.lower()
    with tomlfile.reading(folder / CLAIMS) as content:
        if not NAME.fullmatch(name):
            raise UsageError("an analysis's folder is named with letters, digits and hyphens")
        check_table(content, {"title": str, "summary": str, "claims": dict})
        claims = declare(name, content.get("claims", {}))
    title, summary, digest = content.get("title", name), content.get("summary", ""), source_digest(folder)
    released = _text(bundled("analyses") / name / RELEASE_MARK).strip()
    packaged, edited = released == f"{name} {digest}", released.startswith(f"{name} ")
    return Analysis(
        name, folder, title, summary, tuple(claims), packaged, edited and not packaged, digest, _text(folder / HELPERS)
    )


def reloaded(analysis: Analysis) -> Analysis:
    """The analysis as it is saved now. One with no digest was opened where there was no `claims.toml` yet."""
    is_unwritten = not analysis.digest and not (analysis.folder / CLAIMS).exists()
    is_current = is_unwritten or analysis.digest == source_digest(analysis.folder)
    return analysis if is_current else load_analysis(analysis.folder)


def analysis_folders() -> dict[str, Path]:
    """The headline analyses first. One in the workspace replaces the packaged one of its name, once it is edited."""
    folders = {
        file.parent.name.lower(): file.parent
        for root in (bundled("analyses"), workspace() / "analyses")
        for file in root.glob(f"*/{CLAIMS}")
        if not is_untouched_copy(file.parent)
    }
    order = [name for name in HEADLINES if name in folders] + sorted(folders)
    return {name: folders[name] for name in order}


def saved_cells(folder: Path) -> list[str]:
    """The text of the saved notebook's cells; none if it cannot be read, which a run reports in its own words."""
    return [cell.strip() for cell in cell_texts(folder / NOTEBOOK)]


def source_digest(folder: Path) -> str:
    """A digest of an analysis's claims, cells and helpers. Running the notebook and saving it does not change it."""
    return _digest(_text(folder / CLAIMS), *filter(None, [*cell_texts(folder / NOTEBOOK), _text(folder / HELPERS)]))


@functools.lru_cache(4)  # every check asks again
def _digest(*texts: str) -> str:
    return json_digest(texts)


def copied_from(folder: Path) -> str:
    """The digest of the packaged analysis that a folder began as; "" if it is no such copy."""
    return _text(folder / COPY_MARK).strip()


def cell_texts(notebook: Path) -> list[str]:
    """The text of each cell of a notebook; none if it cannot be read."""
    try:
        return list(_cell_texts(notebook.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return []


@functools.lru_cache(1)
def _cell_texts(notebook: bytes) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def is_untouched_copy(folder: Path) -> bool:
    """Such a copy must not hold back a newer release's analysis."""
    copied = copied_from(folder)
    return bool(copied) and (bundled("analyses") / folder.name).is_dir() and copied == source_digest(folder)


def find_analyses(names: Sequence[str] = ()) -> list[Analysis]:
    """Analyses by name or by folder; all of them if none is named."""
    known = analysis_folders()
    folders = [_folder(name, known) for name in names or known]
    return list({analysis.name: analysis for analysis in map(load_analysis, folders)}.values())


def _folder(name: str, known: dict[str, Path]) -> Path:
    if name.lower() not in known and (Path(name) / CLAIMS).is_file():
        return Path(name)
    if "/" in name or "\\" in name:
        raise UsageError(f"there is no {Path(name).resolve() / CLAIMS}: give an analysis's folder, or its name")
    return known[choose("analysis", name.lower(), known)]
