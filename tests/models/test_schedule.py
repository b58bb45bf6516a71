import numpy as np
import pytest

from workbench.models import schedule

PLANTED = schedule.keyed_schedule([0, 4, 8, 12, 15, 21, 22.5], 6.5, first_state=5)


def captured(hours):
    which, ratios = schedule.predict(PLANTED, hours)
    return hours, [PLANTED[index].pair for index in which], ratios


def test_a_keyed_schedule():
    _, pairs, ratios = captured([7.5, 10.5, 0.5, 5.75])
    assert (pairs, ratios.tolist()) == ([(5, 6), (6, 0), (2, 3), (4, 5)], [0.25, 0, 0.5, 0.5])


def test_a_sweep_recovers_the_day_across_midnight():
    fitted = schedule.fit_schedule(*captured(np.random.default_rng(0).permutation(np.arange(0.1, 24, 0.5))))
    assert len(fitted) == 7
    assert {part.pair: (round(part.start, 6), round(part.end, 6)) for part in fitted} == {
        part.pair: (part.start, part.end) for part in PLANTED
    }


def test_one_pair_on_both_sides_of_midnight():
    (segment,) = schedule.fit_schedule(*captured([23, 1]))
    assert (segment.start, segment.end) == pytest.approx((21.5, 3.5))


def test_a_ratio_that_starts_again_is_a_new_segment():
    fitted = schedule.fit_schedule([7, 10, 11, 13], ["a"] * 4, [0.125, 0.875, 0.125, 0.625])
    assert [part.start for part in fitted] == pytest.approx([6.5, 10.5])


def test_hours_that_no_segment_covers():
    which, ratios = schedule.predict(schedule.fit_schedule(*captured([8, 9, 15])), [7.5, 12, 15])
    assert which.tolist() == [0, -1, -1]
    assert ratios == pytest.approx([0.25, np.nan, np.nan], nan_ok=True)


def test_next_hours():
    fitted = schedule.fit_schedule(*captured([8, 9, 15]))
    assert schedule.next_hours(fitted, 4) == pytest.approx([15.25, 10.75, 6.25, 22.75])
    assert sorted(schedule.next_hours(schedule.fit_schedule([], [], []), 4)) == [0, 6, 12, 18]


def test_following_the_advice_finds_every_segment():
    hours = [8.0, 8.1]
    for _ in range(6):
        hours += schedule.next_hours(schedule.fit_schedule(*captured(hours)), 4)
    starts = sorted(part.start for part in schedule.fit_schedule(*captured(hours)))
    assert starts == pytest.approx(sorted(part.start for part in PLANTED))


def test_no_captured_hour_is_proposed_again():
    assert schedule.next_hours(schedule.fit_schedule(*captured([10.4, 10.65])), 2) == pytest.approx([10.15, 10.9])
