import json
import lzma
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from frames.stand_in import code_named

import workbench as wb
from workbench.cli import main
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import FormatError, MissingInput, UsageError
from workbench.frames import Unbound, packing
from workbench.frames.slim import write_slim


def slim_of(folder, **options):
    write_slim(wb.open_frame(folder), out := folder.with_name(f"{folder.name} slim"), **options)
    return wb.open_frame(out)


def everything_in(folder):
    return b"".join((lzma.decompress if f.suffix == ".xz" else bytes)(f.read_bytes()) for f in folder.iterdir())


def test_events_bindings_constants_and_fingerprints_stay(folder):
    full, slim = wb.open_frame(folder), slim_of(folder)
    assert slim.events.equals(full.events)
    same = full.bindings.columns.difference(["resource", "resource_name", "before", "after"])
    assert slim.bindings[same].equals(full.bindings[same])
    assert slim.layout().equals(full.layout())
    assert slim.constant("ratio").values.tolist() == [0.25, 0.25]
    assert slim.fingerprint(5, "o0") == full.fingerprint(5, "o0")
    assert slim.upstream(7) == full.upstream(7)
    assert (slim.manifest.hour, slim.manifest.map, slim.manifest.synthetic) == (8.5, "m10_00_00_00", True)
    with pytest.raises(MissingInput, match="is slim, and lacks the contents of o0"):
        slim.texture(5, "o0")
    with pytest.raises(Unbound):
        slim.texture(2, "g_Spare")
    assert everything_in(slim_of(slim._folder.path)._folder.path) == everything_in(slim._folder.path)


def test_reflection_survives_without_the_bytecode(tmp_path, edit):
    sketch = FrameSketch("sekiro")
    for number, pattern in enumerate(["sun.dxbc", "sun.dxil"]):
        sketch.draw(number, f"Real{number}").bytecode["ps"] = (
            Path(__file__).parents[1] / "programs" / "asked" / pattern
        ).read_bytes()
    edit(sketch.write(tmp_path / "real") / "programs.json", lambda table: [p.pop("reflection") for p in table.values()])
    full, slim = wb.open_frame(tmp_path / "real"), slim_of(tmp_path / "real")
    assert set(full.layout().program) == {"Real0", "Real1"}
    assert slim.layout().equals(full.layout())
    assert list(slim.programs.bytecode) == list(full.programs.bytecode)
    assert b"DXBC" not in everything_in(tmp_path / "real slim")
    with pytest.raises(MissingInput, match="is slim, and lacks the bytecode"):
        slim.program(1)


def test_nothing_names_the_user(tmp_path, monkeypatch, edit):
    monkeypatch.setenv("LOGNAME", "Alice")
    home, texels = r"C:\Users\alice\mods", bytes(range(100, 132))
    texts = dict.fromkeys(["label", "session", "build", "tool", "replay_driver", "map", "api", "extra"], "alice's")
    notes = {"flags": "9800,9801", "hdr": "off", "quality": "alice", "alice": "1", "where": home}
    sketch = FrameSketch("sekiro", **texts, notes=notes)
    texture = sketch.texture("alice's face", "R8G8B8A8_UNORM", 4, 2, extra=home)
    for name in (home + r"\Glow[Box].ppo", "/home/bob", "ALICE_test"):
        draw = sketch.draw(0, name, targets=[texture], command_list="alice", extra=home)
        draw.bind("t0", texture, home, extra="alice", fingerprint="alice").readback("o0", texels, texels)
        draw.constants("b0", "cb", {home: (0, 1.0)}).declare("b0", {"name": "x", "offset": 0, "extra": "alice"})
        draw.constants("b1", "uncleared", data=home.encode("utf-16-le"))
        draw.fields |= {"marker": "alice", "extra": "alice"}
        draw.bytecode["ps"] = code_named(home.encode())
    folder = sketch.write(tmp_path / "alice")
    edit(
        folder / "programs.json",
        lambda table: [p.update(aliases=[home + r"\Twin"], extra=home) for p in table.values()],
    )
    slim = slim_of(folder)
    sent = everything_in(tmp_path / "alice slim")
    for private in (b"alice", b"bob", b"users", b"\\", b"/", b"dxbc", texels):
        assert private not in sent.lower().replace(b"\0", b""), private
    assert (slim.ids("Glow[Box]"), slim.ids("Twin"), slim.ids("user_test")) == ([1], [1, 2, 3], [3])
    assert slim.manifest.notes == {"flags": "9800,9801", "hdr": "off"}


def test_frames_of_one_session_stay_in_one(tmp_path, sketch):
    folders = [sketch(session=name).write(tmp_path / str(n)) for n, name in enumerate(["one", "one", "two"])]
    first, second, third = (slim_of(folder).manifest.session for folder in folders)
    assert first == second != third


def test_unnamed_programs_take_the_bundles_names(tmp_path):
    sketch = FrameSketch("sekiro")
    for number in range(2):
        sketch.draw(number, "").bytecode["ps"] = code_named(b"%d" % number)
    folder = sketch.write(tmp_path / "nameless")
    slim = slim_of(folder, names={wb.open_frame(folder).programs.bytecode[0]: ["Sky", "Twin"]}, all_names=False)
    assert slim.ids("Twin") == [1]
    with pytest.raises(MissingInput, match="has unnamed programs"):
        slim.has("Moon")
    assert write_slim(slim, tmp_path / "again") == (len(slim.events), (slim.programs.named_by == "").sum()) == (2, 1)


def test_5000_draws_zip_to_5_mb(tmp_path):
    """Each draw has its own scene constants, matrices and material; 3,000 textures and 2,500 meshes are all unlike."""
    random, sketch = np.random.default_rng(0), FrameSketch("elden-ring")
    scene, lights = random.random(504, "f4"), random.random(16384 + 225 * 72, "f4")
    textures = [sketch.texture(f"t{n}", "BC7_UNORM", 4, 4, contents=random.bytes(16)) for n in range(3000)]
    meshes = [sketch.buffer(f"m{n}", random.bytes(64)) for n in range(2500)]
    targets, ring = textures[:5], sketch.buffer("ring", size=1 << 26, heap="upload")
    materials = [(random.choice(3000, 8), random.random(64, "f4").tobytes()) for _ in range(1000)]
    tables = [lights[72 * n :][:16384].tobytes() for n in range(225)]
    members = [{"name": f"SC_Member{n}", "offset": 16 * n, "columns": 4} for n in range(126)]
    for number in range(5000):
        chosen, mesh = random.integers(1000), random.integers(1250)
        reads = {f"t{slot}": textures[n] for slot, n in enumerate(materials[chosen][0])}
        draw = sketch.draw(number, f"M[{chosen % 400}]", vertex="Skin", count=900, targets=targets, reads=reads)
        draw.bind("vb0", meshes[2 * mesh], stride=32).bind("ib", meshes[2 * mesh + 1], stride=2)
        scene[100:104] = random.random(4)
        draw.constants("b8", "cbSceneParam", data=scene.tobytes(), buffer=ring)
        draw.constants("b8", "cbSceneParam", data=scene.tobytes(), buffer=ring, stage="vs").declare(
            "b8", *members[:9], stage="vs"
        )
        draw.constants(
            "b4", "cbObjMatrix", data=random.random(24, "f4").tobytes().ljust(256, b"\0"), buffer=ring, stage="vs"
        )
        draw.constants("b1", "cbMaterial", data=materials[chosen][1], buffer=ring)
        if number % 5 == 0:
            draw.constants("b5", "cbLight", data=tables[number // 5 % 225], buffer=ring)
        for slot, binding in enumerate(draw.bindings["cb"]):
            binding["offset"] = 4096 * number + 256 * slot
    slim = slim_of(sketch.write(tmp_path / "big"))
    assert slim.buffer(4996, "cbLight") == tables[999 % 225]
    archive = shutil.make_archive(str(tmp_path / "sent"), "zip", tmp_path / "big slim")
    assert Path(archive).stat().st_size < 5e6


def test_the_command_writes_only_to_a_new_folder(folder, tmp_path, edit, capsys):
    edit(folder / "frame.json", lambda about: about.update(label="my room", notes={"mood": "good"}))
    assert main(["slim", str(folder), "--out", str(tmp_path / "sent" / "gate")]) == 0
    assert "Left out, as free text: label, the note mood." in capsys.readouterr().out
    assert [path.name for path in (tmp_path / "sent").iterdir()] == ["gate"]
    assert json.loads((tmp_path / "sent/gate/frame.json").read_bytes())["format"] == "slim 1"
    for taken in (folder, folder / "frame.json"):
        assert main(["slim", str(folder), "--out", str(taken)]) == 2
    (tmp_path / "sent" / "sekiro.exe").touch()
    with pytest.raises(UsageError, match="is a game folder"):
        write_slim(wb.open_frame(folder), tmp_path / "sent" / "other")


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("blobs.xz", None, "blobs.xz: the file is missing"),
        ("blobs.xz", b"plain words, not xz", "blobs.xz: not readable as xz"),
        ("blobs.xz", lzma.compress(b""), "blobs.xz does not hold it"),
        ("blobs.xz", lzma.compress(struct.pack("<I", 9)), "runs past the end"),
        ("events.json.xz", lzma.compress(b"[]")[:-9], "events.json.xz: the file is cut short"),
        ("events.json.xz", lzma.compress(bytes(1 << 21), preset=0), "holds more than 1048576 bytes"),
    ],
    ids=range(6),
)
def test_a_damaged_slim_frame_is_refused(folder, monkeypatch, file, content, words):
    monkeypatch.setattr(packing, "MAX_EXPANDED_BYTES", 1 << 20)
    path = slim_of(folder)._folder.path / file
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(FormatError, match=words):
        wb.open_frame(path.parent).constant("ratio")
