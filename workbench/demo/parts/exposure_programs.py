"""Programs that declare the scene constants, in each of the six bundles that "Pre-exposure" names."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World

BUNDLES = ("gxrenderershader", "gxposteffect", "gxffxshader", "gxshader", "gxdecal", "grass")


def plant(world: World) -> None:
    for bundle in BUNDLES:
        for build in ("exposed", "unexposed"):
            add_program(world, "elden-ring", bundle, f"{bundle}_{build}.ppo", compiled(world, "exposed", build))
