"""`souls-workbench diff`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import quote

from workbench.cli.output import add_output_options, write_output

FORMATS = {".txt": "text", ".md": "markdown", ".html": "html"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="a run folder, or its results.json")
    parser.add_argument("new", metavar="NEW", type=Path, help="the run to compare with it")
    parser.add_argument("--format", choices=FORMATS.values(), help="by default text, or as the ending of --out says")
    add_output_options(parser, "write it to a file")


def run(options: Namespace) -> int:
    from workbench.reports import diff
    from workbench.reports import diff_formats as formats
    from workbench.reports.stored import read_run
    from workbench.runner.explain import Explainer

    paths, out = (options.old, options.new), options.out
    old, new = map(read_run, paths)
    folders = [(path if path.is_dir() else path.parent).resolve() for path in paths]
    reports = [_address(folder / "report.html", (out.parent if out else Path()).resolve()) for folder in folders]
    found = diff.diff_runs(old, new, [folder.name for folder in folders], reports, Explainer(old, new).explain)
    writers = {"text": formats.as_text, "markdown": formats.as_markdown, "html": formats.as_html}
    content = writers[options.format or FORMATS.get(out.suffix.lower() if out else "", "text")](found)
    if out is None:
        print(content, end="")
    else:
        write_output(options, content)
        print(f"{found.summary} Wrote {out}")
    return int(bool(found.moves))


def _address(report: Path, start: Path) -> str:
    """A relative link, or "" if it would spell out a whole path or the user's name."""
    shared = next((folder for folder in report.parents if start.is_relative_to(folder)), None)
    if not report.is_file() or shared is None or shared == shared.parent:
        return ""
    home = Path.home().resolve()
    if report.is_relative_to(home) and not shared.is_relative_to(home):
        return ""
    return quote(os.fsencode(Path(os.path.relpath(report, start)).as_posix()))
