"""The pixels of Ashina's evening frame: a rough wall lit by its regions, then the ambient pass and its BRDF table."""

from collections.abc import Callable

import numpy as np

from workbench.demo.parts import ashina
from workbench.demo.parts.ashina import CUBE_MIPS, CUBE_SIDE, EVENING, Region
from workbench.demo.world import World
from workbench.demo.writers.executable import ExecutableDocument
from workbench.demo.writers.frame import Event, FrameSketch

Breaks = Callable[[str], bool]

WIDTH, HEIGHT, NEAR = 32, 18, 0.125
EYE, SPREAD = np.array([0.0, 4.0, -9.0]), (0.8, 0.45)
VOLUME_GRID = np.array([8, 4, 2])
SSR_THRESHOLD, SSR_SCALE, SSR_BIAS = 1.5, 2.0, 0.1
TABLE_NAMES = "R8G8_OLD_256 R8G8_UE4_128 R8G8_UE4_256 R8G8_UE4_512 R16G16_UE4_256"


class Wall:
    def __init__(self, world: World, frame: FrameSketch) -> None:
        random, (y, x) = world.random("wall"), np.mgrid[:HEIGHT, :WIDTH] + 0.5
        self.depth = (NEAR / (14 + 2 * np.sin(x / 3) + np.cos(y / 2))).astype("f4")
        rays = np.stack([(2 * x / WIDTH - 1) * SPREAD[0], (1 - 2 * y / HEIGHT) * SPREAD[1], np.ones_like(x)], -1)
        self.points, self.to_eye = EYE + rays * (NEAR / self.depth)[..., None], -_unit(rays)
        codes = np.rint(511.5 + 511.5 * _unit(random.normal((0, 0, -1), 0.45, rays.shape))).astype("<u4")
        self.normals, self.packed = _unit(codes / 511.5 - 1), codes[..., 0] | codes[..., 1] << 10 | codes[..., 2] << 20
        self.gloss = random.integers(80, 256, (HEIGHT, WIDTH, 1)) / 255
        self.frame = frame

    def bind(self, draw: Event) -> Event:
        inputs = {"t1": ("R32_FLOAT", self.depth), "t2": ("R10G10B10A2_UNORM", self.packed)}
        for register, (format, values) in (inputs | {"t3": ("R8G8B8A8_UNORM", self.gloss.repeat(4, -1))}).items():
            draw.bind(register, self.frame.texture(f"G-buffer {register}", format, WIDTH, HEIGHT), before=values)
        from_view = np.eye(4)
        from_view[:3, 3] = EYE
        from_clip = [[SPREAD[0], 0, 0, 0], [0, SPREAD[1], 0, 0], [0, 0, 0, 1], [0, 0, 1 / NEAR, 0]]
        scene = {"FC_MatrixInvView": (64, from_view), "FC_MatrixInvProj": (320, from_clip)}
        return draw.constants("b8", "cbSceneParam", scene | {"SC_PreExposure": (1000, 1.0)})


def plant(world: World) -> None:
    def breaks(claim: str) -> bool:
        return world.breaks(f"region-shading.{claim}")

    frame, regions = world.planted(ashina.plant)
    wall, sums = Wall(world, frame), [np.zeros((HEIGHT, WIDTH, 3))] * 2
    for region in regions:
        draw, mode = wall.bind(region.draw), region.box.mode
        for register in ("t25", "t27", "t28", "t29", "t30"):
            draw.readback(register, before=draw.binding(register)["resource"].contents)
        local = _into(region.matrix, wall.points)
        edge = ((1 - abs(local)) * np.array(region.box.size)[[0, 2, 1]] / 2).min(axis=-1, keepdims=True)
        x = np.clip(edge / ashina.FADE_DISTANCE, 0, 1)
        rate = 1 if breaks("fade-rate") else region.box.fade_rate
        alpha = (x if breaks("edge-fade") else 3 * x**2 - 2 * x**3) * rate
        adds = mode != 1, mode != 2 or breaks("wall-points")
        for slot, light in enumerate((_specular, _diffuse)):
            after = (
                _stored(light(region, wall, breaks) * alpha + sums[slot] * (1 - alpha)) if adds[slot] else sums[slot]
            )
            draw.readback(f"o{slot}", before=sums[slot], after=after)
            draw.binding(f"o{slot}")["write_mask"] = 15 * adds[slot]
            sums[slot] = after
    _ambient_pass(world, wall, sums, breaks)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors**2).sum(axis=-1, keepdims=True))


def _into(box: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points - box[:3, 3]) @ box[:3, :3] / (box[:3, :3] ** 2).sum(axis=0)


def _stored(colours: np.ndarray) -> np.ndarray:
    fraction, exponent = np.frexp(colours)
    return np.ldexp(np.floor(fraction * [128, 128, 64]) / [128, 128, 64], exponent)


def _diffuse(region: Region, wall: Wall, breaks: Breaks) -> np.ndarray:
    local, box = _into(region.matrix, wall.points), region.box
    local += 2 * _unit(_into(region.matrix, wall.points + wall.normals) - local) / VOLUME_GRID  # one voxel on
    right, back = np.clip(4 * local[..., :1] + 0.5, 0, 1), np.clip(local[..., 2:] + 0.5, 0, 1)
    weights = (1 - right) * (1 - back), right * (1 - back), (1 - right) * back, right * back
    light = 0
    for letter, factor in zip("XYZW", [*np.split(wall.normals, 3, axis=-1), 1], strict=True):
        blocks = (np.array(ashina.volume_texel(box.number, EVENING, box.map, letter, at)) / 255 for at in range(4))
        texel = np.sum([weight * block for weight, block in zip(weights, blocks, strict=True)], axis=0)
        base = np.e if breaks("coefficient-decode") else 2
        light += factor * (2 * texel[..., :3] - 1) * base ** (20 * texel[..., 3:] - 10)
    return np.maximum(light, 0) * box.diffuse_scale


def _specular(region: Region, wall: Wall, breaks: Breaks) -> np.ndarray:
    rays = 2 * (wall.normals * wall.to_eye).sum(axis=-1, keepdims=True) * wall.normals - wall.to_eye
    if region.box.parallax and not breaks("parallax-ray"):
        start = _into(region.matrix, wall.points)
        step = _into(region.matrix, wall.points + rays) - start
        rays = wall.points + rays * ((np.sign(step) - start) / step).min(axis=-1, keepdims=True) - region.box.point
    level = np.minimum((6 if breaks("cube-level") else 6.5) * (1 - wall.gloss), CUBE_MIPS - 1)
    levels = [np.maximum(1 - abs(level - mip), 0) * _cube(region.box, rays, mip) for mip in range(CUBE_MIPS)]
    return np.sum(levels, axis=0) * region.box.specular_scale


def _cube(box: ashina.Box, rays: np.ndarray, mip: int) -> np.ndarray:
    """Faces have one colour each, so filtering mixes in a neighbour only within half a texel of the edge."""
    codes = np.array([ashina.cube_code(box.number, EVENING, box.map, face, mip) for face in range(6)])
    colours = ((64 * codes + 32) * 31 // 64).astype("<u2").view("<f2").astype(float)
    axes = np.argsort(-abs(rays), axis=-1)
    along = np.take_along_axis(rays, axes, axis=-1)
    own, first, second = np.moveaxis(colours[2 * axes + (along < 0)], -2, 0)
    u, v = (np.maximum((abs(along[..., [n]] / along[..., :1]) - 1) * (CUBE_SIDE >> mip) / 2 + 0.5, 0) for n in (1, 2))
    return (1 - u) * (1 - v) * own + u * (1 - v) * first + (1 - u) * v * second + u * v * (own + first + second) / 3


def _brdf(facing: np.ndarray, gloss: np.ndarray) -> np.ndarray:
    """Any smooth pair of functions will do."""
    grazing = (1 - facing) ** 2 * (0.1 + 0.5 * gloss)
    return np.concatenate([(0.55 + 0.4 * gloss) * (1 - grazing), 0.01 + grazing], axis=-1)


def _ambient_pass(world: World, wall: Wall, sums: list[np.ndarray], breaks: Breaks) -> None:
    frame, random = wall.frame, world.random("ambient pass")
    gloss, facing = (np.mgrid[:256, :256, :1][:2] + 0.5) / 256
    table = np.rint(_brdf(facing, gloss) * 65535).astype("<u2")
    executable = world.document("sekiro", "/sekiro.exe", ExecutableDocument)
    executable.add((table[::-1] if breaks("brdf-bound-bytes") else table).tobytes())
    for name in TABLE_NAMES.split():
        executable.add(name)

    root, shadow = (
        random.integers(30, 130, (HEIGHT, WIDTH, 4)) / 255,
        random.integers(90, 256, (HEIGHT, WIDTH, 2)) / 255,
    )
    reflections = [np.full((max(32 >> mip, 1),) * 2 + (4,), [2 - mip / 4, 1, 0.25 + mip / 2, 0.75]) for mip in range(6)]
    targets = [frame.texture(name, "R11G11B10_FLOAT", WIDTH, HEIGHT) for name in ("scene", "light")]
    draw = wall.bind(frame.draw(8, "GXLightDeferredAOWithSsr", targets=targets))
    draw.bind("t5", frame.texture("G-buffer t5", "R8G8B8A8_UNORM", WIDTH, HEIGHT), before=root)
    draw.bind("t6", frame.resources["diffuse light"], before=sums[1])
    draw.bind("t7", frame.resources["specular light"], before=sums[0])
    draw.bind("t32", frame.texture("shadow mask", "R8G8_UNORM", WIDTH, HEIGHT), before=shadow)
    format, stored = ("R8G8_UNORM", table / 65535) if breaks("brdf-format") else ("R16G16_UNORM", table)
    draw.bind("t39", frame.texture("BRDF table", format, 256, 256), before=stored)
    draw.bind("t44", frame.texture("reflections", "R16G16B16A16_FLOAT", 32, 32, mips=6), before=reflections)
    draw.constants("b0", "cbAmbient", {"ssr": (328, [SSR_THRESHOLD, SSR_SCALE]), "ssrBias": (336, SSR_BIAS)})

    f0, occlusion = root[..., :3] ** 2, shadow[..., :1] * shadow[..., 1:]
    pair = _brdf(abs((wall.normals * wall.to_eye).sum(axis=-1, keepdims=True)), wall.gloss)
    brdf = (root[..., :3] if breaks("ao-and-brdf") else f0) * pair[..., :1] + pair[..., 1:]
    k = np.clip(10 * f0.max(axis=-1, keepdims=True) - SSR_THRESHOLD, 0, 1)
    level = 5 * np.clip((1 - wall.gloss) * SSR_SCALE + SSR_BIAS, 0, 1) * (not breaks("ssr-mix"))
    reflected = np.concatenate([2 - level / 4, np.ones_like(level), 0.25 + level / 2], axis=-1)
    draw.readback("o0", after=occlusion * brdf * (sums[0] * (1 - 0.75 * k) + reflected * k))
    draw.readback("o1", after=occlusion * sums[1])
