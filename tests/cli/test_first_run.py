"""From Steam's library to a report, with no keys, under a path that has spaces and Japanese."""

import re
import shlex
import uuid
from pathlib import Path

import pytest
from executables import steam_install
from workspaces import UPRIGHT, stored_claims, write_analysis, write_layout

from workbench.game import steam


@pytest.fixture
def client(workspace):
    """Steam's own folder. The game is in a second library."""
    library = workspace / "ゲーム library"
    write_layout(workspace / "loose")
    steam_install(workspace / "loose", library / "steamapps/common/ELDEN RING/Game", workspace / "spare")
    listing = workspace / "Program Files (x86)/Steam/steamapps/libraryfolders.vdf"
    listing.parent.mkdir(parents=True)
    escaped = str(library).replace("\\", "\\\\")
    listing.write_bytes(f'"libraryfolders"\r\n{{\r\n"1"\r\n{{\r\n\t"path"\t\t"{escaped}"\r\n}}\r\n}}'.encode())
    return listing.parents[1]


def test_the_option_that_doctor_prints_earns_proven(workspace, client, command, monkeypatch):
    monkeypatch.setattr(steam, "steam_roots", lambda: [client])
    option = shlex.split(re.search(r"Steam has Elden Ring: (.*)", command("doctor")[1])[1])
    write_analysis(workspace, "mine", {"upright": ""}, UPRIGHT)
    assert command("run", "mine", *option, "--out", "out")[0] == 0
    assert stored_claims(Path("out"))["mine.upright"]["confidence"] == "Proven"
    assert not [file for file in Path("out").rglob("*.*") if "ゲーム".encode() in file.read_bytes()]


@pytest.mark.only_on_windows(reason="it needs a registry")
def test_steam_is_found_in_the_registry(client, command, monkeypatch):
    import winreg

    user, own = winreg.HKEY_CURRENT_USER, f"Software\\souls-workbench-{uuid.uuid4().hex}"
    try:
        # A key of the test's own stands in for the user's hive, so that their Steam is not touched.
        with winreg.CreateKey(user, own) as hive, winreg.CreateKey(hive, r"Software\Valve\Steam") as key:
            winreg.SetValueEx(key, "SteamPath", 0, winreg.REG_SZ, client.as_posix().lower())  # as Steam writes it
            monkeypatch.setattr(winreg, "HKEY_CURRENT_USER", hive)
            assert re.search(r'Steam has Elden Ring: --elden-ring ".*ゲーム library', command("doctor")[1])
    finally:
        for below in (r"\Software\Valve\Steam", r"\Software\Valve", r"\Software", ""):
            winreg.DeleteKey(user, own + below)
