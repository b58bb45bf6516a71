"""Sekiro's skies in its files: what the script chooses, what the sky map places, and what the materials hold."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UnsupportedFormat
from workbench.game import Game
from workbench.models import event_run, sky

SKY_MAP, AREAS, MOON_MODEL = "m89_00_00_99", "m??_??_00_00", "o005900"
MOON_BINDER = f"/obj/{MOON_MODEL}.objbnd.dcx"
MAX_FLAGS = 10  # every combination is run


@remembered
def event_instructions(game: Game, event: int) -> list[event_run.Instruction]:
    """An event of the common script."""
    if not (game.instructions("common")["event"] == event).any():
        raise MissingInput(f"{game.title}'s common script has no event {event}: give the game's own script", "scripts")
    table = game.event("common", event)
    return [event_run.Instruction(*row) for row in zip(table["name"], table["index"], table["decoded"], strict=True)]


def chosen_sky(event: Sequence[event_run.Instruction], flags: Collection[int], map: str = "") -> dict[str, Any]:
    """What one run of the event leaves: the `groups` that it turned on, and the last `environment` and `animation`.

    `map` is a name such as "m11_01_00_00"; the default is one that the event does not name. The `ending` is "unknown"
    if the run met something that is not understood, and the rest is then only what had happened so far.
    """
    ending, _, effects = event_run.run(event, flags, (int(map[1:3]), int(map[4:6])) if map else None)
    last = dict(effects)
    parts = {given["entity"]: given["state"] for name, given in effects if name == "enable_parts"}
    written = {given["flag"]: given["state"] for name, given in effects if name == "set_flag"}
    return {
        "groups": tuple(group for group, state in parts.items() if state),
        "environment": last.get("set_environment", {}).get("environment"),
        "animation": last.get("play_animation", {}).get("animation"),
        "animated": last.get("play_animation", {}).get("entity"),
        "clears": tuple(flag for flag, state in written.items() if not state),
        "ending": ending,
    }


def flag_table(game: Game, event: int, flags: Sequence[int], map: str = "") -> pd.DataFrame:
    """`chosen_sky` for every combination of some flags, with all others off. Rows are labelled like "1100"."""
    instructions, rows = event_instructions(game, event), {}
    for states in product((0, 1), repeat=len(flags)):
        rows["".join(str(state) for state in states)] = chosen_sky(instructions, list(compress(flags, states)), map)
    return _outcomes(list(rows.values())).set_axis(pd.Index(list(rows), name="flags"))


@remembered
def branch_table(game: Game, event: int) -> pd.DataFrame:
    """Every outcome of the event over all the flags and maps that it tests, with what all its `states` share."""
    instructions = event_instructions(game, event)
    flags, places = event_run.inputs(instructions)
    if len(flags) > MAX_FLAGS:
        raise UnsupportedFormat(f"expected event {event} to test at most {MAX_FLAGS} flags, found {len(flags)}")
    maps = [*(f"m{area:02}_{block:02}" for area, block in places), ""]
    causes: dict[tuple[Any, ...], list[tuple[str, set[int]]]] = {}
    for map, states in product(maps, product((0, 1), repeat=len(flags))):
        on = set(compress(flags, states))
        causes.setdefault(tuple(chosen_sky(instructions, on, map).items()), []).append((map, on))
    rows = []
    for outcome, cases in causes.items():
        where, sets = list(dict.fromkeys(map or "others" for map, _ in cases)), [on for _, on in cases]
        shared = {"on": sorted(set.intersection(*sets)), "off": sorted(set(flags).difference(*sets))}
        rows.append({"maps": "all" if len(where) == len(maps) else ", ".join(where)} | shared | dict(outcome))
        rows[-1]["states"] = len(cases)
    return _outcomes(rows).sort_values(["groups", "environment"], ignore_index=True)


def _outcomes(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows).astype(dict.fromkeys(["environment", "animation", "animated"], "Int64"))


def piece_meshes(game: Game, maps: str) -> pd.DataFrame:
    """`Game.meshes` of the map pieces of a map or a pattern, with the `map` and the `model` as its layout names it."""
    meshes = game.meshes(f"/map/{maps}/*.mapbnd.dcx")
    names = meshes["path"].str.extract(r"/map/([^/]+)/.*_(\d+)\.mapbnd")
    return meshes.assign(map=names[0], model="m" + names[1])


def dome_meshes(game: Game, maps: str) -> pd.DataFrame:
    """The meshes with a dome's material. `state` is the end of the material's name, such as "Evening"."""
    meshes = piece_meshes(game, maps)
    domes = meshes[meshes["definition"].str.contains("SkyDome", case=False)]
    return domes.assign(state=domes["definition"].str.replace(r"(?i).*SkyDome_", "", regex=True))


def sky_parts(game: Game) -> pd.DataFrame:
    """The sky map's parts, with their models' `materials` and a `role`: dome, ring, moon or other."""
    parts = game.parts(SKY_MAP)
    used = piece_meshes(game, SKY_MAP).groupby("model")["definition"].agg(lambda names: ", ".join(names.unique()))
    materials = parts["model"].map(used).fillna("").astype(str)
    tests = [materials.str.contains(word, case=False) for word in ("SkyDome", "FarMtn")]
    roles = np.select([*tests, parts["model"] == MOON_MODEL], ["dome", "ring", "moon"], "other")
    return parts.assign(materials=materials, role=roles)


def members(parts: pd.DataFrame, groups: Collection[int]) -> pd.DataFrame:
    """The parts that are in any of these entity groups."""
    return parts.loc[[not set(groups).isdisjoint(own) for own in parts["entity_groups"]]]


@remembered
def dome_constants(game: Game, exponent: float = 2.2) -> dict[str, dict[str, np.ndarray]]:
    """The constants that each dome material predicts, by its name."""
    materials = game.materials("*SkyDome*").dropna(subset="parameter")
    return {
        str(name): sky.material_constants(dict(zip(rows["parameter"], rows["value"], strict=True)), exponent)
        for name, rows in materials.groupby("material")
    }


def ranked_domes(game: Game, found: dict[str, Any], exponent: float = 2.2) -> pd.Series:
    """How many of these constants each dome material gives, best first."""
    scores = {name: sky.matching_fields(found, fields) for name, fields in dome_constants(game, exponent).items()}
    return (
        pd.Series(scores, name="fields", dtype=int).rename_axis("material").sort_values(ascending=False, kind="stable")
    )
