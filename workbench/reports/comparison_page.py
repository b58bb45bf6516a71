"""The page of a comparison. Its charts are SVG in the page's own colours, so they follow its theme and its width."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.joins.builds.draw_parameters import is_colour
from workbench.joins.builds.edits import Edit
from workbench.joins.builds.installs import Comparison
from workbench.reports import comparison
from workbench.reports.pages import render

MAX_CHARTS = 200  # draw parameters after these, the largest, have their numbers only
MAX_ENTRIES = 2000  # of each kind


def as_html(title: str, games: Sequence[Comparison], notices: Sequence[str]) -> str:
    limits = {"max_charts": MAX_CHARTS, "max_entries": MAX_ENTRIES}
    synthetic = any(found.synthetic for found in games)
    content = {"title": title, "games": games, "notices": notices, "synthetic": synthetic}
    return render("comparison.html", words=comparison, panels=panels, strips=strips, **content, **limits)


def panels(edit: Edit) -> list[dict[str, Any]]:
    """A chart for each component that changed. A point is a clock hour, and a depth from 0 to 100."""
    assert edit.day
    hours, *sides = edit.day
    count, today = sides[0].shape[1], (hours >= 0) & (hours <= 24)
    colour = is_colour(edit.cells[0].field, count)
    names = ("red", "green", "blue", "w") if colour else "xyzw" if count > 1 else ["value"]
    found = []
    for name, lanes in zip(names, np.array(sides)[:, today].transpose(2, 0, 1), strict=False):
        known = lanes[np.isfinite(lanes)]
        if known.size and not np.array_equal(*lanes):
            low, high = (0, max(1, known.max())) if colour and name != "w" else (known.min(), known.max())
            low, high = (min(low, 0), max(high, 0) or 1) if low == high else (min(low, known.min()), high)
            lines = [_points(hours[today], 100 * (high - lane) / (high - low)) for lane in lanes]
            found.append({"name": name, "low": f"{low:.4g}", "high": f"{high:.4g}", "old": lines[0], "new": lines[1]})
    return found


def strips(edit: Edit) -> dict[str, str]:
    """A colour's stored red, green and blue over the day, as the stops of a CSS gradient for each side that has it."""
    assert edit.day
    hours, *sides = edit.day
    if not is_colour(edit.cells[0].field, sides[0].shape[1]):
        return {}
    brightest = np.nan_to_num(sides)[..., :3].max(initial=1)
    return {
        label: _stops(hours, side[:, :3] / brightest)
        for label, side in zip(("before", "after"), sides, strict=True)
        if np.isfinite(side).all()
    }


def _stops(hours: np.ndarray, colours: np.ndarray) -> str:
    codes = np.rint(255 * np.clip(colours, 0, 1)).astype(np.uint8).tolist()
    return ",".join(f"#{bytes(rgb).hex()} {hour / 24:.1%}" for hour, rgb in zip(hours.tolist(), codes, strict=True))


def _points(hours: np.ndarray, heights: np.ndarray) -> str:
    points = np.column_stack([hours, heights])[np.isfinite(heights)].tolist()
    return " ".join(f"{hour:.4g},{height:.3g}" for hour, height in points)
