import re
import shlex
import shutil
from pathlib import Path

import pytest

from workbench.demo.writers.archive import pack
from workbench.runner.selection import select_data

PAGE = Path(__file__).parents[2] / "docs" / "values.md"
RAIN = ("where", "m10_00", "--at", "-60,1,-40", "--hour", "19:30", "--weather", "20")


def test_the_page_leads_with_its_command_and_can_be_followed(workspace, command):
    demo = select_data("demo")
    elden, sekiro = (demo.games[game].folder for game in ("elden-ring", "sekiro"))
    (language, line), (_, shown), *code = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE.read_text(encoding="utf-8"))
    program, *arguments = ({"GAME": elden, "KEYS": demo.keys}.get(word, word) for word in shlex.split(line))
    status, printed = command(*arguments)
    assert (language, program, status) == ("sh", "souls-workbench", 0)
    assert shown in printed
    names = {"elden_folder": elden, "sekiro_folder": sekiro, "keys_folder": demo.keys}
    for _, block in code:
        exec(block, names)
    assert set(names["here"].origin) == {"synthetic"}


def test_the_demo_says_what_it_is_and_what_it_assumes(workspace, command):
    status, printed = command(*RAIN)
    assert status == 0
    assert printed.startswith("Elden Ring, m10_00_00_00 at -60.00, 1.00, -40.00, 19:30, weather 20 (rain)\nSYNTHETIC")
    assert "h000000 at y = 0.00" in printed
    assert "  - the weather's outdoor file has full weight" in printed


def test_a_packed_install_gives_the_same_answer(workspace, command):
    pack(Path(select_data("demo").games["elden-ring"].folder), workspace / "game", "elden-ring", workspace / "keys")
    (_, loose), (status, packed) = command(*RAIN), command(*RAIN, "--elden-ring", "game", "--keys", "keys")
    assert status == 0
    assert loose[loose.index("\nSun") :] in packed


def test_data_that_has_changed_since_its_manifest_says_so(workspace, command):
    shutil.copytree(select_data("demo").games["elden-ring"].folder, workspace / "game")
    command("manifest", "mine", "--elden-ring", "game")
    assert "differs from its manifest" not in command(*RAIN, "--data", "mine")[1]
    min((workspace / "game" / "event").glob("*.dcx")).unlink()
    assert "The data differs from its manifest: elden-ring/event/" in command(*RAIN, "--data", "mine")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m10_00", "--hour", "1930"], "did you mean '19:30'"),
        (["m60_99_99_00"], "neither game here has a layout m60_99_99_00"),
        (["m60_99_99_00", "--game", "elden-ring"], "Elden Ring has no map m60_99_99_00"),
        (["m11_01", "--weather", "rain"], "Sekiro has no weather files"),
        (["m10_00", "--weather", "7"], "WeatherParam has no row 7"),
    ],
)
def test_a_wrong_call_exits_with_2(workspace, command, arguments, message):
    status, printed = command("where", *arguments)
    assert status == 2
    assert message in printed


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["m11_01", "--at", "c0000_0000"], "Sekiro's collision meshes cannot be read"),
        (["m11_01", "--all"], "HeightFogDistribution"),
        (["m10_00", "--game", "elden-ring"], "The game has no m10_00_0810"),
        (["m10_00", "--game", "elden-ring", "--slot", "1"], "if the game falls back to 0000: edit m10_00_0000"),
        (["m31_02", "--weather", "storm"], "m30_00_0000"),
        (["m60", "--at", "122,93,600"], "Elden Ring, m60_42_36_00 at -6.00, 93.00, -40.00"),
    ],
)
def test_real_answers_fit_100_columns(corpus, command, arguments, expected):
    games = ["--elden-ring", corpus / "elden-ring", "--sekiro", corpus / "sekiro", "--keys", corpus / "path-lists"]
    status, printed = command("where", *arguments, *games)
    assert status == 0
    assert expected in printed
    assert max(map(len, printed.splitlines())) <= 100
    assert "SYNTHETIC" not in printed
