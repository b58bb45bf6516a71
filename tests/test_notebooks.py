"""The tour, the recipes and the template run on the demo, on partial real data and on nothing."""

import json
import linecache
import re
import warnings
from pathlib import Path

import jedi
import pytest
from in_process import corpus_data
from installs import write_files
from workspaces import write_layout

import workbench as wb
from workbench.base.locations import bundled
from workbench.claims import evidence
from workbench.plots.style import png
from workbench.programs.program import Program
from workbench.runner.selection import Given, select_data
from workbench.study import datasets
from workbench.widgets import Viewer

FOLDER = bundled("notebooks")
NOTEBOOKS = [*sorted(file.name for file in FOLDER.glob("*.ipynb")), "template/analysis.ipynb"]


@pytest.fixture(params=["with keys", "without keys"])
def real(request, corpus, with_far_tiles):
    keys = str(corpus / "path-lists") if request.param == "with keys" else None
    return select_data(given=Given({"elden-ring": str(with_far_tiles), "sekiro": str(corpus / "sekiro")}, keys=keys))


@pytest.fixture
def execute(monkeypatch, capsys):
    """Runs a notebook as under `lab`, and gives what it displayed and what it printed."""

    def execute(name, dataset=None, edit=("", "")):
        monkeypatch.chdir((FOLDER / name).parent)
        monkeypatch.setenv(datasets.VARIABLE, dataset.to_json() if dataset else "")
        evidence.start_afresh()
        shown = []
        cells = json.loads((FOLDER / name).read_bytes())["cells"]
        assert not any(cell.get("outputs") for cell in cells)
        script = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code").replace(*edit)
        file = f"<{name}>"
        linecache.cache[file] = (len(script), None, script.splitlines(True), file)  # a study reads the notebook's text
        with warnings.catch_warnings(action="ignore"):
            exec(compile(script, file, "exec"), {"__name__": "__main__", "display": lambda item: shown.append(item)})
        assert all(png(item) for item in shown if hasattr(item, "savefig"))
        return shown, capsys.readouterr().out

    return execute


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_nothing_is_skipped_on_the_demo(name, execute):
    shown, printed = execute(name)
    assert shown and "Skipped" not in printed and not re.search("not-run|undecided", printed)
    assert not any(getattr(item, "empty", False) for item in shown)
    if name == "tour.ipynb":
        assert sum(isinstance(item, Viewer) for item in shown) == 3
        assert next(item for item in shown if isinstance(item, Program)).listing()
        assert "holds: tour.boxes-have-groups" in printed


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_with_no_data_each_block_says_what_it_lacks(name, execute):
    shown, printed = execute(name, datasets.DataSet("nothing"))
    assert not shown and "Skipped: no " in printed


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_cells_are_narrow_and_named_and_their_links_lead_somewhere(name):
    for cell in json.loads((FOLDER / name).read_bytes())["cells"]:
        text = "".join(cell["source"])
        assert max(map(len, text.splitlines())) <= 100 and not re.search(r"\d", cell["id"])
        links = re.findall(r"\]\((.*?)\)", text) if cell["cell_type"] == "markdown" else []
        assert all((FOLDER / name).parent.joinpath(link).is_file() for link in links)


def test_the_tour_on_real_files_skips_only_programs_and_frames(real, execute):
    (_, fields, contrast, _, light_set, sun, far_tile), printed = execute("tour.ipynb", real)
    assert ("Tone Map[Yebis]", contrast.field[0]) in fields.index and contrast.value[0] == pytest.approx(1.45)
    assert set(sun.file) == {"m00_00_0020_weatheroutdoor"} and set(sun.value_id) == {0, 100}
    assert light_set.figure and far_tile.figure
    assert "holds: tour.boxes-have-groups" in printed
    assert re.findall(r"Skipped: .*(--[a-z-]+)", printed) == ["--elden-ring", "--frames"]


def test_with_elden_ring_alone_the_tour_still_finds_fields(corpus, execute):
    shown, _ = execute("tour.ipynb", select_data(given=Given({"elden-ring": str(corpus / "elden-ring")})))
    assert shown[1].files.sum() > 0


def test_the_template_holds_on_real_files(real, execute):
    assert "holds: template.boxes-have-volume" in execute("template/analysis.ipynb", real)[1]


def test_a_real_package_opens_from_the_game_or_from_a_file(real, corpus, execute):
    shown, printed = execute("open-a-package.ipynb", real)
    assert shown[1].axes[0].images and "Skipped" not in printed
    other = repr(str(corpus / "loose" / "sysenvtex.tpf.dcx"))
    shown, printed = execute("open-a-package.ipynb", real, ("file = None", f"file = {other}"))
    assert shown[0].data_vars and "Skipped: this package has no `_W` volume" in printed


def test_a_number_that_the_constant_lacks_draws_no_empty_plot(execute):
    _, printed = execute("follow-a-constant.ipynb", edit=('Ratio", 0', 'Ratio", 99'))
    assert "Skipped: no frame has both the clock and element 99" in printed


def test_the_example_of_writing_a_check_holds_on_the_demo_and_on_real_files(real, tmp_path, monkeypatch, capsys):
    page = (FOLDER.parent / "docs" / "writing-checks.md").read_text(encoding="utf-8")
    claims, code = re.findall(r"(?ms)^```\w+\n(.*?)^```", page)[:2]
    (tmp_path / "boxes").mkdir()
    monkeypatch.chdir(tmp_path / "boxes")
    Path("claims.toml").write_text(claims, encoding="utf-8")
    for data in ("", real.to_json()):
        monkeypatch.setenv(datasets.VARIABLE, data)
        exec(code, {})
        assert "holds: boxes.upright" in capsys.readouterr().out


def test_comparing_builds_labels_the_demo_and_never_mixes_it_with_real_files(corpus, execute):
    shown, printed = execute("compare-builds.ipynb")
    assert re.findall("From .*synthetic.* to .*synthetic", printed) and printed.count("From") == 2
    shown, printed = execute("compare-builds.ipynb", corpus_data(corpus).dataset)
    assert not shown and "Skipped: no second build" in printed


def test_comparing_builds_works_on_a_folder_named_as_the_recipe_says(corpus, execute):
    later = repr(str(corpus / "elden-ring-2024"))
    shown, printed = execute(
        "compare-builds.ipynb", corpus_data(corpus).dataset, ("folder = None", f"folder = {later}")
    )
    assert "synthetic" not in printed and set(shown[1].kind) == {"part"}


def test_a_mod_is_compared_over_the_mods_that_lab_was_given(tmp_path, execute):
    write_layout(tmp_path / "game", rolls=[0])
    write_layout(tmp_path / "first", rolls=[0, 0])
    write_files(tmp_path / "second", {"event/common.emevd.dcx": b""})
    given = Given({"elden-ring": str(tmp_path / "game")}, {"elden-ring": [str(tmp_path / "first")]})
    edit = ("mod = None", f"mod = {str(tmp_path / 'second')!r}")
    shown, _ = execute("compare-builds.ipynb", select_data(given=given), edit)
    assert not shown[0].empty and shown[-1].empty


def test_tab_completes_what_a_user_meets():
    study = wb.open_study()
    for typed, wanted in [("wb.com", "compare"), ("study.sekiro.gpa", "gparams"), ("study.frames.con", "constant")]:
        assert wanted in [found.name for found in jedi.Interpreter(typed, [{"wb": wb, "study": study}]).complete()]
    assert "sekiro-whole" in study.frames._ipython_key_completions_()
