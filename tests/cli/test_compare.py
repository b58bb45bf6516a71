import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from edited import edit_floats, noise, put, red_sun
from workspaces import write_layout

from workbench.demo.writers.archive import pack
from workbench.demo.writers.gparam import Gparam

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture
def builds(workspace):
    write_layout(workspace / "old")
    write_layout(workspace / "new", rolls=(0, 5))


def test_a_real_mod_in_the_terminal_and_on_the_page(corpus, elden_ring, workspace, command):
    edit_floats(elden_ring, workspace / "red", "m10_00_0000", red_sun)
    edit_floats(elden_ring, workspace / "red", "m10_00_0100", noise)
    edit_floats(elden_ring, workspace / "red", "m10_00_0200", lambda field, values: None)
    status, printed = command("compare", "--mod", "red", "--elden-ring", corpus / "elden-ring", "--out", "red.html")
    html = Path("red.html").read_text(encoding="utf-8")
    page = BeautifulSoup(html, "html.parser")
    for text in (" ".join(printed.split()), page.body.get_text()):
        assert "m10_00_0000, LightSet ParamEditor, Directional Light DiffColor0 (sun colour), value IDs 0, 100" in text
        assert (
            "m00_00_0020_weatheroutdoor in weathers 20 (rain), 21 (heavy rain)" in text and "takes for granted" in text
        )
        assert "encrypted again (draw-parameter files: 1)" in text and "synthetic" not in text.lower()
    assert status == 0 and "18:30  (1, 0.941176, 0.862745, 0.35) -> (1, 0, 0, 0.35)" in printed
    before, after = (strip["style"] for strip in page.select(".strip"))
    assert "#fff0dc 77.1%" in before and after.count("#ff0000") == after.count("#")
    assert [caption.b.text for caption in page.select(".panels figcaption")] == ["red", "green", "blue"]
    assert corpus.parent.name + "/" not in html and workspace.name not in html


def test_two_real_builds(corpus, command):
    status, printed = command("compare", corpus / "elden-ring", corpus / "elden-ring-2024")
    assert status == 0 and "65 differing): no box or collision changed" in printed
    assert "Absent from the new side" in printed and "map layouts: 856" in printed and "files removed" not in printed


def test_the_page_says_that_it_is_synthetic_and_fits_a_phone_and_paper(workspace, command):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    assert "Made from synthetic data" in command("compare", "demo", "demo-patched", "--out", "page.html")[1]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True, color_scheme="dark")
        page.goto((workspace / "page.html").as_uri())
        assert page.title().startswith("Synthetic data") and page.locator("svg").first.is_visible()
        for media, width in (("screen", 390), ("print", 700)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_side_is_a_folder_or_a_data_set_and_a_mod_lies_over_the_others(builds, workspace, command):
    command("manifest", "mine", "--elden-ring", "old")
    command("manifest", "modded", "--elden-ring", "old", "--elden-ring-mod", "new")
    for arguments in ("old new", "mine new", "mine modded", "--mod new --data mine", "--mod new --data modded"):
        status, printed = command("compare", *arguments.split())
        assert status == 0 and "m10_00_00_00, Env_Box001\n      rotation_z  0 -> 5" in printed, arguments
    write_layout(workspace / "top", rolls=(0, 9))
    assert "rotation_z  5 -> 9" in command("compare", "--mod", "top", "--data", "modded")[1]


def test_all_lists_what_is_otherwise_counted(workspace, command):
    write_layout(workspace / "old", rolls=[0] * 14)
    write_layout(workspace / "new", rolls=range(1, 15))
    printed = command("compare", "old", "new")[1]
    assert "and 2 more, which --all lists" in printed and "Env_Box013" in printed and "Env_Box000" not in printed
    assert "Env_Box000" in command("compare", "old", "new", "--all")[1]


def test_what_was_not_compared_is_never_called_unchanged(builds, workspace, command):
    put(workspace / "new", "/map/mapstudio/m10_00_00_00.msb.dcx", b"junk")
    status, printed = command("compare", "old", "new")
    assert status == 1 and "Not compared: elden-ring/map/mapstudio/m10_00_00_00" in printed and "no box" not in printed
    pack(workspace / "old", workspace / "locked", "elden-ring", workspace / "keys")
    status, printed = command("compare", "--mod", "old", "--elden-ring", "locked")
    assert status == 1 and "nothing of Elden Ring can be compared" in printed and "--keys" in printed


def test_a_mods_stray_file_and_its_packages_are_named(builds, workspace, command):
    for side in ("old", "new"):
        put(workspace / side, "/map/m10/m10_00_00_00/m10_00_00_00_envmap_00_high_00.tpfbnd.dcx", side.encode())
    put(workspace / "new", "/param/drawparam/m10_00_0000 - copy.gparam.dcx", Gparam())
    printed = command("compare", "--mod", "new", "--elden-ring", "old")[1]
    assert "never loads them" in printed and "envmap_00_high_00.tpfbnd.dcx: changed" in printed


def test_manifests_of_a_game_that_was_updated_in_place_are_refused(builds, workspace, command):
    command("manifest", "before", "--elden-ring", "old")
    write_layout(workspace / "old", rolls=(1, 1))
    command("manifest", "after", "--elden-ring", "old")
    status, printed = command("compare", "before", "after")
    assert status == 2 and "name the same folders" in printed
    assert "before: compared as it is now, which differs from its manifest" in command("compare", "before", "new")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("old", "give either two"),
        ("old new --mod new", "give either two"),
        ("--mod new", "a mod lies over a game"),
        ("old nwe", "nwe is neither a folder nor a data set"),
        ("old run", "`souls-workbench diff` compares runs"),
        ("old new --elden-ring old", "only --keys and --paramdefs"),
        ("old new --game sekiro", "seems to hold Elden Ring"),
        ("run/empty run/empty", "add --game"),
        ("old new --out old/page.html", "nothing is written inside a game folder"),
        ("old new --out run/results.json", "replace it with --force"),
    ],
)
def test_wrong_calls(builds, command, arguments, message):
    Path("run/empty").mkdir(parents=True)
    Path("run/results.json").write_text("{}")
    status, printed = command("compare", *arguments.split())
    assert status == 2 and message in printed
