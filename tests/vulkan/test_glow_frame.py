"""The glow notebook on a chain that a real rasteriser drew. The shaders follow the page, not `models.glow`."""

import numpy as np
import pytest
from in_process import helpers_of, run_analysis
from vulkan_scene import Scene

from workbench.study.datasets import Data, DataSet

compared = helpers_of("glow").compared

SIZES = [(360, 180), (180, 90), (90, 45), (45, 23), (23, 12), (12, 6), (6, 3), (3, 2), (2, 1)]
TAPS = [(0, 0, 0.09818182), (0, 0.47140452, 0.08785695), (0, -0.47140452, 0.08785695)]
TAPS += [(x, 0, 0.059550285) for x in (-1, 1)]
for y, weight in {
    0.707106: 0.06747935,
    -0.7071006: 0.06747961,
    0.23570226: 0.08427146,
    -0.23570226: 0.08427146,
}.items():
    TAPS += [(-0.5, y, weight), (0.5, y, weight)]

EFFECT = """
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 glow;
vec3 spark(vec2 at, float radius, vec3 tint) { return tint * max(1 - distance(gl_FragCoord.xy, at) / radius, 0); }
void main() {
    glow.rgb = spark(vec2(90, 60), 25, vec3(9, 4, 1)) + spark(vec2(350, 170), 60, vec3(0.6, 1.7, 5));
    glow = vec4(glow.rgb + spark(vec2(200, 20), 3, vec3(40)), 1);
    colour = glow + 0.25;
    if (ivec2(gl_FragCoord.xy) == ivec2(91, 61)) glow.g = uintBitsToFloat(0x7FC00000u);
}
"""
FILTER = """
layout(T(0)) uniform sampler2D g_SourceTex;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
"""
FIRST = """
void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * 2;
    vec4 mean = vec4(0);  // fetched, since a software sampler's weights are not exactly a half
    for (int i = 0; i < 4; i++) mean += texelFetch(g_SourceTex, corner + ivec2(i % 2, i / 2), 0) / 4;
    colour = any(isnan(mean)) ? vec4(0) : vec4(mean.rgb * mean.a, 1);
}
"""
HALVE = """
layout(B(0)) uniform Filter { vec2 g_vScreenSpaceTexCoordScale; } cbFilterParam;
layout(B(1)) uniform Taps { vec4 g_avSampleOffsets[16]; } cbSampleOffset;
void main() {
    vec2 inset = 0.5 / textureSize(g_SourceTex, 0);
    colour = vec4(0);
    for (int i = 0; i < 13; i++) {
        vec4 tap = cbSampleOffset.g_avSampleOffsets[i];
        vec2 at = clamp(uv + tap.xy * cbFilterParam.g_vScreenSpaceTexCoordScale, inset, 1 - inset);
        colour += textureLod(g_SourceTex, at, 0) * WEIGHT;
    }
}
"""
CLIMB = """
layout(B(2)) uniform Glow { vec4 g_GlowScaleOffset; } cbGlowParam;
void main() { colour = vec4(textureLod(g_SourceTex, uv, 0).rgb * cbGlowParam.g_GlowScaleOffset.x, 1); }
"""
TONE = """
layout(B(1)) uniform Tone { vec4 g_ToneMapSceneLumScale, g_GlareLuminance, g_vBloomFinalColor; } cbToneMap;
"""
SCALED = "void main() { colour = texture(g_SourceTex, uv) * cbToneMap.g_vBloomFinalColor; }"
TONE_MAP = """
layout(T(1)) uniform sampler2D g_GlareTex;
void main() {
    colour = texture(g_SourceTex, uv) * cbToneMap.g_ToneMapSceneLumScale;
    colour += texture(g_GlareTex, uv) * cbToneMap.g_GlareLuminance.x;
}
"""
COPY = "void main() { colour = texture(g_SourceTex, uv) * %s; }"


def render(folder, weight="tap.z"):
    scene = Scene(folder)
    levels = [scene.image(f"glow{number}", "R11G11B10_FLOAT", *size) for number, size in enumerate(SIZES)]
    colour = scene.image("scene", "R11G11B10_FLOAT", *SIZES[0])
    scene.draw("GXFfxSprite", EFFECT, [colour, levels[0]])
    scene.draw("EmissiveToGlowPS", FILTER + FIRST, [levels[1]], {"t0": levels[0]})
    table = np.pad(np.float32(TAPS), [(0, 3), (0, 1)])
    for number in range(2, len(SIZES)):
        bound = {"t0": levels[number - 1], "b0": 1 / np.float32(SIZES[number] * 2), "b1": table}
        scene.draw("Sample13Weight", FILTER + HALVE.replace("WEIGHT", weight), [levels[number]], bound)
    for number in range(len(SIZES) - 2, 0, -1):
        scale, blend = (1.2, ("One", "One")) if number > 1 else (0.38711962, None)
        bound = {"t0": levels[number + 1], "b2": np.float32([scale, 0, 0, 0])}
        scene.draw("GlowCompositeSinglePS", FILTER + CLIMB, [levels[number]], bound, blend=blend)

    meter, bloom, glare, picture = (scene.image(f"post{n}", "R11G11B10_FLOAT", *SIZES[1]) for n in range(4))
    scene.draw("ToneMap_ColorToLuminancePS", FILTER + COPY % 1, [meter], {"t0": colour})
    scene.draw("ToneMap_BrightPassTemporalPS", FILTER + COPY % 0.5, [bloom], {"t0": colour})
    for source, factor in ((bloom, 0.05), (levels[1], 12.5)):
        bound = {"t0": source, "b1": np.float32([12.5, 1, factor]).repeat(4)}
        scene.draw("ToneMap_BloomCompositeSinglePS", FILTER + TONE + SCALED, [glare], bound, blend=("One", "One"))
    scene.draw("ToneMap_TabledToneMapLUTPS", FILTER + TONE + TONE_MAP, [picture], bound | {"t0": colour, "t1": glare})
    frame = scene.export("--game", "elden-ring")
    results = run_analysis("glow", Data(DataSet("vulkan", frames=[str(folder / "frame")])))
    return frame, {name: result for (name, game), result in results.items() if game == "elden-ring"}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return render(tmp_path_factory.mktemp("glow"))


def test_the_default_export_decides_every_claim_on_frames_and_earns_nothing(sound):
    others = {"stored-settings", "normaliser", "tap-weights", "tone-map-sum"}
    for name, result in sound[1].items():
        if name not in others and not name.endswith("-in-program"):
            assert (result["verdict"], result["origin"], result["confidence"]) == ("holds", "synthetic", None), result[
                "reason"
            ]


def test_the_first_step_is_exact_and_filtered_steps_are_within_one_step(sound):
    passes = compared(sound[0])
    assert passes.step.tolist() == ["first", *["halving"] * 7, *["climb"] * 6, "last"]
    assert passes.exact[0] == 1
    assert passes.worst_steps.max() <= 1
    assert passes.exact.min() > 0.99


def test_the_figures_are_read_from_the_frame(sound):
    found = {(name, f["name"]): f["found"] for name, result in sound[1].items() for f in result["figures"]}
    assert found["levels", "levels"] == 7
    assert (found["climb", "scale"], found["climb", "last scale"]) == (1.2, 0.38711962)
    assert found["taps", "taps"] == sorted(map(list, TAPS))
    assert found["half-float-bias", "percent brighter"] == pytest.approx([6, 6, 12], abs=2)


def test_a_shader_with_a_wrong_weight_is_refuted(tmp_path):
    _, results = render(tmp_path, weight="(i == 0 ? 0.15 : tap.z)")
    refuted = {name for name, result in results.items() if result["verdict"] == "refuted"}
    assert refuted >= {"halvings", "reproduction"}
    assert {results[name]["verdict"] for name in ("first-step", "taps", "climb")} == {"holds"}
