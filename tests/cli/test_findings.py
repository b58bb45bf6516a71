from pathlib import Path

from workspaces import stored_claims

PAGE = Path(__file__).parents[2] / "docs" / "findings.md"


def test_a_whole_run_on_real_files_gives_the_findings_page(corpus, with_far_tiles, workspace, command):
    games = ["--elden-ring", with_far_tiles, "--sekiro", corpus / "sekiro"]
    assert command("run", *games, "--keys", corpus / "path-lists", "--out", "out")[0] == 0
    assert command("tables", "out", "--page", PAGE, "--check")[0] == 0

    figures = {
        name: {f["name"]: f["found"] for f in claim["figures"]} for name, claim in stored_claims(Path("out")).items()
    }
    assert [figures["probe-groups.layout-groups"][name] for name in ("boxes", "groups")] == [129, 128]
    assert [figures["probe-groups.separating-boxes"][name] for name in ("separating boxes", "boxes")] == [14, 3409]
    assert figures["far-tiles.stored-boxes"]["boxes"] == 60
    for file in filter(Path.is_file, Path("out").rglob("*")):
        assert str(corpus).encode() not in file.read_bytes(), file
