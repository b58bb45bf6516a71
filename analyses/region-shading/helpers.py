"""A Sekiro frame's read-backs, ready to be set beside `models.regions` and `models.ambient`.

The page gives the formulas but not all of their inputs. `ASSUMED` lists what this module takes for granted.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.joins.regions import REGION, drawn_matrices, shading_events
from workbench.models import regions
from workbench.models.sky import unit
from workbench.models.stores import steps_apart

if TYPE_CHECKING:
    from workbench.frames import Frame

ASSUMED = {
    "surface": "A pixel's position follows from its depth by the scene's inverse projection and inverse view matrices, "
    "and its normal is the bound R10G10B10A2 texture.",
    "volumes": "The volumes fill their box, with their axes along its own.",
}
MOST_PIXELS = 4000
TOLERANCE = 2  # R11G11B10 steps, of 1 to 3 % each: hardware filters with 8-bit weights
EXPLAINED = 0.98  # the share of pixels that a formula must get right
TELLING = 8  # the fewest pixels that can favour one formula over another
BLENDS = {("SrcAlpha", "InvSrcAlpha", "Add"): "over", ("SrcAlpha", "One", "Add"): "add"}
_DEPTH_VIEWS = r"D\d\d_|R32_FLOAT|R24_UNORM"


class Surface(NamedTuple):
    """Some pixels of the G-buffer. `at` holds their rows and columns."""

    at: tuple[np.ndarray, np.ndarray]
    points: np.ndarray
    normals: np.ndarray
    to_eye: np.ndarray
    gloss: np.ndarray


def read_back(frame: Frame) -> list[int]:
    """The region draws whose targets were recorded before and after."""
    targets = frame.bound(REGION, "target")
    if events := sorted(set(targets.event[targets.before & targets.after]) & set(shading_events(frame))):
        return events
    how = 'export the capture with the default read-backs, or with --readback "GXEnvMapRegion[*"'
    raise MissingInput(f"frame {frame.name} did not read back a region draw: {how}", "frames")


def texels(frame: Frame, event: int, binding: str, when: Any = None) -> np.ndarray:
    return frame.texture(event, binding, when).values


def levels(frame: Frame, event: int, binding: str) -> list[np.ndarray]:
    """Every level of a texture's view."""
    view = frame.bound(event, "srv").query("register == @binding")
    first, count = (int(view.mip.iloc[0]), int(view.mips.iloc[0])) if len(view) else (0, 1)
    return [frame.texture(event, binding, mip=first + mip).values for mip in range(count)]


def number(frame: Frame, event: int, name: str) -> float:
    """A constant that may be declared as a vector of equal lanes."""
    return float(np.ravel(frame.value(event, name))[0])


def lane(frame: Frame, event: int, register: str, row: int, letter: str) -> float:
    """A constant by its place, such as cb8[62].z."""
    floats, at = frame.buffer(event, register, "<f4"), 4 * row + "xyzw".index(letter)
    if at >= len(floats):
        raise MissingInput(f"frame {frame.name} has no row {row} in {register} of event {event}", "frames")
    return float(floats[at])


def matrix(frame: Frame, event: int, name: str = "g_envMapWorld") -> np.ndarray:
    events, matrices = drawn_matrices(frame, name)
    if event not in events:
        raise MissingInput(f"frame {frame.name} has no {name} at event {event}", "frames")
    return matrices[events == event][0]


def surface(frame: Frame, event: int, wanted: Any = True) -> Surface:
    """What the G-buffer holds at an even sample of the `wanted` pixels. The sky, at depth 0, is left out."""
    depth = texels(frame, event, _slot_of(frame, event, _DEPTH_VIEWS, "depth"))[..., 0]
    chosen = np.flatnonzero((depth > 0) & wanted)
    chosen = np.random.default_rng(0).choice(chosen, min(len(chosen), MOST_PIXELS), replace=False)
    y, x = at = np.divmod(chosen, depth.shape[1])
    clip = [2 * (x + 0.5) / depth.shape[1] - 1, 1 - 2 * (y + 0.5) / depth.shape[0], depth[at], np.ones(len(x))]
    from_clip, from_view = _camera(frame, event)
    seen = np.column_stack(clip) @ from_clip.T
    points = regions.transform(from_view, seen[:, :3] / seen[:, 3:])
    normals = regions.gbuffer_normal(texels(frame, event, _slot_of(frame, event, "R10G10B10A2", "normals"))[at])
    return Surface(at, points, normals, unit(from_view[:3, 3] - points), texels(frame, event, "t3")[at][:, 0])


@remembered
def changed_surface(frame: Frame, event: int) -> Surface:
    """The pixels that a region draw changed. A stencil test may keep it from others, so those would prove nothing."""
    targets = frame.bound(event, "target").register
    changes = [(texels(frame, event, at, "before") != texels(frame, event, at, "after")).any(axis=-1) for at in targets]
    return surface(frame, event, np.any(changes, axis=0))


def blend_of(frame: Frame, event: int) -> Any:
    """The draw's blend state as `models.regions.accumulate` names it, or None for one that it does not know."""
    state = frame.find(REGION).loc[event]
    return (
        BLENDS.get((state.blend_source, state.blend_destination, state.blend_op)) if state.blend is not False else None
    )


def agree(predicted: np.ndarray, found: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """For each pixel, whether all three channels are within the tolerance."""
    return steps_apart(predicted[..., :3], found[..., :3], "r11g11b10").max(axis=-1) <= tolerance


def contest(published: np.ndarray, rivals: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Score formulas by the pixels that each gets right: true, false, or None where the pixels cannot tell.

    Pixels that no formula explains may be the fault of an assumption, so the published one is false only if a rival
    explains what it does not. Where the published one is true, a rival is false only if it is beaten: falling a
    pixel short of `EXPLAINED` is no defeat.
    """

    def beats(first: np.ndarray, second: np.ndarray) -> bool:
        return explains(first) and (first & ~second).sum() >= max(TELLING, 10 * (second & ~first).sum())

    def explains(right: np.ndarray) -> bool:
        return bool(len(right) >= TELLING and right.mean() >= EXPLAINED)

    beaten = any(beats(rival, published) for rival in rivals.values())
    scores = {"pixels": len(published), "share right": published.mean() if len(published) else np.nan}
    scores["published"] = False if beaten else explains(published) or None
    return scores | {
        name: not beats(published, rival) if explains(published) else explains(rival) for name, rival in rivals.items()
    }


def _slot_of(frame: Frame, event: int, formats: str, what: str) -> str:
    """The first input of such a format and of the targets' size."""
    bound, target = frame.bound(event, "srv"), frame.bound(event, "target")
    fits = bound.format.str.match(formats, na=False) & bound.width.isin(target.width)
    if not fits.any():
        raise MissingInput(f"frame {frame.name} binds no texture of {what} at event {event}", "frames")
    return bound[fits].sort_values("slot").register.iloc[0]


def _camera(frame: Frame, event: int) -> tuple[np.ndarray, np.ndarray]:
    """The inverse projection and the inverse view, turned to multiply columns."""
    names = pd.Series(frame.layout(event).name.unique())
    found = [names[names.str.contains(f"Inv{word}(?:Matrix)?$")] for word in ("Proj", "View")]
    if any(matches.empty for matches in found):
        raise MissingInput(f"frame {frame.name} declares no inverse projection and view at event {event}", "frames")
    from_clip, from_view = (np.asarray(frame.value(event, matches.iloc[0]), float) for matches in found)
    if abs(abs(from_clip[2, 3]) - 1) > abs(abs(from_clip[3, 2]) - 1):  # a point's distance is 1 over its w
        return from_clip.T, from_view.T
    return from_clip, from_view


# Finding the ambient BRDF table in an executable of any build, without knowing its contents.
PITCH, SIZE = 1024, 0x40000
ALIGNMENT = 16
SMOOTH_STEP, SMOOTH_SHARE = 4096, 0.9
MOST_TRIED = 40_000
_CHUNK = 1 << 22


def table_like(data: bytes) -> np.ndarray:
    """The offsets at which the bytes look like a 256 x 256 table of 16-bit pairs, the likeliest first.

    In such a table, each row is close to the next and is not all zeros. Code and text are not like that.
    """
    if len(data) < SIZE:
        return np.zeros(0, int)
    words, row = np.frombuffer(data, "<u2", len(data) // ALIGNMENT * ALIGNMENT // 2), PITCH // 2
    smooth = []
    for start in range(0, len(words) - row, _CHUNK):
        part = words[start : start + _CHUNK + row].astype(np.int32)
        here, below = (cells.reshape(-1, ALIGNMENT // 2) for cells in (part[:-row], part[row:]))
        smooth.append((np.abs(here - below) < SMOOTH_STEP).all(axis=1) & here.any(axis=1))
    totals, span = np.append(0, np.cumsum(np.concatenate(smooth))), (SIZE - PITCH) // ALIGNMENT
    scores = totals[span:] - totals[:-span]
    likely = np.flatnonzero(scores >= SMOOTH_SHARE * span)
    return likely[np.argsort(-scores[likely], kind="stable")][:MOST_TRIED] * ALIGNMENT


def hash_at(data: bytes, offset: int) -> str:
    return hashlib.sha256(memoryview(data)[offset : offset + SIZE]).hexdigest()
