"""A frame's glow passes, and how near `models.glow` comes to what they wrote.

Source: "The rendered frame", the table of the glow's steps. Only a frame's first chain is read.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import assume, remembered
from workbench.errors import MissingInput, Undecidable
from workbench.frames import roles
from workbench.game import Game
from workbench.models import glow
from workbench.models.stores import steps_apart, store
from workbench.plots.style import GREY, canvas
from workbench.programs.bench import Bench, seeded
from workbench.programs.execute_textures import Request
from workbench.programs.program import Program

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame, Frames

FIRST, HALVING, CLIMB = roles.GLOW_START, roles.GLOW_HALVING, roles.GLOW_CLIMB
TAPS = 13
TAP_ROWS = "A tap is a row of g_avSampleOffsets: x and y are its offset, and z its weight."
POST_EFFECTS = "/shader/gxposteffect.shaderbnd.dcx"
METERING = ("DownSample2x2PS", "ColorToLuminancePS", "ScaleLuminancePS", "BrightPassTemporalPS")
FRACTION_BITS = 8  # the fewest that Direct3D lets a sampler keep of a position between two texels

Pass = Callable[[np.ndarray, glow.Rules], np.ndarray]


@remembered
def steps(frame: Frame) -> pd.DataFrame:
    """One row per draw, by event, with its `step`: "first", "halving", "climb" or "last".

    `target`, `size` and `format` are what it writes. `register`, `source`, `source_size` and
    `source_format` are what it reads. `blend` is its two factors, or "One Zero" for none.
    """
    start, end = [*frame.ids(FIRST), np.inf][:2]
    names = {FIRST: "first", HALVING: "halving", CLIMB: "climb"}
    table = pd.concat(
        _draws(frame, program).assign(step=step) for program, step in names.items()
    ).sort_index()
    table = table[(table.index >= start) & (table.index < end)]
    last = table.index[table.step == "climb"].max()
    table = table[table.index <= last]
    # A filter may have cut the chain short, and an additive pass would be taken for the last.
    if "halving" not in set(table.step) or (
        frame.manifest.filtered and table["size"].iloc[-1] < table["size"].iloc[0]
    ):
        raise MissingInput(
            f"frame {frame.name} has only part of the glow: export it without filters", "frames"
        )
    return table.assign(step=table.step.mask(table.index == last, "last"))


def of_step(frame: Frame, step: str) -> pd.DataFrame:
    """The rows of `steps` of one kind."""
    return steps(frame)[steps(frame).step == step]


def largest(frames: Frames) -> Frame:
    """The frame with the largest glow target."""
    sizes = frames.each(lambda frame: steps(frame).source_size.iloc[0])
    return frames[max(sizes, key=sizes.__getitem__)]


def taps(frame: Frame, event: int) -> np.ndarray:
    """A halving's rows of (x, y, weight): the first 13 of `g_avSampleOffsets`.

    The page does not say where the weights lie. The z lane is taken for them only if it sums to
    1 or falls with the distance. Otherwise this raises MissingInput.
    """
    assume(TAP_ROWS)
    rows = frame.value(event, roles.GLOW_TAPS)
    if rows.ndim == 2 and rows.shape[0] >= TAPS and rows.shape[1] >= 3:
        x, y, z = rows[:TAPS, :3].T
        with np.errstate(all="ignore"):
            falls = np.corrcoef(x * x + y * y, z)[0, 1] < -0.9
        if (z > 0).all() and (falls or abs(z.sum() - 1) < 1e-3):
            return rows[:TAPS, :3]
    reason = f"frame {frame.name} keeps the glow's weights elsewhere than expected"
    raise MissingInput(reason, "frames")


def tap_tables(frame: Frame) -> list[np.ndarray]:
    """The `taps` of each halving."""
    return [taps(frame, event) for event in of_step(frame, "halving").index]


def scale(frame: Frame, event: int) -> float:
    """What a pass of the way up multiplies the level below by."""
    return float(np.ravel(frame.value(event, "g_GlowScaleOffset"))[0])


def source(frame: Frame, event: int) -> np.ndarray:
    """The level that a pass reads."""
    return frame.texture(event, str(steps(frame).register[event])).to_numpy()


def written(frame: Frame, event: int, when: Any = "after") -> np.ndarray:
    """A pass's target, "before" or "after" it."""
    row = steps(frame).loc[event]
    if row["format"] != "R11G11B10_FLOAT" or not row["covered"]:
        raise MissingInput(
            f"frame {frame.name} does not draw its glow over whole R11G11B10 levels", "frames"
        )
    return frame.texture(event, "o0", when).to_numpy()


@remembered
def compared(
    frame: Frame, rules: glow.Rules = glow.PUBLISHED, only: str | None = None
) -> pd.DataFrame:
    """Each pass, or those of one step, redone on its own recorded input: a `glow.Agreement`.

    The sampler is tried with exact and with 8-bit weights, and the better is `fraction_bits`.
    A pass `agrees` if its median value is exact and none is more than one storage step away. It is
    `out_of_reach` if no sampler could give some value. Passes that are black, or of another size
    than the model's, are left out.
    """
    table = steps(frame)
    events = table.index[table.step == only] if only else table.index
    rows = [
        {"event": event, "step": table.step[event]} | _compare(frame, event, rules)
        for event in events
    ]
    if not (rows := [row for row in rows if row.get("lit")]):
        raise MissingInput(
            f"nothing glows in frame {frame.name}: capture a scene with a glowing effect", "frames"
        )
    return pd.DataFrame(rows).astype({"fraction_bits": "Int64"})


def redone(frames: Frames, step: str | None = None, **variant: Any) -> pd.DataFrame:
    """`compared` for many frames, by frame and event. Keywords change fields of `glow.Rules`."""
    rules = replace(glow.PUBLISHED, **variant)
    return frames.table(lambda frame: compared(frame, rules, step)).set_index(["frame", "event"])


def differing(passes: pd.DataFrame) -> int:
    """How many values are not exact in some rows of `compared`."""
    return round((passes.lit * (1 - passes.exact)).sum())


def result(frame: Frame) -> np.ndarray:
    """What the last pass wrote."""
    return written(frame, steps(frame).index[-1])


def emulated(frame: Frame, rules: glow.Rules = glow.PUBLISHED) -> np.ndarray:
    """The whole chain's result, from the recorded glow target and the passes' constants alone."""
    bits = compared(frame).fraction_bits
    rules = replace(rules, fraction_bits=FRACTION_BITS if bits.notna().any() else None)
    table, levels = steps(frame), dict[str, np.ndarray]()
    for event, step, read, target in zip(
        table.index, table.step, table.source, table.target, strict=True
    ):
        if step != "first" and not {read, *[target] * (step == "climb")} <= levels.keys():
            raise MissingInput(
                f"the glow passes of frame {frame.name} do not form one chain", "frames"
            )
        below = source(frame, event) if step == "first" else levels[read]
        levels[target] = _pass(frame, event, levels.get(target))(below, rules)
    if levels[target].shape != written(frame, event).shape:
        raise MissingInput(
            f"the glow of frame {frame.name} has other sizes than the model's", "frames"
        )
    return levels[target]


def tap_plot(table: np.ndarray) -> Figure:
    """Rows of (x, y, weight): where the taps lie, and their weights against a bell curve."""
    figure, (plan, curve) = canvas(1, 2)
    plan.scatter(table[:, 0], table[:, 1], s=table[:, 2] * 2500)
    plan.set(title="Taps, with area by weight", xlabel="x, in texels written", ylabel="y")
    plan.set(xlim=(-1.3, 1.3), ylim=(1, -1))
    radii, distances = np.linspace(0, 1.1), np.hypot(table[:, 0], table[:, 1])
    curve.plot(radii, table[:, 2].max() * np.exp(-(radii**2) / 2), color=GREY, label="exp(-r² / 2)")
    curve.plot(distances, table[:, 2], "o", label="taps")
    curve.set(title="Weight by distance", xlabel="r, in texels written")
    curve.legend()
    return figure


def share_plot(shares: np.ndarray) -> Figure:
    """What each level, largest first, adds to the glow."""
    figure, axes = canvas(size=(7, 2.6))
    bars = axes.bar([f"1/{4 << level}" for level in range(len(shares))], shares)
    axes.bar_label(bars, fmt="%.3f")
    axes.set(xlabel="level, as a share of the view's width", ylabel="times the glow target")
    axes.set(ylim=(0, shares.max() * 1.15))
    return figure


def chain_plot(frame: Frame) -> Figure:
    """The glow target, the recorded and the redone result, and three levels of the way down."""
    images = {"Glow target": source(frame, steps(frame).index[0])}
    images |= {"Recorded result": result(frame), "Redone": emulated(frame)}
    down = of_step(frame, "halving")["size"]
    for event, (width, height) in down.iloc[[0, len(down) // 2, -1]].items():
        images[f"Level {width}x{height}"] = written(frame, event)
    figure, grid = canvas(2, 3, size=(7, 3.3))
    for axes, (title, image) in zip(grid.flat, images.items(), strict=False):
        light = np.nan_to_num(image[..., :3]).clip(0, 1e5)
        axes.imshow((light / (1 + light)) ** (1 / 2.2), interpolation="nearest")
        axes.set_title(title)
    for axes in grid.flat:
        axes.axis("off")
    return figure


def _draws(frame: Frame, program: str) -> pd.DataFrame:
    """The columns of `steps` for one program."""
    targets = frame.bound(program, "target").drop_duplicates("event")
    textures = frame.bound(program, "srv").query("kind == 'texture'").drop_duplicates("event")
    sources = {row.event: row for row in textures.itertuples()}
    viewports, rows = frame.find(program).viewport, {}
    for out in targets.itertuples():
        if read := sources.get(out.event):
            if pd.isna(out.blend) or (
                out.blend and pd.isna([out.blend_source, out.blend_destination]).any()
            ):
                raise MissingInput(
                    f"frame {frame.name} did not record how its glow blends: export it anew",
                    "frames",
                )
            size, blend = (out.width, out.height), f"{out.blend_source} {out.blend_destination}"
            rows[out.event] = {
                **{"target": out.resource, "size": size, "format": out.format},
                **{
                    "register": read.register,
                    "source": read.resource,
                    "source_format": read.format,
                },
                **{
                    "source_size": (read.width, read.height),
                    "blend": blend if out.blend else "One Zero",
                },
                "covered": viewports[out.event] in (None, (0, 0, *size)),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("event")


def _pass(frame: Frame, event: int, under: np.ndarray | None) -> Pass:
    """One draw as a function of the level that it reads. `under` is what its target held."""
    row = steps(frame).loc[event]
    if row.step == "first":
        return glow.first_step
    if row.step == "halving":
        return lambda level, rules: glow.halve(level, taps(frame, event), rules)
    held = np.zeros((*row["size"][::-1], 3)) if under is None else under
    combine = glow.climb if row.step == "climb" else glow.last_step
    return lambda level, rules: combine(held, level, scale(frame, event), rules)


def _compare(frame: Frame, event: int, rules: glow.Rules) -> dict[str, Any]:
    """One row of `compared`."""
    level, recorded = source(frame, event), written(frame, event)
    blends = steps(frame).step[event] == "climb" or rules.additive_last
    run, spread = (
        _pass(frame, event, written(frame, event, "before") if blends else None),
        _pass(frame, event, None),
    )
    finite = np.where(np.isfinite(level), level, 0)
    ours = run(finite, rules)
    if ours.shape != recorded.shape:
        return {}
    # GPUs filter infinity and NaN in their own ways, so the texels near them are not compared.
    sound = np.isfinite(ours)
    if not np.isfinite(level).all():
        sound &= (spread(_local_range(~np.isfinite(level)), rules) == 0).all(axis=-1, keepdims=True)

    def agreement(image: np.ndarray) -> glow.Agreement:
        return glow.agreement(np.where(sound, image, 0), np.where(sound, recorded, 0))

    tried: dict[int | None, glow.Agreement] = {None: agreement(ours)}
    if tried[None].exact < 1:
        tried[FRACTION_BITS] = agreement(run(finite, replace(rules, fraction_bits=FRACTION_BITS)))
    bits = min(tried, key=lambda bits: (tried[bits].worst_steps > 1, -tried[bits].exact))
    best, found = tried[bits], asdict(tried[bits]) | {"fraction_bits": bits}
    if best.worst_steps <= 1:
        return found | {"agrees": best.median_steps == 0, "out_of_reach": False}
    # On each axis, an error of 1/256 of a texel moves a sample by that share of the local range.
    slack = spread(_local_range(finite), replace(rules, storage="f16")) * 2 / 2**FRACTION_BITS
    nearest = np.clip(recorded, store(ours - slack, "r11g11b10"), store(ours + slack, "r11g11b10"))
    beyond = steps_apart(nearest, recorded, "r11g11b10")[sound] > 2
    return found | {"agrees": False, "out_of_reach": beyond.any()}


def _local_range(image: np.ndarray) -> np.ndarray:
    """The range of each 3 x 3 block's values, by channel. For flags, whether any is set."""
    height, width = image.shape[:2]
    padded = np.pad(image[..., :3], [(1, 1), (1, 1), (0, 0)], "edge")
    blocks = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    largest = reduce(np.maximum, blocks)
    return largest if image.dtype == bool else largest - reduce(np.minimum, blocks)


def post_program(game: Game, name: str) -> Program:
    """A pixel program of the post effects' bundle."""
    return game.program(f"{name}.ppo", POST_EFFECTS)


def filtered(
    program: Program, texels: Any, constants: Mapping[str, Any] | None = None
) -> tuple[np.ndarray, list[Request]]:
    """The colour that a program of one texture writes from each pixel's texel, and its reads."""
    if len(textures := set(program.accesses.register)) != 1:
        found = ", ".join(sorted(set(program.accesses["name"]))) or "nothing"
        raise Undecidable(f"expected {program.name} to read one texture, but it reads {found}")
    trial = Bench(program).run(constants, {textures.pop(): texels})
    if not trial.requests:
        raise Undecidable(f"on our inputs {program.name} reads no texel")
    return trial["SV_Target0"][:, :3], trial.requests


def summed_places(
    program: Program, taps: np.ndarray, scale: np.ndarray, texel: np.ndarray
) -> np.ndarray:
    """What a halving writes, from a level of texels of that size that hold their own u and v."""
    assume(TAP_ROWS)
    assume("A constant named for a size's reciprocal is that of the level read.")
    clamps = program.accesses.sampler_name.str.contains("(?i)clamp").all()

    def own_place(request: Request) -> np.ndarray:
        place = request.coordinates
        return place.clip(texel / 2, 1 - texel / 2) if clamps else place

    sizes = program.constants_named("(?i)size(recip|inv|rcp)|(inv|rcp).*size|texelsize")
    constants = dict.fromkeys(sizes, texel)
    constants |= {"g_vScreenSpaceTexCoordScale": scale, "g_avSampleOffsets": taps}
    return filtered(program, own_place, constants)[0][:, :2]


def tone_map_sums(
    game: Game,
    sums: Mapping[str, Callable[..., np.ndarray]],
    exposure: float,
    glare_luminance: np.ndarray,
) -> pd.DataFrame:
    """Each `sum` that the tone map computes in all three channels, with its `scene` and `glare`."""
    program = post_program(game, "ToneMap_TabledToneMapLUTPS")
    constants = {"g_ToneMapSceneLumScale": exposure, "g_GlareLuminance": glare_luminance}
    textures = program.accesses.query("kind == '2d'").drop_duplicates("register")
    texels = {name: seeded(name) for name in textures["name"]}
    after = program.constant(*constants).uses(conditions=False)
    values, rows = (
        Bench(program).probe(after, {}, constants, _by_register(textures, texels)).values,
        [],
    )
    for name, (scene, glare) in itertools.product(sums, itertools.permutations(texels, 2)):
        expected = sums[name](texels[scene][:, :3], texels[glare][:, :3])
        is_held = np.isclose(values[:, None], expected[..., None], rtol=1e-3).all(axis=0)
        rows += [(name, scene, glare)] if is_held.any(axis=1).all() else []
    return pd.DataFrame(rows, columns=["sum", "scene", "glare"], dtype=str)


def _by_register(textures: pd.DataFrame, by_name: Mapping[str, Any]) -> dict[str, Any]:
    """Values that are given by a texture's name, by its register."""
    return {row.register: by_name[row.name] for row in textures.itertuples()}


def metering_reads(game: Game) -> pd.DataFrame:
    """Each `texture` that a `program` of the meter or of the bright pass reads, by its name."""
    programs = {name: post_program(game, f"ToneMap_{name}") for name in METERING}
    rows = [(name, read) for name in programs for read in programs[name].accesses["name"].unique()]
    return pd.DataFrame(rows, columns=["program", "texture"], dtype=str)
