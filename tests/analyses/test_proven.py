"""The same real files earn Proven in the game's archives, and never loose."""

import pytest
from executables import executable
from in_process import run_analysis

from workbench.demo.writers.archive import pack
from workbench.study.datasets import Data, DataSet, GameFolder


@pytest.mark.parametrize("name", ["gparam-format", "file-selection"])
def test_sekiros_files_earn_proven_only_in_archives(corpus, tmp_path, name):
    pack(corpus / "sekiro", tmp_path / "game", "sekiro", tmp_path / "keys")
    (tmp_path / "game" / "sekiro.exe").write_bytes(executable(1, 6, 0))
    packed, loose = (
        run_analysis(name, Data(DataSet("test", {"sekiro": GameFolder(str(folder))}, keys=str(tmp_path / "keys"))))
        for folder in (tmp_path / "game", corpus / "sekiro")
    )
    proven = [key for key, result in packed.items() if result["confidence"] == "Proven"]
    assert len(proven) >= 3 and {loose[key]["confidence"] for key in proven} <= {"Observed", "Sourced"}
    assert not any(result["confidence"] == "Proven" for result in loose.values())
