"""Textures and samplers for running a program. Arrays are laid out as in `workbench.models.sampling`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import MissingInput, Undecidable, UsageError
from workbench.models import sampling
from workbench.programs.form import COORDINATES

_COMPARISONS: dict[str, Callable[..., np.ndarray]] = {
    "less": np.less,
    "less_equal": np.less_equal,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "always": lambda reference, texels: np.ones_like(texels),
    "never": lambda reference, texels: np.zeros_like(texels),
}
_ADDRESSES: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "clamp": lambda texel, size: np.clip(texel, 0, size - 1),
    "wrap": lambda texel, size: texel % size,
    "mirror": lambda texel, size: np.minimum(texel % (2 * size), (-1 - texel) % (2 * size)),
    "mirror_once": lambda texel, size: np.minimum(np.maximum(texel, -1 - texel), size - 1),
    "border": lambda texel, size: texel,
}
_GATHERED = ((0, 1), (1, 1), (1, 0), (0, 0))  # steps along u and v from the first texel


@dataclass(frozen=True)
class Sampler:
    """A sampler's state.

    Parameters
    ----------
    filter
        "linear" or "point"; or three of them, for minification, magnification and between levels.
    address
        "clamp", "wrap", "mirror", "mirror_once" or "border"; or three of them, for u, v and w.
    border
        The border's colour. None if it is not known: then a read of the border raises MissingInput.
    compare
        When the program's value passes against a texel: "less", "less_equal", "equal", "not_equal", "greater",
        "greater_equal", "always" or "never".
    levels
        The lowest and the highest level that may be read.
    fraction_bits
        8 rounds the weights as hardware does. By default they are exact.

    Examples
    --------
    >>> Sampler("point", address="wrap").addresses
    ('wrap', 'wrap', 'wrap')
    """

    filter: str | tuple[str, ...] = "linear"
    address: str | tuple[str, ...] = "clamp"
    border: tuple[float, float, float, float] | None = (0, 0, 0, 0)
    compare: str | None = None
    levels: tuple[float, float] = (0, np.inf)
    fraction_bits: int | None = None

    def __post_init__(self) -> None:
        for given, known in ((self.filters, ("linear", "point")), (self.addresses, _ADDRESSES)):
            if len(given) != 3 or not set(given) <= set(known):
                raise UsageError(f"expected one or three of {', '.join(known)}, found {given}")
        if self.compare not in (None, *_COMPARISONS):
            raise UsageError(f"expected a comparison among {', '.join(_COMPARISONS)}, found {self.compare!r}")

    @property
    def filters(self) -> tuple[str, ...]:
        return (self.filter,) * 3 if isinstance(self.filter, str) else tuple(self.filter)

    @property
    def addresses(self) -> tuple[str, ...]:
        return (self.address,) * 3 if isinstance(self.address, str) else tuple(self.address)


class Texture:
    """A texture with several levels, the largest first. For one level, its array is enough.

    Parameters
    ----------
    *levels
        Arrays of (height, width, channels), behind layers, depth or a cube's six faces where the texture has them.
    """

    def __init__(self, *levels: ArrayLike) -> None:
        self.levels = levels


class Request(NamedTuple):
    """One instruction's read of a texture. Each array has one element for each of `invocations`."""

    register: str  # such as "t25"
    operation: str  # HLSL's method, such as "SampleLevel" or "Load"
    kind: str  # "2d", "cube" ...
    sampler: str | None  # its register
    invocations: np.ndarray  # the numbers of the vertices, pixels or threads that read, in row order
    operands: dict[str, np.ndarray]  # u, v, level, compare ..., as `workbench.programs.form.Access` names them

    @property
    def coordinates(self) -> np.ndarray:
        """(invocations, axes): u, v, w and the layer, as far as the texture has them. For a cube, the direction."""
        return np.column_stack([self.operands[axis] for axis in COORDINATES[self.kind] if axis in self.operands])

    @property
    def level(self) -> np.ndarray | None:
        """The level that the program asks for, if it names one."""
        return self.operands.get("level")


class Image:
    """A texture or typed buffer as a program sees it. Each level is (layers, ..., width, channels).

    A cube's faces count as layers, and a multisampled texture's samples as its innermost extent.
    """

    def __init__(self, texture: Texture, kind: str, dtype: type, name: str) -> None:
        self.kind, self.name = kind, name
        self.is_cube, self.is_array = kind.startswith("cube"), kind.endswith("array")
        self.axes = [axis for axis in COORDINATES[kind] if axis != "layer"][: 2 if self.is_cube else 3]
        self.axes = ["sample"] * ("ms" in kind) + self.axes
        self.levels = [self._level(np.asarray(level), dtype) for level in texture.levels]
        if not self.levels:
            raise UsageError(f"expected {name} to have at least one level")

    def size(self, level: np.ndarray) -> np.ndarray:
        """Four integers for each level asked for. Of a level that does not exist, only the last is not 0."""
        rows = []
        for texels in self.levels:
            extents, last = list(texels.shape[-2:0:-1]), len(self.levels)
            last = extents.pop(0) if "ms" in self.kind else last
            extents += [len(texels) // (6 if self.is_cube else 1)] * self.is_array
            rows.append([*[*extents, 0, 0][:3], last])
        return np.array([*rows, [0, 0, 0, last]], np.uint32)[np.minimum(level.view(np.uint32), len(rows))]

    def load(self, operands: dict[str, np.ndarray]) -> np.ndarray:
        """Outside the texture, its channels are 0."""
        level = operands.get("level", np.zeros(1, np.int32))
        if level.min() == level.max() and 0 <= level[0] < len(self.levels):
            return _fetch(self.levels[level[0]], self._place(operands), 0)
        found = np.zeros((len(level), self.levels[0].shape[-1]), self.levels[0].dtype)
        for number, texels in enumerate(self.levels):
            found = np.where((level == number)[:, None], _fetch(texels, self._place(operands), 0), found)
        return found

    def store(self, operands: dict[str, np.ndarray], channel: int, values: np.ndarray) -> None:
        """A store outside the texture is dropped."""
        words, inside = self.words(operands)
        if channel < self.levels[0].shape[-1]:
            self.levels[0].reshape(-1)[words[inside] + channel] = values[inside].view(self.levels[0].dtype)

    def words(self, operands: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Where each texel starts in the flattened first level, and whether it lies inside."""
        texel, inside = _flat(self.levels[0], self._place(operands))
        return texel * self.levels[0].shape[-1], inside

    def level_of_detail(self, operands: dict[str, np.ndarray], sampler: Sampler) -> tuple[np.ndarray, np.ndarray]:
        """The level that is read, and the one asked for. Filtering is never anisotropic."""
        if "level" in operands:
            level = operands["level"].astype(float)
        elif "ddx_u" in operands:
            level = np.log2(np.maximum(self._footprint(operands, "ddx_"), self._footprint(operands, "ddy_")))
        elif len(self.levels) > 1 or sampler.filters[0] != sampler.filters[1]:
            raise needs_neighbours(f"the level at which {self.name} is sampled")
        else:
            level = np.zeros(len(operands["u"]))
        level = level + operands.get("bias", 0)
        clamped = np.fmax(np.fmin(np.fmax(level, sampler.levels[0]), sampler.levels[1]), operands.get("min_level", 0))
        return np.clip(clamped, 0, len(self.levels) - 1), level

    def sample(self, operands: dict[str, np.ndarray], sampler: Sampler) -> np.ndarray:
        level, asked = self.level_of_detail(operands, sampler)
        minify, magnify, between = (name == "linear" for name in sampler.filters)
        level = level if between else np.floor(level + 0.5)
        is_linear = np.where(asked > 0, minify, magnify)
        found = self._from_levels(level.astype(np.intp), is_linear, operands, sampler)
        if (blended := np.flatnonzero(level % 1)).size:
            some = _some(operands, blended)
            above = self._from_levels(level[blended].astype(np.intp) + 1, is_linear[blended], some, sampler)
            found[blended] = sampling.lerp(found[blended], above, (level[blended, None] % 1).astype(np.float32))
        return found

    def gather(self, operands: dict[str, np.ndarray], sampler: Sampler, channel: int) -> np.ndarray:
        if self.is_cube or len(self.axes) != 2:
            raise Undecidable(f"a gather from the {self.kind} texture {self.name} is not run: give a function")
        read = partial(self._texels, self.levels[0], operands, sampler)
        u, v = (np.floor(along).astype(np.intp) for along in self._positions(self.levels[0], operands, sampler, True))
        corners = [read([u + right, v + down]) for right, down in _GATHERED]
        return np.column_stack([channels(texels)[0 if "compare" in operands else channel] for texels in corners])

    def _level(self, texels: np.ndarray, dtype: type) -> np.ndarray:
        outer = [*["layers"] * self.is_array, *["6"] * self.is_cube]
        expected = len(outer) + len(self.axes) + 1
        shaped = texels[..., None] if texels.ndim == expected - 1 else texels
        if (
            shaped.ndim != expected
            or shaped.shape[-1] > 4
            or not shaped.size
            or (self.is_cube and shaped.shape[-4] != 6)
        ):
            names = {"u": "width", "v": "height", "w": "depth", "index": "elements", "sample": "samples"}
            wanted = ", ".join([*outer, *(names[axis] for axis in self.axes[::-1]), "up to 4 channels"])
            raise UsageError(f"expected {self.name} to have the shape ({wanted}), found {texels.shape}")
        return np.ascontiguousarray(shaped, dtype).reshape(-1, *shaped.shape[len(outer) :])

    def _place(self, operands: dict[str, np.ndarray]) -> list[np.ndarray]:
        along = [operands[axis] + operands.get(f"offset_{axis}", 0) for axis in self.axes]
        return [*along, operands.get("layer", np.zeros(1, np.int32))]

    def _footprint(self, operands: dict[str, np.ndarray], step: str) -> np.ndarray:
        """How many texels one pixel's step covers."""
        change = np.column_stack([operands[step + axis] for axis in "uvw" if axis in operands]).astype(float)
        if self.is_cube:
            direction = _direction(operands)
            axes = sampling.CUBE_AXES[sampling.cube_coordinates(direction)[0]]
            at, by = (np.einsum("nij,nj->ni", axes, vector) for vector in (direction, change))
            change = (by[:, :2] * at[:, 2:] - at[:, :2] * by[:, 2:]) / (2 * at[:, 2:] ** 2)
        return np.linalg.norm(change * self.levels[0].shape[-2:0:-1], axis=1)

    def _from_levels(
        self, level: np.ndarray, is_linear: np.ndarray, operands: dict[str, np.ndarray], sampler: Sampler
    ) -> np.ndarray:
        found = np.empty((len(level), 1 if "compare" in operands else self.levels[0].shape[-1]), np.float32)
        ways = 2 * level + is_linear
        for way in np.flatnonzero(np.bincount(ways)):
            chosen = slice(None) if (ways == way).all() else np.flatnonzero(ways == way)
            read = self._from_cube if self.is_cube else self._from_level
            found[chosen] = read(self.levels[way // 2], _some(operands, chosen), sampler, bool(way % 2))
        return found

    def _from_level(
        self, texels: np.ndarray, operands: dict[str, np.ndarray], sampler: Sampler, is_linear: bool
    ) -> np.ndarray:
        positions = self._positions(texels, operands, sampler, is_linear)
        before = [np.floor(along).astype(np.intp) for along in positions]
        weights = [(along - texel).astype(np.float32) for along, texel in zip(positions, before, strict=True)]

        def filtered(*outer: np.ndarray) -> np.ndarray:
            if (axis := len(before) - len(outer) - 1) < 0:
                return self._texels(texels, operands, sampler, list(outer))
            first, weight = filtered(before[axis], *outer), weights[axis]
            if not (is_linear and weight.any()):
                return first
            between = sampling.lerp(first, filtered(before[axis] + (weight > 0), *outer), weight[:, None])
            return np.where(weight[:, None] > 0, between, first)  # a texel without weight may be infinite

        return filtered()

    def _from_cube(
        self, texels: np.ndarray, operands: dict[str, np.ndarray], sampler: Sampler, is_linear: bool
    ) -> np.ndarray:
        direction, cube = np.nan_to_num(_direction(operands)), _layer(operands, len(texels) // 6)
        direction[~direction.any(axis=1), 2] = 1
        if not is_linear:
            face, uv = sampling.cube_coordinates(direction)
            on_face = operands | {"u": uv[:, 0], "v": uv[:, 1], "layer": 6 * cube + face}
            return self._from_level(texels, on_face, Sampler(compare=sampler.compare), False)
        if "compare" in operands:
            raise Undecidable(f"a filtered comparison with the cube {self.name} is not run: give a function")
        found, cube = np.empty((len(direction), texels.shape[-1]), np.float32), np.broadcast_to(cube, len(direction))
        for number in np.unique(cube):
            found[cube == number] = sampling.sample_cube([texels[6 * number :][:6]], direction[cube == number])
        return found

    def _positions(
        self, texels: np.ndarray, operands: dict[str, np.ndarray], sampler: Sampler, is_linear: bool
    ) -> list[np.ndarray]:
        """In texels, along u, v and w. A NaN coordinate counts as 0."""
        positions = []
        for axis, size in zip(self.axes, texels.shape[-2:0:-1], strict=True):
            along = np.clip(np.nan_to_num(operands[axis]).astype(float) * size, -(2.0**31), 2.0**31)
            along += operands.get(f"offset_{axis}", 0) - 0.5 * is_linear
            steps = 2 ** (sampler.fraction_bits or 0)
            positions.append(along if sampler.fraction_bits is None else np.rint(along * steps) / steps)
        return positions

    def _texels(
        self, texels: np.ndarray, operands: dict[str, np.ndarray], sampler: Sampler, at: list[np.ndarray]
    ) -> np.ndarray:
        """Whole texels, after the address modes and the comparison."""
        modes = zip(sampler.addresses, at, texels.shape[-2:0:-1], strict=False)
        place = [*(_ADDRESSES[mode](texel, size) for mode, texel, size in modes), _layer(operands, len(texels))]
        if sampler.border is None and not _flat(texels, place)[1].all():
            raise MissingInput(f"the program reads the border of {self.name}: give its Sampler a colour", "frames")
        found = _fetch(texels, place, (sampler.border or (0,))[: texels.shape[-1]])
        if "compare" not in operands:
            return found
        if sampler.compare is None:
            raise UsageError(f"the program compares with {self.name}: give its sampler as Sampler(compare=...)")
        return _COMPARISONS[sampler.compare](operands["compare"][:, None], found[:, :1]).astype(np.float32)


def channels(texels: np.ndarray) -> list[np.ndarray]:
    """Red, green, blue and alpha, of which those that are missing are 0, 0, 0 and 1."""
    present = [np.ascontiguousarray(channel) for channel in texels.T]
    return present + [np.full(len(texels), lane == 3, texels.dtype) for lane in range(len(present), 4)]


def needs_neighbours(what: str) -> UsageError:
    return UsageError(f"{what} depends on neighbouring pixels: give size=(width, height), of at least 2 x 2")


def _some(operands: dict[str, np.ndarray], chosen: np.ndarray | slice) -> dict[str, np.ndarray]:
    return {name: values[chosen] for name, values in operands.items()}


def _direction(operands: dict[str, np.ndarray]) -> np.ndarray:
    return np.column_stack([operands[axis] for axis in "uvw"]).astype(float)


def _layer(operands: dict[str, np.ndarray], count: int) -> np.ndarray:
    return np.clip(np.rint(np.nan_to_num(operands.get("layer", np.zeros(1)))), 0, count - 1).astype(np.intp)


def _flat(texels: np.ndarray, place: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each texel's number, from its place along the innermost axis to the outermost, and whether it lies inside."""
    number, inside = np.zeros(1, np.intp), np.ones(1, bool)
    for along, size in zip(place[::-1], texels.shape[:-1], strict=True):
        number = number * size + along
        if along.min() < 0 or along.max() >= size:
            inside = inside & (along >= 0) & (along < size)
    return number, np.broadcast_to(inside, number.shape)


def _fetch(texels: np.ndarray, place: list[np.ndarray], outside: ArrayLike) -> np.ndarray:
    number, inside = _flat(texels, place)
    found = texels.reshape(-1, texels.shape[-1]).take(number, axis=0, mode="clip")
    found[~inside] = outside
    return found
