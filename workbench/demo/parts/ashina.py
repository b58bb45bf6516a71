"""Ashina Castle and its neighbours: boxes, points, packages, and frames that draw their regions."""

import math
from typing import NamedTuple

import numpy as np

from workbench.demo.parts.stormveil import upload
from workbench.demo.world import World
from workbench.demo.writers.frame import Event, FrameSketch
from workbench.demo.writers.textures import PackageDocument, TextureDocument

OUTSKIRTS, CASTLE, RESERVOIR = "m11_00_00_00", "m11_01_00_00", "m11_02_00_00"
STATES = {OUTSKIRTS: range(1, 6), CASTLE: range(6), RESERVOIR: range(6)}
EVENING, SPARE_GROUP, CUBE_SIDE, CUBE_MIPS = 3, 777, 16, 5
WHOLE_MAP, REFLECTIONS = "_全体", "_映りこみ用"


class Box(NamedTuple):
    map: str
    number: int
    position: tuple[float, float, float]
    size: tuple[float, float, float]  # width, depth, height
    yaw: float = 0
    priority: int = 0
    mode: int = 0
    parallax: int = 0
    diffuse_scale: float = 1
    specular_scale: float = 0.25
    stencil: bool = False
    fade_rate: float = 1

    @property
    def point(self) -> list[float]:
        return [self.position[0] + 3, self.position[1] + 2, self.position[2] - 4]


class Region(NamedTuple):
    box: Box
    draw: Event
    matrix: np.ndarray
    textures: dict[str, TextureDocument]  # X, Y, Z, W and cube


FADE_DISTANCE = 3.0
DRAWN = (
    Box(OUTSKIRTS, 0, (100, -200, 10), (9000, 8000, 1600), 110, mode=1),
    Box(RESERVOIR, 0, (-10, -600, -60), (7000, 7000, 1200), 27, mode=1),
    Box(CASTLE, 0, (0, -30, 0), (90, 70, 60), mode=1),
    Box(CASTLE, 100, (2, -8, 6), (60, 30, 26), priority=10, diffuse_scale=1.5),
    Box(CASTLE, 312, (90, 0, 0), (12, 14, 9), -43, 30, specular_scale=1, stencil=True),
    Box(CASTLE, 220, (-5, -3, 6), (16, 18, 14), 20, 30, diffuse_scale=2, specular_scale=0.5, fade_rate=0.75),
    Box(CASTLE, 241, (6, -2, 5), (15, 17, 13), -43, 40, parallax=1, specular_scale=0.75),
    Box(OUTSKIRTS, 900, (-80, 0, 40), (20, 30, 9), 5, 90, mode=2, parallax=1, specular_scale=1),
    Box(CASTLE, 900, (0, -1, 6), (13, 12, 11), 31, 90, mode=2, parallax=1, specular_scale=1),
)
OUT_OF_SIGHT = (
    Box(CASTLE, 400, (-60, 20, 80), (40, 30, 12), -43, 40, mode=1, parallax=1),
    Box(CASTLE, 902, (-40, 10, 70), (9, 7, 6), -43, 90, mode=258, parallax=1),
    Box(OUTSKIRTS, 250, (-150, 0, -90), (50, 40, 20), priority=20),
    Box(RESERVOIR, 900, (-200, -50, 200), (37, 12, 6), 72, 90, mode=2, parallax=1),
)


def plant(world: World) -> tuple[FrameSketch, list[Region]]:
    """Returns the evening frame and its regions, for the part that shades them."""
    boxes = [*DRAWN, *OUT_OF_SIGHT]
    if world.breaks("env-regions.special-boxes"):
        boxes[1] = boxes[1]._replace(mode=0)
    if world.breaks("env-regions.mode-census"):
        boxes[-1] = boxes[-1]._replace(priority=40)
    for box in boxes:
        _place(world, box)
    packages = {(map, state): _package(world, map, state, boxes) for map, states in STATES.items() for state in states}

    night = boxes[2:7]
    if world.breaks("env-regions.sekiro-program-mix"):
        night.append(night[-1])
    if world.breaks("env-regions.draw-order"):
        night[-2:] = night[-1], night[-2]
    for name, state, drawn in [("night", 5, night), ("evening", EVENING, boxes[: len(DRAWN)])]:
        frame = world.frames[f"ashina-regions-{name}"] = FrameSketch("sekiro", map=CASTLE, label=name, filtered=True)
        regions = [_draw(world, frame, box, packages[box.map, state]) for box in drawn]

    world.gparam("sekiro", "m95_10_0000").set("Env Map:Editor", "Env Map: EnvMapId", "u32", {0: 10, 10: 0})
    scale = {0: {0: 1.5, 18: 1.0} if world.breaks("env-packages.editor-group-not-selector") else 1.5}
    world.gparam("sekiro", "m95_10_0000").set("Env Map:Editor", "Env Map: ColorScale", "f32", scale)
    world.gparam("sekiro", "m95_11_0000").group("Env Map:Editor")
    return frame, regions


def volume_texel(group: int, state: int, map: str, letter: str, block: int) -> list[int]:
    """A volume is 8 x 4 x 2 texels in four blocks of one colour. Its bytes are even, so that BC7 holds them exactly."""
    seed = group + 7 * state + 11 * int(map[5]) + 3 * "XYZW".index(letter)
    colour = [(190 if letter == "W" else 96) + 2 * ((seed * (5 + 2 * c) + 13 * block) % 31) for c in range(3)]
    return [*colour, 2 * (68 + (seed + 2 * block) % 5 - 6 * (letter != "W"))]


def cube_code(group: int, state: int, map: str, face: int, mip: int) -> list[int]:
    """Each face of each level has one colour, given as BC6H's 10-bit end point."""
    return [400 + 36 * mip + (group + 5 * state + int(map[5]) + face * (23 + 14 * c)) % 67 for c in range(3)]


def _place(world: World, box: Box) -> None:
    name = f"{box.number:03}" + (WHOLE_MAP if box.number == 0 else REFLECTIONS if box.number >= 900 else "")
    fields = {field: getattr(box, field) for field in Box._fields[5:10]}
    layout = world.layout("sekiro", box.map).add_point(f"Env_Point{name}", box.point)
    layout.add_box(
        f"Env_Box{name}", box.position, box.size, (0, box.yaw, 0), transition_distance=FADE_DISTANCE, **fields
    )


def _package(world: World, map: str, state: int, boxes: list[Box]) -> PackageDocument:
    package = PackageDocument("sekiro", map, state)
    world.files["sekiro", package.path] = package
    for group in [box.number for box in boxes if box.map == map] + [SPARE_GROUP] * (map == CASTLE):
        if (group, state) == (400, 0) and world.breaks("env-packages.sekiro-contents"):
            continue
        textures = package.add_group(group, size=(8, 4, 2), cube_size=CUBE_SIDE, mips=CUBE_MIPS)
        if state == EVENING:
            _paint(textures, group, state, map)
        if group == 250 and state == (EVENING if world.breaks("env-packages.sekiro-mixed-grids") else 5):
            package.add_volume(group, "Y", size=(12, 8, 4))
        if (group, state) == (250, 1) and world.breaks("env-packages.sekiro-cube-files"):
            del package.textures[textures["cube"].name]
    return package


def _paint(textures: dict[str, TextureDocument], group: int, state: int, map: str) -> None:
    for letter in "XYZW":
        ends = ([value // 2 for value in volume_texel(group, state, map, letter, block)] for block in range(4))
        blocks = (0x40 | sum((end | end << 7) << 7 + 14 * at for at, end in enumerate(rgba)) for rgba in ends)
        textures[letter].data = b"".join(block.to_bytes(16, "little") for block in blocks)
    levels = []
    for face in range(6):
        for mip in range(CUBE_MIPS):
            ends_twice = enumerate(cube_code(group, state, map, face, mip) * 2)
            block = 0b00011 | sum(end << 5 + 10 * at for at, end in ends_twice)
            levels.append(block.to_bytes(16, "little") * max(1, (CUBE_SIDE >> mip) // 4) ** 2)
    textures["cube"].data = b"".join(levels)


def _draw(world: World, frame: FrameSketch, box: Box, package: PackageDocument) -> Region:
    def wrong(claim: str, number: int) -> bool:
        """Each variant changes the draws of one box of the castle."""
        return world.breaks(claim) and (box.map, box.number) == (CASTLE, number)

    mode = 1 if wrong("env-regions.mode-word", 100) else box.mode
    corrected = box.parallax and mode != 1 and not wrong("env-regions.parallax-flag", 241)
    variant = "[Stencil]" if box.stencil else f"[Box][{('DiffSpc', 'Diff', 'Spc')[mode]}{'Pcc' * corrected}]"
    targets = [frame.texture(name, "R11G11B10_FLOAT", 32, 18) for name in ("specular light", "diffuse light")]
    blend = ("SrcAlpha", "InvSrcAlpha")
    draw = frame.draw(7, f"GXEnvMapRegion{variant}", count=36, targets=targets, blend=blend, cull="Front")

    stem = f"{box.number:04}_{package.state:02}"
    textures = {letter: package.textures[f"{box.map}_GIIV{stem}_{letter}"] for letter in "XYZW"}
    cube = SPARE_GROUP if wrong("env-packages.sekiro-cubes", 100) else box.number
    textures["cube"] = package.textures[f"{box.map}_GILM{cube:04}_{package.state:02}"]
    draw.bind("t25", upload(frame, textures["cube"]), "g_IBLTexture")
    for slot, letter in enumerate("WXYZ" if wrong("env-packages.sekiro-uploads", 100) else "XYZW", 27):
        draw.bind(f"t{slot}", upload(frame, textures[letter]))

    (x, y, z), (width, depth, height) = box.position, (side / 2 for side in box.size)
    cos, sin = math.cos(math.radians(box.yaw)), math.sin(math.radians(box.yaw))
    lift = 0 if wrong("env-regions.sekiro-neighbours", 312) else height
    rows = [[cos * width, 0, sin * depth, x], [0, height, 0, y + lift], [-sin * width, 0, cos * depth, z]]
    matrix = np.array([*rows, [0, 0, 0, 1]])
    scales = (box.diffuse_scale, box.specular_scale)[:: -1 if wrong("env-regions.colour-scales", 100) else 1]
    origin = matrix[:3, 3] if wrong("env-regions.parallax-constants", 241) else np.array(box.point, float)
    constants = {
        "g_envMapWorld": (0, matrix),
        "g_envMapInvWorld": (64, np.linalg.inv(matrix)),
        "g_envMapDrawAreaExtents": (128, [width, height, depth]),
        "g_envMapInvFadeDistance": (140, 1 / FADE_DISTANCE),
        "g_envMapDiffuseColorScale": (144, float(scales[0])),
        "g_envMapColorScale": (148, float(scales[1])),
        "g_envMapFadeRate": (152, float(box.fade_rate)),
        "g_envMapInterpRatio": (156, 0.5 * wrong("env-regions.sekiro-no-blend", 100)),
        "g_envMapMatPccObb": (160, matrix),
        "g_envMapRegionPccOrigin": (288, origin),
    }
    return Region(box, draw.constants("b3", "cbEnvMapRegion", constants), matrix, textures)
