"""What each region draw's program says, beside its box. Builds on `joins.regions`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pandas as pd

from workbench.errors import MissingInput
from workbench.joins.regions import drawn_boxes

if TYPE_CHECKING:
    from workbench.frames import Frames
    from workbench.game import Game

CASTLE = "m11_01_00_00"
ASHINA = ("m11_00_00_00", CASTLE, "m11_02_00_00")
DRAW = ["frame", "event"]
NEAR = 0.01  # metres: close enough to name a box, whatever the rounding


def variants(programs: pd.Series) -> pd.Series:
    """A region program's name without its stem and shape: "DiffSpcPcc", "DiffSpc Lerp", or "Stencil" for any such.

    A name with a tag that the page does not explain says nothing certain of what the program does, and gives "other".
    So does a draw with no pixel program, which goes by its vertex program's name.

    >>> variants(pd.Series(["GXEnvMapRegion[Box][Diff]", "GXEnvMapRegion[Box][Diff][Fast]"])).tolist()
    ['Diff', 'other']
    """

    def variant(tags: list[str]) -> str:
        name = "Stencil" if "Stencil" in tags else " ".join(tag for tag in tags if tag != "Box")
        return name if re.fullmatch("Stencil|(Diff|Spc|DiffSpc)(Pcc)?( Lerp| LerpDiff)?", name) else "other"

    return programs.str.findall(r"\[(\w+)\]").map(variant)


def known_draws(frames: Frames, game: Game) -> pd.DataFrame:
    """The rows of `drawn_boxes` that have exactly one box and a known program, with its `variant`."""
    draws = drawn_boxes(frames, game, tolerance=NEAR).dropna(subset="name").query("not ambiguous")
    draws = draws[variants(draws.program) != "other"]
    if draws.empty:
        raise MissingInput("no region draw matches one box of these layouts: give the frames' own build", "layouts")
    return draws.assign(variant=variants(draws.program)).reset_index(drop=True)


def one_frame(rows: pd.DataFrame, name: str | None = None) -> pd.DataFrame:
    """The rows of the frame whose counts are set beside the published ones: the one named, else the fullest."""
    if name is not None and name not in set(rows.frame):
        raise MissingInput(f"frame {name} has nothing for this claim: choose another example frame", "frames")
    return rows[rows.frame == (name or rows.frame.mode().min())]
