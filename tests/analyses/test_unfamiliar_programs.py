"""A program that a check does not recognise is no error, and refutes only by what it plainly lacks."""

from pathlib import Path
from unittest import mock

import pytest
from in_process import demo_variant, run_analysis

from workbench.study.analyses import analysis_folders, load_analysis

PROGRAMS = Path(__file__).parent.parent / "programs"
PLAINLY_FALSE = {
    "region-shading": set(),
    "env-regions": {"lerp-samples", "top-mip-in-program"},
    "volumetric-fog": {"solve-layout-in-program"},
    "sekiro-sky": {"dome-inputs-in-program"},
}


@pytest.mark.parametrize("name", PLAINLY_FALSE)
@pytest.mark.parametrize(
    "other", ["asked/sun.dxbc", "asked/sun.stripped.dxil", "asked/unknown.dxil", "asked/mips.dxil", "asked/narrow.dxil"]
)
def test_another_program_under_the_same_name(name, other):
    part, code = f"{name.replace('-', '_')}_programs", (PROGRAMS / other).read_bytes()
    with mock.patch(f"workbench.demo.parts.{part}.compiled", lambda *_: code), demo_variant(parts=[part]) as data:
        results = run_analysis(name, data)
    claims = [claim for claim in load_analysis(analysis_folders()[name]).claims if "shaders" in claim.needs]
    assert claims
    for claim in claims:
        result = results[claim.name, claim.game]
        allowed = {"undecided", *["refuted"] * (claim.name in PLAINLY_FALSE[name])}
        allowed |= {"holds"} if claim.name == "programs-alike" else set()  # both are the same program
        assert result["verdict"] in allowed, f"{claim.name}: {result['reason']}"
