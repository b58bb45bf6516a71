"""What a user supplies beside the game: a folder in the BinderKeys layout, and one in the Paramdex layout."""

import re
from functools import cached_property
from pathlib import Path

from workbench.base.games import traits
from workbench.errors import FormatError, MissingInput, naming
from workbench.formats.bhd5 import PublicKey
from workbench.formats.executable import public_keys
from workbench.game.sources import Folder, game_path, is_pattern, matching

EXPANSION = "dlc"
SYNTHETIC_MARK = "# SYNTHETIC"  # a line of a list that names the demo's files

# The lists are sorted, so one that has only one of an archive's first and last folders was cut short.
_ENDS = {
    "elden-ring": {
        "data0": ("/action/", "/sound/"),
        "data1": ("/asset/aeg/aeg001/", "/asset/aet/"),
        "data2": ("/map/breakgeom/", "/map/worldmsblist"),
        EXPANSION: ("/asset/aeg/aeg050/", "/map/onav/"),
    },
    "sekiro": {
        "data1": ("/cutscene/", "/sound/"),
        "data4": ("/obj/o0000", "/obj/o999"),
        "data5": ("/map/entryfilelist/", "/map/worldmsblist"),
    },
}
_NOT_IN_PATHS = '\t\0,;"<>|'
_COMPARED = ("/map/mapstudio/m??_??_??_??.msb.dcx", "/param/drawparam/???_??_????.gparam.dcx", "/event/*.emevd.dcx")
_ALWAYS_LOOSE = re.compile(r"/[^/*]*|/(sd|movie|movie_dlc)/.*|.*\.(heights\.npz|exe)")


def homes(game: str, pattern: str) -> list[str]:
    """The archives that can hold a path, or the matches of a pattern."""
    if _ALWAYS_LOOSE.fullmatch(pattern):
        return []
    archives, top = traits(game).archives, pattern.split("/")[1]
    stem = re.split(r"[*?]", top)[0]
    if is_pattern(top):
        return [name for name, tops in archives.items() if not tops or any(one.startswith(stem) for one in tops)]
    return [name for name, tops in archives.items() if top in tops] or list(archives)[:1]


def spelled(archive: str) -> str:
    """An archive's name as the games write it."""
    return archive.upper() if archive == EXPANSION else archive.capitalize()


class KeyWanted(MissingInput):
    """No key was supplied, as against one that does not fit."""


class Keys:
    """`<Game>_PC/Hash/<archive>.txt`, `<Game>_PC/Key/<archive>.pem` and `<Game>_PC/Key/regulation.txt`."""

    def __init__(self, root: Path | None, game: str, described: Folder | None = None) -> None:
        """`described` is the game's own folder. The lists are to speak for it, and its executable may hold keys."""
        self._game, self._described, self.is_given = game, described, bool(root)
        self._files = Folder(root, "keys", "real") if root else None
        self._synthetic: set[str] = set()
        own = game_path(traits(game).keys_folder)
        self._prefix = "" if root and game_path(root.resolve().name) == own else own

    @cached_property
    def path_lists(self) -> dict[str, list[str]]:
        """The sorted paths of each archive that has a list which can be believed."""
        return {archive: paths for archive, paths in self._stored_lists.items() if archive not in self.ignored}

    @cached_property
    def ignored(self) -> dict[str, str]:
        """Why an archive's list is not believed. Taken at its word, it would prove that files do not exist."""
        if self._described and self._described.origin == "synthetic":
            return {}
        return {archive: fault for archive in self._stored_lists if (fault := self._fault(archive))}

    def lists(self, path: str) -> bool:
        return any(path in matching(paths, path) for paths in self.path_lists.values())

    @cached_property
    def _stored_lists(self) -> dict[str, list[str]]:
        lists = {}
        for archive in traits(self._game).archives:
            if (data := self._read(f"Hash/{archive}.txt")) is not None:
                try:
                    lines = data.decode("utf-8-sig").splitlines()
                except UnicodeDecodeError:  # misread, it would name no file, and so prove that there is none
                    where = f"Hash/{archive}.txt in the keys folder"
                    raise FormatError(f"{where}: not UTF-8 text: save it again as UTF-8") from None
                if SYNTHETIC_MARK in lines:
                    self._synthetic.add(archive)
                paths = dict.fromkeys(map(game_path, lines))
                lists[archive] = sorted([path for path in paths if path != "/" and path[1] != "#"])
        return lists

    def _fault(self, archive: str) -> str:
        paths = self._stored_lists[archive]
        if archive in self._synthetic:
            return "it is the demo's, and names synthetic files"
        if not paths:
            return "it is empty"
        text = "".join(paths)
        if odd := next((character for character in _NOT_IN_PATHS if character in text), None):
            return f"it has a line that is no path, {next(path for path in paths if odd in path)[1:80]!r}"
        lacking = [end for end in _ENDS[self._game].get(archive, ()) if not matching(paths, f"{end}*")]
        if len(lacking) == 1:
            return f"it is cut short, since it names nothing under {lacking[0]}"
        for pattern in _COMPARED:
            if homes(self._game, pattern)[0] == archive and self._described:
                here = set(self._described.matching(pattern))
                unlisted = here.difference(*(matching(other, pattern) for other in self._stored_lists.values()))
                if len(unlisted) > max(10, len(here) / 2):
                    return f"it lacks {len(unlisted):,} of the {len(here):,} files here that match {pattern}"
        return ""

    def archive_key(self, archive: str, start: bytes) -> PublicKey:
        """The key that opens an index which begins so: the one supplied, or else one in the game's executable."""
        name = f"{spelled(archive)}.pem"
        text = self._read(f"Key/{name}")
        supplied = PublicKey.from_pem(text) if text is not None else None
        if supplied and supplied.fits(start):
            return supplied
        if found := next((key for key in self._keys_in_executable if key.fits(start)), None):
            return found
        if text is None:
            raise KeyWanted(f"{self.why_no_own_key}, so put its public key in {self.place_for(name)}")
        if not supplied:
            raise MissingInput(f"{self.place(name)} should be an RSA public key in PEM form")
        raise MissingInput(f"{self.place(name)} does not fit it; replace it with this archive's key for this build")

    @property
    def why_no_own_key(self) -> str:
        executable = traits(self._game).executable
        if self._described and self._described.has(executable):
            return f"no key that fits is in plain sight in {executable[1:]}"
        return f"the folder has no {executable[1:]} to take a key from"

    @cached_property
    def _keys_in_executable(self) -> list[PublicKey]:
        executable = traits(self._game).executable
        if not self._described or not self._described.has(executable):
            return []
        try:
            return list(filter(None, map(PublicKey.from_pem, public_keys(self._described.read(executable)))))
        except FormatError:
            return []

    def regulation_key(self) -> bytes:
        if (text := self._read("Key/regulation.txt")) is None:
            raise KeyWanted(f"put its key in {self.place_for('regulation.txt')}, as 64 hexadecimal digits")
        digits = re.sub(r"0x|[\s,]", "", text.decode("utf-8-sig", "replace").lower())
        if not re.fullmatch(r"[0-9a-f]{64}", digits):
            raise MissingInput(f"{self.place('regulation.txt')} should hold 64 hexadecimal digits")
        return bytes.fromhex(digits)

    def place(self, key_file: str) -> str:
        return f"{traits(self._game).keys_folder}/Key/{key_file}".rstrip("/")

    def place_for(self, key_file: str) -> str:
        """Where to put a key that is not there yet."""
        return f"{self.place(key_file)}, in {'your keys folder' if self.is_given else 'a folder given with --keys'}"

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
        for folder in (f"/{traits(self._game).paramdex_folder}/defs/", "/defs/", "/"):
            for path in self._files.matching(f"{folder}*.xml"):
                if "/" not in (name := path.removeprefix(folder)):
                    with naming(f"the param definition {name}"):
                        data = self._files.read(path)
                    found.setdefault(declared_type(data), {})[name] = data
            if found:
                break
        return found
