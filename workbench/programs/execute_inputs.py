"""The vertices, pixels or threads of a run, and what each gets as its inputs."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from workbench.errors import FormatError, UsageError
from workbench.programs.execute_bindings import DTYPES
from workbench.programs.form import Form, Port

MAX_GROUP = 1024  # Direct3D's own limit
MAX_INVOCATIONS = 1 << 27
_ONE_NUMBER = ("VERTEXID", "INSTANCEID", "PRIMITIVEID", "ISFRONTFACE", "SAMPLEINDEX", "COVERAGE", "GROUPINDEX")


def semantic(name: str | Port) -> str:
    """A semantic in capitals, with its number.

    >>> semantic("SV_Target"), semantic("texcoord1")
    ('SV_TARGET0', 'TEXCOORD1')
    """
    if isinstance(name, Port):
        return f"{name.semantic}{name.number}"
    return name.upper() if name[-1:].isdigit() else f"{name.upper()}0"


class Invocations:
    """`shape` is (height, width) for an image, and (groups z, y, x, threads z, y, x) for a dispatch."""

    def __init__(
        self,
        form: Form,
        inputs: Mapping[str, Any],
        size: tuple[int, int] | None,
        groups: tuple[int, int, int] | None,
        default: float | None,
    ) -> None:
        self.stage, self.size, self.default = form.stage, size, default
        self.given = {semantic(name): _with_lanes(name, value) for name, value in inputs.items()}
        if (size and form.stage != "pixel") or (groups and form.stage != "compute"):
            raise UsageError(
                f"`size` is for a pixel program and `groups` for a compute one; this is a {form.stage} one"
            )
        threads = (form.threads or ()) if form.stage == "compute" else ()
        self.group = math.prod(threads)
        if form.stage == "compute" and not (threads and 0 < self.group <= MAX_GROUP):
            raise FormatError(f"expected a group of 1 to {MAX_GROUP} threads, found {form.threads}")
        fixed = (*(groups or (1, 1, 1))[::-1], *threads[::-1]) if threads else (size or ())[::-1]
        shapes = {name: value.shape[:-1] for name, value in self.given.items()}
        try:
            self.shape = np.broadcast_shapes(fixed, *shapes.values())
        except ValueError:
            raise UsageError(f"expected the inputs to have one shape before their lanes, found {shapes}") from None
        if fixed and self.shape != tuple(fixed):
            raise UsageError(f"expected the inputs to fit the shape {tuple(fixed)} before their lanes, found {shapes}")
        if math.prod(self.shape) > MAX_INVOCATIONS:
            raise UsageError(f"expected at most {MAX_INVOCATIONS} invocations, found {self.shape}")
        self._flat: dict[Port, np.ndarray] = {}

    def batches(self, most: int) -> Iterator[range]:
        """Whole groups, or whole pairs of rows, of which the last batch also takes an odd row."""
        count, row = math.prod(self.shape), self.size[0] if self.size else 0
        unit = 2 * row or self.group
        step, start = max(most // unit, 1) * unit, 0
        while start < count:
            stop = start + step if start + step + row < count else count
            yield range(start, stop)
            start = stop

    def read(self, chosen: range, port: Port) -> np.ndarray:
        given = self.given.get(semantic(port))
        if given is not None and port.lane < given.shape[-1]:
            if port not in self._flat:
                lane = given[..., port.lane]
                is_flag = port.semantic == "SV_ISFRONTFACE"
                lane = (np.where(lane, -1, 0) if is_flag else lane).astype(DTYPES[port.type])
                self._flat[port] = lane.ravel() if lane.size == 1 else np.broadcast_to(lane, self.shape).ravel()
            return self._flat[port] if len(self._flat[port]) == 1 else self._flat[port][chosen.start : chosen.stop]
        if given is not None and self.stage == "vertex":  # as the input assembler fills a short element
            return np.array([port.lane == 3], DTYPES[port.type])
        if (made := self._system_value(chosen, port)) is not None:
            return made
        if self.default is None:
            where = f"{semantic(port)}.{'xyzw'[port.lane]}"
            raise UsageError(f"the program reads {where}, which is not given: add it to `inputs`, or give `default`")
        return np.array([self.default]).astype(DTYPES[port.type])

    def _system_value(self, chosen: range, port: Port) -> np.ndarray | None:
        numbers = np.arange(chosen.start, chosen.stop, dtype=np.uint32)
        if self.size and port.semantic == "SV_POSITION" and port.lane < 2:
            rows = numbers // self.size[0]
            return (rows if port.lane else numbers - rows * self.size[0]).astype(np.float32) + np.float32(0.5)
        if self.stage != "compute" or port.lane > 2:
            return None
        group, thread = (
            numbers // math.prod(self.shape[axis + 1 :]) % self.shape[axis] for axis in (2 - port.lane, 5 - port.lane)
        )
        return {
            "SV_GROUPID": group,
            "SV_GROUPTHREADID": thread,
            "SV_DISPATCHTHREADID": group * self.shape[5 - port.lane] + thread,
            "SV_GROUPINDEX": numbers % self.group,
        }.get(port.semantic)


def _with_lanes(name: str, value: Any) -> np.ndarray:
    array = np.asarray(value)
    if not array.ndim or semantic(name).removeprefix("SV_")[:-1] in _ONE_NUMBER:
        return array[..., None]
    if not 0 < array.shape[-1] <= 4:
        raise UsageError(f"expected {name} to have 1 to 4 lanes on its last axis, found the shape {array.shape}")
    return array
