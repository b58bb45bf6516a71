"""What a user supplies beside the game: a folder in the BinderKeys layout, and one in the Paramdex layout."""

import re
from functools import cached_property
from pathlib import Path

from workbench.errors import FormatError, MissingInput, naming
from workbench.game.sources import Folder, game_path, is_pattern

SPELLED_FOLDERS = {"elden-ring": "EldenRing_PC", "sekiro": "Sekiro_PC"}
FOLDERS = {game: game_path(folder) for game, folder in SPELLED_FOLDERS.items()}
EXPANSION = "dlc"

# The top folders that each archive holds. The first archive holds all others. Sound archives are never read.
ARCHIVES: dict[str, dict[str, tuple[str, ...]]] = {
    "elden-ring": {
        "data0": (),
        "data1": ("asset",),
        "data2": ("map",),
        "data3": ("chr",),
        EXPANSION: ("asset", "map", "chr"),
    },
    "sekiro": {"data1": (), "data2": ("parts",), "data3": ("action", "chr"), "data4": ("obj",), "data5": ("map",)},
}
_ALWAYS_LOOSE = re.compile(r"/[^/*]*|/(sd|movie|movie_dlc)/.*|.*\.(heights\.npz|exe)")
_PARAMDEX_FOLDERS = {"elden-ring": "er", "sekiro": "sdt"}


def homes(game: str, pattern: str) -> list[str]:
    """The archives that can hold a path, or the matches of a pattern."""
    if _ALWAYS_LOOSE.fullmatch(pattern):
        return []
    archives, top = ARCHIVES[game], pattern.split("/")[1]
    stem = re.split(r"[*?]", top)[0]
    if is_pattern(top):
        return [name for name, tops in archives.items() if not tops or any(one.startswith(stem) for one in tops)]
    return [name for name, tops in archives.items() if top in tops] or list(archives)[:1]


def spelled(archive: str) -> str:
    """An archive's name as the games write it."""
    return archive.upper() if archive == EXPANSION else archive.capitalize()


class Keys:
    """`<Game>_PC/Hash/<archive>.txt`, `<Game>_PC/Key/<archive>.pem` and `<Game>_PC/Key/regulation.txt`."""

    def __init__(self, root: Path | None, game: str) -> None:
        self._game = game
        self._files = Folder(root, "keys", "real") if root else None
        self._prefix = "" if root and game_path(root.resolve().name) == FOLDERS[game] else FOLDERS[game]

    @cached_property
    def path_lists(self) -> dict[str, list[str]]:
        """The sorted paths of each archive that has a list."""
        lists = {}
        for archive in ARCHIVES[self._game]:
            if (data := self._read(f"Hash/{archive}.txt")) is not None:
                try:
                    lines = data.decode("utf-8-sig").splitlines()
                except UnicodeDecodeError:  # misread, it would name no file, and so prove that there is none
                    where = f"Hash/{archive}.txt in the keys folder"
                    raise FormatError(f"{where}: not UTF-8 text: save it again as UTF-8") from None
                lists[archive] = sorted(game_path(line) for line in lines if line.strip() and line[0] != "#")
        return lists

    def archive_key(self, archive: str) -> bytes:
        """The PEM text of an archive's public key."""
        return self._key(f"{spelled(archive)}.pem", "its public key")

    def regulation_key(self) -> bytes:
        digits = re.sub(r"0x|[\s,]", "", self._key("regulation.txt", "its key").decode("utf-8-sig", "replace").lower())
        if not re.fullmatch(r"[0-9a-f]{64}", digits):
            raise MissingInput(f"{self.place('regulation.txt')} should hold 64 hexadecimal digits")
        return bytes.fromhex(digits)

    def place(self, key_file: str) -> str:
        return f"{SPELLED_FOLDERS[self._game]}/Key/{key_file}"

    def _key(self, key_file: str, what: str) -> bytes:
        if (data := self._read(f"Key/{key_file}")) is None:
            raise MissingInput(f"put {what} in {self.place(key_file)}, in the folder given with --keys")
        return data

    def _read(self, name: str) -> bytes | None:
        path = self._prefix + game_path(name)
        with naming(f"{name} in the keys folder"):
            return self._files.read(path) if self._files and self._files.has(path) else None


class Paramdex:
    """Param definitions, in Paramdex's root, its folder for the game, or any folder of the XML files."""

    def __init__(self, root: Path, game: str) -> None:
        self._files, self._game = Folder(root, "paramdefs", "real"), game

    @cached_property
    def by_type(self) -> dict[str, dict[str, bytes]]:
        """The files that define each param type, by name."""
        from workbench.formats.paramdef import declared_type

        found: dict[str, dict[str, bytes]] = {}
        for folder in (f"/{_PARAMDEX_FOLDERS[self._game]}/defs/", "/defs/", "/"):
            for path in self._files.matching(f"{folder}*.xml"):
                if "/" not in (name := path.removeprefix(folder)):
                    with naming(f"the param definition {name}"):
                        data = self._files.read(path)
                    found.setdefault(declared_type(data), {})[name] = data
            if found:
                break
        return found
