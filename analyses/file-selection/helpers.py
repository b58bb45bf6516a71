"""Tables of names and collisions, and pictures of how often a reading names a file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.game import Game
from workbench.joins import file_selection as selection
from workbench.plots.style import BLUE, GREY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def base_game(game: Game, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose `map` is not one of Elden Ring's expansion. Sekiro reuses those numbers."""
    if game.name != "elden-ring":
        return rows
    return rows[~rows["map"].str.startswith(selection.EXPANSION_AREAS)]


def collisions(game: Game) -> pd.DataFrame:
    """The collisions of the base game."""
    return base_game(game, game.collisions())


def holds_unset(game: Game, selectors_at: int, float_at: int) -> pd.Series:
    """Whether some scene block has -1 in the byte and in the float at these offsets."""
    stored = b"".join(base_game(game, game.collision_bytes()).scene)
    blocks = np.frombuffer(stored, np.int8).reshape(-1, 80)
    floats = blocks[:, float_at : float_at + 4].copy().view("<f4")
    first = blocks[:, selectors_at]
    return pd.Series({"first selector": (first == -1).any(), "float": (floats == -1).any()})


def names(stems: Any, slots: Any, sub_ids: Any = 0) -> pd.Series:
    """The file names that stems, slots and sub ids make. At least one must be a column."""
    rows = pd.DataFrame({"stem": stems, "slot": slots, "sub_id": sub_ids})
    made = [selection.file_name(*row) for row in rows.itertuples(index=False)]
    return pd.Series(made, rows.index, str, "file")


def stems_with_files(game: Game) -> set[str]:
    """The stems under which the game has a map's file."""
    return {name[:6] for name in selection.known_names(game, selection.MAP_FILES)}


def in_map_scripts(calls: pd.DataFrame) -> pd.DataFrame:
    """The calls that are written in a map's script, and not in a common one."""
    return calls[calls.script.str.match(r"m\d\d_")]


def id_grid(game: Game, stems: list[str]) -> Figure:
    """One panel for each stem, with a square for each file at its slot and sub id."""
    files = selection.listed_ids(game, selection.MAP_FILES)
    ids_by_stem = {stem: files.id[files.stem == stem] for stem in stems}
    figure, panels = canvas(1, max(len(ids_by_stem), 1), size=(8, 2.8), sharey=True, squeeze=False)
    split = {stem: np.divmod(np.asarray(ids, int), 100) for stem, ids in ids_by_stem.items()}
    sub_ids = sorted({int(sub_id) for _, found in split.values() for sub_id in found})
    for axes, (stem, (slots, found)) in zip(panels[0], split.items(), strict=False):
        axes.scatter(slots, np.searchsorted(sub_ids, found), marker="s", s=70)
        axes.set(title=stem, xlabel="slot", xticks=range(10), xlim=(-0.7, 9.7))
    panels[0, 0].set_yticks(range(len(sub_ids)), [f"{sub_id:02}" for sub_id in sub_ids])
    panels[0, 0].set(ylabel="sub id", ylim=(-0.7, len(sub_ids) - 0.3))
    return figure


def shares(readings: Mapping[str, ArrayLike], cases: str) -> Figure:
    """A bar for each reading, from true or false for each of its cases."""
    hits = [np.asarray(found, bool) for found in readings.values()]
    figure, axes = canvas(size=(7, 0.8 + 0.3 * len(hits)))
    whole = axes.barh(list(readings), 100, color=GREY, alpha=0.2)
    axes.barh(
        list(readings), [100 * found.sum() / max(len(found), 1) for found in hits], color=BLUE
    )
    axes.bar_label(whole, [f"{found.sum():,} of {len(found):,}" for found in hits], padding=4)
    axes.set(xlabel=f"{cases} that name a file (%)", xlim=(0, 100))
    axes.invert_yaxis()
    return figure
