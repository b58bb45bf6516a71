"""Found values as plain JSON, and their comparison with published ones."""

import hashlib
import json
import math
from collections.abc import Mapping, Set
from decimal import Decimal
from typing import Any

MAX_TABLE_ROWS = 2000


def plain(value: Any) -> Any:
    """A value as JSON holds it. An f32 keeps its shortest text, and a missing value or NaN becomes None."""
    kind = type(value).__name__
    if value is None or kind in ("NAType", "NaTType"):
        return None
    if kind in ("float32", "float16") or isinstance(value, Decimal):
        value = float(str(value))
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, bool | int):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, Set):
        return [plain(item) for item in sorted(value)]
    if getattr(value, "ndim", None) == 0:
        return plain(value.item())
    if hasattr(value, "__iter__"):
        return [plain(item) for item in getattr(value, "array", value)]
    return str(value)


def plain_table(frame: Any, limit: int = MAX_TABLE_ROWS) -> dict[str, Any]:
    """A DataFrame or Series as columns and rows. A named or textual index becomes columns."""
    frame = frame.to_frame(frame.name or "value") if frame.ndim == 1 else frame
    shown = frame.head(limit)
    if any(shown.index.names) or shown.index.dtype.kind not in "iu":
        labels = [name or "name" for name in shown.index.names]
        if not set(labels) <= set(shown.columns):
            shown = shown.rename_axis(labels).reset_index(allow_duplicates=True)
    columns = [plain(shown.iloc[:, position]) for position in range(shown.shape[1])]
    return {
        "columns": [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in shown],
        "rows": [list(row) for row in zip(*columns, strict=True)],
        "total": len(frame),
    }


def json_digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def agrees(published: Any, found: Any, tolerance: float | None = None) -> bool:
    """Whether a found value rounds to the published one. A published whole number must be met exactly."""
    if isinstance(published, list):
        same_length = isinstance(found, list) and len(found) == len(published)
        return same_length and all(agrees(p, f, tolerance) for p, f in zip(published, found, strict=True))
    if isinstance(published, dict):
        same_keys = isinstance(found, dict) and found.keys() == published.keys()
        return same_keys and all(agrees(published[key], found[key], tolerance) for key in published)
    if isinstance(published, Decimal | int) and isinstance(found, int | float):
        allowed = half_step(published) if tolerance is None else tolerance
        return abs(Decimal(str(found + 0)) - published) <= Decimal(str(allowed))
    return bool(published == found)


def half_step(published: Decimal | int) -> float:
    """Half a unit of a published number's last digit."""
    return float(Decimal(5).scaleb(int(published.as_tuple().exponent) - 1)) if isinstance(published, Decimal) else 0.0


def shown(value: Any) -> str:
    """A value as text for people, the same in every locale."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, list):
        return ", ".join(f"({shown(item)})" if isinstance(item, list | dict) else shown(item) for item in value)
    if isinstance(value, dict):
        return ", ".join(f"{key}: {shown([item])}" for key, item in value.items())
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def brief(value: Any, limit: int = 80) -> str:
    text = shown(value) or "none"
    return text if len(text) <= limit else text[: limit - 3] + "..."


def first_few(items: list[str], separator: str = ", ", limit: int = 3) -> str:
    return separator.join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def sentences(*parts: Any) -> str:
    # A part that starts with a path or a name keeps its letter case.
    texts = dict.fromkeys(str(part).rstrip(".") for part in parts if part)
    return " ".join((text[0].upper() + text[1:] if text.split()[0].isalpha() else text) + "." for text in texts)
