"""The programs of Elden Ring's glow, and of the passes that it does and does not reach."""

from workbench.demo.programs import add_program, compiled
from workbench.demo.world import World

BUILDS = {
    "EmissiveToGlowPS": "first",
    "Sample13Weight": "halving",
    "GlowCompositeSinglePS": "climb",
    "ToneMap_TabledToneMapLUTPS": "tone-map",
    "ToneMap_DownSample2x2PS": "meter",
    "ToneMap_ColorToLuminancePS": "luminance",
    "ToneMap_ScaleLuminancePS": "luminance",
    "ToneMap_BrightPassTemporalPS": "bright-pass",
}


def plant(world: World) -> None:
    for name, build in BUILDS.items():
        add_program(world, "elden-ring", "gxposteffect", f"{name}.ppo", compiled(world, "glow", build))
