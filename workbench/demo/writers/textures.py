"""Writes environment packages, with their volumes and cubes, and Elden Ring's volume records."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.demo.writers.binder import BinderDocument

_DXGI = {"BC7_UNORM": 98, "BC6H_UF16": 95}
_CODES = {"BC7_UNORM": 102, "BC6H_UF16": 115}


@dataclass
class TextureDocument:
    """A BC7 volume, or with six faces a BC6H cube. `data` is every subresource, as a frame would record it."""

    name: str
    format: str
    width: int
    height: int
    depth: int
    mips: int
    faces: int
    data: bytes = field(repr=False)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def to_bytes(self) -> bytes:
        """The DDS file. Like the games', it gives a cube an array size of 6."""
        flags, caps, dimension, misc = (0xA1007, 0xFE00, 3, 4) if self.faces == 6 else (0x8A1007, 0x200000, 4, 0)
        header = struct.pack("<4s7I44x", b"DDS ", 124, flags, self.height, self.width, 0, self.depth, self.mips)
        header += struct.pack("<II4s20xII12x", 32, 4, b"DX10", 0x401008, caps)
        return header + struct.pack("<5I", _DXGI[self.format], dimension, misc, self.faces, 0) + self.data


@dataclass
class PackageDocument:
    """One map's package for one state: a TPF for Sekiro, a binder of TPFs for Elden Ring.

    A texture given no values is filled from a hash of its name and tier, or of `seed`. That costs next to nothing,
    and no two such textures are alike unless they share a seed.
    """

    game: str
    map: str
    state: int
    tier: str = "high"
    textures: dict[str, TextureDocument] = field(default_factory=dict)

    @property
    def path(self) -> str:
        stem = f"{self.map}/{self.map}_envmap_{self.state:02}"
        if self.game == "sekiro":
            return f"/map/{stem}.tpf.dcx"
        return f"/map/{self.map[:3]}/{stem}_{self.tier}_00.tpfbnd.dcx"

    def add_volume(
        self,
        group: int,
        coefficient: str,
        values: np.ndarray | None = None,
        *,
        size: tuple[int, int, int] = (4, 4, 2),
        seed: str = "",
    ) -> TextureDocument:
        """Add a volume of signed light (z, y, x, 3) or (z, y, x), or else one of `size` (width, height, depth)."""
        name = f"{self.map}_GIIV{group:04}_{self.state:02}_{coefficient}"
        if values is None:
            data = _volume_block(seed or name + self.tier) * _blocks(*size)
        else:
            size, data = (values.shape[2], values.shape[1], values.shape[0]), _encode_volume(values)
        return self._add(TextureDocument(name, "BC7_UNORM", *size, 1, 1, data))

    def add_cube(
        self, group: int, values: np.ndarray | None = None, *, size: int = 4, mips: int = 1, seed: str = ""
    ) -> TextureDocument:
        """Add a cube of linear light (6, n, n, 3), n a power of two, or else one of `size`. Mips are box-filtered."""
        name = f"{self.map}_GILM{group:04}_{self.state:02}"
        if values is None:
            sides = [max(size >> mip, 1) for mip in range(mips)]
            data = _cube_block(seed or name + self.tier) * sum(_blocks(side, side, 6) for side in sides)
        else:
            size, data = values.shape[1], b"".join(_encode_face(face, mip) for face in values for mip in range(mips))
        return self._add(TextureDocument(name, "BC6H_UF16", size, size, 1, mips, 6, data))

    def add_group(
        self, group: int, *, size: tuple[int, int, int] = (4, 4, 2), cube_size: int = 4, mips: int = 1
    ) -> dict[str, TextureDocument]:
        """Add a whole group of filled textures, and return them as "X", "Y", "Z", "W" and "cube"."""
        volumes = {letter: self.add_volume(group, letter, size=size) for letter in "XYZW"}
        return volumes | {"cube": self.add_cube(group, size=cube_size, mips=mips)}

    def to_bytes(self) -> bytes:
        textures = [texture for _, texture in sorted(self.textures.items())]
        if self.game == "sekiro":
            return _tpf(textures)
        binder = BinderDocument()
        for texture in textures:
            binder.add(f"{texture.name}.tpf", _tpf([texture]))
        return binder.to_bytes()

    def _add(self, texture: TextureDocument) -> TextureDocument:
        self.textures[texture.name] = texture
        return texture


@dataclass
class VolumeInfoDocument:
    """One map's `.ivinfobnd` for one tier."""

    map: str
    tier: str = "high"
    binder: BinderDocument = field(default_factory=BinderDocument)

    @property
    def path(self) -> str:
        return f"/map/{self.map[:3]}/{self.map}/{self.map}_{self.tier}.ivinfobnd.dcx"

    def add(self, group: int, state: int, xyzw: Sequence[float]) -> None:
        self.binder.add(f"{self.map}_GIIV{group:04}_{state:02}.ivInfo", struct.pack("<II5f", 1, 0, *xyzw, 1))

    def to_bytes(self) -> bytes:
        return self.binder.to_bytes()


def _tpf(textures: list[TextureDocument]) -> bytes:
    names = [f"{texture.name}\0".encode("utf-16-le") for texture in textures]
    files = [texture.to_bytes() for texture in textures]
    name_at = 16 + 20 * len(textures)
    file_at = name_at + sum(map(len, names))
    records = []
    for texture, name, file in zip(textures, names, files, strict=True):
        kind = 1 if texture.faces == 6 else 2
        records.append(
            struct.pack("<II3BxI4x", file_at, len(file), _CODES[texture.format], kind, texture.mips, name_at)
        )
        name_at, file_at = name_at + len(name), file_at + len(file)
    header = struct.pack("<4sII3Bx", b"TPF", sum(map(len, files)), len(files), 0, 3, 1)
    return b"".join([header, *records, *names, *files])


def _blocks(width: int, height: int, depth: int) -> int:
    return (width + 3) // 4 * ((height + 3) // 4) * depth


def _hashed_block(seed: str, fixed: int, free: int) -> bytes:
    """A block with the `fixed` bits set, and the `free` bits and all the texels' indices taken from a hash."""
    noise = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:16], "little")
    return (fixed | noise & (free | (2**63 - 1) << 65)).to_bytes(16, "little")


def _repeated(value: int, bits: int, start: int, count: int) -> int:
    return sum(value << start + bits * index for index in range(count))


def _volume_block(seed: str) -> bytes:
    """BC7 mode 6, with colours above mid-grey and an exponent near zero: a positive light of about 0.3 to 0.9."""
    return _hashed_block(seed, 0x40 | _repeated(0x60, 7, 7, 6) | _repeated(62, 7, 49, 2), _repeated(0x1F, 7, 7, 6))


def _cube_block(seed: str) -> bytes:
    """BC6H with one region and 10-bit end points, of about 0.4 to 1.4."""
    return _hashed_block(seed, 0b00011 | _repeated(0x1C0, 10, 5, 6), _repeated(0x3F, 10, 5, 6))


def _encode_volume(values: np.ndarray) -> bytes:
    """Each texel gets the smallest stored exponent that holds its largest channel."""
    import ispc_texcomp

    colour = np.asarray(values, np.float32).reshape(*values.shape[:3], -1)
    peak = np.maximum(np.abs(colour).max(axis=-1, keepdims=True), 2.0**-10)
    exponent = np.minimum(np.ceil(12.75 * np.log2(peak) + 127.5), 255)
    texels = np.empty((*values.shape[:3], 4), np.uint8)
    texels[..., :3] = np.clip(np.rint(127.5 + 127.5 * colour / 2 ** ((exponent - 127.5) / 12.75)), 0, 255)
    texels[..., 3:] = exponent
    data, *layout = _surface(texels)
    settings = ispc_texcomp.BC7EncSettings.from_profile("alpha_ultrafast")
    return ispc_texcomp.compress_blocks_bc7(ispc_texcomp.RGBASurface(data, *layout), settings)


def _encode_face(face: np.ndarray, mip: int) -> bytes:
    import ispc_texcomp

    side = len(face) >> mip
    texels = np.ones((1, side, side, 4), np.float16)
    texels[..., :3] = face.reshape(side, 1 << mip, side, 1 << mip, 3).mean(axis=(1, 3))
    data, *layout = _surface(texels)
    settings = ispc_texcomp.BC6HEncSettings.from_profile("veryfast")
    return ispc_texcomp.compress_blocks_bc6h(ispc_texcomp.RGBASurface(data, *layout), settings)


def _surface(texels: np.ndarray) -> tuple[bytes, int, int, int]:
    """Slices padded to whole blocks as one tall image: its bytes, width, height and bytes per row."""
    _, height, width, _ = texels.shape
    padded = np.pad(texels, [(0, 0), (0, -height % 4), (0, -width % 4), (0, 0)], "edge")
    return padded.tobytes(), padded.shape[2], padded.shape[0] * padded.shape[1], padded[0, 0].nbytes
