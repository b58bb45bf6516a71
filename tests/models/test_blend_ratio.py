import numpy as np
import pytest
from scipy.optimize import linprog

from workbench.models import blend_ratio

HOURS = np.array([8.0744, 8.1172, 8.1267, 8.1294])
RATIOS = np.array([0.39361, 0.40424, 0.40660, 0.40736])


def test_the_arithmetic_is_f32():
    hour = 7 + 54 / 60 + 48 / 3600
    assert blend_ratio.ratio(hour).view(np.uint32) == 0x3EB4E81C
    assert blend_ratio.ratio(hour, dtype=np.float64).view(np.uint32) == 0x3EB4E81B


def test_domain_and_inverse():
    np.testing.assert_equal(blend_ratio.ratio([6.4, 6.5, 10.5, 10.6, np.nan]), [np.nan, 0, 1, np.nan, np.nan])
    assert blend_ratio.hour_of([0.3553, 0.3829, 1.1]) == pytest.approx([7.9212, 8.0316, np.nan], nan_ok=True)


def test_lag():
    assert blend_ratio.lag_seconds(HOURS, RATIOS).tolist() == [0, 1, 1, 0]
    assert blend_ratio.lag_seconds(HOURS, RATIOS, whole=False)[2] == pytest.approx(1.08)


def test_rivals():
    worst = {name: np.abs(guess - RATIOS).max() for name, guess in blend_ratio.rivals(HOURS, RATIOS).items()}
    expected = {"offset 6": 0.125, "offset 7": 0.125, "span 3.5": 0.058, "smoothstep": 0.051, "constant": 0.007}
    assert worst == pytest.approx(expected, abs=5e-4)


def test_free_fit():
    ramp = blend_ratio.fit_ramp(HOURS, RATIOS, tolerance=8e-5)
    assert (ramp.offset, ramp.span) == pytest.approx((6.495, 4.013), abs=5e-4)
    assert (*ramp.offset_range, *ramp.span_range) == pytest.approx((6.48, 6.51, 3.98, 4.05), abs=5e-3)


def test_the_ranges_equal_linear_programming():
    hours = np.linspace(3, 5, 9)
    ratios = (hours - 3) / 2 + np.random.default_rng(0).uniform(-0.01, 0.01, 9)
    rows = [(1, ratio - 0.02) for ratio in ratios] + [(-1, -ratio - 0.02) for ratio in ratios]
    ends = [abs(linprog(goal, rows, [*hours, *-hours]).fun) for goal in [(1, 0), (-1, 0), (0, 1), (0, -1)]]
    ramp = blend_ratio.fit_ramp(hours, ratios, tolerance=0.02)
    assert [*ramp.offset_range, *ramp.span_range] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("hours", "ratios"), [([7, 8, 9], [0.1, 0.5, 0.6]), ([7, 8], [0.5, 0.1]), ([8, 8], [0.1, 0.5])]
)
def test_no_rising_line_gives_no_ranges(hours, ratios):
    ramp = blend_ratio.fit_ramp(hours, ratios)
    assert np.isnan([*ramp.offset_range, *ramp.span_range]).all()


@pytest.mark.parametrize("count", [0, 1, 2])
def test_one_hour_sets_no_limit(count):
    ramp = blend_ratio.fit_ramp([8] * count, [0.375] * count)
    assert np.isnan(ramp.span)
    assert ramp.span_range == (0, np.inf)


def test_two_frames_a_second_apart_give_no_slope():
    assert np.isnan(blend_ratio.fit_ramp([8, 8 + 1 / 3600], [0.375, 0.375 + blend_ratio.ONE_SECOND]).span)
