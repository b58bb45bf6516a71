"""Sekiro's programs and read-backs, ready to be set beside `models.regions` and `models.ambient`.

The page gives the formulas but not all of their inputs. A function that guesses one says so with
`assume`, which reaches the result of each check that calls it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.claims.evidence import assume, remembered
from workbench.errors import MissingInput, Undecidable
from workbench.frames import roles
from workbench.frames.roles import BOX_MATRIX, REGION
from workbench.game.programs import RENDERER
from workbench.joins.region_draws import DRAW, known_draws, variants
from workbench.joins.regions import (
    FIRST_SLOT,
    common_candidates,
    drawn_matrices,
    identified_textures,
    shading_events,
)
from workbench.models import regions
from workbench.models.sampling import sample
from workbench.models.sky import unit
from workbench.models.stores import steps_apart
from workbench.plots.style import canvas
from workbench.programs.bench import (
    NEARLY_ALL,
    PIXELS,
    Bench,
    Trial,
    colour_textures,
    seeded,
    share_equal,
)
from workbench.programs.execute_textures import Request, Texture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame, Frames
    from workbench.game import Game
    from workbench.programs.parts import Part
    from workbench.programs.program import Program
    from workbench.study.claim import Claim

SPECULAR, DIFFUSE, AMBIENT = "o0", "o1", roles.AMBIENT_WITH_REFLECTIONS
MOST_PIXELS = 4000
TOLERANCE = 2  # R11G11B10 steps, of 1 to 3 % each: hardware filters with 8-bit weights
FAR_OFF = 64  # steps beyond which a pixel is simply wrong, so that a few cannot pull a fit
EXPLAINED = 0.98  # the share of pixels that a formula must get right
TELLING = 8  # the fewest pixels that can favour one formula over another
BLENDS: dict[tuple[str, str, str], Literal["over", "add"]] = {
    ("SrcAlpha", "InvSrcAlpha", "Add"): "over",
    ("SrcAlpha", "One", "Add"): "add",
}
# The page names none of these. Notes on the engine's programs do, so they are read where declared.
VOLUME_AXES, VOLUME_GRID = "g_envMapInvIv", "g_envMapIvSamplingParam"
VOLUME_INSETS = "g_ivSafeVoxelJacobian0", "g_ivSafeVoxelJacobian"
_DEPTH_VIEWS = r"D\d\d_|R32_FLOAT|R24_UNORM"


class Surface(NamedTuple):
    """Some pixels of the G-buffer. `at` holds their rows and columns."""

    at: tuple[np.ndarray, np.ndarray]
    points: np.ndarray
    normals: np.ndarray
    to_eye: np.ndarray
    gloss: np.ndarray


class Case(NamedTuple):
    """One output of one region draw, with the draw's fade rate."""

    event: int
    variant: str
    output: str
    rate: float


class Inputs(NamedTuple):
    """A cube's levels or four volumes, and the changed pixels of the target."""

    stored: list[np.ndarray]
    before: np.ndarray
    after: np.ndarray


class Offset(NamedTuple):
    """How far along the normal the volumes are sampled, in "m" or in "voxels".

    With `inset`, the box is first shrunk about its centre by the factors that the frame gives.
    """

    length: float
    unit: str
    inset: bool = False

    def __str__(self) -> str:
        return f"{self.length:.3g} {self.unit}{', inset' * self.inset}"


def read_back(frame: Frame) -> list[int]:
    """The region draws whose targets were recorded before and after."""
    targets = frame.bound(REGION, "target")
    recorded = set(targets.event[targets.before & targets.after])
    if events := sorted(recorded.intersection(shading_events(frame))):
        return events
    how = 'export the capture with the default read-backs, or with --readback "GXEnvMapRegion[*"'
    raise MissingInput(f"frame {frame.name} did not read back a region draw: {how}", "frames")


def texels(frame: Frame, event: int, binding: str, when: Any = None) -> np.ndarray:
    """The first level of a texture or target, with channels last."""
    return frame.texture(event, binding, when).values


def levels(frame: Frame, event: int, binding: str) -> list[np.ndarray]:
    """Every level of a texture's view."""
    view = frame.bound(event, "srv").query("register == @binding")
    first, count = (int(view.mip.iloc[0]), int(view.mips.iloc[0])) if len(view) else (0, 1)
    return [frame.texture(event, binding, mip=first + mip).values for mip in range(count)]


@remembered
def number(frame: Frame, event: int, name: str) -> float:
    """A constant that may be declared as a vector of equal lanes."""
    return float(np.ravel(frame.value(event, name))[0])


@remembered
def lane(frame: Frame, event: int, register: str, row: int, letter: str) -> float:
    """A constant by its place, such as cb8[62].z."""
    floats, at = frame.buffer(event, register, "<f4"), 4 * row + "xyzw".index(letter)
    if at >= len(floats):
        where = f"{register} of event {event}"
        raise MissingInput(f"frame {frame.name} has no row {row} in {where}", "frames")
    return float(floats[at])


@remembered
def matrix(frame: Frame, event: int, name: str = BOX_MATRIX) -> np.ndarray:
    """A region draw's matrix, turned to multiply columns."""
    events, matrices = drawn_matrices(frame, name)
    if event not in events:
        raise MissingInput(f"frame {frame.name} has no {name} at event {event}", "frames")
    return matrices[events == event][0]


def surface(frame: Frame, event: int, wanted: Any = True) -> Surface:
    """The G-buffer at an even sample of the `wanted` pixels. The sky, at depth 0, is left out."""
    assume(
        "A pixel's position follows from its depth by the scene's inverse projection and inverse "
        "view matrices, and its normal is the bound R10G10B10A2 texture."
    )
    depth = texels(frame, event, _slot_of(frame, event, _DEPTH_VIEWS, "depth"))[..., 0]
    chosen = np.flatnonzero((depth > 0) & wanted)
    chosen = np.random.default_rng(0).choice(chosen, min(len(chosen), MOST_PIXELS), replace=False)
    y, x = at = np.divmod(chosen, depth.shape[1])
    u, v = (x + 0.5) / depth.shape[1], (y + 0.5) / depth.shape[0]
    clip = [2 * u - 1, 1 - 2 * v, depth[at], np.ones(len(x))]
    from_clip, from_view = _camera(frame, event)
    seen = np.column_stack(clip) @ from_clip.T
    points = regions.transform(from_view, seen[:, :3] / seen[:, 3:])
    packed = texels(frame, event, _slot_of(frame, event, "R10G10B10A2", "normals"))[at]
    to_eye, gloss = unit(from_view[:3, 3] - points), texels(frame, event, "t3")[at][:, 0]
    return Surface(at, points, regions.gbuffer_normal(packed), to_eye, gloss)


@remembered
def changed_surface(frame: Frame, event: int) -> Surface:
    """The pixels that a region draw changed. A stencil test may have kept it from the others."""
    changes = [
        (texels(frame, event, at, "before") != texels(frame, event, at, "after")).any(axis=-1)
        for at in frame.bound(event, "target").register
    ]
    return surface(frame, event, np.any(changes, axis=0))


@remembered
def cases(frame: Frame) -> list[Case]:
    """The outputs that each program's name promises, of the draws that changed enough pixels."""
    draws = frame.find(REGION).loc[read_back(frame)]
    return [
        Case(event, variant, output, number(frame, event, "g_envMapFadeRate"))
        for event, variant in variants(draws.program).items()
        if len(changed_surface(frame, event).points) >= TELLING
        for output, word in {SPECULAR: "Spc", DIFFUSE: "Diff"}.items()
        if word in variant or variant == "Stencil"
    ]


def last_case(frames: Frames, output: str, variant: str = "") -> tuple[Frame, Case]:
    """The last case of an output whose variant contains a text, with its frame."""

    def usable(frame: Frame) -> list[Case]:
        chosen = [
            case for case in cases(frame) if case.output == output and variant in case.variant
        ]
        return [case for case in chosen if inputs(frame, case).stored]

    for name, found in reversed(frames.each(usable).items()):
        if found:
            return frames[name], found[-1]
    raise MissingInput(f"no frame reads back a region draw that changes {output}", "frames")


@remembered
def inputs(frame: Frame, case: Case) -> Inputs:
    """What a case sampled, and its pixels before and after."""
    event, at = case.event, changed_surface(frame, case.event).at
    if case.output == SPECULAR:
        stored = levels(frame, event, f"t{FIRST_SLOT}")
    else:
        bound = frame.bound(event, "srv").query(f"slot >= {FIRST_SLOT} and dimension == '3d'")
        if len(bound) < 4:
            what = f"four volumes from t{FIRST_SLOT} on at event {event}"
            raise MissingInput(f"frame {frame.name} shows no {what}", "frames")
        stored = [texels(frame, event, slot) for slot in bound.sort_values("slot").register[:4]]
    before, after = (texels(frame, event, case.output, when)[at] for when in ("before", "after"))
    return Inputs(stored, before[:, :3], after[:, :3])


def blend(frame: Frame, event: int, layers: Iterable[Any], start: np.ndarray) -> np.ndarray:
    """Blend (light, alpha) pairs over `start` as a draw does. NaN if its blend state is unknown."""
    how = _blend_state(frame, event)
    return regions.accumulate(layers, start, blend=how) if how else np.full(start.shape, np.nan)


@remembered
def _blend_state(frame: Frame, event: int) -> Literal["over", "add"] | None:
    """How a region draw blends, if it is in one of the two known ways."""
    state = frame.find(REGION).loc[event]
    factors = state.blend_source, state.blend_destination, state.blend_op
    return None if state.blend is False else BLENDS.get(factors)


def volume_coordinates(
    frame: Frame, event: int, seen: Surface, volume: np.ndarray, offset: Offset
) -> np.ndarray:
    """Where a draw samples its volumes, from 0 to 1 along each axis."""
    assume("The volumes fill their box, with their axes along its own.")
    inverse = np.linalg.inv(matrix(frame, event))
    where = regions.volume_coordinates(inverse, seen.points, seen.normals)
    if offset.unit == "m":
        step = regions.volume_coordinates(inverse, seen.points, seen.normals, 1) - where
    else:
        axes, grid = _volume_axes(frame, event), _factors(frame, event, VOLUME_GRID)
        step = unit(seen.normals @ axes.T) / (volume.shape[2::-1] if grid is None else grid)
    if offset.inset and (inset := _factors(frame, event, *VOLUME_INSETS)) is not None:
        where = 0.5 + (where - 0.5) * inset
    return where + offset.length * step


@remembered
def _volume_axes(frame: Frame, event: int) -> np.ndarray:
    """The 3 x 3 matrix that turns a direction into the volumes' space."""
    with suppress(MissingInput):
        if (axes := matrix(frame, event, VOLUME_AXES)[:3, :3]).any():
            return axes
    return np.linalg.inv(matrix(frame, event))[:3, :3]


@remembered
def _factors(frame: Frame, event: int, *names: str) -> np.ndarray | None:
    """The first three numbers of the first of these constants that is declared and positive."""
    for name in names:
        with suppress(MissingInput):
            if ((factors := np.ravel(frame.value(event, name))[:3]) > 0).all():
                return factors
    return None


def offsets(frame: Frame, event: int, lengths: Mapping[str, Sequence[float]]) -> list[Offset]:
    """The offsets with these lengths, by unit. If the draw declares an inset, also each with it."""
    insets = [False] if _factors(frame, event, *VOLUME_INSETS) is None else [False, True]
    return [Offset(n, name, inset) for inset in insets for name in lengths for n in lengths[name]]


def fit_offset(
    predict: Callable[[Offset], np.ndarray], found: np.ndarray, starts: Sequence[Offset]
) -> Offset:
    """The best of `starts`, or if none explains the pixels, the best length between them."""
    steps: dict[Offset, np.ndarray] = {}

    def error(offset: Offset) -> float:
        if offset not in steps:
            steps[offset] = np.fmin(_steps(predict(offset), found), FAR_OFF)
        return steps[offset].mean()

    best = min(starts, key=error)
    if (steps[best] <= TOLERANCE).mean() < EXPLAINED:
        for kind in dict.fromkeys((start.unit, start.inset) for start in starts):
            like = [start for start in starts if (start.unit, start.inset) == kind]
            _search_near(min(like, key=error), [start.length for start in like], error)
    return min(steps, key=error)


def _search_near(start: Offset, lengths: list[float], error: Callable[[Offset], float]) -> None:
    """Let `error` see the best length between a start's two neighbours."""
    from scipy.optimize import minimize_scalar

    shorter = max((length for length in lengths if length < start.length), default=0)
    longer = min((length for length in lengths if length > start.length), default=2 * start.length)
    minimize_scalar(
        lambda length: error(start._replace(length=float(length))),
        bounds=(shorter, longer),
        options={"xatol": 0.002, "maxiter": 12},
    )


def _steps(predicted: np.ndarray, found: np.ndarray) -> np.ndarray:
    """For each pixel, the storage steps by which its worst channel is off."""
    return steps_apart(predicted[..., :3], found[..., :3], "r11g11b10").max(axis=-1)


def agree(predicted: np.ndarray, found: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """For each pixel, whether all three channels are within so many storage steps."""
    return _steps(predicted, found) <= tolerance


def compare(published: ArrayLike, rivals: Mapping[str, ArrayLike]) -> dict[str, Any]:
    """Measure formulas by the pixels that each gets right.

    `better` names a rival that beats the published formula, and `fits` says that the published one
    explains the pixels unbeaten. Each rival's entry says whether it does about as well as a formula
    that explains them: falling a pixel short of `EXPLAINED` is no defeat.
    """
    ours = np.asarray(published, bool)
    theirs = {name: np.asarray(rival, bool) for name, rival in rivals.items()}
    winners = [name for name, rival in theirs.items() if _beats(rival, ours)]
    return {
        "pixels": len(ours),
        "share right": ours.mean() if len(ours) else np.nan,
        "fits": _explains(ours) and not winners,
        "better": max(winners, key=lambda name: theirs[name].sum(), default=None),
        **{
            name: not _beats(ours, rival) if _explains(ours) else _explains(rival)
            for name, rival in theirs.items()
        },
    }


def _explains(right: np.ndarray) -> bool:
    """Whether there are enough pixels, and nearly all are right."""
    return bool(len(right) >= TELLING and right.mean() >= EXPLAINED)


def _beats(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a formula explains the pixels, and wins ten to one where the two disagree."""
    won, lost = (first & ~second).sum(), (second & ~first).sum()
    return bool(_explains(first) and won >= max(TELLING, 10 * lost))


def score_table(
    frames: Frames, rows: Callable[[Frame], Iterable[Any]], rivals: Iterable[str]
) -> pd.DataFrame:
    """Every frame's compared cases as one table, which has its columns even if it is empty."""
    columns = [*Case._fields, "offset", *compare([], dict.fromkeys(rivals, ()))]
    table = frames.table(lambda frame: pd.DataFrame(rows(frame), columns=columns))
    return table.astype(dict.fromkeys(["fits", *rivals], bool))


def finding(scores: pd.DataFrame) -> str:
    """Which rivals beat the published formula, in a sentence."""
    winners = " or ".join(f"“{name}”" for name in scores.better.dropna().unique())
    return f"In {scores.better.count()} of {len(scores)} cases the pixels follow {winners} instead."


def report(claim: Claim, scores: pd.DataFrame) -> None:
    """Give a claim the table of its cases, and the offsets that were fitted for them."""
    if "offset" in scores and scores.offset.notna().any():
        scores = scores.assign(offset=scores.offset.map(str, na_action="ignore"))
        claim.fit("offset along the normal", sorted(set(scores.offset.dropna())))
    claim.table(claim.declared.name, scores.reset_index(drop=True), "How each case is explained")


def draws_with_packages(frames: Frames, game: Game) -> pd.DataFrame:
    """The draws that bind their own box's group, with the `state` of its package."""
    textures = identified_textures(frames, game)
    found = {name: common_candidates(textures, DRAW, name) for name in ("maps", "groups", "states")}
    draws = known_draws(frames, game).merge(pd.DataFrame(found).reset_index(), on=DRAW)
    own = [bool(d.states) and d.map in d.maps and d.number in d.groups for d in draws.itertuples()]
    return draws.loc[own].assign(state=lambda rows: rows.states.map(min))


def package_volumes(game: Game, draws: pd.DataFrame) -> dict[int, list[np.ndarray]]:
    """By event, in order, the stored X, Y, Z and W of each draw's box. A package is read once."""
    volumes = {}
    for (map, state), rows in draws.groupby(["map", "state"]):
        package: Any = game.volumes(map, state, decoded=False)
        for draw in rows.itertuples():
            volumes[draw.event] = [package[f"{draw.number:04}"][letter].values for letter in "XYZW"]
    return dict(sorted(volumes.items()))


def has_whole_sum(frame: Frame, draws: pd.DataFrame) -> bool:
    """Whether these are all of a frame's region draws, and the first was read back."""
    events = frame.ids(REGION)
    return read_back(frame)[0] == events[0] and list(draws.event) == events


def diffuse_sum(frame: Frame) -> tuple[Surface, np.ndarray, np.ndarray]:
    """Some pixels, and their diffuse light before the first region draw and after the last."""
    first, last = frame.first(REGION), _diffuse_targets(frame).event.max()
    seen = surface(frame, first)
    start, end = texels(frame, first, DIFFUSE, "before"), texels(frame, last, DIFFUSE, "after")
    return seen, start[seen.at][:, :3], end[seen.at]


def _diffuse_targets(frame: Frame) -> pd.DataFrame:
    """The region draws' bindings of the diffuse target."""
    targets = frame.bound(REGION, "target")
    return targets[targets.register == DIFFUSE]


def reflections(frame: Frame, event: int, seen: Surface, level: ArrayLike) -> np.ndarray:
    """The screen-space reflections at t44, sampled under each pixel and between levels."""
    size = texels(frame, event, SPECULAR).shape[1::-1]
    where, images = (np.column_stack(seen.at[::-1]) + 0.5) / size, levels(frame, event, "t44")
    clamped = np.reshape(np.minimum(level, len(images) - 1), (-1, 1))
    weights = (np.maximum(1 - abs(clamped - mip), 0) for mip in range(len(images)))
    return np.sum([w * sample(image, where) for w, image in zip(weights, images, strict=True)], 0)


def ambient_diffuse(frame: Frame) -> list[np.ndarray]:
    """At some pixels of the ambient pass: the regions' diffuse sum, t32 and the diffuse output."""
    event = frame.first(AMBIENT)
    bound, at = frame.bound(event, "srv"), surface(frame, event).at
    summed = bound.register[bound.resource.isin(_diffuse_targets(frame).resource)]
    return [texels(frame, event, name)[at] for name in (min(summed, default="t6"), "t32", DIFFUSE)]


def table_view(frame: Frame) -> pd.DataFrame:
    """What the ambient pass binds at t39."""
    return frame.bound(AMBIENT, "srv").query("register == 't39'")


def bound_table(frame: Frame) -> dict[str, Any]:
    """The BRDF table at t39: its `stored` words, row by row, and their `hash`."""
    event = frame.first(AMBIENT)
    return {"hash": frame.fingerprint(event, "t39"), "stored": frame.words(event, "t39")}


def plot_draw(frame: Frame, case: Case, formulas: Mapping[str, np.ndarray]) -> Figure:
    """The pixels that a draw changed, beside each formula's colours for them."""
    rows, columns = changed_surface(frame, case.event).at
    after = inputs(frame, case).after
    white, area = 1.5 * np.quantile(after, 0.98) or 1, min(70, 16000 / len(after))
    figure, panels = canvas(1, 1 + len(formulas), size=(7.5, 2.3), sharex=True, sharey=True)
    for axes, (title, colours) in zip(
        panels, {case.variant: after, **formulas}.items(), strict=True
    ):
        shown = np.nan_to_num(colours / white).clip(0, 1) ** (1 / 2.2)
        axes.scatter(columns, rows, c=shown, marker="s", s=area, linewidths=0)
        share = "read back" if colours is after else f"{agree(colours, after).mean():.0%} right"
        axes.set(title=f"{title}: {share}", xticks=[], yticks=[], frame_on=False)
    panels[0].invert_yaxis()
    return figure


def plot_table(words: np.ndarray) -> Figure:
    """The two channels of a 256 x 256 BRDF table."""
    table = np.frombuffer(words.tobytes(), "<u2").reshape(256, 256, 2) / 65535
    figure, panels = canvas(1, 2, size=(6.5, 2.7), sharey=True)
    for channel, axes in enumerate(panels):
        figure.colorbar(axes.imshow(table[..., channel], origin="lower", extent=(0, 1, 0, 1)))
        axes.set(title="AB"[channel], xlabel="|n · v|")
    panels[0].set(ylabel="gloss")
    return figure


def _slot_of(frame: Frame, event: int, formats: str, what: str) -> str:
    """The first input of such a format and of the targets' size."""
    bound, target = frame.bound(event, "srv"), frame.bound(event, "target")
    fits = bound.format.str.match(formats, na=False) & bound.width.isin(target.width)
    if not fits.any():
        raise MissingInput(
            f"frame {frame.name} binds no texture of {what} at event {event}", "frames"
        )
    return bound[fits].sort_values("slot").register.iloc[0]


def _camera(frame: Frame, event: int) -> tuple[np.ndarray, np.ndarray]:
    """The inverse projection and the inverse view, turned to multiply columns."""
    names = pd.Series(frame.layout(event).name.unique())
    found = [names[names.str.contains(f"Inv{word}(?:Matrix)?$")] for word in ("Proj", "View")]
    if any(matches.empty for matches in found):
        what = f"inverse projection and view at event {event}"
        raise MissingInput(f"frame {frame.name} declares no {what}", "frames")
    from_clip, from_view = (
        np.asarray(frame.value(event, matches.iloc[0]), float) for matches in found
    )
    # A point's distance is 1 over its w.
    if abs(abs(from_clip[2, 3]) - 1) > abs(abs(from_clip[3, 2]) - 1):
        return from_clip.T, from_view.T
    return from_clip, from_view


# Finding the ambient BRDF table in an executable of any build, without knowing its contents.
PITCH, SIZE = 1024, 0x40000
ALIGNMENT = 16
SMOOTH_STEP, SMOOTH_SHARE = 4096, 0.9
MOST_TRIED = 40_000
_CHUNK = 1 << 22


def table_like(data: bytes) -> np.ndarray:
    """The offsets at which bytes look like a 256 x 256 table of 16-bit pairs, the likeliest first.

    In such a table each row is close to the next and not all zeros, unlike code and text.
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
    """The SHA-256 of a table that starts at an offset."""
    return hashlib.sha256(memoryview(data)[offset : offset + SIZE]).hexdigest()


# The programs themselves, run on seeded inputs.

NORMALS, GLOSS = seeded("normals"), seeded("gloss")
PRE_EXPOSURE = "b8[62].z"
FILLS = 1, 0.5, 0.1, 0, 10, -1  # for unnamed constants, where 1 may not be neutral


def affine(linear: ArrayLike, translation: ArrayLike = 0) -> np.ndarray:
    """A 4 x 4 matrix that multiplies columns. One number for `linear` is a scale."""
    made = np.eye(4)
    made[:3, :3] = linear if np.ndim(linear) else np.eye(3) * np.asarray(linear)
    made[:3, 3] = translation
    return made


def only_texture(part: Part, what: str, besides: Iterable[str] = ()) -> str:
    """The one colour texture behind a part, for a texture whose slot the page does not give."""
    found = [register for register in colour_textures(part) if register not in besides]
    if len(found) != 1:
        raise Undecidable(f"expected one texture that could be {what}, found {found}")
    return found[0]


def sampler_names(program: Program, *registers: str) -> str:
    """The names of the samplers through which some textures are read."""
    return " ".join(sorted(set(program.access(*registers).accesses.sampler_name.dropna())))


def direction_as_colour(request: Request) -> np.ndarray:
    """A cube whose colour is 2 plus the direction in which it is sampled."""
    return 2 + unit(request.coordinates)


def level_as_colour(request: Request) -> np.ndarray:
    """A cube whose colour is 1 plus the level that is asked for."""
    level = np.full(len(request.invocations), np.nan) if request.level is None else request.level
    return np.column_stack([1 + level] * 3)


class Region:
    """One of the region programs, such as "DiffSpc", on the bench."""

    def __init__(self, game: Game, variant: str) -> None:
        self.name = f"GXEnvMapRegion[Box][{variant}]"
        self.program = game.program(self.name, RENDERER)
        self.output = "SV_Target0" if "Spc" in variant else "SV_Target1"
        self.is_corrected, read = "Pcc" in variant, self.program.accesses
        self.volumes = sorted(set(read.register[read.kind == "3d"]), key=lambda t: int(t[1:]))
        if "Diff" in variant and len(self.volumes) != 4:
            raise Undecidable(f"expected {variant} to read four volumes, found {self.volumes}")
        colour = self.program.output(f"{self.output}.rgb")
        self.normal = only_texture(colour, "the normals", besides=["t3"])
        self.is_transposed = False
        if not self._moves_with_the_box():
            self.is_transposed = True  # the page's M x P does not say how M is stored
            if not self._moves_with_the_box():
                raise Undecidable(f"the alpha of {variant} does not follow g_envMapInvWorld")

    def run(self, constants: Mapping[str, Any], **textures: Any) -> Trial:
        """Unless `constants` say otherwise, every pixel is deep inside both boxes."""
        inside = constants.get("g_envMapInvWorld", affine(0.001))
        boxes = {"g_envMapInvWorld": inside, VOLUME_AXES: inside}
        boxes |= {"g_envMapMatPccObb": affine(1000), "g_envMapMatInvPccObb": affine(0.001)}
        given = {name: value for name, value in boxes.items() if self.program.declares(name)}
        stored = {
            name: np.transpose(value) if self.is_transposed else value
            for name, value in (given | dict(constants)).items()
        }
        return Bench(self.program).run(stored, {self.normal: NORMALS, "t3": GLOSS} | textures)

    def points(self, curve: str = "smoothstep") -> np.ndarray:
        """Each pixel's position, from its alpha in three boxes that each have one near face."""
        axes = [affine(np.outer([0.1, 0, 0], axis), [0.5, 0, 0]) for axis in np.eye(3)]
        alpha = np.column_stack([self._alpha(box) for box in axes])
        if not ((alpha > 0) & (alpha < 1)).all():
            raise Undecidable(f"{self.program.name} puts our pixels too far away to locate them")
        edge = alpha if curve == "linear" else 0.5 - np.sin(np.arcsin(1 - 2 * alpha) / 3)
        return (0.5 - edge) / 0.1

    def _alpha(self, inverse_world: np.ndarray) -> np.ndarray:
        return self.run({"g_envMapInvWorld": inverse_world})[self.output][:, -1].astype(float)

    def _moves_with_the_box(self) -> bool:
        centre, halfway = (self._alpha(affine(0, shift)) for shift in (0, 0.5))
        return bool((halfway < centre).all())


class Ambient:
    """The ambient pass on the bench, with all pixels at one place, and seeded textures."""

    name = AMBIENT.strip("*")
    shadow, root, total = seeded("t32"), seeded("t5", high=0.7), seeded("t7")
    diffuse_sum = seeded("diffuse sum")
    table = seeded("t39", 2)[:16].reshape(4, 4, 2)

    def __init__(self, game: Game, fill: float = 1) -> None:
        self.program = program = game.program(self.name, RENDERER)
        self.bench = Bench(program, fill, one_place=True)
        shiny, dimmed = (
            {lane.partition(".")[0] for lane in program.access(register).uses().outputs}
            for register in ("t39", "t32")
        )
        if len(shiny) != 1 or len(dimmed - shiny) != 1:
            raise Undecidable(f"t39 reaches {sorted(shiny)} and t32 reaches {sorted(dimmed)}")
        (self.specular,), (self.diffuse,) = shiny, dimmed - shiny
        lookup = program.access("t39").operand("coordinate")
        self.normal = only_texture(lookup, "the normals", besides=["t3"])
        self.sum = only_texture(program.output(self.diffuse), "the diffuse sum", besides=["t32"])

    def run(self, constants: Mapping[str, Any] | None = None, **textures: Any) -> Trial:
        """Unless `t44` is given, nothing is reflected."""
        given = {self.normal: NORMALS, "t3": GLOSS, self.sum: self.diffuse_sum, "t5": self.root}
        given |= {"t7": self.total, "t32": self.shadow, "t44": np.zeros((PIXELS, 4))}
        return self.bench.run(constants, given | {"t39": Texture(self.table)} | textures)

    def facing(self) -> np.ndarray:
        """n.v, with v measured from where the normals nearest to it read the table."""
        normals, u = regions.gbuffer_normal(NORMALS), self.run().coordinates("t39")[:, 0]
        if not np.isfinite(u).all():
            raise Undecidable("on our inputs the ambient pass has no direction to the eye")
        near = normals @ normals[u.argmax()] > 0.7
        return normals @ unit(np.linalg.lstsq(normals[near], u[near], rcond=None)[0])

    def depth_fade(self) -> float:
        """The most that k can be here: the light of a perfect mirror that reflects white."""
        ones, table = np.ones((PIXELS, 4)), Texture([[[0.0, 1.0]]])
        trial = self.run({"b0[20].z": 0}, t5=ones, t7=0 * ones, t32=ones, t39=table, t44=ones)
        return float(trial[self.specular][0, 0])


def reflecting_ambient(game: Game) -> Ambient:
    """The ambient pass with its unnamed constants such that the depth fade lets reflections in."""
    for fill in FILLS:
        if 0.2 < (ambient := Ambient(game, fill)).depth_fade() <= 1:
            return ambient
    raise Undecidable("no value that we tried for the unnamed constants lets t44 into the light")


def terms(game: Game, name: str) -> list[tuple[str, ...]]:
    """The textures, and the products of two, that a program adds to its first output unscaled."""
    program = game.program(name, RENDERER)
    for fill in FILLS:
        if found := _terms(Bench(program, fill)):
            names = dict(zip(program.accesses.register, program.accesses.name, strict=True))
            return [tuple(names[register] for register in term) for term in found]
    return []


def _terms(bench: Bench) -> list[tuple[str, ...]]:
    """The textures that a program adds, alone or as products of two."""
    registers = colour_textures(bench.program.output("SV_Target0.rgb"))
    colours = {register: seeded(register, 3) for register in registers}

    def light(*lit: str) -> np.ndarray:
        textures = {register: colours[register] * (register in lit) for register in registers}
        return bench.run({}, textures, outputs=["SV_Target0"])["SV_Target0"][:, :3]

    dark = light()
    alone = {register: light(register) - dark for register in registers}
    shares: dict[tuple[str, ...], float] = {(a,): share_equal(alone[a], colours[a]) for a in alone}
    for a, b in combinations(registers, 2):
        together = light(a, b) - dark - alone[a] - alone[b]
        shares[a, b] = share_equal(together, colours[a] * colours[b])
    return [term for term, share in shares.items() if share >= NEARLY_ALL]
