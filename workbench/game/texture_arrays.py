"""Textures as xarray, decoded when their values are first asked for. Importing this module imports xarray."""

import statistics
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from xarray.backends import BackendArray
from xarray.core import indexing

from workbench.errors import UsageError
from workbench.formats import pixels
from workbench.formats.dds import Texture
from workbench.models.boxes import half_extents
from workbench.models.irradiance import decode_coefficient
from workbench.models.sampling import texel_centres

CUBE_FACES = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"]


@dataclass
class _Texels(BackendArray):
    texture: Texture
    mip: int
    as_coefficient: bool
    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, key: Any) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._decode)

    def _decode(self, key: tuple[Any, ...]) -> np.ndarray:
        texels = self.texture.decode(self.mip)
        return (decode_coefficient(texels) if self.as_coefficient else texels).reshape(self.shape)[key]


def variable(name: str, texture: Texture, mip: int = 0, *, as_coefficient: bool = False) -> xr.Variable:
    """One mip on the axes (z or face, y, x, channel), which follow the stored slices, rows and columns."""
    width, height, depth = texture.size(mip)
    channels = "RGB" if as_coefficient else pixels.channels(texture.format)
    outer = {"z": depth} if texture.is_volume else {"face": texture.faces} if texture.faces > 1 else {}
    sizes = outer | {"y": height, "x": width, "channel": len(channels)}
    texels = _Texels(texture, mip, as_coefficient, tuple(sizes.values()), np.dtype(np.float32))
    is_light = as_coefficient or texture.format.endswith(("F16", "FLOAT"))
    attrs = {"texture": name, "format": texture.format, "channels": channels, "mip": mip, "mips": texture.mips}
    attrs["units"] = "linear light" if is_light else "1"
    return xr.Variable(tuple(sizes), indexing.LazilyIndexedArray(texels), attrs)


def dataset(variables: Mapping[str, xr.Variable]) -> xr.Dataset:
    """Variables of any sizes together. An axis keeps its name at its commonest size, and is `x_64` or so at others."""
    axes = {axis for item in variables.values() for axis in item.dims}
    usual = {
        axis: statistics.mode(item.sizes[axis] for item in variables.values() if axis in item.dims) for axis in axes
    }
    renamed, labels = {}, {}
    for name, item in variables.items():
        renamed[name] = copy = item.copy(deep=False)
        copy.dims = tuple(axis if size == usual[axis] else f"{axis}_{size}" for axis, size in item.sizes.items())
        labels[copy.dims[-1]] = list("RGBA"[: item.shape[-1]])
        if item.sizes.get("face") == len(CUBE_FACES):
            labels[copy.dims[0]] = CUBE_FACES
    return xr.Dataset(renamed, labels)


def place(volumes: xr.Dataset, box: ArrayLike) -> xr.Dataset:
    """Give a group's volumes the coordinates of their texels' centres, in metres, for a box that they fill.

    An upright box is two corners, ((x, y, z), (x, y, z)), the first at texel 0: then `x`, `y` and `z` are world
    coordinates. Any box is a 4 x 4 matrix, as from `models.boxes.box_matrix`: then they run along the box's own axes
    from its centre, beside `world_x`, `world_y` and `world_z`.
    """
    box = np.asarray(box, float)
    if box.shape not in ((2, 3), (4, 4)):
        raise UsageError(f"a box is two corners (2 x 3) or a matrix (4 x 4), not an array of shape {box.shape}")
    is_matrix = box.shape == (4, 4)
    half = half_extents(box) if is_matrix else (box[1] - box[0]) / 2
    centre = np.zeros(3) if is_matrix else box.mean(axis=0)
    coords: dict[Hashable, xr.Variable] = {}
    for name, volume in volumes.data_vars.items():
        axes = volume.dims[2::-1]
        unit = [xr.Variable(axis, 2 * texel_centres(volume.sizes[axis]) - 1) for axis in axes]
        coords |= {axis: centre[i] + half[i] * unit[i] for i, axis in enumerate(axes)}
        if is_matrix:
            suffix = "" if axes == ("x", "y", "z") else f"_{name}"
            for letter, row in zip("xyz", box, strict=False):
                coords[f"world_{letter}{suffix}"] = row[2] * unit[2] + row[1] * unit[1] + row[0] * unit[0] + row[3]
    return volumes.assign_coords({name: (axis.dims, axis.data, {"units": "m"}) for name, axis in coords.items()})
