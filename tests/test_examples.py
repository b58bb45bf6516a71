"""The examples in docstrings are run."""

import doctest
import importlib

import pytest

from workbench.base.locations import PACKAGE

FILES = [file for file in sorted(PACKAGE.rglob("*.py")) if ">>> " in file.read_text(encoding="utf-8")]


@pytest.mark.parametrize("name", [".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in FILES])
def test_examples(name):
    found = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert found.attempted and not found.failed
