"""The sky's draws in a frame of either game: their states, matrices and buffers.

This code was tested on synthetic frames only.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import MissingInput
from workbench.frames import Frame, Frames
from workbench.models import sky

LAG = 1.0  # metres: more than a camera moves from one frame to the next
# A material has a program for each pass of the renderer, named by a suffix. See the wiki's page on shader bundles.
OTHER_PASSES = "(?i)_(?:Gbuf|Dpt|Depth|Velo|FwdDpt|FwdSsr|WatDpt|Pnt|Rsm|Aof|Voxelization)"
BLEND = ["blend_source", "blend_destination", "alpha_source", "alpha_destination"]


def colour_draws(frame: Frame, *programs: str) -> pd.DataFrame:
    """The rows of `frame.events` that draw colour with any of these materials: no G-buffer, depth or motion pass."""
    ran = [program for program in programs if frame.known(program)]  # a recorded draw stands, whatever else is not
    if not ran:
        raise frame.absent("|".join(programs), "capture a view of the sky")
    draws = pd.concat(map(frame.find, ran)).drop_duplicates("event").sort_index()
    coloured = (draws["targets"].map(len, "ignore") != 0) & (draws["write_mask"].fillna(15) != 0)
    draws = draws[coloured & ~draws["program"].str.contains(OTHER_PASSES)]
    if draws.empty:
        reason = f"frame {frame.name} draws no colour with {' or '.join(ran)}: capture a view of the sky"
        raise MissingInput(reason, "frames")
    return draws


def each_draw(
    frames: Frames, draws: Callable[[Frame], pd.DataFrame], measure: Callable[[Frame, int], Any]
) -> pd.DataFrame:
    """One row per frame and chosen draw: frame, event, program, and the dict that `measure` gives."""

    def rows(frame: Frame) -> pd.DataFrame:
        chosen = draws(frame)["program"].items()
        return pd.DataFrame([{"event": event, "program": name} | measure(frame, event) for event, name in chosen])

    return frames.table(rows)


def render_states(frame: Frame, *programs: str) -> pd.DataFrame:
    """Each colour draw's blend factors for `colour` and `alpha`, its depth `test`, whether it `writes`, and `cull`."""
    draws = colour_draws(frame, *programs)
    return draws[["event", "program", "count"]].join(
        pd.DataFrame([_state(frame, draw) for _, draw in draws.iterrows()], draws.index)
    )


def _state(frame: Frame, draw: pd.Series) -> dict[str, Any]:
    if draw[["blend", "depth_test", "depth_write", "depth_func", "cull"]].isna().any():
        raise MissingInput(f"frame {frame.name} did not record its draws' states: export it again", "frames")
    colour, alpha = (", ".join(map(str, draw[names])) if draw["blend"] else "off" for names in (BLEND[:2], BLEND[2:]))
    test = draw["depth_func"] if draw["depth_test"] else "off"
    return {"colour": colour, "alpha": alpha, "test": test, "writes": bool(draw["depth_write"]), "cull": draw["cull"]}


def object_matrix(frame: Frame, event: int, index: int = 0, block: str = "cbObjMatrix") -> np.ndarray:
    """One of the 3 by 4 matrices that a block starts with, each stored as three registers."""
    rows = frame.buffer(event, block, "<f4", stage="vs")[12 * index : 12 * index + 12]
    if len(rows) < 12:
        raise MissingInput(f"frame {frame.name} has no matrix {index} in {block} at event {event}", "frames")
    return rows.reshape(3, 4)


def camera(frame: Frame, event: int) -> np.ndarray:
    """The camera's position in a draw's scene constants."""
    return frame.value(event, "SC_CameraPos", stage="vs")[:3]


def placement(frame: Frame, event: int) -> dict[str, Any]:
    """Where a draw's first object matrix puts it, beside the camera.

    `rigid` says that it reads as a rotation. `lags` says that it is near the camera's x and z but not at them, as it
    would be if it were placed a frame before a moving camera.
    """
    matrix, eye = object_matrix(frame, event), camera(frame, event)
    axes = sky.unit(matrix[:, :3], axis=0)
    places = dict(zip(["x", "y", "z", "camera_x", "camera_y", "camera_z"], [*matrix[:, 3], *eye], strict=True))
    off_camera = float(np.abs(matrix[:, 3] - sky.sky_origin(eye))[[0, 2]].max())
    return places | {
        "rigid": np.allclose(axes.T @ axes, np.eye(3), atol=1e-3) and bool(matrix[:, 3].any() or not eye.any()),
        "unturned": np.allclose(matrix[:, :3], np.eye(3), rtol=0, atol=1e-6),
        "off_camera": off_camera,
        "lags": 0 < off_camera < LAG,
    }


def matching_meshes(frame: Frame, event: int, meshes: pd.DataFrame) -> pd.DataFrame:
    """For rows of `Game.meshes`, whether a draw has the same `indices`, `vertices` and whole data `block`.

    A bound range may run on past a mesh's bytes, so where its contents were recorded, their start is compared.
    """
    same = {}
    for name, binding, stem in (("block", "ib", "block"), ("indices", "ib", "index"), ("vertices", "vb0", "vertex")):
        same[name] = meshes[f"{stem}_sha256"] == frame.fingerprint(event, binding)
        if name == "indices":
            same[name] |= same["block"]
        try:
            data = frame.buffer(event, binding)
        except MissingInput:
            if name != "block" and not same[name].any():
                raise  # the range may only be longer than the mesh
        else:
            starts = {size: hashlib.sha256(data[:size]).hexdigest() for size in set(meshes[f"{stem}_bytes"])}
            same[name] |= meshes[f"{stem}_sha256"] == meshes[f"{stem}_bytes"].map(starts)
    return pd.DataFrame(same)
