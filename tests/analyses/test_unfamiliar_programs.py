"""A program that a check does not recognise is no error, and refutes only by what it plainly lacks."""

from contextlib import ExitStack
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


OF_A_SUN = {"lake-highlight", "tile-counts-word", "tile-counts-packing", "tile-discard"}
LIGHT_PARTS = ["light_sets", "deferred_light", "exposure", "glow", "elden_sky"]
LIGHT_ANALYSES = ["light-sets", "deferred-light", "exposure-ratio", "time-of-day", "glow", "elden-sky"]


def verdicts_with(other):
    """Of the claims on the light's programs, when each of those is another."""
    parts, code = [f"{part}_programs" for part in LIGHT_PARTS], (PROGRAMS / other).read_bytes()
    with ExitStack() as stack:
        for part in parts:
            stack.enter_context(mock.patch(f"workbench.demo.parts.{part}.compiled", lambda *_: code))
        data = stack.enter_context(demo_variant(parts=parts))
        return {
            (claim.name, claim.game): results[claim.name, claim.game]["verdict"]
            for name in LIGHT_ANALYSES
            for results in [run_analysis(name, data)]
            for claim in load_analysis(analysis_folders()[name]).claims
            if "shaders" in claim.needs
        }


@pytest.mark.parametrize("other", ["asked/sun.dxbc", "asked/sun.unoptimised.dxil"])
def test_a_sun_that_was_written_apart_from_the_checks_is_recognised(other):
    """It has the lake's root and the tiles' counts, with no debug branch, and Elden Ring's size of a set."""
    verdicts = verdicts_with(other)
    assert {key for key in verdicts if verdicts[key] == "holds"} == {(name, "elden-ring") for name in OF_A_SUN}
    assert verdicts["sekiro-selector", "sekiro"] == verdicts["tile-counts-word", "sekiro"] == "refuted"
    assert "error" not in verdicts.values()


@pytest.mark.parametrize("other", ["asked/unknown.dxil", "asked/mips.dxil", "asked/narrow.dxil"])
def test_an_unrelated_program_decides_nothing_about_the_light(other):
    verdicts = verdicts_with(other)
    assert {name for name, game in verdicts if verdicts[name, game] != "undecided"} <= {"gbuffer-variants"}
