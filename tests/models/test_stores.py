from bisect import bisect_right

import numpy as np
import pytest

from workbench.models import stores

NAN, INF = np.nan, np.inf


def slow_store(values, bits, rounding):
    table = [
        (1 + code % 2**bits / 2**bits) * 2.0 ** (code // 2**bits - 15)
        if code >= 2**bits
        else code * 2.0 ** (-14 - bits)
        for code in range(31 << bits)
    ]
    for value in values:
        code = bisect_right(table, value) - 1
        if rounding == "nearest" and code + 1 < len(table):
            middle = (table[code] + table[code + 1]) / 2
            code += value > middle or (value == middle and code % 2 == 1)
        yield code, table[code]


@pytest.mark.parametrize("rounding", ["toward-zero", "nearest"])
@pytest.mark.parametrize(("storage", "channel", "bits"), [("r11g11b10", 1, 6), ("r11g11b10", 2, 5), ("f16", 0, 10)])
def test_equals_a_search_of_every_storable_value(storage, channel, bits, rounding):
    rng = np.random.default_rng(0)
    values = np.float32([*2 ** rng.uniform(-28, 18, 2000), *np.arange(0, 4200, 0.5)])
    colours = np.repeat(values[:, None], 3, axis=1)
    codes, stored = zip(*slow_store(values.tolist(), bits, rounding), strict=True)
    assert stores.codes(colours, storage, rounding=rounding)[:, channel].tolist() == list(codes)
    assert stores.store(colours, storage, rounding=rounding)[:, channel].tolist() == list(stored)


@pytest.mark.parametrize(
    ("colour", "word"),
    [
        ((1, 1, 1), 0x781E03C0),
        ((-1, -INF, -0.0), 0),
        ((1e9, 1e9, 1e9), 0xF7FDFFBF),
        ((INF, 0, 0), 0x7C0),
        ((0, 0, NAN), 0xFFC00000),
        ((2**-20, 2**-21, 2**-19), 0x00400001),
    ],
)
def test_packed_words(colour, word):
    assert stores.codes(colour, "r11g11b10").tolist() == [word & 0x7FF, word >> 11 & 0x7FF, word >> 22]


def test_halves_keep_their_sign_and_saturate():
    assert stores.codes([-0.7, -1e9, -INF, -0.0, 2**-24], "f16").tolist() == [0xB999, 0xFBFF, 0xFC00, 0x8000, 1]
    assert stores.store(0.7, "f16") == 0.69970703125
    assert stores.store(0.7, "f16", rounding="nearest") == 0.7001953125


def test_steps_apart():
    first, second = [1, 0.0, -(2**-24), NAN, NAN, 65504], [1 - 2**-11, -0.0, 2**-24, NAN, 1, INF]
    assert stores.steps_apart(first, second, "f16").tolist() == [1, 0, 2, 0, INF, 1]
    assert stores.steps_apart([1, 1, 1], [2, 2, 2], "r11g11b10").tolist() == [64, 64, 32]


def test_half_pairs():
    assert stores.unpack_halves(0xC0003C00) == (1, -2)
    low, high = stores.unpack_halves(np.array([[0x45003C00, 0x45004000], [0x45004200, 0x45004400]], np.uint32).T)
    assert (low.tolist(), high.tolist()) == ([[1, 3], [2, 4]], [[5, 5], [5, 5]])


def test_a_fused_product_is_not_rounded():
    a = 1 + 2**-12
    assert stores.multiply_add(a, a, -1) == 2**-11 + 2**-24
    assert stores.multiply_add(a, a, -1, fused=False) == 2**-11
