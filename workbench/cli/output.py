"""The file that `diff` and `compare` write."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path

from workbench.base.locations import refuse_game_folder, write_whole
from workbench.errors import UsageError


def add_output_options(parser: ArgumentParser, help_text: str) -> None:
    parser.add_argument("--out", metavar="FILE", type=Path, help=help_text)
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def write_output(options: Namespace, content: str, game_folders: Collection[str] = ()) -> None:
    out = options.out
    if out.is_dir():
        raise UsageError(f"{out} is a folder: name a file")
    if out.exists() and not options.force and out.read_bytes() != content.encode():
        raise UsageError(f"{out} exists: choose another name, or replace it with --force")
    refuse_game_folder(out.parent, game_folders)
    write_whole(out, content)
