"""What a release wrote must open in every later one. Never edit these samples: add a folder for a new format."""

import hashlib
from pathlib import Path

import workbench as wb
from workbench.reports.diff import diff_runs
from workbench.reports.stored import read_run
from workbench.reports.tables import build_table
from workbench.study.manifests import load_manifest

SAMPLES = Path(__file__).parent / "format-1"


def test_a_manifest_of_format_1():
    manifest = load_manifest(str(SAMPLES / "manifest.toml"))
    game = manifest.games["elden-ring"]
    assert (Path(game["folder"]).name, game["complete"]) == ("game", ["layouts"])
    assert list(game["hashes"]) == ["/map/mapstudio/m10_00_00_00.msb.dcx"] and list(manifest.frame_hashes) == ["frame"]


def test_results_of_format_1():
    run = read_run(SAMPLES)
    rows = build_table(run, "mine.boxes").rows
    assert [(*row.cells, row.verdict) for row in rows] == [("Env_Box000", 0, "refuted"), ("Env_Box001", 5, "refuted")]
    assert not diff_runs(run, run).moves


def test_a_frame_folder_of_format_1():
    frame = wb.open_frame(SAMPLES / "frame")
    event = frame.first("Fill")
    assert frame.events.kind.tolist() == ["draw"]
    assert frame.value(event, "g_fillColor").tolist() == [0.25, 0.5, 0.75, 1]
    assert frame.fingerprint(event, "t0") == hashlib.sha256(b"ABCD").hexdigest()
