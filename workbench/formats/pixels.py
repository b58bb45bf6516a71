"""Texels from their stored bytes. A format has its DXGI name without the prefix, such as "BC7_UNORM"."""

import re
from dataclasses import dataclass

import numpy as np

from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary

MAX_TEXELS = 1 << 27  # twice a texture of 8,192 squared

_BLOCK_BYTES = {"BC1": 8, "BC2": 16, "BC3": 16, "BC4": 8, "BC5": 16, "BC6H": 16, "BC7": 16}
_BLOCK_CODECS = {  # the number that imagecodecs gives the format, and the channels it returns
    "BC1_UNORM": (1, 4),
    "BC2_UNORM": (2, 4),
    "BC3_UNORM": (3, 4),
    "BC4_UNORM": (4, 1),
    "BC5_UNORM": (5, 2),
    "BC6H_UF16": (6, 3),
    "BC6H_SF16": (-6, 3),
    "BC7_UNORM": (7, 4),
}
_RUN = r"((?:[RGBADSXE][1-9]\d?)+)_(UNORM|SNORM|UINT|SINT|FLOAT|TYPELESS|SHAREDEXP)"
_CHANNEL_ORDER = "RGBADS"


@dataclass(frozen=True)
class _Field:
    letter: str
    kind: str
    start: int  # in bits, from the low end of the texel
    bits: int


def byte_size(format: str, width: int, height: int, depth: int = 1) -> int:
    """The bytes of one tightly packed subresource."""
    if min(width, height, depth) < 1:
        raise FormatError(f"expected a texture of at least one texel, found {width} x {height} x {depth}")
    if block_bytes := _BLOCK_BYTES.get(format.partition("_")[0]):
        return -(-width // 4) * -(-height // 4) * depth * block_bytes
    return width * height * depth * sum(field.bits for field in _fields(format)) // 8


def channels(format: str) -> str:
    """The letters of the channels that `decode` returns, such as "RGB", or "DS" for depth and stencil."""
    if codec := _BLOCK_CODECS.get(format.removesuffix("_SRGB")):
        return "RGBA"[: codec[1]]
    return "".join(field.letter for field in _visible(_fields(format)))


def decode(data: bytes, format: str, width: int, height: int, depth: int = 1) -> np.ndarray:
    """Decode the subresource at the start of `data` to an array of (depth, height, width, channels).

    Integer formats give integers, typeless ones their unsigned bits, and all others float32, the stencil beside a
    depth included. Channels come as R, G, B, A whatever their stored order, without padding (X). The values of an
    `_SRGB` format stay as stored: they are not made linear.
    """
    size = byte_size(format, width, height, depth)
    if width * height * depth > MAX_TEXELS:
        raise FormatError(f"expected at most {MAX_TEXELS} texels, found {width} x {height} x {depth}")
    stored = binary.array(np.uint8, data, 0, size, f"{width} x {height} x {depth} texels of {format}")
    if codec := _BLOCK_CODECS.get(format.removesuffix("_SRGB")):
        return _decode_blocks(stored, *codec, width, height, depth)
    return _decode_plain(stored.reshape(depth, height, width, -1), _fields(format))


def _decode_blocks(stored: np.ndarray, codec: int, count: int, width: int, height: int, depth: int) -> np.ndarray:
    import imagecodecs

    # The decoder knows only whole blocks in two dimensions, so a volume is one tall image of its padded slices.
    rows, columns = height + -height % 4, width + -width % 4
    shape = (depth * rows, columns, count) if count > 1 else (depth * rows, columns)
    image = np.asarray(imagecodecs.bcn_decode(stored, codec, shape=shape))  # type: ignore[arg-type]
    texels = image.reshape(depth, rows, columns, count)[:, :height, :width]
    return np.divide(texels, 255, dtype=np.float32) if texels.dtype == np.uint8 else texels.astype(np.float32)


def _fields(format: str) -> list[_Field]:
    """DXGI names a texel's fields from its low end, each run of them followed by their type."""
    fields, start = [], 0
    if re.fullmatch(f"{_RUN}(_{_RUN})?(_SRGB)?", format):
        for run, kind in re.findall(_RUN, format):
            for letter, bits in re.findall(r"(\D)(\d+)", run):
                fields.append(_Field(letter, kind, start, int(bits)))
                start += int(bits)
    if not _visible(fields) or start % 8 or not all(_is_readable(field, format) for field in fields):
        raise UnsupportedFormat(f"cannot read texels of the format {format!r}")
    return fields


def _is_readable(field: _Field, format: str) -> bool:
    if field.kind == "SHAREDEXP":
        return format == "R9G9B9E5_SHAREDEXP"
    sizes = {"FLOAT": (10, 11, 16, 32), "SNORM": range(2, 33)}.get(field.kind, range(1, 33))
    return field.bits in sizes and field.start % 32 + field.bits <= 32


def _visible(fields: list[_Field]) -> list[_Field]:
    return [field for letter in _CHANNEL_ORDER for field in fields if field.letter == letter]


def _decode_plain(texels: np.ndarray, fields: list[_Field]) -> np.ndarray:
    values = [_value(_bits(texels, field), field) for field in _visible(fields)]
    if fields[0].kind == "SHAREDEXP":
        return np.ldexp(np.stack(values, -1, dtype=np.float32), _bits(texels, fields[3]).astype("i4")[..., None] - 24)
    is_float = any(value.dtype.kind == "f" for value in values)
    return np.stack(values, -1, dtype=np.float32 if is_float else None)


def _bits(texels: np.ndarray, field: _Field) -> np.ndarray:
    """A field as the smallest unsigned integer that holds it."""
    if field.bits in (8, 16, 32) and field.start % 8 == 0:
        return texels[..., field.start // 8 : (field.start + field.bits) // 8].view(f"<u{field.bits // 8}")[..., 0]
    word = texels[..., field.start // 32 * 4 :][..., :4]
    if word.shape[-1] == 3:
        word = np.pad(word, [(0, 0)] * 3 + [(0, 1)])
    mask = (1 << field.bits) - 1
    return (word.view(f"<u{word.shape[-1]}")[..., 0] >> field.start % 32 & mask).astype(np.min_scalar_type(mask))


def _value(bits: np.ndarray, field: _Field) -> np.ndarray:
    spare = bits.itemsize * 8 - field.bits
    match field.kind:
        case "UNORM":
            return np.divide(bits, (1 << field.bits) - 1, dtype=np.float32)
        case "SINT" | "SNORM":
            signed = (bits << spare).view(f"i{bits.itemsize}") >> spare
            if field.kind == "SINT":
                return signed
            return np.maximum(np.divide(signed, (1 << field.bits - 1) - 1, dtype=np.float32), -1)
        case "FLOAT":
            # The floats of 10 and 11 bits are halves without the sign and the low bits of the fraction.
            return (bits << spare - 1 if spare else bits).view(f"f{bits.itemsize}")
    return bits
