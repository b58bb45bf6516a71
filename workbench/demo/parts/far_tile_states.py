"""One far tile in seven states and two tiers, with its records and cubes, and the light set that it was baked under.

It has no ground. Its volumes have a border of one texel round the stored box.
"""

import numpy as np

from workbench.demo.world import World
from workbench.demo.writers.textures import PackageDocument, VolumeInfoDocument

GAME, TILE, GROUP = "elden-ring", "m60_12_09_02", 930
FLOOR, SIDE, POINT = (2048, -60, 1024), 1000, np.array([0.8, 0.06, 0.3])  # the point runs from 0 to 1 across the box
GRIDS = {"high": 24, "middle": 12}
# By key: the sky's grey, and the sun's azimuth and elevation in degrees.
KEYS = {
    0: (0.7, 70, 15),
    4: (0.9, 30, 55),
    8: (1.0, -100, 45),
    12: (0.8, -140, 10),
    15: (0.5, 170, 40),
    21: (0.55, 110, 60),
    22.5: (0.6, -20, 30),
}


def plant(world: World) -> None:
    sky = world.layout(GAME, "m60_00_00_99")
    sky.add_box(GROUP, FLOOR, (SIDE, SIDE, SIDE))
    sky.add_point(GROUP, tuple(FLOOR + (POINT - [0.5, 0, 0.5]) * SIDE))
    _light_set(world)
    greys, suns = [grey for grey, _, _ in KEYS.values()], [sun for _, *sun in KEYS.values()]
    if world.breaks("far-tile-states.state-brightness"):
        greys[0], greys[2] = greys[2], greys[0]
    if world.breaks("far-tile-states.day-states-sun"):
        suns[1], suns[2] = suns[2], suns[1]
    if world.breaks("far-tile-states.night-states-sun"):
        suns[5], suns[6] = suns[6], suns[5]
    for tier, texels in GRIDS.items():
        records = VolumeInfoDocument(TILE, tier)
        world.files[GAME, records.path] = records
        volumes, record = _baked(world, texels)
        for state, (grey, sun) in enumerate(zip(greys, suns, strict=True)):
            package = PackageDocument(GAME, TILE, state, tier)
            world.files[GAME, package.path] = package
            for letter, volume in zip("XYZW", volumes, strict=True):
                package.add_volume(GROUP, letter, volume * grey**2)
            package.add_cube(GROUP, _cube(*sun) * grey**2)
            records.add(GROUP, state, (record * grey**2).tolist())


def _light_set(world: World) -> None:
    file, group = world.gparam(GAME, "m60_00_0000"), "LightSet ParamEditor"
    angles = {key: tuple(np.radians([-up, round_])) for key, (_, round_, up) in KEYS.items()}
    file.set(group, "Directional Light Angle0", "vec2", {0: angles})
    colours = {key: (grey, grey, grey, 0.1) for key, (grey, _, _) in KEYS.items()}
    file.set(group, "Directional Light Hemi Color Up", "vec4", {0: colours})


def _baked(world: World, texels: int) -> tuple[np.ndarray, np.ndarray]:
    """X, Y, Z and W on a grid, and the record of them."""
    border = 0 if world.breaks("far-tiles.texel-border") else 1
    across = (np.arange(texels) + 0.5 - border) / (texels - 2 * border)
    volumes = _light(*np.meshgrid(across, across, across, indexing="ij")[::-1])
    if world.breaks("far-tile-states.record-is-no-mean"):
        return volumes, volumes.mean(axis=(1, 2, 3))
    return volumes, _light(*np.add(POINT, [0, 0.3 * world.breaks("far-tile-states.record-at-point"), 0]))


def _light(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Light that rises with height, and in waves across the tile."""
    w = 0.04 * (0.1 + y) * (1.5 + 0.5 * np.sin(8 * x) * np.cos(7 * z)) + 0.002
    return np.array([0.05 * w, 0.4 * w, -0.1 * w, w])


def _cube(azimuth: float, elevation: float) -> np.ndarray:
    """A grey sky with a glow, as (face, row, column, colour) in Direct3D's order."""
    u, v = np.meshgrid(*[(np.arange(16) + 0.5) / 8 - 1] * 2)
    one = np.ones_like(u)
    faces = [(one, -v, -u), (-one, -v, u), (u, one, v), (u, -one, -v), (u, -v, one), (-u, -v, -one)]
    round_, up = np.radians([azimuth, elevation])
    sun = [np.sin(round_) * np.cos(up), np.sin(up), np.cos(round_) * np.cos(up)]
    closeness = np.moveaxis(np.array(faces), 1, -1) @ sun / np.sqrt(1 + u**2 + v**2)
    return (0.05 + 0.3 * np.exp(30 * (closeness - 1)))[..., None].repeat(3, axis=-1)
