"""Where a frame's passes run and what they write, as tables and pictures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.base.games import traits
from workbench.claims.evidence import remembered
from workbench.frames import Frame, Frames, Unbound, roles
from workbench.frames.passes import (
    EFFECTS,
    FOG,
    FORWARD,
    GBUFFER,
    INTERFACE,
    MOTION,
    PASSES,
    SHADOWS,
    in_pass,
    outputs,
    pass_events,
    running,
    short_format,
    view_size,
)
from workbench.frames.sky_draws import OTHER_PASSES
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sky_draws(frame: Frame) -> list[int]:
    """The forward draws of Sekiro's dome or Elden Ring's cloud shell."""
    materials = roles.DOME, roles.SHELL, traits(frame.game).sky_material
    events = pass_events(frame).loc[running(frame, *materials)]
    coloured = events["in_view"] & (events["targets"].map(len) > 0) & ~events["opaque"]
    return events.index[coloured & ~events.program.str.contains(OTHER_PASSES)].tolist()


def particle_step(frame: Frame) -> list[int]:
    """The draw, if any, that adds the half-size particles. Other passes may use its program too."""
    lit = running(frame, roles.LIGHT_COMPOSITE)[0]
    uses = [event for event in running(frame, roles.PARTICLES) if event > lit]
    motion = in_pass(frame, MOTION).index.min()
    return [event for event in uses if event < motion][-1:] or uses[:1]


@remembered
def landmarks(frame: Frame) -> pd.Series:
    """The event that says where each pass runs, for the passes that do, in the page's order.

    Fog and sky come in the frame's own order. Other events of a pass may lie elsewhere: a fill, a
    depth prepass, a cube's blend or a local light's shadow is not held to the order.
    """
    found = {key: running(frame, PASSES[key].landmark) for key in PASSES}
    found[SHADOWS] = (
        in_pass(frame, SHADOWS).index.tolist() if running(frame, roles.CASCADES) else []
    )
    found |= {
        GBUFFER: in_pass(frame, GBUFFER).index.tolist(),
        FORWARD: sky_draws(frame),
        EFFECTS: particle_step(frame),
    }
    order = list(PASSES)
    if found[FORWARD] < found[FOG]:
        order.insert(order.index(FOG), order.pop(order.index(FORWARD)))
    return pd.Series({key: found[key][0] for key in order if found[key]}, dtype=int)


def first_uses(frame: Frame, programs: Sequence[str]) -> pd.Series:
    """The first event of each program that runs."""
    found = {
        name: particle_step(frame) if name == roles.PARTICLES else running(frame, name)
        for name in programs
    }
    return pd.Series({name.strip("*"): at[0] for name, at in found.items() if at}, dtype=int)


def neighbours(frames: Frames, positions: Callable[[Frame], pd.Series]) -> pd.DataFrame:
    """One row per frame and pair of steps that should follow each other, with their events.

    Two programs with the same bytes share their events, and are neither `in_order` nor `swapped`.
    """

    def pairs(frame: Frame) -> pd.DataFrame:
        found = positions(frame)
        steps, events = found.index, found.to_numpy()
        return pd.DataFrame(
            {"earlier": steps[:-1], "later": steps[1:], "at": events[:-1], "then_at": events[1:]}
        )

    table = frames.table(pairs)
    return table.assign(in_order=table["at"] < table.then_at, swapped=table["at"] > table.then_at)


def order(frames: Frames, *chains: Sequence[str]) -> pd.DataFrame:
    """`neighbours` for the first use of each program in some lists of programs."""

    def of(chain: Sequence[str]) -> pd.DataFrame:
        return neighbours(frames, lambda frame: first_uses(frame, chain))

    return pd.concat(map(of, chains), ignore_index=True)


def swaps(pairs: pd.DataFrame) -> str:
    """A sentence on the rows of `neighbours` that are swapped."""
    found = pairs[pairs.swapped].drop_duplicates(["earlier", "later"])
    return "; ".join(f"{row.later} runs before {row.earlier}" for row in found.itertuples())


def written(frames: Frames, program: str) -> pd.DataFrame:
    """Each format and size that a program writes in each frame, beside the size of the view."""

    def rows(frame: Frame) -> pd.DataFrame:
        width, height = view_size(frame)
        textures = outputs(frame, frame.ids(program)).query("extent != ''")
        return textures.assign(view_width=width, view_height=height)

    columns = ["frame", "event", "program", "resource", "format", "extent", "width", "height"]
    table = frames.table(rows).drop_duplicates(["frame", "format", "extent"])
    return table[[*columns, "view_width", "view_height"]]


def feeds(frame: Frame, writer: str, reader: str) -> bool:
    """Whether one program's output can reach another."""
    return not frame.upstream(frame.ids(reader), covered=True).isdisjoint(frame.ids(writer))


def program_homes(frames: Frames, members: pd.DataFrame) -> pd.DataFrame:
    """The programs of the `renderer` and of the G-buffer's surfaces, with the `bundles` of each.

    `members` is the table of `game.programs()`.
    """

    def used(frame: Frame) -> pd.DataFrame:
        events = pass_events(frame)
        renderer = events.by_name & ~events["pass"].isin([EFFECTS, INTERFACE])
        surface = (events["pass"] == GBUFFER) & events.depth_write.fillna(False)
        surface &= ~events.program.str.match("GX(?!Flver)")
        found = events.assign(renderer=renderer)[renderer | surface].drop_duplicates("program")
        programs = frame.programs.query("stage in ('ps', 'cs')").dropna(subset="bytecode")
        programs = programs[["name", "bytecode"]].rename(columns={"name": "program"})
        return found[["program", "renderer"]].merge(programs)

    bundles = members.groupby("bytecode").bundle.agg(lambda names: tuple(sorted(set(names))))
    table = frames.table(used)
    return table.assign(bundles=[bundles.get(digest, ()) for digest in table.bytecode])


def target_sets(frame: Frame) -> pd.DataFrame:
    """The sets of targets that draws into the G-buffer bind, the commonest first."""
    draws = in_pass(frame, GBUFFER)
    formats = draws.targets.map(lambda names: tuple(map(short_format, names)))
    sets = pd.DataFrame({"formats": formats, "depth": draws.depth_format.map(short_format)})
    counted = sets.value_counts().reset_index(name="draws")
    return counted.assign(targets=counted.formats.map(len))


def mask_blurs(frame: Frame) -> int:
    """How many blurs run from the shadow mask's first step up to the reflections or the light."""
    start = in_pass(frame, 5).event.min()
    stop = in_pass(frame, 6, 7, 8, 9, 10).query("event > @start").event.min()
    return int(frame.events.loc[start : stop - 1].program.str.contains("blur", case=False).sum())


def reduced_targets(frame: Frame) -> pd.DataFrame:
    """The targets of depth, glow and bloom that are the view over a power of two, their `divisor`.

    `across` and `down` are their width and height less the exact quotient.
    """
    view = np.array(view_size(frame))
    without_mips = frame.resources.query("mips == 1").resource
    targets = outputs(frame, in_pass(frame, 3, 15, 18).index).merge(without_mips)
    targets["pass"] = targets.event.map(pass_events(frame)["pass"])
    targets = targets.drop_duplicates(["pass", "extent"])
    size = targets[["width", "height"]].to_numpy(float)
    divisor = 2 ** np.log2(view[0] / size[:, :1]).round()
    error = size - view / divisor
    table = targets[["pass", "extent", "height"]]
    table = table.assign(divisor=divisor, across=error[:, 0], down=error[:, 1])
    return table[(abs(error) < 1).all(axis=1) & (size > 1).all(axis=1)]


def full_screen_draws(frame: Frame) -> pd.DataFrame:
    """The draws of up to six `vertices` in full-screen passes, with their first three's `data`."""
    named = running(frame, roles.ALBEDO, roles.LIGHT_COMPOSITE, roles.ANTI_ALIASING, roles.SHARPEN)
    events = frame.events.loc[in_pass(frame, 3, 4, 8, 15, 16, 17, 18, 19).index.union(named)]
    draws = events[(events.kind == "draw") & (events["count"].fillna(0) <= 6)]
    buffers, rows = frame.bindings.query("register == 'vb0'").set_index("event"), []
    for event in draws.index:
        try:
            data, bound = frame.buffer(event, "vb0"), buffers.loc[event]
        except Unbound:
            rows.append((None, 0, [b""] * 3))
        else:
            stride = len(data) // 3 if pd.isna(bound.stride) else bound.stride
            rows.append((bound.resource, stride, [data[n * stride :][:stride] for n in range(3)]))
    table = draws[["event", "program"]].assign(vertices=draws["count"].astype("Int64"))
    return table.join(pd.DataFrame(rows, draws.index, ["buffer", "stride", "data"]))


def pass_table(frame: Frame) -> pd.DataFrame:
    """The page's table of passes, regenerated from one frame, in the order in which they run."""
    rows = []
    for key, events in pass_events(frame).groupby("pass"):
        named = events.loc[events["by_name"], "program"].unique().tolist()
        if others := events.loc[~events["by_name"], "program"].nunique():
            named.append(f"{others} of the scene's" if key else f"{others} others")
        written = outputs(frame, events.index).query("extent != ''")
        extents = written.groupby("format", sort=False)["extent"].unique()
        row = {
            "pass": key or None,
            "name": PASSES[key].title if key else "In no pass",
            "events": len(events),
        }
        row |= {
            "programs": ", ".join(named),
            "targets": "; ".join(f"{f} {', '.join(e)}" for f, e in extents.items()),
        }
        rows.append((landmarks(frame).get(key, events.index[0]) if key else float("inf"), row))
    return pd.DataFrame([row for _, row in sorted(rows, key=lambda pair: pair[0])]).astype(
        {"pass": "Int64"}
    )


def timeline(frame: Frame) -> Figure:
    """Every draw and dispatch by its pass, with the landmarks circled."""
    events, marks = pass_events(frame), landmarks(frame)
    row = events["pass"].replace(0, len(PASSES) + 1)
    step = (events.by_name | (row != row.shift())).cumsum()
    figure, axes = canvas(size=(7, 4.4))
    axes.scatter(step, row, 30, np.where(events.by_name, BLUE, GREY), marker="|")
    axes.plot(step[marks], marks.index, "o", color=ORANGE, fillstyle="none", label="landmark")
    axes.plot([], [], "|", color=BLUE, label="a program that the page names")
    axes.plot([], [], "|", color=GREY, label="any other")
    titles = [f"{found.title}  {number}" for number, found in PASSES.items()]
    axes.set_yticks([*PASSES, len(PASSES) + 1], [*titles, "In no pass"])
    axes.set(xlabel="step (a run of the scene's draws is one)", title=frame.name)
    axes.set(ylim=(len(PASSES) + 1.7, 0.3))
    axes.legend(loc="upper right")
    return figure


def rounding_plot(sizes: pd.DataFrame) -> Figure:
    """Rows of `reduced_targets`: how far each is from its exact size."""
    figure, axes = canvas(size=(7, 2.6))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.plot(sizes.divisor, sizes.across, "o", fillstyle="none", markersize=8, label="width")
    axes.plot(sizes.divisor, sizes.down, "x", label="height")
    axes.set_xscale("log", base=2)
    axes.set(xlabel="divisor of the view", ylabel="texels over the exact size", ylim=(-1, 1))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower left")
    return figure
