"""Which draw-parameter file fills each bank on a map, and at what weight.

Source: "Graphics parameters and environment selection", section "Banks and layers". It gives Sekiro's banks, and only
the two weather banks of Elden Ring, whose others are assumed to be Sekiro's.
"""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from workbench.base.games import traits
from workbench.errors import MissingInput, UsageError
from workbench.game import Game
from workbench.game.columns import bare_name
from workbench.game.draw_parameters import gparam_path
from workbench.joins import file_selection, weather_names
from workbench.models.banks import BANKS, ELDEN_RING_BANKS, SEKIRO_BANKS

DEFAULT, MAP_BASE, MAP = (SEKIRO_BANKS[name] for name in ("default", "MapBase", "m00_00_0000"))
WEATHER_BASE, WEATHER_OUTDOOR = ELDEN_RING_BANKS["WeatherBase"], ELDEN_RING_BANKS["WeatherOutdoor"]
_MAP_NAME = re.compile(r"m\d\d(_\d\d){1,3}")


class NotFound(MissingInput, UsageError):
    """Either a name is misspelt, or the files that have it are not here."""


class NoSuchFile(UsageError):
    """A slot and sub id name a file that the game is known to lack."""


@dataclass(frozen=True)
class Bank:
    file: str
    weight: float = 1
    assumed: tuple[str, ...] = ()
    is_here: bool = True  # whether this folder has the file
    if_passed_over: tuple[str, ...] = ()  # assumed as well when a lower bank supplies a field


def bank_files(
    game: Game,
    map: str,
    weather: int | str | None = None,
    slot: int = 0,
    sub_id: int = 0,
    *,
    wetness: float | None = None,
    files: Mapping[int, str | None] | None = None,
    weights: Mapping[int, float] | None = None,
) -> dict[int, Bank]:
    """The filled banks by number. `workbench.joins.values.value_at` describes the arguments."""
    if weather is None and wetness is not None:
        raise UsageError("wetness is the weight of a weather's file: give a weather too")
    doubt = () if traits(game.name).map_banks_published else (f"{game.title} fills banks 1, 4 and 5 as Sekiro does",)
    banks = {DEFAULT: Bank("default", 1, doubt), MAP_BASE: Bank("mapbase", 1, doubt)}
    banks[MAP] = _map_bank(game, map, slot, sub_id, doubt)
    if weather is not None:
        banks |= _weather_banks(game, weather, wetness)
    for number, name in (files or {}).items():
        banks.pop(_bank_number(number), None)
        if name is not None:
            banks[number] = Bank(_known_file(game, bare_name(name)))
    for number, weight in (weights or {}).items():
        if number not in banks:
            raise UsageError(f"bank {number} has a weight but no file: the filled ones are {sorted(banks)}")
        banks[number] = replace(banks[number], weight=weight)
    for number, bank in banks.items():
        if not 0 <= bank.weight <= 1:
            raise UsageError(f"expected a weight from 0 to 1 for bank {number}, found {bank.weight}")
    return {number: replace(bank, is_here=game.has(gparam_path(bank.file))) for number, bank in sorted(banks.items())}


def nearest(name: str, choices: Collection[str]) -> str:
    """The end of an error message that suggests the closest choices, if any is close."""
    by_key = {choice.casefold(): choice for choice in sorted(choices)}
    close = difflib.get_close_matches(name.casefold(), by_key, 3)
    return f": did you mean {' or '.join(repr(by_key[key]) for key in close)}?" if close else ""


def _map_bank(game: Game, map: str, slot: int, sub_id: int, doubt: tuple[str, ...]) -> Bank:
    if slot not in range(-1, 10) or sub_id not in range(-1, 100):
        raise UsageError(f"expected a slot up to 9 and a sub id up to 99, found {slot!r} and {sub_id!r}")
    stem, assumed = map_stem(game, map)
    name = file_selection.file_name(stem, int(slot), int(sub_id))
    if not _may_have(game, name):
        ids = sorted(other[-4:] for other in file_selection.names_listed(game) if other.startswith(stem))
        raise NoSuchFile(f"{game.title} has no {name}, and what it does then is not known; {stem} has {', '.join(ids)}")
    base = file_selection.file_name(stem)
    alone = () if name == base else (f"a field that the map's file lacks is not taken from {base}",)
    return Bank(name, 1, doubt + assumed, if_passed_over=alone)


def _require_layout(game: Game, map: str) -> None:
    """All tiles share one set of files, and a map's variants too, so only the layouts show that a name is wrong."""
    is_tile = map.startswith(file_selection.OPEN_WORLD)
    if len(map) == 6 and (not is_tile or map.endswith("_00")):
        return
    try:
        if game.has(f"/map/mapstudio/{map}.msb.dcx"):
            return
        names = file_selection.names_listed(game, file_selection.LAYOUTS)
    except MissingInput:  # their archive is locked, and the values do not need it
        return
    if any(name.startswith(map) for name in names):
        return
    if file_selection.is_listed(game, file_selection.LAYOUTS):
        raise UsageError(f"{game.title} has no map {map}{nearest(map, names)}")
    if is_tile and any(name.startswith(map[:3]) for name in names):
        raise NotFound(f"this folder has no tile {map}; {map[:3]}_00 stands for any tile", "layouts")


def map_stem(game: Game, map: str) -> tuple[str, tuple[str, ...]]:
    """The stem of a map's files, and what that rests on."""
    map = bare_name(map)
    if not _MAP_NAME.fullmatch(map):
        hint = nearest(map[:6], _stems(game))
        raise UsageError(f"expected a map such as 'm11_01' or 'm11_01_00_00', found {map!r}{hint}")
    own = file_selection.own_stem(map)
    _require_layout(game, map)
    try:
        table = file_selection.references(game)
    except MissingInput:
        if not _has_files(game, own):
            raise
        return own, ("the map uses its own files (the regulation was not read)",)
    if own in table or _has_files(game, own):
        return table.get(own, own), ()
    stems = _stems(game)
    if _listing(game) is None:
        raise MissingInput(
            f"this {game.title} folder has no draw parameters of {own}, and nothing lists the game's files"
            + nearest(own, stems),
            "draw-parameters",
        )
    is_map = any(name.startswith(own) for name in file_selection.names_listed(game, file_selection.LAYOUTS))
    if is_map and (stem := file_selection.map_stem(game, map)) in stems:
        return stem, (f"{own} has no files, so it uses its family's",)
    raise UsageError(f"{game.title} has no draw parameters for {map!r}{nearest(own, stems | set(table))}")


def _has_files(game: Game, stem: str) -> bool:
    """Listing a packed game is slow, and nearly every stem has a file 0000."""
    return game.has(gparam_path(file_selection.file_name(stem))) or stem in _stems(game)


def _stems(game: Game) -> set[str]:
    stems = {name[:6] for name in file_selection.names_listed(game)}
    if not stems:
        game.paths(file_selection.MAP_FILES)  # raises, with the remedy
    return stems


def _weather_banks(game: Game, weather: int | str, wetness: float | None) -> dict[int, Bank]:
    if not traits(game.name).has_weather:
        raise UsageError(f"{game.title} has no weather files: choose another of a map's files by slot and sub_id")
    weather, rows = weather_names.weather_id(weather), game.param("WeatherParam")
    if weather not in rows.id.to_numpy():
        raise UsageError(f"WeatherParam has no row {weather}: the named ones are {weather_names.choices()}")
    names = file_selection.weather_files(game, weather)
    settled = ("the wetness has settled",) if wetness is None else ()
    if wetness is None:
        wetness = float(rows.WetTime[rows.id == weather].iloc[0] > 0)
    return {
        WEATHER_BASE: Bank(names["weatherbase"], wetness, settled),
        WEATHER_OUTDOOR: Bank(
            names["weatheroutdoor"],
            1,
            ("the weather's outdoor file has full weight, even indoors: its weight is not traced",),
        ),
    }


def _bank_number(number: int) -> int:
    if number not in BANKS:
        raise UsageError(f"there is no bank {number!r}: banks are numbered 0 to {BANKS[-1]}")
    return number


def _known_file(game: Game, name: str) -> str:
    if "*" in name or "?" in name or not _may_have(game, name):
        names = file_selection.names_listed(game, file_selection.FILES)
        raise UsageError(f"{game.title} has no draw-parameter file {name!r}{nearest(name, names)}")
    return name


def _may_have(game: Game, name: str) -> bool:
    """False only if an index or a path list shows that the game has no such file."""
    return game.has(gparam_path(name)) or (listing := _listing(game)) is None or gparam_path(name) in listing


def _listing(game: Game) -> list[str] | None:
    try:
        return game.listed(file_selection.FILES)
    except MissingInput:
        return None
