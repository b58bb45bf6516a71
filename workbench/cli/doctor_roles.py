"""The part of `doctor` that says which roles a game's frames fill."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.claims.plain import counted, first_few
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.frames import Frames

REMEDY = "A role may be absent from a scene. If it only has another name, give that in a manifest: see docs/roles.md."


def role_lines(frames: Frames) -> list[str]:
    """For each game that has frames, each role with the names that play it, or the near ones."""
    lines = []
    for game, title in GAMES.items():
        try:
            own = frames.of(game)
            lines += ["", f"Roles in {counted(len(own), 'frame')} of {title}:", *_of_one_game(own)]
        except WorkbenchError as error:
            lines += [f"The roles of {title} cannot be read: {error}"] * (not isinstance(error, LookupError))
    return [*lines, REMEDY] if any(" not found " in line for line in lines) else lines


def _of_one_game(frames: Frames) -> list[str]:
    from workbench.frames.misses import instead, nearest
    from workbench.reports.terminal import columns

    rows = []
    for role, of_role in frames.table(lambda frame: frame.roles.reset_index(names="role")).groupby("role", sort=False):
        found, near = ({name for names in of_role[column] for name in names} for column in ("found", "near"))
        wanted, count = of_role.wanted.iloc[0], sum(map(bool, of_role.found))
        if found:
            text = first_few(sorted(found)) + f" (in {counted(count, 'frame')})" * (count < len(frames))
        else:
            text = f"nothing like {' or '.join(wanted)}{instead(nearest(wanted, near), 'there is')}"
        rows.append((role, "found" if found else "not found", text + " (overridden)" * bool(of_role.overridden.any())))
    doubts = {
        "filtered, so a role may have been left out": lambda frame: frame.manifest.filtered,
        "with unnamed programs, which may play a role": lambda frame: (frame.programs.named_by == "").any(),
    }
    notes = [f"{counted(n, 'frame')} {text}." for text, has in doubts.items() if (n := sum(frames.each(has).values()))]
    return [f"  {line}" for line in columns(rows) + notes]
