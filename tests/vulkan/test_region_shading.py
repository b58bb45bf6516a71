"""Sekiro's regions and ambient pass on a real rasteriser, exported with the default read-backs, then the notebook.

The shaders follow the page, not the models. They multiply rows by matrices, and their camera is turned.
"""

from dataclasses import replace

import numpy as np
import pytest
from in_process import demo_variant, run_analysis
from scipy.spatial.transform import Rotation
from vulkan_scene import Sampled, Scene

from workbench.demo.parts import ashina
from workbench.demo.world import World
from workbench.study.datasets import Data

WIDTH, HEIGHT, NEAR, PRE_EXPOSURE = 48, 27, 0.1, 0.5
VOLUME = (9, 5, 7, 0, 0.75, 0.5, 0.875, 0)  # a grid and an inset that only the constants give
EMULATED = "coefficient-decode edge-fade fade-rate parallax-ray cube-level wall-points ao-and-brdf ssr-mix".split()  # noqa: SIM905
SURFACE = """
layout(B(8)) uniform Scene { mat4 FC_MatrixInvProj, FC_MatrixInvView; vec4 rows[55]; } cbSceneParam;
layout(T(0)) uniform sampler2D g_Depth;
layout(T(2)) uniform sampler2D g_GBuffer0;
layout(T(3)) uniform sampler2D g_GBuffer1;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 o0;
layout(location = 1) out vec4 o1;
#define HERE(image) texelFetch(image, ivec2(gl_FragCoord.xy), 0)
vec3 P, n, v;
float gloss;
void readSurface() {
    vec4 seen = vec4(uv.x * 2 - 1, 1 - uv.y * 2, HERE(g_Depth).x, 1) * cbSceneParam.FC_MatrixInvProj;
    P = (vec4(seen.xyz / seen.w, 1) * cbSceneParam.FC_MatrixInvView).xyz;
    v = normalize((vec4(0, 0, 0, 1) * cbSceneParam.FC_MatrixInvView).xyz - P);
    n = normalize(HERE(g_GBuffer0).xyz * 2 - 1);
    gloss = HERE(g_GBuffer1).x;
}
"""
REGION = """
layout(B(3)) uniform Region {
    mat4 g_envMapWorld, g_envMapInvWorld, g_envMapMatPccObb, g_envMapMatInvPccObb;
    vec4 g_envMapDrawAreaExtents, g_envMapRegionPccOrigin;
    float g_envMapInvFadeDistance, g_envMapFadeRate, g_envMapDiffuseColorScale, g_envMapColorScale;
    vec4 g_envMapIvSamplingParam, g_ivSafeVoxelJacobian0;
} r;
layout(T(25)) uniform samplerCube g_IBLTexture;
layout(T(27)) uniform sampler3D X;
layout(T(28)) uniform sampler3D Y;
layout(T(29)) uniform sampler3D Z;
layout(T(30)) uniform sampler3D W;
vec3 coefficient(sampler3D volume) {
    vec4 texel = textureLod(volume, (vec4(P + 0.25 * n, 1) * r.g_envMapInvWorld).xyz * 0.5 + 0.5, 0);
    return (texel.rgb - 0.5) * 2 * exp2((texel.a - 0.5) * 20);
}
vec3 reflected() {
    vec3 ray = reflect(-v, n);
    if (PCC == 1) {
        vec3 q = (vec4(P, 1) * r.g_envMapMatInvPccObb).xyz, d = (vec4(ray, 0) * r.g_envMapMatInvPccObb).xyz;
        float t = 5000;
        for (int i = 0; i < 3; i++) {
            if (d[i] > 0) t = min(t, abs((1 - q[i]) / d[i]));
            if (d[i] < 0) t = min(t, abs((1 + q[i]) / d[i]));
        }
        if (any(greaterThan(abs(q + t * d), vec3(1 + 1e-4 * t)))) return vec3(0);
        ray = (vec4(q + t * d, 1) * r.g_envMapMatPccObb).xyz - r.g_envMapRegionPccOrigin.xyz;
    }
    return textureLod(g_IBLTexture, ray, min(6.5 - 6.5 * gloss, 6)).rgb;
}
void main() {
    readSurface();
    vec3 inside = (1 - abs((vec4(P, 1) * r.g_envMapInvWorld).xyz)) * r.g_envMapDrawAreaExtents.xyz;
    float edge = min(inside.x, min(inside.y, inside.z)), exposure = cbSceneParam.rows[54].z;
    float alpha = smoothstep(0, 1, edge * r.g_envMapInvFadeDistance) * r.g_envMapFadeRate;
    vec3 light = max(mat4x3(coefficient(X), coefficient(Y), coefficient(Z), coefficient(W)) * vec4(n, 1), 0);
    o0 = vec4(reflected() * r.g_envMapColorScale * exposure, MODE == 1 ? 0 : alpha);
    o1 = vec4(light * r.g_envMapDiffuseColorScale * exposure, MODE == 2 ? 0 : alpha);
}
"""
AMBIENT = """
layout(B(0)) uniform Ambient { vec4 rows[22]; } cb0;
layout(T(5)) uniform sampler2D g_GBuffer3;
layout(T(7)) uniform sampler2D specularSum;
layout(T(8)) uniform sampler2D diffuseSum;
layout(T(32)) uniform sampler2D g_ShadowTexture;
layout(T(39)) uniform sampler2D g_AmbientBRDFTexture;
layout(T(44)) uniform sampler2D reflections;
void main() {
    readSurface();
    float AO = HERE(g_ShadowTexture).x * HERE(g_ShadowTexture).y;
    vec2 AB = textureLod(g_AmbientBRDFTexture, vec2(min(abs(dot(n, v)), 1), gloss), 0).rg;
    vec3 f0 = HERE(g_GBuffer3).rgb * HERE(g_GBuffer3).rgb, envBRDF = f0 * AB.x + AB.y;
    vec4 ssr = textureLod(reflections, uv, 5 * clamp((1 - gloss) * cb0.rows[20].w + cb0.rows[21].x, 0, 1));
    float k = clamp(max(f0.r, max(f0.g, f0.b)) * 10 - cb0.rows[20].z, 0, 1);
    o0 = vec4(AO * (HERE(specularSum).rgb * envBRDF * (1 - k * ssr.a) + envBRDF * ssr.rgb * k), 1);
    o1 = vec4(AO * HERE(diffuseSum).rgb, 1);
}
"""


def surfaces(scene, rng):
    def image(name, format, contents):
        return Sampled(scene.image(name, format, WIDTH, HEIGHT, contents=contents), linear=False)

    from_view = np.eye(4)
    from_view[:3, :3], from_view[:3, 3] = Rotation.from_euler("yx", [12, 6], degrees=True).as_matrix(), (-3, 5, -8)
    from_clip = np.array([[0.7, 0, 0, 0], [0, 0.4, 0, 0], [0, 0, 0, 1], [0, 0, 1 / NEAR, 0]])
    rows = np.zeros((55, 4))
    rows[54, 2] = PRE_EXPOSURE
    normals, shape = rng.integers(0, 1024, (3, HEIGHT, WIDTH), "u4"), (HEIGHT, WIDTH)
    return {
        "b8": np.float32([*from_clip.flat, *from_view.flat, *rows.flat]),
        "t0": image("depth", "D32_FLOAT", np.float32(NEAR / rng.uniform(11, 17, shape))),
        "t2": image("normals", "R10G10B10A2_UNORM", normals[0] | normals[1] << 10 | normals[2] << 20),
        "t3": image("gloss", "R8G8B8A8_UNORM", rng.integers(90, 256, (*shape, 4), "u1")),
    }


def ambient_inputs(scene, rng):
    rows, (gloss, facing) = np.zeros((22, 4), "f4"), np.mgrid[:32, :32] / 32
    rows[20, 2:], rows[21, 0] = (1.25, 1.5), 0.05
    table = np.uint16(np.stack([0.3 + 0.6 * facing * gloss, 0.3 * (1 - facing)], -1) * 65535)
    mips = np.concatenate([rng.random((32 >> mip) ** 2 * 4) for mip in range(6)]).astype("f2")
    f0, shadow = (rng.integers(*span, (HEIGHT, WIDTH, 4), "u1") for span in [(20, 120), (90, 256)])
    return {
        "b0": rows,
        "t5": scene.image("f0", "R8G8B8A8_UNORM", WIDTH, HEIGHT, contents=f0),
        "t32": scene.image("shadow", "R8G8B8A8_UNORM", WIDTH, HEIGHT, contents=shadow),
        "t39": scene.image("table", "R16G16_UNORM", 32, 32, contents=table),
        "t44": scene.image("reflections", "R16G16B16A16_FLOAT", 32, 32, mips=6, contents=mips),
    }


def verdicts(folder, *mistake):
    """The notebook's results, on a frame whose shaders have one piece of text replaced."""
    scene, rng = Scene(folder), np.random.default_rng(0)
    shared = surfaces(scene, rng)
    sums = [scene.image(name, "R11G11B10_FLOAT", WIDTH, HEIGHT) for name in ("specular", "diffuse")]
    assert not mistake or mistake[0] in REGION + AMBIENT
    region, ambient = ((SURFACE + body).replace(*mistake or ("", "")) for body in (REGION, AMBIENT))
    for box, draw, matrix, textures in ashina.plant(World())[1]:
        bound = {
            f"t{slot}": scene.image(
                t.name, t.format, t.width, t.height, t.depth, mips=t.mips, layers=t.faces, contents=t.data
            )
            for slot, t in zip((27, 28, 29, 30, 25), textures.values(), strict=True)
        }
        pair, (width, depth, height) = [*matrix.flat, *np.linalg.inv(matrix).flat], np.array(box.size) / 2
        factors = 0.4, box.fade_rate, box.diffuse_scale, box.specular_scale
        bound["b3"] = np.float32([*pair, *pair, width, height, depth, 0, *box.point, 1, *factors, *VOLUME])
        source = f"#define PCC {box.parallax}\n#define MODE {box.mode}\n// {draw.program}\n{region}"
        scene.draw(draw.program, source, sums, shared | bound, blend=("SrcAlpha", "InvSrcAlpha"))
    targets = [scene.image(name, "R11G11B10_FLOAT", WIDTH, HEIGHT) for name in ("scene", "light")]
    inputs = shared | ambient_inputs(scene, rng) | {"t7": sums[0], "t8": sums[1]}
    scene.draw("GXLightDeferredAOWithSsr", ambient, targets, inputs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GALLIVM_PERF", "no_aos_sampling")  # filter in floats, as a GPU does
        scene.export("--game", "sekiro", "--map", ashina.CASTLE)
    with demo_variant(parts=["ashina"]) as demo:
        results = run_analysis("region-shading", Data(replace(demo.dataset, frames=[str(folder / "frame")])))
    return {name: results[name, "sekiro"] for name in EMULATED}


def test_shaders_written_from_the_page_hold_and_earn_nothing(tmp_path):
    found = verdicts(tmp_path)
    assert {name: r["reason"] for name, r in found.items() if (r["verdict"], r["confidence"]) != ("holds", None)} == {}
    assert "0.25 m" in found["coefficient-decode"]["fits"][0]["value"]


def test_an_offset_in_voxels_is_fitted_with_the_frames_own_grid_and_inset(tmp_path):
    inset = "(vec4(P, 1) * r.g_envMapInvWorld).xyz * r.g_ivSafeVoxelJacobian0.xyz * 0.5"
    step = "0.8 * normalize((vec4(n, 0) * r.g_envMapInvWorld).xyz) / r.g_envMapIvSamplingParam.xyz"
    found = verdicts(tmp_path, "(vec4(P + 0.25 * n, 1) * r.g_envMapInvWorld).xyz * 0.5", f"{inset} + {step}")
    assert {name: result["reason"] for name, result in found.items() if result["verdict"] != "holds"} == {}
    (offset,) = found["wall-points"]["fits"][0]["value"]
    length, _, rest = offset.partition(" ")
    assert (float(length), rest) == (pytest.approx(0.8, abs=0.02), "voxels, inset")


def test_a_wrong_slope_refutes_the_level_alone(tmp_path):
    found = verdicts(tmp_path, "6.5 - 6.5 * gloss", "6 - 6 * gloss")
    assert [name for name, result in found.items() if result["verdict"] == "refuted"] == ["cube-level"]


def test_volumes_that_lie_another_way_than_assumed_refute_nothing(tmp_path):
    found = verdicts(tmp_path, "InvWorld).xyz * 0.5 + 0.5", "InvWorld).zyx * 0.5 + 0.5")
    assert found["coefficient-decode"]["verdict"] == found["wall-points"]["verdict"] == "undecided"
    assert {result["verdict"] for result in found.values()} == {"holds", "undecided"}
