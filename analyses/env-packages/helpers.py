"""Inventories, joins and plots for the notebook on environment packages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.joins.region_draws import DRAW, variants
from workbench.joins.regions import FIRST_SLOT, common_candidates, identified_textures
from workbench.plots.style import BLUE, GREY, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frames
    from workbench.game import Game

GROUP = ["map", "state", "tier", "group"]
CANDIDATES = ["maps", "groups", "states"]


def common(values: Iterable[Any]) -> Any:
    """The one value that all share, or else the list of different ones. None if there is none."""
    distinct = sorted(set(values))
    return distinct[0] if len(distinct) == 1 else distinct or None


def inventory(game: Game, *maps: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The volumes and the cubes of some maps, each with its `grid`, such as "60x44x60"."""
    textures = pd.concat(map(game.textures, maps), ignore_index=True)
    width, height, depth = (textures[side].astype(str) for side in ("width", "height", "depth"))
    textures["grid"] = width + "x" + height + "x" + depth
    return textures[textures.kind == "GIIV"], textures[textures.kind == "GILM"]


def members(volumes: pd.DataFrame, cubes: pd.DataFrame) -> pd.DataFrame:
    """For each group of each package, the letters of its `volumes` and its count of `cubes`."""
    letters = volumes.sort_values("coefficient").groupby(GROUP).coefficient.sum()
    groups = pd.DataFrame({"volumes": letters, "cubes": cubes.groupby(GROUP).size()})
    return groups.fillna({"volumes": "", "cubes": 0}).astype({"cubes": int}).reset_index()


def descriptions(volumes: pd.DataFrame, cubes: pd.DataFrame) -> pd.Series:
    """By tier and state, the set of a package's members, without the state in their names."""
    textures = pd.concat([volumes, cubes]).fillna({"coefficient": ""})
    columns = ["kind", "group", "coefficient", "grid", "mips", "faces", "format"]
    textures["member"] = list(textures[columns].itertuples(index=False, name=None))
    return textures.groupby(["tier", "state"]).member.agg(frozenset)


def bound_volumes(frames: Frames, game: Game) -> pd.DataFrame:
    """By draw, the candidates that its first four volumes share, and each volume's `letters`.

    `known` says that there are four, and that the packages hold them all.
    """
    volumes = identified_textures(frames, game).query("kind == 'GIIV'").groupby(DRAW).head(4)
    by_draw = volumes.groupby(DRAW)
    draws = pd.DataFrame({"known": (by_draw.matches.min() > 0) & (by_draw.size() == 4)})
    for name in CANDIDATES:
        shared = common_candidates(volumes, DRAW, name)
        draws[name] = [shared.get(draw, frozenset()) for draw in draws.index]
    return draws.assign(letters=by_draw.coefficients.agg(list))


def could_be(letters: pd.Series, order: str) -> pd.Series:
    """Whether each draw's volumes could be these coefficients, in this order."""
    fits = [all(map(frozenset.__contains__, candidates, order)) for candidates in letters]
    return pd.Series(fits, letters.index, bool)


def bound_cubes(frames: Frames, game: Game) -> pd.DataFrame:
    """One row per draw with a texture at t25: its `kind`, and whether it is `of_the_volumes`.

    `known` says that the packages hold it, and the volumes too if the draw `shows_volumes`.
    """
    textures, volumes = identified_textures(frames, game), bound_volumes(frames, game)
    cubes = textures[textures.slot == FIRST_SLOT]
    rows = []
    for cube in cubes.to_dict("records"):
        draw = cube["frame"], cube["event"]
        own = volumes.loc[draw] if draw in volumes.index else None
        known = cube["matches"] > 0 and (own is None or own.known)
        alike = own is not None and all(cube[name] & own[name] for name in CANDIDATES)
        rows.append([own is not None, known, alike])
    columns = ["shows_volumes", "known", "of_the_volumes"]
    found = pd.DataFrame(rows, cubes.index, columns, bool)
    return cubes[[*DRAW, "kind"]].assign(variant=variants(cubes.program)).join(found)


def plot_grids(volumes: pd.DataFrame) -> Figure:
    """The texels in each group's volumes, by tier."""
    texels = volumes.width * volumes.height * volumes.depth
    largest = texels.groupby([volumes.tier, volumes.group]).max()
    figure, axes = canvas(size=(7, 2.8))
    for tier, colour in {"high": BLUE, "middle": ORANGE, "low": GREY}.items():
        sizes = sorted(largest.get(tier, ()), reverse=True)
        axes.plot(range(1, len(sizes) + 1), sizes, ".-", color=colour, label=tier)
    axes.set(xlabel="groups, largest first", ylabel="texels in a volume", yscale="log")
    figure.legend(title="tier", loc="outside right upper")
    return figure


def plot_key_hours(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """The hours at which two groups of draw parameters have keys."""
    figure, axes = canvas(size=(7, 1.9))
    for row, (values, colour) in enumerate(zip(groups.values(), (GREY, BLUE), strict=True)):
        files = values.groupby(values.time.fillna(0)).file.nunique()
        areas = 20 + 300 * files / max(files.max(), 1)
        axes.scatter(files.index, [row] * len(files), s=areas, color=colour, alpha=0.7)
    axes.set(yticks=[0, 1], yticklabels=list(groups), ylim=(-0.6, 1.6))
    axes.set(xlim=(-1, 25), xticks=range(0, 25, 3), xlabel="hour of a key")
    return figure
