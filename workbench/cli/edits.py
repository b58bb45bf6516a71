"""`souls-workbench edits`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", type=Path, help="a run folder, or its results.json")
    parser.add_argument(
        "--page",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="find the lines in your Markdown, which is only read, and exit with 1 if an edit is due",
    )


def run(options: Namespace) -> int:
    from workbench.reports.edits import as_text, find_edits
    from workbench.reports.stored import read_run

    results = read_run(options.run)
    found = find_edits(results, options.page)
    print(as_text(results, found, options.run))
    return int(bool(options.page) and any(edit.status == "due" for edit in found))
