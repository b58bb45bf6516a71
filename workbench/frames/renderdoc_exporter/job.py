"""What a job asks for, and what its frame says of itself."""

# ruff: noqa: UP006, UP031, UP035

import os
import re
from typing import Any, Callable, Dict

Record = Dict[str, Any]
Report = Callable[[Record], None]


class Refused(Exception):
    """A failure whose message is written for the user."""


def game_of(capture: str) -> str:
    """The game that a capture's file name tells, or "". RenderDoc names a capture after the executable."""
    file = os.path.basename(capture).lower()
    return "elden-ring" if file.startswith("eldenring") else "sekiro" if file.startswith("sekiro") else ""


def manifest_of(job: Record, about: Any, version: str) -> Record:
    api = about.pipelineType.name
    if api not in ("D3D11", "D3D12", "Vulkan"):
        raise Refused("the capture uses %s; the exporter reads Direct3D 11, Direct3D 12 and Vulkan" % api)
    game = job.get("game") or game_of(job["capture"]) or ("other" if api == "Vulkan" else "")
    if not game:
        raise Refused("the capture's name does not say which game it is of: pass --game")
    manifest = {"format": 1, "game": game, "api": api, "tool": "RenderDoc " + version}
    manifest["replay_driver"] = ", ".join([about.vendor.name, about.localRenderer.name] + ["degraded"] * about.degraded)
    manifest.update(synthetic=api == "Vulkan" or bool(job.get("synthetic")), filtered=bool(job.get("events")))
    launch = re.fullmatch(r"(.+)_frame(\d+)\.rdc", os.path.basename(job["capture"]))
    if launch:
        manifest.update(session=launch.group(1), sequence=int(launch.group(2)))
    given = ("build", "session", "sequence", "map", "label", "hour", "notes", "partly_named")
    manifest.update({key: job[key] for key in given if job.get(key) is not None})
    return manifest
