"""Two whole frames of each game, with all twenty passes, and the shader bundles that hold their programs.

These frames record every event with its state and with what it reads and writes. Constants, samplers, meshes and
contents are not recorded, apart from the few that claims about the passes need.
"""

import struct
from typing import Any, NamedTuple

from workbench.demo.programs import compiled, program_named
from workbench.demo.world import World
from workbench.demo.writers.frame import Event, FrameSketch, Resource


class Scene(NamedTuple):
    game: str
    view: tuple[int, int]
    tags: str  # S Sekiro, E Elden Ring, w reflections (in Elden Ring, water), l a shadowed local light
    output: str = "R10G10B10A2_UNORM"


SCENES = {
    "elden-ring-whole": Scene("elden-ring", (2560, 1440), "Ewl"),
    "elden-ring-whole-small": Scene("elden-ring", (200, 104), "E", "R8G8B8A8_UNORM"),
    "sekiro-whole": Scene("sekiro", (1920, 1080), "Sw"),
    "sekiro-whole-small": Scene("sekiro", (1280, 720), "Sw"),
}

# Tags, names, format, and the size unless it is the view's. In STEPS, `name/4` is a quarter of the view, rounded up.
TEXTURES = """
S | sun-map | R16_TYPELESS | 4096 4096
S | still-map | R16_TYPELESS | 4096 2048
E | sun-map | D16_UNORM | 8192 4096
E | still-map | D16_UNORM | 6144 4096
E | light-map | D16_UNORM | 4096 4096
  | depth | D32_FLOAT_S8X24_UINT
  | g0 graded | R10G10B10A2_UNORM
  | g1 ui | R8G8B8A8_UNORM
S | g2 g3 | R8G8B8A8_UNORM
E | g2 | R8G8B8A8_UNORM_SRGB
E | g3 | R8G8_UNORM
  | g4 ssr particles mist | R16G16B16A16_FLOAT
  | ao ao-raw ao-steady cascades volume | R8_UNORM
  | mask motion velocity | R8G8_UNORM
  | ssr-depth | R32_FLOAT
  | tiles | R32G32_FLOAT
  | nearest lum1 adapted adapted-before | R32G32_FLOAT | 1 1
  | lum64 | R32G32_FLOAT | 64 64
  | lum16 | R32G32_FLOAT | 16 16
  | lum4 | R32G32_FLOAT | 4 4
  | scene light ambient0 ambient1 lit blurred steady glow bloom glare meter | R11G11B10_FLOAT
  | cube0 cube1 | BC6H_UF16 | 128 128
  | x0 y0 z0 w0 x1 y1 z1 w1 | BC7_UNORM | 8 4 8
  | brdf | R16G16_UNORM | 256 256
S | fog-sun | R16_FLOAT | 120 72 16
S | fog0 fog1 | R32_UINT | 120 72 16
S | fog | R16G16B16A16_FLOAT | 120 72 18
E | fog-sun fog-soft | R16_FLOAT | 144 88 36
E | fog0 fog1 | R32_UINT | 144 88 36
E | fog | R16G16B16A16_FLOAT | 144 88 38
  | curve | R16_FLOAT | 1024 1
S | look-up | R32G32B32A32_FLOAT | 16 16 16
E | look-up | R16G16B16A16_FLOAT | 16 16 16
"""

# Tags, program, what it writes, what it reads, and a style or the values of N to repeat it for (M is twice N).
STEPS = """
   | M[Stone]_Depth | still-map | | caster
   | GXRend_CopyShadowMapDepth | sun-map | still-map
   | C[Armour]_Depth | sun-map | | caster
El | M[Stone]_Depth | light-map | | caster 1 2 3
   | M[Stone]_Gbuf | g0 g1 g2 g3 depth | | opaque 1 2 3
   | M[Moss]_Gbuf | g0 g1 g2 g3 g4 depth | | opaque 1 2
   | P[Skin]_Gbuf | g0 g1 g2 g3 depth | | opaque
   | P[Cloth]_Gbuf | g0 g1 g2 g3 depth | | opaque 1 2
   | C[Armour]_Gbuf | g0 g1 g2 g3 depth | | opaque
   | DepthScale2x2OutputDepth | depth/2 | depth
E  | DepthScale2x2OutputDepth | depth/4 | depth/2
E  | DownSampleDepth16CS | tiles/16 nearest | depth | compute
   | ScreenSpaceAO2_WithNormal | ao-raw/2 | depth/2 g0
   | ScreenSpaceAO2_SeparatedReProj | ao-steady/2 | ao-raw/2
   | ScreenSpaceAO2_BilateralUpScale | ao | ao-steady/2 depth
   | GXScreenSpaceCascadedShadow_PCF9 | cascades | depth t32=sun-map
S  | GXViewSpaceShadowVolume_Draw | volume/2 | depth/2 sun-map
S  | GXViewSpaceShadowVolume_Blur | volume/M | volume/N | 2 4
S  | GXRend_CompositeShadowMask | mask | cascades ao volume/8
E  | GXRend_CompositeShadowMask | mask | cascades ao
S  | GXSsrConvertDepth | ssr-depth/2 | depth
S  | GXSsrNew | ssr@1 | ssr-depth/2 g0
Ew | unnamed | ssr@1 | depth g0
w  | GXSsrTexDownScale | ssr@M | ssr@N | 1 2 4 8 16
w  | GXSsrTexBlur2 | ssr@M | ssr@N | 1 2 4 8 16
S  | GXEnvMapRegion[Box][DiffSpc] | ambient0 ambient1 | t25=cube0 t27=x0 y0 z0 w0 | box 1 2 3
E  | GXEnvMapRegion[Box][DiffSpc][Lerp] | ambient0 ambient1 | t25=cube0 cube1 x0 y0 z0 w0 x1 y1 z1 w1 | box 1 2 3
w  | GXLightDeferredAOWithSsr | scene light | t5=g3 ambient1 ambient0 t32=mask t39=brdf t44=ssr@
   | GXLightAcc_DDirLightShadowed1 | scene light | g0 depth t32=mask | add
S  | GXLightOrganize16 | light-lists | depth | compute
E  | GXLightOrganize8 | light-lists tile-records | tiles/16 | compute
S  | GXRend_TileBasedLighting | scene light depth | light-lists ao | add
E  | GXRend_TileBasedLighting | scene light depth | light-lists tile-records mask | add
El | GXLightAcc_DPointLightShadowed1 | scene light | g0 t7=light-map | add
   | GXLightCmbAlbedo | lit depth | light g2
   | GXSssBlurX | blurred depth | lit
   | GXSssBlurY | lit depth | blurred
   | GXLightComposite | scene depth | lit | add
E  | OutputColor | scene depth | | fill
E  | M[Clouds9]_FwdSdw | scene depth | | shell
Ew | M[Water]_FwdSdw | scene depth | ssr@ | glass
   | GXVolumetricFog_DirLightShadowReproj | fog-sun | sun-map | froxels
E  | GXVolumetricFog_DirLightShadowPostFilter | fog-soft | fog-sun | froxels
S  | GXVolumetricFog_WriteInScatteringPreShadowed | fog0 fog1 | fog-sun | froxels
E  | GXVolumetricFog_WriteInScatteringPreShadowed | fog0 fog1 | fog-soft | froxels
   | GXVolumetricFog_PointLight | fog0 fog1 | | froxels
   | GXVolumetricFog_SolveVolumetricFog | fog | fog0 fog1 | froxels
   | GXVolumetricFog_SceneComposite | scene | fog depth | add
E  | GXFogVolume_Draw | mist/2 | depth/2 | box
E  | GXFogVolume_Composite | scene | mist/2 | add
S  | GXSimple_Transform_V | scene light depth | | probe
S  | M[Sky]_SkyDome_Ver2 | scene light depth | fog | dome
S  | M[Moon] | scene light depth | fog | moon
S  | M[LandScape]_FarMountain | scene light depth | fog | mountains
S  | M[LandScape]_CloudFog | scene light depth | fog | clouds
   | GXFfxSprite | scene glow depth | | glass
   | GXFfxSprite | particles/2 depth/2 | | glass
   | SampleBilateralDepthBlurTwo3 | scene | particles/2 | add
   | MotionBlurWriteCMBVelocity | velocity | depth
   | StencilAndMotionVectorPreprocess | motion | velocity
   | TempAA[StencilMask] | steady | scene motion
   | SharpenFilter | scene | steady
   | EmissiveToGlowPS | glow/2 | glow
   | Sample13Weight | glow/M | glow/N | 2 4 8 16 32 64
E  | Sample13Weight | glow/256 | glow/128
E  | GlowCompositeSinglePS | glow/128 | glow/256 | add
   | GlowCompositeSinglePS | glow/N | glow/M | add 64 32 16 8 4
   | GlowCompositeSinglePS | glow/2 | glow/4
E  | ToneMap_DownSample2x2PS | meter/2 | scene
E  | ToneMap_ColorToLuminancePS | lum64 | meter/2
S  | ToneMap_ColorToLuminancePS | lum64 | scene
   | ToneMap_ScaleLuminancePS | lum16 | lum64
   | ToneMap_ScaleLuminancePS | lum4 | lum16
   | ToneMap_ScaleLuminancePS | lum1 | lum4
   | ToneMap_AdaptedLuminancePS | adapted | lum1 t4=adapted-before
   | ToneMap_WriteReinhardExToneMappingTablePS | curve |
S  | ToneMap_Blend2Dto3DLUTCS | look-up | | compute
E  | ToneMap_Copy2Dto3DLUTCS | look-up | | compute
   | ToneMap_BrightPassTemporalPS | bloom/8 | scene
   | ToneMap_BloomGaussBlurPS | bloom/M | bloom/N | 8 16 32 64 128
   | ToneMap_BloomCompositeUpScalePS | bloom/8 | bloom/256 | add
   | ToneMap_BloomCompositeSinglePS | glare/2 | bloom/8
   | ToneMap_BloomCompositeSinglePS | glare/2 | glow/2 | add
S  | ToneMap_TabledToneMapLUTPS | picture | scene glare/2 curve look-up
E  | ToneMap_TabledToneMapLUTPS | graded | scene glare/2 curve look-up
E  | ToneMap_PostOETFPS | picture | graded
   | GuiShape | ui | | glass
   | GXSimple_BlendUI_SDR2SDR_F | back-buffer | picture ui
"""

_ALPHA = ("SrcAlpha", "InvSrcAlpha")
_SKY = {"blend": _ALPHA, "cull": "Back", "depth_write": True}
STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "add": {"blend": ("One", "One")},
    "caster": {"count": 900, "depth_write": True, "depth_func": "LessEqual"},
    "opaque": {"count": 900, "depth_write": True},
    "box": {"count": 36, "blend": _ALPHA},
    "glass": {"count": 60, "blend": _ALPHA},
    "fill": {"vertex": "ScreenSpaceQuadShaderZ"},
    "shell": {"count": 6336, "blend": (*_ALPHA, "One", "Zero"), "depth_write": True},
    "probe": {"count": 36, "write_mask": 0},
    **{name: {"count": n, **_SKY} for name, n in {"dome": 1824, "moon": 6, "mountains": 900, "clouds": 60324}.items()},
}
TRIANGLE = struct.pack("<18f", -1, 1, 1, 1, 0, 0, 3, 1, 1, 1, 2, 0, -1, -3, 1, 1, 0, 2)

# How each claim is broken: a program that is moved behind another, or a texture that is changed.
MOVES = {
    "shared-order": ("EmissiveToGlowPS", "ToneMap_AdaptedLuminancePS"),
    "shadow-mask": ("GXScreenSpaceCascadedShadow_PCF9", "GXRend_CompositeShadowMask"),
    "light-order": ("GXLightDeferredAOWithSsr", "GXLightAcc_DDirLightShadowed1"),
    "effects-and-taa": ("SampleBilateralDepthBlurTwo3", "SharpenFilter"),
}
CHANGES: dict[str, dict[str, dict[str, Any]]] = {
    "shadow-targets": {"sun-map": {"format": "D32_FLOAT"}},
    "gbuffer-formats": {"g1": {"format": "R16G16_FLOAT"}},
    "depth-reduction": {"depth/2": {"width": 30}},
    "ambient-occlusion": {"ao": {"width": 30}},
    "tone-chain": {"curve": {"width": 256}},
}


def plant(world: World) -> dict[str, FrameSketch]:
    frames = {}
    for name, scene in SCENES.items():
        frames[name] = world.frames[name] = frame = _Builder(world, name, scene).frame
        _break_rules(world, frame)
    _plant_bundles(world, list(frames.values()))
    return frames


def _rows(table: str, tags: str) -> list[list[str]]:
    rows = [[cell.strip() for cell in f"{line}|".split("|")] for line in table.strip("\n").splitlines()]
    return [row[1:] for row in rows if set(row[0]) <= set(tags)]


class _Builder:
    def __init__(self, world: World, name: str, scene: Scene) -> None:
        display = {"display bits": 8 if scene.output.startswith("R8") else 10}
        self.frame, self.scene = FrameSketch(scene.game, session=name, label="whole", notes=display), scene
        self.rounds_down = world.breaks("frame-passes.sizes-round-up")
        self.formats = dict.fromkeys(("picture", "back-buffer"), (scene.output, ""))
        for names, format, size, *_ in _rows(TEXTURES, scene.tags):
            self.formats |= dict.fromkeys(names.split(), (format, size))
        for program, writes, reads, options, *_ in _rows(STEPS, scene.tags):
            style = "".join(filter(str.isalpha, options))
            for n in [int(word) for word in options.split() if word.isdigit()] or [1]:
                named = [text.replace("N", str(n)).replace("M", str(2 * n)).split() for text in (writes, reads)]
                self._step(program, named[0], named[1], style)

    def _step(self, program: str, writes: list[str], reads: list[str], style: str) -> None:
        order, computes = len(self.frame.events), style in ("compute", "froxels")
        depths = [name for name in writes if name.startswith("depth") or name.endswith("-map")]
        written = [self._view(name) for name in writes if name not in depths]
        if computes:
            size = written[0][0].description
            groups = (size["width"] // 8, size["height"] // 8, 1) if style == "froxels" else (1, 1, 1)
            event = self.frame.dispatch(order, program, groups)
        else:
            depth = self._view(depths[0])[0] if depths else None
            state: dict[str, Any] = {"depth_write": not written, "command_list": "scene", **STYLES[style]}
            event = self.frame.draw(order, program, targets=[found for found, _ in written], depth=depth, **state)
        for slot, (resource, view) in enumerate(written):
            event.bind(f"u{slot}", resource) if computes else event.binding(f"o{slot}").update(view)
        slot = -1
        for read in reads:
            register, _, name = read.rpartition("=")
            slot = int(register[1:]) if register else slot + 1
            resource, view = self._view(name)
            event.bind(f"t{slot}", resource, **view)
        if self.scene.game == "sekiro" and event.fields.get("count") == 3:
            event.bind("vb0", self.frame.buffer("triangle", TRIANGLE), stride=24)
        for role in ("cb", "sampler", "vertex", "index"):
            if not event.bindings.get(role):
                event.bindings.pop(role, None)

    def _view(self, name: str) -> tuple[Resource, dict[str, Any]]:
        """`ssr@4` is the mip that is a quarter as wide as the first, and `ssr@` is all of them."""
        if name in ("light-lists", "tile-records"):
            return self._tile_buffer(name), {}
        name, has_mips, level = name.partition("@")
        stem, _, divisor = name.partition("/")
        format, fixed = self.formats[stem]
        by = 2 if has_mips else int(divisor or 1)
        scaled = [max(1, side // by) if self.rounds_down else -(-side // by) for side in self.scene.view]
        more: dict[str, Any] = {"mips": 6} if has_mips else {}
        if stem.startswith("cube"):
            more = {"layers": 6, "mips": 7 if self.scene.game == "sekiro" else 5}
        texture = self.frame.texture(name, format, *(map(int, fixed.split()) if fixed else scaled), **more)
        return texture, {"mip": int(level).bit_length() - 1, "mips": 1} if level else {}

    def _tile_buffer(self, name: str) -> Resource:
        side, list_bytes = (16, 64) if self.scene.game == "sekiro" else (32, 384)
        tiles = -(-self.scene.view[0] // side) * -(-self.scene.view[1] // side)
        return self.frame.buffer(
            name, size=tiles * list_bytes if name == "light-lists" else -(-tiles * 12 // 256) * 256
        )


def _break_rules(world: World, frame: FrameSketch) -> None:
    def move(program: str, behind: str) -> None:
        for event in frame.find(program):
            event.order = frame.find(behind)[-1].order + 0.5

    for claim, programs in MOVES.items():
        if world.breaks(f"frame-passes.{claim}"):
            move(*programs)
    for claim, changes in CHANGES.items():
        for name, change in changes.items() if world.breaks(f"frame-passes.{claim}") else ():
            frame.resources[name].description.update(change)
    for event in frame.find("GXSsrTexDownScale")[1:2] if world.breaks("frame-passes.reflections") else ():
        event.binding("o0")["mip"] = 5
    for event in frame.find("M[Water]*") if world.breaks("frame-passes.ssr-needs-water") else ():
        event.names["ps"] = "M[Glass]_FwdSdw"
    if world.breaks("frame-passes.fullscreen-triangle"):
        frame.find("SharpenFilter")[0].fields["count"] = 6
    if world.breaks("frame-passes.region-draw-count"):
        frame.find("GXEnvMapRegion[*")[0].fields["instances"] = 2
    if world.breaks("frame-passes.output-format"):
        frame.resources["picture"].description["format"] = "R11G11B10_FLOAT"
    if world.breaks("frame-passes.fog-sky-order"):
        at_the_gate(frame)
        fog = "GXVolumetricFog_SceneComposite"
        move(*((fog, "M[Sky]*") if frame.game == "sekiro" else ("M[Clouds9]*", fog)))
    if frame.game == "sekiro":
        splits = [10.0, 50.0, 200.0, 0.0]
        if world.breaks("frame-passes.shadow-splits"):
            at_the_gate(frame)
            splits[1] = 30.0
        (cascades,) = frame.find("GXScreenSpaceCascadedShadow*")
        cascades.bindings["cb"] = []
        cascades.constants("b0", "cbPerScene", {"CascadeSelectDist": (320, splits)})


def at_the_gate(frame: FrameSketch) -> None:
    """Say that a frame is of the page's own place and hour. Some claims can be refuted only there."""
    frame.manifest |= (
        {"map": "m11_01_00_00", "hour": 18} if frame.game == "sekiro" else {"map": "m10_00_00_00", "hour": 8}
    )


def _plant_bundles(world: World, frames: list[FrameSketch]) -> None:
    for frame in frames:
        for event in frame.events:
            name = event.names[event.stage]
            if name == "unnamed":
                event.names[event.stage] = ""
                event.bytecode[event.stage] = compiled(world, "blank", f"{frame.game}.ppo")
            else:
                file_name = f"{name}.{event.stage[0]}po"
                event.bytecode[event.stage] = program_named(world, frame.game, _bundle(world, event), file_name)


def _bundle(world: World, event: Event) -> str:
    name = event.program
    if name.startswith(("M[", "P[", "C[")):
        return "shaderbdle"
    if name.startswith(("GXSimple", "Gui")) or (world.breaks("frame-passes.program-bundles") and "Sharpen" in name):
        return "gxshader"
    if name.startswith("GXFfx"):
        return "gxffxshader"
    return "gxrenderershader" if name.startswith("GX") else "gxposteffect"
