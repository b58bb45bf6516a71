"""The glow chain: a half-size copy of the effects' second target, halved with 13 taps, then summed back up.

Source: the glow table of "The rendered frame" (Elden Ring; Sekiro has one halving fewer). Images are
(height, width, 3), and sizes are (width, height). Taps are rows of (x offset, y offset, weight). Taps and scales come
from a frame. The page does not give the order of the additions: taps are summed in the order given, in f32.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.sampling import resample, texel_centres
from workbench.models.stores import Rounding, Storage, steps_apart, store

Size = tuple[int, int]


@dataclass(frozen=True)
class Rules:
    """How the passes work. The defaults are the published ones; change one field to get a rival."""

    storage: Storage = "r11g11b10"
    rounding: Rounding = "toward-zero"
    point_sampled: bool = False  # the first step takes one texel of the four
    floor_sizes: bool = False
    offsets_in: Literal["written", "read"] = "written"  # the level whose texels measure a tap's offset
    additive_last: bool = False
    fraction_bits: int | None = None  # not published: 8 imitates hardware's filter, see `sampling`


PUBLISHED = Rules()


@dataclass(frozen=True)
class Chain:
    """What every pass wrote, in the order of the passes."""

    half: NDArray
    halvings: list[NDArray]
    climbs: list[NDArray]
    result: NDArray


@dataclass(frozen=True)
class Agreement:
    """How near an emulated image is to a recorded one, over the channel values that are not 0 in both.

    With no such value, `lit` is 0 and the rest is NaN: two black images show nothing.
    """

    lit: int
    exact: float  # the share that is equal
    median_steps: float
    worst_steps: float
    relative_p95: float  # the difference over the larger of the two values
    total: float  # the emulated sum over the recorded sum


def half_size(size: Size, rules: Rules = PUBLISHED) -> Size:
    """The size of the next smaller level.

    Parameters
    ----------
    size
        Width and height, in texels.
    rules
        How the passes work; by default as published.

    Examples
    --------
    >>> half_size((80, 45))
    (40, 23)
    """
    width, height = (max(1, side // 2 if rules.floor_sizes else (side + 1) // 2) for side in size)
    return width, height


def first_step(target: ArrayLike, rules: Rules = PUBLISHED) -> NDArray:
    """`EmissiveToGlowPS`: one tap for each 2 x 2 block, times alpha if there is one; 0 if a channel comes out NaN.

    Parameters
    ----------
    target
        The effects' second target, with three or four channels.
    rules
        How the passes work; by default as published.

    Examples
    --------
    >>> first_step(np.arange(12).reshape(2, 2, 3)).tolist()
    [[[4.5, 5.5, 6.5]]]
    """
    texels = np.asarray(target, np.float32)
    width, height = size = half_size(_size(texels), rules)
    if rules.point_sampled:
        rows, columns = texel_centres(height) * texels.shape[0], texel_centres(width) * texels.shape[1]
        taken = texels[np.ix_(rows.astype(int), columns.astype(int))]
    else:
        taken = _resized(texels, size, rules)
    colour = taken[..., :3] * taken[..., 3:] if taken.shape[-1] == 4 else taken
    colour[np.nonzero(np.isnan(colour))[:2]] = 0
    return _stored(colour, rules)


def halve(level: ArrayLike, taps: ArrayLike, rules: Rules = PUBLISHED) -> NDArray:
    """`Sample13Weight`: the next smaller level.

    Parameters
    ----------
    level
        The level that is read.
    taps
        Rows of (x offset, y offset, weight), with offsets in texels.
    rules
        How the passes work; by default as published.
    """
    texels = np.asarray(level, np.float32)
    width, height = half_size(_size(texels), rules)
    across, down = {"written": (width, height), "read": _size(texels)}[rules.offsets_in]
    # With channels first, numpy's inner loops run along rows and not over three values.
    planes = np.ascontiguousarray(texels.transpose(2, 0, 1))
    columns: dict[float, NDArray] = {}
    total = np.zeros((len(planes), height, width), np.float32)
    for x, y, weight in np.asarray(taps, np.float32):
        if x not in columns:
            columns[x] = resample(
                planes, texel_centres(width) + float(x) / across, 2, fraction_bits=rules.fraction_bits
            )
        rows = texel_centres(height) + float(y) / down
        total += resample(columns[x], rows, 1, fraction_bits=rules.fraction_bits) * weight
    return _stored(total.transpose(1, 2, 0), rules)


def climb(level: ArrayLike, below: ArrayLike, scale: float, rules: Rules = PUBLISHED) -> NDArray:
    """`GlowCompositeSinglePS`, blended one + one: `level` plus the smaller level `below`, enlarged, times `scale`.

    Parameters
    ----------
    level
        What the level held before.
    below
        The next smaller level.
    scale
        The draw's `g_GlowScaleOffset.x`.
    rules
        How the passes work; by default as published.
    """
    texels = np.asarray(level, np.float32)
    return _stored(texels + _resized(np.asarray(below, np.float32), _size(texels), rules) * np.float32(scale), rules)


def last_step(half: ArrayLike, below: ArrayLike, scale: float, rules: Rules = PUBLISHED) -> NDArray:
    """The same program without blending: it replaces `half`, which gives only its size.

    Parameters
    ----------
    half
        The half-size level.
    below
        The next smaller level.
    scale
        The draw's `g_GlowScaleOffset.x`.
    rules
        How the passes work; by default as published.
    """
    return climb(half if rules.additive_last else np.zeros_like(half), below, scale, rules)


def chain(
    target: ArrayLike,
    taps: ArrayLike,
    *,
    halvings: int,
    climb_scale: float,
    last_scale: float,
    rules: Rules = PUBLISHED,
) -> Chain:
    """Every pass, from the effects' second target to the half-size glow.

    Parameters
    ----------
    target
        The effects' second target, with three or four channels.
    taps
        Rows of (x offset, y offset, weight), with offsets in texels.
    halvings
        The number of levels below the half-size one.
    climb_scale
        The scale of each additive pass.
    last_scale
        The scale of the last pass.
    rules
        How the passes work; by default as published.
    """
    down = [first_step(target, rules)]
    for _ in range(halvings):
        down.append(halve(down[-1], taps, rules))
    up = [down[-1]]
    for level in reversed(down[1:-1]):
        up.append(climb(level, up[-1], climb_scale, rules))
    return Chain(down[0], down[1:], up[1:], last_step(down[0], up[-1], last_scale, rules))


def gaussian_weights(taps: ArrayLike) -> NDArray:
    """`exp(-r^2 / 2)` of each tap's offset, scaled to sum to 1.

    Parameters
    ----------
    taps
        Rows of (x offset, y offset, weight), with offsets in texels.

    Examples
    --------
    >>> gaussian_weights([(0, 0), (1, 0)]).round(3).tolist()
    [0.622, 0.378]
    """
    weights = np.exp(-np.square(np.asarray(taps, float)[:, :2]).sum(axis=1) / 2)
    return weights / weights.sum()


def symmetrised(taps: ArrayLike) -> NDArray:
    """The rival table, in which each tap is averaged with the tap nearest to its mirror image in y.

    Parameters
    ----------
    taps
        Rows of (x offset, y offset, weight), with offsets in texels.
    """
    table = np.asarray(taps, float)
    mirrored = table * [1, -1, 1]
    nearest = np.linalg.norm(table[:, None, :2] - mirrored[:, :2], axis=-1).argmin(axis=1)
    return (table + mirrored[nearest]) / 2


def level_shares(halvings: int, climb_scale: float, last_scale: float = 1.0) -> NDArray:
    """What each halving, largest image first, adds to the glow of a flat target of 1.

    Parameters
    ----------
    halvings
        The number of levels below the half-size one.
    climb_scale
        The scale of each additive pass.
    last_scale
        The scale of the last pass.

    Examples
    --------
    >>> level_shares(3, 1.5, 2).tolist()
    [2.0, 3.0, 4.5]
    """
    return last_scale * climb_scale ** np.arange(halvings)


def normaliser(halvings: int, climb_scale: float, gain: float) -> np.float32:
    """The last scale that makes a flat target come out `gain` times as bright: an f64 quotient, rounded to f32.

    Parameters
    ----------
    halvings
        The number of levels below the half-size one.
    climb_scale
        The scale of each additive pass.
    gain
        How many times as bright an even target comes out.

    Examples
    --------
    >>> print(normaliser(7, 1.2, 5))
    0.38711962
    """
    return np.float32(gain / level_shares(halvings, climb_scale).sum())


def agreement(emulated: ArrayLike, recorded: ArrayLike, storage: Storage = "r11g11b10") -> Agreement:
    """Compare two images of one size. Black is left out, or it would decide the median of a mostly dark frame.

    Parameters
    ----------
    emulated
        The image that the model gives.
    recorded
        The image that the GPU wrote.
    storage
        The format whose steps measure the distance.
    """
    ours, theirs = np.asarray(emulated, float), np.asarray(recorded, float)
    lit = (ours != 0) | (theirs != 0)
    if not lit.any():
        return Agreement(0, *[np.nan] * 5)
    steps = steps_apart(ours, theirs, storage)[lit]
    ours, theirs = ours[lit], theirs[lit]
    relative = np.abs(ours - theirs) / np.maximum(np.abs(ours), np.abs(theirs))
    with np.errstate(divide="ignore"):
        total = ours.sum() / theirs.sum()
    figures = np.mean(steps == 0), np.median(steps), steps.max(), np.percentile(relative, 95), total
    return Agreement(len(steps), *map(float, figures))


def _size(image: NDArray) -> Size:
    return image.shape[1], image.shape[0]


def _resized(image: NDArray, size: Size, rules: Rules) -> NDArray:
    planes = image.transpose(2, 0, 1)
    for axis, side in zip((2, 1), size, strict=True):
        planes = resample(planes, texel_centres(side), axis, fraction_bits=rules.fraction_bits)
    return planes.transpose(1, 2, 0)


def _stored(colour: NDArray, rules: Rules) -> NDArray:
    return store(colour, rules.storage, rounding=rules.rounding)
