"""The edits to a map layout: its boxes, collisions, environment points and placed parts."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.errors import FormatError
from workbench.game import Game
from workbench.joins.builds.edits import Edit, row_edits


def layout_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    def edits(kind: str, table: str) -> Iterator[Edit]:
        before, after = (getattr(game, table)(path) for game in (old, new))
        return row_edits(kind, path, before, after, "name", is_placed=True)

    yield from edits("box", "env_boxes")
    yield from edits("point", "env_points")
    # A collision's selectors are in one table and its placement in another, and together they are one edit.
    collisions = {edit.name: edit for edit in edits("collision", "collisions")}
    try:
        parts = list(edits("part", "parts"))
    except FormatError:  # damaged parts cost no collision
        yield from collisions.values()
        raise
    names = {name for game in (old, new) for name in game.collisions(path).name} if parts else set()
    for edit in parts:
        if edit.name in names:
            known = collisions.get(edit.name, replace(edit, kind="collision"))
            cells = tuple({cell.field: cell for cell in known.cells + edit.cells}.values())
            collisions[edit.name] = replace(known, cells=cells, size=max(known.size, edit.size))
    yield from collisions.values()
    yield from (edit for edit in parts if edit.name not in names)
