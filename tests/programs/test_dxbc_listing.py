import re
from pathlib import Path

import pytest

from workbench.programs.dxbc_listing import listing

COMPILED = Path(__file__).parent / "compiled"


def microsofts(file):
    """The lines after the profile, with a table on one line."""
    text = re.split(r"(?m)^\ws_[45]_\d$", file.with_suffix(".txt").read_text(encoding="latin-1"))[1]
    text = text.replace(" as def32}", "}")  # a remark on precision that follows from the other operands
    lines = (line.rstrip() for line in re.sub(r",\s*\n\s*\{", ", {", text).splitlines())
    return [line for line in lines if line.strip("\0") and not line.lstrip().startswith(("//", "#line"))]


def test_the_corpus_agrees_with_microsofts_listing(corpus):
    files = sorted((corpus / "programs/dxbc").glob("*.dxbc"))
    assert len(files) == 120
    for file in files:
        assert listing(file.read_bytes()) == microsofts(file), file.name


@pytest.mark.parametrize("file", sorted(COMPILED.glob("*.dxbc")), ids=lambda file: file.stem)
def test_shader_model_5_agrees_with_microsofts_listing(file):
    assert listing(file.read_bytes()) == microsofts(file)
