import numpy as np
import pytest

from workbench.errors import UsageError
from workbench.models import banks
from workbench.models.banks import ExtraRecord, Row

STORED = {0: 1.0, 100: 2.0}
both_games = pytest.mark.parametrize("merge", [banks.merge_sekiro, banks.merge_elden_ring])


@pytest.mark.parametrize(
    ("value_id", "record", "options", "row"),
    [
        (100, ExtraRecord([0, 100], created_inactive=True), {}, Row(2)),
        (100, ExtraRecord([0], created_inactive=True), {}, Row(9, True, "unlisted")),
        (100, ExtraRecord([0]), {"unlisted_active": False}, Row(9, False, "unlisted")),
        (7, ExtraRecord([0]), {}, Row(9, True, "created")),
        (7, ExtraRecord([7], created_inactive=True), {}, Row(9, False, "created")),
        (100, ExtraRecord([0, 100], force_id_zero=True), {}, Row(1)),
        (100, None, {}, Row(2, assumed=True)),
        (7, None, {}, Row(9, True, "created")),
    ],
)
def test_loader(value_id, record, options, row):
    assert banks.load_row(STORED, value_id, record, reference=9, **options) == row


def test_an_empty_group_masks_nothing():
    skipped, kept = (banks.load_row({}, 0, ExtraRecord([]), group_is_empty=True, skip_empty=skip) for skip in (1, 0))
    assert banks.merge_elden_ring({1: Row(5), 12: skipped}).value == 5
    assert np.isnan(banks.merge_elden_ring({1: Row(5), 12: kept}).value)


def test_the_games_differ():
    rows, weights = {0: Row(1), 1: Row(2), 2: Row(3)}, {1: 0.5, 2: 0.5}
    sekiro, elden_ring = banks.merge_sekiro(rows, weights), banks.merge_elden_ring(rows, weights)
    assert (sekiro.value, sekiro.shares, sekiro.leftover) == (2.25, {0: 0.25, 1: 0.25, 2: 0.5}, 0)
    assert (elden_ring.value, elden_ring.shares, elden_ring.winner) == (2.5, {0: 0, 1: 0.5, 2: 0.5}, 2)


@both_games
def test_an_inactive_row_lets_a_lower_bank_through(merge):
    rows = {1: Row(1.6), 4: Row(1.45), 5: banks.load_row({}, 0, ExtraRecord([0], created_inactive=True))}
    assert (merge(rows).value, merge(rows).winner) == (np.float32(1.45), 4)
    assert merge(rows | {4: None}).value == np.float32(1.6)
    assert merge(rows | {5: banks.load_row({}, 0, ExtraRecord([0]))}).winner == 5


def test_only_sekiro_takes_an_inactive_bank_zero():
    assert banks.merge_sekiro({0: Row(3, active=False)}).value == 3
    assert banks.merge_elden_ring({0: Row(3, active=False)}).winner == -1


@both_games
def test_unknown_values_spread_only_as_far_as_their_weight(merge):
    weights = {2: [0, 0.5, 1]}
    np.testing.assert_equal(merge({1: Row(4), 2: Row(banks.UNKNOWN)}, weights).value, [4, np.nan, np.nan])
    np.testing.assert_equal(merge({1: Row(banks.UNKNOWN), 2: Row(4)}, weights).value, [np.nan, np.nan, 4])
    unweighed = merge({1: Row(4), 2: Row(5)}, {2: banks.UNKNOWN})
    assert np.isnan(unweighed.value)
    assert unweighed.winner == -1


@both_games
def test_leftover_weight(merge):
    merged = merge({3: Row([4, 8])}, {3: 0.25})
    assert merged.leftover == 0.75
    assert np.isnan(merged.value).all()
    assert merge({3: Row([4, 8])}, {3: 0.25}, rest=0).value.tolist() == [1, 2]
    assert np.isnan(merge({}).value)


@both_games
def test_the_value_is_the_sum_of_the_shares(merge):
    values, weights = np.random.default_rng(0).random((2, 21, 50))
    merged = merge(dict(enumerate(map(Row, values))), dict(enumerate(weights / 5)), rest=0)
    assert merged.value == pytest.approx(sum(values[bank] * share for bank, share in merged.shares.items()), abs=1e-6)
    assert sum(merged.shares.values()) + merged.leftover == pytest.approx(1, abs=1e-6)


@both_games
def test_bad_banks_and_weights(merge):
    with pytest.raises(UsageError, match="there is no bank 21: banks are numbered 0 to 20"):
        merge({21: Row(1)})
    with pytest.raises(UsageError, match="bank 2 has a negative weight"):
        merge({2: Row(1)}, {2: -1})


def test_tone_map_fallbacks():
    records = {(1, 0): "default", (5, 100): "map"}
    assert [banks.sekiro_tone_map(records, 5, value_id, "built in") for value_id in (100, 0)] == ["map", "default"]
    assert banks.sekiro_tone_map({}, 5, 0, "built in") == "built in"


def test_wetness():
    wet_time = [4, 4, 4, 0, -1, 0]
    assert banks.wetness([1, 1, 9, 1, 1, 9], wet_time, fall_rate=0.125).tolist() == [0.25, 0.5, 1, 0.875, 0.75, 0]
    assert (
        banks.wetness(0, wet_time).tolist() == banks.wetness(1, wet_time, instant=True).tolist() == [1, 1, 1, 0, 0, 0]
    )
    np.testing.assert_equal(banks.wetness(1, [0, 4, 0]), [0, 0.25, np.nan])
