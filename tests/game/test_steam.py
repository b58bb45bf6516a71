import pytest
from installs import write_files

from workbench.game import steam


@pytest.mark.parametrize(
    "root",
    [".local/share/Steam", ".var/app/com.valvesoftware.Steam/.local/share/Steam", "Library/Application Support/Steam"],
)
def test_each_kind_of_steam_is_searched(tmp_path, monkeypatch, root):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    folder = write_files(tmp_path / root / "steamapps/common/Sekiro", {})
    assert steam.SteamInstall("sekiro", folder, None) in steam.find_installs()


@pytest.mark.parametrize(
    "entry", ['"1"\r\n{{\r\n\t"path"\t\t"{}"\r\n\t"apps"\r\n{{\r\n"814380" "99"\r\n}}}}', '"1" "{}"']
)
def test_further_libraries_are_found_once(tmp_path, entry):
    library = tmp_path / "ゲーム" / "back\\slash"
    escaped = str(library).replace("\\", "\\\\")
    write_files(tmp_path / "steamapps", {"libraryfolders.vdf": entry.format(escaped).encode()})
    write_files(library / "steamapps", {"appmanifest_1245620.acf": b'"installdir" "ER"\n"buildid" "7"'})
    folder = write_files(library / "steamapps/common/ER", {})
    found = steam.find_installs([tmp_path, tmp_path, tmp_path / "absent"])
    assert found == [steam.SteamInstall("elden-ring", folder, "7")]
