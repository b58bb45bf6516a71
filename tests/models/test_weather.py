import pytest

from workbench.models.weather import in_hours, matches_ash, matches_limit


@pytest.mark.parametrize(("state", "expected"), [(0, [True, False, True]), (1, [False, True, True])])
def test_an_ash_value_of_2_matches_both_states(state, expected):
    assert matches_ash([0, 1, 2], state).tolist() == expected


def test_with_no_ash_state_the_tree_is_unburnt():
    assert matches_ash([0, 1]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("map_limit", "expected"), [(0, [True, True, False]), (21, [True, False, True]), (-1, [True, False, False])]
)
def test_a_row_with_limits_needs_the_maps(map_limit, expected):
    assert matches_limit([[-1, -1, -1, -1], [0, -1, -1, -1], [2, -1, -1, 21]], map_limit).tolist() == expected


@pytest.mark.parametrize(
    ("window", "inside"), [((7, 16), [7, 12]), ((21, 3), [0, 21, 23.5]), ((-1, -1), [0, 3, 7, 12, 16, 21, 23.5])]
)
def test_a_window_of_hours_can_wrap_midnight(window, inside):
    assert [hour for hour in (0, 3, 7, 12, 16, 21, 23.5) if in_hours(hour, *window)] == inside
