"""Each kind of question, on the same HLSL through both compilers. The expected answers are read off the HLSL."""

import doctest
import re
import struct
from pathlib import Path

import pandas as pd
import pytest
from damage import assert_survives_damage

import workbench as wb
from workbench.demo.writers.dcx import compress
from workbench.errors import FormatError, Undecidable, UsageError
from workbench.formats import dxbc

ASKED = Path(__file__).parent / "asked"
SUNS = ["sun.dxbc", "sun.unoptimised.dxbc", "sun.dxil", "sun.unoptimised.dxil", "sun.6_6.dxil"]


def asked(name):
    return wb.open_program(ASKED / name)


def rows(table):
    return [tuple(None if value is pd.NA else value for value in row) for row in table.itertuples(index=False)]


@pytest.fixture(params=SUNS)
def sun(request):
    return asked(request.param)


@pytest.fixture(params=["mips.dxbc", "mips.dxil", "mips.unoptimised.dxil"])
def mips(request):
    return asked(request.param)


@pytest.fixture(params=["dxbc", "dxil"])
def region(request):
    return lambda name: asked(f"region.{name}.{request.param}")


@pytest.mark.parametrize("name", ["sun.dxbc", "sun.dxil", "sun.6_6.dxil"])
def test_constant_reads(name):
    reads = asked(name).constant_reads
    assert list(reads.columns) == ["slot", "row", "lane", "name"]
    assert rows(reads) == [
        *((5, row, lane, "g_Ambient") for row in range(3) for lane in range(4)),
        (5, None, 3, "sets.Vec_0"),
        *((5, None, lane, "sets.Col") for lane in range(3)),
        *((8, row, lane, "g_Cascade") for row in range(4) for lane in range(3)),
        (8, 4, 2, "g_Exposure"),
        (8, 5, 0, "g_InverseSize"),
        (8, 5, 1, "g_InverseSize"),
        (8, 5, 2, "g_Debug"),
    ]


def test_samples(sun):
    assert list(sun.samples.columns) == ["texture", "sampler", "operation"]
    assert set(rows(sun.samples)) == {
        *((slot, None, "Load") for slot in (2, 60, 61, 62)),
        (32, 8, "Sample"),
        (32, 12, "SampleCmpLevelZero"),
    }


def test_what_is_read(sun):
    read = ["g_Exposure", "g_Exposure.z", "cbScene.g_Exposure.b", "b8[4].z", "cb8", "sets.Col", "sets.Vec_0.w"]
    read += ["cbLight", "g_Ambient[2].w", "g_Cascade[2][3]"]
    unread = [
        "g_Exposure.xy",
        "g_Time",
        "b8[4].w",
        "g_Unused",
        "b5[3]",
        "sets.Col.a",
        "sets.rest",
        "g_Cascade[3]",
        "b7",
    ]
    assert [name for name in read + unread if sun.reads(name)] == read


@pytest.mark.parametrize(
    ("name", "message"),
    [("g_Tiem", "declares no g_Tiem"), ("sets[1].Col", "computes a row"), ("b5[19].x", "computes a row")],
)
def test_doubt_is_never_a_no(sun, name, message):
    with pytest.raises(Undecidable, match=message):
        sun.reads(name)


def test_stripped_names_leave_the_registers():
    sun = asked("sun.stripped.dxil")
    assert (sun.reflection, set(sun.constant_reads.name), sun.reads("b8[4].z")) == (None, {""}, True)
    with pytest.raises(Undecidable, match="names were stripped"):
        sun.reads("g_Time")
    with pytest.raises(Undecidable, match="computes a row"):
        sun.reads("b5[3].x")


def test_rdef_marks_the_same_variables_as_used():
    sun = asked("sun.dxbc")
    used = {field["name"]: field["used"] for block in sun.reflection["blocks"] for field in block["fields"]}
    assert used == {name: sun.reads(name) for name in used}
    assert [name for name in used if not used[name]] == ["g_Unused", "g_Time"]


def test_what_an_index_depends_on(sun):
    index = sun.constant("b5").operand("index").sources()
    assert rows(index.accesses[["name", "lanes"]]) == [("g_GBuffer", "w")]
    assert index.has_literal(255, 14)
    assert not index.has_literal(255, 18)
    assert index.inputs == ["SV_POSITION.x", "SV_POSITION.y"]


def test_what_a_constant_feeds(sun):
    for product in sun.constant("g_Ambient").users():
        assert (product.operations, product.users().operations) == (["dot"], ["max"])
        assert product.has_literal(1) and product.users().has_literal(0)
    onward = sun.constant("sets.Vec_0.w").uses()
    assert {"div", "sqrt"} <= set(onward.operations) and onward.has_literal(0.075)
    assert onward.outputs == ["SV_TARGET0.x", "SV_TARGET0.y", "SV_TARGET0.z"]


def test_outputs(sun):
    assert all(lane.factors().reads("g_Exposure.z") for lane in sun.output("SV_Target.rgb"))
    assert not sun.output("SV_Target1").sources().reads("g_Exposure")
    assert sun.output("SV_Target2.zw").numbers == [0, 0.5]
    assert sun.output("SV_Target0.w").same_as(sun.output("SV_Target1.w"))
    assert not sun.output("SV_Target0.x").same_as(sun.output("SV_Target0.y"))
    with pytest.raises(Undecidable, match="writes no SV_Target3"):
        sun.output("SV_Target3")


def test_coordinates(sun):
    plain, compared = (
        sun.access("t32").access(sampler).operand("coordinate").sources() for sampler in ("s8", "g_Compare")
    )
    assert (plain.inputs, set(plain.constant_reads.name)) == (["SV_POSITION.x", "SV_POSITION.y"], {"g_InverseSize"})
    assert set(compared.constant_reads.name) == {"g_Cascade"}


def test_a_discard_and_the_bounds_of_loops(sun):
    discard = sun.where("discard").sources()
    assert rows(discard.accesses[["name", "stride", "bytes"]]) == [("g_Tiles", 12, (8,))]
    assert discard.has_literal(0xFFFF, 16)
    points, spots = (sun.access(name).conditions().sources() for name in ("t61", "t62"))
    assert (points.has_literal(0xFFFF), spots.has_literal(0xFFFF)) == (True, False)


def test_conditions_are_sources_unless_left_out(sun):
    spare = sun.output("SV_Target2.x")
    assert spare.sources().reads("g_Debug") and not spare.sources(conditions=False).reads("g_Debug")
    light = sun.output("SV_Target0.x")
    assert light.sources().has_literal(0xFFFF) and not light.sources(conditions=False).has_literal(0xFFFF)
    assert not light.sources().reads("g_Debug")


def test_every_use_of_a_word_under_one_branch(sun):
    word = sun.access("g_Tiles") & sun.output("SV_Target2").sources()
    (guard,) = word.users().guards()
    assert list(guard.condition.sources().constant_reads.name) == ["g_Debug"]
    assert sun.access("g_Tiles").users().guards() == []


def test_stores_with_their_guards_and_levels(mips):
    assert (mips.stage, mips.threads) == ("compute", (8, 8, 1))
    for level in (0, 1):
        store = mips.access(f"u{level}")
        assert store.operand("value").sources().where("SampleLevel").operand("level").numbers == [level]
        (guard,) = store.guards()
        assert (guard.met, "ult" in guard.condition.sources().operations) == (True, True)
        assert ("ushr" in guard.condition.sources().operations) == bool(level)
    assert mips.access("g_Slices").operand("w").numbers == [16, 17]


def test_values_are_followed_through_memory(mips):
    first, second = (store.sources() for store in mips.access("u2"))
    assert list(first.constant_reads.name) == ["g_Shared"] and first.has_literal(6.5)
    assert list(second.constant_reads.name) == ["g_Local", "g_Apart"]
    assert mips.constant("g_Shared").uses().where("store").operand("w").numbers == [16]


def test_programs_that_are_alike_but_for_their_samples(region):
    two, one = region("two"), region("one")
    assert list(two.compare(one).same) == [False, False, False, True]
    assert two.compare(one, replacing=["t25", "t26"]).same.all()
    assert two.compare(one, replacing=(two.access("t25", "t26").blended(), one.access("t25").blended())).same.all()
    assert two.access("t26").operand().same_as(one.access("t25").operand())


@pytest.mark.parametrize(("name", "lane", "shown"), [("dimmed", "y", "0.75"), ("later", "w", "1")])
def test_a_difference_is_found_and_shown(region, name, lane, shown):
    table = region("two").compare(region(name), replacing=["t25", "t26"])
    assert list(table.effect[~table.same]) == [f"SV_TARGET0.{lane}"]
    assert shown in table.second[~table.same].item()


def test_two_shader_models_compare_as_the_same():
    assert asked("sun.dxil").compare(asked("sun.6_6.dxil")).same.all()
    assert not asked("sun.dxil").compare(asked("mips.dxil")).same.any()


def test_an_unknown_instruction_costs_only_the_questions_that_pass_through_it():
    program = asked("unknown.dxil")
    assert "dx.op.waveActiveOp.f32 (119)" in program.unknown
    assert "UNKNOWN<dx.op.waveActiveOp.f32 (119)>(g_Summed" in program.listing()
    assert list(program.output("SV_Target.x").sources().constant_reads.name) == ["g_Plain"]
    assert (program.reads("g_Summed"), program.reads("g_Halves"), program.reads("g_Unused")) == (True, True, False)
    for question in (
        program.output("SV_Target.y").sources,
        program.output("SV_Target.z").sources,
        program.constant("g_Summed").uses,
        lambda: program.compare(program),
    ):
        with pytest.raises(Undecidable, match="an instruction that is not known"):
            question()


def test_a_resource_from_a_heap_could_be_any():
    program = asked("unknown.heap.dxil")
    assert rows(program.constant_reads)[-1] == (None, None, None, "unknown: dx.op.createHandleFromHeap (218)")
    assert program.reads("g_Plain")
    for question in (lambda: program.reads("g_Unused"), lambda: program.access("t9"), lambda: program.where("Load")):
        with pytest.raises(Undecidable, match="createHandleFromHeap"):
            question()


def test_an_unknown_dxbc_instruction():
    data = (ASKED / "sun.dxbc").read_bytes()
    root = struct.pack("<I", 5 << 24 | 75)  # sqrt, five tokens long
    assert data.count(root) == 1
    program = wb.open_program(data.replace(root, struct.pack("<I", 5 << 24 | 2000)))
    assert len(program.unknown) == 1
    assert program.constant_reads.equals(asked("sun.dxbc").constant_reads)
    assert program.output("SV_Target1").sources().reads("g_Ambient")
    with pytest.raises(Undecidable, match="an instruction that is not known"):
        program.output("SV_Target0.x").sources()


def test_a_misspelt_question_is_not_answered_with_nothing(sun):
    with pytest.raises(UsageError, match="no operation is called 'Sampel'"):
        sun.where("Sampel")
    with pytest.raises(UsageError, match="no operand is called 'coordinates'"):
        sun.access("t32").operand("coordinates")


def test_an_array_of_textures():
    program = asked("narrow.dxil")
    assert program.unknown == []
    assert program.access("g_Layers").operand("resource_index").sources().reads("g_Row")
    assert not program.access("t8")
    with pytest.raises(Undecidable, match="chooses among the resources from t4"):
        program.access("t6")


def test_the_listing_has_the_programs_names(sun):
    listing = sun.listing()
    assert "g_Shadow.SampleCmpLevelZero(g_Compare, u=" in listing and "SV_TARGET2.w = 0.5" in listing
    assert set(re.findall(r"\bv\d+", listing)) == set(re.findall(r"(v\d+) = ", listing))
    assert "&lt;sets.Col&gt;" in sun._repr_html_()
    assert sun.output("SV_Target0.x").factors().constant("b8").formulas == ["g_Exposure.z"]


def test_programs_of_others(corpus):
    for path in sorted(corpus.glob("programs/dxil/*.dxil")):
        program, source = wb.open_program(path), path.with_suffix(".hlsl").read_text()
        assert program.unknown == [] and program.compare(program).same.all()
        assert all(name.partition("_")[2] in source for name in program.constant_reads.name)
        assert program.samples.sampler.notna().sum() == len(re.findall(r"\.Sample\w*\(", source)), path.name


def test_wrong_files_are_named(tmp_path):
    with pytest.raises(FormatError, match=r"sun\.hlsl: not a Direct3D program"):
        asked("sun.hlsl")
    with pytest.raises(UsageError, match=r"cannot read the program .*absent"):
        wb.open_program(tmp_path / "absent")
    data = (ASKED / "sun.dxil").read_bytes()
    code = dxbc.parts(data)["DXIL"]
    (tmp_path / "空.ppo").write_bytes(data.replace(code, code[:-200] + bytes(200)))
    with pytest.raises(FormatError, match=r"空\.ppo: expected"):
        wb.open_program(tmp_path / "空.ppo").listing()


@pytest.mark.parametrize("name", ["sun.dxil", "narrow.dxil", "mips.unoptimised.dxil"])
def test_damage(name):
    assert_survives_damage(lambda data: wb.open_program(data).listing(), (ASKED / name).read_bytes())


def test_the_manuals_examples(monkeypatch):
    monkeypatch.chdir(ASKED.parents[2])
    failed, attempted = doctest.testfile("docs/programs.md", module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_a_patch_constant_function_is_never_said_not_to_read():
    hull = wb.open_program(Path(__file__).parent / "compiled/hull.dxil")
    assert hull.reads("shift.x")
    with pytest.raises(Undecidable, match="a second function"):
        hull.reads("factors.y")


def test_a_compressed_program_is_refused_by_its_stated_size():
    data = bytearray(compress(b"DXBC"))
    data[0x1C:0x20] = (1 << 30).to_bytes(4, "big")
    with pytest.raises(FormatError, match="the limit for its kind"):
        wb.open_program(data)
