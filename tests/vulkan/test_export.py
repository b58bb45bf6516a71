"""The exporter inside real RenderDoc, on a frame whose every input and output is known."""

import hashlib
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from vulkan_scene import TRIANGLE, Mip, Sampled, Scene, export, lacking

import workbench as wb
from workbench.errors import MissingInput, WorkbenchError
from workbench.frames.slim import write_slim

FILL = """
layout(local_size_x = 1) in;
layout(U(0), rgba16f) writeonly uniform image2DArray g_Top;
layout(U(1), rgba16f) writeonly uniform image2DArray g_Next;
layout(U(2), std430) buffer Counts { uint counts[]; } g_Counts;
void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    imageStore(g_Top, at, vec4(at, 1));
    imageStore(g_Next, ivec3(0, 0, at.z), vec4(at.z + 10));
    g_Counts.counts[at.z] = 2 * at.z;
}
"""
REGION = """
struct Set { vec3 direction; vec4 colour; };
layout(B(5)) uniform Lights { Set sets[2]; } cbLight;
layout(B(3)) uniform Region { layout(row_major) mat4 byRows; mat4 byColumns; float ratio; int number; } cbRegion;
layout(T(0)) uniform sampler2D g_Source;
layout(T(25)) uniform samplerCube g_Cube;
layout(T(27)) uniform sampler3D g_Volume;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    vec4 small = textureLod(g_Cube, vec3(1), 0) + texture(g_Volume, vec3(0)) + cbLight.sets[1].colour;
    colour = texture(g_Source, uv) * cbRegion.ratio + step(1e6, small);
}
"""
SHOW = """
layout(T(0)) uniform sampler2D g_Scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(texelFetch(g_Scene, ivec2(gl_FragCoord.xy), 0).rgb / 255, 1); }
"""
VALUES = np.arange(32, dtype="f2").reshape(2, 4, 4)
BLOCKS = b"".join(b"\x40" + bytes([n] * 15) for n in range(9))  # BC7: two slices of four blocks, then one block


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    scene = Scene(tmp_path_factory.mktemp("scene"))
    source = scene.image("source", "R16G16B16A16_FLOAT", 4, 2, contents=VALUES)
    cube = scene.image("cube", "R16G16B16A16_FLOAT", 2, 2, mips=2, layers=6)
    volume = scene.image("volume", "BC7_UNORM", 8, 8, 2, mips=2, contents=BLOCKS)
    light, copied = (scene.image(name, "R11G11B10_FLOAT", 4, 2) for name in ("light", "copied"))
    depth, picture = scene.image("depth", "D32_FLOAT_S8X24_UINT", 4, 2), scene.image("picture", "B8G8R8A8_UNORM", 4, 2)
    scene.clear(light, (1, 2, 3, 4))
    scene.clear(depth, (0.25, 3))
    scene.dispatch("Fill", FILL, (2, 2, 6), {"u0": Mip(cube, 0), "u1": Mip(cube, 1), "u2": bytes(24)})
    for number, ratio in enumerate([0.5, 0.25, 0.25]):
        region = np.float32([*range(16), *range(16), ratio]).tobytes() + np.int32([number, 0, 0]).tobytes()
        bound = {"b3": region, "b5": np.arange(40, dtype="f4"), "t0": Sampled(source, linear=False)}
        raised = TRIANGLE + np.float32([0, 0, 0.5, 0])
        options = {"blend": ("One", "One"), "depth": depth, "stencil_ref": 88, "vertices": raised}
        scene.draw("GXEnvMapRegion[Box]", REGION, [light], bound | {"t25": cube, "t27": volume}, **options)
    scene.copy(light, copied)
    scene.draw("Show", SHOW, [picture], {"t0": copied})
    capture = scene.capture()
    options = ["--game", "sekiro", "--hour", "18", "--note", "hdr=off", "--readback", "Fill", "--readback", "Show"]
    return SimpleNamespace(capture=capture, frame=export(capture, scene.folder / "frame", *options), raised=raised)


def test_manifest_events_and_state(made):
    about, events = made.frame.manifest, made.frame.events
    assert (about.game, about.api, about.synthetic, about.filtered) == ("sekiro", "Vulkan", True, False)
    assert (about.hour, about.notes, about.tool[:10]) == (18, {"hdr": "off"}, "RenderDoc ")
    work = events[events.kind != "present"]
    assert list(work.kind) == ["clear", "clear", "dispatch", "draw", "draw", "draw", "copy", "draw"]
    assert list(work.value[:2]) == [(1, 2, 3, 4), (0.25, 3)]
    assert work.groups.iloc[2] == (2, 2, 6)
    expected = {"program": "GXEnvMapRegion[Box]", "vertex_program": "Vertices", "count": 3, "viewport": (0, 0, 4, 2)}
    expected |= {"targets": ("R11G11B10_FLOAT",), "depth_format": "D32_FLOAT_S8X24_UINT", "blend_destination": "One"}
    expected |= {"depth_func": "GreaterEqual", "stencil_ref": 88, "stencil_pass": "Replace", "cull": "NoCull"}
    assert work.iloc[3][list(expected)].to_dict() == expected


def test_constants_and_whole_ranges(made):
    frame, first = made.frame, made.frame.first("GXEnv*")
    assert frame.constant("ratio").values.tolist() == [0.5, 0.25, 0.25]
    assert frame.constant("cbRegion.number").values.tolist() == [0, 1, 2]
    assert frame.value(first, "byRows")[0].tolist() == frame.value(first, "byColumns")[:, 0].tolist() == [0, 1, 2, 3]
    assert frame.value(first, "sets.colour").tolist() == [[4, 5, 6, 7], [12, 13, 14, 15]]
    assert frame.buffer(first, "cbLight", "f4").tolist() == list(range(40))


def test_fingerprints_are_of_the_uploaded_bytes(made):
    frame, middle = made.frame, made.frame.ids("GXEnv*")[1]
    assert frame.fingerprint(middle, "t27") == hashlib.sha256(BLOCKS).hexdigest()
    assert frame.fingerprint(middle, "g_Source") == hashlib.sha256(VALUES.tobytes()).hexdigest()
    assert frame.buffer(middle, "vb0") == made.raised.tobytes()
    assert frame.buffer(middle, "ib", "u2").tolist() == [0, 1, 2]
    with pytest.raises(MissingInput, match="--readback"):
        frame.texture(middle, "t27")


def test_read_backs_before_and_after(made):
    frame, (first, _, last), fill = made.frame, made.frame.ids("GXEnv*"), made.frame.first("Fill")
    cleared = np.broadcast_to([1, 2, 3], (2, 4, 3))
    assert np.array_equal(frame.texture(first, "o0", "before"), cleared)
    assert np.array_equal(frame.texture(first, "o0", "after"), cleared + VALUES[..., :3] / 2)
    assert frame.texture(first, "depth", "before")[0, 0].values.tolist() == [0.25, 3]
    assert frame.texture(first, "depth", "after")[0, 0].values.tolist() == [0.5, 88]
    assert np.array_equal(frame.words(last, "o0"), frame.words(frame.first("Show"), "g_Scene"))
    assert frame.texture(frame.first("Show"), "o0")[0, 0].values.tolist() == pytest.approx(
        [1 / 255, 3 / 255, 5 / 255, 1]
    )
    assert frame.texture(fill, "g_Top")[4, 1, 0].values.tolist() == [0, 1, 4, 1]
    assert frame.texture(fill, "u1")[:, 0, 0, 0].values.tolist() == [10, 11, 12, 13, 14, 15]
    assert frame.texture(first, "t27").shape == (2, 8, 8, 4)
    assert frame.buffer(fill, "u2", "u4").tolist() == [0, 2, 4, 6, 8, 10]
    assert not frame.buffer(fill, "u2", "u4", when="before").any()


def test_the_graph_of_a_real_capture(made):
    reads = made.frame.graph.query("access == 'read'").dropna(subset="writer")
    assert set(zip(reads.writer_program, reads.name, strict=True)) >= {
        ("Fill", "g_Cube"),
        ("GXEnvMapRegion[Box]", "g_Scene"),
    }


def test_filters(made, tmp_path):
    first = made.frame.first("GXEnv*")
    frame = export(made.capture, tmp_path, "--events", f"{first}-9999", "--programs", "Show")
    assert (frame.manifest.filtered, frame.game, frame.ids("GXEnv*")[0]) == (True, "other", first)
    assert list(frame.bound("Show", "srv").name) == ["g_Scene"]
    for ask in (lambda: frame.has("Fill"), lambda: frame.constant("ratio")):
        with pytest.raises(MissingInput, match="did not record"):
            ask()
    with pytest.raises(WorkbenchError, match="is not empty"):
        export(made.capture, tmp_path)
    assert json.loads((tmp_path / "frame.json").read_bytes())["finished"]


def test_programs_lists_the_same_events_without_replaying_repeats(tmp_path, capsys):
    scene = Scene(tmp_path)
    first, second = (scene.image(name, "R8G8B8A8_UNORM", 4, 2) for name in ("first", "second"))
    for name in ("Many", "Show", "More"):
        scene.draw(name, f"{SHOW}// {name}", [first], {"t0": second}, times=3)
    capture, columns = scene.capture(), ["event", "kind", "program", "vertex_program", "count", "command_list"]
    full = export(capture, tmp_path / "full")
    some = export(capture, tmp_path / "some", "--programs", "Show", "--readback", "Absent*")
    assert some.events[columns].equals(full.events[columns])
    assert (len(full.ids("More")), len(some.bound("Show", "srv"))) == (3, 3)
    assert re.findall("No program matches (.*)", capsys.readouterr().err) == ['"Absent*".']


def test_a_slim_frame_keeps_constants_and_fingerprints(made, tmp_path):
    write_slim(made.frame, tmp_path / "slim")
    slim, first = wb.open_frame(tmp_path / "slim"), made.frame.first("GXEnv*")
    assert slim.constant("ratio").values.tolist() == [0.5, 0.25, 0.25]
    assert slim.fingerprint(first, "t27") == hashlib.sha256(BLOCKS).hexdigest()
    assert (slim.manifest.tool, slim.manifest.notes) == (made.frame.manifest.tool, {"hdr": "off"})


def test_a_direct3d_capture_is_refused_with_advice(corpus, tmp_path):
    if lacking():
        pytest.skip(lacking())
    with pytest.raises(WorkbenchError, match="Export on the machine that made the capture"):
        export(corpus / "loose/gpu/d3d11_dorito_v1.7.rdc", tmp_path / "out")
    assert not (tmp_path / "out").exists()
