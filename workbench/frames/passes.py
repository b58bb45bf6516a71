"""A frame's events, sorted into the twenty passes of "The rendered frame", section "The passes"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from workbench.claims.evidence import remembered
from workbench.frames import Frame, Frames, roles


class Pass(NamedTuple):
    title: str
    landmark: str = ""  # the program that says where in the frame the pass runs
    others: tuple[str, ...] = ()  # its other roles, and the families of programs that no check asks for


PASSES = {
    1: Pass("Shadow casters", roles.SHADOW_COPY),
    2: Pass("G-buffer"),
    3: Pass("Depth reductions", roles.DEPTH_HALVING, (roles.DEPTH_TILES,)),
    4: Pass(
        "Ambient occlusion",
        f"{roles.OCCLUSION_START}|*ScreenSpaceAO2_*",
        (roles.OCCLUSION_HISTORY, roles.OCCLUSION, "CopyExternalAOTexture*"),
    ),
    5: Pass("Sun shadow mask", roles.MASK, (roles.CASCADES, roles.SHADOW_VOLUME)),
    6: Pass(
        "Screen-space reflections",
        roles.REFLECTIONS,
        (roles.REFLECTION_DEPTH, roles.REFLECTION_RAYS, roles.REFLECTION_BLUR, "GXSsr*"),
    ),
    7: Pass("Environment-map regions", roles.REGION, (roles.CUBE_BLEND, "GXEnvMapRegion*")),
    8: Pass("Sun", roles.SUN, (roles.AMBIENT, roles.AMBIENT_WITH_REFLECTIONS)),
    9: Pass("Point and spot lights", roles.TILED, (roles.ORGANISER, roles.POINT_LIGHT, "GXLightAcc_D*")),
    10: Pass("Light composite", roles.LIGHT_COMPOSITE, (roles.ALBEDO, roles.SKIN_BLUR, roles.FILL)),
    11: Pass(
        "Volumetric fog",
        roles.FOG_COMPOSITE,
        (
            roles.FOG_SHADOW,
            roles.FOG_FILTER,
            roles.FOG_SCATTERING,
            roles.FOG_SOLVE,
            roles.FOG_VOLUMES,
            roles.FOG_POINT_LIGHT,
            roles.FOG_SPOT_LIGHT,
            "GXVolumetricFog*",
        ),
    ),
    12: Pass("Sky and forward surfaces"),
    13: Pass("Effects", roles.PARTICLES, (roles.EFFECTS,)),
    14: Pass("Motion and anti-aliasing", roles.ANTI_ALIASING, (roles.VELOCITY, roles.MOTION_MASK, roles.SHARPEN)),
    15: Pass("Glow", roles.GLOW_START, (roles.GLOW_HALVING, roles.GLOW_CLIMB)),
    16: Pass("Exposure", roles.METER_START, (roles.METER_HALVING, roles.METER_SCALE, roles.METER_ADAPT)),
    17: Pass("Tone curve and grading", roles.TONE_CURVE, (roles.LOOK_UP,)),
    18: Pass("Bloom", roles.BRIGHT_PASS, (roles.GLARE, "ToneMap_Bloom*")),
    19: Pass("Tone map", roles.TONE_MAP, (roles.ENCODING,)),
    20: Pass("Interface", roles.INTERFACE),
}
SHADOWS, GBUFFER, COMPOSITE, FOG, FORWARD, EFFECTS, MOTION, TONE_MAP, INTERFACE = 1, 2, 10, 11, 12, 13, 14, 19, 20
GBUFFER_TARGETS = 4  # the fewest colour targets that a draw into the G-buffer binds

# The page's names for formats, by the start of DXGI's. A 16-bit depth map is one resource under three names.
_FORMATS = {
    "R10G10B10A2": "RGB10A2", "R8G8B8A8_UNORM_SRGB": "RGBA8 sRGB", "R8G8B8A8": "RGBA8", "R8G8_": "RG8", "R8_": "R8",
    "R16G16B16A16_FLOAT": "RGBA16F", "R32G32B32A32_FLOAT": "RGBA32F", "R32G32_FLOAT": "RG32F", "R16_FLOAT": "R16F",
    "R11G11B10": "R11G11B10F", "D32_FLOAT_S8": "D32S8", "R32G8X24": "D32S8", "R32_FLOAT_X8X24": "D32S8",
    "D16": "D16", "R16_UNORM": "D16", "R16_TYPELESS": "D16",
}  # fmt: skip


def short_format(name: Any) -> str:
    """The page's name for a DXGI format, such as "RGBA16F"."""
    return next((short for start, short in _FORMATS.items() if str(name).startswith(start)), str(name))


def whole_frames(frames: Frames) -> Frames:
    """The frames that hold every event of one scene, from G-buffer to tone map, with what each reads and writes."""
    what = "is an unfiltered recording of one scene, with its programs named by debug names or the game's folder"
    return frames.where(_is_whole, what)


def chosen(frames: Frames, names: Sequence[str]) -> Frame:
    """The frame to measure a scene's figures on: the first that is named, else the first."""
    return next((frame for frame in frames if frame.name in names), frames[0])


def as_measured(frames: Frames, role: str) -> pd.Series:
    """By frame, whether a role is played by the variant that the pages measured. No other can refute them."""
    return pd.Series(frames.each(lambda frame: frame.first(role) in frame.known(roles.measured(role))))


@remembered
def _is_whole(frame: Frame) -> bool:
    if frame.manifest.filtered:
        return False
    for landmark in (roles.LIGHT_COMPOSITE, roles.TONE_MAP):
        if not running(frame, landmark):
            raise frame.absent(landmark, "capture a whole scene, whose programs the game's shader bundles can name")
    composites = running(frame, roles.LIGHT_COMPOSITE)
    surfaces = pass_events(frame).query("opaque").index
    second_scene = ((surfaces > composites[0]) & (surfaces < composites[-1])).any()  # such as a menu's preview
    return len(surfaces) > 0 and not second_scene and not frame.graph.empty


def running(frame: Frame, *programs: str) -> list[int]:
    """The events known to run any of these programs. None found proves no absence: ask `frame.has` for that."""
    _ = frame.events  # this is the evidence; only an absence would depend on more
    return sorted({event for program in programs for event in frame.known(program)})


@remembered
def pass_events(frame: Frame) -> pd.DataFrame:
    """The draws and dispatches of `frame.events`, with their `pass`, or 0 for none.

    The renderer's own programs are known by name (`by_name`). The scene's draws are known by their targets and their
    place in the frame, never by a format or a size, which claims are about. `opaque` marks draws into any G-buffer.
    The main view (`in_view`) is the depth buffer that most of those use: a reflection's draws are in no pass.
    """
    events = frame.events.query("kind in ('draw', 'dispatch')")
    number = pd.Series(0, events.index)
    for key, (_, landmark, others) in reversed(PASSES.items()):
        number[events.index.isin(running(frame, landmark, *others))] = key
    by_name, position = number > 0, events["event"]
    scene = ~by_name & (events["kind"] == "draw")
    targets = events["targets"].map(len, na_action="ignore")
    depths = frame.bindings.query("role == 'depth' and bound").groupby("event")["resource"].first()
    depth = depths.reindex(events.index)
    opaque = scene & (targets >= GBUFFER_TARGETS) & depth.notna()
    on_scene_depth = depth.isin(depth[opaque].value_counts().index[:1])
    full_screen = events["count"].isin([3, 4])
    lit, moved, mapped = (position[number == key] for key in (COMPOSITE, MOTION, TONE_MAP))
    lit = lit[lit.isin(running(frame, roles.LIGHT_COMPOSITE))]
    number[scene & (position > mapped.max())] = INTERFACE
    number[scene & on_scene_depth & position.between(lit.min(), pd.concat([moved, mapped]).min())] = FORWARD
    depth_only = scene & (targets == 0) & depth.notna() & ~full_screen
    number[depth_only & ~depth.isin(depth[opaque]) & (position < lit.max())] = SHADOWS
    number[opaque & on_scene_depth] = GBUFFER
    return events.assign(**{"pass": number, "by_name": by_name, "opaque": opaque, "in_view": on_scene_depth})


def in_pass(frame: Frame, *numbers: int) -> pd.DataFrame:
    """The rows of `pass_events` in any of these passes."""
    events = pass_events(frame)
    return events[events["pass"].isin(numbers)]


def view_size(frame: Frame) -> tuple[int, int]:
    """The width and height that the scene is drawn at, which are the G-buffer's."""
    width, height = in_pass(frame, GBUFFER).value_counts(["width", "height"]).index[0]
    return int(width), int(height)


@remembered
def _outputs(frame: Frame) -> pd.DataFrame:
    bound = frame.bindings.query("bound and role in ('target', 'uav', 'depth')")
    # A depth target counts as an output only of a draw that has no other.
    bound = bound[(bound["role"] != "depth") | ~bound["event"].isin(bound.loc[bound["role"] != "depth", "event"])]
    axes = bound[["width", "height", "depth"]].fillna(0).astype(int).to_numpy().tolist()
    extents = ["x".join(map(str, size[: 2 + (size[2] > 1)])) if size[0] else "" for size in axes]
    columns = ["event", "program", "register", "resource", "width", "height", "depth", "mip", "size", "buffer_size"]
    return bound[columns].assign(format=bound["format"].map(short_format, na_action="ignore"), extent=extents)


def outputs(frame: Frame, events: str | Sequence[int] | pd.Index) -> pd.DataFrame:
    """What a program or some events write, with the page's name for the `format` and an `extent` such as 160x90."""
    written = _outputs(frame)
    return written[written["event"].isin(running(frame, events) if isinstance(events, str) else events)]


def inputs(frame: Frame, reader: str, writer: str | None = None, access: str = "read") -> pd.DataFrame:
    """The rows of `frame.graph` in which a program uses what another, or any, last wrote, with the `writer_pass`."""
    graph = frame.graph
    edges = graph[graph["reader"].isin(running(frame, reader)) & (graph["access"] == access)]
    edges = edges if writer is None else edges[edges["writer"].isin(running(frame, writer))]
    return edges.assign(writer_pass=edges["writer"].map(pass_events(frame)["pass"]).astype("Int64"))


def shadow_maps_read(frame: Frame, reader: str) -> pd.DataFrame:
    """The textures that a program reads and that the shadow pass last wrote, directly or through a copy."""
    edges = inputs(frame, reader)
    drawn = edges.loc[edges["writer_pass"].isin([SHADOWS]), ["register", "resource"]].drop_duplicates()
    maps = drawn.merge(frame.resources[["resource", "format", "width", "height"]])
    return maps.assign(format=maps["format"].map(short_format))
