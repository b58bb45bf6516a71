"""Ready height fields: NumPy `.npz` files that stand in for a far tile's collision. Nothing in one is unpickled.

========== ======= ==================================================================================================
x, z       [n]     the cells' centres in metres from the far tile's centre, rising evenly, two or more of each
height     [z, x]  the highest surface in metres, NaN where there is none
surfaces   [z, x]  optional: how many surfaces lie over each other
complete   []      optional: False if some of the tile's collision was missing when the field was made
========== ======= ==================================================================================================
"""

import io
import math
import tokenize
import zipfile
import zlib

import numpy as np

from workbench.errors import FormatError, naming
from workbench.formats import binary

MAX_CELLS = 4096 * 4096
REQUIRED, OPTIONAL = ("x", "z", "height"), ("surfaces", "complete")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError)
_HEADER_ERRORS = (ValueError, TypeError, SyntaxError, tokenize.TokenError)


def read_heights(data: bytes) -> dict[str, np.ndarray]:
    binary.expect_magic(data, b"PK\3\4", "a NumPy .npz file")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            stored = set(archive.namelist())
            arrays = {name: _array(archive, name) for name in REQUIRED + OPTIONAL if f"{name}.npy" in stored}
    except FormatError:
        raise
    except _ZIP_ERRORS + _HEADER_ERRORS as error:
        raise FormatError(f"expected a NumPy .npz file, but it is damaged: {error}") from None
    check_heights(arrays)
    return arrays


def check_heights(arrays: dict[str, np.ndarray]) -> None:
    if absent := [name for name in REQUIRED if name not in arrays]:
        raise FormatError(f"expected the arrays x, z and height, but there is no {' or '.join(absent)}")
    for name in ("x", "z"):
        if not _rises_evenly(arrays[name].astype(float)):
            raise FormatError(f"expected {name} to be two or more coordinates that rise evenly")
    grid = len(arrays["z"]), len(arrays["x"])
    for name, shape in {"height": grid, "surfaces": grid, "complete": ()}.items():
        if name in arrays and arrays[name].shape != shape:
            raise FormatError(f"expected {name} of shape {shape}, found {arrays[name].shape}")
    if np.isinf(arrays["height"]).any():
        raise FormatError("expected heights that are finite or NaN, found an infinity")


def _rises_evenly(centres: np.ndarray) -> bool:
    if centres.ndim != 1 or len(centres) < 2 or not np.isfinite(centres).all():
        return False
    steps = np.diff(centres)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0))


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Not `np.load`, which allocates whatever a header asks for."""
    method = archive.getinfo(f"{name}.npy").compress_type
    if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(f"expected {name} to be stored or deflated, found method {method}")
    with archive.open(f"{name}.npy") as member, naming(name):
        np.lib.format.read_magic(member)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
        count = math.prod(shape)
        if dtype.kind not in "biuf" or not 0 <= count <= MAX_CELLS:
            raise FormatError(f"expected at most {MAX_CELLS} plain numbers, found {shape} of {dtype}")
        values = binary.array(dtype, member.read(count * dtype.itemsize), 0, count, "its values")
        return values.reshape(shape, order="F" if by_columns else "C")
