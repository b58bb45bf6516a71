"""Stormveil: its boxes, its packages, and frames that draw its regions at several hours."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.demo.world import World
from workbench.demo.writers.frame import FrameSketch, Resource
from workbench.demo.writers.textures import PackageDocument, TextureDocument

GAME, MAP = "elden-ring", "m10_00_00_00"
STATES = range(7)
TIERS = {"high": ((8, 4, 4), 32), "middle": ((4, 4, 2), 16), "low": ((4, 4, 1), 16)}  # a volume's grid, a cube's side
CUBE_MIPS = 5
SHARED_CUBE, SHARING_STATES = 800, (0, 3, 4, 5, 6)
PREBLENDED = (3, 800)  # the boxes drawn with [LerpDiff]
TRANSLATION = (40, -8, 24)
REGION_BLOCK = "cbEnvMapRegion"
# Each clock hour at which a blend starts, and the state that it starts from. Only the first is published.
SCHEDULE = {6.5: 5, 10.5: 6, 14.5: 0, 18.5: 1, 21.5: 2, 27.5: 3, 29.0: 4, 30.5: 5}


class Box(NamedTuple):
    position: tuple[float, float, float]
    size: tuple[float, float, float]  # width, depth, height
    rotation: tuple[float, float, float] = (0, 0, 0)
    group_word: int = -1


class Shot(NamedTuple):
    time: tuple[int, int]  # hours and minutes
    tier: str = "high"
    has_clock: bool = True
    late_draw: bool = False  # the first draw still has the ratio of a second earlier

    @property
    def hour(self) -> float:
        return self.time[0] + self.time[1] / 60


class Stormveil(NamedTuple):
    """What other parts can build on."""

    packages: dict[tuple[int, str], PackageDocument]  # by state and tier
    frames: list[FrameSketch]


BOXES = {
    0: Box((0, -200, 0), (3000, 3000, 900), (0, -25, 0)),
    2: Box((-60, 0, 40), (70, 44, 30), (0, 30, 0)),
    3: Box((10, 0, 55), (50, 36, 24), (0, 30, 0)),
    120: Box((65, 12, 20), (30, 48, 18), (0, -15, 0)),
    147: Box((-20, 20, -10), (34, 12, 14), (0, -110, 20)),
    200: Box((40, 8, -40), (28, 20, 12), (15, 50, -25)),
    253: Box((-70, 30, -35), (40, 12, 12), (35, 140, 0)),
    800: Box((-15, 4, -65), (26, 18, 22), (0, 70, 0)),
    901: Box((120, -20, 70), (60, 40, 30), (0, 95, 0)),
    902: Box((115, -14, 0), (44, 36, 20), (0, 65, 0), group_word=901),
}
SHOTS = (
    Shot((7, 15)),
    Shot((7, 57), has_clock=False),
    Shot((8, 8), late_draw=True),
    Shot((9, 45)),
    Shot((11, 30)),
    Shot((13, 30)),
    Shot((20, 0), "middle"),
)


def plant(world: World) -> Stormveil:
    _plant_boxes(world)
    packages = {(state, tier): _package(world, state, tier) for state in STATES for tier in TIERS}
    frames = {"stormveil-regions-{:02}{:02}".format(*shot.time): _frame(world, shot, packages) for shot in SHOTS}
    world.frames |= frames
    return Stormveil(packages, list(frames.values()))


def _plant_boxes(world: World) -> None:
    layout = world.layout(GAME, MAP)
    for number, box in BOXES.items():
        word = -2 if number == 902 and world.breaks("probe-groups.layout-groups") else box.group_word
        patch = {0x10: struct.pack("<i", number)} if world.breaks("probe-groups.default-from-name") else {}
        word_34 = _bound_group(world, number) if world.breaks("probe-groups.not-word-34") else number % 2 * 11
        layout.add_box(number, *box[:3], group_word=word, word_34=word_34, patch={"type_data": patch})
    if world.breaks("probe-groups.layout-coverage"):
        layout.add_box(555, group_word=-1)
    if world.breaks("probe-groups.stored-groups-baked"):
        layout.add_box(903, group_word=555)


def _bound_group(world: World, number: int) -> int:
    if number == 120 and world.breaks("probe-groups.override-word"):
        return 147
    ignores_word = world.breaks("probe-groups.not-name-alone")
    return number if BOXES[number].group_word == -1 or ignores_word else BOXES[number].group_word


def _package(world: World, state: int, tier: str) -> PackageDocument:
    package = world.files[GAME, PackageDocument(GAME, MAP, state, tier).path] = PackageDocument(GAME, MAP, state, tier)
    grid, side = TIERS[tier]
    for group in {_bound_group(world, number) for number in BOXES}:
        package.add_group(group, size=grid, cube_size=side, mips=CUBE_MIPS)
    if state in SHARING_STATES:
        package.add_cube(SHARED_CUBE, size=side, mips=CUBE_MIPS, seed=f"shared {tier}")
    return package


def _frame(world: World, shot: Shot, packages: dict[tuple[int, str], PackageDocument]) -> FrameSketch:
    notes = {"global illumination": shot.tier}
    frame = FrameSketch(GAME, map=MAP, hour=shot.hour, label="region draws", notes=notes, filtered=True)
    targets = [frame.texture(name, "R11G11B10_FLOAT", 64, 36) for name in ("specular light", "diffuse light")]
    working = frame.texture("working cube", "R11G11B10_FLOAT", 128, 128, layers=6, mips=8)
    pair, ratio = _blend(world, shot.hour)
    if shot.late_draw and world.breaks("exposure-ratio.pair-held"):
        pair = (6, 0)
    late = _blend(world, shot.hour - (600 if world.breaks("exposure-ratio.mid-frame-update") else 1) / 3600)[1]
    elsewhere = [PackageDocument(GAME, "m10_99_00_00", state) for state in pair]  # a region of no known map
    for package in elsewhere:
        package.add_group(1, cube_size=16, mips=CUBE_MIPS)

    for number, box in [*BOXES.items(), (None, Box((900, -100, 0), (700, 800, 300)))]:
        states = (1, 2) if number == 120 and world.breaks("exposure-ratio.state-pair") else pair
        if number == 120 and shot.late_draw and world.breaks("exposure-ratio.pair-stable"):
            states = (6, 5)
        sources = elsewhere if number is None else [packages[state, shot.tier] for state in states]
        group = 1 if number is None else _bound_group(world, number)
        cubes = [upload(frame, p.textures[f"{p.map}_GILM{group:04}_{p.state:02}"]) for p in sources]
        volumes = [
            upload(frame, p.textures[f"{p.map}_GIIV{group:04}_{p.state:02}_{c}"]) for p in sources for c in "XYZW"
        ]
        if number in PREBLENDED:
            blend = frame.dispatch(7, "GXEnvMapRegion_CopyCubeToCubeLerp", reads={"t0": cubes[0], "t1": cubes[1]})
            rate = 1 - ratio if world.breaks("exposure-ratio.one-ratio") else ratio
            blend.constants("b0", "cbCopyCube", {"lerpRate": (0, rate)})
            for mip in range(8):
                blend.bind(f"u{mip}", working, mip=mip)
            cubes = [working]
        if number == 2:
            stencil = frame.draw(7, "GXEnvMapRegion[Stencil]", count=36, stencil_test=True)
            stencil.constants("b3", REGION_BLOCK, {"g_envMapWorld": (0, _matrix(world, box))})

        program = f"GXEnvMapRegion[Box][DiffSpc][{'LerpDiff' if number in PREBLENDED else 'Lerp'}]"
        draw = frame.draw(7, program, count=36, targets=targets, blend=("SrcAlpha", "InvSrcAlpha"), cull="Front")
        for slot, (cube, name) in enumerate(zip(cubes, ("g_IBLTexture", "g_IBLTexture2"), strict=False), 25):
            draw.bind(f"t{slot}", cube, name)
        for slot, volume in enumerate(volumes, 27):
            draw.bind(f"t{slot}", volume)
        width, depth, height = box.size
        constants = {
            "g_envMapWorld": (0, _matrix(world, box)),
            "g_envMapDrawAreaExtents": (128, [width / 2, height / 2, depth / 2]),
            "g_envMapInterpRatio": (492, late if shot.late_draw and number == 0 else ratio),
            "g_envMapMipmapLevelNum0": (496, CUBE_MIPS - 1.0),
            "g_envMapMipmapLevelNum1": (500, CUBE_MIPS - 1.0),
        }
        draw.constants("b3", REGION_BLOCK, constants)
        if shot.has_clock:
            draw.constants("b9", "cbPerFrame", {"FC_TimeOfDay": (436, shot.hour)}, size=448)
    return frame


def _blend(world: World, hour: float) -> tuple[tuple[int, int], float]:
    start = max(start for start in SCHEDULE if start <= hour)
    end = min(end for end in SCHEDULE if end > hour)
    span = 3.5 if start == 6.5 and world.breaks("exposure-ratio.formula") else end - start
    if 9 < hour < 10.5 and world.breaks("exposure-ratio.morning-ramp"):
        span = 4.5
    return (SCHEDULE[start], SCHEDULE[end]), float((np.float32(hour) - np.float32(start)) / np.float32(span))


def upload(frame: FrameSketch, texture: TextureDocument) -> Resource:
    size = texture.width, texture.height, texture.depth
    return frame.texture(
        texture.name, texture.format, *size, layers=texture.faces, mips=texture.mips, contents=texture.data
    )


def _matrix(world: World, box: Box) -> list[list[float]]:
    width, depth, height = box.size
    order = "zxy" if world.breaks("probe-groups.box-matrix") else "xzy"  # in the order of applying
    axes = [_turned(axis, box.rotation, order) for axis in ((width / 2, 0, 0), (0, height / 2, 0), (0, 0, depth / 2))]
    up = (0, height / 2, 0) if world.breaks("probe-groups.rotated-offset") else axes[1]
    rows = [[*(axis[row] for axis in axes), box.position[row] + up[row] + TRANSLATION[row]] for row in range(3)]
    return [*rows, [0.0, 0.0, 0.0, 1.0]]


def _turned(vector: Sequence[float], degrees: Sequence[float], order: str) -> tuple[float, float, float]:
    x, y, z = vector
    for axis in order:
        angle = math.radians(degrees["xyz".index(axis)])
        cos, sin = math.cos(angle), math.sin(angle)
        if axis == "x":
            y, z = cos * y - sin * z, sin * y + cos * z
        elif axis == "y":
            x, z = cos * x + sin * z, cos * z - sin * x
        else:
            x, y = cos * x - sin * y, sin * x + cos * y
    return x, y, z
