"""Sekiro's in-scattering and solve."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World


def plant(world: World) -> None:
    for step in ("WriteInScatteringPreShadowed", "SolveVolumetricFog"):
        code = compiled(world, "sekiro_fog", step)
        add_program(world, "sekiro", "gxrenderershader", f"GXVolumetricFog_{step}.cpo", code)
