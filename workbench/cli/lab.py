"""`souls-workbench lab`."""

import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base import locations
from workbench.base.locations import cache_folder, refuse_game_folder
from workbench.cli.options import add_data_options, chosen_data
from workbench.cli.workspace import furnish
from workbench.errors import UsageError

_NOT_INHERITED = ("JUPYTER_TOKEN", "JUPYTER_TOKEN_FILE", "JUPYTER_CONFIG_PATH", "JUPYTER_PATH", "MPLBACKEND")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workspace", metavar="DIR", type=Path, help="the default is this folder; in a checkout, ./workspace"
    )
    parser.add_argument("--port", type=int, default=8888, help="the default is 8888, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_data_options(parser)


def run(options: Namespace) -> int:
    from workbench.study import datasets

    if not 0 <= options.port <= 65535:
        raise UsageError("--port must be from 0 to 65535")
    dataset, workspace = chosen_data(options), locations.workspace(options.workspace)
    refuse_game_folder(workspace, dataset.game_folders)
    print(f"Workspace: {workspace}", f"Data: {dataset.name}", *furnish(workspace), sep="\n", flush=True)

    # The user's own Jupyter settings could turn the token off or choose another Python, so they are not read.
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment |= {"JUPYTER_CONFIG_DIR": str(cache_folder("jupyter")), "JUPYTER_PREFER_ENV_PATH": "1"}
    environment |= {datasets.VARIABLE: dataset.to_json(), locations.WORKSPACE: str(workspace)}
    arguments = [
        "--ip=127.0.0.1",
        f"--port={options.port}",
        "--LabApp.default_url=/lab/tree/notebooks/tour.ipynb",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",  # the default one asks PyPI
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        *["--no-browser"] * options.no_browser,
        *["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    return serve(arguments, workspace, environment)


def serve(arguments: list[str], workspace: Path, environment: dict[str, str]) -> int:
    server = subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", *arguments], cwd=workspace, env=environment)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())  # or it would outlive this command
    while True:
        try:
            return server.wait()
        except KeyboardInterrupt:
            continue  # JupyterLab got it too, and asks before it stops its kernels
