"""In a real kernel, a card is the same whatever ran before it, and is the result of `run`."""

import json
import os
import random
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from workspaces import OPENING, UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.cli import main
from workbench.runner.selection import Given, select_data
from workbench.study.datasets import VARIABLE

DEFINITIONS = """
STORMVEIL, LIMITS = "m10_00_00_00", {"roll": 0}
seen, rows = {}, []

@wb.remembered
def load():
    return study.elden_ring.env_boxes(STORMVEIL)

def late():
    return everywhere
"""
# Data from a partial folder and from the demo, passed on in every way.
NOISE = [
    "with study.aside():\n    everywhere = study.elden_ring.env_boxes()",
    "demo = wb.open_study(data='demo').frames[0].events",
    "names = set(everywhere['map'])",
    "n = len(demo)",
    "seen['k'] = demo",
    "rows.append(len(everywhere))",
    "closure = (lambda kept: lambda: kept)(demo)",
    "boxes = study.elden_ring.env_boxes()",
    "spoilt = load()\nspoilt.loc[:, 'rotation_z'] = 5",
    "spoilt = study.elden_ring.env_boxes(STORMVEIL)\nspoilt.loc[:, 'rotation_z'] = 5",
]
CLEAN = {
    "upright": ("holds", "load().rotation_z == LIMITS['roll']"),
    "rolled": ("refuted", "claim.game.env_boxes(STORMVEIL).rotation_z != 0"),
    "partial": ("undecided", "claim.game.env_boxes().rotation_z != 0"),
}
TAINTED = {
    "table": ("everywhere", "everywhere.rotation_z == 0"),
    "set": ("names", "['m12_00_00_00' in names]"),
    "scalar": ("n", "[n > 0]"),
    "dict": ("seen", "[len(seen['k']) > 0]"),
    "list": ("rows", "[len(rows) > 0]"),
    "closure": ("closure", "[len(closure()) > 0]"),
    "global": ("everywhere", "late().rotation_z == 0"),
}
CHECKS = {
    name: f'with study.claim("{name}") as claim:\n    load()\n    claim.rule({rule})'
    for name, (_, rule) in (CLEAN | TAINTED).items()
}


class OwnKernel(KernelManager):
    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Runs a cell as JupyterLab does, and gives the result of each card that it showed."""
    monkeypatch.chdir(tmp_path)
    write_layout(tmp_path / "game")
    write_layout(tmp_path / "game", "m11_00_00_00")
    (tmp_path / "analyses" / "mine").mkdir(parents=True)
    data = select_data(given=Given({"elden-ring": "game"})).to_json()
    manager = OwnKernel()
    manager.start_kernel(cwd="analyses/mine", env=os.environ | {VARIABLE: data, "IPYTHONDIR": str(tmp_path / ".i")})
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)

    def execute(cell):
        shown = []
        client.execute_interactive(textwrap.dedent(cell), timeout=120, output_hook=shown.append, stop_on_error=False)
        return [message["content"]["data"]["text/html"] for message in shown if message["msg_type"] == "display_data"]

    yield execute
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def cards_of_run():
    """The cards in the executed notebook, by claim, and the results."""
    main(["run", "mine", "--elden-ring", "game", "--out", "out"])
    with open("out/executed/mine.ipynb", encoding="utf-8") as file:
        outputs = [output for cell in json.load(file)["cells"] for output in cell.get("outputs", ())]
    cards = {o["data"]["text/plain"].split()[1]: o["data"]["text/html"] for o in outputs if "data" in o}
    return cards, stored_claims(Path("out"))


def test_any_order_and_any_repeats_give_the_cards_of_run(lab, tmp_path):
    write_analysis(tmp_path, "mine", dict.fromkeys(CHECKS, ""), DEFINITIONS, *NOISE, *CHECKS.values())
    cards, results = cards_of_run()
    for name, (verdict, _) in CLEAN.items():
        assert results[f"mine.{name}"]["verdict"] == verdict
    for name, (variable, _) in TAINTED.items():
        assert results[f"mine.{name}"]["verdict"] == "undecided"
        assert f"uses `{variable}`" in cards[f"mine.{name}"]

    for seed in range(4):
        rng = random.Random(seed)
        lab("%reset -f")
        lab(OPENING), lab(DEFINITIONS)
        for cell in rng.choices([OPENING, DEFINITIONS, *NOISE, *CHECKS.values()], k=80):
            name = next((name for name, check in CHECKS.items() if check == cell), None)
            shown = lab(cell)
            if name in CLEAN:
                assert shown == [cards[f"mine.{name}"]], (seed, name)
            elif name and shown != [cards[f"mine.{name}"]]:  # its variable was not set yet, or is as it was defined
                assert "wb-card wb-holds" not in shown[0] and (name == "list" or "wb-card wb-error" in shown[0])
        shown = [card for cell in (OPENING, DEFINITIONS, *NOISE, *CHECKS.values()) for card in lab(cell)]
        assert shown == list(cards.values()), seed


def test_two_blocks_are_an_error_in_both_but_a_cell_that_is_run_again_is_not(lab, tmp_path):
    second = UPRIGHT + "    pass"
    write_analysis(tmp_path, "mine", {"upright": ""}, UPRIGHT)
    assert all("wb-card wb-holds" in card for cell in (OPENING, UPRIGHT, UPRIGHT, second) for card in lab(cell))
    write_analysis(tmp_path, "mine", {"upright": ""}, UPRIGHT, second)
    assert lab(second) == [cards_of_run()[0]["mine.upright"]] and "more than once" in lab(UPRIGHT)[0]


def test_a_claim_compares_two_builds_alike_in_both_and_is_stale_when_either_changes(lab, tmp_path, capsys):
    shutil.copytree("game", "old")
    write_layout(tmp_path / "old", rolls=(0, 5))
    main(["manifest", "old", "--elden-ring", "old"])
    check = """
    old = wb.open_study(data="old")
    with study.claim("same") as claim:
        rolls = [game.env_boxes("m10_00_00_00").rotation_z for game in (claim.game, old.elden_ring)]
        claim.rule(rolls[0] == rolls[1])
    """
    write_analysis(tmp_path, "mine", {"same": ""}, check)
    cards, results = cards_of_run()
    assert lab(OPENING) + lab(check) == [cards["mine.same"]]
    assert results["mine.same"]["verdict"] == "refuted" and "read from the data set old" in cards["mine.same"]
    for folder, rolls in (("old", (0, 0)), ("game", (0, 5))):
        capsys.readouterr()
        main(["status", "mine", "--elden-ring", "game"])
        write_layout(tmp_path / folder, rolls=rolls)
        main(["status", "mine", "--elden-ring", "game"])
        before, after = (line for line in capsys.readouterr().out.splitlines() if line.startswith("mine"))
        assert "up to date" in before and "m10_00_00_00.msb.dcx changed" in after
        cards, results = cards_of_run()
    assert "differs from its manifest" in cards["mine.same"]
