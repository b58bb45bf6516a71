"""The table of `Game.parts`. It can have half a million rows, so only the columns that are wanted are read."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.base.games import traits
from workbench.base.patterns import matcher
from workbench.claims.declared import choose
from workbench.errors import UsageError
from workbench.formats import msb
from workbench.game.columns import file_column, objects, optional_integers, table, texts

if TYPE_CHECKING:
    import pandas as pd

Piece = dict[str, np.ndarray]
_PLACEMENT = [prefix + axis for prefix in ("", "rotation_", "scale_") for axis in "xyz"]
_GRAPHICS = list(msb.GRAPHICS.names or ())


class PartTable:
    """Give each layout to `piece`, and all the pieces to `joined`."""

    def __init__(self, game: str, model: str | None, with_draw_param: bool, columns: Sequence[str]) -> None:
        if with_draw_param and not traits(game).parts_name_draw_params:
            raise UsageError(f"{traits(game).title}'s parts name no PartsDrawParam row")
        self._dialect, self._with_draw_param = msb.DIALECTS[game], with_draw_param
        self._model = None if model is None else matcher(model, any_case=True)
        blocks = {"map": "", "name": "names", "kind": "", "model": "", **dict.fromkeys(_PLACEMENT, "")}
        blocks |= dict.fromkeys(self._dialect.part_entity.names or (), "entities")
        blocks |= dict.fromkeys(msb.MASKS.names or (), "masks") | dict.fromkeys(_GRAPHICS, "graphics")
        self._columns = [choose("column of parts()", name, blocks) for name in columns or blocks]
        self._blocks = {blocks[name] for name in self._columns} | ({"entities"} if with_draw_param else set())

    def piece(self, layout: msb.Layout) -> Piece:
        """Copies, so that the records, thrice their size, can go."""
        parts = layout.parts(self._blocks, self._model)
        if self._with_draw_param:
            rows = np.flatnonzero(parts["entities"]["draw_param_id"])
            parts = {name: array[rows] for name, array in parts.items()}
        stored = parts["records"]
        piece = {"kind": stored["kind"].copy(), "model": parts["models"], "placement": stored["placement"].copy()}
        if "names" in parts:
            piece["name"] = parts["names"]
        if "graphics" in parts:
            piece |= {"graphics": parts["graphics"].view(("<i4", 4)), "has_graphics": stored["graphics_at"] != 0}
        for block in (parts[name] for name in ("entities", "masks") if name in parts):
            for name in filter(self._columns.__contains__, block.dtype.names or ()):
                if name in _TUPLES:
                    piece[name], piece[f"new {name}"] = _runs(block[name])
                else:
                    piece[name] = block[name].copy()
        return piece

    def joined(self, pieces: dict[str, Piece]) -> pd.DataFrame:
        """`pieces` are by path. Each part of one is let go at once, so that the table is never held twice."""
        counts = [len(piece["kind"]) for piece in pieces.values()]

        def whole(name: str) -> np.ndarray:
            return np.concatenate([piece.pop(name) for piece in pieces.values()])

        columns: dict[str, Any] = {}
        for name in filter(self._columns.__contains__, _TUPLES):
            columns[name] = _decode_each(whole(name), _TUPLES[name]).take(whole(f"new {name}").cumsum() - 1)
        columns |= dict(zip(_PLACEMENT, map(np.array, whole("placement").T), strict=True))
        if "graphics" in self._blocks:
            present, stored = whole("has_graphics"), zip(_GRAPHICS, whole("graphics").T, strict=True)
            columns |= {name: optional_integers(ids, present) for name, ids in stored if name in self._columns}
            del stored
        columns |= {"map": file_column(pieces, counts), "kind": self._kinds(whole("kind"))}
        for name in (name for name in self._columns if name not in columns):
            columns[name] = texts(whole(name), copy=False) if name in ("name", "model") else whole(name)
        return table({name: columns[name] for name in self._columns})

    def _kinds(self, codes: np.ndarray) -> Any:
        import pandas as pd

        positions, distinct = pd.factorize(codes)
        return texts([self._dialect.kinds.get(code) or str(code) for code in distinct.tolist()]).take(positions)


def _runs(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours often share a block of four words. This gives each run's block, and whether each row starts a run."""
    packed, is_new = blocks.view("V32")[:, 0].copy(), np.ones(len(blocks), bool)
    words = packed.view("u8")  # in one line, since numpy is slow along an axis of four
    is_new[1:] = (words[4:] != words[:-4]).view("u4")
    return packed[is_new], is_new


def _decode_each(blocks: np.ndarray, decode: Callable[[bytes], Iterable[tuple[int, ...]]]) -> np.ndarray:
    """Each distinct block is decoded once."""
    stored = blocks.tolist()
    distinct = dict.fromkeys(stored)
    decoded = dict(zip(distinct, decode(b"".join(distinct)), strict=True))
    return objects(map(decoded.get, stored))


def _ids_in_use(blocks: bytes) -> list[tuple[int, ...]]:
    return [tuple(n for n in groups if n not in (0, 0xFFFFFFFF)) for groups in struct.iter_unpack("<8I", blocks)]


def _set_bits(masks: bytes) -> list[tuple[int, ...]]:
    """For each mask of 256 bits."""
    places = np.flatnonzero(np.unpackbits(np.frombuffer(masks, np.uint8), bitorder="little").view(bool))
    bounds = places.searchsorted(np.arange(0, len(masks) * 8 + 1, 256)).tolist()
    numbers = places.astype(np.uint8).tobytes()  # the low byte is the place within a mask
    return [tuple(numbers[start:end]) for start, end in pairwise(bounds)]


_TUPLES = {"entity_groups": _ids_in_use, "display_groups": _set_bits, "draw_groups": _set_bits}
