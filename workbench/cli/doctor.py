"""`souls-workbench doctor`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from workbench.base.games import GAMES
from workbench.claims.needs import NEEDS
from workbench.cli.doctor_roles import role_lines
from workbench.cli.options import add_data_options, given_folders
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.claims.declared import Declared
    from workbench.reports.advice import Step
    from workbench.study.datasets import Data

MAX_FAULTS_SHOWN = 5
COUNTED = ("layouts", "draw-parameters", "scripts", "packages")


def add_arguments(parser: ArgumentParser) -> None:
    add_data_options(parser, "the games are looked for in Steam")


def run(options: Namespace) -> int:
    from workbench.game.steam import find_installs
    from workbench.reports.terminal import columns, step_lines
    from workbench.runner.jobs import runnable
    from workbench.runner.selection import select_data
    from workbench.study.datasets import Data, DataSet

    given = given_folders(options)
    if not options.data and not given.games:
        installs = find_installs()
        for install in installs:
            print(f'Steam has {GAMES[install.game]}: --{install.game} "{install.folder}"')
        if not installs:
            print("Steam has neither game here. Name a folder with --elden-ring or --sekiro.")
        given = replace(given, games={install.game: str(install.folder) for install in reversed(installs)})
    has_data = options.data or given.games or given.frames
    data = Data(select_data(options.data, given) if has_data else DataSet("nothing", options=given.options))

    states: dict[tuple[str, str], str] = {}
    for name, game in data.games.items():
        found = {need: _state(data, name, need) for need in NEEDS if need != "instructions"}
        states |= {(name, need): state for need, (state, _) in found.items()}
        print(f"\n{game.title}: {game.build() if game.sources else 'no folder'}")
        shown = {need: lines for need, (state, lines) in found.items() if state != "missing" or game.sources}
        rows = [(NEEDS[need].title * (not n), line) for need, lines in shown.items() for n, line in enumerate(lines)]
        print(*(f"  {line}" for line in columns(rows) + game.notices()), sep="\n", end="\n" * bool(rows))

    for line in role_lines(data.frames):
        print(line)

    claims = [claim for analysis in runnable()[0] for claim in analysis.claims if claim.checkable == "yes"]
    needed = [{need: states.get((claim.game, need), "missing") for need in claim.needs} for claim in claims]
    ready = sum(set(needs.values()) <= {"ready"} for needs in needed)
    print(f"\n{ready} of {len(claims)} checks have every kind of input that they need.")
    if at_risk := sum(set(needs.values()) - {"ready"} == {"unreadable"} for needs in needed):
        print(f"{at_risk} more need a kind of which some files cannot be read.")
    for line in [] if data.synthetic else step_lines(_steps(data, claims, states)):
        print(line)
    return 0


def _steps(data: Data, claims: list[Declared], states: dict[tuple[str, str], str]) -> list[Step]:
    """Only a run can tell which figures count files, so any figure on files that nothing lists may wait for a list."""
    from workbench.reports.advice import Waiting, steps

    unlisted = {key for key, state in states.items() if state != "missing" and _is_unlisted(data, *key)}
    remedies, waiting = data.remedies(), []
    for game in {game for game, _ in unlisted}:
        remedies[game]["names"]["how"] += ". Only the claims that count these files need them"
    for claim in claims:
        lacking = [need for need in claim.needs if states.get((claim.game, need), "missing") == "missing"]
        counts = claim.figures and "frames" not in claim.needs and unlisted & {(claim.game, n) for n in claim.needs}
        if "instructions" not in lacking:
            waiting.append(Waiting(claim.id, claim.game, lacking + ["names"] * bool(counts)))
    return steps(waiting, remedies, data.dataset.options)


def _is_unlisted(data: Data, name: str, need: str) -> bool:
    from workbench.game import inputs

    game = data.games[name]
    patterns = inputs.patterns_of(game, need) if need in COUNTED else ()
    try:
        return not all(game.catalogue.census(pattern).authority for pattern in patterns)
    except WorkbenchError:
        return False  # its own line says what is damaged


def _state(data: Data, name: str, need: str) -> tuple[Literal["ready", "unreadable", "missing"], list[str]]:
    """Whether a kind of input can be used, and some lines about it."""
    from workbench.game import inputs

    game = data.games[name]
    if reason := data.lacks(name, need):
        return "missing", [f"missing: {reason}"]
    try:
        if need == "frames":
            return "ready", [f"{len(data.frames.of(name)):,} found"]
        if need == "paramdefs":
            return "ready", ["given"]
        listed = {path for pattern in inputs.patterns_of(game, need) for path in game.answer("listed", pattern)}
        if need == "names":
            game.listed("/map/mapstudio/*")
            return "ready", ["known"]
        files = inputs.files_of(game, need)
    except WorkbenchError as error:
        return "unreadable", [f"unreadable: {error}"]
    absent = len(listed.difference(files))
    lines = [f"{len(files):,} found" + (f"; {absent:,} more listed but not here" if absent else "")]
    faults = inputs.unreadable(game, need)
    lines += [f"unreadable: {fault}" for fault in faults[:MAX_FAULTS_SHOWN]]
    lines += [f"and {len(faults) - MAX_FAULTS_SHOWN:,} more"] * (len(faults) > MAX_FAULTS_SHOWN)
    return "unreadable" if faults else "ready", lines
