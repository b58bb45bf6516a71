"""What of a frame's text may be shared. Only text of a known form is kept, since any other may name its author."""

import getpass
import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.frames.folder import Manifest
from workbench.frames.renderdoc_exporter.program_names import program_name
from workbench.frames.schema import Record

_FORMS = {
    "api": r"D3D1[12]|Vulkan",
    "build": r"v?[\d.]+|demo",
    "tool": r"RenderDoc v?[\d.]+|demo",
    "replay_driver": r"(AMD|nVidia|Intel|Software|Unknown), (D3D1[12]|Vulkan)(, degraded)?",
    "map": r"m\d\d(_\d\d){0,3}",
}
_SETTING_WORDS = """
    flags hdr sdr display bit bits resolution quality shadow shadows lighting global illumination ray tracing
    volumetric reflection water effects ssao antialiasing motion blur x on off true false low medium middle high maximum
""".split()  # noqa: SIM905
_HOME = re.compile(r"\b(Users|home)[\\/]+[^\\/]*", re.IGNORECASE)
_HOME_IN_BYTES = [text.encode(code) for text in ("Users\\", "Users/", "/home/") for code in ("ascii", "utf-16-le")]


def manifest(about: Manifest) -> Record:
    """Without the label and the notes in free words. A session keeps only what makes it equal to another."""
    kept: Record = {"game": about.game, "api": "other", "synthetic": about.synthetic, "filtered": about.filtered}
    kept |= {name: getattr(about, name) for name, form in _FORMS.items() if re.fullmatch(form, getattr(about, name))}
    kept |= {name: getattr(about, name) for name in ("sequence", "hour") if getattr(about, name) is not None}
    if about.session:
        kept["session"] = about.session if about.slim else _session_code(about.session)
    notes = {name: value for name, value in about.notes.items() if _is_setting(f"{name} {value}")}
    return kept | {"notes": notes, "partly_named": about.partly_named}


def program(name: str) -> str:
    """A debug name without its folders, and without this user's name. Brackets hold the game's own words."""
    if is_path(name):
        name = program_name(_HOME.sub("", name))
    for user in _user_names():
        name = re.sub(rf"(?<![^\W_]){re.escape(user)}(?![^\W_])(?![^\[]*\])", "user", name, flags=re.IGNORECASE)
    return name


def is_path(text: Any) -> bool:
    return isinstance(text, str) and ("/" in text or "\\" in text)


def holds_home(data: bytes) -> bool:
    """Whether a buffer has the path of a home folder, as memory that a game never cleared may."""
    return any(mark in data for mark in _HOME_IN_BYTES)


def _is_setting(note: str) -> bool:
    return not is_path(note) and set(re.findall(r"[^\W\d_]+", note.lower())) <= set(_SETTING_WORDS)


def _session_code(session: str) -> str:
    return hashlib.sha256(session.encode(errors="replace")).hexdigest()[:8]


def _user_names() -> set[str]:
    names = set()
    for ask in (getpass.getuser, lambda: Path.home().name):
        with suppress(OSError, KeyError, RuntimeError, ImportError):  # an account with no name, or no home
            names.add(ask())
    return names - {""}
