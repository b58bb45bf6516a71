"""Tables of the draw-parameter files' headers and names, and a picture of their time axes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from workbench.game import Game
from workbench.joins.file_selection import FILES
from workbench.plots.style import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def headers(game: Game) -> pd.DataFrame:
    """Every file's header, by the file's name."""
    return game.gparam_files().set_index("file")


def room(game: Game, rows: pd.DataFrame, start: str, next_table: str) -> pd.Series:
    """The bytes from each row's offset `start` to the next row's, or to the table after its own."""
    last = rows.file.drop_duplicates(keep="last")
    ends = rows[start].shift(-1)
    ends[last.index] = last.map(headers(game)[next_table])
    return (ends - rows[start]).astype(int)


def listed_names(game: Game) -> pd.DataFrame:
    """The `stem` and `layer` of each listed name. Both are missing for a name such as "default"."""
    paths = pd.Series(game.listed(FILES), dtype=str)
    parts = paths.str.extract(r"/(?P<stem>[ms]\d\d_\d\d)_\d{4}_?(?P<layer>.*)\.gparam")
    return parts.replace("", "plain")


def axis_words(game: Game) -> pd.Series:
    """How many files of version 5 have each combination of the flag and the two floats."""
    files = game.gparam_files().query("version == 5")
    return files.value_counts(["axis_flag", "float_40", "float_50"]).sort_index().rename("files")


def plot_axis_words(census: pd.Series) -> Figure:
    """A bar for each combination of `axis_words`."""
    figure, axes = canvas(size=(7, 0.8 + 0.35 * len(census)))
    labels = ["flag {}, 0x40 = {:g}, 0x50 = {:g}".format(*words) for words in census.index]
    axes.bar_label(axes.barh(labels, census), padding=3)
    axes.set(xlabel="files")
    return figure
