"""DDS, the header that every texture in a package carries."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, pixels

MAX_SIDE = 16_384  # these two are Direct3D's own limits
MAX_FACES = 2_048

DXGI_NAMES = {
    2: "R32G32B32A32_FLOAT",
    10: "R16G16B16A16_FLOAT",
    11: "R16G16B16A16_UNORM",
    24: "R10G10B10A2_UNORM",
    26: "R11G11B10_FLOAT",
    28: "R8G8B8A8_UNORM",
    29: "R8G8B8A8_UNORM_SRGB",
    34: "R16G16_FLOAT",
    41: "R32_FLOAT",
    49: "R8G8_UNORM",
    54: "R16_FLOAT",
    56: "R16_UNORM",
    61: "R8_UNORM",
    65: "A8_UNORM",
    71: "BC1_UNORM",
    72: "BC1_UNORM_SRGB",
    74: "BC2_UNORM",
    75: "BC2_UNORM_SRGB",
    77: "BC3_UNORM",
    78: "BC3_UNORM_SRGB",
    80: "BC4_UNORM",
    83: "BC5_UNORM",
    87: "B8G8R8A8_UNORM",
    88: "B8G8R8X8_UNORM",
    91: "B8G8R8A8_UNORM_SRGB",
    95: "BC6H_UF16",
    96: "BC6H_SF16",
    98: "BC7_UNORM",
    99: "BC7_UNORM_SRGB",
}
# A header from before Direct3D 10 gives four characters, a Direct3D 9 number, or bits per texel and channel masks.
_OLD_CODES = {b"DXT1": 71, b"DXT3": 74, b"DXT5": 77, b"ATI1": 80, b"BC4U": 80, b"ATI2": 83, b"BC5U": 83}
_OLD_CODES |= {old.to_bytes(4, "little"): new for old, new in {36: 11, 111: 54, 113: 10, 114: 41, 116: 2}.items()}
_OLD_MASKS = {
    (32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000): 28,
    (32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000): 87,
    (32, 0xFF0000, 0xFF00, 0xFF, 0): 88,
    (8, 0xFF, 0, 0, 0): 61,
    (8, 0, 0, 0, 0xFF): 65,
}
_HAS_CODE, _CUBE, _VOLUME = 0x4, 0x200, 0x200000


@dataclass(frozen=True)
class Texture:
    """`faces` counts a cube's faces or an array's slices. `data` holds, for each in turn, all its mips."""

    dxgi: int
    width: int
    height: int
    depth: int
    mips: int
    faces: int
    is_volume: bool
    data: bytes = field(default=b"", repr=False)

    @property
    def format(self) -> str:
        return DXGI_NAMES[self.dxgi]

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of every subresource without any header, as a frame records it."""
        return hashlib.sha256(self.data).hexdigest()

    def size(self, mip: int = 0) -> tuple[int, int, int]:
        """Width, height and depth."""
        return max(self.width >> mip, 1), max(self.height >> mip, 1), max(self.depth >> mip, 1)

    def mip_bytes(self) -> list[int]:
        return [pixels.byte_size(self.format, *self.size(mip)) for mip in range(self.mips)]

    def decode(self, mip: int = 0) -> np.ndarray:
        """One mip, as (slices or faces, rows, columns, channels)."""
        width, height, depth = self.size(mip)
        sizes = self.mip_bytes()
        starts = range(sum(sizes[:mip]), len(self.data), sum(sizes))
        stored = b"".join(self.data[start : start + sizes[mip]] for start in starts)
        return pixels.decode(stored, self.format, width, height, depth * self.faces)


def read_dds(data: bytes) -> Texture:
    """Read the header and check that every texel is there. Nothing is decoded."""
    binary.expect_magic(data, b"DDS ", "a DDS texture")
    height, width, depth, mips, flags, code, *masks, caps = binary.unpack(
        "<12xII4xII48xI4s5I4xI12x", data, 0, "a DDS header"
    )
    is_volume, is_cube, faces, start = bool(caps & _VOLUME), bool(caps & _CUBE), 1, 0x80
    if flags & _HAS_CODE and code == b"DX10":
        found, dimension, misc, faces = binary.unpack("<4I4x", data, start, "a DDS header's extension")
        dxgi, is_volume, is_cube, start = found, dimension == 4, is_cube or bool(misc & 4), 0x94
    else:
        found = code if flags & _HAS_CODE else tuple(masks)
        dxgi = _OLD_CODES.get(code) if flags & _HAS_CODE else _OLD_MASKS.get(found)
    if dxgi not in DXGI_NAMES:
        raise UnsupportedFormat(f"expected a known texel format in the DDS header, found {found!r}")
    if is_cube:
        # The format counts cubes here, but the games count faces: their single cubes store 6.
        faces = 6 if faces == 6 else 6 * max(faces, 1)
    depth, faces = (max(depth, 1), 1) if is_volume else (1, max(faces, 1))
    side = max(width, height, depth)
    if side > MAX_SIDE or faces > MAX_FACES or mips > side.bit_length():
        raise FormatError(
            f"expected sides of at most {MAX_SIDE}, at most {MAX_FACES} faces and no mip below one texel in the DDS "
            f"header, found {width} x {height} x {depth} with {faces} faces and {mips} mips"
        )
    shape = dxgi, width, height, depth, max(mips, 1), faces, is_volume
    return Texture(*shape, binary.span(data, start, sum(Texture(*shape).mip_bytes()) * faces, "the texels"))
