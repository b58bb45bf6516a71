"""The light passes' details, added to the whole frames: stencil, constants, samplers and one tiled-light read-back."""

from collections.abc import Callable

import numpy as np

from workbench.demo.parts import frame_passes
from workbench.demo.world import World
from workbench.demo.writers.frame import Event, FrameSketch

Breaks = Callable[[str], bool]

SUN, CASCADES = "GXLightAcc_DDirLightShadowed1", "GXScreenSpaceCascadedShadow_PCF9"
REFERENCES = {"M[Stone]_Gbuf": (16, 18, 50), "M[Moss]_Gbuf": (210, 242), "P[Skin]_Gbuf": (88,)}
REFERENCES |= {"P[Cloth]_Gbuf": (80, 80), "C[Armour]_Gbuf": (144,)}
TOWARDS_SUN = np.array([0.48, 0.6, -0.64])
PROJECTION = np.array([[1.2, 0, 0, 0], [0, 2.1, 0, 0], [0, 0, 0, 0.1], [0, 0, 1, 0]])
CAMERA = np.array([[0.8, 0, 0.6, 12], [0, 1, 0, 6], [-0.6, 0, 0.8, -40], [0, 0, 0, 1]])
TILE = 32


def plant(world: World) -> None:
    def breaks(claim: str) -> bool:
        return world.breaks(f"deferred-light.{claim}")

    frames = world.planted(frame_passes.plant)
    for frame in frames.values():
        _stencil(frame, breaks)
        if breaks("tile-size") and frame.resources["g0"].description["width"] > 1280:
            frame.find("GXLightOrganize*")[0].binding("u0")["size"] -= 100
        if breaks("pass-graph"):
            frame.find("GXLightComposite")[0].bind("t0", frame.resources["light"])
        if frame.game == "elden-ring":
            _constants(frame, breaks)
            _shadow_maps(frame, breaks)
    _read_back_tiles(frames["elden-ring-whole-small"], breaks)


def _stencil(frame: FrameSketch, breaks: Breaks) -> None:
    def state(event: Event, reference: int, test: str, mask: int, then: str = "Keep") -> None:
        event.state |= {"stencil_test": True, "stencil_ref": reference, "stencil_func": test, "stencil_pass": then}
        event.state |= {"stencil_read_mask": mask, "stencil_write_mask": 255 * (then != "Keep")}

    changes = {"stencil-geometry-bit": (18, 2), "stencil-object-kinds": (88, 24), "stencil-other-kinds": (80, 48)}
    changed = dict(change for claim, change in changes.items() if breaks(claim))
    for program, references in REFERENCES.items():
        for event, reference in zip(frame.find(program), references, strict=True):
            state(event, changed.get(reference, reference), "AlwaysTrue", 255, "Replace")
    for event in frame.find("GXRend_TileBasedLighting") + frame.find("GXLightComposite"):
        state(event, 16, "Equal", 0xFF if breaks("stencil-tests") else 0x10)
    state(frame.find("GXLightCmbAlbedo")[0], 255, "Equal", 0x10)
    for event in frame.find("GXSssBlur*"):
        state(event, 255, "Equal", 0x8)


def _constants(frame: FrameSketch, breaks: Breaks) -> None:
    upload, on_card = frame.buffer("upload", size=1 << 16, heap="upload"), frame.buffer("per-frame", size=512)
    (sun,) = frame.find(SUN)
    sun.bindings["cb"] = [{"stage": "ps", "slot": 5, "name": "cbLight"}]  # bound, but its contents are not recorded
    towards = -TOWARDS_SUN if breaks("shadow-colour-direction") else TOWARDS_SUN
    inverse = np.linalg.inv(PROJECTION)
    scene = {"FC_MatrixInvView": (64, CAMERA), "FC_MatrixProj": (256, PROJECTION), "FC_MatrixInvProj": (320, inverse)}
    scene |= {"FC_ShadowColor": (544, np.ones(4)), "FC_ShadowDir": (560, np.append(towards, 0))}
    sun.constants("b8", "cbSceneParam", scene, size=2016, buffer=upload)
    clock = {"FC_GlobalTime": (432, 100.0), "FC_TimeOfDay": (436, 8.0)}
    sun.constants("b9", "cbPerFrame", clock, size=448, buffer=upload if breaks("per-frame-buffer") else on_card)
    copies = {"g_InvProjMatrix": (0, inverse), "g_CameraMatrix": (128, CAMERA.T if breaks("matrix-copies") else CAMERA)}
    sun.constants("b0", "cbLightAccParam", copies, buffer=upload)

    across = np.cross(TOWARDS_SUN, [0, 1, 0])
    camera = np.eye(4)
    camera[:3, :3] = np.array([across, np.cross(across, TOWARDS_SUN), -TOWARDS_SUN]) / 200
    for caster in frame.find("C[Armour]_Depth"):
        caster.bindings["cb"] = []
        caster.constants("b8", "cbSceneParam", {"VC_MatrixViewProj": (384, camera)}, size=2016, buffer=upload)


def _shadow_maps(frame: FrameSketch, breaks: Breaks) -> None:
    for program, register, compare in [(SUN, "s8", ""), (CASCADES, "s12", "LessEqual")]:
        (event,) = frame.find(program)
        event.binding("t32")["name"] = "g_ShadowTexture"
        event.bindings["sampler"] = []
        event.bind(register, compare=compare)
    if breaks("shadow-texture-roles"):
        frame.find(SUN)[0].bind("t32", frame.resources["sun-map"], "g_ShadowTexture")
    for cell, caster in enumerate(frame.find("M[Stone]_Depth")[1:]):
        caster.state["viewport"] = [64 * cell, 0, 64, 64]
    for light in frame.find("GXLightAcc_DPointLight*") if breaks("local-shadow-atlas") else ():
        light.bind("t7", frame.resources["sun-map"])


def _read_back_tiles(frame: FrameSketch, breaks: Breaks) -> None:
    """Two round lights. A tile's record is two places in the list, then its counts."""
    width, height = frame_passes.SCENES["elden-ring-whole-small"].view
    y, x = np.mgrid[:height, :width]
    point, spot = (np.clip(1 - np.hypot(x - at[0], y - at[1]) / 24, 0, 1) for at in [(30, 28), (140, 70)])
    records, listed = [], 0
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            points, spots = (int(light[top : top + TILE, left : left + TILE].any()) for light in (point, spot))
            records += [listed, spots * (listed + points), points | spots << 16]
            listed += points + spots
    stored = np.array(records, "<u4").tobytes().ljust(frame.resources["tile-records"].description["size"], b"\0")
    frame.find("GXLightOrganize8")[0].readback("u1", after=stored)
    before = np.full((height, width, 3), 0.125)
    after = before + (point + spot + 0.1 * breaks("empty-tiles-unchanged") * (x >= width - 4))[..., None]
    frame.find("GXRend_TileBasedLighting")[0].readback("o0", before=before, after=after)
