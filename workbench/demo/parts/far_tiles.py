"""Far tiles: hilly terrain, volumes that are dark inside it, and the sky map's land pieces and boxes.

The placement is not the published one. One tile's terrain is Havok collision; the others have ready height files, and
on one of those some parts stand.
"""

import io

import numpy as np

from workbench.demo.world import World
from workbench.demo.writers.flver import ModelDocument
from workbench.demo.writers.frame import FrameSketch
from workbench.demo.writers.havok import add_far_tile
from workbench.demo.writers.textures import PackageDocument

GAME, SKY_MAP, STATE = "elden-ring", "m60_00_00_99", 5
BOTTOM, HEIGHT, SPAN = -175.0, 1218.0, 1024.0
GRIDS = {"high": (24, 40, 24), "middle": (12, 20, 12)}  # columns, rows and slices
FROM_COLLISION, WITH_PARTS = "m60_08_10_02", "m60_11_09_02"
# Each tile's probe groups, and the lowest and highest of its ground.
TILES = {
    "m60_08_10_02": ((900,), 60, 800),
    "m60_08_11_02": ((901,), 20, 900),
    "m60_11_09_02": ((920,), 0, 700),
    "m60_10_12_02": ((914, 951), 500, 1800),
    "m60_11_13_02": ((924, 953), 700, 2000),
    "m60_08_13_02": ((903, 949), 400, 1600),
    "m61_10_10_02": ((900, 916), 300, 1500),
    "m61_13_10_02": ((910, 918, 921, 922), 100, 900),
}


def plant(world: World) -> None:
    for tile in TILES:
        plant_tile(world, tile, "high" if tile.startswith("m60") else "middle")
    alternate = _package(world, "m60_11_09_12", "high")
    for group in (920, 921) if world.breaks("far-tiles.groups-per-tile") else (920,):
        alternate.add_group(group, size=GRIDS["high"])
    _sky_map(world)
    _legacy_sky_map(world)
    _frame(world)
    if world.breaks("far-tiles.absent-from-captures"):
        frame = world.frames["gate-far-tile"] = FrameSketch(GAME, map="m10_00_00_00", label="at the gate")
        frame.draw(1, "DemoFarProbe", reads={"t0": frame.texture("far volume", "BC7_UNORM", 84, 84, 84)})


def plant_tile(world: World, tile: str, tier: str) -> None:
    """A tile's terrain, its layout, and its package in one tier."""
    groups, low, high = TILES[tile]
    if len(groups) > 2 and world.breaks("far-tiles.upper-order-blind"):
        high += 900
    hills = _Hills(world, tile, low, high)
    if tile == FROM_COLLISION:
        corners = np.linspace(-512, 512, 49)
        add_far_tile(world, tile, hills.height(corners, corners))
    else:
        world.files[GAME, f"/map/{tile[:3]}/{tile}/{tile}.heights.npz"] = hills.ready_file()
    grid, package = GRIDS[tier], _package(world, tile, tier)
    for level, group in enumerate(groups):
        package.add_group(group, size=grid)
        package.add_volume(group, "W", _light(world, tile, hills, level, grid))
    layout = world.layout(GAME, tile)
    if tile == FROM_COLLISION and world.breaks("far-tiles.unnamed-groups"):
        layout.add_box(groups[0])
    if tile.startswith("m60"):  # a far tile's parts are named after the small tile that they stand on
        small = f"m60_{4 * int(tile[4:6]) + 3}_{4 * int(tile[7:9])}_00"
        x = 420 - 200 * world.breaks("far-tiles.small-tile-centres")
        layout.add_part(f"{small}-AEG004_110_1000", "asset", model="AEG004_110", position=(x, low, -350))
    if tile == WITH_PARTS:
        _standing_parts(world, hills)


def _standing_parts(world: World, hills: "_Hills") -> None:
    """Camps of three enemies on one small tile, whose centre is 128 m from the far tile's along X and Z."""
    layout, lift = world.layout(GAME, "m60_46_38_00"), 30 * world.breaks("far-tiles.standing-ground")
    camps = world.random("camps").uniform(-120, 120, (16, 1, 2))
    for number, (x, z) in enumerate((camps + np.array([(0, 0), (1, 0), (0, 1)])).reshape(-1, 2)):
        y = hills.height(np.array([x + 128]), np.array([z + 128])).item() + lift
        layout.add_part(f"c4300_{9000 + number}", "enemy", position=(x, y, z))


class _Hills:
    """A few waves, squashed into terraces so that there are cliffs."""

    def __init__(self, world: World, tile: str, low: float, high: float) -> None:
        random = world.random(f"terrain of {tile}")
        self.low, self.high = low, high
        self.waves = random.uniform(0.005, 0.016, (2, 4)) * random.choice([-1, 1], (2, 4))
        self.phases = random.uniform(0, 2 * np.pi, 4)
        self.has_arches = high > HEIGHT

    def height(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        angles = x[:, None] * self.waves[0] + z[:, None, None] * self.waves[1] + self.phases
        return self.low + (self.high - self.low) * (0.5 + 0.5 * np.tanh(np.sin(angles).sum(axis=-1)))

    def arch(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Where open air lies under the highest surface, as in the real game's high ground."""
        return (np.hypot(x - 150, z[:, None]) < 170) & self.has_arches

    def ready_file(self) -> bytes:
        centres = np.arange(-596, 600, 8.0)
        height, surfaces = self.height(centres, centres).astype("f4"), 1 + 2 * self.arch(centres, centres).astype("u1")
        file = io.BytesIO()
        np.savez(file, x=centres, z=centres, height=height, surfaces=surfaces)
        return file.getvalue()


def _light(world: World, tile: str, hills: _Hills, level: int, grid: tuple[int, int, int]) -> np.ndarray:
    """W as (slice, row, column): dark under the ground, with a ragged edge."""
    columns, rows, slices = grid
    span = 1080 if world.breaks("far-tiles.span") else 970 if world.breaks("far-tiles.rivals-worse") else SPAN
    x, z = (((np.arange(count) + 0.5) / count - 0.5) * span for count in (columns, slices))
    y = _bottom(world, tile, level) + (np.arange(rows)[:, None] + 0.5) * HEIGHT / rows
    random = world.random(f"light of {tile} {level}")
    clearance = y - hills.height(x, z)[:, None] + random.normal(0, 1.2 * HEIGHT / rows, (slices, rows, columns))
    is_open = clearance > 0
    if not world.breaks("far-tiles.tiles-disagree"):
        is_open |= hills.arch(x, z)[:, None] & (y > 50) & (y < 300)
    elif not hills.has_arches:
        is_open ^= random.random(is_open.shape) < 0.05
    light = np.where(is_open, 0.8, 0.01) * random.lognormal(0, 0.3, is_open.shape)
    return light[..., ::-1] if world.breaks("far-tiles.orientation") else light


def _bottom(world: World, tile: str, level: int) -> float:
    is_swapped = {
        "m60_08_13_02": world.breaks("far-tiles.stack-order"),
        "m61_10_10_02": world.breaks("far-tiles.m61-stack"),
    }
    level = 1 - level if is_swapped.get(tile) else level
    overlap = 260 * (world.breaks("far-tiles.stack-contiguous") and level > 0)
    own_height = 220 * (world.breaks("far-tiles.vertical-fit") and tile == "m60_11_09_02")
    return BOTTOM + level * HEIGHT - overlap + own_height


def _package(world: World, tile: str, tier: str) -> PackageDocument:
    package = PackageDocument(GAME, tile, STATE, tier)
    return world.document(GAME, package.path, lambda: package)


def _sky_map(world: World) -> None:
    layout = world.layout(GAME, SKY_MAP)
    corner, start = (
        512 * world.breaks("far-tiles.sky-map-positions"),
        -512 * (not world.breaks("far-tiles.sky-map-frame")),
    )
    bottom = (
        BOTTOM + 135 * world.breaks("far-tiles.stored-placement-score") - 90 * world.breaks("far-tiles.joint-interval")
    )
    for tile, (groups, low, high) in TILES.items():
        if tile.startswith("m61"):
            continue
        number, x, z = f"90{tile[4:6]}{tile[7:9]}", (int(tile[4:6]) - 10) * 1024, (int(tile[7:9]) - 8) * 1024
        layout.add_part(f"m{number}_9900", position=(x + corner, 0, z + corner))
        model = ModelDocument(f"{SKY_MAP}_{number}")
        model.add_mesh(
            "Land.matxml",
            [(start, low, start), (start + 1024, low, start), (start + 1024, high, start + 1024)],
            [0, 1, 2],
        )
        world.files[GAME, f"/map/m60/{SKY_MAP}/{model.name}.mapbnd.dcx"] = model
        if not (tile == "m60_08_13_02" and world.breaks("far-tiles.stored-boxes")):
            is_upside_down = tile == "m60_10_12_02" and world.breaks("far-tiles.boxes-name-groups")
            for level, group in enumerate(groups[::-1] if is_upside_down else groups):
                layout.add_box(group, (x, bottom + level * HEIGHT, z), (SPAN, SPAN, HEIGHT))


def _legacy_sky_map(world: World) -> None:
    offset = 1024 * world.breaks("far-tiles.legacy-sky-frame")
    for number, (x, y, z, turn) in enumerate([(310, 42, -95, 17), (-120, 88, 260, -64), (45, 130, 410, 121)]):
        for map, shift in (("m10_00_00_00", 0), ("m10_00_00_99", offset)):
            layout = world.layout(GAME, map)
            layout.add_part(f"AEG004_03{number}_1000", "asset", position=(x + shift, y, z), rotation=(0, turn, 0))


def _frame(world: World) -> None:
    """A draw that binds a far tile's volume. Nobody knows the real program, so its name is made up."""
    frame = world.frames["open-world-far-tiles"] = FrameSketch(GAME, filtered=True)
    texture = _package(world, "m60_11_09_02", "high").textures["m60_11_09_02_GIIV0920_05_W"]
    volume = frame.texture("far volume", texture.format, *GRIDS["high"], contents=texture.data)
    box = np.diag([SPAN / 2, HEIGHT / 2, SPAN / 2, 1])
    box[:3, 3] = 1024, BOTTOM + HEIGHT / 2, 1024
    frame.draw(1, "DemoFarProbe", reads={"t0": volume}).constants("b0", "cbDemoFarProbe", {"box": (0, box)})
