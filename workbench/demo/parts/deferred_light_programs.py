"""The programs of the cascades' shadow, the tiled lights and the subsurface blur."""

from workbench.demo.parts import light_sets_programs
from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World


def plant(world: World) -> None:
    def add(game: str, name: str, build: str) -> None:
        add_program(world, game, "gxrenderershader", f"{name}.ppo", compiled(world, "deferred", build))

    world.planted(light_sets_programs.plant)  # for the sun
    add("elden-ring", "GXScreenSpaceCascadedShadow_PCF9", "cascades")
    for game in ("elden-ring", "sekiro"):
        add(game, "GXRend_TileBasedLighting", f"{game}.tiled")
        add(game, "GXSssBlurX", f"{game}.blur")
