"""Compares the same table of two builds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.errors import UsageError

# The columns that identify a row in the games' tables. Where there are several, the first names the file.
_KEYS = (["file", "group", "field", "value_id", "time"], ["map", "name"], ["id"])
_DERIVED = {"value": ["x", "y", "z", "w", "field_index"]}  # draw parameters show each value twice


def compare_tables(old: pd.DataFrame, new: pd.DataFrame, key: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Every cell and row that differs, however little. `workbench.compare` describes the result."""
    old, new, key = _flat(old), _flat(new), [key] if isinstance(key, str) else key
    shared = [column for column in old.columns if column in new.columns]
    key = list(key or next((known for known in _KEYS if set(known) <= set(shared)), ()))
    if not key or not set(key) <= set(shared):
        raise UsageError("cannot tell which columns identify a row of both tables: name them with key=[...]")
    derived = [column for source, columns in _DERIVED.items() if source in shared for column in columns]
    columns = [column for column in shared if column not in key and column not in derived]

    found, sides = [], (("old", old, new), ("new", new, old))
    for side, table, other in sides:
        if len(alone := table.columns.difference(other.columns)):
            found.append(pd.DataFrame({"column": alone, "change": f"only in {side}"}))
    if len(key) > 1:
        files = key[0]
        for side, table, other in sides:
            lone_files = table.loc[~table[files].isin(other[files]), [files]].drop_duplicates()
            found.append(lone_files.assign(change=f"only in {side}"))
        old, new = old[old[files].isin(new[files])], new[new[files].isin(old[files])]
    pairs = _numbered(old, key, "old").merge(_numbered(new, key, "new"), how="outer", on=[*key, "_repeat"])
    for change, absent in (("added", "_old"), ("removed", "_new")):
        found.append(pairs.loc[pairs[absent].isna(), key].assign(change=change))
    both = pairs.dropna(subset=["_old", "_new"])
    before, after = (
        table[columns].take(both[place].astype(int)).reset_index(drop=True)
        for table, place in ((old, "_old"), (new, "_new"))
    )
    for (column, was), (_, now) in zip(before.items(), after.items(), strict=True):
        if not was.equals(now):
            moved = ~((was == now).fillna(False) | (was.isna() & now.isna())).to_numpy(bool)
            cells = {"old": was[moved].to_numpy(object), "new": now[moved].to_numpy(object)}
            found.append(both.loc[moved, key].assign(change="changed", column=column, **cells))
    order = [*key, "change", "column", "old", "new"]
    rows = [table.astype(object) for table in found if len(table)]
    if not rows:
        return pd.DataFrame(columns=order)
    return pd.concat(rows).reindex(columns=order).sort_values(key[0], kind="stable", ignore_index=True)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as columns, and without categories, which compare only if both sides have the same."""
    table = table.reset_index(drop=not all(table.index.names) or bool(set(table.index.names) & set(table.columns)))
    plain = {name: kind.categories.dtype for name, kind in table.dtypes.items() if kind.name == "category"}
    return table.astype(plain) if plain else table


def _numbered(table: pd.DataFrame, key: list[str], side: str) -> pd.DataFrame:
    """Each row's key and position. Rows that share a key are paired in their order."""
    repeat = table.groupby(key, dropna=False, sort=False).cumcount().to_numpy()
    return table[key].assign(**{"_repeat": repeat, f"_{side}": np.arange(len(table))})
