"""Frames' light tables and files' light sets as labelled arrays, their comparison, and plots."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench.base.games import traits
from workbench.claims.evidence import assume, remembered
from workbench.errors import MissingInput, Undecidable
from workbench.frames import misses
from workbench.frames.light_tables import BLOCK, captured_table
from workbench.frames.roles import LIGHT_DIRECTION, SUN
from workbench.game.programs import FLVER, MATERIALS, RENDERER
from workbench.joins import light_sets as lights
from workbench.models import light_sets as model
from workbench.plots.style import BLUE, GREY, ORANGE, SKY, canvas
from workbench.programs.bench import PIXELS, Bench, seeded
from workbench.programs.program import Program

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.frames import Frame, Frames
    from workbench.game import Game

DUSK = 18.0  # the hour of the page's frames of Sekiro
LANES, XYZ = list("xyzw"), list("xyz")
FIELDS = [field.removeprefix("Directional Light ") for field in model.FIELDS]
STATES = {"match": BLUE, "black": SKY, "differs": ORANGE, "unstored": "#e4e6ea"}
MAX_PLOTTED = 40
LIGHT = np.array([2, 6, -3]) / 7  # a direction along no axis
TABLE_SETS = 225
FORWARD = re.compile(r"_Fwd(S?Sdw)?(?![A-Za-z])")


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
    """Four lanes for each light set and each entry of one more axis, labelled."""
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
    names = first["name"].str.split(".").str[-1]
    first = first[(first.block_size == size) & names.isin(frame.spellings(LIGHT_DIRECTION))]
    draws = set()
    for program in set(first.program):
        for event in frame.ids(program):
            with suppress(MissingInput):  # programs that share a name need not share constants
                if frame.value(event, LIGHT_DIRECTION, stage="ps").size == 4:
                    draws.add(event)
    if not draws:
        others = sorted(set(names).difference(frame.spellings(LIGHT_DIRECTION)))[:3]
        miss = f"frame {frame.name} has no forward draw that reads one light set"
        miss += misses.instead(others, "its blocks at b5 start with")
        raise MissingInput(f"{miss}: capture one{misses.or_override(LIGHT_DIRECTION)}", "frames")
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
    whole = {"sets": first["shape"][0], "bytes": first["strides"][0]}
    layout = list(map(_field, fields.itertuples()))
    end = max(field["offset"] + field["size"] for field in layout)
    if (rest := whole["bytes"] - end) > 0:
        layout.append({"offset": end, "size": rest, "type": f"u8[{rest}]", "name": "padding"})
    return whole | {"offsets": offsets.to_dict(), "fields": layout}


def _field(leaf: Any) -> dict[str, Any]:
    """A constant of one set, as a record layout lists it. Its first axis runs over the sets."""
    shape, strides = leaf.shape[1:], leaf.strides[1:]
    dtype = np.dtype(leaf.type)
    size = dtype.itemsize + sum(
        (length - 1) * stride for length, stride in zip(shape, strides, strict=True)
    )
    kind = f"{dtype.kind}{8 * dtype.itemsize}" + "".join(f"[{length}]" for length in shape)
    return {"offset": leaf.offset, "size": size, "type": kind, "name": leaf.name.partition(".")[2]}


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


def sun_program(game: Game) -> Program:
    """The deferred sun's pixel program, as the game ships it."""
    return game.program("GXLightAcc_DDirLightShadowed1.ppo", RENDERER)


def installed_set(sun: Program) -> tuple[int, int, list[str]]:
    """How many light sets a program declares, the bytes of one, and its members' names."""
    blocks = (sun.reflection or {}).get("blocks", ())
    fields = [field for block in blocks if block["name"] == BLOCK for field in block["fields"]]
    if len(fields) != 1 or not {"members", "count"} <= fields[0].keys():
        found = ", ".join(field["name"] for field in fields) or "nothing"
        raise Undecidable(f"expected an array of structs in {BLOCK}, found {found}")
    return fields[0]["count"], fields[0]["stride"], [one["name"] for one in fields[0]["members"]]


def member(program: Program, name: str) -> str:
    """The full name of a light set's member, which a forward program may declare with a prefix."""
    if len(found := program.constants_named(f"{name}$")) != 1:
        raise Undecidable(f"{program.name} declares {', '.join(found) or 'nothing'} for {name}")
    return found[0]


def selected_rows(sun: Program) -> tuple[str, str, pd.Series]:
    """The texture and lane that choose a set, and how many rows each selector moves the reads."""
    rows = sun.constant("b5").operand("index")
    selector = rows.leaves()
    reads = selector.sources().accesses
    reads = reads[[bool(sun.access(r).lanes("xyzw") & selector) for r in reads.register]]
    if len(selector) != 1 or len(reads) != 1:
        found = ", ".join(selector.formulas) or "nothing"
        raise Undecidable(f"the table's row is computed from {found}, and not from one texel")
    lane = next(lane for lane in LANES if sun.access(*reads.register).lanes(lane) & selector)
    stored = (np.arange(TABLE_SETS) + 0.01) / 255  # so that cutting off and rounding agree
    found_rows = rows.evaluate({selector: stored}, cases=TABLE_SETS).view("i4")
    moved = np.unique(found_rows - found_rows[0], axis=1)
    if moved.shape[1] != 1:
        raise Undecidable("the reads of the table do not all move alike with the selector")
    return reads["name"].iloc[0], lane, pd.Series(moved[:, 0])


def sun_light(
    sun: Program,
    rows: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    normal: np.ndarray | None = None,
) -> np.ndarray:
    """(target, pixel, channel): the light of set 0, black but for `rows`, on seeded pixels.

    Each alpha is 0, to select that set. With a `normal`, so is each green, Sekiro's translucency.
    """
    held = {row: [*LIGHT, 1] if row.startswith("Vec") else 0 for row in model.LIGHT_ROWS}
    table = {f"b5[{n}]": value for n, value in enumerate((held | dict(rows or {})).values())}
    kept = np.array([1, normal is None, 1, 0])
    gbuffer = set(sun.accesses.query("kind == '2d' and register != 't32'").register)
    textures = {register: seeded(register, 4, 0.25, 0.75) * kept for register in gbuffer}
    if normal is not None:
        textures["t0"] = np.tile([*(normal * 0.5 + 0.5), 0], (PIXELS, 1))
    trial = Bench(sun).run(table | dict(constants or {}), textures)
    return np.array([trial[f"SV_Target{n}"][:, :3] for n in (0, 1)], float)


def lit_values(sun: Program) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every value that depends on Vec_0, with the seeded normal and direction of each case."""
    normal, light = (_directions(subject) for subject in ("normal", "light"))
    given = {sun.access("t0").lanes(lane): normal[:, n] * 0.5 + 0.5 for n, lane in enumerate(XYZ)}
    return _values_with(sun, light, given), normal, light


def adds_view(sun: Program) -> bool:
    """Whether three values are the direction plus a unit vector that does not depend on it."""
    light = _directions("light")
    with_light, without = (_values_with(sun, direction, {}) for direction in (light, 0 * light))
    added = [without.T[_fits(lane, with_light - without)] for lane in light.T]
    moving = [[value for value in values if value.std() > 1e-3] for values in added]
    return any(
        np.allclose(np.linalg.norm(view, axis=0), 1, atol=1e-3)
        for view in itertools.product(*moving)
    )


def is_among(expected: np.ndarray, values: np.ndarray) -> bool:
    """Whether a column of `values` is `expected` in every case."""
    return bool(_fits(expected, values).any())


def _fits(expected: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Which columns of a program's values are the expected ones on every pixel."""
    return np.isclose(values, expected[:, None], atol=1e-3).all(axis=0)


def _directions(subject: str) -> np.ndarray:
    """A seeded unit vector for each pixel."""
    vectors = seeded(subject, 3, -1, 1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _values_with(sun: Program, light: np.ndarray, given: Mapping[Any, np.ndarray]) -> np.ndarray:
    """The values that the sun program computes from a given Vec_0."""
    name = member(sun, "Vec_0")
    lanes = {sun.constant(f"{name}.{lane}"): light[:, n] for n, lane in enumerate(XYZ)}
    values = sun.constant(name).uses(conditions=False).evaluate({**given, **lanes}, cases=PIXELS)
    return np.nan_to_num(values, nan=0, posinf=0, neginf=0)


def lake_roots(game: Game) -> pd.DataFrame:
    """The lake program's square roots that go as sqrt(1 - c / Vec_0.w), each with its c."""
    lake = game.program("M[PlacidLake]_FwdSdw.ppo", MATERIALS)
    sharpness = lake.constant(f"{member(lake, 'Vec_0')}.w")
    w, rows = np.geomspace(0.2, 5, PIXELS), []
    for root in sharpness.uses(conditions=False).where("sqrt"):
        at_w, limit, at_zero = (
            root.evaluate({sharpness: value}, cases=PIXELS)[:, 0] for value in (w, 1e9, 0.0)
        )
        usable = np.isfinite(limit) & (limit > 0)
        c = w[usable] * (1 - (at_w[usable] / limit[usable]) ** 2)
        if len(c) > 16 and c.min() > 0 and np.ptp(c) < 1e-3 * c.min():
            rows.append((round(float(np.median(c)), 5), at_zero[usable][0]))
    return pd.DataFrame(rows, columns=["c", "at w = 0"], dtype=float)


@remembered
def ambient_census(game: Game) -> pd.DataFrame:
    """For each forward FLVER program, whether it `declares` and `reads` AmbientSH, and how."""

    def ask(program: Program) -> dict[str, Any] | None:
        if not FORWARD.search(program.name):
            return None
        declares = bool(program.constants_named("AmbientSH"))
        reads = declares and any(program.reads(f"b5[{row}]") for row in (12, 13, 14))
        formulas = {_ambient_formula(program, row) for row in (12, 13, 14) if reads}
        return {"declares": declares, "reads": reads, "formula": " or ".join(sorted(formulas))}

    assume("The page's forward FLVER programs are gxflvershader's Fwd, FwdSdw and FwdSSdw.")
    census = game.program_census(ask, "*.ppo", FLVER)
    census = census[census.problem == ""].reindex(
        columns=["program", "declares", "reads", "formula"]
    )
    return census.astype({"program": str, "declares": bool, "reads": bool})


def _ambient_formula(program: Program, row: int) -> str:
    """A row of (1, 0, 0, 100) gives n.x + 100, clamped or not. That tells n for other rows."""
    lanes = [program.constant(f"b5[{row}].{lane}") for lane in LANES]
    try:
        after = program.constant(f"b5[{row}]").uses(conditions=False)
    except Undecidable as error:
        return str(error)

    def values(held: np.ndarray) -> np.ndarray:
        found = after.evaluate(dict(zip(lanes, held.T, strict=True)), cases=PIXELS)
        return np.nan_to_num(found, nan=0, posinf=0, neginf=0).astype(float)

    tried = seeded("ambient", 4, -1, 1)
    normal = [values(np.array([*axis, 100.0])) - 100 for axis in np.eye(3)]
    dot, found = np.einsum("acv,ca->cv", normal, tried[:, :3]) + tried[:, 3:], values(tried)
    takes_row = (np.ptp(normal, axis=1) > 1e-3).all(axis=0)
    if np.isclose(found, dot.clip(0), atol=1e-3).all(axis=0)[takes_row].any():
        return "max(0, dot)"
    may_clamp = after.where("max", "min", "saturate", "lt", "ge")
    is_dot = np.isclose(found, dot, atol=1e-3).all(axis=0).any()
    return "dot" if is_dot and not may_clamp else "not recognised"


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
