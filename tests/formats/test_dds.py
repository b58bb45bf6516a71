import hashlib
import io
import struct

import numpy as np
import pytest
from damage import assert_survives_damage
from PIL import Image

from workbench.demo.writers.textures import PackageDocument
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats.dds import read_dds


def cube():
    return PackageDocument("sekiro", "m11_01_00_00", 0).add_cube(0, size=8, mips=3)


def patched(offset, value):
    data = bytearray(cube().to_bytes())
    struct.pack_into("<I", data, offset, value)
    return bytes(data)


@pytest.mark.parametrize("array_size", [1, 6])
def test_a_cube_has_six_faces_however_they_are_counted(array_size):
    texture = read_dds(patched(0x8C, array_size))
    assert (texture.format, texture.size(), texture.faces, texture.mips) == ("BC6H_UF16", (8, 8, 1), 6, 3)
    assert texture.decode(2).shape == (6, 2, 2, 3)


def test_the_fingerprint_covers_the_texels_and_nothing_else():
    assert read_dds(cube().to_bytes() + b"padding").fingerprint == hashlib.sha256(cube().data).hexdigest()


@pytest.mark.parametrize("pixel_format", [None, "DXT1", "DXT5"])
def test_old_headers_written_by_pillow(pixel_format):
    file = io.BytesIO()
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 12, 4), np.uint8))
    image.save(file, "DDS", pixel_format=pixel_format)
    np.testing.assert_allclose(read_dds(file.getvalue()).decode()[0] * 255, Image.open(file), atol=1.01)


@pytest.mark.parametrize(
    ("offset", "value", "error", "message"),
    [
        (0x80, 130, UnsupportedFormat, "expected a known texel format in the DDS header, found 130"),
        (0x1C, 5, FormatError, "found 8 x 8 x 1 with 6 faces and 5 mips"),
        (0x10, 20_000, FormatError, "sides of at most 16384"),
        (0x10, 16, FormatError, r"expected the texels \(1056 bytes\) at offset 0x94"),
    ],
)
def test_a_wrong_header_is_refused(offset, value, error, message):
    with pytest.raises(error, match=message):
        read_dds(patched(offset, value))


def test_damage():
    assert_survives_damage(lambda data: read_dds(data).decode(), cube().to_bytes(), 600)
