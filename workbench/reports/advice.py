"""What to supply next, as steps. `doctor`, the terminal and both reports show the same ones."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.base.locations import own_command
from workbench.claims.needs import Remedy
from workbench.claims.plain import counted

Option = tuple[str, str]  # its name without dashes, and its value, or "" for a placeholder
Step = dict[str, Any]


@dataclass(frozen=True)
class Waiting:
    """A claim, and the kinds of input that it lacks."""

    id: str
    game: str
    needs: Sequence[str]


def steps(
    waiting: Iterable[Waiting], remedies: Mapping[str, Mapping[str, Mapping[str, str]]], given: Sequence[Option]
) -> list[Step]:
    """One step for each remedy, the most wanted first.

    Parameters
    ----------
    waiting
        The claims that lack an input.
    remedies
        The fields of a `Remedy`, by game and kind of input.
    given
        The options that named the data.

    Returns
    -------
    Each step has `what`, `how`, the `command` to run afterwards, the number of `claims` that wait for it, their `ids`,
    and `where`, which counts them by analysis.
    """
    claims: dict[Remedy, list[Waiting]] = {}
    for claim in waiting:
        for remedy in dict.fromkeys(Remedy(**remedies[claim.game][need]) for need in claim.needs):
            claims.setdefault(remedy, []).append(claim)
    ordered = sorted(claims, key=lambda remedy: -len(claims[remedy]))
    wanted = [{(claim.id, claim.game) for claim in claims[remedy]} for remedy in ordered]
    return [
        {
            "what": remedy.what,
            "how": remedy.how + _overlap(wanted, position),
            "command": command(given, remedy.option),
            "claims": len(claims[remedy]),
            "ids": [claim.id for claim in claims[remedy]],
            "where": _by_analysis(claims[remedy]),
        }
        for position, remedy in enumerate(ordered)
    ]


def command(given: Sequence[Option], option: str = "") -> str:
    r"""The run on the data given, with one option added or replaced.

    >>> print(command([("sekiro", "D:\\My Games\\Sekiro\\"), ("frames", "")], "keys"))
    souls-workbench run --sekiro "D:\My Games\Sekiro" --frames FRAMES_FOLDER --keys KEYS_FOLDER
    """
    options = [pair for pair in given if pair[0] != option] + [(option, "")] * bool(option)
    words = (f"--{name} {_quoted(value) or _placeholder(name)}" for name, value in options)
    return " ".join([own_command(), "run", *words])


def _overlap(wanted: list[set[tuple[str, str]]], position: int) -> str:
    others = [number for number, other in enumerate(wanted) if number != position and other & wanted[position]]
    shared = wanted[position] & set().union(*(wanted[number] for number in others))
    needing = counted(len(shared), "of the claims also needs", "of the claims also need")
    return f". {needing} step {' or '.join(str(number + 1) for number in others)}" if shared else ""


def _by_analysis(claims: list[Waiting]) -> str:
    counts = Counter(claim.id.partition(".")[0] for claim in claims)
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common())


def _placeholder(option: str) -> str:
    return "MANIFEST" if option == "data" else f"{option.upper().replace('-', '_')}_FOLDER"


def _quoted(value: str) -> str:
    """Double quotes work in every usual shell, unless a backslash comes before the last."""
    return value if re.fullmatch(r"[\w./:~-]*", value) else '"' + value.rstrip('"\\') + '"'
