"""`souls-workbench lab`."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from workbench.base import locations
from workbench.base.locations import cache_folder, refuse_game_folder, write_whole
from workbench.claims.plain import json_digest
from workbench.cli.options import add_data_options, chosen_data
from workbench.cli.workspace import RUN_COMMAND, furnish
from workbench.errors import UsageError, WorkbenchError

_NOT_INHERITED = (
    "JUPYTER_TOKEN",
    "JUPYTER_TOKEN_FILE",
    "JUPYTER_CONFIG_PATH",
    "JUPYTER_PATH",
    "JUPYTERLAB_SETTINGS_DIR",
    "MPLBACKEND",
)
_SETTINGS = {
    "labconfig/default_setting_overrides.json": {"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"}},
    "ipython/profile_default/ipython_kernel_config.json": {"IPKernelApp": {"extensions": [__name__]}},
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workspace", metavar="DIR", type=Path, help="the default is this folder; in a checkout, ./workspace"
    )
    parser.add_argument("--port", type=int, default=8888, help="the default is 8888, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_data_options(parser)


def run(options: Namespace) -> int:
    from workbench.reports.advice import command
    from workbench.study import datasets

    if not 0 <= options.port <= 65535:
        raise UsageError("--port must be from 0 to 65535")
    workspace = locations.workspace(options.workspace)
    options.data = options.data and _manifest(options.data, workspace)
    dataset = chosen_data(options)
    refuse_game_folder(workspace, dataset.game_folders)
    print(f"Workspace: {workspace}", f"Data: {dataset.name}", *furnish(workspace), sep="\n", flush=True)
    for game in datasets.Data(dataset).games.values():  # this opens the archives, so no kernel has to decrypt an index
        for notice in game.notices():
            print(notice, flush=True)

    # A terminal in JupyterLab may be in any folder of the workspace.
    given = [(name, value if name == "data" else _absolute(value)) for name, value in dataset.options]
    os.environ.pop(locations.STARTED_AS, None)  # and it finds `souls-workbench`, but not start.py
    environment = _environment(workspace) | {datasets.VARIABLE: dataset.to_json(), RUN_COMMAND: command(given)}
    shell = {"shell_command": [os.environ.get("SHELL") or "sh"]}  # by default a login shell, which may reset PATH
    arguments = [
        "--ip=127.0.0.1",
        f"--port={options.port}",
        "--LabApp.default_url=/lab/tree/notebooks/tour.ipynb",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",  # the default one asks PyPI
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        *[f"--ServerApp.terminado_settings={shell!r}"] * (os.name != "nt"),
        *["--no-browser"] * options.no_browser,
        *["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    return serve(arguments, workspace, environment)


def load_ipython_extension(shell: Any) -> None:
    """Each kernel calls this as it starts. Our own errors then show as their message; `%tb` gives the traceback."""
    shell.set_custom_exc((WorkbenchError,), lambda _, *error, **__: shell.showtraceback(error, exception_only=True))


def _manifest(name: str, workspace: Path) -> str:
    """A manifest of the workspace or of this folder, as its absolute path. A packaged one keeps its name."""
    from workbench.study.manifests import FOLDER

    named = [root / FOLDER / f"{name.lower()}.toml" for root in (workspace, locations.workspace())]
    return next((str(file.resolve()) for file in (Path(name), *named) if file.is_file()), name)


def _absolute(folder: str) -> str:
    return os.path.abspath(os.path.expanduser(folder))


def _environment(workspace: Path) -> dict[str, str]:
    """The user's own Jupyter settings could turn the token off or choose another Python, so ours replace them."""
    settings = cache_folder("jupyter")
    for name, content in _SETTINGS.items():
        write_whole(settings / name, json.dumps(content))
    return (
        {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        | {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),  # for `souls-workbench`
            "IPYTHONDIR": str(settings / "ipython"),
            "JUPYTER_CONFIG_DIR": str(settings),
            "JUPYTER_PREFER_ENV_PATH": "1",
            "JUPYTERLAB_WORKSPACES_DIR": str(settings / "tabs" / json_digest(workspace.as_uri())[:16]),
            locations.WORKSPACE: str(workspace),
        }
    )


def serve(arguments: list[str], workspace: Path, environment: dict[str, str]) -> int:
    server = subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", *arguments], cwd=workspace, env=environment)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())  # or it would outlive this command
    while True:
        try:
            return server.wait()
        except KeyboardInterrupt:
            continue  # JupyterLab got it too, and asks before it stops its kernels
