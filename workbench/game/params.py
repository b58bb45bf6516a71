"""Params: Elden Ring's regulation, Sekiro's param binder, and the single params in Sekiro's map folders."""

from dataclasses import asdict
from difflib import get_close_matches
from typing import TYPE_CHECKING

from workbench.base.games import traits
from workbench.claims.evidence import remembered
from workbench.errors import MissingInput, UnsupportedFormat, naming
from workbench.formats.binder import Binder, Member, read_binder
from workbench.formats.param import ParamRows, read_param
from workbench.formats.param_layouts import BUILT_IN
from workbench.formats.paramdef import Layout, read_columns, read_paramdef
from workbench.game.install import Install

if TYPE_CHECKING:
    import pandas as pd

_ALIASES = {"gparamrefsettingsparam": "gparamrefsettings", "assetgeometryparam": "assetenvironmentgeometryparam"}
_FAR_MODEL = "_farmodel"


class Params(Install):
    """A param is named as in its binder, in any letter case; one of Sekiro's maps as "m11_00_00_00_farmodel"."""

    def param_names(self) -> list[str]:
        """The params in the game's binder."""
        return sorted(member.file_name.rpartition(".")[0] for member in self._param_members().values())

    def param_rows(self, name: str) -> ParamRows:
        """Any param, undecoded: `ids`, `rows` (one line of uint8 each), `type_name` and `data_version`."""
        key = _key(name)
        if key.endswith(_FAR_MODEL):
            (rows,) = self.parse(f"/map/{key.removesuffix(_FAR_MODEL)}/{key}.param.dcx", read_param).values()
            return rows
        members = self._param_members()
        if key not in members:
            near = "".join(f"; is {other} meant?" for other in get_close_matches(name, self.param_names(), 1))
            raise MissingInput(f"{self.title}'s {traits(self.name).params} has no param {name}{near}", "params")
        with naming(self._param_place(name)):
            return read_param(members[key].read())

    @remembered
    def param(self, name: str, *, supplied: bool = False) -> "pd.DataFrame":
        """A param's rows: `id`, then a column for each field.

        The params that the claims read have built-in layouts. Any other needs `paramdefs=`; `supplied=True` prefers
        that definition to the built-in layout, which may have fewer fields.
        """
        import pandas as pd

        rows = self.param_rows(name)
        return pd.DataFrame({"id": rows.ids, **read_columns(rows.rows, self._param_layout(name, supplied))})

    def param_fields(self, name: str, *, supplied: bool = False) -> "pd.DataFrame":
        """The layout behind `param`: each field's `name`, `type`, `offset`, `length`, `first_bit` and `bits`."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self._param_layout(name, supplied).fields))

    def regulation_version(self) -> int | None:
        """Elden Ring's regulation version, such as 11210015 for 1.12.1. None for Sekiro, which has none."""
        version = self._param_binder().version if traits(self.name).has_regulation else ""
        return int(version) if version.isdecimal() else None

    @remembered
    def _param_binder(self) -> Binder:
        (binder,) = self.parse(traits(self.name).params, read_binder, lazily=True).values()
        return binder

    @remembered
    def _param_members(self) -> dict[str, Member]:
        return {_key(member.file_name): member for member in self._param_binder().matching("*.param")}

    def _param_layout(self, name: str, supplied: bool) -> Layout:
        rows = self.param_rows(name)
        built_in = BUILT_IN.values() if traits(self.name).has_regulation and not supplied else ()
        layouts = [layout for layout in built_in if layout.type_name == rows.type_name]
        if not any(_fits(layout, rows) for layout in layouts):
            for file, data in self.definitions(rows.type_name).items():
                with naming(f"the param definition {file}"):
                    layouts.append(read_paramdef(data, self.regulation_version()))
        if not layouts:
            raise MissingInput(
                f"nothing describes the rows of {name} ({rows.type_name}): {self.remedy('paramdefs').how}, "
                "or read their bytes with `param_rows`",
                "paramdefs",
            )
        for layout in layouts:
            if _fits(layout, rows):
                return layout
        raise UnsupportedFormat(
            f"{self._param_place(name)}: expected rows of {layouts[-1].row_size} bytes, found {rows.row_size}; "
            "give this build's Paramdex folder as `paramdefs=`"
        )

    def _param_place(self, name: str) -> str:
        return name if _key(name).endswith(_FAR_MODEL) else f"{self._where(traits(self.name).params)}: {name}"


def _key(name: str) -> str:
    key = name.lower().removesuffix(".param")
    return _ALIASES.get(key, key)


def _fits(layout: Layout, rows: ParamRows) -> bool:
    return not len(rows.ids) or layout.row_size == rows.row_size
