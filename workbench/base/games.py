"""What differs between the two games. Other modules ask for a trait, and never compare a game's name."""

from dataclasses import dataclass
from typing import Literal

from workbench.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Traits:
    title: str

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


def traits(game: str) -> Traits:
    """A game's traits, by its name in options and results, such as "sekiro"."""
    if game not in TRAITS:
        raise UsageError(f"unknown game {game!r}: choose {' or '.join(TRAITS)}")
    return TRAITS[game]
