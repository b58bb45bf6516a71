import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from workbench.models import boxes

SHIFT = (88, -16, -16)


def scattered(count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-900, 900, (count, 3)), rng.uniform(-180, 180, (count, 3)), rng.uniform(5, 200, (count, 3))


@pytest.mark.parametrize("order", [boxes.ORDER, *boxes.RIVAL_ORDERS])
def test_rotations_equal_scipy(order):
    degrees = scattered(5)[1]
    expected = Rotation.from_euler(order.upper(), degrees[:, ["xyz".index(axis) for axis in order]], degrees=True)
    assert boxes.rotation_matrix(degrees, order) == pytest.approx(expected.as_matrix())


def test_matrix():
    expected = [[0, 0, 3, 98], [0, 2, 0, 6], [-1, 0, 0, 14], [0, 0, 0, 1]]
    assert boxes.box_matrix([10, 20, 30], [0, 90, 0], [2, 4, 6], translation=SHIFT) == pytest.approx(np.array(expected))


def test_an_unrotated_offset_misses_stormveils_pitched_box_by_the_published_figure(elden_ring):
    layout = elden_ring.env_boxes("m10_00_00_00")
    columns = [
        layout[names] for names in (["x", "y", "z"], [f"rotation_{a}" for a in "xyz"], ["width", "height", "depth"])
    ]
    drawn = boxes.box_matrix(*columns, translation=SHIFT).astype(np.float32)
    assert boxes.match_boxes(drawn, boxes.box_matrix(*columns)).box.tolist() == list(range(129))
    rival = boxes.match_boxes(drawn, boxes.box_matrix(*columns, offset="unrotated"))
    assert rival.error[layout.name.str.startswith("Env_Box253")] == pytest.approx([3.165], abs=5e-4)


@pytest.mark.parametrize("shift", [SHIFT, (1 / 32, 3 / 32, -1 / 32)])
def test_matches_among_strangers_and_repeats(shift):
    layout, chosen = scattered(400), np.random.default_rng(1).permutation(400)[:150]
    drawn = boxes.box_matrix(*layout, translation=shift)[chosen].astype(np.float32)
    strangers = [
        *boxes.box_matrix(*scattered(30, seed=2)),
        *[boxes.box_matrix(*layout)[0]] * 200,
        np.full((4, 4), np.nan),
    ]
    found = boxes.match_boxes([*drawn, *strangers, drawn[0]], boxes.box_matrix(*layout))
    assert found.box.tolist() == [*chosen, *[-1] * 232]
    assert found.translation == pytest.approx(shift, abs=1e-4)
    assert found.error[found.matched].max() <= boxes.TOLERANCE
    assert not found.tied


@pytest.mark.parametrize("rival", [{"order": "xyz"}, {"offset": "unrotated"}, {"offset": "none"}, {"scale": "full"}])
def test_rivals_get_only_the_free_match(rival):
    layout = scattered(40)
    assert boxes.match_boxes(boxes.box_matrix(*layout), boxes.box_matrix(*layout, **rival)).matched.sum() <= 1


def test_boxes_of_one_shape_are_told_apart_by_place():
    layout = boxes.box_matrix(scattered(100)[0], [0, 0, 0], [10, 10, 10])
    assert boxes.match_boxes(layout[50:60], layout).box.tolist() == list(range(50, 60))
    assert boxes.match_boxes(layout[:1], layout).tied


def test_coincident_boxes_are_ambiguous_and_used_once():
    layout = boxes.box_matrix(*scattered(3))[[0, 0, 1, 2]]
    found = boxes.match_boxes(layout, layout)
    assert (found.box.tolist(), found.ambiguous.tolist()) == ([0, 1, 2, 3], [True, True, False, False])


def test_errors_on_both_sides_still_fit():
    layout = boxes.box_matrix(*scattered(4))
    drawn = layout.copy()
    drawn[:, 0, 3] += np.array([-1, -1, -1, 1]) * 0.9 * boxes.TOLERANCE
    assert boxes.match_boxes(drawn, layout, ulps=0).matched.all()


def test_a_given_translation_and_matching_by_extents():
    drawn, box = (boxes.box_matrix([0, 0, 0], [0, yaw, 0], [2, 4, 6]) for yaw in (0, 30))
    assert boxes.match_boxes(drawn, box, translation=0).box == -1
    assert boxes.match_boxes(drawn, box, translation=0, by="extents").box == 0
    assert boxes.match_boxes(drawn, drawn, translation=(0, 3, 0)).error == 3


def test_nothing_to_match():
    some = boxes.box_matrix(*scattered(2))
    assert boxes.match_boxes([], some).box.tolist() == []
    found = boxes.match_boxes(some, [])
    assert (found.box.tolist(), found.error.tolist()) == ([-1, -1], [np.inf, np.inf])
