import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import claim, table, write_run

from workbench.errors import UsageError
from workbench.reports.page_regions import refreshed
from workbench.reports.stored import read_run

OPEN, CLOSE = "<!-- souls-workbench: names -->", "<!-- /souls-workbench -->"
REGION = [OPEN, "| stale |", CLOSE]
# Every piece of prose is the user's.
PIECES = [
    *(
        ["prose", "more"],
        [""],
        ["# prose"],
        ["- prose"],
        ["> prose"],
        ["```"],
        ["~~~"],
        ["<div>"],
        ["<!--"],
        ["-->", "prose"],
    ),
    *(REGION, REGION, ["- prose", *(f"  {line}" for line in REGION)]),
    *([OPEN], [CLOSE], [f"{CLOSE} prose"], [f"- {OPEN}", f"  {CLOSE}"], [f"prose `{CLOSE}`"], ["", f"    {CLOSE}"]),
    *(["```", CLOSE, "```"], ["```", *REGION, "```"], [f"> {OPEN}", f"> {CLOSE}"], ["<pre>", CLOSE, "</pre>"]),
]


def test_no_byte_outside_a_region_ever_changes(tmp_path):
    write_run(tmp_path, claim(tables=[table("names", ["name"], ["a"])]))
    run, outcomes = read_run(tmp_path), set()

    @settings(max_examples=1500)
    @given(st.lists(st.sampled_from(PIECES), max_size=6), st.sampled_from(["\n", "\r\n"]), st.booleans())
    def check(pieces, end, has_mark):
        page = "\ufeff" * has_mark + "".join(line + end for piece in pieces for line in piece)
        try:
            new = refreshed(page, run)
        except UsageError as error:
            assert str(error).startswith(("line ", "it has no region"))
            outcomes.add("refused")
            return
        outcomes.add("refreshed")

        def users(text):
            return [line for line in text.splitlines(True) if line.strip() and not line.strip().startswith("|")]

        assert users(new) == users(page)
        assert new.split(OPEN)[0] == page.split(OPEN)[0] and new.split(CLOSE)[-1] == page.split(CLOSE)[-1]
        assert refreshed(new, run) == new

    check()
    assert outcomes == {"refused", "refreshed"}


@pytest.mark.parametrize(
    "inside",
    [
        "<!— /souls-workbench —>\n\nprose\n\n<!— souls-workbench: names —>",
        "| stale |\n\nprose\n\n| stale |",
        "| stale |\n\n| the user's own table |",
        "prose\nmore",
    ],
)
def test_a_region_with_more_than_its_table_is_refused(tmp_path, inside):
    write_run(tmp_path, claim(tables=[table("names", ["name"], ["a"])]))
    with pytest.raises(UsageError, match="the region of line 1 would delete this"):
        refreshed(f"{OPEN}\n{inside}\n{CLOSE}\n", read_run(tmp_path))


def test_a_placeholder_of_one_line_is_replaced(tmp_path):
    write_run(tmp_path, claim(tables=[table("names", ["name"], ["a"])]))
    pages = {refreshed(f"{OPEN}\n{inside}{CLOSE}\n", read_run(tmp_path)) for inside in ("", "\nto do\n")}
    assert len(pages) == 1
