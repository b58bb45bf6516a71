"""Writes MSB map layouts. Keywords are named after the columns of the tables that read them back."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

Vector = Sequence[float]
Patches = Mapping[str, Mapping[int, bytes]]

# Each settable field's block, offset, format and default, by game.
_BOX = {
    "enable_distance": ("type_data", 0x00, "f", 0),
    "transition_distance": ("type_data", 0x04, "f", 2),
    "parallax": ("type_data", 0x08, "B", 0),
    "priority": ("type_data", 0x09, "B", 10),
    "group_word": ("type_data", 0x0A, "h", -1),
}
_BOX_FIELDS = {
    "sekiro": _BOX
    | {
        "mode": ("type_data", 0x24, "i", 0),
        "diffuse_scale": ("type_data", 0x28, "f", 1),
        "specular_scale": ("type_data", 0x2C, "f", 1),
    },
    "elden-ring": _BOX
    | {
        "specular_scale": ("type_data", 0x24, "f", 1),
        "point_light_scale": ("type_data", 0x28, "f", 1),
        "word_34": ("type_data", 0x34, "h", 0),
    },
}
_GRAPHICS = {
    name: ("graphics", 4 * at, "i", 0) for at, name in enumerate(["light_set", "fog", "scattering", "env_map"])
}
_PART_FIELDS: dict[str, dict[str, Any]] = {
    "sekiro": {},
    "elden-ring": {"uses_draw_param": ("entity", 0x04, "B", 0), "draw_param_id": ("entity", 0x08, "h", 0)},
}
_COLLISION_FIELDS = {
    "sekiro": {f"selector_{at}": ("scene", 0x3C + at, "b", -1) for at in range(4)}
    | {"transition_time": ("scene", 0x40, "f", -1)},
    "elden-ring": {f"selector_{at}": ("scene", 0x18 + at, "b", -1) for at in range(4)}
    | {f"scene_byte_{at}": ("scene", at, "b", -1) for at in (28, 29, 32, 33)}
    | {"transition_time": ("scene", 0x10, "f", -1), "override": ("type_data", 0x35, "B", 255)},
}
_KINDS = {"map_piece": 0, "enemy": 2, "player": 4, "collision": 5, "dummy_enemy": 10, "connect_collision": 11}
_PART_KINDS = {
    "sekiro": _KINDS | {"object": 1, "dummy_object": 9},
    "elden-ring": _KINDS | {"dummy_asset": 9, "asset": 13},
}

# Where a record holds the offset of each of its blocks.
_MODEL_SLOTS = {"name": 0x00, "sib": 0x10}
_REGION_SLOTS = {"name": 0x00, "list_a": 0x30, "list_b": 0x38, "shape": 0x48, "entity": 0x50, "type_data": 0x58}
_PART_SLOTS = {
    "name": 0,
    "sib": 0x18,
    "masks": 0x50,
    "entity": 0x60,
    "type_data": 0x68,
    "graphics": 0x70,
    "scene": 0x78,
}


class Entry:
    """A record and the blocks that follow it."""

    def __init__(self, name: str, slots: Mapping[str, int], **sizes: int) -> None:
        self.name, self.slots = name, slots
        self.blocks = {block: bytearray(size) for block, size in sizes.items() if size}
        self.blocks["name"] = bytearray(f"{name}\0".encode("utf-16-le"))

    def put(self, block: str, offset: int, format: str, *values: Any) -> None:
        struct.pack_into("<" + format, self.blocks[block], offset, *values)

    def fill(self, known: Mapping[str, Any], given: Mapping[str, Any], patches: Patches | None) -> None:
        if unknown := given.keys() - known.keys():
            raise TypeError(f"{self.name} has no {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
        for name, (block, offset, format, default) in known.items():
            self.put(block, offset, format, given.get(name, default))
        for block, changes in (patches or {}).items():
            for offset, data in changes.items():
                self.put(block, offset, f"{len(data)}s", data)

    def to_bytes(self) -> bytes:
        data = self.blocks["record"].copy()
        for block, slot in self.slots.items():
            if block in self.blocks:
                struct.pack_into("<q", data, slot, len(data))
                data += self.blocks[block] + bytes(-len(self.blocks[block]) % 8)
        return bytes(data)


@dataclass
class Layout:
    """A layout under construction. Blocks that no table reads are left out or zero.

    `patch={"type_data": {0x10: b"..."}}` overwrites any bytes of an entry's blocks: "record", "shape", "entity",
    "type_data", "graphics" or "scene".

    >>> layout = Layout("elden-ring").add_box(902, (1, 2, 3), size=(10, 20, 5), group_word=901)
    >>> layout = layout.add_collision("h001300", selector_0=1).add_part("AEG096_010_9000", "asset")
    """

    game: str
    models: dict[str, int] = field(default_factory=dict)  # each one's kind
    regions: list[Entry] = field(default_factory=list)
    parts: list[Entry] = field(default_factory=list)

    def add_box(
        self,
        name: str | int,
        position: Vector = (0, 0, 0),
        size: Vector = (10, 10, 10),
        rotation: Vector = (0, 0, 0),
        *,
        shape: int = 5,
        entity_id: int | None = None,
        patch: Patches | None = None,
        **fields: float,
    ) -> Self:
        """A number n stands for the name `Env_Box<n>`. `size` is width, depth and height: along x, z and y."""
        name = name if isinstance(name, str) else f"Env_Box{name:03}"
        box = self._region(name, 17, shape, position, rotation, entity_id)
        box.blocks["shape"] = bytearray(struct.pack("<3f", *size))
        box.fill(_BOX_FIELDS[self.game], fields, patch)
        return self

    def add_point(
        self,
        name: str | int,
        position: Vector = (0, 0, 0),
        rotation: Vector = (0, 0, 0),
        *,
        entity_id: int | None = None,
    ) -> Self:
        """A number n stands for the name `Env_Point<n>`."""
        self._region(name if isinstance(name, str) else f"Env_Point{name:03}", 2, 0, position, rotation, entity_id)
        return self

    def add_collision(self, name: str, **fields: Any) -> Self:
        """Takes the keywords of `add_part`, and any column of `Game.collisions`. Signed bytes are -1, not 255."""
        return self.add_part(name, "collision", **fields)

    def add_part(
        self,
        name: str,
        kind: str | int = "map_piece",
        *,
        model: str | None = None,
        position: Vector = (0, 0, 0),
        rotation: Vector = (0, 0, 0),
        scale: Vector = (1, 1, 1),
        entity_id: int | None = None,
        entity_groups: Sequence[int] = (),
        draw_groups: Iterable[int] = (),
        display_groups: Iterable[int] = (),
        patch: Patches | None = None,
        **fields: float,
    ) -> Self:
        """`model` defaults to the name without its last `_` and what follows."""
        code = _PART_KINDS[self.game][kind] if isinstance(kind, str) else kind
        model = model or name.rpartition("_")[0] or name
        self.models.setdefault(model, {13: 10, 11: 5, 10: 2, 9: 1 if self._is_sekiro else 10}.get(code, code))
        has_graphics, is_collision = code not in (4, 11), code == 5
        sizes = {"masks": 0x188, "entity": 0x58, "graphics": 0x20 * has_graphics, "scene": 0x50 * is_collision}
        part = Entry(name, _PART_SLOTS, record=0xA0 if self._is_sekiro else 0xC0, sib=2, type_data=0x60, **sizes)
        part.put("record", 0x08 if self._is_sekiro else 0x0C, "i4xi", code, list(self.models).index(model))
        part.put("record", 0x20, "9f", *position, *rotation, *scale)
        part.put("masks", 0, "32s32s", _mask(display_groups), _mask(draw_groups))
        part.put("entity", 0, "I", self._entity(entity_id))
        part.put("entity", 0x1C, "8I", *map(self._entity, [*entity_groups, *[None] * (8 - len(entity_groups))]))
        known = _PART_FIELDS[self.game] | (_GRAPHICS if has_graphics else {})
        part.fill(known | (_COLLISION_FIELDS[self.game] if is_collision else {}), fields, patch)
        self.parts.append(part)
        return self

    def to_bytes(self) -> bytes:
        models = [Entry(name, _MODEL_SLOTS, record=0x28, sib=2) for name in self.models]
        for model in models:
            model.put("record", 8, "i", self.models[model.name])
        lists = {"MODEL": models, "EVENT": [], "POINT": self.regions, "ROUTE": [], "LAYER": [], "PARTS": self.parts}
        sections = {f"{name}_PARAM_ST": entries for name, entries in lists.items()}
        if self._is_sekiro:
            sections |= {"MAPSTUDIO_PARTS_POSE_ST": [], "MAPSTUDIO_BONE_NAME_STRING": []}
        data = bytearray(b"MSB " + struct.pack("<2i4B", 1, 0x10, 0, 0, 1, 0xFF))
        for left, (name, entries) in zip(reversed(range(len(sections))), sections.items(), strict=True):
            title = f"{name}\0".encode("utf-16-le")
            pieces = [title + bytes(-len(title) % 8), *(entry.to_bytes() for entry in entries)]
            offsets = list(accumulate(map(len, pieces), initial=len(data) + 0x18 + 8 * len(entries)))
            data += struct.pack("<2i", 35 if self._is_sekiro else 73, len(entries) + 1)
            data += struct.pack(f"<{len(offsets)}q", *offsets[:-1], offsets[-1] if left else 0) + b"".join(pieces)
        return bytes(data)

    @property
    def _is_sekiro(self) -> bool:
        return self.game == "sekiro"

    def _entity(self, entity_id: int | None) -> int:
        return (entity_id if entity_id is not None else -1 if self._is_sekiro else 0) & 0xFFFFFFFF

    def _region(
        self, name: str, kind: int, shape: int, position: Vector, rotation: Vector, entity_id: int | None
    ) -> Entry:
        record = 0x60 if self._is_sekiro else 0x68
        region = Entry(name, _REGION_SLOTS, record=record, list_a=2, list_b=2, entity=0x10, type_data=0x40)
        region.put("record", 8, "i4xi6f", kind, shape, *position, *rotation)
        region.put("entity", 0, "iI", -1, self._entity(entity_id))
        self.regions.append(region)
        return region


def _mask(groups: Iterable[int]) -> bytes:
    return sum(1 << int(group) for group in set(groups)).to_bytes(32, "little")
