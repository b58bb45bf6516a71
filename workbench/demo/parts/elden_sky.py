"""Elden Ring's sky: its assets and materials, three morning frames of the fill and the shell, and one at night."""

from typing import Any

import numpy as np

from workbench.demo.parts import frame_passes
from workbench.demo.world import World
from workbench.demo.writers import sky
from workbench.demo.writers.flver import ModelDocument
from workbench.demo.writers.frame import Event, FrameSketch

GAME, SHELL, WIDTH, HEIGHT = "elden-ring", "AEG096_603", 64, 36
# The map that places each asset, its material, and its radius, bottom, top and count of indices.
ASSETS: dict[str, tuple[Any, ...]] = {
    "AEG096_010": ("m60_00_00_99", "Field_Skysphere_10", 30000, -9000, 20000, 900),
    "AEG096_102": ("m60_00_00_99", "Field_Skysphere_10", 40000, -9000, 24000, 900),
    "AEG096_400": ("m60_00_00_99", "Field_Skysphere_Clouds_400", 24000, 0, 9000, 6336),
    "AEG096_410": ("m60_00_00_99", "Field_Skysphere_Clouds_410", 18000, 0, 4000, 300),
    SHELL: ("m10_00_00_99", "Field_Skysphere_Clouds_603", 36000, -6000, 15000, 6336),
    "AEG099_001": ("", "Stone", 3, 0, 4, 36),
}
# The shader, the blend mode, and whether depth writes are off.
MATERIALS = {
    "Field_Skysphere_10": ("M[Sky9]", 0, False),
    "Field_Skysphere_Clouds_400": ("M[Clouds5]", 2, False),
    "Field_Skysphere_Clouds_410": ("M[DistantClouds]_001", 2, True),
    "Field_Skysphere_Clouds_411": ("M[DistantClouds]_001", 2, True),
    "Field_Skysphere_Clouds_603": ("M[Clouds9]", 2, False),
}
CAMERAS = [(31.25, 5.5, -12.1), (36.7, 6.5, -9.3), (28.4, 8.0, -17.9)]
CLOUDS = (*sky.ALPHA, "One", "Zero")


def plant(world: World) -> None:
    for name, (shader, mode, no_write) in MATERIALS.items():
        mode = 0 if name.endswith("411") and _breaks(world, "material-blend-modes") else mode
        sky.materials(world, GAME).add(
            name, f"{shader}.spx", {"g_BlendMode": mode, "g_GX_bDisableDepthWrite": no_write}
        )
    models = {name: _asset(world, name, *facts) for name, facts in ASSETS.items()}
    shell = models[SHELL]
    if _breaks(world, "shell-identity") | (small := _breaks(world, "shell-mesh")):
        sky.add_dome(shell := ModelDocument("other"), "", 300 if small else 35000, -60, 150, 6336)
    for number, camera in enumerate(CAMERAS):
        world.frames[f"gate-sky-{number}"] = _morning(world, shell, camera, read_back=not number)
    world.frames["gate-sky-night"] = _night(world)
    _add_to_whole(world, world.planted(frame_passes.plant)["elden-ring-whole-small"])


def _add_to_whole(world: World, frame: FrameSketch) -> None:
    (shell,) = frame.find("M[Clouds9]*")
    _place_shell(world, shell, CAMERAS[0])
    size = frame.resources["depth"].description
    shell.readback("depth", before=_depth(size["width"], size["height"]))
    into: dict[str, Any] = {"targets": [frame.resources["scene"]], "depth": frame.resources["depth"], "count": 900}
    for claim, program in {"shell-alone": "M[Banner]_FwdSdw", "only-fill-and-shell": "M[Sky9]_FwdSdw"}.items():
        if _breaks(world, claim):
            frame_passes.at_the_gate(frame)
            sky.place(frame.draw(shell.order - 0.5, program, **into), CAMERAS[0], sky.matrix(CAMERAS[0]))
    if _breaks(world, "no-later-material"):
        frame.find("SampleBilateral*")[0].order = frame.find("SharpenFilter")[0].order + 0.5


def _breaks(world: World, claim: str) -> bool:
    return world.breaks(f"elden-sky.{claim}")


def _asset(world: World, name: str, map: str, material: str, radius: float, *rest: Any) -> ModelDocument:
    model = world.files[GAME, f"/asset/aeg/{name[:6]}/{name}.geombnd.dcx".lower()] = ModelDocument(name)
    sky.add_dome(
        model, f"{material}.matxml", 30 if name == "AEG096_010" and _breaks(world, "asset-family") else radius, *rest
    )
    if map:
        height = 40 * (name == SHELL and _breaks(world, "shell-own-height"))
        map = map.replace("_99", "_00") if _breaks(world, "asset-placement") else map
        world.layout(GAME, map).add_part(f"{name}_0000", "asset", position=(0, height, 0))
    return model


def _depth(width: int, height: int) -> np.ndarray:
    """Battlements against the sky."""
    x, y = np.meshgrid(np.arange(width) / width, np.arange(height) / height)
    return 0.01 * (y > 0.35 + 0.5 * np.abs(x - 0.55) - 0.1 * (x * 16 % 2 < 1))


def _place_shell(world: World, draw: Event, camera: sky.Vector) -> None:
    x, _, z = CAMERAS[0] if _breaks(world, "shell-follows-camera") else camera
    sky.place(draw, camera, sky.matrix((x, -16, z)), near=0)
    for claim, name, offset in [("zero-depth", "FC_MatrixProj", 256), ("never-occludes", "VC_MatrixViewProj", 384)]:
        if _breaks(world, f"shell-{claim}"):
            draw.constants("b8", "cbSceneParam", {name: (offset, sky.projection(0.01))}, stage="vs")


def _sketch() -> tuple[FrameSketch, dict[str, Any]]:
    frame = FrameSketch(GAME, map="m10_00_00_00", filtered=True)
    scene = frame.texture("scene", "R11G11B10_FLOAT", WIDTH, HEIGHT)
    return frame, {"targets": [scene], "depth": frame.texture("depth", "D32_FLOAT_S8X24_UINT", WIDTH, HEIGHT)}


def _morning(world: World, model: ModelDocument, camera: sky.Vector, read_back: bool) -> FrameSketch:
    frame, into = _sketch()
    frame.draw(1, "GXLightComposite", depth_write=False, **into)
    fill = frame.draw(
        2, "OutputColor", vertex="ScreenSpaceQuadShaderZ", depth_write=_breaks(world, "fill-draw"), **into
    )
    fill.constants("b0", "cbColor", {"g_fillColor": (0, [(40 / 255) ** 2] * 3 + [128 / 255])})
    fill.constants("b0", "cbVtxParam", {"g_vtxParam": (0, [0.0] * 4)}, stage="vs")
    shell = frame.draw(3, "M[Clouds9]_FwdSdw", count=6336, blend=CLOUDS, **into)
    sky.bind_mesh(frame, shell, model)
    _place_shell(world, shell, camera)
    sky.place(frame.draw(4, "M[Banner]_FwdSdw", count=60, blend=CLOUDS, **into), camera, sky.matrix((40, 2, 9)))
    fog = [
        frame.draw(order, program, targets=into["targets"], blend=("One", "One"))
        for order, program in [(5, "GXVolumetricFog_SceneComposite"), (6, "GXFogVolume_Composite")]
    ]
    if read_back:
        depth = _depth(WIDTH, HEIGHT)
        shell.readback("depth", before=depth, after=depth)
        covered = np.roll(depth == 0, 2 * _breaks(world, "shell-coverage"), axis=0)
        scene, columns = np.full((HEIGHT, WIDTH, 3), 0.25), np.arange(WIDTH) + np.zeros((HEIGHT, 1))
        fogged = columns > (50 if _breaks(world, "later-writers") else 0)
        for draw, touched in zip([shell, *fog], [covered, fogged, columns > 1], strict=True):
            draw.readback("o0", before=scene, after=(scene := scene + 0.125 * touched[..., None]))
    return frame


def _night(world: World) -> FrameSketch:
    frame, into = _sketch()
    for shader, mode, no_write in list(MATERIALS.values())[:3]:
        state: dict[str, Any] = {"blend": CLOUDS if mode else (), "depth_write": not no_write}
        if shader == "M[Sky9]":
            state["depth_func"] = "AlwaysTrue" if _breaks(world, "draw-states") else "GreaterEqual"
            state["depth_write"] = not _breaks(world, "states-follow-materials")
        sky.place(frame.draw(3, f"{shader}_FwdSdw", count=900, **state, **into), CAMERAS[0], sky.matrix((0, 0, 0)))
    return frame
