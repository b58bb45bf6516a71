import linecache
import textwrap

import pytest
from workspaces import UPRIGHT, write_analysis, write_layout

from workbench.claims.marks import Setting
from workbench.errors import UsageError
from workbench.study.analyses import load_analysis
from workbench.study.datasets import Data, DataSet, GameFolder
from workbench.study.study import Study


@pytest.fixture
def run(tmp_path):
    """Runs cells on two layouts that nothing calls complete, and gives the results by claim."""
    write_layout(tmp_path / "game")
    write_layout(tmp_path / "game", "m11_00_00_00")

    def run(claims, *cells, keep_going=True):
        data = Data(DataSet("test", {"elden-ring": GameFolder(str(tmp_path / "game"))}))
        analysis = load_analysis(write_analysis(tmp_path, "a", claims))
        study = Study(analysis, data, Setting(), lambda result: None, keep_going=keep_going)
        script = tmp_path / "script.py"
        script.write_text("\n".join(["import workbench as wb", *map(textwrap.dedent, cells)]))
        linecache.checkcache(str(script))
        exec(compile(script.read_text(), str(script), "exec"), {"study": study, "__name__": "__main__"})
        return {name[2:]: result for (name, _), result in study.verdicts.items()}

    return run


def test_a_check_is_judged_on_what_it_read(run):
    result = run({"upright": "figures = { boxes = 2 }"}, UPRIGHT)["upright"]
    assert (result["verdict"], result["confidence"]) == ("holds", "Observed")
    assert list(result["inputs"]) == ["elden-ring/map/mapstudio/m10_00_00_00.msb.dcx"]


def test_figures_found_before_a_missing_input_are_kept_and_every_lack_is_named(run):
    result = run({"upright": 'needs = ["frames", "scripts"]'}, UPRIGHT + "    claim.frames\n")["upright"]
    assert (result["verdict"], result["missing"]) == ("not-run", ["frames", "scripts"])
    assert result["figures"][0]["found"] == 2
    assert "export-frame" in result["reason"]


@pytest.mark.parametrize("failure", ["1 / 0", "raise SystemExit(0)"])
def test_a_failing_check_does_not_stop_the_next(run, failure):
    results = run({"bad": "", "upright": ""}, f'with study.claim("bad"):\n    {failure}' + UPRIGHT)
    assert (results["bad"]["verdict"], results["upright"]["verdict"]) == ("error", "holds")
    assert "line 3 of the cell for a.bad" in results["bad"]["reason"]


def test_by_hand_a_failing_check_raises(run):
    with pytest.raises(ZeroDivisionError):
        run({"bad": ""}, 'with study.claim("bad"):\n    1 / 0', keep_going=False)


def test_a_misspelt_claim_gets_a_suggestion(run):
    with pytest.raises(UsageError, match="did you mean 'upright'"):
        run({"upright": ""}, 'study.claim("uprihgt")')


LOAD = "with study.aside():\n    every = study.elden_ring.env_boxes()"
RECORD = "import dataclasses\n@dataclasses.dataclass\nclass Box:\n"


@pytest.mark.parametrize(
    ("earlier", "use", "named"),
    [
        ("", "every", "every"),
        ("some = every.head(3)", "some", "some"),
        ("n = len(every)", "n", "n"),
        ("n = 4\nn = len(every)", "n", "n"),
        ("n = 0\nn += int((every.rotation_z != 0).sum())", "n", "n"),
        ("id = len(every)", "boxes.number == id", "id"),
        ("seen = {}\nseen['k'] = every", "seen", "seen"),
        ("rows = []\nrows.extend(every.name[:0])", "rows", "rows"),
        ("rows = []\nalias = rows\nalias.append(1 + len(every))", "rows", "rows"),
        ("rows = [[]]\ndef keep():\n    rows[0].append(len(every))\nkeep()", "rows", "rows"),
        ("def some():\n    return every", "some()", "every"),
        ("def some(n=len(every)):\n    return n", "some()", "some"),
        ("def some(kept=[]):\n    return kept\nsome().append(len(every))", "some()", "some"),
        ("def some():\n    pass\nsome.n = len(every)", "some.n", "some"),
        ("some = (lambda n: lambda: n)(len(every))", "some()", "some"),
        ("class Box:\n    n = 0\nBox.n = len(every)", "Box.n", "Box"),
        ("def some():\n    pass\nsome._kept = len(every)", "some._kept", "some"),
        ("class Box:\n    _n = len(every)", "Box._n", "Box"),
        ("class Base:\n    n = len(every)\nclass Box(Base): ...", "Box.n", "Box"),
        ("class Box:\n    def __init__(self, n=len(every)): self.n = n", "Box().n", "Box"),
        ("class Box:\n    @staticmethod\n    def n(n=len(every)): return n", "Box.n()", "Box"),
        ("import typing\nclass Box(typing.NamedTuple):\n    n: int = len(every)", "Box().n", "Box"),
        (f"{RECORD}    n: list = dataclasses.field(default_factory=every.copy)", "Box().n", "Box"),
        ("__n__ = len(every)", "__n__", "__n__"),
        ("import functools\n@functools.cache\ndef some():\n    return 1", "some()", "some"),
        ("@wb.remembered\ndef some():\n    return len(every)\nsome()", "some()", "every"),
        ("n = len(every)", "boxes.query('number < @n')", "n"),
        ("", "study.results", "study.results"),
    ],
)
def test_outside_data_leaves_a_check_undecided_and_is_named(run, earlier, use, named):
    result = run({"upright": ""}, LOAD, earlier, UPRIGHT + f"    claim.note(str({use}))\n")["upright"]
    assert (result["verdict"], result["confidence"]) == ("undecided", None)
    assert f"uses `{named}`" in result["reason"] and "inside the `with` block" in result["reason"]


@pytest.mark.parametrize("header", ["for n in [len(every)]:", "def check(n):"])
def test_outside_data_cannot_come_as_a_loops_variable_or_an_argument(run, header):
    check = header + textwrap.indent(UPRIGHT + "    claim.rule(n == 5)\n", "    ")
    result = run({"upright": ""}, LOAD, check, "check(len(every))" * ("def" in header))["upright"]
    assert result["verdict"] == "undecided" and "uses `n`" in result["reason"]


@pytest.mark.parametrize(
    ("definitions", "use"),
    [
        ("boxes = every", "boxes"),
        ("for map in every['map']:\n    pass", "list(map(str, [1]))"),
        ("LIMIT: float = 2**-13\nNAME = f'm{LIMIT}'.upper()", "LIMIT, NAME"),
        ("import numpy as np\nHOURS = np.arange(24) / 2\nA, B = 1, float('nan')", "HOURS, A, B"),
        ("T = {'a': [1]}\nT |= {k: lambda x, k=k: k for k in 'bc'}\nprint(T, every)", "T"),
        ("from workbench.base.games import GAMES as G, traits", "G, traits"),
        ("STEP = 2\ndef some(n=STEP, *, m=(1, 2)):\n    return n", "some()"),
        ("import dataclasses\n@dataclasses.dataclass\nclass P:\n    n: int = 3\n    def f(self): ...", "P().n"),
        (f"{RECORD}    n: int = dataclasses.field(default=2)", "Box()"),
        (f"{RECORD}    n: list = dataclasses.field(default_factory=list)", "Box()"),
        ("import typing\nclass P(typing.NamedTuple):\n    n: int = 2", "P().n"),
        ("class A:\n    _n = 2\nclass B(A):\n    def __init__(self, m=3): super().__init__()", "B()._n"),
        ("class A:\n    @property\n    def n(self): return 2\n    @classmethod\n    def f(cls): ...", "A().n"),
        ("game, both = study.elden_ring, [study.elden_ring, study.sekiro]", "game, both"),
        (
            "@wb.remembered\ndef f():\n    return study.elden_ring.env_boxes('m10_00_00_00')\nt = f()\nt['x'] = 9",
            "f()",
        ),
    ],
)
def test_definitions_are_in_reach_and_cost_nothing(run, definitions, use):
    check = UPRIGHT + f"    _ = {use}\n"
    assert run({"upright": ""}, LOAD, definitions, check) == run({"upright": ""}, UPRIGHT)


@pytest.mark.parametrize(
    ("kind", "made", "part"),
    [
        ("", "{'n': 1, 'rows': []}", "['rows']"),
        ("", "[1, []]", "[1]"),
        ("import types", "types.SimpleNamespace(rows=[])", ".rows"),
        (f"{RECORD}    rows: list", "Box([])", ".rows"),
        ("import typing\nclass Box(typing.NamedTuple):\n    rows: list", "Box([])", ".rows"),
    ],
)
def test_a_remembered_result_cannot_be_changed_from_outside(run, kind, made, part):
    definition = f"{kind}\n@wb.remembered\ndef kept():\n    return {made}"
    check = UPRIGHT + f"    claim.rule(kept(){part} == [], case_by_case=True)\n"
    result = run({"upright": ""}, LOAD, definition, f"kept(){part}.append(len(every))", check)["upright"]
    assert result["verdict"] == "holds"


@pytest.mark.parametrize(
    "header",
    ["for n in range(1):", "for n, game in [(0, study.sekiro)]:", "for _, n in {'a': 0}.items():", "def check(n):"],
)
def test_a_constant_can_come_as_a_loops_variable_or_an_argument(run, header):
    check = header + textwrap.indent(UPRIGHT + "    claim.rule(boxes.rotation_y == n)\n", "    ")
    assert run({"upright": ""}, check, "check(0)" * ("def" in header))["upright"]["verdict"] == "holds"


def test_a_check_may_annotate_its_variables(run):
    assert run({"upright": ""}, "LIMIT: int = 2", UPRIGHT + "    n: int = LIMIT\n")["upright"]["verdict"] == "holds"


def test_variables_come_back_after_a_check_and_its_own_stay(run, capsys):
    run({"upright": ""}, LOAD, UPRIGHT, "print(len(every), len(boxes))")
    assert capsys.readouterr().out == "4 2\n"


def test_a_constant_is_never_worked_out_again_if_that_could_change_something(run, tmp_path):
    log = f"import os\nlog = open({str(tmp_path / 'log')!r}, 'a').write('x')\nmade = os.mkdir({str(tmp_path / 'd')!r})"
    run({"upright": ""}, log, f"os.rmdir({str(tmp_path / 'd')!r})", UPRIGHT)
    assert (tmp_path / "log").read_text() == "x" and not (tmp_path / "d").exists()


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("every.rotation_z == 0", "holds"),
        ("(every.rotation_z == 0).all()", "undecided"),
        ("every.rotation_z != 0", "undecided"),
        ("every.rotation_z != 0, case_by_case=True", "refuted"),
    ],
)
def test_a_partial_folder_decides_what_it_can(run, rule, verdict):
    check = UPRIGHT + f"    every = claim.game.env_boxes()\n    claim.rule({rule})\n"
    result = run({"upright": "figures = { boxes = 2 }"}, check)["upright"]
    assert (result["verdict"], result["figures"][0]["agrees"]) == (verdict, True)


@pytest.mark.parametrize("ask", ["has('/map/mapstudio/m12_00_00_00.msb.dcx')", "present('/map/mapstudio/m12*') != []"])
def test_a_file_that_a_partial_folder_lacks_refutes_nothing(run, ask):
    assert run({"upright": ""}, UPRIGHT + f"    claim.rule([claim.game.{ask}])\n")["upright"]["verdict"] == "undecided"


def test_a_saved_change_to_the_claims_shows_in_the_next_card(run, tmp_path):
    claims = str(tmp_path / "analyses" / "a" / "claims.toml")
    edit = f"open({claims!r}, 'a').write('figures.boxes = 3')"
    assert run({"upright": ""}, edit, UPRIGHT)["upright"]["verdict"] == "differs"


def test_an_aside_is_skipped_when_its_input_is_missing(run, capsys):
    run({}, "with study.aside():\n    study.sekiro.gparams()")
    assert "Skipped: no Sekiro folder was given" in capsys.readouterr().out


def test_only_claims_that_no_check_could_decide_may_go_unchecked(run):
    results = run(
        {"model": 'checkable = "model"', "code": 'needs = ["instructions"]'}, 'study.unchecked("model", "code")'
    )
    assert [result["verdict"] for result in results.values()] == ["cited", "not-run"]
    with pytest.raises(UsageError, match="can be checked"):
        run({"upright": ""}, 'study.unchecked("upright")')


def test_same_lists_what_was_found(run):
    check = UPRIGHT + '    claim.same("numbers", boxes.set_index("name").number, 0, rivals={"one": 1})\n'
    rule = run({"upright": ""}, check)["upright"]["rules"][1]
    assert rule["counterexamples"]["rows"] == [["Env_Box001", 1, 0]]
    assert rule["rivals"][0]["separating"] == 1
