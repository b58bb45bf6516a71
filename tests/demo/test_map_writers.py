"""What the layout and draw-parameter writers do beyond the round trips in the readers' tests."""

import pytest

from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout
from workbench.formats import gparam


def test_later_parts_add_to_a_field_and_replace_only_their_value_ids():
    file = Gparam().set("Group", "Field", "f32", {0: {0: 1, 12: 2}, 100: 3}).set("Group", "Field", 9, {0: {6: 4}, 5: 5})
    read = gparam.parse(file.to_bytes())
    assert (read.value_ids.tolist(), read.times.tolist()) == ([0, 100, 5], [6, 0, 0])
    with pytest.raises(ValueError, match="Field is already stored as f32, not as s32"):
        file.set("Group", "Field", "s32", 1)


def test_a_field_of_the_other_game_is_refused():
    with pytest.raises(TypeError, match="Env_Box001 has no mode: choose from"):
        Layout("elden-ring").add_box(1, mode=2)
