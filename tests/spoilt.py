"""Spoils a copy of a data set, and says where the verdicts then claim more than the files that are left can show."""

import contextlib
import re

from workbench.base.games import GAMES

DECIDED = ("holds", "differs")
FAULT_OF_OURS = re.compile(r"The check (failed|never|has no|read no)|The claim needs|The notebook")


def game_files(folder):
    files = (file for game in GAMES for file in sorted((folder / game).rglob("*")))
    return [file for file in files if file.is_file() and file.name != "SYNTHETIC"]


def input_name(folder, file):
    """As a result's `inputs` have it."""
    return re.sub("^frames/", "frame:", file.relative_to(folder).as_posix()).lower()


@contextlib.contextmanager
def replaced(contents):
    """Give files other bytes for a while. None takes a file away."""
    before = {file: file.read_bytes() for file in contents}
    try:
        for file, content in contents.items():
            file.unlink() if content is None else file.write_bytes(content)
        yield
    finally:
        for file, content in before.items():
            file.write_bytes(content)


def overclaims(sound, spoilt, *, unreadable=(), frames_gone=False):
    """What is wrong with the results on spoilt data. `unreadable` has the input names of the damaged files."""
    faults = []
    for key, result in spoilt.items():
        if fault := _fault(sound[key], result, set(unreadable), frames_gone):
            faults.append(f"{result['id']} ({result['game']}) {fault}: {result['reason']}")
    return faults


def _fault(before, after, unreadable, frames_gone):
    verdict = after["verdict"]
    # A shader bundle only names programs, and a name that another bundle gave stands.
    lost = {name for name in unreadable & set(before["inputs"]) if "/shader" not in name}
    if verdict == "error":
        named = any(name.rpartition("/")[2].partition(".")[0] in after["reason"].lower() for name in unreadable)
        return "" if named and not FAULT_OF_OURS.match(after["reason"]) else "is an error that names no damaged file"
    if verdict == "refuted" and before["verdict"] != "refuted":
        return "became refuted"
    if verdict not in DECIDED or frames_gone:
        return ""
    if before["verdict"] not in DECIDED:
        return f"went from {before['verdict']} to {verdict}"
    named = " ".join(after["unreadable"]).lower()
    if silent := [name for name in lost & set(after["inputs"]) if name not in named]:
        return f"{verdict} without saying that {min(silent)} is unreadable"
    if moved := [name for name, found in _compared(after).items() if found != _compared(before).get(name, found)]:
        return f"{verdict} with another {moved[0]!r}"
    return ""


def _compared(result):
    return {figure["name"]: figure["found"] for figure in result["figures"] if figure["agrees"] is not None}
