"""A check must recognise what a program means, however it is written and compiled."""

import pytest
from in_process import never_refuted
from rebuild_programs import BREAKS, HLSL, demo_text, digest

from workbench.demo.programs import UNBROKEN, archive
from workbench.demo.world import STYLES

SOURCES = sorted(file.stem for file in HLSL.glob("*.hlsl"))
CLAIMS = sorted({claim for source in SOURCES for claim in BREAKS.findall(demo_text(f"{source}.hlsl"))})


@pytest.mark.parametrize("source", SOURCES)
def test_the_bytecode_was_built_from_this_source(source):
    """If not, run tests/rebuild_programs.py."""
    assert archive(source)["source"] == digest(demo_text(f"{source}.hlsl"))


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_with_variants_is_written_in_two_ways(source):
    plain, rearranged = (
        [code for name, code in archive(source).items() if name.endswith(f"/{style}/{UNBROKEN}")]
        for style in ("plain", "rearranged")
    )
    assert plain != rearranged or not BREAKS.search(demo_text(f"{source}.hlsl"))


@pytest.mark.parametrize("style", STYLES[1:])  # test_every_analysis.py tries the first
@pytest.mark.parametrize("id", CLAIMS)
def test_each_claim_holds_and_is_refuted_by_its_variant(id, style):
    name, _, claim = id.partition(".")
    assert never_refuted(name, [claim], style) == []
