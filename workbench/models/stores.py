"""What a GPU keeps when it writes an f32 to a narrower float format.

Direct3D's "Data Conversion Rules" apply: rounding is toward zero, denormals are kept, a finite value too large for the
format becomes its largest finite value, infinity and NaN stay, and a format without a sign stores negatives as 0.
NumPy's casts round to nearest, which is the rival here; it saturates too, so that only the rounding differs.
All three narrow floats have five exponent bits. R11G11B10 values have red, green and blue on their last axis.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Storage = Literal["r11g11b10", "f16"]
Rounding = Literal["toward-zero", "nearest"]

MANTISSA_BITS = {"r11g11b10": np.array([6, 6, 5]), "f16": np.array(10)}
ROUNDERS = {"toward-zero": np.trunc, "nearest": np.rint}
SMALLEST_NORMAL = np.float32(2.0**-14)
F32_EXPONENT = np.uint32(0x7F800000)


def store(values: ArrayLike, storage: Storage, *, rounding: Rounding = "toward-zero") -> NDArray:
    """The f32 values that are read back after a store. The input is first rounded to f32, as a shader's output is.

    >>> store([0.7, 0.7, 0.7], "r11g11b10").tolist()
    [0.6953125, 0.6953125, 0.6875]
    """
    values = np.asarray(values, np.float32)
    fraction = (2.0 ** -MANTISSA_BITS[storage]).astype(np.float32)
    if storage == "r11g11b10":
        values = np.where(values <= 0, np.float32(0), values)
    largest = (2 - fraction) * np.float32(2**15)
    finite = np.clip(values, -largest, largest)
    step = np.maximum((finite.view(np.uint32) & F32_EXPONENT).view(np.float32), SMALLEST_NORMAL) * fraction
    return np.where(np.isinf(values), values, ROUNDERS[rounding](finite / step) * step)


def codes(values: ArrayLike, storage: Storage, *, rounding: Rounding = "toward-zero") -> NDArray:
    """The bits that each channel stores, as u16. NaN is all ones below the sign, though a GPU may write any NaN."""
    stored = store(values, storage, rounding=rounding)
    halves = np.where(np.isnan(stored), np.uint16(0x7FFF), stored.astype(np.float16).view(np.uint16))
    return halves >> (10 - MANTISSA_BITS[storage]).astype(np.uint16)


def steps_apart(first: ArrayLike, second: ArrayLike, storage: Storage) -> NDArray:
    """How many storable values lie from one to the other, per channel: 0 if equal, 1 for neighbours.

    Zeros of either sign are equal, and so are two NaNs. NaN is infinitely far from a number.
    """

    def rank(values: ArrayLike) -> NDArray:
        bits = codes(values, storage).astype(float)
        return np.where(bits >= 0x8000, 0x8000 - bits, bits)

    one_is_nan = np.isnan(np.asarray(first)) != np.isnan(np.asarray(second))
    return np.where(one_is_nan, np.inf, np.abs(rank(first) - rank(second)))


def unpack_halves(words: ArrayLike) -> tuple[NDArray, NDArray]:
    """The low and the high half of each u32, as f32."""
    halves = np.asarray(words, "<u4")[..., None].view("<f2").astype(np.float32)
    return halves[..., 0], halves[..., 1]


def multiply_add(a: ArrayLike, b: ArrayLike, c: ArrayLike, *, fused: bool = True) -> NDArray:
    """`a * b + c` in f32. Fused, the product is not rounded; the sum passes through f64, which matters once in 2^29."""
    x, y, z = (np.asarray(operand, np.float32) for operand in (a, b, c))
    return (x.astype(float) * y + z).astype(np.float32) if fused else x * y + z
