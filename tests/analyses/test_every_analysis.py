"""What every analysis owes: no error, no confidence from the demo, a way to fail, and known verdicts on real files."""

import json
import os
from pathlib import Path

import pytest
from in_process import corpus_data, demo_variant, never_refuted, run_analysis

from workbench.claims.plain import shown
from workbench.study.analyses import analysis_folders, load_analysis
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
    declared = {(claim.name, claim.game): claim for claim in load_analysis(analysis_folders()[name]).claims}
    for key, result in run_analysis(name, demo, plots=True).items():
        claim = declared[key]
        if claim.checkable != "yes":
            expected = "cited"
        elif "instructions" in claim.needs or "describe the retail games" in result["reason"]:
            expected = "not-run"
        else:
            expected = "undecided" if claim.published == "Unknown" else "holds"
        assert (result["verdict"], result["confidence"]) == (expected, None), f"{key}: {result['reason']}"


def test_every_claim_that_holds_on_the_demo_is_refuted_by_a_variant(name, demo):
    assert never_refuted(name, run_analysis(name, demo)) == []


def test_with_no_data_only_printed_values_decide_anything(name):
    for key, result in run_analysis(name, Data(DataSet("nothing"))).items():
        assert result["verdict"] != "error", f"{key}: {result['reason']}"
        assert result["confidence"] in (None, "Sourced", "Inferred"), key


def test_the_verdicts_on_real_files_are_pinned(name, real):
    """Set SOULS_WORKBENCH_REPIN=1 to write the file again, then read the difference."""
    lines = []
    for (claim, game), result in run_analysis(name, real, plots=True).items():
        assert result["verdict"] != "error", f"{claim}: {result['reason']}"
        lines.append(" ".join(filter(None, [claim, game, result["verdict"], result["confidence"]])))
        compared = [figure for figure in result["figures"] if figure["agrees"] is not None]
        lines += [
            f"    {f['name']}: {'as published' if f['agrees'] else shown(f['found'])[:100]}".rstrip() for f in compared
        ]
    pinned = PINNED / f"{name}.txt"
    if os.environ.get("SOULS_WORKBENCH_REPIN"):
        pinned.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == pinned.read_text(encoding="utf-8").splitlines()


def test_the_notebook_is_stored_without_outputs(name):
    cells = json.loads((analysis_folders()[name] / "analysis.ipynb").read_bytes())["cells"]
    assert not any(cell.get("outputs") for cell in cells)
