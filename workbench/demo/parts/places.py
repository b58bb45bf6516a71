"""A place to stand in Stormveil: a player, floors under it, and a rain that sets the sun, the fog and the exposure."""

import numpy as np

from workbench.demo.parts import bank_merge, light_sets, stormveil
from workbench.demo.world import World
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.havok import Tagfile, add_collision, grid_mesh

GAME, MAP = stormveil.GAME, stormveil.MAP
LIGHT = light_sets.GROUP
RAIN = "m00_00_0020_weatheroutdoor"


def plant(world: World) -> None:
    for part in (bank_merge, light_sets, stormveil):
        world.planted(part.plant)
    _floors(world)
    for file, weight in (("m10_00_0000", 0.5), (RAIN, 0.25)):
        for name, colour in (("Up", (0.6, 0.7, 0.9)), ("Down", (0.5, 0.4, 0.3))):
            day = {0: (*colour, weight), 15: (*colour, weight / 5)}
            by_id = dict.fromkeys((0, 100, 1000, 1100), day)
            world.gparam(GAME, file).set(LIGHT, f"Directional Light Hemi Color {name}", "vec4", by_id)
    _rain(world)


def _floors(world: World) -> None:
    """A courtyard, with a cellar for each of the collisions that other parts have placed."""
    layout = world.layout(GAME, MAP)
    others = [model for model in layout.models if model.startswith("h")]
    add_collision(world, MAP, grid_mesh(np.zeros((2, 2))), light_set=100)
    binder = world.files[GAME, f"/map/m10/{MAP}/h{MAP[1:]}.hkxbhd"].binder  # type: ignore[union-attr]
    for storey, model in enumerate(others, 1):
        cellar = Tagfile([grid_mesh(np.full((2, 2), -10.0 * storey))])
        binder.add(f"{MAP}\\h{MAP[1:]}_{model[1:]}.hkx.dcx", compress(cellar.to_bytes()))
    layout.add_part("c0000_9001", "player", position=(-60, 1, 40))


def _rain(world: World) -> None:
    rain = world.gparam(GAME, RAIN)
    grey = {0: (0.8, 0.8, 0.9, 0.2), 6: (0.9, 0.9, 1, 0.5), 14: (0.5, 0.6, 0.8, 0.1)}
    rain.set(LIGHT, "Directional Light DiffColor0", "vec4", {100: grey})
    rain.set(LIGHT, "Directional Light SpecColor0", "vec4", {0: grey, 100: grey})
    rain.set(LIGHT, "Directional Light Angle0", "vec2", {0: (-0.75, 2.0), 100: (-0.75, 2.0)})
    for name, value in {"Exposure": 3.0, "AutoExposure Adaption Min": -1.0, "AutoExposure Adaption Max": 0.5}.items():
        rain.set(bank_merge.TONE_MAP, f"GS Presents - ToneMap-{name}", "f32", value)
    rain.set(bank_merge.TONE_MAP, "GS Presents - ToneMap-Enable AutoExposure", "bool", True)
    world.gparam(GAME, "m10_00_0000").set(bank_merge.FOG, "VolumetricFog Enable", "bool", True)
