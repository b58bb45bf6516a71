"""The table of light sets that a frame binds to its sun program."""

import numpy as np

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.frames import Frame
from workbench.frames.roles import SUN
from workbench.models import light_sets as model

BLOCK = "cbLight"


@remembered
def captured_table(frame: Frame) -> np.ndarray:
    """The sets bound to a frame's sun program. A root view has no size, so bytes past the table are dropped."""
    table = model.unpack(frame.buffer(frame.first(SUN), BLOCK), frame.game)[: model.TABLE_SETS]
    if not len(table):
        raise MissingInput(f"frame {frame.name} holds less than one light set: use `export-frame`", "frames")
    return table
