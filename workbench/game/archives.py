"""One of a game's archives: an index (`.bhd`) and a body (`.bdt`) that is read on demand."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from workbench.base.games import GAMES
from workbench.errors import FormatError, MissingInput, WorkbenchError, naming
from workbench.formats import bhd5, binary, dcx, sizes
from workbench.game.archive_index import Index, load_index
from workbench.game.keys import Keys, homes, spelled
from workbench.game.name_forms import FORMS, Form, is_closed
from workbench.game.progress import announce, with_progress
from workbench.game.sources import Folder, is_pattern, matching, refuse_placeholder

_MAGICS = {
    **{"msb": b"MSB ", "emevd": b"EVD\0", "tpf": b"TPF\0", "hkxbhd": b"BHF4", "hkxbdt": b"BDF4"},
    **{"gparam": "filt".encode("utf-16-le"), "mapbnd": b"BND4", "parambnd": b"BND4", "objbnd": b"BND4"},
}


class Archive:
    """An archive that cannot be opened holds nothing here, and `problem` says why."""

    def __init__(self, game: str, name: str, folder: Folder, keys: Keys, layouts: Callable[[], list[str]]) -> None:
        """`layouts` gives those of all the game's archives, whose maps may have files in this one."""
        self.game, self.name, self.label, self.origin = game, name, spelled(name), folder.origin
        self._folder, self._keys, self._variant = folder, keys, bhd5.VARIANTS[game]
        self._layouts = layouts
        self._probed: dict[str, list[str]] = {}
        self._verified: dict[str, bool] = {}

    @property
    def exists(self) -> bool:
        return any(self._folder.has(f"/{self.name}{end}") for end in (".bhd", "-dec.bhd", ".bdt"))

    @property
    def problem(self) -> WorkbenchError | None:
        return self._opened if isinstance(self._opened, WorkbenchError) else None

    def has(self, path: str) -> bool:
        if not self._may_hold(path) or self.problem or not len(self._entries(path)):
            return False
        return self._variant.hash_bits == 64 or self._is_no_collision(path)

    def matching(self, pattern: str) -> list[str]:
        if not is_pattern(pattern):
            return [pattern] if self.has(pattern) else []
        if not self._may_hold(pattern) or self.problem:
            return []
        guessed = [names[0] for names in self._guesses(pattern).values() if len(names) == 1]
        return sorted({*matching(self._listed[0], pattern), *guessed})

    def names_all(self, pattern: str) -> bool:
        """Whether `matching` is sure to give every match that the index holds, since no entry is left nameless."""
        return not is_pattern(pattern) or not self.unnamed or self._probing_names_the_rest

    def tries_all(self, pattern: str) -> bool:
        """Whether `matching` has tried every matching name that the game could ask for."""
        return is_closed(self.game, pattern) and all(len(names) == 1 for names in self._guesses(pattern).values())

    @property
    def unnamed(self) -> int:
        """How many entries no path list names."""
        return len(self._listed[1])

    def read(self, path: str) -> bytes:
        entries = self._entries(path)
        if len(entries) > 1:
            raise FormatError(f"{len(entries)} entries of {self.label}.bhd have this path's hash")
        _, offset, padded_size, size, cipher = entries[0].tolist()
        try:
            file = self._folder.file(f"/{self.name}.bdt")
            end = file.stat().st_size
            if offset < 0 or offset + padded_size > end or not 0 <= size <= padded_size:
                raise FormatError(
                    f"expected {size} bytes padded to {padded_size} at offset {offset:#x} of {self.label}.bdt, "
                    f"which ends at {end:#x}"
                )
            sizes.require_within(padded_size, path)
            with file.open("rb") as stream:
                stream.seek(offset)
                body = stream.read(padded_size)
        except OSError as error:
            raise FormatError(f"{self.label}.bdt cannot be read: {error.strerror}") from None
        if cipher:
            body = bhd5.decrypt_body(body, self._index.plain, cipher)
        return bhd5.without_padding(body, size)

    def _may_hold(self, pattern: str) -> bool:
        """Other archives stay unopened, unless the usual ones are not there, as in a repacked game."""
        usual = homes(self.game, pattern)
        return self.name in usual or (bool(usual) and not self._folder.has(f"/{usual[0]}.bdt"))

    def _entries(self, path: str) -> np.ndarray:
        return self._index.entries(self._variant.hash(path))

    @cached_property
    def _listed(self) -> tuple[list[str], np.ndarray]:
        """The listed names that the index has, and the hashes that are left. A list may be of another build."""
        lists = self._keys.path_lists
        names: list[str] = []
        left = np.unique(self._index.hashes)
        for archive in sorted(lists, key=lambda other: other != self.name):
            if len(left):
                own = [name for name in lists[archive] if archive == self.name or self._may_hold(name)]
                hashes = self._variant.hashes(own)
                names += [own[place] for place in np.flatnonzero(np.isin(hashes, left))]
                left = np.setdiff1d(left, hashes)
        return sorted(names), left

    def _guesses(self, pattern: str) -> dict[int, list[str]]:
        """The probed names by hash. Where two fit one entry, nothing can tell which is meant."""
        guesses: dict[int, list[str]] = {}
        for name in filter(self.has, self._probe(pattern)):
            guesses.setdefault(self._variant.hash(name), []).append(name)
        return guesses

    @cached_property
    def _probing_names_the_rest(self) -> bool:
        if len(self._probe("/*")) < self.unnamed:
            return False
        return sum(len(names) == 1 for names in self._guesses("/*").values()) == self.unnamed

    def _probe(self, pattern: str) -> list[str]:
        """Names of the known forms that hash to an entry which no list names."""
        names = set()
        for text in FORMS[self.game] if self.unnamed else ():
            if self._may_hold(text) and Form(text).may_match(pattern):
                if text not in self._probed:
                    self._probed[text] = Form(text, self._layouts).probe(self._listed[1], self._variant)
                names.update(self._probed[text])
        return matching(sorted(names), pattern)

    def _is_no_collision(self, path: str) -> bool:
        """A 32-bit hash fits many names. A list's word decides, and without one the kind of content."""
        if path not in self._verified:
            if self._variant.hash(path) in self._listed[1]:
                self._verified[path] = self._holds_its_kind(path)
            else:
                names = self._listed[0]
                self._verified[path] = path in names[bisect_left(names, path) : bisect_right(names, path)]
        return self._verified[path]

    def _holds_its_kind(self, path: str) -> bool:
        kind = path.removesuffix(".dcx").rpartition(".")[2]
        try:
            return kind not in _MAGICS or _MAGICS[kind].startswith(dcx.decompress(self.read(path), path)[:4])
        except FormatError:
            return True  # damaged is not absent: whoever reads it will say so

    @property
    def _index(self) -> Index:
        if isinstance(self._opened, WorkbenchError):
            raise self._opened
        return self._opened

    @cached_property
    def _opened(self) -> Index | WorkbenchError:
        where = f"{GAMES[self.game]}'s {self.label}.bhd"
        try:
            with naming(where):
                return self._open()
        except MissingInput as error:
            return type(error)(f"{where} cannot be opened: {error}")
        except FormatError as error:
            return error
        except OSError as error:
            return FormatError(f"{where} cannot be read: {error.strerror}")

    def _open(self) -> Index:
        wrapped, unwrapped, body = (
            self._folder.file(path) if self._folder.has(path) else None
            for path in (f"/{self.name}{end}" for end in (".bhd", "-dec.bhd", ".bdt"))
        )
        index = wrapped or unwrapped
        if not body or not index:
            raise MissingInput(f"the folder has no {self.label}{'.bhd' if body else '.bdt'}; restore it")
        try:
            return self._load(index)
        except MissingInput as error:
            if not unwrapped or unwrapped == index:
                raise
            if unwrapped.stat().st_mtime < index.stat().st_mtime:  # a patch has come since
                raise type(error)(f"{self.label}-dec.bhd is older, and {error}") from None
            return self._load(unwrapped)

    def _load(self, file: Path) -> Index:
        if (size := file.stat().st_size) > bhd5.MAX_INDEX_BYTES or size < len(bhd5.MAGIC):
            raise FormatError(f"expected an index of 4 to {bhd5.MAX_INDEX_BYTES} bytes, found {size}")
        with file.open("rb") as stream:
            start = refuse_placeholder(stream.read(4 * bhd5.BLOCK_BYTES))
        if start.startswith(bhd5.MAGIC):
            return load_index(file, self.game, bytes)
        binary.require(start, 0, bhd5.BLOCK_BYTES, "a block of an encrypted index")
        return load_index(file, self.game, partial(self._decrypted, self._keys.archive_key(self.name, start)))

    def _decrypted(self, key: bhd5.PublicKey, data: bytes) -> bytes:
        announce(f"Decrypting {GAMES[self.game]}'s {self.label}.bhd ({len(data) / 1e6:.1f} MB), once")
        return key.unwrap(data, partial(with_progress, label=f"{self.label}.bhd", unit="blocks"))
