import copy
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import mistune
import pytest
from bs4 import BeautifulSoup
from stored_runs import claim, layouts, population, table, write_run

from workbench.reports.results import SYNTHETIC
from workbench.reports.tables import scope_of

pytestmark = pytest.mark.usefixtures("workspace")
ODD = [
    "a|b",
    "a\\|b\\",
    "*x* _y_ `z` ~~w~~",
    "<script>&amp;",
    "[a](b) ![c](d)",
    "=1+1",
    "@x",
    "霧の箱",
    ':proven[x]{a="b"}',
    "M[Stone]_Gbuf",
]
ALL = [f"--format={style}" for style in ("markdown", "csv", "html", "wiki")]
OPEN, CLOSE = "<!-- souls-workbench: names -->", "<!-- /souls-workbench -->"


@pytest.fixture
def run(workspace):
    names = table("names", ["na|me", "n"], *([name, -1.5] for name in ODD))
    refuted = claim("level", verdict="refuted", confidence=None, game="sekiro")
    return write_run("run", claim(figures={"boxes": 2}, tables=[names]), refuted)


def cells(file):
    text = Path("tables", file).read_text(encoding="utf-8-sig")
    if file.endswith(".csv"):
        return list(csv.reader(text.splitlines()))
    html = text if file.endswith(".html") else mistune.html(text)
    rows = [row.find_all(["th", "td"]) for row in BeautifulSoup(html, "html.parser").find_all("tr")]
    assert not any(cell.find() for row in rows for cell in row), "text became markup"
    return [[cell.get_text() for cell in row] for row in rows]


@pytest.mark.parametrize("ending", [".md", ".wiki.md", ".html", ".csv"])
def test_odd_names_stay_text(run, command, ending):
    assert command("tables", "run", *ALL)[0] == 0
    header, *rows = cells(f"mine.names{ending}")
    quoted = [f"'{name}" if ending == ".csv" and name[0] in "=@" else name for name in ODD]
    assert [row[:2] for row in (header, *rows)] == [["na|me", "n"], *([name, "-1.5"] for name in quoted)]
    about = [':observed[a]{games="elden-ring"}'] if ending == ".wiki.md" else ["Observed", "a"]
    assert all(row[2:] == ["Elden Ring", "holds", *about] for row in rows)


def test_a_badge_follows_only_what_was_earned(command):
    moved = claim("moved", verdict="differs", confidence="Proven", reason="It is 3.", game="sekiro")
    write_run(
        "run", claim(), moved, claim("open", verdict="undecided", confidence=None, tables=[table("t", ["n"], [1])])
    )
    command("tables", "run", "--format=wiki")
    assert [(row[1], row[3]) for row in cells("claims.wiki.md")[1:]] == [
        ('It is so. :observed[a]{games="elden-ring"}', "It passed."),
        ("It is so.", 'It is 3. :proven[a]{games="sekiro"}'),
        ("It is so.", "It passed."),
    ]
    assert cells("mine.t.wiki.md")[1] == ["1", "Elden Ring", "undecided", "none (a)"]


def test_a_synthetic_table_says_so_and_has_no_badge(command):
    write_run("run", claim(figures={"n": 1}, origin="synthetic", confidence=None, tables=[table("t", ["n"], [1])]))
    command("tables", "run", *ALL)
    files = [file for file in Path("tables").iterdir() if not file.name.startswith((".", "index"))]
    assert len(files) == 12 and "Synthetic data" in Path("tables/index-of-tables.html").read_text(encoding="utf-8")
    for file in files:
        text = file.read_text(encoding="utf-8")
        assert ("synthetic data" if file.suffix == ".csv" else SYNTHETIC) in text and "{games=" not in text


def test_the_scope_names_all_that_was_read():
    inputs = layouts(a="1", b="1") | {"elden-ring/regulation.bin": "1", "frame:x/a": "1", "frame:x/b": "1"}
    run = write_run("run", claim(inputs=inputs, coverage=[population(2, 5)] * 2, origin="modded"))
    run["data"]["games"]["elden-ring"]["build"]["game_version"] = "1.17.2"
    assert scope_of(run, run["claims"][0]) == "2 of 5 map layouts, regulation, 1 frame, build 1.17.2"


def test_both_games_share_a_table_and_no_column_or_cut_is_lost(command):
    sekiro = claim(game="sekiro", tables=[table("t", ["b", "c"], [4, 5], total=3)])
    write_run("run", claim(tables=[table("t", ["a", "a", "b"], [1, 2, 3])]), sekiro)
    command("tables", "run", "t")
    expected = [["a", "a", "b", "c", "Game"], ["1", "2", "3", "", "Elden Ring"], ["", "", "4", "5", "Sekiro"]]
    assert [row[:5] for row in cells("mine.t.md")] == expected
    assert "did not store 2 further rows" in Path("tables/mine.t.md").read_text(encoding="utf-8")


def test_output_is_deterministic_and_needs_no_game_or_kernel(run):
    script = "import sys; from workbench.cli import main; main(); print(*sys.modules)"
    for seed in "12":
        arguments = [sys.executable, "-c", script, "tables", "run", *ALL, "--out", seed]
        loaded = subprocess.check_output(arguments, env=os.environ | {"PYTHONHASHSEED": seed}).decode().split()
        assert not {"workbench.game", "jupyter_client", "pandas"} & set(loaded)
        Path("run/results.json").write_text(json.dumps(run | {"created": "later"}))
    first, second = ({file.name: file.read_bytes() for file in Path(seed).iterdir()} for seed in "12")
    assert first == second and len(first) == 14


def test_check_writes_nothing_and_fails_only_when_stale(run, command):
    assert command("tables", "run", "--check")[0] == 1 and not Path("tables").exists()
    command("tables", "run")
    claims = Path("tables/claims.md")
    claims.write_bytes(claims.read_bytes().replace(b"\n", b"\r\n"))
    assert command("tables", "run", "--check") == (0, "Everything is up to date.\n")
    write_run("run", claim(statement="It is not."))
    status, printed = command("tables", "run", "--check")
    assert status == 1 and "claims.md" in printed and b"It is so." in claims.read_bytes()
    assert "not in this one: mine.names.md" in command("tables", "run")[1] and b"It is not." in claims.read_bytes()


@pytest.mark.parametrize(("ours", "why"), [(False, "was not written by this command"), (True, "was edited since")])
def test_a_users_file_is_never_replaced(run, command, ours, why):
    command("tables", "run", "figures" if ours else "names")
    Path("tables/figures.md").write_bytes(b"mine")
    status, printed = command("tables", "run")
    assert status == 2 and why in printed
    assert Path("tables/figures.md").read_bytes() == b"mine" and not Path("tables/claims.md").exists()


@pytest.mark.parametrize(
    "arguments", [("tables", "run", "--out", "game/t"), ("diff", "run", "run", "--out", "game/d.md")]
)
def test_nothing_is_written_into_a_game_folder(run, command, arguments):
    Path("game").mkdir()
    Path("game/sekiro.exe").touch()
    assert "is a game folder" in command(*arguments)[1] and os.listdir("game") == ["sekiro.exe"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "\ufeff# 霧 \u2028 \t\nmixed\r\n", f"```\n```md\n{OPEN}\n```\n"])
def test_a_page_keeps_every_byte_outside_its_regions(run, command, start, end):
    head, tail, page = f"{start}{OPEN}{end}".encode(), f"{CLOSE}{end}last  ".encode(), Path("page.md")
    page.write_bytes(head + b"| old |\n" + tail)
    page.chmod(0o600)
    mode = page.stat().st_mode
    assert command("tables", "run", "--page", page, "--check")[0] == 1 and b"old" in page.read_bytes()
    assert command("tables", "run", "--page", page) == (0, "Refreshed 1 of 1 page.\n")
    command("tables", "run", "names")
    region = (b"\n" + Path("tables/mine.names.md").read_bytes() + b"\n").replace(b"\n", end.encode())
    assert page.read_bytes() == head + region + tail and page.stat().st_mode == mode
    assert command("tables", "run", "--page", page, "--check")[0] == 0


def test_a_region_takes_filters_a_format_and_an_indent(run, command):
    Path("page.md").write_text(f"- item\n  <!-- souls-workbench: claims game=elden-ring format=wiki -->\n  {CLOSE}\n")
    command("tables", "run", "--page", "page.md")
    text = Path("page.md").read_text()
    assert "\n  | mine.upright | It is so. :observed[" in text and "mine.level" not in text


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("prose", "it has no region"),
        (f"{OPEN}\nprose\n", "line 1: the region is never closed"),
        (f"{OPEN}\nprose\n{OPEN}\n{CLOSE}\n", "line 3: the region above is not closed"),
        (f"{OPEN}\nprose\n```\n{CLOSE}\n```\n", "line 1: the region is not closed: the marker on line 4 is in a code"),
        (f"{OPEN}\n\nprose\n\n    {CLOSE}\n", "line 1: the region is not closed"),
        (f"{OPEN}\n{CLOSE} end\nprose\n- {OPEN}\n  {CLOSE}\n", "line 2: a marker needs a line of its own"),
        (f"{OPEN}\nprose with `{CLOSE}`\n{CLOSE}\n", "line 2: a marker needs a line of its own"),
        (f"> {OPEN}\n> {CLOSE}\n", "line 1: a marker needs a line of its own"),
        (f"{OPEN}\n\n# Heading\nprose\n{CLOSE}\n", "line 3: this is no table"),
        (f"{CLOSE}\n", "line 1: no region is open"),
        (f"<!-- souls-workbench: clams -->\n{CLOSE}", "line 1: unknown table 'clams': did you mean 'claims'?"),
        (f"<!-- souls-workbench: claims verdict=hold -->\n{CLOSE}", "did you mean 'holds'?"),
        ("\udcff", "not UTF-8 text"),
    ],
)
def test_a_faulty_page_is_left_alone(run, command, content, why):
    Path("page.md").write_bytes(stored := content.encode(errors="surrogateescape"))
    status, printed = command("tables", "run", "--page", "page.md")
    assert status == 2 and "page.md: " in printed and why in printed and Path("page.md").read_bytes() == stored


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (lambda text: text[:200], "not a run's results"),
        (lambda text: '{"tests": []}', "not a run's results"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "its format is 2"),
        (lambda text: text.replace('"verdict"', '"verdant"'), "damaged: claims[0] has no 'verdict'"),
        (lambda text: text.replace('"names"', '"../../names"'), "damaged: claims[0].tables[0].name is not what"),
        (lambda text: text.replace("-1.5", "[" * 500 + "]" * 500), "damaged: claims[0].tables[0].rows[0][1]"),
    ],
)
def test_damaged_or_foreign_results_get_a_clear_error(run, command, damage, why):
    Path("run/results.json").write_text(damage(json.dumps(run)))
    for arguments in (("tables", "run"), ("diff", "run", "run")):
        status, printed = command(*arguments)
        assert status == 2 and why in printed


def places(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places(item, (*path, key))


def test_no_missing_or_mistyped_entry_gives_a_traceback(command):
    more = {"fits": [{"name": "f", "value": 1}], "rules": [{"name": "", "failed": 0}], "coverage": [population(1, 2)]}
    sound = write_run("run", claim(figures={"n": 1}, tables=[table("t", ["a"], [1])], **more))
    write_run("other", claim(figures={"n": 2}, **more))
    for *parents, last in places(sound):
        for wrong in ("gone", None, [{}]):
            holder = damaged = copy.deepcopy(sound)
            for key in parents:
                holder = holder[key]
            holder[last] = wrong
            if wrong == "gone":
                del holder[last]
            Path("run/results.json").write_text(json.dumps(damaged))
            assert command("tables", "run", *ALL, "--check")[0] in (1, 2)
            assert command("diff", "other", "run")[0] in (1, 2)
            assert command("edits", "run")[0] in (0, 2)
