"""The analyses of names, params and draw parameters, on folders that lack files or bring more."""

import shutil

import pytest
from in_process import run_analysis

from workbench.runner.selection import Given, select_data
from workbench.study.datasets import Data

ELDEN_RING = "elden-ring"


def result(claim, game, folder, **options):
    analysis, _, name = claim.partition(".")
    given = Given({game: str(folder)}, **{option: str(path) for option, path in options.items()})
    return run_analysis(analysis, Data(select_data(given=given)), only=name)[name, game]


def folder_of(source, target, *patterns):
    for file in (file for pattern in patterns for file in source.glob(pattern)):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return target


def edited_definitions(corpus, target, file, old, new):
    text = (corpus / "paramdefs" / file).read_bytes()
    assert old in text
    (target / file).write_bytes(text.replace(old, new))
    return target


def test_the_printed_field_names_are_compared_with_a_supplied_definition(corpus):
    found = result("weather.create-field-names", ELDEN_RING, corpus / ELDEN_RING, paramdefs=corpus / "paramdefs")
    assert (found["verdict"], found["confidence"]) == ("holds", "Sourced")
    assert found["erratum"] == "The definition spells ElapsedTimeCheckWeather as ElapsedTimeCheckweather."


def test_a_definition_with_another_name_refutes_them(corpus, tmp_path):
    paramdefs = edited_definitions(corpus, tmp_path, "WeatherAssetCreateParam.xml", b"f32 FadeTime", b"f32 Scale")
    found = result("weather.create-field-names", ELDEN_RING, corpus / ELDEN_RING, paramdefs=paramdefs)
    assert found["verdict"] == "refuted" and "1 of 18 cases: FadeTime" in found["reason"]


def test_the_skydome_flag_is_refuted_only_at_the_bit_that_the_definition_gives(corpus, tmp_path):
    found = result("weather.skydome-flags", ELDEN_RING, corpus / ELDEN_RING, paramdefs=corpus / "paramdefs")
    assert found["verdict"] == "refuted" and list(found["controls"].values()) == [True]
    assert found["reason"].startswith("The flag is set on 112 assets, 71 of them the sky's (AEG096), and is clear on")
    moved = edited_definitions(corpus, tmp_path, "AssetGeometryParam.xml", b"u8 isMoveObj:1", b"u8 isMoveObj:2")
    assert result("weather.skydome-flags", ELDEN_RING, corpus / ELDEN_RING, paramdefs=moved)["verdict"] != "refuted"


@pytest.mark.parametrize(("layers", "verdict"), [(4, "holds"), (3, "differs"), (0, "undecided")])
def test_format_strings_count_only_in_an_executable_that_can_be_read(corpus, tmp_path, layers, verdict):
    names = ["WeatherBase", "WeatherOutdoor", "CommonEvent", "CommonEventMapUnique"][:layers]
    folder_of(corpus / ELDEN_RING, tmp_path, "regulation.bin")
    strings = "".join(f"m%02u_%02u_%04u_{name}\0" for name in names)
    (tmp_path / "eldenring.exe").write_bytes(b"MZ" + strings.encode("utf-16-le"))
    assert result("weather.layer-format-strings", ELDEN_RING, tmp_path)["verdict"] == verdict


@pytest.mark.parametrize(
    ("claim", "game", "verdict"),
    [
        ("file-selection.id-structure", "sekiro", "refuted"),
        ("file-selection.sekiro-slot-byte", "sekiro", "holds"),
        ("file-selection.reference-table", ELDEN_RING, "undecided"),
        ("file-selection.cutscene-map-keys", ELDEN_RING, "undecided"),
        ("file-selection.rowless-map", ELDEN_RING, "undecided"),
        ("weather.gparam-id", ELDEN_RING, "undecided"),
    ],
)
def test_with_no_list_of_names_a_file_that_is_not_here_decides_nothing(corpus, claim, game, verdict):
    assert result(claim, game, corpus / game)["verdict"] == verdict


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("file-selection.cave-slots", "holds"),
        ("file-selection.slot-stems", "undecided"),
        ("file-selection.collision-files-elden", "undecided"),
        ("weather.skydome-part-rows", "undecided"),
        ("time-of-day.set-time-calls", "undecided"),
    ],
)
def test_a_few_files_decide_a_rule_but_no_count_or_absence(corpus, tmp_path, claim, verdict):
    few = "regulation.bin", "map/mapstudio/m3[01]_0[0-2]_*", "event/common*"
    folder = folder_of(corpus / ELDEN_RING, tmp_path, *few)
    assert result(claim, ELDEN_RING, folder, keys=corpus / "path-lists")["verdict"] == verdict
