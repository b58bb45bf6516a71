"""The `souls-workbench` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from workbench import __version__
from workbench.base.locations import own_command
from workbench.errors import UsageError, WorkbenchError

COMMANDS = {
    "run": "check claims and write a report",
    "list": "list the analyses and data sets, or one analysis's claims and parameters",
    "doctor": "find the games, and say what is readable and what is missing",
    "manifest": "record a data set under a name",
    "status": "say which results are stale, and why",
    "diff": "show what moved between two runs",
    "compare": "show what changed between two builds, or what a mod changes",
    "where": "say what lights a place at an hour, and which file to edit",
    "edits": "list the changes that the published pages need",
    "tables": "write documentation tables from a run",
    "lab": "open JupyterLab in a workspace",
    "new": "start an analysis of your own",
    "export-frame": "turn a RenderDoc capture into a frame folder",
    "slim": "write a small frame that can be shared, with no programs or textures",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy console cannot show Japanese names
    parser = argparse.ArgumentParser(
        prog=own_command(), description="Check published claims about how Sekiro and Elden Ring render."
    )
    parser.add_argument("--version", action="version", version=__version__)
    group = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    commands = {
        name: group.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")
        for name, purpose in COMMANDS.items()
    }
    name = parser.parse_args(arguments[:1]).command
    module = import_module(f"workbench.cli.{name.replace('-', '_')}")  # only the chosen command pays for its imports
    module.add_arguments(commands[name])
    try:
        return module.run(commands[name].parse_intermixed_args(arguments[1:]))
    except WorkbenchError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _fail(message: str, status: int) -> int:
    print(f"souls-workbench: {message}", file=sys.stderr)
    return status
