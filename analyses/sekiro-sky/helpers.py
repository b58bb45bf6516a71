"""Sekiro's skies: what the script chooses, what the sky map places and what a frame draws."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Mapping, Sequence
from itertools import compress, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench.claims.evidence import assume, remembered
from workbench.errors import MissingInput, UnsupportedFormat
from workbench.frames import Frame, passes, roles
from workbench.frames import sky_draws as drawn
from workbench.game import Game
from workbench.joins import light_sets
from workbench.models import event_run, sky
from workbench.models.light_sets import elevation
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SKY_MAP, AREAS, MOON_MODEL = "m89_00_00_99", "m??_??_00_00", "o005900"
MOON_BINDER = f"/obj/{MOON_MODEL}.objbnd.dcx"
PROGRAMS = {
    "dome": roles.DOME,
    "moon": roles.MOON,
    "mountains": roles.MOUNTAINS,
    "clouds": roles.CLOUD_LAYER,
}
MATERIAL_BUNDLE = "/shader/shaderbdle.shaderbdlebnd.dcx"
DOME_FORWARD = "M[Sky]_SkyDome_Ver2*_Fwd.ppo"
POWERS = [2.2, 2, 1]  # the page's, and its rivals
MAX_FLAGS = 10  # every combination is run


@remembered
def event_instructions(game: Game, event: int) -> list[event_run.Instruction]:
    """An event of the common script."""
    if not (game.instructions("common")["event"] == event).any():
        reason = f"{game.title}'s common script has no event {event}: give the game's own script"
        raise MissingInput(reason, "scripts")
    table = game.event("common", event)
    return [
        event_run.Instruction(*row)
        for row in zip(table["name"], table["index"], table["decoded"], strict=True)
    ]


def chosen_sky(
    event: Sequence[event_run.Instruction], flags: Collection[int], map: str = ""
) -> dict[str, Any]:
    """What one run of the event leaves: the `groups` that are on, the `environment` and more.

    `map` is a name such as "m11_01_00_00"; the default is one that the event does not name. The
    `ending` is "unknown" if the run reached something that is not understood, and the rest is then
    only what had happened so far.
    """
    assume("The game runs an event as we do, by the community's meanings of its instructions.")
    ending, _, effects = event_run.run(
        event, flags, (int(map[1:3]), int(map[4:6])) if map else None
    )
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
    """`chosen_sky` for each combination of some flags, labelled like "1100". The rest are off."""
    instructions, rows = event_instructions(game, event), {}
    for states in product((0, 1), repeat=len(flags)):
        rows["".join(str(state) for state in states)] = chosen_sky(
            instructions, list(compress(flags, states)), map
        )
    return _outcomes(list(rows.values())).set_axis(pd.Index(list(rows), name="flags"))


@remembered
def branch_table(game: Game, event: int) -> pd.DataFrame:
    """Every outcome over all the flags and maps that the event tests, and what leads to each."""
    instructions = event_instructions(game, event)
    flags, places = event_run.inputs(instructions)
    if len(flags) > MAX_FLAGS:
        raise UnsupportedFormat(
            f"expected event {event} to test at most {MAX_FLAGS} flags, found {len(flags)}"
        )
    maps = [*(f"m{area:02}_{block:02}" for area, block in places), ""]
    causes: dict[tuple[Any, ...], list[tuple[str, set[int]]]] = {}
    for map, states in product(maps, product((0, 1), repeat=len(flags))):
        on = set(compress(flags, states))
        causes.setdefault(tuple(chosen_sky(instructions, on, map).items()), []).append((map, on))
    rows = []
    for outcome, cases in causes.items():
        where, sets = (
            list(dict.fromkeys(map or "others" for map, _ in cases)),
            [on for _, on in cases],
        )
        shared = {
            "on": sorted(set.intersection(*sets)),
            "off": sorted(set(flags).difference(*sets)),
        }
        rows.append(
            {"maps": "all" if len(where) == len(maps) else ", ".join(where)}
            | shared
            | dict(outcome)
        )
        rows[-1]["states"] = len(cases)
    return _outcomes(rows).sort_values(["groups", "environment"], ignore_index=True)


def _outcomes(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Results of `chosen_sky` as a table, with whole numbers that may be missing."""
    return pd.DataFrame(rows).astype(
        dict.fromkeys(["environment", "animation", "animated"], "Int64")
    )


def piece_meshes(game: Game, maps: str) -> pd.DataFrame:
    """`Game.meshes` of some maps' pieces, with the `map`, and the `model` as layouts name it."""
    meshes = game.meshes(f"/map/{maps}/*.mapbnd.dcx")
    names = meshes["path"].str.extract(r"/map/([^/]+)/.*_(\d+)\.mapbnd")
    return meshes.assign(map=names[0], model="m" + names[1])


def dome_meshes(game: Game, maps: str) -> pd.DataFrame:
    """The meshes with a dome's material. `state` is the end of its name, such as "Evening"."""
    meshes = piece_meshes(game, maps)
    domes = meshes[meshes["definition"].str.contains("SkyDome", case=False)]
    return domes.assign(state=domes["definition"].str.replace(r"(?i).*SkyDome_", "", regex=True))


def sky_parts(game: Game) -> pd.DataFrame:
    """The sky map's parts, with their `materials` and a `role`: dome, ring, moon or other."""
    parts = game.parts(SKY_MAP)
    used = (
        piece_meshes(game, SKY_MAP)
        .groupby("model")["definition"]
        .agg(lambda names: ", ".join(names.unique()))
    )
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
        str(name): sky.material_constants(
            dict(zip(rows["parameter"], rows["value"], strict=True)), exponent
        )
        for name, rows in materials.groupby("material")
    }


def dome_scores(game: Game, found: Mapping[str, Any]) -> xr.DataArray:
    """How many of these constants each dome `material` gives, under each `power` of its colours."""
    scores = [
        [sky.matching_fields(found, fields) for fields in dome_constants(game, power).values()]
        for power in POWERS
    ]
    return xr.DataArray(scores, {"power": POWERS, "material": list(dome_constants(game))})


def ranked(scores: xr.DataArray) -> pd.Series:
    """The `dome_scores` under the page's power, best first."""
    return scores.sel(power=2.2).to_series().sort_values(ascending=False, kind="stable")


def starts(game: Game, event: int) -> list[int]:
    """The positions in the common event 50 of the instructions (2000:0) that start an event."""
    calls = game.instructions("common").query("event == 50 and bank == 2000 and `index` == 0")
    is_of_event = [data[4:8] == struct.pack("<I", event) for data in calls.arguments]
    return calls.position[is_of_event].tolist()


def named_pieces(text: bytes) -> set[tuple[str, str]]:
    """The map and the model of each map piece whose file some lower-case text names."""
    found = re.findall(rb"(m\d\d_\d\d_\d\d_\d\d)_(\d{6})", text)
    return {(map.decode(), f"m{number.decode()}") for map, number in found}


def extent(meshes: pd.DataFrame) -> list[float]:
    """The radius, bottom and top of some meshes together."""
    radius = meshes[["min_x", "max_x", "min_z", "max_z"]].abs().max(axis=None)
    return [radius, meshes.min_y.min(), meshes.max_y.max()]


def far_model_rows(game: Game, maps: Sequence[str]) -> pd.DataFrame:
    """The rows of some maps' _farmodel params, as aligned 32-bit `words`."""
    params = {map: game.param_rows(f"{map}_farmodel") for map in maps}
    rows = [
        (map, param.type_name, id, row[: len(row) // 4 * 4].view("<i4").tolist())
        for map, param in params.items()
        for id, row in zip(param.ids.tolist(), param.rows, strict=True)
    ]
    return pd.DataFrame(rows, columns=["map", "type", "id", "words"])


def domes(frame: Frame) -> pd.DataFrame:
    """The draws of the dome's program."""
    return drawn.colour_draws(frame, PROGRAMS["dome"])


def moons(frame: Frame) -> pd.DataFrame:
    """The draws of the moon's program."""
    return drawn.colour_draws(frame, PROGRAMS["moon"])


def material_values(frame: Frame, event: int) -> dict[str, Any]:
    """The pixel program's cbMtdParam, by name."""
    values = frame.constants(event, "cbMtdParam").query("stage == 'ps'")
    return dict(zip(values.name.str.rpartition(".")[2], values.value, strict=True))


def sky_draws(frame: Frame) -> pd.DataFrame:
    """A whole frame's forward draws of the sky, each with its `part`, and if it is `after_fog`."""
    forward = passes.in_pass(frame, passes.FORWARD)
    found = {
        part: drawn.colour_draws(frame, program)
        for part, program in PROGRAMS.items()
        if passes.running(frame, program)
    }
    draws = pd.concat(found, names=["part"]).reset_index(level=0)
    draws = draws[draws.event.isin(forward.event)]
    if "dome" not in set(draws.part):
        reason = f"frame {frame.name} draws no dome into its scene: capture a view of the sky"
        raise MissingInput(reason, "frames")
    fog = frame.first(roles.FOG_COMPOSITE)
    is_box = forward[["program", "vertex_program"]].eq("GXSimple_Transform_V").any(axis=1)
    boxes = forward[is_box & forward.event.between(fog, draws.event.min())].assign(part="boxes")
    draws = pd.concat([boxes, draws]).sort_index()
    return draws.assign(after_fog=draws.event > fog)


def noted_state(frame: Frame) -> tuple[tuple[int, ...], str]:
    """The story flags that a frame's notes give as on, and its map if it names one."""
    if "flags" not in frame.manifest.notes:
        reason = "no frame notes its story flags: export one with --note flags=9800,9801"
        raise MissingInput(reason, "frames")
    flags = sorted(map(int, re.findall(r"\d+", str(frame.manifest.notes["flags"]))))
    place = frame.manifest.map.lower()
    return tuple(flags), place if re.match(r"m\d\d_\d\d", place) else ""


def flag_grid(table: pd.DataFrame, flags: list[int]) -> Figure:
    """A `flag_table` of four flags: the first two down, the last two across."""
    figure, axes = canvas(size=(6, 3.2))
    order = ["00", "10", "11", "01"]
    for label, row in table.iterrows():
        groups = ", ".join(map(str, row["groups"]))
        text = f"{groups}\nenvironment {row['environment']}" if groups else "no sky"
        x, y = order.index(str(label)[2:]), order.index(str(label)[:2])
        axes.fill_between(
            [x - 0.48, x + 0.48],
            y - 0.46,
            y + 0.46,
            color=BLUE if row["groups"] else "#eceef1",
            lw=0,
        )
        text = "unknown" if row["ending"] == "unknown" else text
        axes.text(x, y, text, ha="center", va="center", color="white" if row["groups"] else GREY)
    ticks = [", ".join("on" if state == "1" else "off" for state in states) for states in order]
    axes.set(
        xticks=range(4),
        yticks=range(4),
        xticklabels=ticks,
        yticklabels=ticks,
        xlim=(-0.5, 3.5),
        ylim=(3.5, -0.5),
    )
    axes.set(xlabel=f"flags {flags[2]}, {flags[3]}", ylabel=f"flags {flags[0]}, {flags[1]}")
    axes.spines[:].set_visible(False)
    return figure


def dome_swatches(constants: Mapping[str, Mapping[str, np.ndarray]], scores: pd.Series) -> Figure:
    """Each material's colours, compressed for a screen, beside its score. A cross is not stored."""
    names = [name for name in constants[scores.index[0]] if "color" in name]
    light = np.array(
        [
            [constants[row].get(name, np.full(3, np.nan))[:3] for name in names]
            for row in scores.index
        ]
    )
    figure, (left, right) = canvas(1, 2, size=(7, 0.9 + 0.26 * len(scores)), sharey=True)
    shown = (light / (1 + light)).reshape(len(scores), -1, 3) ** (1 / 2.2)
    left.imshow(np.nan_to_num(shown), aspect="auto")
    rows, columns = np.nonzero(np.isnan(shown[..., 0]))
    left.plot(columns, rows, "x", color=GREY)
    left.set(
        yticks=range(len(scores)),
        yticklabels=scores.index,
        xlabel="colour",
        xticks=range(len(names)),
    )
    left.set_xticklabels([name.rpartition("_")[2] for name in names])
    right.bar_label(
        right.barh(range(len(scores)), scores, color=[ORANGE] + [BLUE] * (len(scores) - 1)),
        padding=2,
    )
    right.set(xlabel="fields that match", xlim=(0, 1.1 * max(scores.max(), 1)))
    return figure


def moon_path(game: Game, file: str) -> Figure:
    """The height of a draw-parameter file's first light over the day."""
    hours = np.linspace(0, 24, 193)[:-1]
    directions = light_sets.candidates(game, file).one(file).rows(hours)[0, :, 0, :3]
    figure, axes = canvas(size=(7, 2.6))
    axes.plot(hours, elevation(directions))
    axes.set(xlabel="hour", ylabel="degrees above the horizon", title=f"The first light of {file}")
    axes.set(xticks=range(0, 25, 3), xlim=(0, 24))
    return figure
