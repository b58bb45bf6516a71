"""Sweeps, intervals, controls and plots for the far tiles. The rules are in the notebook."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.game.packages import TIERS
from workbench.joins.far_tiles import (
    FAR_MAPS,
    SIZE,
    SKY_MAP,
    STANDING,
    FarTiles,
    on_tile,
    stored_boxes,
    stored_placements,
    stored_points,
)
from workbench.models import placement as model
from workbench.models import sampling
from workbench.models.irradiance import with_border
from workbench.models.placement import Margin, Placement, Sites, Trial
from workbench.models.tiles import FAR_TILE_METRES, Tile
from workbench.plots.far_tiles import draw_slice
from workbench.plots.style import BLUE, GREEN, GREY, ORANGE, RED, SKY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frames
    from workbench.game import Game
    from workbench.study.claim import Claim

NEAR, PAGE, PAGE_IN_METRES = "near the ground", "whole columns", "whole columns, fixed margin"
PUBLISHED = Placement(bottom=-105, height=1113)
ROWS = 84  # of the high tier: a height is quoted as the height of one such row
BOTTOMS, HEIGHTS = np.arange(-255, 146, 5.0), np.arange(840, 1345, 10.5)  # rows of 10 to 16 m
PLATEAU = 0.001  # mean AUCs this close are as good as each other
MIN_RELIEF, MIN_COVER = 40.0, 0.02  # metres, and a share of the tile
MIN_TEXELS = 50  # of each class: with fewer, a placement could score well by luck
BORDERS = np.arange(-1, 2.6, 0.25)
BEATS_HEIGHT = "the volumes beat height alone among texels of one height"


# The grid


def land_pieces(game: Game) -> pd.DataFrame:
    """The sky map's land pieces, with the cell `xx`, `zz` that each is named after."""
    parts = game.parts(SKY_MAP).set_index("name")
    pieces = parts.loc[parts.model.str.fullmatch(r"m90\d{4}"), ["model", "x", "y", "z"]]
    return pieces.assign(xx=pieces.model.str[3:5].astype(int), zz=pieces.model.str[5:7].astype(int))


def named_after_small_tiles(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """For the far tiles' parts that bear a small tile's name: its cell, and their X and Z."""
    parts = game.parts("m60_??_??_02", columns=["map", "name", "x", "z"])
    parts = parts[parts["name"].str.match(r"m60_\d\d_\d\d_00-")]
    cells = np.array([parts["name"].str[4:6], parts["name"].str[7:9]], int).T
    origins = {tile: Tile.named(tile).centre for tile in set(parts["map"])}
    return cells, parts[["x", "z"]].to_numpy() + parts["map"].map(origins).tolist()


@wb.remembered
def landmark_offsets(game: Game) -> pd.DataFrame:
    """For each dungeon's sky map, its commonest offset from the dungeon, and its `landmarks`."""
    keys, rows = ["model", "rotation_x", "rotation_y", "rotation_z"], {}
    for name in game.parts("m??_??_00_99", columns="map")["map"].unique():
        if name.startswith("m6") or not game.has(f"/map/mapstudio/{name[:-2]}00.msb.dcx"):
            continue
        sky, dungeon = (
            game.parts(map, columns=["kind", *keys, *"xyz"]) for map in (name, name[:-2] + "00")
        )
        sky, dungeon = (
            parts[(parts.kind == "asset") & parts.model.isin(sky.model)]
            .drop_duplicates(keys, keep=False)
            .set_index(keys)[["x", "y", "z"]]
            for parts in (sky, dungeon)
        )
        shared = sky.index.intersection(dungeon.index)
        counts = (sky.loc[shared] - dungeon.loc[shared]).round().value_counts()
        rows[name] = (*counts.index[0], counts.iloc[0]) if len(counts) else (*[np.nan] * 3, 0)
    offsets = pd.DataFrame.from_dict(rows, "index", columns=[*"xyz", "landmarks"])
    return offsets.astype(dict.fromkeys("xyz", float) | {"landmarks": int}).rename_axis("map")


# Packages


def extent(values: Any) -> list[Any] | None:
    """The lowest and the highest value, or None if there is none."""
    return [np.min(values), np.max(values)] if len(values) else None


def named_packages(game: Game) -> pd.DataFrame:
    """The far tiles' packages as a list of names has them. No file is looked at."""
    paths = pd.Series(game.listed(f"/map/*/{FAR_MAPS}_envmap_*.tpfbnd.dcx"), dtype=str)
    names = paths.str.extract(r"(?P<tile>[^/]*)_envmap_(?P<state>\d\d)_(?P<tier>[a-z]+)")
    return names.astype({"state": int})


def laid_out_tiles(game: Game) -> set[str]:
    """The far tiles that the game has a layout for."""
    paths = game.listed(f"/map/mapstudio/{FAR_MAPS}.msb.dcx")
    return {path.rpartition("/")[2][:12] for path in paths}


def require_expansion(claim: Claim, tiles: Iterable[str]) -> None:
    """End the check unless one of the tiles is of the expansion."""
    if not any(tile.startswith("m61") for tile in tiles):
        claim.missing("packages", "no far tile of m61 has a package: install Shadow of the Erdtree")


def bc7_volumes(table: pd.DataFrame) -> pd.DataFrame:
    """Those of a frame's resources or bindings that are 3-D BC7 textures, as volumes are."""
    return table[(table.dimension == "3d") & table.format.str.startswith("BC7")]


def far_volumes_bound(far: FarTiles, frames: Frames) -> pd.DataFrame:
    """The frames' bindings whose contents are those of a far tile's volume, named by `texture`."""
    bound = frames.table(lambda frame: bc7_volumes(frame.bound("*", "srv")))
    # Hashing every state's packages reads gigabytes, so it waits for a volume of a far tile's size.
    far_size = bound.set_index(SIZE).index.isin(far.groups().set_index(SIZE).index)
    textures = far.game.textures(FAR_MAPS, None if far_size.any() else far.state)
    names = bound.fingerprint.map(dict(zip(textures.fingerprint, textures["name"], strict=True)))
    return bound[["frame", "event", "program", "register"]].assign(texture=names)[names.notna()]


# Sites, and fits on them


@dataclass(frozen=True, eq=False)
class Survey:
    """The far tiles that can be scored, and the fits on them. `measures` are margins, by name."""

    far: FarTiles
    wanted: Collection[str] | None
    measures: Mapping[str, Margin]

    @property
    def near(self) -> Margin:
        """The measure that decides."""
        return self.measures[NEAR]

    @wb.remembered
    def grounds(self, pattern: str = "m60_??_??_02") -> pd.DataFrame:
        """Each tile whose package is here: its ground, and why it is `left_out`, if it is."""
        here = self.far.here(pattern)
        if self.wanted and pattern.startswith("m60"):
            here = [tile for name in self.wanted for tile in self.far.here(Tile.named(name).name)]
        rows = {}
        for tile in here:
            try:
                rows[tile] = self._describe(self.far.site(tile))
            except wb.MissingInput as error:
                rows[tile] = {"left_out": str(error)}
        return pd.DataFrame.from_dict(rows, "index").rename_axis("tile")

    def sites(self, pattern: str = "m60_??_??_02") -> dict[str, xr.Dataset]:
        """The tiles that are not left out."""
        reasons = self.grounds(pattern).left_out
        if (reasons != "").all():
            first = f"{reasons.index[0]}: {reasons.iloc[0]}"
            raise wb.MissingInput(f"no far tile has a ground to fit to ({first})", "collision")
        return self.far.sites(reasons.index[reasons == ""])

    def stacks(self, pattern: str) -> dict[str, xr.Dataset]:
        """Those of `sites` that have several groups."""
        sites = {tile: site for tile, site in self.sites(pattern).items() if len(site.group) > 1}
        if not sites:
            raise wb.MissingInput(f"no far tile {pattern} here has several groups", "packages")
        return sites

    def measured(self, tiles: Iterable[str] | None = None) -> dict[str, xr.Dataset]:
        """These very tiles on their highest surface, or by default all that have one."""
        sites = self.sites() if tiles is None else self.far.sites(Tile.named(t).name for t in tiles)
        found = {tile: site for tile, site in sites.items() if site.source != STANDING}
        if not found or (tiles is not None and len(found) < len(sites)):
            reason = "this takes collision, and here only parts give the ground"
            raise wb.MissingInput(f"{reason}: give the packed install", "collision")
        return found

    @wb.remembered
    def surface(self, measure: str = NEAR) -> xr.DataArray:
        """`fit_surface` of all the sites. Over whole columns it is flat, so wider steps do."""
        return fit_surface(self.sites(), self.measures[measure], 1 if measure == NEAR else 2)

    def fitted(self, claim: Claim, measure: str = NEAR) -> Placement:
        """The best shared bottom and height. The claim is told that it rests on them."""
        best = best_of(self.surface(measure))
        claim.fit(f"bottom (m), {measure}", best.bottom)
        claim.fit(f"height of a group (m), {measure}", best.height)
        return best

    @wb.remembered
    def baselines(self) -> pd.DataFrame:
        """`baselines` of the shared fit."""
        return baselines(self.sites(), best_of(self.surface()), self.near)

    def start(self, claim: Claim, sites: Sites, measure: str = NEAR) -> Placement:
        """Name the ground of some sites, and give the shared fit if the volumes show the ground."""
        name_ground(claim, sites)
        claim.control(BEATS_HEIGHT, self.baselines().same_height.mean() > 0.6)
        return self.fitted(claim, measure)

    def leads(self, sites: Sites, favourite: Trial, rivals: Mapping[Any, Trial]) -> pd.DataFrame:
        """The favourite's `lead` over each rival in mean AUC near the ground.

        `low` to `high` is its 95% interval, and `whole_columns` the lead by the page's measure.
        """
        trials = [favourite, *rivals.values()]
        near, page = (mean(model.score(sites, trials, self.measures[m]).auc) for m in (NEAR, PAGE))
        drawn = mean(model.bootstrap(sites, trials, self.near))
        low, high = (drawn[0] - drawn).quantile([0.025, 0.975], "resample")
        columns = {"auc": near, "lead": near[0] - near, "low": low, "high": high}
        columns["whole_columns"] = page[0] - page
        index = pd.Index(list(rivals), name="rival")
        return pd.DataFrame({name: values.values[1:] for name, values in columns.items()}, index)

    def leads_by_tile(self, sites: Sites, favourite: Trial, rival: Trial) -> pd.DataFrame:
        """`leads` over one rival, on each tile alone."""
        rows = [self.leads({tile: site}, favourite, {tile: rival}) for tile, site in sites.items()]
        return pd.concat(rows).rename_axis("tile").rename(columns={"auc": "rival_auc"})

    def _describe(self, site: xr.Dataset) -> dict[str, Any]:
        ground = on_tile(site.ground)
        cover = float(ground.notnull().mean())
        low, middle, high = ground.quantile([0.05, 0.5, 0.95]).values if cover else [np.nan] * 3
        counts = model.score({"": site}, [PUBLISHED], self.near)
        reasons = {
            "too little of it has ground": cover < MIN_COVER,
            "too flat": high - low < MIN_RELIEF,
            "too few open or buried texels": min(counts.open, counts.buried) < MIN_TEXELS,
        }
        about = {"ground": site.source, "tier": site.tier, "groups": len(site.group)}
        about |= {"cover": round(cover, 2), "median_height": middle, "relief": high - low}
        return about | {"left_out": next((why for why, applies in reasons.items() if applies), "")}


def name_ground(claim: Claim, sites: Sites) -> None:
    """Put each tile's source of ground in the result."""
    claim.figure("ground", {tile: site.source for tile, site in sites.items()})
    lacking = {tile: sum(site.undecoded.values()) for tile, site in sites.items() if site.undecoded}
    if lacking:
        claim.figure("collision shapes left out", lacking)
        claim.assume("The collision shapes that cannot be decoded are a small part of the ground.")


def doubt_of(sites: Sites) -> float:
    """How much AUC the page may lose through our ground alone. A smaller loss refutes nothing."""
    return max(
        0.05 if site.source == STANDING else PLATEAU if site.complete else np.inf
        for site in sites.values()
    )


def mean(auc: xr.DataArray) -> xr.DataArray:
    """The mean over the tiles. A tile with no AUC leaves it without one."""
    return auc.mean("tile", skipna=False)


def fit_surface(sites: Sites, margin: Margin, step: int = 1) -> xr.DataArray:
    """The AUC on (height, bottom, tile) of upright volumes that span their tile."""
    # A coarser grid is searched in coarser steps.
    step = max(step, round(ROWS / max(site.sizes["row"] for site in sites.values())))
    scores = model.sweep(sites, PUBLISHED, margin, height=HEIGHTS[::step], bottom=BOTTOMS[::step])
    return scores.auc.where((scores.open >= MIN_TEXELS) & (scores.buried >= MIN_TEXELS))


def best_of(surface: xr.DataArray) -> Placement:
    """The placement with the highest mean AUC."""
    height, bottom = mean(surface).fillna(0).to_series().idxmax()
    return Placement(bottom, height)


def plateau_of(surface: xr.DataArray, within: float = PLATEAU) -> pd.DataFrame:
    """The `bottom`, `height` and `row` of the placements that come this near the best mean."""
    scores = mean(surface).to_series()
    plateau = scores[scores >= scores.max() - within].rename("auc").reset_index()
    return plateau.assign(row=plateau.height / ROWS)


def is_inside(surface: xr.DataArray) -> bool:
    """Whether the best placement is clear of the edges of the search."""
    best = best_of(surface)
    return best.bottom in surface.bottom[1:-1] and best.height in surface.height[1:-1]


def quarters(sites: Sites) -> dict[str, xr.Dataset]:
    """Each site four times, with the ground of one quarter, if that has enough."""
    parts = {}
    for (tile, site), x, z in product(sites.items(), (-1, 1), (-1, 1)):
        ground = site.ground.where((site.x * x > 0) & (site.z * z > 0))
        if on_tile(ground).notnull().mean() >= MIN_COVER:
            parts[f"{tile}, x {x:+} z {z:+}"] = site.assign(ground=ground)
    return parts


def inner(sites: Sites) -> dict[str, xr.Dataset]:
    """The sites without the ground at their rims, which only some spans and shifts would reach."""
    return {
        tile: site.assign(ground=on_tile(site.ground, 470).reindex_like(site.ground))
        for tile, site in sites.items()
    }


def cross_validated(surface: xr.DataArray) -> pd.DataFrame:
    """Each tile's AUC under the shared fit, under its own, and under the other tiles' alone.

    `held_out` takes their best placement, and `held_out_plateau` the kindest on their plateau.
    """
    from sklearn.model_selection import LeaveOneOut

    def at(placement: Placement) -> dict[str, float]:
        return {"bottom": placement.bottom, "height": placement.height}

    rows = {}
    for others, one in LeaveOneOut().split(surface.tile.values):
        own, rest = surface.isel(tile=one), surface.isel(tile=others)
        scores = mean(rest)
        rows[own.tile.item()] = {
            "shared": own.sel(at(best_of(surface))).item(),
            "held_out": own.sel(at(best_of(rest))).item(),
            "held_out_plateau": own.where(scores >= scores.max() - PLATEAU).max().item(),
            "own": own.max().item(),
            "own_bottom": best_of(own).bottom,
            "own_row": best_of(own).height / ROWS,
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("tile")


def joint_allowance(sites: Sites, surface: xr.DataArray, margin: Margin) -> float:
    """How far below the best mean AUC the 95% joint interval reaches.

    In a resample, the placement that is best on the whole data falls short of the resample's own
    best. The allowance is the shortfall that 95% of the resamples stay within.
    """
    top = mean(surface).to_series().nlargest(150).index
    drawn = mean(model.bootstrap(sites, [Placement(b, h) for h, b in top], margin))
    return (drawn.max("placement") - drawn.sel(placement=0)).quantile(0.95).item()


def moved(trial: Trial, metres: float) -> Trial:
    """A placement, or each tile's, raised as a whole."""
    if not isinstance(trial, Placement):
        return {tile: moved(own, metres) for tile, own in trial.items()}  # type: ignore[misc]
    upper = None if trial.upper_bottom is None else trial.upper_bottom + metres
    return replace(trial, bottom=trial.bottom + metres, upper_bottom=upper)


def shifted(start: Placement, sites: Sites, texels: Iterable[int]) -> dict[str, Placement]:
    """A placement moved along X and along Z."""
    texel = start.span / max(site.sizes["column"] for site in sites.values())
    return {
        f"{count:+} texels along {axis}": replace(start, **{f"shift_{axis}": count * texel})  # type: ignore[arg-type]
        for axis, count in product("xz", texels)
    }


def each_orientation(sites: Sites, start: Placement, margin: Margin) -> dict[str, Placement]:
    """The 48 orientations, best first, each with the bottom that suits it."""
    bottoms = start.bottom + np.arange(-100, 101, 25)
    rough = {tile: _halved(site) for tile, site in sites.items()}
    scores = model.sweep(rough, start, margin, orientation=model.ORIENTATIONS, bottom=bottoms)
    auc = mean(scores.auc).fillna(0)
    chosen = auc.idxmax("bottom").sortby(-auc.max("bottom")).to_series()
    return {name: replace(start, orientation=name, bottom=at) for name, at in chosen.items()}


def _halved(site: xr.Dataset) -> xr.Dataset:
    """A high tier's volumes at half their size, which is enough to choose a bottom by."""
    if any(size != ROWS for size in site.light.shape[1:]):
        return site
    cubes = site.light.values.reshape(-1, *(ROWS // 2, 2) * 3)
    return model.site_of(cubes.sum(axis=2).sum(axis=3).sum(axis=4), site.ground, site.x, site.z)


def swapped(sites: Sites, start: Placement) -> dict[str, Placement]:
    """A placement for each tile, with the lowest two groups in each other's place."""
    return {
        tile: replace(start, order=(1, 0, *range(2, len(site.group))))
        for tile, site in sites.items()
    }


def upper_orders(site: xr.Dataset, start: Placement, margin: Margin) -> np.ndarray:
    """A site's AUC for every order of its groups above the lowest."""
    orders = [(0, *upper) for upper in permutations(range(1, len(site.group)))]
    return model.score({"": site}, model.variations(start, order=orders), margin).auc.values


def freed_upper_group(sites: Sites, start: Placement, margin: Margin) -> Placement:
    """The best bottom and height for the upper groups, with the lowest left where it is."""
    moves = np.array([-400, -300, -200, -150, *range(-100, 101, 20), 150, 200, 300, 400])
    tops, heights = start.bottom + start.height + moves, start.height * np.linspace(0.85, 1.15, 7)
    scores = model.sweep(sites, start, margin, upper_bottom=tops, upper_height=heights)
    bottom, height = mean(scores.auc).fillna(0).to_series().idxmax()
    return replace(start, upper_bottom=bottom, upper_height=height)


def lowest_groups(sites: Sites) -> dict[str, xr.Dataset]:
    """The stacked ones among the sites, cut down to their lowest group."""
    return {tile: site.isel(group=[0]) for tile, site in sites.items() if len(site.group) > 1}


def auc_by_tile(sites: Sites, trial: Trial, margin: Margin) -> pd.Series:
    """One placement's AUC on each tile."""
    return model.score(sites, [trial], margin).auc.sel(placement=0).to_series()


def stored_on(claim: Claim, sites: Sites) -> dict[str, Placement]:
    """The sky map's placement of each site. The check ends if one has none."""
    stored = stored_placements(stored_boxes(claim.game))
    if unboxed := sorted(sites.keys() - stored.keys()):
        claim.undecided(f"the sky map stores no box for {', '.join(unboxed)}")
    return {tile: stored[tile] for tile in sites}


def bordered(stored: Mapping[str, Placement]) -> dict[str, Placement]:
    """The same boxes, with one texel of each volume outside them on every side."""
    return {tile: replace(box, border=1) for tile, box in stored.items()}


# Controls


def labelled(site: xr.Dataset, placement: Placement, margin: Margin) -> tuple[Any, Any]:
    """Whether each scored texel is open, and its brightness, as scikit-learn takes them."""
    labels = model.classes(site, placement, margin).values
    return labels[labels != 0] > 0, site.light.values[labels != 0]


def baselines(sites: Sites, placement: Placement, margin: Margin) -> pd.DataFrame:
    """Each tile's AUC beside those of the controls that the notebook describes."""
    own = list(sites.values())
    wrong = [_over_other_ground(site, own[at + 1 :] + own[:at]) for at, site in enumerate(own)]
    kinds = {"auc": own, "wrong_tile": wrong}
    kinds["flipped"] = [site.isel(column=slice(None, None, -1)) for site in own]
    kinds["height_only"] = [model.height_only(site, placement) for site in own]
    columns = {
        kind: auc_by_tile(dict(zip(sites, chosen, strict=True)), placement, margin)
        for kind, chosen in kinds.items()
    }
    same_height = [_same_height_auc(site, placement, margin) for site in own]
    return pd.DataFrame(columns).assign(same_height=same_height)


def _over_other_ground(site: xr.Dataset, others: list[xr.Dataset]) -> xr.Dataset:
    """Ground of a like height makes the harder control. A lone tile gets its own, turned round."""
    turned = site.assign(ground=site.ground.copy(data=site.ground.values[::-1, ::-1]))
    alike = [other for other in others if other.sizes["group"] == site.sizes["group"]]
    ground = [*alike, *others, turned][0].ground
    return model.site_of(site.light, ground, ground.x, ground.z)


def _same_height_auc(site: xr.Dataset, placement: Placement, margin: Margin) -> float:
    """The AUC over the pairs of texels that lie in one level layer."""
    up = placement.axis("y")
    labels = np.moveaxis(model.classes(site, placement, margin).values, up, 1)
    layers = np.moveaxis(site.light.values, up, 1)
    wins = pairs = 0.0
    for index in np.ndindex(labels.shape[:2]):
        bright, dark = layers[index][labels[index] > 0], np.sort(layers[index][labels[index] < 0])
        wins += (dark.searchsorted(bright).sum() + dark.searchsorted(bright, "right").sum()) / 2
        pairs += bright.size * dark.size
    return wins / pairs if pairs else np.nan


def standing_errors(far: FarTiles, sites: Sites) -> pd.DataFrame:
    """How the standing ground differs from the highest surface, on the tiles that have both."""
    rows = {}
    for tile, site in sites.items():
        with suppress(wb.MissingInput):
            standing = on_tile(far.game.standing_ground(tile, cell=far.cell).height)
            surface = site.ground.interp_like(standing, "nearest").values
            error, turned = (
                pd.Series((standing.values - ground).ravel()).dropna()
                for ground in (surface, surface[::-1, ::-1])
            )
            if len(error) >= 100:
                rows[tile] = len(error), error.median(), error.abs().median(), turned.abs().median()
    if not rows:
        raise wb.MissingInput("no far tile has both collision and enough placed parts", "layouts")
    columns = ["cells", "bias", "error", "error_if_turned"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("tile")


def without_doubtful_ground(
    far: FarTiles, sites: Sites, placement: Placement, margin: Margin, cliff_degrees: float
) -> pd.DataFrame:
    """Each AUC on all the ground, without cliffs and overhangs, and without as much at random."""
    rows = {}
    for tile, site in sites.items():
        terrain = far.terrain(tile)
        doubtful = ((terrain.steepness > cliff_degrees) | (terrain.get("surfaces", 1) > 1)).values
        share = doubtful[np.isfinite(site.ground.values)].mean()
        masks = {"all": np.zeros_like(doubtful), "without doubtful": doubtful}
        masks["without random"] = np.random.default_rng(0).random(doubtful.shape) < share
        masked = {
            name: site.assign(ground=site.ground.where(~mask)) for name, mask in masks.items()
        }
        rows[tile] = {**auc_by_tile(masked, placement, margin), "share left out": share}
    return pd.DataFrame.from_dict(rows, "index").rename_axis("tile")


# How the answer moves


def other_settings(survey: Survey) -> Iterable[tuple[str, Any, Sites, Margin]]:
    """The sites and the margin with one choice changed at a time, as far as the files allow."""
    far, sites, near = survey.far, survey.sites(), survey.near
    for band in (40, 80, 160, None):
        if band is None or band > near.metres:
            yield "band (m)", band or "none", sites, replace(near, band=band)
    for metres in (0, 10, 40):
        if near.band is None or metres < near.band:
            yield "margin (m)", metres, sites, replace(near, metres=metres)
    yield "measure", "the page's", sites, survey.measures[PAGE]
    packages = far.game.packages("m60_??_??_02").query("present and map in @sites")
    packages = packages.groupby(["state", "tier"])["map"].nunique().loc[lambda n: n == len(sites)]
    tiers = {site.tier for site in sites.values()}
    for state, tier in packages.index:
        if (state != far.state) != (tier not in tiers):
            lit = {
                tile: model.site_of(far.light(tile, state, tier), site.ground, site.x, site.z)
                for tile, site in sites.items()
            }
            yield ("state", state, lit, near) if tier in tiers else ("tier", tier, lit, near)
    if all(site.source == STANDING for site in sites.values()):
        for kind in ("enemy", "asset"):
            fields = {t: far.game.standing_ground(t, cell=far.cell, kinds=[kind]) for t in sites}
            chosen = {tile: sites[tile].assign(ground=fields[tile].height) for tile in sites}
            yield "parts", kind, chosen, near


def sensitivity(survey: Survey, stored: Mapping[str, Placement]) -> pd.DataFrame:
    """For each of `other_settings`: three placements' mean AUCs, and a coarse fit."""
    trials: dict[str, Trial] = {"stored": stored, "with border": bordered(stored)}
    trials["published"] = PUBLISHED
    centre, rows = best_of(survey.surface()), {}
    grid = centre.bottom + np.arange(-50, 51, 10), centre.height + np.arange(-84, 85, 21)
    for varied, value, sites, margin in other_settings(survey):
        auc = model.score(sites, trials, margin).auc
        best = best_of(model.sweep(sites, centre, margin, height=grid[1], bottom=grid[0]).auc)
        won = auc.sel(placement="stored") > auc.sel(placement="published")
        rows[varied, str(value)] = mean(auc).to_series().to_dict() | {
            "tiles that stored wins": int(won.sum()),
            "fitted bottom (m)": best.bottom,
            "fitted row (m)": best.height / ROWS,
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["varied", "value"]).sort_index()


def on_highest_parts(far: FarTiles, sites: Sites) -> dict[str, xr.Dataset]:
    """The sites with the highest part near each cell as their ground, as roofs and cliffs are."""
    from scipy.ndimage import maximum_filter

    raised = {}
    for tile, site in sites.items():
        points, top = far.game.standing_points(tile), np.full(site.ground.shape, -np.inf)
        cells = (site.indexes[axis].get_indexer(points[axis], "nearest") for axis in "zx")
        np.maximum.at(top, tuple(cells), points.y)
        top = maximum_filter(top, 3)
        raised[tile] = site.assign(ground=site.ground.copy(data=top).where(np.isfinite(top)))
    return raised


@wb.remembered
def steps_to_the_page(survey: Survey) -> pd.DataFrame:
    """Fits that take on the page's choices one at a time, on all tiles and on one-group ones."""
    sites = survey.sites()
    surfaces = {name: survey.surface(name) for name in (NEAR, PAGE_IN_METRES, PAGE)}
    if all(site.source == STANDING for site in sites.values()):
        raised = on_highest_parts(survey.far, sites)
        surfaces[f"{PAGE}, highest parts"] = fit_surface(raised, survey.measures[PAGE], 2)
    singles = [tile for tile, site in sites.items() if len(site.group) == 1]
    chosen = {"all": list(sites)} | ({"one group": singles} if singles else {})
    rows = {}
    for (tiles, names), (measure, surface) in product(chosen.items(), surfaces.items()):
        scores = surface.sel(tile=names)
        best, plateau = best_of(scores), plateau_of(scores)
        rows[tiles, measure] = {
            "bottom (m)": best.bottom,
            "row (m)": best.height / ROWS,
            "best AUC": plateau.auc.max(),
            "plateau's bottoms (m)": extent(plateau.bottom),
            "plateau's rows (m)": extent(plateau.row),
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["tiles", "measure"])


def crossing(first: Placement, second: Placement) -> float:
    """The height at which two placements put the same row of the lowest group; NaN if nowhere."""
    share = (first.bottom - second.bottom) / (second.height - first.height or np.nan)
    return first.bottom + share * first.height


# The border


def reduced(volume: np.ndarray, shape: tuple[int, ...], border: float) -> np.ndarray:
    """A volume at the texels of a coarser one, if both have this border round the same box."""
    for axis, (fine, coarse) in enumerate(zip(volume.shape, shape, strict=True)):
        places = Placement(0, 1, border=border).across(coarse)
        volume = sampling.resample(volume, with_border(places, fine, border), axis)
    return volume


def tier_match(fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """How well two tiers of a volume correlate for each of `BORDERS`, away from their faces."""
    from scipy.ndimage import gaussian_filter

    smooth = gaussian_filter(fine, np.divide(fine.shape, coarse.shape) / 2, mode="nearest")
    core = (slice(2, -2),) * 3
    trials = [reduced(smooth, coarse.shape, border)[core].ravel() for border in BORDERS]
    return np.corrcoef(coarse[core].ravel(), trials)[0, 1:]


@wb.remembered
def border_evidence(far: FarTiles, tile: str) -> xr.Dataset | None:
    """By `border`: 1 - correlation of the `tiers`, and the `records`' relative error.

    `control` is `tiers` on a copy that was made with no border. None if an input is lacking.
    """
    tiers = [tier for tier in TIERS if tier in set(far.groups(tile).tier)]
    if len(tiers) < 2 or not far.game.present(f"/map/*/{tile}_*.ivinfobnd.dcx"):
        return None
    light = {tier: far.light(tile, tier=tier) for tier in tiers}
    points = stored_points(far.game).query("tile == @tile")
    groups = sorted(set(points.index).intersection(*(v.group.values for v in light.values())))
    records = far.game.volume_info(tile)
    records = records[(records.state == far.state) & (records.w > 0)]
    errors = []
    for record in records[records.group.isin(groups) & records.tier.isin(tiers)].itertuples():
        volume = light[record.tier].sel(group=record.group).values
        place = points.loc[record.group, ["x", "y", "z"]].to_numpy(float)
        places = [with_border(place, volume.shape[::-1], border) for border in BORDERS]
        errors.append(sampling.sample(volume[..., None], places)[:, 0] / record.w - 1)
    if not errors:
        return None
    pairs = [
        (light[fine].sel(group=group).values, light[coarse].sel(group=group).values)
        for group, (fine, coarse) in product(groups, combinations(tiers, 2))
    ]
    fine, coarse = pairs[0]
    misfits = {
        "tiers": 1 - np.mean([tier_match(*pair) for pair in pairs], axis=0),
        "records": np.sqrt(np.mean(np.square(errors), axis=0)),
        "control": 1 - tier_match(fine, reduced(fine, coarse.shape, 0)),
    }
    return xr.Dataset({name: ("border", row) for name, row in misfits.items()}, {"border": BORDERS})


def borders(far: FarTiles, tiles: Iterable[str]) -> xr.Dataset | None:
    """`border_evidence` on (tile, border), for those of the tiles that have any."""
    found = {tile: each for tile in tiles if (each := border_evidence(far, tile)) is not None}
    return xr.concat(list(found.values()), pd.Index(list(found), name="tile")) if found else None


def bordered_spans(far: FarTiles, sites: Sites) -> pd.Series:
    """For each tile whose border was measured twice: its box's width with the lesser border."""
    if (misfit := borders(far, sites)) is None:
        return pd.Series(dtype=float)
    found = misfit.idxmin("border").to_dataframe()
    border = found.loc[found.control.abs() <= 0.25, ["tiers", "records"]].min(axis=1).round()
    texels = pd.Series({tile: site.sizes["column"] for tile, site in sites.items()})
    width = stored_boxes(far.game).groupby("tile").width.first()
    return (width * texels / (texels - 2 * border)).dropna()


def fit_span(sites: Sites, start: Placement, margin: Margin) -> tuple[xr.DataArray, pd.Series]:
    """The AUC on (span, tile), and the `best` span with its 95% interval, `low` to `high`."""
    spans = start.span + np.arange(-64, 97, 8)
    auc = model.sweep(sites, start, margin, span=spans).auc
    drawn = mean(model.bootstrap(sites, model.variations(start, span=spans), margin, 400))
    low, high = np.quantile(spans[drawn.fillna(0).values.argmax(axis=0)], [0.025, 0.975])
    return auc, pd.Series({"best": mean(auc).idxmax().item(), "low": low, "high": high})


# Plots


def tile_map(boxes: pd.DataFrame, packaged: Collection[str] = ()) -> Figure:
    """`stored_boxes` from above, labelled by group, with a dot on each of the `packaged` tiles."""
    from matplotlib.patches import Patch, Rectangle

    figure, axes = canvas(size=(6.4, 6))
    for _, stack in boxes.groupby("tile"):
        box, colour = stack.iloc[0], ORANGE if len(stack) > 1 else SKY
        corner = box.x - box.width / 2, box.z - box.depth / 2
        axes.add_patch(Rectangle(corner, box.width, box.depth, fc=colour, ec="white", alpha=0.6))
        label = "\n".join(map(str, stack.group[::-1]))
        axes.text(box.x, box.z, label, ha="center", va="center", fontsize=8)
    marks = np.reshape([Tile.named(t).centre for t in packaged], (-1, 2)) + 0.36 * FAR_TILE_METRES
    dots = axes.plot(*marks.T, ".", color="black", markersize=4, label="has a high package")
    kinds = {"one box": SKY, "stacked boxes": ORANGE}
    keys = [Patch(color=colour, alpha=0.6, label=kind) for kind, colour in kinds.items()]
    figure.legend(handles=keys + dots * bool(packaged), loc="outside lower center", ncols=3)
    for axis, name, first in ((axes.xaxis, "x", 10), (axes.yaxis, "z", 8)):
        cells = np.unique(np.rint(boxes[name] / FAR_TILE_METRES))
        axis.set_ticks(cells * FAR_TILE_METRES, [f"{cell + first:02.0f}" for cell in cells])
    axes.autoscale_view()
    axes.set(aspect="equal", xlabel="tile XX (+X)", ylabel="tile ZZ (+Z)")
    axes.set_title(f"{len(boxes)} stored boxes on {boxes.tile.nunique()} far tiles")
    return figure


def lowest_to_highest(sites: Sites, count: int = 3) -> list[str]:
    """A few tiles to draw, spread over the heights of the ground."""
    tiles = sorted(sites, key=lambda tile: sites[tile].ground.median().item())
    return [
        tiles[at] for at in np.unique(np.linspace(0, len(tiles) - 1, count).round().astype(int))
    ]


def ground_map(sites: Sites) -> Figure:
    """A few tiles' ground from above."""
    tiles = lowest_to_highest(sites)
    figure, panels = canvas(1, len(tiles), size=(3.8 * len(tiles), 2.9), squeeze=False)
    for axes, tile in zip(panels[0], tiles, strict=True):
        on_tile(sites[tile].ground).plot.imshow(ax=axes, robust=True, center=False)
        axes.set(title=f"{tile}\n{sites[tile].source}", aspect="equal")
    return figure


def side_by_side(survey: Survey, trials: Mapping[str, Trial]) -> Figure:
    """The slice through the middle of a few tiles, with its ground, under each placement."""
    sites = survey.sites()
    sites = {tile: sites[tile] for tile in lowest_to_highest(sites)}
    auc = model.score(sites, trials, survey.near).auc
    size = 4.2 * len(trials), 2 * len(sites) + 0.6
    figure, panels = canvas(len(sites), len(trials), size=size, squeeze=False, sharex=True)
    for row, (tile, site) in zip(panels, sites.items(), strict=True):
        points = survey.far.game.standing_points(tile) if site.source == STANDING else None
        low, high = site.ground.sel(z=slice(-20, 20)).quantile([0, 1]).fillna(0).values
        for axes, (name, trial) in zip(row, trials.items(), strict=True):
            placement = trial if isinstance(trial, Placement) else trial[tile]
            draw_slice(axes, site, placement, 1, points=points)
            axes.set(ylim=(low - 70, high + 70), xlim=(-512, 512))
            axes.set_title(f"{tile}, {name}: AUC {auc.sel(tile=tile, placement=name):.3f}", size=9)
        row[0].set_ylabel("y (m)")
    for axes in panels[-1]:
        axes.set_xlabel("x (m)")
    key = "Orange: the ground, or parts that stand on it. Blue: parts in doubt."
    figure.suptitle(f"The volumes' light, black to white. {key}", size=9)
    return figure


def roc_curves(sites: Sites, placements: Mapping[str, Placement], margin: Margin) -> Figure:
    """One panel for each named placement, with one curve for each of a few tiles."""
    from sklearn.metrics import roc_curve

    figure, panels = canvas(1, len(placements), size=(7.5, 3.2), sharey=True)
    for axes, (name, placement) in zip(panels, placements.items(), strict=True):
        for tile in lowest_to_highest(sites, 6):
            is_open, light = labelled(sites[tile], placement, margin)
            if is_open.any() and not is_open.all():
                axes.plot(*roc_curve(is_open, light)[:2], linewidth=1.2, label=tile)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.5)
        axes.set(title=name, xlabel="share of buried texels called open")
    panels[0].set_ylabel("share of open texels called open")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def surface_plot(
    surfaces: Mapping[str, xr.DataArray], marks: Mapping[str, Placement], within: float = PLATEAU
) -> Figure:
    """Mean AUC over bottom and row, with a line round what comes `within` so much of the best."""
    from matplotlib.colors import LogNorm

    size = 3.6 * len(surfaces) + 2, 4
    figure, panels = canvas(1, len(surfaces), size=size, sharey=True, squeeze=False)
    for axes, (name, surface) in zip(panels[0], surfaces.items(), strict=True):
        scores, best = mean(surface), best_of(surface)
        grid, loss = (scores.bottom, scores.height / ROWS), scores.max() - scores
        image = axes.pcolormesh(*grid, loss.clip(1e-4), norm=LogNorm(1e-4, 0.1), cmap="Blues_r")
        axes.contour(*grid, loss, [within], colors=ORANGE, linewidths=1.2)
        points = {"best": best, **marks}.items()
        for (label, at), shape, colour in zip(points, "*Do", (ORANGE, RED, GREEN), strict=False):
            axes.plot(at.bottom, at.height / ROWS, shape, color=colour, mec="white", label=label)
        axes.set(title=f"{name}: best {scores.max():.4f}", xlabel="bottom (m)")
    panels[0, 0].set_ylabel(f"row, at {ROWS} to a group (m)")
    figure.colorbar(image, ax=panels[0], label="mean AUC below the best")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def span_plot(auc: xr.DataArray, marks: Mapping[str, float]) -> Figure:
    """AUC on (span, tile), as each tile's loss from its best."""
    figure, axes = canvas()
    lines = axes.plot(auc.span, auc - auc.max("span"), color=GREY, linewidth=0.7)
    lines += axes.plot(auc.span, mean(auc) - mean(auc).max(), color=BLUE, linewidth=2)
    for name, value in marks.items():
        axes.axvline(value, color=ORANGE, linewidth=0.8)
        style = {"rotation": 90, "ha": "right", "fontsize": 8}
        axes.text(value, 0.03, f"{name} ", transform=axes.get_xaxis_transform(), **style)
    figure.legend([lines[0], lines[-1]], ["one tile", "mean"], loc="outside right upper")
    axes.set(xlabel="span (m)", ylabel="AUC relative to the best")
    return figure


def border_plot(misfit: xr.Dataset) -> Figure:
    """`borders`, with a line for each tile."""
    figure, panels = canvas(1, 2)
    labels = {"tiers": "1 - correlation of the tiers", "records": "relative error of the records"}
    for axes, (name, label) in zip(panels, labels.items(), strict=True):
        axes.plot(misfit.border, misfit[name].T, linewidth=1.2)
        axes.set(xlabel="border (texels)", ylabel=label, ylim=(0, None))
    if len(misfit.tile) <= 7:
        figure.legend(axes.lines, misfit.tile.values, loc="outside lower center", ncols=4)
    return figure
