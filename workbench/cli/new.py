"""`souls-workbench new`."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base.locations import bundled, own_command, refuse_game_folder, workspace
from workbench.claims.declared import NAME
from workbench.cli.workspace import RUN_COMMAND, copy_analysis
from workbench.errors import UsageError
from workbench.study.analyses import CLAIMS, NOTEBOOK, analysis_folders, find_analyses


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="it is made in the workspace, as analyses/NAME")
    parser.add_argument("--from", dest="source", metavar="ANALYSIS", help="fork this analysis, not the template")


def run(options: Namespace) -> int:
    name = options.name.lower()
    folder = workspace() / "analyses" / name
    if not NAME.fullmatch(name):
        raise UsageError(f"{options.name!r} will not do as a name: use letters, digits and hyphens")
    if os.path.lexists(folder) or name in analysis_folders():
        raise UsageError(f"there already is an analysis named {name}: choose another name")
    refuse_game_folder(folder)
    source = find_analyses([options.source])[0].folder if options.source else bundled("notebooks") / "template"
    copy_analysis(source, folder, _retitle)
    command = os.environ.get(RUN_COMMAND)
    print(f"Made {folder}", f"Edit its {CLAIMS} and {NOTEBOOK}, then:", sep="\n")
    print(f"  {command or own_command() + ' run'} {name}")
    if not command:
        print("That runs it on the demo. For your own files, add --elden-ring DIR, --sekiro DIR or --data NAME.")
    return 0


def _retitle(copy: Path) -> None:
    """In a report, the title is what tells a fork from its source."""
    claims, name = (copy / CLAIMS).read_bytes(), copy.name.encode()
    (copy / CLAIMS).write_bytes(re.sub(rb'(?m)^(title = ".*)"(?=\r?$)', rb'\1 (%s)"' % name, claims, count=1))
