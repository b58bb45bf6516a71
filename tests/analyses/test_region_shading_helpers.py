import hashlib

import numpy as np
import pandas as pd
import pytest
from in_process import helpers_of

from workbench.errors import MissingInput
from workbench.joins.region_draws import one_frame, variants

helpers = helpers_of("region-shading")
SIZE, compare, hash_at, table_like = helpers.SIZE, helpers.compare, helpers.hash_at, helpers.table_like


def wrong_on(count):
    return np.arange(1000) >= count


@pytest.mark.parametrize(
    ("published", "rival", "expected"),
    [
        (0, 500, (True, None, False)),
        (0, 10, (True, None, False)),  # both explain the draw, but the pixels that separate them all side with one
        (0, 3, (True, None, True)),
        (20, 21, (True, None, True)),  # one pixel either side of the share that explains a draw
        (500, 0, (False, "rival", True)),
        (10, 0, (False, "rival", True)),
        (300, 100, (False, None, False)),  # a rival that explains nothing either is no refutation
    ],
)
def test_only_a_rival_that_explains_the_pixels_is_better(published, rival, expected):
    scores = compare(wrong_on(published), {"rival": wrong_on(rival)})
    assert (scores["fits"], scores["better"], scores["rival"]) == expected


def test_a_few_pixels_decide_nothing():
    scores = compare(np.ones(3, bool), {"rival": np.zeros(3, bool)})
    assert (scores["fits"], scores["better"]) == (False, None)


@pytest.mark.parametrize("length", [0.03, 0.7, 1.6])
def test_an_offset_is_found_between_and_beyond_its_starts(length):
    slopes = np.random.default_rng(0).uniform(-3, 3, (500, 3))

    def predict(offset):
        return 2 ** (slopes * offset.length if offset.unit == "voxels" else -slopes * offset.length)

    starts = [helpers.Offset(start, unit) for unit in ("m", "voxels") for start in (0.25, 0.5, 1)]
    found = helpers.fit_offset(predict, predict(helpers.Offset(length, "voxels")), starts)
    assert (found.length, found.unit) == (pytest.approx(length, abs=0.01), "voxels")


def test_a_table_is_found_among_noise_and_zeros():
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:256, :256]
    table = np.stack([200 * x + y + 1, 90 * y], -1).astype("<u2").tobytes()
    data = rng.bytes(16 * 999) + bytes(2 * SIZE) + table + rng.bytes(SIZE + 5)
    assert hash_at(data, table_like(data)[0]) == hashlib.sha256(table).hexdigest()
    assert len(table_like(rng.bytes(2 * SIZE) + bytes(2 * SIZE))) == len(table_like(b"MZ")) == 0


def test_variants_drop_the_stem_and_the_shape():
    names = ["[Box][DiffSpcPcc]", "[Box][DiffSpc][Lerp]", "[Stencil]", "[Box][Stencil][Diff]"]
    assert variants("GXEnvMapRegion" + pd.Series(names)).tolist() == ["DiffSpcPcc", "DiffSpc Lerp", *["Stencil"] * 2]


def test_the_example_is_the_fullest_frame_unless_one_is_named():
    rows = pd.DataFrame({"frame": ["a", "b", "b"]})
    assert (len(one_frame(rows)), len(one_frame(rows, "a"))) == (2, 1)
    with pytest.raises(MissingInput, match="frame c has nothing for this claim"):
        one_frame(rows, "c")
