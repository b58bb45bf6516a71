"""Recorded frames: their events, bindings, constants and textures. See docs/frame-folder.md."""

from collections.abc import Iterable
from os import PathLike

from workbench.base.locations import existing_folder
from workbench.frames.collection import Frames
from workbench.frames.frame import Frame
from workbench.frames.recording import Namer, Unbound

__all__ = ["Frame", "Frames", "Namer", "Unbound", "open_frame", "open_frames"]

Place = str | PathLike[str]


def open_frame(folder: Place, namer: Namer | None = None) -> Frame:
    """Open one frame folder. `namer` names the programs that have no debug name; see `joins.program_names`."""
    path = existing_folder(folder)
    frame = Frame(path, path.name, namer)
    _ = frame.manifest  # a wrong folder is refused here, not at some later question
    return frame


def open_frames(folders: Place | Iterable[Place] = (), namer: Namer | None = None) -> Frames:
    """Open folders that each are a frame or hold frames. Nothing is read yet."""
    listed = [folders] if isinstance(folders, str | PathLike) else folders
    return Frames([existing_folder(folder) for folder in listed], namer)
