"""Keeps the user's folders, and so their user name, out of everything that goes into a run folder."""

import html
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import escape

from workbench.base.locations import PACKAGE, workspace
from workbench.runner.jobs import Job, Outcome


def private_folders(job: Job, outcome: Outcome | None = None) -> dict[Path, str]:
    """The folders that a job may mention, each with the word that stands for it."""
    dataset = job.dataset
    opened = [json.loads(address or "{}") for address in outcome.facts] if outcome else []
    read = [key.removeprefix("read:") for key in outcome.files] if outcome else []
    named = [Path(text).parent for text in _texts([job.parameters, opened, read]) if Path(text).is_absolute()]
    usual = {
        Path.home(): "home",
        Path(tempfile.gettempdir()): "temp",
        Path.cwd(): "workspace",
        workspace(): "workspace",
        Path(sys.base_prefix): "python",
        Path(sys.prefix): "python",
        PACKAGE: "workbench",
        job.analysis.folder: job.analysis.name,
        **{Path(folder): "game" for folder in dataset.game_folders},
        **{Path(folder): "frames" for folder in dataset.frames},
        **{Path(folder): "keys" for folder in (dataset.keys, dataset.paramdefs) if folder},
    }
    others = {
        folder: "folder" for folder in named if len(folder.parts) > 2 and not any(map(folder.is_relative_to, usual))
    }
    return {folder: word for folder, word in (others | usual).items() if len(folder.parts) > 1}


def without_paths(content: Any, folders: dict[Path, str]) -> Any:
    """A copy of JSON-like values, and of their keys, in which each folder is replaced by its word."""
    words = {spelling.lower(): f"<{word}>" for folder, word in folders.items() for spelling in _spellings(folder)}
    # A table or a reason may have cut a path short, in the middle of the user's name.
    home = {spelling.lower(): len(spelling) - len(Path.home().name) for spelling in _spellings(Path.home())}
    cut = {text[:end] for text, start in home.items() for end in range(max(start, 1) + 1, len(text))}
    whole, begun = ("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) for texts in (words, cut))
    pattern = re.compile(rf"(?<![\w+])(?:(?:{begun or '(?!)'})(?=\.\.\.|…)|(?:{whole})(?![\w-]))", re.IGNORECASE)
    starts = {text[:4] for text in words}

    def is_suspect(text: str) -> bool:
        return any(map(text.lower().__contains__, starts))

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            return (
                pattern.sub(lambda found: words.get(found[0].lower(), "<home>"), value) if is_suspect(value) else value
            )
        if isinstance(value, dict):
            if set(map(type, value.values())) == {str} and not is_suspect("".join([*value, *value.values()])):
                return dict(value)  # as a claim's thousand hashes are
            return {cleaned(key): cleaned(item) for key, item in value.items()}
        return [cleaned(item) for item in value] if isinstance(value, list) else value

    return cleaned(content)


def _spellings(folder: Path) -> set[str]:
    """A notebook's outputs arrive as its libraries wrote them: as code, as HTML or as an address."""
    texts = {quote(folder.as_posix(), "/:", errors="surrogateescape")}
    for text in (str(folder), folder.as_posix()):
        texts |= {text.replace("'", quoted) for quoted in ("'\"'\"'", "''")}  # in a command for sh or PowerShell
        texts |= {text, repr(text)[1:-1], repr(f'{text}"')[1:-2], json.dumps(text)[1:-1]}
        texts.add(text.encode("unicode_escape").decode())  # as papermill writes a parameter
    return texts | {how for text in texts for how in (html.escape(text), html.escape(text, False), str(escape(text)))}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(item)
