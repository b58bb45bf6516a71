import pytest

from workbench.models.event_run import Instruction, inputs, run


def call(name, **arguments):
    return Instruction(name, 0, arguments)


def flag(group, number, state=1, kind=0):
    return call("if_flag", condition=group, state=state, flag_kind=kind, flag=number)


def skip_if(group):
    return call("skip_if_condition", skip=1, state=1, tested=group)


MARK, UNKNOWN = call("set_environment", environment=1), Instruction("", 99, None)


@pytest.mark.parametrize(("flags", "skipped"), [({5, 6}, [0, 2]), ({5}, [2, 3]), (set(), [1, 3])])
def test_the_four_tests_of_a_range(flags, skipped):
    ranges = [call("if_flags", condition=1, test=test, flag_kind=0, first_flag=5, last_flag=6) for test in range(4)]
    assert [at for at, term in enumerate(ranges) if not run([term, skip_if(1), MARK], flags).effects] == skipped


@pytest.mark.parametrize(("group", "skips"), [(1, False), (-1, True)])
def test_positive_groups_need_all_terms_and_negative_ones_any(group, skips):
    assert (not run([flag(group, 5), flag(group, 6), skip_if(group), MARK], {5}).effects) == skips


def test_a_map_is_tested_by_area_and_block():
    event = [call("if_in_map", condition=1, inside=1, area=11, block=1), flag(1, 5), skip_if(1), MARK]
    assert [len(run(event, {5}, map).effects) for map in [(11, 1), (11, 0), None]] == [0, 1, 1]
    assert inputs(event) == ([5], [(11, 1)])


def test_a_jump_passes_over_what_is_not_understood_and_the_main_group_waits():
    event = [call("goto", label=3), UNKNOWN, Instruction("label", 3, {}), MARK, flag(0, 5), MARK]
    assert run(event, set()) == ("waits", 4, [("set_environment", {"environment": 1})])


@pytest.mark.parametrize(
    "start",
    [
        [UNKNOWN],
        [call("cutscene_with_period", period=1)],
        [call("enable_parts", entity=None, state=1)],
        [skip_if(1)],
        [flag(1, 5, state=2), skip_if(1)],
        [flag(1, 5, kind=1), skip_if(1)],
        [call("if_map_changed", condition=1), skip_if(1)],
        [call("if_flags", condition=1, test=1, flag_kind=0, first_flag=0, last_flag=2**31), skip_if(1)],
        [Instruction("label", 3, {}), call("goto", label=3)],
        [
            flag(1, 5),
            call("if_condition", condition=2, state=1, tested=1),
            call("set_flag", flag=5, state=1),
            skip_if(2),
        ],
    ],
)
def test_what_is_not_understood_is_never_skipped(start):
    assert run([*start, MARK], set())[:2] == ("unknown", len(start) - 1)


def test_an_unknown_term_does_not_matter_once_another_decides():
    assert run([flag(1, 5, state=2), flag(1, 6), skip_if(1), call("end", restart=1)], set()).ending == "restarts"


def test_a_flag_that_the_event_sets_is_seen_later():
    event = [call("set_flag", flag=5, state=1), call("end_if_flag", restart=0, state=1, flag_kind=0, flag=5), UNKNOWN]
    assert run(event, set())[:2] == ("ends", 1)
