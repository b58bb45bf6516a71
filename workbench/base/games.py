"""What differs between the two games. Other modules ask for a trait, and never compare a game's name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from workbench.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Traits:
    title: str

    # The install
    executable: str  # as a game path
    steam_id: int
    steam_folder: str
    keys_folder: str  # in BinderKeys
    paramdex_folder: str
    archives: Mapping[str, tuple[str, ...]]  # the top folders that each holds; the first archive holds all others

    # Files
    params: str  # the binder that holds them
    has_regulation: bool  # that binder is versioned, and the built-in layouts describe its params
    materials: tuple[str, str]  # a pattern for their binders, and the members' suffix
    boxes_have_groups: bool
    parts_name_draw_params: bool
    linked_starts_have_slot: bool  # a slot number precedes the id where a script starts a linked one's event
    packages_have_tiers: bool
    volume_decode_published: bool  # the page reads it from the game's own program
    collision_is_readable: bool

    # Draw parameters
    merge: Literal["ascending", "descending"]  # the order in which banks are walked; each order has its own arithmetic
    interpolate_flags: bool  # a field can take the next key unblended, and a blend stops at its two keys
    map_banks_published: bool  # the page says which files fill banks 1, 4 and 5
    has_weather: bool
    redirects_maps: bool  # a param can send a map to another map's files

    # Frames
    light_set_bytes: int
    light_set_ambient: bool
    light_tolerance: float  # how closely a set must match a file; wider where the clock runs between keys
    clock_constant: str | None
    sky_material: str
    stencil_regions_shade: bool
    shifts_drawing_frame: bool  # draws are translated from the map's own frame


TRAITS = {
    "elden-ring": Traits(
        title="Elden Ring",
        executable="/eldenring.exe",
        steam_id=1245620,
        steam_folder="ELDEN RING",
        keys_folder="EldenRing_PC",
        paramdex_folder="er",
        archives={
            "data0": (),
            "data1": ("asset",),
            "data2": ("map",),
            "data3": ("chr",),
            "dlc": ("asset", "map", "chr"),
        },
        params="/regulation.bin",
        has_regulation=True,
        materials=("/material/allmaterial*.matbinbnd.dcx", ".matbin"),
        boxes_have_groups=True,
        parts_name_draw_params=True,
        linked_starts_have_slot=True,
        packages_have_tiers=True,
        volume_decode_published=False,
        collision_is_readable=True,
        merge="descending",
        interpolate_flags=True,
        map_banks_published=False,
        has_weather=True,
        redirects_maps=True,
        light_set_bytes=224,
        light_set_ambient=False,
        light_tolerance=1e-3,
        clock_constant="FC_TimeOfDay",
        sky_material="M[Clouds9]*",
        stencil_regions_shade=False,
        shifts_drawing_frame=True,
    ),
    "sekiro": Traits(
        title="Sekiro",
        executable="/sekiro.exe",
        steam_id=814380,
        steam_folder="Sekiro",
        keys_folder="Sekiro_PC",
        paramdex_folder="sdt",
        archives={"data1": (), "data2": ("parts",), "data3": ("action", "chr"), "data4": ("obj",), "data5": ("map",)},
        params="/param/gameparam/gameparam.parambnd.dcx",
        has_regulation=False,
        materials=("/mtd/allmaterial*.mtdbnd.dcx", ".mtd"),
        boxes_have_groups=False,
        parts_name_draw_params=False,
        linked_starts_have_slot=False,
        packages_have_tiers=False,
        volume_decode_published=True,
        collision_is_readable=False,
        merge="ascending",
        interpolate_flags=False,
        map_banks_published=True,
        has_weather=False,
        redirects_maps=False,
        light_set_bytes=288,
        light_set_ambient=True,
        light_tolerance=1e-4,
        clock_constant=None,
        sky_material="M[Sky]*",
        stencil_regions_shade=True,
        shifts_drawing_frame=False,
    ),
}
GAMES = {name: game.title for name, game in TRAITS.items()}

# Other games of the engine share these formats and many names. They are recognised only to be refused.
TITLES = GAMES | {
    "nightreign": "Elden Ring Nightreign",
    "armored-core-6": "Armored Core VI",
    "dark-souls-3": "Dark Souls III",
}
EXECUTABLES = {name: game.executable for name, game in TRAITS.items()} | {
    "nightreign": "/nightreign.exe",
    "armored-core-6": "/armoredcore6.exe",
    "dark-souls-3": "/darksoulsiii.exe",
}


def traits(game: str) -> Traits:
    """A game's traits, by its name in options and results, such as "sekiro"."""
    if game not in TRAITS:
        raise UsageError(f"unknown game {game!r}: choose {' or '.join(TRAITS)}")
    return TRAITS[game]


def titles(games: Iterable[str]) -> str:
    """For a message.

    >>> titles({"sekiro", "dark-souls-3"})
    'Sekiro or Dark Souls III'
    """
    return " or ".join(TITLES[game] for game in sorted(games, key=list(TITLES).index))
