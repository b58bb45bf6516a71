"""The folder being written."""

# ruff: noqa: UP006, UP031, UP035

import hashlib
import json
import os
import time
from typing import Any, Callable, Dict, Set

from .job import Record, Refused

JOURNAL = "unfinished.jsonl"
BUSY_WAITS = (0.01, 0.05, 0.2, 1.0, 5.0)  # seconds


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def refuse_occupied(folder: str) -> None:
    if os.path.exists(folder) and os.listdir(folder) and not os.path.exists(os.path.join(folder, JOURNAL)):
        raise Refused("%s is not empty: give --out a new folder" % folder)


def patiently(act: Callable[..., Any], *arguments: str) -> Any:
    for seconds in BUSY_WAITS:
        try:
            return act(*arguments)
        except PermissionError:  # Windows refuses while a virus scanner has the file open
            time.sleep(seconds)
    return act(*arguments)


class Store:
    """Its manifest says "unfinished" until the last step, and a journal lets it resume.

    The journal also names each read before it is made, so that a resume can leave out one that stops RenderDoc.
    """

    def __init__(self, folder: str, identity: Record) -> None:
        self.folder = folder
        self.events: Dict[int, Record] = {}
        self.tables: Dict[str, Record] = {"programs": {}, "resources": {}}
        self.fatal_reads: Set[str] = set()
        self._fresh: Dict[str, Record] = {name: {} for name in self.tables}
        self._lines = [json.dumps(identity).encode()]
        self._journal: Any = None
        refuse_occupied(folder)
        if os.path.exists(self._path(JOURNAL)):
            self._resume()

    def begin(self, manifest: Record) -> None:
        os.makedirs(self.folder, exist_ok=True)
        self._write(JOURNAL, b"\n".join(self._lines) + b"\n")
        self._write("frame.json", json.dumps(dict(manifest, finished=False), indent=1).encode())
        os.makedirs(self._path("blobs"), exist_ok=True)
        self._journal = patiently(open, self._path(JOURNAL), "ab")

    def blob(self, data: bytes) -> str:
        digest = sha256(data)
        if not os.path.exists(self._path("blobs/" + digest)):
            self._write("blobs/" + digest, data)
        return digest

    def describe(self, table: str, key: str, make: Callable[[], Record]) -> Record:
        if key not in self.tables[table]:
            self.tables[table][key] = self._fresh[table][key] = make()
        return self.tables[table][key]

    def add(self, event: Record) -> None:
        self.events[event["event"]] = event
        self.note(dict(self._fresh, event=event))
        self._fresh = {name: {} for name in self.tables}

    def note(self, entry: Record) -> None:
        self._journal.write(json.dumps(entry).encode() + b"\n")
        self._journal.flush()

    def finish(self, manifest: Record) -> None:
        for name, table in dict(self.tables, events=[self.events[key] for key in sorted(self.events)]).items():
            self._write(name + ".json", json.dumps(table, separators=(",", ":")).encode())
        self._write("frame.json", json.dumps(dict(manifest, finished=True), indent=1).encode())
        self.close()
        patiently(os.remove, self._path(JOURNAL))

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def _resume(self) -> None:
        with open(self._path(JOURNAL), "rb") as journal:
            lines = journal.read().split(b"\n")[:-1]  # what follows the last line end was cut short
        if lines[:1] != self._lines:
            other = "%s holds an unfinished export of another capture, or with other options: give --out a new folder"
            raise Refused(other % self.folder)
        entries = [json.loads(line.decode()) for line in lines[1:]]
        if entries and "reading" in entries[-1]:  # one stop in a read may be the user's Ctrl-C; a second is not
            stop = {"stopped": entries[-1]["reading"]}
            entries.append({"fatal": stop["stopped"]} if stop in entries else stop)
        for entry in entries:
            if "fatal" in entry:
                self.fatal_reads.add(entry["fatal"])
            elif "event" in entry:
                self.events[entry["event"]["event"]] = entry["event"]
                for name, table in self.tables.items():
                    table.update(entry[name])
        self._lines += [json.dumps(entry).encode() for entry in entries if "reading" not in entry]

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def _write(self, name: str, data: bytes) -> None:
        with open(self._path("writing.partial"), "wb") as partial:
            partial.write(data)
        patiently(os.replace, self._path("writing.partial"), self._path(name))
