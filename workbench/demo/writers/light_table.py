"""Fills the sun program's table of light sets, one number at a time, and binds it to a draw.

It shares no code with `workbench.models`, so that the join can be tested against it. A light set is given as
`{field: {axis time: value}}`, with "Directional Light " left off the fields' keys.
"""

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.demo.writers.frame import Event, FrameSketch

Vector = list[float]
Fields = Mapping[str, Mapping[float, Any]]
Rows = dict[str, Vector]

LIGHTS = ("{}0", "{}1", "LocalLight {}1", "LocalLight {}2")
MEMBERS = [f"{kind}_{light}" for kind in ("Vec", "Col", "Spc") for light in range(4)]


def stored_fields(values: Iterable[Any]) -> dict[tuple[str, int], Fields]:
    """Light sets by file and value ID, from the rows of `gparams().itertuples()`, to fill a table from real files."""
    sets: dict[tuple[str, int], Any] = {}
    for row in values:
        if row.group == "LightSet ParamEditor":
            fields = sets.setdefault((row.file, row.value_id), {})
            fields.setdefault(row.field.removeprefix("Directional Light "), {})[row.time] = row.value
    return sets


def towards(angles: Sequence[float]) -> Vector:
    pitch, yaw = angles[:2]
    return [math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)]


def turned(vector: Vector, degrees: float) -> Vector:
    x, y, z, *rest = vector
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return [x * cosine + z * sine, y, z * cosine - x * sine, *rest]


def light_rows(fields: Fields, time: float) -> Rows:
    """A set's rows at a time on its file's axis. What is not stored gets a light from above that is switched off."""
    rows = {}
    for light, name in enumerate(LIGHTS):
        start, end, weight = _keys(fields.get(name.format("Angle"), {0: (-1.5, 0.25)}), time)
        sharpness = _mixed(fields.get(f"Sharpness{light}", {0: 0.12 if light else 1.0}), time)
        rows[f"Vec_{light}"] = [*_arc(towards(start), towards(end), weight), *sharpness]
        for row, field in (("Col", "DiffColor"), ("Spc", "SpecColor")):
            rows[f"{row}_{light}"] = _squared(fields.get(name.format(field)), time)
    up, down = (_squared(fields.get(f"Hemi Color {side}"), time)[:3] for side in ("Up", "Down"))
    rows["Mean"] = [_single(a + b) / 2 for a, b in zip(up, down, strict=True)]
    rows["Slope"] = [_single(a - b) / 2 for a, b in zip(up, down, strict=True)]
    return rows


def set_bytes(game: str, rows: Rows) -> bytes:
    numbers = [number for member in MEMBERS for number in rows[member]]
    if game == "sekiro":
        for mean, slope in zip(rows["Mean"], rows["Slope"], strict=True):
            numbers += [0, slope, 0, mean]
        numbers += [0] * 4
    return struct.pack(f"<{len(numbers)}f4I4f", *numbers, 0, 0, 1, 1, 1, 1, 1, 1)


def table_bytes(game: str, sets: Sequence[Rows], random: np.random.Generator) -> bytes:
    """225 sets. Those after the given ones are stale: first arbitrary bits, then zeros."""
    live = [set_bytes(game, rows) for rows in sets]
    table = (b"".join(live) + random.bytes(40 * len(live[0]))).ljust(225 * len(live[0]), b"\0")
    return table if game == "sekiro" else table + bytes(32)


def bind_lights(draw: Event, game: str, data: bytes, declared: int = 2, order: Sequence[str] = MEMBERS) -> Event:
    """Bind bytes as cbLight at b5, with the reflection of `declared` sets."""
    members: list[dict[str, Any]] = [{"name": name, "columns": 4} for name in order]
    if game == "sekiro":
        members += [{"name": "AmbientSH", "columns": 4, "count": 3, "stride": 16}]
        members += [{"name": "AmbientReflection", "columns": 4}]
    members += [{"name": "bLocalLight", "columns": 4, "type": "uint32"}, {"name": "FC_SsaoWeight", "columns": 4}]
    size = 0
    for member in members:
        member["offset"] = size
        size += 16 * member.get("count", 1)
    array = {"name": "FC_DirLight", "offset": 0, "count": declared, "stride": size, "members": members}
    return draw.constants("b5", "cbLight", size=declared * size, data=data).declare("b5", array)


def sun_frame(
    game: str, map: str, hour: float, table: bytes, yaw: float = 0, order: Sequence[str] = MEMBERS
) -> FrameSketch:
    """A frame of the sun draw alone, seen by a camera that looks down by ten degrees."""
    frame = FrameSketch(game, map=map, hour=hour, filtered=True)
    draw = bind_lights(frame.draw(8, "GXLightAcc_DDirLightShadowed1"), game, table, order=order)
    axes = [[1.0, 0.0, 0.0], towards((math.radians(-80), 0)), towards((math.radians(10), 0))]
    inverse_view = [*([*turned(axis, yaw), 0.0] for axis in axes), [12.0, 6.0, -30.0, 1.0]]
    draw.constants("b8", "cbSceneParam", {"FC_MatrixInvView": (128, inverse_view)}, size=2016)
    if game == "elden-ring":
        clock = {"FC_GlobalTime": (432, 100.0), "FC_TimeOfDay": (436, float(hour))}
        draw.constants("b9", "cbPerFrame", clock, buffer=frame.buffer("per frame", size=448))
    return frame


def _keys(keys: Mapping[float, Any], time: float) -> tuple[Any, Any, float]:
    """The values on either side of a time, and the later one's share."""
    times = list(keys)
    for key in times:
        if abs(time - key) <= 0.001 or len(times) == 1:
            return keys[key], keys[key], 0
    for before, after in pairwise(times):
        if before < time < after:
            return keys[before], keys[after], (time - before) / (after - before)
    elapsed = time if time < times[0] else time - times[-1]
    return keys[times[-1]], keys[times[0]], elapsed / (24 - times[-1] + times[0])


def _mixed(keys: Mapping[float, Any], time: float) -> Vector:
    start, end, weight = _keys(keys, time)
    pairs = zip(start, end, strict=True) if isinstance(start, Sequence) else [(start, end)]
    return [_single((1 - weight) * a + weight * b) for a, b in pairs]


def _arc(start: Vector, end: Vector, weight: float) -> Vector:
    angle = math.acos(max(-1, min(1, sum(a * b for a, b in zip(start, end, strict=True)))))
    if math.sin(angle) < 0.01:
        return start
    first, second = (math.sin(share * angle) / math.sin(angle) for share in (1 - weight, weight))
    return [first * a + second * b for a, b in zip(start, end, strict=True)]


def _squared(keys: Mapping[float, Any] | None, time: float) -> Vector:
    *channels, weight = _mixed(keys, time) if keys else [0.0] * 4
    return [*(_single(_single(channel * channel) * weight) for channel in channels), weight * weight]


def _single(number: float) -> float:
    return struct.unpack("f", struct.pack("f", number))[0]
