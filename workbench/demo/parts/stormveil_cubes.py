"""More of Stormveil's regions: one frame's cube blends read back, the luminance constants, and the variants."""

import struct

import numpy as np

from workbench.demo.parts import stormveil
from workbench.demo.world import World
from workbench.demo.writers.frame import Event, FrameSketch
from workbench.demo.writers.textures import VolumeInfoDocument
from workbench.formats import pixels

BLEND, DRAWS = "GXEnvMapRegion_CopyCubeToCubeLerp", "GXEnvMapRegion[Box]*"
LIT_GROUP = 120  # the one whose draw has luminance constants


def plant(world: World) -> None:
    packages, frames = world.planted(stormveil.plant)
    _read_back_blends(world, frames[0])
    _plant_luminance(world, frames[0])
    if world.breaks("env-packages.stormveil-contents"):
        del packages[2, "low"].textures[f"{stormveil.MAP}_GIIV0200_02_Z"]
    if world.breaks("env-packages.stormveil-formats"):
        packages[1, "low"].add_volume(200, "W", size=(8, 8, 2))

    frame = frames[1]
    if world.breaks("env-regions.lerp-draws"):
        frame.find("*[Lerp]")[0].bind("t26", None)
    if world.breaks("env-regions.working-cube"):
        frame.find("*[LerpDiff]")[1].bind("t25", frame.texture("old cube", "R11G11B10_FLOAT", 8, 8, layers=6))
    for view in frame.find(BLEND)[0].bindings["uav"] if world.breaks("env-regions.working-cube-mips") else ():
        view["mip"] = 7 - view["mip"]
    for draw in frame.find(DRAWS)[:1] if world.breaks("env-regions.top-mip") else ():
        draw.constants("b3", stormveil.REGION_BLOCK, {"g_envMapMipmapLevelNum0": (496, float(stormveil.CUBE_MIPS))})


def _read_back_blends(world: World, frame: FrameSketch) -> None:
    """The working cube takes the size of the demo's small source cubes."""
    side, mips = stormveil.TIERS["high"][1], stormveil.CUBE_MIPS
    frame.resources["working cube"].description.update(width=side, height=side, mips=mips)
    for dispatch in frame.find(BLEND):
        del dispatch.bindings["uav"][mips:]
        (rate,) = struct.unpack_from("<f", dispatch.binding("b0")["before"])
        first, second = (_first_block(dispatch, register) for register in ("t0", "t1"))
        block = first if world.breaks("env-regions.working-cube-blend") else (1 - rate) * first + rate * second
        levels = [np.tile(block, (side // 4, side // 4, 1))[: side >> mip, : side >> mip] for mip in range(mips)]
        for mip in range(mips):
            dispatch.readback(f"u{mip}", after=levels * 6)


def _first_block(dispatch: Event, register: str) -> np.ndarray:
    """The demo's cubes repeat one block."""
    stored = dispatch.binding(register)["resource"].contents
    dispatch.readback(register, before=stored)
    return pixels.decode(stored[:16], "BC6H_UF16", 4, 4, 1)[0]


def _plant_luminance(world: World, frame: FrameSketch) -> None:
    """The source is an open question. The demo takes the lead that the volume records hold it."""

    def luminance(group: int, state: int) -> list[float]:
        return [0.011 * (state + 1), -0.0173, 0.0291, 0.37 + group / 1013]

    records = VolumeInfoDocument(stormveil.MAP)
    world.files[stormveil.GAME, records.path] = records
    for group in (0, LIT_GROUP):
        for state in stormveil.STATES:
            records.add(group, state, luminance(group, state))
    for number, draw in zip(stormveil.BOXES, frame.find(DRAWS), strict=False):
        first, second = (luminance(number, state) if number == LIT_GROUP else [0.0] * 4 for state in (5, 6))
        constants = {"g_ivShLuminance0": (512, first), "g_ivShLuminance1": (528, second)}
        draw.constants("b3", stormveil.REGION_BLOCK, constants)
    if world.breaks("env-regions.sh-luminance"):
        box = world.layout(stormveil.GAME, stormveil.MAP).regions[0]
        box.put("type_data", 0x10, "4f", *luminance(LIT_GROUP, 5))
