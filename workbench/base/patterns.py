"""Patterns for the names of files, fields and programs. Square brackets occur in the games' names, and are plain."""

import fnmatch
import functools
import re
from collections.abc import Callable


@functools.lru_cache(1024)
def matcher(pattern: str, *, any_case: bool = False) -> Callable[[str], object]:
    """A test of whole names, in which `*` stands for any run of characters and `?` for one."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")), re.IGNORECASE if any_case else 0).match
