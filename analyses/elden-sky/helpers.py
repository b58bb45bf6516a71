"""The sky's assets and materials, and the constants, meshes and pixels of its draws."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.errors import MissingInput
from workbench.frames import Frame
from workbench.frames import sky_draws as drawn
from workbench.game import Game
from workbench.plots.style import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ASSETS = "/asset/aeg/aeg096/aeg096_???.geombnd.dcx"
SCENE, SCENE_BYTES, DEPTH_ROWS = "cbSceneParam", 2016, [18, 26]


def asset_meshes(game: Game, pattern: str = ASSETS) -> pd.DataFrame:
    """`Game.meshes` of some assets, with the `model` as layouts name it."""
    meshes = game.meshes(pattern)
    return meshes.assign(model=meshes.path.str.extract(r"(aeg\d+_\d+)")[0].str.upper())


def stored_states(game: Game, pattern: str) -> pd.DataFrame:
    """Each material's `shader`, its blend `mode` and its flag `no_depth_write`, by its name."""
    names = {"g_BlendMode": "mode", "g_GX_bDisableDepthWrite": "no_depth_write"}
    rows = game.materials(pattern)
    rows = rows[rows.parameter.isin(list(names))]
    rows = rows.assign(shader=rows.shader.str.extract(r"([^\\/]*)\.spx$")[0])
    key = ["path", "id", "material", "shader"]
    table = rows.pivot(index=key, columns="parameter", values="value").reindex(columns=list(names))
    table = table.rename(columns=names).rename_axis(columns=None)
    return table.droplevel(["path", "id"]).reset_index("shader")


def ordinary_registers(frame: Frame, event: int) -> np.ndarray:
    """The scene constants of the next draw that has others than this one."""
    own = scene_registers(frame, event).tobytes()
    for later in scene_draws(frame):
        if later > event and (registers := scene_registers(frame, later)).tobytes() != own:
            return registers
    reason = f"frame {frame.name} has no draw after the shell: export it without filters"
    raise MissingInput(reason, "frames")


def scene_registers(frame: Frame, event: int) -> np.ndarray:
    """The vertex stage's scene constants, as registers of four floats."""
    data = frame.buffer(event, SCENE, stage="vs")[:SCENE_BYTES]
    if len(data) < 16 * 28:
        reason = f"frame {frame.name} has too little of {SCENE} at event {event}: export it again"
        raise MissingInput(reason, "frames")
    return np.frombuffer(data, "<f4", len(data) // 16 * 4).reshape(-1, 4)


def has_zero_depth(frame: Frame, event: int) -> bool:
    """Whether both depth rows of a draw's scene constants are 0."""
    return not scene_registers(frame, event)[DEPTH_ROWS].any()


def scene_draws(frame: Frame) -> list[int]:
    """The recorded draws whose vertex program has the scene constants."""
    return frame.constant("SC_CameraPos", stage="vs").events.tolist()


def drawn_vertices(frame: Frame, draw: pd.Series) -> np.ndarray:
    """The positions that a row of `frame.events` uses, read as each vertex's first three floats."""
    event, bound = int(draw["event"]), frame.bound(int(draw["event"]), "vertex").query("slot == 0")
    width = frame.bound(event, "index")["stride"].fillna(2).max()
    data, stride = frame.buffer(event, "vb0"), int(bound["stride"].fillna(0).max())
    first, base = (
        0 if pd.isna(draw[name]) else int(draw[name]) for name in ("first", "base_vertex")
    )
    indices = frame.buffer(event, "ib", "<u4" if width == 4 else "<u2")[
        first : first + draw["count"]
    ]
    used = np.unique(indices).astype(np.int64) + base
    if (
        stride < 12
        or len(indices) < draw["count"]
        or not len(used)
        or not 0 <= used[0] <= used[-1] < len(data) // stride
    ):
        raise MissingInput(
            f"frame {frame.name} did not record all of the mesh at event {event}", "frames"
        )
    return np.ndarray((len(data) // stride, 3), "<f4", data, 0, (stride, 4))[used]


def sky_pixels(frame: Frame, event: int) -> np.ndarray:
    """Where the depth is still 0 before a draw."""
    return depth_words(frame, event, "before") == 0


def depth_words(frame: Frame, event: int, when: Any) -> np.ndarray:
    """The stored depths, without the stencil, "before" or "after" a draw."""
    return np.atleast_3d(frame.words(event, "depth", when))[..., 0]


def changed_pixels(frame: Frame, event: int) -> np.ndarray:
    """Where a draw changed any bit of its first target."""
    moved = np.atleast_3d(frame.words(event, "o0", "before") != frame.words(event, "o0", "after"))
    return np.asarray(moved.any(axis=-1))


def later_writers(frame: Frame, event: int, *programs: str) -> pd.DataFrame:
    """The colour draws of these programs that follow a draw and have the same first target."""

    def target(event: int) -> list[str]:
        return frame.bound(event, "target").query("slot == 0")["resource"].tolist()

    draws, own = drawn.colour_draws(frame, *programs), target(event)
    return draws.loc[[later > event and target(later) == own for later in draws["event"]]]


def placement_plot(counts: pd.Series) -> Figure:
    """How many sky assets each map places, with the sky maps first."""
    counts = counts.sort_values(ascending=False, kind="stable")
    is_sky_map = counts.index.str.endswith("_99")
    figure, axes = canvas(size=(7, 3))
    for label, own in {"sky maps": counts[is_sky_map], "other maps": counts[~is_sky_map]}.items():
        if len(own):
            axes.bar(own.index.astype(str), own, label=label)
    axes.tick_params("x", rotation=90, labelsize=7)
    axes.set(ylabel="AEG096 assets placed")
    axes.legend()
    return figure


def masks(named: Mapping[str, np.ndarray]) -> Figure:
    """Sets of pixels side by side, each with its count."""
    figure, panels = canvas(1, len(named), size=(7, 2.4), squeeze=False)
    for axes, (name, mask) in zip(panels[0], named.items(), strict=True):
        axes.imshow(mask, cmap="Blues", vmin=-0.1, vmax=1.3, interpolation="nearest")
        axes.set_title(f"{name}: {mask.sum():,}")
        axes.set_axis_off()
    return figure
