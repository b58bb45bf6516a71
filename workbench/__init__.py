"""Check published claims about how Sekiro and Elden Ring render, on your own files and captures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Resolved on first use, so that the command line starts without numpy and pandas.
_HOMES = {
    "FormatError": "errors",
    "MissingInput": "errors",
    "Undecidable": "errors",
    "WorkbenchError": "errors",
    "compare": "joins.builds",
    "edits": "reports.edits",
    "open_frame": "frames",
    "open_frames": "frames",
    "open_game": "game",
    "open_program": "game.programs",
    "open_study": "runner.notebook",
    "remembered": "claims.evidence",
    "value_at": "joins.values",
    "where": "joins.where",
}
__all__ = [
    "FormatError",
    "MissingInput",
    "Undecidable",
    "WorkbenchError",
    "compare",
    "edits",
    "open_frame",
    "open_frames",
    "open_game",
    "open_program",
    "open_study",
    "remembered",
    "value_at",
    "where",
]

if TYPE_CHECKING:
    from workbench.claims.evidence import remembered
    from workbench.errors import FormatError, MissingInput, Undecidable, WorkbenchError
    from workbench.frames import open_frame, open_frames
    from workbench.game import open_game
    from workbench.game.programs import open_program
    from workbench.joins.builds import compare
    from workbench.joins.values import value_at
    from workbench.joins.where import where
    from workbench.reports.edits import edits
    from workbench.runner.notebook import open_study


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(import_module(f"workbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
