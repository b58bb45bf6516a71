import struct

import numpy as np
import pytest

from workbench.models import light_sets as model

UNSTORED = np.full((len(model.FIELDS), 4), np.nan)


def rows_of(field, value, **transfers):
    stored = UNSTORED.copy()
    stored[model.FIELDS.index(f"Directional Light {field}"), : len(value)] = value
    return dict(zip(model.ROWS, model.constants(stored, **transfers), strict=True))


@pytest.mark.parametrize(
    ("transfer", "expected"),
    [
        ("published", [3, 0.75, 0, 9]),
        ("linear", [3, 1.5, 0, 9]),
        ("power 2.2", [3, 0.652913, 0, 9]),
        ("weight squared too", [9, 2.25, 0, 9]),
    ],
)
def test_colour_transfers(transfer, expected):
    assert rows_of("LocalLight SpecColor2", (1, 0.5, 0, 3), colour=transfer)["Spc_3"] == pytest.approx(expected)


def test_the_printed_direction_tells_every_rival_apart_but_one():
    suns = {name: rows_of("Angle0", np.radians([-25, 180]), direction=name)["Vec_0"][:3] for name in model.DIRECTIONS}
    agree = [name for name, sun in suns.items() if np.allclose(sun, [0, 0.4226, -0.9063], atol=5e-5)]
    assert agree == ["published", "x negated"]


def test_what_is_not_stored_is_unknown_and_agrees_with_nothing():
    rows = rows_of("Hemi Color Up", (1, 1, 1, 1))
    assert np.isnan(list(rows.values())).all()
    assert not model.close(np.zeros(4), rows["Col_0"], 1)


def test_each_game_has_its_own_stride_and_only_sekiro_an_ambient():
    data = struct.pack("<150f", *range(150))
    sekiro, elden = model.unpack(data, "sekiro"), model.unpack(data, "elden-ring")
    assert (sekiro[:, 0, 0].tolist(), elden[:, 0, 0].tolist()) == ([0, 72], [0, 56])
    assert (sekiro[0, 12:, :3] * 4).tolist() == [[204, 220, 236], [196, 212, 228]]
    assert np.isnan(elden[:, 12:]).all()
    assert model.unpack(b"short", "sekiro").shape == (0, 14, 4)


def test_the_lake_has_no_highlight_below_its_threshold():
    assert model.lake_smoothness(0.5, [0, 0.05, 0.075, 0.15]) == pytest.approx([np.nan, np.nan, 0, 0.5], nan_ok=True)


@pytest.mark.parametrize(
    ("curve", "expected"),
    [([1, 0, 1, 2, 0.5, 0.5, 3], [(1, 1), (4, 5)]), ([0, 1, 2, 0], [(3, 0)]), ([2, 2, 2], [(0, 2)])],
)
def test_valleys_keep_level_ground_and_wrap(curve, expected):
    assert model.valleys(np.array(curve)) == expected
