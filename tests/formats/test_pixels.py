import math
import struct

import numpy as np
import pytest
from damage import assert_survives_damage
from PIL import Image

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import pixels


@pytest.mark.parametrize(
    ("format", "data", "channels", "dtype", "expected"),
    [
        ("R8G8B8A8_UNORM_SRGB", bytes([255, 51, 0, 102]), "RGBA", "f4", [1, 0.2, 0, 0.4]),
        ("B8G8R8A8_UNORM", bytes([255, 51, 0, 102]), "RGBA", "f4", [0, 0.2, 1, 0.4]),
        ("B8G8R8X8_UNORM", bytes([255, 51, 0, 102]), "RGB", "f4", [0, 0.2, 1]),
        ("B5G6R5_UNORM", struct.pack("<H", 31 << 11 | 21 << 5), "RGB", "f4", [1, 1 / 3, 0]),
        ("R10G10B10A2_UNORM", struct.pack("<I", 1023 | 341 << 20 | 2 << 30), "RGBA", "f4", [1, 0, 1 / 3, 2 / 3]),
        ("R10G10B10A2_UINT", struct.pack("<I", 1023 | 341 << 20 | 2 << 30), "RGBA", "u2", [1023, 0, 341, 2]),
        ("R16G16B16A16_FLOAT", struct.pack("<4e", 1.5, -2, 65504, 0), "RGBA", "f4", [1.5, -2, 65504, 0]),
        ("R32G32B32_FLOAT", struct.pack("<3f", 0.1, -2, 1e30), "RGB", "f4", [0.1, -2, 1e30]),
        ("R8G8B8A8_SNORM", struct.pack("4b", -128, -127, 0, 127), "RGBA", "f4", [-1, -1, 0, 1]),
        ("R16G16_SINT", struct.pack("<2h", -5, 7), "RG", "i2", [-5, 7]),
        ("R32_UINT", struct.pack("<I", 2**32 - 1), "R", "u4", [2**32 - 1]),
        ("R16_TYPELESS", struct.pack("<H", 0x3C00), "R", "u2", [0x3C00]),
        ("R9G9B9E5_SHAREDEXP", struct.pack("<I", 256 | 1 << 9 | 16 << 27), "RGB", "f4", [1, 1 / 256, 0]),
        ("D16_UNORM", struct.pack("<H", 13107), "D", "f4", [0.2]),
        ("D24_UNORM_S8_UINT", struct.pack("<I", 0x333333 | 200 << 24), "DS", "f4", [0.2, 200]),
        ("R24_UNORM_X8_TYPELESS", struct.pack("<I", 0x333333 | 200 << 24), "R", "f4", [0.2]),
        ("D32_FLOAT_S8X24_UINT", struct.pack("<fI", 0.25, 0xABCD09), "DS", "f4", [0.25, 9]),
    ],
)
def test_plain_formats(format, data, channels, dtype, expected):
    texels = pixels.decode(data * 24, format, 4, 3, 2)
    assert texels.shape == (2, 3, 4, len(expected))
    np.testing.assert_array_equal(texels[1, 2, 3], np.array(expected, dtype), strict=True)
    assert pixels.byte_size(format, 4, 3, 2) == len(data) * 24
    assert pixels.channels(format) == channels


def small_float(code, fraction_bits):
    exponent, fraction = code >> fraction_bits, code % (1 << fraction_bits) / (1 << fraction_bits)
    if exponent == 31:
        return math.nan if fraction else math.inf
    return (1 + fraction) * 2.0 ** (exponent - 15) if exponent else fraction * 2.0**-14


def test_every_r11g11b10_code():
    codes = [(code, 2047 - code, code // 2) for code in range(2048)]
    data = b"".join(struct.pack("<I", red | green << 11 | blue << 22) for red, green, blue in codes)
    expected = [(small_float(red, 6), small_float(green, 6), small_float(blue, 5)) for red, green, blue in codes]
    np.testing.assert_array_equal(pixels.decode(data, "R11G11B10_FLOAT", 2048, 1)[0, 0], expected)


@pytest.mark.parametrize(
    ("number", "mode", "tolerance"),
    [(1, "RGBA", 1), (2, "RGBA", 1), (3, "RGBA", 1), (4, "L", 1), (5, "RGB", 1), (7, "RGBA", 0)],
)
def test_block_volumes_of_odd_size_agree_with_pillow_slice_by_slice(number, mode, tolerance):
    format, size = f"BC{number}_UNORM", pixels.byte_size(f"BC{number}_UNORM", 10, 7)
    blocks = np.random.default_rng(number).integers(1, 256, (3, size), np.uint8)
    texels = pixels.decode(blocks.tobytes(), format, 10, 7, 3)
    assert (texels.shape, texels.dtype) == ((3, 7, 10, len(pixels.channels(format))), np.float32)
    for ours, stored in zip(texels, blocks, strict=True):
        theirs = np.atleast_3d(Image.frombytes(mode, (10, 7), stored.tobytes(), "bcn", number))
        np.testing.assert_allclose(np.rint(ours * 255), theirs[..., : ours.shape[-1]], atol=tolerance, rtol=0)


@pytest.mark.parametrize(("format", "expected"), [("BC6H_UF16", 65504), ("BC6H_SF16", -93 * 2.0**-24)])
def test_bc6h_keeps_its_range_and_sign(format, expected):
    all_ones_endpoints = (0b00011 | (2**60 - 1) << 5).to_bytes(16, "little")
    np.testing.assert_array_equal(pixels.decode(all_ones_endpoints, format, 1, 1), [[[[expected] * 3]]])


@pytest.mark.parametrize("format", ["", "NV12", "R1_UNORM", "R8_FLOAT", "R64_UINT", "X8_UINT", "BC5_SNORM"])
def test_unknown_formats_are_named(format):
    with pytest.raises(UnsupportedFormat, match=f"cannot read texels of the format '{format}'"):
        pixels.decode(bytes(64), format, 1, 1)


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((8, 5), r"expected 8 x 5 x 1 texels of BC7_UNORM \(64 bytes\) at offset 0x0, but the data ends at 0x30"),
        ((0, 4), "at least one texel"),
        ((65536, 65536), "at most 134217728 texels"),
    ],
)
def test_wrong_sizes_are_refused(size, message):
    with pytest.raises(FormatError, match=message):
        pixels.decode(bytes(48), "BC7_UNORM", *size)


@pytest.mark.parametrize("format", ["BC7_UNORM", "BC6H_UF16", "BC6H_SF16"])
def test_damage(format):
    assert_survives_damage(lambda data: pixels.decode(data, format, 32, 32), np.random.default_rng(0).bytes(1024))
