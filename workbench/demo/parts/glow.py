"""A small frame of the glow's passes, worked out texel by texel."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.demo.parts import frame_passes
from workbench.demo.world import World
from workbench.demo.writers.frame import Event, FrameSketch, Resource

Image = list[list[Any]]  # rows of (red, green, blue)

SIZES = [(72, 44), (36, 22), (18, 11), (9, 6), (5, 3), (3, 2)]
SPARKS = [(20, 14, 5, (9, 4, 1)), (52, 28, 8, (0.6, 1.7, 5)), (40, 8, 2, (20, 20, 14))]  # x, y, radius, colour
OFFSETS = [(0.0, 0.0), (-1, 0), (1, 0), (0, 0.45), (0, -0.45)]
OFFSETS += [(x, y) for x in (-0.5, 0.5) for y in (0.72, 0.24, -0.24, -0.7)]
CLIMB_SCALE, LAST_SCALE, EXPOSURE = 1.25, 0.75, 12.5


def plant(world: World) -> None:
    def breaks(name: str) -> bool:
        return world.breaks(f"glow.{name}")

    frame = world.frames["elden-ring-glow"] = FrameSketch("elden-ring", label="glow")
    levels = [frame.texture(f"glow {number}", "R11G11B10_FLOAT", *size) for number, size in enumerate(SIZES)]
    targets = [frame.texture("scene", "R11G11B10_FLOAT", *SIZES[0]), levels[0]]
    frame.draw(13, "GXFfxSprite", count=6, targets=targets[:: -1 if breaks("source-target") else 1])
    images = [_image(SIZES[0], _sparks)]
    images[0][15][21] = (math.nan, 1, 1)
    _climb(frame, levels, _descend(frame, levels, images, breaks), breaks)

    glare = frame.texture("glare", "R11G11B10_FLOAT", *SIZES[1])
    bloom = frame.texture("bloom", "R11G11B10_FLOAT", *SIZES[3])
    for source, factor in ((bloom, 0.0625), (levels[1], 1.0 if breaks("composite-scale") else EXPOSURE)):
        draw = frame.draw(18, "ToneMap_BloomCompositeSinglePS", targets=[glare], reads={"t0": source})
        constants = {"g_ToneMapSceneLumScale": (48, [EXPOSURE] * 4), "g_vBloomFinalColor": (144, [factor] * 4)}
        draw.constants("b1", "cbToneMap", constants)
    tone_map = frame.draw(19, "ToneMap_TabledToneMapLUTPS", reads={"t0": targets[0], "t1": glare})
    tone_map.constants("b1", "cbToneMap", {"g_GlareLuminance": (112, [1.0, 0.0, 0.0, 0.0])})

    for whole in world.planted(frame_passes.plant).values():
        if breaks("after-metering"):
            whole.find("ToneMap_BrightPass*")[0].bind("t0", whole.resources["glow/2"])
        if breaks("levels"):
            whole.find("Sample13Weight")[1].bind("t0", whole.resources["glow/16"])


def _descend(frame: FrameSketch, levels: list[Resource], images: list[Image], breaks: Any) -> list[Image]:
    def first(u: float, v: float) -> Any:
        shift = 0.5 if breaks("first-step") else 0
        colour = _sample(images[0], u + shift / SIZES[0][0], v + shift / SIZES[0][1])
        return [float(breaks("first-step-nan"))] * 3 if any(map(math.isnan, colour)) else colour

    images.append(_image(SIZES[1], first))
    _draw(frame, "EmissiveToGlowPS", levels[0], levels[1], images[0], images[1])
    bells = [math.exp(-(x * x + y * y) / (1 if breaks("drawn-tap-weights") else 2)) for x, y in OFFSETS]
    total = sum(bells) * (1.1 if breaks("taps") else 1)
    taps = [(x, y, bell / total, 0) for (x, y), bell in zip(OFFSETS, bells, strict=True)]
    for number in range(2, len(SIZES)):
        width, height = SIZES[number - breaks("halvings")]
        images.append(_blurred(images[-1], SIZES[number], [(x / width, y / height, w) for x, y, w, _ in taps]))
        draw = _draw(frame, "Sample13Weight", levels[number - 1], levels[number], *images[-2:])
        draw.constants("b0", "cbFilterParam", {"g_vScreenSpaceTexCoordScale": (16, (1 / width, 1 / height))})
        draw.constants("b1", "cbSampleOffset", {"g_avSampleOffsets": (0, [*taps, *[(0, 0, 0, 0)] * 3])})
    return images


def _climb(frame: FrameSketch, levels: list[Resource], images: list[Image], breaks: Any) -> None:
    for number in range(len(SIZES) - 2, 0, -1):
        adds, scale = number > 1 or breaks("climb"), CLIMB_SCALE if number > 1 else LAST_SCALE
        # One pass draws brighter than its constant says: by a lot, or by more than half floats gain.
        excess = {2: 0.5 * breaks("reproduction"), 1: 0.15 * breaks("half-float-bias")}
        applied = scale * (1 + excess.get(number, 0))
        before, below = images[number], images[number + 1]
        images[number] = _blurred(below, SIZES[number], [(0, 0, applied)], before if adds else None)
        blend = ("One", "One") if adds else ()
        draw = _draw(frame, "GlowCompositeSinglePS", levels[number + 1], levels[number], below, images[number], blend)
        draw.readback("o0", before=np.array(before, np.float32))
        draw.constants("b2", "cbGlowParam", {"g_GlowScaleOffset": (0, (scale, 1, 0, 0))})


def _draw(
    frame: FrameSketch, program: str, source: Resource, target: Resource, read: Any, wrote: Any, blend: Any = ()
) -> Event:
    draw = frame.draw(15, program, targets=[target], reads={"t0": source}, blend=blend)
    return draw.readback("t0", before=np.float32(read)).readback("o0", after=np.float32(wrote))


def _sparks(u: float, v: float) -> list[float]:
    colour = [0.0, 0.0, 0.0]
    for x, y, radius, tint in SPARKS:
        if (strength := 1 - math.hypot(u * SIZES[0][0] - x, v * SIZES[0][1] - y) / radius) > 0:
            colour = [held + strength * channel for held, channel in zip(colour, tint, strict=True)]
    return colour


def _blurred(source: Image, size: tuple[int, int], taps: list[Any], under: Image | None = None) -> Image:
    def texel(u: float, v: float) -> tuple[float, float, float]:
        red, green, blue = under[int(v * size[1])][int(u * size[0])] if under else (0, 0, 0)
        for du, dv, weight in taps:
            r, g, b = _sample(source, u + du, v + dv)
            red, green, blue = red + r * weight, green + g * weight, blue + b * weight
        return red, green, blue

    return _image(size, texel)


def _image(size: tuple[int, int], shade: Callable[[float, float], Any]) -> Image:
    width, height = size
    rows = [[shade((x + 0.5) / width, (y + 0.5) / height) for x in range(width)] for y in range(height)]
    return [[(_cut(r, 7), _cut(g, 7), _cut(b, 6)) for r, g, b in row] for row in rows]


def _cut(value: float, bits: int) -> float:
    """Keep the leading bits. The nudge stands for the rounding to f32 that comes first."""
    if not value > 0:
        return value
    exponent = max(math.frexp(value)[1], -13) - bits
    return math.ldexp(math.floor(math.ldexp(value, -exponent) + 1e-9), exponent)


def _sample(image: Image, u: float, v: float) -> list[float]:
    width, height = len(image[0]), len(image)
    x, y = min(max(u * width - 0.5, 0), width - 1), min(max(v * height - 0.5, 0), height - 1)
    left, top = min(int(x), width - 2), min(int(y), height - 2)
    s, t = x - left, y - top
    corners = zip(*image[top][left : left + 2], *image[top + 1][left : left + 2], strict=True)
    return [(a + (b - a) * s) * (1 - t) + (c + (d - c) * s) * t for a, b, c, d in corners]
