"""What every analysis owes: no error, no confidence from the demo, a way to fail, and known verdicts on real files."""

import json
import os
from pathlib import Path

import pytest
from in_process import breakable, corpus_data, demo_variant, never_refuted, run_analysis

from workbench.claims.plain import shown
from workbench.study.analyses import RELEASE_MARK, analysis_folders, load_analysis, source_digest
from workbench.study.datasets import Data, DataSet

NAMES = list(analysis_folders())
PINNED = Path(__file__).parent / "corpus"
pytestmark = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(scope="module")
def demo():
    with demo_variant() as data:
        yield data


@pytest.fixture(scope="module")
def real(corpus):
    return corpus_data(corpus)


def test_the_demo_bears_out_every_rule_and_earns_nothing(name, demo):
    """What is expected comes from claims.toml and from what the demo planted."""
    declared = {(claim.name, claim.game): claim for claim in load_analysis(analysis_folders()[name]).claims}
    for key, result in run_analysis(name, demo, plots=True).items():
        claim = declared[key]
        if claim.checkable != "yes":
            expected = "cited"
        elif claim.published == "Unknown":
            expected = "undecided"
        else:
            expected = "holds" if claim.id in breakable() else "not-run"
        assert (result["verdict"], result["confidence"]) == (expected, None), f"{key}: {result['reason']}"
        assert not (expected == "cited" and result["rules"]), f"{key}: a part that can be checked is a claim of its own"
        assert not (expected == "not-run" and result["rules"] and claim.needs), f"{key} has a rule, but no variant"
        assert "computed outside" not in result["reason"], key
        assert not result["unreadable"], f"{key} would open the demo's report with a warning"


def test_each_variant_refutes_the_claim_that_it_breaks(name):
    assert never_refuted(name) == []


def test_with_no_data_nothing_earns_a_level(name):
    for key, result in run_analysis(name, Data(DataSet("nothing"))).items():
        assert result["verdict"] != "error", f"{key}: {result['reason']}"
        assert result["confidence"] is None, key


def test_the_verdicts_on_real_files_are_pinned(name, real):
    """Set SOULS_WORKBENCH_REPIN=1 to write the file again, then read the difference."""
    lines = []
    for (claim, game), result in run_analysis(name, real, plots=True).items():
        assert result["verdict"] != "error", f"{claim}: {result['reason']}"
        lines.append(
            " ".join(
                filter(None, [claim, game, result["verdict"], result["confidence"], result["erratum"] and "erratum"])
            )
        )
        compared = [figure for figure in result["figures"] if figure["agrees"] is not None]
        lines += [f"    {f['name']}: {'agrees' if f['agrees'] else shown(f['found'])[:100]}".rstrip() for f in compared]
    pinned = PINNED / f"{name}.txt"
    if os.environ.get("SOULS_WORKBENCH_REPIN"):
        pinned.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == pinned.read_text(encoding="utf-8").splitlines()


def test_the_notebook_is_stored_without_outputs(name):
    cells = json.loads((analysis_folders()[name] / "analysis.ipynb").read_bytes())["cells"]
    assert not any(cell.get("outputs") for cell in cells)


def test_the_release_mark_is_that_of_the_text(name):
    """Otherwise its results are marked as an edited analysis's. SOULS_WORKBENCH_REPIN=1 writes it again."""
    folder = analysis_folders()[name]
    if os.environ.get("SOULS_WORKBENCH_REPIN"):
        (folder / RELEASE_MARK).write_text(f"{name} {source_digest(folder)}\n", encoding="utf-8")
    assert load_analysis(folder).packaged
