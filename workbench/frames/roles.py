"""The roles that checks ask a frame for, and the names that play them. docs/roles.md shows this table.

Each constant here is a role's pattern, in which `|` parts alternatives. A frame knows a role by that pattern, so any of
its calls takes one, and puts the manifest's names in its place if there are some.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from workbench.base.games import GAMES
from workbench.claims.declared import choose
from workbench.errors import UsageError

Overrides = Mapping[str, Mapping[str, Sequence[str]]]  # names by game and role
ELDEN_RING, SEKIRO = "elden-ring", "sekiro"


class Role(NamedTuple):
    name: str
    kind: Literal["program", "constant"]
    pattern: str
    variants: tuple[str, ...]  # the names that are known to play it; the page measured the first, or one a game
    games: tuple[str, ...]


ROLES: dict[str, Role] = {}  # by pattern


def _program(name: str, pattern: str, variants: str = "", only: str = "") -> str:
    known = tuple((variants or pattern.strip("*")).split())
    ROLES[pattern] = Role(name, "program", pattern, known, (only,) if only else tuple(GAMES))
    return pattern


def _constant(name: str, pattern: str, only: str = "") -> str:
    ROLES[pattern] = Role(name, "constant", pattern, tuple(pattern.split("|")), (only,) if only else tuple(GAMES))
    return pattern


def _each(stem: str, endings: str) -> str:
    return " ".join(stem + ending for ending in endings.split())


# Programs, in the order of a frame. The names are those of the wiki's pages on the frame, the tone map, the G-buffer,
# the bundles, the samplers and the effects. Public notes add _Cloud and GXLightDeferredAO.
# The fog's lights are a guess.
SHADOW_COPY = _program("shadow-copy", "GXRend_CopyShadowMapDepth*")
DEPTH_HALVING = _program("depth-halving", "*DepthScale2x2OutputDepth*")
DEPTH_TILES = _program("depth-tiles", "*DownSampleDepth16CS*", only=ELDEN_RING)
OCCLUSION_START = _program(
    "occlusion-start", "*ScreenSpaceAO2_WithNormal*", _each("ScreenSpaceAO2_", "WithNormal WithNormalReProj")
)
OCCLUSION_HISTORY = _program(
    "occlusion-history",
    "*ScreenSpaceAO2_SeparatedReProj*|*ScreenSpaceAO2_ReProj*",
    _each("ScreenSpaceAO2_", "SeparatedReProj ReProj"),
)
OCCLUSION = _program("occlusion", "*ScreenSpaceAO2_BilateralUpScale*")
CASCADES = _program(
    "cascades",
    "GXScreenSpaceCascadedShadow*",
    _each("GXScreenSpaceCascadedShadow_", "PCF9 PCF9_Fade PCF4 PCF4_Fade Soft Soft_Fade"),
)
SHADOW_VOLUME = _program("shadow-volume", "GXViewSpaceShadowVolume*", only=SEKIRO)
MASK = _program("shadow-mask", "GXRend_CompositeShadowMask*")
REFLECTION_DEPTH = _program("reflection-depth", "GXSsrConvertDepth*", only=SEKIRO)
REFLECTION_RAYS = _program("reflection-rays", "GXSsrNew*")
REFLECTIONS = _program("reflections", "GXSsrTexDownScale*")
REFLECTION_BLUR = _program("reflection-blur", "GXSsrTexBlur2*")
CUBE_BLEND = _program("cube-blend", "GXEnvMapRegion_CopyCubeToCubeLerp*", only=ELDEN_RING)
REGION = _program(
    "region",
    "GXEnvMapRegion[*",
    _each("GXEnvMapRegion[Box]", "[DiffSpc] [DiffSpcPcc] [Diff] [SpcPcc] [DiffSpc][Lerp] [DiffSpc][LerpDiff]")
    + " GXEnvMapRegion[Stencil]",
)
PARALLAX_REGION = _program(
    "parallax-region", "GXEnvMapRegion[*Pcc*", _each("GXEnvMapRegion[Box]", "[DiffSpcPcc] [SpcPcc]"), SEKIRO
)
BLENDING_REGION = _program(
    "blending-region", "GXEnvMapRegion[*[Lerp*", _each("GXEnvMapRegion[Box][DiffSpc]", "[Lerp] [LerpDiff]"), ELDEN_RING
)
AMBIENT = _program("ambient", "GXLightDeferredAO*", _each("GXLightDeferred", "AOWithSsr AO"))
AMBIENT_WITH_REFLECTIONS = _program("ambient-with-reflections", "GXLightDeferredAOWithSsr*")
SUN = _program("sun", "GXLightAcc_DDirLight*", _each("GXLightAcc_DDirLight", "Shadowed1 1 Shadowed1_Cloud"))
ORGANISER = _program("light-lists", "GXLightOrganize*", _each("GXLightOrganize", "8 16"))
TILED = _program("tiled-lights", "GXRend_TileBasedLighting*")
POINT_LIGHT = _program(
    "shadowed-point-light", "GXLightAcc_DPointLightShadowed*", "GXLightAcc_DPointLightShadowed1", ELDEN_RING
)
ALBEDO = _program("albedo", "GXLightCmbAlbedo*")
SKIN_BLUR = _program("skin-blur", "GXSssBlur*", _each("GXSssBlur", "X Y"))
SKIN_BLUR_ACROSS = _program("skin-blur-across", "GXSssBlurX*")
SKIN_BLUR_DOWN = _program("skin-blur-down", "GXSssBlurY*")
LIGHT_COMPOSITE = _program("light-composite", "GXLightComposite*")
FILL = _program("fill", "OutputColor*", only=ELDEN_RING)
FOG_SHADOW = _program("fog-shadow", "GXVolumetricFog_DirLightShadowReproj*")
FOG_FILTER = _program("fog-filter", "GXVolumetricFog_DirLightShadowPostFilter*", only=ELDEN_RING)
FOG_SCATTERING = _program(
    "fog-scattering", "GXVolumetricFog_WriteInScattering*", "GXVolumetricFog_WriteInScatteringPreShadowed"
)
FOG_POINT_LIGHT = _program("fog-point-light", "GXVolumetricFog_*Point*")
FOG_SPOT_LIGHT = _program("fog-spot-light", "GXVolumetricFog_*Spot*")
FOG_SOLVE = _program("fog-solve", "GXVolumetricFog_SolveVolumetricFog*")
FOG_COMPOSITE = _program("fog-composite", "GXVolumetricFog_SceneComposite*")
FOG_VOLUMES = _program("fog-volumes", "GXFogVolume*", only=ELDEN_RING)
SHELL = _program("cloud-shell", "M[Clouds9]*", _each("M[Clouds9]_", "FwdSdw Fwd FwdSSdw"), ELDEN_RING)
DOME = _program("dome", "M[Sky]_SkyDome_Ver2*", _each("M[Sky]_SkyDome_Ver2_0_", "Fwd FwdSdw FwdSSdw"), SEKIRO)
MOON = _program("moon", "M[Moon]*", only=SEKIRO)
MOUNTAINS = _program("mountains", "M[LandScape]_FarMountain*", only=SEKIRO)
CLOUD_LAYER = _program("cloud-layer", "M[LandScape]_CloudFog*", only=SEKIRO)
WATER = _program("water", "M[Water]*", only=ELDEN_RING)
EFFECTS = _program(
    "effects",
    "GXFfx*|*_VFX_*",
    _each("GXFfxtessellate", "MultiTexture SoftMultiTextureGlowD") + " *_VFX_*",
)
PARTICLES = _program("particles", "*SampleBilateralDepthBlurTwo*", _each("SampleBilateralDepthBlurTwo", "3 1 2"))
VELOCITY = _program("velocity", "*MotionBlurWriteCMBVelocity*")
MOTION_MASK = _program("motion-mask", "*StencilAndMotionVectorPreprocess*")
ANTI_ALIASING = _program("anti-aliasing", "*TempAA*", "TempAA[StencilMask]")
SHARPEN = _program("sharpen", "*SharpenFilter*")
GLOW_START = _program("glow-start", "*EmissiveToGlow*", "EmissiveToGlowPS")
GLOW_HALVING = _program("glow-halving", "*Sample13Weight*")
GLOW_CLIMB = _program("glow-climb", "*GlowCompositeSingle*", "GlowCompositeSinglePS")
METER_HALVING = _program("meter-halving", "ToneMap_DownSample2x2*", "ToneMap_DownSample2x2PS", ELDEN_RING)
METER_START = _program("meter-start", "ToneMap_ColorToLuminance*", "ToneMap_ColorToLuminancePS")
METER_SCALE = _program("meter-scale", "ToneMap_ScaleLuminance*", "ToneMap_ScaleLuminancePS")
METER_ADAPT = _program("meter-adapt", "ToneMap_AdaptedLuminance*", "ToneMap_AdaptedLuminancePS")
TONE_CURVE = _program("tone-curve", "ToneMap_WriteReinhard*", "ToneMap_WriteReinhardExToneMappingTablePS")
LOOK_UP = _program("look-up", "ToneMap_*2Dto3DLUT*", _each("ToneMap_", "Blend2Dto3DLUTCS Copy2Dto3DLUTCS"))
BRIGHT_PASS = _program("bright-pass", "ToneMap_BrightPass*", "ToneMap_BrightPassTemporalPS")
GLARE = _program("glare", "ToneMap_BloomCompositeSingle*", "ToneMap_BloomCompositeSinglePS")
TONE_MAP = _program("tone-map", "ToneMap_TabledToneMapLUT*", "ToneMap_TabledToneMapLUTPS")
ENCODING = _program("encoding", "ToneMap_PostOETF*", "ToneMap_PostOETFPS", ELDEN_RING)
INTERFACE = _program("interface", "GXSimple_BlendUI*", "GXSimple_BlendUI_SDR2SDR_F")

# Constants that have more than one name, or that the two pages use without naming them for that game.
LIGHT_DIRECTION = _constant("light-direction", "Vec_0|FC_DirLightVec_0")
BOX_MATRIX = _constant("box-matrix", "g_envMapWorld")
SPLITS = _constant("cascade-splits", "CascadeSelectDist|FC_CascadeSelectDist", SEKIRO)
GLOW_TAPS = _constant("glow-taps", "g_avSampleOffsets", ELDEN_RING)
FOG_DENSITY = _constant("fog-density", "Global", SEKIRO)
FOG_HEIGHT = _constant("fog-height", "g_HeightFogParam", SEKIRO)
FOG_HEIGHT_ROW = _constant("fog-height-row", "g_HeightFactor", SEKIRO)
FOG_DEPTHS = _constant("fog-depths", "DepthRangeInfo", SEKIRO)
FOG_LOG_DEPTHS = _constant("fog-log-depths", "LogDepthRangeInfo", SEKIRO)
FOG_TANGENTS = _constant("fog-tangents", "ViewTangent", SEKIRO)
FOG_THICKNESS = _constant("fog-thickness", "PreComputed", SEKIRO)
FOG_EXTINCTION = _constant("fog-extinction", "ExtinctionScale", SEKIRO)
FOG_AMBIENT = _constant("fog-ambient", "AmbientColor", SEKIRO)
FOG_DIRECT = _constant("fog-direct", "DirLightDirectColor", SEKIRO)
FOG_OPPOSITE = _constant("fog-opposite", "DirLightOppositeColor", SEKIRO)


def measured(role: str) -> str:
    """The one variant of a role that the pages measured, for a claim that is about no other.

    >>> measured(CASCADES)
    'GXScreenSpaceCascadedShadow_PCF9'
    """
    return ROLES[role].variants[0]


def parse_overrides(table: Mapping[str, Any]) -> dict[str, dict[str, list[str]]]:
    """A manifest's `roles`, checked, by game and role. A game's own table wins over the names for both.

    >>> parse_overrides({"sun": "Sun*", "sekiro": {"sun": ["Sun1", "Sun2"]}})
    {'elden-ring': {'sun': ['Sun*']}, 'sekiro': {'sun': ['Sun1', 'Sun2']}}
    """
    shared, known = {key: value for key, value in table.items() if key not in GAMES}, [r.name for r in ROLES.values()]
    overrides: dict[str, dict[str, list[str]]] = {}
    for game in GAMES:
        if not isinstance(own := table.get(game, {}), Mapping):
            raise UsageError(f"roles.{game} is a table of roles, not {own!r}")
        for role, given in (shared | dict(own)).items():
            names = given if isinstance(given, list) else [given]
            if not names or not all(isinstance(name, str) and name.strip() for name in names):
                raise UsageError(f"the role {role} takes a name in quotes, or a list of them, not {given!r}")
            overrides.setdefault(game, {})[choose("role", role, known)] = [name.strip() for name in names]
    return overrides
