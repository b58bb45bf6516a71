"""The exporter's Direct3D branches and its resume, against a stand-in. tests/vulkan runs it in real RenderDoc."""

import ast
import hashlib
import re
import sys
from pathlib import Path

import pytest
from frames.stand_in import Replay, code_named, format_of

import workbench as wb
from workbench.errors import FormatError
from workbench.frames import Unbound, renderdoc_export


@pytest.fixture
def export(tmp_path, monkeypatch):
    def run(replay, capture="eldenring_2026.01.02_03.04_frame77.rdc", out="out", **options):
        (tmp_path / capture).write_bytes(b"RDOC")
        monkeypatch.setattr(renderdoc_export, "rd", replay.module())
        renderdoc_export.export({"capture": str(tmp_path / capture), "out": str(tmp_path / out), **options}, print)
        return wb.open_frame(tmp_path / out)

    return run


@pytest.mark.parametrize("is_new", [False, True], ids=["1.24", "1.35"])
@pytest.mark.parametrize("api", ["D3D11", "D3D12"])
def test_direct3d(export, api, is_new):
    compute = hashlib.sha256(code_named(b"0" * 32)).hexdigest()
    frame = export(Replay(api, is_new), names={compute: ["GXLightOrganize8", "Twin"]})
    about, draw = frame.manifest, frame.events.loc[30]
    assert (about.game, about.api, about.synthetic, about.sequence) == ("elden-ring", api, False, 77)
    assert list(frame.events.program) == ["", "GXLightOrganize8", "OutputColor", ""]
    assert (frame.ids("Twin"), list(frame.programs.named_by)) == ([20], ["bundle", "debug name"])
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
    assert (frame.buffer(20, "u1", when="before"), frame.buffer(20, "u1")) == (bytes(16), b"\1" * 16)
    assert frame.upstream(40) == {30}


def test_an_interrupted_export_looks_unfinished_and_resumes(export, tmp_path):
    with pytest.raises(renderdoc_export.Refused, match="the replay failed at event 30: device lost"):
        export(Replay("D3D12", True, fails_at=29))
    with pytest.raises(FormatError, match="did not finish"):
        wb.open_frame(tmp_path / "out")
    with pytest.raises(renderdoc_export.Refused, match="with other options"):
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
    with pytest.raises(renderdoc_export.Refused, match="pass --game"):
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
    assert renderdoc_export.format_name(stored) == name


def test_the_file_stands_alone_on_python_3_6():
    source = Path(renderdoc_export.__file__).read_text("ascii")
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 6))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert imported - sys.stdlib_module_names == {"renderdoc"}
    assert not re.search(r"\b(dict|list|tuple|set)\[|\| None|strict=|removeprefix|removesuffix|__file__|argv", source)
