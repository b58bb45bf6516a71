"""Tables of what the map layouts place. `map` is a name such as "m10_00_00_00", a `*` pattern, or None for all.

Positions and sizes are in metres in the map's own frame, rotations in degrees, all as the stored f32. Where a layout
repeats a name, the second is "name {2}", so that `map` and `name` identify a row.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from workbench.base.bulk import collector_paused
from workbench.base.games import traits
from workbench.claims.evidence import remembered
from workbench.errors import FormatError
from workbench.formats import binary, msb
from workbench.game.columns import file_column, file_pattern, objects, optional_integers, table, texts
from workbench.game.damage import PartlyDamaged
from workbench.game.part_table import PartTable

if TYPE_CHECKING:
    import pandas as pd

_NUMBER = re.compile(r"[A-Za-z_]*([0-9]{1,9})(?![0-9])")
_NO_SIZE = struct.pack("<3f", math.nan, math.nan, math.nan)


class Entries(NamedTuple):
    """One kind of entry, from every layout read."""

    paths: list[str]
    counts: list[int]
    items: list[Any]

    @property
    def labels(self) -> dict[str, Any]:
        return {"map": file_column(self.paths, self.counts), "name": texts([item.name for item in self.items])}

    def decoded(self, block: str, dtype: np.dtype) -> np.ndarray:
        return np.frombuffer(b"".join([getattr(item, block) for item in self.items]), dtype)

    def raw(self, *blocks: str) -> pd.DataFrame:
        return table(self.labels | {block: objects(getattr(item, block) for item in self.items) for block in blocks})


class Layouts(PartlyDamaged):
    def env_boxes(self, map: str | None = None) -> pd.DataFrame:
        """One row per environment-map box, in stored order.

        ========================================= =====================================================================
        map, name, number                         `number` is the digits of `Env_Box<n>`, or missing
        group_word                                the s16 at 0x0A of the type data
        group (Elden Ring)                        the probe group: `group_word`, or `number` where that is -1
        x, y, z, rotation_x, _y, _z               the middle of the box's floor, and its rotation
        width, depth, height, shape               along x, z and y; NaN unless `shape` is 5, a box
        entity_id
        enable_distance, transition_distance      the f32 at 0x00 and 0x04
        parallax, priority                        the bytes at 0x08 and 0x09, named for their use in Sekiro
        mode, diffuse_scale, specular_scale       Sekiro: the s32 at 0x24, and the f32 at 0x28 and 0x2C
        specular_scale, point_light_scale, word_34  Elden Ring: the f32 at 0x24 and 0x28, and the s16 at 0x34
        ========================================= =====================================================================
        """
        boxes, dialect = self._lighting(_pattern(map), "boxes"), msb.DIALECTS[self.name]
        stored, type_data = boxes.decoded("record", dialect.region), boxes.decoded("type_data", dialect.box)
        sizes = [
            box.shape if is_box else _NO_SIZE
            for box, is_box in zip(boxes.items, stored["shape"] == msb.BOX, strict=True)
        ]
        width, depth, height = np.frombuffer(b"".join(sizes), "<f4").reshape(-1, 3).T
        columns = boxes.labels | {"group_word": type_data["group_word"]} | _placement(stored)
        columns |= {"width": width, "depth": depth, "height": height, "number": _numbers(boxes)}
        if traits(self.name).boxes_have_groups:
            overrides = type_data["group_word"] != -1
            columns["group"] = columns["number"].copy()
            columns["group"][overrides] = type_data["group_word"][overrides]
        entities = boxes.decoded("entity", dialect.region_entity)
        return table(columns | {"shape": stored["shape"]} | _fields(entities) | _fields(type_data))

    def env_box_bytes(self, map: str | None = None) -> pd.DataFrame:
        """The stored bytes of each box's `record`, `shape`, `type_data` and `entity`, in the rows of `env_boxes`."""
        return self._lighting(_pattern(map), "boxes").raw("record", "shape", "type_data", "entity")

    def env_points(self, map: str | None = None) -> pd.DataFrame:
        """One row per environment-map point: map, name, number, x, y, z, rotation_x, _y, _z and entity_id."""
        points, dialect = self._points(_pattern(map)), msb.DIALECTS[self.name]
        columns = points.labels | {"number": _numbers(points)} | _placement(points.decoded("record", dialect.region))
        return table(columns | _fields(points.decoded("entity", dialect.region_entity)))

    def collisions(self, map: str | None = None) -> pd.DataFrame:
        """One row per collision part, in stored order.

        ========================================= =====================================================================
        map, name
        light_set, fog, scattering, env_map       value IDs in the active draw parameters
        selector_0 to selector_3                  the scene block's signed bytes; the first is the file's slot, or -1
        scene_byte_32, override                   Elden Ring's sub id, signed, and the unsigned byte at 0x35 of the
                                                  type data; both missing in Sekiro
        transition_time                           the scene block's f32
        scene_byte_28, _29, _33                   Elden Ring only, signed
        ========================================= =====================================================================
        """
        collisions, dialect = self._lighting(_pattern(map), "collisions"), msb.DIALECTS[self.name]
        graphics = _fields(collisions.decoded("graphics", msb.GRAPHICS))
        scene = _fields(collisions.decoded("scene", dialect.scene))
        selectors = {f"selector_{index}": column for index, column in enumerate(scene.pop("selectors").T)}
        rest = graphics | scene | _fields(collisions.decoded("type_data", dialect.collision))
        absent = [None] * len(collisions.items)
        sub_ids = {name: optional_integers(rest.pop(name, absent)) for name in ("scene_byte_32", "override")}
        return table(collisions.labels | {"light_set": rest.pop("light_set")} | selectors | sub_ids | rest)

    def collision_bytes(self, map: str | None = None) -> pd.DataFrame:
        """The stored bytes of each collision's `scene` block and `type_data`, in the rows of `collisions`."""
        return self._lighting(_pattern(map), "collisions").raw("scene", "type_data")

    def parts(
        self,
        map: str | None = None,
        *,
        model: str | None = None,
        with_draw_param: bool = False,
        columns: str | Iterable[str] = (),
    ) -> pd.DataFrame:
        """One row per placed part, in stored order.

        Elden Ring has half a million. To save time and memory, keep only those whose `model` matches a pattern, in any
        letter case, or those that name a PartsDrawParam row, and name the `columns` that you want.

        ========================================= =====================================================================
        map, name, model
        kind                                      such as "map_piece", "asset" or "collision"; an unknown one's number
        x, y, z, rotation_x, _y, _z, scale_x, _y, _z
        entity_id                                 as stored: "none" is -1 in Sekiro and 0 in Elden Ring
        entity_groups                             a tuple of the IDs in use
        draw_groups, display_groups               tuples of the set bits' numbers, 0 to 255
        light_set, fog, scattering, env_map       value IDs; missing for kinds that store none
        uses_draw_param, draw_param_id            Elden Ring: the PartsDrawParam row, and the byte that turns it on
        ========================================= =====================================================================
        """
        wanted = (columns,) if isinstance(columns, str) else tuple(columns)
        return self._parts(_pattern(map), model, with_draw_param, wanted)

    @remembered
    def _lighting(self, pattern: str, table: str) -> Entries:
        layouts = self._boxes_and_collisions(pattern)
        sound = self._sound(pattern, {path: tables[table] for path, tables in layouts.items()})
        for path in sound:
            for error in (other for other in layouts[path].values() if isinstance(other, FormatError)):
                self._note_damage(path, error)
        return _entries(sound, list(sound.values()))

    @remembered
    def _boxes_and_collisions(self, pattern: str) -> dict[str, dict[str, Any]]:
        """From one pass, since decompression is most of the cost."""
        return self._layouts(
            pattern,
            lambda layout: {"boxes": binary.attempt(layout.boxes), "collisions": binary.attempt(layout.collisions)},
        )

    @remembered
    def _points(self, pattern: str) -> Entries:
        layouts = self._layouts(pattern, msb.Layout.points)
        return _entries(layouts, list(layouts.values()))

    @remembered
    @collector_paused()
    def _parts(self, pattern: str, model: str | None, with_draw_param: bool, columns: tuple[str, ...]) -> pd.DataFrame:
        parts = PartTable(self.name, model, with_draw_param, columns)
        return parts.joined(self._layouts(pattern, parts.piece))

    def _layouts(self, pattern: str, take: Callable[[msb.Layout], Any]) -> dict[str, Any]:
        return self.parse(pattern, lambda data: take(msb.Layout(data, self.name)))


def _pattern(map: str | None) -> str:
    return file_pattern("/map/mapstudio", map, ".msb.dcx")


def _entries(paths: Iterable[str], by_layout: Sequence[Sequence[Any]]) -> Entries:
    return Entries(
        list(paths), [len(layout) for layout in by_layout], [item for layout in by_layout for item in layout]
    )


def _numbers(regions: Entries) -> Any:
    matches = [_NUMBER.match(region.name) for region in regions.items]
    return optional_integers([int(match[1]) if match else None for match in matches])


def _fields(stored: np.ndarray) -> dict[str, np.ndarray]:
    return {name: stored[name] for name in stored.dtype.names or ()}


def _vector(prefix: str, vectors: np.ndarray) -> dict[str, np.ndarray]:
    return {prefix + axis: column for axis, column in zip("xyz", vectors.T, strict=True)}


def _placement(stored: np.ndarray) -> dict[str, np.ndarray]:
    return _vector("", stored["position"]) | _vector("rotation_", stored["rotation"])
