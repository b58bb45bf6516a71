"""The fuzzer's targets, with seeded damage in place of the fuzzer: this reaches the tables above each parser."""

import pytest
from damage import assert_survives_damage
from fuzz import TARGETS


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TARGETS)
def test_damage(name):
    assert_survives_damage(TARGETS[name].read, TARGETS[name].seeds()[0], 45)
