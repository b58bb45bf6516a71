"""What changed between two builds, in words, for the terminal and as a page."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.needs import NEEDS, need_of
from workbench.claims.plain import counted, first_few
from workbench.game.timelines import clock_text
from workbench.joins.builds.edits import Cell, Edit, Showing
from workbench.joins.builds.installs import KINDS, SHARED, Comparison
from workbench.joins.weather_names import weather_label

SYNTHETIC = "Made from synthetic data: it says nothing about the games."
SCOPE = (
    "Layouts are compared by their boxes, environment points, collisions' lighting fields and parts' placement. "
    "Packages, models, materials and shaders are compared only where a mod supplies them, and only as whole files."
)
PLURALS = {kind: f"{kind}s" for kind in KINDS} | {"box": "boxes"}
HEADINGS = {kind: PLURALS[kind].capitalize() for kind in KINDS}
HEADINGS |= {"point": "Environment points", "part": "Placed parts", "file": "Whole files"}
SET_APART = {
    "recompressed": "Only compressed or encrypted again",
    "no edit found": "Differing only in float noise, or in data that is not compared",
    "only in old": "Absent from the new side, which may just lack them",
    "only in new": "Absent from the old side, which may just lack them",
}
_NOUNS = {"param": ("param row", "param rows"), "script": ("event", "events")}
_WIDTH, _EVERYTHING = 118, 10**9


@dataclass(frozen=True)
class Entry:
    """One edit, as it was made to several value IDs, boxes or rows of a file."""

    edits: list[Edit]

    @property
    def edit(self) -> Edit:
        return self.edits[0]

    def title(self, limit: int = _EVERYTHING) -> str:
        edit = self.edit
        names = [edit.path if edit.kind == "file" else edit.file, edit.group]
        if edit.value_id is None:
            names.append(first_few([one.name for one in self.edits], limit=limit))
        else:
            ids = sorted(one.value_id or 0 for one in self.edits)
            names.append(edit.cells[0].field + f" ({edit.name})" * bool(edit.name))
            names.append(f"value ID{'s' * (len(ids) > 1)} {first_few(list(map(str, ids)), limit=limit)}")
        return ", ".join(filter(None, names)) + f": {edit.change}" * (edit.change != "changed" or not edit.cells)

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """Where or when, before, and after."""
        return [(self._label(cell), value_text(cell.old), value_text(cell.new)) for cell in self.edit.cells]

    def _label(self, cell: Cell) -> str:
        if self.edit.value_id is None:
            return cell.field
        return "all day" if cell.hour is None else clock_text(cell.hour)


def value_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(value_text, value))})"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, bytes):
        return value.hex(" ")
    return "none" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def entries(edits: Sequence[Edit]) -> list[Entry]:
    found: list[Entry] = []
    alike: dict[object, list[Entry]] = {}
    for edit in edits:
        others = alike.setdefault((edit.kind, edit.path, edit.group, edit.change, edit.cells, edit.size), [])
        entry = next((other for other in others if other.edit.showing == edit.showing), None)
        if entry is None:
            found.append(entry := Entry([]))
            others.append(entry)
        entry.edits.append(edit)
    return found


def sections(found: Comparison) -> dict[str, list[Entry]]:
    by_kind = {HEADINGS[kind]: entries([edit for edit in found.edits if edit.kind == kind]) for kind in KINDS}
    return {heading: own for heading, own in by_kind.items() if own}


def findings(found: Comparison, paths: Collection[str]) -> str:
    """What changed in some files of one kind, and for layouts what did not."""
    counts = Counter((edit.kind, edit.change) for edit in found.edits if edit.path in paths)
    parts = [
        f"{counted(counts[kind, change], *_NOUNS.get(kind, (kind, PLURALS[kind])))} {change}"
        for kind in KINDS
        for change in ("changed", "added", "removed")
        if counts[kind, change]
    ]
    unread = sum(found.states[path] == "unreadable" for path in paths)
    if len(paths) > unread:
        still = [kind for kind in ("box", "collision") if kind not in {kind for kind, _ in counts}]
        if still and any(need_of(path) == "layouts" for path in paths):
            parts.insert(0, f"no {' or '.join(still)} changed")
        parts = parts or ["no value changed"]
    return "; ".join(parts + [f"{counted(unread, 'file')} could not be compared"] * bool(unread))


def summary(found: Comparison) -> list[str]:
    """A line for each kind of file that both sides have."""
    by_need: dict[str, set[str]] = {}
    for path in found.paths(*SHARED):
        by_need.setdefault(need_of(path), set()).add(path)
    lines = []
    for name, need in NEEDS.items():
        if paths := by_need.get(name):
            count = sum(found.states[path] != "same" for path in paths)
            extent = f"{counted(len(paths), 'file')} on both sides, {count:,} differing"
            lines.append(f"{need.title.capitalize()} ({extent}): {findings(found, paths)}.")
    whole = [f"{counted(len(own), 'file')} {how}." for how in ("added", "removed") if (own := found.paths(how))]
    return lines + whole


def set_apart(found: Comparison) -> dict[str, list[str]]:
    headed = {}
    for state, words in SET_APART.items():
        if paths := found.paths(state):
            kinds = ", ".join(f"{NEEDS[need].title}: {count:,}" for need, count in Counter(map(need_of, paths)).items())
            headed[f"{words} ({kinds})"] = paths
    return headed


def assumptions(found: Comparison) -> list[str]:
    return list({note: None for edit in found.edits if edit.showing for note in edit.showing.assumed})


def showing_lines(showing: Showing, limit: int = _EVERYTHING) -> list[str]:
    """The answer, then at most `limit` of each kind of file behind it."""
    hidden, unknown = (sum(map(len, files.values())) for files in (showing.hidden_by, showing.lacking))
    words = {"yes": "Shows: no file hides it", "partly": "Shows in part", "no": "Never shows"}
    answer = words.get(showing.answer, "Whether it shows is unknown")
    if showing.weathers:
        answer = f"Shows in {_weathers(showing.weathers, 8)}"
    answer += f"; hidden in {counted(hidden, 'weather')}" * bool(hidden) + f"; unknown in {unknown:,}" * bool(unknown)
    lines = [f"{answer}: {showing.reason}." if showing.reason else f"{answer}."]
    if limit == _EVERYTHING and showing.weathers[8:]:
        lines.append(f"Shows in {_weathers(showing.weathers, limit)}.")
    by_weather = {file: weathers for file, weathers in showing.hidden_by.items() if weathers}
    if by_weather:
        lines.append(f"Hidden by {_files(by_weather, limit)}.")
    if elsewhere := [file for file in showing.hidden_by if file not in by_weather]:
        lines.append(f"Hidden wherever the game uses {first_few(elsewhere, limit=limit)}.")
    if showing.lacking:
        lines.append(f"Missing or damaged here: {_files(showing.lacking, limit if limit == _EVERYTHING else 1)}.")
    return lines


def explanation(found: Comparison, paths: Collection[str], limit: int) -> list[str]:
    """What changed in some files, in a line, and a line for each of the `limit` largest edits."""
    lines = [findings(found, paths)]
    for kind in KINDS:
        for entry in entries([edit for edit in found.edits if edit.kind == kind and edit.path in paths])[:limit]:
            values = first_few([f"{label} {old} -> {new}" for label, old, new in entry.rows], "; ", 2)
            lines.append(": ".join(filter(None, [entry.title(3), values])))
    return lines[: limit + 1]


def as_text(title: str, games: Sequence[Comparison], notices: Sequence[str], limit: int | None) -> str:
    """`limit` is the number of edits shown of each kind, or None for all of everything."""
    lines = [title, *[SYNTHETIC] * any(found.synthetic for found in games), *notices]
    for found in games:
        lines += ["", GAMES[found.game], *(f"  {line}" for line in summary(found))]
        lines += [f"  Not compared: {problem}" for problem in found.problems.values()]
        for heading, own in sections(found).items():
            lines += ["", f"{heading}, largest first", *_listed(own, limit)]
        if apart := set_apart(found):
            lines.append("")
        for heading, paths in apart.items():
            names = [path.rpartition("/")[2] for path in paths]
            lines += _wrapped(f"{heading}: {first_few(names, limit=3 if limit else _EVERYTHING)}.", 0)
        if assumed := assumptions(found):
            lines += ["", "Where an edit shows is predicted by the published rules. It takes for granted:"]
            lines += [f"  - {note}" for note in assumed]
    return "\n".join([*lines, "", *textwrap.wrap(SCOPE, _WIDTH)]) + "\n"


def _listed(own: list[Entry], limit: int | None) -> Iterator[str]:
    most, last = 8 if limit else _EVERYTHING, None
    for entry in own[:limit]:
        yield f"  {entry.title(most)}"
        rows, showing = entry.rows, entry.edit.showing
        width = max((len(label) for label, _, _ in rows[:most]), default=0)
        yield from (f"      {label:{width}}  {old} -> {new}" for label, old, new in rows[:most])
        if len(rows) > most:
            yield f"      and {len(rows) - most:,} more"
        if showing:
            answer, *details = showing_lines(showing, 5 if limit else most)
            for line in [f"{answer} Files as above."] if details and showing == last else [answer, *details]:
                yield from _wrapped(line, 6)
        last = showing
    if limit and len(own) > limit:
        yield f"  and {len(own) - limit:,} more, which --all lists"


def _wrapped(line: str, indent: int) -> list[str]:
    return textwrap.wrap(line, _WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (indent + 2))


def _weathers(weathers: tuple[int, ...], limit: int) -> str:
    labels = [weather_label(weather).removeprefix("weather ") for weather in weathers]
    return f"weather{'s' * (len(weathers) > 1)} {first_few(labels, limit=limit)}"


def _files(files: Mapping[str, tuple[int, ...]], limit: int) -> str:
    names = [file + f" in {_weathers(weathers, limit)}" * bool(weathers) for file, weathers in files.items()]
    more = [f"and {counted(len(names) - limit, 'more file')}"] * (len(names) > limit)
    return "; ".join(names[:limit] + more)
