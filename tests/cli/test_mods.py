"""Mod folders as they are downloaded."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from installs import BASE, OTHER, write_files
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.demo.writers.param import ROWS, RegulationDocument, encrypt_regulation

WEATHER = """
with study.claim("weather") as claim:
    claim.rule(claim.game.param("WeatherParam").id >= 0)
with study.claim("noted") as claim:
    claim.figure("rows", len(claim.game.param("WeatherParam")))
"""


def test_doctor_run_and_diff_agree_on_an_encrypted_regulation(workspace, command):
    claims = {"weather": 'needs = ["params"]', "noted": 'checkable = "no"'}
    write_analysis(workspace, "mine", claims, WEATHER)
    regulation = RegulationDocument()
    regulation.param("WeatherParam").set(1)
    write_files(workspace / "game", {"regulation.bin": regulation.to_bytes()})
    locked = {"regulation.bin": encrypt_regulation(regulation.to_bytes(), bytes(32))}
    write_files(workspace / "mod", locked | {"param/systemparam/systemparam.parambnd.dcx": b"BND4"})
    modded = "--elden-ring", "game", "--elden-ring-mod", "mod"
    assert command("run", "mine", "--elden-ring", "game", "--out", "old")[0] == 0
    assert command("run", "mine", *modded, "--out", "new")[0] == 0
    lost = stored_claims(Path("new"))["mine.weather"]
    assert lost["verdict"] == "not-run" and f"missing: {lost['reason'][:-1]}" in command("doctor", *modded)[1]
    assert "2 results moved (coverage 2)" in command("diff", "old", "new")[1]


def test_doctor_reads_every_small_file(workspace, command):
    write_layout(workspace / "game")
    sound = command("doctor", "--elden-ring", "game")[1]
    write_files(workspace / "game", {OTHER: b"MSB ", f"{BASE}.bak": b"", f"{BASE}.prev": b""})
    printed = command("doctor", "--elden-ring", "game")[1]
    assert " 2 found" in printed and f"unreadable: elden-ring{OTHER} (loose)" in printed
    assert printed.count(f"{BASE}.bak") == 1
    assert "some files cannot be read" in printed and "cannot be read" not in sound


def test_doctor_finds_no_fault_in_the_demo_and_names_a_param_of_another_size(workspace, command):
    assert "unreadable" not in command("doctor", "--data", "demo")[1]
    regulation = RegulationDocument()
    regulation.param("WeatherParam", replace(ROWS["WeatherParam"], size=72)).set(1)
    write_files(workspace / "game", {"regulation.bin": regulation.to_bytes()})
    assert "WeatherParam: expected rows of 68 bytes, found 72" in command("doctor", "--elden-ring", "game")[1]


def test_a_mod_one_folder_too_high_is_a_wrong_call(workspace, command):
    write_layout(workspace / "game")
    write_layout(workspace / "download" / "mod")
    status, printed = command("run", "--elden-ring", "game", "--elden-ring-mod", "download")
    assert status == 2 and printed.strip().endswith(str(Path("download", "mod")))


def test_shift_jis_names(workspace, command):
    """An archive made on Japanese Windows unpacks to such bytes on Linux. Other systems store only Unicode."""
    name = os.fsdecode("光テスト".encode("cp932")) if sys.platform == "linux" else "光テスト"
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT)
    write_layout(workspace / f"game{name}")
    write_files(write_layout(workspace / name).parent, {f"{name}.msb.dcx": b""})
    data = "--elden-ring", f"game{name}", "--elden-ring-mod", name
    assert command("run", "mine", *data, "--out", "out")[0] == 0
    assert stored_claims(Path("out"))["mine.upright"]["origin"] == "modded"
    assert len(json.loads(Path("out/results.json").read_bytes())["data"]["games"]["elden-ring"]["notices"]) == 1
    assert command("status", "mine", *data)[0] == 0
    status, printed = command("manifest", "named", *data)
    assert (status, "rename the folder" in printed) == ((2, True) if sys.platform == "linux" else (0, False))
