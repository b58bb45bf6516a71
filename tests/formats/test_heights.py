import io

import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.errors import FormatError
from workbench.formats import heights
from workbench.formats.heights import read_heights

SOUND = {"x": np.arange(3.0), "z": np.array([-4, 4]), "height": np.array([[1, 2, 3], [4, np.nan, 6]], order="F")}


def npz(save=np.savez, **changes):
    file = io.BytesIO()
    save(file, **{name: values for name, values in (SOUND | changes).items() if values is not None})
    return file.getvalue()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpy_files_are_read_and_damage_is_refused(save):
    np.testing.assert_equal(read_heights(npz(save)), SOUND)
    assert_survives_damage(read_heights, npz(save), 900)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"z": None}, "there is no z"),
        ({"x": [0, 1, 3]}, "expected x to be two or more coordinates that rise evenly"),
        ({"z": [4, -4]}, "expected z to be"),
        ({"height": np.zeros((3, 2))}, r"expected height of shape \(2, 3\), found \(3, 2\)"),
        ({"height": np.full((2, 3), np.inf)}, "found an infinity"),
        (
            {"height": np.full((2, 3), None)},
            r"height: expected at most 16777216 plain numbers, found \(2, 3\) of object",
        ),
    ],
)
def test_wrong_arrays_are_refused(changes, message):
    with pytest.raises(FormatError, match=message):
        read_heights(npz(**changes))


def test_size_is_limited(monkeypatch):
    monkeypatch.setattr(heights, "MAX_CELLS", 5)
    with pytest.raises(FormatError, match="at most 5 plain numbers"):
        read_heights(npz())
