"""`souls-workbench tables`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.errors import UsageError
from workbench.locations import write_whole
from workbench.reports.results import Run, first_few, load_run

WRITTEN = ".souls-workbench-tables"  # lists the files of a folder that this command may replace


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
    from workbench.reports.table_formats import FORMATS
    from workbench.reports.tables import build_table, table_names
    from workbench.reports.terminal import columns

    results, styles = load_run(options.run), options.format or ["markdown"]
    if options.page:
        wanted = {page: _refreshed(page, results, styles[0]) for page in options.page}
    else:
        tables = [build_table(results, name) for name in options.names or table_names(results)]
        if options.list:
            print(*columns((table.name, len(table.rows), table.title) for table in tables), sep="\n")
            return 0
        writers = [FORMATS[style] for style in styles]
        wanted = {options.out / f"{t.name}{ending}": write(t) for t in tables for ending, write in writers}
    stale = [
        path for path, text in wanted.items() if not path.exists() or _lines(path.read_bytes()) != _lines(text.encode())
    ]
    if options.check:
        print(f"Stale: {first_few(list(map(str, stale)), limit=10)}" if stale else "Everything is up to date.")
        return int(bool(stale))
    if not options.page:
        _claim_names(options.out, stale)
    for path in stale:
        write_whole(path.resolve(), wanted[path])
    print(f"Wrote {len(stale)} of {len(wanted)} files" + ("." if options.page else f" in {options.out}."))
    return 0


def _lines(content: bytes) -> bytes:
    """Git on Windows changes line ends, which does not make a table stale."""
    return content.replace(b"\r\n", b"\n")


def _refreshed(page: Path, results: Run, style: str) -> str:
    from workbench.reports.regions import refreshed

    try:
        return refreshed(page.read_bytes().decode(), results, style)
    except OSError as error:
        raise UsageError(f"{page}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{page}: not UTF-8 text: save it again as UTF-8") from None
    except UsageError as error:
        raise UsageError(f"{page}: {error}") from None


def _claim_names(folder: Path, paths: list[Path]) -> None:
    ours = set((folder / WRITTEN).read_text(encoding="utf-8").split()) if (folder / WRITTEN).exists() else set()
    for path in paths:
        if path.exists() and path.name not in ours:
            raise UsageError(f"{path} was not written by this command: choose another --out")
    write_whole(folder / WRITTEN, "".join(f"{name}\n" for name in sorted(ours | {path.name for path in paths})))
