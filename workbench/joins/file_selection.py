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
    listed = game.listed(pattern) if is_listed(game, pattern) else []
    return set(map(bare_name, [*listed, *game.present(pattern)]))


def is_listed(game: Game, pattern: str = FILES) -> bool:
    """Whether an archive's index or a path list gives every name that matches."""
    try:
        game.listed(pattern)
    except MissingInput:
        return False
    return True


def known_names(game: Game, pattern: str = FILES) -> set[str]:
    """The bare names of the game's files, for claims about names alone.

    They come from an index or a path list, with any that a mod adds. If nothing lists them, they are those of the
    files here, and the check that asks is partial.
    """
    if not is_listed(game, pattern):
        return set(map(bare_name, game.paths(pattern)))
    modded = game.present(pattern) if game.catalogue.overlays else []
    return set(map(bare_name, [*game.listed(pattern), *modded]))


def listed_ids(game: Game, pattern: str = FILES) -> pd.DataFrame:
    """The `stem`, `id`, `layer` and `file` of each of `known_names` that has a number."""
    names = pd.Series(sorted(known_names(game, pattern)), dtype=str)
    parts = names.str.extract(r"^(?P<stem>[ms]\d\d_\d\d)_(?P<id>\d{4})_?(?P<layer>.*)")
    return parts.assign(file=names).dropna().astype({"id": int})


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


def weather_files(game: Game, weather: int) -> dict[str, str]:
    """The names that a row of Elden Ring's WeatherParam makes, by layer: "weatherbase" and "weatheroutdoor".

    A script's Change Weather takes another numbering, not a row's id.
    """
    rows = game.param("WeatherParam")
    ids = rows.GparamId[rows.id == weather]
    if ids.empty:
        raise UsageError(f"WeatherParam has no row {weather}: its ids are in `game.param('WeatherParam').id`")
    return {"weatherbase": WEATHER_BASE, "weatheroutdoor": outdoor_file(int(ids.iloc[0]))}
