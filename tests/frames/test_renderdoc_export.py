"""The exporter's Direct3D branches and its resume, against a stand-in. tests/vulkan runs it in real RenderDoc."""

import ast
import hashlib
import os
import re
import sys
from pathlib import Path

import pytest
from frames.stand_in import COMPUTE, CUBE, MESH, PIXEL, RING, TARGET, Flags, Replay, binds, code_named, format_of

import workbench as wb
from workbench.errors import FormatError, MissingInput
from workbench.frames import Unbound, renderdoc_export
from workbench.frames.renderdoc_exporter import forecast, frame_files
from workbench.frames.renderdoc_exporter.descriptions import format_name
from workbench.frames.renderdoc_exporter.export import export as export_job
from workbench.frames.renderdoc_exporter.job import Refused

COMPUTE_HASH = hashlib.sha256(code_named(b"0" * 32)).hexdigest()
NAMELESS = code_named(b"1" * 32)
both_apis = pytest.mark.parametrize("api", ["D3D11", "D3D12"])
both_versions = pytest.mark.parametrize("is_new", [False, True], ids=["1.24", "1.35"])


@pytest.fixture
def export(tmp_path):
    def run(replay, capture="eldenring_2026.01.02_03.04_frame77.rdc", out="out", **options):
        (tmp_path / capture).write_bytes(b"RDOC")
        job = {"capture": str(tmp_path / capture), "out": str(tmp_path / out), **options}
        export_job(replay.module(), job, lambda news: run.said.append(news | {"replays": len(replay.visited)}))
        return wb.open_frame(tmp_path / out)

    run.said = []
    return run


@both_versions
@both_apis
def test_direct3d(export, api, is_new):
    frame = export(Replay(api, is_new), names={COMPUTE_HASH: ["Twin", "GXLightOrganize8"]})
    about, draw = frame.manifest, frame.events.loc[30]
    assert (about.game, about.api, about.synthetic, about.sequence) == ("elden-ring", api, False, 77)
    assert list(frame.events.program) == ["", "Twin", "OutputColor", ""]
    assert (frame.ids("GXLightOrganize8"), list(frame.programs.named_by)) == ([20], ["bundle", "debug name"])
    assert frame.events.loc[10, "value"] == (0.5, 0, 0, 1)
    assert (draw.marker, draw.targets, draw.write_mask, draw["first"]) == ("Light", ("R8G8B8A8_UNORM_SRGB",), 7, 3)
    assert (draw.depth_write, draw.stencil_read_mask, draw.cull) == (False, 16, "Back")

    assert (frame.value(30, "light"), frame.value(30, "scene")) == (64, 128)
    sizes = len(frame.buffer(30, "cbLight")), len(frame.buffer(30, "cbScene"))
    assert sizes == {"D3D11": (512, 512), "D3D12": (65536, 16)}[api]
    assert api == "D3D11" or frame.value(30, "root") == 0.75

    bound = frame.bound(30).set_index("register")
    assert (bound.heap["b0"], bound["compare"]["s8"], list(bound.filter(like="vb", axis=0).index)) == (
        "upload",
        "Less",
        ["vb0"],
    )
    assert bound.loc["t25", ["format", "mip", "mips", "layers"]].tolist() == ["BC6H_UF16", 1, 1, 6]
    in_dds_order = b"".join(bytes([10 * face + mip] * 16) for face in range(6) for mip in range(2))
    assert frame.fingerprint(30, "g_Cube") == hashlib.sha256(in_dds_order).hexdigest()
    assert frame.buffer(30, "ib") == bytes(range(8, 48))
    with pytest.raises(Unbound):
        frame.texture(30, "g_Spare")

    assert (frame.texture(30, "o0", "before").max(), frame.texture(30, "o0", "after").min()) == (0, 1)
    size = 16 if api == "D3D11" else 24
    assert (frame.buffer(20, "u1", when="before"), frame.buffer(20, "u1")) == (bytes(size), b"\1" * size)
    assert frame.upstream(40) == {30}

    assert list(frame.events.event) == [10, 20, 30, 40], "a discard is no clear"
    assert list(frame.events.command_list.fillna("")) == ["", "1", "1", "" if api == "D3D11" else "1"]
    assert list(bound.format[["t26", "t27"]]) == ["D32_FLOAT_S8X24_UINT", "X32_TYPELESS_G8X24_UINT"]
    assert frame.texture(30, "g_Stencil").values.ravel().tolist() == [16, 16]
    sizes = [frame._binding(*place)[1].get("size") for place in ((20, "u1"), (30, "b0"), (30, "b1"))]
    assert sizes == ([16, 512, 512] if api == "D3D11" else [None] * 3), "a root view has no size"
    assert bound["size"].isna()["b0"] == (api == "D3D12")


def test_a_programs_own_reflection_outranks_renderdocs(export):
    code = (Path(__file__).parents[1] / "programs" / "asked" / "sun.dxil").read_bytes()
    assert "uint32" in set(export(Replay("D3D12", True, pixel=code)).layout(30).type)
    assert "int32" in set(export(Replay("D3D12", True), out="stripped").layout(30).type)


def test_read_backs_that_match_nothing_are_told_before_any_replay(export):
    frame = export(Replay("D3D11", True, pixel=NAMELESS), capture="sekiro_frame1.rdc", readback=["Glow*", "20"])
    warnings = [news for news in export.said if "warning" in news]
    assert [news["replays"] for news in warnings] == [0, 0]
    assert re.match(r"No program matches the default .* 2 programs have no name.*--game-folder", warnings[0]["warning"])
    assert warnings[1]["warning"].startswith('No program matches "Glow*"')
    assert frame.buffer(20, "u1")

    export.said.clear()
    export(Replay("D3D11", True, pixel=NAMELESS), out="named", names={COMPUTE_HASH: ["Twin", "GXLightOrganize16"]})
    assert not [news for news in export.said if "warning" in news]


def test_the_remedy_for_a_missing_read_back_works(export, tmp_path):
    export(Replay("D3D11", True, pixel=NAMELESS))
    frame = wb.open_frame(tmp_path / "out", lambda game: {hashlib.sha256(NAMELESS).hexdigest(): "OutputColor"})
    with pytest.raises(MissingInput, match=r"with --readback 30$"):
        frame.texture(frame.first("OutputColor"), "o0")
    for number, pattern in enumerate(["30", wb.open_frame(tmp_path / "out").events.program[30]]):
        again = export(Replay("D3D11", True, pixel=NAMELESS), out=f"again {number}", readback=[pattern])
        assert again.texture(30, "o0").min() == 1


def test_names_from_some_bundles_rule_no_pass_out(export):
    options = {"names": {COMPUTE_HASH: ["Twin"]}}
    assert not export(Replay("D3D11", True, pixel=NAMELESS), **options).has("OutputColor")
    with pytest.raises(MissingInput, match="has unnamed programs"):
        export(Replay("D3D11", True, pixel=NAMELESS), out="part", partly_named=True, **options).has("OutputColor")


@pytest.mark.parametrize(("key", "register"), [(CUBE, "t25"), (TARGET, "o0"), (MESH, "ib"), (RING, "b0")])
def test_what_cannot_be_read_costs_only_itself(export, key, register):
    frame = export(Replay("D3D12", True, unreadable=[key]))
    assert export.said[-1]["unreadable"] == 1
    for ask in (frame.buffer, frame.fingerprint):
        with pytest.raises(MissingInput, match="could not read it"):
            ask(30, register)
    assert frame.texture(30, "g_Stencil").max() == 16


def test_a_resume_leaves_out_the_read_that_lost_the_device(export):
    with pytest.raises(Refused, match=f"while reading texture {CUBE}: device lost"):
        export(Replay("D3D12", True, loses_device=[CUBE]))
    assert list(export(Replay("D3D12", True, loses_device=[CUBE])).bound(30).query("unreadable").register) == ["t25"]


@pytest.mark.parametrize(("stops", "is_read"), [(1, True), (2, False)])
def test_a_read_is_left_out_once_it_has_twice_ended_the_process(export, stops, is_read):
    def dying():
        replay = Replay("D3D12", True)
        read = replay.GetTextureData
        replay.GetTextureData = lambda key, part: sys.exit() if key == CUBE else read(key, part)
        return replay

    for _ in range(stops):
        with pytest.raises(SystemExit):
            export(dying())
    frame = export(Replay("D3D12", True) if is_read else dying())
    assert frame.bound(30).set_index("register").before["t25"] == is_read


def test_files_that_a_virus_scanner_holds_are_waited_for(export, monkeypatch):
    def once_refused(act):
        calls = []

        def refusing(*paths):
            calls.append(paths)
            if len(calls) % 2:
                raise PermissionError(13, "in use")
            act(*paths)

        return refusing

    monkeypatch.setattr(frame_files, "BUSY_WAITS", [0])
    for name in ("replace", "remove"):
        monkeypatch.setattr(os, name, once_refused(getattr(os, name)))
    assert export(Replay("D3D11", True)).value(30, "light") == 64


@both_apis
def test_programs_replays_one_draw_of_each_other_pipeline(export, api):
    draw = "DrawIndexed", Flags.Drawcall | Flags.Indexed
    calls = [(31, *draw), (32, *draw), (41, "ClearState", 0), (42, *draw), (43, *draw)]
    calls += [(44, binds(api, "PS", COMPUTE), 0), (45, *draw), (46, binds(api, "PS", PIXEL), 0), (47, *draw)]
    names = {COMPUTE_HASH: ["First", "Second"]}
    frame = export(replay := Replay(api, True, calls=calls), programs=["Second"], names=names)
    assert replay.visited == [20, 30, 42, 45] + [47] * (api == "D3D11")
    assert frame.ids("OutputColor") == [30, 31, 32, 42, 43, 45, 47]
    assert list(frame.bound("First").register) == ["u1"]


def test_contents_that_were_just_read_need_no_second_replay(export):
    export(replay := Replay("D3D11", True, calls=[(31, "Draw", Flags.Drawcall)]))
    assert replay.visited == [20, 30, 29, 31]


def test_the_time_left_allows_for_replays_growing_longer(export, monkeypatch):
    replay, now = Replay("D3D11", True, calls=[(n, "Dispatch", Flags.Dispatch) for n in range(50, 250)]), [0]
    seek = replay.SetFrameEvent

    def slowly(event, force):
        now[0] += event * (force or event != replay.event)
        seek(event, force)

    replay.SetFrameEvent = slowly
    monkeypatch.setattr(forecast.time, "perf_counter", lambda: now[0])
    export(replay, no_default_readbacks=True)
    left = [news["seconds_left"] for news in export.said if "done" in news]
    assert left[0] == pytest.approx(sum(replay.visited), rel=0.2)
    assert left[104] == pytest.approx(sum(range(150, 250)), rel=0.2)
    assert left[-1] == 0


def test_an_interrupted_export_looks_unfinished_and_resumes(export, tmp_path):
    with pytest.raises(Refused, match="the replay failed at event 29: device lost"):
        export(Replay("D3D12", True, fails_at=29))
    with pytest.raises(FormatError, match="did not finish"):
        wb.open_frame(tmp_path / "out")
    with pytest.raises(Refused, match="with other options"):
        export(Replay("D3D12", True), readback=["*"])
    with (tmp_path / "out" / "unfinished.jsonl").open("ab") as journal:
        journal.write(b'{"event": {"eve')
    export(resumed := Replay("D3D12", True))
    export(Replay("D3D12", True), out="at once")
    assert min(resumed.visited) == 29

    def files(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).rglob("*") if path.is_file()}

    assert files("out") == files("at once")


def test_a_direct3d_capture_is_never_given_a_game_by_guess(export):
    with pytest.raises(Refused, match="pass --game"):
        export(Replay("D3D11", True), capture="gate.rdc")


@pytest.mark.parametrize(
    ("described", "name"),
    [
        (("Regular", "Depth", 1, 2), "D16_UNORM"),
        (("Regular", "Typeless", 1, 2), "R16_TYPELESS"),
        (("Regular", "Float", 2, 4), "R32G32_FLOAT"),
        (("Regular", "UNorm", 4, 1, True), "B8G8R8A8_UNORM"),
        (("D32S8", "Typeless"), "R32G8X24_TYPELESS"),
        (("R10G10B10A2", "UNorm"), "R10G10B10A2_UNORM"),
        (("BC7", "UNormSRGB"), "BC7_UNORM_SRGB"),
        (("BC6", "SNorm"), "BC6H_SF16"),
    ],
)
def test_formats_get_their_dxgi_names(described, name):
    stored = format_of(*described)
    assert format_name(stored) == name


SCRIPT = Path(renderdoc_export.__file__)


@pytest.mark.parametrize("file", [SCRIPT, *SCRIPT.with_name("renderdoc_exporter").glob("*.py")], ids=lambda f: f.name)
def test_the_exporter_stands_alone_on_python_3_6(file):
    source = file.read_text("ascii")
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 6))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert outside == ({"renderdoc", "renderdoc_exporter"} if file == SCRIPT else set())
    assert not imported & {"__future__", "dataclasses"}
    assert not re.search(r"\b(dict|list|tuple|set)\[|\| None|strict=|removeprefix|removesuffix|__file__|argv", source)
