"""The region draws of frames: which box each one is, and which package textures it binds. For both games.

Source: "The rendered frame", "Environment-map regions" and "Placing a region". Every table has the columns `frame`
and `event`. Frames that did not record what a table needs are skipped; if all are, `MissingInput` says what to export.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.base.games import traits
from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.claims.facts import Population
from workbench.errors import MissingInput
from workbench.frames.roles import BOX_MATRIX, CUBE_BLEND, REGION
from workbench.models.boxes import TOLERANCE, box_matrix, half_extents, match_boxes

if TYPE_CHECKING:
    from workbench.frames import Frame, Frames
    from workbench.game import Game

STORMVEIL = "m10_00_00_00"
FIRST_SLOT = 25  # a region's own textures start at t25
FEWEST_MATCHES = 2  # a fitted translation gives any one box of the right shape a match
CANDIDATES = ["maps", "groups", "states", "tiers", "coefficients"]


def shading_events(frame: Frame) -> list[int]:
    """The region draws that add light. Sekiro's stencil draws do; Elden Ring's sample nothing."""
    events = frame.ids(REGION)
    if not traits(frame.game).stencil_regions_shade:
        programs = frame.find(REGION).program
        events = [event for event in events if "stencil" not in programs[event].lower()]
    if not events:
        raise MissingInput(f"frame {frame.name} shades no environment region: capture a scene that does", "frames")
    return events


@remembered
def drawn_matrices(frame: Frame, name: str = BOX_MATRIX) -> tuple[np.ndarray, np.ndarray]:
    """The shading draws' events, and one of their matrices in the convention of `models.boxes`."""
    events, stored = frame.constant(name, REGION)
    shades = np.isin(events, shading_events(frame))
    stored = stored[shades]
    # The page does not say on which side the programs multiply, so the place of the box's translation decides.
    # Another matrix cannot say: a program that does not use it may find anything there.
    drawn, world = frame.constant(BOX_MATRIX, REGION)
    world = world[np.isin(drawn, shading_events(frame))]
    if stored.shape[1:] == (4, 3) or (stored.shape[1:] == (4, 4) and not world[:, :3, 3:].any()):
        stored = stored.transpose(0, 2, 1)
    matrices = np.tile(np.eye(4), (len(stored), 1, 1))
    matrices[:, :3] = stored[:, :3]
    return events[shades], matrices


def layout_matrices(boxes: pd.DataFrame, **variant: Any) -> np.ndarray:
    """`models.boxes.box_matrix` for rows of `env_boxes`. Keywords choose a rival."""
    columns = ["x", "y", "z"], ["rotation_x", "rotation_y", "rotation_z"], ["width", "height", "depth"]
    return box_matrix(*(boxes[names].to_numpy(float) for names in columns), **variant)


def drawn_boxes(frames: Frames, game: Game, **variant: Any) -> pd.DataFrame:
    """One row per shading draw, with its box's `type_data` and columns of `env_boxes`, which are empty if it has none.

    `error` is the largest difference in any float, `shift_x`, `_y` and `_z` are the map's translation, and `ambiguous`
    says that another box fits as well. Elden Ring's draws are matched by the whole matrix, with a translation fitted
    for each map; Sekiro's by extents and centre, with none.

    Keywords give a `tolerance`, or a rival of `box_matrix`.
    """

    def matched(frame: Frame) -> pd.DataFrame:
        draws = _drawn_boxes(frame, game, **variant)
        if set(variant) <= {"tolerance"} and draws["name"].isna().any():
            # That draw's box may be in an absent layout, which would shrink every count.
            with evidence.recording(pass_on=False) as facts:
                game.env_boxes(_area(frame))
            evidence.record_all(fact for fact in facts if isinstance(fact, Population) and not fact.complete)
        return draws

    return frames.of(game.name).table(matched)


def frame_map(frame: Frame, game: Game) -> str:
    """The map that a frame's manifest names, else the one with the most boxes drawn, else ""."""
    if named := frame.manifest.map.lower():
        return named + "_00" * (3 - named.count("_"))
    try:
        maps = _drawn_boxes(frame, game)["map"].dropna()
    except MissingInput:
        return ""
    return maps.mode()[0] if len(maps) else ""


@remembered
def bound_textures(frame: Frame) -> pd.DataFrame:
    """One row per volume and cube of each shading draw: event, program, slot, kind, fingerprint.

    A `[LerpDiff]` draw reads a working cube, so the two cubes that were blended into it stand at slots 25 and 26.
    """
    columns = ["event", "program", "slot", "dimension", "fingerprint"]
    bound = frame.bound(REGION, "srv")[columns]
    bound = bound[bound.event.isin(shading_events(frame)) & (bound.slot >= FIRST_SLOT)]
    preblended = bound.program.str.contains("[LerpDiff]", case=False, regex=False) & (bound.dimension == "cube")
    if preblended.any():
        bound = pd.concat([bound[~preblended], _source_cubes(frame, bound[preblended])[columns]])
    bound = bound.assign(kind=bound.dimension.map({"3d": "GIIV", "cube": "GILM"})).drop(columns="dimension").dropna()
    if bound.empty:
        raise MissingInput(f"frame {frame.name} has no fingerprints of its regions' textures: export it anew", "frames")
    return bound.sort_values(["event", "slot"], ignore_index=True)


def identified_textures(frames: Frames, game: Game) -> pd.DataFrame:
    """`bound_textures` of every frame, looked up by content in the packages of its map and of the maps that it draws.

    Equal contents occur under several names, so `maps`, `groups`, `states`, `tiers` and `coefficients` are sets of
    candidates. `matches` counts the package textures with that content, and is 0 for a texture from elsewhere.
    """
    return frames.of(game.name).table(lambda frame: _identified(frame, game))


def common_candidates(textures: pd.DataFrame, by: list[str], column: str) -> pd.Series:
    """For each value of `by`, the candidates that all its identified textures share. Cubes count only without volumes.

    One cube may serve several states or groups, and a slot that a program does not sample may hold any.
    """
    known = textures[textures.matches > 0]
    is_volume = known.kind == "GIIV"
    known = known[is_volume | ~is_volume.groupby([known[name] for name in by]).transform("any")]
    return known.groupby(by)[column].agg(lambda sets: frozenset.intersection(*sets)).astype(object)


@remembered
def _drawn_boxes(frame: Frame, game: Game, tolerance: float = TOLERANCE, **variant: Any) -> pd.DataFrame:
    events, drawn = drawn_matrices(frame)
    boxes, own = _boxes_of(game, _area(frame)), frame.manifest.map.lower()
    predicted, maps = layout_matrices(boxes, **variant), boxes["map"].to_numpy()
    how: dict[str, Any] = {} if traits(game.name).shifts_drawing_frame else {"translation": 0, "by": "extents"}
    alike = np.isclose(half_extents(drawn)[:, None], half_extents(predicted), rtol=1e-3).all(axis=2).any(axis=0)
    tried = {
        name: match_boxes(drawn, predicted[maps == name], tolerance=tolerance, **how)
        for name in dict.fromkeys(maps[alike])
    }

    chosen, ambiguous = np.full(len(events), -1), np.zeros(len(events), bool)
    measured = np.full((len(events), 4), np.nan)
    for name in sorted(tried, key=lambda name: (-tried[name].matched.sum(), not name.startswith(own))):
        found = tried[name]
        new = found.matched & (chosen < 0)
        if new.sum() >= (1 if how else FEWEST_MATCHES):
            chosen[new] = np.flatnonzero(maps == name)[found.box[new]]
            ambiguous[new] = found.ambiguous[new] | found.tied
            measured[new, 0], measured[new, 1:] = found.error[new], found.translation
    draws = pd.DataFrame(measured, columns=["error", "shift_x", "shift_y", "shift_z"]).assign(ambiguous=ambiguous)
    labels = pd.DataFrame({"event": events, "program": frame.find(REGION).program[events].to_numpy()})
    return pd.concat([labels, boxes.reindex(chosen).reset_index(drop=True), draws], axis=1)


def _area(frame: Frame) -> str:
    """The layouts of the frame's area, or every layout if its manifest names no map."""
    return f"{frame.manifest.map[:3].lower()}*"


@remembered
def _boxes_of(game: Game, pattern: str) -> pd.DataFrame:
    # A match stands whether or not every layout is here, so this search is no claim about all of them.
    facts: evidence.Facts = {}
    try:
        with evidence.recording(pass_on=False) as facts:
            return game.env_boxes(pattern).assign(type_data=game.env_box_bytes(pattern).type_data)
    finally:
        evidence.record_all(fact for fact in facts if not isinstance(fact, Population))


def _source_cubes(frame: Frame, working: pd.DataFrame) -> pd.DataFrame:
    draws = working[["event", "program"]].drop_duplicates()
    try:
        sources = frame.bound(CUBE_BLEND, "srv").query("slot < 2").rename(columns={"event": "dispatch"})
    except MissingInput:
        return working.iloc[:0]
    dispatches = sources[["dispatch"]].drop_duplicates()
    draws = pd.merge_asof(draws, dispatches, left_on="event", right_on="dispatch").dropna()
    cubes = draws.merge(sources.drop(columns="program"), on="dispatch")
    return cubes.assign(slot=cubes.slot + FIRST_SLOT)


@remembered
def _identified(frame: Frame, game: Game) -> pd.DataFrame:
    bound, maps = bound_textures(frame), {frame_map(frame, game)}
    with suppress(MissingInput):  # without layouts or matrices, the manifest's map is still a candidate
        maps |= set(_drawn_boxes(frame, game)["map"].dropna())
    stored = []
    for name in sorted(filter(None, maps)):
        with suppress(MissingInput):  # some maps have boxes but no packages of their own
            stored.append(_contents(game, name))
    if not stored:
        where = " or ".join(sorted(filter(None, maps))) or "its map, which its manifest should name"
        raise MissingInput(f"frame {frame.name} needs the environment packages of {where}", "packages")
    rows = []
    for fingerprint in bound.fingerprint:
        found = [names for contents in stored for names in contents.get(fingerprint, ())]
        rows.append([len(found), *(frozenset(names[at] for names in found) for at in range(len(CANDIDATES)))])
    return bound.join(pd.DataFrame(rows, columns=["matches", *CANDIDATES]))


@remembered
def _contents(game: Game, map: str) -> dict[str, list[tuple[Any, ...]]]:
    """What each fingerprint is called in one map's packages, in the order of `CANDIDATES`."""
    textures = game.textures(map).dropna(subset="group")
    contents: dict[str, list[tuple[Any, ...]]] = {}
    columns = ["fingerprint", "map", "group", "state", "tier", "coefficient"]
    for fingerprint, *names in zip(*(textures[column].tolist() for column in columns), strict=True):
        contents.setdefault(fingerprint, []).append(tuple(names))
    return contents
