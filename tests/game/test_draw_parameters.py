import json

import numpy as np
import pandas as pd
import pytest
from documents import assert_starts_with, expected_table, game_of

from workbench.demo.writers.gparam import Gparam
from workbench.errors import UsageError

A, B = "m90_00_0000", "m90_00_0100"
SAMPLES = {1: -1, 2: -300, 3: -70000, 4: -(2**60) - 1, 5: 255, 6: 65535, 7: -1, 8: 2**64 - 1, 9: 0.5, 10: 0.1}
SAMPLES |= {11: True, 12: (1.0, 2.0), 13: (1.0, 2.0, 3.0), 14: (1.0, 2.0, 3.0, 4.0), 15: (1, 2, 3, 255), 16: "霧"}


@pytest.mark.parametrize("code", SAMPLES)
def test_every_type(tmp_path, code):
    value = SAMPLES[code]
    file = Gparam().set("Group", "Field", code, {100: {0: value, 12.5: value}})
    first, second = game_of(tmp_path, "sekiro", gparams={A: file}).gparams().to_dict("records")
    assert list(second.values())[:7] == [A, "Group", "Field", code, 100, 12.5, value]
    assert type(first["value"]) is type(value)
    numbers = [] if code == 16 else np.array(value, float).ravel().tolist()
    np.testing.assert_array_equal([second[lane] for lane in "xyzw"], [*numbers, *[np.nan] * 4][:4])


def test_files(tmp_path):
    files = {
        "default": Gparam(version=3, offset=1),
        "m00_00_0120_weatheroutdoor": Gparam(offset=6.5, period=0, word_14=1),
        "s11_01_0000": Gparam(axis_flag=0, offset=3, period=12),
    }
    found = game_of(tmp_path, "sekiro", gparams=files).gparam_files()
    assert found.loc[1, ["stem", "id", "slot", "sub_id", "layer"]].tolist() == ["m00_00", 120, 1, 20, "weatheroutdoor"]
    assert found.loc[0, ["stem", "id", "float_50"]].isna().all()
    columns = ["version", "axis_offset", "axis_period", "float_40", "word_14"]
    assert found[columns].values.tolist() == [[3, 0, 0, 1, 0], [5, 6.5, 24, 6.5, 1], [5, 0, 12, 3, 0]]


@pytest.mark.parametrize(("version", "flags"), [(5, [1, 2, 3]), (3, [0, 0, 0])])
def test_groups(tmp_path, version, flags):
    file = Gparam(version).extra("Bare", present=False).set("Light", "A", "f32", {100: 1, 0: 2})
    file.extra("Empty", [7], rows_inactive=1, force_id_0=2, word_0e=3)
    groups = game_of(tmp_path, "sekiro", gparams={A: file, B: file}).gparam_groups()
    columns = ["group_index", "group", "field_count", "has_extra", "extra_ids"]
    rows = [[0, "Bare", 0, False, ()], [1, "Light", 1, True, (0, 100)], [2, "Empty", 0, True, (7,)]]
    assert groups[columns].values.tolist() == rows * 2
    assert groups.loc[5, ["rows_inactive", "force_id_0", "extra_word_0e"]].tolist() == flags


@pytest.mark.parametrize("table", ["gparams", "gparam_groups", "gparam_fields", "gparam_ids"])
def test_empty_tables_keep_their_columns(tmp_path, table):
    files = {A: Gparam(), B: Gparam().set("Group", "Field", "f32", 1)}
    read = getattr(game_of(tmp_path, "sekiro", gparams=files), table)
    assert (len(read(A)), len(read())) == (0, 1)
    pd.testing.assert_series_equal(read(A).dtypes, read().dtypes)


@pytest.fixture
def day(tmp_path):
    file = Gparam(offset=6.5).set("Light[Yebis]", "Power", "f32", {0: {0: 0, 4: 8}, 100: 3})
    file.set("Light[Yebis]", "Count", "s32", {0: {0: 0, 4: 8}}).set("Fog", "Fog-HeightOffset", "f32", 10)
    unshifted = Gparam().set("Light[Yebis]", "Power", "f32", {0: {0: 0, 10: 1}})
    return game_of(tmp_path, "elden-ring", gparams={A: file, B: unshifted})


def test_each_file_has_its_own_axis(day):
    found = day.gparam_at([6.5, 7.5], group="Light[Yebis]", field="Pow*", value_id=0)
    assert found[["file", "hour", "axis_time", "rule", "assumed"]].values.tolist()[:3] == [
        [A, 6.5, 0, "on key", False],
        [A, 7.5, 1, "between", True],
        [B, 6.5, 6.5, "between", True],
    ]
    assert found.x.tolist() == [0, 2, np.float32(0.65), 0.75]


def test_a_users_slots_and_height_offset_replace_assumptions(day):
    fields = ["Count", "Fog-HeightOffset"]
    assert day.gparam_at(7.5, A, field=fields)[["x", "assumed"]].values.tolist() == [[8, True], [10, True]]
    known = day.gparam_at(7.5, A, field=fields, slots={"Count": "s32"}, height_offset=-16)
    assert known[["x", "assumed"]].values.tolist() == [[2, False], [-6, False]]
    with pytest.raises(UsageError, match="unknown slot 'int': choose from float"):
        day.gparam_at(7.5, slots={"Count": "int"})


def test_nothing_selected_keeps_the_columns(day):
    assert day.gparam_at(1, group="Light").empty
    pd.testing.assert_series_equal(day.gparam_at(1, group="Light").dtypes, day.gparam_at(1).dtypes)


def test_an_undefined_hour_warns(tmp_path):
    file = Gparam(axis_flag=0, period=0).set("Group", "Field", "f32", {0: {2: 5, 20: 6}})
    with pytest.warns(UserWarning, match="1 timelines do not wrap"):
        assert game_of(tmp_path, "sekiro", gparams={A: file}).gparam_at(1).x.item() == 5


@pytest.mark.parametrize("name", ["sekiro", "elden_ring"])
def test_real_values_equal_the_reference_reader(corpus, request, name):
    game = request.getfixturevalue(name)
    found, expected = game.gparams(), expected_table(corpus, game.name, "gparams")
    assert_starts_with(found, expected.drop(columns="value"))
    found = found.sort_values("file", kind="stable", ignore_index=True)
    for code, rows in expected.groupby("type"):
        values = np.array(json.loads(f"[{','.join(rows.value)}]"), np.float32 if code in (9, 12, 13, 14) else int)
        np.testing.assert_array_equal(found.value[rows.index].tolist(), values)
        lanes = values.reshape(len(rows), -1)
        np.testing.assert_array_equal(found.loc[rows.index, list("xyzw")[: lanes.shape[1]]], lanes)


def test_real_offsets_account_for_the_tables(sekiro):
    header, fields = sekiro.gparam_files("m11_01_0000").iloc[0], sekiro.gparam_fields("m11_01_0000")

    def aligned(offsets):
        return ((offsets + 3) // 4 * 4).tolist()

    assert [header.fields_at, *aligned(fields.end)] == [*fields.start, header.values_at]
    value_ends = aligned(fields.values_at + fields.stride * fields.value_count)
    assert [header.values_at, *value_ends] == [*fields.values_at, header.ids_at]
    groups = sekiro.gparam_groups("m11_01_0000")
    assert (groups.has_extra.sum(), sorted(groups.extra_ids[0])) == (23, [0, 100, 110, 120])


def test_a_key_stored_twice_makes_two_timelines(sekiro):
    labels, _ = sekiro.gparam_timelines("m95_01_0000", field="Ls-光源色R", value_id=0)
    assert labels["keys"].tolist() == [1, 1]


@pytest.mark.parametrize("name", ["sekiro", "elden_ring"])
def test_narrow_questions_agree_with_the_whole_table(request, name):
    game = request.getfixturevalue(name)
    whole = game.gparams()
    chosen = whole[whole.group.str.startswith("Light") & (whole.field.str.contains("Diff") | (whole.field == "Dist"))]
    assert 0 < len(chosen) < len(whole)
    pd.testing.assert_frame_equal(game.gparams(None, "Light*", ["*Diff*", "Dist"]), chosen.reset_index(drop=True))

    ids = whole.groupby(["file", "group", "value_id"], sort=False).size().reset_index(name="value_count")
    pd.testing.assert_frame_equal(game.gparam_ids(), ids)

    timelines = whole.groupby(["file", "group", "field_index", "value_id"], sort=False)
    keys = whole.assign(line=timelines.ngroup())[timelines.time.transform("size") >= 2].sort_values(
        "line", kind="stable"
    )
    labels, lines = game.gparam_timelines(min_keys=2)
    np.testing.assert_array_equal(lines.values, keys[list("xyzw")])
    assert labels.field.repeat(lines.counts).tolist() == keys.field.tolist()


def test_chosen_strings_are_their_own_fields(tmp_path):
    file = Gparam().set("G", "First", "string", "a").set("G", "Number", "f32", 1).set("G", "Last", "string", "b")
    game = game_of(tmp_path, "sekiro", gparams={A: file, B: Gparam().set("G", "Last", "string", {0: "c", 1: "d"})})
    assert game.gparams(field=["Last", "Number"]).value.tolist() == [1, "b", "c", "d"]


@pytest.mark.parametrize("table", ["gparams", "gparam_files", "gparam_groups", "gparam_fields", "gparam_ids"])
def test_writing_into_a_table_does_not_change_the_next(day, table):
    read = getattr(day, table)
    before, spoiled = read().copy(), read()
    for position in range(spoiled.shape[1]):
        spoiled.iloc[0, position] = 77 if spoiled.dtypes.iloc[position].kind in "if" else spoiled.iloc[-1, position]
    assert not spoiled.equals(before)
    pd.testing.assert_frame_equal(read(), before)
