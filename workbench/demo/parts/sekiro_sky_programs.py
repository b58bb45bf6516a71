"""The forward programs of Sekiro's dome, one for each value of its material's switch."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World

DOME = "M[Sky]_SkyDome_Ver2"


def plant(world: World) -> None:
    for switch in "01":
        member = f"{DOME}.shaderbdle/{DOME}_{switch}_Fwd.ppo"
        add_program(world, "sekiro", "shaderbdle", member, compiled(world, "sekiro_dome", switch))
