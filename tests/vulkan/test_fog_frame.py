"""The fog notebook on volumes that compute shaders wrote. The shaders share nothing with `models.fog`."""

from dataclasses import replace

import numpy as np
import pytest
from in_process import corpus_data, run_analysis
from vulkan_scene import Scene

from workbench.study.datasets import Data, DataSet

GRID = 120, 72, 16
# The camera's axes and position, as rows. It is rolled a little, so that every froxel has a height of its own.
CAMERA = np.float32([[0.9928, 0.1152, 0.0336, 0], [-0.12, 0.9531, 0.278, 0], [0, -0.28, 0.96, 0], [9, -61.5, 4, 1]])
# The gate's colours at 18:00, as bytes and a weight.
COLOURS = [((52, 70, 82), 1), ((255, 200, 140), 0.5), ((240, 195, 135), 0.5)]

COMMON = """
layout(local_size_x = 8, local_size_y = 8) in;
layout(B(0)) uniform Fog {
    vec4 DepthRangeInfo, LogDepthRangeInfo, PreComputed, ViewTangent, g_HeightFactor, Global, g_HeightFogParam;
    vec4 AmbientColor, DirLightDirectColor, DirLightOppositeColor;
    vec3 ExtinctionScale;
    uint EnableAnalyticalFog;
} cb;
layout(U(1), r32ui) uniform uimage3D rwLocalDensityAcc;
layout(U(2), r32ui) uniform uimage3D rwLocalLightRGAcc;
// Direct3D narrows toward zero, and Vulkan leaves that open.
vec4 narrowed(vec4 x) {
    vec4 normal = uintBitsToFloat(floatBitsToUint(x) & 0xFFFFE000u);
    return mix(normal, trunc(x * 16777216.0) / 16777216.0, lessThan(x, vec4(1.0 / 16384)));
}
float depthAt(float slice) {
    return exp2(cb.LogDepthRangeInfo.x + slice / imageSize(rwLocalDensityAcc).z * cb.LogDepthRangeInfo.z);
}
"""
IN_SCATTERING = """
void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    vec2 screen = (at.xy + 0.5) / imageSize(rwLocalDensityAcc).xy * vec2(2, -2) + vec2(-1, 1);
    vec3 position = vec3(screen * cb.ViewTangent.xy, 1) * (depthAt(at.z + 0.5) - cb.DepthRangeInfo.w);
    float h = dot(vec4(position, 1), cb.g_HeightFactor) * cb.g_HeightFogParam.x;
    float density = cb.Global.x + cb.g_HeightFogParam.y * (h >= 0 ? exp(-h) : BELOW);
    vec3 light = cb.AmbientColor.rgb + mix(cb.DirLightOppositeColor, cb.DirLightDirectColor, screen.x / 2 + 0.5).rgb;
    vec4 halves = narrowed(vec4(light, 1) * density);
    imageStore(rwLocalDensityAcc, at, uvec4(packHalf2x16(halves.ab)));
    imageStore(rwLocalLightRGAcc, at, uvec4(packHalf2x16(halves.gr)));
}
"""
SOLVE = """
layout(U(0), rgba16f) writeonly uniform image3D rwFog;
void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID.xy, 0);
    vec4 sum = vec4(0);
    for (float depth = 0; at.z < imageSize(rwLocalDensityAcc).z; at.z++) {
        vec2 densityBlue = unpackHalf2x16(imageLoad(rwLocalDensityAcc, at).x);
        vec3 light = vec3(unpackHalf2x16(imageLoad(rwLocalLightRGAcc, at).x).yx, densityBlue.y);
        float thickness = depthAt(at.z) * cb.PreComputed.x;
        sum.rgb += light * thickness * exp(-cb.ExtinctionScale * (depth + densityBlue.x * thickness / 2));
        depth += densityBlue.x * thickness;
        sum.a = exp(-depth);
        imageStore(rwFog, at, narrowed(sum));
    }
    imageStore(rwFog, at, narrowed(sum));
    imageStore(rwFog, at + ivec3(0, 0, 1), cb.EnableAnalyticalFog == 0 ? vec4(0, 0, 0, 1) : sum);
}
"""
COMPOSITE = """
layout(B(8)) uniform Camera { layout(row_major) mat4 FC_MatrixInvView; } cbSceneParam;
layout(T(0)) uniform sampler3D g_Fog;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = texture(g_Fog, vec3(uv, cbSceneParam.FC_MatrixInvView[2].z)); }
"""


def render(folder, below="2 - exp(h)"):
    start, span = np.log2(1.01), np.log2(301 / 1.01)
    rows = [(0.01, 300, 299.99, 1), (start, 1, span, 1 / span), (2 ** (span / GRID[2]) - 1, 0, 0, 0), (0.8, 0.45, 0, 0)]
    rows += [CAMERA[:, 1] + (0, 0, 0, 110), (0.0015, 0.5, 0, 0), (0.08, 0.125, 0, 0)]
    rows += [(*(np.divide(rgb, 255) ** 2.2 * weight), 0) for rgb, weight in COLOURS]
    scene = Scene(folder)
    bound = {f"u{slot}": scene.image(f"packed{slot}", "R32_UINT", *GRID) for slot in (1, 2)}
    bound["b0"] = np.float32([*rows, (1, 1.1, 1.2, 0)])
    solved, colour = (
        scene.image("fog", "R16G16B16A16_FLOAT", 120, 72, 18),
        scene.image("scene", "R11G11B10_FLOAT", 8, 4),
    )
    write = COMMON + IN_SCATTERING.replace("BELOW", below)
    scene.dispatch("GXVolumetricFog_WriteInScatteringPreShadowed", write, (15, 9, 16), bound)
    scene.dispatch("GXVolumetricFog_SolveVolumetricFog", COMMON + SOLVE, (15, 9, 1), bound | {"u0": solved})
    scene.draw("GXVolumetricFog_SceneComposite", COMPOSITE, [colour], {"b8": CAMERA, "t0": solved})
    scene.export("--game", "sekiro", "--hour", "18")
    return [str(folder / "frame")]


def check(dataset):
    results = run_analysis("volumetric-fog", Data(dataset))
    return {name: result for (name, game), result in results.items() if game == "sekiro"}


def figures(result):
    return {figure["name"]: figure["found"] for figure in result["figures"]}


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return render(tmp_path_factory.mktemp("fog"))


def test_the_density_and_the_solve_hold_and_earn_nothing(frames):
    results = check(DataSet("vulkan", frames=frames))
    for result in map(results.get, ("density", "solve-layout", "solve-emulation")):
        assert (result["verdict"], result["origin"], result["confidence"]) == ("holds", "synthetic", None), result[
            "reason"
        ]
    assert figures(results["solve-layout"]) == {"groups": [15, 9, 1], "volume": [120, 72, 18], "point lights": 0}
    # The driver's exponential is not exactly rounded, which moves a few values across a step.
    density, solve = figures(results["density"]), figures(results["solve-emulation"])
    assert (density["froxels"], solve["halves"]) == (138240, 622080)
    assert density["froxels that differ"] < 138
    assert solve["equal halves"] > 621000


def test_real_files_predict_its_constants_and_still_earn_nothing(frames, corpus):
    results = check(replace(corpus_data(corpus).dataset, frames=frames))
    for result in map(results.get, ("constants-at-gate", "colours")):
        assert (result["verdict"], result["confidence"]) == ("holds", None), result["reason"]


@pytest.mark.parametrize(("below", "verdict"), [("exp(h)", "refuted"), ("2 - exp(h * 1.5)", "undecided")])
def test_only_a_rival_that_fits_refutes_the_density(tmp_path, below, verdict):
    results = check(DataSet("vulkan", frames=render(tmp_path, below)))
    assert (results["density"]["verdict"], results["solve-emulation"]["verdict"]) == (verdict, "holds")
