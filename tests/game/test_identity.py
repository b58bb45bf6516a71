import pytest
from executables import executable
from installs import write_files

import workbench as wb
from workbench.demo.writers.param import RegulationDocument
from workbench.game import Game
from workbench.game.identity import Build, game_version


@pytest.mark.parametrize(
    ("product", "shown"), [((2, 7, 2, 0), "1.17.2"), ((1, 6, 0, 0), "1.06"), ((2, 0, 0, 0), "1.10")]
)
def test_game_versions(product, shown):
    assert game_version(product) == shown


def test_a_steam_install_tells_its_build(tmp_path):
    files = {"eldenring.exe": executable(2, 7, 2), "regulation.bin": RegulationDocument().to_bytes(), "DLC.bhd": b""}
    folder = write_files(tmp_path / "common" / "ELDEN RING" / "Game", files)
    write_files(tmp_path, {"appmanifest_1245620.acf": b'"installdir" "ELDEN RING"\n"buildid" "42"'})
    build = wb.open_game(folder.parent, "elden-ring").build()
    assert build == Build("2.7.2.0", "1.17.2", "11210015", "42", True)
    assert str(build) == "1.17.2, regulation 11210015, Steam build 42, with the expansion"
    copy = folder.parent.rename(tmp_path / "common" / "old copy")
    assert wb.open_game(copy, "elden-ring").build().steam_build is None


def test_what_is_damaged_or_absent_is_unknown(tmp_path):
    write_files(tmp_path, {"eldenring.exe": b"MZ", "regulation.bin": bytes(99)})
    assert wb.open_game(tmp_path, "elden-ring").build() == Game("elden-ring").build() == Build()
    assert Game("sekiro").build() == Build(expansion=False)
