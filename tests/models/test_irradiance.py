import numpy as np
import pytest
import xarray as xr

from workbench.models.irradiance import decode_coefficient, irradiance, luminance


@pytest.mark.parametrize(
    ("texel", "expected"),
    [
        ([1, 0.5, 0, 0.5], [1, 0, -1]),
        ([1, 0.75, 0, 1], [1024, 512, -1024]),
        ([1, 1, 1, 0], [1 / 1024] * 3),
        ([1, 1, 1, np.nan], [np.nan] * 3),
    ],
)
def test_decode(texel, expected):
    np.testing.assert_array_equal(decode_coefficient(texel), expected)


def test_luminance_keeps_coordinates():
    colours = xr.DataArray([[1, 1, 1], [0, -1, 0]], {"x": [5, 6], "channel": list("RGB")})
    xr.testing.assert_allclose(luminance(colours), xr.DataArray([1, -0.7152], {"x": [5, 6]}))


def test_irradiance_is_linear_in_the_normal_and_clamped_per_channel():
    x, y, z, w = np.array([[1, 0, 0], [0, 2, 0], [0, 0, 3], [0.5, 0.5, 0.5]], np.float32)
    light = irradiance(x, y, z, w, [[1, 0, 0], [0, -1, 0], [0, 0.6, 0.8]])
    np.testing.assert_allclose(light, [[1.5, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 1.7, 2.9]], rtol=1e-6)
    assert light.dtype == np.float32
