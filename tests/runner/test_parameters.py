from pathlib import Path

import pytest

from workbench.errors import UsageError
from workbench.runner.parameters import assign, declared_parameters


def declared(source, later=None):
    later = later or f"print({source.split(':')[0].split('=')[0]})"
    cells = [(source, ["parameters"]), (later, [])]
    notebook = {"cells": [{"cell_type": "code", "source": text, "metadata": {"tags": tags}} for text, tags in cells]}
    return declared_parameters(notebook, Path("a.ipynb"))


@pytest.mark.parametrize(
    ("line", "text", "value"),
    [
        *[('p: str = "a=b"', text, text) for text in ("1.10", "05", "0100", "11_09", r"C:\new", "映り", "a=b")],
        ("p: int | None = None", "0100", 100),
        ("p: int | None = 3", "None", None),
        ("p: float = 1", "1e-3", 0.001),
        ("p = False", "TRUE", True),
        ('p = ["a"]', "11_09, 08_10", ["11_09", "08_10"]),
        ("p: list[float] = []", "1,2.5", [1.0, 2.5]),
    ],
)
def test_a_value_is_parsed_by_its_declared_type(line, text, value):
    assert assign([f"p={text}"], {"a": declared(line)}) == {"a": {"p": value}}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("margn=1", "did you mean 'margin'"),
        ("margin", "NAME=VALUE"),
        ("margin=1,5", "decimals with a point"),
        ("margin=11_09", "declared as float"),
        ("margin=nan", "declared as float"),
        ("b.margin=1", "unknown analysis 'b'"),
    ],
)
def test_a_wrong_setting_is_refused(setting, message):
    with pytest.raises(UsageError, match=message):
        assign([setting], {"a": declared("margin: float = 1.5")})


def test_a_setting_can_name_its_analysis():
    both = dict.fromkeys("ab", declared("p = 1"))
    assert assign(["b.p=2"], both) == {"a": {"p": 1}, "b": {"p": 2}}


@pytest.mark.parametrize(
    ("source", "later", "message"),
    [
        ("p = 1\nq = p * 2", "p, q", "q must be a literal"),
        ("p = (1, 2)", None, "p is tuple"),
        ("p = 1", "# p\nother.p\np = 2", "no later cell reads the parameter p"),
        ("import os", "os", "not of the form"),
    ],
)
def test_a_parameter_that_could_not_take_effect_is_refused(source, later, message):
    with pytest.raises(UsageError, match=rf"a\.ipynb: .*{message}"):
        declared(source, later)
