import contextlib
import json
import random

import pytest

import workbench as wb
from workbench.errors import FormatError, UsageError, WorkbenchError


def questions(frame):
    yield from (
        lambda name=name: getattr(frame, name) for name in ("bindings", "resources", "programs", "passes", "graph")
    )
    yield from (frame.constants, frame.layout, lambda: frame.constant("ratio"), lambda: frame.buffer(2, "vb0"))
    yield from (lambda: frame.texture(5, "o0"), lambda: frame.words(3, "u1"))


def ask_everything(folder):
    for ask in questions(wb.open_frame(folder)):
        ask()


def lit(events):
    return events[4]["bindings"]["target"][0]


def overlap_the_taps(programs):
    taps = {"name": "taps", "offset": 0, "count": 20, "stride": 1}
    for program in programs.values():
        for block in program["reflection"]["blocks"]:
            block["fields"] = [taps | {"members": [taps]}]


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("frame", lambda m: m.update(format=2), "reads frame format 1, found 2"),
        ("frame", lambda m: m.update(finished=False), "the export did not finish"),
        ("frame", lambda m: m.pop("synthetic"), "to have 'synthetic'"),
        ("frame", lambda m: m.update(game="bloodborne"), "the game to be one of"),
        ("frame", lambda m: m.update(hour="8"), "'hour' of each manifest to be float, found str"),
        ("events", lambda e: e.reverse(), "numbers to rise"),
        ("events", lambda e: e.append(3), "each event to be a JSON object"),
        ("events", lambda e: e[1]["programs"].update(ps="gone"), "program 'gone' is not in programs.json"),
        ("events", lambda e: lit(e).update(resource="gone"), "resource 'gone' is not in resources.json"),
        ("events", lambda e: lit(e).update(after="../frame.json"), "never a path"),
        ("events", lambda e: lit(e).update(after="0" * 64), "the file is missing"),
        ("programs", overlap_the_taps, "elements that overlap"),
        ("resources", lambda r: r["light"].update(width=5), "expected 40 bytes of R11G11B10_FLOAT, found 32"),
    ],
)
def test_a_wrong_folder_gets_a_clear_error(folder, edit, file, change, words):
    edit(folder / f"{file}.json", change)
    with pytest.raises(FormatError, match=words) as caught:
        ask_everything(folder)
    assert str(caught.value).startswith("frame:gate/")


def test_an_altered_blob_is_refused(folder):
    (folder / "blobs" / lit(json.loads((folder / "events.json").read_bytes()))["after"]).write_bytes(bytes(32))
    with pytest.raises(FormatError, match="the blob was altered"):
        ask_everything(folder)


@pytest.mark.not_on_windows(reason="a symbolic link takes a privilege there")
def test_a_link_out_of_the_folder_is_refused(folder):
    (folder / "blobs").symlink_to((folder / "blobs").rename(folder.parent / "elsewhere"))
    with pytest.raises(FormatError, match="inside the frame's folder"):
        ask_everything(folder)


def test_a_byte_order_mark_changes_nothing(folder):
    for path in folder.glob("*.json"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert len(wb.open_frame(folder).events) == 7


def test_a_capture_is_not_a_frame(tmp_path):
    with pytest.raises(UsageError, match="with `export-frame`"):
        wb.open_frame(tmp_path / "gate.rdc")


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_any_wrong_value_gives_one_of_our_errors(folder):
    rng, refused = random.Random(1), 0
    for _ in range(80):
        path = folder / rng.choice(["events.json", "events.json", "programs.json", "resources.json"])
        sound = path.read_bytes()
        stored = json.loads(sound)
        node, key = rng.choice(list(places(stored)))
        node[key] = rng.choice([None, -1, 0, 1 << 70, 0.5, "", "x", [], [[]], {}, {"a": []}, True])
        path.write_text(json.dumps(stored))
        for ask in questions(wb.open_frame(folder)):
            refused += 1
            with contextlib.suppress(WorkbenchError):
                ask()
                refused -= 1
        path.write_bytes(sound)
    assert refused > 100
