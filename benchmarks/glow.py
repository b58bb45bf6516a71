"""The glow chain at 2560 x 1440, beside the same steps through `scipy.ndimage.map_coordinates`."""

import numpy as np
from harness import Ratio, best_time, peak_bytes
from scipy.ndimage import map_coordinates

from workbench.models import glow
from workbench.models.stores import store

HALF_TAPS = [
    (0.5, 0.707106, 0.06747935),
    (1, 0, 0.059550285),
    (0.5, -0.7071006, 0.06747961),
    (0.5, 0.23570226, 0.08427146),
    (0.5, -0.23570226, 0.08427146),
]
TAPS = [
    (0, 0, 0.09818182),
    *((sign * x, y, weight) for x, y, weight in HALF_TAPS for sign in (1, -1)),
    (0, 0.47140452, 0.08785695),
    (0, -0.47140452, 0.08785695),
]
CONSTANTS = {"halvings": 7, "climb_scale": 1.2, "last_scale": 0.38711962}


def tap(image, shape, x=0.0, y=0.0):
    """Bilinear samples at the texel centres of an image of `shape`, moved by (x, y) of its texels."""
    rows = (np.arange(shape[0]) + 0.5 + y) * image.shape[0] / shape[0] - 0.5
    columns = (np.arange(shape[1]) + 0.5 + x) * image.shape[1] / shape[1] - 0.5
    grid = np.array(np.meshgrid(rows, columns, indexing="ij"))
    return np.dstack([map_coordinates(image[..., channel], grid, order=1, mode="nearest") for channel in range(3)])


def half_shape(image):
    return -(-image.shape[0] // 2), -(-image.shape[1] // 2)


def plain_chain(target, taps, halvings, climb_scale, last_scale):
    """The slow, obvious chain, which the tests use too."""
    half = tap(target, half_shape(target))
    half[np.isnan(half).any(axis=-1)] = 0
    down = [store(half, "r11g11b10")]
    for _ in range(halvings):
        total = sum(tap(down[-1], half_shape(down[-1]), x, y) * np.float32(weight) for x, y, weight in taps)
        down.append(store(total, "r11g11b10"))
    up = [down[-1]]
    for level in down[-2:0:-1]:
        up.append(store(level + tap(up[-1], level.shape) * np.float32(climb_scale), "r11g11b10"))
    result = store(tap(up[-1], half.shape) * np.float32(last_scale), "r11g11b10")
    return glow.Chain(down[0], down[1:], up[1:], result)


def benchmarks(corpus):
    target = store(np.random.default_rng(0).exponential(size=(1440, 2560, 3)), "r11g11b10")

    def ours():
        return glow.chain(target, TAPS, **CONSTANTS)

    yield Ratio(
        "The glow chain at 2560 x 1440",
        "the same steps through scipy.ndimage.map_coordinates",
        best_time(ours),
        best_time(lambda: plain_chain(target, TAPS, **CONSTANTS), repeats=2),
        times_faster=2,
        peak_bytes=peak_bytes(ours),
    )
