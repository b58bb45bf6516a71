"""Runs a vertex, pixel or compute program in numpy, over many invocations at once."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from workbench.errors import UsageError
from workbench.formats.reflection import Record
from workbench.programs.execute_arithmetic import read_as
from workbench.programs.execute_batch import Batch, Setting, unwritten
from workbench.programs.execute_bindings import DTYPES, Bindings, Recorded
from workbench.programs.execute_inputs import Invocations, semantic
from workbench.programs.execute_plan import Plan
from workbench.programs.execute_resources import Watch
from workbench.programs.form import Form

BATCH = 1 << 16  # invocations whose values stay in the processor's cache
BATCH_WORDS = 1 << 25  # and fewer, where each invocation keeps much


class Decoded(Protocol):
    @property
    def form(self) -> Form: ...

    @property
    def reflection(self) -> Record | None: ...


@dataclass
class Run:
    """What a program left. `run["SV_Target"]` is an output; `run["u0"]`, or its name, a UAV."""

    outputs: dict[str, np.ndarray]  # by semantic in capitals with its number, as in SV_TARGET0; lanes come last
    discarded: np.ndarray
    written: dict[str, np.ndarray]  # the UAVs, by register
    counters: dict[str, int]  # of the buffers that it appended to, which start at 0
    names: dict[str, str]  # the register of each reflected name

    def __getitem__(self, name: str) -> np.ndarray:
        found = self.written.get(self.names.get(name, name), self.outputs.get(semantic(name)))
        if found is None:
            raise UsageError(f"the run has no {name}: it has {', '.join([*self.outputs, *self.written]) or 'nothing'}")
        return found


def run(
    program: Decoded,
    *,
    inputs: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    resources: Mapping[str, Any] | None = None,
    size: tuple[int, int] | None = None,
    groups: tuple[int, int, int] | None = None,
    outputs: Iterable[str] | None = None,
    default: float | None = None,
    fused: bool = False,
    watch: Watch | None = None,
    max_iterations: int = 10_000,
    recorded: Recorded | None = None,
) -> Run:
    """Run the program over many vertices, pixels or threads at once.

    What it reads and was not given is an error, never a silent 0.

    Parameters
    ----------
    inputs
        Arrays by semantic, with lanes last; the other axes are broadcast against each other and count the
        invocations. A system value of one number, such as SV_VertexID, has no axis of lanes.
    constants
        Values by reflected name, such as `cbLight.sets[3].colour.rg`, or by row, such as `b8[72].z`. A matrix is
        `[row, column]`. A block's name or register takes the whole buffer as bytes or an array, and single values are
        set over it. Where no name gives the type, numbers are floats unless they are numpy's int32 or uint32.
    resources
        By reflected name or register. A texture is an array, a `Texture`, or a function from a `Request` to colours.
        A buffer is bytes or an array. A sampler is a `Sampler`, by default linear and clamped. UAVs are copied.
    size
        The width and height of a pixel program's image. This gives SV_Position.xy, and neighbours for derivatives.
    groups
        A compute program's dispatch; by default one group.
    outputs
        The semantics to compute; by default all. What only the others need does not have to be given.
    default
        The float that every input, constant and read-only texel has if it is not given.
    fused
        Whether `mad` and dot products round once for each term, not twice. Direct3D allows both.
    watch
        Called with the `Request` of each texture read, once for each batch of invocations.
    max_iterations
        How often a batch may go round its loops, all counted together.
    recorded
        Gives what is bound to a `Resource` that `constants` and `resources` leave out.

    Raises
    ------
    Undecidable
        If the result depends on an instruction that is not known.
    """
    form = program.form
    if form.stage not in ("vertex", "pixel", "compute"):
        raise UsageError(f"expected a vertex, pixel or compute program to run, found a {form.stage} program")
    ports = {node.detail: semantic(node.detail) for node in form.nodes if node.op == "output"}
    wanted = set(ports.values()) if outputs is None else set(map(semantic, outputs))
    if missing := wanted - set(ports.values()):
        raise UsageError(f"the program has no output {min(missing)}: it has {', '.join(sorted(set(ports.values())))}")
    ports = {port: name for port, name in ports.items() if name in wanted}
    plan, invocations = Plan(form, ports.__contains__), Invocations(form, inputs or {}, size, groups, default)
    bindings = Bindings(program.reflection, constants or {}, resources or {}, default, recorded)
    setting = Setting(plan, bindings, fused, max_iterations, watch, size and size[0], invocations.group)
    count = math.prod(invocations.shape)
    found, discarded = {}, np.zeros(count, bool)
    for port in sorted(ports):  # the highest lane of each semantic comes last, and sets the width
        found[ports[port]] = np.broadcast_to(unwritten(port).view(DTYPES[port.type]), (count, port.lane + 1))
    found = {name: array.copy() for name, array in found.items()}
    for chosen in invocations.batches(min(BATCH, BATCH_WORDS // max(plan.words, 1))):
        batch, rows = Batch(setting, chosen, partial(invocations.read, chosen)), slice(chosen.start, chosen.stop)
        with np.errstate(all="ignore"):
            batch.run()
        discarded[rows] = batch.discarded
        for port, value in batch.outputs.items():
            lane = found[ports[port]][rows, port.lane].view(np.uint32)
            lane[:] = read_as(value, "u")
            lane[batch.discarded] = unwritten(port).view(np.uint32)
    for node in form.nodes:  # a UAV that was given is a result, even if nothing reached it
        if node.op in ("store", "atomic") and node.detail.resource.role == "uav":
            bindings.view_if_given(node.detail.resource)
    shaped = {name: array.reshape(*invocations.shape, array.shape[1]) for name, array in found.items()}
    return Run(shaped, discarded.reshape(invocations.shape), bindings.written, bindings.counters, bindings.names)
