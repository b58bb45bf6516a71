"""Runs one event of Sekiro's scripts from its start to its first wait, for a given map and set of flags.

The meanings of instructions are the community's (DarkScript3); see `formats/emevd_signatures.py`. Nothing is skipped:
an instruction or a condition that is not understood stops the run as "unknown". It was tested on the real event 100.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_FLAG_RANGE = 1_000

# These change the world, but nothing that a condition here can test.
_EFFECTS = {"enable_parts", "play_animation", "set_environment", "set_gparam_sub_id", "set_lighting", "set_flag"}
_TERMS = {"if_condition", "if_flag", "if_flags", "if_in_map", "if_map_changed"}
_JUMPS = {f"{jump}{test}" for jump in ("skip", "end", "goto") for test in ("", "_if_condition", "_if_flag")}


class Instruction(NamedTuple):
    """`name` is empty and `arguments` None for one that is not decoded. `number` is a label's own."""

    name: str
    number: int
    arguments: Mapping[str, Any] | None


class Outcome(NamedTuple):
    """`ending` is "waits", "restarts", "ends" or "unknown", and `position` the instruction at which it came."""

    ending: str
    position: int
    effects: list[tuple[str, Mapping[str, Any]]]


def run(event: Sequence[Instruction], flags: Collection[int], map: tuple[int, int] | None = None) -> Outcome:
    """Run an event until it waits, restarts or ends.

    Parameters
    ----------
    event
        The event's instructions, in order.
    flags
        The flags that are on.
    map
        The player's area and block. None is a map that the event never names.

    Examples
    --------
    >>> run([Instruction("end", 4, {"restart": 1})], flags=[]).ending
    'restarts'
    """
    state, position = _State(set(flags), map), 0
    effects: list[tuple[str, Mapping[str, Any]]] = []
    while position < len(event):
        name, _, arguments = event[position]
        if arguments is None or None in arguments.values():
            return Outcome("unknown", position, effects)
        if arguments.get("wait") or (name in _TERMS and arguments["condition"] == 0):
            return Outcome("waits", position, effects)
        following: int | None = position + 1
        if name in _TERMS:
            state.add_term(name, arguments)
        elif name in _EFFECTS:
            effects.append((name, arguments))
            if name == "set_flag":
                state.set_flag(arguments["flag"], arguments["state"])
        elif name in _JUMPS:
            jump, _, test = name.partition("_")
            taken = state.test(test, arguments) if test else True
            if taken and jump == "end":
                return Outcome("restarts" if arguments["restart"] else "ends", position, effects)
            if taken is not False:
                following = _target(event, position, arguments) if taken else None
        elif name != "label":
            following = None
        if following is None:
            return Outcome("unknown", position, effects)
        position = following
    return Outcome("ends", len(event), effects)


def inputs(event: Iterable[Instruction]) -> tuple[list[int], list[tuple[int, int]]]:
    """The flags and the maps that an event tests.

    Parameters
    ----------
    event
        The event's instructions, in order.
    """
    tests = [(name, given) for name, _, given in event if "if_" in name and given and None not in given.values()]
    flags = {flag for _, given in tests for flag in _flags(given)}
    return sorted(flags), sorted({(given["area"], given["block"]) for name, given in tests if name == "if_in_map"})


@dataclass
class _State:
    flags: set[int]
    map: tuple[int, int] | None
    terms: dict[int, list[bool | None]] = field(default_factory=dict)  # by condition group; None is unknown
    reads: dict[int, set[int]] = field(default_factory=dict)  # the flags behind each group

    def add_term(self, name: str, arguments: Mapping[str, Any]) -> None:
        value, group = self.test(name, arguments), arguments["condition"]
        self.terms.setdefault(group, []).append(value)
        self.reads.setdefault(group, set()).update(_flags(arguments), self.reads.get(arguments.get("tested", 0), ()))

    def set_flag(self, flag: int, state: int) -> None:
        if state not in (0, 1) or state != (flag in self.flags):  # 2 toggles
            self.flags ^= {flag}
            # Whether a group that is already built sees the old value or the new one is not known.
            self.terms |= {group: [None] for group, read in self.reads.items() if flag in read}

    def test(self, name: str, arguments: Mapping[str, Any]) -> bool | None:
        if name == "if_in_map":
            return (self.map == (arguments["area"], arguments["block"])) == bool(arguments["inside"])
        if name == "if_condition":
            value = self._group(arguments["tested"])
            return None if value is None else value == bool(arguments["state"])
        on = [flag in self.flags for flag in _flags(arguments)]
        if not on or arguments["flag_kind"] != 0:
            return None
        if name == "if_flag":
            return {0: not on[0], 1: on[0]}.get(arguments["state"])
        return {0: all(on), 1: not any(on), 2: any(on), 3: not all(on)}.get(arguments["test"])

    def _group(self, group: int) -> bool | None:
        terms, deciding = self.terms.get(group, [None]), group < 0
        return deciding if deciding in terms else None if None in terms else not deciding


def _flags(arguments: Mapping[str, Any]) -> Sequence[int]:
    if "first_flag" not in arguments:
        return [arguments["flag"]] if "flag" in arguments else []
    first, last = arguments["first_flag"], arguments["last_flag"]
    return range(first, last + 1) if last - first < MAX_FLAG_RANGE else []


def _target(event: Sequence[Instruction], position: int, arguments: Mapping[str, Any]) -> int | None:
    """Jumps only go forwards, so every run ends."""
    if "skip" in arguments:
        return position + 1 + arguments["skip"]
    later = range(position + 1, len(event))
    return next((at for at in later if event[at].name == "label" and event[at].number == arguments["label"]), None)
