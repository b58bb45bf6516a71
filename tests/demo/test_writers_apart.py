"""The demo's writers spell the formats for themselves, so that a reader's mistake cannot agree with itself."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from installs import write_files

import workbench as wb
from workbench.demo import writers
from workbench.demo.writers.emevd import ARGUMENTS, ScriptDocument
from workbench.demo.writers.param import ROWS, RegulationDocument
from workbench.formats.emevd_signatures import SIGNATURES
from workbench.formats.param_layouts import BUILT_IN


def test_no_writer_imports_a_reader():
    imported = {
        (file.name, node.module)
        for file in Path(writers.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
    }
    assert ("param.py", "workbench.demo.writers") in imported
    assert not [pair for pair in imported if pair[1].startswith(("workbench.formats", "workbench.game"))]


def misread_fields(folder, name):
    """Each field is set alone, in a row of its own."""
    regulation, fields = RegulationDocument(), list(ROWS[name].places())
    for id, field in enumerate(fields):
        regulation.param(name).set(id, **{field: 1})
    table = wb.open_game(write_files(folder, {"regulation.bin": regulation.to_bytes()}), "elden-ring").param(name)
    rows = table.drop(columns="id").to_dict("records")
    return [field for field, row in zip(fields, rows, strict=True) if row != dict.fromkeys(row, 0) | {field: 1}]


def misread_instructions(folder, game):
    keys = [key for key in SIGNATURES[game] if key in ARGUMENTS and ARGUMENTS[key][1]]
    written = {key: {name: place for place, name in enumerate(ARGUMENTS[key][1].split(), 1)} for key in keys}
    script = ScriptDocument(game)
    for key, arguments in written.items():
        script.event(0).call(key, **arguments)
    read = wb.open_game(write_files(folder, {"event/common.emevd.dcx": script.to_bytes()}), game).event("common", 0)
    assert len(keys) > 20
    return [key for key, decoded in zip(keys, read.decoded, strict=True) if decoded != written[key]]


@pytest.mark.parametrize("name", ROWS)
def test_params_are_read_as_written(tmp_path, name):
    assert misread_fields(tmp_path, name) == []


@pytest.mark.parametrize("game", SIGNATURES)
def test_instructions_are_read_as_written(tmp_path, game):
    assert misread_instructions(tmp_path, game) == []


def swapped(first, second, *rest):
    return replace(first, offset=second.offset), replace(second, offset=first.offset), *rest


def test_swapped_offsets_of_a_param_are_caught(tmp_path, monkeypatch):
    layout = BUILT_IN["WeatherParam"]
    monkeypatch.setitem(BUILT_IN, "WeatherParam", replace(layout, fields=swapped(*layout.fields)))
    assert misread_fields(tmp_path, "WeatherParam") == ["SfxId", "WindSfxId"]


def test_swapped_offsets_of_an_instruction_are_caught(tmp_path, monkeypatch):
    known = SIGNATURES["elden-ring"]
    monkeypatch.setitem(known, "2001:4", replace(known["2001:4"], arguments=swapped(*known["2001:4"].arguments)))
    assert misread_instructions(tmp_path, "elden-ring") == ["2001:4"]
