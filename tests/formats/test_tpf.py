import struct

import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.demo.writers.textures import PackageDocument
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx
from workbench.formats.tpf import Entry, read_package, read_tpf


def package(game):
    document = PackageDocument(game, "m10_00_00_00", 3)
    document.add_group(250)
    return document


@pytest.mark.parametrize("game", ["sekiro", "elden-ring"])
def test_both_containers_give_their_textures(game):
    document = package(game)
    found = {entry.name: entry.read().data for entry in read_package(document.to_bytes())}
    assert found == {name: texture.data for name, texture in document.textures.items()}
    assert_survives_damage(lambda data: [entry.read().decode() for entry in read_package(data)], document.to_bytes())


@pytest.mark.parametrize(
    ("name", "probe"),
    [
        ("m11_00_00_00_GIIV0250_05_Y", ("GIIV", 250, "Y")),
        ("giiv0250_05_w", ("GIIV", 250, "W")),
        ("m10_00_00_00_GILM0800_06_rem", ("GILM", 800, "")),
        ("GILM0010_iem", ("GILM", 10, "")),
        ("m99_Moon_3m", ("", None, "")),
    ],
)
def test_probe_names(name, probe):
    assert Entry(name, 0, 0, 0, b"").probe == probe


def test_extra_floats_and_legacy_names():
    first = struct.pack("<II4xII", 0, 0, 72, 1) + struct.pack("<II2f", 0, 8, 1, 2)
    second = struct.pack("<II4xII", 0, 0, 75, 0)
    data = struct.pack("<4s4xI4x", b"TPF", 2) + first + second + "空\0月\0".encode("cp932")
    assert [entry.name for entry in read_tpf(data)] == ["空", "月"]


@pytest.mark.parametrize(
    ("offset", "patch", "error", "message"),
    [
        (0xC, b"\4", UnsupportedFormat, "found platform 4"),
        (0x8, b"\xff" * 4, FormatError, "at most 50000 textures"),
        (0x10, struct.pack("<II", 0, 1200), FormatError, "textures that do not overlap"),
    ],
)
def test_a_wrong_header_is_refused(offset, patch, error, message):
    data = bytearray(package("sekiro").to_bytes())
    data[offset : offset + len(patch)] = patch
    with pytest.raises(error, match=message):
        read_tpf(bytes(data))


def test_real_cubes(corpus):
    diffuse, reflection = read_package(dcx.decompress((corpus / "loose/sysenvtex.tpf.dcx").read_bytes()))
    assert (diffuse.code, diffuse.read().format, diffuse.read().size()) == (22, "R16G16B16A16_FLOAT", (8, 8, 1))
    cube = reflection.read()
    assert (reflection.code, cube.dxgi, cube.size(), cube.faces, cube.mips) == (115, 95, (128, 128, 1), 6, 7)
    assert len(cube.data) == reflection.size - 0x94
    # A wrong order of faces and mips would give a face's next mip another face's light.
    means = [cube.decode(mip).mean(axis=(1, 2, 3)) for mip in (0, 1)]
    assert np.corrcoef(*means)[0, 1] > 0.99
