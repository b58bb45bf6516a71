"""`souls-workbench tables`."""

import hashlib
import stat
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base.locations import refuse_game_folder, write_whole
from workbench.claims.plain import counted, first_few
from workbench.errors import UsageError
from workbench.reports.results import Run

INDEX = "index-of-tables.html"  # a site of the user's may have an index.html
WRITTEN = ".souls-workbench-tables"  # the name and digest of each file that this command wrote in a folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", type=Path, help="a run folder, or its results.json")
    parser.add_argument("names", metavar="TABLE", nargs="*", help="the default is all")
    parser.add_argument("--list", action="store_true", help="only list the tables that the run has")
    parser.add_argument(
        "--format", choices=("markdown", "csv", "html", "wiki"), action="append", help="default: markdown"
    )
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("tables"), help="the default is ./tables")
    parser.add_argument("--page", metavar="FILE", type=Path, action="append", help="refresh a page's regions instead")
    parser.add_argument("--check", action="store_true", help="write nothing, and exit with 1 if something is stale")


def run(options: Namespace) -> int:
    from workbench.reports.stored import read_run
    from workbench.reports.table_formats import FORMATS, html_index
    from workbench.reports.tables import build_table, table_names
    from workbench.reports.terminal import columns

    if options.page and (options.names or options.list):
        raise UsageError("a page's regions name their own tables: give --page without TABLE or --list")
    results, styles = read_run(options.run), options.format or ["markdown"]
    if options.page:
        wanted = {page: _refreshed(page, results, styles[0]) for page in options.page}
    else:
        tables = [build_table(results, name) for name in options.names or table_names(results)]
        if options.list:
            print(*columns((t.name, counted(len(t.rows), "row"), t.title) for t in tables), sep="\n")
            return 0
        writers = [FORMATS[style] for style in styles]
        wanted = {options.out / f"{t.name}{ending}": write(t) for t in tables for ending, write in writers}
        if "html" in styles and not options.names:
            wanted[options.out / INDEX] = html_index(tables)
    stale = [path for path, text in wanted.items() if _digest_at(path) != _digest(text.encode())]
    if options.check:
        print(f"Stale: {first_few(list(map(str, stale)), limit=10)}" if stale else "Everything is up to date.")
        return int(bool(stale))
    if options.page:
        for page in stale:
            _replace_page(page.resolve(), wanted[page])
        print(f"Refreshed {len(stale)} of {counted(len(wanted), 'page')}.")
        return 0
    ours = _write_folder(options.out, wanted, stale)
    print(f"Wrote {len(stale)} of {counted(len(wanted), 'file')} in {options.out}.")
    known = {f"{name}{ending}" for name in table_names(results) for ending, _ in FORMATS.values()} | {INDEX}
    if left := [name for name in ours if name not in known and (options.out / name).exists()]:
        print(f"From an earlier run, and not in this one: {first_few(left)}.")
    return 0


def _digest(content: bytes) -> str:
    """Git on Windows changes line ends, which does not make a table stale."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _digest_at(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.exists() else None


def _refreshed(page: Path, results: Run, style: str) -> str:
    from workbench.reports.page_passages import page_text
    from workbench.reports.page_regions import refreshed

    text = page_text(page)
    try:
        return refreshed(text, results, style)
    except UsageError as error:
        raise UsageError(f"{page}: {error}") from None


def _replace_page(page: Path, text: str) -> None:
    refuse_game_folder(page.parent)
    mode = page.stat().st_mode
    if not mode & stat.S_IWUSR:
        raise UsageError(f"{page} is read-only")
    write_whole(page, text)
    page.chmod(mode)


def _write_folder(folder: Path, wanted: dict[Path, str], stale: list[Path]) -> list[str]:
    """Replace only files that are as this command left them. Returns the names of all that it ever wrote there."""

    refuse_game_folder(folder)
    if folder.is_file():
        raise UsageError(f"{folder} is a file, not a folder")
    record = folder / WRITTEN
    lines = record.read_text(encoding="utf-8", errors="replace").splitlines() if record.exists() else []
    ours = dict(line.partition(" ")[::2] for line in lines)
    for path in stale:
        if _digest_at(path) not in (None, ours.get(path.name)):
            how = "was edited since it was written" if path.name in ours else "was not written by this command"
            raise UsageError(f"{path} {how}: move it, or choose another --out")
    try:
        for path, text in wanted.items():
            if path in stale:
                write_whole(path, text)
            ours[path.name] = _digest(text.encode())
    finally:
        write_whole(record, "".join(f"{name} {digest}\n" for name, digest in sorted(ours.items())))
    return sorted(ours)
