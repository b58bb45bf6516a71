import re
import struct

import pytest
from damage import assert_survives_damage

import workbench as wb
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import FormatError
from workbench.formats import dxbc


def container(**parts):
    offsets, body = [], b""
    for name, data in parts.items():
        offsets.append(32 + 4 * len(parts) + len(body))
        body += name.encode() + struct.pack("<I", len(data)) + data
    size = 32 + 4 * len(parts) + len(body)
    return b"DXBC" + bytes(16) + struct.pack(f"<3I{len(parts)}I", 1, size, len(parts), *offsets) + body


def definitions(endless=False, flags=2):
    """cbuffer cbLight : register(b5) { struct { float3 colour; float3x2 turn; } sets[2]; }, and g_Cube at t25."""
    data = bytearray(60)

    def put(layout, *values):
        data.extend(struct.pack(layout, *values))
        return len(data) - struct.calcsize(layout)

    def text(name):
        return put(f"{len(name) + 1}s", name.encode())

    colour, turn = put("<6HI", 1, 3, 1, 3, 0, 0, 0), put("<6HI", 3, 3, 3, 2, 0, 0, 0)
    names = text("colour"), text("turn")
    members = put("<6I", names[0], len(data) + 24 if endless else colour, 0, names[1], turn, 16)
    sets = put("<6HI", 5, 0, 1, 9, 2, 2, members)
    variable = put("<10I", text("sets"), 0, 92, flags, sets, *[0] * 5)
    block = put("<6I", text("cbLight"), 1, variable, 96, 0, 0)
    bindings = put("<16I", text("cbLight"), 0, 0, 0, 0, 5, 1, 0, text("g_Cube"), 2, 5, 9, 0, 25, 1, 0)
    data[:18] = struct.pack("<4I2B", 1, block, 2, bindings, 0, 5)
    return bytes(data)


def test_nested_structs():
    reflection = dxbc.reflect(container(RDEF=definitions()))
    assert reflection["resources"] == [{"name": "g_Cube", "role": "srv", "slot": 25, "space": 0, "count": 1}]
    (block,) = reflection["blocks"]
    (sets,) = block["fields"]
    assert (block["name"], block["slot"], block["size"], sets["count"], sets["stride"]) == ("cbLight", 5, 96, 2, 48)
    assert sets["members"][1] == {
        "name": "turn",
        "offset": 16,
        "type": "float32",
        "rows": 3,
        "columns": 2,
        "row_major": False,
    }


def test_a_frame_with_bytecode_alone_is_read_through_it(tmp_path):
    sketch = FrameSketch("sekiro")
    draw = sketch.draw(1, "Sun", reads={"t25": sketch.texture("cube", "BC6H_UF16", 4, 4)})
    draw.constants("b5", "cbLight", data=struct.pack("<24f", *range(24))).bytecode["ps"] = container(RDEF=definitions())
    programs = sketch.write(tmp_path) / "programs.json"
    programs.write_text(programs.read_text().replace('"reflection"', '"ignored"'))
    frame = wb.open_frame(tmp_path)
    assert frame.value(1, "sets[1].turn").tolist() == [[16, 20], [17, 21], [18, 22]]
    assert list(frame.bound(1, "srv").name) == ["g_Cube"]


def test_stripped_and_wrong_programs():
    assert dxbc.reflect(container(SHEX=bytes(8))) is None
    with pytest.raises(FormatError, match="not a Direct3D program"):
        dxbc.reflect(b"\x03\x02#\x07")
    with pytest.raises(FormatError, match="nested at most 16 deep"):
        dxbc.reflect(container(RDEF=definitions(endless=True)))
    assert_survives_damage(dxbc.reflect, container(RDEF=definitions()), 400)


def test_signatures_agree_with_microsofts_listings(corpus):
    for path in sorted(corpus.glob("programs/dxbc/*.dxbc")):
        data, listing = path.read_bytes(), path.with_suffix(".txt").read_text()
        rows = re.findall(r"^// (\w+) +(\d+) +([xyzw ]+?) +(\d+) +[A-Z]+ +(?:float|u?int)", listing, re.M)
        inputs, outputs = dxbc.signatures(data)
        assert [
            (element.semantic, element.number, "".join("xyzw"[lane] for lane in element.lanes), element.register)
            for element in inputs + outputs
            if element.register is not None
        ] == [(name, int(number), lanes, int(register)) for name, number, lanes, register in rows], path.name


@pytest.mark.parametrize(("flags", "used"), [(0, False), (1, False), (2, True), (3, True)])
def test_the_used_flag(flags, used):
    (block,) = dxbc.reflect(container(RDEF=definitions(flags=flags)))["blocks"]
    assert block["fields"][0]["used"] is used


def test_the_signatures_of_dxil(corpus):
    inputs, outputs = dxbc.signatures((corpus / "programs/dxil/SolidColorDepth.frag.dxil").read_bytes())
    assert [(element.semantic, element.register) for element in inputs] == [("TEXCOORD", 0), ("SV_Position", 1)]
    assert [(element.semantic, element.register) for element in outputs] == [("SV_Target", 0), ("SV_Depth", None)]
