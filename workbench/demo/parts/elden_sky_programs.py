"""The programs of Elden Ring's sky materials."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World

FAMILIES = ("M[Sky9]", "M[DistantClouds]_001", "M[Clouds5]", "M[Atmosphere][Clouds]_001")


def plant(world: World) -> None:
    def add(family: str, variant: str, build: str) -> None:
        member = f"{family}.shaderbdle/{family}_{variant}"
        add_program(world, "elden-ring", "shaderbdle", member, compiled(world, "elden_sky", build))

    for family in FAMILIES:
        add(family, "FwdSdw.ppo", "forward")
        add(family, "Gbuf.ppo", "bare" if family == "M[Sky9]" else "dithered")
    add("M[Clouds9]", "Fwd.vpo", "vertex")
