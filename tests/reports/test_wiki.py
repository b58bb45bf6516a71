import re
from pathlib import Path

import pytest
import yaml
from stored_runs import claim, layouts, population, table, write_run

from workbench.claims.declared import declare
from workbench.errors import UsageError
from workbench.reports.page_regions import refreshed
from workbench.reports.stored import read_run
from workbench.reports.table_formats import as_wiki
from workbench.reports.tables import build_table
from workbench.reports.wiki import badge_of, scope_in_prose

PRINTED, LISTED = "it joins the files to printed values", "it rests on a path list in place of files"
FIELDS = table(
    "row",
    ["offset", "size", "type", "name", "evidence"],
    ["0x8", 3, "u8[3]", 'odd: "name", #1', "definition"],
    ["0x0", 4, "u32", "No", "checked"],
    [4, 4, "f32", "霧", ""],
)


@pytest.fixture
def stored(tmp_path):
    def stored(*claims):
        write_run(tmp_path, *claims)
        return read_run(Path(tmp_path))

    return stored


def gparams(*names):
    return {f"elden-ring/param/drawparam/{name}.gparam.dcx": "1" for name in names}


@pytest.mark.parametrize(
    ("published", "verdict", "earned", "basis", "badge"),
    [
        (None, "holds", "Sourced", PRINTED, ":inferred[a, against recorded values]"),
        (None, "holds", "Sourced", LISTED, ":sourced[a and a community file list]"),
        ("Sourced", "holds", "Sourced", PRINTED, ""),
        ("Observed", "holds", "Inferred", "", ""),
        ("Proven", "holds", "Observed", "", ""),
        ("Proven", "differs", "Observed", "", ":observed[a]"),
        ("Sourced", "holds", "Observed", "", ":observed[a]"),
    ],
)
def test_a_badge_has_the_wikis_meaning_and_demotes_nothing_that_holds(stored, published, verdict, earned, basis, badge):
    run = stored(claim(published_confidence=published, verdict=verdict, confidence=earned, basis=basis))
    assert badge_of(run, run["claims"][0]).partition("{")[0] == badge
    assert ("{games=" in as_wiki(build_table(run, "claims"))) == bool(badge)


NARROWED = population(3, 3) | {"what": "Elden Ring draw-parameter files (m11_*)", "pattern": "/param/drawparam/m11_*"}


@pytest.mark.parametrize(
    ("inputs", "coverage", "scope"),
    [
        (layouts(a="1", b="1") | {"frame:x/a": "1"}, [population(2, 5)], "2 of 5 map layouts and 1 recorded frame"),
        (gparams("m11_01_0000", "m11_01_0100", "m11_01_0200"), [NARROWED], "3 draw-parameter files of m11_01"),
        (gparams("m11_00_0000", "m11_01_0100", "m11_01_0200"), [NARROWED], "3 draw-parameter files"),
        (gparams("mapbase") | {"elden-ring/regulation.bin": "1"}, [], "mapbase.gparam and regulation.bin"),
        ({}, [NARROWED | {"read": 0}], "the names of 3 draw-parameter files"),
    ],
)
def test_a_scope_is_prose(stored, inputs, coverage, scope):
    run = stored(claim(inputs=inputs, coverage=coverage))
    assert scope_in_prose(run, run["claims"][0]) == scope


def blocks(text):
    return [yaml.safe_load(block) for block in re.findall(r"(?ms)^```layout\n(.*?)^```", text)]


def test_a_record_layout_is_a_layout_block_for_each_game(stored):
    modded = claim(game="sekiro", tables=[FIELDS], marks=[{"kind": "mod", "text": "modded files"}])
    text = as_wiki(build_table(stored(claim(tables=[FIELDS], published_confidence="Proven"), modded), "row"))
    first, second = blocks(text)
    assert (first["size"], first["games"], second["games"]) == (11, ["elden-ring"], ["sekiro"])
    assert first["fields"] == [
        {"at": 0, "size": 4, "type": "u32", "name": "No", "level": "observed"},
        {"at": 4, "size": 4, "type": "f32", "name": "霧", "level": "unknown"},
        {"at": 8, "size": 3, "type": "u8[3]", "name": 'odd: "name", #1', "level": "sourced"},
    ]
    assert text.count("Where the page has Proven, that stands") == 1 and "modded files" in second["note"]


def test_a_layout_that_earned_nothing_vouches_for_no_field(stored):
    (block,) = blocks(as_wiki(build_table(stored(claim(tables=[FIELDS], origin="synthetic", confidence=None)), "row")))
    assert {field["level"] for field in block["fields"]} == {"unknown"} and "synthetic data" in block["note"]


def test_a_region_refreshes_its_own_layout_and_no_other(stored):
    run = stored(claim(tables=[FIELDS]))
    page = refreshed("<!-- souls-workbench: row format=wiki -->\n<!-- /souls-workbench -->\n", run)
    assert len(blocks(page)) == 1 and refreshed(page, run) == page
    with pytest.raises(UsageError, match="line 3: this is no table"):
        refreshed(page.replace(": row format", ": claims format"), run)


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"belongs": {"section": "A"}}, "names the page"),
        ({"belongs": {"page": "a"}, "page": "a"}, "no page of its own"),
        ({"belongs": {"page": "a", "answer": "open"}}, "did you mean 'answers'"),
        ({"belongs": {"page": "a", "answers": "opened"}}, "did you mean 'open'"),
    ],
)
def test_a_faulty_home_is_refused(keys, why):
    entry = {"statement": "It is so.", "games": ["sekiro"]}
    with pytest.raises(UsageError, match=why):
        declare("mine", {"open": entry, "mine": entry | keys})
