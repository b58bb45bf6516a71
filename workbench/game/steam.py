"""Where Steam has put the games."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from workbench.base.games import GAMES, traits

_ROOTS_BELOW_HOME = (
    ".local/share/Steam",
    ".steam/steam",
    ".steam/root",
    ".var/app/com.valvesoftware.Steam/.local/share/Steam",
    ".var/app/com.valvesoftware.Steam/data/Steam",
    "snap/steam/common/.local/share/Steam",
    "Library/Application Support/Steam",
)
_PAIR = re.compile(r'^[ \t]*"([^"\n]*)"[ \t]+"((?:[^"\\\n]|\\.)*)"', re.MULTILINE)


@dataclass(frozen=True)
class SteamInstall:
    game: str
    folder: Path  # for `open_game`
    build_id: str | None


def find_installs(roots: Iterable[Path] | None = None) -> list[SteamInstall]:
    """The games in every library of every Steam on this machine, or of the Steam folders given."""
    found: dict[str, SteamInstall] = {}
    for root in steam_roots() if roots is None else roots:
        for library in _libraries(root):
            for game in GAMES:
                manifest = _manifest(library / "steamapps", game)
                folder = library / "steamapps" / "common" / manifest.get("installdir", traits(game).steam_folder)
                if os.path.isdir(folder):
                    found.setdefault(os.path.realpath(folder), SteamInstall(game, folder, manifest.get("buildid")))
    return list(found.values())


def steam_roots() -> list[Path]:
    """Where Steam may be, whether or not it is."""
    home = Path(os.path.expanduser("~"))
    variables = ("XDG_DATA_HOME", "ProgramFiles(x86)", "ProgramFiles")
    by_variable = [Path(os.environ[name], "Steam") for name in variables if os.environ.get(name)]
    return [*_registered_roots(), *by_variable, *(home / below for below in _ROOTS_BELOW_HOME)]


def build_id(folder: Path, game: str) -> str | None:
    """Steam's build id of a game's folder, if Steam manages that very folder."""
    for candidate in (folder, folder.parent):
        manifest = _manifest(candidate.parent.parent, game)
        if (
            candidate.parent.name.lower() == "common"
            and manifest.get("installdir", "").lower() == candidate.name.lower()
        ):
            return manifest.get("buildid")
    return None


def _registered_roots() -> list[Path]:
    roots: list[Path] = []
    if sys.platform == "win32":
        import winreg

        for hive, key, value in (
            (winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam", "SteamPath"),
            (winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\WOW6432Node\Valve\Steam", "InstallPath"),
        ):
            with contextlib.suppress(OSError), winreg.OpenKey(hive, key) as opened:
                roots.append(Path(winreg.QueryValueEx(opened, value)[0]))
    return roots


def _libraries(root: Path) -> list[Path]:
    """Older clients number their libraries; newer ones give each a "path"."""
    pairs = _pairs(root / "steamapps" / "libraryfolders.vdf")
    return [root, *(Path(value) for key, value in pairs if (key == "path" or key.isdecimal()) and os.path.isabs(value))]


def _manifest(steamapps: Path, game: str) -> dict[str, str]:
    return dict(reversed(_pairs(steamapps / f"appmanifest_{traits(game).steam_id}.acf")))


def _pairs(file: Path) -> list[tuple[str, str]]:
    """The keys and values of a Valve text file, at any depth."""
    try:
        text = file.read_text("utf-8-sig", "replace")
    except (OSError, ValueError):
        return []
    return [(key.lower(), re.sub(r"\\(.)", r"\1", value)) for key, value in _PAIR.findall(text)]
