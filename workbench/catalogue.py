"""Finds analyses: those that come with the package, and the user's own under `./analyses`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench import tomlfile
from workbench.claims.declared import NAME, Declared, check_table, choose, declare
from workbench.errors import UsageError
from workbench.locations import bundled

NOTEBOOK, CLAIMS = "analysis.ipynb", "claims.toml"
HEADLINES = ("probe-groups", "far-tiles", "exposure-ratio", "light-sets")


@dataclass(frozen=True)
class Analysis:
    name: str
    folder: Path
    title: str
    summary: str
    claims: tuple[Declared, ...]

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
    return Analysis(name, folder, content.get("title", name), content.get("summary", ""), tuple(claims))


def analysis_folders(workspace: Path = Path()) -> dict[str, Path]:
    """The headline analyses first. One in the workspace replaces the packaged one of its name."""
    folders = {
        file.parent.name.lower(): file.parent
        for root in (bundled("analyses"), workspace / "analyses")
        for file in root.glob(f"*/{CLAIMS}")
    }
    order = [name for name in HEADLINES if name in folders] + sorted(folders)
    return {name: folders[name] for name in order}


def find_analyses(names: Sequence[str] = ()) -> list[Analysis]:
    """Analyses by name or by folder; all of them if none is named."""
    known = analysis_folders()
    folders = [
        Path(name)
        if name.lower() not in known and (Path(name) / CLAIMS).is_file()
        else known[choose("analysis", name.lower(), known)]
        for name in names or known
    ]
    return list({analysis.name: analysis for analysis in map(load_analysis, folders)}.values())
