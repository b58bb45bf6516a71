"""The reports of one small run, as text and in a browser."""

import json
import shutil

import mistune
import pytest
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


def test_the_page_works_offline_filters_and_links_to_its_notebook(run):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        surprises = []
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or surprises.append(request.url))
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto((run / "report.html").as_uri())
        cards = page.locator(".wb-card:visible")
        assert cards.count() == 3
        page.select_option("[name=game]", "sekiro")
        assert cards.count() == 0
        page.click(".tile.wb-refuted")
        assert cards.count() == 1 and HOSTILE.format(0) in cards.inner_text()
        assert cards.locator("img").evaluate("image => image.naturalWidth") > 0
        cards.get_by_text("Executed notebook").click()
        assert "mine.upright" in page.locator(":target").inner_text()
    assert surprises == []
