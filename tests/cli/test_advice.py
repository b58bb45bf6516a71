"""The steps ask only for what is lacking, and come with a command that fits what was given."""

import json
import re
import shutil
from pathlib import Path

import pytest
from executables import steam_install
from installs import write_files
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.demo.parts import glow
from workbench.demo.world import World
from workbench.demo.writers.archive import pack
from workbench.demo.writers.param import RegulationDocument, encrypt_regulation
from workbench.study.datasets import Data, DataSet, GameFolder

KEY = bytes(range(32))
READS = """
with study.claim("weather") as claim:
    claim.game.param("WeatherParam")
with study.claim("both") as claim:
    claim.game.param("WeatherParam")
with study.claim("odd") as claim:
    raise wb.MissingInput("a notebook can name any kind", "unheard-of")
"""


@pytest.fixture
def steam(workspace):
    regulation = RegulationDocument()
    regulation.param("WeatherParam").set(1)
    write_layout(workspace / "loose")
    write_files(workspace / "loose", {"regulation.bin": encrypt_regulation(regulation.to_bytes(), KEY)})
    return steam_install(workspace / "loose", workspace / "ELDEN RING", workspace / "spare")


def remedies(game, folder, **given):
    given = {name: str(value) for name, value in given.items()}
    return Data(DataSet("test", {game: GameFolder(str(folder))}, **given)).remedies()[game]


def test_the_terminal_and_both_reports_give_the_same_steps(workspace, command, steam, empty_cache):
    claims = {"upright": "", "weather": 'needs = ["params"]', "both": 'needs = ["params", "frames"]', "odd": ""}
    write_analysis(workspace, "mine", claims, UPRIGHT, READS)
    status, printed = command("run", "mine", "--elden-ring", steam, "--out", "out")
    assert status == 0 and printed.index("Decrypting Elden Ring's Data2") < printed.index("analyses to run")
    assert stored_claims(Path("out"))["mine.upright"]["confidence"] == "Proven"
    assert re.findall(r"^(\d)\. (.*?), for (\d) claim", printed, re.MULTILINE) == [
        ("1", "The key of Elden Ring's regulation.bin", "2"),
        ("2", "Captures of Elden Ring", "1"),
        ("3", "Files that this install of Elden Ring lacks", "1"),
    ]
    assert "1 of the claims also needs step 2" in printed and "one will not do" in printed
    assert f'souls-workbench run --elden-ring "{steam}" --keys KEYS_FOLDER' in printed
    for name in ("report.md", "report.html"):
        stored = Path("out", name).read_text(encoding="utf-8")
        assert "souls-workbench run --elden-ring ELDEN_RING_FOLDER --keys KEYS_FOLDER" in stored
        assert "1 of the claims also needs step 2" in stored and "ELDEN RING" not in stored
    assert json.loads(Path("out/results.json").read_bytes())["data"]["options"] == ["elden-ring"]


def test_doctor_stops_asking_for_what_it_is_given(workspace, command, steam):
    write_files(workspace / "loose", {"param/drawparam/no_form_gives_this.gparam.dcx": b""})
    shutil.copy(next(Path("loose/map/mapstudio").iterdir()), "loose/param/drawparam/m10_00_0000.gparam.dcx")
    steam_install(workspace / "loose", steam, workspace / "spare")

    def steps(*options):
        return command("doctor", "--elden-ring", steam, *options)[1].partition("What to supply next:")[2]

    assert "regulation.bin" in steps() and "Sekiro's folder" in steps() and "archives" not in steps()
    assert "Elden Ring's path lists" in steps()
    write_files(workspace / "spare", {"EldenRing_PC/Key/regulation.txt": KEY.hex().encode()})
    after = steps("--keys", "spare")
    assert "regulation" not in after and "path lists" not in after and "KEYS_FOLDER" not in after
    assert "--keys spare --sekiro SEKIRO_FOLDER" in after


def test_locked_archives_are_one_step_and_a_keys_folder_is_asked_for_once(workspace):
    pack(write_files(workspace / "loose", {"sekiro.exe": b"MZ"}), workspace / "game", "sekiro", workspace / "spare")
    without = remedies("sekiro", "game")
    assert without["layouts"] == without["scripts"] == without["names"] and without["layouts"]["option"] == "keys"
    assert "Data1.pem, Data2.pem, Data3.pem, Data4.pem, Data5.pem in Sekiro_PC/Key," in without["layouts"]["how"]
    Path("spare/Sekiro_PC/Key/Data5.pem").unlink()
    given = remedies("sekiro", "game", keys="spare")
    assert "put Data5.pem in" in given["layouts"]["how"] and not given["layouts"]["option"]
    assert not [remedy for remedy in given.values() if "--keys" in remedy["how"] or "--sekiro" in remedy["how"]]


def test_loose_files_ask_for_the_install_and_a_lost_archive_for_steam(workspace, steam):
    assert remedies("elden-ring", "loose")["shaders"]["what"] == "Elden Ring's whole install"
    for file in steam.glob("Data2.*"):
        file.unlink()
    assert remedies("elden-ring", steam)["layouts"]["what"] == "Elden Ring's archive Data2"


def test_param_definitions_are_asked_for_once(workspace, steam):
    assert remedies("elden-ring", steam)["paramdefs"]["option"] == "paramdefs"
    assert "--paramdefs" not in remedies("elden-ring", steam, paramdefs=workspace)["paramdefs"]["how"]


def test_a_filtered_frame_is_named_in_the_summary_and_the_demos_own_is_not(workspace, command):
    world = World()
    glow.plant(world)
    frame = world.frames["elden-ring-glow"]
    for name, filtered in (("whole", False), ("cut", True)):
        frame.manifest["filtered"] |= filtered
        status, printed = command("run", "glow", "--frames", frame.write(workspace / name), "--out", f"runs/{name}")
        assert status == 0
        assert (f"Inputs left out (1): frame {name} leaves out some events" in printed) == filtered
