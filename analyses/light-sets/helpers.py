"""Frames' light tables and files' light sets as labelled arrays, their comparison, and plots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench.base.games import traits
from workbench.claims.evidence import assume
from workbench.errors import MissingInput
from workbench.frames.light_tables import BLOCK, captured_table
from workbench.frames.passes import SUN
from workbench.joins import light_sets as lights
from workbench.models import light_sets as model
from workbench.plots.style import BLUE, GREY, ORANGE, SKY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame, Frames
    from workbench.game import Game

DUSK = 18.0  # the hour of the page's frames of Sekiro
LANES, XYZ = list("xyzw"), list("xyz")
FIELDS = [field.removeprefix("Directional Light ") for field in model.FIELDS]
STATES = {"match": BLUE, "black": SKY, "differs": ORANGE, "unstored": "#e4e6ea"}
MAX_PLOTTED = 40


def stored_at(sets: lights.Candidates, hour: float) -> xr.DataArray:
    """What light sets store at a clock hour, by `light_set`, `field` and `lane`."""
    return _by_light_set(sets, sets.stored(hour), field=FIELDS)


def predicted_at(
    sets: lights.Candidates, hour: float, rows: Sequence[str], **transfers: str
) -> xr.DataArray:
    """The constants that light sets would give, by `light_set`, `row` and `lane`."""
    predicted = sets.for_rows(rows).rows(hour, **transfers)
    return _by_light_set(sets, predicted, row=list(model.ROWS)).sel(row=list(rows))


def _by_light_set(sets: lights.Candidates, values: np.ndarray, **axis: list[str]) -> xr.DataArray:
    array = xr.DataArray(values, {"light_set": sets.names, **axis, "lane": LANES})
    labels = {name: ("light_set", sets.labels[name].to_numpy()) for name in ("file", "value_id")}
    return array.assign_coords({**labels, "game": sets.game})


def captures(frames: Frames, game: Game, map: str = "", hour: float | None = None) -> xr.DataArray:
    """The sun program's tables, by `frame`, `set`, `row` and `lane`, with each frame's `hour`.

    `map` and `hour` choose among the frames. One whose map was not noted may be of any map.
    """

    def wanted(frame: Frame) -> bool:
        is_there = (frame.manifest.map or map).lower().startswith(map)
        return is_there and hour in (None, hour_of(frame, game))

    place = f" of {map}" * bool(map) + (f" at {hour:g}:00" if hour is not None else "")
    chosen = frames.of(game.name).where(wanted, f"holds a table of light sets{place}")
    found = chosen.each(lambda frame: (captured_table(frame), hour_of(frame, game)))
    tables = np.full((len(found), model.TABLE_SETS, len(model.ROWS), 4), np.nan, np.float32)
    for padded, (table, _) in zip(tables, found.values(), strict=True):
        padded[: len(table)] = table
    axes = {"frame": list(found), "set": range(model.TABLE_SETS), "row": list(model.ROWS)}
    hours = [at for _, at in found.values()]
    array = xr.DataArray(tables, {**axes, "lane": LANES})
    return array.assign_coords(hour=("frame", hours), game=game.name)


def hour_of(frame: Frame, game: Game) -> float:
    """Elden Ring's own clock, or the hour that was noted for a frame of Sekiro.

    Sekiro shows no clock. A frame with no hour is of the evening if it holds the castle's sun then.
    """
    first = captured_table(frame)[:1]
    if clock := traits(frame.game).clock_constant:
        return float(np.median(frame.constant(clock).values))
    if frame.manifest.hour is not None:
        return frame.manifest.hour
    with suppress(MissingInput):
        evening = predicted_at(lights.candidates(game, "m11_0*"), DUSK, ["Vec_0", "Col_0"])
        sun = xr.DataArray(first[0], {"row": list(model.ROWS), "lane": LANES})
        if agree(sun.sel(row=evening.row), evening).all("row").any():
            assume("A frame with no hour, whose sun is the castle's at 18:00, is of that hour.")
            return DUSK
    reason = f"frame {frame.name} has no hour: note it with `export-frame --hour`"
    raise MissingInput(reason, "frames")


@np.errstate(all="ignore")  # stale sets hold any bits
def agree(found: xr.DataArray, predicted: xr.DataArray, *, exactly: bool = False) -> xr.DataArray:
    """Whether rows agree to float precision. Of a whole row, w counts only in a colour."""
    tolerance = 0 if exactly else traits(predicted.game.item()).light_tolerance
    near = abs(found - predicted) <= tolerance * np.maximum(1, abs(predicted))
    if near.sizes["lane"] == len(LANES):
        near |= (near.lane == "w") & ~near.row.str.contains("Col|Spc")
    return near.all("lane")


def at_each_hour(tables: xr.DataArray, evaluate: Any) -> xr.DataArray:
    """A function of the hour, evaluated for each frame."""
    return xr.concat([evaluate(hour) for hour in tables.hour.values], tables.frame)


def matches(tables: xr.DataArray, sets: lights.Candidates) -> xr.DataArray:
    """Whether each light set gives each captured row, by `frame`, `set`, `row` and `light_set`."""
    rows = tables.row.values.tolist()
    return agree(tables, at_each_hour(tables, lambda hour: predicted_at(sets, hour, rows)))


def identify(
    tables: xr.DataArray, sets: lights.Candidates, by: list[str], hour: float | None = None
) -> xr.DataArray:
    """What is stored by the light sets that give a captured set's rows `by`. Others are NaN.

    The values are those of each frame's hour, unless `hour` is given.
    """
    known = tables.sel(row=by)
    is_lit = (abs(known.sel(lane=XYZ)) > traits(sets.game).light_tolerance).any("lane")
    could_be = (matches(known, sets) & is_lit).all("row")
    involved = could_be.any(["frame", "set"]).values
    sets = sets.where(involved)
    stored = at_each_hour(tables, lambda own: stored_at(sets, own if hour is None else hour))
    return stored.where(could_be.isel(light_set=involved))


def colour_and_weight(stored: xr.DataArray, *fields: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The red, green and blue of some stored colours, and their w."""
    colours = stored.sel(field=list(fields))
    return colours.sel(lane=XYZ), colours.sel(lane="w", drop=True)


def angles(stored: xr.DataArray, *fields: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The rx and ry of some stored angles."""
    chosen = stored.sel(field=list(fields))
    return chosen.sel(lane="x", drop=True), chosen.sel(lane="y", drop=True)


def vector(x: xr.DataArray, y: xr.DataArray, z: xr.DataArray) -> xr.DataArray:
    """Three components, along `lane`."""
    return xr.concat([x, y, z], pd.Index(XYZ, name="lane", dtype=object))


def gives(found: xr.DataArray, predicted: xr.DataArray, *, exactly: bool = False) -> pd.Series:
    """By frame and set, whether a light set from `identify` predicts all these rows.

    The fields are paired with the rows in order. Sets that nothing predicts are left out.
    """
    predicted = predicted.rename(field="row").assign_coords(row=found.row.values)
    if "lane" not in predicted.dims:
        predicted = predicted.expand_dims(lane=found.lane.values)
    is_predicted = predicted.notnull().all(["row", "lane"]).any("light_set")
    given = agree(found, predicted, exactly=exactly).all("row").any("light_set")
    return by_case(given)[by_case(is_predicted)]


def given_by(hits: xr.DataArray, sources: Mapping[int, str]) -> pd.Series:
    """By frame and set, whether the light set named for that set gives every row of `matches`."""
    if absent := sorted(set(sources.values()) - set(hits.light_set.values.tolist())):
        reason = f"there is no light set {absent[0]} here: give a folder that holds it"
        raise MissingInput(reason, "draw-parameters")
    names = xr.DataArray(list(sources.values()), {"set": list(sources)})
    return by_case(hits.sel(set=names.set, light_set=names).all("row"))


def by_case(outcomes: xr.DataArray) -> pd.Series:
    """An array by frame and set, as the cases of a rule."""
    return outcomes.transpose("frame", "set").to_series()


def layered(found: xr.DataArray, game: Game) -> pd.Series:
    """By frame and set, whether any file stores some of these rows, and gives all that it stores.

    The game fills what a file leaves out from the files beneath it, so such a set contradicts no
    formula.
    """
    sets, rows = lights.candidates(game), found.row.values.tolist()
    predicted = at_each_hour(found, lambda hour: predicted_at(sets, hour, rows))
    hits, unstored = agree(found, predicted), predicted.sel(lane=found.lane[0], drop=True).isnull()
    return by_case(((hits | unstored).all("row") & hits.any("row")).any("light_set"))


def rival_only(rivals: Mapping[str, pd.Series], found: xr.DataArray, game: Game) -> pd.Series:
    """The sets that a rival explains, and that no file could explain as their top layer."""
    explained = pd.DataFrame(rivals).any(axis=1)
    return explained & ~layered(found, game).loc[explained.index] if explained.any() else explained


def mixed(found: xr.DataArray, hits: xr.DataArray, game: Game) -> pd.Series:
    """The sets whose rows are each stored somewhere, but not together and not in layers."""
    scattered = by_case(hits.any("light_set").all("row") & ~hits.all("row").any("light_set"))
    return scattered & ~layered(found, game) if scattered.any() else scattered


def instead(published: pd.Series, rivals: Mapping[str, pd.Series]) -> str:
    """The finding of a refutation: which rival fits where the published reading does not."""
    wins = pd.DataFrame(rivals)[~published].sum()
    return f"In {wins.max()} of {len(published)} cases, “{wins.idxmax()}” fits in its place."


def sources(hits: xr.DataArray, entry: int) -> list[str]:
    """The light sets that give every row of one set, in any frame."""
    given = hits.sel(set=entry).all("row").any("frame")
    return sorted(given.light_set.values[given.values].tolist())


def shared_rows(
    sets: lights.Candidates, file: str, value_id: int, hour: float, rows: Sequence[str]
) -> xr.DataArray:
    """Whether each light set predicts each row as one of them does, by `light_set` and `row`."""
    own = predicted_at(sets.one(file, value_id), hour, rows).squeeze("light_set", drop=True)
    return agree(own, predicted_at(sets, hour, rows)).transpose("light_set", "row")


def joined(tables: xr.DataArray, sets: lights.Candidates) -> pd.DataFrame:
    """Every recorded set of every frame with its best light sets: see `lights.join`."""
    joins = {}
    for table in tables:
        recorded = table.dropna("set", how="all").values
        joins[table.frame.item()] = lights.join(recorded, sets, table.hour.item())
    return pd.concat(joins, names=["frame"]).reset_index(level=0).reset_index(drop=True)


def directions(sets: lights.Candidates, hour: float) -> pd.DataFrame:
    """One row per direction that the light sets store, with its elevation and azimuth."""
    vectors = predicted_at(sets.of_fields(range(4)), hour, model.ROWS[:4]).values
    owner, light = np.nonzero(~np.isnan(vectors[..., 0]))
    found = sets.labels[["file", "value_id"]].iloc[owner].reset_index(drop=True)
    stored = vectors[owner, light]
    return found.assign(
        row=np.array(model.ROWS)[light],
        elevation=model.elevation(stored),
        azimuth=model.azimuth(stored),
    )


def camera_axes(frame: Frame) -> np.ndarray:
    """The camera's right, up and forward axes in the world, as rows, at the sun draw."""
    event = frame.first(SUN)
    try:
        matrix = frame.value(event, "FC_MatrixInvView")
    except MissingInput:
        matrix = frame.value(event, "g_CameraMatrix")
    # The pages do not say on which side vectors multiply. The camera's position tells.
    in_row, in_column = bool(matrix[3:, :3].any()), bool(matrix[:3, 3:].any())
    if in_row == in_column:
        reason = f"frame {frame.name} has its camera at the origin: capture another place"
        raise MissingInput(reason, "frames")
    return np.asarray(matrix[:3, :3] if in_row else matrix[:3, :3].T, np.float64)


def player_bearings(frame: Frame) -> pd.DataFrame:
    """Set 3's directions in degrees: in the world, less the camera's yaw, and in the view."""
    vectors, axes = captured_table(frame)[3:4, :4, :3].reshape(-1, 3), camera_axes(frame)
    azimuth, yaw, seen = model.azimuth(vectors), model.azimuth(axes[2]), vectors @ axes.T
    return pd.DataFrame(
        {
            "row": model.ROWS[: len(vectors)],
            "elevation": model.elevation(vectors),
            "azimuth": azimuth,
            "camera yaw": yaw,
            "azimuth less camera yaw": model.signed_degrees(azimuth - yaw),
            "elevation in view": model.elevation(seen),
            "azimuth in view": model.azimuth(seen),
        }
    )


def forward_sets(frame: Frame) -> np.ndarray:
    """The set of each draw whose pixel program declares just one at b5, by draw, row and lane."""
    size = traits(frame.game).light_set_bytes
    first = frame.layout().query("stage == 'ps' and slot == 5 and offset == 0")
    first = first[(first.block_size == size) & first["name"].str.endswith("Vec_0")]
    draws = set()
    for program, name in zip(first.program, first["name"], strict=True):
        for event in frame.ids(program):
            with suppress(MissingInput):  # programs that share a name need not share constants
                if frame.value(event, name.rpartition(".")[2], stage="ps").size == 4:
                    draws.add(event)
    if not draws:
        reason = f"frame {frame.name} has no forward draw that reads one light set"
        raise MissingInput(reason, "frames")
    bound = [frame.buffer(event, "b5", stage="ps")[:size] for event in sorted(draws)]
    return model.unpack(b"".join(bound), frame.game)


def declared_set(frame: Frame) -> dict[str, Any]:
    """The sun program's reflection: how many sets, their size, and each member's offset."""
    fields = frame.layout(frame.first(SUN), BLOCK).query("stage == 'ps'")
    light = fields["name"].str.extract(r"\b((?:Vec|Col|Spc)_\d)$")[0]
    members = light.fillna(fields["name"].str.split(".").str[1])
    if members.isna().all():
        reason = f"frame {frame.name} has no reflection of a light set's members"
        raise MissingInput(reason, "frames")
    offsets, first = fields.offset.groupby(members).min().sort_values(), fields.iloc[0]
    return {"sets": first["shape"][0], "bytes": first["strides"][0], "offsets": offsets.to_dict()}


def bound_table(frame: Frame) -> dict[str, int]:
    """The size of the range that is bound to the sun program."""
    event, size = frame.first(SUN), traits(frame.game).light_set_bytes
    data, declared = frame.buffer(event, BLOCK), frame.layout(event, BLOCK).block_size.iloc[0]
    sizes = frame.bound(event, "cb").query("name == @BLOCK")["size"]
    if sizes.isna().all() or len(data) < declared + 256:
        reason = f"frame {frame.name} did not record the whole range of cbLight: use `export-frame`"
        raise MissingInput(reason, "frames")
    sets = len(data) // size
    tail = {"zero bytes after the last set": data[sets * size :].count(0)}
    return {"bytes": len(data), "declared bytes": declared, "sets": sets} | tail


def fit_hours(tables: xr.DataArray, sets: lights.Candidates, reading: str) -> pd.DataFrame:
    """Every minimum of `lights.fit_hour` for each frame's set 0, beside the frame's `clock`."""
    fits = {
        sun.frame.item(): lights.fit_hour(sun.values, sets, reading).assign(clock=sun.hour.item())
        for sun in tables.sel(set=0)
    }
    return pd.concat(fits, names=["frame"]).droplevel(1)


def plot_matches(table: pd.DataFrame, title: str) -> Figure:
    """The live sets of a join, row by row."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    table = table.query("state == 'live'")
    shown, rows = table.head(MAX_PLOTTED), [row for row in model.ROWS if row in table]
    names = shown[["set", "file", "value_id"]].itertuples(index=False)
    labels = [f"set {entry}: {file} ID {value_id}" for entry, file, value_id in names]
    figure, axes = canvas(size=(8, 1.3 + 0.2 * len(shown)))
    codes = shown[rows].map(list(STATES).index).to_numpy(int)
    inks = ListedColormap(list(STATES.values()))
    if len(shown):
        axes.pcolormesh(codes, cmap=inks, vmin=0, vmax=inks.N - 1, edgecolors="white", linewidth=1)
    axes.set_xticks(np.arange(len(rows)) + 0.5, rows, fontsize=7)
    axes.set_yticks(np.arange(len(shown)) + 0.5, labels, fontsize=8)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.set_title(title + f" (the first {len(shown)} of {len(table)})" * (len(shown) < len(table)))
    keys = [Patch(color=ink, label=state) for state, ink in STATES.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def plot_ties(ties: pd.DataFrame, total: int) -> Figure:
    """Light sets by `file` and `value_id`, coloured by whether their `ambient` agrees too."""
    files, value_ids = sorted(set(ties.file)), sorted(set(ties.value_id))
    figure, axes = canvas(size=(8.5, 2.3 + 0.25 * len(value_ids)))
    kinds = [(True, BLUE, "the ambient colours agree too"), (False, ORANGE, "the sun alone")]
    for ambient, ink, label in kinds:
        chosen = ties[ties.ambient == ambient]
        place = chosen.file.map(files.index), chosen.value_id.map(value_ids.index)
        axes.plot(*place, "s", color=ink, label=label)
    axes.set_xticks(range(len(files)), files, rotation=90, fontsize=7)
    axes.set_yticks(range(len(value_ids)), value_ids)
    axes.set_title(f"{len(ties)} of {total:,} light sets give the printed sun at 18:00")
    axes.set(ylabel="value ID", xlim=(-0.7, len(files) - 0.3), ylim=(-0.7, len(value_ids) - 0.3))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def plot_hour_fit(sun: xr.DataArray, light_set: lights.Candidates, readings: list[str]) -> Figure:
    """How far one light set's sun is from a captured one through the day, under each reading."""
    figure, axes = canvas()
    clock = sun.hour.item()
    hours = np.union1d(np.linspace(0, 24, 289), [clock])
    for reading in readings:
        errors = lights.sun_errors(sun.values, light_set, hours, reading)[0]
        axes.plot(hours, errors, "-" if reading == "published" else "--", label=reading)
    axes.axvline(clock, color=GREY, linewidth=0.8)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="clock hour")
    axes.set(ylim=(0, None), ylabel="largest difference")
    axes.set_title(f"{light_set.names[0]} against the sun at {clock:.4f} h")
    figure.legend(loc="outside lower center", ncols=len(readings))
    return figure
