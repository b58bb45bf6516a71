"""What an event had bound, in the shapes that the executor takes."""

import re
from typing import Any

import numpy as np

from workbench.claims import evidence
from workbench.errors import FormatError, UnsupportedFormat, naming
from workbench.formats import pixels
from workbench.frames.contents import Contents
from workbench.frames.recording import place, register
from workbench.frames.schema import Record
from workbench.models.fog import TRANSFERS
from workbench.programs.execute_bindings import location
from workbench.programs.execute_inputs import semantic
from workbench.programs.execute_resources import Watch
from workbench.programs.execute_textures import Request, Sampler, Texture
from workbench.programs.form import COORDINATES, Resource

_STAGES = {"vertex": "vs", "pixel": "ps", "compute": "cs"}
_LANES = {"R": 0, "G": 1, "B": 2, "A": 3, "D": 0, "S": 1}
# RenderDoc's names, where they are not ours.
_STATES = {"anisotropic": "linear", "no_filter": "point", "clamp_edge": "clamp", "clamp_border": "border"}
_STATES |= {"repeat": "wrap", "mirror_repeat": "mirror", "mirror_clamp": "mirror_once", "always_true": "always"}


class RecordedInputs:
    def __init__(self, frame: Contents, event: int, stage: str, watch: Watch | None) -> None:
        self.frame, self.event, self.stage, self._watch = frame, event, _STAGES.get(stage, stage), watch
        self.with_levels: set[str] = set()

    def extent(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options, with the dispatch's groups or the target's size where they leave that open."""
        if self.stage == "cs" and "groups" not in options:
            groups = self.frame._event(self.event).get("groups")
            if groups is None or len(groups) != 3 or not all(isinstance(count, int) and count >= 0 for count in groups):
                raise self.frame._unrecorded(f"the three group counts of event {self.event}")
            return options | {"groups": tuple(groups)}
        if (
            self.stage == "ps"
            and "size" not in options
            and "SV_POSITION0" not in map(semantic, options.get("inputs") or ())
        ):
            target = self.frame._binding(self.event, "o0")[1]
            about, mip = self.frame._resources().get(target.get("resource", ""), {}), max(target.get("mip", 0), 0)
            if "width" not in about:
                raise self.frame._unrecorded(f"the size of the target of event {self.event}")
            return options | {"size": tuple(max(about.get(extent, 1) >> mip, 1) for extent in ("width", "height"))}
        return options

    def watch(self, request: Request) -> None:
        if request.register in self.with_levels and request.operation.startswith("Sample"):
            evidence.assume("a sampler neither limits nor shifts the level, which frames do not record")
        if self._watch:
            self._watch(request)

    def bound_to(self, resource: Resource) -> Any:
        name, bound = self._binding(resource)
        with naming(f"frame {self.frame.name}, event {self.event}, {name}"):
            if resource.role == "sampler":
                return self._sampler(name, bound)
            if resource.kind in COORDINATES and resource.kind != "buffer":
                return self._texture(resource, name, bound)
        data = self.frame.buffer(self.event, name, when="before", stage=self.stage)
        if resource.kind != "buffer":
            return data
        if "format" not in bound:
            raise self.frame._unrecorded(f"the format of {name} at event {self.event}")
        count = len(data) // pixels.byte_size(bound["format"], 1, 1)
        return self._as_read(pixels.decode(data, bound["format"], count, 1)[0, 0], bound["format"], name)

    def _binding(self, resource: Resource) -> tuple[str, Record]:
        """A name by which the frame finds the binding, and its record. A register alone does not tell spaces apart."""
        name = register(resource.role, {"slot": resource.slot})
        for bound in self.frame._bound(resource.role).get(self.event, ()):
            if resource.space and (bound.get("stage"), place(bound)) == (self.stage, (resource.space, resource.slot)):
                name = self.frame._binding_name(self.frame._event(self.event), resource.role, bound) or name
        bound = self.frame._binding(self.event, name, self.stage)[1]
        if place(bound) != (resource.space, resource.slot):
            raise self.frame._unrecorded(f"what event {self.event} has bound as {location(resource)}")
        return name, bound

    def _sampler(self, name: str, bound: Record) -> Sampler:
        if "filter" not in bound or "address" not in bound:
            raise self.frame._unrecorded(f"the state of {name} at event {self.event}")
        if "Anisotropic" in bound["filter"]:
            evidence.assume("anisotropic filtering gives what linear filtering does")
        filters, addresses, compare = (_states(bound.get(key, "")) for key in ("filter", "address", "compare"))
        try:
            return Sampler(filters, addresses, border=None, compare=compare[0] if compare else None)
        except ValueError as error:
            raise FormatError(str(error)) from None

    def _texture(self, resource: Resource, name: str, bound: Record) -> Texture:
        if "ms" in resource.kind:
            raise UnsupportedFormat("frames hold no samples of a multisampled texture")
        first, mips = bound.get("mip", 0), self.frame._resources().get(bound.get("resource", ""), {}).get("mips", 1)
        count = 1 if resource.role == "uav" else max(min(bound.get("mips", mips), mips - first), 1)
        levels = []
        for mip in range(first, first + count):
            stored = self.frame.texture(self.event, name, "before", mip=mip, stage=self.stage)
            texels = self._as_read(stored.to_numpy(), stored.attrs["format"], name)
            texels = texels.reshape(-1, *texels.shape[-3:])  # layers or depth, height, width, channels
            if resource.kind.startswith("cube"):
                if len(texels) % 6:
                    raise FormatError(f"expected six layers for each cube, found {len(texels)}")
                texels = texels.reshape(-1, 6, *texels.shape[1:])
            texels = texels[:, 0] if resource.kind.startswith("1d") else texels
            levels.append(texels if resource.kind.endswith(("array", "3d")) else texels[0])
        if count > 1:
            self.with_levels.add(location(resource))
        return Texture(*levels)

    def _as_read(self, texels: np.ndarray, format: str, name: str) -> np.ndarray:
        """Channels in the lanes in which a program gets them, and sRGB made linear."""
        if format.endswith("_TYPELESS") and "X" not in format:
            raise self.frame._unrecorded(f"the format with which event {self.event} views {name}")
        lanes = [_LANES[channel] for channel in pixels.channels(format)]
        read = np.zeros((*texels.shape[:-1], max(lanes) + 1), texels.dtype)
        read[..., lanes] = texels
        if format.endswith("_SRGB"):
            read[..., :3] = TRANSFERS["srgb"](read[..., :3])
        return read


def _states(text: str) -> tuple[str, ...]:
    """RenderDoc's names of a sampler's states as ours: LessEqual is less_equal."""
    names = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower().split()
    return tuple(_STATES.get(name, name) for name in names)
