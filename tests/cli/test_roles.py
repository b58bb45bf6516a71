"""A manifest's roles, from `doctor` to the report."""

import re
import tomllib

import pytest
from workspaces import stored_claims, write_analysis

from workbench.demo.writers.frame import FrameSketch
from workbench.frames.roles import ROLES

CHECK = """
from workbench.frames import roles
with study.claim("lit") as claim:
    claim.rule(claim.frames.each(lambda frame: frame.first(roles.LIGHT_COMPOSITE) > 1))
with study.claim("sunny") as claim:
    claim.rule(claim.frames.each(lambda frame: frame.first(roles.SUN) == 1))
"""
OVERRIDE = '\n[roles]\nlight-composite = "GXLightCombine*"\n'


@pytest.fixture
def manifest(workspace, command):
    sketch = FrameSketch("elden-ring")
    for program in ("GXLightAcc_DDirLight1", "GXLightCombine"):
        sketch.draw(1, program)
    sketch.write(workspace / "frames/gate")
    assert command("manifest", "mine", "--frames", "frames")[0] == 0
    return workspace / "data_manifests/mine.toml"


def append(file, text):
    file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")


def test_doctor_lists_each_role_of_the_game(manifest, command):
    printed = command("doctor", "--frames", "frames")[1]
    listed = re.findall(r"(?m)^  (\S+) +(?:not )?found  ", printed)
    assert listed == [role.name for role in ROLES.values() if "elden-ring" in role.games]
    assert re.search(r"sun +found +GXLightAcc_DDirLight1\n", printed)
    assert re.search(r"light-composite +not found +nothing like GXLightComposite\*; there is GXLightCombine", printed)
    append(manifest, OVERRIDE)
    assert re.search(r"light-composite +found +GXLightCombine \(overridden\)", command("doctor", "--data", "mine")[1])


def test_doctor_names_a_damaged_frame(manifest, workspace, command):
    (workspace / "frames/gate/events.json").write_text("[")
    with pytest.warns(UserWarning, match="left out"):
        assert (
            "The roles of Elden Ring cannot be read: frame:gate/events.json" in command("doctor", "--data", "mine")[1]
        )


def test_only_a_result_that_used_an_override_is_marked_and_a_change_makes_it_stale(manifest, workspace, command):
    write_analysis(workspace, "mine", dict.fromkeys(("lit", "sunny"), ""), CHECK)
    append(manifest, OVERRIDE)
    printed = command("run", "mine", "--data", "mine", "--out", "out")[1]
    results, mark = stored_claims(workspace / "out"), "with roles overridden: GXLightCombine* as light-composite"
    assert [result["verdict"] for result in results.values()] == ["holds", "holds"]
    assert [{"kind": "role", "text": mark} in result["marks"] for result in results.values()] == [True, False]
    assert mark in printed and mark in (workspace / "out/report.html").read_text(encoding="utf-8")
    assert "up to date" in command("status", "mine", "--data", "mine")[1]
    append(manifest, 'sun = "Other"\n')
    assert "the manifest's roles changed" in command("status", "mine", "--data", "mine")[1]


def test_recording_a_manifest_again_keeps_its_roles(manifest, command):
    append(manifest, OVERRIDE + '[roles.sekiro]\nsun = ["A", "B"]\n')
    written = tomllib.loads(manifest.read_text(encoding="utf-8"))["roles"]
    assert command("manifest", "mine", "--frames", "frames", "--force")[0] == 0
    assert command("manifest", "copy", "--data", "mine")[0] == 0
    for file in (manifest, manifest.with_stem("copy")):
        assert tomllib.loads(file.read_text(encoding="utf-8"))["roles"] == written
    append(manifest, "broken =")
    status, printed = command("manifest", "mine", "--frames", "frames", "--force")
    assert status == 2 and "would lose its roles" in printed


def test_an_unknown_role_is_refused_with_the_file(manifest, command):
    append(manifest, '\n[roles]\nsunn = "X"\n')
    status, printed = command("doctor", "--data", "mine")
    assert status == 2 and "mine.toml: unknown role 'sunn': did you mean 'sun'?" in printed
