"""Elden Ring's region programs for two states, and its cube blend."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World


def plant(world: World) -> None:
    for variant in ("Lerp", "LerpDiff"):
        code = compiled(world, "elden_region", variant)
        add_program(world, "elden-ring", "gxrenderershader", f"GXEnvMapRegion[Box][DiffSpc][{variant}].ppo", code)
    code = compiled(world, "elden_cube_blend", "blend")
    add_program(world, "elden-ring", "gxrenderershader", "GXEnvMapRegion_CopyCubeToCubeLerp.cpo", code)
