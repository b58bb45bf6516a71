"""Damaged and missing files refute nothing, break no check and move no count. Each analysis draws its own.

Set SOULS_WORKBENCH_SEED to try other files.
"""

import json
import os
import random
from dataclasses import replace

import pytest
from in_process import run_analysis
from spoilt import game_files, input_name, overclaims, replaced

from workbench.demo.build import dataset_in, write_demo
from workbench.demo.writers.dcx import compress
from workbench.study.analyses import analysis_folders
from workbench.study.datasets import Data

DAMAGE = (lambda data: b"", lambda data: data[: len(data) // 3], lambda data: compress(b"%PDF-1.4 " * 40))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The demo, passed off as real so that its counts are compared."""
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    for mark in folder.glob("*/SYNTHETIC"):
        mark.unlink()
    return folder


@pytest.fixture(scope="module", params=analysis_folders())
def analysis(request, folder):
    return request.param, run_analysis(request.param, Data(dataset_in(folder)))


@pytest.fixture
def rng(request):
    return random.Random(request.node.name + os.environ.get("SOULS_WORKBENCH_SEED", ""))


def some(rng, items):
    return rng.sample(items, rng.randint(min(1, len(items)), (len(items) + 1) // 2))


def read_by(sound, folder, files):
    read = {name for result in sound.values() for name in result["inputs"]}
    return [file for file in files if input_name(folder, file) in read]


def test_damaged_files(analysis, folder, rng):
    name, sound = analysis
    of_frames = read_by(sound, folder, sorted(folder.glob("frames/*/**/*")))
    files = some(rng, read_by(sound, folder, game_files(folder))) + some(rng, of_frames)[:1]
    with replaced({file: rng.choice(DAMAGE)(file.read_bytes()) for file in files}):
        found = run_analysis(name, Data(dataset_in(folder)))
    assert overclaims(sound, found, unreadable=[input_name(folder, file) for file in files]) == []


def test_missing_files(analysis, folder, rng):
    name, sound = analysis
    with replaced(dict.fromkeys(some(rng, read_by(sound, folder, game_files(folder))))):
        assert overclaims(sound, run_analysis(name, Data(dataset_in(folder)))) == []


def test_missing_files_and_frames_with_no_path_list(analysis, folder, rng):
    name, sound = analysis
    frames = [str(frame) for frame in sorted(folder.glob("frames/*")) if rng.random() < 0.6]
    with replaced(dict.fromkeys(some(rng, game_files(folder)))):
        found = run_analysis(name, Data(replace(dataset_in(folder), keys=None, frames=frames)))
    assert overclaims(sound, found, frames_gone=True) == []


def without(stored, key):
    if isinstance(stored, dict):
        return {name: without(value, key) for name, value in stored.items() if name != key}
    return [without(item, key) for item in stored] if isinstance(stored, list) else stored


@pytest.mark.parametrize(("name", "key"), [("frame-passes", "count"), ("deferred-light", "blend")])
def test_what_a_frame_did_not_record_refutes_nothing(folder, name, key):
    events = {file: json.loads(file.read_bytes()) for file in folder.glob("frames/*/events.json")}
    with replaced({file: json.dumps(without(stored, key)).encode() for file, stored in events.items()}):
        found = run_analysis(name, Data(dataset_in(folder)))
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
