"""Keeps the user's folders, and so their user name, out of what is shared."""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from workbench.base.locations import PACKAGE
from workbench.runner.jobs import Job


def without_paths(content: Any, job: Job) -> Any:
    """A copy of JSON-like content in which each known folder is replaced by a word for it."""
    dataset = job.dataset
    folders = {
        Path.home(): "home",
        Path(tempfile.gettempdir()): "temp",
        Path.cwd(): "workspace",
        Path(sys.base_prefix): "python",
        Path(sys.prefix): "python",
        PACKAGE: "workbench",
        job.analysis.folder: job.analysis.name,
        **{Path(folder): "game" for folder in dataset.game_folders},
        **{Path(folder): "frames" for folder in dataset.frames},
        **{Path(folder): "keys" for folder in (dataset.keys, dataset.paramdefs) if folder},
    }
    words = {
        spelling.lower(): f"<{word}>"
        for folder, word in folders.items()
        if len(folder.parts) > 1
        for spelling in (str(folder), folder.as_posix(), repr(str(folder))[1:-1])
    }
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w+])(?:{longest_first})(?![\w-])", re.IGNORECASE)

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            lower = value.lower()
            if any(spelling in lower for spelling in words):
                return pattern.sub(lambda found: words.get(found[0].lower(), "<folder>"), value)
            return value
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        return [cleaned(item) for item in value] if isinstance(value, list) else value

    return cleaned(content)
