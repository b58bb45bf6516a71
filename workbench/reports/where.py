"""The answer of `where` as plain text, for a terminal of 100 columns."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from workbench.base.games import traits
from workbench.claims.plain import first_few
from workbench.game import Game
from workbench.game.timelines import clock_text
from workbench.joins import topics
from workbench.joins.bank_files import MAP
from workbench.joins.bank_stack import MISSING
from workbench.joins.weather_names import weather_label
from workbench.joins.where import SELECTORS, Answer
from workbench.reports.terminal import columns

WIDTH = 100
_PREFIXES = re.compile(r"^(Directional Light |VolumetricFog (Global |SkyLight |DirLight )?|.*ToneMap-(AutoExposure )?)")


def text(game: Game, answer: Answer, *, every_field: bool = False, changes: Sequence[str] = ()) -> str:
    """Where candidates give different answers, only each topic's first field is shown, unless `every_field`.

    `changes` are the inputs that differ from their manifest.
    """
    sections = [_heading(game, answer, changes), _boxes(answer), _collisions(answer), _banks(answer)]
    for topic, rows in answer.values.groupby("topic", sort=False):
        sections.append(_topic(game, str(topic), rows, every_field))
    notes = [line for note in answer.assumed for line in _wrapped(note, "  - ", "    ")]
    sections.append(["This is predicted from the files, not measured in the game. It assumes:", *notes])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _heading(game: Game, answer: Answer, changes: Sequence[str]) -> list[str]:
    place = answer.place
    spot = "" if place.point is None else f" at {', '.join(f'{metres:.2f}' for metres in place.point)}"
    words = [game.title, place.map + spot + f" ({place.part})" * bool(place.part), clock_text(answer.hour)]
    if traits(game.name).has_weather:
        words.append("no weather file" if answer.weather is None else weather_label(answer.weather))
    lines = _wrapped(", ".join(words))
    if any(source.origin == "synthetic" for source in game.sources):
        lines.append("SYNTHETIC DATA: these values were made up for the demo, and say nothing about the game.")
    if game.catalogue.overlays:
        lines += _wrapped(f"Under a mod: {', '.join(mod.label for mod in game.catalogue.overlays)}")
    if changes:
        lines += _wrapped(f"The data differs from its manifest: {first_few(list(changes))}")
    return lines


def _boxes(answer: Answer) -> list[str]:
    if answer.place.point is None:
        return ["Boxes: give a position or a placed part with --at to see those that hold it."]
    if answer.boxes.empty:
        return ["No environment box holds the point."]
    gives = ["Gives"] * bool(answer.boxes.gives.notna().any())
    rows = [("Map", "Group", "Priority", "Fade", "Inside by", "Fades over", *gives, "Box")]
    for box in answer.boxes.itertuples():
        group = "" if pd.isna(box.probe_group) else str(box.probe_group)
        lengths = f"{box.edge_distance:.1f} m", f"{box.fade_distance:g} m"
        light = [box.gives.replace("diffuse and specular", "both")] if gives else []
        rows.append((box.map, group, str(box.priority), f"{box.fade:.2f}", *lengths, *light, box.name))
    return ["Boxes that hold the point. Each adds its probe group's baked light, times its fade.", *_table(rows)]


def _collisions(answer: Answer) -> list[str]:
    found = answer.collisions
    if answer.doubt:
        title = f"The collision is not known: {answer.doubt}. These are the candidates."
    elif len(found) > 1:
        title = "Several collisions lie under the point, and any may be the one that counts."
    else:
        title = "Collision" + " under the point" * (not answer.place.collision)
    rows: list[Sequence[str]] = [("Slot", "Sub id", "File", "Light set", "Fog", "Scattering", "Env map", "Collisions")]
    for (slot, sub_id, *ids), alike in found.groupby(SELECTORS):
        first = alike.iloc[0]
        name = (first["name"] or "") + ("" if math.isnan(first.height) else f" at y = {first.height:.2f}")
        more = f" and {len(alike) - 1} more" * (len(alike) > 1)
        shown = [str(id) if name else "" for id in ids]
        rows.append((str(slot), str(sub_id), first.file, *shown, name + more))
    lines = [*_wrapped(title), *_table(rows)]
    if lacking := sorted(set(found.file) - set(answer.banks.file)):
        lines += _wrapped(f"The game has no {' or '.join(lacking)}, and what it does then is not known.", "  ")
    if len(rows) > 2:
        lines.append("  Choose one with --slot N or --collision NAME.")
    return lines


def _banks(answer: Answer) -> list[str]:
    if answer.banks.empty:
        return []
    banks = answer.banks.drop_duplicates(["bank", "file"]).sort_values("bank", ascending=False, kind="stable")
    rows = [("Bank", "File", "Weight", f"{clock_text(answer.hour)} on its axis", "Found in")]
    for bank in banks.itertuples():
        is_here = pd.notna(bank.found_in)
        time, layer = (_numbers(bank.axis_time), bank.found_in) if is_here else ("", "not in this folder")
        rows.append((str(bank.bank), bank.file, f"{bank.weight:g}", time, layer))
    one_of = f" Bank {MAP} holds one of these." * bool((banks.bank == MAP).sum() > 1)
    title = f"Files of param/drawparam. A higher bank hides the lower ones.{one_of}"
    lines = [title, *_table(rows), "  The keys below are times on a file's own axis, as it stores them."]
    if answer.weather is not None:
        lines.append("  Indoors the weather's file may weigh less. Leave out --weather to see what lies under it.")
    return lines


def _topic(game: Game, topic: str, rows: pd.DataFrame, every_field: bool) -> list[str]:
    lines = [_title(game, topic)]
    suppliers = rows.groupby(["value_id", "field"]).file.nunique(dropna=False)
    if not every_field and rows.map_file.nunique() > 1 and (suppliers > 1).any():
        lines[0] += f": the candidates differ, so 1 of {rows.field.nunique()} fields (see --all)"
        rows = rows[rows.field == rows.field.iloc[0]]
    alike: dict[tuple[Any, ...], list[Any]] = {}  # a field's rows that differ only in their candidate
    for row in sorted(rows.itertuples(), key=lambda row: (row.value_id == 0, row.value_id)):
        alike.setdefault((row.value_id, row.field, row.file, row.falls_back), []).append(row)
    files = rows.groupby("value_id").map_file.nunique().to_dict()
    blocks: dict[str, list[tuple[str, ...]]] = {}
    for same in alike.values():
        blocks.setdefault(_heading_of(same, files[same[0].value_id]), []).append(_value_cells(same[0]))
    header = "Field", "Stored", "The shader gets", "Keys"
    table = iter(_table([header, *(cells for block in blocks.values() for cells in block)], "    "))
    lines.append(next(table))
    for heading, block in blocks.items():
        lines += [*_wrapped(heading, "  ", "      "), *islice(table, len(block))]
    return lines


def _title(game: Game, topic: str) -> str:
    if topic == "ambient" and traits(game.name).light_set_ambient:
        return "Ambient (walls take the boxes' instead)"
    return "Volumetric fog" if topic == "fog" else topic.capitalize()


def _heading_of(same: list[Any], candidates: int) -> str:
    """Whom a value is for, and which file to edit."""
    first, files = same[0], [row.map_file for row in same]
    lit = " (characters)" if first.value_id else " (scenery)" * (first.group == topics.LIGHT_SET)
    is_plain = len(files) == candidates or files == [first.file]
    only = "" if is_plain else f", with {' or '.join(name[-4:] for name in files)}"
    way = {None: "", True: ", if the game falls back to 0000", False: ", if it does not fall back"}[first.falls_back]
    return f"Value ID {first.value_id}{lit}{only}{way}: {_advice(same)}"


def _advice(same: list[Any]) -> str:
    first = same[0]
    if first.source == MISSING:
        return f"this folder lacks {first.file}, which may decide"
    if first.source == "stored":
        advice = f"edit {first.file}"
    else:
        advice = "no file stores it" if first.file is None else f"{first.file} leaves it at the game's built-in value"
    hidden = {name for row in same for name in row.hides}
    in_order = sorted(hidden, key=lambda name: (name in ("default", "mapbase"), name == "default", name))
    joint = ", which hides" if first.source == "stored" else ", and so hides"
    return advice + f"{joint} {', '.join(in_order)}" * bool(hidden)


def _value_cells(row: Any) -> tuple[str, str, str, str]:
    name = _PREFIXES.sub("", row.field)
    if not (stored := _numbers(row.value)):
        return name, "not known", "", ""
    is_switch = any((row.group, row.field) in switches for switches in topics.SWITCHES.values())
    label = row.shader_as.removeprefix("RGB")
    shader = f"{label} {_numbers(row.shader)}".strip() if _numbers(row.shader) else "not known" * (not is_switch)
    return name, stored, shader, " to ".join(map(_numbers, row.keys))


def _numbers(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return " ".join(f"{round(number, 4) + 0.0:.3g}" for number in value)
    return "" if math.isnan(value) else f"{value:.4g}" if abs(value) < 1e4 else f"{value:.0f}"


def _table(rows: Iterable[Sequence[str]], indent: str = "  ") -> list[str]:
    return [indent + line for line in columns(rows)]


def _wrapped(line: str, first: str = "", rest: str | None = None) -> list[str]:
    return textwrap.wrap(line, WIDTH, initial_indent=first, subsequent_indent=first if rest is None else rest)
