"""What a frame holds of its light sets: the sun program's table, the hour, the camera, and forward draws' sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.base.games import traits
from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.frames import Frame
from workbench.frames.passes import SUN
from workbench.models import light_sets as model

BLOCK = "cbLight"


class Capture(NamedTuple):
    table: np.ndarray  # by set, row and lane
    hour: float


@remembered
def captured_table(frame: Frame) -> np.ndarray:
    """The sets bound to a frame's sun program. A root view has no size, so bytes past the table are dropped."""
    table = model.unpack(frame.buffer(frame.first(SUN), BLOCK), frame.game)[: model.TABLE_SETS]
    if not len(table):
        raise MissingInput(f"frame {frame.name} holds less than one light set: use `export-frame`", "frames")
    return table


@remembered
def capture(frame: Frame) -> Capture:
    """The table with the game's clock: Elden Ring's own constant, or the hour noted for a frame of Sekiro."""
    table = captured_table(frame)
    if clock := traits(frame.game).clock_constant:
        return Capture(table, float(np.median(frame.constant(clock).values)))
    if frame.manifest.hour is None:
        raise MissingInput(f"frame {frame.name} has no hour: note it with `export-frame --hour`", "frames")
    return Capture(table, frame.manifest.hour)


def camera_axes(frame: Frame) -> np.ndarray:
    """The camera's right, up and forward axes in the world, as rows, from the sun draw's inverse view matrix."""
    event = frame.first(SUN)
    try:
        matrix = frame.value(event, "FC_MatrixInvView")
    except MissingInput:
        matrix = frame.value(event, "g_CameraMatrix")
    # The pages do not say on which side vectors multiply. The camera's position is in the last row or the last column.
    in_row, in_column = bool(matrix[3:, :3].any()), bool(matrix[:3, 3:].any())
    if in_row == in_column:
        raise MissingInput(f"frame {frame.name} has its camera at the origin: capture another place", "frames")
    return np.asarray(matrix[:3, :3] if in_row else matrix[:3, :3].T, np.float64)


def bearings(vectors: np.ndarray, axes: np.ndarray) -> pd.DataFrame:
    """Directions in degrees: in the world, turned back by the camera's yaw, and as the camera sees them."""
    seen = vectors[:, :3] @ axes.T
    return pd.DataFrame(
        {
            "elevation": model.elevation(vectors),
            "azimuth": model.azimuth(vectors),
            "azimuth less camera yaw": model.signed_degrees(model.azimuth(vectors) - model.azimuth(axes[2])),
            "elevation in view": model.elevation(seen),
            "azimuth in view": model.azimuth(seen),
        }
    )


def forward_sets(frame: Frame) -> np.ndarray:
    """The set of each draw whose pixel program declares exactly one at b5, by draw, row and lane."""
    blocks, size = frame.layout(block=BLOCK), traits(frame.game).light_set_bytes
    single = blocks[(blocks.stage == "ps") & (blocks.slot == 5) & (blocks.block_size == size)]
    draws = [event for program in single.program.unique() for event in frame.ids(program)]
    # Programs that share a name need not share their constants.
    draws = [event for event in draws if _declares_one_set(frame, event)]
    if not draws:
        raise MissingInput(f"frame {frame.name} has no forward draw that reads one light set", "frames")
    return model.unpack(b"".join(frame.buffer(event, "b5", stage="ps")[:size] for event in draws), frame.game)


def _declares_one_set(frame: Frame, event: int) -> bool:
    try:
        return frame.value(event, "Vec_0", stage="ps").size == 4
    except MissingInput:
        return False
