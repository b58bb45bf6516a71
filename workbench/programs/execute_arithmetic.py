"""The scalar form's arithmetic on arrays, by the rules of the Direct3D 11.3 functional specification.

A value is an array of f32, i32, u32 or, for a comparison's result, bool. It has one element for each invocation, or a
single one that all share.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from workbench.models import stores

TYPES: dict[str, DTypeLike] = {"f": np.float32, "i": np.int32, "u": np.uint32, "c": np.bool_}
ALL_ONES = np.uint32(0xFFFFFFFF)
_NORMAL = 0x800000  # the bits of the smallest normal float
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


def read_as(value: np.ndarray, letter: str) -> np.ndarray:
    """The same bits as another type of `form.ARITHMETIC`."""
    if letter == "b" or value.dtype == TYPES[letter]:
        return value
    if letter == "c":
        return value.view(np.uint32) != 0
    return (value * ALL_ONES if value.dtype == bool else value).view(TYPES[letter])


def flushed(value: np.ndarray) -> np.ndarray:
    """With each denormal replaced by a zero of its sign, as in every operand and result of float arithmetic."""
    # The lowest unsigned and signed words are the positive and the negative float nearest to zero.
    if value.view(np.uint32).min() >= _NORMAL and value.view(np.int32).min() >= _NORMAL - 2**31:
        return value
    magnitude = value.view(np.uint32) << 1
    magnitude -= 1  # zero wraps round, and is out of the way
    if magnitude.min() >= 0xFFFFFF:
        return value
    return np.where(magnitude < 0xFFFFFF, value * np.float32(0), value)


def select(condition: np.ndarray, chosen: np.ndarray, other: np.ndarray) -> np.ndarray:
    if chosen.dtype != other.dtype:
        chosen, other = read_as(chosen, "u"), read_as(other, "u")
    return np.where(condition, chosen, other)


def dot(args: list[np.ndarray], *, fused: bool) -> np.ndarray:
    half = len(args) // 2
    total = args[0] * args[half]
    for a, b in zip(args[1:half], args[half + 1 :], strict=True):
        total = stores.multiply_add(a, b, total, fused=fused)
    return total


def _to_integer(value: np.ndarray, kind: type[np.int32 | np.uint32]) -> np.ndarray:
    """Toward zero. NaN gives 0, and what is out of range the nearest end."""
    limits = np.iinfo(kind)
    if value.min() >= limits.min and value.max() < 2**31:
        return value.astype(np.int32).view(kind)
    return np.clip(np.nan_to_num(value.astype(float)), limits.min, limits.max).astype(kind)


def _divide(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The quotient toward zero, and the remainder. A division by 0 sets all bits of both."""
    divisor = np.where(b == 0, 1, b).astype(np.int64)
    remainder = np.fmod(a, divisor)
    quotient, remainder = (np.where(b == 0, -1, part) for part in ((a - remainder) // divisor, remainder))
    return quotient.astype(a.dtype), remainder.astype(a.dtype)


def _highest_bit(value: np.ndarray) -> np.ndarray:
    """Its place from the lowest; -1 for 0."""
    return np.frexp(value.astype(float))[1].astype(np.int32) - 1


def _first_from_top(value: np.ndarray) -> np.ndarray:
    return np.where(value == 0, -1, 31 - _highest_bit(value))


def _reverse_bits(value: np.ndarray) -> np.ndarray:
    bits = np.unpackbits(np.ascontiguousarray(value).byteswap().view(np.uint8), bitorder="big")
    return np.packbits(bits, bitorder="little").view(np.uint32)


def _extract(width: np.ndarray, offset: np.ndarray, value: np.ndarray) -> np.ndarray:
    """A field of bits, extended with its sign if `value` is signed. The field ends at the highest bit."""
    offset = offset & 31
    width = np.minimum(width & 31, 32 - offset)
    raised = value << ((32 - width - offset) & 31).astype(value.dtype)
    return np.where(width == 0, 0, raised >> ((32 - width) & 31).astype(value.dtype))


def _insert(width: np.ndarray, offset: np.ndarray, inserted: np.ndarray, into: np.ndarray) -> np.ndarray:
    mask = ((np.uint32(1) << (width & 31)) - 1) << (offset & 31)
    return (inserted << (offset & 31)) & mask | into & ~mask


# All of `form.ARITHMETIC` but mad and the derivatives, which need to know more than their args.
OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "neg": np.negative,
    "abs": np.abs,
    "saturate": lambda x: np.fmin(np.fmax(x, np.float32(0)), np.float32(1)),
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
    "exp2": np.exp2,
    "log2": np.log2,
    "frac": lambda x: np.minimum(x - np.floor(x), _BELOW_ONE),
    "round": np.rint,
    **{op: getattr(np, op) for op in ("floor", "ceil", "trunc", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{op: getattr(np, op) for op in ("isnan", "isinf", "isfinite")},
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    **dict.fromkeys(("add", "iadd"), np.add),
    **dict.fromkeys(("sub", "isub"), np.subtract),
    **dict.fromkeys(("mul", "imul"), np.multiply),
    "div": np.divide,
    "rem": np.fmod,
    **dict.fromkeys(("min", "imin", "umin"), np.fmin),
    **dict.fromkeys(("max", "imax", "umax"), np.fmax),
    **dict.fromkeys(("eq", "ieq"), np.equal),
    **dict.fromkeys(("ne", "ine"), np.not_equal),
    **dict.fromkeys(("lt", "ilt", "ult"), np.less),
    **dict.fromkeys(("ge", "ige", "uge"), np.greater_equal),
    "ftoi": lambda x: _to_integer(x, np.int32),
    "ftou": lambda x: _to_integer(x, np.uint32),
    **dict.fromkeys(("itof", "utof"), lambda x: x.astype(np.float32)),
    "f32tof16": lambda x: stores.codes(x, "f16").astype(np.uint32),
    "f16tof32": lambda x: stores.unpack_halves(x)[0],
    "imul_high": lambda a, b: (a.astype(np.int64) * b >> 32).astype(np.int32),
    "umul_high": lambda a, b: (a.astype(np.uint64) * b >> 32).astype(np.uint32),
    **dict.fromkeys(("idiv", "udiv"), lambda a, b: _divide(a, b)[0]),
    **dict.fromkeys(("irem", "urem"), lambda a, b: _divide(a, b)[1]),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": lambda a, count: a << (count & 31),
    **dict.fromkeys(("ushr", "ishr"), lambda a, count: a >> (count & 31).view(a.dtype)),
    "countbits": lambda x: np.bitwise_count(x).astype(np.uint32),
    "reversebits": _reverse_bits,
    "firstbit_low": lambda x: _highest_bit(x & -x),
    "firstbit_high": _first_from_top,
    "firstbit_signed": lambda x: _first_from_top(np.where(x >> 31, ~x, x)),
    **dict.fromkeys(("ubfe", "ibfe"), _extract),
    "bfi": _insert,
    "select": select,
}
