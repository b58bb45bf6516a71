"""Recorded frames: their events, bindings, constants and textures. See docs/frame-folder.md."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from workbench.base.locations import existing_folder
from workbench.frames.collection import Frames
from workbench.frames.frame import Frame
from workbench.frames.recording import Namer, Unbound
from workbench.frames.roles import parse_overrides

__all__ = ["Frame", "Frames", "Namer", "Unbound", "open_frame", "open_frames"]

Place = str | PathLike[str]


def open_frame(folder: Place, namer: Namer | None = None, roles: Mapping[str, Any] | None = None) -> Frame:
    """Open one frame folder. `namer` names the programs that have no debug name; see `joins.program_names`.

    `roles` gives other names for roles, as in a manifest: `{"sun": "MySun*"}`.
    """
    path = existing_folder(folder)
    frame = Frame(path, path.name, namer, parse_overrides(roles or {}))
    _ = frame.manifest  # a wrong folder is refused here, not at some later question
    return frame


def open_frames(
    folders: Place | Iterable[Place] = (), namer: Namer | None = None, roles: Mapping[str, Any] | None = None
) -> Frames:
    """Open folders that each are a frame or hold frames. Nothing is read yet."""
    listed = [folders] if isinstance(folders, str | PathLike) else folders
    return Frames([existing_folder(folder) for folder in listed], namer, parse_overrides(roles or {}))
