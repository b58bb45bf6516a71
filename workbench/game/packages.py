"""Environment packages: a map's irradiance volumes and reflection cubes, for one lighting state and quality tier.

A package can take hundreds of megabytes, so only tables are remembered, and each call for texels reads it again.
A map may be named in short ("m11_01"). Sekiro has no tiers and ignores that argument.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from workbench.base.games import traits
from workbench.claims import evidence
from workbench.claims.evidence import remembered
from workbench.errors import FormatError, MissingInput, UnsupportedFormat, UsageError, naming
from workbench.formats import pixels
from workbench.formats.binder import read_binder
from workbench.formats.dds import Texture
from workbench.formats.ivinfo import read_ivinfo
from workbench.formats.tpf import Entry, read_package
from workbench.game.install import Install, is_pattern

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

TIERS = ("high", "middle", "low")

_PACKAGE = re.compile(r"([^/]*)_envmap_(\d\d)(?:_(high|middle|low))?_?([^/.]*)[^/]*$")
_PACKAGE_COLUMNS = {"map": "str", "state": "int64", "tier": "str", "part": "str", "path": "str"}
_TEXTURE_COLUMNS = (
    {"name": "str", "kind": "str", "group": "Int64", "coefficient": "str", "format": "str"}
    | dict.fromkeys(["dxgi", "code", "width", "height", "depth", "mips", "faces"], "int64")
    | {"fingerprint": "str"}
)
_INFO_COLUMNS = (
    {"map": "str", "tier": "str", "path": "str", "name": "str"}
    | dict.fromkeys(["group", "state", "version"], "int64")
    | dict.fromkeys(["x", "y", "z", "w", "unknown_18"], "float32")
)


class Packages(Install):
    @remembered
    def packages(self, map: str | None = None) -> pd.DataFrame:
        """One row per package, from names alone: map, state, tier, part, path, and whether the file is `present`.

        A few states take two files, which `part` tells apart ("00" and "01" in Elden Ring, "" and "second" in Sekiro).
        """
        pattern = self._package_pattern(map, None, None)
        try:
            names = self.listed(pattern)
        except MissingInput:
            names = self.paths(pattern)
        # Not `paths`: a file that is listed but absent leaves an inventory of names complete.
        present = set(self._ask("present", pattern))
        rows = [(*_package(path), path in present) for path in sorted(present.union(names)) if _PACKAGE.search(path)]
        return _table(rows, _PACKAGE_COLUMNS | {"present": "bool"})

    @remembered
    def textures(self, map: str, state: int | None = None, tier: str | None = None) -> pd.DataFrame:
        """One row per texture of a map's packages, from headers. No texel is decoded.

        After the columns of `packages` come name, kind ("GIIV" for a volume, "GILM" for a cube), group, coefficient
        ("W", "X", "Y" or "Z"), format, dxgi, code (the package's number for the format), width, height, depth, mips,
        faces and fingerprint (the SHA-256 of all texel bytes, as frames record it).
        """
        parsed = self.parse(self._package_pattern(map, state, tier), _texture_rows)
        rows = [(*_package(path), *row) for path, textures in parsed.items() for row in textures]
        return _table(rows, _PACKAGE_COLUMNS | _TEXTURE_COLUMNS)

    def volumes(
        self,
        map: str,
        state: int,
        tier: str = "high",
        group: int | None = None,
        *,
        coefficients: str = "WXYZ",
        box: ArrayLike | None = None,
        decoded: bool = True,
    ) -> xr.Dataset | xr.DataTree:
        """A probe group's irradiance volumes: a Dataset with one variable per coefficient, on (z, y, x, channel).

        `x` counts columns, `y` rows from the bottom and `z` slices; with a `box` they are in metres (see
        `texture_arrays.place`). A volume of another size than the rest of its group has its own axes, such as `x_64`.
        Values are signed linear RGB, or with `decoded=False` the stored RGBA in 0 to 1.

        With no group, the result is a DataTree of every group, as in `tree["0900"]["W"]`. Its volumes are decoded at
        each use, until `.load()`.
        """
        import xarray as xr

        from workbench.game import texture_arrays

        letters = tuple(coefficients.upper())
        if not letters or not set(letters) <= set("WXYZ"):
            raise UsageError(f"coefficients are letters of WXYZ, not {coefficients!r}")
        if group is None and box is not None:
            raise UsageError("a box places one group: name the group")

        def wanted(entry: Entry) -> bool:
            kind, number, letter = entry.probe
            return kind == "GIIV" and letter in letters and (group is None or number == int(group))

        what = "volumes" if group is None else f"volumes of group {int(group):04}"
        variables: dict[Any, dict[str, xr.Variable]] = {}
        for name, (_, number, letter), texture in self._select(map, state, tier, wanted, what):
            volume = texture_arrays.variable(name, texture, as_coefficient=decoded)
            variables.setdefault(number, {}).setdefault(letter, volume)
        if decoded and not traits(self.name).volume_decode_published:
            evidence.assume(f"{self.title}'s volumes decode as the page says that Sekiro's do.")
        groups = {
            f"{number:04}": texture_arrays.dataset(volumes).assign_attrs(map=_full_name(map), group=number)
            for number, volumes in sorted(variables.items())
        }
        if group is None:
            return xr.DataTree.from_dict(groups)
        volumes = groups[f"{int(group):04}"].load()
        return volumes if box is None else texture_arrays.place(volumes, box)

    def cube(self, map: str, state: int, tier: str = "high", group: int = 0) -> xr.Dataset:
        """A probe group's reflection cube in linear HDR, with the variables `mip0`, `mip1` and so on.

        `mip0` is on (face, y, x, channel), with row 0 at a face's top; smaller mips have axes such as `x_64`.
        """
        from workbench.game import texture_arrays

        def wanted(entry: Entry) -> bool:
            # Where a group has two cubes, "_rem" is the reflection and "_iem" a small diffuse one.
            return entry.probe[:2] == ("GILM", int(group)) and not entry.name.lower().endswith("_iem")

        name, _, texture = self._select(map, state, tier, wanted, f"cube of group {int(group):04}")[0]
        mips = {f"mip{mip}": texture_arrays.variable(name, texture, mip) for mip in range(texture.mips)}
        return texture_arrays.dataset(mips).assign_attrs(map=_full_name(map), group=int(group)).load()

    @remembered
    def volume_info(self, map: str | None = None, tier: str | None = None) -> pd.DataFrame:
        """One row per member of Elden Ring's `.ivinfobnd` binders.

        The columns are map, tier, path, name, group, state, version, the four floats x, y, z and w, and unknown_18.
        In the far tiles, the floats are the group's coefficients at its `env_points` point, and not their means.
        """
        parsed = self.parse(f"/map/*/{_full_name(map)}_{_tier_pattern(tier)}.ivinfobnd.dcx", _info_rows)
        rows = [
            (*path.rpartition("/")[2].partition(".")[0].rsplit("_", 1), path, *row)
            for path, members in parsed.items()
            for row in members
        ]
        return _table(rows, _INFO_COLUMNS)

    def _package_pattern(self, map: str | None, state: int | None, tier: str | None) -> str:
        stem = f"/map/*/{_full_name(map)}_envmap_{'??' if state is None else f'{int(state):02}'}"
        return (
            f"{stem}*.tpf.dcx"
            if not traits(self.name).packages_have_tiers
            else f"{stem}_{_tier_pattern(tier)}_??.tpfbnd.dcx"
        )

    def _select(
        self, map: str, state: int, tier: str, wanted: Callable[[Entry], bool], what: str
    ) -> list[tuple[str, tuple[str, int | None, str], Texture]]:
        """Name, probe and texture of the wanted entries of one state's package, its first part first."""
        if is_pattern(_full_name(map)) or state is None or (tier is None and traits(self.name).packages_have_tiers):
            raise UsageError("texels come from one package: name its map, state and tier, without patterns")

        def choose(data: bytes) -> list[tuple[str, tuple[str, int | None, str], Texture]]:
            return [(entry.name, entry.probe, _checked(entry)) for entry in read_package(data) if wanted(entry)]

        parsed = self.parse(self._package_pattern(map, state, tier), choose)
        chosen = [item for items in parsed.values() for item in items]
        if not chosen:
            raise MissingInput(f"{self.title}'s {next(iter(parsed))} has no {what}", "packages")
        return chosen


def _full_name(map: str | None) -> str:
    name = (map or "*").lower()
    return name if is_pattern(name) else name + "_00" * (3 - name.count("_"))


def _tier_pattern(tier: str | None) -> str:
    if tier and tier.lower() not in TIERS:
        raise UsageError(f"unknown tier {tier!r}: choose {', '.join(TIERS)}")
    return tier or "*"


def _package(path: str) -> tuple[str, int, str, str, str]:
    found = _PACKAGE.search(path)
    if not found:
        raise FormatError(f"{path}: expected a state of two digits after '_envmap_'")
    return found[1], int(found[2]), found[3] or "", found[4], path


def _checked(entry: Entry) -> Texture:
    texture = entry.read()
    if entry.probe[0] == "GIIV" and not (texture.is_volume and pixels.channels(texture.format) == "RGBA"):
        raise UnsupportedFormat(f"{entry.name}: expected a 3-D texture of four channels, found {texture}")
    return texture


def _texture_rows(data: bytes) -> list[tuple[Any, ...]]:
    rows = []
    for entry in read_package(data):
        texture = entry.read()
        header = texture.format, texture.dxgi, entry.code, *texture.size(), texture.mips, texture.faces
        rows.append((entry.name, *entry.probe, *header, texture.fingerprint))
    return rows


def _info_rows(data: bytes) -> list[tuple[Any, ...]]:
    rows = []
    for member in read_binder(data).members:
        content = member.read()
        with naming(member.file_name):
            found = re.search(r"GIIV(\d{4})_(\d\d)", member.file_name, re.IGNORECASE)
            if not found:
                raise FormatError("expected a name with GIIV<group>_<state>")
            rows.append((member.file_name, int(found[1]), int(found[2]), *read_ivinfo(content)))
    return rows


def _table(rows: list[tuple[Any, ...]], columns: dict[str, str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
