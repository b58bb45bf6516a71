from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from workbench.claims.plain import agrees, plain, plain_table, shown


@pytest.mark.parametrize(
    ("published", "found", "expected"),
    [
        (Decimal("1.230"), 1.2304, True),
        (Decimal("1.230"), 1.2306, False),
        (Decimal("1.23"), 1.2349, True),
        (Decimal("7e-5"), 7.4e-5, True),
        (Decimal("7e-5"), 7.6e-5, False),
        (129, 129.0, True),
        (129, 129.2, False),
        (129, "129", False),
        (129, None, False),
        (Decimal("0.5"), "inf", False),
        ([1, 2], [1, 2, 3], False),
        ({"a": Decimal("0.10")}, {"a": 0.104}, True),
        ({"a": 1}, {"a": 1, "b": 0}, False),
    ],
)
def test_a_figure_agrees_to_its_printed_precision(published, found, expected):
    assert agrees(published, found) is expected


def test_a_tolerance_replaces_the_printed_precision():
    assert agrees(Decimal("0.971"), 0.975, tolerance=0.005)
    assert not agrees(Decimal("0.971"), 0.977, tolerance=0.005)


def test_values_become_json():
    value = {np.int64(1): (np.float32(0.0015), np.nan, pd.NA, np.inf, np.True_, b"\x01"), "set": {2, 1}}
    assert plain(value) == {"1": [0.0015, None, None, "inf", True, "01"], "set": [1, 2]}
    assert plain(pd.Series([0.1], dtype="float32")) == plain(np.array([0.1], "f4")) == [0.1]


def test_a_table_keeps_a_meaningful_index_and_says_when_it_is_cut():
    table = plain_table(pd.DataFrame({"x": [1, 2, 3]}, pd.Index(list("abc"), name="map")), limit=2)
    assert table == {"columns": ["map", "x"], "rows": [["a", 1], ["b", 2]], "total": 3}
    assert plain_table(pd.DataFrame({"x": [1]}, [7]))["columns"] == ["x"]


def test_printed_zeros_are_kept():
    assert shown([Decimal("1.230"), 0.5, [1, 2]]) == "1.230, 0.5, (1, 2)"
