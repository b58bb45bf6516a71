"""Which games of the engine a file can be from. They share formats and many names, so only the content tells.

Each function gives the possible games by the keys of `workbench.base.games.TITLES`, and none if the file does not say.
"""

import re

from workbench.formats import gparam

Games = frozenset[str]
UNSAID: Games = frozenset()

# The studio's code for each project starts the paths that its tools leave in files, as in N:\GR\data\Model.
_PROJECTS = {"GR": "elden-ring", "NTC": "sekiro", "CL": "nightreign", "FNR": "armored-core-6"}
_PROJECT = re.compile(f"[A-Z]:\\\\({'|'.join(_PROJECTS)})\\\\")
_PATH_BYTES = 32
_GPARAMS = [  # a version, a group that nearly every map's file of that version has, and whose files those are
    (3, "LightScattering : ParamEditor", {"dark-souls-3"}),
    (5, "FurBlur-Editor", {"elden-ring", "nightreign"}),
    (5, "ColorParaffin Filter-Editor", {"sekiro"}),
    (6, "", {"armored-core-6", "nightreign"}),
]
_MAP_GPARAM = re.compile(r".*/m[0-6]\d_\d\d_\d{4}[^/]*")  # the other names include leftovers of earlier games


def of_path_at(data: bytes, offset: int) -> Games:
    """By the project that a stored UTF-16 path names."""
    found = _PROJECT.match(data[offset : offset + _PATH_BYTES].decode("utf-16-le", "replace"))
    return frozenset({_PROJECTS[found[1]]}) if found else UNSAID


def of_gparam(data: bytes, path: str) -> Games:
    if not data.startswith(gparam.MAGIC) or not _MAP_GPARAM.fullmatch(path):
        return UNSAID
    groups = data[: int.from_bytes(data[0x20:0x24], "little")]
    for version, group, games in _GPARAMS:
        if data[8:12] == version.to_bytes(4, "little") and group.encode("utf-16-le") in groups:
            return frozenset(games)
    return UNSAID


def of_script(data: bytes) -> Games:
    """By its variant, or by the first script that it links to."""
    if data.startswith(b"EVD\0\0\xff\x01\0"):
        return frozenset({"dark-souls-3"})
    return of_path_at(data, int.from_bytes(data[0x88:0x90], "little")) if data.startswith(b"EVD\0") else UNSAID


def of_binder(data: bytes) -> Games:
    """By the name of its first member, whose offset ends that member's record."""
    record_end = 0x40 + int.from_bytes(data[0x20:0x28], "little")
    name_at = int.from_bytes(data[record_end - 4 : record_end], "little")
    return of_path_at(data, name_at) if data[:4] == b"BND4" else UNSAID
