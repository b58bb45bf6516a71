"""Reads the TOML files that users write: manifests and `claims.toml`."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from workbench.errors import UsageError

MAX_BYTES = 16 << 20
_BACKSLASH_FIX = r"write a Windows path in single quotes, as 'C:\Games\ELDEN RING', or with forward slashes"
_WINDOWS_PATH = re.compile(r'[=\[,]\s*"(?:[A-Za-z]:|\.\.?|[\w-]+)\\(?![\\"\n])[^"\n]*"')


@contextmanager
def reading(path: Path, *, holds_paths: bool = False) -> Iterator[dict[str, Any]]:
    """Parse a file, with decimal numbers as printed. A `UsageError` inside the block gets the file's name."""
    try:
        yield _parse(path, holds_paths)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _parse(path: Path, holds_paths: bool) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
        # "D:\new\ring" is valid TOML for another path, so this cannot wait for a syntax error.
        if holds_paths and (slip := _WINDOWS_PATH.search(re.sub(r"(?m)^[ \t]*#.*", "", text))):
            raise UsageError(f"{slip[0].lstrip('=[, ')} has backslashes in double quotes: {_BACKSLASH_FIX}")
        return tomllib.loads(text, parse_float=Decimal)
    except OSError as error:
        raise UsageError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError("not UTF-8 text: save it again as UTF-8") from None
    except RecursionError:
        raise UsageError("nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"not valid TOML: {error}{_line_of(error, text)}{_fix(str(error), holds_paths)}") from None
    except UsageError:
        raise
    except (ValueError, ArithmeticError):
        raise UsageError("it holds a number that is too long or too large") from None


def _fix(message: str, holds_paths: bool) -> str:
    if re.search(r"Unescaped|hex value|Unicode", message):
        return f"; {_BACKSLASH_FIX if holds_paths else 'write text that has a backslash in single quotes'}"
    return "; close the quotes on the same line" if re.search(r"character '\\n'|Unterminated", message) else ""


def _line_of(error: Exception, text: str) -> str:
    """The line at fault, quoted so that a no-break space from a web page shows."""
    found = re.search(r"at line (\d+)", str(error))
    return ": " + repr(text.split("\n")[int(found[1]) - 1][:80]) if found else ""
