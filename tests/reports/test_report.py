"""The reports of one small run, as text and in a browser."""

import json
import shutil

import mistune
import pytest
from playwright.sync_api import expect
from workspaces import write_analysis, write_layout

from workbench.cli import main
from workbench.reports import markdown

HOSTILE = "<script>alert(1)</script>|*a* [b](c) 映り{}"
CHECKS = """
from workbench.plots.style import canvas

for name, roll in (("upright", 0), ("any", None)):
    with study.claim(name) as claim:
        boxes = claim.game.env_boxes("m10_00_00_00")
        claim.rule(boxes.rotation_z.notna() if roll is None else boxes.rotation_z == roll, cases=boxes[["name"]])
        figure, axes = canvas()
        axes.barh(boxes.name, boxes.rotation_z)
        claim.plot(figure, boxes.name[0])
with study.claim("framed") as claim:
    claim.frames
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_layout(folder / "game", rolls=(5, 0), box=HOSTILE)
    analysis = write_analysis(folder, "mine", dict.fromkeys(("upright", "any", "framed"), ""), CHECKS)
    assert main(["run", str(analysis), "--elden-ring", str(folder / "game"), "--out", str(folder / "out")]) == 0
    return folder / "out"


@pytest.mark.parametrize("text", [HOSTILE, "_a_ m10_00 `b` ~~c~~ $d$ &amp; \\", "# a", ":observed[x]", "http://a.b"])
def test_markdown_text_stays_text(text):
    parse = mistune.create_markdown(renderer=None, plugins=["table", "strikethrough", "math", "url"])
    (cell,) = parse(markdown.table(["a"], [[text]]))[0]["children"][1]["children"][0]["children"]
    assert {part["type"] for part in cell["children"]} == {"text"}
    assert "".join(part["raw"] for part in cell["children"]) == text


def test_the_markdown_report_lists_counterexamples_and_finds_its_plots(run):
    text = (run / "report.md").read_text(encoding="utf-8")
    assert markdown.text(HOSTILE.format(0)) in text and "<script>" not in text
    plots = [
        plot["file"] for claim in json.loads((run / "results.json").read_bytes())["claims"] for plot in claim["plots"]
    ]
    assert len(plots) == 2
    assert all(f"]({file})" in text and (run / file).read_bytes().startswith(b"\x89PNG") for file in plots)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, run):
    """The report, offline. It may ask for nothing, open no dialog and raise no error."""
    page, surprises = browser.new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or surprises.append(request.url))
    page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: surprises.append(error))
    page.goto((run / "report.html").as_uri())
    yield page
    page.close()
    assert surprises == []


def shows(page, count):
    expect(page.locator("article:visible")).to_have_count(count)


def test_filters_live_in_the_address_and_never_hide_a_linked_claim(page):
    shows(page, 3)
    page.select_option("[name=game]", "sekiro")
    shows(page, 0)
    page.reload()
    shows(page, 0)
    page.get_by_role("link", name="mine.upright").first.click()
    expect(page.locator("article:target")).to_be_in_viewport()
    page.go_back()
    shows(page, 0)
    page.go_back()
    shows(page, 3)
    page.click(".tile.wb-refuted")
    shows(page, 1)
    assert HOSTILE.format(0) in page.locator("article:visible").inner_text()


@pytest.mark.parametrize("words", ["mine.upright ", "REFUTED upright", "not\u2011run"])
def test_search_takes_words_as_people_type_and_paste_them(page, words):
    page.fill("[name=words]", words)
    shows(page, 1)
    page.reload()
    shows(page, 1)


def test_a_card_links_to_itself_and_to_the_code_that_decides_it(page):
    card = page.locator("article.wb-holds")
    card.get_by_role("link", name="mine.any").click()
    assert page.url.endswith("#mine.any:elden-ring")
    assert card.locator("img").evaluate("image => image.naturalWidth") > 0
    card.get_by_text("The code that checks it").click()
    expect(page.locator(".highlight", has_text="study.claim(name)")).to_be_in_viewport()
    assert page.locator(":target").count() == 1


def test_the_keyboard_reaches_the_claims_and_a_plot_at_full_size(page):
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#claims")).to_be_in_viewport()
    plot = page.locator("article img").first
    plot.focus()
    assert plot.bounding_box()["width"] == page.viewport_size["width"]


@pytest.mark.parametrize("name", ["report.html", "executed/mine.html"])
def test_nothing_is_cut_off_on_a_phone_or_in_print(page, run, name):
    page.goto((run / name).as_uri())
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 900})
    clipped = "e => getComputedStyle(e).overflowX != 'visible' && e.scrollWidth > e.clientWidth + 1"
    assert page.evaluate(f"[...document.querySelectorAll('.wb-scroll, pre')].filter({clipped}).length") == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_print_says_that_a_filter_is_on_and_the_dark_theme_is_dark(page):
    page.select_option("[name=verdict]", "holds")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 27)"
    page.emulate_media(media="print")
    expect(page.locator("output")).to_have_text("1 of 3 shown, filtered by verdict: holds")


def test_every_screen_of_synthetic_data_says_so_and_formulas_are_typeset(page, tmp_path):
    out = str(tmp_path / "out")
    main(["run", "probe-groups", "--out", out])
    main(["tables", out, "--format", "html", "--out", out])
    main(["diff", out, out, "--out", f"{out}/diff.html"])
    for name in ("report", "diff", "claims", "index-of-tables", "executed/probe-groups"):
        page.goto((tmp_path / "out" / f"{name}.html").as_uri())
        page.evaluate("scrollTo(0, document.body.scrollHeight / 2)")
        expect(page.locator(".synthetic")).to_be_in_viewport()
        assert page.title().startswith("Synthetic data")
    assert page.locator("math").count() > 0
