"""Lets `xarray.open_dataset` open a texture package. xarray finds this module through an entry point."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xarray as xr
from xarray.backends import BackendEntrypoint

from workbench.errors import UsageError, naming
from workbench.formats import dcx, sizes
from workbench.formats.tpf import read_package
from workbench.game import texture_arrays
from workbench.game.sources import refuse_placeholder

SUFFIXES = (".tpf", ".tpf.dcx", ".tpfbnd", ".tpfbnd.dcx")


class PackageBackend(BackendEntrypoint):
    """One variable per texture, decoded when it is used, with its texels as stored.

    `mip=2` opens that mip of the textures that have it. This is for exploring: the file is no evidence for a claim,
    so a check reads through `Game.volumes` and `Game.cube`.
    """

    description = "Texture packages of Sekiro and Elden Ring (.tpf.dcx, .tpfbnd.dcx)"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", "mip")

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        return isinstance(filename_or_obj, str | os.PathLike) and os.fspath(filename_or_obj).lower().endswith(SUFFIXES)

    def open_dataset(
        self, filename_or_obj: Any, *, drop_variables: str | Iterable[str] | None = None, mip: int = 0
    ) -> xr.Dataset:
        file = Path(filename_or_obj).expanduser()
        dropped = {drop_variables} if isinstance(drop_variables, str) else set(drop_variables or ())
        with naming(file.name):
            sizes.require_within(file.stat().st_size, file.name)
            entries = read_package(dcx.decompress(refuse_placeholder(file.read_bytes()), file.name))
            textures = {entry.name: entry.read() for entry in entries if entry.name not in dropped}
        having = {name: texture for name, texture in textures.items() if 0 <= mip < texture.mips}
        if textures and not having:
            raise UsageError(f"no texture of {file.name} has a mip {mip}")
        return texture_arrays.dataset({name: texture_arrays.variable(name, item, mip) for name, item in having.items()})
