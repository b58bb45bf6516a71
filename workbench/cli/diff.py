"""`souls-workbench diff`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base.locations import refuse_game_folder, write_whole
from workbench.errors import UsageError

FORMATS = {".txt": "text", ".md": "markdown", ".html": "html"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="a run folder, or its results.json")
    parser.add_argument("new", metavar="NEW", type=Path)
    parser.add_argument("--format", choices=FORMATS.values(), help="by default text, or as the ending of --out says")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write it to a file")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def run(options: Namespace) -> int:
    from workbench.reports import diff
    from workbench.reports import diff_formats as formats
    from workbench.reports.stored import read_run

    paths, out = (options.old, options.new), options.out
    names = [(path if path.is_dir() else path.parent).resolve().name for path in paths]
    found = diff.diff_runs(read_run(options.old), read_run(options.new), names)
    writers = {"text": formats.as_text, "markdown": formats.as_markdown, "html": formats.as_html}
    content = writers[options.format or FORMATS.get(out.suffix.lower() if out else "", "text")](found)
    if out is None:
        print(content, end="")
    elif out.is_dir():
        raise UsageError(f"{out} is a folder: name a file")
    elif out.exists() and not options.force and out.read_bytes() != content.encode():
        raise UsageError(f"{out} exists: choose another name, or replace it with --force")
    else:
        refuse_game_folder(out.parent)
        write_whole(out, content)
        print(f"{found.summary} Wrote {out}")
    return int(bool(found.moves))
