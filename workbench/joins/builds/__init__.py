"""What changed between two builds of a game, or between a game and a mod of it."""

from collections.abc import Sequence

import pandas as pd

from workbench.errors import UsageError
from workbench.game import Game
from workbench.joins.builds.installs import compare_games
from workbench.joins.builds.rows import compare_tables


def compare(old: Game | pd.DataFrame, new: Game | pd.DataFrame, key: str | Sequence[str] | None = None) -> pd.DataFrame:
    """What differs between two games, or between the same table of each.

    Parameters
    ----------
    old, new
        Two opened games, or two tables such as `gparams()`, `env_boxes()`, `collisions()`, `parts()` or `param(name)`.
    key
        For any other table, the columns that identify a row.

    Returns
    -------
    For games, one row per changed value, the largest edit first. Float noise and recompression give no row.

    ================== ================================================================================================
    kind               "draw parameter", "box", "collision", "point", "part", "param", "script" or "file"
    map, file          the map or stem that the file is named after, if any, and the file's name
    group, name        a draw parameter's group and common name; a param and its row; a box's name; an event
    field, value_id
    hour               the clock hour of a key; NaN for a value that is the same all day
    change, old, new   "changed", "added" or "removed". A file can also be "unreadable", or "only in old" or "only in
                       new" where the other folder may just lack it
    size               of the whole edit, from 0 to 1: the change as a share of the value; 1 for an ID or a switch
    shows              whether a draw parameter's edit is seen: "yes", "partly", "no" or "unknown"
    weathers           the rows of WeatherParam in which it shows
    hidden_by          each file that hides it, with the weathers in which it does; none means wherever it is used
    assumed            what those three take for granted, or why the edit is not seen
    ================== ================================================================================================

    For tables, the key's columns, then `change`, `column`, `old` and `new`, with no allowance for noise. `change` is
    "changed" for one cell, "added" or "removed" for a row, and "only in old" or "only in new" for a column, file or
    map that is on one side only.

    Examples
    --------
    >>> compare(pd.DataFrame({"id": [1, 2], "n": [5, 6]}), pd.DataFrame({"id": [1, 2], "n": [5, 7]})).values.tolist()
    [[2, 'changed', 'n', 6, 7]]
    """
    if isinstance(old, pd.DataFrame) and isinstance(new, pd.DataFrame):
        return compare_tables(old, new, key)
    if not (isinstance(old, Game) and isinstance(new, Game)):
        raise UsageError(
            f"expected two games or two tables, found {type(old).__name__} and {type(new).__name__}; "
            "a study's games are its `elden_ring` and `sekiro`"
        )
    if key is not None:
        raise UsageError("`key` is for tables: leave it out for games")
    return compare_games(old, new).table()
