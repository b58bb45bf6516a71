"""Scores a published reading where a mismatch could be the fault of our own assumptions."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def against(published: ArrayLike, *rivals: ArrayLike) -> pd.Series:
    """True where the published reading fits, false where a rival fits in its place, and otherwise missing.

    When nothing fits, the fault may lie in what was assumed, and not in the page.
    """
    fits = pd.Series(np.asarray(published, bool), dtype="boolean")
    return fits.where(fits | np.any(np.asarray(rivals, bool), axis=0))
