"""The fields behind the words "sun", "ambient", "fog" and "exposure", and the constants that the games make of them.

Sources: "Graphics parameters and environment selection", sections "From the light set to the lighting constants" and
"Collision selectors" (for the fog), and the page on exposure that it links to.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from workbench.base.games import traits
from workbench.formats.gparam import TYPES
from workbench.models import exposure, fog, light_sets, slots

Key = tuple[str, str]  # a group and a field
LIGHT_SET, FOG, TONE_MAP = light_sets.GROUP, "VolumetricFog ParamEditor", "Tone Map[Yebis]"
_CODES = {kind.name: code for code, kind in TYPES.items()}


def _fields(group: str, prefix: str, types: Mapping[str, str]) -> dict[Key, int]:
    return {(group, prefix + name): _CODES[kind] for name, kind in types.items()}


# Each topic's fields with their stored types, the most telling one first.
TOPICS = {
    "sun": _fields(LIGHT_SET, "Directional Light ", {"DiffColor0": "vec4", "SpecColor0": "vec4", "Angle0": "vec2"}),
    "ambient": _fields(LIGHT_SET, "Directional Light ", {"Hemi Color Up": "vec4", "Hemi Color Down": "vec4"}),
    "fog": _fields(
        FOG,
        "VolumetricFog ",
        {
            "Global HeightFogDensity Scale": "f32",
            "Global FixedDensity": "f32",
            "Global HeightFogDistribution": "f32",
            "Global HeightFogOffset": "f32",
            "FarDepth": "f32",
            "SkyLight SkyColor": "vec4",
            "DirLight DirectColor": "vec4",
            "DirLight OppositeColor": "vec4",
        },
    ),
    "exposure": _fields(
        TONE_MAP,
        "GS Presents - ToneMap-",
        {"Exposure": "f32", "AutoExposure Adaption Min": "f32", "AutoExposure Adaption Max": "f32"},
    ),
}
# What decides whether those fields count, and at what scale.
SWITCHES = {
    "fog": _fields(FOG, "VolumetricFog ", {"Enable": "bool", "GameScale": "f32"}),
    "exposure": _fields(TONE_MAP, "GS Presents - ToneMap-", {"Enable AutoExposure": "bool"}),
}
_SEEN_IN_FRAMES = {"sekiro": ("sun", "ambient", "fog"), "elden-ring": ("sun", "exposure")}


class Constant(NamedTuple):
    name: str
    value: np.ndarray
    assumed: tuple[str, ...] = ()


def constants(game: str, topic: str, stored: Mapping[str, np.ndarray]) -> dict[str, Constant]:
    """What the shaders get, by the key of the field that it comes from. A field with no published rule is left out.

    Parameters
    ----------
    game, topic
        The game's name, and a key of `TOPICS`.
    stored
        Four components for each field of the topic and of its switches, by key; NaN where unknown.
    """
    keys = [field for _, field in TOPICS[topic] | SWITCHES.get(topic, {})]
    is_published = topic in _SEEN_IN_FRAMES[game]
    if not is_published and topic != "fog":  # the games' fog programs have the same names, and their fields too
        return {}
    rules: dict[str, Callable[..., list[Constant]]]
    rules = {"sun": _sun, "ambient": _ambient, "fog": _fog, "exposure": _exposure}
    with np.errstate(all="ignore"):
        found = rules[topic](*(np.asarray(stored[key], np.float32) for key in keys))
    doubt = () if is_published else (f"{traits(game).title} makes its fog constants as Sekiro does",)
    return {key: one._replace(assumed=doubt + one.assumed) for key, one in zip(keys, found, strict=False)}


def _light(colour: np.ndarray) -> np.ndarray:
    return light_sets.COLOURS["published"](colour)[:3]


def _sun(diffuse: np.ndarray, specular: np.ndarray, angles: np.ndarray) -> list[Constant]:
    return [
        Constant("RGB", _light(diffuse)),
        Constant("RGB", _light(specular)),
        Constant("towards", slots.direction(angles)),
    ]


def _ambient(up: np.ndarray, down: np.ndarray) -> list[Constant]:
    return [Constant("mean", (_light(up) + _light(down)) / 2), Constant("slope", (_light(up) - _light(down)) / 2)]


def _fog(*fields: np.ndarray) -> list[Constant]:
    scale, fixed, distribution, offset, far, *colours, _, game_scale = fields
    made = fog.constants(fixed[:1], distribution[:1], scale[:1], game_scale[:1])
    rounded = ("the fog's colours are rounded to bytes before they are raised to 2.2",)
    return [
        *(Constant("", value) for value in (made.height_density, made.fixed_density, made.distribution)),
        Constant("y minus", offset[:1]),
        Constant("", far[:1]),
        *(Constant("RGB", fog.colour(colour), rounded) for colour in colours),
    ]


def _exposure(stops: np.ndarray, least: np.ndarray, most: np.ndarray, adapts: np.ndarray) -> list[Constant]:
    """The scene's factor with the meter at rest, and its limits in a very dark and a very bright picture."""
    readings = exposure.METER_BIAS + np.array([-1e3, 1e3])
    dark, bright = exposure.scene_exposure(readings, stops[0], least[0], most[0])[:, None]
    limits = [Constant("dark scene, up to", dark), Constant("bright scene, down to", bright)]
    return [Constant("factor before adapting", np.exp2(stops[:1])), *(limits if adapts[0] == 1 else [])]
