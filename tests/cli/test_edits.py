from pathlib import Path

import pytest
from stored_runs import claim, write_run
from workspaces import UPRIGHT, write_analysis, write_layout

import workbench as wb

pytestmark = pytest.mark.usefixtures("workspace")
PAGE = """\
---
title: Graphics parameters and environment selection
---

A file is a list of groups, and since version 5 each value
has an hour of its own. :observed

The examples on this page come from two games. Either
game stores its files as version 5. :observed

## Structure

Readers before version 5 stop at offset 64. :sourced[A reader]

```layout
title: File header
size: 64
fields:
  - {at: 12, size: 1, type: u8, name: padding, value: 0, level: sourced}
  - {at: 16, size: 4, type: u32, name: group count, level: sourced}
  - {at: 20, size: 64, type: u32, name: unknown, level: unknown}
  - {at: 40, size: 4, type: f32, name: unknown, level: unknown}
  - {at: 64, size: 4, type: f32, name: unknown, level: unknown}
```

```text
## Census
446 draw-parameter files, 47 stems
```

### Census

Event 446 dims the sun. :observed{games="elden-ring"} Sekiro's draw-parameter files have 446 groups and 47
stems. :observed{games="sekiro"}

Counting every stem (47 of them), the install has
446 draw-parameter files. :observed[every name that the
archives list]{games="elden-ring"}

:::open[What picks a tier?]
No frame shows which setting chooses the high or the low packages.
:::
"""


def published(name, section, statement, **changes):
    return claim(name, page="graphics-parameters", section=section, statement=statement, **changes)


def ours(name, statement, marks=(), **belongs):
    marks = [{"kind": "ours", "text": "our own claim"}, *marks]
    home = {"page": "graphics-parameters", "section": "Structure"} | belongs
    return claim(name, statement=statement, marks=marks, belongs=home, published_confidence=None)


def refuted(name, section, statement, finding, **changes):
    rules = [{"name": "", "failed": 1, "finding": finding}]
    return published(name, section, statement, verdict="refuted", confidence=None, rules=rules, **changes)


def question(name, section, statement):
    return published(name, section, statement, verdict="undecided", confidence=None, published_confidence="Unknown")


VERSION = refuted(
    "version",
    "Introduction",
    "Sekiro stores its files as version 5.",
    "m95_02 and m96_00 are version 3.",
    game="sekiro",
)
CENSUS = published("census", "Census", "There are 446 draw-parameter files, with 47 stems.", verdict="differs") | {
    "figures": [{"name": "files", "printed": "446", "found": 448, "agrees": False}]
}
HEADER = published(
    "header",
    "Structure",
    "The header has padding at 0xC and the count of groups at 0x10.",
    published_confidence="Sourced",
)
WORDS = question("words", "Structure", "The header's words at 0x14, 0x28 and 0x40 have no known meaning.")
AXIS = ours("axis", "The header's float at 0x40 is the start of the day.", answers="words")
TIER = question("tier", "Census", "Which setting picks the high or the low packages is not known.")
QUALITY = ours("quality", "The option GIQuality picks the tier.", section="Census", answers="tier")
ALL = (
    VERSION,
    CENSUS,
    HEADER,
    WORDS,
    AXIS,
    TIER,
    QUALITY,
    ours("order", "Groups are stored in the order of their keys."),
)


def on_page(text=PAGE, claims=ALL, name="mine.md"):
    write_run("run", *claims)
    Path(name).write_bytes(text.encode())
    return wb.edits("run", name).set_index("id").rename(index=lambda name: name.removeprefix("mine."))


def line_of(text):
    (line,) = (number for number, line in enumerate(PAGE.splitlines(), 1) if text in line)
    return line


def test_each_kind_is_listed_by_section_with_its_evidence_and_card(command):
    slip = published("slip", "Census", "It is so.", erratum="One is not.", published_confidence="Inferred")
    write_run("run", *ALL, slip, published("fine", "Census", "It is so."))
    edits = wb.edits("run")
    assert list(zip(edits.section, edits.kind, strict=True)) == [
        ("Introduction", "correction"),
        *(("Census", kind) for kind in ("correction", "erratum", "answer")),
        *(("Structure", kind) for kind in ("answer", "promotion", "finding")),
    ]
    status, printed = command("edits", "run")
    assert status == 0 and "6 edits are due: 2 corrections, 1 erratum, 2 answers, 1 promotion." in printed
    assert all(text in printed for text in [*edits.proposal, *edits.card, "Write 448 for 446", "Checked on a."])
    assert edits.card[0] == Path("run/report.html").resolve().as_uri() + "#mine.version:sekiro"


@pytest.mark.parametrize("saved", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")])
def test_each_line_is_found_among_others_with_the_same_number(command, saved):
    assert on_page(saved).line.to_dict() == {
        "version": line_of("game stores its files"),
        "axis": line_of("{at: 64"),
        "header": line_of("title: File header"),
        "order": line_of("## Structure"),
        "census": line_of("446 draw-parameter files. :"),
        "quality": line_of("No frame shows"),
    }
    status, printed = command("edits", "run", "--page", "mine.md")
    assert status == 1 and f"\nmine.md:{line_of('{at: 64')}: - {{at: 64, size: 4," in printed
    assert Path("mine.md").read_bytes() == saved.encode()


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (PAGE.replace("### Census", "### Counts"), "the page has no section “Census”"),
        (PAGE.replace("446 draw-parameter files. :", "many. :"), "no line of the section at line 31"),
        (PAGE + "\nWith 47 stems, the install has 446 draw-parameter files.\n", "no line of the section at line 31"),
    ],
)
def test_no_line_is_better_than_a_doubtful_one(command, text, why):
    assert on_page(text, [CENSUS]).line.isna().all()
    status, printed = command("edits", "run", "--page", "mine.md")
    assert status == 1 and f"mine.md: not found: {why}" in printed


def test_a_generated_table_is_not_taken_for_the_authors_line():
    region = f"\n<!-- souls-workbench: claims -->\n\n| {CENSUS['statement']} |\n\n<!-- /souls-workbench -->\n"
    assert on_page(PAGE + region).line["census"] == line_of("446 draw-parameter files. :")


CHANGES = {
    "version": ("files as version 5.", "files as version 5, but Sekiro's `m95_02` and `m96_00` have version 3."),
    "census": ("446 draw-parameter files. :", "448 draw-parameter files. :"),
    "header": ("level: sourced", "level: observed"),
    "axis": ("64, size: 4, type: f32, name: unknown, level: unknown", "64, size: 4, type: f32, level: observed"),
    "quality": (":::open", "The option `GIQuality` picks the tier. :observed\n\n:::open"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_making_one_edit_settles_that_one_alone(name):
    edits = on_page(PAGE.replace(*CHANGES[name]))
    assert list(edits.index[edits.status == "made"]) == [name]


def test_a_page_with_every_edit_made_passes(command):
    text = PAGE
    for change in CHANGES.values():
        text = text.replace(*change)
    on_page(text)
    status, printed = command("edits", "run", "--page", "mine.md")
    assert status == 0 and "No edit is due." in printed and "Already made: 5." in printed


def test_a_page_is_known_by_its_title_name_or_headings(command):
    untitled = PAGE.replace("title: Graphics", "about: Graphics")
    assert len(on_page(untitled)) == len(on_page("Nothing.", name="GParam.md")) == 6
    assert on_page("# The rendered frame\n").empty
    Path("other.md").write_text("## Structure\n")
    for name, why in (("other.md", "do not tell which page it is"), ("absent.md", "cannot be read")):
        status, printed = command("edits", "run", "--page", name)
        assert status == 2 and f"{name}: " in printed and why in printed


@pytest.mark.parametrize(
    ("was", "earned", "basis", "badge"),
    [
        ("Sourced", "Observed", "", ":observed[a]"),
        ("Observed", "Proven", "", ":proven[a]"),
        ("Observed", "Observed", "", None),
        ("Proven", "Observed", "", None),
        ("Inferred", "Sourced", "it joins the files to printed values", None),
        ("Inferred", "Sourced", "it rests on a path list in place of files", None),
        ("Inferred", None, "", None),
    ],
)
def test_only_a_measurement_above_the_published_level_promotes(was, earned, basis, badge):
    write_run("run", HEADER | {"published_confidence": was, "confidence": earned, "basis": basis})
    assert [badge in proposal for proposal in wb.edits("run").proposal] == [True] * bool(badge)


def test_synthetic_results_ask_for_nothing_and_marked_ones_are_held_back(command):
    assert on_page(claims=[result | {"origin": "synthetic"} for result in ALL]).empty
    mod = {"kind": "mod", "text": "modded files"}
    edits = on_page(claims=[result | {"marks": [*result["marks"], mod]} for result in ALL])
    assert len(edits) == 6 and set(edits.status) == {"held back"} and all("modded files" in m for m in edits.marks)
    status, printed = command("edits", "run", "--page", "mine.md")
    assert status == 0 and printed.count("modded files") == 6 and "{games=" not in "".join(edits.proposal)
    assert "Proposal:" not in printed


def test_a_claim_of_ours_that_fails_asks_for_nothing():
    write_run("run", AXIS | {"verdict": "refuted", "confidence": None}, AXIS | {"verdict": "differs"})
    assert wb.edits("run").empty


def test_results_of_the_first_release_open(command):
    assert command("edits", Path(__file__).parents[1] / "stored" / "format-1")[0] == 0


def test_a_home_goes_from_the_declaration_to_the_edit(workspace, command):
    write_layout(workspace / "game")
    write_analysis(workspace, "mine", {"upright": 'belongs = { page = "rendered-frame", section = "Boxes" }'}, UPRIGHT)
    command("run", "mine", "--elden-ring", "game", "--out", "run")
    assert wb.edits("run")[["page", "section", "kind"]].to_numpy().tolist() == [["rendered-frame", "Boxes", "finding"]]


def test_damaged_results_get_a_clear_error(command):
    write_run("run", claim(belongs={"page": 1}))
    status, printed = command("edits", "run")
    assert status == 2 and "claims[0].belongs.page" in printed
