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
from workbench.game.programs import MATERIALS
from workbench.plots.style import canvas
from workbench.programs.bench import PIXELS, Bench, seeded
from workbench.programs.program import Program

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ASSETS = "/asset/aeg/aeg096/aeg096_???.geombnd.dcx"
NORMAL_BIASES = [0.5, 0.50048876]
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


def material_program(game: Game, name: str) -> Program:
    """A program of the materials' main bundle, whose ray-tracing twin may have the same names."""
    return game.program(name, MATERIALS)


def surface_written(program: Program) -> dict[str, Any]:
    """A G-buffer program's colour lanes that are not 0, its normal's bias, and its samples.

    A lane is surely coloured if it is albedo or emission, and no branch chooses its value.
    """
    lanes = [name for name in program.outputs if name.startswith("SV_TARGET") and name[-1] != "w"]
    others = [name for name in lanes if not name.startswith("SV_TARGET0")]
    coloured = [name for name in others if program.output(name).evaluate().any()]
    sure = [name for name in coloured if not program.output(name).leaves().where("phi")]

    unit = seeded("normal", 3, -1, 1)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    varying = [name for name in program.inputs if not name.startswith("SV_") and name[-1] != "w"]
    given = {program.input(name): unit[:, "xyz".index(name[-1])] for name in varying}
    stored = program.output("SV_Target0.rgb").evaluate(given, cases=PIXELS)
    lengths = {bias: np.linalg.norm(2 * (stored - bias), axis=1) for bias in NORMAL_BIASES}
    return {
        "coloured": coloured,
        "surely_coloured": any(name.startswith(("SV_TARGET2", "SV_TARGET4")) for name in sure),
        "bias": next((b for b in lengths if np.allclose(lengths[b], 1, atol=1e-4)), np.nan),
        "samples": len(program.samples),
    }


def projected(program: Program, matrix: np.ndarray, camera: Any, size: float = 1) -> np.ndarray:
    """The SV_Position of seeded vertices, with `matrix` in VC_MatrixViewProj's registers.

    FC_MatrixProj gets the same depth row.
    """
    rows = {f"b8[{24 + n}]": row for n, row in enumerate(matrix)} | {"b8[18]": matrix[2]}
    vertices = {"POSITION": seeded("vertices", 3, -size, size), "SV_InstanceID": 0}
    return Bench(program).run(rows | {"SC_CameraPos": camera}, inputs=vertices)["SV_Position"]


def has_own_depth_constants(program: Program) -> bool:
    """Whether the depth reads a constant that the other lanes do not, besides the depth rows."""
    depth, rest = (program.output(f"SV_Position.{lanes}").sources() for lanes in ("z", "xyw"))
    own = depth - rest - program.constant(*(f"b8[{row}]" for row in DEPTH_ROWS))
    return (
        not own.constant_reads.merge(rest.constant_reads, "left", indicator=True)
        .query("_merge == 'left_only'")
        .empty
    )
