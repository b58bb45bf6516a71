"""What the caller binds to a program, found by register or by reflected name."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from workbench.errors import UsageError
from workbench.formats.constant_layout import Leaf, locate
from workbench.formats.reflection import Record
from workbench.programs.execute_textures import Image, Sampler, Texture
from workbench.programs.form import COORDINATES, Resource
from workbench.programs.names import Load, Names, register

BUFFER_WORDS = 4 * 4096  # the most that a constant buffer holds
DTYPES = {"float": np.float32, "int": np.int32, "uint": np.uint32}
_REGISTER = re.compile(r"[btus]\d+(,space\d+)?")
_ROW = re.compile(r"c?(b\d+)\[(\d+)\]")
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}")

Recorded = Callable[[Resource], Any]


def location(resource: Resource) -> str:
    """Its register as HLSL writes it: t4, or t4,space1."""
    return register(resource) + f",space{resource.space}" * bool(resource.space)


def as_stored(given: Any) -> np.ndarray:
    """A buffer's contents. Bytes become words; Python's and numpy's 64-bit numbers become those of 32 bits."""
    if isinstance(given, bytes | bytearray | memoryview):
        return np.frombuffer(bytes(given).ljust(-(-len(given) // 4) * 4, b"\0"), np.uint32)
    array = np.asarray(given)
    narrow = {"float64": np.float32, "int64": np.int32, "uint64": np.uint32}.get(array.dtype.name)
    if array.dtype.kind not in "fiuV" or array.nbytes % 4:
        raise UsageError(f"expected a buffer as bytes or as numbers that fill whole words, found {given!r:.80}")
    return np.ascontiguousarray(array if narrow is None else array.astype(narrow))


def _as_constants(given: np.ndarray) -> np.ndarray:
    """Where no name gives a type, Python's numbers are floats: `[1, 0, 0, 0]` seldom means a denormal."""
    return given.astype(np.float32) if given.dtype in (np.int64, np.float64, bool) else given


def words_of(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint32)


class Bindings:
    """Nothing is converted, or asked of `recorded`, until the program uses it."""

    def __init__(
        self,
        reflection: Record | None,
        constants: Mapping[str, Any],
        resources: Mapping[str, Any],
        default: float | None,
        recorded: Recorded | None,
    ) -> None:
        self.blocks = [
            (location(Resource("cb", block["slot"], block.get("space", 0))), block)
            for block in (reflection or {}).get("blocks", ())
        ]
        self.names = {block["name"]: place for place, block in self.blocks}
        self.declared = (reflection or {}).get("resources", ())
        self.names |= {found["name"]: self._element(found, 0) for found in self.declared}
        self.reflection, self.default, self.recorded = reflection, default, recorded
        self.given = {self.register_of(name): value for name, value in resources.items()}
        self.settings: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
        for name, value in constants.items():
            if _REGISTER.fullmatch(name) or name in self.names:
                self.given[self.register_of(name)] = value
            else:
                self._set(name, value)
        self.written: dict[str, np.ndarray] = {}
        self.counters: dict[str, int] = {}
        self._bound: dict[str, Any] = {}

    def register_of(self, name: str) -> str:
        """The register that a name, an element such as `images[2]`, or a register means."""
        array, _, element = name.removesuffix("]").partition("[")
        for found in self.declared if element.isdigit() else ():
            if found["name"] == array:
                return self._element(found, int(element))
        if name not in self.names and not _REGISTER.fullmatch(name):
            known = ", ".join(f"{name} ({place})" for name, place in self.names.items()) or "no names"
            raise UsageError(f"the program binds nothing as {name}: it has {known}")
        return self.names.get(name, name)

    def describe(self, resource: Resource) -> str:
        place = location(resource)
        return next((f"{name} ({place})" for name, found in self.names.items() if found == place), place)

    def constant(self, buffer: Resource, word: np.ndarray, active: np.ndarray | None) -> np.ndarray:
        words, is_set = self._once(buffer, self._constants)
        word = np.minimum(word, BUFFER_WORDS)
        unset = ~is_set[word] if active is None else ~is_set[word] & active
        if unset.any():
            row, lane = divmod(int(np.broadcast_to(word, unset.shape)[unset][0]), 4)
            where = Names(self.reflection).constant(Load(buffer.space, buffer.slot, row, lane, False))
            raise UsageError(f"the program reads {where}, which is not set: give it in `constants`, or give `default`")
        return words[word]

    def sampler(self, resource: Resource) -> Sampler:
        found = self._once(resource, self._lookup) or Sampler()
        if not isinstance(found, Sampler):
            raise UsageError(f"expected {self.describe(resource)} to be a Sampler, found {found!r:.80}")
        return found

    def view(self, resource: Resource) -> Any:
        """An `Image`, the words of a raw or structured buffer, or a function. A UAV is a copy, kept in `written`."""
        return self._once(resource, self._view)

    def view_if_given(self, resource: Resource) -> None:
        if location(resource) in self.given:
            self.view(resource)

    def _once(self, resource: Resource, make: Callable[[Resource], Any]) -> Any:
        if (place := location(resource)) not in self._bound:
            self._bound[place] = make(resource)
        return self._bound[place]

    def _lookup(self, resource: Resource) -> Any:
        found = self.given.get(location(resource))
        return self.recorded(resource) if found is None and self.recorded else found

    def _view(self, resource: Resource) -> Any:
        found, name = self._lookup(resource), self.describe(resource)
        if found is None and (self.default is None or resource.role == "uav"):
            raise UsageError(f"the program uses {name}, which is not bound: give it in `resources`")
        if found is None:
            return lambda request: [self.default] * 4
        if callable(found) and resource.role == "srv" and resource.kind in COORDINATES:
            return found
        if resource.kind not in COORDINATES:
            found = as_stored(found)
            if resource.role == "uav":
                found = self.written[location(resource)] = found.copy()
            return words_of(found)
        dtype, texture = DTYPES[resource.type], found if isinstance(found, Texture) else Texture(found)
        if resource.role == "uav":
            texture = Texture(
                self.written.setdefault(location(resource), np.array(texture.levels[0], dtype, order="C"))
            )
        return Image(texture, resource.kind, dtype, name)

    def _constants(self, buffer: Resource) -> tuple[np.ndarray, np.ndarray]:
        """The words, and which of them are set. The last is what a read past the end gets."""
        whole = self._lookup(buffer)
        words = np.full(BUFFER_WORDS + 1, 0 if whole is not None else self.default or 0, np.float32).view(np.uint32)
        is_set = np.full(BUFFER_WORDS + 1, whole is not None or self.default is not None)
        if whole is not None:
            given = words_of(as_stored(whole if isinstance(whole, bytes) else _as_constants(np.asarray(whole))))[
                :BUFFER_WORDS
            ]
            words[: len(given)] = given
        for places, values in self.settings.get(location(buffer), ()):
            words[places], is_set[places] = values, True
        return words, is_set

    def _set(self, name: str, value: Any) -> None:
        given, (stem, _, swizzle) = np.asarray(value), name.rpartition(".")
        has_swizzle = bool(stem and _SWIZZLE.fullmatch(swizzle)) and not self._find(name, given)
        found = self._find(stem if has_swizzle else name, given)
        if len(found) != 1:
            raise UsageError(f"the program has {'several constants' if found else 'no constant'} named {name}")
        place, leaf = found[0]
        if np.dtype(leaf.dtype).itemsize != 4 or leaf.end > 4 * BUFFER_WORDS:
            raise UsageError(f"expected {name} to be of 32 bits and within {4 * BUFFER_WORDS} bytes")
        if leaf.dtype != "float32" and (given % 1).any():
            raise UsageError(f"expected whole numbers for {name}, which is {leaf.dtype}, found {value!r:.80}")
        places = leaf.read(np.arange(BUFFER_WORDS, dtype=np.uint32).tobytes()).view(np.uint32)
        if has_swizzle:
            lanes = ["xyzwrgba".index(letter) % 4 for letter in swizzle]
            if leaf.strides[-1:] != (4,) or max(lanes) >= leaf.shape[-1]:
                raise UsageError(f"{stem} has no lanes {swizzle}")
            places = places[..., lanes if len(lanes) > 1 else lanes[0]]
        try:
            values = np.broadcast_to(given.astype(leaf.dtype), places.shape).view(np.uint32)
        except ValueError:
            raise UsageError(f"expected {name} to have the shape {places.shape}, found {given.shape}") from None
        self.settings.setdefault(place, []).append((places, values))

    def _find(self, name: str, given: np.ndarray) -> list[tuple[str, Leaf]]:
        """The buffer and the place in it of each constant of this name, or of a row such as `b8[72]`."""
        if row := _ROW.fullmatch(name):
            return [(row[1], Leaf(name, 16 * int(row[2]), _as_constants(given).dtype.name, (4,), (4,)))]
        return [(place, leaf) for place, block in self.blocks if (leaf := locate(block, name))]

    @staticmethod
    def _element(found: Record, element: int) -> str:
        return location(Resource(found["role"], found["slot"] + element, found.get("space", 0)))
