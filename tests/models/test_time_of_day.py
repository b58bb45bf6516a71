import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.errors import UsageError
from workbench.models import slots
from workbench.models.time_of_day import KEY_TOLERANCE, READINGS, RULES, axis_time, evaluate, timeline

f32 = np.float32
GAMES = ["sekiro", "elden-ring"]


def slow_keys(times, hour, offset, period):
    """The page's routine, one step at a time: the two keys and their weight, or one key and None."""
    t, period, times = f32(hour), f32(period), [f32(time) for time in times]
    while period and t > period:
        t -= period
    t -= f32(offset)
    if t < 0:
        t += period
    last = len(times) - 1
    if not last:
        return 0, 0, None
    for index, key in enumerate(times):
        if abs(t - key) <= f32(0.001):
            return index, index, None
        if key > t and index:
            return index - 1, index, (t - times[index - 1]) / (key - times[index - 1])
        if key > t:
            return (last, 0, t / ((period - times[last]) + key)) if period else (0, 0, None)
    return (last, 0, (t - times[last]) / ((period - times[last]) + times[0])) if period else (last, last, None)


def slow_value(times, values, hour, offset, period, slot, game):
    before, after, w = slow_keys(times, hour, offset, period)
    a, b = values[before], values[after]
    if w is None or slot == "next":
        return b
    if game == "elden-ring" and (w <= 0 or w >= 1 or a == b):
        return a if w <= 0 else b
    if slot in ("float", "height"):
        return [(f32(1) - w) * f32(x) + w * f32(y) for x, y in zip(a, b, strict=True)]
    bits, result = int(slot[1:]), []
    for x, y in zip(a, b, strict=True):
        x, y = (x % 2**32, y % 2**32) if slot == "u32" else (x, y)
        whole = int((f32(1) - w) * f32(x) + w * f32(y))
        whole = -(2**31) if slot == "s32" and whole >= 2**31 else whole % 2**bits
        result.append(whole - 2**bits if slot != "u8" and whole >= 2 ** (bits - 1) else whole)
    return result


def slow_direction(rx, ry):
    return np.array([math.sin(ry) * math.cos(rx), -math.sin(rx), math.cos(ry) * math.cos(rx)])


def slow_slerp(a, b, w):
    """The textbook formula, in f64."""
    start, end = slow_direction(*a), slow_direction(*b)
    angle = math.acos(np.clip(start @ end, -1, 1))
    if math.sin(angle) ** 2 < 1e-4:
        return start
    return (start * math.sin((1 - w) * angle) + end * math.sin(w * angle)) / math.sin(angle)


def at(times, values, hour, game="sekiro", slot="float", reading="published", **axis):
    return evaluate(timeline(times, values, slot, **axis), hour, game, reading).values[0, 0].tolist()


NUMBERS = {
    "float": st.floats(-1000, 1000, width=32),
    "next": st.integers(0, 5),
    "u8": st.sampled_from([0, 1, 20, 255]),
    "s16": st.integers(-(2**15), 2**15 - 1),
    "s32": st.integers(-(2**31), 2**31 - 1),
    "u32": st.integers(-(2**31), 2**31 - 1),
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("slot", NUMBERS)
@given(data=st.data(), axis=st.sampled_from([(0, 24), (6.5, 24), (0, 0)]))
def test_against_the_slow_routine(game, slot, data, axis):
    times = data.draw(st.lists(st.integers(0, 47).map(lambda half: half / 2), min_size=1, max_size=6))
    values = [data.draw(st.tuples(NUMBERS[slot], NUMBERS[slot])) for _ in times]
    hours = [0, 24, 48, *data.draw(st.lists(st.floats(0, 80, width=32), max_size=6))]
    hours += [times[0] + axis[0] + step for step in (-0.0011, -0.001, 0, 0.001, 0.0011)]
    found = evaluate(timeline(times, values, slot, offset=axis[0], period=axis[1]), hours, game).values[0]
    np.testing.assert_array_equal(found, [slow_value(times, values, hour, *axis, slot, game) for hour in hours])


def test_the_axis():
    assert axis_time([0, 6.5, 24, 25, 48]).tolist() == [0, 6.5, 24, 1, 24]
    assert axis_time([24, 25], reading="modulo").tolist() == [0, 1]
    assert axis_time(30, period=0) == 30
    assert axis_time(8, 6.5, reading="no axis offset") == 8
    assert KEY_TOLERANCE.view(np.uint32) == 0x3A83126F


@pytest.mark.parametrize(
    ("reading", "hour", "rule", "expected"),
    [
        ("published", 1, "before first", 1 / 6),
        ("continuous wrap", 1, "before first", 5 / 6),
        ("clamping", 1, "before first", 1),
        ("published", 23, "after last", 0.5),
        ("clamping", 23, "after last", 0),
        ("published", 11, "between", 0.5),
        ("published", 2.0009, "on key", 1),
    ],
)
def test_the_wrap_and_its_rivals(reading, hour, rule, expected):
    found = evaluate(timeline([2, 20], [1, 0]), hour, "sekiro", reading)
    assert (RULES[found.rule.item()], found.values.item()) == (rule, pytest.approx(expected))


def test_only_sekiro_loses_a_step_between_equal_bytes():
    def seen(game, times, reading="published"):
        keys = timeline(times, [255] * len(times), "u8")
        return set(evaluate(keys, np.linspace(0, 12, 2000), game, reading).values.ravel())

    assert seen("sekiro", [0, 12]) == seen("sekiro", [0], "blended single key") == {254, 255}
    assert seen("elden-ring", [0, 12]) == seen("sekiro", [0]) == {255}


def test_integers_and_held_values():
    assert at([0, 4], [0, 3], 1, slot="s32") == [0]
    assert at([0, 4], [0, 3], 1, slot="s32", reading="rounding") == [1]
    assert at([0, 4], [2**31 - 1, 2**31 - 2], 2, slot="s32") == [-(2**31)]
    assert at([0, 4], [0, 3], 1, slot="next") == [3]
    assert at([0, 4], [0, 3], 1, slot="next", reading="previous key") == [0]


def test_what_is_assumed():
    assert not evaluate(timeline([0, 4], [0, 1]), 2, "sekiro").assumed.item()
    assert evaluate(timeline([4, 0], [0, 1]), 2, "sekiro").assumed.item()
    assert evaluate(timeline([4, 8], [0, 1], period=0), [2, 6], "sekiro").assumed.tolist() == [[True, False]]


ANGLES = st.tuples(st.floats(-1.5, 1.5, width=32), st.floats(-6, 6, width=32))


@given(a=ANGLES, b=ANGLES, weight=st.floats(0.015625, 0.984375, width=32))
def test_slerp_against_the_textbook(a, b, weight):
    cosine = abs(slow_direction(*a) @ slow_direction(*b))
    tolerance = 0.011 if cosine > 0.9999 else 5e-5  # near the guard, f32 can fall on either side
    np.testing.assert_allclose(slots.direction(slots.slerp(a, b, weight)), slow_slerp(a, b, weight), atol=tolerance)


def test_the_angle_rivals():
    def turned(hour, reading):
        return at([0, 8], [(-0.5, 0), (-0.5, 2)], hour, slot="angle", reading=reading)

    assert turned(4, "reversed slerp") == turned(4, "published")
    assert turned(2, "reversed slerp") == turned(6, "published") != turned(2, "published")
    assert turned(4, "angle lerp") == [-0.5, 1]
    assert turned(4, "published")[0] < -0.7


def test_slerp_keeps_stored_angles_at_its_guards():
    assert slots.slerp([(0, 7), (0, 7)], [(1, 1), (1, 1)], [0, 1]).tolist() == [[0, 7], [1, 1]]
    assert slots.slerp([(0, 0), (0, 0)], [(0, 0.005), (0, math.pi)], [0.9, 0.9]).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([math.nan], "sekiro"), "all finite"),
        ((1, "bloodborne"), "unknown game 'bloodborne'"),
        ((1, "sekiro", "cubic"), f"unknown reading 'cubic': choose from {next(iter(READINGS))}"),
    ],
)
def test_wrong_calls(arguments, message):
    with pytest.raises(UsageError, match=message):
        evaluate(timeline([0], [1]), *arguments)


@pytest.mark.parametrize(("name", "file"), [("sekiro", "m11_01_0000"), ("elden_ring", "m10_00_0000")])
def test_real_files_against_the_slow_routine(request, name, file):
    game, hours = request.getfixturevalue(name), [0, 3.3, 8.1295, 18, 23.9]
    offset, period = game.gparam_files(file).loc[0, ["axis_offset", "axis_period"]]
    stored = dict(list(game.gparams(file).groupby(["group", "field", "value_id"])))
    found = game.gparam_at(hours, file)
    assert len(found) == len(stored) * len(hours)
    for row in found.itertuples():
        keys = stored[row.group, row.field, row.value_id]
        times, values = keys.time.tolist(), [np.ravel(value).tolist() for value in keys.value]
        value = [row.x, row.y, row.z, row.w][: len(values[0])]
        if row.slot == "angle":
            before, after, weight = slow_keys(times, row.hour, offset, period)
            expected = slow_slerp(values[before], values[after], float(weight or 0))
            np.testing.assert_allclose(slots.direction(value), expected, atol=2e-5)
        else:
            assert value == slow_value(times, values, row.hour, offset, period, row.slot, game.name)


def test_the_printed_sun(sekiro):
    angles = sekiro.gparam_at(18, "m11_00_0000", "LightSet*", "Directional Light Angle0", 0)[["x", "y"]]
    np.testing.assert_allclose(slots.direction(angles), [[0, 0.4226, -0.9063]], atol=5e-5)


def test_evaluating_in_pieces_changes_nothing(sekiro, monkeypatch):
    _, lines = sekiro.gparam_timelines("m11_01_0000")
    whole = evaluate(lines, [0.5, 18.25], "sekiro")
    monkeypatch.setattr("workbench.models.time_of_day._CELLS_AT_ONCE", 75)
    for found, expected in zip(evaluate(lines, [0.5, 18.25], "sekiro"), whole, strict=True):
        np.testing.assert_array_equal(found, expected)
