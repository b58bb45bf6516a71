import shutil
import struct
import subprocess

import pytest
from damage import assert_survives_damage

from workbench.errors import FormatError
from workbench.formats import bitcode, dxbc, dxil


def bits(value, width):
    return f"{value:0{width}b}"[::-1]


def variable(value, width):
    high, low = divmod(value, 1 << width - 1)
    return bits(low, width - 1) + ("1" + variable(high, width) if high else "0")


def block(kind, records, width=4, inner=()):
    """A block of unabbreviated records, which starts on a word as the one before it ends on one."""
    body = "".join(inner) + "".join(
        bits(3, 4) + "".join(variable(n, 6) for n in (code, len(operands), *operands)) for code, *operands in records
    )
    body += "0000" + "0" * (-(len(body) + 4) % 32)
    return (bits(1, width) + variable(kind, 8) + variable(4, 4)).ljust(32, "0") + bits(len(body) // 32, 32) + body


def light_module():
    """cbuffer cbLight : register(b5) { struct { float3 colour; row_major float2x4 turn; } sets[2]; }"""
    # 0 float, 1 float3, 2 float4, 3 float4[2], 4 the struct, 5 an array of two, 6 the block, 7 a pointer to it, 8 int
    types = [(3,), (12, 3, 0), (12, 4, 0), (11, 2, 2), (20, 0, 1, 3), (11, 2, 4), (20, 0, 5), (8, 6, 0), (7, 32)]
    constants, metadata = [], []

    def add(item):
        if isinstance(item, list):
            record = (3, *(0 if part is None else add(part) + 1 for part in item))
        elif isinstance(item, str):
            record = (1, *item.encode())
        else:  # an integer, or in a tuple the type of an undefined value
            constants.append((4, item << 1) if isinstance(item, int) else (3,))
            record = (2, 8 if isinstance(item, int) else item[0], len(constants) - 1)
        metadata.append(record)
        return len(metadata) - 1

    members = [48, [6, "colour", 3, 0, 7, 9], [6, "turn", 2, [2, 4, 1], 3, 16, 7, 9]]
    notes = add([0, (4,), members, (6,), [96, [6, "sets", 3, 0]]])
    resources = add([None, None, [[0, (7,), "cbLight", 0, 5, 1, 96, None]], None])
    metadata += [(4, *b"dx.typeAnnotations"), (10, notes), (4, *b"dx.resources"), (10, resources)]
    stream = block(8, [], 2, [block(17, types), block(11, constants), block(12, [(1, 1)]), block(15, metadata)])
    code = b"BC\xc0\xde" + int(stream[::-1], 2).to_bytes(len(stream) // 8, "little")
    return bytes(8) + b"DXIL" + struct.pack("<3I", 0x100, 16, len(code)) + code


def test_an_array_of_structs():
    (found,) = dxil.reflect(light_module())["blocks"]
    (sets,) = found["fields"]
    assert (found["name"], found["slot"], found["size"], sets["count"], sets["stride"]) == ("cbLight", 5, 96, 2, 48)
    assert sets["members"] == [
        {"name": "colour", "offset": 0, "type": "float32", "rows": 1, "columns": 3, "row_major": False},
        {"name": "turn", "offset": 16, "type": "float32", "rows": 2, "columns": 4, "row_major": True},
    ]
    assert_survives_damage(dxil.reflect, light_module(), 600)


def test_other_data_is_refused():
    with pytest.raises(FormatError, match="not LLVM bitcode"):
        bitcode.read_block(b"DXBC", [8])
    with pytest.raises(FormatError, match="expected more data at offset"):
        bitcode.read_block(light_module()[24:-8], [8, 15])


@pytest.fixture
def real(corpus):
    return (corpus / "loose/gpu/PullSpriteBatch.vert.dxil").read_bytes()


def test_a_real_program(real):
    reflection = dxbc.reflect(real)
    (found,) = reflection["blocks"]
    (matrix,) = found["fields"]
    assert (found["slot"], found["space"], found["size"]) == (0, 1, 64)
    assert (matrix["name"], matrix["rows"], matrix["columns"]) == ("UniformBlock_ViewProjectionMatrix", 4, 4)
    assert [(resource["name"], resource["role"]) for resource in reflection["resources"]] == [("DataBuffer", "srv")]
    assert_survives_damage(dxil.reflect, dxbc.parts(real)["STAT"], 400)


def test_llvm_reads_the_same_strings(real):
    if not shutil.which("llvm-dis-14"):
        pytest.skip("llvm-dis-14 is not installed")
    code = dxbc.parts(real)["STAT"][24:]
    listing = subprocess.run(["llvm-dis-14"], input=code, capture_output=True, check=True).stdout
    ours = {bytes(operands) for kind, operands in bitcode.read_block(code, [8, 15]).inside(15) if kind == 1}
    assert ours == {part.partition(b'"')[0] for part in listing.split(b'!"')[1:]}
