"""The programs that read a light set: the sun, Elden Ring's lake, and Sekiro's forward materials."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World

LAKE = "M[PlacidLake]"
FORWARD = {"Water": "water", "WaterBumpTri": "water", "ColDif": "wall", "ColDifSpcBump": "wall", "Col": "unlit"}


def plant(world: World) -> None:
    for game in ("elden-ring", "sekiro"):
        add_program(world, game, "gxrenderershader", "GXLightAcc_DDirLightShadowed1.ppo", compiled(world, "sun", game))
    member = f"{LAKE}.shaderbdle/{LAKE}_FwdSdw.ppo"
    add_program(world, "elden-ring", "shaderbdle", member, compiled(world, "lake", "lake"))
    for family, build in FORWARD.items():
        for variant in ("Fwd", "FwdSdw_[A]"):
            code = compiled(world, "sekiro_forward", build)
            add_program(world, "sekiro", "gxflvershader", f"GXFlver_{family}_{variant}.ppo", code)
    code = compiled(world, "sekiro_forward", "unlit")
    add_program(world, "sekiro", "shaderbdle", "M[Smoke].shaderbdle/M[Smoke]_Fwd.ppo", code)
