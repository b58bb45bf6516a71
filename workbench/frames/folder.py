"""The files of one frame folder. They come from other people, so nothing in them is trusted."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.base.bulk import collector_paused
from workbench.base.games import GAMES
from workbench.claims import evidence
from workbench.claims.facts import Origin, Place, Read
from workbench.errors import FormatError, UnsupportedFormat, naming
from workbench.frames import packing, schema

MANIFEST = "frame.json"
MAX_FILE_BYTES = 1 << 31
_OWN_FILE = re.compile(r"blobs/[0-9a-f]{64}|(frame|events|resources|programs)\.json")


@dataclass(frozen=True)
class Manifest:
    """What a frame says of itself.

    `filtered` means that some of its events were left out, `partly_named` that its programs were named from only some
    of the game's bundles, and `slim` that `souls-workbench slim` wrote it.
    """

    game: str
    api: str
    synthetic: bool
    filtered: bool
    build: str = ""
    tool: str = ""
    replay_driver: str = ""
    session: str = ""
    sequence: int | None = None
    map: str = ""
    label: str = ""
    hour: float | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    partly_named: bool = False
    slim: bool = False


def frames_place(folders: Sequence[Path]) -> Place:
    return Place(json.dumps({"frames": list(map(str, folders))}))


class FrameFolder:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self._prefix = f"{path}{os.sep}"
        self._pack: tuple[tuple[int, int] | None, dict[str, bytes]] = None, {}

    @cached_property
    def _opened(self) -> tuple[Manifest, Read]:
        data = self._bytes(MANIFEST)
        with naming(self.where(MANIFEST)):
            manifest = _manifest(_parse(data))
        origin: Origin = "synthetic" if manifest.synthetic else "real"
        return manifest, Read(
            manifest.game, self.where(MANIFEST), "frames", _digest(data), origin, place=frames_place([self.path])
        )

    @property
    def manifest(self) -> Manifest:
        manifest, read = self._opened
        evidence.record(read)
        return manifest

    def stated_game(self) -> str:
        """The game of a frame whose manifest is refused, if that much can be read."""
        try:
            stored = _parse(self._bytes(MANIFEST))
        except FormatError:
            return ""
        return next((game for game in GAMES if isinstance(stored, dict) and stored.get("game") == game), "")

    def where(self, file: str) -> str:
        return f"frame:{self.name}/{file}"

    @collector_paused()
    def json(self, file: str) -> Any:
        data, _ = self._read(file)
        with naming(self.where(file)):
            return _parse(data, _sharing_bindings() if file == "events.json" else None)

    def blob(self, digest: str) -> bytes:
        data, found = self._read(f"blobs/{digest}")
        if found != digest:
            raise FormatError(f"{self.where('blobs/' + digest)}: the blob was altered: its SHA-256 is {found}")
        return data

    def digest(self, file: str) -> str:
        """A file's SHA-256 as it is now, or "" if it cannot be read. Nothing is recorded."""
        try:
            return _digest(self._bytes(file))
        except FormatError:
            return ""

    def _read(self, file: str) -> tuple[bytes, str]:
        own, digest = self._opened[1], ""
        try:
            data = self._bytes(file)
            digest = _digest(data)
        finally:  # a failed read is recorded too, so that restoring the file makes the result stale
            evidence.record(Read(own.game, self.where(file[:80]), "frames", digest, own.origin, place=own.place))
        return data, digest

    @cached_property
    def _blobs_lead_outside(self) -> bool:
        return (self.path / "blobs").resolve().parent != self.path.resolve()

    def _bytes(self, file: str) -> bytes:
        if not _OWN_FILE.fullmatch(file):
            raise FormatError(f"{self.where('')}: a blob's name must be a SHA-256 in lower-case hex, never a path")
        if file == MANIFEST or not self._opened[0].slim:
            return self._stored(file)
        if not file.startswith("blobs/"):
            stored = self._stored(file + packing.SUFFIX)
            with naming(self.where(file + packing.SUFFIX)):
                return packing.expand(stored)
        if (found := self._packed_blobs().get(file.removeprefix("blobs/"))) is None:
            raise FormatError(f"{self.where(file)}: {packing.BLOBS} does not hold it; copy the frame again")
        return found

    def _packed_blobs(self) -> dict[str, bytes]:
        """Unpacked once, and again if the file changes."""
        state = None
        with suppress(OSError):  # `_stored` says what is wrong
            status = os.stat(self._prefix + packing.BLOBS)
            state = status.st_mtime_ns, status.st_size
        if state is None or state != self._pack[0]:
            stored = self._stored(packing.BLOBS)
            with naming(self.where(packing.BLOBS)):
                self._pack = state, packing.split(packing.expand(stored))
        return self._pack[1]

    def _stored(self, file: str) -> bytes:
        try:
            place = self._prefix + file.replace("/", os.sep)  # a long path of Windows takes no forward slash
            status = os.lstat(place)
            if not stat.S_ISREG(status.st_mode) or self._blobs_lead_outside:
                raise FormatError(f"{self.where(file)}: expected a plain file inside the frame's folder")
            if status.st_size > MAX_FILE_BYTES:
                raise FormatError(f"{self.where(file)}: {status.st_size} bytes is over the limit of {MAX_FILE_BYTES}")
            with open(place, "rb", buffering=0) as stream:
                return stream.readall()
        except FileNotFoundError:
            raise FormatError(f"{self.where(file)}: the file is missing; copy or export the frame again") from None
        except OSError as error:
            raise FormatError(f"{self.where(file)}: {error.strerror}") from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _sharing_bindings() -> Callable[[schema.Record], schema.Record]:
    """Draws bind the same few things again and again. Kept once each, they take a fifth of the memory."""
    seen: dict[tuple[Any, ...], schema.Record] = {}

    def shared(record: schema.Record) -> schema.Record:
        if "slot" not in record and "resource" not in record:
            return record
        try:
            known = seen.setdefault(tuple(record.values()), record)
        except TypeError:  # it holds a list or an object
            return record
        return known if known == record else record

    return shared


def _parse(data: bytes, each_object: Callable[[schema.Record], schema.Record] | None = None) -> Any:
    try:
        return json.loads(data, object_hook=each_object)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"not JSON: {error}") from None


def _manifest(stored: Any) -> Manifest:
    if not isinstance(stored, dict) or "format" not in stored:
        raise FormatError("not a frame's manifest: expected a JSON object with 'format'")
    if is_slim := stored["format"] == schema.SLIM_FORMAT:
        stored["format"] = schema.FORMAT
    if stored["format"] != schema.FORMAT:
        raise UnsupportedFormat(f"this workbench reads frame format {schema.FORMAT}, found {stored['format']!r}")
    if stored.get("finished") is False:
        raise FormatError("the export did not finish; run the same `export-frame` command again to resume it")
    schema.check([stored], schema.MANIFEST, "manifest", ["game", "api", "finished", "synthetic", "filtered"])
    schema.check_choice(stored["game"], [*GAMES, "other"], "the game")
    schema.check_range(stored, "hour", 0, 24)
    known = {name: stored[name] for name in schema.MANIFEST if name in stored and name not in ("format", "finished")}
    known["synthetic"] |= stored["api"] not in ("D3D11", "D3D12")  # both games draw with Direct3D alone
    return Manifest(**known, slim=is_slim)
