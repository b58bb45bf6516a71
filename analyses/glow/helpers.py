"""A frame's glow passes, and how near `models.glow` comes to what they wrote.

Source: "The rendered frame", the table of the glow's steps. Only a frame's first chain is looked at.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.models import glow
from workbench.models.stores import steps_apart, store

if TYPE_CHECKING:
    from workbench.frames import Frame

FIRST, HALVING, CLIMB = "*EmissiveToGlow*", "*Sample13Weight*", "*GlowCompositeSingle*"
TAPS = 13
FRACTION_BITS = 8  # the fewest that Direct3D lets a sampler keep of a position between two texels

Pass = Callable[[np.ndarray, glow.Rules], np.ndarray]


@remembered
def steps(frame: Frame) -> pd.DataFrame:
    """One row per draw, by event: its `step` ("first", "halving", "climb" or "last"), its target and its source.

    `target`, `size` and `format` are what it writes; `register`, `source`, `source_size` and `source_format` what it
    reads. `blend` is its two factors, and "One Zero" if it does not blend.
    """
    start, end = [*frame.ids(FIRST), np.inf][:2]
    names = {FIRST: "first", HALVING: "halving", CLIMB: "climb"}
    table = pd.concat(_draws(frame, program).assign(step=step) for program, step in names.items()).sort_index()
    table = table[(table.index >= start) & (table.index < end)]
    last = table.index[table.step == "climb"].max()
    table = table[table.index <= last]
    # A filter may have cut the chain short, and an additive pass would then be taken for the last.
    if "halving" not in set(table.step) or (frame.manifest.filtered and table["size"].iloc[-1] < table["size"].iloc[0]):
        raise MissingInput(f"frame {frame.name} has only part of the glow: export it without filters", "frames")
    return table.assign(step=table.step.mask(table.index == last, "last"))


def taps(frame: Frame, event: int) -> np.ndarray:
    """A halving's rows of (x, y, weight). Assumed: they are the first 13 of `g_avSampleOffsets`, in x, y and z."""
    rows = frame.value(event, "g_avSampleOffsets")
    if rows.ndim != 2 or rows.shape[0] < TAPS or rows.shape[1] < 3 or not (rows[:TAPS, 2] > 0).all():
        raise MissingInput(f"frame {frame.name} keeps the glow's weights elsewhere than expected", "frames")
    return rows[:TAPS, :3]


def scale(frame: Frame, event: int) -> float:
    return float(np.ravel(frame.value(event, "g_GlowScaleOffset"))[0])


def source(frame: Frame, event: int) -> np.ndarray:
    return frame.texture(event, str(steps(frame).register[event])).to_numpy()


def written(frame: Frame, event: int, when: Any = "after") -> np.ndarray:
    row = steps(frame).loc[event]
    if row["format"] != "R11G11B10_FLOAT" or not row["covered"]:
        raise MissingInput(f"frame {frame.name} does not draw its glow over whole R11G11B10 levels", "frames")
    return frame.texture(event, "o0", when).to_numpy()


@remembered
def compared(frame: Frame, rules: glow.Rules = glow.PUBLISHED, only: str | None = None) -> pd.DataFrame:
    """Each pass, or those of one step, emulated on its own recorded input: the fields of `glow.Agreement`.

    The sampler is tried with exact and with 8-bit weights, and the better is kept as `fraction_bits`. `agrees` is true
    if the median value is exact and none is more than one storage step away. It is false if some value is out of any
    sampler's reach, and otherwise missing. Passes that are black, or of another size than the model's, are left out.
    """
    table = steps(frame)
    events = table.index[table.step == only] if only else table.index
    rows = [{"event": event, "step": table.step[event]} | _compare(frame, event, rules) for event in events]
    if not (rows := [row for row in rows if row.get("lit")]):
        raise MissingInput(f"nothing glows in frame {frame.name}: capture a scene with a glowing effect", "frames")
    return pd.DataFrame(rows).astype({"agrees": "boolean", "fraction_bits": "Int64"})


def emulated(frame: Frame, rules: glow.Rules = glow.PUBLISHED) -> np.ndarray:
    """The whole chain's result, from the recorded glow target and each pass's constants alone."""
    bits = compared(frame).fraction_bits
    rules = replace(rules, fraction_bits=FRACTION_BITS if bits.notna().any() else None)
    table, levels = steps(frame), dict[str, np.ndarray]()
    for event, step, read, target in zip(table.index, table.step, table.source, table.target, strict=True):
        if step != "first" and not {read, *[target] * (step == "climb")} <= levels.keys():
            raise MissingInput(f"the glow passes of frame {frame.name} do not form one chain", "frames")
        below = source(frame, event) if step == "first" else levels[read]
        levels[target] = _pass(frame, event, levels.get(target))(below, rules)
    if levels[target].shape != written(frame, event).shape:
        raise MissingInput(f"the glow of frame {frame.name} has other sizes than the model's", "frames")
    return levels[target]


def _draws(frame: Frame, program: str) -> pd.DataFrame:
    targets = frame.bound(program, "target").drop_duplicates("event")
    textures = frame.bound(program, "srv").query("kind == 'texture'").drop_duplicates("event")
    sources = {row.event: row for row in textures.itertuples()}
    viewports, rows = frame.find(program).viewport, {}
    for out in targets.itertuples():
        if read := sources.get(out.event):
            if pd.isna(out.blend) or (out.blend and pd.isna([out.blend_source, out.blend_destination]).any()):
                raise MissingInput(f"frame {frame.name} did not record how its glow blends: export it anew", "frames")
            size, blend = (out.width, out.height), f"{out.blend_source} {out.blend_destination}"
            rows[out.event] = {
                **{"target": out.resource, "size": size, "format": out.format},
                **{"register": read.register, "source": read.resource, "source_format": read.format},
                **{"source_size": (read.width, read.height), "blend": blend if out.blend else "One Zero"},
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
    level, recorded = source(frame, event), written(frame, event)
    blends = steps(frame).step[event] == "climb" or rules.additive_last
    run, spread = _pass(frame, event, written(frame, event, "before") if blends else None), _pass(frame, event, None)
    finite = np.where(np.isfinite(level), level, 0)
    ours = run(finite, rules)
    if ours.shape != recorded.shape:
        return {}
    # What a filter makes of infinity or NaN is the GPU's own affair, so the texels near them are not compared.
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
        return found | {"agrees": True if best.median_steps == 0 else None}
    # A position that is off by 1/256 of a texel on each axis moves a sample by that share of the local range, twice.
    slack = spread(_local_range(finite), replace(rules, storage="f16")) * 2 / 2**FRACTION_BITS
    nearest = np.clip(recorded, store(ours - slack, "r11g11b10"), store(ours + slack, "r11g11b10"))
    return found | {"agrees": False if (steps_apart(nearest, recorded, "r11g11b10")[sound] > 2).any() else None}


def _local_range(image: np.ndarray) -> np.ndarray:
    """The largest minus the smallest value of each 3 x 3 block, by channel. For flags, whether any is set."""
    height, width = image.shape[:2]
    padded = np.pad(image[..., :3], [(1, 1), (1, 1), (0, 0)], "edge")
    blocks = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    largest = reduce(np.maximum, blocks)
    return largest if image.dtype == bool else largest - reduce(np.minimum, blocks)
