"""The tour, the recipes and the template run on the demo, on partial real data and on nothing."""

import json
import warnings

import jedi
import pytest
from in_process import corpus_data

import workbench as wb
from workbench.base.locations import bundled
from workbench.claims import evidence
from workbench.plots.style import png
from workbench.study import datasets
from workbench.widgets import Viewer

FOLDER = bundled("notebooks")
NOTEBOOKS = [*sorted(file.name for file in FOLDER.glob("*.ipynb")), "template/analysis.ipynb"]


@pytest.fixture
def execute(monkeypatch, capsys):
    """Runs a notebook as under `lab`, and gives what it displayed and what it printed."""

    def execute(name, dataset=None, edit=("", "")):
        monkeypatch.chdir((FOLDER / name).parent)
        monkeypatch.setenv(datasets.VARIABLE, dataset.to_json() if dataset else "")
        evidence.start_afresh()
        shown = []
        namespace = {"display": lambda *items: shown.extend(items)}
        for cell in json.loads((FOLDER / name).read_bytes())["cells"]:
            assert not cell.get("outputs")
            if cell["cell_type"] == "code":
                with warnings.catch_warnings(action="ignore"):
                    exec("".join(cell["source"]).replace(*edit), namespace)
        assert all(png(item) for item in shown if hasattr(item, "savefig"))
        return shown, capsys.readouterr().out

    return execute


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_nothing_is_skipped_on_the_demo(name, execute):
    shown, printed = execute(name)
    assert shown and "Skipped" not in printed and "not-run" not in printed
    assert not any(getattr(item, "empty", False) for item in shown)
    if name == "tour.ipynb":
        assert sum(isinstance(item, Viewer) for item in shown) == 3
        assert "holds: probe-groups.layout-groups" in printed


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_with_no_data_each_block_says_what_it_lacks(name, execute):
    shown, printed = execute(name, datasets.DataSet("nothing"))
    assert not shown and "Skipped: no " in printed


def test_the_tour_on_real_files_skips_only_volumes_and_frames(corpus, execute):
    shown, printed = execute("tour.ipynb", corpus_data(corpus).dataset)
    assert shown[1].value[0] == pytest.approx(1.45)
    assert isinstance(shown[3], Viewer) and len(shown) == 4
    assert "holds: probe-groups.layout-groups" in printed and printed.count("Skipped") == 2


def test_comparing_builds_labels_the_demo_and_never_mixes_it_with_real_files(corpus, execute):
    shown, printed = execute("compare-builds.ipynb")
    assert printed.count("synthetic") >= len(shown)
    shown, printed = execute("compare-builds.ipynb", corpus_data(corpus).dataset)
    assert not shown and "Skipped: no second build" in printed


def test_comparing_builds_works_on_a_folder_named_as_the_recipe_says(corpus, execute):
    later = repr(str(corpus / "elden-ring-2024"))
    shown, printed = execute(
        "compare-builds.ipynb", corpus_data(corpus).dataset, ("folder = None", f"folder = {later}")
    )
    assert "synthetic" not in printed and set(shown[1].kind) == {"part"}


def test_tab_completes_what_a_user_meets():
    study = wb.open_study()
    for typed, wanted in [("wb.com", "compare"), ("study.sekiro.gpa", "gparams"), ("study.frames.con", "constant")]:
        assert wanted in [found.name for found in jedi.Interpreter(typed, [{"wb": wb, "study": study}]).complete()]
    assert "sekiro-whole" in study.frames._ipython_key_completions_()
