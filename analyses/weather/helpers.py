"""The weather params as tidy tables, and pictures of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.errors import MissingInput
from workbench.game import Game
from workbench.joins.file_selection import map_name
from workbench.models.weather import in_hours
from workbench.plots.style import BLUE, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def model_name(number: int) -> str:
    """The asset that a param's number stands for: 96010 is AEG096_010."""
    return f"AEG{number // 1000:03}_{number % 1000:03}"


def words(game: Game, param: str) -> pd.DataFrame:
    """A param as signed 32-bit words, with a row for each id and a column for each offset."""
    stored = game.param_rows(param)
    whole = np.ascontiguousarray(stored.rows[:, : stored.rows.shape[1] // 4 * 4]).view("<i4")
    return pd.DataFrame(whole, pd.Index(stored.ids, name="id"), 4 * np.arange(whole.shape[1]))


def columns_of_ids(game: Game, ids: pd.Series, at_least: int = 3) -> pd.DataFrame:
    """The words of any param whose positive values are all among `ids`, with several distinct."""
    found = []
    for param in game.param_names():
        table = words(game, param)
        for offset in table.columns[np.isin(table.to_numpy().max(axis=0, initial=0), ids)]:
            values = table[offset][table[offset] > 0].unique()
            if len(values) >= at_least and np.isin(values, ids).all():
                found.append((param, offset, len(values)))
    return pd.DataFrame(found, columns=["param", "offset", "distinct ids"])


def create_layout(game: Game, padding: list[int]) -> pd.DataFrame:
    """A row's fields and padding. The check tests AssetId and the padding; SlotNo is unknown."""
    fields = game.param_fields("WeatherAssetCreateParam").query("offset not in @padding")
    fields = fields.assign(size=fields.type.str[1:].astype(int) // 8 * fields.length)
    runs = np.split(padding, np.flatnonzero(np.diff(padding) > 1) + 1)
    blanks = pd.DataFrame(
        {"offset": run[0], "size": len(run), "type": f"u8[{len(run)}]", "name": "padding"}
        for run in runs
    )
    layout = pd.concat([fields[blanks.columns], blanks]).sort_values("offset", ignore_index=True)
    known = {"AssetId": "checked", "padding": "checked", "SlotNo": "none"}
    return layout.assign(
        offset=layout.offset.map("0x{:X}".format),
        evidence=layout.name.map(known).fillna("definition"),
    )


def supplied_fields(game: Game, param: str) -> pd.DataFrame | None:
    """A param's fields by name, as the user's Paramdex folder defines them. None without one."""
    game.param_rows(param)  # a missing regulation is not a missing definition
    try:
        return game.param_fields(param, supplied=True).set_index("name")
    except MissingInput:
        return None


def lot_entries(game: Game) -> pd.DataFrame:
    """Sixteen rows for each lot, with its `weather` and `weight`."""
    lots = game.param("WeatherLotParam")
    entries = {
        "lot": lots.id.to_numpy().repeat(16),
        "weather": lots.filter(like="weatherType").to_numpy().ravel(),
        "weight": lots.filter(like="lotteryWeight").to_numpy().ravel(),
    }
    return pd.DataFrame(entries)


def replace_rows(game: Game) -> pd.DataFrame:
    """WeatherAssetReplaceParam, with each row's `map` by name and its `weather`."""
    rows = game.param("WeatherAssetReplaceParam")
    return rows.assign(map=rows.mapId.map(map_name), weather=rows.TransitionSrcWeather)


def listed_assets(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each asset that a row of `replace_rows` lists."""
    columns = list(rows.filter(regex="^AssetId"))
    assets = rows.melt(["id", "map", "weather"], columns, value_name="model")
    assets = assets[assets.model >= 0].drop(columns="variable")
    return assets.assign(model=assets.model.map(model_name).astype(str))


def parts_of(game: Game, maps: str) -> pd.DataFrame:
    """The parts of some maps, with their models spelt as `model_name` spells them."""
    parts = game.parts(maps)
    return parts.assign(model=parts.model.str.replace("aeg", "AEG"))


def map_limits(game: Game) -> pd.Series:
    """Each map's WeatherCreateAssetLimitId, by the map's name."""
    maps = game.param("MapDefaultInfoParam")
    return maps.WeatherCreateAssetLimitId.set_axis(maps.id.map(map_name).rename("map"))


def create_rows(game: Game) -> pd.DataFrame:
    """WeatherAssetCreateParam, with each row's `asset` by name."""
    rows = game.param("WeatherAssetCreateParam")
    return rows.assign(asset=rows.AssetId.map(model_name))


def by_asset(rows: pd.DataFrame, columns: str | list[str]) -> dict[str, np.ndarray]:
    """The distinct values that each asset of `create_rows` has in some columns."""
    return {str(asset): np.unique(own[columns], axis=0) for asset, own in rows.groupby("asset")}


def plot_lots(entries: pd.DataFrame) -> Figure:
    """How many lots can draw each weather."""
    lots = entries[entries.weight > 0].groupby("weather").lot.nunique()
    figure, axes = canvas(size=(7, 2.6))
    axes.bar_label(axes.bar(lots.index.astype(str), lots))
    axes.set(xlabel="weather", ylabel="lots that can draw it", yticks=[])
    return figure


def plot_lists(assets: pd.DataFrame) -> Figure:
    """A square for each asset that each weather lists."""
    grid = pd.crosstab(assets.weather, assets.model) > 0
    figure, axes = canvas(size=(8, 1.8 + 0.17 * len(grid)))
    axes.scatter(*np.nonzero(grid.to_numpy())[::-1], marker="s", s=40)
    axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=90, fontsize=7)
    axes.set_yticks(range(len(grid)), grid.index)
    axes.set(ylabel="weather", ylim=(len(grid) - 0.3, -0.7), xlim=(-0.7, grid.shape[1] - 0.3))
    return figure


def plot_regions(limits: pd.Series) -> Figure:
    """A map of the open world's tiles, coloured by the limit that each holds."""
    x, z = (limits.index.str[start : start + 2].astype(int) for start in (4, 7))
    figure, axes = canvas(size=(5.5, 5))
    for number, limit in enumerate(sorted(set(limits))):
        chosen, marker = (limits == limit).to_numpy(), "s" if number < 5 else "o"
        axes.scatter(x[chosen], z[chosen], s=42, marker=marker, color=f"C{number % 5}", label=limit)
    axes.set(xlabel="tile x", ylabel="tile z", aspect="equal")
    axes.locator_params(integer=True, min_n_ticks=1)
    figure.legend(title="limit", loc="outside right upper")
    return figure


def plot_windows(rows: pd.DataFrame) -> Figure:
    """The hours in which each row of `create_rows` may spawn its asset."""
    hours = np.arange(0, 24, 0.05)
    figure, axes = canvas(size=(7, 0.8 + 0.27 * len(rows)))
    windows = zip(rows.EnableCreateTimeMin, rows.EnableCreateTimeMax, strict=True)
    for line, (first, last) in enumerate(windows):
        inside, colour = in_hours(hours, first, last), ORANGE if first == -1 else BLUE
        axes.fill_between(hours, line - 0.35, line + 0.35, where=inside, color=colour)
    axes.set_yticks(range(len(rows)), rows.id.astype(str) + ": " + rows.asset)
    axes.set(xlabel="hour", xticks=range(0, 25, 3), xlim=(0, 24), ylim=(len(rows) - 0.4, -0.6))
    return figure
