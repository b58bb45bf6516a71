"""The edits to an event script, by event and instruction."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from workbench.errors import FormatError
from workbench.formats.emevd import Binding, Script, read_script
from workbench.formats.emevd_signatures import SIGNATURES
from workbench.game import Game
from workbench.joins.builds.edits import Cell, Edit, shortest

KIND = "script"


class Instruction(NamedTuple):
    key: str  # its bank and index
    arguments: bytes
    bindings: frozenset[Binding]


def script_edits(old: Game, new: Game, path: str) -> Iterator[Edit]:
    """An event's size is the share of its instructions that changed."""
    scripts = [game.parse(path, _read_whole)[path] for game in (old, new)]
    if scripts[0].linked != scripts[1].linked:
        yield Edit(KIND, path, cells=(Cell("linked scripts", scripts[0].linked, scripts[1].linked),))
    before, after = map(_events, scripts)
    for event in before | after:
        was, now = before.get(event, []), after.get(event, [])
        if not was or not now:
            yield Edit(KIND, path, "added" if now else "removed", name=f"event {event}")
        elif was != now:
            cells = tuple(_changed_instructions(was, now, new.name))
            yield Edit(
                KIND, path, cells=cells, size=min(1, len(cells) / max(len(was), len(now))), name=f"event {event}"
            )


def _read_whole(data: bytes) -> Script:
    script = read_script(data)
    if script.damage:
        raise FormatError(str(script.damage))
    return script


def _events(script: Script) -> dict[int, list[Instruction]]:
    events: dict[int, list[Instruction]] = {}
    columns = script.event.tolist(), script.bank.tolist(), script.index.tolist(), script.arguments
    for row, (event, bank, index, arguments) in enumerate(zip(*columns, strict=True)):
        bindings = frozenset(script.bindings.get(row, ()))
        events.setdefault(event, []).append(Instruction(f"{bank}:{index}", arguments, bindings))
    return events


def _changed_instructions(old: list[Instruction], new: list[Instruction], game: str) -> Iterator[Cell]:
    """Positions are those of the new event, or of the old one for an instruction that is gone."""
    for how, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for was, now in zip_longest(range(*ends[:2]), range(*ends[2:])) if how != "equal" else ():
            texts = [None if at is None else _text(side[at], game) for side, at in ((old, was), (new, now))]
            yield Cell(f"instruction {was if now is None else now}", texts[0], texts[1])


def _text(instruction: Instruction, game: str) -> str:
    key, arguments, bindings = instruction
    signature = SIGNATURES[game].get(key)
    if signature and signature.size == len(arguments):
        parts = [f"{name}={shortest(value)}" for name, value in signature.decode(arguments).items()]
    else:
        parts = [arguments.hex(" ", -4)] * bool(arguments)
    parts += sorted(f"{bound.size} bytes at {bound.target} from parameter {bound.source}" for bound in bindings)
    return f"{signature.name if signature else key}({', '.join(parts)})"
