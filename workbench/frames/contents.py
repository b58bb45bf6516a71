"""The bytes and texels behind a binding."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from workbench.errors import FormatError, UsageError, naming
from workbench.frames import schema
from workbench.frames.recording import Recording, main_program
from workbench.frames.schema import Record

if TYPE_CHECKING:
    import numpy as np
    import xarray as xr

When = Literal["before", "after"] | None


class Contents(Recording):
    """A binding is given by its name in the program or its register: b8, t25, u0, o0, depth, vb0, ib.

    `when` is "before" or "after" the event. By default an input is read before, and an output after.
    """

    def buffer(
        self, event: int, binding: str, dtype: Any = None, *, when: When = None, stage: str | None = None
    ) -> Any:
        """The whole bound range, whatever size the program declares: bytes, or with `dtype` a flat array."""
        import numpy as np

        data = self._contents(event, binding, when, stage)[1]
        return data if dtype is None else np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize)

    def fingerprint(self, event: int, binding: str, *, stage: str | None = None) -> str:
        """The SHA-256 of a whole texture in DDS order, or of a buffer's bound range, before the event."""
        bound = self._binding(event, binding, stage)[1]
        if digest := bound.get("fingerprint") or bound.get("before"):
            return digest
        raise self._unrecorded(f"a fingerprint of {binding} at event {event}", self._remedy(event, bound))

    def texture(
        self,
        event: int,
        binding: str,
        when: When = None,
        *,
        mip: int | None = None,
        stage: str | None = None,
    ) -> xr.DataArray:
        """One mip, by default the view's first, decoded with the view's format.

        Dimensions are (y, x, channel), behind `z` for a volume or `layer` for the layers of an array or a cube.
        """
        import numpy as np
        import xarray as xr

        from workbench.formats import pixels

        layers, about = self._subresources(event, binding, when, mip, stage)
        size = about["width"], about["height"], about["depth"]
        with naming(self._folder.where(f"event {event}, {binding}")):
            texels = np.concatenate([pixels.decode(data, about["format"], *size) for data in layers])
        outer = about.pop("outer")
        return xr.DataArray(
            texels if outer else texels[0],
            dims=(*outer, "y", "x", "channel"),
            coords={"channel": list(pixels.channels(about["format"]))},
            name=binding,
            attrs={"frame": self.name, "event": event, "synthetic": self.manifest.synthetic} | about,
        )

    def words(
        self,
        event: int,
        binding: str,
        when: When = None,
        *,
        mip: int | None = None,
        stage: str | None = None,
    ) -> np.ndarray:
        """The same texels as stored, in unsigned integers, for comparing bits.

        A packed or one-channel format gives one word per texel, (y, x). Other formats add a last axis: one word per
        channel, or two 32-bit words for depth with stencil. A compressed format gives its blocks' bytes, flat.
        """
        import re

        import numpy as np

        layers, about = self._subresources(event, binding, when, mip, stage)
        data = b"".join(layers)
        if about["format"].startswith("BC"):
            return np.frombuffer(data, np.uint8)
        bits = [int(found) for found in re.findall(r"\d+", about["format"])]
        word = (
            bits[0] if len(set(bits)) == 1 and bits[0] in (8, 16) else next(n for n in (32, 16, 8) if not sum(bits) % n)
        )
        shape = [len(layers) * about["depth"]] * len(about["outer"]) + [about["height"], about["width"]]
        return np.frombuffer(data, f"<u{word // 8}").reshape(shape + [-1] * (sum(bits) > word))

    def _contents(self, event: int, binding: str, when: When, stage: str | None) -> tuple[Record, bytes, str]:
        if when not in (None, "before", "after"):
            raise UsageError(f'when is "before" or "after", not {when!r}')
        role, bound = self._binding(event, binding, stage)
        moment = when or ("after" if role in schema.WRITTEN else "before")
        key = moment if role in schema.WRITTEN else "before"  # an event leaves its inputs as they were
        if key not in bound:
            how = self._remedy(event, bound)
            raise self._unrecorded(f"the contents of {binding} {moment} event {event}", how)
        return bound, self._folder.blob(bound[key]), moment

    def _remedy(self, event: int, bound: Record) -> str:
        """How to export a binding's contents. A name that was found only after the export would match nothing in it."""
        if bound.get("unreadable"):
            return "again with another driver or RenderDoc, since this one could not read it"
        program = self._programs().get(main_program(self._event(event)) or "", {})
        return f'with --readback "{program["name"]}"' if program.get("name") else f"with --readback {event}"

    def _subresources(
        self, event: int, binding: str, when: When, mip: int | None, stage: str | None
    ) -> tuple[list[bytes], Record]:
        """One mip's bytes for each layer of the view, and their description."""
        from workbench.formats.pixels import byte_size

        bound, data, moment = self._contents(event, binding, when, stage)
        resource = self._resources().get(bound.get("resource", ""), {})
        if resource.get("kind") != "texture":
            raise UsageError(f"{binding} at event {event} is not a texture: use `buffer`")
        mips, layers = resource.get("mips", 1), resource.get("layers", 1)
        if mip is not None and not 0 <= mip < mips:
            raise UsageError(f"{binding} at event {event} has mips 0 to {mips - 1}, not {mip}")
        with naming(self._folder.where(f"event {event}, {binding}")):
            schema.check_range(bound, "mip", 0, mips - 1)
            schema.check_range(bound, "layer", 0, layers - 1)
            schema.check_range(bound, "layers", 1, layers - bound.get("layer", 0))
            mip, first = bound.get("mip", 0) if mip is None else mip, bound.get("layer", 0)
            view = bound.get("format", resource["format"])
            extents = [[max(1, resource.get(a, 1) >> m) for a in ("width", "height", "depth")] for m in range(mips)]
            sizes = [byte_size(view, *extent) for extent in extents]
            if len(data) != sum(sizes) * layers:
                raise FormatError(f"expected {sum(sizes) * layers} bytes of {view}, found {len(data)}")
        starts = [sum(sizes) * (first + n) + sum(sizes[:mip]) for n in range(bound.get("layers", layers - first))]
        is_volume = resource.get("dimension") == "3d" or resource.get("depth", 1) > 1
        about: Record = {"format": view, "mip": mip, "when": moment, "resource": bound["resource"]}
        about |= dict(zip(("width", "height", "depth"), extents[mip], strict=True))
        about["outer"] = ["z"] if is_volume else ["layer"] * (len(starts) > 1)
        return [data[start : start + sizes[mip]] for start in starts], about
