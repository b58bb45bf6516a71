"""Small game folders, and what asking them records."""

import contextlib

from workbench.claims import evidence
from workbench.claims.facts import Population
from workbench.errors import WorkbenchError

LAYOUTS = "/map/mapstudio/*.msb.dcx"
BASE, OTHER, OF_EXPANSION = (f"/map/mapstudio/m{area}_00_00_00.msb.dcx" for area in (10, 11, 20))


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        file = folder / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return folder


def facts_of(ask):
    with evidence.recording() as facts, contextlib.suppress(WorkbenchError):
        ask()
    assert facts
    return list(facts)


def population(game, pattern=LAYOUTS):
    (found,) = (fact for fact in facts_of(lambda: game.paths(pattern)) if isinstance(fact, Population))
    return found


def assert_goes_stale(open_it, ask, change):
    """What was recorded holds for a newly opened game, until the change."""
    facts = facts_of(lambda: ask(open_it()))
    assert all(map(open_it().still_true, facts))
    change()
    assert not all(map(open_it().still_true, facts))
