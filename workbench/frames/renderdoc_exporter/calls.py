"""What the capture's recorded calls tell without a replay."""

# ruff: noqa: UP006, UP035, UP045

import re
from typing import Any, Dict, Iterator, List, NamedTuple, Optional

from .descriptions import key_of
from .job import Record

KINDS = (
    ("Drawcall", "draw"),
    ("Dispatch", "dispatch"),
    ("Clear", "clear"),
    ("Copy", "copy"),
    ("Resolve", "resolve"),
    ("GenMips", "mips"),
    ("Present", "present"),
)
DRAW_STAGES = ("VS", "HS", "DS", "GS", "PS")
# Calls that may change the bound programs without naming them.
RESETS = re.compile(
    "ClearState|CommandList|CommandBuffer|ContextState|^Reset$|Bundle|ExecuteCommands|State1$|ShadersEXT", re.I
)


class Step(NamedTuple):
    """An action that does work. `start` begins its record. Steps with an equal `pipeline` run the same programs."""

    action: Any
    call: Any
    start: Record
    pipeline: Any


class BoundPrograms:
    """Follows the calls that bind programs. What no call has named since a reset is known by that reset's event."""

    def __init__(self) -> None:
        self._bound: Dict[str, Optional[str]] = {}
        self._unknown: Optional[int] = 0

    def follow(self, event: int, call: Any, starts_list: bool) -> None:
        method = method_of(call)
        if re.fullmatch(".SSetShader", method):
            self._bound[method[:2]] = argument(call, "pShader")
        elif method == "SetPipelineState":
            self._bound = dict.fromkeys((*DRAW_STAGES, "CS"), argument(call, "pPipelineState"))
        elif method == "vkCmdBindPipeline":
            point = call.FindChild("pipelineBindPoint").AsInt()
            self._bound.update(dict.fromkeys({0: DRAW_STAGES, 1: ("CS",)}.get(point, ()), argument(call, "pipeline")))
        elif RESETS.search(method):
            self._bound, self._unknown = {}, None if starts_list else event  # a Direct3D 11 list starts with none bound

    def pipeline(self, kind: str) -> Any:
        return tuple(self._bound.get(stage, self._unknown) for stage in (DRAW_STAGES if kind == "draw" else ("CS",)))


def steps_of(rd: Any, controller: Any) -> List[Step]:
    """Every action that does work, in order."""
    chunks, flag = controller.GetStructuredFile().chunks, rd.ActionFlags
    actions = {action.eventId: (action, marker) for action, marker in walk(flag, controller.GetRootActions(), [])}
    calls = {event.eventId: event.chunkIndex for action, _ in actions.values() for event in action.events}
    steps, bound, lists, in_list = [], BoundPrograms(), 0, False
    for event in sorted({*calls, *actions}):
        action, marker = actions.get(event, (None, ""))
        call = chunks[calls[event]] if calls.get(event, len(chunks)) < len(chunks) else None
        flags, method = 0 if action is None else action.flags, method_of(call)
        starts_list = False
        if method == "ExecuteCommandList":  # Direct3D 11 records a list's start and its end under this one name
            in_list = starts_list = bool(flags & flag.CmdList)
            lists += starts_list
        elif flags & flag.CommandBufferBoundary and flags & flag.BeginPass:
            lists, in_list = lists + 1, True
        bound.follow(event, call, starts_list)
        kind = next((kind for name, kind in KINDS if flags & getattr(flag, name)), None)
        # An indirect draw's parts are its children. A discard has the flag of a clear, but writes no value.
        if kind and not len(action.children) and not method.startswith("Discard"):
            start = {"marker": marker, "command_list": str(lists) * in_list, "event": event, "kind": kind}
            steps.append(Step(action, call, {k: v for k, v in start.items() if v != ""}, bound.pipeline(kind)))
    return steps


def walk(flag: Any, actions: Any, markers: List[str]) -> Iterator[Any]:
    for action in actions:
        yield action, "/".join(markers)
        yield from walk(flag, action.children, markers + [action.customName] * bool(action.flags & flag.PushMarker))


def method_of(call: Any) -> str:
    return "" if call is None else call.name.rpartition("::")[2]


def argument(call: Any, name: str) -> Optional[str]:
    return key_of(call.FindChild(name).AsResourceId())


def descend(node: Any) -> Iterator[Any]:
    """Everything in one of the capture's recorded calls."""
    for index in range(node.NumChildren()):
        yield node.GetChild(index)
        yield from descend(node.GetChild(index))


def clear_value(rd: Any, call: Any) -> List[float]:
    """A colour, or depth and stencil, from the arguments of a clearing call."""
    values = []
    for node in descend(call):
        if node.name in ("ColorRGBA", "Values", "float32"):
            values += list(descend(node))
        elif node.name.lower() in ("depth", "stencil"):
            values.append(node)
    return [value.AsFloat() if value.type.basetype == rd.SDBasic.Float else value.AsInt() for value in values[:4]]
