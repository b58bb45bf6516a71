import hashlib

import numpy as np
import pandas as pd
import pytest
from in_process import helpers_of

from workbench.errors import MissingInput
from workbench.joins.region_draws import one_frame, variants

helpers = helpers_of("region-shading")
SIZE, contest, hash_at, table_like = helpers.SIZE, helpers.contest, helpers.hash_at, helpers.table_like


def wrong_on(count):
    return np.arange(1000) >= count


@pytest.mark.parametrize(
    ("published", "rival", "expected"),
    [
        (0, 500, (True, False)),
        (0, 10, (True, False)),  # both explain the draw, but the pixels that separate them all side with one
        (0, 3, (True, True)),
        (20, 21, (True, True)),  # one pixel either side of the share that explains a draw
        (500, 0, (False, True)),
        (10, 0, (False, True)),
        (300, 100, (None, False)),  # a better rival that explains nothing either is no refutation
    ],
)
def test_only_a_rival_that_explains_the_pixels_refutes(published, rival, expected):
    scores = contest(wrong_on(published), {"rival": wrong_on(rival)})
    assert (scores["published"], scores["rival"]) == expected


def test_a_few_pixels_decide_nothing():
    assert contest(np.ones(3, bool), {})["published"] is None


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
