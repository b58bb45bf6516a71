"""Damage in one table of a file costs only the questions that need that table."""

import shutil
import struct

import pytest
from installs import BASE, OTHER, facts_of, write_files

import workbench as wb
from workbench.claims.facts import Refusal
from workbench.demo.writers.emevd import Parameter, ScriptDocument
from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout
from workbench.demo.writers.param import RegulationDocument
from workbench.errors import FormatError

pytestmark = pytest.mark.filterwarnings("ignore:left out", "ignore:.*damaged in part")
EDITED, SOUND = (f"/param/drawparam/m11_10_{id}.gparam.dcx" for id in ("0000", "0100"))


def opened(folder, files):
    return wb.open_game(write_files(folder, files), "elden-ring")


def patched(data, offset, value):
    return data[:offset] + struct.pack("<I", value) + data[offset + 4 :]


def refused(ask):
    return [fact.path for fact in facts_of(ask) if isinstance(fact, Refusal)]


def test_real_extra_records_that_name_deleted_groups(corpus, tmp_path):
    (tmp_path / "param/drawparam").mkdir(parents=True)
    shutil.copyfile(corpus / "reported/stale-extras.gparam.dcx", tmp_path / EDITED[1:])
    game = wb.open_game(tmp_path, "elden-ring")
    with pytest.warns(UserWarning, match="of its extra records, 2 name a group beyond the 24 that it has"):
        assert len(game.gparams()) == 153
    assert game.gparam_groups().has_extra.tolist() == [True] * 24
    assert [notice.partition(" is used")[0] for notice in game.notices()] == [f"elden-ring{EDITED} (loose)"]


@pytest.mark.parametrize(("word", "lost"), [(0x38, [EDITED]), (0x34, [EDITED]), (0x4C, []), (0x30, [])])
def test_values_need_neither_extra_records_nor_comments(tmp_path, word, lost):
    data = Gparam().set("Group", "Field", "f32", 2).to_bytes()
    game = opened(tmp_path, {EDITED: patched(data, word, 0x99999), SOUND: data})
    assert game.gparam_at(12).x.tolist() == [2, 2]
    assert (refused(game.gparams), refused(game.gparam_groups)) == ([], lost)
    assert len(game.notices()) == 1 and EDITED in game.notices()[0]


def test_boxes_and_collisions_do_not_need_each_other(tmp_path):
    no_scene, no_entity = (Layout("elden-ring").add_box(1).add_collision("h1") for _ in range(2))
    del no_scene.parts[0].blocks["scene"], no_entity.regions[0].blocks["entity"]
    game = opened(tmp_path, {BASE: no_scene.to_bytes(), OTHER: no_entity.to_bytes()})
    assert (game.env_boxes()["map"].tolist(), refused(game.env_boxes)) == (["m10_00_00_00"], [OTHER])
    assert (game.collisions()["map"].tolist(), refused(game.collisions)) == (["m11_00_00_00"], [BASE])
    with pytest.raises(FormatError, match=r"m10_00_00_00\.msb\.dcx \(loose\): expected an offset to a collision's"):
        game.collisions("m10_00_00_00")


def test_boxes_do_not_need_the_sections_after_them(tmp_path):
    data = Layout("elden-ring").add_box(1).add_part("m1").to_bytes()
    parts_count = data.index("PARTS_PARAM_ST".encode("utf-16-le")) - 0x1C
    game = opened(tmp_path, {BASE: patched(data, parts_count, 0x99999)})
    assert len(game.env_boxes()) == 1
    with pytest.raises(FormatError, match="expected a count of entries that fits the file"):
        game.parts()


def test_a_script_costs_only_the_calls_that_it_cannot_decode(tmp_path):
    sound, short, unbound = (ScriptDocument("elden-ring") for _ in range(3))
    sound.event(0).call("2001:4", hour=1)
    short.event(0).add("2001:4", "B", 2)
    short.event(0).call("2012:12", seconds=2)
    unbound.event(0).call("2001:4", hour=Parameter(0))
    unbound.event(0).bindings[0] = (7, 0, 0, 1)
    paths = [f"/event/m1{number}_00_00_00.emevd.dcx" for number in range(3)]
    game = opened(tmp_path, dict(zip(paths, (one.to_bytes() for one in (sound, short, unbound)), strict=True)))
    assert (len(game.instructions()), refused(game.instructions)) == (4, [])
    assert (game.calls("2012:12").seconds.tolist(), refused(lambda: game.calls("2012:12"))) == ([2], [])
    assert (game.calls("2001:4").hour.tolist(), refused(lambda: game.calls("2001:4"))) == ([1], paths[1:])
    with pytest.raises(FormatError, match="expected a parameter of event 0"):
        game.event("m12_00_00_00", 0)


def test_a_param_does_not_need_the_others(tmp_path):
    regulation = RegulationDocument()
    for name in ("GparamRefSettings", "WeatherParam"):
        regulation.param(name).set(5)
    game = opened(tmp_path, {"regulation.bin": regulation.to_binder().to_bytes()[:-1]})
    assert game.param("GparamRefSettings").id.tolist() == [5]
    with pytest.raises(FormatError, match=r"WeatherParam\.param: expected the member"):
        game.param("WeatherParam")
