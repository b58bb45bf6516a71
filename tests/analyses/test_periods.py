"""The page gives the range 1 to 5 for Set Lighting alone."""

from unittest import mock

import pytest
from in_process import demo_variant, run_analysis

from workbench.demo.parts import time_of_day
from workbench.demo.parts.file_selection import event


@pytest.mark.parametrize(("instruction", "verdict"), [("2003:81", "refuted"), ("2002:13", "holds")])
def test_a_period_of_0_refutes_only_in_set_lighting(instruction, verdict):
    def plant(world, original=time_of_day.plant):
        original(world)
        event(world, "sekiro", "m10_00_00_00", 11005610).call(instruction, period=0)

    with mock.patch.object(time_of_day, "plant", plant), demo_variant(parts=["time_of_day"]) as data:
        found = run_analysis("time-of-day", data, only="sekiro-periods")
    assert found["sekiro-periods", "sekiro"]["verdict"] == verdict
