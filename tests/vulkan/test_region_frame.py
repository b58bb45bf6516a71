"""Region draws of the demo's Stormveil, shaded by a real rasteriser from the packages' own compressed textures."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from in_process import demo_variant, run_analysis
from scipy.spatial.transform import Rotation
from vulkan_scene import Sampled, Scene

from workbench.demo.parts import stormveil
from workbench.demo.world import World
from workbench.models import regions
from workbench.models.sampling import sample_cube
from workbench.models.stores import steps_apart
from workbench.study.datasets import Data

WIDTH, HEIGHT, RATIO, INVERSE_FADE, PRE_EXPOSURE, EYE = 32, 16, 0.375, 0.125, 0.5, (60, 30, -20)
PROGRAM = "GXEnvMapRegion[Box][DiffSpc][Lerp]"
VOLUMES = "".join(f"layout(T({slot})) uniform sampler3D iv{slot};\n" for slot in range(27, 35))
REGION = """
layout(B(3)) uniform Region {
    layout(row_major) mat4 g_envMapWorld, g_envMapInvWorld;
    vec4 g_envMapDrawAreaExtents;
    float g_envMapInterpRatio, g_envMapInvFadeDistance, g_envMapFadeRate, g_envMapMipmapLevelNum0;
} cbRegion;
layout(B(8)) uniform View { vec3 SC_CameraPos; float SC_PreExposure; } cbSceneParam;
layout(T(0)) uniform sampler2D g_Position;
layout(T(1)) uniform sampler2D g_NormalGloss;
layout(T(25)) uniform samplerCube g_IBLTexture;
layout(T(26)) uniform samplerCube g_IBLTexture2;
layout(location = 0) out vec4 specular;
layout(location = 1) out vec4 diffuse;
vec3 decoded(sampler3D volume, vec3 at) {
    vec4 texel = textureLod(volume, at, 0);
    return (texel.rgb - 0.5) * 2 * exp2((texel.a - 0.5) * 20);
}
vec3 lit(sampler3D x, sampler3D y, sampler3D z, sampler3D w, vec3 at, vec3 n) {
    return max(decoded(x, at) * n.x + decoded(y, at) * n.y + decoded(z, at) * n.z + decoded(w, at), 0);
}
void main() {
    vec4 point = texelFetch(g_Position, ivec2(gl_FragCoord.xy), 0);
    vec4 surface = texelFetch(g_NormalGloss, ivec2(gl_FragCoord.xy), 0);
    vec3 n = normalize(surface.xyz * 2 - 1), local = (cbRegion.g_envMapInvWorld * point).xyz, at = local / 2 + 0.5;
    vec3 inside = (1 - abs(local)) * cbRegion.g_envMapDrawAreaExtents.xyz;
    float fade = smoothstep(0, 1, min(inside.x, min(inside.y, inside.z)) * cbRegion.g_envMapInvFadeDistance);
    vec3 ray = reflect(normalize(point.xyz - cbSceneParam.SC_CameraPos), n);
    float level = min(6.5 - 6.5 * surface.w, cbRegion.g_envMapMipmapLevelNum0), ratio = cbRegion.g_envMapInterpRatio;
    specular.rgb = mix(textureLod(g_IBLTexture, ray, level), textureLod(g_IBLTexture2, ray, level), ratio).rgb;
    diffuse.rgb = mix(lit(iv27, iv28, iv29, iv30, at, n), lit(iv31, iv32, iv33, iv34, at, n), ratio);
    specular = vec4(specular.rgb * cbSceneParam.SC_PreExposure, fade * cbRegion.g_envMapFadeRate);
    diffuse = vec4(diffuse.rgb * cbSceneParam.SC_PreExposure, specular.a);
}
"""


def placed(box):
    width, depth, height = box.size
    x, y, z = box.rotation
    extents, matrix = np.array([width, height, depth]) / 2, np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xzy", [x, z, y], degrees=True).as_matrix() * extents
    matrix[:3, 3] = matrix[:3, 1] + box.position + (24, 0, -56)
    return matrix, extents


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    scene, rng = Scene(tmp_path_factory.mktemp("regions")), np.random.default_rng(0)
    planted = stormveil.plant(World()).packages
    packages = [planted[state, "high"] for state in (5, 6)]
    # The pixels lie in and around the last box, so that its draw fades out over the light of those before it.
    local = np.concatenate([rng.uniform(-1.1, 1.1, (HEIGHT, WIDTH, 3)), np.ones((HEIGHT, WIDTH, 1))], axis=-1)
    surfaces = {"t0": local @ placed(stormveil.BOXES[902])[0].T, "t1": rng.random((HEIGHT, WIDTH, 4))}
    shared = {
        register: Sampled(
            scene.image(register, "R32G32B32A32_FLOAT", WIDTH, HEIGHT, contents=np.float32(values)), False
        )
        for register, values in surfaces.items()
    }
    targets = [scene.image(name, "R11G11B10_FLOAT", WIDTH, HEIGHT) for name in ("specular", "diffuse")]
    for number, box in stormveil.BOXES.items():
        group = number if box.group_word == -1 else box.group_word
        textures = [p.textures[f"{p.map}_GILM{group:04}_{p.state:02}"] for p in packages]
        textures += [p.textures[f"{p.map}_GIIV{group:04}_{p.state:02}_{axis}"] for p in packages for axis in "XYZW"]
        bound = {
            f"t{slot}": scene.image(
                t.name, t.format, t.width, t.height, t.depth, mips=t.mips, layers=t.faces, contents=t.data
            )
            for slot, t in enumerate(textures, 25)
        }
        matrix, extents = placed(box)
        bound["b3"] = np.float32([*matrix.flat, *np.linalg.inv(matrix).flat, *extents, 0, RATIO, INVERSE_FADE, 1, 4])
        bound["b8"] = np.float32([*EYE, PRE_EXPOSURE])
        scene.draw(PROGRAM, VOLUMES + REGION, targets, shared | bound, blend=("SrcAlpha", "InvSrcAlpha"))
    with pytest.MonkeyPatch.context() as patch:
        # By default Mesa filters BC7 to 8-bit results, and one such step of a volume's alpha is 5.6% of its light.
        patch.setenv("GALLIVM_PERF", "no_aos_sampling")
        opened = scene.export("--game", "elden-ring", "--map", stormveil.MAP, "--hour", "8")
    return SimpleNamespace(folder=scene.folder / "frame", opened=opened)


def test_the_notebook_finds_each_draws_box_and_group(frame):
    with demo_variant(parts=["stormveil"]) as demo:
        results = run_analysis("probe-groups", Data(replace(demo.dataset, frames=[str(frame.folder)])))
    for name in ("box-matrix", "rotated-offset", "override-word", "not-name-alone", "not-word-34"):
        result = results[name, "elden-ring"]
        assert (result["verdict"], result["confidence"]) == ("holds", None), f"{name}: {result['reason']}"
    assert results["box-matrix", "elden-ring"]["fits"][0]["value"] == [[24, 0, -56]]


def shaded(frame, event, curve="smoothstep", **decode):
    """Both targets after a draw, by the models, from its recorded constants and inputs alone."""

    def texture(register, when=None, mip=0):
        return frame.texture(event, register, when, mip=mip).to_numpy()

    def value(name):
        return frame.value(event, name)

    points, surface, inverse = texture("t0")[..., :3], texture("t1"), value("g_envMapInvWorld")
    normals, local = regions.gbuffer_normal(surface), regions.transform(inverse, points)
    alpha = regions.edge_fade(
        local, value("g_envMapDrawAreaExtents")[:3], value("g_envMapInvFadeDistance"), curve=curve
    )
    rays = regions.reflection(normals, regions.unit(value("SC_CameraPos") - points))
    at, level = regions.volume_coordinates(inverse, points, normals), regions.cube_level(surface[..., 3])
    cubes = [[texture(f"t{slot}", mip=mip) for mip in range(5)] for slot in (25, 26)]
    volumes = [[texture(f"t{first + axis}") for axis in range(4)] for first in (27, 31)]
    states = {
        "o0": [regions.specular(sample_cube(cube, rays, level), 1, value("SC_PreExposure")) for cube in cubes],
        "o1": [regions.diffuse(four, at, normals, 1, value("SC_PreExposure"), **decode) for four in volumes],
    }
    colours = {target: regions.blend_states(*pair, value("g_envMapInterpRatio")) for target, pair in states.items()}
    return {
        target: regions.accumulate([(colour, alpha)], texture(target, "before")) for target, colour in colours.items()
    }


@pytest.mark.parametrize("end", ["first", "last"])
def test_the_models_give_the_read_backs_within_one_step(frame, end):
    event = getattr(frame.opened, end)(PROGRAM)
    for target, expected in shaded(frame.opened, event).items():
        recorded = frame.opened.texture(event, target).to_numpy()
        assert np.mean(recorded != frame.opened.texture(event, target, "before").to_numpy()) > 0.25
        steps = steps_apart(expected, recorded, "r11g11b10")
        assert steps.max() <= 1
        assert np.mean(steps == 0) > 0.99


@pytest.mark.parametrize("rival", [{"curve": "linear"}, {"factor": 1}])
def test_the_rivals_do_not(frame, rival):
    event = frame.opened.last(PROGRAM)
    recorded = frame.opened.texture(event, "o1").to_numpy()
    assert steps_apart(shaded(frame.opened, event, **rival)["o1"], recorded, "r11g11b10").max() > 8
