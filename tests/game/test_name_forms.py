import itertools

import numpy as np
import pytest

from workbench.formats.bhd5 import VARIANTS
from workbench.game import name_forms
from workbench.game.keys import Keys, homes
from workbench.game.name_forms import CLOSED, FORMS, Form, is_closed
from workbench.game.sources import matching


@pytest.mark.parametrize("max_sums", [50, 10**6])
@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_probing_equals_hashing_every_name(variant, max_sums, monkeypatch):
    monkeypatch.setattr(name_forms, "_MAX_SUMS", max_sums)
    names = [f"/m{a:02}/{kind}{a:02}_{b}.x" for a, kind, b in itertools.product(range(100), "hl", range(10))]
    stored = np.array([variant.hash(name) for name in [*names[::37], "/other"]], np.uint64)
    expected = [name for name in names if variant.hash(name) in stored]
    assert sorted(Form("/m<aa>/<h|l><aa>_<b>.x").probe(stored, variant)) == expected


@pytest.mark.parametrize(
    ("pattern", "closed"),
    [
        ("/map/mapstudio/m60*", True),
        ("/param/drawparam/m11_00_????.gparam.dcx", True),
        ("/param/drawparam/m11_00_0***.gparam.dcx", False),
        ("/map/*", False),
    ],
)
def test_only_a_pattern_within_a_closed_kind_is_closed(pattern, closed):
    assert is_closed("elden-ring", pattern) == closed


@pytest.mark.parametrize("game", FORMS)
def test_the_retail_lists_bear_out_the_archives_and_the_closed_kinds(corpus, game):
    lists = Keys(corpus / "path-lists", game).path_lists
    layouts = [path for names in lists.values() for path in matching(names, "/map/mapstudio/*")]
    for archive, names in lists.items():
        assert all(archive in homes(game, name) for name in names)
        hashes = VARIANTS[game].hashes(names)
        forms = [Form(form, layouts.copy) for form in FORMS[game] if archive in homes(game, form)]
        found = {name for form in forms for name in form.probe(hashes, VARIANTS[game])}
        assert {name for kind in CLOSED[game] for name in matching(names, kind)} <= found
        assert found.issuperset(set(layouts).intersection(names))
        assert game == "sekiro" or found.issubset(names)
