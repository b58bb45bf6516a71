"""MSB map layouts of Sekiro and Elden Ring: environment boxes and points, collisions, and parts in general.

Offsets agree with SoulsFormatsNEXT. Boxes, points and collisions are few, and come as blocks of stored bytes that the
dtypes here describe; parts are many, and come as arrays.
"""

import struct
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.base.games import TITLES, titles
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, owners, records
from workbench.formats.records import layout

MAX_SECTIONS = 16
MAX_NAME_BYTES = 512
SMALLEST_ENTRY = 0x28  # a model; no layout lists more entries than would fit
ENV_POINT, ENV_BOX = 2, 17  # kinds of region
COLLISION = 5  # a kind of part
BOX = 5  # a shape
SHAPE_BYTES = {1: 4, 2: 4, 3: 8, 4: 8, BOX: 12, 6: 64}

_FIRST_SEKIRO_VERSION, _LAST_SEKIRO_VERSION = 20, 35  # Dark Souls III's are 3, and Sekiro's own 33 and 35
_LAST_ELDEN_RING_VERSION = 74  # of the base game 1.17; Nightreign's begin at 75, and a patch's may too
_ENTRIES_SAMPLED = 8
_SHORT_NAME = 32  # UTF-16 units, with the terminator; the games' own names are shorter
_UP_TO = np.tri(_SHORT_NAME, dtype=bool)  # row n picks n units and the terminator
_LAST_KIND = 63  # generous: the kinds of part end at 13
_MODELS, _REGIONS, _PARTS = 0, 2, 5  # places among the sections
_TITLES = {
    place: f"{title}_PARAM_ST\0".encode("utf-16-le")
    for place, title in {_MODELS: "MODEL", _REGIONS: "POINT", _PARTS: "PARTS"}.items()
}
_REGION = {"shape": (0x10, "<i4"), "position": (0x14, "3<f4"), "rotation": (0x20, "3<f4")}
_BOX = {
    "enable_distance": (0x00, "<f4"),
    "transition_distance": (0x04, "<f4"),
    "parallax": (0x08, "u1"),
    "priority": (0x09, "u1"),
    "group_word": (0x0A, "<i2"),
}
_PART_BYTES_READ = 0x78  # of 0xA0 in Sekiro, and 0xC0 in Elden Ring
_PART = {
    "name_at": (0x00, "<i8"),
    "placement": (0x20, "9<f4"),  # position, rotation and scale
    "masks_at": (0x50, "<i8"),
    "entity_at": (0x60, "<i8"),
    "graphics_at": (0x70, "<i8"),
}
_KINDS = {0: "map_piece", 2: "enemy", 4: "player", 5: "collision", 10: "dummy_enemy", 11: "connect_collision"}
PART_BLOCKS = ("names", "entities", "masks", "graphics")
GRAPHICS = np.dtype([(name, "<i4") for name in ("light_set", "fog", "scattering", "env_map")])
MASKS = layout(0x40, {"display_groups": (0x00, "4<u8"), "draw_groups": (0x20, "4<u8")})


@dataclass(frozen=True)
class Dialect:
    """What differs between the games."""

    kinds: dict[int, str]
    region: np.dtype
    region_entity: np.dtype
    box: np.dtype
    part: np.dtype
    part_entity: np.dtype
    collision: np.dtype
    scene: np.dtype


DIALECTS = {
    "sekiro": Dialect(
        kinds=_KINDS | {1: "object", 9: "dummy_object"},
        region=layout(0x60, _REGION),
        region_entity=layout(0x08, {"entity_id": (0x04, "<i4")}),
        box=layout(
            0x34, _BOX | {"mode": (0x24, "<i4"), "diffuse_scale": (0x28, "<f4"), "specular_scale": (0x2C, "<f4")}
        ),
        part=layout(_PART_BYTES_READ, _PART | {"kind": (0x08, "<i4"), "model": (0x10, "<i4")}),
        part_entity=layout(0x3C, {"entity_id": (0x00, "<i4"), "entity_groups": (0x1C, "4<u8")}),
        collision=layout(0x60, {}),
        scene=layout(0x50, {"selectors": (0x3C, "4i1"), "transition_time": (0x40, "<f4")}),
    ),
    "elden-ring": Dialect(
        kinds=_KINDS | {9: "dummy_asset", 13: "asset"},
        region=layout(0x68, _REGION),
        region_entity=layout(0x10, {"entity_id": (0x04, "<u4")}),
        box=layout(
            0x3C,
            _BOX | {"specular_scale": (0x24, "<f4"), "point_light_scale": (0x28, "<f4"), "word_34": (0x34, "<i2")},
        ),
        part=layout(_PART_BYTES_READ, _PART | {"kind": (0x0C, "<i4"), "model": (0x14, "<i4")}),
        part_entity=layout(
            0x3C,
            {
                "entity_id": (0x00, "<u4"),
                "uses_draw_param": (0x04, "u1"),
                "draw_param_id": (0x08, "<i2"),
                "entity_groups": (0x1C, "4<u8"),
            },
        ),
        collision=layout(0x50, {"override": (0x35, "u1")}),
        scene=layout(
            0x50,
            {"transition_time": (0x10, "<f4"), "selectors": (0x18, "4i1")}
            | {f"scene_byte_{offset}": (offset, "i1") for offset in (28, 29, 32, 33)},
        ),
    ),
}


class Region(NamedTuple):
    name: str
    record: bytes
    shape: bytes  # a box's is its width, depth and height
    type_data: bytes  # read for boxes only
    entity: bytes


class Collision(NamedTuple):
    name: str
    graphics: bytes
    scene: bytes
    type_data: bytes


class Layout:
    """A layout's table of contents. What its methods return holds no reference to `data`."""

    def __init__(self, data: bytes, game: str) -> None:
        binary.expect_magic(data, b"MSB ", "an MSB layout")
        self._data, self._dialect = data, DIALECTS[game]
        self._sections, self._break = _sections(data)
        if not self._sections:
            raise FormatError(self._break)
        if game not in (games := _owners(data, self._sections, self._break)):
            raise UnsupportedFormat(
                f"expected a layout of {TITLES[game]}, found one of {titles(games) or 'an unknown game'} "
                f"(version {_version(data)} at offset 0x10, {len(self._sections)} sections)"
            )

    def boxes(self) -> list[Region]:
        return self._regions(ENV_BOX, self._dialect.box.itemsize)

    def points(self) -> list[Region]:
        return self._regions(ENV_POINT, 0)

    def collisions(self) -> list[Collision]:
        found, dialect, seen = [], self._dialect, dict[str, int]()
        for start in self._of_kind(_PARTS, dialect.part.fields["kind"][1], COLLISION):  # type: ignore[index]
            name_at, type_at, graphics_at, scene_at = binary.unpack("<q96x3q", self._data, start, "a collision")
            graphics = self._block(start, graphics_at, GRAPHICS.itemsize, "a collision's graphics selectors")
            scene = self._block(start, scene_at, dialect.scene.itemsize, "a collision's scene block")
            type_data = self._block(start, type_at, dialect.collision.itemsize, "a collision's type data")
            found.append(Collision(_distinct(self._name(start + name_at), seen), graphics, scene, type_data))
        return found

    def parts(self, blocks: Collection[str], model: Callable[[str], object] | None = None) -> dict[str, np.ndarray]:
        """Arrays by part: "records", "models" (str or None), and those `blocks` of `PART_BLOCKS` that are asked for.

        `model` keeps the parts whose model's name it accepts. A block that a part lacks is zero.
        """
        starts, model_starts = self._entries(_PARTS), self._entries(_MODELS)
        models = self._names(model_starts + records.gather("<i8", self._data, model_starts, "a model"))
        is_wanted = np.array([*(bool(model(name)) for name in models), False]) if model else None
        if is_wanted is not None and not is_wanted.any():
            starts = starts[:0]
        stored = records.gather(self._dialect.part, self._data, starts, "a part")
        numbers = stored["model"].astype(np.int64)
        if len(unknown := numbers[(numbers < -1) | (numbers >= len(models))]):
            raise FormatError(f"expected parts to name one of the layout's {len(models)} models, found {unknown[0]}")
        parts = {"records": stored, "models": np.fromiter([*models, None], object)[numbers]}
        if "names" in blocks:
            names, seen = self._names(starts + stored["name_at"]), dict[str, int]()
            names = names if len(set(names)) == len(names) else [_distinct(name, seen) for name in names]
            parts["names"] = np.fromiter(names, object, len(names))
        if "entities" in blocks:
            places = starts + stored["entity_at"]
            parts["entities"] = records.gather(self._dialect.part_entity, self._data, places, "a part's entity data")
        if "masks" in blocks:
            parts["masks"] = self._optional(MASKS, starts, stored["masks_at"], "a part's draw groups")
        if "graphics" in blocks:
            parts["graphics"] = self._optional(GRAPHICS, starts, stored["graphics_at"], "a part's graphics selectors")
        return parts if is_wanted is None else {name: array[is_wanted[numbers]] for name, array in parts.items()}

    def _regions(self, kind: int, type_bytes: int) -> list[Region]:
        found, dialect, seen = [], self._dialect, dict[str, int]()
        for start in self._of_kind(_REGIONS, 8, kind):
            record = binary.span(self._data, start, dialect.region.itemsize, "a region")
            name_at, code, shape_at, entity_at, type_at = binary.unpack("<q8xi52x3q", record, 0, "a region")
            shape = self._block(start, shape_at, SHAPE_BYTES[code], "a region's shape") if code in SHAPE_BYTES else b""
            type_data = self._block(start, type_at, type_bytes, "a region's type data")
            entity = self._block(start, entity_at, dialect.region_entity.itemsize, "a region's entity data")
            found.append(Region(_distinct(self._name(start + name_at), seen), record, shape, type_data, entity))
        return found

    def _entries(self, section: int) -> np.ndarray:
        if section >= len(self._sections):
            raise FormatError(self._break)
        title_at, start, count = self._sections[section]
        binary.expect_magic(self._data, _TITLES[section], "the section that belongs here", title_at)
        return np.frombuffer(self._data, "<i8", count, start)

    def _of_kind(self, section: int, kind_offset: int, kind: int) -> list[int]:
        starts = self._entries(section)
        return starts[records.gather("<i4", self._data, starts + kind_offset, "an entry's kind") == kind].tolist()

    def _block(self, start: int, relative: int, size: int, what: str) -> bytes:
        if relative <= 0:
            raise FormatError(f"expected an offset to {what} in the entry at offset {start:#x}, found {relative}")
        return binary.span(self._data, start + relative, size, what)

    def _optional(self, dtype: np.dtype, starts: np.ndarray, relative: np.ndarray, what: str) -> np.ndarray:
        blocks = records.gather(f"V{dtype.itemsize}", self._data, starts + relative, what)
        blocks[relative == 0] = bytes(dtype.itemsize)
        return blocks.view(dtype)

    def _names(self, offsets: np.ndarray) -> list[str]:
        """Short, sound names are decoded in one step. Otherwise `_name` reads each, and says what is wrong."""
        with suppress(FormatError, UnicodeDecodeError):
            units = records.gather(f"V{2 * _SHORT_NAME}", self._data, offsets, "a name").view("<u2")
            lengths = (units == 0).reshape(-1, _SHORT_NAME).argmax(axis=1)
            text = units[_UP_TO.take(lengths, axis=0).ravel()].tobytes().decode("utf-16-le")
            if len(names := text.split("\0")[:-1]) == len(offsets):
                return names
        return [self._name(offset) for offset in offsets.tolist()]

    def _name(self, offset: int) -> str:
        name = binary.text(self._data, offset, "an entry's name")
        if len(name) * 2 > MAX_NAME_BYTES:
            raise FormatError(f"expected a name of at most {MAX_NAME_BYTES} bytes at offset {offset:#x}")
        return name


def owners_of(data: bytes) -> owners.Games:
    """The game that a layout is from, or none if it is no layout of a known one. `data` may be lazy."""
    return _owners(data, *_sections(data)) if data[:4] == b"MSB " else owners.UNSAID


def _owners(data: bytes, sections: list[tuple[int, int, int]], broken: str) -> owners.Games:
    if not 0 < (version := _version(data)) < 256:
        return owners.UNSAID
    count = (8 if version <= _LAST_SEKIRO_VERSION else 6) if broken else len(sections)
    if count == 8:
        return frozenset({"sekiro" if version >= _FIRST_SEKIRO_VERSION else "dark-souls-3"})
    if count != 6:
        return owners.UNSAID
    parts = _sample(data, sections, _PARTS)
    if _is_armored_core(data, parts):
        return frozenset({"armored-core-6"})
    if version > _LAST_ELDEN_RING_VERSION and _is_nightreign(data, _sample(data, sections, _MODELS), parts):
        return frozenset({"nightreign"})
    return frozenset({"elden-ring"})


def _is_armored_core(data: bytes, parts: list[int]) -> bool:
    """A part's kind is followed by its number within that kind: at 0x8 in Armored Core VI, at 0xC in Elden Ring."""

    def is_numbered(at: int) -> bool:
        seen: list[int] = []
        for start in parts:
            if (kind := _word(data, start + at)) > _LAST_KIND or _word(data, start + at + 4) != seen.count(kind):
                return False
            seen.append(kind)
        return True

    return is_numbered(0x8) and not is_numbered(0xC)


def _is_nightreign(data: bytes, models: list[int], parts: list[int]) -> bool:
    """The models' source paths name the project. Without any, its parts' entity data takes 80 bytes, and ours 64."""
    named = [game for start in models for game in owners.of_path_at(data, start + _word(data, start + 0x10))]
    if named:
        return 2 * named.count("nightreign") > len(named)
    return any(_word(data, start + 0x68) - _word(data, start + 0x60) == 80 for start in parts)


def _sample(data: bytes, sections: list[tuple[int, int, int]], place: int) -> list[int]:
    _, start, count = sections[place] if place < len(sections) else (0, 0, 0)
    return [_word(data, start + 8 * entry) for entry in range(min(count, _ENTRIES_SAMPLED))]


def _word(data: bytes, offset: int) -> int:
    """0 outside the data: telling whose a file is must not fail where reading it would."""
    return int.from_bytes(data[offset : offset + 4], "little")


def _version(data: bytes) -> int:
    return _word(data, 0x10)


def _sections(data: bytes) -> tuple[list[tuple[int, int, int]], str]:
    """Where each section's title and entry offsets are, and how many entries. Its last offset leads to the next.

    Where that chain breaks, this gives the sections before the break, and what is wrong.
    """
    sections, start = [], 0x10
    try:
        for _ in range(MAX_SECTIONS):
            count, title_at = struct.unpack("<4xIq", binary.span(data, start, 16, "a section's header"))
            if not 0 < count <= len(data) // SMALLEST_ENTRY:
                raise FormatError(f"expected a count of entries that fits the file at {start + 4:#x}, found {count}")
            (following,) = struct.unpack("<q", binary.span(data, start + 8 + 8 * count, 8, "the next section's offset"))
            sections.append((title_at, start + 0x10, count - 1))
            if not (start := following):
                return sections, ""
    except FormatError as error:
        return sections, str(error)
    return sections, f"expected at most {MAX_SECTIONS} sections, found another at offset {start:#x}"


def _distinct(name: str, seen: dict[str, int]) -> str:
    """A layout can repeat a name. The second becomes "name {2}", as in the community's editors."""
    seen[name] = count = seen.get(name, 0) + 1
    return name if count == 1 else f"{name} {{{count}}}"
