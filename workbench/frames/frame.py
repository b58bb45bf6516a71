"""One recorded frame, with the numpy, pandas and xarray views of it."""

from workbench.base.games import GAMES
from workbench.claims import evidence
from workbench.errors import FormatError
from workbench.frames.constants import Constants
from workbench.frames.graph import Graph
from workbench.frames.running import Running


class Frame(Constants, Running, Graph):
    """Nothing is read until it is asked for. Open one with `workbench.open_frame`.

    Asking for something that the frame did not record raises MissingInput, which says what to export.
    """

    def __repr__(self) -> str:
        try:
            with evidence.recording(pass_on=False):
                about = self.manifest
        except FormatError as error:
            return f"<damaged {error}>"
        words = [f"{GAMES.get(about.game, 'another program')} {about.build}".strip(), about.api, about.map, about.label]
        words += ["" if about.hour is None else f"{about.hour:g} h", "synthetic" * about.synthetic]
        return f"<frame {self.name}: {', '.join(filter(None, [*words, 'filtered' * about.filtered]))}>"
