import hashlib
import struct

import pytest

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Population, Read
from workbench.demo.writers import dcx
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import MissingInput
from workbench.joins.program_names import program_namer


def code(body):
    return b"DXBC" + bytes(20) + struct.pack("<2I", 32 + len(body), 0) + body


def binder(members):
    document = BinderDocument()
    for name, content in members.items():
        document.add(f"N:\\shader\\{name}", content)
    return document.to_bytes()


@pytest.fixture
def game(tmp_path):
    material = binder({"M[Sky]_Fwd.ppo": code(b"sky"), "M[Sky]_FwdSdw.ppo": code(b"sky"), "M[Sky].metaparam": b"SMD"})
    bundles = {
        "gxposteffect.shaderbnd": {"TempAA.ppo": code(b"taa") + bytes(5)},
        "shaderbdle.shaderbdlebnd": {"M[Sky].shaderbdle": material},
    }
    (tmp_path / "game" / "shader").mkdir(parents=True)
    for name, members in bundles.items():
        (tmp_path / "game" / "shader" / f"{name}.dcx").write_bytes(dcx.compress(binder(members)))
    return wb.open_game(tmp_path / "game", "sekiro")


def frame_of(folder, games, *bodies):
    sketch = FrameSketch("sekiro")
    for body in bodies:
        sketch.draw(0, "").bytecode["ps"] = code(body)
    return wb.open_frame(sketch.write(folder / "frame"), program_namer(games))


def test_nested_binders_are_listed(game):
    table = game.programs()
    assert table[["bundle", "name", "member"]].to_numpy().tolist()[:2] == [
        ["gxposteffect", "TempAA", "TempAA.ppo"],
        ["shaderbdle", "M[Sky]_Fwd", "M[Sky].shaderbdle/M[Sky]_Fwd.ppo"],
    ]
    assert (len(table), table.bytecode[0]) == (3, hashlib.sha256(code(b"taa")).hexdigest())


def test_only_an_absence_depends_on_having_every_bundle(game, tmp_path):
    frame = frame_of(tmp_path, {"sekiro": game}, b"taa", b"sky", b"taA")
    with evidence.recording() as facts:
        assert (frame.ids("TempAA"), frame.ids("M[Sky]_FwdSdw"), frame.ids("unnamed:*")) == ([1], [2], [3])
    assert "shaders" in {fact.need for fact in facts if isinstance(fact, Read)}
    assert not any(isinstance(fact, Population) for fact in facts)
    with evidence.recording() as facts:
        assert not frame.has("Fog")
    assert [fact.complete for fact in facts if isinstance(fact, Population)] == [False]


def test_bundles_of_another_build_rule_nothing_out(game, tmp_path):
    with pytest.raises(MissingInput, match="unnamed programs"):
        frame_of(tmp_path, {"sekiro": game}, b"newer").has("TempAA")
