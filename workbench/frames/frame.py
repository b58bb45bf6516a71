"""One recorded frame, with the numpy, pandas and xarray views of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.base.games import GAMES
from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.errors import FormatError
from workbench.frames.constants import Constants
from workbench.frames.graph import Graph
from workbench.frames.misses import nearest
from workbench.frames.roles import ROLES
from workbench.frames.running import Running

if TYPE_CHECKING:
    import pandas as pd


class Frame(Constants, Running, Graph):
    """Nothing is read until it is asked for. Open one with `workbench.open_frame`.

    Asking for something that the frame did not record raises MissingInput, which says what to export.
    """

    @property
    def roles(self) -> pd.DataFrame:
        """One row per role of this frame's game, by name. See docs/roles.md.

        `wanted` is what the role asks for, and `overridden` says that a manifest gave it. `found` holds the frame's
        names that play the role. If there are none, `near` holds those that come closest.
        """
        import pandas as pd

        programs, constants = self._program_names(), self._constant_names(self._matching(None))
        rows = {}
        for role in (role for role in ROLES.values() if self.game in role.games):
            wanted, is_program = self.spellings(role.pattern), role.kind == "program"
            if is_program:
                found = [name for name in programs if any(matcher(one, any_case=True)(name) for one in wanted)]
            else:
                found = [name for name in wanted if name.rpartition(".")[2] in constants]
            near = [] if found else nearest(wanted, programs if is_program else constants)
            overridden = role.name in self._overrides.get(self.game, {})
            rows[role.name] = role.kind, wanted, overridden, sorted(found), near
        return pd.DataFrame(rows.values(), list(rows), ["kind", "wanted", "overridden", "found", "near"])

    def __repr__(self) -> str:
        try:
            with evidence.recording(pass_on=False):
                about = self.manifest
        except FormatError as error:
            return f"<damaged {error}>"
        words = [f"{GAMES.get(about.game, 'another program')} {about.build}".strip(), about.api, about.map, about.label]
        words += ["" if about.hour is None else f"{about.hour:g} h", "synthetic" * about.synthetic]
        return f"<frame {self.name}: {', '.join(filter(None, [*words, 'filtered' * about.filtered]))}>"
