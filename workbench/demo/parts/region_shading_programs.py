"""Sekiro's region programs, its ambient pass and its composite."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World


def plant(world: World) -> None:
    for variant in ("DiffSpc", "DiffSpcPcc", "Diff", "SpcPcc"):
        code = compiled(world, "sekiro_region", variant)
        add_program(world, "sekiro", "gxrenderershader", f"GXEnvMapRegion[Box][{variant}].ppo", code)
    for name in ("GXLightDeferredAOWithSsr", "GXLightCmbAlbedo", "GXLightComposite"):
        add_program(world, "sekiro", "gxrenderershader", f"{name}.ppo", compiled(world, "sekiro_ambient", name))
