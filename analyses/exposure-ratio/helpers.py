"""What Elden Ring's frames show of the blend between two states and of the exposure, and plots."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.frames import roles
from workbench.frames.light_tables import captured_table
from workbench.frames.schema import WRITTEN
from workbench.joins.file_selection import own_stem
from workbench.joins.light_sets import candidates, fit_hour
from workbench.joins.regions import (
    STORMVEIL,
    common_candidates,
    frame_map,
    identified_textures,
)
from workbench.models import exposure, schedule
from workbench.models.blend_ratio import OFFSET, ONE_SECOND, SPAN
from workbench.plots.style import BLUE, COLOURS, GREY, ORANGE, RED, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from workbench.frames import Frame, Frames
    from workbench.game import Game

SCALE = "g_ToneMapSceneLumScale"
METER = [roles.METER_START, *[roles.METER_SCALE] * 3, roles.METER_ADAPT]
TONE_FIELDS = {
    "GS Presents - ToneMap-Exposure": "exposure",
    "GS Presents - ToneMap-AutoExposure Adaption Min": "adaption_min",
    "GS Presents - ToneMap-AutoExposure Adaption Max": "adaption_max",
}
SECOND_STATE = 31  # the first state's volumes are at t27 to t30, the second's from here


@remembered
def clock(frame: Frame) -> float:
    """The commonest `FC_TimeOfDay` of a frame's draws; NaN if it recorded none."""
    try:
        return float(pd.Series(frame.constant("FC_TimeOfDay").values.ravel()).mode()[0])
    except MissingInput:
        return np.nan


def blend_ratios(frames: Frames, game: Game) -> pd.DataFrame:
    """Each blending draw or dispatch: frame, event, kind, ratio (f32), map, hour and source.

    `source` says how the hour is known: "recorded" by the game, "noted" at export, or "none".
    """
    return frames.of(game.name).table(lambda frame: _ratios(frame, game))


def state_pairs(frames: Frames, game: Game) -> pd.DataFrame:
    """Each blending draw whose volumes name one state each: frame, event, map, tier, pair.

    `pair` is the state of the first four volumes and of the last four. `map` is the packages' own.
    """
    textures = identified_textures(frames, game).query("kind == 'GIIV'")
    draw, is_second = ["frame", "event"], textures.slot >= SECOND_STATE
    found = pd.DataFrame(
        {
            "map": common_candidates(textures, draw, "maps"),
            "tier": common_candidates(textures, draw, "tiers"),
            "first": common_candidates(textures[~is_second], draw, "states"),
            "second": common_candidates(textures[is_second], draw, "states"),
        },
        dtype=object,
    ).map(_only)
    found = found.dropna()
    pairs = [
        (int(first), int(second))
        for first, second in zip(found["first"], found["second"], strict=True)
    ]
    return found[["map", "tier"]].assign(pair=pairs).reset_index()


def blends(frames: Frames, game: Game, *, with_pairs: bool = False) -> pd.DataFrame:
    """One row per frame, by hour: map, hour, source, commonest ratio and, if asked, pair."""
    ratios = blend_ratios(frames, game).groupby("frame")
    table = ratios[["map", "hour", "source"]].first().assign(ratio=ratios.ratio.agg(commonest))
    if with_pairs:
        pairs = state_pairs(frames, game).merge(table["map"].reset_index())
        table["pair"] = pairs.groupby("frame").pair.agg(commonest)
    return table.sort_values(["hour", "ratio"]).reset_index()


def commonest(values: pd.Series) -> Any:
    """The value that occurs most often."""
    return values.value_counts().index[0]


@remembered
def _ratios(frame: Frame, game: Game) -> pd.DataFrame:
    """The ratio of each blending draw and dispatch of one frame."""
    found = {"draw": frame.constant("g_envMapInterpRatio", roles.BLENDING_REGION)}
    with suppress(MissingInput):
        found["dispatch"] = frame.constant("lerpRate", roles.CUBE_BLEND)
    tables = [
        pd.DataFrame(
            {"event": events, "kind": kind, "ratio": values.reshape(len(events), -1)[:, 0]}
        )
        for kind, (events, values) in found.items()
    ]
    hour, source = clock(frame), "recorded"
    if np.isnan(hour):
        hour, source = (
            (np.nan, "none") if frame.manifest.hour is None else (frame.manifest.hour, "noted")
        )
    return (
        pd.concat(tables)
        .sort_values("event")
        .assign(map=frame_map(frame, game), hour=hour, source=source)
    )


def _only(candidates: Any) -> Any:
    """The one candidate of a set, or None."""
    return (
        next(iter(candidates))
        if isinstance(candidates, frozenset) and len(candidates) == 1
        else None
    )


def bits(ratio: float) -> str:
    """An f32 as its hexadecimal word."""
    return f"0x{np.float32(ratio).view(np.uint32):08X}"


def at_stormveil(rows: pd.DataFrame, hours: Sequence[float], what: str) -> pd.DataFrame:
    """The rows of Stormveil between two hours. With none, `what` names the missing input."""
    rows = rows[(rows["map"] == STORMVEIL) & rows.hour.between(*hours, inclusive="left")]
    if rows.empty:
        reason = f"no frame of Stormveil between {hours[0]} and {hours[1]} h has {what}"
        raise MissingInput(f"{reason}: capture one, and give it with --frames", "frames")
    return rows


def clocked_ratios(frames: Frames, game: Game, hours: Sequence[float]) -> pd.DataFrame:
    """Stormveil's frames between two hours that the game itself recorded, with their ratios."""
    seen = blends(frames, game).query("source == 'recorded'")
    seen = at_stormveil(seen, hours, "both region draws and the game's clock")
    return seen.set_index("frame")[["hour", "ratio"]].astype(float)


def timed_pairs(frames: Frames, game: Game, hours: Sequence[float]) -> pd.DataFrame:
    """`state_pairs` of Stormveil between two hours, with each frame's hour and ratio."""
    pairs = state_pairs(frames, game).merge(blends(frames, game)[["frame", "hour", "ratio"]])
    return at_stormveil(pairs, hours, "a draw that binds two states of its packages")


def sun_hour(frame: Frame, game: Game) -> float:
    """The hour that fits a frame's first light set; NaN if it has none or the sun stands still."""
    with suppress(MissingInput):
        best = fit_hour(captured_table(frame)[0], candidates(game, "m10_00_*")).head(1)
        return float(best.query("hour == until and residual < 1e-3").hour.max())
    return np.nan


def day_points(frames: Frames, game: Game, map: str) -> pd.DataFrame:
    """A map's recorded hours with their ratios and, where packages tell, their pairs."""
    try:
        seen = blends(frames, game, with_pairs=True)
    except MissingInput:
        seen = blends(frames, game)
    seen = seen[(seen["map"] == map) & (seen.source == "recorded")]
    if seen.empty:
        raise MissingInput(f"no frame of {map} has both region draws and a clock", "frames")
    seen = seen.reindex(columns=["hour", "ratio", "pair"])
    return seen.astype({"pair": object}).fillna({"pair": "?"})


def keyed_rival(game: Game, map: str) -> list[schedule.Segment]:
    """The schedule in which state N goes with key N of the map's light set, if its file is here."""
    name = f"{own_stem(map)}_0000"
    with suppress(MissingInput):
        values = game.gparams(name)
        is_light = values.group.str.startswith("LightSet") & (values.value_id == 0)
        if keys := sorted(set(values.time[is_light])):
            return schedule.keyed_schedule(keys, game.gparam_files(name).axis_offset.item())
    return []


def distinct(frame: Frame, *names: str) -> pd.DataFrame:
    """The distinct values that a frame gives some constants together, but for unfilled zeros."""
    columns = {}
    for name in names:
        events, values = frame.constant(name)
        columns[name] = pd.Series(values.reshape(len(events), -1)[:, 0], events)
    table = pd.DataFrame(columns).dropna().drop_duplicates()
    return table[table.any(axis=1)].rename_axis("event").reset_index()


def offset_of(frame: Frame, event: int, name: str) -> int:
    """A constant's offset in its block, in bytes."""
    return int(frame.layout(event).set_index("name").offset.filter(regex=f"{name}$").iloc[0])


def exposure_floats(frame: Frame) -> pd.DataFrame:
    """Each distinct scene exposure and inverse, their offsets, and the floats on either side."""
    names = {"exposure": "SC_SceneExposure", "inverse": "SC_InvSceneExposure"}
    rows = []
    for event, value, inverse in distinct(frame, *names.values()).itertuples(index=False):
        first, second = (offset_of(frame, event, name) for name in names.values())
        floats = frame.buffer(event, "cbSceneParam", "<f4")
        rows.append(
            (event, value, inverse, first, second, *floats[[first // 4 - 1, second // 4 + 1]])
        )
    columns = ["event", *names, "offset", "inverse offset", "before", "after"]
    return pd.DataFrame(rows, columns=columns)


def tone_map_scale(frame: Frame) -> float:
    """The factor that the frame's last tone-mapping draw applies."""
    return np.ravel(frame.value(frame.last(roles.TONE_MAP), SCALE))[0]


def meter_steps(frame: Frame) -> dict[str, Any]:
    """The draws from the first luminance target to the first adaptation, and any halving before."""
    played = {event: role for role in METER for event in frame.ids(role)}
    steps = (
        pd.concat(map(frame.find, set(METER))).sort_index().loc[: frame.first(roles.METER_ADAPT)]
    )
    halved = frame.game == "elden-ring" and frame.first(roles.METER_HALVING) < steps.event.min()
    is_short = len(steps) < len(METER) or (frame.game == "elden-ring" and not halved)
    if steps.targets.isna().any() or (frame.manifest.filtered and is_short):
        reason = f"frame {frame.name} lacks part of the meter: export it without filters"
        raise MissingInput(reason, "frames")
    return {
        "programs": list(steps.event.map(played)),
        "sizes": list(zip(steps.width, steps.height, strict=True)),
        "formats": sorted({format for targets in steps.targets for format in targets[:1]}),
        "halved": bool(halved),
    }


def meter_history(frame: Frame) -> dict[str, Any]:
    """Whether the adapting draw's target and t4 are single texels, and the events that write t4."""
    bound = pd.concat([frame.bound(frame.first(METER[-1]), role) for role in ("target", "srv")])
    bound = bound[bound.stage != "vs"].drop_duplicates("register").set_index("register")
    bound = bound.reindex(["o0", "t4"])
    if frame.manifest.filtered:
        writes = frame.bound("*", "target")
    else:
        writes = frame.bindings[frame.bindings.role.isin(WRITTEN)]
    writers = writes.event[writes.resource == bound.resource.t4].tolist()
    if frame.manifest.filtered and not writers:
        reason = f"frame {frame.name} may have lost the writer: export it without filters"
        raise MissingInput(reason, "frames")
    one_texel = (bound.width == 1) & (bound.height == 1) & (bound.format == "R32G32_FLOAT")
    return {"one_texel": bool(one_texel.fillna(False).all()), "writers": writers}


def tone_fields(game: Game, patterns: Sequence[str], hours: ArrayLike) -> xr.Dataset:
    """The three fields by `file` and clock `hour`, of the files that store all at value ID 0."""
    # The page on exposure says that each of the three is registered with interpolation.
    slots, found = dict.fromkeys(TONE_FIELDS, "float"), []
    for pattern in patterns:
        with suppress(MissingInput):
            at = np.unique(hours)
            found.append(game.gparam_at(at, pattern, "Tone Map*", list(slots), 0, slots=slots))
    if found:
        values = pd.concat(found).astype({"file": str, "field": str})
        table = values.groupby(["file", "hour", "field"]).x.first().unstack()
        table = table.reindex(columns=list(TONE_FIELDS)).rename(columns=TONE_FIELDS).dropna()
        if len(table):
            return xr.Dataset.from_dataframe(table)
    reason = f"no file of {' or '.join(patterns)} here stores the tone map's three exposure fields"
    raise MissingInput(reason, "draw-parameters")


def meter_reading(frame: Frame, game: Game) -> dict[str, Any]:
    """A frame's place in its session, what its meter wrote, and its scene exposure in stops."""
    about, hour, map = frame.manifest, clock(frame), frame_map(frame, game)
    if about.sequence is None or np.isnan(hour) or not map:
        reason = f"frame {frame.name} lacks its number in the session, its map or its clock"
        raise MissingInput(reason, "frames")
    return {
        **{"session": about.session, "sequence": about.sequence, "map": map, "hour": hour},
        "adapted": frame.texture(frame.first(METER[-1]), "o0").to_numpy().flat[0],
        "stops": np.log2(tone_map_scale(frame), dtype=float),
    }


def meters(frames: Frames, game: Game, lags: Sequence[int]) -> xr.Dataset:
    """`meter_reading` by `frame`, with the `earlier` readings by `lag`; NaN where not recorded."""
    table = frames.table(lambda frame: meter_reading(frame, game)).set_index("frame")
    by_number = table.groupby(["session", "sequence"]).adapted.first()
    earlier = [
        by_number.reindex(pd.MultiIndex.from_arrays([table.session, table.sequence - lag]))
        for lag in lags
    ]
    found = xr.Dataset({name: ("frame", column.to_numpy()) for name, column in table.items()})
    found = found.assign_coords(frame=list(table.index), lag=list(lags)).set_coords("session")
    return found.assign(earlier=(("lag", "frame"), np.array(earlier, float)))


def plot_formula(seen: pd.DataFrame, worst: pd.Series, tolerance: float) -> Figure:
    """Hours and ratios on the published line, beside each formula's worst miss."""
    figure, (left, right) = canvas(1, 2, size=(7.6, 3))
    hours = np.linspace(seen.hour.min() - 0.01, seen.hour.max() + 0.01)
    left.plot(hours, (hours - OFFSET) / SPAN, label="(hour − 6.5) / 4")
    left.plot(seen.hour, seen.ratio, "o", color=ORANGE, label="seen")
    left.set(xlabel="hour", ylabel="blend ratio")
    left.legend()
    seconds = worst[::-1] / ONE_SECOND
    bars = right.barh(seconds.index, seconds, color=np.where(worst[::-1] <= tolerance, BLUE, GREY))
    right.bar_label(bars, [f"{value:,.1f}" for value in seconds], padding=3)
    right.axvline(tolerance / ONE_SECOND, color=RED, linestyle="--", linewidth=1)
    right.set(xscale="symlog", xlim=(0, 30 * seconds.max()), xlabel="worst miss (game seconds)")
    right.set_title("The dashed line is the tolerance")
    return figure


def plot_day(
    seen: pd.DataFrame,
    fitted: list[schedule.Segment],
    rival: list[schedule.Segment],
    proposed: list[float],
) -> Figure:
    """The ratio through the day: what was seen, the fit, its rival, and the hours to capture."""
    figure, axes = canvas(size=(7.6, 3))
    hours = np.linspace(0, 24, 1441)
    lines = [
        (rival, GREY, ":", "a rise from each key of the light set"),
        (fitted, BLUE, "-", "fitted"),
    ]
    for segments, ink, dashes, label in lines:
        ratios = schedule.predict(segments, hours)[1]
        rising = np.where(np.diff(ratios, prepend=0) < 0, np.nan, ratios)
        axes.plot(hours, rising, dashes, color=ink, label=label)
    axes.plot(seen.hour, seen.ratio, "o", color=ORANGE, label="seen")
    axes.plot(proposed, [-0.06] * len(proposed), "^", color=RED, label="capture next")
    for pair, points in seen[seen.pair != "?"].groupby("pair"):
        axes.text(points.hour.mean(), 1.03, "{:02} to {:02}".format(*pair), ha="center")
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="hour")
    axes.set(ylim=(-0.12, 1.12), ylabel="blend ratio")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def plot_exposure(fields: xr.Dataset) -> Figure:
    """One file's scene exposure through the day, and against the meter at three hours."""
    figure, (day, curve) = canvas(1, 2, size=(7.6, 3.2), sharey=True, width_ratios=(3, 2))
    low, high = (2 ** (fields.exposure - fields[end]) for end in ("adaption_max", "adaption_min"))
    day.fill_between(fields.hour, low, high, alpha=0.2, linewidth=0, label="the meter's reach")
    day.plot(fields.hour, 2**fields.exposure, label="when the meter reads 20")
    day.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="hour", ylabel="scene exposure")
    day.set_title(fields.file.item())
    day.legend(loc="upper center")
    readings = np.linspace(16, 24, 161)
    for hour, ink in zip((0, 8, 14), COLOURS[1:], strict=False):
        then = fields.sel(hour=hour)
        scale = exposure.scene_exposure(
            readings, *(then[name].item() for name in TONE_FIELDS.values())
        )
        curve.plot(readings, scale, color=ink, label=f"{hour} h")
    curve.set(xlabel="meter reading (log₂ luminance + 20)", ylim=0)
    curve.legend()
    return figure
