"""Manifests: one TOML file per data set. They hold names, builds and hashes, never bytes or absolute paths.

A folder outside the manifest's project goes in `<name>.local.toml` beside it, which stays on the user's machine.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.base.games import GAMES
from workbench.base.locations import bundled, own_command, workspace, write_whole
from workbench.claims.declared import check_table, choose
from workbench.claims.needs import NEEDS
from workbench.errors import UsageError
from workbench.frames.roles import parse_overrides
from workbench.study import tomlfile

FORMAT = 1
FOLDER = "data_manifests"
_LOCAL_HEADER = "# Folders on this machine. Do not share this file.\n"
_TOP = {"format": int, "description": str, "keys": str, "paramdefs": str, "frames": list}
_TOP |= {"frame_hashes": dict, "games": dict, "demo": dict, "roles": dict}
_GAME = {"folder": str, "overlays": list, "complete": list, "build": dict, "hashes": dict}


@dataclass(frozen=True)
class Manifest:
    name: str
    description: str = ""
    keys: str | None = None
    paramdefs: str | None = None
    frames: list[str] = field(default_factory=list)
    frame_hashes: dict[str, str] = field(default_factory=dict)
    games: dict[str, dict[str, Any]] = field(default_factory=dict)
    demo: dict[str, Any] | None = None
    roles: dict[str, Any] = field(default_factory=dict)


def manifest_files() -> dict[str, Path]:
    """The manifests that can be named: the packaged ones, and the user's in the workspace."""
    files = [file for root in (bundled(FOLDER), workspace() / FOLDER) for file in sorted(root.glob("*.toml"))]
    return {file.stem.lower(): file for file in files if not file.stem.endswith(".local")}


def load_manifest(name: str) -> Manifest:
    """A manifest by name or file, with its paths made absolute."""
    path = Path(name)
    if not path.is_file():
        if path.suffix.lower() == ".toml":
            raise UsageError(f"{path}: there is no such manifest")
        known = manifest_files()
        path = known[choose("data set", name.lower(), known)]
    content = _read(path)
    if _local(path).exists():
        local = _read(_local(path))
        games = {
            game: content["games"].get(game, {}) | local["games"].get(game, {})
            for game in content["games"] | local["games"]
        }
        content |= local | {"games": games, "roles": content.get("roles", {}) | local.get("roles", {})}
    return Manifest(path.stem, **content)


def check_replaceable(path: Path, *, force: bool) -> None:
    """Refuse to replace a manifest unasked, or a local file that the user wrote."""
    local = _local(path)
    if local.exists() and not local.read_text(encoding="utf-8-sig", errors="replace").startswith(_LOCAL_HEADER):
        raise UsageError(f"{local} was not written by this command: move it, or choose another name")
    for file in filter(Path.exists, () if force else (path, local)):
        raise UsageError(f"{file} exists: choose another name, or replace it with --force")


def roles_in(path: Path) -> dict[str, Any]:
    """The roles of a manifest that is about to be replaced. The user wrote them, so they are kept, right or wrong."""
    roles: dict[str, Any] = {}
    for file in filter(Path.exists, (path, _local(path))):
        try:
            with tomlfile.reading(file, holds_paths=True) as content:
                check_table({"roles": content.get("roles", {})}, _TOP)
                roles |= content.get("roles", {})
        except UsageError as error:
            if b"roles" in file.read_bytes():  # any other damaged manifest can be recorded again
                raise UsageError(f"{error}. Replacing it would lose its roles: mend it first") from None
    return roles


def save_manifest(manifest: Manifest, path: Path) -> list[Path]:
    """Write a manifest, and a local file if some folder lies outside the project. Returns what was written."""
    import tomli_w

    home = path.resolve().parent
    project = home.parent if home.name == FOLDER else home
    shared: dict[str, Any] = {"format": FORMAT}
    local: dict[str, Any] = {}

    def place(within: tuple[str, ...], key: str, value: Any, *, is_path: bool = False) -> None:
        target = shared
        if is_path and value:
            paths = [Path(item) for item in ([value] if isinstance(value, str) else value)]
            if all(item.is_relative_to(project) for item in paths):
                relative = [Path(os.path.relpath(item, home)).as_posix() for item in paths]
                value = relative[0] if isinstance(value, str) else relative
            else:
                target = local
        for table in within if value else ():
            target = target.setdefault(table, {})
        if value:
            target[key] = value

    for key in ("description", "keys", "paramdefs", "frames", "roles", "frame_hashes"):
        place((), key, getattr(manifest, key), is_path=key in ("keys", "paramdefs", "frames"))
    for game, entry in manifest.games.items():
        for key, value in entry.items():
            place(("games", game), key, value, is_path=key in ("folder", "overlays"))
    write_whole(path, tomli_w.dumps(shared))
    if not local:
        _local(path).unlink(missing_ok=True)
        return [path]
    write_whole(_local(path), _LOCAL_HEADER + tomli_w.dumps(local))
    return [path, _local(path)]


def _local(path: Path) -> Path:
    return path.with_suffix(".local.toml")


def _read(path: Path) -> dict[str, Any]:
    def located(text: Any) -> str:
        if not isinstance(text, str) or not text.strip():
            raise UsageError(f"a folder is text in quotes, not {text!r}")
        return str((path.parent / Path(text.strip().replace("\\", "/")).expanduser()).resolve())

    with tomlfile.reading(path, holds_paths=True) as content:
        if not content and path.suffixes[-2:] != [".local", ".toml"]:
            raise UsageError(f"it is empty: record the data set again with `{own_command()} manifest`")
        version = content.get("format", FORMAT)
        if version != FORMAT and not isinstance(version, str):
            raise UsageError(f"its format is {version!r}, and this release reads {FORMAT}")
        check_table(content, _TOP)
        content.pop("format", None)
        check_table(content.get("demo", {}), {"broken": list})
        parse_overrides(content.get("roles", {}))
        for game, entry in content.setdefault("games", {}).items():
            choose("game", game, GAMES)
            check_table(entry, _GAME)
            check_table(entry.get("build", {}), dict.fromkeys(entry.get("build", ()), str))
            for need in entry.get("complete", ()):
                choose("kind of input", need, [name for name, kind in NEEDS.items() if kind.patterns])
        for table in (content, *content["games"].values()):
            table.update({key: located(table[key]) for key in ("keys", "paramdefs", "folder") if key in table})
            table.update({key: list(map(located, table[key])) for key in ("frames", "overlays") if key in table})
        return content
