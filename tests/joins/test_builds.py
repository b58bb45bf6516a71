from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb

CELLS = st.sampled_from("abc"), st.sampled_from(["p", "q", None]), st.sampled_from([0.5, 1, np.nan])
ROWS = st.lists(st.tuples(*CELLS, st.sampled_from([1, 2, None])), max_size=9)


def plain(table):
    return [tuple(None if pd.isna(cell) is True else cell for cell in row) for row in table.astype(object).to_numpy()]


def slowly(old, new, key):
    columns, sides = [column for column in old if column not in key], []
    for table in (old, new):
        seen, rows = Counter(), {}
        for row in plain(table[key + columns]):
            seen[row[: len(key)]] += 1
            rows[row[: len(key)], seen[row[: len(key)]]] = row[len(key) :]
        sides.append(rows)
    found, files = Counter(), [{labels[0] for labels, _ in rows} for rows in sides]
    for place in sides[0] | sides[1]:
        labels, (before, after) = place[0], (rows.get(place) for rows in sides)
        if not all(labels[0] in names for names in files):
            change = "only in new" if before is None else "only in old"
            found[labels[0], *[None] * (len(key) - 1), change, None, None, None] = 1
        elif before is None or after is None:
            found[*labels, "added" if before is None else "removed", None, None, None] += 1
        else:
            found.update((*labels, "changed", *c) for c in zip(columns, before, after, strict=True) if c[1] != c[2])
    return found


@given(ROWS, ROWS, st.sampled_from(["str", "category"]))
def test_it_equals_the_obvious_loop(old, new, text):
    types = {"map": text, "name": text, "x": "float32", "group": "Int64"}
    old, new = (pd.DataFrame(rows, columns=list(types)).astype(types) for rows in (old, new))
    assert Counter(plain(wb.compare(old, new))) == slowly(old, new, ["map", "name"])


def test_categories_need_not_be_alike_and_the_key_may_be_the_index():
    old, new = (pd.DataFrame({"id": [1, 2], "kind": pd.Categorical(["a", kind])}) for kind in "bc")
    assert plain(wb.compare(old, new)) == [(2, "changed", "kind", "b", "c")]
    assert plain(wb.compare(old.set_index("id"), new.set_index("id"), "id")) == [(2, "changed", "kind", "b", "c")]


def test_a_column_on_one_side_is_reported():
    old = pd.DataFrame({"id": [1], "a": [1]})
    assert plain(wb.compare(old, old.assign(b=2))) == [(None, "only in new", "b", None, None)]


def test_an_unknown_table_needs_a_key():
    with pytest.raises(wb.WorkbenchError, match=r"name them with key=\[...\]"):
        wb.compare(pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [1]}))


@pytest.mark.parametrize(
    ("method", "maps", "changes"),
    [("env_boxes", None, {"only in old"}), ("parts", "m12_01_*_00", {"changed"})],  # no box moved, but some assets did
)
def test_two_real_builds(corpus, elden_ring, method, maps, changes):
    later = wb.open_game(corpus / "elden-ring-2024", "elden-ring")
    old, new = getattr(elden_ring, method)(maps), getattr(later, method)(maps)
    found = wb.compare(old, new)
    assert Counter(plain(found)) == slowly(old, new, ["map", "name"])
    assert changes <= set(found.change)


def test_real_draw_parameters_and_params_differ_only_where_edited(elden_ring):
    values, weathers = elden_ring.gparams("m10_*"), elden_ring.param("WeatherParam")
    assert wb.compare(values, values).empty and wb.compare(weathers, weathers).empty
    edited = values.copy()
    edited.loc[edited.index[7], "value"] = 123.5
    (row,) = wb.compare(values, edited).itertuples()
    assert (row.field, row.column, row.new) == (values.field.iloc[7], "value", 123.5)
    assert plain(wb.compare(weathers, weathers[:-1])) == [
        (plain(weathers.reset_index()[["id"]])[-1][0], "removed", None, None, None)
    ]
