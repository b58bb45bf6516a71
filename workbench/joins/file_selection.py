"""Which draw-parameter file a map, a collision or a weather names.

Source: "Graphics parameters and environment selection", sections "File IDs: slot and sub id", "The game's own tables"
and "Collision selectors". A name such as `m11_01_0720` is a stem (`m11_01`), a slot (7) and a sub id (20). These
functions give names, not files: a name may be one that the game lacks, or that a partial folder does.
"""

from collections.abc import Collection, Mapping

import pandas as pd

from workbench.base.games import traits
from workbench.errors import MissingInput, UsageError
from workbench.game import Game
from workbench.game.columns import bare_name

FILES = "/param/drawparam/*.gparam.dcx"
MAP_FILES = "/param/drawparam/m??_??_????.gparam.dcx"  # with no layer's suffix
OUTDOOR_FILES = "/param/drawparam/*_weatheroutdoor.gparam.dcx"
LAYOUTS = "/map/mapstudio/*.msb.dcx"
OPEN_WORLD = ("m60", "m61")
EXPANSION_AREAS = ("m20", "m21", "m22", "m25", "m28", "m40", "m41", "m42", "m43", "m61")
WEATHER_BASE = "m00_00_0000_weatherbase"  # the only such file; how the game picks its id is not traced


def map_name(number: int) -> str:
    """The map that a param's decimal key stands for.

    >>> map_name(30010000)
    'm30_01_00_00'
    """
    digits = f"{number:08}"
    return f"m{digits[:-6]}_{digits[-6:-4]}_{digits[-4:-2]}_{digits[-2:]}"


def file_name(stem: str, slot: int = 0, sub_id: int = 0) -> str:
    """A selector of -1, which a collision stores for "none", counts as 0.

    >>> file_name("m11_01", 7, 20), file_name("m10_00", -1, -1)
    ('m11_01_0720', 'm10_00_0000')
    """
    return f"{stem}_{100 * max(slot, 0) + max(sub_id, 0):04}"


def outdoor_file(gparam_id: int) -> str:
    return f"m00_00_{gparam_id:04}_weatheroutdoor"


def own_stem(map: str) -> str:
    """A map's area and block. All tiles of an open world share one stem."""
    return family_stem(map) if map.startswith(OPEN_WORLD) else map[:6]


def family_stem(map: str) -> str:
    return f"{map[:3]}_00"


def names_listed(game: Game, pattern: str = MAP_FILES) -> set[str]:
    """The bare names of the files that are here, with any that an index or a path list adds."""
    try:
        listed = game.listed(pattern)
    except MissingInput:
        listed = []
    return set(map(bare_name, [*listed, *game.present(pattern)]))


def unlisted_note(game: Game, pattern: str = FILES) -> str:
    """A sentence on the files here that `Game.listed` lacks, such as a mod's. Empty with none, or with no list."""
    try:
        unlisted = sorted(map(bare_name, set(game.present(pattern)).difference(game.listed(pattern))))
    except MissingInput:
        return ""
    names = ", ".join(unlisted[:5]) + ", ..." * (len(unlisted) > 5)
    return names and f"Counted here, but not on the list of the game's files, so perhaps a mod's: {names}."


def listed_ids(game: Game, pattern: str = FILES) -> pd.DataFrame:
    """The `stem`, `id`, `layer` and `file` of each numbered name, for claims about names alone.

    If nothing lists the names, those of the files here are given, as a population that may be incomplete.
    """
    try:
        paths = game.listed(pattern)
    except MissingInput:
        paths = game.paths(pattern)
    names = pd.Series(map(bare_name, paths), dtype=str)
    parts = names.str.extract(r"^(?P<stem>[ms]\d\d_\d\d)_(?P<id>\d{4})_?(?P<layer>.*)")
    return parts.assign(file=names).dropna().astype({"id": int})


def look_up(game: Game, names: pd.Series, pattern: str = MAP_FILES) -> pd.DataFrame:
    """For each name, whether a readable `file` of it is `here`, and whether it is here or `listed`.

    The files are read, so a check that calls this is undecided in a folder that lacks some of them.
    """
    here, listed = game.gparam_files(pattern).file, names_listed(game, pattern)
    return pd.DataFrame({"file": names, "here": names.isin(here), "listed": names.isin(listed)})


def references(game: Game) -> dict[str, str]:
    """GparamRefSettings by stem: whose files each map uses. Sekiro has no such table."""
    if not traits(game.name).redirects_maps:
        return {}
    rows = game.param("GparamRefSettings")
    pairs = zip(rows.id.tolist(), rows.RefTargetMapId.tolist(), strict=True)
    return {own_stem(map_name(source)): own_stem(map_name(target)) for source, target in pairs if target >= 0}


def choose_stems(maps: Collection[str], names: Collection[str], table: Mapping[str, str]) -> dict[str, str]:
    """Each map's stem: the table's word, else its own if any file has it, else its family's if any file has that."""
    stems = {name[:6] for name in names}

    def choose(map: str) -> str:
        own, family = own_stem(map), family_stem(map)
        return table.get(own) or (family if own not in stems and family in stems else own)

    return {map: choose(map) for map in dict.fromkeys(maps)}


def map_stems(game: Game, maps: Collection[str]) -> dict[str, str]:
    """The stem of the files that each map uses. In Elden Ring this needs the regulation."""
    if not traits(game.name).redirects_maps:
        return {map: map[:6] for map in maps}
    return choose_stems(maps, names_listed(game), references(game))


def map_stem(game: Game, map: str) -> str:
    """`map_stems` for one map, such as "m31_02_00_00"."""
    return map_stems(game, [bare_name(map)])[bare_name(map)]


def collision_files(game: Game, collisions: pd.DataFrame, stems: Mapping[str, str] | None = None) -> pd.Series:
    """The name that each row of `Game.collisions` makes. `stems` replaces `map_stems`, to try another rule."""
    stems = map_stems(game, collisions["map"].unique()) if stems is None else stems
    selectors = zip(collisions["map"], collisions.selector_0, collisions.scene_byte_32.fillna(0), strict=True)
    return pd.Series([file_name(stems[map], *ids) for map, *ids in selectors], collisions.index, str, "file")


def weather_files(game: Game, weather: int) -> dict[str, str]:
    """The names that a row of Elden Ring's WeatherParam makes, by layer: "weatherbase" and "weatheroutdoor".

    A script's Change Weather takes another numbering, not a row's id.
    """
    rows = game.param("WeatherParam")
    ids = rows.GparamId[rows.id == weather]
    if ids.empty:
        raise UsageError(f"WeatherParam has no row {weather}: its ids are in `game.param('WeatherParam').id`")
    return {"weatherbase": WEATHER_BASE, "weatheroutdoor": outdoor_file(int(ids.iloc[0]))}
