import hashlib
import subprocess
import sys

import numpy as np
import pytest

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Read
from workbench.errors import MissingInput, UsageError
from workbench.frames import Unbound


@pytest.fixture
def frame(folder):
    return wb.open_frame(folder)


def test_events_come_in_the_order_of_their_keys(frame):
    events = frame.events
    assert list(events.kind) == ["clear", "draw", "dispatch", "draw", "draw", "copy", "draw"]
    solid = events.loc[2]
    assert (solid.program, solid.vertex_program, solid["count"], solid.stencil_ref) == ("M[Stone]_Gbuf", "Skin", 36, 16)
    assert (solid.targets, solid.depth_format, solid.width) == (("R10G10B10A2_UNORM",), "D32_FLOAT_S8X24_UINT", 4)
    assert events.loc[3, "groups"] == (1, 1, 6)
    assert list(events.loc[4, ["blend", "blend_source", "blend_destination"]]) == [True, "One", "One"]
    assert repr(frame) == "<frame gate: Elden Ring demo, D3D12, m10_00_00_00, 8.5 h, synthetic>"


def test_brackets_are_plain_in_a_pattern(frame):
    assert list(frame.find("region[Box]").event) == frame.ids("*[Box]") == [4, 5]
    assert frame.find("RegionB").empty
    assert frame.ids("Region?Box?") == [4, 5]
    with pytest.raises(MissingInput, match="frame gate has no program like Fog"):
        frame.first("Fog")


def test_passes_are_runs_of_one_program(frame):
    assert frame.passes.iloc[3][["program", "start", "end", "events", "width"]].tolist() == ["Region[Box]", 4, 5, 2, 4]
    assert len(frame.passes) == 6


def test_sharing_equal_bindings_changes_no_table(folder, monkeypatch):
    shared = wb.open_frame(folder).bindings
    monkeypatch.setattr("workbench.frames.folder._sharing_bindings", lambda: None)
    assert shared.equals(wb.open_frame(folder).bindings)
    assert shared.duplicated(["role", "register", "resource"]).any()


def test_bindings_describe_the_view_and_its_resource(frame):
    views = frame.bound("CopyCube", "uav")
    assert views[["register", "mip", "width", "layers"]].to_numpy().tolist() == [["u0", 0, 2, 6], ["u1", 1, 1, 6]]
    assert list(frame.bound(4, "cb").heap) == ["upload"]
    assert frame.fingerprint(4, "g_Volume") == hashlib.sha256(bytes(range(32))).hexdigest()
    mesh = frame.bound(2, "vertex").iloc[0]
    assert (mesh.offset, mesh["size"], mesh.buffer_size) == (16, 32, 64)
    assert mesh.buffer_fingerprint == hashlib.sha256(bytes(range(64))).hexdigest()
    assert frame.buffer(2, "vb0") == bytes(range(16, 48))
    assert frame.resources.set_index("resource").loc["volume", "dimension"] == "3d"


def test_constants_by_name(frame):
    events, numbers = frame.constant("number")
    assert (events.tolist(), numbers.tolist(), numbers.dtype) == ([4, 5], [0, 1], np.int32)
    assert frame.value(2, "cbObject.world").tolist() == np.arange(12.0).reshape(3, 4).tolist()
    assert frame.value(4, "taps[1]").tolist() == [3, 4]
    assert frame.buffer(4, "cbRegion", "f4")[0] == frame.buffer(4, "b3", "f4")[0] == 0.25
    assert frame.constants(5).set_index("name").value["number"] == 1
    assert frame.layout("Region*").set_index("name").loc["taps", "strides"] == (16, 4)
    with pytest.raises(MissingInput, match="has no ratio bound for ToneMap"):
        frame.constant("ratio", "ToneMap")


def test_nested_structs_and_column_major_matrices(tmp_path, sketch):
    turn = {"name": "turn", "offset": 16, "rows": 2, "columns": 3, "row_major": False}
    colour = {"name": "colour", "offset": 0, "columns": 3}
    lights = {"name": "sets", "offset": 16, "count": 2, "stride": 64, "members": [colour, turn]}
    drawn = sketch()
    block = drawn.find("ToneMap")[0].constants("b5", "cbLight", size=144, data=np.arange(68, dtype="f4").tobytes())
    block.declare("b5", lights, {"name": "sun", "offset": 0, "members": [colour]})
    frame = wb.open_frame(drawn.write(tmp_path))
    assert frame.value(7, "sets.colour").tolist() == [[4, 5, 6], [20, 21, 22]]
    assert frame.value(7, "sets[1].turn").tolist() == [[24, 28, 32], [25, 29, 33]]
    assert frame.value(7, "sets[3].colour").tolist() == [52, 53, 54]  # bound, though not declared
    assert len(frame.buffer(7, "cbLight")) == 272
    with pytest.raises(MissingInput, match="binds 272 bytes where"):
        frame.value(7, "sets[4].colour")
    with pytest.raises(UsageError, match=r"could be cbLight\.sets\.colour or cbLight\.sun\.colour"):
        frame.value(7, "colour")


def test_textures_as_values_and_as_words(frame):
    lit = frame.texture(5, "o0")
    assert (lit.dims, list(lit.channel)) == (("y", "x", "channel"), ["R", "G", "B"])
    assert np.array_equal(lit, np.arange(24).reshape(2, 4, 3))
    assert not frame.texture(5, "o0", "before").any()
    assert frame.words(5, "o0")[0, 0] == (15 << 6) << 11 | (16 << 5) << 22
    faces = frame.texture(3, "u1")
    assert (faces.dims[0], faces[:, 0, 0, 0].to_numpy().tolist()) == ("layer", [1, 11, 21, 31, 41, 51])
    assert frame.words(3, "u1", mip=0).shape == (6, 2, 2, 2)


def test_not_recorded_is_not_unbound(tmp_path, sketch):
    drawn = sketch()
    del drawn.find("ToneMap")[0].bindings["srv"]
    del drawn.find("Region*")[1].binding("b3")["before"]
    frame = wb.open_frame(drawn.write(tmp_path))
    for register in ("g_Spare", "t9"):
        with pytest.raises(Unbound, match=f"nothing bound as {register}"):
            frame.texture(2, register)
    questions = {
        "the srv bindings of event 7, where t0": lambda: frame.texture(7, "t0"),
        "the srv bindings of ToneMap": lambda: frame.bound("ToneMap", "srv"),
        "which the graph needs": lambda: frame.graph,
        "the constants of event 5": lambda: frame.constant("ratio"),
        r'contents of t1 before event 4: .* --readback "Region\[Box\]"': lambda: frame.texture(4, "t1"),
    }
    for words, ask in questions.items():
        with pytest.raises(MissingInput, match=words) as caught:
            ask()
        assert (caught.type, caught.value.need) == (MissingInput, "frames")


def test_the_graph_follows_copies_mips_and_blending(frame):
    edges = frame.graph.set_index(["reader", "register"])
    assert edges.loc[[(7, "t0")], ["writer", "via"]].to_numpy().tolist() == [[5, 6]]
    assert edges.loc[[(5, "o0")], ["writer", "access"]].to_numpy().tolist() == [[4, "blend"]]
    assert edges.loc[[(4, "t25")], "writer_program"].tolist() == ["CopyCube"]
    assert edges.loc[[(4, "t27")], "writer"].isna().all()
    assert frame.upstream(7) == {1, 2, 3, 4, 5}
    assert frame.upstream(3) == set()


def test_writing_one_mip_leaves_the_writer_of_the_others(tmp_path, sketch):
    drawn = sketch()
    drawn.dispatch(2.5, "Blur").bind("u0", drawn.resources["cube"], mip=1)
    drawn.find("Region*")[0].binding("t25")["mips"] = 1
    graph = wb.open_frame(drawn.write(tmp_path)).graph.query("register == 't25'")
    assert graph[["reader", "writer"]].to_numpy().tolist() == [[5, 3], [6, 3], [6, 4]]


def test_a_filtered_frame_shows_no_absence(tmp_path, sketch):
    frame = wb.open_frame(sketch(filtered=True).write(tmp_path))
    with pytest.raises(MissingInput, match="without filters"):
        frame.find("Fog")
    for ask in (lambda: frame.events, lambda: frame.passes, lambda: frame.bindings, lambda: frame.graph):
        with evidence.recording() as facts:
            ask()
        assert any("filter" in str(fact) for fact in facts if not isinstance(fact, Read))


def test_what_a_filtered_frame_did_record_is_whole_evidence(tmp_path, sketch):
    frame = wb.open_frame(sketch(filtered=True).write(tmp_path))
    with evidence.recording() as facts:
        assert frame.constant("ratio").events.size and len(frame.find("*")) and len(frame.bound("*", "srv"))
    assert all(isinstance(fact, Read) for fact in facts)


def test_unnamed_programs_are_named_by_their_bytecode(tmp_path, sketch):
    drawn = sketch()
    drawn.dispatch(5, "").bytecode["cs"] = b"fog"
    drawn.write(tmp_path)
    with pytest.raises(MissingInput, match="unnamed programs") as caught:
        wb.open_frame(tmp_path).has("Fog")
    assert caught.value.need == "shaders"
    frame = wb.open_frame(tmp_path, lambda game: {hashlib.sha256(b"fog").hexdigest(): ("Fog", "Mist")})
    assert frame.ids("Fog") == frame.ids("Mist") == [6]
    assert not frame.has("Rain")
    assert frame.bytecode(6) == b"fog"
    assert frame.programs.set_index("name").named_by[["Fog", "ToneMap"]].tolist() == ["bundle", "debug name"]


@pytest.mark.parametrize(("api", "origin"), [("D3D12", "real"), ("Vulkan", "synthetic")])
def test_every_access_records_its_reads(tmp_path, sketch, api, origin):
    frame = wb.open_frame(sketch(api=api, synthetic=False).write(tmp_path / "gate"))
    for ask in [lambda: frame.events, lambda: frame.constant("ratio"), lambda: frame.texture(5, "o0")] * 2:
        with evidence.recording() as facts:
            ask()
        assert {"frame:gate/frame.json", "frame:gate/events.json"} <= {fact.path for fact in facts}
        assert {(fact.need, fact.origin) for fact in facts} == {("frames", origin)}


def test_importing_frames_leaves_pandas_alone():
    code = "import sys, workbench.frames; sys.exit('pandas' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_frames_own_tables_are_not_copied_for_each_question(folder):
    frame = wb.open_frame(folder)
    for table in (frame._events, frame._programs, frame._resources, frame._states, lambda: frame._bound("cb")):
        assert table() is table()
