"""What Elden Ring's frames show of the blend between two lighting states: the clock, the ratio and the pair.

Source: "The rendered frame", "Environment-map regions" and "Placing a region".
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.joins.regions import CUBE_BLEND, common_candidates, frame_map, identified_textures

if TYPE_CHECKING:
    from workbench.frames import Frame, Frames
    from workbench.game import Game

BLENDING = "GXEnvMapRegion[*[Lerp*"
SECOND_STATE = 31  # the first state's volumes are at t27 to t30, the second's from here


@remembered
def clock(frame: Frame) -> float:
    """The hour that most of a frame's draws are given as `FC_TimeOfDay`; NaN if it recorded none."""
    try:
        return float(pd.Series(frame.constant("FC_TimeOfDay").values.ravel()).mode()[0])
    except MissingInput:
        return np.nan


def blend_ratios(frames: Frames, game: Game) -> pd.DataFrame:
    """One row per blending draw or dispatch, in order: frame, event, kind, ratio (f32), map, hour and source.

    `source` says how the hour is known: "recorded" by the game, "noted" by whoever captured, or "none".
    """
    return frames.of(game.name).table(lambda frame: _ratios(frame, game))


def state_pairs(frames: Frames, game: Game) -> pd.DataFrame:
    """One row per blending draw whose volumes name one state each: frame, event, map, tier and `pair`.

    `pair` is the state of the first four volumes and that of the last four. `map` is the packages' own.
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
    pairs = [(int(first), int(second)) for first, second in zip(found["first"], found["second"], strict=True)]
    return found[["map", "tier"]].assign(pair=pairs).reset_index()


def blends(frames: Frames, game: Game, *, with_pairs: bool = False) -> pd.DataFrame:
    """One row per frame, by hour: its map, hour, source and commonest ratio, and if asked its commonest pair."""
    ratios = blend_ratios(frames, game).groupby("frame")
    table = ratios[["map", "hour", "source"]].first().assign(ratio=ratios.ratio.agg(commonest))
    if with_pairs:
        pairs = state_pairs(frames, game).merge(table["map"].reset_index())
        table["pair"] = pairs.groupby("frame").pair.agg(commonest)
    return table.sort_values(["hour", "ratio"]).reset_index()


def commonest(values: pd.Series) -> Any:
    return values.value_counts().index[0]


@remembered
def _ratios(frame: Frame, game: Game) -> pd.DataFrame:
    found = {"draw": frame.constant("g_envMapInterpRatio", BLENDING)}
    with suppress(MissingInput):
        found["dispatch"] = frame.constant("lerpRate", CUBE_BLEND)
    tables = [
        pd.DataFrame({"event": events, "kind": kind, "ratio": values.reshape(len(events), -1)[:, 0]})
        for kind, (events, values) in found.items()
    ]
    hour, source = clock(frame), "recorded"
    if np.isnan(hour):
        hour, source = (np.nan, "none") if frame.manifest.hour is None else (frame.manifest.hour, "noted")
    return pd.concat(tables).sort_values("event").assign(map=frame_map(frame, game), hour=hour, source=source)


def _only(candidates: Any) -> Any:
    return next(iter(candidates)) if isinstance(candidates, frozenset) and len(candidates) == 1 else None
