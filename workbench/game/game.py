"""One game's files, with the pandas and xarray views of them."""

from workbench.game.draw_parameters import DrawParameters
from workbench.game.identity import Identity
from workbench.game.layouts import Layouts
from workbench.game.meshes import Models
from workbench.game.packages import Packages
from workbench.game.programs import Programs
from workbench.game.scripts import Scripts
from workbench.game.standing import Standing
from workbench.game.terrain import Terrain

# What the library's other layers call. It works as before, but Tab does not offer it.
_PLUMBING = {"answer", "catalogue", "definitions", "parse", "place", "refuse", "sources", "still_true"}


class Game(Layouts, DrawParameters, Identity, Scripts, Packages, Terrain, Standing, Models, Programs):
    """Nothing is read until a method asks for it. Open one with `workbench.open_game`."""

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _PLUMBING]

    def __repr__(self) -> str:
        layers = ", ".join(source.label for source in self.sources) or "no files"
        return f"<{self.title}{', synthetic' if self.origin == 'synthetic' else ''}: {layers}>"
