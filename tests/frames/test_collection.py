import shutil

import pytest

from workbench.claims import evidence
from workbench.claims.facts import Lookup, Read, Refusal
from workbench.errors import FormatError, MissingInput
from workbench.frames import open_frames
from workbench.study.datasets import reopened


@pytest.fixture
def root(tmp_path, sketch):
    sketch(ratio=0.25, hour=7.5).write(tmp_path / "early")
    late = sketch(ratio=0.5, hour=8.5)
    late.dispatch(5, "Fog")
    late.write(tmp_path / "late")
    sketch("sekiro", ratio=0.0).write(tmp_path / "castle")
    return tmp_path


def names(frames):
    return [frame.name for frame in frames]


def test_selections(root):
    frames = open_frames(root)
    assert repr(frames) == "<3 frames: castle, early, late>"
    assert names(frames.of("elden-ring")) == ["early", "late"]
    assert names(frames.with_program("Fog").of("elden-ring")) == ["late"]
    assert frames["late"].manifest.hour == frames.manifests.set_index("frame").hour["late"] == 8.5
    table = frames.of("elden-ring").constant("ratio")
    assert table[["frame", "event", "value"]].to_numpy().tolist()[1:3] == [["early", 5, 0.25], ["late", 4, 0.5]]


def test_an_empty_selection_is_a_missing_input(root):
    for select, words in [
        (lambda: open_frames().of("sekiro"), "no frame of Sekiro was given"),
        (lambda: open_frames().constant("ratio"), "no frame was given"),
        (lambda: open_frames(root).with_program("Rain"), "no frame has a program like Rain"),
    ]:
        with pytest.raises(MissingInput, match=words) as caught:
            select()
        assert caught.value.need == "frames"


def test_names_are_unique(tmp_path, sketch):
    folders = [sketch().write(tmp_path / path) for path in ("a/one", "b/one", "c/a/one")]
    assert names(open_frames([*folders, tmp_path / "a"])) == ["a.one", "a.one+", "b.one"]


def test_a_damaged_frame_costs_only_what_needs_it(root, edit):
    (root / "early" / "events.json").write_text("[")
    edit(root / "castle" / "frame.json", lambda manifest: manifest.update(finished=False))
    frames = open_frames(root)
    with evidence.recording() as facts:
        assert len(frames.of("elden-ring")) == 2
    assert [type(fact) for fact in facts] == [Lookup]
    with evidence.recording() as facts, pytest.warns(UserWarning, match="left out frame:early/events.json: not JSON"):
        assert set(frames.of("elden-ring").constant("ratio").frame) == {"late"}
    assert [fact.path for fact in facts if isinstance(fact, Refusal)] == ["frame:early"]
    with pytest.raises(FormatError, match="did not finish"), pytest.warns(UserWarning, match="left out"):
        frames.of("sekiro")


def test_a_kept_selection_records_its_evidence_again(root):
    chosen = open_frames(root).of("elden-ring").with_program("Fog")
    with evidence.recording() as facts:
        list(chosen)
    assert "frame:early/events.json" in {fact.path for fact in facts if isinstance(fact, Read)}


def test_staleness_notices_frames_and_blobs(root, sketch, edit):
    def run():
        with evidence.recording() as facts:
            open_frames(root).of("elden-ring").constant("ratio")
        return list(facts)

    def holds(facts):
        return all(reopened(fact.place.address).still_true(fact) for fact in facts if fact.place.address)

    facts = run()
    sketch("sekiro").write(root / "temple")
    assert holds(facts)
    sketch().write(root / "noon")
    assert not holds(facts)
    shutil.rmtree(root / "noon")
    assert holds(facts)

    blob = root / next(fact.path for fact in facts if "blobs" in getattr(fact, "path", "")).removeprefix("frame:")
    sound = blob.read_bytes()
    blob.unlink()
    assert not holds(facts)
    with pytest.warns(UserWarning, match="missing"):
        damaged = run()
    assert holds(damaged)
    blob.write_bytes(sound)
    assert (holds(facts), holds(damaged)) == (True, False)

    edit(root / "late" / "frame.json", lambda manifest: manifest.update(hour=9))
    assert not holds([fact for fact in facts if isinstance(fact, Lookup)])
