import struct

import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.demo.writers.flver import ModelDocument
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx
from workbench.formats.binder import read_binder
from workbench.formats.flver import read_flver

QUAD = [(-5, -5, 0), (5, -5, 0), (5, 5, 0), (-5, 5, 0)]


def moon():
    model = ModelDocument("o005900", bones=["root", "月"])
    model.add_mesh("M[Moon].mtd", QUAD, [0, 1, 2, 0, 2, 3], normals=(0, 0, -1), bone=1, textures=["m99_Moon_3m.tif"])
    return model


def everything(data):
    return [(mesh.positions, mesh.normals, mesh.bound_bones) for mesh in read_flver(data).meshes]


@pytest.fixture
def real(corpus):
    return (
        read_binder(dcx.decompress((corpus / "loose/m60_23_28_01_60465600.mapbnd.dcx").read_bytes())).members[0].read()
    )


def test_a_skinned_quad():
    model = read_flver(moon().to_flver())
    (mesh,) = model.meshes
    assert (model.bones, mesh.bound_bones, mesh.material.textures) == (("root", "月"), (1,), ("m99_Moon_3m.tif",))
    np.testing.assert_array_equal(model.bounds, [(-5, -5, 0), (5, 5, 0)])
    np.testing.assert_array_equal(mesh.positions, QUAD)
    np.testing.assert_array_equal(mesh.normals, [(0, 0, -1)] * 4)


@pytest.mark.parametrize(
    ("offset", "value", "error", "message"),
    [
        (0x8, 0x15, UnsupportedFormat, "version from 0x20010 at offset 0x8, found 0x15"),
        (0x20, 10**6, FormatError, "at most 65536 meshes"),
        (0x88, 1000, FormatError, "list of at most 64 items, found 1000"),
        (0x1A4, -1, FormatError, "number of a material, of which there are 1, found -1"),
        (0x1F8, 8, FormatError, "attribute inside a vertex of 8 bytes"),
        (0x1FC, 5, FormatError, "5 items of 24 bytes at offset 0x10 of the data block"),
    ],
)
def test_a_wrong_record_is_refused(offset, value, error, message):
    data = bytearray(moon().to_flver())
    struct.pack_into("<i", data, offset, value)
    with pytest.raises(error, match=message):
        read_flver(bytes(data))


def test_many_meshes_on_one_large_buffer_are_refused():
    model = ModelDocument("shared")
    model.add_mesh("a", np.zeros((20_000, 3)), [0])
    for _ in range(99):
        model.add_mesh("a", QUAD, [0])
    data, meshes_at = bytearray(model.to_flver()), 0x80 + 32 * 100 + 128
    data[meshes_at : meshes_at + 4800] = data[meshes_at : meshes_at + 48] * 100
    with pytest.raises(FormatError, match="at most 64 times the file's size"):
        read_flver(bytes(data))


def test_damage():
    assert_survives_damage(everything, moon().to_flver(), 900)


def test_real_vertices_fill_the_stored_bounds(real):
    model = read_flver(real)
    (mesh,) = model.meshes
    np.testing.assert_array_equal([mesh.positions.min(axis=0), mesh.positions.max(axis=0)], model.bounds)
    np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=0.02)
    assert set(np.frombuffer(mesh.face_sets[0].data, "<u2")) == set(range(66))
    assert (mesh.bound_bones, len(model.bones)) == ((0,), 1)
    assert model.block_offset + len(model.block) == len(real)
    assert_survives_damage(everything, real, 600)
